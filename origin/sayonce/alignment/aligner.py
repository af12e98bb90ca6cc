"""Matching a take with eSpeak NG's reading of the same text."""

import math
from dataclasses import dataclass

import numpy as np

from sayonce.alignment.dtw import Path, accumulate, detours, distances, warp
from sayonce.alignment.features import HOP_MS, Features, Matrix, features_of
from sayonce.alignment.reference import Reference
from sayonce.alignment.sound import Sound
from sayonce_edge.timings import Timings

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
class Alignment:
    take: Features
    reference: Features
    reference_timings: Timings
    reference_ms: int
    """How long eSpeak took, without its pauses."""
    path: Path

    def timings(self, sound: Sound) -> Timings:
        """The reference's timings, moved into the take's time."""
        known, columns = self.reference_timings, self.path.columns
        theirs = (
            self.reference.times[columns] + np.arange(len(columns)) * 1e-5
        )  # `interp` needs them to rise.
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
            cells = detours(self.take.vectors[first : last + 1], self.reference.vectors[left : right + 1])
            costs[first : last + 1] = cells[:, max(columns.start - left, 0) : columns.stop - left].min(axis=1)
        return costs


def align(sound: Sound, reference: Reference) -> Alignment | None:
    """`None` if the two are not alike. That says nothing against the take: the voice may just be unusual."""
    highest_hz = sound.rate * 19 // 40
    take = features_of(sound.samples, sound.rate, highest_hz)
    read = features_of(reference.samples, reference.rate, highest_hz)
    if min(len(take), len(read)) < _FEWEST_FRAMES or not 0.2 < len(take) / len(read) < 3:
        return None
    # Changing tempo has a cost, so a fast voice would seem to stop early. The first match shows its tempo.
    model = read if _is_usual(len(take) / len(read), 1.5) else read.stretched(len(take) / len(read))
    path = warp(take.vectors, model.vectors)
    if not _is_usual(tempo := len(take) / (path.columns[-1] + 1), _USUAL_TEMPO):
        model = read.stretched(min(tempo, 2) * len(model) / len(read))
        path = warp(take.vectors, model.vectors)
    if _resemblance(take, model, path) < _RESEMBLANCE:
        return None
    return Alignment(take, model, reference.timings, len(read) * HOP_MS, path)


def _is_usual(ratio: float, limit: float) -> bool:
    return abs(math.log(ratio)) < math.log(limit)


def _resemblance(take: Features, reference: Features, path: Path) -> float:
    rows = min(len(take), _COMPARED_FRAMES)
    columns = len(reference) if rows == len(take) else path.columns[rows] + 1
    costs = distances(take.vectors[:rows], reference.vectors[: min(columns, 3 * rows)])
    forwards = path.end_costs if rows == len(take) else accumulate(costs)[-1]
    return float(accumulate(costs[:, ::-1])[-1].min() - forwards.min()) / rows
