"""Token counts before a call is made. Tokenizers differ, so these go by length."""

import json

from studies.llm.exchange import Json, Request

BYTES_PER_TOKEN = 4
# Numbers, units and JSON split finer than prose does.
FEWEST_BYTES_PER_TOKEN = 2.5
TOKENS_PER_CHOICE, TOKENS_PER_TEXT = 8, 150


def likely(request: Request) -> tuple[int, int]:
    """Input and output tokens, without a reasoning model's hidden thinking."""
    return round(_size(request) / BYTES_PER_TOKEN), min(_answer_size(request.schema or {}), request.max_tokens)


def at_most(request: Request) -> tuple[int, int]:
    """What a budget must have room for before the call may start."""
    return round(_size(request) / FEWEST_BYTES_PER_TOKEN), request.max_tokens


def _size(request: Request) -> int:
    pieces = [request.system, json.dumps(request.schema or ""), *(message.content for message in request.messages)]
    return sum(len(piece.encode()) for piece in pieces)


def _answer_size(schema: Json) -> int:
    if "properties" in schema:
        return sum(_answer_size(inner) for inner in schema["properties"].values())
    return TOKENS_PER_TEXT if schema == {"type": "string"} else TOKENS_PER_CHOICE
