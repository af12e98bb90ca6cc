"""Marathi and Hindi words, and how surprising any other run of Devanagari letters is.

One lexicon serves both languages: each borrows freely from the other, and the Hindi list alone is too
short to learn from. `scripts/build_lexicon.py` writes the files, and `data/NOTICE.txt` credits their source.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sayonce_edge.hashing.bloom import BloomFilter

WORDS_FILE = Path(__file__).parents[1] / "data" / "words.bin"
TRIGRAMS_FILE = WORDS_FILE.with_name("trigrams.bin")

_LETTER = "\u0900-\u0963\u0971-\u097f"
WORD = re.compile(f"[{_LETTER}][{_LETTER}\u200c\u200d]*")

_ALPHABET = "अआइईउऊऋएऐओऔॲऑकखगघङचछजझञटठडढणतथदधनपफबभमयरलळवशषसहािीुूृेैोौॅॉंः्ॐ"
_EDGE, _RARE = 0, 1
_SYMBOL = {letter: symbol for symbol, letter in enumerate(_ALPHABET, start=2)}
SYMBOLS = len(_ALPHABET) + 2
"""The alphabet, the edge of a word, and one symbol for every letter that neither language uses."""
STEPS_PER_BIT = 2

_VARIANTS = str.maketrans({"ँ": "ं", "ऍ": "ॲ"} | dict.fromkeys("\u093c\u093d\u200c\u200d"))
_NASAL_BEFORE_STOP = re.compile("ङ्(?=[क-घ])|ञ्(?=[च-झ])|ण्(?=[ट-ढ])|न्(?=[ट-ध])|म्(?=[प-भ])")


def folded(word: str) -> str:
    """One spelling for the variants that writers mix: nukta, joiners, avagraha and the nasal signs."""
    return _NASAL_BEFORE_STOP.sub("ं", unicodedata.normalize("NFD", word).translate(_VARIANTS))


def trigrams(spelling: str) -> Iterator[int]:
    """Each letter of a folded word, then its end, as a three-digit number in base `SYMBOLS`."""
    trigram = _EDGE
    for symbol in (*(_SYMBOL.get(letter, _RARE) for letter in spelling), _EDGE):
        trigram = trigram % SYMBOLS**2 * SYMBOLS + symbol
        yield trigram


@dataclass(frozen=True, slots=True)
class Lexicon:
    words: BloomFilter
    costs: bytes
    """By trigram: -log2 of the chance of its last letter after the other two, times `STEPS_PER_BIT`."""

    def __post_init__(self) -> None:
        if len(self.costs) != SYMBOLS**3:
            raise ValueError("the trigram table does not fit the alphabet; rebuild the lexicon")

    def knows(self, spelling: str) -> bool:
        return spelling.encode() in self.words

    def surprise(self, spelling: str) -> float:
        """The bits it takes to write a folded word, and its end, given how real words are spelt."""
        return sum(self.costs[trigram] for trigram in trigrams(spelling)) / STEPS_PER_BIT


@cache
def load() -> Lexicon:
    """Read on first use, since a Worker does no I/O at import. The files are used as they are stored."""
    return Lexicon(BloomFilter.from_bytes(WORDS_FILE.read_bytes()), TRIGRAMS_FILE.read_bytes())
