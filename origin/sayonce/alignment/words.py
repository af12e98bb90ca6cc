"""The words of a text, and the gaps between them."""

import re
import unicodedata
from typing import NamedTuple

from sayonce_edge.text.characters import HAN
from sayonce_edge.text.durations import pause_ms, spoken_ms
from sayonce_edge.text.markup import strip_markup
from sayonce_edge.text.screen import speakable

_BRACKETED = re.compile(r"\[\[[^\[\]]*\]\]|\[[^\[\]]*\]|<[^<>]*>")
_ONE_CHARACTER_WORD = re.compile(f"[{HAN}]")
_GAP = re.compile(r"\s+|[，、；：。？！]")


class WordGap(NamedTuple):
    """The spaces and punctuation between one word and the next. In Chinese there may be none."""

    start: int
    stop: int


def without_markup(text: str) -> str:
    """`text` with a space for each character of its tags, so that offsets still hold."""
    return _BRACKETED.sub(lambda tag: tag[0] if strip_markup(tag[0]) else " " * len(tag[0]), text)


def is_letter(character: str) -> bool:
    """A letter or a digit. Engines disagree on symbols and emoji, and may give a vowel sign no time."""
    return unicodedata.category(character)[0] in "LN"


def last_word(plain: str) -> range:
    """From the first letter of the last word to its last letter. Empty if the text has no letter."""
    end = len(plain)
    while end and not is_letter(plain[end - 1]):
        end -= 1
    start = max(end - 1, 0)
    while start and _continues_a_word(plain[start - 1]) and _continues_a_word(plain[start]):
        start -= 1
    return range(start, end)


def _continues_a_word(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN" and not _ONE_CHARACTER_WORD.match(character)


def sizes_of(plain: str, language: str | None) -> dict[str, int]:
    """A text's size by each measure that might predict how long a voice takes over it."""
    return {
        "characters": max(len(" ".join(plain.split())), 1),
        "words": max(len(_ONE_CHARACTER_WORD.sub(" x ", plain).split()), 1),
        "table": max(spoken_ms(plain, language), 1),
    }


def gap_at(plain: str, offset: int) -> WordGap:
    start = end = offset
    while start and not sounds(plain[start - 1]):
        start -= 1
    while end < len(plain) and not sounds(plain[end]):
        end += 1
    return WordGap(start, end)


def gaps(plain: str) -> list[WordGap]:
    """Every gap between two words. The marks inside `don't` and `3.5` are not gaps."""
    found = dict.fromkeys(gap_at(plain, each.start()) for each in _GAP.finditer(plain))
    return [gap for gap in found if gap.start and gap.stop < len(plain)]


def ends_a_clause(plain: str, gap: WordGap) -> bool:
    return any(pause_ms(character) for character in plain[gap.start : gap.stop])


def ends_a_sentence(plain: str, gap: WordGap) -> bool:
    return any(pause_ms(character) >= pause_ms(".") for character in plain[gap.start : gap.stop])


def is_full_stop(plain: str, gap: WordGap) -> bool:
    """Whether every voice would pause here."""
    marks = plain[gap.start : gap.stop]
    may_go_on = ".." in marks or "…" in marks or ("." in marks and plain[gap.stop].islower())
    return ends_a_sentence(plain, gap) and not may_go_on


def sounds(character: str) -> bool:
    """Whether an engine may say it. That includes symbols and emoji."""
    return unicodedata.category(character)[0] in "LMNS" or speakable(character)
