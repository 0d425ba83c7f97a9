"""What an HTTP error means. Providers disagree about statuses, so the wording of the error counts too."""

import json
import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from studies.llm.exchange import Fault, Json, Reply

FILTERED = re.compile(
    r"content_filter|content_policy_violation|ResponsibleAIPolicyViolation|content filtering policy"
    r"|PROHIBITED_CONTENT|violating our usage polic",
    re.I,
)
TOO_LONG = re.compile(
    r"context_length_exceeded|maximum context length|exceeds? the (available )?context|prompt is too long"
    r"|exceeds the maximum number of tokens",
    re.I,
)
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
    "response_format": re.compile(r"response_format|json_schema|output_config|output format|schema|grammar", re.I),
    # A value that is merely out of range is the coordinator's to mend, and must not be dropped.
    "temperature": re.compile(rf"(?=.*temperature)(?=.*({NOT_TAKEN}))", re.I),
    "seed": re.compile(rf"(?=.*\bseed\b)(?=.*({NOT_TAKEN}))", re.I),
}
SENT_AS = {"response_format": ("response_format", "output_config")}


def explain(status: int, headers: Mapping[str, str], text: str, sent: Json) -> Reply | Fault:
    """The meaning of an error. A content filter or an overlong prompt is the item's outcome, so it gives a reply."""
    detail = _detail(text)
    said = f"HTTP {status}: {detail}" if detail else f"HTTP {status}"
    if 300 <= status < 400:
        return Fault("fatal", f"The endpoint redirects (HTTP {status}), and redirects aren't followed. Check its URL.")
    if status == 402 or NO_CREDIT.search(text):
        return Fault("fatal", f"The account's quota or credit is spent. {said}")
    if status == 401 or BAD_KEY.search(text):
        return Fault("fatal", f"The endpoint refused the key. {said}")
    if status == 429:
        return Fault("throttled", f"Too many requests. {said}", retry_after=retry_after(headers))
    if status in (408, 409) or status >= 500:
        return Fault("transient", f"The endpoint failed. {said}", retry_after=retry_after(headers))
    if FILTERED.search(text):
        return Reply(detail, finish="filtered", input_tokens=0, output_tokens=0)
    if status == 413 or TOO_LONG.search(text):
        return Reply(detail, finish="truncated", input_tokens=0, output_tokens=0)
    if ("tools" in sent or "web_search_options" in sent) and status != 403 and NO_TOOLS.search(detail):
        return Fault("fatal", f"The endpoint doesn't offer this model the tools in its settings. {said}")
    for parameter, words in NAMED_BY.items():
        if any(name in sent for name in SENT_AS.get(parameter, (parameter,))) and words.search(detail):
            return Fault("unsupported", f"The model doesn't take {parameter}. {said}", parameter=parameter)
    if status in (403, 407):
        return Fault("fatal", f"The endpoint refused access. {said}")
    if status in (404, 405):
        return Fault("fatal", f"The endpoint doesn't know this model or address. {said}")
    return Fault("rejected", f"The endpoint rejected the request. {said}")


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


def _detail(text: str) -> str:
    """The sentence inside an error body. Gemini wraps the error in a list; FastAPI servers call it `detail`."""
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        found = re.sub(r"<[^<>]*>", " ", text[:2000])
    if isinstance(found, list) and found:
        found = found[0]
    for name in ("error", "detail", "message"):
        if isinstance(found, dict) and found.get(name):
            found = found[name]
    return " ".join(str(found).split())[:400].encode("utf-8", "replace").decode().replace("\x00", "")
