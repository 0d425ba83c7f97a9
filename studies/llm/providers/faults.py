"""What an HTTP error means. Providers disagree about statuses, so the wording of the error counts too."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from studies.llm.exchange import Fault, Json, Reply
from studies.llm.providers import endings

FILTERED = re.compile(
    r"content_filter|content_policy_violation|ResponsibleAIPolicyViolation|content filtering policy"
    r"|PROHIBITED_CONTENT|violating our usage polic|for safety reasons|requires moderation|flagged_input"
    r"|(?:input|prompt|content|request) (?:was|has been) flagged|\b(?:bio|cyber)_policy\b|_policy_violation"
    r"|Request blocked: |\"error_type\": ?\"refusal\"",
    re.I,
)
TOO_LONG = re.compile(
    r"context_length_exceeded|maximum context length|exceeds? (the )?(available )?context|prompt is too long"
    r"|exceeds the maximum number of tokens|longer than the maximum model length|exceed_context_size",
    re.I,
)
COUNTS_THE_REPLY = re.compile(r"max_tokens|max_completion_tokens|in the (completion|output)|output tokens")
ONLY_RESPONSES = re.compile(r"v1/responses|Responses API|chatCompletion operation does not work", re.I)
NO_CREDIT = re.compile(
    r"insufficient_quota|billing_hard_limit|billing_error|credit balance is too low|API usage limits|PerDay"
)
BAD_KEY = re.compile(r"API_KEY_INVALID|API key not valid|API key expired|pass a valid API key|invalid_api_key", re.I)

NOT_TAKEN = r"unsupported|not support|deprecated|unknown|unrecogni[sz]ed|unexpected|not permitted|not allowed"
NO_TOOLS = re.compile(
    rf"(?=.*(\btools\b|tool.(choice|use|call)|function.?call|web.?search))(?=.*({NOT_TAKEN}|requires|not enabled))",
    re.I,
)

# Optional parameters, and the words by which an error names each. `max_tokens` is replaced and not dropped.
NAMED_BY = {
    "max_tokens": re.compile(r"max_tokens.*max_completion_tokens.{0,3} instead", re.I | re.S),
    "logprobs": re.compile(r"logprobs|log probabilities", re.I),
    "response_format": re.compile(
        r"response_format|json_schema|output_config|output format|text\.format|schema|grammar", re.I
    ),
    "include": re.compile(r"encrypted.content", re.I),
    # A value that is merely out of range is the coordinator's to mend, and must not be dropped.
    "temperature": re.compile(rf"(?=.*temperature)(?=.*({NOT_TAKEN}))", re.I),
    "seed": re.compile(rf"(?=.*\bseed\b)(?=.*({NOT_TAKEN}))", re.I),
}
SENT_AS = {"response_format": ("response_format", "output_config", "text"), "logprobs": ("logprobs", "top_logprobs")}

# What else a request may have to go without: chat completions, for all calls or for those with tools; any `max_tokens`.
CHAT, TOOLS_IN_CHAT, TOKEN_LIMIT = "chat_completions", "tools_in_chat", "token_limit"


def explain(status: int, headers: Mapping[str, str], text: str, sent: Json) -> Reply | Fault:
    """The meaning of an error. A safety filter or an overlong prompt is the item's outcome, so it gives a reply."""
    detail = _detail(text)
    said = f"HTTP {status}: {detail}" if detail else f"HTTP {status}"
    if 300 <= status < 400:
        return Fault("fatal", f"The endpoint redirects (HTTP {status}), and redirects aren't followed. Check its URL.")
    if status in (400, 403, 422, 451) and FILTERED.search(text):
        return Reply(detail, "filtered", input_tokens=0, output_tokens=0, cause=endings.filtered(_parsed(text)))
    if status == 402 or NO_CREDIT.search(text):
        return Fault("fatal", f"The account's quota or credit is spent. {said}")
    if status == 401 or BAD_KEY.search(text):
        return Fault("fatal", f"The endpoint refused the key. {said}")
    if status == 429:
        return Fault("throttled", f"Too many requests. {said}", retry_after=retry_after(headers))
    if status in (408, 409) or status >= 500:
        return Fault("transient", f"The endpoint failed. {said}", retry_after=retry_after(headers))
    if status == 413 or TOO_LONG.search(text):
        return _too_long(detail, said, sent)
    if fault := _about_the_request(status, detail, said, sent):
        return fault
    if status in (403, 407):
        return Fault("fatal", f"The endpoint refused access. {said}")
    if status in (404, 405):
        return Fault("fatal", f"The endpoint doesn't know this model or address. {said}")
    return Fault("rejected", f"The endpoint rejected the request. {said}")


