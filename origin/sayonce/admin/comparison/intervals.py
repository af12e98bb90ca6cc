"""Averages with 95% confidence intervals, by resampling whole texts.

The words and the joins of one text are not independent of each other, so the text is the unit.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Tally = tuple[float, float]
"""One text's total and its count, such as its errors and its words. A count of 0 means no measurement."""

MIN_TEXTS = 10
"""With fewer, a bootstrap's intervals are much too narrow, so none is given."""
_MIN_DIFFERING = 6
"""Five texts all fall the same way by chance one time in sixteen."""
_RESAMPLES = 4000
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float | None
    high: float | None
    texts: int


@dataclass(frozen=True, slots=True)
class Difference(Estimate):
    told_apart: bool


def average(tallies: Sequence[Tally]) -> Estimate | None:
    """The sum of the totals over the sum of the counts."""
    table = np.array([each for each in tallies if each[1]])
    if not len(table):
        return None
    if len(table) < MIN_TEXTS:
        return Estimate(float(_ratio(table)), None, None, len(table))
    if not table[:, 0].any():
        # Resampling cannot make an error that was never seen. This is the rule of three.
        return Estimate(0.0, 0.0, min(3 / float(table[:, 1].sum()), 1.0), len(table))
    low, high = _interval(_ratio(table[_resamples(len(table))]), len(table))
    return Estimate(float(_ratio(table)), low, high, len(table))


def difference(tallies: Sequence[Tally], baseline: Sequence[Tally]) -> Difference | None:
    """Paired, over the texts that both have measured."""
    pairs = np.array([pair for pair in zip(tallies, baseline, strict=True) if pair[0][1] and pair[1][1]])
    if not len(pairs):
        return None
    ours, theirs = pairs[:, 0], pairs[:, 1]
    value = float(_ratio(ours) - _ratio(theirs))
    if len(pairs) < MIN_TEXTS:
        return Difference(value, None, None, len(pairs), told_apart=False)
    chosen = _resamples(len(pairs))
    low, high = _interval(_ratio(ours[chosen]) - _ratio(theirs[chosen]), len(pairs))
    differing = int(np.any(ours != theirs, axis=1).sum())
    return Difference(value, low, high, len(pairs), differing >= _MIN_DIFFERING and not low <= 0 <= high)


def _ratio(tables: NDArray[np.float64]) -> NDArray[np.float64]:
    sums = tables.sum(axis=-2)
    return np.asarray(sums[..., 0] / sums[..., 1])


def _resamples(texts: int) -> NDArray[np.int64]:
    return np.random.default_rng(0).integers(texts, size=(_RESAMPLES, texts))


def _interval(resampled: NDArray[np.float64], texts: int) -> tuple[float, float]:
    """Plain percentiles are too narrow for a small sample, so they are widened to match Student's t."""
    student = _Z + (_Z**3 + _Z) / (4 * (texts - 1))
    tail = NormalDist().cdf(-student * math.sqrt(texts / (texts - 1)))
    low, high = np.quantile(resampled, [tail, 1 - tail])
    return float(low), float(high)
