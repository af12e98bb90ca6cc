"""Many callers, one synthesis."""

import asyncio

import pytest

from loadtest.simulator import audio_for
from tests.support.gateway import SHARED, VOICE, status, until

TEXT = "Thank you for calling, and please hold."


def requests_served(gateway):
    return sum(gateway.origin.stats.of("default")["requests"].values())


async def test_200_cold_callers_cause_one_synthesis_even_if_the_first_hangs_up(gateway, sim):
    hold = sim.hold(after_chunks=1)
    async with gateway.stream(TEXT) as first:
        assert status(first) == "miss"
        others = [asyncio.create_task(gateway.speak(TEXT)) for _ in range(199)]
        await until(lambda: requests_served(gateway) == 200)
    hold.release()
    for response in await asyncio.gather(*others):
        assert status(response) == "miss collapsed"
        assert response.content == audio_for(TEXT, VOICE)
    assert len(sim.calls) == 1


async def test_200_texts_get_their_own_audio_within_the_engines_limit(start, sim):
    sim.limit, sim.first_audio = 3, 0.01
    texts = [f"Caller {number} is next. Thanks for waiting, number {number}." for number in range(100)]
    texts += [f"This is text {number}." for number in range(100)]
    async with start(engines={"eleven": {"concurrency": 3, "queue_seconds": 150}}) as gateway:
        responses = await asyncio.gather(*map(gateway.speak, texts))
    for text, response in zip(texts, responses, strict=True):
        sentence = text.partition(". ")[0].rstrip(".") + "."
        assert response.content.startswith(audio_for(sentence, VOICE)[:-2400])
    assert (sim.peak, sim.refused, len(sim.calls)) == (3, 0, 200)


async def test_a_fill_outlives_its_only_caller(gateway, sim):
    hold = sim.hold(after_chunks=1)
    async with gateway.stream(TEXT):
        pass
    hold.release()
    await gateway.settle()
    response = await gateway.speak(TEXT)
    assert (status(response), response.content) == ("hit memory", audio_for(TEXT, VOICE))


async def test_a_caller_who_stops_reading_holds_nobody_up(gateway, sim):
    text = "word " * 2000 + "end"
    async with gateway.stream(text, audio_effects={"id": "whole"}):
        await gateway.settle()
        assert status(await gateway.speak(text, audio_effects={"id": "whole"})) == "hit memory"


@pytest.mark.parametrize("route", ["", "/stream", "/with-timestamps", "/stream/with-timestamps"])
@pytest.mark.parametrize("format", ["pcm_24000", "mp3_44100_128", "ulaw_8000", "opus_48000_64"])
async def test_a_miss_streams_as_the_engine_speaks(gateway, sim, route, format):
    hold = sim.hold(after_chunks=1)
    async with gateway.stream(TEXT, route=route, format=format) as response:
        chunks, size = response.aiter_raw(), 0
        while size < 200:
            size += len(await anext(chunks))
        assert sim.running == 1
        hold.release()
        assert [chunk async for chunk in chunks]


async def test_a_queued_clip_is_dropped_when_its_caller_leaves(start, sim):
    async with start(engines={"eleven": {"concurrency": 1}}) as gateway:
        turns = gateway.origin.queues["eleven"].admission
        hold = sim.hold()
        busy = asyncio.create_task(gateway.speak("The first caller."))
        await hold.reached()
        leaver = asyncio.create_task(gateway.speak("Nobody hears this. Or this."))
        await until(lambda: turns.waiting)
        leaver.cancel()
        await until(lambda: not turns.waiting)
        hold.release()
        await busy
    assert [call.text for call in sim.calls] == ["The first caller."]


async def test_a_full_queue_answers_503_and_hits_still_play(start, sim):
    async with start(engines={"eleven": {"concurrency": 1, "queue": 0}}) as gateway:
        await gateway.speak(TEXT)
        hold = sim.hold()
        busy = asyncio.create_task(gateway.speak("The first caller."))
        await hold.reached()
        refused = await gateway.speak("One too many.")
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        assert refused.json()["detail"]["code"] == "engine_busy"
        assert status(await gateway.speak(TEXT)) == "hit memory"
        hold.release()
        await busy


async def test_a_long_wait_answers_503_and_the_paid_clip_is_kept(start, sim):
    async with start(defaults={"first_audio_timeout": 0.05}) as gateway:
        hold = sim.hold()
        refused = await gateway.speak(TEXT)
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        hold.release()
        await gateway.settle()
        assert status(await gateway.speak(TEXT)) == "hit memory"


async def test_stopping_waits_for_a_fill_and_stores_it(start, sim):
    hold = sim.hold(after_chunks=1)
    async with start() as gateway:
        async with gateway.stream(TEXT, headers=SHARED):
            pass
        asyncio.get_running_loop().call_later(0.3, hold.release)
    async with start() as gateway:
        assert status(await gateway.speak(TEXT)) == "hit store"


async def test_a_crowd_reads_a_stored_clip_once_even_if_the_first_hangs_up(start, sim, monkeypatch):
    async with start() as gateway:
        await gateway.speak(TEXT, headers=SHARED)
    async with start() as gateway:
        clip_source, tiers = gateway.origin.clip_source, gateway.origin.tiers
        find, read, gate, finds, reads = clip_source.find, tiers.read, asyncio.Event(), [], []

        async def counted_find(order):
            finds.append(asyncio.current_task())
            return await find(order)

        async def held_read(order):
            reads.append(order)
            await gate.wait()
            return await read(order)

        monkeypatch.setattr(clip_source, "find", counted_find)
        monkeypatch.setattr(tiers, "read", held_read)
        first = asyncio.create_task(gateway.speak(TEXT))
        await until(lambda: reads)
        others = [asyncio.create_task(gateway.speak(TEXT)) for _ in range(20)]
        await until(lambda: len(finds) == 21)
        first.cancel()
        await until(finds[0].done)
        gate.set()
        assert {status(response) for response in await asyncio.gather(*others)} == {"hit store"}
        assert (len(reads), len(sim.calls)) == (1, 1)
