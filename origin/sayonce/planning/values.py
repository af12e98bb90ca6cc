"""A value that can be composed from words, and the type of a template's slot."""

import re
from dataclasses import dataclass, field

from sayonce.planning.readings import Kind, Reading, read
from sayonce.planning.word_sets import Tune, Word, WordSet, word_set, word_sets
from sayonce_edge.text.characters import DEVANAGARI

SLOT_KINDS = (Kind.NUMBER, Kind.DIGITS, Kind.MONEY, Kind.DATE, Kind.TIME)
COMPOSED = "value"
"""Why a composed value is personal, if nothing else makes it so."""

_SUFFIX = re.compile(f"(?![०-९])[{DEVANAGARI}]+")
# These make an ordinal, which is another word: "2रा" is दुसरा.
_ORDINAL_ENDING = re.compile("(?:[वरथठ][ाीे][ँं]?|ल[ीे])$|[वरऱथठल]्या")


@dataclass(frozen=True, slots=True)
class Composition:
    """How to say one value."""

    reading: Reading = field(repr=False)
    sets: tuple[WordSet, ...]
    """All that a value of its kind may need."""
    closes: bool = False
    """Whether it ends a statement."""

    @property
    def groups(self) -> list[list[Word]]:
        groups = [[Word(word, Tune.CONTINUING) for word in group] for group in self.reading.groups]
        if self.closes:
            groups[-1][-1] = groups[-1][-1]._replace(tune=Tune.CLOSING)
        return groups


@dataclass(frozen=True, slots=True)
class SlotType:
    kind: Kind
    language: str
    suffix: str = ""
    """A postposition that is written as part of the value's word, as in `{n:number}ला`."""

    @classmethod
    def of(cls, kind: Kind, language: str, before: str, after: str) -> "SlotType":
        """For a slot whose own word has these characters on each side of it."""
        if _SUFFIX.fullmatch(after) and not _ORDINAL_ENDING.match(after):
            is_read_with_it = read(f"{before}5{after}", kind, language) is not None  # "5रुपये"
            return cls(kind, language, "" if is_read_with_it else after)
        # With a sign or an ending, a number is another kind of value: "$5", "5%", "5th".
        others = (kind, Kind.MONEY, Kind.MEASURE, Kind.ORDINAL) if kind is Kind.NUMBER else ()
        return cls(
            next((each for each in others if read(f"{before}5{after}", each, language)), kind), language
        )

    @property
    def sets(self) -> tuple[WordSet, ...]:
        sets = word_sets(self.kind, self.language)
        return (*sets, word_set(self.language, [self.suffix])) if sets and self.suffix else sets

    def composition(self, text: str, before: str = "", after: str = "") -> Composition | None:
        """`text` is all that the slot's clip says. `None` if it is not of this type."""
        if not text.endswith(self.suffix):
            return None
        value, after = text.removesuffix(self.suffix), f"{self.suffix} {after}".lstrip()
        if (reading := read(value, self.kind, self.language, before=before, after=after)) is None:
            return None
        if self.suffix:
            reading = Reading((*reading.groups[:-1], (*reading.groups[-1], self.suffix)))
        return Composition(reading, self.sets)
