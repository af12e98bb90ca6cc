"""Encoding in a child process: both ends of its pipes. The child ends when its input does."""

import itertools
import logging
import math
import pickle
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections import deque
from contextlib import suppress
from subprocess import PIPE

from sayonce.audio.encode import Encoder
from sayonce.workers import ThreadPool, python_command
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.model.formats import AudioFormat

log = logging.getLogger(__name__)

_MODULE = "sayonce.audio.encoding_process"
_READY = b"ready"
_TICK_SECONDS = 1.0
_TICKS_TO_START = 60
_TICKS_TO_ANSWER = 10

_StreamSpec = tuple[int, AudioFormat, int]
"""A stream's number, its format, and the sample rate of its PCM."""


def encoding_thread() -> ThreadPool:
    """Each reply waits for one slice at a time, so the limit on replies is what bounds the queue."""
    return ThreadPool("encode", 1, backlog=math.inf)


class EncodingProcess:
    def __init__(self) -> None:
        """Raises `OSError`. It does not wait for the child to be ready."""
        self.queue = encoding_thread()
        """Only this queue's thread may call an encoder."""
        self.encoders: weakref.WeakSet[RemoteEncoder] = weakref.WeakSet()
        self.is_ready = False
        self._numbers = itertools.count()
        self._ended: deque[int] = deque()
        # In a group of its own, it outlasts Ctrl-C.
        self.child = subprocess.Popen(python_command(_MODULE), stdin=PIPE, stdout=PIPE, process_group=0)
        weakref.finalize(self, _stop, self.child)
        self._watchdog = _Watchdog(self.child)
        threading.Thread(target=self._await_greeting, name="encode-start", daemon=True).start()

    def encoder(self, audio_format: AudioFormat, sample_rate: int) -> "RemoteEncoder":
        number = next(self._numbers)
        encoder = RemoteEncoder(self, (number, audio_format, sample_rate))
        self.encoders.add(encoder)
        weakref.finalize(encoder, self._ended.append, number)
        return encoder

    def ask(self, stream: _StreamSpec, pcm: bytes | None) -> bytes:
        """`None` finishes the stream. The child also hears of the streams that it may forget."""
        assert self.child.stdin and self.child.stdout
        ended = [self._ended.popleft() for _ in range(len(self._ended))]
        self._watchdog.expect_answer()
        try:
            self.child.stdin.write(pickle.dumps((stream, pcm, ended)))
            self.child.stdin.flush()
            encoded: bytes | None = pickle.load(self.child.stdout)
        except Exception:
            # Our answer may still be in the pipe, where the next stream would read it as its own audio.
            # Once the child is dead, that stream's write fails before it gets to read.
            self.child.kill()
            self.child.wait()
            encoded = None
        self._watchdog.rest()
        if encoded is None:
            raise Refusal(Cause.INTERNAL_ERROR, "The encoder failed unexpectedly.")
        return encoded

    def _await_greeting(self) -> None:
        assert self.child.stdout
        greeting = self.child.stdout.raw.read(len(_READY))  # type: ignore[attr-defined]
        self._watchdog.rest()
        self.is_ready = greeting == _READY


class _Watchdog:
    """Kills a child that does not answer. It counts its own ticks, so a paused server blames no one."""

    def __init__(self, child: subprocess.Popen[bytes]) -> None:
        self._ticks = 0
        self._deadline: float = _TICKS_TO_START
        threading.Thread(target=self._watch, args=(child,), name="encode-watch", daemon=True).start()

    def expect_answer(self) -> None:
        self._deadline = self._ticks + _TICKS_TO_ANSWER

    def rest(self) -> None:
        self._deadline = math.inf

    def _watch(self, child: subprocess.Popen[bytes]) -> None:
        while child.poll() is None:
            if self._ticks > self._deadline:
                log.warning("An encoding process stopped answering.")
                child.kill()
                return
            time.sleep(_TICK_SECONDS)
            self._ticks += 1


class RemoteEncoder:
    """An `Encoder` in the child, which gives the same bytes."""

    def __init__(self, process: EncodingProcess, stream: _StreamSpec) -> None:
        self._process = process
        self._stream = stream

    def feed(self, pcm: bytes) -> bytes:
        return self._process.ask(self._stream, pcm)

    def finish(self) -> bytes:
        return self._process.ask(self._stream, None)


def _stop(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), child:
        child.kill()


def _serve() -> None:
    # A supervisor may signal every process of a service, and the parent still has replies to finish.
    for each_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each_signal, signal.SIG_IGN)
    encoders: dict[int, Encoder] = {}
    reply = _READY
    while True:
        try:
            sys.stdout.buffer.write(reply)
            sys.stdout.buffer.flush()
            (number, audio_format, sample_rate), pcm, ended = pickle.load(sys.stdin.buffer)
        except (OSError, EOFError, pickle.UnpicklingError):
            return
        for each in ended:
            encoders.pop(each, None)
        if number not in encoders:
            encoders[number] = Encoder(audio_format, sample_rate)
        try:
            reply = pickle.dumps(encoders.pop(number).finish() if pcm is None else encoders[number].feed(pcm))
        except Exception:
            log.exception("An encoder failed unexpectedly.")
            reply = pickle.dumps(None)


if __name__ == "__main__":
    _serve()
