import asyncio
import random
from unittest.mock import patch

import pytest

from sayonce.store.blobs import StoreError
from sayonce.store.space import LEDGER
from sayonce_edge.model.records import Pool
from tests.support.store import address, eventually, names, python, record, space_taken

MB = 1_000_000


def listings(store):
    return patch.object(store.blobs, "list", wraps=store.blobs.list)


@pytest.mark.parametrize("largest", [60_000, 400_000])
async def test_the_bound_holds_after_every_write(open_store, url, largest):
    store, sizes = open_store(MB), random.Random(0)
    store.start()
    for number in range(50):
        await store.put(address(number), record(sizes.randrange(largest)))
        assert await store.head(address(number))
        assert await space_taken(url, store.blobs) <= MB


@pytest.mark.parametrize("url", ["folder"], indirect=True)
async def test_tiny_records_are_charged_for_their_blocks_and_folders(open_store, url):
    store = open_store(MB)
    for number in range(200):
        await store.put(address(number, tenant=f"tenant-{number}"), record(2))
        assert await space_taken(url, store.blobs) <= MB


async def test_the_bound_holds_for_several_stores_writing_at_once(open_store, url):
    stores = [open_store(MB) for _ in range(3)]
    writes = [stores[number % 3].put(address(number), record(30_000)) for number in range(120)]
    for write in asyncio.as_completed(writes):
        await write
        assert await space_taken(url, stores[0].blobs) <= MB


async def test_the_bound_holds_over_many_short_commands(open_store, url, blobs):
    for number in range(15):
        store = open_store(MB)
        await store.put(address(number), record(200_000))
        await store.close()
        assert await space_taken(url, blobs) <= MB
    assert len(await names(blobs, "v1/learned/")) >= 3


COMMAND = """
import asyncio, os, sys
from sayonce.store.store import open_blobs
from sayonce.store.store import Store
from tests.support.store import Clock, address, record

async def main():
    store = Store(open_blobs(sys.argv[1]), max_bytes=1_000_000, stale_for=100, clock=Clock())
    for number in range(30):
        await store.put(address(f"{os.getpid()}-{number}"), record(50_000))
    os._exit(0)

asyncio.run(main())
"""


async def test_the_bound_holds_beside_processes_that_never_close_the_store(open_store, url):
    server = open_store(MB)
    server.start()
    commands = [await python(COMMAND, url) for _ in range(2)]
    number = 0
    while any(command.returncode is None for command in commands):
        await server.put(address(number := number + 1), record(20_000))
        assert await space_taken(url, server.blobs) <= MB
        await asyncio.sleep(0.02)
    assert [command.returncode for command in commands] == [0, 0]


async def test_the_least_recently_used_go_first(open_store):
    store = open_store(MB)
    await store.put(address("published", Pool.PUBLISHED), record(50_000))
    for key in ("read", "touched", "idle"):
        await store.put(address(key), record(50_000))
    for number in range(30):
        assert await store.get(address("read"))
        store.touch(address("touched"))
        await store.put(address(number), record(50_000))
    assert await store.head(address("published", Pool.PUBLISHED))
    left = [key for key in ("read", "touched", "idle", 0, 25, 29) if await store.head(address(key))]
    assert left == ["read", "touched", 25, 29]


async def test_a_catalogue_may_outgrow_the_limit_and_then_nothing_else_gets_in(open_store):
    store = open_store(MB)
    await store.put(address("learned"), record(100_000))
    catalogue = [address(number, Pool.PUBLISHED) for number in range(30)]
    for published in catalogue[:15]:
        await store.put(published, record(100_000))
    await store.sweep()
    with listings(store) as listed:
        for published in catalogue[15:]:
            await store.put(published, record(100_000))
        with pytest.raises(StoreError, match="size limit"):
            await store.put(address("late"), record())
    assert listed.call_count == 0
    assert await names(store.blobs) == sorted([LEDGER, *(published.name for published in catalogue)])

    for published in catalogue:
        await store.delete(published)
    await store.put(address("late"), record())


async def test_a_record_too_large_to_fit_evicts_nothing(open_store):
    store = open_store(MB)
    await store.put(address("small"), record())
    with pytest.raises(StoreError, match="size limit"):
        await store.put(address("large"), record(MB))
    assert await store.get(address("small"))


@pytest.mark.parametrize("ledger", [None, b"", b"[1]", b'{"used": "much"}'])
async def test_a_lost_ledger_is_rebuilt_before_the_next_write(open_store, url, blobs, ledger):
    roomy = open_store()
    for number in range(8):
        await roomy.put(address(number), record(200_000))
    await roomy.close()
    await (blobs.delete(LEDGER) if ledger is None else blobs.put(LEDGER, ledger))
    await open_store(MB).put(address("next"), record())
    assert await space_taken(url, blobs) <= MB


async def test_a_lowered_limit_takes_hold_with_no_write(open_store, url, blobs, monkeypatch):
    monkeypatch.setattr("sayonce.store.eviction._CANDIDATES", 3)  # So that it takes several surveys.
    roomy = open_store()
    for number in range(20):
        await roomy.put(address(number), record(100_000))
    await roomy.close()

    async def within_limit():
        return await space_taken(url, blobs) <= MB

    open_store(MB).start()
    await eventually(within_limit)
    assert await blobs.get(address(19).name)


async def test_a_restart_reads_and_writes_without_listing_the_learned_pool(open_store, blobs):
    async def aged():
        return b'"aged": 1' in (await blobs.get(LEDGER) or b"")

    before = open_store()
    before.start()
    await before.put(address(1), record())
    await eventually(aged)
    await before.close()

    after = open_store()
    with listings(after) as listed:
        after.start()
        assert await after.get(address(1))
        await after.put(address(2), record())
        await after.close()
    assert [call.args for call in listed.call_args_list] == [("v1/private/",)]
