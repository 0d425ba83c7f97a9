"""Logs, plain or as JSON lines, that hold no vignette text and no secret.

That is kept by leaving out whatever could quote them: exceptions' messages, the text that other libraries put into
their messages, and the paths and queries of requests. An error is given by its type and its stack.
"""

import json
import logging
import re
import sys
import threading
import traceback
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

logger = logging.getLogger(__name__)

OUR_LOGGERS = ("annotator.", "studies.")
PLACEHOLDER = re.compile(r"%(?:\((\w+)\))?[-+ #0-9.]*[a-zA-Z]")


class PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        lines = [f"{self.formatTime(record)} {record.levelname} {record.name}: {_message(record)}"]
        for number, error in enumerate(_errors(record)):
            lines.append(f"  {'after ' if number else ''}{type(error).__name__}, raised at (innermost last):")
            lines += [f"    {place}" for place in _stack(error)]
        return "\n".join(lines)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": _message(record),
            **getattr(record, "facts", {}),
        }
        if error := next(_errors(record), None):
            line["error"] = type(error).__name__
            line["stack"] = _stack(error)
        return json.dumps(line)


def log_uncaught_errors() -> None:
    """For a server or a worker, whose standard error is a log. Python would print messages and warnings there."""
    sys.excepthook = lambda _, error, __: logger.critical("The process failed", exc_info=error)
    threading.excepthook = lambda failure: logger.error("A thread failed", exc_info=failure.exc_value)
    logging.captureWarnings(True)


def _message(record: logging.LogRecord) -> str:
    if record.name.startswith(OUR_LOGGERS):
        return record.getMessage()
    if not record.args or not isinstance(record.msg, str):
        # Without arguments there is no telling a fixed message from one that was formatted beforehand.
        return f"See {record.module}.{record.funcName}, line {record.lineno}"
    named = record.args if isinstance(record.args, dict) else {}
    in_order = iter(record.args)

    def fill(placeholder: re.Match[str]) -> str:
        value = named.get(placeholder[1]) if placeholder[1] else next(in_order, None)
        return type(value).__name__ if isinstance(value, BaseException) else "..."

    return PLACEHOLDER.sub(fill, record.msg).strip()


def _errors(record: logging.LogRecord) -> Iterator[BaseException]:
    """The record's exception, and then those that led to it."""
    seen: list[BaseException] = []
    error = record.exc_info[1] if record.exc_info else None
    while error is not None and error not in seen:
        yield error
        seen.append(error)
        error = error.__cause__ or error.__context__


def _stack(error: BaseException) -> list[str]:
    frames = traceback.walk_tb(error.__traceback__)
    return [f"{frame.f_globals.get('__name__')}:{line}" for frame, line in frames]
