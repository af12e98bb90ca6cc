"""Deleting audio from the store so that it stays deleted, whatever other processes are doing."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, NamedTuple

from sayonce.cache.personal_test import personal_test
from sayonce.cache.sightings import Sightings
from sayonce.state.shared_state import SharedState
from sayonce.store.blobs import StoreError
from sayonce.store.store import Store
from sayonce.workers import cancel_all
from sayonce_edge.model.records import Address, Pool, Record
from sayonce_edge.state.edge_state import EdgeState
from sayonce_edge.state.purge_notices import HASH_LENGTH, Candidate, Notice, Removal, is_purged

log = logging.getLogger(__name__)

AT_ONCE = 16
NOTICE_SECONDS = 3600
"""By then, any write that was under way at a purge has landed or failed."""
_LEASE_SECONDS = 60
_RETIRING_INTERVAL = 300
_SAMPLED_HEADERS = 320
_MAX_NOTICES = 200
_MAX_HASHES = 20_000
_PUBLISHED_COPIES = Removal(pools=(), published=True)

Meta = Mapping[str, Any]
Rewrite = Callable[[Address, Meta], Meta | None]
"""Gives a new header for an object that loses some of its clips, or `None` if it must go with them."""


class ObjectChange(NamedTuple):
    address: Address
    meta: Meta
    """Empty if the header is damaged, or there was no need to read it."""
    new_meta: Meta | None = None
    """The header that it is given instead of being deleted."""


class Purger:
    def __init__(
        self, store: Store, state: SharedState, sightings: Sightings, clock: Callable[[], float]
    ) -> None:
        self._store = store
        self._state = state
        self._sightings = sightings
        self._clock = clock

    async def purge(
        self,
        tenant: str,
        removal: Removal,
        rewrite: Rewrite = lambda *_: None,
        on_change: Callable[[ObjectChange], None] = lambda _: None,
    ) -> None:
        """Raises `StoreError` if it could not finish. Running it again is safe."""
        async with self.purging(tenant, removal):
            expired = self._expired(tenant)
            async for changes in self.changes(tenant, removal, rewrite, with_headers=not removal.everything):
                await asyncio.gather(*map(self._apply, changes))
                for change in changes:
                    on_change(change)
        await self._retire(tenant, [each for each in expired if {*each.removal.pools} <= {*removal.pools}])

    async def changes(
        self, tenant: str, removal: Removal, rewrite: Rewrite, *, with_headers: bool = True
    ) -> AsyncIterator[list[ObjectChange]]:
        """What a purge must do to the store, in batches. It includes late writes that earlier ones missed."""
        for pool in removal.pools:
            if pool is Pool.PUBLISHED:
                changes = await self._published_changes(tenant, removal, rewrite)
                for start in range(0, len(changes), AT_ONCE):
                    yield changes[start : start + AT_ONCE]
                continue
            async for batch in batches(self._store.scan(pool, tenant)):
                if with_headers:
                    yield [
                        each
                        for each, must_delete in await self._checked(tenant, batch, removal)
                        if must_delete
                    ]
                else:
                    yield [ObjectChange(address, {}) for address in batch]

    async def some_headers(self, tenant: str) -> list[Meta]:
        """The headers of the first few hundred objects in each pool."""
        metas = list[Meta]()
        for pool in Pool:
            enough = len(metas) + _SAMPLED_HEADERS
            async for batch in batches(self._store.scan(pool, tenant)):
                metas += [each.meta for each in await asyncio.gather(*map(self._store.head, batch)) if each]
                if len(metas) >= enough:
                    break
        return metas

    async def _published_changes(self, tenant: str, removal: Removal, rewrite: Rewrite) -> list[ObjectChange]:
        """Rows and renditions come before their clips, so a purge cut short leaves none without audio."""
        composites, clips, made_of = list[ObjectChange](), list[ObjectChange](), dict[Address, list[str]]()
        async for batch in batches(self._store.scan(Pool.PUBLISHED, tenant)):
            for (address, meta, _), must_delete in await self._checked(tenant, batch, removal):
                if must_delete:
                    (composites if "clips" in meta else clips).append(ObjectChange(address, _summary(meta)))
                elif "clips" in meta:
                    made_of[address] = [key[:HASH_LENGTH] for _, key in meta["clips"]]
        gone = removal.keys | {each.address.key[:HASH_LENGTH] for each in clips if each.meta}
        broken = await asyncio.to_thread(lambda: [at for at, keys in made_of.items() if gone & {*keys}])
        for address in broken:
            if record := await self._store.head(address):
                new_meta = await asyncio.to_thread(rewrite, address, record.meta)
                composites.append(ObjectChange(address, _summary(record.meta), new_meta))
        return [*composites, *clips]

    async def _checked(
        self, tenant: str, batch: Sequence[Address], removal: Removal
    ) -> list[tuple[ObjectChange, bool]]:
        """Each object's header, and whether it must be deleted."""
        records = await asyncio.gather(*map(self._store.head, batch))
        state = self._state.current
        keys, notices = state.keys(tenant), state.tenant(tenant).notices

        def checked(address: Address, record: Record | None) -> tuple[ObjectChange, bool]:
            if record is None:
                # An object with no readable header might be what is sought, and is no use to anyone.
                return ObjectChange(address, {}), True
            candidate = Candidate(
                keys, address.pool, address.key, record.meta, personal_test(state, record.meta)
            )
            must_delete = removal.matches(candidate) or is_purged(notices, record, candidate)
            return ObjectChange(address, record.meta), must_delete

        return await asyncio.to_thread(lambda: list(map(checked, batch, records)))

    async def _apply(self, change: ObjectChange) -> None:
        address = change.address
        if change.new_meta is None:
            await self._store.delete(address)
            self._sightings.forget(address.fingerprint)
        else:
            meta = {**change.new_meta, "generation": self._state.current.tenant(address.tenant).generation}
            await self._store.put(address, Record(meta, b"", self._clock(), None))

    @asynccontextmanager
    async def purging(self, tenant: str, removal: Removal = _PUBLISHED_COPIES) -> AsyncIterator[None]:
        """Surrounds the deletions of a purge, so that no process can put back what they remove.

        1. The generation moves, and a lease is taken. Fills and writes that are under way belong to the old
           generation, so `Tiers.put` refuses them. The lease keeps new ones out of the store and the edges.
        2. The caller deletes. The lease is renewed meanwhile, and runs out if this process is killed.
        3. The generation moves again, and the lease ends. During step 2, a process may have read an object
           just before it was deleted. This move makes it drop that copy.

        Each move carries a notice of `removal`, which tells every process what to drop from its memory.
        """
        name = secrets.token_hex(8)

        async def renew() -> None:
            while True:
                await asyncio.sleep(_LEASE_SECONDS / 4)
                await self._state.update(lambda state: self._with_lease(state, tenant, name, is_running=True))

        async def move(*, is_running: bool) -> None:
            lease = partial(self._with_lease, tenant=tenant, name=name, is_running=is_running)
            await self._state.update(lambda state: self._with_notice(lease(state), tenant, removal))

        await move(is_running=True)
        renewal = asyncio.create_task(renew())
        try:
            yield
        finally:
            await cancel_all([renewal])
            await move(is_running=False)

    def _with_lease(self, state: EdgeState, tenant: str, name: str, *, is_running: bool) -> EdgeState:
        before, now = state.tenant(tenant).purges, self._clock()
        purges = {other: until for other, until in before.items() if until > now and other != name}
        if is_running:
            purges[name] = now + _LEASE_SECONDS
        return state.with_tenant(tenant, purges=purges)

    def _with_notice(self, state: EdgeState, tenant: str, removal: Removal) -> EdgeState:
        """The state at the next generation. A purge's two moves, and its repeats, share one notice."""
        before = state.tenant(tenant)
        generation = before.generation + 1
        earlier = [move for each in before.notices if each.removal == removal for move in each.generations]
        others = [each for each in before.notices if each.removal != removal]
        newest = Notice(removal, (*earlier[-_MAX_NOTICES:], generation), self._clock())
        while others and (
            len(others) >= _MAX_NOTICES or sum(each.removal.size for each in (*others, newest)) > _MAX_HASHES
        ):
            # Drop first a notice that concerns only memory, since every process applies it within seconds.
            others.remove(next((each for each in others if not each.removal.pools), others[0]))
        return state.with_tenant(tenant, generation=generation, notices=(*others, newest))

    def _expired(self, tenant: str) -> list[Notice]:
        notices = self._state.current.tenant(tenant).notices
        return [each for each in notices if each.at < self._clock() - NOTICE_SECONDS]

    async def _retire(self, tenant: str, notices: Collection[Notice]) -> None:
        """Removes expired notices. The caller must have searched their pools for late writes first."""

        def without(state: EdgeState) -> EdgeState:
            kept = tuple(each for each in state.tenant(tenant).notices if each not in notices)
            return state.with_tenant(tenant, notices=kept)

        if notices:
            await self._state.update(without)

    async def retire_notices(self) -> None:
        """Deletes what killed writers left after each old purge, then takes its hashes out of the state."""
        for tenant in list(self._state.current.tenants):
            expired = self._expired(tenant)
            search = Removal(tuple({pool for each in expired for pool in each.removal.pools}))
            if any([bool(each) async for each in self.changes(tenant, search, lambda *_: None)]):
                await self.purge(tenant, search)
            await self._retire(tenant, expired)

    async def keep_retiring_notices(self) -> None:
        """Runs until cancelled."""
        while True:
            await asyncio.sleep(_RETIRING_INTERVAL)
            try:
                await self.retire_notices()
            except StoreError as error:
                log.warning("Could not check the store for writes that a purge missed. %s", error)


def _summary(meta: Meta) -> Meta:
    """Only what a report needs. A whole catalogue's headers are held at once, and timings are large."""
    return {name: meta[name] for name in ("id", "text", "voice", "profile") if name in meta}


async def batches(addresses: AsyncIterator[Address]) -> AsyncIterator[list[Address]]:
    """The addresses in lists of `AT_ONCE`, which is how many are read or deleted in parallel."""
    batch = []
    async for address in addresses:
        batch.append(address)
        if len(batch) == AT_ONCE:
            yield batch
            batch = []
    yield batch
