"""Whether a take has all of its words, when the engine's timings do not settle it."""

import math
from bisect import bisect_right
from statistics import median

from sayonce.alignment.aligner import Alignment
from sayonce.alignment.history import History, Sample
from sayonce.alignment.sound import Sound
from sayonce.alignment.words import is_letter, last_word
from sayonce_edge.timings import Timings

# Before a voice has any history, a take must last this share of a normal time. Half would not.
_FASTEST_SHARE = 0.7
_WITH_PAUSES = 1.25
# Digits and Chinese take far longer than this in real speech, but not from a simulated provider.
_MOST_MS_PER_CHARACTER = 52
# Voices draw out or swallow their last sound, so a whole take can seem to stop this many frames early.
_FEWEST_SLACK_FRAMES, _MOST_SLACK_FRAMES = 3, 9
# Doubt is `Alignment.early_ending`, plus the standard deviations by which a take is short for its voice,
# plus something for its ending. The last two decide for short texts, where the first is near zero.
_IN_DOUBT = 3.0
_UNKNOWN_DEVIATIONS, _MOST_DEVIATIONS = 2.2, 5
_FOR_ABRUPT_ENDING, _FOR_UNUSUAL_ENDING = 1, 3
_LEAST_SPREAD, _LEAST_SPREAD_MS = 0.06, 30
_SURELY_WHOLE = -2.0
_LEAST_LATE, _MOST_LATE = 1.04, 1.2


def whole_by_alignment(alignment: Alignment, sample: Sample, history: History, last_span: range) -> bool:
    """`last_span` is the reference's frames for the last clip."""
    slack = min(len(alignment.reference) // 10, len(last_span) // 3, _MOST_SLACK_FRAMES)
    doubt = alignment.early_ending(max(slack, _FEWEST_SLACK_FRAMES))
    deviations = _UNKNOWN_DEVIATIONS
    if len(history) >= 3:
        shortfalls = history.shortfalls(sample)
        least = max(_LEAST_SPREAD, _LEAST_SPREAD_MS / sample.speaking_time)
        deviations = median(each.amount / max(each.spread, least) for each in shortfalls)
    doubt += min(max(deviations, -1), _MOST_DEVIATIONS)
    if sample.ends_abruptly:
        doubt += _FOR_UNUSUAL_ENDING if history.fades_out else _FOR_ABRUPT_ENDING
    return doubt < _IN_DOUBT


def whole_by_length(sample: Sample, history: History, speed: float | None) -> bool:
    if not history:
        normal = min(
            sample.sizes["table"] * _WITH_PAUSES, sample.sizes["characters"] * _MOST_MS_PER_CHARACTER
        )
        return sample.speaking_time >= _FASTEST_SHARE * normal / max(speed or 1, 1)
    is_cut_off = sample.ends_abruptly and history.fades_out
    if is_cut_off and all(each.amount > 0.02 for each in history.shortfalls(sample)):
        return False
    return not history.is_short(sample)


def has_last_word(
    sound: Sound, plain: str, given: Timings, alignment: Alignment | None, sample: Sample, history: History
) -> bool:
    """For timings that stop too soon or run on too long. That is evidence of a cut, so this needs proof."""
    word = last_word(plain)
    runs_on = len(given.text) >= word.stop
    if alignment:
        slack = min(len(alignment.columns_of(word.start, len(plain))) // 3, _MOST_SLACK_FRAMES)
        ending = alignment.early_ending(max(slack, 2))
        if runs_on:
            return ending < 1 and _is_only_late(sound, given, alignment.timings(sound), word)
        return ending < _SURELY_WHOLE and not sample.ends_abruptly
    half_the_word = -math.log1p(-len(word) / len(plain) / 2)
    if len(history) >= 2 and all(
        abs(each.amount) + 3 * each.spread < half_the_word for each in history.shortfalls(sample)
    ):
        return True
    if runs_on:
        return _pauses_are_late(sound, plain, given, word)
    # The rate of the timed part says when the last word should end.
    per_character = (given.ends[-1] - sound.speech_start) / len(given.text)
    return sound.speech_end - sound.speech_start >= per_character * (word.stop - 0.5)


def _is_only_late(sound: Sound, given: Timings, aligned: Timings, word: range) -> bool:
    """Late timings are late all along. Those of a take that was cut are right until its audio stops."""
    half = word.stop // 2
    if not half:
        return False
    # Over stretches of the text, so that a constant delay in either set of timings does not count.
    lateness = median(
        (given.starts[at + half] - given.starts[at]) / max(aligned.starts[at + half] - aligned.starts[at], 1)
        for at in range(word.stop - half)
    )
    start, end = given.starts[word[0]], given.ends[word[-1]]
    return lateness > _LEAST_LATE and sound.speech_end * min(lateness, _MOST_LATE) > (start + 2 * end) / 3


def _pauses_are_late(sound: Sound, plain: str, given: Timings, word: range) -> bool:
    """Whether the pauses fall between words once the timings are shrunk to fit, but not as given."""

    def in_words(lateness: float) -> int:
        middles = ((start + end) / 2 * lateness for start, end in sound.pauses)
        return sum(is_letter(plain[max(bisect_right(given.starts, middle) - 1, 0)]) for middle in middles)

    # The sound may stop with the last letter, or go on through the punctuation after it.
    fits = (end / sound.speech_end for end in (given.ends[word[-1]], given.ends[-1]))
    return 0 < len(sound.pauses) <= 2 * in_words(1) and not min(map(in_words, fits))
