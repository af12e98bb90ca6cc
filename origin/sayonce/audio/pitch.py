"""The pitch of speech, and how far it jumps at a given moment.

The tracker is YIN: a frame's period is the shortest delay at which it nearly repeats itself.
"""

import math

import numpy as np
from numpy.typing import NDArray

Track = NDArray[np.float64]
"""Hertz, for a frame every 10 ms. It is NaN where nothing is voiced."""

_FRAME_MS = 10
_WINDOW_MS = 20
_LOWEST_HZ, _HIGHEST_HZ = 60, 500
_MOST_APERIODIC = 0.45
_NEARLY_AS_GOOD = 0.1
"""A frame also repeats at twice its period, and may do so a little better."""
_QUIETEST = 10 ** (-35 / 10)
"""Of the loudest frame's power. Below it, hum would count as a voice."""
_SHORTEST_RUN = 4
_WIDEST_LEAP = 3
"""Semitones from one frame to the next. No voice moves faster."""
_FURTHEST_BELOW, _FURTHEST_ABOVE = 9, 14
"""Semitones from the median. Beyond these lie creak and mistakes of an octave."""
_EDGE_FRAMES = 5
_REACH_FRAMES = 100


def pitch_track(samples: NDArray[np.float32], rate: int) -> Track:
    window, longest = rate * _WINDOW_MS // 1000, rate // _LOWEST_HZ
    size = window + longest + 1
    padded = np.pad(samples.astype(np.float64), (window // 2 + longest // 4, size))
    frames = np.lib.stride_tricks.sliding_window_view(padded, size)[: len(samples) : rate * _FRAME_MS // 1000]
    if not len(frames):
        return np.zeros(0)
    spectra = np.fft.rfft(frames) * np.fft.rfft(frames[:, :window], size).conj()
    energies = np.cumsum(np.pad(frames**2, ((0, 0), (1, 0))), axis=1)
    energies = energies[:, window:] - energies[:, :-window]
    distances = energies[:, :1] + energies - 2 * np.fft.irfft(spectra, size)[:, : longest + 2]
    track = rate / _periods(distances, rate // _HIGHEST_HZ)
    powers = frames[:, :window].var(axis=1)
    track[powers <= _QUIETEST * powers.max()] = np.nan
    return _without_strays(track)


def pitch_step(track: Track, at_ms: float) -> float | None:
    """Semitones from the last voiced 50 ms before this moment to the first after it. A rise is positive.

    `None` if a second on either side has no voice.
    """
    at, voiced = at_ms / _FRAME_MS, np.flatnonzero(~np.isnan(track))
    before = voiced[(at - _REACH_FRAMES <= voiced) & (voiced < at)][-_EDGE_FRAMES:]
    after = voiced[(at <= voiced) & (voiced < at + _REACH_FRAMES)][:_EDGE_FRAMES]
    if not (len(before) and len(after)):
        return None
    return 12 * math.log2(np.median(track[after]) / np.median(track[before]))


def _periods(distances: NDArray[np.float64], shortest: int) -> NDArray[np.float64]:
    """From each frame's distance from itself at each delay. NaN if it repeats at none."""
    delays = np.arange(distances.shape[1])
    means = np.cumsum(distances, axis=1) / np.maximum(delays, 1)
    relative = (distances + 1e-12) / (means + 1e-12)
    left, middle, right = (
        relative[:, shortest + step :][:, : len(delays) - shortest - 1] for step in (-1, 0, 1)
    )
    is_dip = (middle < left) & (middle <= right) & (middle < _MOST_APERIODIC)
    is_dip &= middle < middle.min(axis=1, keepdims=True) + _NEARLY_AS_GOOD
    first = np.arange(len(is_dip)), is_dip.argmax(axis=1)
    # A parabola through the dip finds the period between two samples.
    curvature = np.where(is_dip[first], left[first] - 2 * middle[first] + right[first], np.nan)
    return np.asarray(shortest + first[1] + (left[first] - right[first]) / (2 * curvature))


def _without_strays(track: Track) -> Track:
    semitones = 12 * np.log2(track)
    if np.isnan(semitones).all():
        return track
    semitones -= np.nanmedian(semitones)
    runs = np.cumsum(~(np.abs(np.diff(semitones, prepend=np.nan)) <= _WIDEST_LEAP))
    is_steady = np.bincount(runs)[runs] >= _SHORTEST_RUN
    return np.where(is_steady & (semitones > -_FURTHEST_BELOW) & (semitones < _FURTHEST_ABOVE), track, np.nan)
