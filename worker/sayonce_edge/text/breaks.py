"""Tags that have no sound of their own: a pause, or a setting for the words that follow."""

import re

MAX_BREAK_MS = 10_000

_SILENT_TAG = re.compile(r"<(?:(?P<pause>break)|speed|volume|emotion)(?:\s[^<>]{0,200})?/?>", re.IGNORECASE)
_TIME = re.compile(r"""time\s*=\s*["']?\s*([0-9]{0,9}\.?[0-9]{1,9})\s?(ms)?""", re.IGNORECASE)


def without_silent_tags(text: str) -> str:
    return _SILENT_TAG.sub(" ", text)


def break_ms(text: str) -> int:
    """How long its breaks say that they last, together."""
    times = (_TIME.search(tag[0]) for tag in _SILENT_TAG.finditer(text) if tag["pause"])
    return min(round(sum(float(each[1]) * (1 if each[2] else 1000) for each in times if each)), MAX_BREAK_MS)


def breaks_at_edges(text: str) -> tuple[bool, bool]:
    """Whether a break comes before its first word, and whether one comes after its last."""
    plain = _SILENT_TAG.sub(lambda tag: "\0" if tag["pause"] else " ", text)
    marks = "".join([each for each in plain if each == "\0" or each.isalnum()]) if "\0" in plain else ""
    return marks.startswith("\0"), marks.endswith("\0")
