"""Replies in flight stay within a memory budget."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from loadtest.simulator import audio_for
from sayonce_edge.errors import Refusal
from sayonce_edge.memory import SMALL_BYTES, MemoryBudget
from tests.support.gateway import SHARED, VOICE, status, until

MB = 2**20


def long_text(caller, sentences):
    return " ".join(f"Reader {caller} has sentence {number} now." for number in range(sentences))


@pytest.fixture
async def gateway(start):
    async with start(server={"replies_mb": 16}) as started:
        yield started


@pytest.mark.parametrize("format", ["pcm_24000", "wav_48000"])
async def test_past_the_budget_long_replies_get_a_503_that_costs_nothing_and_short_ones_play(
    gateway, sim, format
):
    hold = sim.hold(after_chunks=1)
    async with AsyncExitStack() as readers:
        opened = [
            await readers.enter_async_context(gateway.stream(long_text(caller, 1100), format=format))
            for caller in range(6)
        ]
        refused = [response for response in opened if response.status_code == 503]
        assert 0 < len(refused) < len(opened)
        assert "memory" in (await refused[0].aread()).decode()
        assert not any("Reader 5" in call.text for call in sim.calls)
        async with gateway.stream("A short reply.") as short:
            assert status(short) == "miss"
    await until(lambda: not gateway.origin.reply_memory.used)
    hold.release()


async def test_a_wav_that_cannot_be_held_is_refused_before_the_engine_is_called(gateway, sim):
    response = await gateway.speak(long_text(1, 250), format="wav_24000")
    assert (response.status_code, response.headers["retry-after"], sim.calls) == (503, "1", [])


async def test_audio_that_a_url_or_a_link_could_never_hold_costs_nothing(gateway, sim):
    asked = {"text": long_text(1, 700), "voice": VOICE, "format": "wav_48000"}
    by_url = await gateway.client.get("/v1/speech.wav", params=asked)
    link = await gateway.client.post("/v1/links", json=asked)
    assert [each.json()["error"]["code"] for each in (by_url, link)] == ["text_too_long"] * 2
    assert sim.calls == []


async def test_a_clip_too_long_to_hold_passes_through_at_its_listeners_pace(gateway, monkeypatch):
    text, held = "word " * 1500 + "end", []
    ended = gateway.origin.supply._ended
    monkeypatch.setattr(
        gateway.origin.supply, "_ended", lambda run: held.append(len(run.take.pcm)) or ended(run)
    )
    async with gateway.stream(text, headers=SHARED) as response:
        await asyncio.sleep(0.2)
        assert await response.aread() == audio_for(text, VOICE)
    assert held[0] <= SMALL_BYTES
    assert await gateway.is_empty()


async def test_a_long_body_arrives_whole_in_slices(gateway):
    text = long_text(1, 20)
    first, again = [await gateway.speak(text, format="wav_24000", headers=SHARED) for _ in range(2)]
    assert (status(again), again.content) == ("hit edge", first.content)
    assert int(again.headers["content-length"]) == len(again.content) > SMALL_BYTES


def test_large_reservations_leave_room_for_small_ones():
    budget = MemoryBudget(16 * MB)
    large = budget.reserve(12 * MB)
    with pytest.raises(Refusal):
        budget.reserve(2 * MB)
    small = [budget.reserve(MB) for _ in range(4)]
    with pytest.raises(Refusal):
        budget.reserve(1)
    for each in (large, *small, large):
        each.release()
    assert budget.used == 0


def test_a_reservation_that_its_host_abandoned_does_not_count_for_ever():
    budget = MemoryBudget(16 * MB, abandoned_after=60)
    budget.reserve(12 * MB).changed_at -= 61
    assert budget.reserve(12 * MB).size == budget.used
