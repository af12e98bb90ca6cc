"""Cartesia's dialect over HTTP, through its official SDK where that can send the request."""

import json
from base64 import b64decode

import cartesia
import httpx
import numpy as np
import pytest

from loadtest.simulator import Fault, audio_for
from sayonce.config.loading import parse
from sayonce.publishing.example_request import pattern_from
from sayonce_edge.dialects.cartesia import DEFAULT_MODEL
from sayonce_edge.dialects.cartesia.events import ContextEvents
from sayonce_edge.timings import Timings
from tests.support.audio import decode, is_speech, seconds
from tests.support.cartesia import (
    PCM,
    audio_in,
    cartesia_sdk,
    fields_for,
    over_bytes,
    over_events,
    over_socket,
    words_in,
)
from tests.support.gateway import key_for, status

ONE, TWO = "Welcome to the clinic.", "How can I help you today?"
PINNED = "sonic-3-2026-01-12"
TAGGED = [
    "It is <spell>AB12</spell>.",
    '<speed ratio="1.5"/> Quickly now.',
    '<volume ratio="0.5" /> Softly now.',
    '<emotion value="sad" /> Oh dear.',
    "Well [laughter] yes.",
    "I will <<ɹ|ˈ|i|d>> it.",
]


@pytest.fixture
def sections(sim):
    return {
        "server": {"auth": "keys"},
        "engines": {"sonic": {"kind": "cartesia", "base_url": sim.url}},
        "voices": {
            "kavya": {"engine": "sonic", "voice": "KAVYA_ID", "model": "sonic-3"},
            "pinned": {"engine": "sonic", "voice": "PINNED_ID", "model": PINNED, "language": "mr-IN"},
            "bare": {"engine": "sonic", "voice": "BARE_ID"},
            "safe": {"engine": "sonic", "voice": "SAFE_ID", "fallback": "asha"},
            "watched": {"engine": "sonic", "voice": "WATCHED_ID", "mode": "observe"},
            "asha": {"engine": "eleven", "voice": "ASHA_ID"},
        },
    }


@pytest.fixture
async def sdk(gateway):
    gateway.client.headers["X-API-Key"] = key_for()
    async with cartesia_sdk(gateway.url, key_for()) as client:
        yield client


def post(gateway, text, voice="kavya", path="/tts/bytes", headers=None, **fields):
    body = fields_for(voice, transcript=text) | fields
    return gateway.client.post(path, json=body, headers=headers)


async def test_each_transport_goes_from_miss_to_hit_and_they_share_clips(sdk, sim):
    texts = ["This came as bytes.", "This came as events.", "This came by socket."]
    spoken = [audio_for(text, "KAVYA_ID", model_id="sonic-3") for text in texts]
    for expected in ("miss", "hit"):
        audio, served = await over_bytes(sdk, texts[0], "kavya")
        events, frames = await over_events(sdk, texts[1], "kavya"), await over_socket(sdk, texts[2:], "kavya")
        assert [audio, audio_in(events), audio_in(frames)] == spoken
        assert expected in served
        assert (events[-1].type, frames[-1].type) == ("done", "done")
        for text, each in zip(texts[1:], (events, frames), strict=True):
            words, starts, _ = zip(*words_in(each), strict=True)
            assert list(words) == text.split()
            assert starts == pytest.approx([text.index(word) * 0.06 for word in words], abs=0.002)
    assert audio_in(await over_socket(sdk, texts[:1], "kavya")) == spoken[0]
    assert [call.text for call in sim.calls] == texts
    assert "sayonce_" not in repr(sim.calls)


