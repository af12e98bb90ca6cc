"""Sums of money with no currency beside them. `numbers.py` finds those that have one."""

import re
from collections.abc import Iterator

from sayonce_edge.text.number_words import MONTHS, SCALES
from sayonce_edge.text.numbers import is_number_word
from sayonce_edge.text.personal import cue_words as cues
from sayonce_edge.text.personal.cues import NumberedTokens
from sayonce_edge.text.personal.name_words import COPULAS
from sayonce_edge.text.tokens import Span, table

_INFLECTED_SUM = re.compile("(हजार|लाख|कोटी|शंभर|.+शे)(?:ां|ा|ं)?(?:च[ाीें]|च्या|न[ीे])")
_LARGE = SCALES | table("hundred thousand lakh lakhs crore")
_AFTER_SUM = table("ka ki ke का की के चा ची चे चं")
_CALLING = cues.KEYPAD | table("call sms text कॉल फोन एसएमएस")
_DATES = table("date tarikh तारीख तारखेला तिथि")


def find_balances(tokens: NumberedTokens) -> Iterator[Span]:
    """As in "your balance is 750", "आपके खाते में पाँच हज़ार जमा हुए"."""
    if not (tokens.has(cues.YOUR) and tokens.has(cues.ABOUT_MONEY)):
        return
    for at, key in enumerate(tokens.keys):
        if _is_inflected_sum(key) and not tokens.near(at - 3, at + 2, cues.UP_TO):
            yield tokens.span(at - (at - 1 in tokens.numeric), at + 1)
    for first, end in tokens.runs if tokens.numbers else ():
        is_date = tokens.near(first - 1, end + 1, MONTHS) or tokens.near(first - 3, end + 1, _DATES)
        if is_date or not tokens.is_bare(first, end) or tokens.near(first - 2, end + 1, cues.UP_TO):
            continue
        is_stated = (
            tokens.key(first - 1) in COPULAS | {"of", "owe"} or tokens.key(end) in COPULAS | cues.MONEY
        )
        is_large = tokens.near(first, end, _LARGE) or tokens.key(first).endswith(("शे", "she"))
        # "Your overdraft stands at 640", "आप पर 640 का जुर्माना है".
        is_stated |= (
            tokens.is_code_shaped(first, end)
            and (bool(tokens.gap(end)) or tokens.key(end) in _AFTER_SUM)
            and not tokens.near(first - 3, end + 3, _CALLING)
        )
        is_stated &= tokens.key(end) not in cues.COUNTED or tokens.is_code_shaped(first, end)
        if is_large or (is_stated and tokens.near(first - 5, end + 2, cues.MONEY)):
            yield tokens.span(first, end)


def _is_inflected_sum(key: str) -> bool:
    """Marathi joins a case ending to a sum: हजारांचा, पाचशेची."""
    found = _INFLECTED_SUM.fullmatch(key)
    return bool(found and is_number_word(found[1]))
