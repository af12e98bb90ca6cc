"""Observe mode changes nothing that a caller hears, and reports what caching would save."""

import httpx
import pytest

from loadtest.simulator import Fault
from tests.support.audio import seconds
from tests.support.gateway import SHARED, VOICE, bearer, status

TEXT = " अाज  स्वागत आहे. कृपया थांबा. "


@pytest.fixture
async def gateway(start):
    async with start(defaults={"mode": "observe"}) as started:
        yield started


@pytest.mark.parametrize("route", ["", "/stream"])
@pytest.mark.parametrize("format", ["mp3_44100_128", "pcm_44100", "ulaw_8000", "wav_16000"])
async def test_the_provider_gets_the_same_call_and_the_caller_the_same_bytes(gateway, sim, route, format):
    body = {"model_id": "eleven_v9", "voice_settings": {"speed": 1.0}, "previous_text": "Hi.", "new_knob": 1}
    observed = await gateway.speak(TEXT, route=route, format=format, **body)
    async with httpx.AsyncClient(base_url=sim.url) as client:
        path = f"/v1/text-to-speech/{VOICE}{route}"
        direct = await client.post(path, params={"output_format": format}, json={"text": TEXT, **body})
    assert (status(observed), observed.content) == ("bypass", direct.content)
    through, straight = ((call.route, call.query, call.body) for call in sim.calls)
    assert through == straight


async def test_timestamps_pass_through(gateway):
    reply = (await gateway.speak(TEXT, route="/with-timestamps")).json()
    assert "".join(reply["alignment"]["characters"]) == TEXT


async def test_it_keeps_no_audio_and_reports_what_would_be_saved(gateway, sim):
    texts = [
        "Hello there. Please hold.",
        "Hello there. Your code is 4821.",
        "Hello there. Your code is 4821.",
    ]
    reports = [(await gateway.speak(text)).headers["sayonce-observed"] for text in texts]
    assert reports == ["total=25, cached=0", "total=31, cached=13", "total=31, cached=13"]
    assert [call.text for call in sim.calls] == texts
    assert await gateway.is_empty()
    characters = (await gateway.admin("stats"))["characters"]
    assert (characters["observed"], characters["would_cache"], characters["cached"]) == (87, 26, 0)


async def test_it_does_not_play_what_was_cached_before(start):
    for mode, expected in (("cache", "miss"), ("observe", "bypass")):
        async with start(defaults={"mode": mode}) as gateway:
            assert status(await gateway.speak(TEXT, headers=SHARED)) == expected


async def test_a_local_engine_can_be_observed(gateway):
    for _ in range(2):
        response = await gateway.speak(TEXT, voice="marathi", headers=SHARED)
        assert status(response) == "bypass"
        assert seconds(response.content, "pcm_24000") > 1
    assert response.headers["sayonce-observed"] == f"total={len(TEXT)}, cached={len(TEXT)}"
    assert await gateway.is_empty()


async def test_a_cut_stream_is_still_an_error(gateway, sim):
    sim.fail(Fault.CUT)
    with pytest.raises(httpx.RemoteProtocolError):
        await gateway.speak(TEXT, route="/stream")


async def test_a_refused_call_costs_none_of_the_budget(start, sim):
    key = bearer(budget=len(TEXT))
    async with start(server={"auth": "keys"}, defaults={"mode": "observe"}) as gateway:
        sim.fail(Fault.INVALID)
        assert [(await gateway.speak(TEXT, headers=key)).status_code for _ in range(3)] == [422, 200, 429]


async def test_formats_that_sarvam_lacks_are_made_here(start, sim):
    engines = {"sarvam": {"kind": "sarvam", "base_url": sim.url}}
    meera = {"engine": "sarvam", "voice": "ritu", "language": "mr-IN", "mode": "observe"}
    async with start(engines=engines, voices={"meera": meera}) as gateway:
        for ending in ("gsm", "g722", "sln96"):
            query = {"text": "नमस्कार.", "voice": "meera"}
            assert status(await gateway.client.get(f"/v1/speech.{ending}", params=query)) == "bypass"
