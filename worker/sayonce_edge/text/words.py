"""Raw text, in any chunks, as the repaired words that the splitter judges.

Every decision to cut is made on these words. That is why chunking cannot move a cut, and why texts that
repair alike are cut alike.
"""

import re
from enum import Enum, IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

from sayonce_edge.text.abbreviations import SENTENCE_OPENERS
from sayonce_edge.text.characters import (
    CELL_END,
    DEVANAGARI,
    HAN,
    HIDDEN,
    INVISIBLES,
    JOINERS,
    LINE_BREAKS,
    SPACES,
    ZERO_WIDTH_SPACE,
)
from sayonce_edge.text.repair import repair

UNSPACED_STOPS = "。！？｡।॥"
OTHER_STOPS = "؟۔։።။។"
"""Arabic, Urdu, Armenian, Ethiopic, Burmese and Khmer."""
UNSPACED_PAUSES = "，；："
OPENERS = "([{“‘«„（「『《【¿¡"
CLOSERS = ")]}”’»）」』》】"
FINAL_VERB = (
    "है|हैं|हूँ|हूं|था|थी|थे|थीं|गया|गई|गए|करें|नहीं|धन्यवाद|आहे|आहेत|आहात|नाही|करा|झाले|झाली|झाला"
    f"|[{DEVANAGARI}]+(?:िए|िये|इए|ेगा|ेगी|ेंगे|एगा|एगी|एंगे|एँगे)"
)
"""A regular expression for Hindi and Marathi words that end a sentence and are short for nothing."""

# Two sentences with no space between them, as when a model resumes after a tool call. Amazon.In is a site.
_OPENER = "|".join(sorted(SENTENCE_OPENERS - {"In", "A"}))
_RUN_TOGETHER = re.compile(
    f"[a-z][a-z'’]*[a-z][.?!](?=(?:{_OPENER})(?:['’][a-z]{{1,2}})?[,.?!]?\\Z)"
    f"|(?:{FINAL_VERB})[.?!](?=[{DEVANAGARI}]{{2,}}[,.?!]?\\Z)"
)

# Repair is quadratic in a run of marks, and text that arrives in chunks was never screened as a whole.
_LONGEST_WORD = 96


class Spacing(IntEnum):
    NONE = auto()
    SPACE = auto()
    LINE = auto()
    BLANK_LINE = auto()


class Word(NamedTuple):
    text: str
    """Repaired, never empty, with the punctuation that touches it. Each Han character is a word."""
    start: int
    """Its offset in the raw text, or that of the hidden marks that open it."""
    gap: Spacing
    """What comes before it."""
    spaced: bool
    """Whether a space, a line break or the end of the text follows."""


class _Kind(Enum):
    SPACE = auto()
    LINE_BREAK = auto()
    INVISIBLE = auto()
    JOINER = auto()
    HAN = auto()
    OPENER = auto()
    STOP = auto()
    TRAILER = auto()
    OTHER = auto()


_KINDS = re.compile(
    f"(?P<SPACE>[{SPACES}{CELL_END}])|(?P<LINE_BREAK>[{LINE_BREAKS}])|(?P<INVISIBLE>[{INVISIBLES}])"
    f"|(?P<JOINER>[{JOINERS}{ZERO_WIDTH_SPACE}])|(?P<HAN>[{HAN}])|(?P<OPENER>[{re.escape(OPENERS)}])"
    f"|(?P<STOP>[{UNSPACED_STOPS}{UNSPACED_PAUSES}])|(?P<TRAILER>[{re.escape(CLOSERS)}\"'.?!…|])"
)


@lru_cache(maxsize=8192)
def _kind(character: str) -> _Kind:
    found = _KINDS.match(character)
    return _Kind[found.lastgroup] if found and found.lastgroup else _Kind.OTHER


class WordReader:
    def __init__(self, language: str | None) -> None:
        self._language = language
        self._offset = 0
        self._words: list[Word] = []
        self._characters: list[str] = []
        self._start = 0
        self._visible = 0
        self._only_openers = True
        self._stopped = False
        self._address = False
        self._gap = Spacing.NONE
        self._after_return = False
        self._hidden_from: int | None = None
        self._after_stop: tuple[int, int] | None = None
        """Where the word goes on after its first `.`, `?` or `!`: in its characters, and in the raw text."""

    def feed(self, text: str) -> list[Word]:
        """The words that `text` completes."""
        for offset, character in enumerate(text, self._offset):
            kind = _kind(character)
            if kind is _Kind.SPACE or kind is _Kind.LINE_BREAK:
                self._end_word(spaced=True)
                self._widen_gap(character, kind)
                self._hidden_from = None
            elif kind is _Kind.JOINER:
                if self._characters:
                    self._characters.append(character)
            elif kind is not _Kind.INVISIBLE:
                self._add(character, kind, offset)
            elif character == HIDDEN and self._hidden_from is None and not self._characters:
                self._hidden_from = offset
        self._offset += len(text)
        words, self._words = self._words, []
        return self._repaired(words) if words else []

    def finish(self) -> list[Word]:
        """The last word, if the text does not end in space."""
        return self.feed(" ")

    def _repaired(self, words: list[Word]) -> list[Word]:
        """One call for all the words, with a tilde between them so that none is repaired by its neighbour."""
        joined = " ~ ".join([word.text for word in words])
        if (repaired := repair(joined, self._language)) == joined:
            return words
        return [word._replace(text=text) for word, text in zip(words, repaired.split(" ")[::2], strict=True)]

    def _add(self, character: str, kind: _Kind, offset: int) -> None:
        if (
            (self._stopped and kind is not _Kind.STOP and kind is not _Kind.TRAILER)
            or (kind is _Kind.HAN and not self._only_openers and not self._address)
            or self._visible == _LONGEST_WORD
        ):
            self._end_word(spaced=False)
        if not self._characters:
            self._start = offset if self._hidden_from is None else self._hidden_from
            self._hidden_from = None
        elif self._characters[-1] in ".?!" and self._after_stop is None:
            self._after_stop = len(self._characters), offset
        self._characters.append(character)
        self._visible += 1
        self._only_openers &= kind is _Kind.OPENER
        self._stopped |= kind is _Kind.STOP
        self._address |= character == "/"
        self._after_return = False

    def _end_word(self, *, spaced: bool) -> None:
        if not self._characters:
            return
        word = Word("".join(self._characters), self._start, self._gap, spaced)
        if self._after_stop and _RUN_TOGETHER.match(repair(word.text, self._language)):
            at, offset = self._after_stop
            self._words.append(word._replace(text=word.text[:at], spaced=True))
            word = Word(word.text[at:], offset, Spacing.SPACE, spaced)
        self._words.append(word)
        self._after_stop = None
        self._characters.clear()
        self._visible = 0
        self._only_openers = True
        self._stopped = self._address = False
        self._gap = Spacing.NONE

    def _widen_gap(self, character: str, kind: _Kind) -> None:
        if kind is _Kind.SPACE:
            self._gap = max(self._gap, Spacing.SPACE)
        elif not (character == "\n" and self._after_return):
            self._gap = Spacing.LINE if self._gap < Spacing.LINE else Spacing.BLANK_LINE
        self._after_return = character == "\r"
