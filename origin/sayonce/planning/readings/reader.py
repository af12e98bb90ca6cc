"""A value of a known kind, to the words that say it."""

import re
from collections.abc import Callable
from functools import lru_cache

from sayonce.planning.readings import written
from sayonce.planning.readings.english import English
from sayonce.planning.readings.indic import Hindi, Marathi
from sayonce.planning.readings.wording import Kind, Neighbours, Reading, Vocabulary, Wording
from sayonce_edge.text import number_words
from sayonce_edge.text.characters import DEVANAGARI
from sayonce_edge.text.tokens import table

_LONGEST_VALUE = 80
_LONGEST_BREATH = 8
"""In words. A longer number is broken after each of its scales."""
_LONGEST_UNBROKEN_CODE = 5
REACH = 40
"""How many characters on each side of a value may bear on its reading."""

_WORD = re.compile(rf"[a-z{DEVANAGARI}]+|[0-9]+|[$¢£¥₠-⃀%]")
_PAUSE = re.compile(r"[,;!?।॥()\n]|(?<!\b[ap])(?<!\brs)(?<!रु)\.")
_ORDINAL = re.compile(r"([1-9][0-9]?)([^0-9 ]+)")
_MEASURE = re.compile(r"(.*[0-9]) ?([^0-9 .]+)\.?")
_CURRENCIES = number_words.CURRENCIES.union(
    written.CURRENCY_SIGNS,
    written.CURRENCY_NAMES,
    table("aed aud bdt brl cad chf cny dkk hkd idr jpy kes krw kwd lkr mxn myr ngn nok npr nzd omr pkr qar"),
    table("rmb sar sek sgd thb zar yen yuan riyal riyals rand ringgit baht naira shillings bucks"),
)
_OTHER_CURRENCY = re.compile("[¢¥₠-⃀]|(?:र[ुू]पय|डॉलर).+")
_UNITS_OF_MONEY = table("paisa paise cent cents pence credits points पैसा पैसे")
_SCALE = re.compile(
    "hundred|grand|k|m|mn|bn|cr|(?:thousand|la[ck]h?|crore|.{1,2}illion)s?|सौ|शे|"
    "(?:हजार|लाख|कोट[ी्]|करोड|अरब|खरब|अब्ज|[मब]िलियन|दशलक्ष).*"
)
_ORDINAL_ENDINGS = table("st nd rd th वा वी वे व्या ऱ्या रा री वां वीं वें")
_LETTER_A = re.compile(r"(?<=\w )A\b")


def read(
    value: str, kind: Kind, language: str | None, *, before: str = "", after: str = ""
) -> Reading | None:
    """`None` if the value is not of its kind, could be read two ways, or its language is not covered.

    `language` is a canonical tag, whose region is the locale. `before` and `after` are the text spoken
    around the value. A word that they supply, such as "rupees", "p.m.", शाम or वाजता, is not said again.
    """
    wording = wording_for(language)
    if wording is None or len(value) > _LONGEST_VALUE:
        return None
    text = written.plain(value)
    if kind is Kind.DIGITS:
        return _digits(text, wording)
    words = _READERS[kind](text, wording, neighbours(before, after))
    return _in_breaths(words, wording) if words else None


def vocabulary(language: str | None) -> Vocabulary | None:
    """Every word that `read` can give in the language, or `None` if it is not covered."""
    wording = wording_for(language)
    return wording.vocabulary if wording else None


@lru_cache(maxsize=64)
def wording_for(language: str | None) -> Wording | None:
    match (language or "").split("-"):
        case ["mr"]:
            return Marathi()
        case ["hi"]:
            return Hindi()
        case ["en", *subtags]:
            return English(next((subtag for subtag in subtags if len(subtag) == 2), ""))
    return None


def neighbours(before: str, after: str) -> Neighbours:
    before = _LETTER_A.sub("letter", before[-REACH:])  # In "Plan A: $5" it is no article.
    return Neighbours(
        tuple(_WORD.findall(_PAUSE.split(written.plain(before))[-1])),
        tuple(_WORD.findall(_PAUSE.split(written.plain(after[:REACH]))[0])),
    )


