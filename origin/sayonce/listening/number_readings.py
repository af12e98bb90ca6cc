"""The fair ways to say figures. The words for whole numbers come from Unicode's CLDR."""

import re
from contextlib import suppress
from functools import cache
from itertools import groupby

from babel import Locale, UnknownLocaleError
from babel.numbers import get_currency_name
from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

from sayonce.listening.word_graph import Reading

_LONGEST_NUMBER = 15
"""More digits than this are read only one by one."""
_AFTER_SCALE = re.compile("(?:(?<=hundred)|(?<=thousand)|(?<=llion)|(?<=lakh)) ")
_FIRST_ONE = re.compile("^one (?=hundred|thousand|.illion)")
_CURRENCIES = {  # The code, the unit's names, and the names of a hundredth of it.
    "$": ("USD", "dollar", "cent cents"), "€": ("EUR", "euro", "cent cents"),
    "£": ("GBP", "pound", "pence penny p"), "₹": ("INR", "rupee", "paise paisa"),
    "¥": ("JPY", "yen yuan", "sen"),
}  # fmt: skip
CURRENCY_SIGNS = {"rs": "₹"} | {
    name: sign for sign, (code, _, _) in _CURRENCIES.items() for name in (sign, code.lower())
}
SCALES = {"k": "thousand", "m": "million", "bn": "billion", "b": "billion", "cr": "crore"} | {
    word: word for word in ("thousand", "million", "billion", "trillion", "lakh", "lakhs", "crore", "crores")
}
_POINTS = {"en": "point", "es": "coma punto con", "fr": "virgule point", "de": "komma punkt", "ru": "точка и"}
_PARTS = {2: ["half", "halves"], 4: ["quarter", "quarters"]}


def whole(number: int, language: str, purpose: FormatPurpose = FormatPurpose.CARDINAL) -> list[Reading]:
    """In a language that CLDR cannot spell, the figure stands for its own name."""
    names: set[str] = set()
    for engine in _engines(language):
        with suppress(RbnfError, ValueError):  # It has no rule for this purpose.
            names.update(engine.format_number(number, purpose).text_by_ruleset.values())
    plain = sorted({re.sub("[-,]", " ", name.casefold().replace("\xad", "")) for name in names})
    if language != "en":
        return [*plain] or [str(number)]
    plain += [_FIRST_ONE.sub("a ", name) for name in plain if _FIRST_ONE.match(name)]
    return [_with_ands(name) for name in plain]


def ordinal(number: int, language: str) -> list[Reading]:
    return whole(number, language, FormatPurpose.ORDINAL)


def figure(digits: str, language: str) -> list[Reading]:
    """Digits that may be a quantity, a year or a code."""
    readings = [one_by_one(digits, language)]
    if 1 < len(digits) <= _LONGEST_NUMBER:
        significant = digits.lstrip("0") or "0"
        zeros = one_by_one(digits[: -len(significant)], language)
        readings.append((zeros, quantity(int(significant), language)))
    if 2 < len(digits) <= _LONGEST_NUMBER:
        edges = range(len(digits) % -2, len(digits), 2)
        readings.append(tuple(figure(digits[max(at, 0) : at + 2], language) for at in edges))
    if len(digits) == 4 and language != "en" and digits[0] != "0":
        readings += whole(int(digits), language, FormatPurpose.YEAR)
    return readings


