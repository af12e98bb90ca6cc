import os
import signal

import pytest

from sayonce.store.blobs import StoreError
from tests.support.store import address, disk_use, names, python, record


@pytest.fixture
def root(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def url(root):
    return str(root)


async def test_only_the_owner_can_read_anything(store, root):
    await store.put(address(1), record())
    assert {path.stat().st_mode & 0o777 for path in (root, *root.rglob("*"))} == {0o600, 0o700}


async def test_a_deleted_record_leaves_no_folder_named_after_it(store, root):
    await store.put(address(1), record())
    await store.delete(address(1))
    assert list((root / "v1").iterdir()) == [root / "v1/usage"]


async def test_footprints_add_up_to_the_disk_use(store, root):
    for number in range(30):
        await store.put(address(number, tenant=f"t{number % 3}"), record(number * 500))
    listed = sum([entry.footprint async for entry in store.blobs.list("v1/")])
    assert listed + await store.blobs.tidy() >= disk_use(root) > 0.9 * listed


async def test_a_link_to_another_folder_is_not_followed(blobs, root, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/file").touch()
    await blobs.put("v1/a", b"")
    (root / "v1/link").symlink_to(tmp_path / "elsewhere")
    assert await names(blobs, "v1/") == ["v1/a", "v1/link"]


DIES_HALFWAY = """
import asyncio, os, signal, sys
from sayonce.store.store import open_blobs

def write_half(file, data, write=os.write):
    write(file, data[: len(data) // 2])
    os.kill(os.getpid(), signal.SIGKILL)

os.write = write_half
asyncio.run(open_blobs(sys.argv[1]).put("clip", bytes(100_000)))
"""


async def test_a_dead_writers_half_file_is_never_seen_and_is_cleared_later(url, blobs, root):
    await blobs.put("clip", b"the old take")
    assert await (await python(DIES_HALFWAY, url)).wait() == -signal.SIGKILL
    assert await blobs.get("clip") == b"the old take"
    [draft] = (root / ".drafts").iterdir()
    assert await blobs.tidy() >= draft.stat().st_size == 50_000
    os.utime(draft, (0, 0))
    await blobs.tidy()
    assert not draft.exists()


async def test_a_path_that_cannot_be_a_folder_is_a_store_error(store, root):
    root.write_text("a file")
    for call in (store.put(address(1), record()), store.get(address(1)), store.sweep()):
        with pytest.raises(StoreError, match="Not a directory"):
            await call


async def test_use_is_remembered_across_a_restart(open_store):
    before = open_store()
    for number in range(10):
        await before.put(address(number), record(100_000))
    await before.get(address(0))
    await before.close()
    after = open_store(max_bytes=600_000)
    await after.sweep()
    assert [bool(await after.head(address(number))) for number in (0, 1, 9)] == [True, False, True]
