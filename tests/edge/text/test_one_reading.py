"""Two texts share a key only if the engine is sent the same thing, or says them alike."""

import random
from collections import defaultdict

import pytest

from sayonce.engines.local.text import espeak_text
from sayonce_edge.text.markdown import unmarked
from sayonce_edge.text.repair import repair
from sayonce_edge.text.spoken import spoken_form, with_plain_signs
from tests.edge.text.phonemes import phonemes

VOICES = {"en": "en-us", "de": "de", "mr": "mr", "hi": "hi", "zh": "cmn", "ne": "ne"}
# Each group has spellings that look alike. Whether they share a key is for the code to say.
ANY_LANGUAGE = [
    *map(
        list,
        [
            "-‐‑–−",
            "'‘’",
            '"“”',
            "%％",
            "¥￥",
            "!！",
            "?？",
            ",，",
            ";；",
            ":：",
            "(（",
            ")）",
            ".。．｡।",
            "5５५",
        ],
    ),
    ["...", "…"],
    [" ", "\xa0", "  ", " 😊 ", " \u200b", ""],
    [" ", " ", "\n"],
    ["go", "**go**", "`go`", "[go](a)", "g\xado"],
    ["12"],
    ["Dr"],
]
DEVANAGARI = [
    ["शांत", "शान्त"],
    ["हिंदी", "हिन्दी"],
    ["दांत", "दान्त"],
    ["मूल्यांकन", "मूल्याङ्कन"],
    ["बँक", "बॅंक", "बॅङ्क"],
    ["हूँ", "हूं"],
    ["ॲप", "ऍप", "अॅप"],
    ["दुसऱ्या", "दुसर्\u200dया"],
    ["दु:ख", "दुःख"],
    ["।", " ।", ".", " .", "|"],
    ["?", " ?"],
    ["रु"],
]
OWN = {"mr": DEVANAGARI, "hi": DEVANAGARI, "ne": DEVANAGARI, "zh": [["你好"], ["再见"], ["三"], ["五"]]}


def sent_by_key(language):
    chosen, sent = random.Random(language), defaultdict(set)
    groups = ANY_LANGUAGE + 2 * OWN.get(language, [])
    for _ in range(500):
        shape = chosen.choices(groups, k=chosen.randint(2, 4))
        for _ in range(6):
            repaired = repair(unmarked("".join(map(chosen.choice, shape))), language)
            sent[spoken_form(repaired, language)].add(with_plain_signs(repaired))
    return [sorted(texts) for texts in sent.values() if len(texts) > 1]


@pytest.mark.parametrize(("language", "voice"), VOICES.items())
def test_texts_that_share_a_key_are_said_alike(language, voice):
    groups = sent_by_key(language)
    assert len(groups) > 100
    texts = [text for group in groups for text in group]
    said = dict(zip(texts, phonemes([(voice, espeak_text(text, voice).text) for text in texts]), strict=True))
    assert [group for group in groups if any(said[text] != said[group[0]] for text in group)] == []


def test_the_judge_hears_a_lost_minus():
    assert phonemes([("en", "-5"), ("en", "‑5")]) == [["mˈaɪnəs fˈaɪv"], ["fˈaɪv"]]
