"""A profile's `public_values`: helplines, fees and the like, which the personal test is to pass over."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from sayonce_edge.text.numbers import is_number_word, is_short_amount
from sayonce_edge.text.personal import Finding, Personal, findings

_FIGURE = re.compile(
    r"(?P<before>\D*)(?P<whole>\d(?:[\d\s,.()\-‐-―]*\d)??)(?:\.(?P<cents>\d\d?))?(?P<after>\D*)"
)
_GAP = r"[\s()\-‐-―]{0,3}"
_GAP_IN_FIGURE = r"[\s,()\-‐-―]{0,3}"
_GAP_IN_PHONE = r"[\s,.()\-‐-―]{0,3}"
_PHONE_DIGITS = 7
"""A figure this long is not a caller's own by chance. A shorter one may be: a fee, and a PIN, of 500."""
_BY_SHAPE = (Personal.DIGITS, Personal.AMOUNT)
_DIGIT = re.compile(r"\d")


def without_public_values(text: str, values: Sequence[str]) -> str:
    """`text` with spaces in their place, so it has the same length.

    A value stays where it is only part of what the test finds, as 1800 is of "1800 4821" or "1800 crore".
    """
    if not values:
        return text
    plain = _DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), text).replace("\n", " ")
    spans = [found.span() for found in _pattern(tuple(values)).finditer(plain)]
    found = list(findings(plain)) if spans else []
    characters = list(text)
    for start, end in spans:
        touched = [each for each in found if each.start < end and start < each.end]
        if any(each.reason is Personal.AMOUNT and each[1:] != (start, end) for each in touched):
            touched = [each for each in touched if each.reason is not Personal.SECRET]  # It has a currency.
        if all(_is_explained(each, plain, start, end) for each in touched):
            # An amount's currency goes with it, since that may raise the alarm alone.
            for first, last in [
                (start, end),
                *(each[1:] for each in touched if each.reason is Personal.AMOUNT),
            ]:
                characters[first:last] = (each if each == "\n" else " " for each in text[first:last])
    return "".join(characters)


def _is_explained(finding: Finding, text: str, start: int, end: int) -> bool:
    """Whether the value at `start` is all that the finding is about."""
    around = f"{text[finding.start : start]} {text[end : finding.end]}"
    if _DIGIT.search(around) or any(map(is_number_word, re.split(r"[\s,.\-]+", around))):
        return False
    digits = len(_DIGIT.findall(text, start, end))
    is_short_figure = 0 < digits < _PHONE_DIGITS and not any(map(str.isalpha, text[start:end]))
    if is_short_figure or finding.reason in _BY_SHAPE:
        return finding.reason in _BY_SHAPE
    # A cue such as "code" is no matter, but the rest of a name is: "Rao" does not explain "Asha Rao".
    return finding.reason is not Personal.NAME or not any(map(str.isalpha, around))


@lru_cache(64)
def _pattern(values: tuple[str, ...]) -> re.Pattern[str]:
    spellings = (_spellings(_DIGIT.sub(lambda digit: str(int(digit[0])), each)) for each in values)
    return re.compile("|".join(sorted(spellings, key=len, reverse=True)), re.IGNORECASE)


def _spellings(value: str) -> str:
    """An amount is known by its figure, so that "₹500" also covers "Rs. 500" and "500 rupees"."""
    figure = _FIGURE.fullmatch(value)
    around = figure and f"{figure['before']}1{figure['after']}"
    if not (figure and around and (around.strip("+() ") == "1" or is_short_amount(around))):
        letters = [re.escape(each) for each in value if not re.fullmatch(_GAP, each)]
        return rf"(?<![\w.+@-]){_GAP.join(letters)}(?![\w@]|[.-]\w)"
    digits, cents = _DIGIT.findall(figure["whole"]), (figure["cents"] or "").rstrip("0")
    gap = _GAP_IN_PHONE if len(digits) >= _PHONE_DIGITS else _GAP_IN_FIGURE
    ending = rf"\.{cents}0?" if cents else r"(?:\.00?)?"
    return rf"(?<!\d)(?<!\d\.){gap.join(digits)}{ending}(?!\.?\d)"
