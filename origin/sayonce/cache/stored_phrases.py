"""Keeping the phrase index in step with the store: after a restart, with other origins, and after a purge."""

import asyncio
import logging
from collections.abc import Callable
from typing import NamedTuple

from sayonce.cache.memory_tier import MemoryTier
from sayonce.cache.phrase_index import MAX_PHRASES, PhraseIndex
from sayonce.store.blobs import StoreError
from sayonce.store.store import Store
from sayonce.workers import cancel_all
from sayonce_edge.lru import Lru
from sayonce_edge.model.records import Pool

log = logging.getLogger(__name__)

REFRESH_SECONDS = 60
_WAIT_SECONDS = 0.1
_FOLDERS = 1024
_MOST_LISTINGS = 8


class _Listed(NamedTuple):
    generation: int
    at: float


class StoredPhrases:
    """A phrase's key is its object's name, so one listing finds them all, and reads no text."""

    def __init__(
        self, index: PhraseIndex, store: Store, memory: MemoryTier, clock: Callable[[], float]
    ) -> None:
        self._index = index
        self._store = store
        self._memory = memory
        self._clock = clock
        self._listed: Lru[str, _Listed] = Lru(_FOLDERS)
        self._listings: dict[str, asyncio.Task[None]] = {}

    async def follow(self, tenant: str, folder: str, generation: int) -> None:
        """Lists a voice's phrases if that is due. Only the voice's first reply waits for it, and briefly."""
        before, now = self._listed.get(folder), self._clock()
        is_purged = before is not None and before.generation < generation
        is_due = before is None or is_purged or before.at + REFRESH_SECONDS < now
        if is_due and folder not in self._listings and len(self._listings) < _MOST_LISTINGS:
            self._listed.put(folder, _Listed(generation, now))
            self._listings[folder] = asyncio.create_task(self._list(tenant, folder, is_purged=is_purged))
            if before is None:
                await asyncio.wait([self._listings[folder]], timeout=_WAIT_SECONDS)

    async def drain(self) -> None:
        while self._listings:
            await asyncio.wait(list(self._listings.values()))

    async def stop(self) -> None:
        await cancel_all(self._listings.values())

    async def _list(self, tenant: str, folder: str, *, is_purged: bool) -> None:
        phrases, stored = self._index.phrases, set[str]()
        try:
            async for address in self._store.scan(Pool.LEARNED, tenant, folder):
                stored.add(address.key)
                if not phrases.peek(address.key):
                    phrases.put(address.key, folder)
                if len(stored) == MAX_PHRASES:
                    break
            if is_purged:
                await self._memory.swept()
                kept = stored | {key for (_, key), _ in self._memory.entries(tenant)}
                phrases.discard_where(lambda key: key not in kept and phrases.peek(key) == folder)
        except StoreError as error:
            log.warning("Could not list the stored phrases. %s", error)
        finally:
            del self._listings[folder]
