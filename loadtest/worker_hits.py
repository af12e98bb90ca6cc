"""Times a hit on the Worker beside a bare Python Worker, in one workerd: `make bench-worker`.

Requests go one at a time and the cases take turns, so whatever else the machine does falls on all alike.
"""

import argparse
import asyncio
import itertools
import json
import secrets
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from sayonce_edge.auth.access import Access, AccessKeys, KeyRole
from workerd.runtime import running
from workerd.stack import stack

TARGET = 1.5
_TEXT = "नमस्कार, आपल्या बँकेत आपले मनापासून स्वागत आहे."
_ROUTE = "/v1/text-to-speech/marathi"
_WARM_UP = 300


class Wire:
    """One connection, with no HTTP library to add the same cost to both sides of the ratio."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, key: str) -> None:
        self._reader, self._writer = reader, writer
        self._headers = f"Host: localhost\r\nAccept: */*\r\nUser-Agent: bench\r\nXi-Api-Key: {key}\r\n"

    def request(self, method: str, target: str, body: bytes = b"", extra: str = "") -> bytes:
        head = f"{method} {target} HTTP/1.1\r\n{self._headers}{extra}Content-Length: {len(body)}\r\n\r\n"
        return head.encode() + body

    async def send(self, request: bytes) -> tuple[str, bytes]:
        self._writer.write(request)
        head = (await self._reader.readuntil(b"\r\n\r\n")).decode().lower()
        if not head.startswith("http/1.1 200") or "content-length: " not in head:
            raise RuntimeError(f"Unexpected reply:\n{head}")
        return head, await self._reader.readexactly(int(head.split("content-length: ")[1].split()[0]))


async def _timed(wire: Wire, rounds: int) -> tuple[int, dict[str, list[float]]]:
    url = "/v1/speech.mp3?" + urlencode({"text": _TEXT, "voice": "marathi"})
    body = json.dumps({"text": _TEXT}, ensure_ascii=False).encode()
    get, post = wire.request("GET", url), wire.request("POST", _ROUTE, body)
    head = ""
    while "detail=edge" not in head:
        head, audio = await wire.send(wire.request("GET", url, extra="Sayonce-Store: shared\r\n"))
    await wire.send(wire.request("POST", "/_/bare", audio))
    bare, serial = wire.request("GET", "/_/bare"), itertools.count()

    def unseen() -> bytes:
        """The same rendition, asked for in bytes that the edge has no ticket for."""
        return wire.request("POST", f"{_ROUTE}?ignored{next(serial)}=", body)

    cases: dict[str, Callable[[], bytes]] = {
        "bare Worker": lambda: bare,
        "POST, repeated": lambda: post,
        "GET, repeated": lambda: get,
        "POST, first in this isolate": unseen,
    }
    times: dict[str, list[float]] = {name: [] for name in cases}
    for order in itertools.islice(itertools.cycle(itertools.permutations(cases)), _WARM_UP + rounds):
        for name in order:
            request, started = cases[name](), time.perf_counter()
            head, heard = await wire.send(request)
            times[name].append((time.perf_counter() - started) * 1000)
            if heard != audio or not (request is bare or "detail=edge" in head):
                raise RuntimeError(f"Not a hit:\n{head}")
    return len(audio), {name: each[_WARM_UP:] for name, each in times.items()}


async def measure(rounds: int) -> bool:
    secret = secrets.token_hex(32)
    key = AccessKeys(secret).issue(Access(role=KeyRole.SERVER, id="bench", rate=60_000))
    guests = {"bare": Path(__file__).with_name("bare_worker.py")}
    async with stack(secret, {}) as behind:
        began = time.perf_counter()
        async with running(behind.bundle, behind.variables, guests=guests) as worker:
            address = urlsplit(worker.url)
            reader, writer = await asyncio.open_connection(address.hostname, address.port)
            wire, booted = Wire(reader, writer, key), time.perf_counter()
            await wire.send(wire.request("GET", "/v1/voices"))
            first = time.perf_counter() - booted
            print(f"Started in {booted - began:.1f} s. The first request took {first * 1000:.0f} ms.")
            size, times = await _timed(wire, rounds)
            writer.close()
    ratios = {
        name: statistics.median(each) / statistics.median(times["bare Worker"])
        for name, each in times.items()
    }
    print(f"{rounds} hits each, of {size} bytes\n{'':28} median    mean     P95   ratio of medians")
    for name, each in times.items():
        figures = statistics.median(each), statistics.mean(each), statistics.quantiles(each, n=20)[-1]
        print(f"{name:28}", *(f"{figure:4.2f} ms" for figure in figures), f"  {ratios[name]:.2f}")
    return all(ratio <= TARGET for name, ratio in ratios.items() if "repeated" in name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=2400)
    if not asyncio.run(measure(parser.parse_args().rounds)):
        sys.exit(f"A repeated hit takes over {TARGET} times as long as the bare Worker's.")
