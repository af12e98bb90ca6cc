"""Answers each job with one JSON object. `transcriber.py` is the other end."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sayonce.engines.local.frames import Output, serve

if TYPE_CHECKING:
    from sayonce.transcription.worker.callers import Callers

_HEARTBEAT_SECONDS = 10


class _Worker:
    def __init__(self) -> None:
        self._callers: Callers | None = None

    def answer(self, job: dict[str, Any], output: Output) -> None:
        # Audio frames are the pool's way to carry bytes back, of whatever kind.
        output.audio(json.dumps(self._answer(job, output)).encode())

    def _answer(self, job: dict[str, Any], output: Output) -> dict[str, Any]:
        if self._callers is None:
            if job["do"] != "load" and not job.get("is_first"):
                return {"lost": True}  # It was meant for the process that this one replaces.
            # The libraries are imported only now, so that their seconds of work and their threads yield too.
            _lower_priority(job["nice"])
            from sayonce.listening.models import ModelError

            try:
                self._callers = _with_heartbeat(job, output)
            except ModelError as error:
                return {"no_model": str(error)}
        return self._callers.answer(job)


def _with_heartbeat(job: dict[str, Any], output: Output) -> "Callers":
    """A download may take longer than the pool waits in silence. Spaces before JSON do no harm."""
    from sayonce.listening.recogniser import Recogniser
    from sayonce.transcription.worker.callers import Callers

    with ThreadPoolExecutor(1) as thread:
        loading = thread.submit(Recogniser, job["model"], job["threads"])
        while wait([loading], _HEARTBEAT_SECONDS).not_done:
            output.audio(b" ")
    return Callers(loading.result())


def _lower_priority(nice: int) -> None:
    nice = max(nice, os.getpriority(os.PRIO_PROCESS, 0))
    os.setpriority(os.PRIO_PROCESS, 0, nice)
    # A worker has a session of its own. Where Linux shares the processor by session, only this counts.
    with suppress(OSError):
        Path("/proc/self/autogroup").write_text(str(nice))


if __name__ == "__main__":
    # A supervisor may signal every process of a service, and the gateway still has turns to finish.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    serve(_Worker().answer)
