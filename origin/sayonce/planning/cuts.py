"""Cutting a sentence between its words, into fixed parts and slots. Frozen by the key version."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from sayonce.planning.values import Composition, SlotType
from sayonce_edge.keys.cache_keys import Role
from sayonce_edge.text.abbreviations import Shortening, shortening
from sayonce_edge.text.characters import DIGITS, HAN, LINE_BREAKS, SPACES
from sayonce_edge.text.markup import MarkupReader
from sayonce_edge.text.screen import has_words, speakable
from sayonce_edge.text.tagged import Enclosure
from sayonce_edge.text.words import CLOSERS, OPENERS, UNSPACED_PAUSES, UNSPACED_STOPS

_UNSPACED = f"{UNSPACED_STOPS}{UNSPACED_PAUSES}、"
_CHUNK = re.compile(
    f"[{re.escape(OPENERS)}]{{0,4}}[{HAN}]|[{_UNSPACED}]|[^{SPACES}{LINE_BREAKS}{HAN}{_UNSPACED}]+"
)
# Square brackets make markup, and braces are no punctuation, so both are left on.
_LEADERS = re.sub(r"[\[{]", "", OPENERS) + " \n\"'*_•–—-"
_TRAILERS = re.sub(r"[\]}]", "", CLOSERS) + " \n\"'*_–—-.,;:?!…|" + _UNSPACED
HAS_DIGIT = re.compile(f"[{DIGITS}]")
_HAN = re.compile(f"[{HAN}]")
_MARKUP = re.compile(r"[<\[]")
_CLOSER = re.compile("[)）]")
_STARS_BEFORE = re.compile(r"\*+\Z")
_STARS_AFTER = re.compile(r" ?\*+")
_GRADE = re.compile(r"(?<![A-Za-z])[A-Z]{1,2}\Z")


class SourceWord(NamedTuple):
    """Something to say. Each Han character is a word, and lone punctuation joins the word before it."""

    start: int
    """Its offset in the caller's text."""
    text: str
    """Repaired, without the punctuation around it."""
    after: str
    """The punctuation that follows it."""
    may_start: bool
    """Whether a clip may begin here. None does inside markup, or beside it."""

    @property
    def has_digit(self) -> bool:
        return bool(HAS_DIGIT.search(self.text))

    @property
    def is_han(self) -> bool:
        return bool(_HAN.match(self.text))


class Slot(NamedTuple):
    """The words from `first` up to `end`."""

    first: int
    end: int
    personal: str | None = None
    type: SlotType | None = None
    """For an unlisted value in a typed slot."""
    fits: bool = False
    """Whether its words were seen to be of that type, when a template was chosen."""
    found: tuple[str, Composition] | None = None
    """For a value in free text: its characters, and how to say them."""


@dataclass(frozen=True, slots=True)
class Cut:
    source: str
    role: Role = Role.WHOLE
    personal: str | None = None
    """A reason that its own text may not show."""
    listed: bool = False
    """A value that its template lists, which no test can make personal."""
    slot: Slot | None = None
    """The one slot in it, if that may be composed. `with_compositions` turns this into `composition`."""
    composition: Composition | None = None
    enclosure: Enclosure | None = None
    is_piece: bool = False
    """It was cut at a break, where no rule for text would cut."""


def words_of(sentence: str, repair: Callable[[str], str]) -> list[SourceWord]:
    words: list[SourceWord] = []
    markup = MarkupReader(every_bracket=True)
    beside_markup = False
    for chunk in _CHUNK.finditer(sentence):
        text = repair(chunk[0])
        governed = markup.governing
        is_markup = markup.read(text + " " * sentence[chunk.end() : chunk.end() + 1].isspace())
        if speakable(text):
            _, bare, after = _peeled(text)
            words.append(SourceWord(chunk.start(), bare, after, not (governed or is_markup or beside_markup)))
            beside_markup = False
        elif words:
            words[-1] = words[-1]._replace(after=(words[-1].after + text)[:16])
        beside_markup |= is_markup
    return words


