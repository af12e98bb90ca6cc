"""Renditions in the CDN's cache. Each goes in whole, from memory, so a cut-off body never can."""

import json
import struct

from sayonce_edge.http.messages import json_bytes
from sayonce_edge.model.rendition import Rendition
from sayonce_edge.remote.platform import Platform
from sayonce_edge.timings import Timings

_LAYOUT = "1"
"""Part of every address, since entries outlive a deploy."""
_HEADER = struct.Struct(">32sII")  # the audio's tag, then the sizes of the timings and the audio


class CdnCache:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform

    async def get(self, address: str) -> Rendition | None:
        data = await self._platform.cached(f"{_LAYOUT}/{address}")
        if data is None or len(data) < _HEADER.size:
            return None
        tag, timings_size, audio_size = _HEADER.unpack_from(data)
        start = _HEADER.size + timings_size
        if len(data) != start + audio_size:
            return None
        timings = Timings.from_json(json.loads(data[_HEADER.size : start])) if timings_size else None
        return Rendition(data[start:], timings, tag.decode())

    async def put(self, address: str, rendition: Rendition, ttl: int) -> None:
        """The caller does not wait for it."""
        self._platform.later(self._write(address, rendition, ttl))

    async def _write(self, address: str, rendition: Rendition, ttl: int) -> None:
        timings = json_bytes(rendition.timings.to_json()) if rendition.timings else b""
        header = _HEADER.pack(rendition.tag.encode(), len(timings), len(rendition.audio))
        await self._platform.cache(f"{_LAYOUT}/{address}", header + timings + rendition.audio, ttl)
