import asyncio
import errno
import os
import threading
from unittest.mock import patch

import pytest

from sayonce.store.blobs import StoreError, StoreThreads
from sayonce.store.store import MAX_PENDING_WRITES, Store, open_blobs
from tests.support.store import address, eventually, record

folder_only = pytest.mark.parametrize("url", ["folder"], indirect=True)
s3_only = pytest.mark.parametrize("url", ["s3"], indirect=True)


def refused_without_waiting(call):
    """True if the call raises before it first gives way to the event loop."""
    try:
        call.send(None)
    except StoreError:
        return True
    call.close()
    return False


async def recovered(store):
    try:
        return await store.get(address(1)) == record()
    except StoreError:
        return False


@s3_only
@pytest.mark.parametrize("outage", ["stop", "freeze"])
async def test_an_outage_costs_one_read_and_ends_by_itself(minio, store, outage):
    await store.put(address(1), record())
    getattr(minio, outage)()
    with pytest.raises(StoreError):
        await store.get(address(1))
    for _ in range(4):  # Long enough for probes to fail too.
        assert refused_without_waiting(store.get(address(1)))
        assert refused_without_waiting(store.head(address(1)))
        assert refused_without_waiting(store.put(address(2), record()))
        await asyncio.sleep(0.5)
    minio.start()
    await eventually(lambda: recovered(store))
    await store.put(address(2), record())


@s3_only
async def test_a_store_that_is_down_at_the_start_is_used_once_it_is_up(minio, open_store):
    await open_store().put(address(1), record())
    minio.stop()
    store = open_store()
    store.start()
    assert not await recovered(store)
    minio.start()
    await eventually(lambda: recovered(store))


async def test_a_missing_bucket_is_an_error_not_a_miss(minio):
    blobs = open_blobs("s3://never-made")
    with pytest.raises(StoreError, match="s3://never-made: NoSuchBucket"):
        await blobs.get("a")
    await blobs.close()


@s3_only
async def test_refused_credentials_are_named_but_not_shown(blobs, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "a-mistyped-secret")
    with pytest.raises(
        StoreError, match=r"^Cannot write to the store at s3://[\w-]+: SignatureDoesNotMatch\.$"
    ):
        await blobs.put("a", b"")


@folder_only
async def test_a_full_disk_stops_writes_but_not_reads_or_sweeps(store, clock, tmp_path):
    await store.put(address(1), record())
    await store.put(address("old"), record(expires=clock.now - 1000))
    room = 5000

    def write_until_full(file, data, write=os.write):
        nonlocal room
        if not room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        room -= (written := write(file, data[:room]))
        return written

    with patch("os.write", write_until_full):
        for key in (1, 2):
            with pytest.raises(StoreError, match="No space left"):
                await store.put(address(key), record(20_000))
        with pytest.raises(StoreError, match="No space left"):
            await store.sweep()
        assert [await store.get(address(key)) for key in (1, 2, "old")] == [record(), None, None]
    assert list((tmp_path / "store/.drafts").iterdir()) == []
    await store.put(address(2), record(20_000))


@folder_only
async def test_one_unreadable_object_blocks_neither_reads_nor_sweeps(store, clock, tmp_path):
    await store.put(address(1), record())
    await store.put(address("old"), record(expires=clock.now - 1000))
    loop = tmp_path / "store" / address("loop").name
    loop.parent.mkdir()
    loop.symlink_to(loop)
    for call in (store.get(address("loop")), store.sweep()):
        with pytest.raises(StoreError):
            await call
    await eventually(lambda: recovered(store))
    assert await store.get(address("old")) is None


@folder_only
async def test_waiting_writes_are_bounded_and_do_not_hold_up_reads(store):
    await store.put(address(1), record())
    with patch.object(store.blobs, "put", lambda *_: asyncio.Event().wait()):
        stuck = [asyncio.create_task(store.put(address(2), record())) for _ in range(MAX_PENDING_WRITES)]
        assert await store.get(address(1))
        assert refused_without_waiting(store.put(address(3), record()))
        for write in stuck:
            write.cancel()
        await asyncio.wait(stuck)
    await store.put(address(3), record())


async def test_stuck_threads_take_a_bounded_backlog_and_skip_what_was_given_up():
    threads, gate, ran = StoreThreads("test", 1, backlog=2), threading.Event(), []
    entered = threading.Event()
    stuck = asyncio.create_task(threads.run(lambda: entered.set() or gate.wait()))
    await asyncio.to_thread(entered.wait)
    dropped, kept = (asyncio.create_task(threads.run(lambda n=n: ran.append(n))) for n in ("dropped", "kept"))
    await asyncio.sleep(0)
    assert refused_without_waiting(threads.run(list))
    dropped.cancel()
    await asyncio.wait([dropped])
    gate.set()
    await asyncio.gather(stuck, kept)
    threads.close()
    assert ran == ["kept"]


async def test_closing_leaves_nothing_running(url):
    tasks, threads = asyncio.all_tasks(), set(threading.enumerate())
    store = Store(open_blobs(url), max_bytes=1 << 20, stale_for=0)
    store.start()
    await store.put(address(1), record(200_000))
    await store.close()
    assert asyncio.all_tasks() == tasks
    for thread in set(threading.enumerate()) - threads:
        thread.join(30)
        assert not thread.is_alive()
    with pytest.raises(StoreError, match="closed"):
        await store.get(address(1))
