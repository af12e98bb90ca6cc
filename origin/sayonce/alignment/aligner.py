"""Matching a take with eSpeak NG's reading of the same text, by dynamic time warping.

Rows are the take's frames, and columns the reference's. A path has one column for each row, so paths that
end at different columns can be compared by cost.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sayonce.alignment.reference import Reference
from sayonce.alignment.sound import Sound
from sayonce.audio.levels import Samples
from sayonce_edge.timings import Timings

Matrix = NDArray[np.float32]
Columns = NDArray[np.int64]

_HOP_MS = 20
_WINDOW_MS = 29
_BANDS = 24
_LOWEST_HZ, _HIGHEST_HZ = 150, 5000
_COEFFICIENTS = 9
_FLOOR = 10 ** (-40 / 10)
_QUIET = 10 ** (-28 / 10)
_FRAMES_AT_ONCE = 500
_COSINES = np.cos(np.pi / _BANDS * (np.arange(_BANDS)[:, None] + 0.5) * np.arange(_COEFFICIENTS))

_STEP_COSTS = (0.25, 0.0, 0.3, 0.9)
"""For moving on by no column, one, two and three."""
_UNREACHABLE = 1e6
# Long audio is matched a block at a time, so time and memory grow only in proportion to its length.
_BLOCK_ROWS = 750
_SETTLED_ROWS = 500

_FEWEST_FRAMES = 8
# A take resembles its reference if it matches it this much better, for each frame, than it matches the
# reference played backwards. Another sentence by the same voice scores about 0.14.
_RESEMBLANCE = 0.22
_COMPARED_FRAMES = 400
_USUAL_TEMPO = 1.25
_CONTEXT_FRAMES = 50
# A stretch is out of place if its frames are this far from the reference's, or its tempo is this far off.
_FAR = 0.8
_ODD_TEMPO = 1.8


@dataclass(frozen=True, slots=True)
class Features:
    """Speech as MFCCs, normalised so that two voices which say the same thing look alike.

    Voices pause in different places, so each silence is shortened to two frames.
    """

    vectors: Matrix
    times: NDArray[np.int64]
    """The middle of each frame, in milliseconds."""

    def __len__(self) -> int:
        return len(self.times)

    def frame_at(self, time: int) -> int:
        return min(int(np.searchsorted(self.times, time - _HOP_MS // 2)), len(self) - 1)

    def stretched(self, factor: float) -> "Features":
        frames = np.linspace(0, len(self) - 1, max(round(len(self) * factor), 2)).round().astype(int)
        return Features(self.vectors[frames], self.times[frames])


@dataclass(frozen=True, slots=True)
class WarpPath:
    columns: Columns
    """The cheapest path from the start, wherever it ends."""
    end_costs: Matrix
    """What it would cost to end at each column."""


@dataclass(frozen=True, slots=True)
class Alignment:
    take: Features
    reference: Features
    reference_timings: Timings
    reference_ms: int
    """How long eSpeak took, without its pauses."""
    path: WarpPath
    resemblance: float

    def timings(self, sound: Sound) -> Timings:
        """The reference's timings, moved into the take's time."""
        known, columns = self.reference_timings, self.path.columns
        # `interp` needs these times to rise.
        theirs = self.reference.times[columns] + np.arange(len(columns)) * 1e-5
        edges = np.interp([*known.starts, known.ends[-1]], theirs, self.take.times, right=sound.speech_end)
        times = np.minimum(edges, sound.speech_end).round().astype(int).tolist()
        return Timings(known.text, tuple(times[:-1]), tuple(times[1:]))

    def columns_of(self, start: int, end: int) -> range:
        """The reference's frames from the start of one character to the start of another."""
        starts = self.reference_timings.starts
        last = self.reference.frame_at(starts[end]) if end < len(starts) else len(self.reference)
        return range(self.reference.frame_at(starts[start]), last)

    def early_ending(self, slack: int) -> float:
        """How much better the take fits if it stops over `slack` frames before the reference's end.

        Below zero, it fits better as a whole.
        """
        costs = self.path.end_costs
        slack = min(slack, len(costs) - 1)
        return float(costs[-slack:].min() - costs[:-slack].min())

    def has(self, columns: range) -> bool:
        """Whether the take has a likeness of these frames, at about the tempo of the rest."""
        path = self.path.columns
        rows = np.flatnonzero((path >= columns.start) & (path < columns.stop))
        expected = len(columns) * len(path) / (path[-1] + 1)
        if not len(rows) or not 1 / _ODD_TEMPO < (len(rows) + 2) / (expected + 2) < _ODD_TEMPO:
            return False
        likeness = (self.take.vectors[rows] * self.reference.vectors[path[rows]]).sum(axis=1)
        return bool(1 - likeness.mean() < _FAR)

    def detours_to(self, columns: range) -> Matrix:
        """For each of the take's frames, the extra cost of matching it with one of these."""
        path = self.path.columns
        early, late = np.searchsorted(path, [columns.start, columns.stop])
        first, last = max(early - _CONTEXT_FRAMES, 0), min(late + _CONTEXT_FRAMES, len(path) - 1)
        left, right = path[first], path[last]
        costs = np.full(len(path), np.inf, np.float32)
        if left < columns.stop and columns.start <= right:
            cells = _detours(self.take.vectors[first : last + 1], self.reference.vectors[left : right + 1])
            costs[first : last + 1] = cells[:, max(columns.start - left, 0) : columns.stop - left].min(axis=1)
        return costs


