"""Speech as MFCCs, normalised so that two voices which say the same thing look alike."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sayonce.audio.levels import Samples

Matrix = NDArray[np.float32]

HOP_MS = 20
_WINDOW_MS = 29
_BANDS = 24
_LOWEST_HZ, _HIGHEST_HZ = 150, 5000
_COEFFICIENTS = 9
_FLOOR = 10 ** (-40 / 10)
_QUIET = 10 ** (-28 / 10)
_FRAMES_AT_ONCE = 500
_COSINES = np.cos(np.pi / _BANDS * (np.arange(_BANDS)[:, None] + 0.5) * np.arange(_COEFFICIENTS))


@dataclass(frozen=True, slots=True)
class Features:
    """Voices pause in different places, so each silence is shortened to two frames."""

    vectors: Matrix
    times: NDArray[np.int64]
    """The middle of each frame, in milliseconds."""

    def __len__(self) -> int:
        return len(self.times)

    def frame_at(self, time: int) -> int:
        return min(int(np.searchsorted(self.times, time - HOP_MS // 2)), len(self) - 1)

    def stretched(self, factor: float) -> "Features":
        frames = np.linspace(0, len(self) - 1, max(round(len(self) * factor), 2)).round().astype(int)
        return Features(self.vectors[frames], self.times[frames])


def features_of(samples: Samples, rate: int, highest_hz: int) -> Features:
    """Two recordings can be compared if they have the same `highest_hz`."""
    bands, times = _band_powers(samples, rate, min(highest_hz, _HIGHEST_HZ))
    powers = bands[:, -1]
    is_loud = powers >= powers.max() * _QUIET
    bands = bands[:, :-1] / bands[is_loud, :-1].mean(axis=0) ** 0.7  # Evens out the voice's own spectrum.
    loud = np.flatnonzero(is_loud)
    kept = np.unique(np.clip(loud[:, None] + (-1, 0, 1), loud[0], loud[-1]))
    cepstra = product(np.log(bands[kept] + bands.max() * _FLOOR), _COSINES.T)
    cepstra = (cepstra - cepstra.mean(axis=0)) / (cepstra.std(axis=0) + 1e-6) ** 0.65
    cepstra[:, 0] *= 0.7
    around = np.pad(cepstra, ((2, 2), (0, 0)), "edge")
    vectors = np.hstack([cepstra, 1.3 * (around[3:-1] - around[1:-3]), around[4:] / 2, around[:-4] / 2])
    # Nearly unit length. A frame that is close to the average says little, and stays shorter.
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return Features((1.3 * vectors / (lengths + 0.3 * lengths.mean() + 1e-6)).astype(np.float32), times[kept])


def product(rows: NDArray[np.floating], columns: NDArray[np.floating]) -> Matrix:
    """`rows @ columns.T` on this thread alone. BLAS would keep every core spinning."""
    result: Matrix = np.einsum("ik,jk->ij", rows.astype(np.float32), columns.astype(np.float32, order="C"))
    return result


def _band_powers(samples: Samples, rate: int, highest_hz: int) -> tuple[Matrix, NDArray[np.int64]]:
    size, hop = rate * _WINDOW_MS // 32_000 * 32 + 32, rate * HOP_MS // 1000
    frames = sliding_window_view(np.pad(samples, size // 2), size)[::hop]
    window, filters = np.hanning(size).astype(np.float32), _filters(rate, size, highest_hz)
    parts = [
        product(np.abs(np.fft.rfft(frames[at : at + _FRAMES_AT_ONCE] * window)) ** 2 + 1, filters)
        for at in range(0, len(frames), _FRAMES_AT_ONCE)
    ]
    return np.vstack(parts), np.arange(len(frames)) * hop * 1000 // rate


@lru_cache(maxsize=16)
def _filters(rate: int, size: int, highest_hz: int) -> NDArray[np.float64]:
    """A triangle for each mel band, and a last row for the frame's whole power."""
    hertz = np.fft.rfftfreq(size, 1 / rate)
    edges = np.linspace(np.log1p(_LOWEST_HZ / 700), np.log1p(highest_hz / 700), _BANDS + 2)
    triangles = 1 - np.abs(np.log1p(hertz / 700) - edges[1:-1, None]) / (edges[1] - edges[0])
    return np.vstack([np.maximum(triangles, 0), hertz > 60])
