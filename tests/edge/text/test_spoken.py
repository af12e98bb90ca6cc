import json
from collections import defaultdict
from itertools import product

import pytest

from sayonce_edge.text.repair import repair
from sayonce_edge.text.split import split
from sayonce_edge.text.spoken import spoken_form
from tests.support.paths import DATA

PAIRS = [
    (pair["language"], pair["a"], pair["b"], pair["share"])
    for pair in map(json.loads, (DATA / "key_pairs.jsonl").read_bytes().splitlines())
]
# Model-labelled, like the file.
PAIRS += [
    ("mr", "शांत", "शान्त", "always"),
    ("mr", "क्रांती", "क्रान्ती", "always"),
    ("mr", "भाषांतर", "भाषान्तर", "always"),
    ("mr", "चंचल", "चञ्चल", "always"),
    ("mr", "तू येणार ?", "तू येणार?", "always"),
    ("hi", "हाँ जी।", "हाँ जी.", "always"),
    ("hi", "सिद्धांत", "सिद्धान्त", "always"),
    ("hi", "वह गया। फिर आया।", "वह गया. फिर आया.", "always"),
    ("zh", "好，走吧。", "好,走吧.", "always"),
    (None, "दुसर्\u200dया", "दुस\u0931्या", "always"),
    ("hi", "मैं यहाँ हूँ।", "मैं यहां हूं।", "always"),
    ("hi", "शांति", "शान्ति", "always"),
    ("hi", "सांप्रदायिक", "साम्प्रदायिक", "always"),
    ("hi", "सेंटर", "सेण्टर", "always"),
    ("hi", "गांधी", "गान्धी", "always"),
    ("hi", "मूल्यांकन", "मूल्याङ्कन", "always"),
    ("mr", "मुंबर्इ", "मुंबई", "always"),
    ("mr", "ब\u0945\u0901क", "बँक", "always"),
    ("mr", "आहे\u0947", "आहे", "always"),
    ("mr", "चतु:सूत्री", "चतुःसूत्री", "always"),
    ("hi", "आंत", "आन्त", "never"),
    ("hi", "कांपा", "काम्पा", "never"),
    ("hi", "भेंट", "भेण्ट", "never"),
    ("hi", "फेंक", "फेङ्क", "never"),
    ("hi", "एवं", "एवँ", "never"),
    ("mr", "हाँ", "हां", "never"),
    ("mr", "नाही\u0940", "नाही", "never"),
    ("mr", "१，०००", "१,०००", "never"),
    ("zh", "三．五", "三。五", "never"),
    ("mr", "ईश", "इष", "lenient"),
    (None, "२५", "25", "lenient"),
    ("mr", "देहांतील", "देहान्तील", "never"),
    ("hi", "दांत", "दान्त", "never"),
    ("hi", "संमान", "सम्मान", "never"),
    ("hi", "इंटर", "इन्टर", "never"),
    ("hi", "शेष", "शेश", "never"),
    ("hi", "ब\u0945\u0902क", "बँक", "never"),
    ("mr", "कि", "ki", "never"),
    ("mr", "कि", "क्इ", "never"),
    ("mr", "क", "kə", "never"),
    ("mr", "क्", "क", "never"),
    ("mr", "अइ", "ऐ", "never"),
    ("mr", "क्ह", "ख", "never"),
    ("mr", "a", "{a}", "never"),
    ("mr", "५०० रु.", "५०० रु।", "never"),
    ("mr", "१। चहा", "१. चहा", "never"),
    ("mr", "१।५", "१.५", "never"),
    ("zh", "1，000", "1,000", "never"),
    ("zh", "［笑］", "[笑]", "never"),
    ("en", '<break time="1s"/>Hi', "<break time=“1s”/>Hi", "never"),
    ("en", "one\ntwo", "one two", "never"),
    (None, "संत", "सन्त", "never"),
    (None, "गर्\u200dयो", "गर्यो", "never"),
    (None, "दिन", "दीन", "never"),
]


def form(text, language, lenient=False):
    return spoken_form(repair(text, language), language, lenient=lenient)


@pytest.mark.parametrize(("language", "a", "b", "share"), PAIRS)
def test_pairs_share_as_marked(language, a, b, share):
    def clips(text, lenient):
        return [form(piece, language, lenient) for piece in split(text, language)]

    for lenient, shared in ((False, share == "always"), (True, share != "never")):
        assert (form(a, language, lenient) == form(b, language, lenient)) == shared
        assert (clips(a, lenient) == clips(b, lenient)) == shared


def test_the_form_is_ipa_with_everything_else_in_braces():
    assert form("तुमचा OTP बँकेत, ₹५०।", "mr") == "t̪umət͡ʃaː {OTP} bæŋkeːt̪ə, ₹५०."
    assert form("हैं और ज़रा", "hi") == "ɦɛːɴ ɔːɾə zəɾaː"
    assert form("“Wait…”", "en-us") == '"Wait..."'


def collisions(alphabet, length, language):
    texts = defaultdict(list)
    for size in range(1, length + 1):
        for letters in product(alphabet, repeat=size):
            texts[spoken_form("".join(letters), language)].append("".join(letters))
    return [group for group in texts.values() if len(group) > 1]


@pytest.mark.parametrize("language", ["mr", "hi"])
def test_no_short_texts_collide_without_a_rule_that_merges_them(language):
    assert collisions("कखहरतशअइऐऋ़्िैृःk{}\\", 4, language) == []


def test_every_devanagari_character_has_a_form_of_its_own():
    block = [chr(code) for code in range(0x900, 0x980) if chr(code) != "।"]
    assert collisions(block, 2, "hi") == [[vowel + "\u0901", vowel + "\u0902"] for vowel in "आऊाू"]


def test_lenient_matching_joins_all_that_strict_matching_does():
    groups = collisions(["दे", "ही", "ं", "न्", "त", "ऍ", "ॲ", "।", "."], 4, "mr")
    assert groups
    for group in groups:
        assert len({spoken_form(text, "mr", lenient=True) for text in group}) == 1
