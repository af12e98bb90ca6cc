"""The values in any sentence whose reading is certain."""

import re
from typing import NamedTuple

from sayonce.planning.readings.reader import read
from sayonce.planning.readings.wording import Kind, Reading


class FoundValue(NamedTuple):
    start: int
    end: int
    kind: Kind
    reading: Reading


_RULES = (
    (Kind.TIME, re.compile(r"(?<!\S)\d\d?(?::\d\d)? ?[ap]m(?=[.,!?]?(?:\s|$))", re.IGNORECASE)),
    (Kind.MONEY, re.compile(r"(?<!\S)[₹$£€]\d[\d,]*(?<!,)(?:\.\d\d)?(?=[.,!?।]?(?:\s|$))")),
    (Kind.NUMBER, re.compile(r"(?<=[^\W\d] )\d\d?(?= (?:minutes|hours|days|degrees|people)\b)")),
)


def find_values(sentence: str, language: str | None) -> list[FoundValue]:
    """In the sentence's order, and never overlapping. Offsets are in `sentence` as it was given."""
    found = []
    for kind, pattern in _RULES:
        for match in pattern.finditer(sentence):
            start, end = match.span()
            if reading := read(match[0], kind, language, before=sentence[:start], after=sentence[end:]):
                found.append(FoundValue(start, end, kind, reading))
    return sorted(found, key=lambda value: value.start)
