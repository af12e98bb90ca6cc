"""A take's audio, with what its level shows: where it pauses and how it ends."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sayonce.audio.levels import frame_powers, frame_size, samples_of

SILENT_DB = -35
_ABRUPT_DB = -10
_SHORTEST_PAUSE_MS = 40
_COUNTED_PAUSE_MS = 100
# Speech rises and falls by more than this, and has more than one pitch at a time.
_STEADY_DB = 2
_PURE_SHARE = 0.995
_SAMPLED_FRAMES = 40


class Sound:
    """Times are in milliseconds, and levels in decibels below the loudest 10 ms."""

    def __init__(self, pcm: bytes, rate: int) -> None:
        self.pcm = pcm
        self.rate = rate
        self.samples = samples_of(pcm)
        self.length = len(self.samples) * 1000 // rate
        self.frame_ms = frame_size(rate) * 1000 / rate
        powers = frame_powers(self.samples, rate) + 1e-3
        self.levels: NDArray[np.float64] = 10 * np.log10(powers / powers.max())
        self._loud = np.flatnonzero(self.levels > SILENT_DB)
        self.speech_start: int = round(self._loud[0] * self.frame_ms)
        self.speech_end: int = min(round((self._loud[-1] + 1) * self.frame_ms), self.length)

    def quiet_stretches(self, below: float) -> list[tuple[int, int]]:
        """Where the level is under `below`, with something louder on each side."""
        loud = np.flatnonzero(self.levels > below)
        return [
            (round((loud[at] + 1) * self.frame_ms), round(loud[at + 1] * self.frame_ms))
            for at in np.flatnonzero(np.diff(loud) > 1)
        ]

    def between(self, start: int, end: int) -> NDArray[np.float64]:
        first = min(max(round(start / self.frame_ms), 0), len(self.levels) - 1)
        return self.levels[first : max(round(end / self.frame_ms), first + 1)]

    @cached_property
    def pauses(self) -> list[tuple[int, int]]:
        return [each for each in self.quiet_stretches(SILENT_DB) if each[1] - each[0] >= _SHORTEST_PAUSE_MS]

    @cached_property
    def speaking_time(self) -> int:
        """Without the silence at each end or most of each pause, so that padding does not add to it."""
        waiting = sum(max(end - start - _COUNTED_PAUSE_MS, 0) for start, end in self.pauses)
        return max(self.speech_end - self.speech_start - waiting, 1)

    @cached_property
    def ends_abruptly(self) -> bool:
        """Whether the sound stops at full level, even if silence follows."""
        last = self._loud[-1]
        return bool(self.levels[max(last - 1, 0)] > np.median(self.levels[self._loud]) + _ABRUPT_DB)

    @cached_property
    def may_be_speech(self) -> bool:
        """False for tones and steady noise, which no alignment can read."""
        low, high = np.percentile(self.levels[self._loud], [25, 75])
        size = 3 * frame_size(self.rate)
        if high - low < _STEADY_DB or len(self.samples) < size:
            return False
        starts = self._loud[:: len(self._loud) // _SAMPLED_FRAMES + 1] * frame_size(self.rate)
        frames = self.samples[np.minimum(starts, len(self.samples) - size)[:, None] + np.arange(size)]
        powers = np.abs(np.fft.rfft(frames * np.hanning(size))) ** 2 + 1e-9
        at_peak = np.abs(np.arange(powers.shape[1]) - powers.argmax(axis=1)[:, None]) <= 3
        return bool(np.median((powers * at_peak).sum(axis=1) / powers.sum(axis=1)) < _PURE_SHARE)
