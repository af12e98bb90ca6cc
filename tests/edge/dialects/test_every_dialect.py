"""One sentence, synthesised once, in every dialect's own formats."""

from base64 import b64decode

import pytest

from sayonce_edge.dialects import DIALECTS
from tests.support.azure import ssml
from tests.support.gateway import SHARED, status
from tests.support.platforms import vapi_message

TEXT = "आपले स्वागत आहे."
BARE, WAV, MP3, OGG = "bare", b"RIFF", b"\xff", b"OggS"


def requests(voice):
    """Each dialect's requests, as its clients send them, with how the audio must begin."""

    def cartesia(container, encoding):
        form = {"container": container, "encoding": encoding, "sample_rate": 8000}
        body = {"model_id": "sonic-3", "language": "mr", "voice": {"mode": "id", "id": voice}}
        return "/tts/bytes", {"json": body | {"transcript": TEXT, "output_format": form}}

    def azure(name):
        return "/cognitiveservices/v1", {
            "content": ssml(TEXT, voice),
            "headers": {"X-Microsoft-OutputFormat": name},
        }

    def google(encoding):
        audio = {"audioEncoding": encoding, "sampleRateHertz": 8000}
        body = {
            "input": {"text": TEXT},
            "voice": {"name": voice, "languageCode": "mr-IN"},
            "audioConfig": audio,
        }
        return "/v1/text:synthesize", {"json": body}

    def elevenlabs(name):
        return f"/v1/text-to-speech/{voice}?output_format={name}", {
            "json": {"text": TEXT, "model_id": "eleven_v3"}
        }

    def sarvam(codec):
        body = {"text": TEXT, "speaker": voice, "model": "bulbul:v3", "target_language_code": "mr-IN"}
        return "/text-to-speech", {"json": body | {"output_audio_codec": codec}}

    def openai(name):
        return "/v1/audio/speech", {
            "json": {"input": TEXT, "voice": voice, "model": "tts-1", "response_format": name}
        }

    def jambonz(name):
        return f"/jambonz?format={name}", {"json": {"text": TEXT, "voice": voice, "language": "mr-IN"}}

    return {
        "cartesia": [
            (cartesia(container, encoding), start)
            for encoding in ("pcm_s16le", "pcm_f32le", "pcm_mulaw")
            for container, start in (("raw", BARE), ("wav", WAV))
        ],
        "azure": [
            (azure("raw-8khz-8bit-mono-mulaw"), BARE),
            (azure("riff-8khz-8bit-mono-mulaw"), WAV),
            (azure("ogg-24khz-16bit-mono-opus"), OGG),
        ],
        "google": [(google("PCM"), BARE), (google("LINEAR16"), WAV), (google("MULAW"), WAV)],
        "elevenlabs": [(elevenlabs("ulaw_8000"), BARE), (elevenlabs("mp3_22050_32"), MP3)],
        "sarvam": [(sarvam("linear16"), BARE), (sarvam("wav"), WAV)],
        "openai": [(openai("pcm"), BARE), (openai("wav"), WAV)],
        "jambonz": [(jambonz("pcm_8000"), BARE), (jambonz("wav_8000"), WAV)],
        "vapi": [((f"/vapi/{voice}", {"json": vapi_message(TEXT, 8000)}), BARE)],
        "native": [(("/v1/speech", {"json": {"text": TEXT, "voice": voice, "format": "wav_8000"}}), WAV)],
    }


def audio_in(reply):
    if reply.headers["content-type"] != "application/json":
        return reply.content
    return b64decode(reply.json().get("audioContent") or reply.json()["audios"][0])


@pytest.mark.parametrize(
    ("kind", "profile"),
    [
        ("elevenlabs", {"voice": "ASHA_ID", "model": "eleven_v3"}),
        ("cartesia", {"voice": "a0e99841-438c-4a64-b679-ae501e7d6091", "model": "sonic-3"}),
        ("azure", {"voice": "mr-IN-AarohiNeural"}),
        ("google", {"voice": "mr-IN-Chirp3-HD-Kore"}),
    ],
)
async def test_one_synthesis_serves_them_all_and_a_header_makes_another_reply(start, sim, kind, profile):
    voices = {"asha": {"engine": "own", "language": "mr-IN", **profile}}
    assert requests("asha").keys() == DIALECTS.keys()
    async with start(engines={"own": {"kind": kind, "base_url": sim.url}}, voices=voices) as gateway:
        # The later rounds come from the edge's cache, where two formats could be mistaken for each other.
        for _ in range(3):
            for (path, sent), begins in (each for its in requests("asha").values() for each in its):
                reply = await gateway.client.post(
                    path, **sent | {"headers": sent.get("headers", {}) | SHARED}
                )
                assert status(reply)
                audio = audio_in(reply)
                assert len(audio) > 1000
                assert not audio.startswith((WAV, OGG)) if begins is BARE else audio.startswith(begins), sent
    assert len(sim.calls) == 1
