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

_FRAMES = {"en": ("Back, ", " took it, "), "hi": ("", " बात "), "mr": ("", " गट ")}
"""What a carrier says before each of a word's two tunes. A closed mouth or a pause leaves a quiet moment to
cut at. After the word, a voiceless stop is best: the hum of a b stays in the cut, and makes "two" "tube"."""


class Tune(StrEnum):
    """Each is named by the mark that asks an engine for it."""

    CONTINUING = ","
    CLOSING = "."


class Word(NamedTuple):
    text: str
    tune: Tune

    @property
    def spelt(self) -> str:
        """For an engine. Away from a number, eSpeak reads "a.m." as "a dot m", and "AM" as the verb."""
        return "-".join(self.text.upper().split(".")[:-1]) if "." in self.text else self.text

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
        """A sentence for each word, as in "Back, seven took it, seven"."""
        text, spans = "", {}
        for each in self.words:
            for before, tune in zip(_FRAMES[self.language], Tune, strict=True):
                word, start = Word(each, tune), len(text + before)
                text += before + word.spelt
                spans[word] = start, len(text)
            text += f"{Tune.CLOSING} "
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
