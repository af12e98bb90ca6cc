"""What a miss costs its own caller, and what many of them cost everyone else."""

import asyncio
import itertools
import random
import statistics
from collections.abc import Awaitable, Callable, Iterator

from loadtest.bench.findings import Findings, Target
from loadtest.rig import servers
from loadtest.rig.client import TimedReply, client
from loadtest.rig.servers import Server
from loadtest.traffic.figures import spread
from loadtest.traffic.sentences import sentence, sentence_of

_MP3 = "mp3_44100_128"
_FORMATS = ("pcm_24000", "ulaw_8000", _MP3)
_FOUR_SECONDS = 67
"""In characters."""
_MISSES_A_SECOND = 20
_HITS_A_SECOND = 200


async def measure(scale: float) -> list[Findings]:
    async with (
        servers.engine("0.3") as engine,
        servers.gateway(servers.config_for(engine, "mr-IN")) as gateway,
    ):
        return [
            await _overhead(engine, gateway, max(int(30 * scale), 2)),
            await _crowding(gateway, 20 * scale),
        ]


def _new_texts() -> Iterator[str]:
    """Every other one has two sentences, since a join holds a little audio back."""
    sentences = map(sentence, itertools.count())
    while True:
        yield next(sentences)
        yield f"{next(sentences)} {next(sentences)}"


async def _overhead(engine: Server, gateway: Server, pairs: int) -> Findings:
    rows: list[dict[str, str | float]] = []
    targets, texts = [], _new_texts()
    for name in _FORMATS:
        straight, missed = [], []
        async with client(engine, name) as direct, client(gateway, name) as through:
            for text in itertools.islice(texts, pairs):
                straight.append((await direct.say(text)).first_audio)
                missed.append((await through.say(text)).expect("fwd=miss").first_audio)
        theirs, ours = statistics.median(straight), statistics.median(missed)
        rows.append({"format": name, "direct": theirs, "miss": ours, "slowest miss": max(missed)})
        targets.append(Target(f"miss over direct, {name}", ours / theirs, 1.05))
    return Findings(
        f"First audio on the 300 ms engine, in ms: medians of {pairs}, one at a time", rows, targets
    )


async def _crowding(gateway: Server, seconds: float) -> Findings:
    texts = (sentence_of(_FOUR_SECONDS, number) for number in itertools.count())
    async with client(gateway, _MP3) as caller:
        await caller.say(known := next(texts), store="shared")

        async def hit() -> TimedReply:
            return (await caller.say(known)).expect("; hit")

        async def miss() -> TimedReply:
            return (await caller.say(next(texts))).expect("fwd=miss")

        quiet = await arriving(hit, _HITS_A_SECOND, seconds)
        busy, misses = await asyncio.gather(
            arriving(hit, _HITS_A_SECOND, seconds), arriving(miss, _MISSES_A_SECOND, seconds)
        )
    times = {"hits, quiet": quiet, "hits, among misses": busy, "the misses": misses}
    return Findings(
        f"First audio in ms, with {_MISSES_A_SECOND} four-second MP3 misses a second",
        [{"replies": name, **each} for name, each in times.items()],
        [Target("rise in a hit's P99, ms", busy["p99"] - quiet["p99"], 25)],
    )


async def arriving(ask: Callable[[], Awaitable[TimedReply]], rate: int, seconds: float) -> dict[str, float]:
    """At random moments, whether or not earlier requests have been answered: a stall delays many, not one."""
    chance = random.Random(rate)
    moments = sorted(chance.uniform(0, seconds) for _ in range(max(int(rate * seconds), 1)))
    clock, asked = asyncio.get_running_loop().time, []
    began = clock()
    for moment in moments:
        await asyncio.sleep(began + moment - clock())
        asked.append(asyncio.ensure_future(ask()))
    return spread([said.first_audio for said in await asyncio.gather(*asked)])
