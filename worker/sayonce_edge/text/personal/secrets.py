"""PINs, passwords and reference codes that are too short to be personal without the words around them."""

import re
from collections.abc import Iterator
from functools import partial

from sayonce_edge.text.numbers import Run
from sayonce_edge.text.personal import cue_words as cues
from sayonce_edge.text.personal.cues import STOPS, NumberedTokens
from sayonce_edge.text.personal.everyday_words import ENGLISH, is_everyday
from sayonce_edge.text.personal.name_words import COPULAS
from sayonce_edge.text.tokens import Span, table

_PLATE = re.compile(r"\b[A-Z]{2}[ -]?\d\d[ -]?(?![AP]M\b)[A-Z]{1,3}(?:[ -]?\d{1,4})?\b")
_HAN_SECRET = re.compile(
    "(?:密码|密碼|验证码|驗證碼|尾号|尾號|取件码)"
    r"[是为為：: ]{0,2}[\dA-Za-z〇零一二三四五六七八九幺]{2}"
)
_NOW = table("now still ab abhi aata badalkar अब अभी आता सध्या बदलकर बदलून")
_HAVE_SET = table("ve have has changed")
_AFTER_CODE = table("to at on when as for and in if followed")
_AS = table("as for")
_VERB_ENDINGS = tuple(table("ना ने लला वला सला पला रला कला ळला ाया ता तो ित ीत ात na ta ya"))


def find_secrets(tokens: NumberedTokens) -> Iterator[Span]:
    if tokens.has(cues.SECRET_CUES):
        for first, end in tokens.runs:
            first, end = _with_letters(tokens, first, end)
            if tokens.is_bare(first, end) and _is_announced(tokens, first, end):
                yield tokens.span(first, end)
    if tokens.has(cues.PASSWORDS) or tokens.has(cues.SECURITY):
        yield from _passwords(tokens)
    if tokens.has(cues.CODES):
        yield from _spelt_codes(tokens)
    if tokens.numbers:
        yield from (found.span() for found in _PLATE.finditer(tokens.text))
    if tokens.has_han:
        yield from (found.span() for found in _HAN_SECRET.finditer(tokens.text))
    if tokens.numbers:
        yield from _entered_values(tokens)
        yield from _lone_values(tokens)


def _is_announced(tokens: NumberedTokens, first: int, end: int) -> bool:
    # "Your PIN is 482", "card ending in 42".
    at = first - 1
    while first - at < 5 and tokens.key(at) in cues.LINKS and not _is_cue(tokens, at):
        at -= 1
    is_parted = tokens.gap(first).startswith((",", *STOPS)) and tokens.key(first - 1) not in cues.LINKS
    if _is_cue(tokens, at) and not is_parted:
        return True
    # "The code for your locker is 482", "आपका पिन बदलकर 482 है", "482 is your PIN".
    is_stated = tokens.key(first - 1) in COPULAS or tokens.gap(first) == ":" or tokens.key(end) in COPULAS
    if is_stated and any(_is_cue(tokens, each) for each in range(first - 8, first)):
        return not tokens.near(first - 3, first, cues.MONEY | {"time", "rating", "length"})
    if tokens.key(end) in COPULAS | {"हा", "ही", "हे"} or tokens.key(end) in cues.YOUR:
        return any(_is_cue(tokens, each) for each in range(end + 1, end + 5))
    # "42 पर समाप्त होने वाला कार्ड".
    return tokens.near(end, end + 2, cues.ENDING_AFTER) and tokens.near(first - 4, end + 6, cues.NUMBERED)


def _is_cue(tokens: NumberedTokens, at: int) -> bool:
    key = tokens.key(at)
    if key in cues.NUMBER_LABELS:
        return tokens.near(at - 2, at, cues.NUMBERED) or tokens.near(at - 2, at, cues.YOURS)
    if key in cues.DIGIT_LABELS:
        return tokens.key(at - 1) != "of"
    if key in cues.LAST and tokens.key(at + 1) in ("में", "mein", "me"):
        return tokens.near(at - 4, at, cues.NUMBERED)
    if key in ("ending", "ends"):
        return tokens.near(at - 4, at, cues.NUMBERED | cues.NUMBER_LABELS | {"mobile", "phone"})
    return key in cues.CODES and not tokens.near(at - 2, at, cues.PUBLIC_CODES)


def _with_letters(tokens: NumberedTokens, first: int, end: int) -> Run:
    """The letters of "K7B", "AB-12" and "kilo seven bravo"."""
    floor, ceiling = max(first - 8, 0), min(end + 8, len(tokens))
    while first > floor and (tokens.touches(first) or tokens.is_letter(first - 1)):
        first -= 1
    while end < ceiling and tokens.key(end) not in cues.UNITS and tokens.key(end) != "के":
        if not (tokens.touches(end) or tokens.is_letter(end) or end in tokens.numeric):
            break
        end += 1
    return first, end


