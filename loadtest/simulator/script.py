"""What a test can make the simulator do: take its time, go wrong, or wait."""

import asyncio
import math
import random
from enum import StrEnum, auto
from statistics import NormalDist

Latency = float | tuple[float, float]
"""Seconds: a constant, or the median and P95 of a log-normal distribution."""

_P95_DEVIATIONS = NormalDist().inv_cdf(0.95)


def draw(latency: Latency, generator: random.Random) -> float:
    if not isinstance(latency, tuple):
        return latency
    median, p95 = latency
    return generator.lognormvariate(math.log(median), math.log(p95 / median) / _P95_DEVIATIONS)


class Fault(StrEnum):
    SERVER_ERROR = auto()
    """500."""
    RATE_LIMITED = auto()
    """429, with `Retry-After: 1`."""
    UNAUTHORIZED = auto()
    """401, or Sarvam's 403."""
    OUT_OF_CREDIT = auto()
    """401 `quota_exceeded` from ElevenLabs, and a 429 that names the quota from the others."""
    PAYMENT_REQUIRED = auto()
    """402."""
    UNKNOWN_VOICE = auto()
    """404 from ElevenLabs, and 400 from the others."""
    INVALID = auto()
    """The provider's validation error."""
    EMPTY = auto()
    """A 200 with no body."""
    CUT = auto()
    """The connection drops halfway through the clip."""
    EARLY_END = auto()
    """A clean end partway through the clip: halfway, unless `Simulator.early_end` says otherwise."""
    BLIP = auto()
    """A clean end after 20 ms of audio."""
    SILENCE = auto()
    """The right length, and all zeros."""
    ODD_LENGTH = auto()
    """The last byte is missing."""
    HANG = auto()
    """Nothing is sent, until the client gives up."""
    GARBAGE = auto()
    """A 200 whose body is a web page."""


class Hold:
    """A gate. Until it is released, every matching call stops at it."""

    def __init__(self, text: str | None, after_chunks: int) -> None:
        self.text = text
        self.after_chunks = after_chunks
        self.arrivals = 0
        self._arrived = asyncio.Condition()
        self._open = asyncio.Event()

    async def reached(self, calls: int = 1) -> None:
        async with self._arrived:
            await self._arrived.wait_for(lambda: self.arrivals >= calls)

    def release(self) -> None:
        self._open.set()

    def stops(self, text: str, sent: int, *, last: bool) -> bool:
        """A reply with too few chunks stops before its end instead."""
        due = sent == self.after_chunks or (last and sent < self.after_chunks)
        return due and self.text in (None, text) and not self._open.is_set()

    async def wait(self) -> None:
        async with self._arrived:
            self.arrivals += 1
            self._arrived.notify_all()
        await self._open.wait()
