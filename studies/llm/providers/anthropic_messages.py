"""Anthropic's own Messages API. Its OpenAI-style layer ignores `response_format`, so that isn't used."""

from typing import Any

import anthropic

from studies.llm.exchange import Connection, Exchange, Fault, Finish, Json, Reply, Request, storable
from studies.llm.providers.remote import Remote, count

FINISHES: dict[str, Finish] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "pause_turn": "truncated",
    "refusal": "refused",
}
INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicMessages(Remote):
    sdk = anthropic

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self.client = anthropic.Anthropic(
            base_url=connection.url.rstrip("/").removesuffix("/v1"),
            api_key=self.key,
            http_client=self.http,
            timeout=self.timeout,
            max_retries=0,
            open_telemetry=False,
        )

    def send(self, request: Request) -> Exchange:
        if request.mode == "echo":
            return Exchange({}, Fault("rejected", "Anthropic's API gives no log-probabilities."))
        return super().send(request)

    def write(self, request: Request) -> tuple[str, Json]:
        body: Json = {
            "model": request.model,
            "max_tokens": request.max_tokens,
            "messages": [{"role": message.role, "content": message.content} for message in request.messages],
        }
        if request.system:
            body["system"] = request.system
        if request.temperature is not None and "temperature" not in request.unsupported:
            body["temperature"] = request.temperature
        if tool := request.tool:
            body["tools"] = [{"name": tool.name, "description": tool.description, "input_schema": tool.schema}]
            body["tool_choice"] = {"type": "any"}
        body |= request.parameters
        if request.schema and "response_format" not in request.unsupported:
            output = {"type": "json_schema", "schema": anthropic.transform_schema(request.schema)}
            body["output_config"] = {**body.get("output_config", {}), "format": output}
        return "/v1/messages", body

    def read(self, body: Any) -> Reply:
        def blocks(kind: str, field: str) -> list[str]:
            return [storable(block[field]) for block in body["content"] if block["type"] == kind]

        usage = body.get("usage") or {}
        reason = body.get("stop_reason")
        return Reply(
            # The API asks that such a reply be discarded. Empty, it is unparsed.
            text="" if reason == "schema_enforcement_failed" else "".join(blocks("text", "text")),
            finish=FINISHES.get(reason, "stop"),
            thinking="\n".join(blocks("thinking", "thinking")),
            model=storable(body.get("model") or ""),
            input_tokens=sum(count(usage.get(name)) or 0 for name in INPUT_COUNTS) if usage else None,
            output_tokens=count(usage.get("output_tokens")),
            tools_called=tuple(blocks("tool_use", "name")),
        )
