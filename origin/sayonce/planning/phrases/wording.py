"""A sentence as its words, the phrases that they could make, and the parts for a choice of those."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from sayonce.planning.cuts import Cut, words_of
from sayonce.planning.numbers import number_slots
from sayonce.planning.parts import Part
from sayonce.planning.personal import inherit_reason
from sayonce.planning.phrases.seams import Seam, personal_words, seams
from sayonce.planning.planner import Planner
from sayonce.planning.templates import sliced_like
from sayonce_edge.keys.cache_keys import Role
from sayonce_edge.text.personal.public_values import without_public_values
from sayonce_edge.text.repair import repair
from sayonce_edge.text.reply_language import guess_language, is_short

MIN_WORDS, MIN_CHARACTERS = 2, 12
"""For a phrase that starts or ends inside a clause. A whole clause may be shorter."""
MAX_WORDS = 24
_LONGEST_SENTENCE = 500
_READ_CHARACTERS = 4000
"""Only so much of a reply is cut into phrases, which bounds the work for a long text."""
_MARKUP = re.compile(r"[<\[]")


class Span(NamedTuple):
    """The words from `first` up to `end`."""

    first: int
    end: int


class Piece(NamedTuple):
    span: Span
    is_phrase: bool
    """If not, it is a gap, which the engine speaks."""


class Place(NamedTuple):
    """Where one of a reply's parts stands."""

    at: int
    """Its index."""
    start: int
    """How many characters come before it."""
    sentence: range
    """The indexes of all its sentence's parts."""


def folder_of(planner: Planner) -> str:
    """Names a tenant's phrases in one voice. The store has them together, so that they can be listed."""
    return "phrases-" + planner.keys.clip("\nphrase folder", planner.resolved, Role.PART)[:32]


