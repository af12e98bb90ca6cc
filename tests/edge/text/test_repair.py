import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayonce_edge.text.language import canonical, primary
from sayonce_edge.text.repair import repair, repairs
from sayonce_edge.text.screen import speakable
from tests.edge.text.strategies import languages, seeded, spellings


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        *[(tag, "mr") for tag in ("mr", "mr-IN", "mr_in", " MR ", "mr-Deva-IN")],
        ("hi_IN", "hi"),
        ("hi-Latn", "hi-latn"),
        ("en_GB", "en-gb"),
        ("", None),
        (None, None),
    ],
)
def test_canonical_tags(tag, expected):
    assert canonical(tag) == expected


@pytest.mark.parametrize("tag", ["m", "mr-", "mr IN", "मराठी", "../mr", "\u212aa", "en" + "-a" * 99])
def test_malformed_tags(tag):
    with pytest.raises(ValueError, match="not a language tag"):
        canonical(tag)


def test_primary():
    assert [primary(tag) for tag in ("en-gb", "mr", None)] == ["en", "mr", None]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", " a \t b\xa0c \r\n d\n \n\ne\n", "a b c\nd\n\ne"),
        ("en", "o\ufb03ce\u200e \u200b e\xad\u0301\x00", "office é"),
        ("mr", "दुसर्\u200dया", "दुस\u0931्या"),
        ("mr", "दुसर्\u200d\u200c\xadया", "दुस\u0931्या"),
        ("mr", "दुस\u0931्\u200dया", "दुस\u0931्या"),
        ("mr", "कर्\u200dम दर्\u200cया", "कर्म दर्या"),
        ("mr", "अ\u200d\u0945\u0902ड हा\u0945\u0902ग", "अँड हाँग"),
        ("hi", "कार्\u200dय", "कार्य"),
        ("hi", "ह\u0902\u0948 ए\u0947सा क\u0947\u093e", "हैं ऐसा को"),
        ("hi", "छ: बजे पुन: आना| ठीक |", "छः बजे पुनः आना। ठीक ।"),
        (None, "अ\u093e\u0948र दु:ख", "और दुःख"),
    ],
)
def test_repairs_faults(language, text, expected):
    assert repair(text, language) == expected


@pytest.mark.parametrize(
    ("language", "text"),
    [
        (None, "می\u200cخواهم"),
        (None, "അവന്\u200d വന്നു"),
        (None, "ශ්\u200dරී"),
        (None, "👩\u200d👩\u200d👧 ❤\ufe0f\u200d🔥"),
        (None, "ไป\u200bไหน"),
        (None, "गर्\u200dयो"),
        ("ne", "यस्तो छ: गर्\u200dयो"),
        (None, "ब\u0945\u0902क"),
        ("hi", "क\u0949\u0902ग्रेस"),
        ("mr", "अंत: नाव:राम दु:३० भारत: मराठी | हिंदी"),
        ("en", "x² ½ ™ US"),
        (None, "a\U0001e4ef\u0323 \U000105d2\u0307"),  # Unicode 16's NFC would change both
    ],
)
def test_leaves_alone_what_may_matter(language, text):
    assert repair(text, language) == text
    assert repairs(text, language) == []


def test_names_each_repair_once():
    assert repairs("\ufeffअ\u093e\u0948र  दुसर्\u200dया", "mr") == [
        "invisible characters",
        "eyelash ra",
        "spaces",
        "split vowels",
    ]


@seeded
@given(spellings | st.text(max_size=20), languages)
def test_repair_is_idempotent_and_keeps_speech(text, language):
    repaired = repair(text, language)
    assert repair(repaired, language) == repaired
    assert speakable(repaired) == speakable(text)
    assert bool(repairs(text, language)) == (repaired != text)


@seeded
@given(spellings, languages)
def test_canonically_equivalent_texts_repair_alike(text, language):
    assert repair(unicodedata.normalize("NFD", text), language) == repair(text, language)
