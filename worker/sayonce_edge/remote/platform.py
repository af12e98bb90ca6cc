"""The few things that a remote edge needs from the platform it runs on."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import asynccontextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, NamedTuple, Protocol

from sayonce_edge.http.messages import Chunks, Response
from sayonce_edge.http.websocket import Socket


class Unreachable(Exception):
    """A server could not be reached, stalled, or broke off its reply."""


class CacheEntry(NamedTuple):
    label: str
    size: int | None
    """The body's, if the cache tells it."""
    body: Chunks
    """Raises `Unreachable` if it breaks off."""


class Platform(Protocol):
    """Each call acts for the request being served. Only plain data may outlive that request."""

    async def fetch(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes, stall_seconds: float | None
    ) -> Response:
        """Follows no redirect and uses no cache. Raises `Unreachable`, at once or from the body.

        `stall_seconds` is the longest silence. Without it, the call lasts while the caller stays.
        """

    async def upload(self, url: str, headers: Mapping[str, str], upload: Any) -> Response:
        """Like `fetch`, but posts a `Request.upload` as it arrives, without holding it."""

    async def connect(self, url: str, headers: Mapping[str, str]) -> Socket:
        """Opens a WebSocket at an http or https URL. Raises `Unreachable`."""

    def later(self, work: Coroutine[Any, Any, None]) -> None:
        """Starts work that may go on after the reply."""

    async def cached(self, address: str) -> CacheEntry | None: ...

    async def cache(self, address: str, label: str, data: bytes, ttl: int) -> None:
        """The label must be fit for a header."""

    async def limit(self, rung: int, key_id: str) -> bool:
        """Counts a request against the platform's limiter of `rung` a minute, and says if it fits."""


MAX_AWAITING = 6
MAX_AWAITING_SPEECH = MAX_AWAITING - 1

_slots: ContextVar[tuple[asyncio.Semaphore, asyncio.Semaphore] | None] = ContextVar("slots", default=None)


def limit_connections() -> None:
    """For the present request, and the tasks that it starts from now on."""
    _slots.set((asyncio.Semaphore(MAX_AWAITING), asyncio.Semaphore(MAX_AWAITING_SPEECH)))


@asynccontextmanager
async def _connection_slot(*, is_slow: bool = False) -> AsyncIterator[None]:
    if (slots := _slots.get()) is None:
        yield
        return
    for_any, for_slow = slots
    async with for_slow if is_slow else nullcontext(), for_any:
        yield


class LimitedPlatform:
    """Keeps a request that has called `limit_connections` within Cloudflare's six that await their headers.

    Cloudflare queues a seventh connection, and counts the cache's calls too. The origin sends its headers
    once a request is admitted, so six in its queue would hold up every hit, and time out the store's reads.
    """

    def __init__(self, platform: Platform) -> None:
        self._platform = platform

    async def fetch(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes, stall_seconds: float | None
    ) -> Response:
        async with _connection_slot(is_slow=stall_seconds is None):
            return await self._platform.fetch(method, url, headers, body, stall_seconds)

    async def upload(self, url: str, headers: Mapping[str, str], upload: Any) -> Response:
        return await self._platform.upload(url, headers, upload)

    async def connect(self, url: str, headers: Mapping[str, str]) -> Socket:
        async with _connection_slot():
            return await self._platform.connect(url, headers)

    def later(self, work: Coroutine[Any, Any, None]) -> None:
        self._platform.later(work)

    async def cached(self, address: str) -> CacheEntry | None:
        if _slots.get() is None:  # Spares every hit over HTTP a generator and its hooks.
            return await self._platform.cached(address)
        async with _connection_slot():
            return await self._platform.cached(address)

    async def cache(self, address: str, label: str, data: bytes, ttl: int) -> None:
        async with _connection_slot():
            await self._platform.cache(address, label, data, ttl)

    async def limit(self, rung: int, key_id: str) -> bool:
        return await self._platform.limit(rung, key_id)
