"""Which of a reply's clips go to the engine in one call. No I/O."""

from collections.abc import Container, Iterable, Sequence
from enum import Enum, auto

from sayonce.cache.clip_spec import ClipSpec
from sayonce.fills.run import utterance_for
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


def characters(specs: Sequence[ClipSpec]) -> int:
    return sum(len(spec.part.source) for spec in specs)


def billed(run: Sequence[ClipSpec]) -> int:
    """The caller's characters, or what the engine gets if tags are reopened around them."""
    has_tags = any(spec.part.enclosure for spec in run)
    return len(utterance_for(run)[0].text) if has_tags else characters(run)


def total_billed(specs: Sequence[ClipSpec], are_missing: Iterable[bool]) -> int:
    """For the missing clips of a reply, with neighbours in one call where they may be."""
    runs: list[list[ClipSpec]] = [[]]
    for spec, is_missing in zip(specs, are_missing, strict=True):
        if not is_missing or (runs[-1] and not share_a_call(runs[-1][-1], spec)):
            runs.append([])
        if is_missing:
            runs[-1].append(spec)
    return sum(map(billed, runs))


def respeaking_cost(spec: ClipSpec) -> int:
    """A composed value counts as nothing, so a sentence that is new on both sides of it is spoken whole."""
    is_inside = spec.part.composition is not None and not pause_ms(spec.part.written)
    return 0 if is_inside else len(spec.part.source)
