"""The words that values are composed of, and the carrier phrases that they are cut from.

Words are made, stored and read a whole set at a time, and a value needs every set of its kind, whichever
words it has. So nothing that the engine or the store sees depends on a value.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import NamedTuple

from sayonce.planning.readings import Kind, vocabulary

_BETWEEN = {"en": " back at ", "hi": " बात ", "mr": " गट "}
"""What a carrier says between a word's two tunes. It starts and ends with a closed mouth, which leaves a
quiet moment to cut at. Each word's other end is the sentence's, where there is a pause."""


class Tune(StrEnum):
    """Each is named by the mark that asks an engine for it."""

    CONTINUING = ","
    CLOSING = "."


class Word(NamedTuple):
    text: str
    tune: Tune

    @property
    def spelt(self) -> str:
        """For an engine, on a line of its own. There, eSpeak reads "AM" as the verb."""
        return "-".join(self.text.upper().split(".")[:-1]) if "." in self.text else self.text

    @property
    def spelt_in_sentence(self) -> str:
        """After "at", eSpeak takes the "a" of "a.m." or "A-M" for the article."""
        return self.spelt.replace("-", "") if "." in self.text else self.text

    @property
    def written(self) -> str:
        return self.spelt + self.tune


class Carrier(NamedTuple):
    """One call to the engine, and where in its text each word is to be cut from."""

    text: str
    spans: Mapping[Word, tuple[int, int]]


@dataclass(frozen=True)
class WordSet:
    """It is kept as one clip, which says each word in each tune, with silence between."""

    language: str
    """Without a region."""
    words: tuple[str, ...]

    @cached_property
    def listing(self) -> Carrier:
        """The text of that clip."""
        return on_lines(Word(each, tune) for each in self.words for tune in Tune)

    def carrier(self, *, is_timed: bool = True) -> Carrier:
        """Cutting a word from running speech takes the engine's timings. Without them, it needs a pause."""
        return self._framed if is_timed else self.listing

    def cost(self, *, is_timed: bool = True) -> int:
        """The characters that making it sends to the engine, if no cut is in doubt."""
        return len(self.carrier(is_timed=is_timed).text)

    @cached_property
    def _framed(self) -> Carrier:
        """A sentence for each word, which opens it and closes it, as in "Seven back at seven"."""
        text, spans = "", {}
        for each in self.words:
            continuing, closing = (Word(each, tune) for tune in Tune)
            # eSpeak and Piper end a sentence only before a capital.
            spelt = closing.spelt_in_sentence
            opening = spelt[0].upper() + spelt[1:] + _BETWEEN[self.language]
            spans[continuing] = len(text), len(text + spelt)
            spans[closing] = len(text + opening), len(text + opening + spelt)
            text += f"{opening}{spelt}{closing.tune} "
        return Carrier(text.rstrip(), spans)


def on_lines(words: Iterable[Word]) -> Carrier:
    text, spans = "", {}
    for word in words:
        spans[word] = len(text), len(text) + len(word.spelt)
        text += f"{word.written}\n"
    return Carrier(text.rstrip(), spans)


@lru_cache(maxsize=256)
def word_sets(kind: Kind, language: str) -> tuple[WordSet, ...]:
    """Empty for a language that has no readings."""
    known = vocabulary(language)
    return tuple(word_set(language, known.sets[name]) for name in known.needs[kind]) if known else ()


def word_set(language: str, words: Iterable[str]) -> WordSet:
    return _shared(language.partition("-")[0], tuple(words))


_shared = lru_cache(maxsize=1024)(WordSet)
