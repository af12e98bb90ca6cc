"""What the engines send, beside what the official SDKs send for the same call."""

import pytest

from loadtest.simulator import Fault, audio_for
from sayonce.engines.interface import EngineFailure, Utterance
from sayonce.engines.registry import KINDS
from sayonce_edge.model.voice_params import VoiceParams
from tests.support.engines import listen, running, say
from tests.support.sdks import joined, sdks

TEXT = "नमस्कार, आपले स्वागत आहे."
KEY = "not-a-real-key"
KEY_HEADERS = ("xi-api-key", "api-subscription-key", "authorization")
TURNS = [{"text": TEXT, "voice_id": "asha"}, {"text": "धन्यवाद, मी ठीक आहे.", "voice_id": "ravi"}]
DIALOGUE = " ".join(turn["text"] for turn in TURNS)


@pytest.fixture
async def sdk(sim):
    async with sdks(sim.url, KEY) as clients:
        yield clients


@pytest.fixture
def engine_of(sim, monkeypatch):
    monkeypatch.setenv("THE_KEY", KEY)
    return lambda kind, **settings: running(KINDS[kind](base_url=sim.url, api_key_env="THE_KEY", **settings))


def assert_alike(calls):
    official, ours = (
        (call.path, call.query, call.body, [call.headers.get(name) for name in KEY_HEADERS]) for call in calls
    )
    assert ours == official


@pytest.mark.parametrize("stream", [False, True])
async def test_sarvam(sdk, sim, engine_of, stream):
    options = {"loudness": 1.5, "enable_preprocessing": True, "dict_id": "names"}
    asked = {"text": TEXT, "language_code": "od-IN", "speaker": "anushka", "model": "bulbul:v2"}
    asked |= {"pace": 1.2, "pitch": 0.1, "speech_sample_rate": 24000, "output_audio_codec": "wav", **options}
    speech = sdk.sarvam.text_to_speech
    await (joined(speech.convert_stream(**asked)) if stream else speech.convert(**asked))
    async with engine_of("sarvam", stream=stream) as engine:
        params = {"model": "bulbul:v2", "language": "or", "speed": 1.2, "pitch": 0.1, "options": options}
        heard = await say(engine, TEXT, "anushka", **params)
    assert_alike(sim.calls)
    sound = {"model": "bulbul:v2", "language_code": "od-IN", "pace": 1.2, "pitch": 0.1, **options}
    assert heard.audio == audio_for(TEXT, "anushka", **sound)


async def test_sarvams_two_routes_are_asked_for_the_same_model(engine_of):
    async with engine_of("sarvam") as whole, engine_of("sarvam", stream=True) as streaming:
        assert await say(whole, TEXT, "ritu", language="mr") == await say(
            streaming, TEXT, "ritu", language="mr"
        )


@pytest.mark.parametrize(
    ("model", "voice", "settings", "extra"),
    [
        ("gpt-4o-mini-tts", "ash", {}, {"stream_format": "sse"}),
        ("gpt-4o-mini-tts", {"id": "voice_1234"}, {"events": False}, {}),
        ("tts-1-hd", "ash", {}, {}),
    ],
)
async def test_openai(sdk, sim, engine_of, model, voice, settings, extra):
    sound = {"model": model, "speed": 1.2, "instructions": "Warmly."}
    await sdk.openai.audio.speech.create(input=TEXT, voice=voice, response_format="wav", **sound, **extra)
    name = sim.calls[0].voice
    async with engine_of("openai", **settings) as engine:
        heard = await say(engine, TEXT, name, model=model, speed=1.2, options={"instructions": "Warmly."})
    assert_alike(sim.calls)
    assert heard.audio == audio_for(TEXT, name, **sound)


async def test_openais_key_goes_to_another_host_only_when_the_config_names_it(sim, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    for settings in ({}, {"api_key_env": "OPENAI_API_KEY"}):
        async with running(KINDS["openai"](base_url=sim.url, **settings)) as engine:
            await say(engine, TEXT, "ash")
    assert [call.headers.get("authorization") for call in sim.calls] == [None, f"Bearer {KEY}"]


async def test_elevenlabs_dialogue(sdk, sim, engine_of):
    asked = {"model_id": "eleven_v3", "language_code": "mr", "settings": {"stability": 0.5}, "seed": 7}
    context = {"previous_text": "b" * 100, "future_text": "c" * 100}
    dialogue = sdk.elevenlabs.text_to_dialogue
    async for _ in dialogue.stream_with_timestamps(
        inputs=TURNS, output_format="pcm_24000", **asked, **context
    ):
        pass
    settings, options = {"stability": 0.5, "similarity_boost": 1}, {"seed": 7, "dialogue": TURNS}
    params = VoiceParams("asha", "eleven_v3", "mr", speed=1.1, settings=settings, options=options)
    long_context = {"previous_text": "a" + "b" * 100, "next_text": "c" * 100 + "d"}
    async with engine_of("elevenlabs") as engine:
        await listen(engine.speak(Utterance(DIALOGUE, params, long_context)))
    assert_alike(sim.calls)


async def test_a_dialogue_that_stops_before_its_last_turn_is_a_failure(sim, engine_of):
    sim.fail(Fault.EARLY_END)
    async with engine_of("elevenlabs") as engine:
        with pytest.raises(EngineFailure, match="last turn"):
            await say(engine, DIALOGUE, "asha", options={"dialogue": TURNS})


@pytest.mark.parametrize(
    ("params", "route"),
    [
        ({"model": "eleven_flash_v2_5"}, "speech"),
        ({"model": "eleven_v3"}, "speech"),
        ({"model": "eleven_v3_conversational"}, "dialogue"),
        ({"model": "eleven_v4_turbo", "speed": 1, "settings": {"stability": 0.5}}, "dialogue"),
        ({"model": "eleven_v4_turbo", "speed": 1.1}, "speech"),
        ({"model": "eleven_v3", "settings": {"similarity": 0.5}}, "dialogue"),
    ],
)
async def test_one_voice_takes_the_route_that_has_its_model_and_settings(sim, engine_of, params, route):
    async with engine_of("elevenlabs") as engine:
        await say(engine, TEXT, "asha", **params)
    assert sim.calls[0].path.startswith(f"/v1/text-to-{route}/")
