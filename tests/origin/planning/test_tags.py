"""Where tagged text is cut, and what the engine is given for it."""

import random
import re
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import pytest

from sayonce.cache.clip_spec import ClipSpec
from sayonce.cache.policy import Keep
from sayonce.fills.run import utterance_for
from sayonce.planning.planner import Planner
from sayonce.planning.tags import total_ms
from sayonce.replies.job import spoken_whole
from sayonce_edge.keys.cache_keys import Keys
from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.rules import Reuse, Rules
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.durations import pause_ms
from sayonce_edge.text.repair import repair

SLOW = '<prosody rate="slow">{}</prosody>'.format
SPEAK = "<speak>{}</speak>".format
PAUSE = '<break time="500ms"/>'


def voice(**rules):
    return ResolvedVoice(None, "", VoiceParams("v", language="en"), Rules(**rules), {})


def plan(text, **rules):
    resolved = voice(**rules)
    return Planner(resolved, Keys(b"salt", "t")).plan(SpeechRequest("native", text, resolved.params))


def call_for(parts):
    return utterance_for([ClipSpec("t", 0, voice(), part, Keep.UNWANTED, part.key) for part in parts])[0].text


def script(text):
    """Each clip's text, with the pauses that are made around it."""
    steps = ((total_ms(each.pauses.before), each.text, total_ms(each.pauses.after)) for each in plan(text))
    return [step for each in steps for step in each if step]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SPEAK(SLOW(f"Hello. {PAUSE} Bye.")), [SPEAK(SLOW("Hello.")), 500, SPEAK(SLOW("Bye."))]),
        (
            f'<break/>Hello.<break strength="weak"/>{PAUSE}Bye. <break time="2s"/>',
            [750, "Hello.", 1000, "Bye.", 2000],
        ),
        (
            '<?xml version="1.0"?><speak version="1.1">R&amp;D here. <!-- x --> Bye.</speak>',
            ["R&D here.", "Bye."],
        ),
        (SPEAK("A &lt; B. It is so."), [SPEAK("A &lt; B."), "It is so."]),
        ("<p><s>Good morning</s><s>Please hold.</s></p>", ["Good morning", pause_ms("."), "Please hold."]),
        (SPEAK(f'Wait {PAUSE} here. <mark name="a. B"/>Bye.'), [SPEAK(f"Wait {PAUSE} here."), "Bye."]),
        (f"Say {SLOW('it now. Go on')} please.", [f"Say {SLOW('it now.')}", f"{SLOW('Go on')} please."]),
        (
            'Hello. <sub alias="x">Stop. Go</sub> on. Bye.',
            ["Hello.", '<sub alias="x">Stop. Go</sub> on.', "Bye."],
        ),
        (
            '<speak xml:lang="de">Hallo. Danke.</speak>',
            [f'<speak xml:lang="de">{x}</speak>' for x in ("Hallo.", "Danke.")],
        ),
        (SPEAK(PAUSE), []),
    ],
)
def test_each_sentence_gets_its_own_tags(text, expected):
    assert script(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        *(
            SPEAK(f"<{tag}>Hello there. Good day.</{tag.split()[0]}>")
            for tag in ('prosody duration="3s"', "say-as", "phoneme", "w", "audio", "unknown")
        ),
        *(
            SPEAK(f"Hello there. {between} Good day.")
            for between in (
                *("[whispers]", '<speed ratio="2"/>', '<audio src="a"/>', "<b>", "</b>", "<b c=d/>"),
                *('<break time="soon"/>', '<break time="11s"/>', "<break>", "<![CDATA[ a ]]>"),
            )
        ),
        "<speak><emphasis>Hello there. Good day.</speak></emphasis>",
        SPEAK(f"Ask Dr. {PAUSE} Rao."),
        SPEAK('Wait here. <break time="10s"/>' * 31),
        f'<voice name="{"n" * 200}">{f"Go on. {PAUSE}" * 9}</voice>',
    ],
)
def test_what_is_in_doubt_stays_whole(text):
    assert script(text) == [text]


def test_whole_reuse_lifts_nothing():
    text = SPEAK(f"Hello. {PAUSE} Bye.")
    [part] = plan(text, reuse=Reuse.WHOLE)
    assert (part.text, part.pauses) == (text, ((), ()))


def test_sentences_share_a_key_only_under_the_same_tags():
    def key(text):
        return plan(text)[0].key

    assert key("Hello.") == key(SPEAK(f"<s>Hello.</s>{PAUSE}{SLOW('Bye.')}"))
    assert key(SLOW("Hello.")) == key(SLOW(f"\n Hello. {PAUSE} Bye."))
    assert len({key("Hello."), key(SLOW("Hello.")), key(SLOW(SLOW("Hello. Bye.")))}) == 3


