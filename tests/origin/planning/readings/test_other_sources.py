"""The readings beside those of others: Unicode's CLDR, AI4Bharat's indic-numtowords, and eSpeak NG.

Each deliberate difference is named here. Anything else fails.
"""

import random
import re

import pytest
from babel import Locale
from babel.numbers import get_territory_currencies
from indic_numtowords import num2words
from unicode_rbnf import FormatPurpose, RbnfEngine

from sayonce.planning.readings import Kind, read
from sayonce.planning.readings.english import REGIONS
from sayonce.planning.readings.written import YEARS, ordinal_ending
from sayonce_edge.text.tokens import folded
from tests.edge.text.phonemes import phonemes


def ours(value, language, kind=Kind.NUMBER):
    return folded(" ".join(read(str(value), kind, language).words)).split()


def words(text, respelt=""):
    """`respelt` is pairs, each of their spelling and ours."""
    spellings = dict(pair.split(">") for pair in folded(respelt).split())
    return [spellings.get(word, word) for word in re.split("[-, ]+", folded(text))]


def sample(digits):
    """Every number to 1,100, then 2,000 of every length."""
    rng = random.Random(digits)
    return [*range(1101), *(rng.randrange(10 ** rng.randint(4, digits)) for _ in range(2000))]


@pytest.mark.parametrize(
    ("language", "locale", "rules"),
    [("en-us", "en", "spellout-cardinal"), ("en-gb", "en", "spellout-cardinal-verbose")],
)
def test_english_numbers_are_cldrs(language, locale, rules):
    cldr = RbnfEngine.for_language(locale)
    for number in sample(14):
        assert ours(number, language) == words(cldr.format_number(number, ruleset_names=[rules]).text)


def test_indian_english_numbers_are_cldrs_with_and():
    cldr = RbnfEngine.for_language("en_IN")
    for number in sample(12):
        assert [word for word in ours(number, "en-in") if word != "and"] == words(
            cldr.format_number(number).text
        )


def test_english_ordinals_and_years_are_cldrs():
    cldr = RbnfEngine.for_language("en")
    for number in range(1, 100):
        theirs = cldr.format_number(number, FormatPurpose.ORDINAL).text
        assert ours(f"{number}{ordinal_ending(number)}", "en", Kind.ORDINAL) == words(theirs)
    for year in YEARS:
        theirs = cldr.format_number(year, FormatPurpose.YEAR).text
        theirs = theirs.replace("two thousand ", "twenty oh ")
        assert ours(f"May {year}", "en", Kind.DATE)[1:] == words(theirs)


def test_hindi_ordinals_are_cldrs():
    cldr = RbnfEngine.for_language("hi")
    for number, ending in enumerate(["ला", "रा", "रा", "था", "वाँ", "ठा", *["वाँ"] * 6], start=1):
        theirs = cldr.format_number(number, ruleset_names=["spellout-ordinal-masculine"]).text
        assert ours(f"{number}{ending}", "hi", Kind.ORDINAL) == words(theirs)


def test_hindi_numbers_are_cldrs():
    """Up to 100 crore, which CLDR calls अरब."""
    cldr = RbnfEngine.for_language("hi")
    respelt = "पन्द्रह>पंद्रह तिरेपन>तिरपन तिरेसठ>तिरसठ उनासी>उन्यासी पंचानवे>पचानवे"
    for number in sample(9):
        assert ours(number, "hi") == words(cldr.format_number(number).text.replace("ानबे", "ानवे"), respelt)


@pytest.mark.parametrize(
    ("language", "respelt"),
    [
        (
            "mr",
            "तेहेतीस>तेहतीस चौपन्न>चोपन्न चौर्याहत्तर>चौऱ्याहत्तर पंचाहत्तर>पंच्याहत्तर शाहत्तर>शहात्तर "
            "एक्याऐंशी>एक्क्याऐंशी पंचाऐंशी>पंच्याऐंशी एक्याण्णव>एक्क्याण्णव पंचाण्णव>पंच्याण्णव नव्याण्णव>नव्व्याण्णव",
        ),
        (
            "hi",
            "छः>छह अट्ठारह>अठारह चौंतालीस>चौवालीस तिरेपन>तिरपन तिरेसठ>तिरसठ छयासठ>छियासठ सरसठ>सड़सठ अठासी>अट्ठासी",
        ),
    ],
    ids=["mr", "hi"],
)
def test_numbers_are_among_ai4bharats(language, respelt):
    for number in sample(9):
        theirs = [words(each, respelt) for each in num2words(number, lang=language, variations=True)]
        assert ours(number, language) in theirs


def test_marathi_words_sound_as_espeaks_own_numbers():
    """CLDR has no Marathi. eSpeak has a table of phonemes for figures, apart from its rules for letters."""

    def sound(clauses):
        plain = re.sub("[ˈˌː ʰəʌ]", "", "".join(clauses))
        return plain.replace("tʃ", "c").replace("w", "v").replace("ɾ", "r")

    numbers = [*range(101), *range(200, 1000, 100)]
    theirs = phonemes([("mr", str(number)) for number in numbers])
    said = phonemes([("mr", read(str(number), Kind.NUMBER, "mr").text) for number in numbers])
    differing = [n for n, one, other in zip(numbers, theirs, said, strict=True) if sound(one) != sound(other)]
    assert differing == [33]  # Its तेहेतीस is our तेहतीस.


@pytest.mark.parametrize(
    ("language", "respelt"),
    [("en", ""), ("mr", ""), ("hi", "सितम्बर>सितंबर अक्तूबर>अक्टूबर नवम्बर>नवंबर दिसम्बर>दिसंबर")],
)
def test_months_are_cldrs(language, respelt):
    for month, name in Locale(language).months["format"]["wide"].items():
        assert words(name, respelt)[0] in ours(f"2025-{month}-20", language, Kind.DATE)


@pytest.mark.parametrize("region", REGIONS)
def test_a_regions_currency_and_order_of_dates_are_cldrs(region):
    locale, (currency, is_day_first, _) = Locale("en", region.upper()), REGIONS[region]
    if currency:
        (code,) = get_territory_currencies(locale.territory)
        assert currency.removesuffix("s") in locale.currencies[code].lower()
    assert locale.date_formats["short"].pattern[0] == {True: "d", False: "M", None: "y"}[is_day_first]
