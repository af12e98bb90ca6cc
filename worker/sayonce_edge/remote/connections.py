"""Keeping a socket within Cloudflare's limit of six connections that await their headers.

Cloudflare queues a seventh, and counts the cache's calls as well as fetches. The origin sends its headers
once a request is admitted, so six in its queue would hold up every hit, and time out the store's reads.
"""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import asynccontextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

from sayonce_edge.http.messages import Response
from sayonce_edge.http.websocket import Socket
from sayonce_edge.remote.platform import Platform

MAX_AWAITING = 6
MAX_AWAITING_SPEECH = MAX_AWAITING - 1

_places: ContextVar[tuple[asyncio.Semaphore, asyncio.Semaphore] | None] = ContextVar("places", default=None)


def limit_connections() -> None:
    """For the present request, and the tasks that it starts from now on."""
    _places.set((asyncio.Semaphore(MAX_AWAITING), asyncio.Semaphore(MAX_AWAITING_SPEECH)))


@asynccontextmanager
async def _place(*, is_slow: bool = False) -> AsyncIterator[None]:
    if (places := _places.get()) is None:
        yield
        return
    for_any, for_slow = places
    async with for_slow if is_slow else nullcontext(), for_any:
        yield


class LimitedPlatform:
    """A `Platform` whose calls wait for a place, in a request that has called `limit_connections`."""

    def __init__(self, platform: Platform) -> None:
        self._platform = platform

    async def fetch(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes, patience: float | None
    ) -> Response:
        async with _place(is_slow=patience is None):
            return await self._platform.fetch(method, url, headers, body, patience)

    async def connect(self, url: str, headers: Mapping[str, str]) -> Socket:
        async with _place():
            return await self._platform.connect(url, headers)

    def later(self, work: Coroutine[Any, Any, None]) -> None:
        self._platform.later(work)

    async def cached(self, address: str) -> bytes | None:
        async with _place():
            return await self._platform.cached(address)

    async def cache(self, address: str, data: bytes, ttl: int) -> None:
        async with _place():
            await self._platform.cache(address, data, ttl)

    async def limit(self, rung: int, key_id: str) -> bool:
        return await self._platform.limit(rung, key_id)
