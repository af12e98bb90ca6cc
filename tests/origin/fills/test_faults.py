"""Whatever the engine does, no tier keeps a part, and no caller mistakes one for the whole."""

import asyncio
import math

import httpx
import pytest

from loadtest.simulator import Fault, audio_for
from sayonce.config.settings import DAY
from sayonce.engines.interface import Chunk
from sayonce.fills import engine_queue
from sayonce.fills.engine_queue import FAILURES_TO_OPEN, FIRST_REST
from tests.support.gateway import SHARED, VOICE, status, until

TEXT = "Your call is important to us, so please stay on the line."
ATTEMPTS = len(engine_queue.RETRY_DELAYS) + 1


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr(engine_queue, "RETRY_DELAYS", (0, 0))


async def fails(gateway, text=TEXT, **options):
    try:
        return (await gateway.speak(text, headers=SHARED, **options)).status_code == 502
    except httpx.RemoteProtocolError:
        return True


@pytest.mark.parametrize("format", ["pcm_24000", "wav_8000", "mp3_22050_32"])
@pytest.mark.parametrize(
    "fault",
    [Fault.CUT, Fault.EMPTY, Fault.BLIP, Fault.SILENCE, Fault.ODD_LENGTH, Fault.GARBAGE, Fault.SERVER_ERROR],
)
async def test_a_bad_take_is_an_error_and_is_kept_nowhere(gateway, sim, fault, format):
    sim.fail(fault, ATTEMPTS)
    assert await fails(gateway, format=format)
    assert await gateway.is_empty()
    sim.recover()
    response = await gateway.speak(TEXT)
    assert (status(response), response.content) == ("miss", audio_for(TEXT, VOICE))


@pytest.mark.parametrize("route", ["", "/stream", "/with-timestamps", "/stream/with-timestamps"])
async def test_a_cut_breaks_every_listener_and_is_not_retried(gateway, sim, route):
    sim.fail(Fault.CUT)
    hold = sim.hold(after_chunks=1)
    async with gateway.stream(TEXT, route=route) as first, gateway.stream(TEXT, route=route) as second:
        hold.release()
        for response in (first, second):
            with pytest.raises(httpx.RemoteProtocolError):
                await response.aread()
    assert len(sim.calls) == 1


async def test_a_later_clip_that_fails_breaks_the_reply_but_not_the_clips_before(gateway, sim):
    await gateway.speak("Please hold.")
    sim.fail(Fault.CUT, text=TEXT)
    assert await fails(gateway, f"Good morning. Please hold. {TEXT}")
    assert len(await gateway.stored()) == 2
    assert not len(gateway.app.cache.renditions)
    assert status(await gateway.speak("Good morning.")) == "hit memory"
    assert status(await gateway.speak(TEXT)) == "miss"


async def test_odd_sized_chunks_shift_no_sample(gateway, sim):
    sim.odd_chunks, sim.chunk_interval = True, 0.002
    for _ in range(2):
        assert (await gateway.speak(TEXT)).content == audio_for(TEXT, VOICE)


@pytest.mark.parametrize("fault", [Fault.SERVER_ERROR, Fault.EMPTY, Fault.RATE_LIMITED])
async def test_a_quick_failure_before_the_first_byte_is_retried(gateway, sim, monkeypatch, fault):
    monkeypatch.setattr(engine_queue, "QUICK_FAILURE_SECONDS", math.inf)
    sim.fail(fault)
    assert (await gateway.speak(TEXT)).content == audio_for(TEXT, VOICE)
    assert len(sim.calls) == 2


@pytest.mark.parametrize(
    ("fault", "expected"),
    [(Fault.UNKNOWN_VOICE, 404), (Fault.INVALID, 422), (Fault.RATE_LIMITED, 429)],
)
async def test_a_providers_4xx_reaches_the_caller_and_spares_the_breaker(gateway, sim, fault, expected):
    sim.fail(fault, 1000)
    for _ in range(FAILURES_TO_OPEN + 1):
        response = await gateway.speak(TEXT)
        assert response.status_code == expected
        assert response.json()["detail"]["message"]
    sim.recover()
    assert status(await gateway.speak(TEXT)) == "miss"


async def test_the_breaker_rests_a_failing_engine_and_lets_it_back(gateway, sim, clock):
    await gateway.speak("Cached already.")
    sim.fail(Fault.SERVER_ERROR, 1000)
    for _ in range(FAILURES_TO_OPEN):
        assert await fails(gateway)
    calls = len(sim.calls)
    refused = await gateway.speak(f"Cached already. {TEXT}")
    assert (refused.status_code, len(sim.calls)) == (503, calls)
    assert int(refused.headers["retry-after"]) > 0
    assert status(await gateway.speak("Cached already.")) == "hit memory"
    sim.recover()
    clock.ahead += FIRST_REST
    assert status(await gateway.speak(TEXT)) == "miss"


