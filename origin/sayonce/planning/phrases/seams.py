"""Where a sentence may be cut between two words, and which words may be in no phrase."""

import re
from collections.abc import Collection, Sequence
from enum import Enum, auto
from itertools import pairwise

from sayonce.planning.cuts import Slot, SourceWord
from sayonce_edge.text.personal import Personal, findings, plain


class Seam(Enum):
    NONE = auto()
    WORDS = auto()
    """The speech runs on here, so a join can be heard."""
    PAUSE = auto()
    """A clause or the sentence ends here."""


# Each of these is said as one word with its neighbour, and "the" changes with the sound that follows it.
_LEANS_FORWARD = re.compile("an?|the|mrs?|ms|dr|st|श्री|श्रीमती", re.IGNORECASE)
_LEANS_BACK = re.compile("क[ाीेो]|ने|से|में|पर|तक|ही|भी|जी|वाल[ाीे]|ला|ना|च[ाीे]|च्या|मध्ये|साठी|कडे")
_ENDS_IN_LETTER = re.compile(r"[^\W\d_]\Z|[\u0900-\u0963]\Z")


def seams(words: Sequence[SourceWord], numbers: Sequence[Slot], pauses: Collection[int]) -> list[Seam]:
    """One for each place between two words. `pauses` has the index of each word that starts a clause."""
    # An engine reads a number by the words beside it: "March 5" is not "March" and "5".
    by_numbers = {at for slot in numbers for at in range(slot.first, slot.end + 1)}
    in_numbers = {at for slot in numbers for at in range(slot.first + 1, slot.end)}

    def seam(at: int, before: SourceWord, after: SourceWord) -> Seam:
        if at in in_numbers or not after.may_start:
            return Seam.NONE
        if at in pauses:
            return Seam.PAUSE
        is_plain = _ENDS_IN_LETTER.search(before.text) and not (before.after or before.is_han or after.is_han)
        leans = _LEANS_FORWARD.fullmatch(before.text) or _LEANS_BACK.fullmatch(after.text)
        return Seam.WORDS if is_plain and not leans and at not in by_numbers else Seam.NONE

    return [seam(at, *pair) for at, pair in enumerate(pairwise(words), 1)]


def personal_words(text: str, words: Sequence[SourceWord], numbers: Sequence[Slot], reason: str) -> set[int]:
    """In a text that is personal for `reason`: what the test found, every number, and what may be a name."""
    found = list(findings(text))
    # An address that is spelt out has no edges, and a reason that the plain words do not show has no place.
    if reason is Personal.EMAIL or plain(text) != text or reason not in {each.reason for each in found}:
        return set(range(len(words)))
    bounds = pairwise([0, *(word.start for word in words[1:]), len(text)])
    return {at for slot in numbers for at in range(slot.first, slot.end)} | {
        at
        for at, (start, end) in enumerate(bounds)
        if any(each.start < end and start < each.end for each in found) or (at and _may_be_name(words[at]))
    }


def _may_be_name(word: SourceWord) -> bool:
    return word.text[:1].isupper() and word.text.replace("’", "'").partition("'")[0] != "I"
