"""The personal test: text that is probably about one caller.

A false alarm costs a synthesis and a miss stores someone's balance, so the test leans towards alarm. This
file finds emails, codes and amounts. Each other reason has a detector: `balances`, `secrets`, `births`,
`addresses` and `names`. The remaining files are their word lists, and `cues`, which the first four share.
"""

import re
from collections.abc import Iterator
from enum import StrEnum, auto
from typing import NamedTuple

from sayonce_edge.text.markup import strip_markup
from sayonce_edge.text.numbers import NumberKind
from sayonce_edge.text.personal.addresses import find_addresses
from sayonce_edge.text.personal.balances import find_balances
from sayonce_edge.text.personal.births import find_births
from sayonce_edge.text.personal.cues import NumberedTokens
from sayonce_edge.text.personal.names import find_names
from sayonce_edge.text.personal.secrets import find_secrets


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
_CUED_DETECTORS = (
    (Personal.AMOUNT, find_balances),
    (Personal.SECRET, find_secrets),
    (Personal.BIRTH, find_births),
    (Personal.ADDRESS, find_addresses),
)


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
    tokens = NumberedTokens(_without_quantities(text, lower))
    for start, end, kind in tokens.numbers:
        if kind is NumberKind.CODE or (kind is NumberKind.DATE and not _LETTER.search(text, start, end)):
            yield Finding(Personal.DIGITS, start, end)
    for start, end, kind in tokens.numbers:
        if kind is NumberKind.AMOUNT:
            yield Finding(Personal.AMOUNT, start, end)
    for reason, find in _CUED_DETECTORS if tokens.has_number_or_cue() else ():
        yield from (Finding(reason, *span) for span in find(tokens))
    yield from (Finding(Personal.NAME, *span) for span in find_names(tokens))


def _without_quantities(text: str, lower: str) -> str:
    """A stand-in digit is left, so that a currency beside the figure still makes it an amount."""
    is_prose = text.isascii() and text.count(" ") >= _PROSE_WORDS and _QUANTITY.search(text)
    if is_prose and not _ABOUT_SOMEONE.search(lower):
        return _QUANTITY.sub(lambda found: "0".ljust(len(found[0])), text)
    return text
