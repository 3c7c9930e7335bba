"""Logs as JSON lines. They say what happened to a request, and never what was in it."""

import json
import logging
import re
import secrets
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

request_id: ContextVar[str] = ContextVar("request_id", default="")


def usable_id(offered: str) -> str:
    """The caller's request id if it is short and plain, or else a new one."""
    return offered if re.fullmatch(r"[\w.-]{1,64}", offered, re.ASCII) else secrets.token_hex(16)


class JsonFormatter(logging.Formatter):
    """`extra={"fields": {...}}` adds fields to a line."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **({"request_id": request_id.get()} if request_id.get() else {}),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's own message may quote a prompt.
            line |= {
                "error": type(error).__name__,
                "stack": traceback.format_tb(error.__traceback__),
            }
        return json.dumps(line)


def start_logging(level: str) -> None:
    """Libraries stay at warnings: their debug lines can hold what a client sent."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    handler.addFilter(
        lambda line: line.name.startswith("phonograde") or line.levelno > logging.INFO
    )
    logging.basicConfig(level=level.upper(), handlers=[handler])
