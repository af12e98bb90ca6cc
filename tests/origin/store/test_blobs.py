import asyncio
import subprocess
import sys

import pytest

from sayonce.store.store import open_blobs
from tests.support.store import names, python


@pytest.mark.parametrize("data", [b"", b"x", bytes(range(256)) * 8000], ids=len)
async def test_what_was_put_last_is_read_back(blobs, data):
    await blobs.put("a/b/c", b"an earlier take")
    await blobs.put("a/b/c", data)
    assert await blobs.get("a/b/c") == data
    assert await blobs.get_start("a/b/c", 10) == data[:10]


async def test_what_is_absent_is_none(blobs):
    assert await names(blobs) == []
    await blobs.delete("a/b")
    await blobs.put("a/b", b"x")
    assert await blobs.get("a") is None
    await blobs.delete("a/b")
    assert [await blobs.get("a/b"), await blobs.get_start("a/b", 4)] == [None, None]
    assert await blobs.get_versioned("a/b") is None


async def test_a_listing_goes_by_prefix(blobs):
    for name in ("a/one/x", "a/one/y", "a/only", "ab/आशा +%", "b"):
        await blobs.put(name, b"123")
    assert await names(blobs, "a/") == ["a/one/x", "a/one/y", "a/only"]
    assert await names(blobs, "a/one") == ["a/one/x", "a/one/y"]
    assert await names(blobs, "c/") == []
    [entry] = [entry async for entry in blobs.list("ab/")]
    assert (entry.name, entry.size) == ("ab/आशा +%", 3)
    assert entry.modified > 1.7e9


async def test_a_listing_of_many_pages_survives_deleting_as_it_goes(blobs):
    expected = [f"many/{number:04}" for number in range(1010)]
    for start in range(0, len(expected), 50):
        await asyncio.gather(*(blobs.put(name, b"") for name in expected[start : start + 50]))
    seen = []
    async for entry in blobs.list("many/"):
        seen.append(entry.name)
        if len(seen) % 10 == 0:
            await blobs.delete(entry.name)
    assert sorted(seen) == expected


async def test_neighbours_can_be_written_and_deleted_at_once(blobs):
    async def churn(name):
        for _ in range(30):
            await blobs.put(name, b"x")
            assert await blobs.get(name) == b"x"
            await blobs.delete(name)

    await asyncio.gather(*(churn(f"a/b/c/{number}") for number in range(4)))


async def test_a_swap_needs_the_current_version(blobs):
    assert await blobs.swap("state", b"1", None)
    assert not await blobs.swap("state", b"other", None)
    _, first = await blobs.get_versioned("state")
    assert await blobs.swap("state", b"2", first)
    assert not await blobs.swap("state", b"other", first)
    data, second = await blobs.get_versioned("state")
    assert data == b"2"
    await blobs.delete("state")
    assert not await blobs.swap("state", b"3", second)
    assert await blobs.get("state") is None


async def test_one_of_many_creators_wins(blobs):
    won = await asyncio.gather(*(blobs.swap("salt", bytes([number]), None) for number in range(12)))
    assert won.count(True) == 1
    assert await blobs.get("salt") == bytes([won.index(True)])


COUNTER = """
import asyncio, sys
from sayonce.store.store import open_blobs

async def main():
    blobs = open_blobs(sys.argv[1])
    added = 0
    while added < 30:
        count, version = await blobs.get_versioned("count") or (b"0", None)
        added += await blobs.swap("count", b"%d" % (int(count) + 1), version)

asyncio.run(main())
"""


async def test_swaps_from_several_processes_lose_no_update(url, blobs):
    processes = [await python(COUNTER, url) for _ in range(3)]
    assert [await process.wait() for process in processes] == [0, 0, 0]
    assert await blobs.get("count") == b"90"


REWRITER = """
import asyncio, itertools, sys
from sayonce.store.store import open_blobs

async def rewrite(blobs, fill):
    for _ in itertools.count():
        await blobs.put("clip", fill * 4_000_000)
        print(flush=True)

async def main():
    blobs = open_blobs(sys.argv[1])
    await asyncio.gather(*(rewrite(blobs, fill) for fill in (b"a", b"b", b"c")))

asyncio.run(main())
"""


async def test_a_writer_killed_mid_write_leaves_a_whole_blob(url, blobs):
    for writes in (1, 2, 5):
        writer = await python(REWRITER, url)
        for _ in range(writes):
            assert await writer.stdout.readline()
        writer.kill()
        await writer.wait()
        data = await blobs.get("clip")
        assert data.count(data[:1]) == len(data) == 4_000_000
        assert await names(blobs) == ["clip"]


@pytest.mark.parametrize(
    "name", ["", "/a", "../a", "a/../../b", "a//b", "a/", ".lock", "a\\b", "a\0", "\ud800"]
)
async def test_a_name_cannot_leave_the_store(blobs, name):
    for call in (blobs.get(name), blobs.put(name, b""), blobs.delete(name), blobs.swap(name, b"", None)):
        with pytest.raises(ValueError, match="cannot name"):
            await call
    with pytest.raises(ValueError, match="cannot name"):
        await names(blobs, f"{name}/")


@pytest.mark.parametrize(
    "bad",
    ["", " ", "s3://", "s3:/bucket", "s3://me:hunter2@bucket", "s3://bucket/../x", "gs://bucket", "a\0"],
)
def test_a_bad_url_is_refused_without_repeating_a_password(bad):
    with pytest.raises(ValueError) as refusal:
        open_blobs(bad)
    assert "hunter2" not in str(refusal.value)


def test_opening_makes_nothing_and_loads_no_boto3(tmp_path):
    code = (
        "import sys; from sayonce.store.store import open_blobs;"
        "open_blobs('new'); open_blobs('s3://bucket'); print('boto3' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path) == b"False\n"
    assert list(tmp_path.iterdir()) == []
