"""Measure a full sweep of a folder store, and writes at its bound. Needs 1 GB of disk."""

import argparse
import asyncio
import resource
import subprocess
import tempfile
import time

from sayonce.store.store import Store, open_blobs
from sayonce_edge.model.records import Address, Pool, Record

CLIP = Record({"voice": "asha"}, bytes(3000), written=0, expires=None)
ROOMY = 10_000_000_000
TIGHT = 500_000_000


def open_store(folder: str, max_bytes: int) -> Store:
    return Store(open_blobs(folder), max_bytes=max_bytes, stale_for=86_400)


def disk_mb(folder: str) -> float:
    return int(subprocess.check_output(["du", "-sk", folder]).split()[0]) * 1024 / 1e6


async def fill(folder: str, numbers: range, max_bytes: int) -> None:
    store = open_store(folder, max_bytes)
    store.start()
    remaining = iter(numbers)

    async def write() -> None:
        for number in remaining:
            await store.put(Address(Pool.LEARNED, "default", f"{number:016x}", f"{number:064x}"), CLIP)

    began = time.perf_counter()
    await asyncio.gather(*(write() for _ in range(4)))
    rate = len(numbers) / (time.perf_counter() - began)
    await store.close()
    print(f"{numbers.stop:,} written, {rate:.0f} a second: {disk_mb(folder):.0f} MB on disk")


async def main(folder: str) -> None:
    await fill(folder, range(100_000), ROOMY)
    print(f"The limit drops to {TIGHT / 1e6:.0f} MB.")
    store = open_store(folder, TIGHT)
    began = time.perf_counter()
    await store.sweep()
    await store.close()
    print(f"  a full sweep took {time.perf_counter() - began:.0f} s: {disk_mb(folder):.0f} MB on disk")
    for start in range(100_000, 130_000, 10_000):
        await fill(folder, range(start, start + 10_000), TIGHT)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(temporary))
