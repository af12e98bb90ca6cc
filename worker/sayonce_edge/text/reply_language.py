"""The language of a reply that names none, for a piece of it that is too short to show its own.

An engine that guesses the language reads "No." or "25" as English if it is given nothing else. Such a piece
gets a hint, which goes into its key and its call. Everything here is frozen by the key version.
"""

import re
from collections.abc import Mapping
from typing import Any

from sayonce_edge.text.characters import DEVANAGARI, HAN
from sayonce_edge.text.function_words import FUNCTION_WORDS
from sayonce_edge.text.markup import strip_markup
from sayonce_edge.text.repair import repair

HINT_PREFIX = "reply_"
LANGUAGE, BEFORE, AFTER = "reply_language", "reply_before", "reply_after"
"""A hint's names in a clip's context: the language if it can be told, and the text on each side."""

_READ_CHARACTERS = 1000
_NEIGHBOUR_CHARACTERS = 100
_LONGEST_SHORT_PIECE = 200
_SHORT_HAN = 2
_TELLING_LETTERS = 4

# Scripts that show their language. Kana comes before Han, since Japanese uses both.
_OWN_SCRIPTS = {
    "ja": "\u3041-\u3096\u30a1-\u30fa",
    "ko": "\uac00-\ud7a3",
    "el": "\u0386-\u03ce",
    "hy": "\u0531-\u0586",
    "he": "\u05d0-\u05ea",
    "bn": "\u0981-\u09e3\u09f0\u09f1",
    "pa": "\u0a01-\u0a5e\u0a70-\u0a75",
    "gu": "\u0a81-\u0ae3",
    "or": "\u0b01-\u0b63",
    "ta": "\u0b82-\u0bd7",
    "te": "\u0c01-\u0c63",
    "kn": "\u0c82-\u0ce3",
    "ml": "\u0d02-\u0d63\u0d7a-\u0d7f",
    "si": "\u0d82-\u0ddf",
    "th": "\u0e01-\u0e3a\u0e40-\u0e4e",
    "lo": "\u0e81-\u0ecd",
    "my": "\u1000-\u103f",
    "ka": "\u10d0-\u10fa",
    "km": "\u1780-\u17d3",
}
# A second language in one of those scripts, and the letters that only it uses.
_SECOND_LANGUAGES = {
    "bn": ("as", re.compile("[\u09f0\u09f1]")),
    "he": ("yi", re.compile("[\u05f0-\u05f2]|\u05d0[\u05b7\u05b8]")),
}
_MANDARIN = re.compile("[您你们們这這吗嗎请谢吧呢么麼]|[我他她是].{0,12}[的了]")
_CANTONESE = re.compile("[嘅咗唔喺哋冇嚟啲佢]")
_LATIN = "A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u021b\u1e00-\u1ef9"
_SHARED_SCRIPTS = f"{_LATIN}\u0400-\u045f\u0490\u0491\u0621-\u064a\u0671-\u06d3{DEVANAGARI}"
_OWN = "".join(_OWN_SCRIPTS.values())
_OWN_LETTER = re.compile(f"[{_OWN}]")
_SCRIPT_LETTERS = {language: re.compile(f"[{letters}]") for language, letters in _OWN_SCRIPTS.items()}
_HAN_LETTER = re.compile(f"[{HAN}]")
_WORD = re.compile(f"[{_SHARED_SCRIPTS}]+(?:'[{_LATIN}]+)?")
# Letters of any script, by leaving out the blocks of digits, punctuation, symbols and emoji.
_LETTERS = re.compile(
    "[^\x00-\x40\x5b-\x60\x7b-\xbf\xd7\xf7\u0660-\u066d\u06f0-\u06f9\u0964-\u0970\u09e6-\u09ef"
    "\u2000-\u2bff\u3000-\u3006\u3008-\u303f\ufe00-\ufe6f\uff00-\uff20\U0001f000-\U0001faff]+"
)
_TOKEN = re.compile("[^ \n]+")
_DIGIT = re.compile("[0-9\u0660-\u0669\u06f0-\u06f9\u0966-\u096f\u09e6-\u09ef]")

LANGUAGES = (*FUNCTION_WORDS, *_OWN_SCRIPTS, "as", "yi", "zh", "yue")
"""Everything that `guess_language` can answer."""


def is_short(repaired: str) -> bool:
    """Whether a piece is one word, or only numbers, in a script that several languages use."""
    if len(repaired) > _LONGEST_SHORT_PIECE:
        return False
    text = strip_markup(repaired)
    if _OWN_LETTER.search(text) or len(_HAN_LETTER.findall(text)) > _SHORT_HAN:
        return False
    words = [token for token in _TOKEN.findall(text) if _LETTERS.search(token) or _DIGIT.search(token)]
    return len(words) <= 1 or not _LETTERS.search(text)


