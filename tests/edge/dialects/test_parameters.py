"""Which requests share a key, and which engine they go to. No server runs."""

import json

import pytest

from sayonce.config.loading import parse
from sayonce_edge.dialects import DIALECTS
from sayonce_edge.errors import Refusal
from sayonce_edge.http.messages import Request, json_bytes
from sayonce_edge.keys.profiles import Profiles
from sayonce_edge.model.request import SpeechRequest

LOCAL = "http://127.0.0.1:9"
CONFIG = {
    "engines": {kind: {"kind": kind, "base_url": LOCAL} for kind in ("elevenlabs", "sarvam", "openai")},
    "voices": {
        "asha": {"engine": "elevenlabs", "voice": "ASHA_ID", "model": "eleven_v3", "language": "en"},
        "meera": {"engine": "sarvam", "voice": "priya", "language": "ta", "settings": {"temperature": 0.3}},
    },
}
TEXT = "Hello there."


def sarvam(path="/text-to-speech", **body):
    return path, {"text": TEXT, "speaker": "ritu", "language_code": "mr-IN", **body}


def openai(**body):
    return "/v1/audio/speech", {"input": TEXT, "voice": "ash", "model": "tts-1", **body}


def eleven(voice="v1", **body):
    return f"/v1/text-to-speech/{voice}", {"text": TEXT, **body}


def dialogue(*voices, **body):
    return "/v1/text-to-dialogue", {"inputs": [{"text": TEXT, "voice_id": each} for each in voices], **body}


def native(**body):
    return "/v1/speech", {"text": TEXT, **body}


def resolved(call, config=CONFIG):
    """As the origin resolves it, once the request and the voices have both travelled as JSON."""
    path, body = call
    [(dialect, route)] = [(each, m) for each in DIALECTS.values() if (m := each.route.fullmatch(path))]
    speech = dialect.parse(Request("POST", path, body=json_bytes(body)), route)
    assert SpeechRequest.from_json(json.loads(json_bytes(speech.to_json()))) == speech
    return Profiles.from_json(json.loads(json_bytes(parse(config).voices.to_json()))).resolve(speech)


@pytest.mark.parametrize("call", [eleven(), sarvam(), openai()])
def test_a_key_in_the_url_goes_no_further(call):
    path, body = call
    [(dialect, route)] = [(each, m) for each in DIALECTS.values() if (m := each.route.fullmatch(path))]
    request = Request("POST", path, "key=secret&api_key=secret&warmth=2", body=json_bytes(body))
    assert dialect.parse(request, route).params.query == {"warmth": "2"}


LIVEKIT = {"pace": 1.0, "output_audio_bitrate": "128k", "min_buffer_size": 50, "max_chunk_length": 150}
PIPECAT = {"enable_preprocessing": True, "pitch": 0.0, "loudness": 1.0, "speech_sample_rate": "24000"}
ALIKE = [
    (sarvam(), sarvam(language_code=None, target_language_code="mr-IN", temperature=0.6, **LIVEKIT)),
    (sarvam(), sarvam(model="bulbul:v3", enable_cached_responses=True, **PIPECAT)),
    (sarvam(), sarvam(text=None, inputs=[TEXT], **{"api-subscription-key": "secret"})),
    (sarvam(speaker=None), sarvam(speaker="shubh")),
    (sarvam("/text-to-speech/stream", speaker=None), sarvam(speaker="anushka", model="bulbul:v2")),
    (sarvam(speaker="priya", language_code="ta-IN", temperature=0.3), native(voice="meera")),
    (sarvam(speaker="asha", language_code="en-IN", model="bulbul:v2", loudness=2), native(voice="asha")),
    (sarvam(speaker="meera", language_code=None, pace=1.2), openai(voice="meera", speed=1.2)),
    (openai(), openai(voice={"id": "ash"}, speed=1.0, instructions="", stream_format="sse", stream=True)),
    (openai(voice="asha", instructions="Warmly."), native(voice="asha")),
    (openai(voice="meera", model="bulbul:v2"), native(voice="meera", model="bulbul:v2")),
    (eleven("meera", model_id="eleven_v3", seed=1, voice_settings={"style": 0.2}), native(voice="meera")),
    (
        dialogue("v1", settings={"stability": 1}),
        eleven(model_id="eleven_v3", voice_settings={"stability": 1}),
    ),
    (dialogue("asha", "ASHA_ID", future_text="Bye."), eleven("asha")),
    (dialogue("asha", "v1"), dialogue("ASHA_ID", "v1")),
    (native(voice="asha", settings={"speed": 1.2}), native(voice="asha", speed=1.2)),
]
UNLIKE = [
    *((sarvam(), sarvam(**{name: 0.5})) for name in ("pace", "pitch", "loudness", "temperature", "new_knob")),
    (sarvam(), sarvam(dict_id="names")),
    (sarvam(), sarvam(language_code="hi-IN")),
    (sarvam(), sarvam("/text-to-speech/stream")),
    (sarvam(model="bulbul:v2"), sarvam(model="bulbul:v2", enable_preprocessing=True)),
    (sarvam(speaker="meera"), sarvam(speaker="meera", temperature=0.6)),
    (openai(), openai(instructions="Warmly.")),
    (openai(), openai(model="tts-1-hd")),
    (openai(), openai(seed=1)),
    (openai(voice="asha"), openai(voice="asha", new_knob=1)),
    (dialogue("v1"), eleven()),
    (dialogue("v1", "v2", "v1"), dialogue("v1", "v2", "v2")),
]


