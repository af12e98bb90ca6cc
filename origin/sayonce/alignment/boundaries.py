"""Where in a take a gap between two words lies. Each way gives a window of time, or `None` if in doubt."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sayonce.alignment.aligner import Alignment
from sayonce.alignment.history import sizes_of
from sayonce.alignment.sound import Sound
from sayonce.alignment.words import Gap, ends_a_clause, ends_a_sentence, gaps, is_full_stop
from sayonce_edge.text.durations import estimate_timings
from sayonce_edge.timings import Timings

Window = tuple[int, int]

# Some voices leave only a brief dip between sentences, no deeper than the one before a `t`.
_DIP_DB, _SHORTEST_DIP_MS = -26, 45
# No consonant makes a dip this long, or this long and this deep.
_SURE_MS, _SURE_DEEP_MS, _DEEP_DB = 180, 100, -50
# An engine's word boundaries are about this exact, and tend to be late.
_EARLIER_MS, _LATER_MS = 40, 20
# Costs are in the units of `Alignment.detours_to`.
_MOST_DETOUR, _RIVAL_DETOUR = 3.0, 6.0
_CLEAR_LEAD = 1.5
_DEEPEST_DB, _SIZE_PER_COST = 30, 8
_NEAR_BEST = 1.0
_NARROW_MS = 65
# The pauses that are expected must be this much longer than all the others.
_DISTINCT = 1.4
_LENGTH_SHARE, _LENGTH_SLACK_MS = 0.25, 120
_OTHER_PAUSE_MS = 1000
_BREATH_MS = 100


def by_timings(sound: Sound, timings: Timings, gap: Gap) -> Window:
    early, late = sorted((timings.ends[gap.start - 1], timings.starts[gap.stop]))
    if not sound.may_be_speech and early < late:
        return early, late
    return early - _EARLIER_MS, late + _LATER_MS


def has_one_dip(sound: Sound, window: Window) -> bool:
    """As a gap between spoken sentences does. With none or several, the timings have drifted."""
    start, end = window
    dips = [dip for dip in sound.quiet_stretches(_DIP_DB) if dip[0] < end and dip[1] > start]
    return bool(dips) and sum(after[0] - before[1] for before, after in pairwise(dips)) < _BREATH_MS


def by_alignment(sound: Sound, alignment: Alignment, plain: str, gap: Gap) -> Window | None:
    """After punctuation, that is the one dip that fits the gap clearly better than any other."""
    columns = alignment.columns_of(gap.start, gap.stop)
    costs = alignment.detours_to(range(columns.start, max(columns.stop, columns.start + 1)))
    times = alignment.take.times
    if not ends_a_clause(plain, gap):
        return _if_narrow(sound, times[costs < _NEAR_BEST].tolist())
    scored = []
    for start, end in sound.quiet_stretches(_DIP_DB):
        first, last = np.searchsorted(times, [start - 10, end + 11])
        if (cost := costs[first:last].min(initial=np.inf)) < _RIVAL_DETOUR:
            # A long, deep dip is more likely a pause than the closing of the mouth for a consonant.
            size = np.minimum(_DIP_DB - sound.between(start, end), _DEEPEST_DB).sum()
            scored.append((cost - np.sqrt(size / _SIZE_PER_COST), cost, (start, end)))
    if not scored:
        return None
    (score, cost, dip), *others = sorted(scored)
    is_clear = cost < _MOST_DETOUR and all(each[0] > score + _CLEAR_LEAD for each in others)
    return dip if is_clear and _is_a_pause(sound, dip, is_expected=is_full_stop(plain, gap)) else None


def _is_a_pause(sound: Sound, dip: Window, *, is_expected: bool) -> bool:
    """A voice may read straight through a comma or an ellipsis, and then the nearest dip is a consonant's."""
    length = dip[1] - dip[0]
    if is_expected:
        return length >= _SHORTEST_DIP_MS
    return length >= (_SURE_DEEP_MS if sound.between(*dip).min() < _DEEP_DB else _SURE_MS)


def _if_narrow(sound: Sound, likely: list[int]) -> Window | None:
    """Words run together, so there may be no dip. The likely moments must have little speech among them."""
    if not likely or (sound.between(likely[0], likely[-1]) > _DIP_DB).sum() * sound.frame_ms > _NARROW_MS:
        return None
    return likely[0] - 20, likely[-1] + 10


def by_pauses(sound: Sound, plain: str, language: str | None, wanted: Sequence[Gap]) -> list[Window | None]:
    """For audio that cannot be aligned. A voice may pause after sentences, after clauses or after words.

    If it does one of those, it has just so many long pauses, each about where the text would put it.
    """
    everywhere = sorted({*gaps(plain), *wanted})
    clauses = [gap for gap in everywhere if ends_a_clause(plain, gap)]
    sentences = [gap for gap in clauses if ends_a_sentence(plain, gap)]
    for expected in (everywhere, clauses, sentences, list(wanted)):
        pauses = _longest(sound.pauses, len(expected))
        if not pauses or not _are_in_place(sound, plain, language, expected, pauses):
            continue
        found = dict(zip(expected, pauses, strict=True))
        if sound.may_be_speech:
            # A real voice can pause longer at a comma than at the full stop that is next to it.
            starts = estimate_timings(plain, language, sound.speech_start, sound.speech_end).starts
            others = [starts[gap.start] for gap in clauses if gap not in found]
            found = {
                gap: pause
                for gap, pause in found.items()
                if all(abs(other - starts[gap.start]) > _OTHER_PAUSE_MS for other in others)
            }
        return [found.get(gap) for gap in wanted]
    return [None] * len(wanted)


def _longest(pauses: list[Window], count: int) -> list[Window]:
    """In order of time. Empty unless exactly `count` of them stand out."""
    ranked = sorted(pauses, key=lambda pause: pause[0] - pause[1])
    lengths = [end - start for start, end in ranked] + [0]
    stand_out = 0 < count <= len(pauses) and lengths[count - 1] >= _DISTINCT * lengths[count]
    return sorted(ranked[:count]) if stand_out else []


def _are_in_place(
    sound: Sound, plain: str, language: str | None, expected: list[Gap], pauses: list[Window]
) -> bool:
    """Whether the stretches between the pauses are in proportion to their texts, by any one measure."""
    edges = [sound.speech_start, *(time for pause in pauses for time in pause), sound.speech_end]
    lengths = np.diff(edges)[::2]
    texts = [plain[start:end] for start, end in pairwise([0, *(gap.stop for gap in expected), len(plain)])]
    sizes = [sizes_of(text, language) for text in texts]
    for measure in sizes[0]:
        shares = np.array([each[measure] for each in sizes])
        predicted = shares * lengths.sum() / shares.sum()
        if (np.abs(lengths - predicted) <= predicted * _LENGTH_SHARE + _LENGTH_SLACK_MS).all():
            return True
    return False
