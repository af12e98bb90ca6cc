from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayonce_edge.gate import lexicon
from sayonce_edge.gate.judge import judge, new_words
from sayonce_edge.text.repair import repair
from scripts.score_gate import NOISE
from tests.support.sentences import ALL

GIBBERISH = "ङौझू ठैञाघो ढूफौङि"


@pytest.mark.parametrize(("text", "language"), ALL)
def test_real_prompts_pass_with_or_without_their_language(text, language):
    assert judge(repair(text, language), language).plausible
    assert judge(repair(text, None), None).plausible


@pytest.mark.parametrize(
    ("kind", "least"),
    [
        ("code points, 3-10 words of 2-8", 0.992),
        ("code points, one run of 10-60", 0.992),
        ("letters and signs, 3-10 words of 2-8", 0.992),
        ("letters and signs, one run of 10-60", 0.992),
        ("syllables, 3-10 words of 2-4", 0.97),
        ("the same, half with no vowel sign", 0.97),
        ("the same, without ङ ञ ळ", 0.97),
    ],
)
def test_noise_is_refused(kind, least):
    random = Random(1)
    refused = sum(not judge(repair(NOISE[kind](random), "mr"), "mr").plausible for _ in range(1000))
    assert refused >= least * 1000


@pytest.mark.parametrize("language", ["mr", "hi", None])
def test_a_refusal_lists_the_words_but_its_reason_quotes_none(language):
    verdict = judge(f"आहे {GIBBERISH}.", language)
    assert (verdict.plausible, verdict.unknown) == (False, tuple(GIBBERISH.split()))
    assert (
        verdict.reason == "3 of 4 Devanagari words are unknown, and the spelling is unlike Marathi or Hindi."
    )


@given(
    st.text(
        st.characters(exclude_characters=[*map(chr, range(0x900, 0x964)), *map(chr, range(0x971, 0x980))])
    )
)
def test_digits_and_other_scripts_never_count(other):
    assert judge(other, "mr").plausible
    assert judge(f"कृपया थांबा {other}", "mr") == judge("कृपया थांबा", "mr")


@pytest.mark.parametrize("language", ["ne", "sa", "en-us"])
def test_another_declared_language_is_not_judged(language):
    assert judge(GIBBERISH, language).plausible
    assert new_words(GIBBERISH, language) == []


@pytest.mark.parametrize(
    "text", ["तपाईंको फोन हाम्रो लागि महत्त्वपूर्ण छ, कृपया पर्खनुहोस्।", "भवतः स्वागतम्, कृपया किञ्चित् प्रतीक्षताम्।"]
)
def test_undeclared_nepali_and_sanskrit_read_as_language(text):
    assert judge(text, None).plausible


def test_new_words_pass_once_they_are_recent():
    text = f"आहे {GIBBERISH} {GIBBERISH}"
    assert new_words(text, "mr") == GIBBERISH.split()
    verdict = judge(text, "mr", recent=set(new_words(text, "mr")))
    assert (verdict.plausible, verdict.unknown) == (True, ())


def test_spelling_variants_of_a_known_word_are_known():
    assert new_words("संबंध सम्बन्ध ज़रूर जरूर दुसऱ्या दुसर्\u200dया पाँच पांच", None) == []


@pytest.mark.parametrize(
    "text", ["व्हॉट्सॲप", "नाहीईईईई", "पॅरासिटामॉल आणि ॲझिथ्रोमायसिन घ्या.", "ऐझॉल आणि गुआंगझोऊ मार्गे"]
)
def test_loanwords_names_and_drawls_pass(text):
    assert judge(text, "mr").plausible


def test_lone_syllables_do_not_vouch_for_noise():
    assert not judge(f"का ते हो {GIBBERISH}", "mr").plausible


def test_a_typo_is_outweighed_by_its_sentence():
    assert judge("तुमची ऑर्डर उद्याा पोहोचेल", "mr").plausible


def test_the_lexicon_is_under_a_megabyte():
    assert sum(path.stat().st_size for path in lexicon.WORDS_FILE.parent.iterdir()) < 1_000_000
