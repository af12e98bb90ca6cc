"""Whether something shaped like a value can be read only one way where it stands.

A wrong reading is wrong audio, and a missed one costs only an engine call. So each test looks for proof, and
the word lists may be incomplete. They are apart from those that cut text and find what is personal.
"""

import re
from typing import NamedTuple

from sayonce.planning.readings import written
from sayonce.planning.readings.english import NOT_NOUNS, may_be_subject
from sayonce.planning.readings.wording import Neighbours
from sayonce_edge.text.characters import DEVANAGARI
from sayonce_edge.text.tokens import table


class Candidate(NamedTuple):
    text: str
    """The value, folded."""
    before: str
    value: str
    after: str
    around: Neighbours
    language: str | None
    """Without a region."""

    @property
    def is_english(self) -> bool:
        return self.language == "en"


_NOT_COUNTED = table(*NOT_NOUNS, "है था पर को से का की के में और या डालें दर्ज बताएं आहे होता असा हा वर आणि किंवा टाका")
_COUNTED = table(
    "seconds minutes hours days weeks months years times people guests passengers members items units steps",
    "credits points miles meters metres kilometers kilometres feet yards square blocks stops degrees percent",
    "grams kilograms ounces litres liters calories words characters dollars pounds euros rupees cents paise",
    "लोग लोगों दिन दिनों मिनट घंटे अंक पॉइंट पॉइंट्स यूनिट किलोमीटर मीटर ग्राम रुपये रुपए रुपयों",
    "लोक दिवस मिनिटे तास गुण युनिट ग्रॅम",
)
_AMOUNTS = table("balance price total cost costs fee fare rent amount salary बैलेंस राशि कीमत शिल्लक रक्कम किंमत")
_BEFORE_QUANTITY = table("for have has had is are earned used pay about only remaining कुल एकूण")
_CODES = table("id code otp pin passcode cvv pnr zip ओटीपी कोड पिन आईडी आयडी क्रमांक नंबर")
_LABELS = table("room flight extension call dial")
"""A code comes straight after these. "The room is 150" gives a price."""
_NUMBERED = _LABELS | table(
    "account card phone mobile contact order booking reservation confirmation reference tracking ticket",
    "policy case claim customer serial train",
)
_LINKS = table("is was of है आहे")
_VERSIONS = table("version v release update build section chapter clause rule संस्करण वर्ज़न आवृत्ती धारा कलम")
_BEFORE_TIME = table("at by until till from to before after around between and")
_PARTS_OF_DAY = table("सुबह दोपहर शाम रात सकाळी दुपारी संध्याकाळी सायंकाळी रात्री पहाटे")
_BEFORE_NEGATIVE = table("is was be of to at around about तापमान")
_ALSO_VERBS = table("may march mar")

_SHORT_WORDS = table(
    *NOT_NOUNS, "day box bag cup bed car bus set way new big hot old men top via all yet too may"
)
_ABBREVIATIONS = table(
    "mins secs kcal mbps kbps gbps tbsp tsps sqft kmph amps gals approx",
    "किमी सेमी मिमी मिली किग्रा ग्रा मी मि ली रु रू",
)
_WORD = f"[A-Za-z{DEVANAGARI}]+"
_WORD_BEFORE = re.compile(rf"""(?:({_WORD})|[0-9०-९](?=,)|^)[)'"”]?([,:;.!?।]*)\s*(?:@ )?([('"‘“]?)$""")
_WORD_AFTER = re.compile(rf"""(['"’”]?)(?:$|[).,;:!?।…]|\s+(?:[('"‘“&]|$|({_WORD})(\.?)))""")
_RANGE = re.compile(r"\d{1,3}(?:-| to )\d{1,3}\b(?!-)")
_CODE_IS_NAMED_AFTER = re.compile(
    r" (?:is (?:your|the)|आपका|हा तुमचा|हा आपला) (?:\S+ ){0,3}?(?:otp|code|pin|ओटीपी|कोड)"
)


def is_date_in_words(found: Candidate) -> bool:
    """Not "In March 5 people left", nor "Only 5 may enter"."""
    has_more = bool(re.search("[0-9](?:st|nd|rd|th)|[0-9].*[0-9]{4}", found.text))
    month = next(word for word in re.findall(_WORD, found.text) if word in written.MONTHS)
    if month == "मे" and found.language == "hi":  # A common spelling of में, "in".
        return False
    if month in _ALSO_VERBS:
        opens_sentence = found.text.startswith(month) and not found.before.strip()
        if month in found.value or (opens_sentence and not has_more):
            return False
    if found.around.next in _COUNTED:
        return False
    is_day_then_month = found.text[0].isdecimal() and month not in _ALSO_VERBS
    return has_more or is_day_then_month or _counts_nothing(found)


