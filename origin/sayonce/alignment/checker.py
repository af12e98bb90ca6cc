"""Deciding what may be kept of a take."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

from sayonce.alignment.cuts import clip_of, quietest
from sayonce.alignment.engine_timings import reach_the_end
from sayonce.audio.levels import samples_of, speech_span
from sayonce.cache.clip import Clip
from sayonce.engines.port import Utterance
from sayonce_edge.timings import Timings


class FinishedTake(Protocol):
    utterance: Utterance
    sample_rate: int
    pcm: bytearray

    def engine_timings(self) -> Timings: ...

    def timings(self) -> Timings: ...


@dataclass(frozen=True, slots=True)
class Checked:
    timings: Timings
    """For the whole text, in the take's time."""
    is_whole: bool
    clips: list[Clip | None]
    """One for each span. `None` is a clip in doubt, which is played but not kept."""


class Checker:
    async def check(self, take: FinishedTake, spans: Sequence[tuple[int, int]], voice: str) -> Checked:
        """`spans` are the clips' characters, in order. `voice` names one voice with its parameters."""
        return await asyncio.to_thread(_check, take, spans)

    async def close(self) -> None:
        pass


def _check(take: FinishedTake, spans: Sequence[tuple[int, int]]) -> Checked:
    pcm, rate, given, timings = bytes(take.pcm), take.sample_rate, take.engine_timings(), take.timings()
    samples = samples_of(pcm)
    is_timed = reach_the_end(given, take.utterance.text, len(pcm) * 500 // rate, speech_span(pcm, rate)[1])
    is_whole = is_timed or not given.text
    if not is_whole or (len(spans) > 1 and not is_timed):
        return Checked(timings, is_whole, [None] * len(spans))
    cuts = [
        quietest(samples, rate, timings.ends[end - 1], timings.starts[start])
        for (_, end), (start, _) in pairwise(spans)
    ]
    edges = pairwise([0, *cuts, len(samples)])
    clips = [clip_of(samples, rate, timings, span, *edge) for span, edge in zip(spans, edges, strict=True)]
    return Checked(timings, True, clips)
