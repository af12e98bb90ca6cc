"""Which characters of a text are sure to be spoken."""

import re
import unicodedata

from sayonce_edge.text.characters import HAN
from sayonce_edge.text.markup import strip_markup

_BRACKETED = re.compile(r"\[\[[^\[\]]*\]\]|\[[^\[\]]*\]|<[^<>]*>")
_ONE_CHARACTER_WORD = re.compile(f"[{HAN}]")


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
