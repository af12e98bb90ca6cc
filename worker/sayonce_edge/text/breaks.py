"""Tags that have no sound of their own: a pause, or a setting for the words that follow."""

import re

MAX_BREAK_MS = 10_000
SETTINGS = ("speed", "volume", "emotion")
"""Empty elements that set the voice from there on."""
BREAK = re.compile(r"<break(?:\s[^<>]{0,200})?/?>", re.IGNORECASE)

_SILENT_TAG = re.compile(rf"<(?:break|{'|'.join(SETTINGS)})(?:\s[^<>]{{0,200}})?/?>", re.IGNORECASE)
_ANY_TAG = re.compile(r"<[A-Za-z/?!][^<>]*>")
_TIME = re.compile(r"""time\s*=\s*["']?\s*([0-9]{0,9}\.?[0-9]{1,9})\s?(ms)?""", re.IGNORECASE)
_STRENGTH = re.compile(r"""strength\s*=\s*["']?([\w-]*)""", re.IGNORECASE)
# SSML gives no figures. These are Azure's.
_STRENGTH_MS = {"none": 0, "x-weak": 250, "weak": 500, "medium": 750, "strong": 1000, "x-strong": 1250}


def without_silent_tags(text: str) -> str:
    return _SILENT_TAG.sub(" ", text)


def length_of_break(tag: str) -> int | None:
    """In milliseconds, by its time or else its strength. `None` if that cannot be read."""
    if time := _TIME.search(tag):
        return round(float(time[1]) * (1 if time[2] else 1000))
    strength = _STRENGTH.search(tag)
    return None if "time" in tag else _STRENGTH_MS.get(strength[1] if strength else "medium")


def break_ms(text: str) -> int:
    """How long its breaks last, together."""
    return min(sum(length_of_break(tag) or 0 for tag in BREAK.findall(text)), MAX_BREAK_MS)


def breaks_at_edges(text: str) -> tuple[bool, bool]:
    """Whether a break comes before its first word, and whether one comes after its last."""
    plain = _ANY_TAG.sub(" ", BREAK.sub("\0", text))
    marks = "".join([each for each in plain if each == "\0" or each.isalnum()]) if "\0" in plain else ""
    return marks.startswith("\0"), marks.endswith("\0")