def align(sound: Sound, reference: Reference, least_resemblance: float = _RESEMBLANCE) -> Alignment | None:
    """`None` if the two are not alike. That says nothing against the take: the voice may just be unusual."""
    highest_hz = sound.rate * 19 // 40
    take = _features_of(sound.samples, sound.rate, highest_hz)
    read = _features_of(reference.samples, reference.rate, highest_hz)
    if min(len(take), len(read)) < _FEWEST_FRAMES or not 0.2 < len(take) / len(read) < 3:
        return None
    # Changing tempo has a cost, so a fast voice would seem to stop early. The first match shows its tempo.
    model = read if _is_usual(len(take) / len(read), 1.5) else read.stretched(len(take) / len(read))
    path = _warp(take.vectors, model.vectors)
    if not _is_usual(tempo := len(take) / (path.columns[-1] + 1), _USUAL_TEMPO):
        model = read.stretched(min(tempo, 2) * len(model) / len(read))
        path = _warp(take.vectors, model.vectors)
    if (resemblance := _resemblance(take, model, path)) < least_resemblance:
        return None
    return Alignment(take, model, reference.timings, len(read) * _HOP_MS, path, resemblance)


def _is_usual(ratio: float, limit: float) -> bool:
    return abs(math.log(ratio)) < math.log(limit)


def _resemblance(take: Features, reference: Features, path: WarpPath) -> float:
    rows = min(len(take), _COMPARED_FRAMES)
    columns = len(reference) if rows == len(take) else path.columns[rows] + 1
    costs = distances(take.vectors[:rows], reference.vectors[: min(columns, 3 * rows)])
    forwards = path.end_costs if rows == len(take) else accumulate(costs)[-1]
    return float(accumulate(costs[:, ::-1])[-1].min() - forwards.min()) / rows


def distances(take: Matrix, reference: Matrix) -> Matrix:
    return 1 - _product(take, reference)


def accumulate(costs: Matrix) -> Matrix:
    """The cost of the cheapest path from the first cell to each cell."""
    stay, _, skip, leap = _STEP_COSTS
    totals = np.full((len(costs) + 1, costs.shape[1] + 3), _UNREACHABLE, np.float32)
    totals[0, 2:4] = 0
    for before, after, row in zip(totals, totals[1:, 3:], costs, strict=False):
        slow = np.minimum(before[3:] + stay, before[2:-1])
        fast = np.minimum(before[1:-2] + skip, before[:-3] + leap)
        np.add(np.minimum(slow, fast), row, out=after)
    return totals[1:, 3:]


