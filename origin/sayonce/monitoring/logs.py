"""Logging that cannot leak a request's text."""

import asyncio
import json
import logging
import re
import time
import traceback
from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Any, Literal

from sayonce.monitoring import request_context

Style = Literal["plain", "text", "json"]


class _Handler(logging.StreamHandler):  # type: ignore[type-arg]
    def __init__(self, style: Style) -> None:
        super().__init__()
        self.style: Style = style

    def format(self, record: logging.LogRecord) -> str:
        request = request_context.current.get()
        fields = {"request_id": request and request.id, **getattr(record, "fields", {})}
        when = _timestamp(int(record.created * 1000))
        return _line(self.style, when, record.levelname, _message(record), fields, _trace(record))

    def write(self, line: str) -> None:
        """As `emit` does, it waits for the stream, holds nothing back, and outlives a stream that fails."""
        self.acquire()
        try:
            self.stream.write(line)
            self.stream.flush()
        except Exception:
            self.handleError(logging.makeLogRecord({"msg": line}))
        finally:
            self.release()


def write_often(
    logger: logging.Logger,
    level: int,
    message: str,
    request_id: str,
    names: tuple[str, ...],
    values: tuple[Hashable, ...],
) -> None:
    """Logs a line whose fields often recur. Making and formatting a record would double the cost of a hit."""
    if not logger.isEnabledFor(level):
        return
    handlers = logging.root.handlers
    if len(handlers) == 1 and isinstance(handler := handlers[0], _Handler):
        start, middle, end = _template(handler.style, level, message, names, values)
        when = "" if handler.style == "plain" else _timestamp(int(time.time() * 1000))
        handler.write(f"{start}{when}{middle}{request_id}{end}\n")
    else:
        fields = {"request_id": request_id, **dict(zip(names, values, strict=True))}
        logger.log(level, message, extra={"fields": fields})


@lru_cache(4096)
def _template(
    style: Style, level: int, message: str, names: tuple[str, ...], values: tuple[Hashable, ...]
) -> tuple[str, str, str]:
    """What stands before, between and after a line's time and its request's id. Neither needs escaping."""
    fields = {"request_id": "<id>", **dict(zip(names, values, strict=True))}
    before_id, _, end = _line(style, "<time>", logging.getLevelName(level), message, fields).partition("<id>")
    start, _, middle = before_id.partition("<time>")
    return start, middle, end


def _line(
    style: Style, when: str, level: str, message: str, fields: Mapping[str, Any], trace: str = ""
) -> str:
    fields = {name: value for name, value in fields.items() if value is not None}
    if style == "json":
        line = {"time": when, "level": level.lower(), "message": message, **fields}
        return json.dumps(line | ({"traceback": trace} if trace else {}))
    words = [when, level] if style == "text" else []
    words += [message, *(f"{name}={value}" for name, value in fields.items())]
    return " ".join(words) + (f"\n{trace}" if trace else "")


@lru_cache(1)
def _timestamp(milliseconds: int) -> str:
    return f"{_date_and_time(milliseconds // 1000)}.{milliseconds % 1000:03}+00:00"


@lru_cache(1)
def _date_and_time(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))


def _message(record: logging.LogRecord) -> str:
    """After its first words, asyncio quotes a callback's arguments, or a task's exception."""
    message = record.getMessage().strip()
    return re.split(r"[(<\n]", message)[0].strip() if record.name == "asyncio" else message


def _trace(record: logging.LogRecord) -> str:
    """An exception's message may quote its input, so only its type and its frames are shown."""
    kind, _, frames = record.exc_info or (None, None, None)
    return "".join(traceback.format_tb(frames)) + kind.__name__ if kind else ""


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Leaving a response unfinished is how an ASGI application breaks a connection on purpose.

    uvicorn says how many replies it cancels when a stop has waited too long, and none of them is a fault.
    """
    error = record.exc_info and record.exc_info[1]
    if isinstance(error, asyncio.CancelledError) and "graceful shutdown" in str(error):
        return False
    return "without completing response" not in str(record.msg)


def configure(style: Style) -> None:
    """`plain` is for commands, which show only warnings."""
    handler = _Handler(style)
    handler.addFilter(_is_worth_logging)
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("sayonce").setLevel(logging.WARNING if style == "plain" else logging.INFO)
