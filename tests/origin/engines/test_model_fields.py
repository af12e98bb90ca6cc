"""A model is sent only the fields that it takes, and no engine is sent a caller's credentials."""

import pytest

from loadtest.simulator import audio_for
from tests.support.gateway import VOICE, status

TEXT, OTHER = "Please hold the line.", "Thank you for waiting."
FLASH = "eleven_flash_v2_5"
CONTEXT = {"previous_text": "Hi.", "next_text": "Bye.", "previous_request_ids": ["r1"]}


def profile(**fields):
    return {"voices": {"asha": {"voice": VOICE, **fields}}}


@pytest.mark.parametrize("own", [{}, {"language_code": "mr"}])
@pytest.mark.parametrize("model", [FLASH, "eleven_turbo_v2_5", "eleven_flash_v2"])
async def test_a_profiles_language_is_left_out_for_a_model_that_refuses_it(start, sim, model, own):
    async with start(**profile(language="mr")) as gateway:
        miss, hit = [await gateway.speak("कृपया थांबा.", model_id=model, **own) for _ in range(2)]
    assert (status(miss), status(hit)[:3], sim.refused) == ("miss", "hit", 0)
    assert miss.content == audio_for("कृपया थांबा.", VOICE, model_id=model)


async def test_a_language_that_the_model_takes_is_sent(start, sim):
    async with start(**profile(language="hi")) as gateway:
        await gateway.speak("कृपया रुकिए.", model_id=FLASH)
    assert sim.calls[0].body["language_code"] == "hi"


async def test_a_client_that_chose_model_and_language_gets_the_providers_refusal(gateway, sim):
    reply = await gateway.speak(TEXT, model_id=FLASH, language_code="mr")
    assert (reply.status_code, reply.json()["detail"]["code"]) == (400, "unsupported_language")
    assert sim.requests == 1


@pytest.mark.parametrize("model", ["eleven_v3", "eleven_v3_conversational"])
async def test_context_is_left_out_for_a_model_that_refuses_it(start, sim, model):
    async with start(**profile(model=model)) as gateway:
        miss, hit = [await gateway.speak(TEXT, **CONTEXT) for _ in range(2)]
    assert (status(miss), status(hit)[:3], sim.requests) == ("miss", "hit", 1)
    assert not {*CONTEXT, "future_text"} & sim.calls[0].body.keys()


async def test_an_unknown_models_refusals_are_learned(start, sim):
    sim.account.model_languages["eleven_next"] = frozenset({"hi"})
    sim.account.models_without_context.add("eleven_next")
    async with start(**profile(model="eleven_next", language="en")) as gateway:
        for text in (TEXT, OTHER):
            reply = await gateway.speak(text, seed=7, **CONTEXT)
            assert reply.content == audio_for(text, VOICE, model_id="eleven_next", seed=7)
            assert sim.refused == 3
    assert sim.characters == len(TEXT + OTHER)


async def test_observe_mode_drops_only_what_the_profile_added(start, sim):
    async with start(**profile(language="mr", mode="observe")) as gateway:
        added = await gateway.speak(TEXT, model_id=FLASH)
        language = await gateway.speak(TEXT, model_id=FLASH, language_code="mr")
        context = await gateway.speak(TEXT, model_id="eleven_v3", previous_text="Hi.")
    assert [each.status_code for each in (added, language, context)] == [200, 400, 400]
    assert sim.requests == 3


@pytest.mark.parametrize("path", ["/v1/speech", "/v1/links", f"/v1/text-to-speech/{VOICE}"])
async def test_credentials_in_a_body_reach_neither_the_provider_nor_the_key(gateway, sim, path):
    for secret in ("secret one", "secret two"):
        names = ("xi_api_key", "xi-api-key", "xiApiKey", "Authorization", "api_key")
        credentials = dict.fromkeys(names, secret)
        own = {"voice_settings": credentials} if VOICE in path else {"voice": VOICE, "settings": credentials}
        reply = await gateway.client.post(path, json={"text": TEXT, **credentials, **own})
        assert reply.status_code == 200
    assert [call.body for call in sim.calls] == [{"text": TEXT}]
