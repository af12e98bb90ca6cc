"""Whether a take has all of its words, when the engine's timings do not settle it."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median

from sayonce.alignment.aligner import Alignment
from sayonce.alignment.sound import Sound
from sayonce.alignment.words import is_letter, last_word
from sayonce_edge.timings import Timings

_REMEMBERED = 40
# After this many different texts in a row were too short, it is the voice that is fast. A voice that has
# been heard at another rate needs far more, or an outage that cut every take short would become its norm.
_DOUBTS_WHEN_NEW = 10
_DOUBTS_WHEN_KNOWN = 200
_SLACK_MS = 100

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


@dataclass(frozen=True, slots=True)
class TakeStats:
    sizes: Mapping[str, int]
    """From `sizes_of`."""
    speaking_time: int
    ends_abruptly: bool


@dataclass(frozen=True, slots=True)
class Shortfall:
    """Logarithms of ratios, so 0.1 is about 10%."""

    amount: float
    """How much shorter than usual a take is."""
    spread: float
    """The standard deviation of that among the voice's takes."""


class VoiceHistory:
    def __init__(self) -> None:
        self._whole: deque[TakeStats] = deque(maxlen=_REMEMBERED)
        self._short: deque[TakeStats] = deque(maxlen=_DOUBTS_WHEN_KNOWN)

    def __len__(self) -> int:
        return len(self._whole)

    def add_whole(self, stats: TakeStats) -> None:
        self._short.clear()
        if all(each.sizes != stats.sizes for each in self._whole):
            self._whole.append(stats)

    def add_short(self, stats: TakeStats) -> None:
        """For a take with nothing against it but its length or its ending."""
        if all(each.sizes != stats.sizes for each in self._short):
            self._short.append(stats)
        if len(self._short) >= (_DOUBTS_WHEN_KNOWN if self._whole else _DOUBTS_WHEN_NEW):
            self._whole.extend(self._short)
            self._short.clear()

    def shortfalls(self, stats: TakeStats) -> list[Shortfall]:
        """By the measure that predicts this voice best, and by any that it is too soon to rule out."""
        found = []
        for name, size in stats.sizes.items():
            rates = [
                math.log(one.speaking_time / one.sizes[name]) for one in self._whole if name in one.sizes
            ]
            if rates and 2 * len(rates) >= len(self):
                usual = median(rates)
                deviations = sorted(abs(rate - usual) for rate in rates)
                # Two thirds of a normal distribution lie within one standard deviation.
                spread = deviations[len(rates) * 2 // 3]
                found.append(Shortfall(usual - math.log(stats.speaking_time / size), spread))
        best = min((each.spread for each in found), default=0)
        return [each for each in found if each.spread <= best * (1 + 3 / len(self)) + 0.02 / len(self)]

    def is_short(self, stats: TakeStats) -> bool:
        """Whether it is too short for this voice. There must be some history."""
        count = len(self)
        slack = 0.03 + 0.15 / count + math.log1p(_SLACK_MS / stats.speaking_time)
        return all(
            each.amount > max((2.3 + 3 / count) * each.spread, slack) for each in self.shortfalls(stats)
        )

    @property
    def fades_out(self) -> bool:
        """Whether the voice is known not to stop at full level."""
        return len(self) >= 3 and sum(each.ends_abruptly for each in self._whole) <= len(self) // 10


def whole_by_alignment(
    alignment: Alignment, stats: TakeStats, history: VoiceHistory, last_span: range
) -> bool:
    """`last_span` is the reference's frames for the last clip."""
    slack = min(len(alignment.reference) // 10, len(last_span) // 3, _MOST_SLACK_FRAMES)
    doubt = alignment.early_ending(max(slack, _FEWEST_SLACK_FRAMES))
    deviations = _UNKNOWN_DEVIATIONS
    if len(history) >= 3:
        shortfalls = history.shortfalls(stats)
        least = max(_LEAST_SPREAD, _LEAST_SPREAD_MS / stats.speaking_time)
        deviations = median(each.amount / max(each.spread, least) for each in shortfalls)
    doubt += min(max(deviations, -1), _MOST_DEVIATIONS)
    if stats.ends_abruptly:
        doubt += _FOR_UNUSUAL_ENDING if history.fades_out else _FOR_ABRUPT_ENDING
    return doubt < _IN_DOUBT


def whole_by_length(stats: TakeStats, history: VoiceHistory, speed: float | None) -> bool:
    if not history:
        normal = min(stats.sizes["table"] * _WITH_PAUSES, stats.sizes["characters"] * _MOST_MS_PER_CHARACTER)
        return stats.speaking_time >= _FASTEST_SHARE * normal / max(speed or 1, 1)
    is_cut_off = stats.ends_abruptly and history.fades_out
    if is_cut_off and all(each.amount > 0.02 for each in history.shortfalls(stats)):
        return False
    return not history.is_short(stats)


def has_last_word(
    sound: Sound,
    plain: str,
    given: Timings,
    alignment: Alignment | None,
    stats: TakeStats,
    history: VoiceHistory,
) -> bool:
    """For timings that stop too soon or run on too long. That is evidence of a cut, so this needs proof."""
    word = last_word(plain)
    runs_on = len(given.text) >= word.stop
    if alignment:
        slack = min(len(alignment.columns_of(word.start, len(plain))) // 3, _MOST_SLACK_FRAMES)
        ending = alignment.early_ending(max(slack, 2))
        if runs_on:
            return ending < 1 and _is_only_late(sound, given, alignment.timings(sound), word)
        return ending < _SURELY_WHOLE and not stats.ends_abruptly
    half_the_word = -math.log1p(-len(word) / len(plain) / 2)
    if len(history) >= 2 and all(
        abs(each.amount) + 3 * each.spread < half_the_word for each in history.shortfalls(stats)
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
