"""Judging a take by eSpeak NG's reading of its text, which needs no recogniser.

A good take matches that reading best from end to end. If the match gets much cheaper when it may jump
forward once, words are missing. If it does when it may jump back, some are repeated.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sayonce.alignment.aligner import Alignment, Matrix, accumulate, align, distances
from sayonce.alignment.reference import Reference
from sayonce.alignment.sound import Sound
from sayonce.judging.judgement import BAD, DOUBTFUL, Fault, Finding

_SHORTEST_JUMP = 8
_SHORT_FRAMES = 38
"""Under about a second, a good take can look like any other."""
_WINDOW_FRAMES = 400
# What a jump must gain for the take to be bad. The further a voice is from eSpeak's, the more a jump gains
# by chance, so the limits follow the median distance between matched frames.
_DISTANCES = (0.1, 0.35, 0.5, 0.65)
_FORWARD_LIMITS = (0.0, 2.5, 4.6, 7.5)
_BACK_LIMITS = (2.0, 4.0, 7.0, 11.0)
_AT_THE_END = 0.6
"""The share of the forward limit for stopping early, which has only one place to be lucky."""
_DOUBTFUL_WITHIN = 0.5
# Unlikeness is the mean distance less the resemblance. Another sentence scores about 0.55.
_UNLIKE, _RATHER_UNLIKE = 0.49, 0.45
_ESPEAK_RESEMBLANCE, _ESPEAK_DISTANCE = 0.22, 0.15
_CLOSE_RESEMBLANCE = 0.45
_CHANGED_FRAMES, _CHANGED_DISTANCE = 15, 0.5
_CHANGED_IN_A_LIST = 0.7
"""A short word such as "to" is unstressed in the sentence that it was cut from."""
_TOO_FAR_APART, _SHORT_MS = 4, 1500


@dataclass(frozen=True, slots=True)
class Match:
    findings: list[Finding]
    is_espeak: bool = False
    """Whether the voice is the reference's own. Then the match is all but exact, and decides."""
    is_close: bool = False
    """Whether it follows the reference closely throughout, as eSpeak's other voices do."""

    @property
    def badness(self) -> float:
        return max(each.weight for each in self.findings)


def match(sound: Sound, reference: Reference, *, is_word_list: bool = False) -> Match:
    """A list's words were cut out one by one, so its pace shows nothing, and only a changed word counts."""
    if (alignment := align(sound, reference, least_resemblance=-math.inf)) is None:
        return Match([_by_length(sound, reference)])
    take, columns = alignment.take, alignment.path.columns
    apart = 1 - (take.vectors * alignment.reference.vectors[columns]).sum(axis=1)
    usual = float(np.median(apart))
    is_espeak = usual < _ESPEAK_DISTANCE and alignment.resemblance > _ESPEAK_RESEMBLANCE
    findings = [] if is_word_list else list(_jumps(alignment, usual))
    unlikeness = float(_worst_mean(apart, _WINDOW_FRAMES)) - alignment.resemblance
    weight = float(np.interp(unlikeness, (0, _RATHER_UNLIKE, _UNLIKE, 1), (0, DOUBTFUL, BAD, 4 * BAD)))
    if is_espeak:  # One changed word stands out. Below the limit, nothing is in doubt.
        limit = _CHANGED_IN_A_LIST if is_word_list else _CHANGED_DISTANCE
        weight = BAD * _worst_mean(apart, _CHANGED_FRAMES) / limit
        weight = weight if weight >= BAD else weight / 2
    findings.append(Finding(Fault.CHANGED, weight, "it is unlike eSpeak's reading of the text"))
    if len(alignment.reference) < _SHORT_FRAMES and len(take) < 2 * _SHORT_FRAMES and not is_espeak:
        findings = [Finding(each.fault, min(each.weight, BAD - 0.1), each.detail) for each in findings]
    is_close = alignment.resemblance > _CLOSE_RESEMBLANCE and all(each.weight < DOUBTFUL for each in findings)
    return Match(findings, is_espeak, is_close)


def _by_length(sound: Sound, reference: Reference) -> Finding:
    """For a take that is too short to align, or too far from the reference's length."""
    expected = Sound(reference.samples.tobytes(), reference.rate).speaking_time
    ratio = sound.speaking_time / expected
    if 1 / _TOO_FAR_APART < ratio < _TOO_FAR_APART or max(sound.speaking_time, expected) < _SHORT_MS:
        return Finding(Fault.CHANGED, DOUBTFUL, "it cannot be matched with eSpeak's reading")
    detail = f"it speaks for {sound.speaking_time / 1000:.1f} s, and eSpeak for {expected / 1000:.1f} s"
    return Finding(Fault.MISSING if ratio < 1 else Fault.EXTRA, 2 * BAD, detail)


def _worst_mean(values: Matrix, size: int) -> float:
    size = min(size, len(values))
    return float(np.convolve(values, np.ones(size) / size, "valid").max())


def _jumps(alignment: Alignment, usual: float) -> Iterator[Finding]:
    """A long take is searched in overlapping windows, whose corners lie on its path."""
    take, columns = alignment.take, alignment.path.columns
    chance = max(math.log(len(take) / 150), 0)  # The longer the take, the more places for a lucky jump.
    forward, back = (
        float(np.interp(usual, _DISTANCES, each)) + chance for each in (_FORWARD_LIMITS, _BACK_LIMITS)
    )
    for first in range(0, max(len(take) - _WINDOW_FRAMES // 2, 1), _WINDOW_FRAMES // 2):
        last = first + _WINDOW_FRAMES
        left = columns[first] if first else 0
        right = columns[last - 1] + 1 if last < len(take) else len(alignment.reference)
        costs = distances(take.vectors[first:last], alignment.reference.vectors[left:right])
        if costs.shape[1] <= _SHORTEST_JUMP:
            continue
        # Row n of each is the cost of the take before its frame n, and of the take from there on.
        before, after = _totals(costs), _totals(costs[::-1, ::-1])[::-1, ::-1]
        for fault, limit, turn in ((Fault.MISSING, forward, 1), (Fault.EXTRA, back, -1)):
            leaving, landing = np.minimum.accumulate(before[:, ::turn], axis=1), after[:, ::turn]
            totals = (leaving[:, :-_SHORTEST_JUMP] + landing[:, _SHORTEST_JUMP:]).min(axis=1)
            row = first + int(totals.argmin())
            excess = float(before[-1, -1] - totals.min()) - limit
            seconds = take.times[min(row, len(take) - 1)] / 1000
            yield Finding(fault, _weight(excess), f"it parts from eSpeak's reading at {seconds:.1f} s")
        if last >= len(take):
            excess = float(before[-1, -1] - before[-1, :-_SHORTEST_JUMP].min()) - forward * _AT_THE_END
            yield Finding(Fault.CUT, _weight(excess) + 0.01, "it stops before eSpeak's reading does")


def _weight(excess: float) -> float:
    return float(np.interp(excess, (-8, -_DOUBTFUL_WITHIN, 0, 40), (0, DOUBTFUL, BAD, 4 * BAD)))


def _totals(costs: Matrix) -> Matrix:
    start = np.full(costs.shape[1], np.inf, np.float32)
    start[0] = 0
    return np.vstack([start, accumulate(costs)])
