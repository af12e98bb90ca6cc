"""English, as its regions say it."""

from typing import NamedTuple

from sayonce.planning.readings import written
from sayonce.planning.readings.wording import (
    CurrencyWords,
    Kind,
    Neighbours,
    Vocabulary,
    Wording,
    currency_sets,
)
from sayonce.planning.readings.written import Currency, Date, Time


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


_DIGITS = _words("zero one two three four five six seven eight nine")
_TEENS = _words("ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen")
_TENS = _words("twenty thirty forty fifty sixty seventy eighty ninety")
_DAY_ORDINALS = _words(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth"
)
_LARGER_ORDINALS = _words("fortieth fiftieth sixtieth seventieth eightieth ninetieth")
_ORDINAL_OF = dict(zip(_DIGITS[1:] + _TEENS + _TENS, _DAY_ORDINALS + _LARGER_ORDINALS, strict=True))
_MONTHS = _words("January February March April May June July August September October November December")
_LAKHS = {written.CRORE: "crore", written.LAKH: "lakh", written.THOUSAND: "thousand"}
_MILLIONS = {
    written.TRILLION: "trillion",
    written.BILLION: "billion",
    written.MILLION: "million",
    written.THOUSAND: "thousand",
}
_CURRENCIES = {
    Currency.RUPEES: CurrencyWords("rupee", "rupees", "paisa", "paise"),
    Currency.DOLLARS: CurrencyWords("dollar", "dollars", "cent", "cents"),
    Currency.POUNDS: CurrencyWords("pound", "pounds", "penny", "pence"),
    Currency.EUROS: CurrencyWords("euro", "euros", "cent", "cents"),
}
_UNITS = {
    spelling: (name, name if name == "percent" else f"{name}s")
    for name, spellings in {
        "percent": "%",
        "ounce": "oz ozs",
        "kilometer": "km kms",
        "kilogram": "kg kgs",
        "minute": "mins",
    }.items()
    for spelling in spellings.split()
}
_AM, _PM = "a.m.", "p.m."
_PARTS_OF_DAY = frozenset(["morning", "afternoon", "evening", "night", "tonight", "noon", "midnight"])
_DETERMINERS = frozenset(["the", "your", "our", "my", "this"])
NOT_NOUNS = _words(
    "a an the and or but so if then of to for from at on in into by with as per is was are were will would "
    "has have had can should must that which when you your we it i they he she please now today again only "
    "each not no any until before after away ago left long more off out up down worth"
)
"""Words that a number before them cannot be counting or describing."""

_NUMBER = ("digits", "teens and tens", "hundreds", "lakhs", "millions", "signs")
_VOCABULARY = Vocabulary(
    {
        "digits": _DIGITS,
        "teens and tens": _TEENS + _TENS,
        "hundreds": ("hundred", "thousand", "and"),
        "lakhs": ("lakh", "crore"),
        "millions": ("million", "billion", "trillion"),
        "signs": ("minus", "point"),
        "plus": ("plus",),
        **currency_sets(_CURRENCIES),
        "months": (*_MONTHS, "of"),
        "day ordinals": _DAY_ORDINALS,
        "larger ordinals": _LARGER_ORDINALS,
        "oh": ("oh",),
        "clock": (_AM, _PM, "o'clock", "to"),
        **{one: tuple(dict.fromkeys((one, many))) for one, many in _UNITS.values()},
    },
    {
        Kind.NUMBER: _NUMBER,
        Kind.DIGITS: ("digits", "plus"),
        Kind.MONEY: (*_NUMBER, *map(str, Currency)),
        Kind.DATE: ("digits", "teens and tens", "hundreds", "months", "day ordinals", "oh"),
        Kind.TIME: ("digits", "teens and tens", "oh", "clock"),
        Kind.ORDINAL: ("teens and tens", "day ordinals", "larger ordinals"),
        Kind.MEASURE: (*_NUMBER, *dict.fromkeys(one for one, _ in _UNITS.values())),
    },
)


class Region(NamedTuple):
    currency: Currency | None = None
    is_day_first: bool | None = None
    says_and: bool = False
    """As in "a hundred and five"."""


REGIONS = {
    "us": Region(Currency.DOLLARS, is_day_first=False),
    "ca": Region(Currency.DOLLARS),  # Canadians write dates in both orders.
    "gb": Region(Currency.POUNDS, is_day_first=True, says_and=True),
    "ie": Region(Currency.EUROS, is_day_first=True, says_and=True),
    "in": Region(Currency.RUPEES, is_day_first=True, says_and=True),
    "au": Region(Currency.DOLLARS, is_day_first=True, says_and=True),
    "nz": Region(Currency.DOLLARS, is_day_first=True, says_and=True),
    "sg": Region(Currency.DOLLARS, is_day_first=True, says_and=True),
    "za": Region(says_and=True),
}


