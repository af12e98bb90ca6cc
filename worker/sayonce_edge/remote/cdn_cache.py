"""Renditions in the CDN's cache. Each is written whole, from memory, so none is ever cut off.

An entry's body is the timings, if there are any, and then the audio. Its label has the sizes of the timings
and of the body, the audio's tag, and the learned clips' names.
"""

import json
import re

from sayonce_edge.http.messages import json_bytes
from sayonce_edge.model.rendition import Rendition
from sayonce_edge.pipeline.ports import UnreadRendition
from sayonce_edge.remote.platform import CacheEntry, Platform, Unreachable
from sayonce_edge.timings import Timings

_LAYOUT = "3"
"""Part of every address, since entries outlive a deploy."""
_LABEL = re.compile("(?P<timings>[0-9]+);(?P<size>[0-9]+);(?P<tag>[^;]+);(?P<learned>.*)")


class CdnCache:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform

    async def get(self, address: str) -> Rendition | None:
        found = await self._find(address)
        return await _read(*found) if found else None

    async def open(self, address: str) -> Rendition | UnreadRendition | None:
        """Leaves the audio unread if it is all of the body, and its size is told.

        A read that then breaks off reaches the caller as a body shorter than its `Content-Length`.
        """
        if not (found := await self._find(address)):
            return None
        entry, label = found
        size, body = entry.size, entry.body
        if label["timings"] != "0" or not size or size != int(label["size"]):
            return await _read(entry, label)
        return UnreadRendition(body.read, body.handle, size=size, tag=label["tag"], learned=label["learned"])

    async def put(self, address: str, rendition: Rendition, ttl: int) -> None:
        """The caller does not wait for it."""
        self._platform.later(self._write(address, rendition, ttl))

    async def _find(self, address: str) -> tuple[CacheEntry, re.Match[str]] | None:
        entry = await self._platform.cached(f"{_LAYOUT}/{address}")
        return (entry, label) if entry and (label := _LABEL.fullmatch(entry.label)) else None

    async def _write(self, address: str, rendition: Rendition, ttl: int) -> None:
        timings = json_bytes(rendition.timings.to_json()) if rendition.timings else b""
        data = timings + rendition.audio
        label = f"{len(timings)};{len(data)};{rendition.tag};{rendition.learned}"
        await self._platform.cache(f"{_LAYOUT}/{address}", label, data, ttl)


async def _read(entry: CacheEntry, label: re.Match[str]) -> Rendition | None:
    try:
        data = b"".join([chunk async for chunk in entry.body])
    except Unreachable:
        return None
    if len(data) != int(label["size"]):
        return None
    start = int(label["timings"])
    timings = Timings.from_json(json.loads(data[:start])) if start else None
    return Rendition(data[start:], timings, label["tag"], label["learned"])
