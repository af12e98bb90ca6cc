"""Which of a reply's clips go to the engine in one call. No I/O."""

from collections.abc import Container, Sequence
from enum import Enum, auto

from sayonce.cache.clip_spec import ClipSpec
from sayonce_edge.text.durations import pause_ms

RUN_CHARACTERS = 500
"""About half a minute of speech. This bounds what a hang-up wastes, and how long a clip waits to be cut."""
RESPOKEN_CHARACTERS = 100
"""When slots are scarce, cached text this short is spoken again to save a call. An engine makes it in about
the time that a second call would take to start."""


class Availability(Enum):
    CACHED = auto()
    MISSING = auto()
    RUNNING = auto()
    """A run that has started will make it."""


def run_length(
    specs: Sequence[ClipSpec], states: Sequence[Availability], alone: Container[str], respoken_characters: int
) -> int:
    """How many clips the run takes that starts with the first, which is missing. It ends on a missing one.

    A run is in one voice. `alone` has the keys of clips that must have a call each.
    """
    if specs[0].key in alone:
        return 1
    length = size = cached = 0
    keys = set[str]()
    for index, (spec, state) in enumerate(zip(specs, states, strict=False)):
        size += len(spec.part.source)
        # A clip that the reply repeats is left to be cut from this run, rather than paid for again.
        is_taken = state is Availability.RUNNING or spec.key in keys or spec.key in alone
        if index and (is_taken or size > RUN_CHARACTERS or not share_a_call(specs[index - 1], spec)):
            break
        if state is Availability.CACHED:
            cached += respeaking_cost(spec)
            if cached > respoken_characters:
                break
        else:
            length, cached = index + 1, 0
            keys.add(spec.key)
    return length


def share_a_call(spec: ClipSpec, after: ClipSpec) -> bool:
    """Whether two neighbours may."""
    return spec.resolved == after.resolved and spec.part.runs_into(after.part)


def respeaking_cost(spec: ClipSpec) -> int:
    """A composed value counts as nothing, so a sentence that is new on both sides of it is spoken whole."""
    is_inside = spec.part.composition is not None and not pause_ms(spec.part.written)
    return 0 if is_inside else len(spec.part.source)