async def test_one_take_is_played_in_every_format_and_a_header_makes_another_reply(sdk, sim, gateway):
    headers = {"extra_headers": {"Sayonce-Store": "shared"}}
    names = {"pcm_s16le": "pcm", "pcm_f32le": "float", "pcm_mulaw": "ulaw", "pcm_alaw": "alaw"}
    for _ in range(2):
        for encoding, name in names.items():
            asked = {"encoding": encoding, "sample_rate": 16000}
            raw, _ = await over_bytes(
                sdk, ONE, "kavya", output_format=asked | {"container": "raw"}, **headers
            )
            wav, _ = await over_bytes(
                sdk, ONE, "kavya", output_format=asked | {"container": "wav"}, **headers
            )
            assert (wav[:4], int.from_bytes(wav[40:44], "little"), wav[44:]) == (b"RIFF", len(raw), raw)
            assert seconds(raw, f"{name}_16000") == pytest.approx(len(ONE) * 0.06)
    mp3 = {"container": "mp3", "sample_rate": 24000, "bit_rate": 64000}
    assert decode((await over_bytes(sdk, ONE, "kavya", output_format=mp3))[0], "mp3_24000_64")[1] == 24000
    events = await over_events(
        sdk, ONE, "kavya", output_format=PCM | {"encoding": "pcm_f32le"}, context_id="c"
    )
    floats = np.concatenate([np.frombuffer(each.audio, "<f4") for each in events if each.type == "chunk"])
    assert (floats * 32768).astype("<i2").tobytes() == audio_for(ONE, "KAVYA_ID", model_id="sonic-3")
    assert {each.context_id for each in events} == {"c"}
    assert len(sim.calls) == 1


@pytest.mark.parametrize("voice", ["kavya", "asha"])
async def test_a_sentence_is_shared_with_the_other_dialects(sdk, gateway, sim, voice):
    audio, _ = await over_bytes(sdk, ONE, voice)
    openai = {"input": ONE, "voice": voice, "model": "tts-1", "response_format": "pcm"}
    replies = [
        await gateway.speak(ONE, voice=voice, model_id=None if voice == "asha" else "eleven_v3"),
        await gateway.client.post("/v1/audio/speech", json=openai),
    ]
    assert [each.content for each in replies] == [audio, audio]
    assert len(sim.calls) == 1


async def test_sound_fields_reach_cartesia_and_the_key_but_defaults_and_transport_fields_do_not(
    sdk, gateway, sim
):
    same = {"generation_config": {"speed": 1.0, "volume": 1}, "normalization": "auto", "speed": "normal"}
    await post(gateway, ONE)
    assert status(await post(gateway, ONE, max_buffer_delay_ms=0, save=False, **same)).startswith("hit")
    assert status(await post(gateway, ONE, path="/tts/bytes?cartesia_version=2025-04-16")).startswith("hit")
    changes = [
        {"generation_config": {"speed": 1.2}},
        {"generation_config": {"volume": 1.5, "emotion": "calm"}},
        {"language": "en-GB"},
        {"accent": "british"},
        {"normalization": "off"},
        {"model_id": "sonic-3.6"},
    ]
    for change in changes:
        assert status(await post(gateway, ONE, **change)) == "miss"
        assert sim.calls[-1].body.items() >= change.items()
    assert status(await post(gateway, ONE, locale="en-GB")).startswith("hit")


async def test_an_alias_gets_the_snapshot_that_its_profile_pins_and_no_other(sdk, gateway, sim):
    for model in ("sonic-3", PINNED, "sonic-3.6", "sonic-latest"):
        await post(gateway, ONE, "pinned", model_id=model, language="mr")
    await gateway.speak(ONE, voice="bare")
    assert status(await post(gateway, ONE, "bare", model_id=DEFAULT_MODEL)).startswith("hit")
    assert [call.body["model_id"] for call in sim.calls] == [
        PINNED,
        "sonic-3.6",
        "sonic-latest",
        DEFAULT_MODEL,
    ]


async def test_another_engine_gets_the_speed_and_refuses_what_it_cannot_do(sdk, gateway, sim):
    await over_bytes(sdk, ONE, "asha", generation_config={"speed": 1.1, "volume": 1.0})
    assert sim.calls.pop().body == {"text": ONE, "voice_settings": {"speed": 1.1}}
    for name, fields in {
        "generation_config.emotion": {"generation_config": {"emotion": "sad"}},
        "pronunciation_dict_id": {"pronunciation_dict_id": "d1"},
        "`speed`": {"speed": "slow"},
    }.items():
        with pytest.raises(cartesia.BadRequestError, match=name):
            await over_bytes(sdk, ONE, "asha", **fields)
    assert sim.calls == []


async def test_tags_reach_cartesia_uncut_and_any_other_engine_refuses_them(sdk, sim):
    for text in TAGGED:
        await over_bytes(sdk, text, "kavya")
        with pytest.raises(cartesia.BadRequestError, match="would not act on"):
            await over_bytes(sdk, text, "asha")
        [error] = await over_socket(sdk, list(text), "asha")
        assert (error.type, error.error_code) == ("error", "unsupported_option")
    assert [call.text for call in sim.calls] == TAGGED


