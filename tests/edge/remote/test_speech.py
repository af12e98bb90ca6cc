"""Misses, hits and streams, on both hosts."""

import asyncio
import json

import httpx
import pytest

from devtools.processes import sayonce
from loadtest.simulator import Fault, audio_for
from sayonce_edge.http.messages import MAX_BODY_BYTES
from tests.support.gateway import SHARED, VOICE, key_for, status
from tests.support.worker import CONTRACT, PROVIDER_KEY

pytestmark = CONTRACT
TEXT = "Thank you for calling, and please stay on the line."
AUDIO = audio_for(TEXT, VOICE)


async def test_a_sentence_is_synthesised_once_and_then_served_by_the_edge(host):
    first = await host.speak(TEXT, host.key() | SHARED)
    assert (status(first), first.content) == ("miss", AUDIO)
    assert await host.warm(TEXT) == AUDIO
    again = await host.speak(TEXT)
    assert (status(again), again.content) == ("hit edge", AUDIO)
    assert again.headers["content-type"] == first.headers["content-type"]
    assert again.headers["content-length"] == str(len(AUDIO))
    assert again.headers["sayonce-characters"] == f"total={len(TEXT)}, cached={len(TEXT)}"
    assert again.headers["cache-control"] == "private, max-age=30"
    assert len(host.sim.calls) == 1


async def test_timestamps_survive_the_cache(host):
    first = await host.speak(TEXT, host.key() | SHARED, timestamps=True)
    assert json.loads(await host.warm(TEXT, timestamps=True)) == first.json()
    assert (await host.speak(TEXT, timestamps=True)).json() == first.json()


async def test_personal_speech_stays_out_of_the_edge(host):
    for session in "abc":
        response = await host.speak("Your code is 4821.", host.key() | {"Sayonce-Session": session})
        assert (response.status_code, response.headers["cache-control"]) == (200, "no-store")
    assert len(host.sim.calls) == 3


async def test_a_repeat_is_still_held_to_its_headers(host):
    await host.warm(TEXT)
    for headers in ({"Sayonce-Store": "private"}, {"Sayonce-Store": "x"}, {"Sayonce-Session": "s" * 300}):
        assert (await host.speak(TEXT, host.key() | headers)).status_code == 422
    assert (await host.speak(TEXT, host.key(store="none"))).headers["cache-control"] == "no-store"


async def test_a_crowd_gets_its_own_audio_from_one_synthesis_each(host):
    texts = [f"Please press {word} now." for word in ("star", "hash", "one", "two")] * 10
    replies = await asyncio.gather(*(host.speak(text, host.key() | SHARED) for text in texts))
    assert [reply.content for reply in replies] == [audio_for(text, VOICE) for text in texts]
    assert len(host.sim.calls) == 4


async def test_audio_arrives_before_the_engine_has_finished(host):
    hold = host.sim.hold(TEXT, after_chunks=4)
    async with host.stream(TEXT) as response:
        chunks = response.aiter_bytes()
        start = await anext(chunks)
        hold.release()
        assert start + b"".join([chunk async for chunk in chunks]) == AUDIO


async def test_a_stream_cut_by_the_engine_is_an_error_and_is_not_cached(host):
    host.sim.fail(Fault.CUT)
    with pytest.raises(httpx.TransportError):
        async with host.stream(TEXT) as response:
            assert response.status_code == 200
            await response.aread()
    again = await host.speak(TEXT)
    assert (status(again), again.content) == ("miss", AUDIO)


async def test_a_purge_takes_hold_within_a_minute(host):
    await host.warm(TEXT)
    await host.admin("purge", text=TEXT)
    await host.pass_a_minute()
    assert status(await host.speak(TEXT)) == "miss"


async def test_the_gate_has_its_lexicon(host):
    noise = await host.speak("ठ्ढफ्झ घ्ङछ्थ ढ्ळष्ञ झ्खठ्भ ङ्फछ्ढ", voice="mira")
    assert noise.json()["error"]["code"] == "implausible_text"
    assert status(await host.speak("ग्राहक सेवा केंद्रात आपले स्वागत आहे.", voice="mira")) == "miss"


@pytest.mark.parametrize("declared", [True, False])
async def test_an_oversized_body_is_refused(host, declared):
    async def chunks():
        yield b" " * (MAX_BODY_BYTES + 1)

    body = await anext(chunks()) if declared else chunks()
    assert (await host.client.post("/v1/speech", content=body, headers=host.key())).status_code == 413


@pytest.mark.parametrize("declared", [True, False])
async def test_a_body_that_comes_late_is_answered_on_one_connection(host, declared):
    body = json.dumps({"text": TEXT, "voice": "asha", "format": "pcm_24000"}).encode()

    async def slowly():
        yield body[:9]
        await asyncio.sleep(0.05)
        yield body[9:]

    length = {"Content-Length": str(len(body))} if declared else {}
    refused, spoken = [
        await host.client.post("/v1/speech", content=slowly(), headers=key | length)
        for key in ({"Authorization": "Bearer wrong"}, host.key())
    ]
    assert (refused.status_code, spoken.status_code, spoken.content) == (401, 200, AUDIO)
    assert refused.extensions["network_stream"] is spoken.extensions["network_stream"]


async def test_no_text_or_parameter_steers_the_providers_request(host):
    text = "Hello ../../v1/user?x=1\r\nX-Injected: 1 there."
    headers = host.key() | {"X-Injected": "1", "Sayonce-Edge": "a.b", "constructor": "x", "__proto__": "x"}
    for voice in ("asha", "../user", "a?b=c#d", "a%2F..%2Fb", "a\r\nX-Injected: 1"):
        response = await host.speak(text, headers, voice=voice, model="m/../x")
        assert response.status_code in (200, 404, 422)
        if response.status_code == 200:
            assert host.sim.calls[-1].voice == (VOICE if voice == "asha" else voice)
    assert host.sim.calls
    for call in host.sim.calls:
        assert set(call.query) == {"output_format"}
        assert not {"x-injected", "authorization", "sayonce-edge"} & {name.lower() for name in call.headers}


async def test_the_providers_key_is_in_no_reply_or_log(host):
    host.sim.fail(Fault.UNAUTHORIZED)
    replies = [await host.speak(TEXT), await host.speak(TEXT)]
    assert [reply.is_success for reply in replies] == [False, True]
    assert host.sim.calls[0].headers["xi-api-key"] == PROVIDER_KEY
    seen = [f"{reply.headers.raw}{reply.content}" for reply in replies] + list(host.deployment.worker.log)
    assert PROVIDER_KEY not in "".join(seen)


async def test_health_needs_no_key(host):
    assert (await host.client.get("/healthz")).json() == {"alive": True}
    assert (await host.client.get("/readyz")).json() == {"ready": True}


async def test_check_passes_and_stores_nothing(host, tmp_path):
    env = {"SAYONCE_KEY": key_for(tenant=host.tenant)}
    done = await sayonce("check", host.url, cwd=tmp_path, env=env)
    assert done.code == 0, done.out
    steps = [line.split()[:2] for line in done.out.splitlines()]
    assert steps == [[step, "ok"] for step in ("miss", "hit", "range", "refusal")]
    assert len(host.sim.calls) == 1
    assert not [name for name in await host.deployment.serve.stored() if host.tenant in name]

    assert "detail=edge" in (await sayonce("check", host.url, "--cdn", cwd=tmp_path, env=env)).out
    keyless = await sayonce("check", host.url, cwd=tmp_path)
    assert (keyless.code, keyless.err) == (1, "sayonce: Failed: miss, hit, range.\n")
