"""Listings come from the voice profiles, and no other provider route exists."""

import pytest
from elevenlabs.core import ApiError

PROFILES = ["asha", "ravi", "meera", "kiran", "marathi", "hindi", "english", "chinese"]
MODELS = ["eleven_v3", "bulbul:v3", "tts-1"]


async def test_the_sdks_list_the_profiles_and_their_models(sdk, sim):
    voices = sdk.elevenlabs.voices
    assert [voice.voice_id for voice in (await voices.get_all()).voices] == PROFILES
    found = await voices.search(search="ASH")
    assert ([voice.name for voice in found.voices], found.has_more) == (["asha"], False)
    assert (await voices.get("ASHA_ID")).labels == {"language": "mr"}
    assert await voices.settings.get("asha") == await voices.settings.get_default()
    with pytest.raises(ApiError) as raised:
        await voices.get("someone")
    assert raised.value.body["detail"]["code"] == "voice_not_found"

    assert [model.model_id for model in await sdk.elevenlabs.models.list()] == MODELS
    assert [model.id async for model in sdk.openai.models.list()] == MODELS
    assert (await sdk.openai.models.retrieve("bulbul:v3")).id == "bulbul:v3"
    assert not sim.requests


async def test_any_other_route_is_a_404_in_its_providers_shape(gateway, sim):
    for method, path, envelope, field, value in (
        ("GET", "/v1/user/subscription", "detail", "status", "not_found"),
        ("DELETE", "/v1/voices/ASHA_ID", "detail", "status", "not_found"),
        ("POST", "/v1/chat/completions", "error", "type", "invalid_request_error"),
        ("POST", "/speech-to-text", "error", "code", "not_found_error"),
        ("GET", "/nothing", "error", "code", "not_found"),
    ):
        response = await gateway.client.request(method, path)
        assert (response.status_code, response.json()[envelope][field]) == (404, value)
    assert not sim.requests


async def test_flac_is_not_an_elevenlabs_format_but_is_sayonces(gateway):
    assert (await gateway.speak("Hello.", format="flac_24000")).status_code == 422
    response = await gateway.client.post(
        "/v1/speech", json={"text": "Hi.", "voice": "asha", "format": "flac_24000"}
    )
    assert (response.headers["content-type"], response.content[:4]) == ("audio/flac", b"fLaC")