def is_date_in_figures(found: Candidate) -> bool:
    return not _follows_code_word(found) and found.around.previous not in _VERSIONS


def is_time_with_half(found: Candidate) -> bool:
    """ "From 2-4 pm" is a range. "Option 1 - 4 pm" is not."""
    if not re.match("[0-9:.]+ ?[-–]", found.text):
        return True
    previous = found.around.previous
    return previous in _BEFORE_TIME or previous in ("open", "hours") or previous.endswith("day")


def is_time(found: Candidate) -> bool:
    """Alone, 2:30 may be a score, a verse or a length of time."""
    if not found.is_english:
        has_oclock = found.around.next in ("बजे", "वाजता", "वाजेपर्यंत", "वाजल्यापासून")
        return has_oclock or (found.around.previous in _PARTS_OF_DAY and ":" in found.text)
    # Some say 17:30 as "seventeen thirty", and some as "five thirty".
    hour, _, minutes = found.text.partition(":")
    is_led = found.around.previous in ("at", "by", "until", "till")
    return is_led and bool(minutes) and 1 <= int(hour) <= 12 and _has_plain_word_after(found)


def is_money(found: Candidate) -> bool:
    last = found.text.rpartition(" ")[2]
    if last in ("dollar", "pound", "euro", "rupee") or last.startswith("pound"):
        return False  # "A 5 dollar bill" and "2.5 pounds of rice" are a number and a word.
    if may_be_subject(found.around):
        return False
    if found.text.startswith("-") and found.around.previous not in _BEFORE_NEGATIVE:
        return False
    if found.text.startswith(("₹", "£", "€")):  # Letters before "$" may say whose dollar it is.
        return _has_plain_word_after(found)
    return _stands_apart(found)


def is_measure(found: Candidate) -> bool:
    """Before a noun, "12 oz" may be "ounce" or "ounces". A determiner settles it."""
    is_settled = found.around.previous in ("a", "an", "the", "your") or _counts_nothing(found)
    is_settled &= not may_be_subject(found.around)
    return (is_settled or found.text.endswith("%")) and _has_plain_word_before(found)


def is_ordinal(found: Candidate) -> bool:
    if found.text.endswith("वा") and (found.after.startswith(".") or found.around.previous in _PARTS_OF_DAY):
        return False  # It is short for वाजता.
    return found.around.previous not in written.MONTHS and found.around.next not in written.MONTHS


def is_code(found: Candidate) -> bool:
    digits = sum(map(str.isdecimal, found.text))
    if not _has_plain_word_after(found) or found.around.next in _COUNTED | {"of", "per"}:
        return False
    if not (_counts_nothing(found) or found.around.previous in ("id", "otp")):
        return False  # "Call 100 customers."
    if found.text.startswith("+"):
        return digits >= 10
    if digits >= 10 and not {"call", "dial"}.isdisjoint(found.around.before[-3:]):
        return True
    if digits < 3 and not found.text.startswith("0"):
        return False
    if found.around.previous in _LABELS and _RANGE.match(found.value + found.after):
        return False  # "Room 101-105" may be five rooms.
    return _follows_code_word(found) or bool(
        _CODE_IS_NAMED_AFTER.match(written.plain_characters(found.after))
    )


def is_number(found: Candidate) -> bool:
    number, around = written.numeral(found.text), found.around
    if not number or not _stands_apart(found) or _is_beside_a_date_or_sign(found):
        return False
    if number.is_negative and around.previous not in _BEFORE_NEGATIVE and around.next != "degrees":
        return False
    if number.scale or "," in found.text:
        return True
    if number.fraction:
        return _is_decimal(found, number)
    if re.match(r", \d{3}", found.after) or (number.whole >= 100 and re.search(r"\d, $", found.before)):
        return False  # "1, 250" may be one number, badly typed.
    return number.whole < 100 or _is_quantity(found, number.whole)


