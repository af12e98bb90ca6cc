"""The transcriptions are model-labelled."""

import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayonce_edge.text.ipa import IPA_LANGUAGES, to_ipa
from sayonce_edge.text.letters import VOWELS

MARATHI = {
    "final schwa": {"घर": "ɡʱəɾ", "न": "nə", "शब्द": "ʃəbd̪ə", "पसंत": "pəsənt̪ə", "केलं": "kelə"},
    "medial schwa": {"बोलतो": "bolt̪o", "समजले": "səməd͡zle", "थांबला": "t̪ʰambla", "पुस्तके": "pust̪əke"},
    "oblique endings": {"आपल्या": "aplja", "दुसऱ्या": "d̪usɾja", "करण्यात": "kəɾɳjat̪", "समस्या": "səməsja"},
    "seams": {"प्रगती": "pɾəɡət̪i", "घरामध्ये": "ɡʱəɾaməd̪ʱje", "धडपडा": "d̪ʱəɖpəɖa"},
    "affricates": {"चमचा": "t͡səmt͡sa", "चिमणी": "t͡ʃimɳi", "झाड": "d͡zʱaɖ", "ज्या": "d͡ʒja"},
    "Sanskrit affricates": {"राजा": "ɾad͡ʒa", "विचार": "ʋit͡ʃaɾ", "राजाचा": "ɾad͡ʒat͡sa", "जनता": "d͡ʒənt̪a"},
    "clusters": {"ज्ञान": "d̪ɲan", "क्षमा": "kʂəma", "रात्र": "ɾat̪ɾə", "कृपा": "kɾupa", "विठ्ठल": "ʋiʈʈʰəl"},
    "breathy sonorants": {"आम्ही": "amʱi", "केव्हा": "keʋʱa", "कुऱ्हाड": "kuɾʱaɖ"},
    "anusvara": {"अंक": "əŋkə", "घंटा": "ɡʱəɳʈa", "आंबा": "amba", "संसार": "səʋ̃saɾ", "त्यांना": "t̪jãna"},
    "English vowels": {"बँक": "bæŋkə", "डॉक्टर": "ɖɔkʈəɾ", "ॲप": "æp", "काँगो": "kɔŋɡo"},
    "other letters": {"शाळा": "ʃaɭa", "पैसे": "pəise", "स्वतः": "sʋət̪əɦ", "ॐ": "om"},
}
HINDI = {
    "final schwa": {"कमल": "kəməl", "शब्द": "ʃəbd̪", "मित्र": "mɪt̪ɾə", "भारतीय": "bʱaːɾt̪iːjə"},
    "medial schwa": {"समझना": "səməd͡ʒʱnaː", "समझा": "səmd͡ʒʱaː", "नमस्ते": "nəməst̪eː"},
    "seams": {"पंजीकरण": "pəɲd͡ʒiːkəɾəɳ", "खटखटाना": "kʰəʈkʰəʈaːnaː", "लोकसभा": "loːksəbʱaː"},
    "clusters": {"ज्ञान": "ɡjaːn", "कृपा": "kɾɪpaː"},
    "nasals": {"हाँ": "ɦãː", "मैंने": "mɛ̃ːneː", "संसार": "sənsaːɾ", "एवं": "eːʋəm", "लूँगा": "luːŋɡaː"},
    "nukta": {"ज़रा": "zəɾaː", "लड़का": "ləɽkaː", "फ़ोन": "foːn"},
}


@pytest.mark.parametrize(
    ("language", "words"),
    [
        pytest.param(language, words, id=f"{language} {rule}")
        for language, rules in (("mr", MARATHI), ("hi", HINDI))
        for rule, words in rules.items()
    ],
)
def test_words(language, words):
    expected = {word: unicodedata.normalize("NFD", ipa) for word, ipa in words.items()}
    assert {word: to_ipa(word, language) for word in words} == expected


def test_everything_but_devanagari_words_passes_through():
    assert to_ipa("Café मध्ये १२ कप,\n₹5 फक्त।", "mr") == "Café məd̪ʱje १२ kəp,\n₹5 pʰəkt̪ə।"


@pytest.mark.parametrize("language", ["ne", "en-us", None])
def test_other_languages_are_unchanged(language):
    assert to_ipa("घर home", language) == "घर home"


@pytest.mark.parametrize("language", sorted(IPA_LANGUAGES))
def test_every_vowel_has_a_sound_under_every_sign(language):
    words = [vowel + sign + after for vowel in VOWELS for sign in ("", *"ंँः") for after in ("", *"कणमयस")]
    assert not re.search("[\u0900-\u097f]", to_ipa(" ".join(words), language))


@given(st.text(st.characters(min_codepoint=0x900, max_codepoint=0x97F)), st.sampled_from(["mr", "hi"]))
def test_any_devanagari_loses_its_consonants_to_ipa(text, language):
    assert not re.search("[क-ह]", to_ipa(text, language))
