"""Random values are read, and a listener written for this test turns the words back into the value."""

import datetime
import random
from decimal import Decimal

import pytest

from sayonce.planning.readings import Kind, read, vocabulary

LANGUAGES = ["en-us", "en-gb", "en-in", "mr", "hi"]
each_language = pytest.mark.parametrize("language", LANGUAGES)
VALUES = 1000

_SCALES = {
    word: 10**power
    for power, words in {
        2: "hundred सौ",
        3: "thousand हजार हज़ार",
        5: "lakh लाख",
        6: "million",
        7: "crore कोटी करोड़",
        9: "billion",
        12: "trillion",
    }.items()
    for word in words.split()
}
_QUARTERS = {"सव्वा": 15, "सवा": 15, "साडे": 30, "साढ़े": 30, "पावणे": -15, "पौने": -15}
_OWN_TIMES = {"पाऊण": 45, "दीड": 90, "डेढ़": 90, "अडीच": 150, "ढाई": 150}
_HOURS_OF = {
    word: hours
    for words, hours in {
        "a.m.": range(12),
        "p.m.": range(12, 24),
        "सकाळी सुबह": range(4, 12),
        "दुपारी दोपहर": range(12, 16),
        "संध्याकाळी शाम": range(16, 20),
        "रात्री रात": (*range(20, 24), *range(4)),
    }.items()
    for word in words.split()
}


