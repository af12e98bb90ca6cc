"""Refusing text before any time is spent on it."""

import re
import unicodedata

from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.text.characters import INVISIBLES, JOINERS, ZERO_WIDTH_SPACE, category

MAX_CHARACTERS = 40_000
MAX_MARKS = 30

_SURROGATE = re.compile("[\ud800-\udfff]")
# No mark is a word character, so only a long run of other characters needs a closer look.
_LONG_NON_WORD = re.compile(rf"\W{{{MAX_MARKS + 1},}}")
_DELETABLE = re.compile(f"[{INVISIBLES}{JOINERS}{ZERO_WIDTH_SPACE}]+")

_READ_OUT = frozenset("#%&+=@§©®°±×÷‰™℃℉−√∞≈≤≥＃％＆＋＝＠≠")
# A character too new for `category` is taken for a letter, unless it lies among marks, symbols or emoji.
_SILENT = re.compile(
    "[\u1ab0-\u1aff\u1dc0-\u1dff\u2000-\u209f\u20d0-\u2bff\u2e00-\u2e7f\ufdd0-\ufdef\ufe00-\ufe6f"
    "\ufff0-\uffff\U0001f000-\U0001faff\U00040000-\U0010ffff]"
)
_FILLERS = frozenset("\u115f\u1160\u3164\uffa0")


def screen(text: str, *, may_be_silent: bool = False) -> None:
    """Raises `Refusal` unless `text` is safe to repair, and has something to say or `may_be_silent`."""
    if len(text) > MAX_CHARACTERS:
        raise Refusal(
            Cause.TEXT_TOO_LONG, f"The text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}."
        )
    if surrogate := _SURROGATE.search(text):
        raise Refusal(
            Cause.INVALID_REQUEST,
            f"The text has a lone surrogate, U+{ord(surrogate[0]):04X}, at character {surrogate.start()}. "
            "It may have been cut in the middle of an emoji.",
        )
    if any(_piles_up_marks(run) for run in _LONG_NON_WORD.findall(text)):
        raise Refusal(Cause.INVALID_REQUEST, f"The text has more than {MAX_MARKS} combining marks in a row.")
    if not (speakable(text) or (may_be_silent and _DELETABLE.sub("", text).strip())):
        problem = "has no letter, digit or symbol to speak" if text.strip() else "is empty"
        raise Refusal(Cause.UNSPEAKABLE_TEXT, f"The text {problem}.")


def speakable(text: str) -> bool:
    """Whether there is a letter, a digit, or a symbol that is read out. Engines disagree on emoji."""
    return any(map(_voiced, text))


def is_worth_saying(text: str) -> bool:
    """One sign alone names a key or a currency. Several, as in `$$` or `==`, are decoration."""
    return has_words(text) or sum(map(_voiced, text)) == 1


def has_words(text: str) -> bool:
    """Whether there is a letter or a digit."""
    return any(_voiced(each) and each not in _READ_OUT and category(each) != "Sc" for each in text)


def _voiced(character: str) -> bool:
    kind = category(character)
    if kind == "Cn":
        return not _SILENT.match(character)
    if kind[0] in "LN":
        return character not in _FILLERS
    return kind == "Sc" or character in _READ_OUT


def _piles_up_marks(run: str) -> bool:
    marks = 0
    for character in _DELETABLE.sub("", run):
        marks = marks + 1 if unicodedata.category(character)[0] == "M" else 0
        if marks > MAX_MARKS:
            return True
    return False
