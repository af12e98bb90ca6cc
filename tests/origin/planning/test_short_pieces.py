"""With no language given, a short piece keeps its reply's, in its key and in its call."""

import time
from types import SimpleNamespace

import pytest

from loadtest.simulator import audio_for
from sayonce.config.loading import parse
from sayonce.planning.planner import Planner
from sayonce_edge.auth.access import Access, KeyRole
from sayonce_edge.keys.cache_keys import Keys, Role
from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.model.formats import FORMATS
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.pipeline.lookup import KeyedRequest, Lookup
from tests.support.catalogue import said, warm
from tests.support.gateway import VOICE, status
from tests.support.planning import request

ENGLISH, SPANISH = "No. I cannot find your order.", "No. Su pedido no está listo."


def planner(kind="elevenlabs", **profile):
    config = parse({"engines": {"e": {"kind": kind}}, "voices": {"v": {"voice": "any", **profile}}})
    return Planner(config.voices.resolve(request()), Keys(b"salt", "tenant"))


def key_of(piece, text, planner, **fields):
    (key,) = [part.key for part in planner.plan(request(text, **fields)) if part.text == piece]
    return key


@pytest.mark.parametrize("kind", ["elevenlabs", "openai"])
@pytest.mark.parametrize(
    ("rules", "piece", "same", "others"),
    [
        ({}, "No.", [ENGLISH, "Is that all for today? No."], [SPANISH, "No. Aspetti.", "No. Espere.", "No."]),
        ({"context": "key"}, "No.", [ENGLISH, "No. That is all for today."], [SPANISH]),
        (
            {"reuse": "clause"},
            "No,",
            ["No, I do not have it.", "No, that is all."],
            ["No, no lo tengo aquí."],
        ),
        (
            {"splice_numbers": True},
            "25",
            ["Your bus is 25 minutes away.", "We have 25 of them."],
            ["Il y a 25 personnes dans la file.", "Noch 25 Minuten.", "Nog 25 minuten."],
        ),
    ],
)
def test_only_replies_in_one_language_share_a_short_piece(kind, rules, piece, same, others):
    keys = [key_of(piece, text, planner(kind, **rules)) for text in (*same, *others)]
    assert keys[0] == keys[1]
    assert len(set(keys)) == 1 + len(others)


def test_each_sentence_of_a_reply_in_two_languages_keeps_its_own():
    text = "If you want English press 1 now. Si usted desea español oprima el 2 ahora."
    parts = planner(splice_numbers=True).plan(request(text))
    assert [part.context["reply_language"] for part in parts if part.role is Role.SLOT] == ["en", "es"]


def test_no_other_key_moves():
    unmoved = [(planner(), "No.", "No."), (planner(), "I cannot find your order.", ENGLISH)]
    unmoved += [
        (each, "No.", ENGLISH) for each in (planner("espeak"), planner("sarvam"), planner(language="en"))
    ]
    for each, piece, text in unmoved:
        assert key_of(piece, text, each) == each.keys.clip(piece, each.resolved)


def test_on_a_socket_the_earlier_words_tell_the_language():
    def keys(text, said_before):
        each, speech = planner(), request(text, said_before=said_before)
        return each.keys.rendition(text, each.resolved, speech), each.plan(speech)[0].key

    alone, english, spanish = (keys("No.", words) for words in ("", ENGLISH, SPANISH))
    assert len({*alone, *english, *spanish}) == 6
    assert english == keys("No.", "Is that all for today?")
    assert english[1] == key_of("No.", ENGLISH, planner())
    assert keys("No. Aspetti.", ENGLISH) == keys("No. Aspetti.", SPANISH)


@pytest.mark.parametrize(
    ("model", "text", "sent"),
    [
        ("eleven_flash_v2_5", SPANISH, {"language_code": "es"}),
        ("eleven_v3", SPANISH, {"language_code": "es"}),
        ("eleven_multilingual_v2", SPANISH, {"next_text": "Su pedido no está listo."}),
        ("eleven_flash_v2_5", "हो. तुमची ऑर्डर तयार आहे.", {"next_text": "तुमची ऑर्डर तयार आहे."}),
        ("eleven_flash_v2_5", "No. Aspetti qua.", {"next_text": "Aspetti qua."}),
    ],
)
async def test_the_call_for_a_short_piece_carries_its_language(gateway, sim, model, text, sent):
    piece, _, rest = text.partition(" ")
    await gateway.speak(rest, model_id=model)
    assert status(await gateway.speak(text, model_id=model)) == "partial"
    assert sim.calls[-1].body == {"text": piece, "model_id": model, **sent}


async def test_a_published_short_row_plays_in_a_longer_reply_and_after_other_words(start, sim):
    async with start(voices={"asha": {"voice": VOICE}}) as gateway:
        await warm(gateway, {"no": "No.", "sorry": "I cannot find your order."})
        said(sim)
        assert status(await gateway.speak(ENGLISH)).startswith("hit")
        speech = SpeechRequest(
            "native", "No.", VoiceParams("asha"), FORMATS["pcm_24000"], said_before=ENGLISH
        )
        state, access = gateway.origin.state.current, Access("default", KeyRole.PUBLIC)
        ports = SimpleNamespace(
            stored=gateway.origin.store.blobs.get, clock=time.time, cache=gateway.app.cache, in_thread=None
        )
        ports.count, ports.open_cached = lambda *_: None, None
        spoken = await Lookup(ports, None).speak(KeyedRequest.of(speech, state, access))
        assert spoken.audio.audio == audio_for("No.", VOICE)
    assert not said(sim)


async def test_a_sentence_of_a_published_row_plays_alone(gateway, sim):
    await warm(gateway, {"sorry": ENGLISH})
    said(sim)
    assert status(await gateway.speak("No.")).startswith("hit")
    assert status(await gateway.speak("No. That is all for today.")) == "partial"


async def test_templates_in_two_languages_each_publish_their_own_listed_values(gateway, sim):
    texts = [
        "Okay. Your table is number {n} today.",
        "Okay. Su mesa es la número {n} hoy.",
        "Sala {n}.",
        "Room {n}.",
    ]
    await warm(gateway, {f"t{index}": (text, {"n": ("5", "6")}) for index, text in enumerate(texts)})
    assert said(sim).count("6") == len(texts)
    clips = set()
    for index, text in enumerate(texts):
        body = {"template": f"t{index}", "values": {"n": 6}, "voice": VOICE}
        assert status(await gateway.client.post("/v1/speech", json=body)).startswith("hit")
        assert status(await gateway.speak(text.format(n=6))).startswith("hit")
        (explained,) = await gateway.admin("explain", texts=[text.format(n=6)], voice=VOICE)
        clips |= {clip["key"] for clip in explained["clips"] if clip["text"] in ("6", "Okay.")}
    assert len(clips) == len(texts) + 2


async def test_a_catalogue_whose_short_pieces_have_no_language_is_not_paid_for_again(
    gateway, sim, monkeypatch
):
    menu = {"sorry": ENGLISH, "table": ("Your table is number {n} today.", {"n": ("5", "6")})}
    with monkeypatch.context() as format_1:
        format_1.setattr(ResolvedVoice, "guesses_language", False)
        await warm(gateway, menu)
    said(sim)
    assert await warm(gateway, menu, prune=True)
    for text in (ENGLISH, f"{ENGLISH} Your table is number 6 today."):
        assert status(await gateway.speak(text, format="ulaw_8000")).startswith("hit")
    assert not said(sim)
