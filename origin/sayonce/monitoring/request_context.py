"""What is known of the request that the current task is serving."""

import random
import re
import time
from contextvars import ContextVar
from dataclasses import dataclass, field

_ID = re.compile(r"[A-Za-z0-9_-]{8,64}")


@dataclass(slots=True)
class RequestContext:
    id: str
    started: float = field(default_factory=time.perf_counter)
    is_socket: bool = False
    tenant: str | None = None
    result: str | None = None
    characters: int | None = None


current: ContextVar[RequestContext | None] = ContextVar("request", default=None)


def request_id(given: str | None) -> str:
    """The caller's id if it is safe to log, or a new one. It need not be unguessable."""
    return given if given and _ID.fullmatch(given) else f"{random.getrandbits(64):016x}"
