"""Logging that cannot leak a request's text."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime
from typing import Any, Literal

from sayonce.monitoring import request_context

Style = Literal["plain", "text", "json"]


class _Formatter(logging.Formatter):
    def __init__(self, style: Style) -> None:
        super().__init__()
        self._layout = style

    def format(self, record: logging.LogRecord) -> str:
        request = request_context.current.get()
        fields: dict[str, Any] = {"request_id": request and request.id, **getattr(record, "fields", {})}
        fields = {name: value for name, value in fields.items() if value is not None}
        when = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message, trace = _message(record), _trace(record)
        if self._layout == "json":
            line = {"time": when, "level": record.levelname.lower(), "message": message, **fields}
            return json.dumps(line | ({"traceback": trace} if trace else {}))
        words = [when, record.levelname] if self._layout == "text" else []
        words += [message, *(f"{name}={value}" for name, value in fields.items())]
        return " ".join(words) + (f"\n{trace}" if trace else "")


def _message(record: logging.LogRecord) -> str:
    """After its first words, asyncio quotes a callback's arguments, or a task's exception."""
    message = record.getMessage().strip()
    return re.split(r"[(<\n]", message)[0].strip() if record.name == "asyncio" else message


def _trace(record: logging.LogRecord) -> str:
    """An exception's message may quote its input, so only its type and its frames are shown."""
    kind, _, frames = record.exc_info or (None, None, None)
    return "".join(traceback.format_tb(frames)) + kind.__name__ if kind else ""


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Leaving a response unfinished is how an ASGI application breaks a connection on purpose."""
    return "without completing response" not in str(record.msg)


def configure(style: Style) -> None:
    """`plain` is for commands, which show only warnings."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(style))
    handler.addFilter(_is_worth_logging)
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("sayonce").setLevel(logging.WARNING if style == "plain" else logging.INFO)
