"""Chat completions, as served by OpenAI, Gemini's compatible API, vLLM, Ollama, llama.cpp and `transformers serve`."""

import json
import re
from typing import Any

import openai

from studies.llm.exchange import (
    Connection,
    Exchange,
    Finish,
    Json,
    Reply,
    Request,
    Token,
    ToolUse,
    storable,
    storable_json,
)
from studies.llm.providers.echo import Echo
from studies.llm.providers.remote import Remote, count, pages_found

ALTERNATIVES = 5  # The most that every server allows.
FILTER_REASONS = re.compile(r"content_filter|safety|prohibited|blocklist|recitation|spii", re.I)


class OpenAIStyle(Remote):
    sdk = openai

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._echo = Echo(self, connection.url)

    def new_client(self) -> openai.OpenAI:
        return openai.OpenAI(
            base_url=self.connection.url,
            api_key=self.key,
            http_client=self.new_http(),
            timeout=self.connection.timeout,
            max_retries=0,
        )

    def send(self, request: Request) -> Exchange:
        return self._echo.score(request) if request.mode == "likelihood" else super().send(request)

    def write(self, request: Request) -> tuple[str, Json]:
        messages: list[Json] = [{"role": "system", "content": request.system}] if request.system else []
        for turn in request.messages:
            messages.append(turn.original or {"role": turn.role, "content": turn.content})
            messages += [{"role": "tool", "tool_call_id": use.id, "content": use.result} for use in turn.uses]
        # Ollama ignores the newer name, while a model that dislikes the older one says so. So the older goes first.
        limit = "max_completion_tokens" if "max_tokens" in request.unsupported else "max_tokens"
        body = {"model": request.model, "messages": messages, limit: request.max_tokens}
        wanted: Json = {"temperature": request.temperature, "seed": request.seed, "logprobs": request.logprobs or None}
        if request.enforced_schema:
            schema = {"name": "answers", "strict": True, "schema": request.schema}
            wanted["response_format"] = {"type": "json_schema", "json_schema": schema}
        body |= {name: value for name, value in wanted.items() if value is not None and name not in request.unsupported}
        if "logprobs" in body:
            body["top_logprobs"] = ALTERNATIVES
        if request.tools:
            functions = [{"name": t.name, "description": t.description, "parameters": t.schema} for t in request.tools]
            body["tools"] = [{"type": "function", "function": function} for function in functions]
            body["tool_choice"] = request.tool_choice
        if request.web_searches and request.tool_choice != "none":
            body["web_search_options"] = {}
        return "/chat/completions", body | dict(request.parameters)

    def read(self, body: Any) -> Reply:
        choice = body["choices"][0]
        message = choice.get("message") or {}  # Gemini leaves it out of a filtered reply.
        usage = body.get("usage") or {}
        input_tokens, output_tokens = count(usage.get("prompt_tokens")), count(usage.get("completion_tokens"))
        if input_tokens is not None and (total := count(usage.get("total_tokens"))):
            output_tokens = max(output_tokens or 0, total - input_tokens)  # Gemini bills thinking only in the total.
        turn = _turn_with_calls(message)
        return Reply(
            text=_text(message.get("refusal") or message.get("content")),
            finish="refused" if message.get("refusal") else _finish(str(choice.get("finish_reason"))),
            thinking=_text(message.get("reasoning_content") or message.get("reasoning")),
            model=_text(body.get("model")),
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            tokens=_tokens(choice.get("logprobs") or {}),
            uses=(*_web_search(message), *map(_use, turn["tool_calls"] if turn else ())),
            unfinished=turn,
        )


def _turn_with_calls(message: Json) -> Json | None:
    """Each call keeps all that it came with: Gemini signs them, and wants its signatures back."""
    if not message.get("tool_calls"):
        return None
    calls = []
    for number, call in enumerate(message["tool_calls"]):
        arguments = call["function"].get("arguments") or "{}"
        function = call["function"] | {"arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
        calls.append(call | {"id": call.get("id") or f"call_{number}", "type": "function", "function": function})
    thinking = {name: message[name] for name in ("reasoning_content", "reasoning_details") if message.get(name)}
    return storable_json({"role": "assistant", "content": message.get("content"), "tool_calls": calls, **thinking})


def _use(call: Json) -> ToolUse:
    return ToolUse(str(call["id"]), str(call["function"]["name"]), call["function"]["arguments"])


def _web_search(message: Json) -> list[ToolUse]:
    """This API shows no query, only the pages that the reply cites."""
    cited = [note["url_citation"] for note in message.get("annotations") or () if note.get("url_citation")]
    return [ToolUse("", "web_search", "{}", pages_found(cited), hosted=True)] if cited else []


def _finish(reason: str) -> Finish:
    if FILTER_REASONS.search(reason):
        return "filtered"
    return "truncated" if reason.lower() in ("length", "max_tokens", "model_length") else "stop"


def _text(content: Any) -> str:
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    return storable(content or "")


def _tokens(logprobs: Json) -> tuple[Token, ...]:
    """Log-probabilities are a bonus: a server that garbles them has still answered."""
    try:
        return tuple(
            Token(
                str(token["token"]),
                float(token["logprob"]),
                {str(other["token"]): float(other["logprob"]) for other in token.get("top_logprobs") or ()},
            )
            for token in logprobs.get("content") or ()
        )
    except (LookupError, TypeError, ValueError, AttributeError):
        return ()
