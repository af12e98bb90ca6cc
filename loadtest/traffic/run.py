"""One workload through one arm: start the servers, warm them, let the callers in, and watch."""

import asyncio
import json
import os
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from devtools.programs import ROOT, ToolError
from loadtest.rig import servers
from loadtest.rig.client import body_for, client, for_each, path_for
from loadtest.rig.processes import Usage, usage
from loadtest.rig.servers import Server
from loadtest.traffic.listening import Heard, bytes_a_second
from loadtest.traffic.workloads import Workload
from sayonce_edge.model.formats import FORMATS

ARMS = {
    "direct": "the engine, with no cache",
    "nginx": "proxy_cache, keyed on the body, with its lock on",
    "sayonce": "sayonce serve, with its defaults, and access keys on",
    "clauses": "the same, reusing clauses and splicing numbers",
    "worker": "the Worker under workerd, before sayonce origin and MinIO",
}
ENGINES = {"slow": (1.62, 2.8), "fast": (0.3,)}
"""Seconds to the simulator's first audio: a median and a P95, or a constant."""
_WATCH_SECONDS = 0.5
_SPAWN_RATE = 1000


@dataclass(frozen=True, slots=True)
class Scenario:
    workload: Workload
    engine: str
    format: str


@dataclass(frozen=True, slots=True)
class UsageSummary:
    cores: float
    """Processor time over the run's length."""
    peak_memory_mb: float


@dataclass(frozen=True, slots=True)
class Run:
    heard: list[Heard]
    uses: dict[str, UsageSummary]
    paid: int
    """Characters, during the run."""
    paid_to_warm: int | None


async def simulated(scenario: Scenario, arm: str) -> Run:
    workload, delay = scenario.workload, ",".join(map(str, ENGINES[scenario.engine]))
    async with servers.engine(delay) as engine, _cache(arm, engine, workload) as cache:
        async with client(engine, scenario.format) as caller:
            await caller.say("The simulator loads its codec for the first call.")
        idle = await servers.characters_paid(engine)
        if cache.folder and workload.catalogue:
            await cache.command(
                "warm", workload.catalogue, "--voice", servers.VOICE, "--format", scenario.format
            )
        if cache is not engine:
            await _send_prompts(scenario, cache, servers.VOICE)
        warming = await servers.characters_paid(engine)
        watched = {"engine": engine.pids} | ({} if cache is engine else {"cache": cache.pids})
        heard, uses = await play(scenario, cache, servers.VOICE, watched)
        return Run(heard, uses, await servers.characters_paid(engine) - warming, warming - idle)


async def deployed(scenario: Scenario, gateway: Server, voice: str) -> Run:
    """The characters paid for are taken from the gateway's own headers."""
    await _send_prompts(scenario, gateway, voice)
    heard, uses = await play(scenario, gateway, voice, {})
    paid = sum(each.characters - (each.cached or 0) for each in heard if not each.error)
    return Run(heard, uses, paid, None)


def _cache(arm: str, engine: Server, workload: Workload) -> AbstractAsyncContextManager[Server]:
    if arm == "direct":
        return nullcontext(engine)
    if arm == "nginx":
        longest = max(len(body_for(text).encode()) for text in (*workload.texts, *workload.prompts))
        return servers.nginx(engine, longest)
    reuse = {"reuse": "clause", "splice_numbers": True} if arm == "clauses" else {}
    sections = servers.config_for(engine, workload.language, profile=reuse)
    return servers.worker(sections) if arm == "worker" else servers.gateway(sections)


async def _send_prompts(scenario: Scenario, server: Server, voice: str) -> None:
    async with client(server, scenario.format, voice) as caller:
        await for_each(scenario.workload.prompts, caller.say, at_once=8)


async def play(
    scenario: Scenario, server: Server, voice: str, watched: Mapping[str, tuple[int, ...]]
) -> tuple[list[Heard], dict[str, UsageSummary]]:
    callers = [
        [(turn.pause, body_for(turn.text), len(turn.text), turn.session) for turn in turns]
        for turns in scenario.workload.callers
    ]
    rate = bytes_a_second(FORMATS[scenario.format])
    with tempfile.TemporaryDirectory(prefix="sayonce-locust-") as name:
        script, heard = Path(name, "script.json"), Path(name, "heard.json")
        script.write_text(
            json.dumps({"path": path_for(scenario.format, voice), "rate": rate, "callers": callers})
        )
        locust = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "locust", "--locustfile", Path(__file__).with_name("locustfile.py")),
            *("--headless", "--only-summary", "--loglevel", "WARNING", "--host", server.url),
            *("--users", str(len(callers)), "--spawn-rate", str(_SPAWN_RATE)),
            *("--script", script, "--heard", heard),
            cwd=ROOT,
            env=os.environ | {"SAYONCE_KEY": server.key},
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.PIPE,
        )
        ending = asyncio.create_task(locust.communicate())
        try:
            uses = await _watch({**watched, "callers": (locust.pid,)}, ending)
        finally:
            if locust.returncode is None:
                locust.kill()
            await locust.wait()
        results = [Heard(**each) for each in json.loads(heard.read_bytes())] if heard.exists() else []
    if len(results) != sum(map(len, callers)):
        raise ToolError(f"Locust did not play every turn.\n{ending.result()[1].decode()[-2000:]}")
    return results, uses


async def _watch(
    watched: Mapping[str, tuple[int, ...]], ending: asyncio.Task[object]
) -> dict[str, UsageSummary]:
    readings: dict[str, list[Usage]] = {name: [] for name in watched}
    began = time.perf_counter()
    while not ending.done():
        for name, pids in watched.items():
            readings[name].append(usage(*pids))
        await asyncio.wait([ending], timeout=_WATCH_SECONDS)
    seconds = time.perf_counter() - began
    return {
        name: UsageSummary(
            (max(each.cpu_seconds for each in series) - series[0].cpu_seconds) / seconds,
            max(each.memory_mb for each in series),
        )
        for name, series in readings.items()
    }