def _number(text: str, wording: Wording, around: Neighbours) -> list[str] | None:
    number = written.numeral(text)
    return wording.number(number) if number and around.next not in _ORDINAL_ENDINGS else None


def _money(text: str, wording: Wording, around: Neighbours) -> list[str] | None:
    if not (found := written.amount(text)):
        return None
    amount, currency = found
    is_named_beside = (
        _is_currency(around.previous)
        or _is_currency(around.next)
        or around.next in _UNITS_OF_MONEY
        or _SCALE.fullmatch(around.next)  # The currency would have to come after it.
    )
    if currency and is_named_beside:
        return None
    # "Your balance in dollars is 500" must not get the locale's rupees.
    if not currency and (is_named_beside or any(map(_is_currency, around.before + around.after))):
        return wording.number(amount if amount.fraction.strip("0") else amount._replace(fraction=""))
    currency = currency or wording.currency
    return wording.money(amount, currency, around) if currency else None


def _is_currency(word: str) -> bool:
    return word in _CURRENCIES or bool(_OTHER_CURRENCY.fullmatch(word))


def _date(text: str, wording: Wording, _around: Neighbours) -> list[str] | None:
    date = written.date(text, is_day_first=wording.is_day_first)
    return wording.date(date) if date else None


def _time(text: str, wording: Wording, around: Neighbours) -> list[str] | None:
    if time := written.time(text):
        return wording.time(time, around)
    ends = written.time_range(text)
    return wording.time_range(*ends) if ends else None


def _ordinal(text: str, wording: Wording, _around: Neighbours) -> list[str] | None:
    found = _ORDINAL.fullmatch(text)
    return wording.ordinal(int(found[1]), found[2]) if found else None


def _measure(text: str, wording: Wording, around: Neighbours) -> list[str] | None:
    found = _MEASURE.fullmatch(text)
    if not found or found[2] not in wording.units:
        return None
    one, many = wording.units[found[2]]
    words = _number(found[1], wording, around)
    unit = one if wording.is_singular(found[1] == "1", around) else many
    return words and wording.inflected([*words, unit], around)


_READERS: dict[Kind, Callable[[str, Wording, Neighbours], list[str] | None]] = {
    Kind.NUMBER: _number,
    Kind.MONEY: _money,
    Kind.DATE: _date,
    Kind.TIME: _time,
    Kind.ORDINAL: _ordinal,
    Kind.MEASURE: _measure,
}


def _digits(text: str, wording: Wording) -> Reading | None:
    if not (runs := written.code(text)):
        return None
    groups = []
    for run in runs:
        words = wording.spelt(run)
        # A country's code has from one to three digits, so "+919822012345" is grouped from its end.
        lead = max(len(run) - 10, 0) if run.startswith("+") and len(run) > 11 else 0
        for size in (*[lead] * bool(lead), *_group_sizes(len(run) - lead, is_indian=wording.is_indian)):
            groups.append(tuple(words[:size]))
            words = words[size:]
    return Reading(tuple(groups))


def _group_sizes(length: int, *, is_indian: bool) -> list[int]:
    """Fours where they fit, as on a card; else threes come first. An Indian mobile number is two fives."""
    if length <= _LONGEST_UNBROKEN_CODE:
        return [length]
    if length == 10 and is_indian:
        return [5, 5]
    threes = -length % 4
    return [3] * threes + [4] * ((length - 3 * threes) // 4)


def _in_breaths(words: list[str], wording: Wording) -> Reading:
    if len(words) <= _LONGEST_BREATH:
        return Reading((tuple(words),))
    scales = wording.scales.values()
    groups: list[list[str]] = [[]]
    for at, word in enumerate(words):
        groups[-1].append(word)
        if word in scales and len(words) - at > 3 and words[at + 1] not in scales:
            groups.append([])
    return Reading(tuple(map(tuple, groups)))