class English(Wording):
    vocabulary = _VOCABULARY
    digits = _DIGITS
    scales = _LAKHS | _MILLIONS
    currencies = _CURRENCIES
    units = _UNITS
    minus, plus, point = "minus", "plus", "point"
    before_hundredths = ("and",)

    def __init__(self, region: str) -> None:
        self.currency, self.is_day_first, self._says_and = REGIONS.get(region, Region())
        self.is_indian = region == "in"

    def cardinal(self, number: int, *, in_lakhs: bool | None = None) -> list[str]:
        in_lakhs = self.is_indian if in_lakhs is None else in_lakhs
        words: list[str] = []
        for scale, name in (*(_LAKHS if in_lakhs else _MILLIONS).items(), (100, "hundred")):
            count, number = divmod(number, scale)
            if count:
                words += [*self.cardinal(count, in_lakhs=in_lakhs), name]
        if words and not number:
            return words
        return words + ["and"] * bool(words and self._says_and) + _below_100(number)

    def ordinal(self, number: int, ending: str) -> list[str] | None:
        return _ordinal(number) if 0 < number < 100 and ending == written.ordinal_ending(number) else None

    def date(self, date: Date) -> list[str]:
        words = [_MONTHS[date.month - 1]]
        if date.day:
            is_day_first = self.is_day_first if date.is_day_first is None else date.is_day_first
            words = [*_ordinal(date.day), "of", *words] if is_day_first else words + _ordinal(date.day)
        return words if date.year is None else words + _year(date.year)

    def is_singular(self, is_one: bool, around: Neighbours) -> bool:
        """As in "a five dollar fee" and "your twelve ounce latte"."""
        may_be_noun = around.next not in ("", *NOT_NOUNS) and not around.next.endswith("ed")
        describes_next = around.previous in _DETERMINERS and may_be_noun and not may_be_subject(around)
        return is_one or describes_next or around.previous in ("a", "an")

    def time_range(self, start: Time, end: Time) -> list[str] | None:
        if start.is_pm is not None and not start.has_meridiem:
            return None
        return [*_clock(start), *_half(start), "to", *_clock(end), *_half(end)]

    def time(self, time: Time, around: Neighbours) -> list[str] | None:
        words = _clock(time)
        follows = "".join(around.after[:2]) if around.next in ("a", "p", "o") else around.next
        if follows in ("hours", "hrs", "h"):
            return None
        if follows in ("am", "pm", "oclock"):
            return words if time.is_pm is None else None
        is_told = not time.has_meridiem and not _PARTS_OF_DAY.isdisjoint(around.after[:3])
        if time.is_pm is None or is_told:
            return words if time.minute or follows in ("noon", "midnight") else [*words, "o'clock"]
        return words + _half(time)


def _below_100(number: int) -> list[str]:
    if number < 20:
        return [(_DIGITS + _TEENS)[number]]
    tens, units = divmod(number, 10)
    return [_TENS[tens - 2], _DIGITS[units]] if units else [_TENS[tens - 2]]


def _ordinal(number: int) -> list[str]:
    *words, last = _below_100(number)
    return [*words, _ORDINAL_OF[last]]


def _pair(number: int) -> list[str]:
    """The minutes of a time, or the end of a year: "oh five"."""
    return _below_100(number) if number >= 10 else ["oh", _DIGITS[number] if number else "oh"]


def _clock(time: Time) -> list[str]:
    return _below_100(time.hour) + (_pair(time.minute) if time.minute else [])


def _half(time: Time) -> list[str]:
    return [] if time.is_pm is None else [_PM if time.is_pm else _AM]


def _year(year: int) -> list[str]:
    century, rest = divmod(year, 100)
    if not century:
        return _pair(rest)
    if year == 2000:
        return ["two", "thousand"]
    return _below_100(century) + (_pair(rest) if rest else ["hundred"])


def may_be_subject(around: Neighbours) -> bool:
    """As in "your $20 earns interest", which has "dollars". But "your $20 vouchers" looks the same."""
    is_verb_like = around.next.endswith("s") and not around.next.endswith(("ss", "us"))
    return around.previous in _DETERMINERS and is_verb_like and around.next not in NOT_NOUNS
