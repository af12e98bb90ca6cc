"""Recognising a template's sentence in plain text. Frozen by the key version."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sayonce.planning.cuts import Slot, SourceWord
from sayonce.planning.values import SlotType

UNLISTED = "slot"
"""Why a value that its template does not list is personal."""

# An unlisted value is short: two words more than its sentence has fixed ones, and never more than eight.
_SPARE_WORDS = 2
_MOST_WORDS = 8
_MOST_CHARACTERS = 80
_WIDEST_WILDCARD = 24
"""In words, when every digit and Han character counts as one."""

_STEPS_PER_WORD = 200
_MOST_CANDIDATES = 16
_MOST_ALIKE = 64
_PAUSES = {",": ",", "，": ",", "、": ",", ";": ";", "；": ";", ":": ":", "：": ":", "?": "?", "？": "?"}


def pauses(word: SourceWord) -> str:
    """The punctuation after a word that a match must agree on. Stops and quotes may differ."""
    return "".join([_PAUSES.get(mark, "") for mark in word.after]) if word.after else ""


class Tokenized(NamedTuple):
    """A sentence's words, and the spoken form of each."""

    words: Sequence[SourceWord]
    sounds: tuple[str, ...]

    def token(self, at: int) -> str:
        return self.sounds[at] + pauses(self.words[at])


@dataclass(frozen=True, slots=True)
class Placeholder:
    """A word of a template that holds a slot, such as `{city}ला` or `₹{amount}`."""

    prefix: str
    suffix: str
    listed: frozenset[tuple[str, ...]]
    """The sounds of the whole word, for each listed value."""
    type: SlotType | None = None

    def slot(self, sentence: Tokenized, first: int, end: int) -> Slot | None:
        """If the words are a listed value, or one of its type."""
        if sentence.sounds[first:end] in self.listed:
            return Slot(first, end)
        if self.type is None:
            return None
        *inner, last = sentence.words[first:end]
        text = " ".join([*(word.text + word.after for word in inner), last.text])
        return Slot(first, end, UNLISTED, self.type, fits=True) if self.type.composition(text) else None


@dataclass(frozen=True, slots=True)
class Wildcard:
    """Placeholders with no fixed word between them."""

    placeholders: tuple[Placeholder, ...]
    pauses: str

    def slots(self, sentence: Tokenized, first: int, end: int, most_words: int) -> list[Slot] | None:
        """Listed and typed values are taken off both ends. The rest is one slot: nothing shows its cuts."""
        if pauses(sentence.words[end - 1]) != self.pauses:
            return None
        unfilled, left, right = list(self.placeholders), list[Slot](), list[Slot]()
        while len(unfilled) > 1:
            inner = range(first + 1, end)
            openings = (unfilled[0].slot(sentence, first, at) for at in reversed(inner))
            endings = (unfilled[-1].slot(sentence, at, end) for at in inner)
            if slot := next(filter(None, openings), None):
                left.append(slot)
                first, unfilled = slot.end, unfilled[1:]
            elif slot := next(filter(None, endings), None):
                right.insert(0, slot)
                end, unfilled = slot.first, unfilled[:-1]
            else:
                break
        if len(unfilled) == 1 and (slot := unfilled[0].slot(sentence, first, end)):
            return [*left, slot, *right]
        words = sentence.words[first:end]
        fits = (
            len(words) >= len(unfilled)
            and words[0].text.startswith(unfilled[0].prefix)
            and words[-1].text.endswith(unfilled[-1].suffix)
            and all(any(word.text.endswith(each.suffix) for word in words) for each in unfilled[:-1])
            and sum(map(_weight, words)) <= min(most_words + len(unfilled) - 1, _MOST_WORDS)
            and sum(len(word.text) for word in words) <= _MOST_CHARACTERS
        )
        # With the words around it, such as "Rs." or "rupees", it may yet be read.
        its_type = unfilled[0].type if len(unfilled) == 1 else None
        return [*left, Slot(first, end, UNLISTED, its_type), *right] if fits else None


