"""The number reader: where a text has numbers, amounts, dates and codes. It does not judge them.

It gets no language. So a digit word counts towards a code only beside others of its own language, and one
that is also an everyday word ("do", "once") is a number only beside another number or a currency.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from enum import StrEnum, auto
from typing import NamedTuple

from sayonce_edge.text import number_patterns as patterns
from sayonce_edge.text import number_words as words
from sayonce_edge.text.characters import DEVANAGARI
from sayonce_edge.text.markup import strip_markup
from sayonce_edge.text.tokens import Span, Tokens, folded, romanised, table


class NumberKind(StrEnum):
    NUMBER = auto()
    CODE = auto()
    """Four or more digits in a row, or letters and digits that are spelt out."""
    AMOUNT = auto()
    DATE = auto()


class Number(NamedTuple):
    start: int
    end: int
    kind: NumberKind


Run = tuple[int, int]
"""The tokens from the first up to the second."""

_DIGITS = words.ANY_LANGUAGE_DIGITS.union(*words.DIGITS_BY_LANGUAGE.values())
_NUMBERS = _DIGITS | words.ENGLISH_NUMBERS | words.LARGER_NUMBERS
_LANGUAGES = [each | words.ANY_LANGUAGE_DIGITS for each in words.DIGITS_BY_LANGUAGE.values()]
_SAID_DIGITS = table("oh double triple डबल ट्रिपल")
_ENDINGS = words.NUMBER_ENDINGS + tuple(
    word for word in _NUMBERS - words.ENGLISH_NUMBERS - words.ANY_LANGUAGE_DIGITS if len(word) > 3
)
# From 19 to 99 each Marathi and Hindi number has a name of its own: a form of the unit, then one of the ten.
_COMPOUND = re.compile(
    "(?!सर्व|स्पष्ट|सप्|बातम)(?:इक|एक|ब|त[ेिै]|त्र|च[ौोवु]|प[चंैसा]|छ|स|अ[ठडट]|आठ|उन|न[िव])"
    f"[{DEVANAGARI}]{{0,8}}"
    "(?:ीस|ईस|तिस|न्नास|वन्न|पन्न|[ाौ]वन|पन|साठ|सठ|सष्ट|त्तर|ऐंशी|यासी|रासी|"
    "[चठत]ासी|व्वद|ण्णव|न[बव]े|शे)"
)
_COMPOUND_ENDINGS = ("स", "न", "ठ", "्ट", "्तर", "शी", "सी", "्वद", "्णव", "बे", "वे", "शे")
# The same in Latin letters. It fits "basis" too, so it counts only where a number is likely.
_ROMAN_COMPOUND = re.compile(
    "(?:ik|ek|b[aeiy]|t[aeir]|c[aeiou]|p[aei]|s[ae]|a[tdr]|un|nin|nav)[a-z]{0,8}"
    "(?:is|ais|cas|nas|van|pan|sat|sast|tar|asi|ainsi|n[a]?[bv]e|nav|vad|ise|[rd]ase|sau)|(?:ek|don|tin|car|panc|pac|saha|sat|at|nau)se"
)
_FIGURE = re.compile(r"\d")
# Most sentences have no money in them. These let through every one that a pattern or a table could match.
_MONEY = words.CURRENCIES | table(
    "usd eur gbp cny rmb jpy aud cad aed sgd hkd chf npr pkr paisa paise buck bucks cent cents pence yuan",
    "yen riyal riyals ruble rubles rouble roubles balance रु रू शिल्लक थकबाकी शेष बकाया बॅलन्स बैलेंस",
)
_MAY_BE_MONEY = re.compile("[$¢-¥\u0400-\u08ff\u0980-\u1fff\u20a0-\U0010ffff]|/-|र[ुू]प|पै[सश]|ड[ॉा]लर|य[ुू]रो|ंड")
_INSIDE_NUMBER = frozenset(["", "-", "–", ",", ".", ":", "/", "،"])
_BETWEEN_DIGITS = re.compile(r"[\s\-‐-―,.;…।،۔]*")
_SPELT_OUT = re.compile(r"(?<!\w)(?:(?![AP]\. ?M\b)[A-Z\d][ .,\-]{1,3}){3,}+(?:[A-Z\d](?!\w))?")
_IN_DATE = table("of the st nd rd th de")
_BEFORE_CURRENCY = table("de di d")
_SHORTEST_CODE = 4


def is_number_word(word: str) -> bool:
    """Whether some language has it as a number. It may be an everyday word of another: "do", "once"."""
    key = folded(word)
    return key in _NUMBERS or (key.endswith(_COMPOUND_ENDINGS) and bool(_COMPOUND.fullmatch(key)))


def is_scale_word(word: str) -> bool:
    """An Indian word for a hundred, a thousand, a lakh or a crore."""
    return folded(word) in words.SCALES


def is_short_amount(text: str) -> bool:
    """An amount with no code in it, by the frozen patterns alone. This is what may decide a cut."""
    texts = {text.lower(), strip_markup(text).lower()}
    has_code = any(any(patterns.codes(each)) or any(patterns.dates(each)) for each in texts)
    return not has_code and any(any(patterns.amounts(each)) for each in texts)


def read_numbers(tokens: Tokens) -> list[Number]:
    """In the text's order. One may lie inside another: a date holds a number, and its year is a code too."""
    runs = number_runs(tokens)
    has_money = tokens.has(_MONEY) or bool(_MAY_BE_MONEY.search(tokens.text))
    if not (runs or has_money or tokens.has(_SAID_DIGITS) or tokens.has(words.MONTHS)):
        return []
    lower = tokens.text.replace("İ", "I").lower()  # the one letter whose lower case is longer
    plain = [tokens.span(*run) for run in runs]
    found = [Number(*span, NumberKind.NUMBER) for span in plain]
    for kind, spans in (
        (NumberKind.CODE, _codes(tokens, runs, lower)),
        (NumberKind.AMOUNT, _amounts(tokens, runs, lower) if has_money else ()),
        (NumberKind.DATE, _dates(tokens, runs, lower)),
    ):
        reached = 0
        for start, end in sorted(
            {_widened(span, plain) for span in spans}, key=lambda span: (span[0], -span[1])
        ):
            if end > reached:  # Two rules may find the same one.
                found.append(Number(start, end, kind))
                reached = end
    return sorted(found)


