"""Cutting a take into clips.

Each `by_` function finds the interval of time in which a gap between two words lies, or `None` if in doubt.
`cut` then cuts at the quietest moment of each interval.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sayonce.alignment.aligner import Alignment
from sayonce.alignment.sound import SILENT_DB, Sound
from sayonce.alignment.words import WordGap, ends_a_clause, ends_a_sentence, gaps, is_full_stop, sizes_of
from sayonce.audio.clip import Clip
from sayonce.audio.join import FADE_MS, fade_in
from sayonce.audio.levels import is_silent, sample_count
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.durations import estimate_timings, plausible_ms
from sayonce_edge.timings import Timings

Interval = tuple[int, int]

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

# Moments within 3 dB of the quietest, or under the last bit of a sample, are as quiet as it is.
_AS_QUIET = 2


def by_timings(sound: Sound, timings: Timings, gap: WordGap) -> Interval:
    early, late = sorted((timings.ends[gap.start - 1], timings.starts[gap.stop]))
    if not sound.may_be_speech and early < late:
        return early, late
    return early - _EARLIER_MS, late + _LATER_MS


def has_one_dip(sound: Sound, window: Interval) -> bool:
    """As a gap between spoken sentences does. With none or several, the timings have drifted."""
    start, end = window
    dips = [dip for dip in sound.quiet_stretches(_DIP_DB) if dip[0] < end and dip[1] > start]
    return bool(dips) and sum(after[0] - before[1] for before, after in pairwise(dips)) < _BREATH_MS


def by_alignment(sound: Sound, alignment: Alignment, plain: str, gap: WordGap) -> Interval | None:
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


def _is_a_pause(sound: Sound, dip: Interval, *, is_expected: bool) -> bool:
    """A voice may read straight through a comma or an ellipsis, and then the nearest dip is a consonant's."""
    length = dip[1] - dip[0]
    if is_expected:
        return length >= _SHORTEST_DIP_MS
    return length >= (_SURE_DEEP_MS if sound.between(*dip).min() < _DEEP_DB else _SURE_MS)


def _if_narrow(sound: Sound, likely: list[int]) -> Interval | None:
    """Words run together, so there may be no dip. The likely moments must have little speech among them."""
    if not likely or (sound.between(likely[0], likely[-1]) > _DIP_DB).sum() * sound.frame_ms > _NARROW_MS:
        return None
    return likely[0] - 20, likely[-1] + 10


def by_pauses(
    sound: Sound, plain: str, language: str | None, wanted: Sequence[WordGap]
) -> list[Interval | None]:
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


def _longest(pauses: list[Interval], count: int) -> list[Interval]:
    """In order of time. Empty unless exactly `count` of them stand out."""
    ranked = sorted(pauses, key=lambda pause: pause[0] - pause[1])
    lengths = [end - start for start, end in ranked] + [0]
    stand_out = 0 < count <= len(pauses) and lengths[count - 1] >= _DISTINCT * lengths[count]
    return sorted(ranked[:count]) if stand_out else []


def _are_in_place(
    sound: Sound, plain: str, language: str | None, expected: list[WordGap], pauses: list[Interval]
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


def cut(
    sound: Sound,
    timings: Timings,
    spans: Sequence[tuple[int, int]],
    windows: Sequence[Interval | None],
    params: VoiceParams,
) -> list[Clip | None]:
    """`windows` has one entry for each gap between spans. A clip needs the windows on both its sides."""
    points = [_quietest(sound, window) if window else None for window in windows]
    edges = pairwise([0, *points, len(sound.samples)])
    return [
        None if start is None or end is None else _clip(sound, timings, slice(*span), start, end, params)
        for span, (start, end) in zip(spans, edges, strict=True)
    ]


def _quietest(sound: Sound, window: Interval) -> int:
    """In a stretch of even silence this is the middle, so that each clip gets half."""
    half = sample_count(FADE_MS, sound.rate)
    start, end = (min(max(sample_count(time, sound.rate), 0), len(sound.samples)) for time in window)
    if end - start <= 2 * half:
        return (start + end) // 2
    sums = np.cumsum(sound.samples[start:end].astype(np.int64) ** 2)
    powers = (sums[2 * half :] - sums[: -2 * half]) / (2 * half)
    quiet = np.flatnonzero(powers <= powers.min() * _AS_QUIET + 1)
    return start + half + int(quiet[len(quiet) // 2])


def _clip(
    sound: Sound, timings: Timings, span: slice, start: int, end: int, params: VoiceParams
) -> Clip | None:
    rate = sound.rate
    length = (end - start) * 1000 // rate
    its = timings[span].moved(-(start * 1000 // rate), 0, length)
    if (start, end) == (0, len(sound.samples)):
        return Clip(sound.pcm, rate, its)
    shortest, longest = plausible_ms(its.text, params.language, params.speed)
    if not max(shortest, 4 * FADE_MS) <= length <= longest:
        return None
    samples, fade = sound.samples[start:end], sample_count(FADE_MS, rate) - 1
    if start and not _is_silent_at(sound, start):
        samples = fade_in(samples, 0, fade)
    if end < len(sound.samples) and not _is_silent_at(sound, end):
        samples = fade_in(samples[::-1], 0, fade)[::-1]
    return None if is_silent(pcm := samples.tobytes(), rate) else Clip(pcm, rate, its)


def _is_silent_at(sound: Sound, sample: int) -> bool:
    time = sample * 1000 // sound.rate
    return bool(sound.between(time - FADE_MS, time + FADE_MS).max() <= SILENT_DB)
