"""Reading settings from the environment. A wrong one stops the program with one line, which quotes no secret.

The settings import this module, so it imports nothing of Django.
"""

import math
import os
import re
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import environ

YES = ("true", "yes", "on", "y", "ok", "1")
NO = ("false", "no", "off", "n", "0")
ESCAPING = "In a password, write / as %2F, ? as %3F, # as %23, @ as %40, [ as %5B and ] as %5D."


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def required(name: str, by: str) -> str:
    if not text(name):
        raise SystemExit(f"{by} is set, so {name} must be too.")
    return text(name)


def flag(name: str) -> bool:
    """A misspelt value is refused, since taking it for false could turn a safeguard off."""
    given = text(name, "false")
    if given.lower() not in YES + NO:
        raise SystemExit(f"{name} is {given[:40]!r}. Give true or false.")
    return given.lower() in YES


def whole_number(name: str, default: int, *, least: int) -> int:
    given = text(name, str(default))
    if not re.fullmatch(r"[0-9]{1,9}", given) or int(given) < least:
        raise SystemExit(f"{name} is {given[:40]!r}. Give a whole number from {least} to 999999999.")
    return int(given)


def seconds(name: str, default: float) -> float:
    given = text(name, str(default))
    try:
        number = float(given)
    except ValueError:
        number = math.nan
    if not 0 < number <= 86_400:
        raise SystemExit(f"{name} is {given[:40]!r}. Give a number of seconds above 0, and at most 86400.")
    return number


def web_address(name: str, *, may_have_path: bool) -> str:
    """Without a slash at its end. Empty if it isn't set."""
    if not text(name):
        return ""
    fault = SystemExit(f"{name} is not a web address. Give one like https://reads.example.org")
    try:
        parts = urlsplit(text(name).rstrip("/"))
        has_host = parts.hostname and parts.port != 0
    except ValueError:
        raise fault from None
    if parts.scheme not in ("http", "https") or not has_host or parts.username:
        raise fault
    if not may_have_path and (parts.path or parts.query or parts.fragment):
        raise SystemExit(f"{name} goes on after its host. The site needs a host name of its own, with no path.")
    return parts._replace(netloc=parts.netloc.lower()).geturl()


def database() -> dict[str, Any] | None:
    """Django's settings for DATABASE_URL, if that is set."""
    url = text("DATABASE_URL")
    if not url:
        return None
    fault = _malformed("DATABASE_URL", "postgres://USER:PASSWORD@HOST:5432/NAME")
    if not re.match(r"(postgres|postgresql|psql|pgsql|sqlite)://", url):
        raise fault
    try:
        found: dict[str, Any] = environ.Env.db_url_config(url)
    except ValueError:
        raise fault from None
    is_file = url.startswith("sqlite:")
    if not is_file and (not found["NAME"] or _has_stray_password(url)):
        raise fault
    return found


def redis_url() -> str:
    """With `rediss://`, it says that the certificate is checked, since Celery's default is not to."""
    url = text("REDIS_URL")
    if not url:
        return ""
    fault = _malformed("REDIS_URL", "redis://:PASSWORD@HOST:6379/0")
    try:
        parts = urlsplit(url)
        has_host = parts.hostname and parts.port != 0
    except ValueError:
        raise fault from None
    if parts.scheme not in ("redis", "rediss") or not has_host or not re.fullmatch(r"/?\d*", parts.path):
        raise fault
    if _has_stray_password(url):
        raise fault
    if parts.scheme == "rediss" and "ssl_cert_reqs" not in parse_qs(parts.query):
        return url + ("&" if parts.query else "?") + "ssl_cert_reqs=required"
    return url


def email() -> dict[str, Any]:
    """Django's settings for EMAIL_URL. Without it, mail is dropped."""
    url = text("EMAIL_URL", "dummymail://")
    fault = _malformed("EMAIL_URL", "smtp+tls://USER:PASSWORD@HOST:587")
    try:
        found: dict[str, Any] = environ.Env.email_url_config(url)
    except (ValueError, environ.ImproperlyConfigured):
        raise fault from None
    if url.startswith("smtp") and (not found["EMAIL_HOST"] or _has_stray_password(url)):
        raise fault
    return found


def _has_stray_password(url: str) -> bool:
    """Whether an unescaped character has cut the password short, so that its rest would be shown as a name."""
    _, after_host = re.split(r"://[^/?#]*", url, maxsplit=1)
    path, _, query = after_host.partition("?")
    option_names = [unquote(option.partition("=")[0]) for option in query.split("&")]
    if query and not path and "@" in query:
        return True
    return any("@" in part for part in (path, *option_names))


def _malformed(name: str, form: str) -> SystemExit:
    return SystemExit(f"{name} is malformed. Its form is {form}. {ESCAPING}")
