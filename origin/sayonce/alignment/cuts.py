"""Cutting a take into clips."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sayonce.alignment.boundaries import Window
from sayonce.alignment.sound import SILENT_DB, Sound
from sayonce.audio.clip import Clip
from sayonce.audio.levels import is_silent
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.durations import plausible_ms
from sayonce_edge.timings import Timings

_FADE_MS = 5
# Moments within 3 dB of the quietest, or under the last bit of a sample, are as quiet as it is.
_AS_QUIET = 2


def cut(
    sound: Sound,
    timings: Timings,
    spans: Sequence[tuple[int, int]],
    windows: Sequence[Window | None],
    params: VoiceParams,
) -> list[Clip | None]:
    """`windows` has one entry for each gap between spans. A clip needs the windows on both its sides."""
    points = [_quietest(sound, window) if window else None for window in windows]
    edges = pairwise([0, *points, len(sound.samples)])
    return [
        None if start is None or end is None else _clip(sound, timings, slice(*span), start, end, params)
        for span, (start, end) in zip(spans, edges, strict=True)
    ]


def _quietest(sound: Sound, window: Window) -> int:
    """In a stretch of even silence this is the middle, so that each clip gets half."""
    half = _FADE_MS * sound.rate // 1000
    start, end = (min(max(time * sound.rate // 1000, 0), len(sound.samples)) for time in window)
    if end - start <= 2 * half:
        return (start + end) // 2
    sums = np.cumsum(sound.samples[start:end].astype(np.int64) ** 2)
    powers = (sums[2 * half :] - sums[: -2 * half]) / (2 * half)
    quiet = np.flatnonzero(powers <= powers.min() * _AS_QUIET + 1)
    return start + half + int(quiet[len(quiet) // 2])


def _clip(
    sound: Sound, timings: Timings, span: slice, start: int, end: int, params: VoiceParams
) -> Clip | None:
    rate = sound.rate
    its = Timings(timings.text[span], timings.starts[span], timings.ends[span])
    length = (end - start) * 1000 // rate
    its = its.moved(-(start * 1000 // rate), 0, length)
    if (start, end) == (0, len(sound.samples)):
        return Clip(sound.pcm, rate, its)
    shortest, longest = plausible_ms(its.text, params.language, params.speed)
    if not max(shortest, 4 * _FADE_MS) <= length <= longest:
        return None
    samples = sound.samples[start:end].copy()
    fade = np.sin(np.linspace(0, np.pi / 2, _FADE_MS * rate // 1000)) ** 2
    if start and not _is_silent_at(sound, start):
        samples[: len(fade)] = np.rint(samples[: len(fade)] * fade)
    if end < len(sound.samples) and not _is_silent_at(sound, end):
        samples[-len(fade) :] = np.rint(samples[-len(fade) :] * fade[::-1])
    return None if is_silent(pcm := samples.tobytes(), rate) else Clip(pcm, rate, its)


def _is_silent_at(sound: Sound, sample: int) -> bool:
    time = sample * 1000 // sound.rate
    return bool(sound.between(time - _FADE_MS, time + _FADE_MS).max() <= SILENT_DB)
