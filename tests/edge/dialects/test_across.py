"""Any dialect can reach any engine."""

from base64 import b64decode

import pytest

from tests.support.gateway import SHARED, status
from tests.support.sdks import joined

TEXT = "आपले स्वागत आहे."


@pytest.mark.parametrize("voice", ["asha", "meera", "kiran"])
async def test_a_sentence_is_made_once_for_every_sdk(sdk, sim, sections, voice):
    profile = sections["voices"][voice]
    eleven = {"model_id": "eleven_v3", "output_format": "pcm_24000"}
    sarvam = {"model": "bulbul:v3", "output_audio_codec": "linear16", "speech_sample_rate": 24000}
    speech = await sdk.sarvam.text_to_speech.convert(
        text=TEXT, speaker=voice, language_code="mr-IN", **sarvam
    )
    openai = await sdk.openai.audio.speech.create(
        input=TEXT, voice=voice, model="tts-1", response_format="pcm"
    )
    heard = {
        b64decode(speech.audios[0]),
        openai.content,
        await joined(sdk.elevenlabs.text_to_speech.convert(voice, text=TEXT, **eleven)),
        await joined(
            sdk.elevenlabs.text_to_dialogue.stream(inputs=[{"text": TEXT, "voice_id": voice}], **eleven)
        ),
    }
    [call] = sim.calls
    assert len(heard) == 1
    assert (call.voice, call.body.get("model") or call.body["model_id"]) == (
        profile["voice"],
        profile["model"],
    )


async def test_an_engine_without_timings_still_gives_timestamps(gateway):
    reply = (await gateway.speak(TEXT, voice="meera", route="/with-timestamps")).json()
    assert "".join(reply["alignment"]["characters"]) == TEXT


async def test_what_an_engine_cannot_honour_is_refused_by_name(gateway, sim):
    for voice in ("asha", "kiran"):
        response = await gateway.client.post(
            "/text-to-speech", json={"text": TEXT, "speaker": voice, "pitch": 0.5}
        )
        assert response.status_code == 422
        assert "pitch" in response.json()["error"]["message"]
    assert not sim.calls


async def test_a_local_voice_speaks_for_every_dialect(gateway):
    first = {"input": TEXT, "voice": "marathi", "model": "tts-1", "instructions": "Warmly."}
    second = {"text": TEXT, "speaker": "marathi", "target_language_code": "mr-IN", "temperature": 0.9}
    assert status(await gateway.client.post("/v1/audio/speech", json=first, headers=SHARED)) == "miss"
    assert status(await gateway.client.post("/text-to-speech", json=second)).startswith("hit")