async def test_an_engine_that_hangs_is_given_up_and_billed_once(start, sim):
    sim.fail(Fault.HANG, ATTEMPTS)
    async with start(engines={"eleven": {"read_timeout": 0.05}}) as gateway:
        assert await fails(gateway)
    assert (len(sim.calls), sim.characters) == (1, len(TEXT))


@pytest.mark.parametrize(("fault", "calls"), [(Fault.EMPTY, 1), (Fault.GARBAGE, 1), (Fault.SERVER_ERROR, 3)])
async def test_a_slow_failure_is_retried_only_if_the_provider_said_it_failed(
    gateway, sim, monkeypatch, fault, calls
):
    monkeypatch.setattr(engine_queue, "QUICK_FAILURE_SECONDS", 0)
    sim.fail(fault, ATTEMPTS)
    assert await fails(gateway)
    assert len(sim.calls) == calls


async def test_an_expired_clip_plays_only_while_the_engine_is_down(gateway, sim, clock):
    await gateway.speak(TEXT, headers=SHARED)
    await gateway.settle()
    clock.ahead += 7.5 * DAY
    sim.fail(Fault.SERVER_ERROR, 1000)
    for _ in range(FAILURES_TO_OPEN + 1):
        stale = await gateway.speak(TEXT, headers=SHARED)
        assert (status(stale), stale.content) == ("hit stale", audio_for(TEXT, VOICE))
    sim.recover()
    clock.ahead += 60
    assert status(await gateway.speak(TEXT, headers=SHARED)) == "miss"


async def test_nothing_is_left_running(start, sim):
    before = asyncio.all_tasks()
    async with start() as gateway:
        sim.fail(Fault.CUT)
        await fails(gateway, f"{TEXT} And more. And more again.")
        async with gateway.stream("Left early. Long before the end."):
            pass
    ours = [task for task in asyncio.all_tasks() - before if "aiohttp" not in str(task.get_stack()[-1])]
    assert not ours


async def sharing_a_fill(gateway, sim, **first_options):
    """Two callers' replies to `TEXT`. The second joins while the first's fill is queued."""
    hold = sim.hold("The engine is busy.")
    busy = asyncio.create_task(gateway.speak("The engine is busy."))
    await hold.reached()
    first = asyncio.create_task(gateway.speak(TEXT, **first_options))
    await until(lambda: len(gateway.origin.clip_source.fills) == 2)
    *_, fill = gateway.origin.clip_source.fills.values()
    second = asyncio.create_task(gateway.speak(TEXT))
    await until(lambda: fill.run._listeners == 2)
    hold.release()
    await busy
    return await first, await second


@pytest.mark.parametrize("fault", [Fault.SERVER_ERROR, Fault.RATE_LIMITED])
async def test_an_expired_clip_plays_for_every_caller_of_a_fill_that_fails(start, sim, clock, fault):
    async with start(engines={"eleven": {"concurrency": 1}}) as gateway:
        await gateway.speak(TEXT, headers=SHARED)
        await gateway.settle()
        clock.ahead += 7.5 * DAY
        sim.fail(fault, 1000, TEXT)
        for response in await sharing_a_fill(gateway, sim):
            assert (status(response), response.content) == ("hit stale", audio_for(TEXT, VOICE))


@pytest.mark.parametrize(
    ("options", "expected"),
    [({"previous_text": "Hello, Meera."}, 200), ({"query": {"enable_logging": "false"}}, 200), ({}, 422)],
)
async def test_a_refusal_is_shared_only_by_callers_who_asked_the_same(start, sim, options, expected):
    async with start(engines={"eleven": {"concurrency": 1}}) as gateway:
        sim.fail(Fault.INVALID, 1, TEXT)
        first, second = await sharing_a_fill(gateway, sim, **options)
        assert (first.status_code, second.status_code) == (422, expected)
        assert expected != 200 or second.content == audio_for(TEXT, VOICE)


async def test_an_engine_that_sends_only_keep_alives_loses_its_slot(gateway, monkeypatch):
    async def speak(_utterance):
        yield Chunk(audio_for(TEXT, VOICE)[:4800])
        while True:
            await asyncio.sleep(0.01)
            yield Chunk(b"")

    monkeypatch.setattr(engine_queue, "LONGEST_GAP_SECONDS", 0.1)
    monkeypatch.setattr(gateway.origin.queues["eleven"].engine, "speak", speak)
    assert await fails(gateway)
    assert await gateway.is_empty()
