"""Fields that stay out of the key and the engine's call, and those that another engine refuses."""

from dataclasses import replace

import pytest

from sayonce.config.loading import parse
from sayonce_edge.dialects import DIALECTS
from sayonce_edge.errors import Refusal
from sayonce_edge.keys.request_params import voice_params, without_fields
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.rules import Rules
from sayonce_edge.model.voice_params import VoiceParams
from tests.support.gateway import SHARED, status

TEXT = "Welcome to the clinic."
STRICT = replace(DIALECTS["sarvam"], is_lenient=False)


def test_a_dot_reaches_inside_an_object():
    values = {"a": {"id": 1, "tone": 2}, "b": {"id": 1}, "c": 3, "d.id": 4, "id": 5}
    assert without_fields(values, ["a.id", "b.id", "c.id", "d.id"]) == {"a": {"tone": 2}, "c": 3, "id": 5}


async def test_ignored_fields_reach_neither_the_key_nor_the_engine(start, sim):
    voices = {"asha": {"voice": "ASHA_ID", "ignore_fields": ["meta.trace", "model"]}}
    async with start(defaults={"ignore_fields": ["call_id"]}, voices=voices) as gateway:
        replies = [
            await gateway.speak(
                TEXT,
                voice="asha",
                query={"call_id": f"secret{call}"},
                call_id=f"secret{call}",
                model_id=f"secret{call}",
                meta={"trace": f"secret{call}", "tone": tone},
            )
            for call, tone in enumerate(["warm", "warm", "cold"])
        ]
    assert [status(each) for each in replies] == ["miss", "hit memory", "miss"]
    assert sim.calls[0].body["meta"] == {"tone": "warm"}
    assert "secret" not in repr(sim.calls)


def asking(instructions):
    return SpeechRequest("openai", TEXT, VoiceParams("asha", options={"instructions": instructions}))


def test_an_engine_refuses_by_name_a_sound_that_it_cannot_make():
    with pytest.raises(Refusal, match=r"`instructions`.*`ignore_fields`"):
        voice_params(asking("Whisper."), VoiceParams("ritu"), STRICT, Rules())


@pytest.mark.parametrize(("instructions", "ignored"), [("", ()), ("Whisper.", ("instructions",))])
def test_a_default_or_ignored_sound_field_is_let_through(instructions, ignored):
    rules = Rules(ignore_fields=ignored)
    assert voice_params(asking(instructions), VoiceParams("ritu"), STRICT, rules) == (VoiceParams("ritu"), ())


async def test_every_reply_names_what_its_engine_was_not_given(gateway):
    body = {"input": TEXT, "voice": "english", "model": "tts-1", "instructions": "Whisper."}
    replies = [await gateway.client.post("/v1/audio/speech", json=body, headers=SHARED) for _ in range(4)]
    assert [each.headers["sayonce-ignored"] for each in replies] == ["instructions"] * 4
    assert status(replies[-1]) == "hit edge"
    plain = await gateway.client.post("/v1/audio/speech", json=body | {"instructions": ""})
    assert "sayonce-ignored" not in plain.headers


@pytest.mark.parametrize(
    ("dialect", "sent", "voice", "language", "ignored"),
    [
        ("cartesia", "en", "marathi_eleven", "mr", ("language",)),
        ("google", "en-us", "marathi_eleven", "mr", ("language",)),
        ("jambonz", "en-us", "marathi_eleven", "mr", ("language",)),
        ("cartesia", "en", "marathi_sonic", "mr", ("language",)),
        ("google", "en-us", "marathi_gemini", "mr", ("language",)),
        ("cartesia", "en", "any_eleven", None, ("language",)),
        ("cartesia", "en", "british_sonic", "en-gb", ()),
        ("cartesia", "en-in", "marathi_eleven", "en-in", ()),
        ("cartesia", "en", "any_sonic", "en", ()),
        ("cartesia", "en", "watched_sonic", "en", ()),
        ("google", "en-us", "Kore", "en-us", ()),
        ("elevenlabs", "en", "marathi_eleven", "en", ()),
    ],
)
def test_a_clients_stock_language_yields_to_the_profile(dialect, sent, voice, language, ignored):
    kinds = {"eleven": "elevenlabs", "sonic": "cartesia", "gemini": "google"}
    manners = {
        "marathi": {"language": "mr-IN"},
        "british": {"language": "en-GB"},
        "watched": {"language": "mr", "mode": "observe"},
        "any": {},
    }
    voices = {
        f"{manner}_{engine}": {"engine": engine, "voice": "ID", **fields}
        for engine in kinds
        for manner, fields in manners.items()
    }
    engines = {name: {"kind": kind} for name, kind in kinds.items()}
    profiles = parse({"engines": engines, "voices": voices}).voices
    resolved = profiles.resolve(SpeechRequest(dialect, TEXT, VoiceParams(voice, language=sent)))
    assert (resolved.params.language, resolved.ignored) == (language, ignored)
