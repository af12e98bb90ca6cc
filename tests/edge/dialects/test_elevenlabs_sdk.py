"""The official ElevenLabs client, with only its base URL changed."""

import asyncio
import io
import wave
from base64 import b64decode

import pytest
from elevenlabs import ElevenLabs, VoiceSettings
from elevenlabs.core import ApiError

from loadtest.simulator import MS_PER_CHARACTER, audio_for
from sayonce_edge.model.formats import FORMATS, Codec
from tests.support.audio import seconds
from tests.support.gateway import SHARED, VOICE

TEXT = "आपला कॉल आमच्यासाठी महत्त्वाचा आहे."
ROUTES = ("convert", "stream", "convert_with_timestamps", "stream_with_timestamps")


def call(client, route, text, **options):
    """The audio, and the characters that were timed."""
    result = getattr(client.text_to_speech, route)(VOICE, text=text, **options)
    if "timestamps" not in route:
        return b"".join(result), None
    parts = list(result) if route.startswith("stream") else [result]
    characters = "".join("".join(part.alignment.characters) for part in parts if part.alignment)
    return b"".join(b64decode(part.audio_base_64) for part in parts), characters


@pytest.fixture
def client(gateway):
    return ElevenLabs(base_url=gateway.url, api_key="any")


@pytest.mark.parametrize("route", ROUTES)
async def test_every_format_has_the_right_length_cold_and_warm(client, sim, route):
    def check(seed, audio_format):
        options = {
            "output_format": audio_format.name,
            "seed": seed,
            "request_options": {"additional_headers": SHARED},
        }
        cold, warm = (call(client, route, TEXT, **options) for _ in range(2))
        assert cold == warm
        audio, characters = cold
        assert characters in (None, TEXT)
        padding = 0.08 if audio_format.codec in (Codec.MP3, Codec.OPUS) else 0.001
        assert -0.001 <= seconds(audio, audio_format) - len(TEXT) * MS_PER_CHARACTER / 1000 <= padding
        if audio_format.codec is Codec.WAV:
            with wave.open(io.BytesIO(audio)) as file:
                assert file.getnframes() * 2 == len(audio) - 44

    for seed, audio_format in enumerate(FORMATS.values()):
        await asyncio.to_thread(check, seed, audio_format)
    assert len(sim.calls) == len(FORMATS)


async def test_one_synthesis_serves_every_route_and_format(client, sim):
    for route in ROUTES:
        audio, _ = await asyncio.to_thread(call, client, route, TEXT, output_format="pcm_24000")
        assert audio == audio_for(TEXT, VOICE)
        await asyncio.to_thread(call, client, route, TEXT)
    assert len(sim.calls) == 1


async def test_the_engine_gets_what_the_client_sent(client, sim):
    options = {
        "model_id": "eleven_multilingual_v2",
        "language_code": "mr",
        "seed": 7,
        "previous_text": "नमस्कार.",
    }
    settings = VoiceSettings(stability=0.4, speed=1.1, style=0.2)
    await asyncio.to_thread(call, client, "convert", TEXT, voice_settings=settings, **options)
    [sent] = sim.calls
    assert sent.body == {
        "text": TEXT,
        "voice_settings": {"stability": 0.4, "speed": 1.1, "style": 0.2},
        **options,
    }
    assert "xi-api-key" not in sent.headers


async def test_a_refusal_is_the_clients_own_error(client):
    with pytest.raises(ApiError) as raised:
        await asyncio.to_thread(call, client, "convert", TEXT, output_format="flac")
    assert raised.value.status_code == 422
    assert raised.value.body["detail"]["code"] == "unknown_format"