def _is_decimal(found: Candidate, number: written.Numeral) -> bool:
    """Not a version, a time such as 10.30, or a thousand as much of Europe writes it."""
    around = found.around
    if len(number.fraction) == 3 and number.whole:
        return False
    if around.next in _COUNTED and around.next != "hours":
        return True
    if not _VERSIONS.isdisjoint(around.before[-2:]) or re.search(r"\S \w*[A-Z]\w* $", found.before):
        return False
    may_be_time = len(number.fraction) == 2 and number.whole <= 24 and number.fraction < "60"
    return not may_be_time or not _AMOUNTS.isdisjoint(around.before[-2:])


def _is_quantity(found: Candidate, number: int) -> bool:
    """With no commas, 911 may be a code and 1990 a year. The words around it must show that it counts."""
    around = found.around
    if _follows_code_word(found) and around.next not in _COUNTED:
        return False
    if around.next == "hours" and around.previous in _BEFORE_TIME:  # "at 2200 hours"
        return False
    if around.next.startswith(("रुपय", "रुपए")):
        return True
    is_counted = around.next in _COUNTED or around.next == "per"
    is_amount = _word_before_link(around) in _AMOUNTS
    if 1000 <= number < 2100:
        if around.previous == "of":  # "the balance of 2024"
            return is_amount and is_counted
        return (is_amount and _counts_nothing(found)) or (is_counted and around.previous in _BEFORE_QUANTITY)
    # Marathi and Hindi say even a helpline of three digits as a number.
    return is_amount or is_counted or (number < 1000 and (number % 100 == 0 or not found.is_english))


def _word_before_link(around: Neighbours) -> str:
    """ "balance" in both "balance: 500" and "balance is 500"."""
    words = around.before[:-1] if around.previous in _LINKS else around.before
    return words[-1] if words else ""


def _follows_code_word(found: Candidate) -> bool:
    before = found.around.before
    if found.around.previous == "of":
        return False
    if "ending" in before[-2:] and found.around.previous in ("ending", "in", "with"):
        return not {"card", "account", "number"}.isdisjoint(before[-4:])
    word = _word_before_link(found.around)
    if word == "number":
        return not (_NUMBERED | _CODES).isdisjoint(before[-3:])
    return word in _CODES or found.around.previous in _LABELS


def _counts_nothing(found: Candidate) -> bool:
    return not found.around.next or found.around.next in _NOT_COUNTED


def _is_beside_a_date_or_sign(found: Candidate) -> bool:
    previous, following = found.around.previous, found.around.next
    is_verb = following == "may" and found.after.startswith(" may")
    return (
        previous in written.MONTHS
        or previous in written.CURRENCY_SIGNS
        or (following in written.MONTHS and not is_verb)
        or following in ("am", "pm")
    )


def _stands_apart(found: Candidate) -> bool:
    """Whether the text on each side is said the same without the number. "No.", "m" and "×" are not."""
    before, after = _WORD_BEFORE.search(found.before), _WORD_AFTER.match(found.after)
    if not before or not after or (before[3] in ("'", "‘") and not after[1]) or (after[1] and not before[3]):
        return False  # '99 is a year, and 5' a length.
    return _has_plain_word_before(found) and _has_plain_word_after(found)


def _has_plain_word_before(found: Candidate) -> bool:
    if not (before := _WORD_BEFORE.search(found.before)):
        return False
    word, marks = before[1] or "", before[2]
    if marks == ".":
        return len(word) > 4
    is_letters = word.isupper() and word not in ("A", "I") and word.lower() not in _CODES
    return bool(marks) or not (is_letters or word in ("x", "No", "no"))


def _has_plain_word_after(found: Candidate) -> bool:
    if not (after := _WORD_AFTER.match(found.after)):
        return False
    if not (word := after[2]):
        return True
    key = written.plain(word)
    if key in _ABBREVIATIONS:
        return False
    if not word.isascii():
        return not (after[3] and len(word) <= 2)
    if not found.is_english or (word.isupper() and word != "I"):
        return False
    if key == "in":  # inches
        return len(found.around.after) > 1 and found.around.after[1] not in (
            "x",
            "by",
            "wide",
            "long",
            "tall",
        )
    if key == "o":
        return found.around.after[1:2] == ("clock",)
    if key == "a":
        return len(found.around.after) > 1 and found.around.after[1] != "m"
    return key in _SHORT_WORDS or (len(key) > 3 and bool(re.search("[aeiouy]", key)))