class Listener:
    """It knows the words to 99 one by one, which `test_other_sources.py` checks, and none of the grammar."""

    def __init__(self, language):
        self.language, self.sets = language, vocabulary(language).sets
        self.known = {kind: set(vocabulary(language).words(kind)) for kind in Kind}
        self.values = {"oh": 0, "and": 0, "शंभर": 100, "एकोणीसशे": 1900}
        for number in range(100):
            if len(words := self.hear(number, Kind.NUMBER)) == 1:
                self.values[words[0]] = number
        self.values |= {f"{word}शे": 100 * self.values[word] for word in self.sets["digits"]}
        self.values |= dict(zip(self.sets.get("day ordinals", ()), (*range(1, 21), 30), strict=False))

    def hear(self, value, kind):
        words = read(str(value), kind, self.language).words
        assert set(words) <= self.known[kind]
        return list(words)

    def whole(self, words):
        if not (scales := [word for word in words if word in _SCALES]):
            return sum(self.values[word] for word in words)
        at = words.index(max(scales, key=_SCALES.get))
        return self.whole(words[:at]) * _SCALES[words[at]] + self.whole(words[at + 1 :])

    def figures(self, words):
        return "".join(str(self.sets["digits"].index(word)) for word in words)

    def number(self, words):
        minus, point = self.sets["signs"]
        if words[0] == minus:
            return -self.number(words[1:])
        at = words.index(point) if point in words else len(words)
        return Decimal(f"{self.whole(words[:at])}.{self.figures(words[at + 1 :])}")

    def money(self, words, currency):
        units, total, start = self.sets[currency][:2], 0, 0
        for at, word in enumerate(words):
            if word in self.sets[currency]:
                total += Decimal(self.whole(words[start:at])) / (1 if word in units else 100)
                start = at + 1
        assert start == len(words)
        return total

    def date(self, words):
        months = self.sets["months"][:12]
        month = next(word for word in words if word in months)
        rest = [word for word in words if word not in (month, "of")]
        day = next((at + 1 for at, word in enumerate(rest) if word in self.sets.get("day ordinals", ())), 1)
        year = rest[day:]
        is_in_pairs = self.language.startswith("en") and _SCALES.keys().isdisjoint(year)
        year = 100 * self.values[year[0]] + self.whole(year[1:]) if is_in_pairs else self.whole(year)
        return datetime.date(year, months.index(month) + 1, self.whole(rest[:day]))

    def time(self, words):
        hours = next(_HOURS_OF[word] for word in words if word in _HOURS_OF)
        hour, *rest = [self.values[word] for word in words if word in self.values] or [1]  # सव्वा alone
        minutes = 60 * hour + sum(rest) + sum(_QUARTERS.get(word, 0) for word in words)
        minutes = next((_OWN_TIMES[word] for word in words if word in _OWN_TIMES), minutes)
        (hour,) = (each for each in hours if each % 12 == minutes // 60 % 12)
        return datetime.time(hour, minutes % 60)


def numbers(rng):
    """Of every length, and rich in the zeros that make a scale drop out."""
    for _ in range(VALUES):
        yield int("".join(rng.choices("00001123456789", k=rng.randint(1, 14))))


@each_language
def test_numbers(language):
    listener, rng = Listener(language), random.Random(1)
    for whole in numbers(rng):
        value = f"{rng.choice(['', '-']) * bool(whole)}{whole}{rng.choice(['', f'.{rng.randrange(100):02}'])}"
        assert listener.number(listener.hear(value, Kind.NUMBER)) == Decimal(value)


@each_language
def test_digits(language):
    listener, rng = Listener(language), random.Random(2)
    for _ in range(VALUES):
        code = "".join(rng.choices("0123456789", k=rng.randint(1, 32)))
        assert listener.figures(listener.hear(code, Kind.DIGITS)) == code
        assert max(map(len, read(code, Kind.DIGITS, language).groups)) <= 5


@each_language
def test_money(language):
    listener, rng = Listener(language), random.Random(3)
    for whole in numbers(rng):
        amount = f"{whole}.{rng.choice([0, 1, rng.randrange(100)]):02}"
        assert listener.money(listener.hear(f"₹{amount}", Kind.MONEY), "rupees") == Decimal(amount)


@each_language
def test_dates(language):
    listener, rng = Listener(language), random.Random(4)
    forms = ["%Y-%m-%d", "%d %B %Y", "%b %d, %Y", "%m/%d/%Y" if language == "en-us" else "%d/%m/%Y"]
    for _ in range(VALUES):
        date = datetime.date(1900, 1, 1) + datetime.timedelta(rng.randrange(73_000))
        assert listener.date(listener.hear(date.strftime(rng.choice(forms)), Kind.DATE)) == date


@each_language
def test_every_minute_of_the_day(language):
    listener = Listener(language)
    for minute in range(24 * 60):
        time = datetime.time(*divmod(minute, 60))
        words = listener.hear(time.strftime("%I:%M %p"), Kind.TIME)
        assert listener.time(words) == time
        if not 1 <= time.hour <= 12:
            assert listener.hear(time.strftime("%H:%M"), Kind.TIME) == words


_PIECES = [
    *"0125१,.:/-+ %₹$£€²٥İ\u093c\n",
    *(
        "00",
        "31",
        "2024",
        "am",
        " pm",
        "th",
        "nd",
        " May",
        "मे",
        "वीं",
        "वी",
        "व्या",
        "रा",
        " oz",
        " lakh",
        " million",
        "Rs.",
    ),
]


@each_language
def test_any_text_is_refused_or_read_in_its_kinds_words(language):
    rng, known = random.Random(5), {kind: set(vocabulary(language).words(kind)) for kind in Kind}
    kinds_read = set()
    for _ in range(VALUES):
        value = "".join(rng.choices(_PIECES, k=rng.randint(0, 1)) + rng.choices("0125१", k=rng.randint(0, 2)))
        value += "".join(rng.choices(_PIECES, k=rng.randint(0, 2)))
        before, after = rng.choices(["", "a", "rupees", "चे", "का", "वाजता", "pm"], k=2)
        for kind in Kind:
            if reading := read(value, kind, language, before=before, after=after):
                assert all(reading.groups)
                assert set(reading.words) <= known[kind]
                kinds_read.add(kind)
    assert kinds_read == set(Kind)


@each_language
def test_no_word_is_paid_for_twice_or_in_vain(language):
    known = vocabulary(language)
    words = [word for each in known.sets.values() for word in each]
    assert sorted(words) == sorted(set(known.words(*Kind)))
