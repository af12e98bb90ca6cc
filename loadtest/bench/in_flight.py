"""The server's memory while the longest replies that it takes are in flight."""

import asyncio
from collections import Counter
from collections.abc import Sequence

import aiohttp
import psutil

from loadtest.bench.findings import Findings, Target
from loadtest.rig import servers
from loadtest.rig.client import path_for
from loadtest.rig.servers import Server
from loadtest.traffic.sentences import SENTENCES, sentence
from sayonce.config.settings import MEGABYTE, StoreSettings
from sayonce_edge.text.screen import MAX_CHARACTERS

_ALLOWANCE_MB = 300
_SLOW_READ_SECONDS = 40
_SLOW_READ_BYTES = 4096


async def measure(scale: float) -> list[Findings]:
    length, rows = max(int(MAX_CHARACTERS * scale), 100), list[dict[str, str | float]]()

    def texts(count: int, stop: str) -> list[str]:
        each = length // 40
        sentences = [sentence(number % SENTENCES)[:-1] + stop for number in range(count * each)]
        return [" ".join(sentences[at : at + each])[:length] for at in range(0, len(sentences), each)]

    slowly = _SLOW_READ_SECONDS * scale
    for title, name, given, seconds in (
        ("24 slow readers", "wav_24000", texts(24, "."), slowly),
        ("90 slow readers", "wav_24000", texts(90, "."), slowly),
        ("90 slow readers", "wav_8000", texts(90, "."), slowly),
        ("4 with no punctuation", "pcm_24000", texts(4, ""), None),
    ):
        async with (
            servers.engine("0", 0) as engine,
            servers.gateway(servers.config_for(engine, "mr-IN", concurrency=None)) as gateway,
        ):
            rows.append({"replies": title, "format": name, **await _peak(gateway, name, given, seconds)})
    most = max(float(row["peak MB"]) for row in rows)
    target = Target("peak memory, MB", most, StoreSettings().memory_mb + _ALLOWANCE_MB)
    return [Findings(f"Texts of {length:,} characters, all asked for at once", rows, [target])]


async def _peak(server: Server, name: str, texts: Sequence[str], slowly_for: float | None) -> dict[str, int]:
    process, peak = psutil.Process(server.pids[0]), 0

    async def read(text: str) -> int:
        url, headers = server.url + path_for(name), {"xi-api-key": server.key}
        async with session.post(url, json={"text": text}, headers=headers) as response:
            if slowly_for is None:
                async for _ in response.content.iter_any():
                    pass
            for _ in range(round(slowly_for or 0) if response.ok else 0):
                await response.content.read(_SLOW_READ_BYTES)
                await asyncio.sleep(1)
            return response.status

    timeout = aiohttp.ClientTimeout(total=None)
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), timeout=timeout) as session:
        reading = asyncio.gather(*map(read, texts))
        while not reading.done():
            await asyncio.wait([reading], timeout=0.02)
            peak = max(peak, process.memory_info().rss)
    statuses = Counter(reading.result())
    return {"served": statuses[200], "refused": statuses[503], "peak MB": peak // MEGABYTE}
