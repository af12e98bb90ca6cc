"""No dead air: another voice, then an apology."""

import asyncio
from base64 import b64decode
from functools import partial

import pytest

from loadtest.simulator import Fault, Simulator, audio_for
from sayonce.fills import engine_queue
from sayonce.fills.engine_queue import FAILURES_TO_OPEN, LONGEST_REST
from sayonce_edge.model.rules import Rules
from sayonce_edge.text.durations import pause_ms
from tests.support.audio import is_speech
from tests.support.gateway import SHARED, VOICE, status

TEXT = "Your table is ready."
SORRY = "Sorry, please call again later."


@pytest.fixture
async def spare():
    async with Simulator() as simulator:
        yield simulator


@pytest.fixture
async def gateway(start, spare, monkeypatch):
    monkeypatch.setattr(engine_queue, "RETRY_DELAYS", ())
    asha = {
        "engine": "eleven",
        "voice": VOICE,
        "fallback": "ravi",
        "apology": SORRY,
        "first_audio_timeout": 1,
    }
    voices = {"asha": asha, "ravi": {"engine": "spare", "voice": "voice2"}}
    async with start(
        engines={"spare": {"kind": "elevenlabs", "base_url": spare.url}}, voices=voices
    ) as started:
        yield started


@pytest.mark.parametrize("fault", [Fault.SERVER_ERROR, Fault.RATE_LIMITED, Fault.HANG])
async def test_another_voice_stands_in_and_is_not_cached_as_the_first(gateway, sim, spare, fault):
    sim.fail(fault)
    stand_in = await gateway.speak(TEXT, headers=SHARED, model_id="eleven_v3")
    assert stand_in.content == audio_for(TEXT, "voice2")
    assert (stand_in.headers["sayonce-fallback"], stand_in.headers["cache-control"]) == ("voice", "no-store")
    for fill in list(gateway.origin.clip_source.fills.values()):
        fill.run.abort()
    again = await gateway.speak(TEXT, headers=SHARED, model_id="eleven_v3")
    assert (status(again), again.content) == ("miss", audio_for(TEXT, VOICE, model_id="eleven_v3"))
    assert "sayonce-fallback" not in again.headers


async def test_the_apology_plays_only_if_it_is_already_there(gateway, sim, spare):
    async def with_both_down():
        for each in (sim, spare):
            each.fail(Fault.SERVER_ERROR)
        return await gateway.speak(TEXT, headers=SHARED)

    assert (await with_both_down()).status_code == 502
    await gateway.speak(SORRY, headers=SHARED)
    apology = await with_both_down()
    assert (apology.headers["sayonce-fallback"], apology.content) == ("apology", audio_for(SORRY, VOICE))
    assert (await gateway.speak(TEXT)).content == audio_for(TEXT, VOICE)


async def test_a_bad_request_does_not_fall_back(gateway, sim, spare):
    sim.fail(Fault.INVALID)
    assert ((await gateway.speak(TEXT)).status_code, spare.calls) == (422, [])


async def test_a_stand_in_keeps_no_more_than_the_original_would(gateway, sim):
    for text, headers in (("Your code is 4821.", {}), (TEXT, {"Sayonce-Store": "none"})):
        sim.fail(Fault.SERVER_ERROR)
        assert (await gateway.speak(text, headers=headers)).headers["sayonce-fallback"] == "voice"
    assert await gateway.is_empty()


OPENING, NEXT = "Thank you for calling.", "Please come to the desk."
OUTAGES = [Fault.SERVER_ERROR, Fault.RATE_LIMITED, Fault.HANG, Fault.OUT_OF_CREDIT, Fault.PAYMENT_REQUIRED]


def from_the_fallback(pcm, *sentences):
    """After the cached opening, in either voice: the outage may be known before the reply begins."""
    rest = [(sentence, "voice2") for sentence in sentences]
    return any(is_speech(pcm, (OPENING, voice), *rest) for voice in (VOICE, "voice2"))


@pytest.mark.parametrize("fault", OUTAGES)
@pytest.mark.parametrize("route", ["stream", "timestamps", "wav", "url", "link"])
async def test_a_reply_that_opens_from_the_cache_is_spoken_to_its_end(gateway, sim, fault, route):
    await gateway.speak(OPENING, headers=SHARED)
    sim.fail(fault, 100)
    text = f"{OPENING} {TEXT} {NEXT}"
    asked = {"text": text, "voice": "asha", "format": "wav_24000"}
    if route == "stream":
        response = await gateway.speak(text, route="/stream", headers=SHARED)
        audio = response.content
    elif route == "timestamps":
        response = await gateway.speak(text, route="/with-timestamps", headers=SHARED)
        audio = b64decode(response.json()["audio_base64"])
        assert "".join(response.json()["alignment"]["characters"]) == text
    else:
        send = {
            "wav": partial(gateway.client.post, "/v1/speech", json=asked),
            "url": partial(gateway.client.get, "/v1/speech.wav", params=asked),
            "link": partial(gateway.client.post, "/v1/links", json=asked),
        }
        response = await send[route](headers=SHARED)
        audio = (await gateway.client.get(response.json()["path"]) if route == "link" else response).content[
            44:
        ]
        assert response.headers["sayonce-fallback"] == "voice"
    assert from_the_fallback(audio, TEXT, NEXT)
    assert "no-store" in response.headers["cache-control"]
    assert len(gateway.app.cache.renditions) == 1
    assert (await gateway.admin("stats"))["fallbacks"] == {"voice": 1}


