"""The personal test: text that is probably about one caller.

A false alarm costs a synthesis and a miss stores someone's balance, so the test leans towards alarm.
"""

import re
from collections.abc import Iterator
from enum import StrEnum, auto
from typing import NamedTuple

from sayonce_edge.text.markup import strip_markup
from sayonce_edge.text.numbers import NumberKind, read_numbers
from sayonce_edge.text.personal.cues import Cued, has_cue
from sayonce_edge.text.personal.names import names
from sayonce_edge.text.tokens import Tokens


class Personal(StrEnum):
    """A sentence with several reasons gets the first of them."""

    EMAIL = auto()
    DIGITS = auto()
    AMOUNT = auto()
    SECRET = auto()
    BIRTH = auto()
    ADDRESS = auto()
    NAME = auto()


MAY_STAY_IN_MEMORY: frozenset[Personal] = frozenset({Personal.NAME, Personal.ADDRESS, Personal.BIRTH})
"""Such a sentence never reaches the store or the edge cache. With another reason it is never held."""


class Finding(NamedTuple):
    reason: Personal
    start: int
    end: int


_EMAIL = re.compile(
    r"(?<=[^\s@])[@＠][^\s@＠.]++\.[^\s@.]"
    r"|(?<=[a-z0-9])@[a-z]{3}"  # a payment address has no dot: asha@okhdfc
    # Read aloud. "Visit us at example dot com" is a web site.
    r"|(?<!\bus)(?<!online)(?<!site)\s[\[(]?at[\])]?\s[a-z0-9-]++\s[\[(]?dot[\])]?\s(?:com?|org|net|in|edu|gov|io)\b"
    r"|\s(?:at the rate|(?:ऐट|एट|ॲट|अॅट|ऍट)(?: द रेट)?)\s\S{1,30}+\s(?:dot|डॉट)\s"
    r"|\s(?:at|@)\s(?:gmail|yahoo|outlook|hotmail|icloud|rediffmail)\.[a-z]"
)

# In English prose about neither the listener nor an account, 40,000 is a quantity and 50 pound a weight.
# Other languages drop their pronouns, so there such a figure always counts.
_QUANTITY = re.compile(
    r"(?<![\d,.\-])(?<!\d )(?:\d{1,3}(?:,\d{3})++(?: pound\b)?|\d{1,3} pound\b)(?![ ,.\-]*\d)"
)
_ABOUT_SOMEONE = re.compile(
    r"\b(?:you|u|ur|i|my|me|we|our|he|his|him|she|her|they|their|them|mrs?|ms|sir|madam)\b|\byour|"
    r"\b(?:account|amount|balance|bill|card|charge|claim|code|cost|credit|debit|deposit|due|earn|fee|fine|"
    r"income|invoice|limit|loan|number|order|otp|owe|pa[iy]|pin|point|polic|premium|price|refund|rent|salary|"
    r"spen[dt]|statement|tax|total|transfer|withdr)"
)
_PROSE_WORDS = 10
_MAY_BE_EMAIL = re.compile(r"[@＠]|dot|डॉट|\.[a-z]")
_MARKED = re.compile(r"[<\[*_`~]")
# A lone star is emphasis only in pairs around a word. In *121*1# and 5 * 3 it is spoken.
_EMPHASIS = re.compile(r"\*{2,}|_{2,}|~~|`|(?<![\w*])([*_])([^\s*_][^*_]{0,40}+)\1(?![\w#])")
_LETTER = re.compile(r"[^\W\d]")
_ORDER = list(Personal)


def personal_reason(repaired: str) -> Personal | None:
    """Why the text must not be stored, or `None`. A reason that forbids memory too comes first."""
    # With markup, since an attribute can be spoken; and without, since a tag can part a code's digits.
    texts = {repaired, plain(repaired)}
    found = [each.reason for text in texts if (each := next(findings(text), None))]
    return min(found, key=_ORDER.index) if found else None


def stricter(first: str | None, second: str | None) -> str | None:
    """Of two reasons for one clip, the one that allows less. Otherwise the first."""
    if first in MAY_STAY_IN_MEMORY and second and second not in MAY_STAY_IN_MEMORY:
        return second
    return first or second


def plain(repaired: str) -> str:
    """Without markup, and without Markdown's marks of emphasis."""
    return _EMPHASIS.sub(r"\2", strip_markup(repaired)) if _MARKED.search(repaired) else repaired


def findings(text: str) -> Iterator[Finding]:
    """All that is personal in the text as it stands, in the order of `Personal`."""
    lower = text.replace("İ", "I").lower()
    if _MAY_BE_EMAIL.search(lower):
        yield from (Finding(Personal.EMAIL, *found.span()) for found in _EMAIL.finditer(lower))
    tokens = Tokens(_without_quantities(text, lower))
    numbers = read_numbers(tokens)
    for start, end, kind in numbers:
        if kind is NumberKind.CODE or (kind is NumberKind.DATE and not _LETTER.search(text, start, end)):
            yield Finding(Personal.DIGITS, start, end)
    for start, end, kind in numbers:
        if kind is NumberKind.AMOUNT:
            yield Finding(Personal.AMOUNT, start, end)
    if numbers or has_cue(tokens):
        cued = Cued(tokens, numbers)
        for reason, spans in (
            (Personal.AMOUNT, cued.balances()),
            (Personal.SECRET, cued.secrets()),
            (Personal.BIRTH, cued.births()),
            (Personal.ADDRESS, cued.addresses()),
        ):
            for span in spans:
                yield Finding(reason, *span)
    for span in names(tokens):
        yield Finding(Personal.NAME, *span)


def _without_quantities(text: str, lower: str) -> str:
    """A stand-in digit is left, so that a currency beside the figure still makes it an amount."""
    is_prose = text.isascii() and text.count(" ") >= _PROSE_WORDS and _QUANTITY.search(text)
    if is_prose and not _ABOUT_SOMEONE.search(lower):
        return _QUANTITY.sub(lambda found: "0".ljust(len(found[0])), text)
    return text