def number_runs(tokens: Tokens, *, expected: bool = False) -> list[Run]:
    """Numbers that stand side by side, as one. Where a number is `expected`, a doubtful word counts too."""
    text, keys = tokens.text, tokens.keys
    known = tokens.present & _NUMBERS
    if not text.isascii():
        known.update(key for key in keys if key.endswith(_COMPOUND_ENDINGS) and _COMPOUND.fullmatch(key))
        if expected:  # एकोणीसने संपणारे: "ending in nineteen"
            known.update(
                key for key in keys if key.endswith("ने") and len(key) > 4 and is_number_word(key[:-2])
            )
    elif expected or tokens.has(words.SCALES):
        known.update(key for key in tokens.present if _ROMAN_COMPOUND.fullmatch(romanised(key)))
    if not known and not _FIGURE.search(text):
        return []
    runs: list[Run] = []
    for at, key in enumerate(keys):
        if key in known or key.isdecimal():
            joins = runs and runs[-1][1] == at and tokens.gap(at) in _INSIDE_NUMBER
            runs.append((runs.pop()[0] if joins else at, at + 1))
    return [run for run in runs if expected or run[1] - run[0] > 1 or keys[run[0]] not in words.ALSO_ORDINARY]


def _widened(span: Span, plain: Sequence[Span]) -> Span:
    """A pattern stops as soon as it is sure, which may be in the middle of a number."""
    start, end = span
    for edge in (start, end - 1):
        at = bisect_right(plain, edge, key=lambda each: each[0]) - 1
        if at >= 0 and edge < plain[at][1]:
            start, end = min(start, plain[at][0]), max(end, plain[at][1])
    return start, end