@pytest.mark.parametrize(("one", "other"), ALIKE)
def test_requests_that_sound_alike_have_the_same_parameters(one, other):
    assert resolved(one).encoded_parameters == resolved(other).encoded_parameters


@pytest.mark.parametrize(("one", "other"), UNLIKE)
def test_requests_that_can_sound_different_do_not(one, other):
    assert resolved(one).encoded_parameters != resolved(other).encoded_parameters


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (sarvam(text=None), "`text`"),
        (sarvam(inputs=[TEXT]), "`inputs`"),
        (sarvam(target_language_code="hi-IN"), "`target_language_code`"),
        (sarvam(output_audio_codec="wma"), "`output_audio_codec`"),
        (sarvam(speech_sample_rate=[8000]), "`speech_sample_rate`"),
        (sarvam(pace="fast"), "`pace`"),
        (openai(voice=None), "`voice`"),
        (openai(voice={"id": "a", "accent": "b"}), "`voice`"),
        (openai(stream_format="json"), "`stream_format`"),
        (dialogue(), "`inputs`"),
        (dialogue(inputs=["Hello."]), r"`inputs\[0\]`"),
        (dialogue(*"abcdefghijk"), "10 voices"),
        (dialogue("asha", "meera"), "share an engine"),
        (eleven(dialogue=[{"text": "Unchecked.", "voice_id": "v2"}]), "reserved"),
        (native(voice="meera", settings={"dialogue": []}), "reserved"),
    ],
)
def test_a_refusal_names_what_is_wrong(call, named):
    with pytest.raises(Refusal, match=named):
        resolved(call)


def test_an_unknown_voice_goes_to_its_dialects_engine_unless_there_is_a_default():
    calls = (eleven(), sarvam(), openai())
    assert [resolved(call).engine for call in calls] == ["elevenlabs", "sarvam", "openai"]
    assert {resolved(call, {**CONFIG, "defaults": {"engine": "openai"}}).engine for call in calls} == {
        "openai"
    }


def test_sarvams_key_opens_only_its_own_dialect_and_openais_opens_nothing(monkeypatch):
    assert resolved(sarvam(speaker=None), {}).profile == "marathi"
    monkeypatch.setenv("SARVAM_API_KEY", "key")
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    assert resolved(sarvam(), {}).engine == "sarvam"
    assert resolved(native(voice="own"), {"voices": {"own": {"voice": "mr"}}}).engine == "espeak"
    for call, advice in ((eleven(), "ELEVENLABS_API_KEY"), (openai(), 'kind = "openai"')):
        with pytest.raises(Refusal, match=advice):
            resolved(call, {})
