"""Logs as JSON lines that hold no vignette text and no secret.

That is kept by leaving out whatever could quote them: exceptions' messages, the arguments of other libraries' messages,
and the paths and queries of requests.
"""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any

OUR_LOGGERS = ("annotator.", "studies.")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            **_what_happened(record),
        }
        if record.exc_info and record.exc_info[0]:
            frames = traceback.walk_tb(record.exc_info[2])
            line["error"] = record.exc_info[0].__name__
            line["stack"] = [f"{frame.f_globals.get('__name__')}:{number}" for frame, number in frames]
        return json.dumps(line)


def _what_happened(record: logging.LogRecord) -> dict[str, Any]:
    if record.name.startswith(OUR_LOGGERS):
        return {"message": record.getMessage(), **getattr(record, "facts", {})}
    if record.args and isinstance(record.msg, str):
        return {"message": record.msg}
    # Without arguments there is no telling a fixed message from one that was formatted beforehand.
    return {"message": f"See {record.module}.{record.funcName}, line {record.lineno}"}
