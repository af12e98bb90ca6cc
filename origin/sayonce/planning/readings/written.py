"""The ways to write a number, an amount, a date or a time. Each parser takes a whole value, after `plain`."""

import re
from calendar import monthrange
from enum import StrEnum, auto
from typing import NamedTuple

from sayonce_edge.text.tokens import folded


class Currency(StrEnum):
    RUPEES = auto()
    DOLLARS = auto()
    POUNDS = auto()
    EUROS = auto()


class Numeral(NamedTuple):
    whole: int
    fraction: str = ""
    is_negative: bool = False
    in_lakhs: bool | None = None
    """What the writer's commas show, if they show it: 1,50,000 against 150,000."""
    scale: int | None = None
    """A word after the figures, as in "2.5 lakh"."""


class Date(NamedTuple):
    day: int | None
    month: int
    year: int | None
    """Below 100 if it was written with two digits. Its century is not guessed."""
    is_day_first: bool | None = None
    """Known only when the month is written as a word."""


class Time(NamedTuple):
    hour: int
    """From 1 to 12."""
    minute: int
    is_pm: bool | None
    has_meridiem: bool
    """Whether a.m. or p.m. is written, and not inferred from a 24-hour clock."""


def _spellings(*lines: str) -> list[list[str]]:
    return [folded(line).split() for line in lines]


THOUSAND, LAKH, MILLION, CRORE, BILLION, TRILLION = 10**3, 10**5, 10**6, 10**7, 10**9, 10**12
SCALES = {
    word: scale
    for scale, words in zip(
        (THOUSAND, LAKH, MILLION, CRORE, BILLION, TRILLION),
        _spellings(
            "thousand हजार",
            "lakh lakhs lac lacs लाख",
            "million",
            "crore crores कोटी करोड",
            "billion",
            "trillion",
        ),
        strict=True,
    )
    for word in words
}
CURRENCY_SIGNS = {
    sign: currency
    for currency, signs in zip(
        Currency, _spellings("₹ rs. rs inr रु. रु रू.", "$", "£ gbp", "€ eur"), strict=True
    )
    for sign in signs
} | {"usd": Currency.DOLLARS}
CURRENCY_NAMES = {
    name: currency
    for currency, names in zip(
        Currency,
        _spellings(
            "rupees rupee रुपये रुपए रुपया रूपये रूपए",
            "dollars dollar डॉलर",
            "pounds pound पाउंड पौंड",
            "euros euro युरो यूरो",
        ),
        strict=True,
    )
    for name in names
}
MONTHS = {
    name: month
    for month, names in enumerate(
        _spellings(
            "january jan जानेवारी जनवरी",
            "february feb फेब्रुवारी फरवरी",
            "march mar मार्च",
            "april apr एप्रिल अप्रैल",
            "may मे मई",
            "june jun जून",
            "july jul जुलै जुलाई",
            "august aug ऑगस्ट अगस्त",
            "september sept sep सप्टेंबर सितंबर सितम्बर",
            "october oct ऑक्टोबर अक्टूबर अक्तूबर",
            "november nov नोव्हेंबर नवंबर नवम्बर",
            "december dec डिसेंबर दिसंबर दिसम्बर",
        ),
        start=1,
    )
    for name in names
}
YEARS = range(1900, 2100)
LONGEST_NUMBER = 14
"""In digits. One more would be a crore of crores."""
_LONGEST_FRACTION = 8
_LONGEST_CODE = 32
_A_LEAP_YEAR = 2000


def any_of(*tables: dict[str, int] | dict[str, Currency]) -> str:
    words = sorted((word for table in tables for word in table), key=len, reverse=True)
    return f"(?:{'|'.join(map(re.escape, words))})"


_PLAIN = str.maketrans(
    "०१२३४५६७८९−‐‑’\xa0\u202f\u0958\u0959\u095b\u095c\u095d\u095e", "0123456789---'  कखजडढफ"
)
_NUMERAL = re.compile(
    r"(?P<minus>-)?(?P<whole>0|[1-9][0-9]*|(?P<lakhs>[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})|"
    r"[1-9][0-9]?,[0-9]{3}|(?P<millions>[1-9][0-9]{0,2}(?:,[0-9]{3})+))"
    rf"(?:\.(?P<fraction>[0-9]{{1,{_LONGEST_FRACTION}}}))?(?: ?(?P<scale>{any_of(SCALES)}))?"
)
_AMOUNT = re.compile(
    rf"(?P<minus>-)?(?:(?P<before>{any_of(CURRENCY_SIGNS)}) ?)?(?P<number>-?[0-9].*?)(?: ?/-)?"
    rf"(?: ?(?P<after>{any_of(CURRENCY_SIGNS, CURRENCY_NAMES)}))?"
)
_CODE = re.compile(r"\+?(?:[0-9]+[ -]?)?(?:\([0-9]+\)[ -]?)?[0-9]+(?:(?: - |[ -]|(?:,|\.{1,3}|…) )[0-9]+)*")
_DAY = r"(?P<day>[0-9]{1,2})(?P<ending>st|nd|rd|th)?"
_MONTH = rf"(?P<month>{any_of(MONTHS)})\.?"
_YEAR = r"(?P<year>[0-9]{4})"
_DAY_FIRST = re.compile(rf"{_DAY}(?: of |[ -]){_MONTH}(?:(?:, ?|[ -]){_YEAR})?")
_MONTH_FIRST = re.compile(rf"{_MONTH} {_DAY}(?:(?:, ?| ){_YEAR})?")
_MONTH_AND_YEAR = re.compile(rf"{_MONTH},? {_YEAR}")
_YEAR_FIRST = re.compile(r"([0-9]{4})([-/.])([0-9]{1,2})\2([0-9]{1,2})")
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.])([0-9]{1,2})\2([0-9]{4}|[0-9]{2})")
_TIME = re.compile(
    r"(?P<hour>[0-9]{1,2})(?:[:.](?P<minute>[0-5][0-9])(?::00)?)?(?: ?(?P<half>[ap])(?:m|\. ?m\.?))?"
    "(?: (?:o'clock|बजे|वाजता))?"
)


