"""Is this Devanagari language, or noise that is not worth a synthesis?

Real sentences are full of words that no list holds, so an unknown word proves nothing. Each word is
evidence instead: a known word speaks for the text, and an unknown one for or against it by how it is spelt.
This stops noise, not an abuser who pads it with real words; quotas do that.
"""

import re
import unicodedata
from collections.abc import Container
from dataclasses import dataclass

from sayonce_edge.gate import lexicon
from sayonce_edge.text import letters
from sayonce_edge.text.language import primary

_JUDGED_LANGUAGES = frozenset({"mr", "hi"})

# Evidence is in bits, and positive means noise.
_BITS_PER_LETTER = 4.5
"""Real words cost less than this a letter, and random ones more."""
_BITS_PER_LOAN_LETTER = 5.5
"""English words have clusters that the word lists seldom show: व्हॉट्सॲप, पॅरासिटामॉल."""
_KNOWN_WORD = -5.0
_BEST_UNKNOWN_WORD = -6.0
"""A floor, so that one long, well-spelt word cannot pay for a sentence of noise."""
_REFUSE_ABOVE = 12.0

_ENGLISH_VOWEL = re.compile("[ॲऑ\u0945\u0949]")
_DRAWL = re.compile("([अ-औा-ौ])\\1{2,}")
_LONGEST_NAME = 24


@dataclass(frozen=True, slots=True)
class GateVerdict:
    plausible: bool
    unknown: tuple[str, ...]
    """The Devanagari words that are neither in the lexicon nor recent, as written and in order."""
    reason: str
    """A sentence for people. It quotes none of the text, so it may be logged."""


def judge(repaired: str, language: str | None, recent: Container[str] = ()) -> GateVerdict:
    """Weigh the Devanagari words. `recent` is asked about words in the form that `new_words` gives."""
    if not _is_judged(language):
        return GateVerdict(True, (), "Only Marathi and Hindi are judged.")
    words = _distinct_words(repaired)
    if not words:
        return GateVerdict(True, (), "There are no Devanagari words to judge.")

    unknown = tuple(word for word in _not_in_lexicon(words) if word not in recent)
    evidence = _KNOWN_WORD * (len(words) - len(unknown)) + sum(map(_evidence_from_spelling, unknown))
    plausible = evidence <= _REFUSE_ABOVE or _is_sentence_with_names(words, unknown)
    return GateVerdict(plausible, unknown, _reason(plausible, len(words), len(unknown)))


def new_words(repaired: str, language: str | None) -> list[str]:
    """The distinct Devanagari words that the lexicon lacks, as written and in order."""
    return _not_in_lexicon(_distinct_words(repaired)) if _is_judged(language) else []


def _is_judged(language: str | None) -> bool:
    return language is None or primary(language) in _JUDGED_LANGUAGES


def _distinct_words(repaired: str) -> list[str]:
    """Both languages double words freely (ढिशूम ढिशूम), and the echo is no new evidence."""
    return list(dict.fromkeys(lexicon.WORD.findall(repaired)))


def _not_in_lexicon(words: list[str]) -> list[str]:
    return [word for word in words if not lexicon.load().knows(lexicon.folded(word))]


def _evidence_from_spelling(word: str) -> float:
    spelling = lexicon.folded(_DRAWL.sub(r"\1", word))
    is_loan = _ENGLISH_VOWEL.search(spelling) and _could_be_name(word)
    expected = (_BITS_PER_LOAN_LETTER if is_loan else _BITS_PER_LETTER) * (len(spelling) + 1)
    return max(lexicon.load().surprise(spelling) - expected, _BEST_UNKNOWN_WORD)


def _is_sentence_with_names(words: list[str], unknown: tuple[str, ...]) -> bool:
    """A medicine or a foreign town can be as surprising as noise, but it comes among ordinary words."""
    # Nearly every lone syllable is in some word list.
    known = sum(len(word) > 2 for word in set(words).difference(unknown))
    return known >= max(len(unknown), 2) and all(map(_could_be_name, unknown))


def _could_be_name(word: str) -> bool:
    return len(word) <= _LONGEST_NAME and bool(letters.WORD.fullmatch(unicodedata.normalize("NFD", word)))


def _reason(plausible: bool, words: int, unknown: int) -> str:
    if not unknown:
        return "Every Devanagari word is known."
    count = f"{unknown} of {words} Devanagari words {'is' if unknown == 1 else 'are'} unknown"
    if plausible:
        return f"{count}, but the text reads like Marathi or Hindi."
    return f"{count}, and the spelling is unlike Marathi or Hindi."
