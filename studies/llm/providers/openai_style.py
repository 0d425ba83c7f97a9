"""Chat completions, as served by OpenAI, Gemini's compatible API, vLLM, Ollama, llama.cpp and `transformers serve`."""

import re
from typing import Any

import openai

from studies.llm.exchange import Connection, Finish, Json, Reply, Request, Token, storable
from studies.llm.providers.remote import Remote, count

ALTERNATIVES = 5  # The most that every server allows.
FILTER_REASONS = re.compile(r"content_filter|safety|prohibited|blocklist|recitation|spii", re.I)


class OpenAIStyle(Remote):
    sdk = openai

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self.client = self.make_client(connection)

    def make_client(self, connection: Connection) -> openai.OpenAI:
        return openai.OpenAI(
            base_url=connection.url, api_key=self.key, http_client=self.http, timeout=self.timeout, max_retries=0
        )

    def write(self, request: Request) -> tuple[str, Json]:
        if request.mode == "echo":
            prompt = request.messages[-1].content
            body = {"model": request.model, "prompt": prompt, "echo": True, "logprobs": 1, "max_tokens": 1}
            return "/completions", body
        messages = [{"role": "system", "content": request.system}] if request.system else []
        messages += [{"role": message.role, "content": message.content} for message in request.messages]
        # Ollama ignores the newer name, while a model that dislikes the older one says so. So the older goes first.
        limit = "max_completion_tokens" if "max_tokens" in request.unsupported else "max_tokens"
        body = {"model": request.model, "messages": messages, limit: request.max_tokens}
        wanted: Json = {"temperature": request.temperature, "seed": request.seed, "logprobs": request.logprobs or None}
        if request.schema:
            schema = {"name": "answers", "strict": True, "schema": request.schema}
            wanted["response_format"] = {"type": "json_schema", "json_schema": schema}
        body |= {name: value for name, value in wanted.items() if value is not None and name not in request.unsupported}
        if "logprobs" in body:
            body["top_logprobs"] = ALTERNATIVES
        if tool := request.tool:
            function = {"name": tool.name, "description": tool.description, "parameters": tool.schema}
            body |= {"tools": [{"type": "function", "function": function}], "tool_choice": "required"}
        return "/chat/completions", body | dict(request.parameters)

    def read(self, body: Any) -> Reply:
        choice = body["choices"][0]
        message = choice.get("message") or {}  # Gemini leaves it out of a filtered reply.
        usage = body.get("usage") or {}
        input_tokens, output_tokens = count(usage.get("prompt_tokens")), count(usage.get("completion_tokens"))
        if input_tokens is not None and (total := count(usage.get("total_tokens"))):
            output_tokens = max(output_tokens or 0, total - input_tokens)  # Gemini bills thinking only in the total.
        return Reply(
            text=_text(message.get("refusal") or message.get("content") or choice.get("text")),
            finish="refused" if message.get("refusal") else _finish(str(choice.get("finish_reason"))),
            thinking=_text(message.get("reasoning_content") or message.get("reasoning")),
            model=_text(body.get("model")),
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            tokens=_tokens(choice.get("logprobs") or {}),
            tools_called=tuple(call["function"]["name"] for call in message.get("tool_calls") or ()),
        )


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
        if "token_logprobs" in logprobs:
            pairs = zip(logprobs["tokens"], logprobs["token_logprobs"], strict=True)
            return tuple(Token(str(text), float(logprob)) for text, logprob in pairs if logprob is not None)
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
