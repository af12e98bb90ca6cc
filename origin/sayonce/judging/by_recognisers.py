"""Telling a voice's faults from a recogniser's mistakes.

On good takes a recogniser often hears another word of the same shape: "fight" for "flight". It seldom loses
or adds a syllable, and two recognisers seldom do so in the same place.
"""

import calendar
from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Levenshtein

from sayonce.judging.judgement import BAD, DOUBTFUL, Fault, Finding
from sayonce.listening.read_back import Difference
from sayonce.listening.sounds import VOWEL, sounds_of
from sayonce_edge.text.numbers import is_number_word

_DATE_WORDS = {name.lower() for name in (*calendar.day_name, *calendar.month_name[1:])}
_SLIGHT = 0.5
_SOME_SUPPORT = 0.8
_SHORT_TEXT_WORDS = 2


class Slip:
    """A difference, measured in sounds."""

    def __init__(self, difference: Difference, language: str) -> None:
        self.difference = difference
        self.expected, self.heard = (
            "".join(sounds_of(word, language) for word in words)
            for words in (difference.expected, difference.heard)
        )
        self.distance = Levenshtein.distance(self.expected, self.heard)
        self.is_whole_words = not (difference.expected and difference.heard)
        self.is_name = any(
            each[0].isupper() and len(each) > 1 and not _is_fact(each.lower())
            for each in difference.written[difference.first < 0 :]
        )
        self.changes_a_fact = not self.is_whole_words and all(
            all(map(_is_fact, words)) for words in (difference.expected, difference.heard)
        )
        self.fault = self._fault()

    def _fault(self) -> Fault | None:
        """`None` for what mishearing explains."""
        more = len(self.heard) - len(self.expected)
        syllables = self.heard.count(VOWEL) - self.expected.count(VOWEL)
        # Nobody can tell from its spelling just how a name is said.
        sounds, beats = (4, 2) if self.is_name else (2, 1)
        if self.is_whole_words or (abs(more) >= sounds and syllables * more >= beats * abs(more)):
            return Fault.EXTRA if more > 0 else Fault.CUT if self.difference.is_at_end else Fault.MISSING
        if self.difference.is_at_end and more <= -2 and self.distance == -more and not self.is_name:
            return Fault.CUT
        is_far = self.distance >= max(2 * sounds - 1, len(self.expected) / 2)
        return Fault.CHANGED if is_far or self.changes_a_fact else None

    def is_near(self, other: "Slip") -> bool:
        """A repeat may be placed before or after the words that it repeats."""
        one, two = self.difference, other.difference
        reach = len(one.heard) if self.fault is Fault.EXTRA else 0
        return one.first - reach < two.last and two.first < one.last + reach

    def finding(self, weight: float) -> Finding:
        written, heard = " ".join(self.difference.written), " ".join(self.difference.heard)
        detail = (
            f'"{written}" was heard as "{heard}"'
            if written and heard
            else f'"{written}" was not heard'
            if written
            else f'"{heard}" is not in the text'
        )
        size = min(self.distance, 60) / 10 if weight >= BAD else min(self.distance, 40) / 100
        return Finding(self.fault or Fault.CHANGED, weight + size, detail)


def by_two(
    first: Sequence[Slip], second: Sequence[Slip], aligner: Sequence[Finding], words: int
) -> Iterator[Finding]:
    """`first` is wav2vec 2.0's, which writes what is said. `second` is Whisper's, which may mend it."""
    for slip in first:
        if slip.fault:
            near = [each for each in second if slip.is_near(each)]
            weight = _weight(slip, near, _support(aligner, slip.fault))
            if words <= _SHORT_TEXT_WORDS:
                weight = _weight_in_a_short_text(slip, near, aligner)
            yield slip.finding(weight)


def by_one(slips: Sequence[Slip], aligner: Sequence[Finding], words: int) -> Iterator[Finding]:
    """Whisper's slips, in a language where only the aligner can second them."""
    worst = max(each.weight for each in aligner)
    for slip in slips:
        if slip.fault:
            is_backed = _support(aligner, slip.fault) >= BAD or (worst >= DOUBTFUL and slip.distance >= 8)
            weight = BAD if is_backed else DOUBTFUL if slip.distance >= 8 or worst >= DOUBTFUL else _SLIGHT
            yield slip.finding(min(weight, DOUBTFUL) if words <= _SHORT_TEXT_WORDS else weight)
    if words > _SHORT_TEXT_WORDS:  # Whisper skips a repeat, and finishes a sentence that was cut.
        yield from (each for each in aligner if each.fault is not Fault.CHANGED and each.weight >= BAD + 1)


def _weight(slip: Slip, near: Sequence[Slip], support: float) -> float:
    if slip.fault is Fault.CHANGED:
        agreeing = [each for each in near if each.fault]
        if slip.changes_a_fact:
            return BAD if any(each.difference.heard == slip.difference.heard for each in near) else _SLIGHT
        if any(min(each.distance, slip.distance) >= 8 for each in agreeing):
            return BAD
        is_same = any(2 * Levenshtein.distance(each.heard, slip.heard) < slip.distance for each in agreeing)
        return BAD if is_same else _SLIGHT
    if any(each.fault is slip.fault or (each.fault and slip.distance >= 8) for each in near):
        return BAD
    if slip.is_whole_words:
        is_dropped = slip.fault is not Fault.EXTRA and bool(near)
        is_seconded = support >= _SOME_SUPPORT or slip.distance >= 5 or is_dropped
    else:
        is_seconded = support >= BAD and bool(near or slip.fault is Fault.CUT or slip.distance >= 5)
    return BAD if is_seconded else _SLIGHT


def _weight_in_a_short_text(slip: Slip, near: Sequence[Slip], aligner: Sequence[Finding]) -> float:
    """With no words around it, both recognisers often mishear a word, and wav2vec 2.0 may hear nothing."""
    faulty = [each for each in near if each.fault]
    is_alike = max(each.weight for each in aligner) < DOUBTFUL
    if not faulty:
        return BAD if slip.fault is Fault.EXTRA and slip.is_whole_words and not is_alike else _SLIGHT
    is_same = any(each.difference.heard == slip.difference.heard != () for each in faulty)
    is_far = any(min(each.distance, slip.distance) >= 8 for each in faulty)
    if (is_same and (slip.changes_a_fact or not is_alike)) or (is_far and not slip.is_name):
        return BAD
    return DOUBTFUL


def _support(aligner: Sequence[Finding], fault: Fault) -> float:
    alike = {Fault.MISSING, Fault.CUT} if fault in (Fault.MISSING, Fault.CUT) else {fault}
    return max((each.weight for each in aligner if each.fault in alike), default=0)


def _is_fact(word: str) -> bool:
    """One letter's change in these is another amount or another day."""
    return word in _DATE_WORDS or is_number_word(word) or word in ("yes", "no")