class Wording:
    """Of a sentence, or of the words on one side of its spliced or composed value."""

    def __init__(self, planner: Planner, part: Part, reply: str, place: Place, generation: int = 0) -> None:
        self.part = part
        self.generation = generation
        """The tenant's. What was learnt from other sentences does not count after a purge."""
        self._planner = planner
        self._reply = reply
        self._opens, self._closes = place.at == place.sentence[0], place.at == place.sentence[-1]
        self._words = words_of(part.text, str)
        self.size = len(self._words)
        self._bounds = [0, *(word.start for word in self._words[1:]), len(part.text)]
        self._numbers = number_slots(self._words, None)
        self._said = [planner.resolved.respelt(part.text[a:b]) for a, b in pairwise(self._bounds)]
        """Each word as the engine gets it, with the punctuation and the space after it."""
        self.offsets = list(accumulate(map(len, self._said), initial=0))

    @cached_property
    def seams(self) -> list[Seam]:
        """Before each word, and after the last."""
        clause_starts = set(accumulate(map(len, self._planner.clauses(self.part.text))))
        pauses = {at for at, start in enumerate(self._bounds) if start in clause_starts}
        is_end = self._closes or self.part.text.endswith((",", ";", ":"))
        first, last = (Seam.PAUSE if each else Seam.WORDS for each in (self._opens, is_end))
        return [first, *seams(self._words, self._numbers, pauses), last]

    @cached_property
    def phrases(self) -> dict[Span, str]:
        """The key of every phrase that it could have. A key covers the phrase's place in its sentence."""
        resolved, context = self._planner.resolved, self.part.context
        # A word that `say_as` respells may span several of these, as in Chinese.
        if self.size < 2 or "".join(self._said) != resolved.respelt(self.part.text):
            return {}
        secret = bytes.fromhex(self._planner.keys.clip("\nphrase", resolved, Role.PART, context))
        empty, keys = hashlib.blake2s(key=secret), {}
        words = [f"{word.rstrip()}\n".encode() for word in self._said]
        for first in range(self.size):
            if self.seams[first] is Seam.NONE:
                continue
            words_so_far = empty.copy()
            words_so_far.update(b"opens\n" if self._opens and not first else b"goes on\n")
            for end in range(first + 1, min(first + MAX_WORDS, self.size) + 1):
                if end - 1 in self._personal:
                    break
                words_so_far.update(words[end - 1])
                if self.seams[end] is not Seam.NONE and (ending := self._ending(first, end)):
                    whole = words_so_far.copy()
                    whole.update(ending.encode())
                    keys[Span(first, end)] = whole.hexdigest()
        keys.pop(Span(0, self.size), None)
        return keys

    def said(self, span: Span) -> str:
        """What the engine gets for these words."""
        return "".join(self._said[span.first : span.end]).rstrip()

    def within(self, take: Span, spans: Sequence[Span]) -> list[tuple[int, int]]:
        """Where each of the spans lies in what the engine got for `take`."""
        starts = [self.offsets[span.first] - self.offsets[take.first] for span in spans]
        return [(start, start + len(self.said(span))) for start, span in zip(starts, spans, strict=True)]

    def parts(self, pieces: Sequence[Piece]) -> list[Part] | None:
        """`None` unless they say just what the sentence does. Text is repaired by what stands around it."""
        planner, whole = self._planner, self.part
        written = words_of(whole.written, partial(repair, language=planner.resolved.params.language))
        if len(written) != self.size:
            return None
        starts = [0, *(written[each.span.first].start for each in pieces[1:]), len(whole.written)]
        cuts = [Cut(whole.written[start:end], Role.PART) for start, end in pairwise(starts)]
        if reason := whole.personal:
            cuts = inherit_reason(cuts, [self._text(each.span) for each in pieces], reason)
            cuts = [
                each if self._personal.isdisjoint(range(*piece.span)) else replace(each, personal=reason)
                for each, piece in zip(cuts, pieces, strict=True)
            ]
        parts, sources = [], sliced_like([each.source for each in cuts], whole.source)
        for part, piece, source in zip(planner.parts_of(whole, cuts), pieces, sources, strict=True):
            if part.text != self._text(piece.span):
                return None
            placed = replace(
                part, source=source, unmarked=part.source * (source != part.source), is_piece=True
            )
            if piece.is_phrase:
                parts.append(replace(placed, key=self.phrases[piece.span], folder=folder_of(planner)))
            else:
                parts.append(replace(placed, context={**part.context, **self._around(piece.span)}))
        return parts

    def phrase(self, span: Span) -> Part | None:
        """The part for a phrase that is to be cut from this sentence's take, unless it may not be kept."""
        spans = [
            each for each in (Span(0, span.first), span, Span(span.end, self.size)) if each.first < each.end
        ]
        parts = self.parts([Piece(each, each == span) for each in spans])
        part = parts and parts[spans.index(span)]
        return part if part and part.plausible and not part.personal else None

    def _around(self, gap: Span) -> dict[str, str]:
        """An engine that takes context can then give a gap the tune of its place. This is not in its key."""
        before, after = self.said(Span(0, gap.first)), self.said(Span(gap.end, self.size))
        return {name: text for name, text in (("previous_text", before), ("next_text", after)) if text}

    def _text(self, span: Span) -> str:
        return self.part.text[self._bounds[span.first] : self._bounds[span.end]].rstrip()

    def _ending(self, first: int, end: int) -> str | None:
        """What ends the key of a phrase of these words, or `None` if they are too few to be one."""
        place = "\ncloses" if self._closes and end == self.size else "\ngoes on"
        is_long = end - first >= MIN_WORDS and self.offsets[end] - self.offsets[first] >= MIN_CHARACTERS
        if is_long or not (self.seams[first] is self.seams[end] is Seam.PAUSE):
            return place if is_long else None
        if self._planner.resolved.guesses_language and is_short(self._text(Span(first, end))):
            # "No," sounds different in each language, and only the words around it show which.
            return self._language and f"{place}\n{self._language}"
        return place

    @cached_property
    def _language(self) -> str | None:
        return guess_language(self.part.text) or guess_language(self._reply)

    @cached_property
    def _personal(self) -> set[int]:
        if not self.part.personal:
            return set()
        if self.part.inherits_reason:
            return set(range(self.size))
        text = without_public_values(self.part.text, self._planner.resolved.rules.public_values)
        return personal_words(text, self._words, self._numbers, self.part.personal)


def places(planner: Planner, parts: Sequence[Part]) -> Iterator[Place]:
    """Those of a reply's parts that may be cut into phrases."""
    if not planner.may_cut:
        return
    starts = list(accumulate((len(part.source) for part in parts), initial=0))
    read = range(bisect_right(starts, _READ_CHARACTERS, hi=len(parts)))
    ends = starts[1:]
    if any(parts[at].role is not Role.WHOLE for at in read):
        text = "".join(parts[at].source for at in read)[: _READ_CHARACTERS + _LONGEST_SENTENCE]
        ends = list(accumulate(map(len, planner.spoken_sentences(text))))
    # What was read may stop in the middle of a sentence.
    last = len(ends) - 1 if len(read) < len(parts) and len(ends) < len(parts) else None
    for number, group in groupby(read, lambda at: bisect_right(ends, starts[at])):
        its = list(group)
        for at in its if number != last else ():
            part = parts[at]
            is_plain = len(part.source) <= _LONGEST_SENTENCE and not (
                part.with_tags or _MARKUP.search(part.text)
            )
            if is_plain and part.plausible and part.role is not Role.SLOT and not part.composition:
                yield Place(at, starts[at], range(its[0], its[-1] + 1))
