"""Texts that were once cut, keyed or read wrongly. Each stands for a kind. They are model-labelled."""

import json

import pytest

from sayonce.engines.local.text import espeak_text
from sayonce.planning.planner import Planner
from sayonce_edge.keys.cache_keys import Keys
from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.rules import Rules
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.screen import has_words
from tests.edge.text.phonemes import phonemes
from tests.support.paths import DATA

CASES = list(map(json.loads, (DATA / "text_cases.jsonl").read_bytes().splitlines()))
READINGS = {
    "It is ‑5 degrees outside.": "It is minus 5 degrees outside.",
    "तापमान ‑5 अंश आहे.": "तापमान उणे 5 अंश आहे.",
    "It is –5 degrees outside.": "It is minus 5 degrees outside.",
    "**Book a slot** today.\n# Heading\n- item": "Book a slot today. Heading item",
    "The fee is $4.50.": "The fee is 4 dollars 50 cents .",
    "The fee is Rs. 1,25,000.": "The fee is 1 lakh 25000 rupees .",
    "शुल्क रु. 500 आहे.": "शुल्क 500 रुपये आहे.",
    "Keep it < 200 g please.": "Keep it less than 200 g please.",
    "Have a great day! 😊": "Have a great day!",
}


def cases(*kinds):
    chosen = [case for case in CASES if case["kind"] in kinds]
    return pytest.mark.parametrize("case", chosen, ids=[ascii(case["text"])[:40] for case in chosen])


def planned(text, language=None, **rules):
    params = VoiceParams("voice", language=language)
    resolved = ResolvedVoice(None, "engine", params, Rules(**rules), {"engine.kind": "elevenlabs"})
    parts = Planner(resolved, Keys(b"salt", "tenant")).plan(SpeechRequest("native", text, params))
    assert not parts or "".join(part.source for part in parts) == text
    return parts


@cases("harmful-cut", "missed-cut")
def test_cuts(case):
    # A bar that ends a clip reaches the engine as a danda.
    expected = [each.replace("|", "।") for each in case["expected"]]
    assert [part.text for part in planned(case["text"], case["language"])] == expected


@cases("symbol-only-clip")
def test_no_clip_is_only_signs(case):
    assert [has_words(part.text) for part in planned(case["text"], case["language"])] == [True, True]


@pytest.mark.parametrize(("text", "clips"), [("Add 5 + 3 now", ["Add", "5 + 3", "now"]), ("# 5 %", ["5 %"])])
def test_no_clip_between_numbers_is_only_signs(text, clips):
    assert [part.text for part in planned(text, "en", splice_numbers=True)] == clips


@cases("nothing-to-say")
def test_nothing_to_say(case):
    assert planned(case["text"], case["language"]) == []


@cases("engine-reading", "wrong-audio")
def test_what_reaches_the_engine(case):
    if case["language"] is None:
        spanish, english = planned(case["text"])[1], planned("Shall we go on with it? No.")[1]
        assert (spanish.text, spanish.context["reply_language"]) == ("No.", "es")
        assert spanish.key != english.key
        return
    read = (espeak_text(part.text, case["language"]).text for part in planned(case["text"], case["language"]))
    assert " ".join(" ".join(read).split()) == READINGS[case["text"]]


@cases("no-context")
def test_a_number_is_sent_with_its_language(case):
    number = planned(case["text"], splice_numbers=True)[1]
    assert (number.text, number.context["reply_language"]) == ("7", case["language"])


def test_espeak_says_the_amounts_in_words():
    written = ["$4.50", "Rs. 1,25,000"]
    said = phonemes([("en", espeak_text(text, "en").text) for text in written])
    assert said == [["fˈɔː dˈɒləz fˈɪfti sˈɛnts"], ["wˈɒn lˈak twˈɛnti fˈaɪv θˈaʊzənd ɹˈuːpiːz"]]