async def test_a_break_reaches_any_engine_that_takes_it(sdk, sim):
    for voice in ("kavya", "asha"):
        await over_bytes(sdk, text := 'Wait<break time="1s"/>and go.', voice)
    assert [call.text for call in sim.calls] == [text, text]


async def test_a_setting_tag_keeps_the_sentences_that_it_governs(sdk, sim):
    await over_bytes(sdk, TWO, "kavya")
    await over_bytes(sdk, text := f'<speed ratio="1.5"/>{ONE} {TWO}', "kavya")
    assert sim.calls[-1].text == text


async def test_tags_alone_are_silence_as_long_as_their_breaks(sdk, sim):
    for text, length in {'<break time="1.5s"/>': 1.5, '<break time="700ms" />.': 0.7}.items():
        for _ in range(2):
            assert (await over_bytes(sdk, text, "kavya"))[0] == bytes(round(48000 * length))
    assert not any((await over_bytes(sdk, '<emotion value="sad"/>', "kavya"))[0])
    assert sim.calls == []


async def test_a_fallback_voice_never_reads_a_tag_out(sdk, gateway, sim):
    text = '<emotion value="calm"/>Take gate <spell>ab</spell>.<break time="1s"/>Thank you.'
    sim.fail(Fault.OUT_OF_CREDIT, text=text)
    assert (await post(gateway, text, "safe")).headers["sayonce-fallback"] == "voice"
    said = " ".join(call.text for call in sim.calls if call.voice == "ASHA_ID")
    assert said.split() == ["Take", "gate", "A", "B.", "Thank", "you."]
    sim.fail(Fault.OUT_OF_CREDIT, text=TAGGED[-1])
    assert (await post(gateway, TAGGED[-1], "safe")).status_code == 503


def test_words_are_whole_and_without_empty_tags_however_their_timings_are_cut():
    text = '<speed ratio="1.5" />Hi, Bo.<break time="1s"/>It is <spell>A1</spell>. 2 <3 你好。ok'
    timings = Timings(text, tuple(range(len(text))), tuple(range(1, len(text) + 1)))
    for step in (1, 7, 400):
        context = ContextEvents(None)
        events = [each for at in range(0, len(text), step) for each in context.words(timings[at : at + step])]
        timed = [each["word_timestamps"] for each in events + context.done()[:-1]]
        words = [word for each in timed for word in each["words"]]
        assert words == ["Hi,", "Bo.", "It", "is", "<spell>A1</spell>.", "2", "<3", "你", "好。", "ok"]
        assert [start for each in timed for start in each["start"]] == [text.index(w) / 1000 for w in words]


async def test_the_sdk_raises_its_usual_exception_for_each_kind_of_error(sdk, gateway, sim):
    async with cartesia_sdk(gateway.url, "wrong") as stranger:
        with pytest.raises(cartesia.AuthenticationError) as refused:
            await over_bytes(stranger, ONE, "kavya")
    assert refused.value.body.keys() == {"error_code", "title", "message", "request_id"}
    async with cartesia_sdk(gateway.url, key_for(id="slow", rate=1)) as limited:
        await over_bytes(limited, ONE, "kavya")
        with pytest.raises(cartesia.RateLimitError):
            await over_events(limited, ONE, "kavya")
    with pytest.raises(cartesia.BadRequestError, match="should be from"):
        await over_bytes(sdk, TWO, "kavya", generation_config={"speed": 2})
    sim.fail(Fault.UNKNOWN_VOICE)
    with pytest.raises(cartesia.NotFoundError, match="voice_not_found"):
        await over_bytes(sdk, TWO, "nobody")
    with pytest.raises(cartesia.NotFoundError, match="only speech"):
        await sdk.pronunciation_dicts.retrieve("d1")
    sim.fail(Fault.SERVER_ERROR, 9)
    with pytest.raises(cartesia.InternalServerError):
        await over_events(sdk, TWO, "kavya")


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"transcript": None}, "transcript"),
        ({"voice": {"mode": "embedding", "embedding": [0.1]}}, "voice"),
        ({"voice": {"id": "kavya", "__experimental_controls": {"speed": "fast"}}}, "voice"),
        ({"output_format": None}, "container"),
        ({"output_format": PCM | {"container": "wav"}}, "container"),
        ({"output_format": PCM | {"sample_rate": 11025}}, "sample_rate"),
        ({"language": "en", "locale": "mr"}, "locale"),
        ({"add_phoneme_timestamps": True}, "add_phoneme_timestamps"),
        ({"duration": 1}, "duration"),
        ({"model_id": "sonic-2", "generation_config": {"speed": 1.2}}, "speed"),
    ],
)
async def test_a_bad_request_is_a_400_that_names_its_field(gateway, sim, fields, named):
    body = fields_for("kavya", transcript=ONE) | fields
    reply = await gateway.client.post("/tts/sse", json=body, headers={"X-API-Key": key_for()})
    assert (reply.status_code, sim.calls) == (400, [])
    assert f"`{named}`" in reply.json()["message"]


