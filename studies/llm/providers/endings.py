"""Why a reply is no answer, in sentences that say what to change. None quotes the prompt."""

import re
from collections.abc import Iterator
from typing import Any

PROMPT_CUT = (
    "The server cut the prompt to fit its context, so the model didn't see all of it. Give the server a longer context "
    "(for Ollama: OLLAMA_CONTEXT_LENGTH)."
)
TOO_LONG = "The prompt is longer than the model's context. Serve the model with a longer context."
NO_ROOM = "The prompt plus max_tokens is more than the model's context. Lower max_tokens, or serve a longer context."
CONTEXT_FULL = "The model's context filled up before the reply ended. Serve the model with a longer context."

# Where providers name the category: Anthropic, OpenRouter, and OpenAI's error codes.
CATEGORY_FIELDS = ("category", "reasons", "code", "native_finish_reason", "finish_reason")
SAYS_NOTHING = {"content_filter", "invalid_prompt", "refusal", "stop", "error", "ResponsibleAIPolicyViolation"}
# A category is a short name. Anything else could be a quotation.
NAME = re.compile(r"[A-Za-z][\w/-]{0,40}(?: [\w/-]{1,20}){0,2}")


def filtered(details: Any) -> str:
    """With the categories that the provider names anywhere in `details`."""
    names = (name.removeprefix("content_filter: ") for name in _categories(details))
    named = sorted({name.lower() for name in names if NAME.fullmatch(name) and name not in SAYS_NOTHING})
    return f"The provider's safety filter stopped the call ({', '.join(named[:5]) or 'no category given'})."


def unknown(reason: Any) -> str:
    shown = reason if isinstance(reason, str) and NAME.fullmatch(reason) else "none"
    return f"The reply didn't end in a way that is known to be complete (finish reason: {shown})."


def _categories(found: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(found, list) and depth < 6:
        for inner in found:
            yield from _categories(inner, depth + 1)
    if not isinstance(found, dict) or depth >= 6:
        return
    for name, value in found.items():
        if name in CATEGORY_FIELDS:
            yield from (one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str))
        elif isinstance(value, dict) and value.get("filtered") is True:  # Azure lists every category, each with this.
            yield name
        else:
            yield from _categories(value, depth + 1)