def plain_characters(text: str) -> str:
    """Folded, with Western digits."""
    return folded(text).translate(_PLAIN)


def plain(text: str) -> str:
    return " ".join(plain_characters(text).split())


def numeral(text: str) -> Numeral | None:
    """Not "007", which is a code, nor "1,5", which is a decimal in some countries and a list in others."""
    if not (found := _NUMERAL.fullmatch(text)):
        return None
    figures, fraction = found["whole"].replace(",", ""), found["fraction"] or ""
    if len(figures) > LONGEST_NUMBER or (found["minus"] and not (figures + fraction).strip("0")):
        return None
    in_lakhs = True if found["lakhs"] else False if found["millions"] else None
    return Numeral(int(figures), fraction, bool(found["minus"]), in_lakhs, SCALES.get(found["scale"]))


def amount(text: str) -> tuple[Numeral, Currency | None] | None:
    if not (found := _AMOUNT.fullmatch(text)):
        return None
    named = {(CURRENCY_SIGNS | CURRENCY_NAMES)[word] for word in found.group("before", "after") if word}
    if "/-" in text:
        named.add(Currency.RUPEES)
    number = numeral((found["minus"] or "") + found["number"])
    return (number, next(iter(named), None)) if number and len(named) <= 1 else None


def code(text: str) -> list[str] | None:
    """The runs of digits as the writer spaced them. A leading "+" stays with the first."""
    runs = re.findall(r"\+?[0-9]+", text.replace("+(", "+"))
    return runs if sum(map(len, runs)) <= _LONGEST_CODE and _CODE.fullmatch(text) else None


def ordinal_ending(number: int) -> str:
    return "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")


def date(text: str, *, is_day_first: bool | None) -> Date | None:
    """`is_day_first` is the locale's order, which settles 03/04/2025."""
    if found := _YEAR_FIRST.fullmatch(text):
        return _real(Date(int(found[4]), int(found[3]), int(found[1])), found[1])
    if found := _YEAR_LAST.fullmatch(text):
        first, second, year = int(found[1]), int(found[3]), found[4]
        by_order = {True: Date(first, second, int(year)), False: Date(second, first, int(year))}
        if (
            len(year) == 2
        ):  # The year might be the first of the three, so only the locale's own order will do.
            return None if is_day_first is None else _real(by_order[is_day_first], year)
        possible = {each for each in by_order.values() if _real(each, year)}
        if len(possible) == 2 and is_day_first is not None:
            return by_order[is_day_first]
        return possible.pop() if len(possible) == 1 else None
    if found := _DAY_FIRST.fullmatch(text) or _MONTH_FIRST.fullmatch(text):
        day, year = int(found["day"]), found["year"]
        if found["ending"] not in (None, ordinal_ending(day)):
            return None
        return _real(
            Date(day, MONTHS[found["month"]], int(year) if year else None, found.re is _DAY_FIRST), year
        )
    if found := _MONTH_AND_YEAR.fullmatch(text):
        return _real(Date(None, MONTHS[found["month"]], int(found["year"])), found["year"])
    return None


def _real(date: Date, written_year: str | None) -> Date | None:
    if not 1 <= date.month <= 12 or (len(written_year or "") == 4 and date.year not in YEARS):
        return None
    days = monthrange(date.year or _A_LEAP_YEAR, date.month)[1]
    return date if date.day is None or 1 <= date.day <= days else None


def time_range(text: str) -> tuple[Time, Time] | None:
    """Only if it ends in a.m. or p.m., since "10-12" could be many things."""
    ends = [time(end) for end in re.split(" ?[-–] ?| to ", text)]
    return (ends[0], ends[1]) if len(ends) == 2 and ends[0] and ends[1] and ends[1].has_meridiem else None


def time(text: str) -> Time | None:
    if not (found := _TIME.fullmatch(text)):
        return None
    hour, minute = int(found["hour"]), int(found["minute"] or 0)
    if found["half"]:
        return Time(hour, minute, found["half"] == "p", True) if 1 <= hour <= 12 else None
    if hour > 23:
        return None
    return Time(hour % 12 or 12, minute, None if 1 <= hour <= 12 else hour > 12, False)
