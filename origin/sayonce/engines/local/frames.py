"""The conversation with a worker, and the worker's side of it.

A job is one line of JSON on standard input. The answer is frames on standard output, ending with `DONE`.
"""

import contextlib
import ctypes
import json
import os
import queue
import signal
import struct
import sys
import threading
from collections.abc import Callable
from enum import IntEnum, auto
from typing import Any, BinaryIO, NamedTuple

HEADER = struct.Struct("<BH")
"""A frame's kind and length. The length's width is what bounds a frame."""
MARK = struct.Struct("<III")
ATTACHED = "attached"
"""A job may have so many bytes after its line. The worker is given the bytes under this name."""

_AUDIO_FRAME_BYTES = 32 * 1024
_PR_SET_PDEATHSIG = 1


class FrameKind(IntEnum):
    AUDIO = auto()
    MARK = auto()
    DONE = auto()
    FAILED = auto()


class Mark(NamedTuple):
    """The word at `position` in the job's text sounds from `start` to `end`, in milliseconds."""

    position: int
    start: int
    end: int


class WorkerError(Exception):
    """A failure whose message holds nothing of the text, so that it may be logged."""


class Output:
    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe = pipe

    def audio(self, pcm: bytes) -> None:
        for offset in range(0, len(pcm), _AUDIO_FRAME_BYTES):
            self.frame(FrameKind.AUDIO, pcm[offset : offset + _AUDIO_FRAME_BYTES])

    def mark(self, mark: Mark) -> None:
        self.frame(FrameKind.MARK, MARK.pack(*mark))

    def frame(self, kind: FrameKind, payload: bytes = b"") -> None:
        self._pipe.write(HEADER.pack(kind, len(payload)) + payload)
        self._pipe.flush()


def serve(speak: Callable[[dict[str, Any], Output], None]) -> None:
    """Answer jobs until the gateway goes away."""
    output = Output(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)  # What a library prints must not be taken for a frame.
    if sys.platform == "linux":
        # Covers the one case that `_listen` cannot: native code that hangs while holding the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    jobs: queue.Queue[dict[str, Any]] = queue.Queue(maxsize=1)
    threading.Thread(target=_listen, args=(jobs,), daemon=True).start()
    while True:
        try:
            speak(jobs.get(), output)
        except Exception as error:
            reason = str(error) if isinstance(error, WorkerError) else type(error).__name__
            output.frame(FrameKind.FAILED, reason.encode())
        else:
            output.frame(FrameKind.DONE)


def _listen(jobs: queue.Queue[dict[str, Any]]) -> None:
    """However the gateway dies, its end of the pipe closes. This thread sees that even during a job."""
    with contextlib.suppress(OSError, ValueError):  # A gateway that dies may leave half a line.
        for line in sys.stdin.buffer:
            jobs.put(_with_attached(json.loads(line)))
    os._exit(0)


def _with_attached(job: dict[str, Any]) -> dict[str, Any]:
    return job | {ATTACHED: sys.stdin.buffer.read(job[ATTACHED])} if ATTACHED in job else job
