"""Unpublishing: first the rows that are no longer wanted, then the audio that no row is left to need."""

import asyncio
from collections.abc import Collection

from sayonce.cache.purger import batches
from sayonce.library.entries import entries_after, entry_address, is_entry, read_entry
from sayonce.origin import Origin
from sayonce.store.store import Store
from sayonce_edge.model.records import Address, Pool


async def unpublish(store: Store, tenant: str, names: Collection[str]) -> None:
    for name in names:
        entry = await read_entry(store, entry_address(tenant, name))
        for address in entry.addresses(tenant) if entry else ():
            await store.delete(address)


async def sweep(origin: Origin, tenant: str, tags: Collection[str]) -> int:
    """Removes unneeded audio in these voices. With none to remove, no cache is disturbed."""
    if not await _unneeded(origin.store, tenant, tags):
        return 0
    # A warm may have listed a new row since that scan, and the row may use a clip that the scan found. While
    # a purge is open no row can be completed, so the scan is repeated inside it and that result is deleted.
    async with origin.purger.purging(tenant):
        unneeded = await _unneeded(origin.store, tenant, tags)
        for address in unneeded:
            await origin.store.delete(address)
    return len(unneeded)


async def _unneeded(store: Store, tenant: str, tags: Collection[str]) -> list[Address]:
    """The rows of every voice are checked, since two profiles that sound alike share their clips."""
    needed = set[str]()
    async for entry in entries_after(store, tenant):
        needed.update(key for _, key in (*entry.clips, *entry.renditions, *entry.word_sets))
    pool = store.scan(Pool.PUBLISHED, tenant)
    unneeded = []
    async for batch in batches(each async for each in pool if not (is_entry(each) or each.key in needed)):
        records = zip(batch, await asyncio.gather(*map(store.head, batch)), strict=True)
        unneeded += [address for address, record in records if record and record.meta.get("tag") in tags]
    return unneeded
