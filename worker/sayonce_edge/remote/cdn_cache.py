"""Renditions in the CDN's cache. Each is written whole, from memory, so none is ever cut off.

An entry's body is the timings, if there are any, and then the audio. Its label has the sizes of the timings
and of the body, the audio's tag, and the learned clips' names.
"""

import json

from sayonce_edge.http.messages import json_bytes
from sayonce_edge.model.rendition import Rendition
from sayonce_edge.pipeline.ports import UnreadRendition
from sayonce_edge.remote.platform import CacheEntry, Platform, Unreachable
from sayonce_edge.timings import Timings

_LAYOUT = "3"
"""Part of every address, since entries outlive a deploy."""


class CdnCache:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform

    async def get(self, address: str) -> Rendition | None:
        entry = await self._platform.cached(f"{_LAYOUT}/{address}")
        return entry and await _read(entry)

    async def open(self, address: str) -> Rendition | UnreadRendition | None:
        """Leaves the audio unread, if it is all of the body and the cache has its full size."""
        if not (entry := await self._platform.cached(f"{_LAYOUT}/{address}")):
            return None
        if not entry.label.startswith(f"0;{entry.size};"):
            return await _read(entry)
        _, _, tag, learned = entry.label.split(";", 3)
        return UnreadRendition(entry.body.read, entry.body.handle, tag=tag, learned=learned)

    async def put(self, address: str, rendition: Rendition, ttl: int) -> None:
        """The caller does not wait for it."""
        self._platform.later(self._write(address, rendition, ttl))

    async def _write(self, address: str, rendition: Rendition, ttl: int) -> None:
        timings = json_bytes(rendition.timings.to_json()) if rendition.timings else b""
        data = timings + rendition.audio
        label = f"{len(timings)};{len(data)};{rendition.tag};{rendition.learned}"
        await self._platform.cache(f"{_LAYOUT}/{address}", label, data, ttl)


async def _read(entry: CacheEntry) -> Rendition | None:
    try:
        data = b"".join([chunk async for chunk in entry.body])
        timings_size, size, tag, learned = entry.label.split(";", 3)
    except (Unreachable, ValueError):
        return None
    if len(data) != int(size):
        return None
    start = int(timings_size)
    timings = Timings.from_json(json.loads(data[:start])) if start else None
    return Rendition(data[start:], timings, tag, learned)
