"""Running the `sayonce` command as a user does, and other programs for the length of a block."""

import asyncio
import json
import os
import re
import socket
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from devtools.programs import ROOT, ToolError

COMMAND = (sys.executable, "-m", "sayonce")


@dataclass(frozen=True, slots=True)
class Finished:
    code: int
    out: str
    err: str


@dataclass(slots=True)
class Listening:
    process: Process
    url: str
    log: str
    """What it wrote until it was listening. Once it has ended, all that it wrote."""


def free_port() -> int:
    """For a program that cannot be told to take any free one."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def write_config(path: Path, settings: Mapping[str, Any]) -> Path:
    lines = (f"{name} = {_toml(value)}\n" for name, value in settings.items())
    path.write_text("".join(lines), encoding="utf-8")
    return path


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{json.dumps(name)} = {_toml(item)}" for name, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


@asynccontextmanager
async def started(*command: str | Path, cwd: Path | None = ROOT, **options: Any) -> AsyncIterator[Process]:
    """With its output piped. It gets SIGTERM if it outlasts the block."""
    process = await asyncio.create_subprocess_exec(*command, cwd=cwd, stdout=PIPE, **options)
    try:
        yield process
    finally:
        if process.returncode is None:
            process.terminate()
        await process.wait()


def _started_sayonce(
    arguments: tuple[object, ...], cwd: Path | None, env: Mapping[str, str] | None
) -> AbstractAsyncContextManager[Process]:
    variables = {**os.environ, **(env or {})}
    return started(*COMMAND, *map(str, arguments), cwd=cwd, env=variables, stdin=PIPE, stderr=PIPE)


async def sayonce(
    *arguments: object, cwd: Path | None, stdin: str | bytes = b"", env: Mapping[str, str] | None = None
) -> Finished:
    """Runs a command to its end. It may fail, but a traceback raises `ToolError`."""
    async with _started_sayonce(arguments, cwd, env) as process:
        out, err = await process.communicate(stdin.encode() if isinstance(stdin, str) else stdin)
    if b"Traceback" in err:
        raise ToolError(err.decode())
    return Finished(await process.wait(), out.decode(), err.decode())


@asynccontextmanager
async def serving(
    *arguments: object, cwd: Path, env: Mapping[str, str] | None = None
) -> AsyncIterator[Listening]:
    """Runs `sayonce serve` or `sayonce origin`, and enters the block once it is listening."""
    server = None
    try:
        async with _started_sayonce(arguments, cwd, env) as process:
            assert process.stderr
            log = ""
            while not (listening := re.search(r"listening on (http[^\s\"]+)", log)):
                if not (line := await process.stderr.readline()):
                    raise ToolError(f"`sayonce {arguments[0]}` did not start:\n{log}")
                log += line.decode()
            rest = asyncio.create_task(process.stderr.read())
            server = Listening(process, listening[1], log)
            yield server
    finally:
        if server:
            server.log += (await rest).decode()