def _codes(tokens: Tokens, runs: Sequence[Run], lower: str) -> Iterator[Span]:
    digits = sum(len(key) if key.isdecimal() else 1 for first, end in runs for key in tokens.keys[first:end])
    if digits >= _SHORTEST_CODE or tokens.has(_SAID_DIGITS) or tokens.has_han:
        yield from patterns.codes(lower)
    if digits >= _SHORTEST_CODE and tokens.has(_DIGITS):
        for language in filter(tokens.has, _LANGUAGES):
            yield from _dictated(tokens, language)
    if digits >= _SHORTEST_CODE:
        yield from (tokens.span(*run) for run in runs if _is_in_pairs(tokens, *run))
    if digits >= 2:
        for found in _SPELT_OUT.finditer(tokens.text):
            if sum(map(str.isdecimal, found[0])) >= 2 <= sum(map(str.isalpha, found[0])):
                yield found.span()


def _is_in_pairs(tokens: Tokens, first: int, end: int) -> bool:
    """A phone number as Hindi and Marathi say it: अट्ठानवे बाईस पैंतालीस बारह."""
    keys = tokens.keys[first:end]
    is_sum = any(key in words.SCALES or key.endswith("शे") for key in keys)
    return len(keys) >= _SHORTEST_CODE and not is_sum and any(map(_COMPOUND.fullmatch, keys))


def _dictated(tokens: Tokens, language: frozenset[str]) -> Iterator[Span]:
    first, has_word = 0, False
    for at, key in enumerate([*tokens.keys, ""]):
        is_digit = key in language or (len(key) == 1 and key.isdecimal())
        if not is_digit or not _BETWEEN_DIGITS.fullmatch(tokens.gap(at)):
            if has_word and at - first >= _SHORTEST_CODE:
                yield tokens.span(first, at)
            first, has_word = at + (not is_digit), False
        has_word |= key in language


def _amounts(tokens: Tokens, runs: Sequence[Run], lower: str) -> Iterator[Span]:
    yield from patterns.amounts(lower)
    for at, key in enumerate(tokens.keys):
        is_currency = key in words.CURRENCIES or key.startswith(words.CURRENCY_STEMS)
        if is_currency and tokens.gap(at) in ("", "-") and tokens.words[at] != "RuPay":
            before = at - 1 - (tokens.key(at - 1) in _BEFORE_CURRENCY)
            if _counts_money(tokens.key(before), key):
                yield tokens.span(before, at + 1)
    for first, end in runs:
        is_led = tokens.key(first - 1) in words.ROMANISED_RUPEES or tokens.key(first - 1) in ("rs", "inr")
        if (is_led and tokens.gap(first) in ("", ".")) or tokens.gap(first).endswith(("₹", "$", "€", "£")):
            yield tokens.span(first - is_led, end)


def _counts_money(number: str, currency: str) -> bool:
    if currency.startswith(("rup", "roop", "rs")) and _ROMAN_COMPOUND.fullmatch(romanised(number)):
        return True
    if number in words.ALSO_ORDINARY:
        # "Do dollars work here?" is English, and "do rupaye" is not.
        return number not in ("do", "once", "due") or currency not in ("dollars", "pounds", "euros")
    # Arabic writes "and" as part of the next word.
    is_word = number in _NUMBERS or number.removeprefix("و") in _NUMBERS or number.endswith(_ENDINGS)
    return (number.isdecimal() or is_word) and not number.endswith(("recent", "percent"))


def _dates(tokens: Tokens, runs: Sequence[Run], lower: str) -> Iterator[Span]:
    if runs:
        yield from patterns.dates(lower)
    if not tokens.has(words.MONTHS):
        return
    numeric = {at for run in number_runs(tokens, expected=True) for at in range(*run)}
    numeric.update(tokens.where(words.ORDINALS))

    def reach(month: int, step: int) -> int:
        edge, at = month, month + step
        while abs(at - month) <= 8 and (at in numeric or tokens.key(at) in _IN_DATE):
            edge, at = at if at in numeric else edge, at + step
        return edge

    for month in tokens.where(words.MONTHS):
        first, last = reach(month, -1), reach(month, 1)
        is_verb = tokens.words[month] in ("may", "mar") and tokens.key(month - 1) != "of"
        if first < last and not (is_verb and month in (first, last)):
            yield tokens.span(first, last + 1)
