"""Composed values with the provider down: whether their words are right, and their speed beside a hit's."""

import json
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from random import Random

import aiohttp

from loadtest.bench.findings import Findings, Target
from loadtest.rig import servers
from loadtest.rig.client import body_for, path_for
from loadtest.rig.servers import Server
from loadtest.simulator import Simulator
from loadtest.traffic.figures import spread
from loadtest.values import LANGUAGES, KnownWords, random_value, rows
from sayonce.planning.readings import Kind, read

_FORMAT = "pcm_24000"
_BYTES_A_MS = 48
_LISTED = {"id": "listed", "text": "Your branch is {x}.", "values": {"x": ["Shivajinagar"]}, "voice": "en-in"}
_HIT, _COMPOSED = "a template's listed value", "a composed value"


class _Caller:
    """It notes each reply's first audio, and how long a listener would have run out of sound."""

    def __init__(self, session: aiohttp.ClientSession) -> None:
        self._session = session
        self.firsts = defaultdict[str, list[float]](list)
        self.stalls = defaultdict[str, list[float]](list)

    async def hit(self, gateway: Server, name: str, voice: str, text: str) -> bytes:
        """Empty unless the reply is reported as a hit."""
        audio, stall, asked = bytearray(), 0.0, time.perf_counter()
        headers = {"Xi-Api-Key": gateway.key, "Content-Type": "application/json"}
        url = gateway.url + path_for(_FORMAT, voice)
        async with self._session.post(url, data=body_for(text).encode(), headers=headers) as reply:
            async for chunk in reply.content.iter_any():
                now = (time.perf_counter() - asked) * 1000
                if not audio:
                    self.firsts[name].append(now)
                stall = max(stall, now - self.firsts[name][-1] - len(audio) / _BYTES_A_MS)
                audio += chunk
        self.stalls[name].append(stall)
        return bytes(audio) if "; hit" in reply.headers.get("cache-status", "") else b""

    async def listed(self, gateway: Server, name: str) -> None:
        await self.hit(gateway, name, "en-in", "Your branch is Shivajinagar.")


async def measure_long(scale: float) -> list[Findings]:
    return await measure(scale, values=1000)


async def measure(scale: float, values: int = 100) -> list[Findings]:
    count, restarts = max(int(values * scale), 1), int(5 * scale)
    with tempfile.TemporaryDirectory(prefix="sayonce-") as temporary:
        folder = Path(temporary)
        catalogue = [
            {"id": kind, "text": text, "voice": language}
            for language in LANGUAGES
            for kind, text in rows(language).items()
        ]
        (folder / "rows.json").write_text(json.dumps([*catalogue, _LISTED]), encoding="utf-8")
        async with Simulator() as simulator:
            config = servers.config_for(Server(simulator.url), "en")
            config["voices"] = {language: {"voice": language, "language": language} for language in LANGUAGES}
            async with servers.gateway(config, folder) as gateway:
                await gateway.command("warm", "rows.json")
        async with aiohttp.ClientSession() as session:
            caller, right = _Caller(session), list[dict[str, str | float]]()
            async with servers.gateway(config, folder) as gateway:
                stored = _contents(folder)
                for language in LANGUAGES:
                    calls = [call for call in simulator.calls if call.voice == language]
                    fields = {name: value for name, value in calls[0].body.items() if name == "language_code"}
                    known = KnownWords([call.text for call in calls], language, **fields)
                    counts = {
                        str(kind): await _right(caller, gateway, known, language, kind, count)
                        for kind in rows(language)
                    }
                    right.append({"language": language, **counts})
            changed = len(stored.items() ^ _contents(folder).items())
            for _ in range(restarts):
                async with servers.gateway(config, folder) as gateway:
                    await caller.listed(gateway, f"{_HIT}, first after a restart")
                async with servers.gateway(config, folder) as gateway:
                    await caller.hit(
                        gateway, f"{_COMPOSED}, first after a restart", "mr", "तुमची शिल्लक आहे ₹4821."
                    )
    wrong = sum(count - float(row[kind]) for row in right for kind in rows("mr"))
    times: list[dict[str, str | float]] = [
        {"reply": name, **spread(firsts), "longest stall": max(caller.stalls[name])}
        for name, firsts in caller.firsts.items()
    ]
    later = spread(caller.firsts[_COMPOSED])["p95"] - spread(caller.firsts[_HIT])["p95"]
    return [
        Findings(
            f"Of {count:,} random values of each type, those that were hits with the right words",
            right,
            [Target("wrong replies", wrong, 0), Target("files in the store that changed", changed, 0)],
        ),
        Findings(
            "First audio as PCM with the provider down, in ms", times, [Target("rise in P95, ms", later, 5)]
        ),
    ]


async def _right(
    caller: _Caller, gateway: Server, known: KnownWords, language: str, kind: Kind, count: int
) -> int:
    opening, chance, right = rows(language)[kind].partition(" {")[0], Random(f"{language} {kind}"), 0
    for index in range(count):
        value = random_value(kind, language, chance)
        audio, reading = (
            await caller.hit(gateway, _COMPOSED, language, f"{opening} {value}."),
            read(value, kind, language),
        )
        right += reading is not None and known.are_all_of(audio, [*opening.split(), *reading.words])
        if not index % 4:
            await caller.listed(gateway, _HIT)
    return right


def _contents(folder: Path) -> dict[Path, int]:
    return {path: hash(path.read_bytes()) for path in folder.rglob("v1/**/*") if path.is_file()}
