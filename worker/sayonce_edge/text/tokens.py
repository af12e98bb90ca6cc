"""A text as words and the gaps between them, for rules that look words up in tables."""

import re
from functools import cached_property
from itertools import accumulate

from sayonce_edge.text.characters import HAN

Span = tuple[int, int]
"""The characters of a text from the first offset up to the second."""

# Each Indic block without its digits and dandas. `\w` would break a word at every vowel sign.
_INDIC = "".join(
    f"{chr(block)}-{chr(block + 0x63)}{chr(block + 0x70)}-{chr(block + 0x7F)}"
    for block in range(0x900, 0xD80, 0x80)
)
_LETTERS = f"a-zA-ZÀ-ÖØ-öø-ɏ\u0300-\u052f\u0620-\u065f\u066e-\u06d3{_INDIC}\u200c\u200d"
_TOKEN = re.compile(rf"([{_LETTERS}]+|\d+)")
_HAN = re.compile(f"[{HAN}]")
_REPEATS = re.compile(r"(.)\1+")
_ROMAN_VARIANTS = (("ee", "i"), ("oo", "u"), ("w", "v"), ("z", "j"), ("ph", "f"), ("q", "k"))
_ASPIRATION = re.compile("(?<=[^aeiou])h+")


def folded(text: str) -> str:
    """Lower case, and one spelling where writers differ over a nukta, a nasal sign, a joiner or a hamza."""
    text = text.lower()
    if text.isascii():
        return text
    text = text.replace("\u093c", "").replace("\u200c", "").replace("\u200d", "")
    return text.replace("\u0901", "\u0902").replace("أ", "ا")


def romanised(word: str) -> str:
    """One form for the many Latin spellings of a folded Hindi or Marathi word: hazaar, hajar and hazar."""
    for variant, plain in _ROMAN_VARIANTS:
        word = word.replace(variant, plain)
    return _REPEATS.sub(r"\1", _ASPIRATION.sub("", word))


def table(*lines: str) -> frozenset[str]:
    return frozenset(folded(" ".join(lines)).split())


class Tokens:
    """Runs of letters and runs of digits. "Asha's K7" is Asha, s, K and 7. Chinese stays in the gaps."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._pieces = _TOKEN.split(text)
        self.words: list[str] = self._pieces[1::2]
        self.keys = folded(" ".join(self.words)).split(" ") if self.words else []
        self.present = set(self.keys)
        self.has_han = not text.isascii() and bool(_HAN.search(text))

    def __len__(self) -> int:
        return len(self.words)

    def key(self, at: int) -> str:
        """The folded word, or nothing beyond either end."""
        return self.keys[at] if 0 <= at < len(self.keys) else ""

    def gap(self, at: int) -> str:
        """What stands before the word, without spaces around it. `len(self)` gives the end of the text."""
        return self._pieces[2 * at].strip(" ") if 0 <= at <= len(self.keys) else ""

    def touches(self, at: int) -> bool:
        """Whether nothing at all parts the word from the one before."""
        return 0 < at < len(self.keys) and not self._pieces[2 * at]

    def has(self, words: frozenset[str]) -> bool:
        return not words.isdisjoint(self.present)

    def where(self, words: frozenset[str]) -> list[int]:
        return [at for at, key in enumerate(self.keys) if key in words] if self.has(words) else []

    def near(self, first: int, end: int, words: frozenset[str]) -> bool:
        return not words.isdisjoint(self.keys[max(first, 0) : max(end, 0)])

    def span(self, first: int, end: int) -> Span:
        """The characters of the words from `first` up to `end`."""
        return self._ends[2 * first], self._ends[2 * min(end, len(self)) - 1]

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate(map(len, self._pieces)))
