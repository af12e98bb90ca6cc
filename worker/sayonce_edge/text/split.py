"""Cutting a text into the pieces that become clips, whether it comes whole or a character at a time."""

import re
from itertools import pairwise

from sayonce_edge.text.abbreviations import ABBREVIATED
from sayonce_edge.text.boundaries import PUNCTUATION, Junction, WordEnding, is_boundary, list_number
from sayonce_edge.text.characters import LINE_BREAKS, category
from sayonce_edge.text.durations import spoken_ms
from sayonce_edge.text.language import primary
from sayonce_edge.text.markdown import Unmarker
from sayonce_edge.text.markup import MarkupReader
from sayonce_edge.text.screen import has_words, speakable
from sayonce_edge.text.words import (
    OPENERS,
    OTHER_STOPS,
    UNSPACED_PAUSES,
    UNSPACED_STOPS,
    Spacing,
    Word,
    WordReader,
)

SHORTEST_LEFTOVER_MS = 300
"""A piece that does not end in punctuation needs this much speech to stand alone."""

_LEADS_ON = OPENERS + "-–—−•*#"
_LONGEST_ENDING = 128
_MAY_END_PIECE = re.compile(f"[.?!…|{OTHER_STOPS}{UNSPACED_STOPS}{LINE_BREAKS}]")
_MAY_END_CLAUSE = re.compile(f"[,;:\u037e{UNSPACED_PAUSES}]")
# A mark that is never closed must not hold back the rest of a stream.
_LONGEST_ENCLOSURE = 400

_BRACKETS = re.compile(r"(?P<open>(?<![:;-])[(\[{«（「『《【]|[「『《])|[)\]}»）」』》】]")
_ANY_MARK = re.compile(r"[(\[{«（「『《【)\]}»）」』》】\"“”„'‘’]")
# „German“ and “English” quotes disagree on which mark opens, so each one toggles.
_DOUBLE_QUOTE = re.compile('(?P<inches>(?<=[0-9])["”])|["“”„]')
_OPENS_SINGLE = re.compile("[(\\[\"“]*['‘](?!(?:em|til|till|tis|twas|cause|bout|n|[0-9]0s)(?![a-z]))")
_SINGLE_QUOTE = re.compile("['’](?=[^'’]*\\Z)")


def split(text: str, language: str | None, *, clauses: bool = False, markdown: bool = True) -> list[str]:
    """The pieces of a whole text: the same that a `Splitter` gives."""
    body = text.rstrip(" \n.?!।。")
    if not (_MAY_END_PIECE.search(body) or (clauses and _MAY_END_CLAUSE.search(body))):
        return [text] if text else []
    splitter = Splitter(language, clauses=clauses, markdown=markdown)
    return splitter.feed(text) + splitter.flush()


def ends_in_abbreviation(text: str, language: str | None) -> bool:
    """Whether the full stop that ends `text` belongs to a short form or an initial, so more may follow."""
    reader = WordReader(language)
    words = reader.feed(text) + reader.finish()
    return bool(words) and WordEnding.of(words[-1].text).shortening in ABBREVIATED


class Splitter:
    """Pieces are slices of the raw text, and together they are all of it. Space goes with the earlier piece.

    A piece is given out once enough of the next has arrived to show that it will stand alone too: usually
    one word.
    """

    def __init__(self, language: str | None, *, clauses: bool = False, markdown: bool = True) -> None:
        """With `markdown`, the text is cut as if its markdown and emoji were not there."""
        self._markdown = markdown
        self._language = language
        self._clauses = clauses
        self._restart()

    def _restart(self) -> None:
        self._chunks: list[str] = []
        self._given = 0
        self._unmarker = Unmarker() if self._markdown else None
        self._words = WordReader(self._language)
        self._cutter = _Cutter(self._language, self._clauses)

    @property
    def pending(self) -> str:
        """The text fed and not yet given out."""
        self._chunks = ["".join(self._chunks)]
        return self._chunks[0]

    def feed(self, text: str) -> list[str]:
        """The pieces that are now certain."""
        self._chunks.append(text)
        words = self._words.feed(self._unmarker.feed(text) if self._unmarker else text)
        return self._cut_at([cut for word in words for cut in self._cutter.read(word)])

    def flush(self) -> list[str]:
        """All that is left. What is fed next is a new text."""
        words = self._words.feed(self._unmarker.finish() if self._unmarker else "") + self._words.finish()
        cuts = [cut for word in words for cut in self._cutter.read(word)]
        pieces = self._cut_at(cuts + self._cutter.finish())
        if rest := self.pending:
            pieces.append(rest)
        self._restart()
        return pieces

    def _cut_at(self, cuts: list[int]) -> list[str]:
        if not cuts:
            return []
        text = self.pending
        bounds = [0, *(cut - self._given for cut in cuts)]
        self._chunks = [text[bounds[-1] :]]
        self._given = cuts[-1]
        return [text[start:end] for start, end in pairwise(bounds)]


