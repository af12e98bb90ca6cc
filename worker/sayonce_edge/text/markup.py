"""Markup in a text: SSML elements, audio tags such as `[whispers]`, and `[[phonemes]]`."""

import re
from enum import Enum, auto

MARKUP = re.compile(
    r"\[\[[^\[\]]*\]\]"
    r"|\[(?![0-9०-९])[^\[\]]+\]"
    r"|<(?:/?[A-Za-z][A-Za-z0-9:_-]*(?:[ \t\r\n][^<>]*|/)?|[!?][^<>]*)>"
)
_MARKUP_RUN = re.compile(f"(?:{MARKUP.pattern})+")


def strip_markup(text: str) -> str:
    """`text` without its tags and phonemes. An element's content stays, and words stay apart."""

    def gap(markup: re.Match[str]) -> str:
        start, end = markup.span()
        between_words = start > 0 and not text[start - 1].isspace() and text[end : end + 1].isalnum()
        return " " if between_words else ""

    return _MARKUP_RUN.sub(gap, text)


# Engines take any words in brackets for an audio tag, so only what is evidently something else is not one.
_TAG_WORDS = re.compile("[a-z\u0080-\U0010ffff][A-Za-z\u0080-\U0010ffff ,'-]+")
_KNOWN_TAG = re.compile(
    r"whisper|shout|laugh|chuckl|giggl|sigh|gasp|cry|pause|excite|happy|sad|angry|calm|curious|sarcas"
    r"|nervous|serious|cheerful|tired|sing|soft|loud|slow|fast|accent|tone|voice|(?:ly|ing|ed)\Z",
    re.IGNORECASE,
)
_EDITORIAL = re.compile(
    "sic|citation needed|edit|edited|note|source|link|optional|required|redacted|emphasis (?:added|mine)"
    "|name|date|time|number|amount|address|image|photo|ref|(?:insert|your|see|source|note)[ :].*",
    re.IGNORECASE,
)
_LONGEST_AUDIO_TAG = 200


def is_audio_tag(words: str) -> bool:
    """Whether `[words]` may direct the voice, as `[whispers]` does and `[sic]` or `[Enter]` does not."""
    return not _EDITORIAL.fullmatch(words) and bool(_TAG_WORDS.fullmatch(words) or _KNOWN_TAG.search(words))


class _State(Enum):
    TEXT = auto()
    AFTER_ANGLE = auto()
    TAG = auto()
    AFTER_BRACKET = auto()
    BRACKET = auto()
    PHONEMES = auto()
    REST = auto()
    """Markup that may govern everything after it."""


_OPENS_MARKUP = re.compile(r"[<\[]")
_TAG_START = re.compile("[A-Za-z/!?]")
_DIGIT = re.compile("[0-9०-९]")
# Other empty elements, such as <speed ratio="1.5"/>, set the voice from there on.
_ACTS_IN_PLACE = re.compile("(?:break|mark|bookmark|audio)[ /]")
_NAME_LENGTH = len("bookmark ")


class MarkupReader:
    """Follows markup through a text that arrives a word at a time."""

    def __init__(self, *, every_bracket: bool = False) -> None:
        """With `every_bracket`, all words in square brackets count as an audio tag."""
        self._bracket = _State.REST if every_bracket else _State.BRACKET
        self._state = _State.TEXT
        self._depth = 0
        self._name = ""
        self._previous = ""

    @property
    def governing(self) -> bool:
        """Whether markup already read may bear on what comes next."""
        return self._depth > 0 or self._state is not _State.TEXT

    def read(self, word: str) -> bool:
        """Takes a repaired word, with its space if one follows. Returns whether it touches any markup."""
        if self._state is _State.REST:
            return True
        if self._state is _State.TEXT and not _OPENS_MARKUP.search(word):
            return False
        touched = False
        for character in word:
            self._state = self._after(character)
            self._previous = character
            touched |= self._state in (_State.TAG, _State.PHONEMES, _State.REST)
        return touched or self._state is _State.BRACKET

    def _after(self, character: str) -> _State:
        match self._state:
            case _State.AFTER_ANGLE if _TAG_START.match(character):
                self._name = character
                return _State.TAG
            case _State.TAG if character == ">":
                return self._end_tag()
            case _State.TAG:
                self._name = (self._name + character)[:_NAME_LENGTH]
            case _State.AFTER_BRACKET if not _DIGIT.match(character):  # [1] is a footnote
                self._name = character
                return {"[": _State.PHONEMES, "]": _State.TEXT}.get(character, self._bracket)
            case _State.BRACKET if character == "]":
                return _State.REST if is_audio_tag(self._name) else _State.TEXT
            case _State.BRACKET:
                self._name += character
                return _State.BRACKET if len(self._name) < _LONGEST_AUDIO_TAG else _State.TEXT
            case _State.PHONEMES if character == self._previous == "]":
                return _State.TEXT
            case _State.TEXT | _State.AFTER_ANGLE | _State.AFTER_BRACKET:
                return {"<": _State.AFTER_ANGLE, "[": _State.AFTER_BRACKET}.get(character, _State.TEXT)
        return self._state

    def _end_tag(self) -> _State:
        if self._previous == "/":
            return _State.TEXT if _ACTS_IN_PLACE.match(self._name) else _State.REST
        self._depth += -1 if self._name.startswith("/") else 1
        return _State.TEXT if self._depth >= 0 else _State.REST