def test_the_personal_test_judges_each_sentence_and_sees_a_cue_before_it():
    parts = plan(SPEAK(SLOW(f"Welcome back. {PAUSE} Your OTP is 482193.")))
    assert [bool(part.personal) for part in parts] == [False, True]
    assert plan(SLOW("<s>Your OTP is:</s><s>582</s>"))[-1].personal


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Wait{PAUSE}, then go.{PAUSE}{PAUSE}Bye", ["Wait ,", 500, "then go.", 1000, "Bye"]),
        (f"{PAUSE}Wait {PAUSE} {PAUSE} here {PAUSE}.", [500, "Wait", 1000, "here .", 500]),
        (f"**Your code** is {PAUSE} 582.", ["!Your code is", 500, "!582."]),
        (f"Use 4{PAUSE}8{PAUSE}2{PAUSE}1", ["!Use 4", 500, "!8", 500, "!2", 500, "!1"]),
        (f"Press <b> {PAUSE} now.", ["Press <b>", 500, "now."]),
    ],
)
def test_text_is_cut_at_a_break_that_its_engine_would_read_out(text, expected):
    resolved = replace(voice(), parameters={"engine.kind": "azure"})
    parts = Planner(resolved, Keys(b"salt", "t")).plan(SpeechRequest("native", text, resolved.params))
    steps = (
        (total_ms(each.pauses.before), "!" * bool(each.personal) + each.text, total_ms(each.pauses.after))
        for each in parts
    )
    assert [step for each in steps for step in each if step] == expected
    assert "".join(part.source for part in parts) == text
    assert spoken_whole(parts, resolved) == resolved.spoken(repair(resolved.unmarked(text), "en"))


WRAPPERS = (
    'prosody rate="slow"',
    "prosody pitch='+1.5st'",
    "emphasis",
    'voice name="a. B"',
    "s",
    "p",
    "say-as",
)
WORDS = (
    "Hello",
    "table",
    "नमस्कार",
    "R&amp;D",
    "&lt;",
    "42",
    "Dr.",
    "again,",
    "Done.",
    "Ready?",
    "Stop!",
    "Thanks.",
)
EMPTY = (PAUSE, '<break strength="weak"/>', '<mark name="m"/>')


def content(rng, depth):
    nodes = []
    for _ in range(rng.randint(1, 4)):
        if depth and rng.random() < 0.4:
            tag = rng.choice(WRAPPERS)
            nodes.append(f"<{tag}>{content(rng, depth - 1)}</{tag.split()[0]}>")
        else:
            nodes.append(rng.choice(EMPTY) if rng.random() < 0.25 else " ".join(rng.choices(WORDS, k=2)))
    return rng.choice((" ", "\n ")).join(nodes)


def events(element, around=()):
    """Each word with the elements that bear on it, and each break."""
    if element.tag == "break":
        yield 500
    if element.tag not in ("root", "speak", "p", "s"):
        around = (*around, (element.tag, *element.items()))
    yield from ((word, around) for word in (element.text or "").split())
    for child in element:
        yield from events(child, around)
        yield from ((word, around) for word in (child.tail or "").split())


def test_a_reply_has_its_own_words_in_order_under_their_own_tags():
    rng, cut = random.Random(15), 0
    for _ in range(400):
        text = SPEAK(f"Hello {content(rng, 3)}")
        parts = plan(
            text, reuse=rng.choice((Reuse.SENTENCE, Reuse.CLAUSE)), splice_numbers=rng.random() < 0.3
        )
        assert "".join(part.source for part in parts) == text
        assert spoken_whole(parts, voice()) == voice().spoken(repair(voice().unmarked(text), "en"))
        # Any neighbours that may share a call may also be called apart, since either can be cached.
        ends = [
            at for at in range(1, len(parts)) if not parts[at - 1].runs_into(parts[at]) or rng.random() < 0.3
        ]
        heard = []
        for start, end in pairwise([0, *ends, len(parts)]):
            call = call_for(parts[start:end])
            if "<" in call:
                assert call.startswith("<speak>") and call.count("<speak>") == 1, text
            root = ElementTree.fromstring(call if "<" in call else SPEAK(call.replace("&", "&amp;")))
            before, after = parts[start].pauses.before, parts[end - 1].pauses.after
            heard += [
                *(each.ms for each in before),
                *events(root),
                *(each.ms for each in after if each.ms == 500),
            ]
        assert bare(heard) == bare(events(ElementTree.fromstring(text))), text
        cut += len(parts) > 1
    assert cut > 150


def bare(heard):
    """A number that is spoken alone loses its punctuation."""
    return [each if each == 500 else (re.sub("[,.]", "", each[0]), each[1]) for each in heard]
