"""Secrets, balances, birth dates and addresses: values that are personal for the words around them.

Each rule looks a fixed number of words either way, so all of them take linear time.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from sayonce_edge.text.number_words import ALSO_ORDINARY, MONTHS, SCALES
from sayonce_edge.text.numbers import Number, NumberKind, Run, is_number_word, number_runs
from sayonce_edge.text.personal import cue_words as cues
from sayonce_edge.text.personal.everyday_words import ENGLISH
from sayonce_edge.text.personal.name_words import COPULAS
from sayonce_edge.text.personal.names import is_everyday
from sayonce_edge.text.tokens import Tokens, table

Span = tuple[int, int]

_STOPS = (".", "?", "!", "।", ";")
_LETTER_NAMES = table(
    "alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo lima mike november oscar papa",
    "quebec romeo sierra tango uniform victor whiskey xray yankee zulu dash hyphen slash double triple oh",
    "ए बी सी डी ई एफ जी एच आई आय जे के एल एम एन ओ पी क्यू आर एस टी यू वी व्ही डब्ल्यू एक्स वाई वाय जेड झेड",
    "एमएच डीएल यूपी केए एबी",
)
_PLATE = re.compile(r"\b[A-Z]{2}[ -]?\d\d[ -]?(?![AP]M\b)[A-Z]{1,3}(?:[ -]?\d{1,4})?\b")
_POSTCODE = re.compile(r"\b(?:[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d)\b")
_HAN_SECRET = re.compile(
    "(?:密码|密碼|验证码|驗證碼|尾号|尾號|取件码)"
    r"[是为為：: ]{0,2}[\dA-Za-z〇零一二三四五六七八九幺]{2}"
)
_HAN_BIRTH = re.compile(r"(?:生日|出生)[^。]{0,8}月[\d一二三四五六七八九十]{1,3}[日号號]")
_HAN_ADDRESS = re.compile(r"[路街巷弄][\d一二三四五六七八九十百]{1,5}[号號]")
_INFLECTED_SUM = re.compile("(हजार|लाख|कोटी|शंभर|.+शे)(?:ां|ा|ं)?(?:च[ाीें]|च्या|न[ीे])")
_BIRTH_STEM = re.compile("|".join(sorted(cues.BIRTH_STEMS)))
_AGES = cues.AGE | cues.YEARS | cues.OF_AGE | cues.TURNING
_SELDOM_NUMBERS = ALSO_ORDINARY | {"one", "ek", "एक", "दो"}
_PLACES = cues.STREETS | cues.AREAS
_DIGITS = table("digits ank अंक आकडे")
_SECRET_CUES = _DIGITS | cues.CODES | cues.NUMBER_LABELS | cues.LAST | cues.ENDING_AFTER
_ABOUT_MONEY = cues.MONEY | cues.PURSES | cues.PAYING
_LARGE = SCALES | table("hundred thousand lakh lakhs crore")


_CUES = _SECRET_CUES.union(
    cues.DISTRICTS,
    cues.SECURITY,
    cues.AGE,
    cues.YEARS,
    cues.ADDRESS,
    cues.RESIDING,
    cues.HOMES,
    cues.DELIVERY,
    cues.AREAS,
    cues.BIRTH,
    _ABOUT_MONEY,
)


def has_cue(tokens: Tokens) -> bool:
    """Whether a sentence with no sure number in it is worth a closer look."""
    return tokens.has(_CUES) or tokens.has_han


def _is_inflected_sum(key: str) -> bool:
    """Marathi joins a case ending to a sum: हजारांचा, पाचशेची."""
    found = _INFLECTED_SUM.fullmatch(key)
    return bool(found and is_number_word(found[1]))


def _is_place_word(key: str) -> bool:
    return key in _PLACES or key.endswith(cues.PLACE_ENDINGS) or key.startswith(cues.PLACE_STEMS)


class Cued:
    """One sentence. Each method yields spans of its text."""

    def __init__(self, tokens: Tokens, numbers: Sequence[Number]) -> None:
        self._tokens, self._numbers = tokens, numbers

    @cached_property
    def _runs(self) -> list[Run]:
        """Numbers, without lone words such as "do" and "one" that are seldom meant as one."""
        keys = self._tokens.keys
        return [
            (first, end)
            for first, end in number_runs(self._tokens, expected=True)
            if end - first > 1 or keys[first] not in _SELDOM_NUMBERS
        ]

    @cached_property
    def _numeric(self) -> set[int]:
        return {at for run in self._runs for at in range(*run)}

    def secrets(self) -> Iterator[Span]:
        tokens = self._tokens
        if tokens.has(_SECRET_CUES):
            for first, end in self._runs:
                first, end = self._with_letters(first, end)
                if self._is_bare(first, end) and self._is_announced(first, end):
                    yield tokens.span(first, end)
        if tokens.has(cues.PASSWORDS) or tokens.has(cues.SECURITY):
            yield from self._passwords()
        if tokens.has(cues.CODES):
            yield from self._letters()
        if self._numbers:
            yield from (found.span() for found in _PLATE.finditer(tokens.text))
        if tokens.has_han:
            yield from (found.span() for found in _HAN_SECRET.finditer(tokens.text))
        if self._numbers:
            yield from self._entered_values()
            yield from self._lone_values()

    def _entered_values(self) -> Iterator[Span]:
        """ "Use 904 to open the locker", "गेट पर 639 बताइए", but not "use 500 points"."""
        tokens = self._tokens
        for run in self._runs:
            first, end = self._with_letters(*run)
            after = "" if tokens.gap(end) else tokens.key(end)
            is_led = tokens.near(first - 3, first, cues.ENTERING) and (not after or after in _AFTER_CODE)
            is_entered = is_led or after in cues.ENTERING_AFTER
            is_public = tokens.near(first - 3, first, cues.PUBLIC_CODES | cues.KEYPAD | {"call"})
            if is_entered and not is_public and self._is_code_shaped(first, end):
                yield tokens.span(first, end)

    def _lone_values(self) -> Iterator[Span]:
        """A sentence that only states a code: "It is 482.", "वह चार आठ दो है।", "That's tiger42."

        Its cue is in the sentence before, and each sentence is tested alone. A value with neither a word nor
        a stop around it is a template's slot, and is left to the sentence that it is cut from.
        """
        tokens = self._tokens
        for run in self._runs:
            first, end = self._with_letters(*run)
            if not self._is_code_shaped(first, end):
                continue
            start, stop = first, end
            while first - start < 5 and tokens.key(start - 1) in cues.POINTING and not self._opens(start):
                start -= 1
            while stop - end < 3 and tokens.key(stop) in cues.POINTING and not self._opens(stop):
                stop += 1
            is_sentence = (start, stop) != (first, end) or tokens.gap(stop).startswith(_STOPS)
            if is_sentence and self._opens(start) and self._opens(stop):
                yield tokens.span(first, end)

    def _opens(self, at: int) -> bool:
        """Whether a sentence starts here, or the text ends."""
        return at in (0, len(self._tokens)) or self._tokens.gap(at).startswith(_STOPS)

    def _is_code_shaped(self, first: int, end: int) -> bool:
        """Three digits or more, or letters with digits. Not a time, a decimal, an ordinal or a percentage."""
        tokens = self._tokens
        keys = tokens.keys[first:end]
        is_measure = tokens.gap(end).startswith(("%", "°")) or tokens.near(first, end + 1, cues.UNITS - {"a"})
        if is_measure or any(tokens.gap(at) in (":", ".", "/") for at in range(first + 1, end)):
            return False
        if all(at in self._numeric for at in range(first, end)):
            return sum(len(key) if key.isdecimal() else 1 for key in keys) >= 3
        return len("".join(keys)) >= 3

    def _is_letter(self, at: int) -> bool:
        key = self._tokens.key(at)
        if key in _LETTER_NAMES:
            return True
        is_short = 0 < len(key) <= 4 and key not in cues.CODES
        return is_short and self._tokens.words[at].isupper()

    def _with_letters(self, first: int, end: int) -> Run:
        """The letters of "K7B", "AB-12" and "kilo seven bravo"."""
        tokens, floor, ceiling = self._tokens, max(first - 8, 0), min(end + 8, len(self._tokens))
        while first > floor and (tokens.touches(first) or self._is_letter(first - 1)):
            first -= 1
        while end < ceiling and tokens.key(end) not in cues.UNITS and tokens.key(end) != "के":
            if not (tokens.touches(end) or self._is_letter(end) or end in self._numeric):
                break
            end += 1
        return first, end

    def _is_bare(self, first: int, end: int) -> bool:
        """Not a count of something, and not a key to press."""
        tokens = self._tokens
        after = tokens.key(end) if tokens.gap(end) in ("", "-") else ""
        is_range = after in ("to", "or", "se", "से", "ते", "या", "किंवा") and end + 1 in self._numeric
        is_key = tokens.key(first - 1) in cues.KEYPAD or after in cues.KEYPAD
        return not (after in cues.UNITS or is_range or is_key or tokens.gap(end).startswith("%"))

    def _is_cue(self, at: int) -> bool:
        tokens = self._tokens
        key = tokens.key(at)
        if key in cues.NUMBER_LABELS:
            return tokens.near(at - 2, at, cues.NUMBERED) or tokens.near(at - 2, at, _YOURS)
        if key in _DIGITS:
            return tokens.key(at - 1) != "of"
        if key in cues.LAST and tokens.key(at + 1) in ("में", "mein", "me"):
            return tokens.near(at - 4, at, cues.NUMBERED)
        if key in ("ending", "ends"):
            return tokens.near(at - 4, at, cues.NUMBERED | cues.NUMBER_LABELS | {"mobile", "phone"})
        return key in cues.CODES and not tokens.near(at - 2, at, cues.PUBLIC_CODES)

    def _is_announced(self, first: int, end: int) -> bool:
        tokens = self._tokens
        # "Your PIN is 482", "card ending in 42".
        at = first - 1
        while first - at < 5 and tokens.key(at) in cues.LINKS and not self._is_cue(at):
            at -= 1
        is_parted = tokens.gap(first).startswith((",", *_STOPS)) and tokens.key(first - 1) not in cues.LINKS
        if self._is_cue(at) and not is_parted:
            return True
        # "The code for your locker is 482", "आपका पिन बदलकर 482 है", "482 is your PIN".
        is_stated = tokens.key(first - 1) in COPULAS or tokens.gap(first) == ":" or tokens.key(end) in COPULAS
        if is_stated and any(map(self._is_cue, range(first - 8, first))):
            return not tokens.near(first - 3, first, cues.MONEY | {"time", "rating", "length"})
        if tokens.key(end) in COPULAS | {"हा", "ही", "हे"} or tokens.key(end) in cues.YOUR:
            return any(map(self._is_cue, range(end + 1, end + 5)))
        # "42 पर समाप्त होने वाला कार्ड".
        return tokens.near(end, end + 2, cues.ENDING_AFTER) and tokens.near(first - 4, end + 6, cues.NUMBERED)

    def _letters(self) -> Iterator[Span]:
        """A reference with no digit in it: "your PNR is X K Q P", "the code is kilo bravo tango"."""
        tokens = self._tokens
        for cue in filter(self._is_cue, tokens.where(cues.CODES)):
            first = cue + 1
            while first - cue < 4 and tokens.key(first) in cues.LINKS:
                first += 1
            end = first
            while end - first < 12 and self._is_letter(end):
                end += 1
            word = tokens.words[first] if first < len(tokens) else ""
            is_block = first > cue + 1 and len(word) > 4 and word.isupper() and not is_everyday(word.lower())
            if end - first >= 3 or is_block or (tokens.near(first + 1, first + 2, _AS) and end > first):
                yield tokens.span(first, max(end, first + 1))

    def _passwords(self) -> Iterator[Span]:
        tokens = self._tokens
        for cue, key in enumerate(tokens.keys):
            if key in cues.PASSWORDS or (
                key in cues.ANSWERS and tokens.near(cue - 6, cue + 5, cues.SECURITY)
            ):
                yield from self._password(cue)

    def _password(self, cue: int) -> Iterator[Span]:
        tokens = self._tokens
        for at in range(cue + 1, min(cue + 9, len(tokens))):
            if tokens.gap(at).startswith(_STOPS):
                return
            before = tokens.key(at - 1)
            is_set = before == "to" and tokens.key(at - 2) in ("set", "reset", "changed")
            is_set &= tokens.key(at - 3) in ("been", "is", "was", "now", "password")
            is_set |= before == "to" and at == cue + 2 and tokens.near(cue - 4, cue, _HAVE_SET)
            follows = (before in COPULAS and before != "are") or is_set or tokens.gap(at).startswith(":")
            if follows and tokens.gap(at) != "," and self._is_unusual(at + (tokens.key(at) in _NOW)):
                yield tokens.span(at, at + 6)
                return
            if follows and all(map(self._is_unusual, range(at + 1, at + 4))):
                yield tokens.span(at, at + 6)
                return
            # In Hindi and Marathi the verb comes last: "आपका पासवर्ड नीला कमल है".
            first = cue + 1 + (tokens.key(cue + 1) in _NOW)
            is_last = tokens.key(at) in _LAST_VERBS and first < at <= first + 4
            if is_last and all(map(self._is_unusual, range(first, at))):
                if not all(key.endswith(_VERB_ENDINGS) for key in tokens.keys[first:at]):
                    yield tokens.span(first, at)
                return

    def _is_unusual(self, at: int) -> bool:
        key = self._tokens.key(at)
        if at in self._numeric:
            return not self._tokens.near(at + 1, at + 4, cues.UNITS)
        if key in cues.PASSWORD_OPENERS and self._tokens.key(at + 1) and not self._tokens.gap(at + 1):
            return not is_everyday(self._tokens.key(at + 1))
        if key and self._tokens.words[at].istitle():
            return key not in ENGLISH
        return bool(key) and (self._tokens.gap(at).endswith(('"', "“", "‘")) or not is_everyday(key))

    def balances(self) -> Iterator[Span]:
        """A sum with no currency: "your balance is 750", "आपके खाते में पाँच हज़ार जमा हुए"."""
        tokens = self._tokens
        if not (tokens.has(cues.YOUR) and tokens.has(_ABOUT_MONEY)):
            return
        for at, key in enumerate(tokens.keys):
            if _is_inflected_sum(key) and not tokens.near(at - 3, at + 2, cues.UP_TO):
                yield tokens.span(at - (at - 1 in self._numeric), at + 1)
        for first, end in self._runs if self._numbers else ():
            is_date = tokens.near(first - 1, end + 1, MONTHS) or tokens.near(first - 3, end + 1, _DATES)
            if is_date or not self._is_bare(first, end) or tokens.near(first - 2, end + 1, cues.UP_TO):
                continue
            is_stated = (
                tokens.key(first - 1) in COPULAS | {"of", "owe"} or tokens.key(end) in COPULAS | cues.MONEY
            )
            is_large = tokens.near(first, end, _LARGE) or tokens.key(first).endswith(("शे", "she"))
            # "Your overdraft stands at 640", "आप पर 640 का जुर्माना है".
            is_stated |= (
                self._is_code_shaped(first, end)
                and (bool(tokens.gap(end)) or tokens.key(end) in _AFTER_SUM)
                and not tokens.near(first - 3, end + 3, _CALLING)
            )
            is_stated &= tokens.key(end) not in cues.COUNTED or self._is_code_shaped(first, end)
            if is_large or (is_stated and tokens.near(first - 5, end + 2, cues.MONEY)):
                yield tokens.span(first, end)

    def births(self) -> Iterator[Span]:
        tokens = self._tokens
        if tokens.has_han:
            yield from (found.span() for found in _HAN_BIRTH.finditer(tokens.text))
        if tokens.has(cues.LIMITS):
            return
        is_cued = tokens.has(cues.BIRTH) or bool(_BIRTH_STEM.search(tokens.text.lower()))
        # A whole date in the last century is a birth date, even as the answer to an earlier question.
        if is_cued or tokens.has(cues.LAST_CENTURY):
            for start, end, kind in self._numbers:
                if kind is NumberKind.DATE and (is_cued or end - start > 24):
                    yield start, end
        if is_cued or tokens.has(_AGES):
            for first, end in self._runs:
                is_year = is_cued and end - first > 1 and self._is_bare(first, end)
                if is_year or self._is_age(first, end):
                    yield tokens.span(first, end)

    def _is_age(self, first: int, end: int) -> bool:
        tokens = self._tokens
        after = tokens.key(end)
        if first - 2 in self._numeric or end + 1 in self._numeric:  # a range: "aged 18 to 40"
            return False
        if tokens.near(first - 4, first, cues.AGE) or tokens.key(first - 1) in cues.TURNING:
            return after in cues.YEARS or self._is_bare(first, end)
        if after in cues.YEARS and tokens.key(end + 1) in ("old", "के", "की", "ke", "ki"):
            is_person = tokens.key(end + 1) == "old" or tokens.key(end + 2) in COPULAS | {"हो", "ho"}
            return is_person and (tokens.has(cues.YOUR) or tokens.has(_PATIENTS))
        return after in cues.OF_AGE and (after == "वर्षीय" or tokens.key(end + 1) in ("आहात", "आहेत"))

    def addresses(self) -> Iterator[Span]:
        tokens = self._tokens
        if tokens.has_han:
            yield from (found.span() for found in _HAN_ADDRESS.finditer(tokens.text))
        if self._numbers:
            yield from (found.span() for found in _POSTCODE.finditer(tokens.text))
        is_home = tokens.has(cues.ADDRESS) or tokens.has(cues.RESIDING)
        is_home |= any(tokens.key(at - 1) in _YOURS for at in tokens.where(cues.HOMES)) and not tokens.has(
            cues.MONEY
        )
        is_cued = is_home or tokens.has(cues.DELIVERY)
        if not (self._numbers or is_cued or tokens.has(cues.AREAS) or tokens.has(cues.DISTRICTS)):
            return
        is_ours = any(not tokens.near(at + 1, at + 4, cues.STAFF) for at in tokens.where(cues.OUR))
        # "Shop number 4" is a customer's address.
        is_business = any(tokens.key(at + 1) not in cues.NUMBER_LABELS for at in tokens.where(cues.PREMISES))
        is_business |= is_ours and not tokens.has(cues.YOUR)
        if is_business and not (is_cued and tokens.has(cues.YOUR) and not is_ours):
            return
        places = [
            at for at, key in enumerate(tokens.keys) if _is_place_word(key) and self._is_named_place(at)
        ]
        marks = [*self._dwellings(), *filter(self._is_numbered, places), *self._address_lines()]
        is_yours = is_cued and (is_home or tokens.has(cues.YOUR) or tokens.has(cues.AREAS))
        if is_yours or (len(places) > 1 and tokens.has(cues.AREAS)):
            marks += places
        villages = [
            at for at in tokens.where(cues.DISTRICTS) if self._is_proper(at + 1) and not tokens.gap(at + 1)
        ]
        marks += villages if is_home or len(villages) > 1 else []
        if is_home and tokens.has(cues.YOUR):
            marks += self._stated_homes()
        if marks:
            # The town and the landmark stand around the street, and no table knows them.
            yield tokens.span(max(min(marks) - 3, 0), len(tokens))

    def _is_proper(self, at: int) -> bool:
        key = self._tokens.key(at)
        if not key or key.isdecimal():
            return False
        word = self._tokens.words[at]
        if word[0].isupper() and at > 0:
            return True
        return (not word[0].islower() or self._tokens.text.islower()) and not is_everyday(key)

    def _is_named_place(self, at: int) -> bool:
        tokens = self._tokens
        key = tokens.keys[at]
        if key in _PLACES or key.startswith(cues.PLACE_STEMS):
            is_ordinal = tokens.key(at - 1) in ("st", "nd", "rd", "th")
            is_word = tokens.words[at].islower() and key in (
                "way",
                "place",
                "close",
                "drive",
                "court",
                "st",
                "rd",
            )
            return not tokens.gap(at) and not is_word and (is_ordinal or self._is_proper(at - 1))
        return len(key) > 6

    def _is_numbered(self, place: int) -> bool:
        """ "14 Lakeview Road" and "Lindenstraße 5", but not "3 blocks on Forbes Avenue"."""
        tokens = self._tokens
        if tokens.key(place).endswith(("straße", "strasse")) and place + 1 in self._numeric:
            return True
        for at in range(place - 1, max(place - 6, -1), -1):
            if at in self._numeric:
                return tokens.key(at - 1) not in cues.KEYPAD and tokens.key(at + 1) not in _TIMES
            if not (self._is_proper(at) or tokens.touches(at)):
                break
        return False

    def _address_lines(self) -> Iterator[int]:
        """A number, a locality and a town, with no word for a street: "27, Civil Lines, Prayagraj"."""
        tokens = self._tokens
        for first, end in self._runs:
            is_street = end + 1 < len(tokens) and all(map(str.istitle, tokens.words[end : end + 2]))
            is_line = tokens.gap(end) == "," or (is_street and not tokens.gap(end) + tokens.gap(end + 1))
            if not (is_line and tokens.key(end - 1).isdecimal()) or tokens.has(cues.KEYPAD):
                continue
            town = next((at for at in range(end + 1, end + 4) if tokens.gap(at)), None)
            if town is None or tokens.gap(town) != "," or tokens.near(first - 1, town + 1, MONTHS):
                continue
            unusual = [at for at in range(end, town + 1) if self._is_proper(at)]
            if len(unusual) > 1 and unusual[-1] == town and not is_everyday(tokens.key(town)):
                yield first

    def _dwellings(self) -> Iterator[int]:
        tokens = self._tokens
        for cue in tokens.where(cues.DWELLINGS) + tokens.where(cues.POSTCODES):
            at = cue + 1
            while at - cue < 4 and tokens.key(at) in cues.NUMBER_LABELS | {"is", "code"}:
                at += 1
            if tokens.key(cue) in cues.NEEDS_LABEL and not tokens.near(cue, at, cues.NUMBER_LABELS):
                continue
            at += self._is_letter(at)
            end = at
            while end in self._numeric and end - at < 6:
                end += 1
            is_lettered = tokens.touches(end) or tokens.gap(end) == "-"
            if end > at and (is_lettered or self._is_bare(at, end)) and tokens.key(end) not in _BEDROOMS:
                yield cue

    def _stated_homes(self) -> Iterator[int]:
        """ "Your address is Rose Cottage, Ambleside", "you live in Kothrud"."""
        tokens = self._tokens
        for cue in tokens.where(cues.ADDRESS) + tokens.where(cues.RESIDING):
            if tokens.key(cue - 1) in ("email", "mail", "web", "ip", "ईमेल"):
                continue
            for at in range(cue + 1, min(cue + 7, len(tokens))):
                is_house = at in self._numeric and self._is_bare(at, at + 1) and not tokens.has(cues.KEYPAD)
                if is_house and (tokens.gap(at + 1) == "," or self._is_proper(at + 1)):
                    yield at
                is_stated = tokens.key(at - 1) in ("is", "as", "at", "in", "to") or tokens.gap(at) == ":"
                is_listed = (
                    at <= cue + 2 and tokens.gap(at + 1) == "," and tokens.near(at, at + 6, _LAST_VERBS)
                )
                is_name = self._is_proper(at) and not is_everyday(tokens.key(at))
                if is_name and (is_stated or (is_listed and self._is_proper(at + 1))):
                    yield at


_YOURS = cues.YOUR - table("you aap आप तुम्ही आपण")
_NOW = table("now still ab abhi aata badalkar अब अभी आता सध्या बदलकर बदलून")
_HAVE_SET = table("ve have has changed")
_AFTER_CODE = table("to at on when as for and in if followed")
_AFTER_SUM = table("ka ki ke का की के चा ची चे चं")
_CALLING = cues.KEYPAD | table("call sms text कॉल फोन एसएमएस")
_AS = table("as for")
_LAST_VERBS = table("hai aahe ahe है आहे असा")
_VERB_ENDINGS = (
    "ना",
    "ने",
    "लला",
    "वला",
    "सला",
    "पला",
    "रला",
    "कला",
    "ळला",
    "ाया",
    "ता",
    "तो",
    "ित",
    "ीत",
    "ात",
    "na",
    "ta",
    "ya",
)
_DATES = table("date tarikh तारीख तारखेला तिथि")
_PATIENTS = table("patient he she मरीज")
_TIMES = table("am pm बजे वाजता baje")
_BEDROOMS = table("bhk bedroom percent off")
