import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from elevenlabs.core import ApiError

from loadtest.simulator.speech import MS_PER_CHARACTER
from tests.docs.recipes import RECIPES, names, settings
from tests.support.audio import seconds
from tests.support.gateway import key_for


@pytest.mark.parametrize(
    "title",
    ["ElevenLabs SDK", "Sarvam SDK", "OpenAI SDK", "Cartesia SDK", "Google SDK", "Google SDK over gRPC"],
)
async def test_an_sdk_recipe_speaks_and_then_hits(start, sim, store, title):
    async with start(**settings(sim.url, store)) as gateway:
        for _ in range(2):
            scope = names(gateway.url, key_for())
            await asyncio.to_thread(exec, RECIPES[title], scope)
    [call] = sim.calls
    expected = len(call.text) * MS_PER_CHARACTER / 1000
    assert seconds(scope["audio"], "mp3_44100_128") == pytest.approx(expected, abs=0.12)


async def test_azures_recipe_speaks_and_then_hits(start, sim, store):
    async with start(**settings(sim.url, store)) as gateway:
        for _ in range(2):
            scope = names(gateway.url, key_for())
            await asyncio.to_thread(exec, RECIPES["Azure SDK"], scope)
    [call] = sim.calls
    expected = len(call.text) * MS_PER_CHARACTER / 1000
    assert seconds(scope["audio"], "wav_16000") == pytest.approx(expected, abs=0.02)


async def test_only_the_second_client_reaches_the_providers_other_routes(start, sim, store):
    async def account(request):
        return web.json_response({"tier": request.headers["xi-api-key"]})

    app = web.Application()
    app.router.add_get("/v1/user/subscription", account)
    async with start(**settings(sim.url, store)) as gateway, TestServer(app) as provider:
        provider_url = str(provider.make_url("")).rstrip("/")
        scope = names(gateway.url, key_for()) | names(provider_url, "the provider's key", "provider_")
        exec(RECIPES["Keep a second client"], scope)
        subscription = await asyncio.to_thread(scope["everything_else"].user.subscription.get)
        assert subscription.tier == "the provider's key"
        with pytest.raises(ApiError, match="passes only speech") as refused:
            await asyncio.to_thread(scope["speech"].user.subscription.get)
        assert refused.value.status_code == 404
