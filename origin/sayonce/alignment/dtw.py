"""Dynamic time warping. Rows are the take's frames, and columns the reference's.

A path has one column for each row, so paths that end at different columns can be compared by cost.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sayonce.alignment.features import Matrix, product

Columns = NDArray[np.int64]

_STEP_COSTS = (0.25, 0.0, 0.3, 0.9)
"""For moving on by no column, one, two and three."""
_UNREACHABLE = 1e6
# Long audio is matched a block at a time, so time and memory grow only in proportion to its length.
_BLOCK_ROWS = 750
_SETTLED_ROWS = 500


@dataclass(frozen=True, slots=True)
class Path:
    columns: Columns
    """The cheapest path from the start, wherever it ends."""
    end_costs: Matrix
    """What it would cost to end at each column."""


def distances(take: Matrix, reference: Matrix) -> Matrix:
    return 1 - product(take, reference)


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


def warp(take: Matrix, reference: Matrix) -> Path:
    settled: list[Columns] = []
    row = column = 0
    while True:
        rows = take[row : row + _BLOCK_ROWS]
        totals = accumulate(distances(rows, reference[column : column + 2 * _BLOCK_ROWS]))
        columns = column + _trace(totals)
        if row + _BLOCK_ROWS >= len(take):
            end_costs = np.full(len(reference), _UNREACHABLE, np.float32)
            end_costs[column : column + totals.shape[1]] = totals[-1]
            return Path(np.concatenate([*settled, columns]), end_costs)
        settled.append(columns[:_SETTLED_ROWS])
        row, column = row + _SETTLED_ROWS, int(columns[_SETTLED_ROWS])


def detours(take: Matrix, reference: Matrix) -> Matrix:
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
