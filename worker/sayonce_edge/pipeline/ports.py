"""What the edge needs from its host."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Protocol

from sayonce_edge.auth.access import Access
from sayonce_edge.http.messages import Chunks, Request, Response
from sayonce_edge.http.websocket import Socket
from sayonce_edge.model.memory_budget import MemoryBudget
from sayonce_edge.model.outcome import Outcome
from sayonce_edge.model.rendition import MAX_GATHERED_BYTES, Rendition, Reply
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.state.edge_state import EdgeState


@dataclass(frozen=True, slots=True, kw_only=True)
class UnreadRendition(Chunks):
    """A rendition with no timings, whose audio is still in the cache. See `Rendition` for the fields."""

    size: int
    tag: str
    learned: str


class RenditionCache(Protocol):
    """May lose anything at any time, and never raises. An address starts `TENANT/GENERATION/`."""

    async def get(self, address: str) -> Rendition | None: ...

    async def put(self, address: str, rendition: Rendition, ttl: int) -> None: ...


@dataclass(frozen=True, slots=True)
class Ports:
    cache: RenditionCache
    origin: Callable[[Request], Awaitable[Response]]
    """Raises a `Refusal`, at once or from the body, when the origin cannot be reached."""
    state: Callable[[], Awaitable[EdgeState]]
    """Raises a `Refusal` when there is no copy at all."""
    stored: Callable[[str], Awaitable[bytes | None]]
    """Reads an object of the store by name. Raises a `Refusal` when the store cannot be reached."""
    allow: Callable[[str, int], Awaitable[bool]]
    """Counts a request by an access key's id, and says whether it is within so many a minute."""
    count: Callable[[Access, Outcome | None], None]
    """Tells of a request that the origin never saw: a hit, or `None` for text the gate refused."""
    memory: MemoryBudget
    clock: Callable[[], float] = time.time
    max_held_bytes: int = MAX_GATHERED_BYTES
    """The most of one reply that the host can hold in memory."""
    open_cached: Callable[[str], Awaitable[Rendition | UnreadRendition | None]] | None = None
    """Like `cache.get`, on a host that can send audio from its cache to a caller without holding it."""
    origin_socket: Callable[[Request], Awaitable[Socket]] | None = None
    """Opens a WebSocket to the origin, or raises a `Refusal`. Without it, no socket is relayed."""
    origin_speech: Callable[[SpeechRequest, Access], Awaitable[Reply]] | None = None
    """For an origin in the same process, which needs no signature and no frames. Raises a `Refusal`."""
    in_thread: Callable[[Callable[[], Any]], Awaitable[Any]] | None = None
    """Does slow work off the event loop, on a host that has threads."""
    count_play: Callable[[str, str], None] = lambda _tenant, _learned: None
    """Tells of a hit on a rendition that is made of learned clips. It is called just before `count`."""
