"""The tags in a transcript that only Cartesia acts on. Another engine would read them out, or skip them."""

import re

from sayonce_edge.text.breaks import BREAK

EMPTY_TAG_START = r"<(?:break|speed|volume|emotion)(?=[\s/>])[^<>]{0,200}"
"""A pattern for a tag that has no words inside it, up to its closing bracket."""
TAG = re.compile(rf"{EMPTY_TAG_START}>|</?spell>|\[laughter\]", re.IGNORECASE)

_PHONEMES = re.compile(r"<<[^<>\s|]{1,8}(?:\|[^<>\s|]{1,8}){1,100}>>")
_SPELT = re.compile(r"<spell>([^<>]*)</spell>", re.IGNORECASE)
_SPELT_CHARACTER = re.compile(r"[A-Za-z\d]")


def first_in(text: str) -> str | None:
    """What a message calls the first tag in `text`. It has none of the caller's words.

    A break is passed over, since it is a pause on every engine.
    """
    if found := TAG.search(BREAK.sub(" ", text)):
        return found[0] if found[0].startswith("[") else f"<{re.split('[^A-Za-z]+', found[0])[1]}>"
    return "<<phonemes>>" if _PHONEMES.search(text) else None


def blanked(text: str) -> str:
    """With a space for each character of a tag, so that offsets still hold."""
    return TAG.sub(lambda tag: " " * len(tag[0]), text)


def spelt_out(text: str) -> str:
    """The words alone, with letters that were to be spelt set apart. Phonemes have no words, and stay."""

    def apart(spelt: re.Match[str]) -> str:
        return _SPELT_CHARACTER.sub(lambda each: f" {each[0].upper()}", spelt[1]).rjust(len(spelt[0]))

    return blanked(_SPELT.sub(apart, text))
