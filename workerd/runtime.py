"""A bundle running in workerd, with the bindings that wrangler.toml declares."""

import asyncio
import json
import re
import socket
import tomllib
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from devtools.programs import ROOT, ToolError
from workerd.tools import HERE, environment

_LOG_LINES = 1000


@dataclass(frozen=True, slots=True)
class Worker:
    url: str
    log: deque[str]
    pid: int


def check_free(port: int) -> None:
    """workerd would find out only after everything else had started, and say so in a stack trace."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError):
        raise ToolError(f"Port {port} is taken, or cannot be used. Try `make worker PORT=…`.") from None


def _plan(bundle: Path, variables: Mapping[str, str], guests: Mapping[str, Path], port: int) -> bytes:
    config = tomllib.loads((ROOT / "wrangler.toml").read_text())
    plan = {
        "bundle": str(bundle),
        "guests": {name: str(path) for name, path in guests.items()},
        "port": port,
        "date": config["compatibility_date"],
        "flags": [flag for flag in config["compatibility_flags"] if flag != "python_workers"],
        "variables": config["vars"] | dict(variables),
        "ratelimits": {rung.pop("name"): rung for rung in config["ratelimits"]},
    }
    return json.dumps(plan).encode() + b"\n"


@asynccontextmanager
async def running(
    bundle: Path,
    variables: Mapping[str, str],
    *,
    guests: Mapping[str, Path] | None = None,
    port: int = 0,
    echo: Callable[[str], object] = len,
) -> AsyncIterator[Worker]:
    """Guests are more modules, imported in order before the bundle. A Worker answers under `/_/NAME`."""
    pipe, log = asyncio.subprocess.PIPE, deque[str](maxlen=_LOG_LINES)
    process = await asyncio.create_subprocess_exec(
        "node",
        HERE / "serve.js",
        env=environment(),
        stdin=pipe,
        stdout=pipe,
        stderr=asyncio.subprocess.STDOUT,
        limit=2**22,
    )
    assert process.stdin and process.stdout
    lines = (line.decode(errors="replace").rstrip() async for line in process.stdout)

    async def follow() -> None:
        async for line in lines:
            log.append(line)
            echo(line)

    try:
        process.stdin.write(_plan(bundle, variables, guests or {}, port))
        async for line in lines:
            if listening := re.fullmatch(r"listening on (\S+)", line):
                break
            log.append(line[:500])
        else:
            raise ToolError("\n".join(["workerd did not start:", *log]))
        following = asyncio.create_task(follow())
        try:
            yield Worker(listening[1], log, process.pid)
        finally:
            following.cancel()
    finally:
        process.stdin.close()
        await process.wait()