async def test_older_versions_get_their_errors_as_plain_text(gateway):
    old = await post(gateway, ONE, headers={"Cartesia-Version": "2025-04-16"})
    assert (old.status_code, old.headers["content-type"]) == (401, "text/plain; charset=utf-8")
    assert old.text.startswith("Unauthorized: Send an access key")
    assert (await post(gateway, ONE, headers={"Cartesia-Version": "2026-03-01"})).json()["title"]


@pytest.mark.parametrize("fault", [Fault.CUT, Fault.EARLY_END])
async def test_a_take_that_is_cut_off_is_never_done_and_never_kept(sdk, gateway, sim, fault):
    sim.chunk_interval, events = 0.01, []
    sim.fail(fault, 2)
    with pytest.raises(httpx.RemoteProtocolError):
        async for event in await sdk.tts.generate_sse(transcript=TWO, **fields_for("kavya")):
            events.append(event.type)
    assert (events[0], events[-1]) == ("chunk", "error")
    assert (await over_socket(sdk, [TWO], "kavya"))[-1].type == "error"
    assert await gateway.is_empty()


async def test_sentences_that_were_spoken_together_are_cut_by_cartesias_timestamps(sdk, sim, monkeypatch):
    monkeypatch.setattr("sayonce.alignment.checker.Checker._align", None)
    await over_bytes(sdk, f"{ONE} {TWO}", "kavya")
    audio, served = await over_bytes(sdk, TWO, "kavya")
    assert is_speech(audio, TWO, voice="KAVYA_ID", model_id="sonic-3")
    assert ("hit" in served, len(sim.calls)) == (True, 1)


async def test_observe_mode_uses_the_callers_route_and_format(sdk, gateway, sim):
    wav = {"container": "wav", "encoding": "pcm_mulaw", "sample_rate": 8000}
    assert seconds((await over_bytes(sdk, ONE, "watched", output_format=wav))[0], "wavulaw_8000") > 1
    reply = await post(gateway, ONE, "watched", "/tts/sse", add_timestamps=True)
    events = [json.loads(line[6:]) for line in reply.text.splitlines() if line.startswith("data: ")]
    audio = b"".join(b64decode(each.get("data", "")) for each in events)
    assert audio == audio_for(ONE, "WATCHED_ID", model_id="sonic-3")
    timed = [each["word_timestamps"]["words"] for each in events if each["type"] == "timestamps"]
    assert [word for words in timed for word in words] == ONE.split()
    assert [(call.path, call.body["output_format"]) for call in sim.calls] == [
        ("/tts/bytes", wav),
        ("/tts/sse", PCM),
    ]


async def test_the_voices_are_the_profiles(sdk, gateway):
    assert [voice.id async for voice in sdk.voices.list()] == list(gateway.origin.config.voices.profiles)
    voice = await sdk.voices.get("PINNED_ID")
    assert (voice.id, voice.language) == ("pinned", "mr")
    with pytest.raises(cartesia.NotFoundError):
        await sdk.voices.get("nobody")


def test_the_key_variable_adds_the_engine_for_its_own_dialect(monkeypatch):
    monkeypatch.setenv("CARTESIA_API_KEY", "key")
    config = parse({})
    assert (config.engines["cartesia"].kind, config.voices.dialect_engines) == ("cartesia", ("cartesia",))


def test_a_body_can_be_copied_for_warming():
    pattern = pattern_from(fields_for("kavya", transcript=ONE, language="en"))
    assert (pattern.dialect, pattern.params.voice, pattern.format.name) == ("cartesia", "kavya", "pcm_24000")