class _Cutter:
    """Turns words into offsets to cut at.

    A place becomes a candidate when a word could begin a piece there, is held when the words on both sides
    agree that it is a boundary, and is certain when the piece after it can stand alone.
    """

    def __init__(self, language: str | None, clauses: bool) -> None:
        self._language = language
        self._clauses = clauses
        self._markup = MarkupReader()
        self._enclosures = _Enclosures()
        self._earlier = self._last = ""
        self._last_is_markup = self._last_starts = False
        self._item = 0
        self._gap = Spacing.NONE
        self._candidate: int | None = None
        self._held: int | None = None
        self._piece_ms = 0
        self._has_words = self._uses_capitals = False

    def read(self, word: Word) -> list[int]:
        """The cuts that `word` makes certain."""
        has_speech = speakable(word.text)
        self._gap = max(self._gap, word.gap)
        if self._candidate is None and (has_speech or self._gap >= Spacing.LINE or word.text[0] in _LEADS_ON):
            self._candidate = word.start if self._may_cut_before(word) else None
        self._enclosures.read(word)
        is_markup = self._markup.read(word.text + " " * word.spaced)
        if is_markup:
            # A pause or a laugh belongs to what stands before it as much as to what follows.
            self._candidate = self._held = None
            self._piece_ms = SHORTEST_LEFTOVER_MS
        if has_speech:
            return self._read_speech(word, is_markup)
        self._last_is_markup |= is_markup
        if self._candidate is None and not word.text.strip(PUNCTUATION):
            self._last = (self._last + word.text)[-_LONGEST_ENDING:] if self._last else ""
        return []

    def finish(self) -> list[int]:
        return self._release() if self._has_words and self._stands_alone() else []

    def _may_cut_before(self, word: Word) -> bool:
        if not self._last or self._last_is_markup or self._markup.governing:
            return False
        if self._enclosures.open and word.gap is not Spacing.BLANK_LINE:
            return False
        return self._gap >= Spacing.LINE or self._last[-1] in PUNCTUATION

    def _read_speech(self, word: Word, is_markup: bool) -> list[int]:
        cuts = []
        starts_piece = not self._last or self._gap >= Spacing.LINE
        number = list_number(self._last)
        if self._candidate is not None or number is not None:
            junction = Junction(
                self._earlier,
                self._last,
                self._gap,
                word.text,
                self._last_starts,
                self._item,
                self._uses_capitals,
            )
            if number is not None and junction.numbers_item:
                self._item = number
            if self._candidate is not None and self._stands_alone() and self._is_boundary(junction):
                # Signs alone, such as a line of $$, stay with the piece before them, or else the one after.
                if self._has_words or self._held is not None:
                    cuts = self._release() if self._has_words else []
                    self._held, self._piece_ms, self._has_words = self._candidate, 0, False
                starts_piece = True
        if starts_piece:
            self._uses_capitals = category(word.text.lstrip(OPENERS + "\"'")[0]) == "Lu"
        self._has_words = self._has_words or has_words(word.text)
        self._earlier, self._last = self._last, word.text
        self._last_is_markup, self._last_starts = is_markup, starts_piece
        self._candidate, self._gap = None, Spacing.NONE
        if self._piece_ms < SHORTEST_LEFTOVER_MS:
            self._piece_ms += spoken_ms(word.text, self._language)
        return cuts + self._release() if self._has_words and self._piece_ms >= SHORTEST_LEFTOVER_MS else cuts

    def _is_boundary(self, junction: Junction) -> bool:
        return is_boundary(junction, primary(self._language), clauses=self._clauses)

    def _stands_alone(self) -> bool:
        return self._piece_ms >= SHORTEST_LEFTOVER_MS or bool(WordEnding.of(self._last).marks)

    def _release(self) -> list[int]:
        held, self._held = self._held, None
        return [] if held is None else [held]


class _Enclosures:
    """Whether the words read so far have left a quote or a bracket open."""

    def __init__(self) -> None:
        self._brackets = self._length = 0
        self._double = self._single = False

    @property
    def open(self) -> bool:
        return self._brackets > 0 or self._double or self._single

    def read(self, word: Word) -> None:
        if self.open:
            self._length += len(word.text) + 1
            if self._length > _LONGEST_ENCLOSURE or word.gap is Spacing.BLANK_LINE:
                self._brackets = self._length = 0
                self._double = self._single = False
        if _ANY_MARK.search(word.text):
            self._read_marks(word.text)
            if not self.open:
                self._length = 0

    def _read_marks(self, text: str) -> None:
        for bracket in _BRACKETS.finditer(text):
            self._brackets = self._brackets + 1 if bracket["open"] else max(self._brackets - 1, 0)
        for quote in _DOUBLE_QUOTE.finditer(text):
            self._double = not self._double and not quote["inches"]
        if not self._single and (opening := _OPENS_SINGLE.match(text)):
            self._single = True
            text = text[opening.end() :]
        if (last := _SINGLE_QUOTE.search(text)) and not speakable(text[last.end() :]):
            self._single = False