def cut(sentence: str, words: Sequence[SourceWord], slots: Sequence[Slot]) -> list[Cut]:
    """The sources add up to `sentence`. Fixed words that markup ties to a slot become part of it."""
    owners: list[Slot | None] = [None] * len(words)
    for slot in slots:
        owners[slot.first : slot.end] = [slot] * (slot.end - slot.first)
    starts, is_due = [], False
    for at in range(1, len(words)):
        # A cut that markup forbids is made at the first fixed word that allows it.
        is_due = owners[at] != owners[at - 1] or (is_due and owners[at] is None)
        if is_due and words[at].may_start:
            starts.append(at)
            is_due = False
    offsets = pairwise([0, *(words[at].start for at in starts), len(sentence)])
    cuts = []
    for (first, end), (start, stop) in zip(pairwise([0, *starts, len(words)]), offsets, strict=True):
        inside = [slot for slot in owners[first:end] if slot]
        role = Role.WHOLE if not starts else Role.SLOT if inside else Role.PART
        personal = next((slot.personal for slot in inside if slot.personal), None)
        is_one_value = inside and inside[0] is inside[-1] and (inside[0].type or inside[0].found)
        cuts.append(Cut(sentence[start:stop], role, personal, slot=inside[0] if is_one_value else None))
    return cuts


def with_lone_signs(words: Sequence[SourceWord], slots: Sequence[Slot]) -> list[Slot]:
    """The slots, widened so that no fixed part is only signs, as the + in "5 + 3" would be."""

    def are_signs(first: int, end: int) -> bool:
        return first < end and not any(has_words(word.text) for word in words[first:end])

    widened: list[Slot] = []
    for slot in slots:
        if are_signs(widened[-1].end if widened else 0, slot.first):
            slot = slot._replace(first=widened.pop().first if widened else 0)
        widened.append(slot)
    if widened and are_signs(widened[-1].end, len(words)):
        widened[-1] = widened[-1]._replace(end=len(words))
    return widened


def slot_text(repaired: str) -> str:
    """What the engine gets for a slot: the value alone, so that it has one clip wherever it stands.

    The pause for its punctuation is made at the join. Only a question needs a tune of its own.
    """
    if _MARKUP.search(repaired):
        return repaired
    before, bare, after = _peeled(repaired)
    lead, trail = _signs(before, bare, after)
    bare = (before if _CLOSER.search(bare) else lead) + bare + trail
    after = after[len(trail) :]
    is_short_form = shortening(bare.rpartition(" ")[2]) in (Shortening.LEADING, Shortening.TRAILING)
    is_measure = not before and HAS_DIGIT.match(bare[-1:])
    if (after[:1] == "." and is_short_form) or (after[:1] in "'\"" and is_measure):
        bare += after[:1]
    return bare + "?" if "?" in after or "？" in after else bare


def _signs(before: str, bare: str, after: str) -> tuple[str, str]:
    """The marks on each side that are part of the value, as in *123#, -Rs 50 and O-."""
    leading, trailing = _STARS_BEFORE.search(before), _STARS_AFTER.match(after)
    lead, trail = leading[0] if leading else "", trailing[0] if trailing else ""
    if lead == trail:  # emphasis
        lead = trail = ""
    if before.endswith(("-", "–")) and HAS_DIGIT.search(bare):
        lead = before[-1]
    if after.startswith(("-", "–")) and _GRADE.search(bare):
        trail = after[0]
    return lead, trail


def _peeled(text: str) -> tuple[str, str, str]:
    """The punctuation before, the words, and the punctuation after. -5 and 500/- keep their dashes."""
    start, end = len(text) - len(text.lstrip(_LEADERS)), len(text.rstrip(_TRAILERS))
    if start and text[start - 1] in "-–" and not text[start : start + 1].isalpha():
        start -= 1
    if text[end - 1 : end + 1] == "/-":
        end += 1
    return text[:start], text[start:end], text[end:]
