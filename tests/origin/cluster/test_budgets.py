"""A key's budget bounds what the engine bills for it, whatever becomes of its calls."""

import asyncio

from tests.support.gateway import VOICE, bearer, until

KEYS = {"server": {"auth": "keys"}, "voices": {"asha": {"engine": "eleven", "voice": VOICE}}}
TEXT, OTHER = "Please stay on the line while we look.", "We will be with you in a moment or two."


async def test_a_queued_call_is_paid_for_if_it_outlives_its_caller(start, sim):
    async with start(**KEYS, engines={"eleven": {"concurrency": 1}}) as gateway:
        key, hold = bearer("public", budget=len(TEXT) + 5), sim.hold("Busy.")
        busy = asyncio.create_task(gateway.speak("Busy.", headers=bearer()))
        await hold.reached()
        first = asyncio.create_task(gateway.speak(TEXT, headers=key))
        await until(lambda: len(gateway.origin.clip_source.fills) == 2)
        run = list(gateway.origin.clip_source.fills.values())[1].run
        second = asyncio.create_task(gateway.speak(TEXT, headers=key))
        await until(lambda: run._listeners == 2)
        first.cancel()
        await until(lambda: run._listeners == 1)
        hold.release()
        assert [(await each).status_code for each in (busy, second)] == [200, 200]
        assert (await gateway.speak(OTHER, headers=key)).json()["detail"]["status"] == "budget_spent"


async def test_a_clip_that_has_to_be_made_again_is_charged_again(start, sim):
    async with start(**KEYS, keep={"once_minutes": 0}) as gateway:
        key = bearer("public", budget=100)
        response = await gateway.speak(" ".join([TEXT] * 50), headers=key, format="wav_8000")
    assert response.json()["detail"]["status"] == "budget_spent"
    assert 0 < sim.characters <= 100
