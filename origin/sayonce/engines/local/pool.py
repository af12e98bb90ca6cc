"""Worker processes, started when first needed and given one job at a time."""

import asyncio
import contextlib
import json
import os
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncGenerator, Mapping
from typing import IO, Any

from sayonce.engines.interface import EngineFailure
from sayonce.engines.local.frames import ATTACHED, HEADER, MARK, FrameKind, Mark
from sayonce.workers import python_command

_JOBS_PER_WORKER = 5000
"""eSpeak NG leaks about a kilobyte whenever its voice is set, so workers retire."""
_SLICE_BYTES = 64 * 1024


class ProcessPool:
    """A worker is used again only after its job's last frame was read, so no job hears another's audio."""

    def __init__(self, name: str, module: str, *, size: int, timeout: float, retires: bool = True) -> None:
        """A worker that holds state between jobs must not retire."""
        self._retires = retires
        self._name = name
        self._module = module
        self._timeout = timeout
        self._turns = asyncio.Semaphore(size)
        self._idle: list[tuple[Process, int]] = []
        self._busy: set[Process] = set()
        self._closed = False

    async def run(
        self, job: Mapping[str, Any], attached: IO[bytes] | None = None
    ) -> AsyncGenerator[bytes | Mark, None]:
        async with self._turns:
            worker, jobs = await self._take()
            self._busy.add(worker)
            done = False
            try:
                await self._write(worker, job, attached)
                while not done:
                    kind, payload = await self._read(worker)
                    done = kind == FrameKind.DONE
                    if not done:
                        yield payload if kind == FrameKind.AUDIO else Mark(*MARK.unpack(payload))
            finally:
                self._busy.remove(worker)
                if done and not self._closed and not (self._retires and jobs + 1 >= _JOBS_PER_WORKER):
                    self._idle.append((worker, jobs + 1))
                else:
                    await _end(worker)

    async def close(self) -> None:
        self._closed = True
        for worker in self._busy:
            _kill(worker)  # Its `run` then reads the end of the pipe, fails, and reaps the process.
        while self._idle:
            await _end(self._idle.pop()[0])

    async def _take(self) -> tuple[Process, int]:
        """A worker, and how many jobs it has done."""
        if self._closed:
            raise EngineFailure(f"{self._name} is not running.")
        while self._idle:
            worker, jobs = self._idle.pop()
            if worker.returncode is None:
                return worker, jobs
        return await self._spawn(), 0

    async def _spawn(self) -> Process:
        try:
            # Both engines can quote the text on standard error.
            # In a session of its own, a worker outlasts Ctrl-C and finishes what the gateway still owes.
            return await asyncio.create_subprocess_exec(
                *python_command(self._module),
                stdin=PIPE,
                stdout=PIPE,
                stderr=DEVNULL,
                start_new_session=True,
            )
        except OSError as error:
            raise EngineFailure(f"Cannot start a worker for {self._name}: {error.strerror}.") from error

    async def _write(self, worker: Process, job: Mapping[str, Any], attached: IO[bytes] | None) -> None:
        """In slices, since copying megabytes at once would hold up the event loop."""
        assert worker.stdin is not None
        if attached:
            job = {**job, ATTACHED: attached.seek(0, os.SEEK_END)}
            attached.seek(0)
        worker.stdin.write(json.dumps(job).encode() + b"\n")
        try:
            while attached and (data := attached.read(_SLICE_BYTES)):
                worker.stdin.write(data)
                async with asyncio.timeout(self._timeout):
                    await worker.stdin.drain()
        except OSError:  # A timeout is one too.
            raise EngineFailure(f"The worker for {self._name} stopped reading.") from None

    async def _read(self, worker: Process) -> tuple[int, bytes]:
        assert worker.stdout is not None
        try:
            async with asyncio.timeout(self._timeout):
                kind, length = HEADER.unpack(await worker.stdout.readexactly(HEADER.size))
                payload = await worker.stdout.readexactly(length)
        except TimeoutError:
            raise EngineFailure(f"{self._name} made no progress for {self._timeout:g} seconds.") from None
        except (asyncio.IncompleteReadError, OSError):
            raise EngineFailure(f"The worker for {self._name} died.") from None
        if kind == FrameKind.FAILED:
            raise EngineFailure(f"{self._name} failed: {payload.decode()}")
        return kind, payload


def _kill(worker: Process) -> None:
    with contextlib.suppress(ProcessLookupError):
        worker.kill()


async def _end(worker: Process) -> None:
    _kill(worker)
    # Not `wait`: asyncio reports the exit only once the unread output has been drained.
    await asyncio.shield(worker.communicate())