def explain_embedded(error: Any, headers: Mapping[str, str], sent: Json) -> Reply | Fault:
    """An error inside a response whose status is 200. The model may have run, so it may have been billed."""
    text = json.dumps({"error": error})
    code = error.get("code") if isinstance(error, dict) else None
    if FILTERED.search(text) or TOO_LONG.search(text) or code == "invalid_prompt":
        code = 400
    elif code == "rate_limit_exceeded":
        code = 429
    result = explain(code if isinstance(code, int) and code >= 400 else 502, headers, text, sent)
    if isinstance(result, Fault):
        return replace(result, maybe_billed=result.kind == "transient")
    return result


def _too_long(detail: str, said: str, sent: Json) -> Reply | Fault:
    """vLLM refuses a prompt that leaves less room than `max_tokens`. Without that, it writes as much as fits."""
    counts_the_reply = COUNTS_THE_REPLY.search(detail)
    if (
        counts_the_reply
        and "maximum context length" in detail
        and sent.keys() & {"max_tokens", "max_completion_tokens"}
    ):
        return Fault("unsuitable", f"The prompt leaves no room for max_tokens. {said}", parameter=TOKEN_LIMIT)
    cause = endings.NO_ROOM if counts_the_reply else endings.TOO_LONG
    return Reply("", "truncated", input_tokens=0, output_tokens=0, cause=cause)


def _about_the_request(status: int, detail: str, said: str, sent: Json) -> Fault | None:
    has_tools = "tools" in sent or "web_search_options" in sent
    if "messages" in sent and ONLY_RESPONSES.search(detail):
        parameter = TOOLS_IN_CHAT if has_tools and "tools" in detail else CHAT
        return Fault("unsupported", f"The model needs the Responses API. {said}", parameter=parameter)
    if "web_search_options" in sent and "web_search_options" in detail.replace(" ", "_").lower():
        return Fault("unsupported", f"The model searches only in the Responses API. {said}", parameter=TOOLS_IN_CHAT)
    if has_tools and status != 403 and NO_TOOLS.search(detail) and "grammar" not in detail:
        return Fault("fatal", f"The endpoint doesn't offer this model the tools in its settings. {said}")
    for parameter, words in NAMED_BY.items():
        if any(name in sent for name in SENT_AS.get(parameter, (parameter,))) and words.search(detail):
            if parameter == "response_format":  # It may be only this item's that is too large.
                return Fault("unsuitable", f"The model doesn't take this schema. {said}", parameter=parameter)
            return Fault("unsupported", f"The model doesn't take {parameter}. {said}", parameter=parameter)
    return None


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds to wait, from `retry-after-ms`, or from `Retry-After` as seconds or as a date."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        try:
            seconds = float(headers.get(name, "")) / per_second
        except ValueError:
            continue
        if math.isfinite(seconds):
            return max(seconds, 0)
    try:
        until = parsedate_to_datetime(headers.get("retry-after", ""))
    except ValueError:
        return None
    return max((until.replace(tzinfo=until.tzinfo or UTC) - datetime.now(UTC)).total_seconds(), 0)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return re.sub(r"<[^<>]*>", " ", text[:2000])


def _detail(text: str) -> str:
    """The sentence inside an error body. Gemini wraps the error in a list; FastAPI servers call it `detail`."""
    found = _parsed(text)
    if isinstance(found, list) and found:
        found = found[0]
    for name in ("error", "detail", "message"):
        if isinstance(found, dict) and found.get(name):
            found = found[name]
    return " ".join(str(found).split())[:400].encode("utf-8", "replace").decode().replace("\x00", "")