def quantity(number: int, language: str) -> list[Reading]:
    readings = whole(number, language)
    if language == "en" and 1100 <= number < 10_000 and number // 100 % 10:
        rest: Reading = (["and", ""], whole(number % 100, "en")) if number % 100 else ""
        readings.append((whole(number // 100, "en"), "hundred", rest))
    return readings


def one_by_one(digits: str, language: str) -> Reading:
    parts: list[Reading] = []
    for digit, run in groupby(digits):
        name, count = whole(int(digit), language), len(list(run))
        if language != "en":
            parts.append((name,) * count)
            continue
        name += ["oh", "nought"] if digit == "0" else []
        shorter: dict[int, Reading] = {2: ("double", name), 3: ("triple", name), 4: ("double", name) * 2}
        parts.append([(name,) * count, shorter[count]] if count in shorter else (name,) * count)
    return tuple(parts)


def decimal(units: str, fraction: str, language: str) -> list[Reading]:
    first = quantity(int(units or 0), language)
    if not fraction:
        return first
    if not int(units or 0):
        first += ["", "oh", "nought"]
    point: list[Reading] = [*_POINTS.get(language, "").split()]
    after = figure(fraction, language)
    if fraction.endswith("0") and int(fraction):
        after.append(one_by_one(fraction.rstrip("0"), language))
    readings: list[Reading] = [(first, point if language == "en" else [*point, ""], after)]
    if len(fraction) == 2 and int(units or 0):  # A price or a time.
        readings.append((first, figure(fraction, language)))
    if fraction == "5" and language == "en":
        readings.append((first, "and a half"))
    return readings if int(fraction) else [*readings, first]


def money(sign: str, units: str, fraction: str, scale: str, language: str) -> list[Reading]:
    unit = currency(sign, language)
    amount = (decimal(units, fraction, language), [SCALES[scale], scale] if scale else "")
    # eSpeak and Piper say the sign where it is written: "dollar four point five zero".
    readings: list[Reading] = [(amount, unit), (unit, amount)]
    if len(fraction) == 2 and int(fraction) and not scale:
        small: list[Reading] = [*_CURRENCIES[CURRENCY_SIGNS[sign]][2].split()]
        first, cents = quantity(int(units or 0), language), whole(int(fraction), language)
        joint: list[Reading] = ["", "and", "con", "et", "und", "e"] if language != "en" else ["", "and"]
        readings += [(first, unit, joint, [*cents, one_by_one(fraction, language)], [*small, ""]), amount]
        readings += [] if int(units or 0) else [(cents, small)]
    return readings


def currency(sign: str, language: str) -> list[Reading]:
    code, english, _ = _CURRENCIES[CURRENCY_SIGNS[sign]]
    if language != "en":
        return [sign, *_currency_names(code, language)]
    names: list[Reading] = [name + ending for name in english.split() for ending in ("", "s")]
    return [(["", "us"] if code == "USD" else "", names), *([" ".join(sign)] if sign.isalpha() else [])]


def clock(hour: str, minute: str, language: str) -> list[Reading]:
    hours, minutes = int(hour), int(minute)
    exact = (figure(hour, language), ["", "colon"], figure(minute, language))
    if language != "en":
        return [exact, (whole(hours, language), whole(minutes, language) if minutes else "")]
    now, following = (whole((hours + ahead - 1) % 12 + 1, "en") for ahead in (0, 1))
    half: Reading = ["", "p m"] if hours > 12 else ["", "a m"] if len(hour) == 2 and hours < 10 else ""
    if not minutes:
        noon: list[Reading] = ["noon", "midday", "midnight"] if hours % 12 == 0 else []
        return [exact, (now, ["", "o'clock"], half), (figure(hour, "en"), "hundred", ["", "hours"]), *noon]
    past, short = (_minutes(each) for each in (minutes, 60 - minutes))
    return [
        exact,
        ([(now, figure(minute, "en")), (past, ["past", "after"], now), (short, "to", following)], half),
    ]


def date(day: int, month: int, year: str, language: str) -> list[Reading]:
    """Empty if there is no such day."""
    if not (1 <= day <= 31 and 1 <= month <= 12):
        return []
    days = [*whole(day, language), *ordinal(day, language)]
    years: Reading = figure(year, language) if year else ""
    if len(year) == 2:
        years = [years, figure(f"20{year}", language), figure(f"19{year}", language)]
    name = _locale(language).months["format"]["wide"][month].casefold()
    if language != "en":
        return [(days, ["", "de"], name, ["", "de"], years)]
    return [([(name, ["", "the"], days), (["", "the"], days, ["", "of"], name)], years)]


def decade(digits: str) -> Reading:
    """ "1990s" is "nineteen nineties"."""
    name = _engines("en")[0].format_number(int(digits), FormatPurpose.YEAR).text.replace("-", " ")
    return re.sub("y$", "ie", name) + "s"


def fraction_of(top: int, bottom: int) -> Reading:
    name = _engines("en")[0].format_number(bottom, FormatPurpose.ORDINAL).text.replace("-", " ")
    parts: list[Reading] = [*_PARTS.get(bottom, []), name, f"{name}s"]
    return (["", "and"], [*whole(top, "en"), *(["a", ""] if top == 1 else [])], parts)


def _minutes(count: int) -> Reading:
    named: dict[int, Reading] = {15: (["", "a"], "quarter"), 30: "half"}
    plain = (whole(count, "en"), ["", "minutes"])
    return [plain, named[count]] if count in named else plain


def _with_ands(name: str) -> Reading:
    first, *rest = _AFTER_SCALE.split(name)
    return (first, *((["", "and"], part) for part in rest))


@cache
def _engines(language: str) -> list[RbnfEngine]:
    known = RbnfEngine.get_supported_languages()
    return [RbnfEngine.for_language(name) for name in (language, f"{language}_IN") if name in known]


def _currency_names(code: str, language: str) -> list[str]:
    """The first word of each of its forms, since "dólares estadounidenses" are said as "dólares"."""
    forms = (get_currency_name(code, count, _locale(language)) for count in (1, 2, 5))
    return sorted({form.casefold().removeprefix("us-").split()[0] for form in forms})


def _locale(language: str) -> Locale:
    try:
        return Locale(language)
    except UnknownLocaleError:
        return Locale("en")
