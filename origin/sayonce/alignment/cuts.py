"""Cutting a take into clips."""

import numpy as np

from sayonce.audio.levels import Samples, is_silent
from sayonce.cache.clip import Clip
from sayonce_edge.timings import Timings

_LEEWAY_MS = 20
_FADE_MS = 5


def quietest(samples: Samples, rate: int, early: int, late: int) -> int:
    size = _FADE_MS * rate // 1000
    start = max(early - _LEEWAY_MS, 0) * rate // 1000
    window = samples[start : (late + _LEEWAY_MS) * rate // 1000].astype(np.float64)
    if len(window) <= 2 * size:
        return min(start, len(samples))
    return start + size + int(np.convolve(window**2, np.ones(2 * size), "valid").argmin())


def clip_of(
    samples: Samples, rate: int, timings: Timings, span: tuple[int, int], start: int, end: int
) -> Clip | None:
    if is_silent(pcm := samples[start:end].tobytes(), rate):
        return None
    own = slice(*span)
    its = Timings(timings.text[own], timings.starts[own], timings.ends[own])
    return Clip(pcm, rate, its.moved(-start * 1000 // rate, 0, (end - start) * 1000 // rate))
