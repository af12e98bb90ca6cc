"""Memory and disk as the cache fills, and what a large store does to start-up and hits."""

import asyncio
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from loadtest.bench.findings import Findings, Target
from loadtest.rig import servers
from loadtest.rig.client import client, for_each
from loadtest.rig.processes import usage
from loadtest.rig.servers import Server
from loadtest.traffic.sentences import phrase
from sayonce.config.settings import MEGABYTE

_MEMORY_MB = 256
_OVERHEAD_MB = 200
_MAX_GB = 0.5
_AT_ONCE = 8
_STEPS = 10


async def memory(scale: float) -> list[Findings]:
    step = max(int(200_000 * scale) // _STEPS, 1)
    rows: list[dict[str, str | float]] = []
    async with servers.engine(chunk_interval=0) as engine:
        sections = servers.config_for(engine, "mr-IN") | {
            "store": {"memory_mb": _MEMORY_MB, "max_gb": _MAX_GB},
            "keep": {"min_callers": 2},
        }
        async with servers.gateway(sections) as gateway, client(gateway, "mp3_44100_128") as caller:

            async def say_twice(number: int) -> None:
                for session in "ab":
                    await caller.say(phrase(number), session=f"{session}{number}")

            for start in range(0, _STEPS * step, step):
                began = time.perf_counter()
                saying = asyncio.create_task(for_each(range(start, start + step), say_twice, _AT_ONCE))
                resident, stored = await _peaks(gateway, saying)
                rate = round(2 * step / (time.perf_counter() - began))
                rows.append(
                    {
                        "texts": start + step,
                        "memory MB": resident,
                        "store MB": stored,
                        "requests a second": rate,
                    }
                )
                print(f"  {start + step:,} texts: {resident} MB in memory", file=sys.stderr)
    most_resident, most_stored = (max(float(row[name]) for row in rows) for name in ("memory MB", "store MB"))
    targets = [
        Target("memory, MB", most_resident, _MEMORY_MB + _OVERHEAD_MB),
        Target("store, MB", most_stored, _MAX_GB * 1024),
    ]
    title = (
        f"Peaks as short texts arrive, each from two sessions: memory_mb = {_MEMORY_MB}, max_gb = {_MAX_GB}"
    )
    return [Findings(title, rows, targets)]


async def _peaks(gateway: Server, work: asyncio.Task[None]) -> tuple[int, int]:
    assert gateway.folder
    resident = stored = 0.0
    while not work.done():
        await asyncio.wait([work], timeout=4)
        resident = max(resident, usage(*gateway.pids).memory_mb)
        stored = max(stored, await asyncio.to_thread(_disk_mb, gateway.folder))
    work.result()
    return round(resident), round(stored)


def _disk_mb(folder: Path) -> float:
    """`du` complains of files that are evicted under it, and still gives its total."""
    printed = subprocess.run(["du", "-sk", folder], capture_output=True, check=False).stdout
    return int(printed.split()[0]) * 1024 / MEGABYTE


async def growth(scale: float) -> list[Findings]:
    """The clips are at 8 kHz, so that 100,000 of them need under 2 GB of disk."""
    few, many = sizes = [max(int(size * scale), 2) for size in (10_000, 100_000)]
    with tempfile.TemporaryDirectory(prefix="sayonce-") as name:
        smaller, larger = Path(name, "smaller"), Path(name, "larger")
        smaller.mkdir()
        async with servers.engine(chunk_interval=0) as engine:
            sections = servers.config_for(engine, "mr-IN", sample_rate=8000)
            await _store(sections, smaller, range(few))
            await asyncio.to_thread(shutil.copytree, smaller, larger)
            await _store(sections, larger, range(few, many))
            # In turn, so that the machine's drift falls on both alike.
            rounds = [
                (await _restart(sections, smaller, few), await _restart(sections, larger, many))
                for _ in range(5 if scale == 1 else 1)
            ]
    measured = np.median(rounds, axis=0).tolist()
    names = ("start to first hit", "a hit from the store")
    rows: list[dict[str, str | float]] = [
        {"clips": size, **dict(zip(names, times, strict=True))}
        for size, times in zip(sizes, measured, strict=True)
    ]
    targets = [
        Target(f"{name}, large over small", large / small, 2)
        for name, small, large in zip(names, *measured, strict=True)
    ]
    return [Findings("A restart on a store of short 8 kHz clips, in ms", rows, targets)]


async def _store(sections: dict[str, object], folder: Path, numbers: range) -> None:
    async with servers.gateway(sections, folder) as gateway, client(gateway, "pcm_8000") as caller:
        await for_each(map(phrase, numbers), lambda text: caller.say(text, store="shared"), _AT_ONCE)


def _forget_files(folder: Path) -> None:
    """Empties the kernel's cache of them, which would otherwise favour whichever store was written last."""
    os.sync()
    for parent, _, names in os.walk(folder):
        for name in names:
            with Path(parent, name).open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


async def _restart(sections: dict[str, object], folder: Path, size: int) -> tuple[float, float]:
    first, *rest = map(phrase, random.sample(range(size), min(size, 500)))
    await asyncio.to_thread(_forget_files, folder)
    began = time.perf_counter()
    async with servers.gateway(sections, folder) as gateway, client(gateway, "pcm_8000") as caller:
        (await caller.say(first)).expect("hit; detail=store")
        starting = (time.perf_counter() - began) * 1000
        hits = [(await caller.say(text)).expect("hit; detail=store").first_audio for text in rest]
    return starting, statistics.median(hits)
