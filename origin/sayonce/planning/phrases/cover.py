"""Which known phrases to make a sentence of. Each join and each call must save enough to be worth it."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from sayonce.planning.phrases.seams import Seam
from sayonce.planning.phrases.wording import Piece, Place, Span, Wording

MAX_JOINS = 4
"""In one sentence, besides those around its spliced or composed values."""
MAX_CALLS = 2
_MOST_WEIGHED = 64
"""Of a sentence's known phrases, the longest. This bounds the search."""

# Costs, in characters sent to the engine.
_JOIN = {Seam.PAUSE: 1, Seam.WORDS: 5}
_CALL = 6
_LATE_START = 8


class Limits(NamedTuple):
    joins: int
    calls: int
    lead: float
    """How many characters must come before a gap that starts inside a clause, to play while it is made."""


def limits_for(place: Place, pieces: Mapping[int, int], lead: float = 0) -> Limits:
    """`pieces` has the number in each of the reply's parts that has been cut.

    `lead` is how many characters of the reply can be spoken in the time that the engine takes to start.
    """
    joins = MAX_JOINS - sum((pieces.get(at) or 1) - 1 for at in place.sentence)
    return Limits(joins, MAX_CALLS, lead - place.start)


class _State(NamedTuple):
    joins: int
    calls: int
    is_in_gap: bool


_Way = tuple[int, tuple[Piece, ...]]
"""The cost of the words so far, and their pieces."""


def cheapest(wording: Wording, known: Collection[Span], limits: Limits) -> tuple[Piece, ...]:
    """Pieces that add up to the sentence, or none if it is best spoken whole."""
    if not known:
        return ()
    ends = defaultdict[int, list[int]](list)
    for span in sorted(known, key=lambda span: span.first - span.end)[:_MOST_WEIGHED]:
        ends[span.first].append(span.end)
    # A gap ends only where a phrase starts, or with the sentence.
    gap_ends = sorted({*ends, wording.size})
    ways = defaultdict[int, dict[_State, _Way]](dict)
    ways[0][_State(-1, 0, False)] = 0, ()

    def add(state: _State, cost: int, pieces: tuple[Piece, ...]) -> None:
        its = ways[pieces[-1].span.end]
        if state not in its or cost < its[state][0]:
            its[state] = cost, pieces

    for at in range(wording.size):
        seam = wording.seams[at]
        is_in_time = not at or seam is Seam.PAUSE or wording.offsets[at] >= limits.lead
        for (joins, calls, is_in_gap), (cost, pieces) in ways.pop(at, {}).items():
            if joins >= limits.joins:
                continue
            cost += _JOIN[seam] if at else 0
            for end in ends.get(at, ()):
                add(_State(joins + 1, calls, False), cost, (*pieces, Piece(Span(at, end), True)))
            if is_in_gap or calls >= limits.calls or not is_in_time:
                continue
            for end in (end for end in gap_ends if end > at):
                price = wording.offsets[end] - wording.offsets[at] + _CALL + _LATE_START * (not at)
                add(_State(joins + 1, calls + 1, True), cost + price, (*pieces, Piece(Span(at, end), False)))
    _, pieces = min(ways[wording.size].values(), key=lambda way: (way[0], len(way[1])), default=(0, ()))
    return pieces if len(pieces) > 1 else ()