@pytest.mark.parametrize("fault", [Fault.CUT, Fault.EARLY_END])
async def test_a_run_that_breaks_is_taken_over_at_the_sentence_it_broke_in(gateway, sim, spare, fault):
    sim.fail(fault)
    hold = sim.hold(after_chunks=5)
    text = f"{OPENING} {TEXT} {NEXT}"
    async with gateway.stream(text, headers=SHARED) as response:
        chunks, audio = response.aiter_raw(), b""
        while len(audio) < len(audio_for(f"{OPENING} You", VOICE)):
            audio += await anext(chunks)
        hold.release()
        audio += b"".join([chunk async for chunk in chunks])
    assert [call.text for call in spare.calls] == [f"{TEXT} {NEXT}"]
    assert audio.startswith(audio_for(OPENING, VOICE))
    assert audio.endswith(audio_for(f"{TEXT} {NEXT}", "voice2")[2400:])
    assert status(await gateway.speak(text)) == "miss"


async def test_an_engine_that_falls_silent_in_a_reply_is_taken_over(gateway, sim):
    hold = sim.hold(after_chunks=1)
    audio = (await gateway.speak(TEXT)).content
    assert audio.endswith(audio_for(TEXT, "voice2")[2400:])
    hold.release()


async def test_a_fallback_at_another_sample_rate_keeps_its_pitch(start, sim, spare):
    engines = {"spare": {"kind": "elevenlabs", "base_url": spare.url, "sample_rate": 16000}}
    voices = {"asha": {"engine": "eleven", "voice": VOICE, "fallback": "ravi", "first_audio_timeout": 0.5}}
    async with start(
        engines=engines, voices=voices | {"ravi": {"engine": "spare", "voice": "voice2"}}
    ) as gateway:
        await gateway.speak(OPENING)
        hold = sim.hold()
        audio = (await gateway.speak(f"{OPENING} {TEXT}")).content
        hold.release()
    assert audio.startswith(audio_for(OPENING, VOICE)[:-2400])
    assert len(audio) / 48 == pytest.approx(len(OPENING + TEXT) * 60 + pause_ms(OPENING), abs=20)


async def test_the_apology_ends_a_reply_that_has_begun(gateway, sim, spare):
    for text in (SORRY, OPENING):
        await gateway.speak(text)
    hold = sim.hold()
    spare.fail(Fault.SERVER_ERROR, 100)
    assert is_speech((await gateway.speak(f"{OPENING} {TEXT}")).content, OPENING, SORRY)
    hold.release()


async def test_no_caller_loses_a_reply_while_the_engine_is_rested_probed_and_back(gateway, sim, clock):
    await gateway.speak(OPENING)
    sim.fail(Fault.SERVER_ERROR, 1000)
    for number in range(3 * FAILURES_TO_OPEN):
        clock.ahead += LONGEST_REST * (number % 3 == 0)
        text = f"You are caller {number}."
        assert from_the_fallback((await gateway.speak(f"{OPENING} {text}")).content, text)
    sim.recover()
    clock.ahead += LONGEST_REST
    assert is_speech((await gateway.speak(f"{OPENING} {TEXT}")).content, OPENING, TEXT)


async def test_calls_that_hang_open_the_breaker_before_they_time_out(gateway, sim):
    hold = sim.hold()
    await asyncio.gather(*(gateway.speak(f"You are caller {number}.") for number in range(FAILURES_TO_OPEN)))
    assert (await gateway.speak(TEXT)).headers["sayonce-fallback"] == "voice"
    assert len(sim.calls) == FAILURES_TO_OPEN
    hold.release()


async def test_with_a_fallback_a_caller_waits_only_a_few_times_the_usual_latency(gateway):
    engine, rules = gateway.origin.queues["eleven"], Rules(fallback="ravi")
    engine.latency = 1.5
    assert (engine.first_audio_timeout(rules, 50), engine.first_audio_timeout(Rules(), 50)) == (5, 30)
    assert engine.first_audio_timeout(Rules(fallback="ravi", first_audio_timeout=20), 50) == 20


async def test_a_link_passes_the_gate_and_its_failure_is_counted(start, sim):
    async with start(defaults={"gate": "refuse", "language": "mr"}) as gateway:
        noise = await gateway.client.post("/v1/links", json={"text": "ढ्ङ्ञ छ्झ्ढ ङ्ठ्घ ञ्ढ्छ", "voice": VOICE})
        assert (noise.json()["error"]["code"], sim.calls) == ("implausible_text", [])
        sim.fail(Fault.OUT_OF_CREDIT)
        assert (
            await gateway.client.post("/v1/links", json={"text": TEXT, "voice": VOICE})
        ).status_code == 503
        assert (await gateway.admin("stats"))["failures"] == {"unavailable": 1}
