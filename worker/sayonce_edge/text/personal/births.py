"""Birth dates and ages."""

import re
from collections.abc import Iterator

from sayonce_edge.text.numbers import NumberKind
from sayonce_edge.text.personal import cue_words as cues
from sayonce_edge.text.personal.cues import NumberedTokens
from sayonce_edge.text.personal.name_words import COPULAS
from sayonce_edge.text.tokens import Span, table

_HAN_BIRTH = re.compile(r"(?:生日|出生)[^。]{0,8}月[\d一二三四五六七八九十]{1,3}[日号號]")
_BIRTH_STEM = re.compile("|".join(sorted(cues.BIRTH_STEMS)))
_AGES = cues.AGE | cues.YEARS | cues.OF_AGE | cues.TURNING
_PATIENTS = table("patient he she मरीज")


def find_births(tokens: NumberedTokens) -> Iterator[Span]:
    if tokens.has_han:
        yield from (found.span() for found in _HAN_BIRTH.finditer(tokens.text))
    if tokens.has(cues.LIMITS):
        return
    is_cued = tokens.has(cues.BIRTH) or bool(_BIRTH_STEM.search(tokens.text.lower()))
    # A whole date in the last century is a birth date, even as the answer to an earlier question.
    if is_cued or tokens.has(cues.LAST_CENTURY):
        for start, end, kind in tokens.numbers:
            if kind is NumberKind.DATE and (is_cued or end - start > 24):
                yield start, end
    if is_cued or tokens.has(_AGES):
        for first, end in tokens.runs:
            is_year = is_cued and end - first > 1 and tokens.is_bare(first, end)
            if is_year or _is_age(tokens, first, end):
                yield tokens.span(first, end)


def _is_age(tokens: NumberedTokens, first: int, end: int) -> bool:
    after = tokens.key(end)
    if first - 2 in tokens.numeric or end + 1 in tokens.numeric:  # a range: "aged 18 to 40"
        return False
    if tokens.near(first - 4, first, cues.AGE) or tokens.key(first - 1) in cues.TURNING:
        return after in cues.YEARS or tokens.is_bare(first, end)
    if after in cues.YEARS and tokens.key(end + 1) in ("old", "के", "की", "ke", "ki"):
        is_person = tokens.key(end + 1) == "old" or tokens.key(end + 2) in COPULAS | {"हो", "ho"}
        return is_person and (tokens.has(cues.YOUR) or tokens.has(_PATIENTS))
    return after in cues.OF_AGE and (after == "वर्षीय" or tokens.key(end + 1) in ("आहात", "आहेत"))