def _entered_values(tokens: NumberedTokens) -> Iterator[Span]:
    """ "Use 904 to open the locker", "गेट पर 639 बताइए", but not "use 500 points"."""
    for run in tokens.runs:
        first, end = _with_letters(tokens, *run)
        after = "" if tokens.gap(end) else tokens.key(end)
        is_led = tokens.near(first - 3, first, cues.ENTERING) and (not after or after in _AFTER_CODE)
        is_entered = is_led or after in cues.ENTERING_AFTER
        is_public = tokens.near(first - 3, first, cues.PUBLIC_CODES | cues.KEYPAD | {"call"})
        if is_entered and not is_public and tokens.is_code_shaped(first, end):
            yield tokens.span(first, end)


def _lone_values(tokens: NumberedTokens) -> Iterator[Span]:
    """A sentence that only states a code: "It is 482.", "वह चार आठ दो है।", "That's tiger42."

    Its cue is in the sentence before, and each sentence is tested alone. A value with neither a word nor
    a stop around it is a template's slot, and is left to the sentence that it is cut from.
    """
    for run in tokens.runs:
        first, end = _with_letters(tokens, *run)
        if not tokens.is_code_shaped(first, end):
            continue
        start, stop = first, end
        while (
            first - start < 5
            and tokens.key(start - 1) in cues.POINTING
            and not _starts_sentence(tokens, start)
        ):
            start -= 1
        while stop - end < 3 and tokens.key(stop) in cues.POINTING and not _starts_sentence(tokens, stop):
            stop += 1
        is_sentence = (start, stop) != (first, end) or tokens.gap(stop).startswith(STOPS)
        if is_sentence and _starts_sentence(tokens, start) and _starts_sentence(tokens, stop):
            yield tokens.span(first, end)


def _starts_sentence(tokens: NumberedTokens, at: int) -> bool:
    """Whether a sentence starts here, or the text ends."""
    return at in (0, len(tokens)) or tokens.gap(at).startswith(STOPS)


def _spelt_codes(tokens: NumberedTokens) -> Iterator[Span]:
    """A reference with no digit in it: "your PNR is X K Q P", "the code is kilo bravo tango"."""
    for cue in filter(partial(_is_cue, tokens), tokens.where(cues.CODES)):
        first = cue + 1
        while first - cue < 4 and tokens.key(first) in cues.LINKS:
            first += 1
        end = first
        while end - first < 12 and tokens.is_letter(end):
            end += 1
        word = tokens.words[first] if first < len(tokens) else ""
        is_block = first > cue + 1 and len(word) > 4 and word.isupper() and not is_everyday(word.lower())
        if end - first >= 3 or is_block or (tokens.near(first + 1, first + 2, _AS) and end > first):
            yield tokens.span(first, max(end, first + 1))


def _passwords(tokens: NumberedTokens) -> Iterator[Span]:
    for cue, key in enumerate(tokens.keys):
        if key in cues.PASSWORDS or (key in cues.ANSWERS and tokens.near(cue - 6, cue + 5, cues.SECURITY)):
            yield from _password(tokens, cue)


def _password(tokens: NumberedTokens, cue: int) -> Iterator[Span]:
    for at in range(cue + 1, min(cue + 9, len(tokens))):
        if tokens.gap(at).startswith(STOPS):
            return
        before = tokens.key(at - 1)
        is_set = before == "to" and tokens.key(at - 2) in ("set", "reset", "changed")
        is_set &= tokens.key(at - 3) in ("been", "is", "was", "now", "password")
        is_set |= before == "to" and at == cue + 2 and tokens.near(cue - 4, cue, _HAVE_SET)
        follows = (before in COPULAS and before != "are") or is_set or tokens.gap(at).startswith(":")
        if follows and tokens.gap(at) != "," and _is_unusual(tokens, at + (tokens.key(at) in _NOW)):
            yield tokens.span(at, at + 6)
            return
        if follows and all(_is_unusual(tokens, each) for each in range(at + 1, at + 4)):
            yield tokens.span(at, at + 6)
            return
        # In Hindi and Marathi the verb comes last: "आपका पासवर्ड नीला कमल है".
        first = cue + 1 + (tokens.key(cue + 1) in _NOW)
        is_last = tokens.key(at) in cues.LAST_VERBS and first < at <= first + 4
        if is_last and all(_is_unusual(tokens, each) for each in range(first, at)):
            if not all(key.endswith(_VERB_ENDINGS) for key in tokens.keys[first:at]):
                yield tokens.span(first, at)
            return


def _is_unusual(tokens: NumberedTokens, at: int) -> bool:
    key = tokens.key(at)
    if at in tokens.numeric:
        return not tokens.near(at + 1, at + 4, cues.UNITS)
    if key in cues.PASSWORD_OPENERS and tokens.key(at + 1) and not tokens.gap(at + 1):
        return not is_everyday(tokens.key(at + 1))
    if key and tokens.words[at].istitle():
        return key not in ENGLISH
    return bool(key) and (tokens.gap(at).endswith(('"', "“", "‘")) or not is_everyday(key))
