"""Which words around a number are spoken with it, apart from the rest. Frozen by the key version."""

import re
import unicodedata
from collections.abc import Sequence

from sayonce.planning.cuts import HAS_DIGIT, Slot, SourceWord
from sayonce_edge.text.characters import DIGITS
from sayonce_edge.text.numbers import is_scale_word, is_short_amount
from sayonce_edge.text.personal import MAY_STAY_IN_MEMORY, Personal

_OPENING = re.compile(rf"[-−]?([A-Z]{{0,2}}[$¢-¥₠-⃀]|[^{DIGITS}.]+)")

# Away from its number, an engine would spell these out or take them for other words.
_UNIT = re.compile(
    r"[ap]\.?m|o'clock|%|°[cf]?|k[mg]|g|m[glmb]|cm|gb|oz|lbs?|ft|hrs?|mins?|"
    r"कि\.?मी|किलो|ला|चा|ची|चे|च्या|व्या|वा|वी|वे"
)


def number_slots(words: Sequence[SourceWord], personal: str | None) -> list[Slot]:
    """Each word with a digit, along with its currency, its unit and any numbers beside it.

    `personal` is the sentence's reason. One number can give away another, so all of them inherit it,
    unless the reason is a name, an address or a birth date. Those pass only to the fragments that hold them.
    """
    personal = None if personal in MAY_STAY_IN_MEMORY else personal
    joins_neighbours = bool(personal) and personal is not Personal.SECRET
    slots: list[Slot] = []
    at = 0
    while at < len(words):
        if not words[at].has_digit:
            at += 1
            continue
        floor = slots[-1].end if slots else 0
        first, at = _start(words, at, floor), _end(words, at + 1)
        # The month in "12 March 1990" is as personal as the numbers around it.
        if slots and first - floor <= joins_neighbours:
            first = slots.pop().first
        slots.append(Slot(first, at, personal))
    return slots


def with_currencies(words: Sequence[SourceWord], slots: Sequence[Slot]) -> list[Slot]:
    """A template's slots, each with a currency that is written before it, and then with its scale too.

    "₹ 25 lakh" is said as "25 lakh rupees", so no cut in the text has a matching one in the audio.
    """
    widened: list[Slot] = []
    for index, slot in enumerate(slots):
        first, end = slot.first, slot.end
        floor = widened[-1].end if widened else 0
        ceiling = slots[index + 1].first if index + 1 < len(slots) else len(words)
        # In "5 rupees {name}", the currency is the number's.
        is_claimed = first > 1 and (first - 1 == floor or words[first - 2].has_digit)
        if first > floor and _opens_amount(words[first - 1], is_claimed=is_claimed):
            first -= 1
        if _has_currency_first(words[first].text):
            while end < ceiling and not words[end - 1].after and _is_numeric(words[end].text):
                end += 1
        widened.append(slot._replace(first=first, end=end))
    return widened


def _opens_amount(word: SourceWord, *, is_claimed: bool) -> bool:
    is_sign = len(word.text) == 1 and unicodedata.category(word.text) == "Sc"
    return is_sign or (not is_claimed and word.after in ("", ".") and _is_currency(word.text))


def _has_currency_first(word: str) -> bool:
    opening = _OPENING.match(word)
    return bool(opening and _is_currency(opening[1]))


def _is_currency(word: str) -> bool:
    return not HAS_DIGIT.search(word) and is_short_amount(f"{word} 1")


def _start(words: Sequence[SourceWord], first: int, floor: int) -> int:
    while first > floor and not words[first - 1].is_han and _is_numeric(words[first - 1].text):
        first -= 1
    return first


def _end(words: Sequence[SourceWord], end: int) -> int:
    while end < len(words):
        last, word = words[end - 1], words[end]
        if word.has_digit or _is_numeric(word.text) or _belongs_to(last, word):
            end += 1
        elif not last.after and is_scale_word(word.text) and _follows_currency(words, end - 1):
            end += 1  # ₹5 hazaar is said as "5 hazaar rupees"
        elif end + 1 < len(words) and is_short_amount(f"1 {word.text} {words[end + 1].text}"):  # 5 US dollars
            if words[end + 1].has_digit or not is_short_amount(f"1 {words[end + 1].text}"):
                break
            end += 2
        else:
            break
    return end


def _follows_currency(words: Sequence[SourceWord], at: int) -> bool:
    return _has_currency_first(words[at].text) or (at > 0 and _is_currency(words[at - 1].text))


def _belongs_to(last: SourceWord, word: SourceWord) -> bool:
    if last.after:
        # An ordinal or a list's label: "3. Mai".
        return last.after == "." and len(last.text) <= 2 and last.has_digit
    # Chinese shows no word's end, and a measure word changes how its number is read.
    return word.is_han or (last.has_digit and bool(_UNIT.fullmatch(word.text.lower())))


def _is_numeric(word: str) -> bool:
    """A currency or a number in words, which is not cut apart from the number beside it."""
    return is_short_amount(f"1 {word}") or is_short_amount(f"₹ {word}")
