"""The edge's cache under `sayonce serve`. It stands where the CDN's does."""

from sayonce.audio.clip import memory_size
from sayonce.config.settings import MEGABYTE
from sayonce.origin import EDGE_SHARE_OF_MEMORY, Origin
from sayonce_edge.lru import Lru
from sayonce_edge.model.rendition import Rendition


class MemoryCache:
    def __init__(self, origin: Origin) -> None:
        self._clock = origin.clock
        self._state = origin.state
        self.renditions: Lru[str, Rendition] = Lru(
            origin.config.store.memory_mb * MEGABYTE * EDGE_SHARE_OF_MEMORY
        )
        # Any purge drops these. They are made of stored clips, so making them again costs no synthesis.
        origin.state.on_move(
            lambda tenant: self.renditions.discard_where(lambda key: key.startswith(f"{tenant}/"))
        )

    def peek(self, address: str) -> Rendition | None:
        return self.renditions.get(address, self._clock())

    async def get(self, address: str) -> Rendition | None:
        return self.peek(address)

    async def put(self, address: str, rendition: Rendition, ttl: int) -> None:
        tenant, generation, _ = address.split("/", 2)
        if not self._state.may_keep(tenant, int(generation)):
            return
        size = memory_size(len(rendition.audio), len(rendition.timings.text) if rendition.timings else 0)
        self.renditions.put(address, rendition, size, self._clock() + ttl)