def _weight(word: SourceWord) -> float:
    """A code read digit by digit is no long text."""
    return 0 if word.has_digit else 0.5 if word.is_han else 1


@dataclass(frozen=True, slots=True)
class Pattern:
    steps: tuple[str | Wildcard, ...]
    """A fixed word is its `Tokenized.token`."""

    @property
    def fixed_words(self) -> int:
        return sum(isinstance(step, str) for step in self.steps)

    def match(self, sentence: Tokenized) -> list[Slot] | None:
        """Where a sentence can be read two ways, the reading with fewer unlisted words wins."""
        most_words, count = self.fixed_words + _SPARE_WORDS, len(sentence.words)
        reached: dict[int, list[Slot]] = {0: []}
        for index, step in enumerate(self.steps):
            if isinstance(step, str):
                reached = {at + 1: reached[at] for at in reached if at < count and sentence.token(at) == step}
                continue
            following = self.steps[index + 1] if index + 1 < len(self.steps) else None
            before, reached = reached, {}
            for first, slots in before.items():
                for end in range(first + 1, min(first + _WIDEST_WILDCARD, count) + 1):
                    goes_on = (sentence.token(end) if end < count else None) == following
                    if goes_on and (more := step.slots(sentence, first, end, most_words)):
                        reached[end] = min(reached.get(end) or slots + more, slots + more, key=_unlisted)
        return reached.get(count)


def _unlisted(slots: Sequence[Slot]) -> int:
    return sum(slot.end - slot.first for slot in slots if slot.personal and not slot.fits)


class Patterns:
    """A trie of fixed words and wildcards, so that a sentence meets only the patterns that it could match."""

    def __init__(self) -> None:
        self._edges: dict[tuple[int, str | None], int] = {}
        self._ends: dict[int, list[Pattern]] = {}

    def __bool__(self) -> bool:
        return bool(self._ends)

    def add(self, pattern: Pattern) -> None:
        """One with no fixed word would match anything, so it is left out."""
        if not pattern.fixed_words:
            return
        node = 0
        for step in pattern.steps:
            edge = node, step if isinstance(step, str) else None
            node = self._edges.setdefault(edge, len(self._edges) + 1)
        alike = self._ends.setdefault(node, [])
        if len(alike) < _MOST_ALIKE and pattern not in alike:
            alike.append(pattern)

    def match(self, sentence: Tokenized) -> list[Slot] | None:
        """The slots of the pattern with the most fixed words, and then with the fewest unlisted ones."""
        ends = sorted(self._walk(sentence), key=lambda alike: -alike[0].fixed_words)[:_MOST_CANDIDATES]
        best, fixed_words = None, 0
        for alike in ends:
            if alike[0].fixed_words < fixed_words:
                break
            for pattern in alike:
                slots = pattern.match(sentence)
                if slots and (best is None or _unlisted(slots) < _unlisted(best)):
                    best, fixed_words = slots, pattern.fixed_words
        return best

    def _walk(self, sentence: Tokenized) -> Iterator[list[Pattern]]:
        """It gives up after a fixed number of steps a word, which keeps hostile text linear."""
        count = len(sentence.words)
        tokens = [sentence.token(at) for at in range(count)]
        waiting, seen = [(0, 0)], set[tuple[int, int]]()
        while waiting and len(seen) < _STEPS_PER_WORD * count:
            node, at = state = waiting.pop()
            if state in seen:
                continue
            seen.add(state)
            if at == count:
                if node in self._ends:
                    yield self._ends[node]
                continue
            if after := self._edges.get((node, None)):
                ends = range(at + 1, min(at + _WIDEST_WILDCARD, count) + 1)
                waiting += [
                    (after, end) for end in ends if end == count or (after, tokens[end]) in self._edges
                ]
            if child := self._edges.get((node, tokens[at])):
                waiting.append((child, at + 1))
