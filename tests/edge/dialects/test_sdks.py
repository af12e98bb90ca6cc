"""Sarvam's and OpenAI's official clients, through the gateway."""

import io
import json
import wave
from base64 import b64decode
from itertools import count

import av
import httpx
import openai
import pytest
import sarvamai

from loadtest.simulator import MS_PER_CHARACTER, Fault, audio_for
from sayonce.audio.encode import encode
from sayonce_edge.dialects.openai import RESPONSE_FORMATS
from sayonce_edge.dialects.sarvam.http import CODECS
from sayonce_edge.model.formats import ALL_FORMATS, FORMATS, IN_WAV, Codec
from tests.support.gateway import SHARED
from tests.support.sdks import joined, sdks

TEXT = "आपले स्वागत आहे."
SECONDS = len(TEXT) * MS_PER_CHARACTER / 1000
SAMPLE_BYTES = {Codec.PCM: 2, Codec.ULAW: 1, Codec.ALAW: 1, Codec.FLOAT: 4}
# With no header to say how much they added, these codecs decode a few frames longer.
PADDING_SAMPLES = {Codec.MP3: 2304, Codec.AAC: 2048, Codec.M4A: 1024}
DEMUXERS = {Codec.OPUS: "ogg", **dict.fromkeys(IN_WAV, "wav")}


def assert_plays(audio, codec, rate, seconds=SECONDS):
    if codec in SAMPLE_BYTES:
        samples = len(audio) / SAMPLE_BYTES[codec]
    else:
        with av.open(io.BytesIO(audio), format=DEMUXERS.get(codec, codec.value)) as file:
            frames = list(file.decode(audio=0))
        rate = 48000 if codec in (Codec.OPUS, Codec.WEBM) else rate
        assert {frame.sample_rate for frame in frames} == {rate}
        samples = sum(frame.samples for frame in frames)
    assert 0 <= samples - round(seconds * rate) <= PADDING_SAMPLES.get(codec, 0), (codec, rate)
    if codec is Codec.WAV:
        with wave.open(io.BytesIO(audio)) as file:
            assert file.getnframes() * 2 == len(audio) - 44


def events_in(body):
    events = body.removesuffix(b"data: [DONE]\n\n").split(b"\n\n")[:-1]
    return [json.loads(event.removeprefix(b"data: ")) for event in events]


async def from_sarvam(sdk, stream, **fields):
    fields = {"text": TEXT, "language_code": "mr-IN", **fields}
    fields["request_options"] = {"additional_headers": SHARED, "max_retries": 0}
    if stream:
        return await joined(sdk.sarvam.text_to_speech.convert_stream(**fields))
    [audio] = (await sdk.sarvam.text_to_speech.convert(**fields)).audios
    return b64decode(audio, validate=True)


async def from_openai(sdk, stream, **fields):
    fields = {"input": TEXT, "model": "gpt-4o-mini-tts", "voice": "ash", "extra_headers": SHARED, **fields}
    reply = await sdk.openai.audio.speech.create(**fields, stream_format="sse" if stream else "audio")
    assert reply.response.headers["content-type"].startswith("text/event-stream" if stream else "audio/")
    if not stream:
        return reply.content
    *deltas, done = events_in(reply.content)
    assert done["type"] == "speech.audio.done"
    return b"".join(b64decode(delta["audio"]) for delta in deltas)


def test_every_format_beyond_elevenlabs_encodes_at_its_rate_and_length():
    pcm = audio_for("four", "asha")
    for name, each in ALL_FORMATS.items():
        if name not in FORMATS and each.kbps in (None, 32, 192):
            assert_plays(encode(pcm, 24000, each), each.codec, each.sample_rate, 0.24)


async def test_sarvam_in_every_codec_cold_and_warm(sdk, sim):
    takes = count()
    for stream, rate in ((False, None), (True, 8000)):
        for name, codec in CODECS.items():
            fields = {"output_audio_codec": name, "speech_sample_rate": rate, "dict_id": str(next(takes))}
            cold, warm = [await from_sarvam(sdk, stream, **fields) for _ in range(2)]
            assert cold == warm
            assert_plays(cold, codec, rate or 22050)
    assert len(sim.calls) == next(takes)


async def test_openai_in_every_format_cold_and_warm(sdk, sim):
    takes = count()
    for stream in (False, True):
        for name, audio_format in RESPONSE_FORMATS.items():
            fields = {"response_format": name, "instructions": str(next(takes))}
            cold, warm = [await from_openai(sdk, stream, **fields) for _ in range(2)]
            assert cold == warm
            assert_plays(cold, audio_format.codec, 24000)
    assert len(sim.calls) == next(takes)


async def test_a_caller_hears_what_the_provider_would_have_said(sdk, sim):
    pcm = {"output_audio_codec": "linear16", "speech_sample_rate": 24000}
    async with sdks(sim.url) as direct:
        for stream in (False, True):
            for fields in (
                {},
                {"language_code": None} if stream else {"model": "bulbul:v4-flash", "pace": 2},
            ):
                through, straight = [await from_sarvam(via, stream, **pcm, **fields) for via in (sdk, direct)]
                assert through == straight
        fields = {"response_format": "pcm", "speed": 1.5, "extra_body": {"new_knob": 1}}
        assert await from_openai(sdk, True, **fields) == await from_openai(direct, False, **fields)


async def test_observed_the_provider_is_asked_for_the_callers_own_bytes(start, sections, sim):
    async with (
        start(**sections, defaults={"mode": "observe"}) as gateway,
        sdks(gateway.url) as sdk,
        sdks(sim.url) as direct,
    ):
        sarvam = {"speaker": "neha", "model": "bulbul:v3", "speech_sample_rate": 16000}
        for call, stream, fields in (
            (from_sarvam, False, {**sarvam, "output_audio_codec": "flac"}),
            (from_sarvam, True, {**sarvam, "output_audio_codec": "mp3", "output_audio_bitrate": "64k"}),
            (from_openai, True, {"response_format": "aac"}),
        ):
            assert await call(sdk, stream, **fields) == await call(direct, stream, **fields)
            through, straight = ((each.path, each.body) for each in sim.calls[-2:])
            assert through == straight
        assert await gateway.is_empty()


async def test_a_refusal_is_each_clients_own_error(sdk, sim):
    with pytest.raises(sarvamai.UnprocessableEntityError) as raised:
        await from_sarvam(sdk, False, speech_sample_rate=11025)
    error = sarvamai.ErrorMessage(**raised.value.body).error
    assert (error.code, error.cause) == ("unprocessable_entity_error", "unknown_format")
    assert "speech_sample_rate" in error.message

    sim.fail(Fault.UNKNOWN_VOICE)
    with pytest.raises(openai.BadRequestError, match="That voice was not found") as raised:
        await from_openai(sdk, False)
    assert (raised.value.type, raised.value.code) == ("invalid_request_error", "invalid_value")


async def test_events_that_end_early_upstream_break_the_reply_and_are_not_kept(gateway, sim):
    sim.fail(Fault.EARLY_END)
    hold = sim.hold(after_chunks=2)
    body = {"input": "please hold " * 5, "voice": "ash", "response_format": "pcm", "stream_format": "sse"}
    async with gateway.client.stream("POST", "/v1/audio/speech", json=body, headers=SHARED) as response:
        hold.release()
        with pytest.raises(httpx.RemoteProtocolError):
            await response.aread()
    assert await gateway.is_empty()
