"""Hits a second on one core, beside nginx, by wrk on another."""

import json
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

import psutil

from devtools.processes import started
from devtools.programs import ToolError, system_program
from loadtest.bench.findings import Findings, Target
from loadtest.rig import servers
from loadtest.rig.client import body_for, client, for_each, path_for
from loadtest.rig.processes import family, usage
from loadtest.rig.servers import Server
from loadtest.traffic.sentences import sentence_of

_FORMAT = "ulaw_8000"
_CHARACTERS = 100
"""Six seconds of speech, which is 48,000 bytes."""
_CONNECTIONS = (64, 1000)


async def measure(scale: float) -> list[Findings]:
    if not hasattr(psutil.Process, "cpu_affinity"):
        raise ToolError("Pinning a server to one core needs Linux. Choose the other benchmarks with --only.")
    wrk, texts = system_program("wrk", "wrk"), [sentence_of(_CHARACTERS, n) for n in range(int(1000 * scale))]
    bodies = [body_for(text) for text in texts]
    runs: dict[tuple[int, str], list[dict[str, float]]] = defaultdict(list)
    async with (
        servers.engine(chunk_interval=0) as engine,
        servers.nginx(engine, max(len(body.encode()) for body in bodies), workers="1") as nginx,
        servers.gateway(servers.config_for(engine, "mr-IN")) as gateway,
    ):
        size = min([await _warm(server, texts) for server in (nginx, gateway)])
        paid = await servers.characters_paid(engine)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            print(*bodies, sep="\n", file=file, flush=True)
            for connections in _CONNECTIONS * (3 if scale == 1 else 1):
                for name, server in {"nginx": nginx, "Sayonce": gateway}.items():
                    run = await _hammer(wrk, server, file.name, connections, max(int(6 * scale), 1))
                    if run["bytes"] < run["requests"] * size:
                        raise ToolError(f"{name} sent less than whole replies.")
                    runs[connections, name].append(run)
        if await servers.characters_paid(engine) != paid:
            raise ToolError("Some requests reached the engine.")
    return [_findings(runs, f"Hits of {size:,} bytes over {len(texts):,} texts, on one core")]


async def _warm(server: Server, texts: list[str]) -> int:
    async with client(server, _FORMAT) as caller:
        await for_each(texts, lambda text: caller.say(text, store="shared"), at_once=8)
        return min([(await caller.say(text)).expect("; hit").size for text in texts])


async def _hammer(wrk: str, server: Server, bodies: str, connections: int, seconds: int) -> dict[str, float]:
    cores = psutil.Process().cpu_affinity()
    if len(cores) < 2:
        raise ToolError("This needs two cores: one for the server and one for wrk.")
    for member in family(server.pids[0]):
        for thread in member.threads():
            psutil.Process(thread.id).cpu_affinity(cores[:1])
    headers = f"Xi-Api-Key: {server.key}", "Content-Type: application/json", "Sayonce-Session: bench"
    before = usage(*server.pids)
    async with started(
        *("taskset", "--cpu-list", str(cores[-1]), wrk, "--threads", "1", "--timeout", "5s"),
        *("--connections", str(connections), "--duration", f"{seconds}s"),
        *(part for header in headers for part in ("--header", header)),
        *("--script", Path(__file__).with_name("rotate.lua"), server.url + path_for(_FORMAT), "--", bodies),
    ) as process:
        printed, _ = await process.communicate()
    if process.returncode:
        raise ToolError("wrk failed.")
    run: dict[str, float] = json.loads(printed.splitlines()[-1])
    return run | {"cpu": usage(*server.pids).cpu_seconds - before.cpu_seconds}


def _findings(runs: dict[tuple[int, str], list[dict[str, float]]], title: str) -> Findings:
    """If wrk cannot keep nginx's core busy, the rate flatters us, so the cost of a hit stands beside it."""
    rates = {
        key: statistics.median(run["requests"] / run["seconds"] for run in each) for key, each in runs.items()
    }
    rows: list[dict[str, str | float]] = [
        {
            "server": name,
            "connections": connections,
            "hits a second": round(rates[connections, name]),
            "of its core": statistics.median(run["cpu"] / run["seconds"] for run in each),
            "CPU µs a hit": statistics.median(run["cpu"] * 1e6 / max(run["requests"], 1) for run in each),
            "P99 ms": statistics.median(run["p99"] for run in each),
            "errors": sum(run["errors"] for run in each),
        }
        for (connections, name), each in runs.items()
    ]
    shares = [
        Target(
            f"share of nginx's rate at {n:,} connections", rates[n, "Sayonce"] / rates[n, "nginx"], 0.3, True
        )
        for n in _CONNECTIONS
    ]
    errors = sum(run["errors"] for each in runs.values() for run in each)
    return Findings(title, rows, [*shares, Target("errors", errors, 0)])