def _warp(take: Matrix, reference: Matrix) -> WarpPath:
    settled: list[Columns] = []
    row = column = 0
    while True:
        rows = take[row : row + _BLOCK_ROWS]
        totals = accumulate(distances(rows, reference[column : column + 2 * _BLOCK_ROWS]))
        columns = column + _trace(totals)
        if row + _BLOCK_ROWS >= len(take):
            end_costs = np.full(len(reference), _UNREACHABLE, np.float32)
            end_costs[column : column + totals.shape[1]] = totals[-1]
            return WarpPath(np.concatenate([*settled, columns]), end_costs)
        settled.append(columns[:_SETTLED_ROWS])
        row, column = row + _SETTLED_ROWS, int(columns[_SETTLED_ROWS])


def _detours(take: Matrix, reference: Matrix) -> Matrix:
    """For each cell, how much dearer the path from corner to corner is if it must pass through that cell."""
    costs = distances(take, reference)
    through: Matrix = accumulate(costs) + accumulate(costs[::-1, ::-1])[::-1, ::-1] - costs
    through -= through.min()
    return through


def _trace(totals: Matrix) -> Columns:
    columns = [int(totals[-1].argmin())]
    for row in totals[-2::-1]:
        at = columns[-1]
        before = row[max(at - 3, 0) : at + 1].tolist()[::-1]
        costs = [total + step for total, step in zip(before, _STEP_COSTS, strict=False)]
        columns.append(at - costs.index(min(costs)))
    return np.array(columns[::-1])


def _features_of(samples: Samples, rate: int, highest_hz: int) -> Features:
    """Two recordings can be compared if they have the same `highest_hz`."""
    bands, times = _band_powers(samples, rate, min(highest_hz, _HIGHEST_HZ))
    powers = bands[:, -1]
    is_loud = powers >= powers.max() * _QUIET
    bands = bands[:, :-1] / bands[is_loud, :-1].mean(axis=0) ** 0.7  # Evens out the voice's own spectrum.
    loud = np.flatnonzero(is_loud)
    kept = np.unique(np.clip(loud[:, None] + (-1, 0, 1), loud[0], loud[-1]))
    cepstra = _product(np.log(bands[kept] + bands.max() * _FLOOR), _COSINES.T)
    cepstra = (cepstra - cepstra.mean(axis=0)) / (cepstra.std(axis=0) + 1e-6) ** 0.65
    cepstra[:, 0] *= 0.7
    around = np.pad(cepstra, ((2, 2), (0, 0)), "edge")
    vectors = np.hstack([cepstra, 1.3 * (around[3:-1] - around[1:-3]), around[4:] / 2, around[:-4] / 2])
    # Nearly unit length. A frame that is close to the average says little, and stays shorter.
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return Features((1.3 * vectors / (lengths + 0.3 * lengths.mean() + 1e-6)).astype(np.float32), times[kept])


def _product(rows: NDArray[np.floating], columns: NDArray[np.floating]) -> Matrix:
    """`rows @ columns.T` on this thread alone. BLAS would keep every core spinning."""
    result: Matrix = np.einsum("ik,jk->ij", rows.astype(np.float32), columns.astype(np.float32, order="C"))
    return result


def _band_powers(samples: Samples, rate: int, highest_hz: int) -> tuple[Matrix, NDArray[np.int64]]:
    size, hop = rate * _WINDOW_MS // 32_000 * 32 + 32, rate * _HOP_MS // 1000
    frames = sliding_window_view(np.pad(samples, size // 2), size)[::hop]
    window, filters = np.hanning(size).astype(np.float32), _filters(rate, size, highest_hz)
    parts = [
        _product(np.abs(np.fft.rfft(frames[at : at + _FRAMES_AT_ONCE] * window)) ** 2 + 1, filters)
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