def needs_earlier_words(text: str, said_before: str) -> bool:
    """What was said before a request counts, in its own key and its clips', only if all of it is short."""
    return bool(said_before) and len(text) <= _LONGEST_SHORT_PIECE and is_short(repair(text, None))


def guess_language(text: str) -> str | None:
    """`None` when in doubt, which only costs reuse. A wrong answer would be forced on the engine."""
    text = _plain(text[:_READ_CHARACTERS])
    return _by_script(text) or _by_words(set(_WORD.findall(text.replace("\u2019", "'").lower())))


def _plain(text: str) -> str:
    return strip_markup(repair(text, None))


def _by_script(text: str) -> str | None:
    """A script counts if it has a third of the letters, so a name or a quoted word does not decide."""
    if text.isascii():
        return None
    enough = max(sum(map(len, _LETTERS.findall(text))) / 3, 2)
    han = len(_HAN_LETTER.findall(text))
    found = []
    for language, letter in _SCRIPT_LETTERS.items():
        if (count := len(letter.findall(text))) and count + han * (language == "ja") >= enough:
            second = _SECOND_LANGUAGES.get(language)
            found.append(second[0] if second and second[1].search(text) else language)
    if not found and han >= enough:
        return "yue" if _CANTONESE.search(text) else "zh" if _MANDARIN.search(text) else None
    return found[0] if len(found) == 1 else None


def _by_words(words: set[str]) -> str | None:
    found = {language: words & listed for language, listed in FUNCTION_WORDS.items()}
    best = max(found, key=lambda language: len(found[language]))
    own = found.pop(best)
    # A few words of a language that is not listed can look like function words by chance.
    if len(own) < max(2, min(len(words) / 5, 8)):
        return None
    for rival in found.values():
        only_own = own - rival
        # A lead of one very short word, out of only two, may be chance as well.
        is_slight = len(own) == 2 and sum(map(len, only_own)) < _TELLING_LETTERS
        if is_slight or len(only_own) <= 2 * len(rival - own):
            return None
    return best


class ReplyHints:
    """The hints for the short pieces of one reply."""

    def __init__(self, text: str, said_before: str = "") -> None:
        self._lead = said_before.rstrip(" ") + " " if needs_earlier_words(text, said_before) else ""
        self._text = self._lead + text
        self._languages: dict[int, str | None] = {}
        first = _LETTERS.search(self._text)
        self._first_letter = first.start() if first else 0

    def hint(self, start: int, end: int, sentence_language: str | None = None) -> dict[str, str]:
        """For `text[start:end]`. Empty if the reply has no other words."""
        start, end = start + len(self._lead), end + len(self._lead)
        before, after = self._before(start), self._after(end)
        if not _LETTERS.search(before + after) and not start <= self._first_letter < end:
            # The piece is deep in a list of numbers, so the reply's first words stand in.
            before = self._after(self._first_letter)
        if not _LETTERS.search(before + after):
            return {}
        hint = {LANGUAGE: sentence_language or self._language_near(start), BEFORE: before, AFTER: after}
        return {name: value for name, value in hint.items() if value}

    def _language_near(self, start: int) -> str | None:
        """A long reply may change language, so it is read in overlapping stretches."""
        step = _READ_CHARACTERS // 2
        first = max(min(start // step * step - step // 2, len(self._text) - _READ_CHARACTERS), 0)
        if first not in self._languages:
            self._languages[first] = guess_language(self._text[first : first + _READ_CHARACTERS])
        return self._languages[first]

    def _before(self, start: int) -> str:
        text = self._text[max(start - _NEIGHBOUR_CHARACTERS, 0) : start]
        return _plain(text.partition(" ")[2] or text if start > _NEIGHBOUR_CHARACTERS else text).strip(" \n")

    def _after(self, end: int) -> str:
        text = self._text[end : end + _NEIGHBOUR_CHARACTERS]
        is_cut = end + _NEIGHBOUR_CHARACTERS < len(self._text)
        return _plain(text.rpartition(" ")[0] or text if is_cut else text).strip(" \n")


def sentence_hint(fixed_words: str) -> dict[str, str]:
    """A hint from a sentence without its slots. It is the same whatever fills them or surrounds it."""
    if language := guess_language(fixed_words):
        return {LANGUAGE: language}
    words = _plain(fixed_words[:_READ_CHARACTERS])
    return {BEFORE: words} if _LETTERS.search(words) else {}


def keyed_hint(context: Mapping[str, Any]) -> list[str]:
    """The fields that a hint adds to a key: the language, or else the neighbours' words without numbers."""
    if LANGUAGE in context:
        return [LANGUAGE, context[LANGUAGE]]
    if BEFORE in context or AFTER in context:
        neighbours = f"{context.get(BEFORE, '')} {context.get(AFTER, '')}"
        return ["reply_words", " ".join(_LETTERS.findall(neighbours))]
    return []
