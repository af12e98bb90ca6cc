"""New text on a plan that limits concurrent calls: Sayonce with its defaults, beside calling the provider."""

import asyncio
import itertools
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import aiohttp

from loadtest.bench.findings import Findings, Target
from loadtest.rig import servers
from loadtest.rig.client import path_for
from loadtest.rig.servers import Server
from loadtest.traffic.sentences import sentence_of

_FIRST_AUDIO = "1.62"
_BYTES_A_SECOND = 48_000
_SENTENCE_CHARACTERS = 40
_REPLIES_A_SECOND = 1.2
_CACHED = sentence_of(_SENTENCE_CHARACTERS, 0)

Row = dict[str, str | float]
Script = Sequence[tuple[float, str]]
"""Each reply's text, with the second at which it is asked for."""


@dataclass(slots=True)
class _Reply:
    text: str
    status: int = 0
    is_whole: bool = False
    answered: float = 0
    """Seconds to the first audio, or to the refusal."""
    stalled: float = 0


async def measure(scale: float) -> list[Findings]:
    new = (sentence_of(_SENTENCE_CHARACTERS, number) for number in itertools.count(1))
    steady = [(index / _REPLIES_A_SECOND, _mixed(new, index)) for index in range(max(int(60 * scale), 1))]

    def burst(callers: int) -> Script:
        return [(0, " ".join(itertools.islice(new, 4))) for _ in range(max(int(callers * scale), 1))]

    return [
        await _compared(
            "1.2 replies a second, each of three new sentences and one cached", 5, steady, _keeps_up
        ),
        await _compared("100 callers at once, four new sentences each", 5, burst(100), _refuses_cleanly),
        await _compared("One caller, four new sentences", 2, burst(1), _keeps_up),
        await _compared("20 callers at once, four new sentences each", 30, burst(20), _keeps_up),
    ]


def _mixed(new: Iterator[str], index: int) -> str:
    """The cached sentence takes each of the four places in turn."""
    sentences = list(itertools.islice(new, 3))
    sentences.insert(index % 4, _CACHED)
    return " ".join(sentences)


def _keeps_up(direct: Row, ours: Row) -> list[Target]:
    return [
        Target("first audio at P95, over direct", _ratio(ours, direct, "first audio P95"), 1.1),
        Target("replies finished, over direct", _ratio(ours, direct, "finished"), 1, is_floor=True),
        Target("longest stall, s", float(ours["longest stall"]), 0.05),
        Target("characters billed, over those heard", _ratio(ours, ours, "billed", "heard"), 1.1),
    ]


def _refuses_cleanly(direct: Row, ours: Row) -> list[Target]:
    return [
        Target("replies finished, over direct", _ratio(ours, direct, "finished"), 1, is_floor=True),
        Target("replies that broke off", float(ours["broke off"]), 0),
        Target("slowest refusal, s", float(ours["slowest refusal"]), 10),
        Target("characters billed, over those heard", _ratio(ours, ours, "billed", "heard"), 1.1),
    ]


def _ratio(above: Row, below: Row, name: str, other: str | None = None) -> float:
    return float(above[name]) / (float(below[other or name]) or 1)


async def _compared(
    title: str, limit: int, script: Script, targets: Callable[[Row, Row], list[Target]]
) -> Findings:
    """Both arms run at once, each with its own provider. Sayonce starts knowing nothing of the plan."""
    async with (
        servers.engine(_FIRST_AUDIO, limit=limit) as theirs,
        servers.engine(_FIRST_AUDIO, limit=limit) as ours,
        servers.gateway(servers.config_for(ours, "mr-IN", concurrency=None)) as gateway,
    ):
        if any(_CACHED in text for _, text in script):
            await _played(gateway, ours, [(0, _CACHED)])
        direct, through = await asyncio.gather(
            _played(theirs, theirs, script), _played(gateway, ours, script)
        )
    rows: list[Row] = [{"": "direct", **direct}, {"": "Sayonce", **through}]
    return Findings(f"{title}, on a plan that allows {limit}. Times in seconds", rows, targets(*rows))


async def _played(server: Server, provider: Server, script: Script) -> Row:
    before = await servers.characters_paid(provider)
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        replies = await asyncio.gather(*(_ask(session, server, *each) for each in script))
    begun = [reply for reply in replies if reply.status == 200]
    whole = [reply for reply in begun if reply.is_whole]
    waits = sorted(reply.answered for reply in begun) or [0.0]
    return {
        "finished": len(whole),
        "broke off": len(begun) - len(whole),
        "refused": len(replies) - len(begun),
        "first audio P50": statistics.median(waits),
        "first audio P95": waits[int(0.95 * len(waits))],
        "longest stall": max((reply.stalled for reply in begun), default=0.0),
        "slowest refusal": max((reply.answered for reply in replies if reply.status != 200), default=0.0),
        "billed": await servers.characters_paid(provider) - before,
        "heard": sum(len(reply.text) for reply in whole),
    }


async def _ask(session: aiohttp.ClientSession, server: Server, at: float, text: str) -> _Reply:
    await asyncio.sleep(at)
    reply, asked, runs_out = _Reply(text), time.perf_counter(), None
    url, headers = server.url + path_for("pcm_24000"), {"xi-api-key": server.key}
    try:
        async with session.post(url, json={"text": text}, headers=headers) as response:
            reply.status = response.status
            async for data in response.content.iter_any():
                now = time.perf_counter()
                if runs_out is None:
                    reply.answered, runs_out = now - asked, now
                reply.stalled += max(now - runs_out, 0)
                runs_out = max(now, runs_out) + len(data) / _BYTES_A_SECOND
            reply.is_whole = True
    except aiohttp.ClientError:
        pass
    return reply
