"""Removing audio so that it stays removed, whatever else is running."""

import asyncio
import secrets
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from sayonce.cache.sightings import Sightings
from sayonce.state.keeper import StateKeeper
from sayonce.store.store import Store
from sayonce_edge.records import Address, Pool
from sayonce_edge.state import EdgeState

_LEASE_SECONDS = 60
AT_ONCE = 16


@dataclass(frozen=True, slots=True)
class Search:
    """Where to look, and what to remove there."""

    pools: Iterable[Pool] = tuple(Pool)
    fingerprint: str | None = None
    dooms: Callable[[Mapping[str, Any]], bool] | None = None
    """Judges an object by its header. It runs in a thread. Without it, everything found goes."""


class Eraser:
    def __init__(
        self, store: Store, state: StateKeeper, sightings: Sightings, clock: Callable[[], float]
    ) -> None:
        self._store = store
        self._state = state
        self._sightings = sightings
        self._clock = clock

    async def erase(self, tenant: str, searches: Iterable[Search]) -> Counter[str]:
        """Raises `StoreError` if it could not finish. Running it again is safe."""
        removed = Counter[str]()
        async with self.purging(tenant):
            for search in searches:
                for pool in search.pools:
                    async for batch in batches(self._store.scan(pool, tenant, search.fingerprint)):
                        removed[pool] += sum(
                            await asyncio.gather(*(self._remove(each, search) for each in batch))
                        )
        return +removed

    @asynccontextmanager
    async def purging(self, tenant: str) -> AsyncIterator[None]:
        """Moves the generation before and after, and stops every process from keeping audio in between.

        The first move disowns fills and writes that are under way. The second drops whatever was read from
        the store, or cached at an edge, before its turn came to be deleted.
        """
        name = secrets.token_hex(8)

        async def renew() -> None:
            while True:
                await asyncio.sleep(_LEASE_SECONDS / 4)
                await self._mark(tenant, name, step=0, is_running=True)

        await self._mark(tenant, name, step=1, is_running=True)
        renewal = asyncio.create_task(renew())
        try:
            yield
        finally:
            renewal.cancel()
            await asyncio.gather(renewal, return_exceptions=True)
            await self._mark(tenant, name, step=1, is_running=False)

    async def _mark(self, tenant: str, name: str, *, step: int, is_running: bool) -> None:
        def marked(state: EdgeState) -> EdgeState:
            before, now = state.tenant(tenant), self._clock()
            purges = {other: until for other, until in before.purges.items() if until > now and other != name}
            if is_running:
                purges[name] = now + _LEASE_SECONDS
            return state.with_tenant(tenant, generation=before.generation + step, purges=purges)

        await self._state.update(marked)

    async def _remove(self, address: Address, search: Search) -> bool:
        if search.dooms:
            # An object with no readable header might be what is sought, and is no use to anyone.
            record = await self._store.head(address)
            if record and not await asyncio.to_thread(search.dooms, record.meta):
                return False
        await self._store.delete(address)
        self._sightings.forget(address.fingerprint)
        return True


async def batches(addresses: AsyncIterator[Address]) -> AsyncIterator[list[Address]]:
    """As many as may be read or deleted at once."""
    batch = []
    async for address in addresses:
        batch.append(address)
        if len(batch) == AT_ONCE:
            yield batch
            batch = []
    yield batch
