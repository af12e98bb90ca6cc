"""Postal addresses, unless they are evidently the business's own."""

import re
from collections.abc import Iterator
from functools import partial

from sayonce_edge.text.number_words import MONTHS
from sayonce_edge.text.personal import cue_words as cues
from sayonce_edge.text.personal.cues import NumberedTokens
from sayonce_edge.text.personal.everyday_words import is_everyday
from sayonce_edge.text.tokens import Span, table

_POSTCODE = re.compile(r"\b(?:[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d)\b")
_HAN_ADDRESS = re.compile(r"[路街巷弄][\d一二三四五六七八九十百]{1,5}[号號]")
_PLACES = cues.STREETS | cues.AREAS
_ALSO_ORDINARY = table("way place close drive court st rd")
"""Words for a street that count only with a capital."""
_TIMES = table("am pm बजे वाजता baje")
_BEDROOMS = table("bhk bedroom percent off")


def find_addresses(tokens: NumberedTokens) -> Iterator[Span]:
    if tokens.has_han:
        yield from (found.span() for found in _HAN_ADDRESS.finditer(tokens.text))
    if tokens.numbers:
        yield from (found.span() for found in _POSTCODE.finditer(tokens.text))
    is_home = tokens.has(cues.ADDRESS) or tokens.has(cues.RESIDING)
    is_your_home = any(tokens.key(at - 1) in cues.YOURS for at in tokens.where(cues.HOMES))
    is_home |= is_your_home and not tokens.has(cues.MONEY)
    is_cued = is_home or tokens.has(cues.DELIVERY)
    if not (tokens.numbers or is_cued or tokens.has(cues.AREAS) or tokens.has(cues.DISTRICTS)):
        return
    is_ours = any(not tokens.near(at + 1, at + 4, cues.STAFF) for at in tokens.where(cues.OUR))
    # "Shop number 4" is a customer's address.
    is_business = any(tokens.key(at + 1) not in cues.NUMBER_LABELS for at in tokens.where(cues.PREMISES))
    is_business |= is_ours and not tokens.has(cues.YOUR)
    if is_business and not (is_cued and tokens.has(cues.YOUR) and not is_ours):
        return
    places = [at for at, key in enumerate(tokens.keys) if _is_place_word(key) and _is_named_place(tokens, at)]
    marks = [*_dwellings(tokens), *filter(partial(_is_numbered, tokens), places), *_address_lines(tokens)]
    is_yours = is_cued and (is_home or tokens.has(cues.YOUR) or tokens.has(cues.AREAS))
    if is_yours or (len(places) > 1 and tokens.has(cues.AREAS)):
        marks += places
    villages = [
        at for at in tokens.where(cues.DISTRICTS) if _is_proper(tokens, at + 1) and not tokens.gap(at + 1)
    ]
    marks += villages if is_home or len(villages) > 1 else []
    if is_home and tokens.has(cues.YOUR):
        marks += _stated_homes(tokens)
    if marks:
        # The town and the landmark stand around the street, and no table knows them.
        yield tokens.span(max(min(marks) - 3, 0), len(tokens))


def _is_proper(tokens: NumberedTokens, at: int) -> bool:
    key = tokens.key(at)
    if not key or key.isdecimal():
        return False
    word = tokens.words[at]
    if word[0].isupper() and at > 0:
        return True
    return (not word[0].islower() or tokens.text.islower()) and not is_everyday(key)


def _is_place_word(key: str) -> bool:
    return key in _PLACES or key.endswith(cues.PLACE_ENDINGS) or key.startswith(cues.PLACE_STEMS)


def _is_named_place(tokens: NumberedTokens, at: int) -> bool:
    key = tokens.keys[at]
    if key in _PLACES or key.startswith(cues.PLACE_STEMS):
        is_ordinal = tokens.key(at - 1) in ("st", "nd", "rd", "th")
        is_word = tokens.words[at].islower() and key in _ALSO_ORDINARY
        return not tokens.gap(at) and not is_word and (is_ordinal or _is_proper(tokens, at - 1))
    return len(key) > 6


def _is_numbered(tokens: NumberedTokens, place: int) -> bool:
    """ "14 Lakeview Road" and "Lindenstraße 5", but not "3 blocks on Forbes Avenue"."""
    if tokens.key(place).endswith(("straße", "strasse")) and place + 1 in tokens.numeric:
        return True
    for at in range(place - 1, max(place - 6, -1), -1):
        if at in tokens.numeric:
            return tokens.key(at - 1) not in cues.KEYPAD and tokens.key(at + 1) not in _TIMES
        if not (_is_proper(tokens, at) or tokens.touches(at)):
            break
    return False


def _address_lines(tokens: NumberedTokens) -> Iterator[int]:
    """A number, a locality and a town, with no word for a street: "27, Civil Lines, Prayagraj"."""
    for first, end in tokens.runs:
        is_street = end + 1 < len(tokens) and all(map(str.istitle, tokens.words[end : end + 2]))
        is_line = tokens.gap(end) == "," or (is_street and not tokens.gap(end) + tokens.gap(end + 1))
        if not (is_line and tokens.key(end - 1).isdecimal()) or tokens.has(cues.KEYPAD):
            continue
        town = next((at for at in range(end + 1, end + 4) if tokens.gap(at)), None)
        if town is None or tokens.gap(town) != "," or tokens.near(first - 1, town + 1, MONTHS):
            continue
        unusual = [at for at in range(end, town + 1) if _is_proper(tokens, at)]
        if len(unusual) > 1 and unusual[-1] == town and not is_everyday(tokens.key(town)):
            yield first


def _dwellings(tokens: NumberedTokens) -> Iterator[int]:
    for cue in tokens.where(cues.DWELLINGS) + tokens.where(cues.POSTCODES):
        at = cue + 1
        while at - cue < 4 and tokens.key(at) in cues.NUMBER_LABELS | {"is", "code"}:
            at += 1
        if tokens.key(cue) in cues.NEEDS_LABEL and not tokens.near(cue, at, cues.NUMBER_LABELS):
            continue
        at += tokens.is_letter(at)
        end = at
        while end in tokens.numeric and end - at < 6:
            end += 1
        is_lettered = tokens.touches(end) or tokens.gap(end) == "-"
        if end > at and (is_lettered or tokens.is_bare(at, end)) and tokens.key(end) not in _BEDROOMS:
            yield cue


def _stated_homes(tokens: NumberedTokens) -> Iterator[int]:
    """ "Your address is Rose Cottage, Ambleside", "you live in Kothrud"."""
    for cue in tokens.where(cues.ADDRESS) + tokens.where(cues.RESIDING):
        if tokens.key(cue - 1) in ("email", "mail", "web", "ip", "ईमेल"):
            continue
        for at in range(cue + 1, min(cue + 7, len(tokens))):
            is_house = at in tokens.numeric and tokens.is_bare(at, at + 1) and not tokens.has(cues.KEYPAD)
            if is_house and (tokens.gap(at + 1) == "," or _is_proper(tokens, at + 1)):
                yield at
            is_stated = tokens.key(at - 1) in ("is", "as", "at", "in", "to") or tokens.gap(at) == ":"
            is_listed = (
                at <= cue + 2 and tokens.gap(at + 1) == "," and tokens.near(at, at + 6, cues.LAST_VERBS)
            )
            is_name = _is_proper(tokens, at) and not is_everyday(tokens.key(at))
            if is_name and (is_stated or (is_listed and _is_proper(tokens, at + 1))):
                yield at
