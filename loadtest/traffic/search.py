"""The most callers that an arm serves with under 1% of its replies refused, broken or stalled."""

import math
import statistics
from collections.abc import Awaitable, Callable, Mapping, Sequence
from itertools import accumulate
from typing import Any

from loadtest.rig.processes import together
from loadtest.rig.servers import CHUNK_INTERVAL
from loadtest.simulator.speech import MS_PER_CHARACTER
from loadtest.traffic.figures import figures
from loadtest.traffic.listening import BAD_SHARE, STALL_SECONDS
from loadtest.traffic.run import ENGINES, SIDE_BY_SIDE, Run
from loadtest.traffic.workloads import Workload

Probe = dict[str, Any]
"""A run's figures, with its callers and its verdict."""

_SETTLING_TURNS = 3
_COUNTED_TURNS = 6
_RESOLUTION = 1.05
_STRIDE = 1.25
_MOST_AT_ONCE = 4
_WORKER_GUESS = SIDE_BY_SIDE * 2
"""Too many for two probes at once, since the processor is what limits workerd."""
_CHUNK_MS = 400


def counted_turns(callers: int, replies: int) -> range:
    """By the order of asking. They leave out the opening rush, and last long enough to fill a queue."""
    start = _SETTLING_TURNS * callers
    return range(start, start + max(replies, _COUNTED_TURNS * callers))


def turns_each(callers: int, counted: range) -> int:
    """Enough that even the quickest caller is still calling when the last counted reply ends."""
    return math.ceil(1.5 * counted.stop / callers) + _SETTLING_TURNS


def first_guess(arm: str, workload: Workload, engine: str, slots: int, pause: float) -> int:
    """The callers who would keep three quarters of the slots busy. A wrong guess costs only time."""
    if arm == "worker":
        return _WORKER_GUESS
    texts, share = workload.texts, workload.engine_share
    if arm == "direct" or (arm == "nginx" and workload.word_seconds is not None):
        share = 1
    elif arm == "nginx":
        share = sum(text not in workload.prompts for text in texts) / len(texts)
    speaking = statistics.mean(map(len, texts)) * MS_PER_CHARACTER / _CHUNK_MS * CHUNK_INTERVAL
    held = share * (ENGINES[engine][0] + speaking)
    return round(0.75 * slots * (pause + held) / held)


def judged(arm: str, callers: int, counted: range, run: Run) -> Probe:
    bad, failed = sum(each.is_bad for each in run.heard), sum(bool(each.error) for each in run.heard)
    probe = figures(run)
    # workerd that is short of processor answers every hit late, and refuses nothing.
    hits = probe["replies"].get("hit")
    is_behind = arm == "worker" and bool(hits) and hits["first_audio"]["p95"] > STALL_SECONDS * 1000
    return probe | {
        "callers": callers,
        "planned": len(counted),
        "broken": failed - probe["refused"],
        "stalled": bad - failed,
        "is_behind": is_behind,
        "is_served": bad < BAD_SHARE * len(counted) and not is_behind,
    }


async def most_callers(
    probe: Callable[[int], Awaitable[Probe]], guess: int, fewest: int, most: int
) -> dict[str, Any]:
    """`callers` is 0 if even the `fewest` were not served. `limit` says what stopped the search."""
    probes: list[Probe] = []
    guess = min(max(guess, fewest), most)
    while counts := _next_counts(probes, guess, fewest, most):
        probes += await together(map(probe, counts))
    served, failed = _bracket(probes)
    at = {each["callers"]: each for each in probes}
    return {
        "callers": served,
        "failed_at": failed,
        "limit": (at[failed]["rig_limit"] or "the arm") if failed else "the search's ceiling",
        "probes": sorted(probes, key=lambda each: each["callers"]),
    }


def whole_probe(found: Mapping[str, Any], callers: int) -> Probe | None:
    """One that stopped early has too few times to compare."""
    at = (each for each in found["probes"] if each["callers"] == callers)
    return next((each for each in at if each["turns"] == each["planned"]), None)


def _bracket(probes: Sequence[Probe]) -> tuple[int, int | None]:
    """Near the limit, chance can pass a larger probe than one that failed. The failure stands."""
    failed = min((each["callers"] for each in probes if not each["is_served"]), default=None)
    below = (each["callers"] for each in probes if failed is None or each["callers"] < failed)
    return max(below, default=0), failed


def _next_counts(probes: Sequence[Probe], guess: int, fewest: int, most: int) -> list[int]:
    """A few callers take minutes to hear enough replies, so small probes run several at once.

    Only a small guess allows that. An arm that fails far below its guess may be short of processor.
    """
    served, failed = _bracket(probes)
    width = min(max(SIDE_BY_SIDE // max(failed or served, guess), 1), _MOST_AT_ONCE)
    steps = range(1, width + 1)
    if not probes:
        counts = [guess * _RESOLUTION ** (step - (width + 1) // 2) for step in steps]
    elif failed is None:
        counts = [(served + 1) * max(_STRIDE, served / guess) ** step for step in steps]
    elif not served:
        counts = [(failed - 1) / max(_STRIDE, guess / failed) ** step for step in steps]
    elif failed > math.ceil(served * _RESOLUTION):
        parts = min(width + 1, math.ceil(math.log(failed / served, _RESOLUTION)))
        counts = [served * (failed / served) ** (step / parts) for step in range(1, parts)]
    else:
        return []
    allowed = {min(max(round(count), fewest), most) for count in counts}
    untried = sorted(count for count in allowed if served < count < (failed or math.inf))
    return untried[: max(sum(total <= SIDE_BY_SIDE for total in accumulate(untried)), 1)]
