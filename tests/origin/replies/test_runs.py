"""Neighbouring missing clips are spoken in one call, and cut apart afterwards."""

import asyncio
import json
from dataclasses import replace

import pytest

from loadtest.simulator import Fault, audio_for
from tests.support.audio import is_speech
from tests.support.gateway import SHARED, VOICE, status, until

ONE, TWO, THREE, FOUR = (
    "Your order has left.",
    "It is on its way.",
    "We will call you.",
    "Thanks for waiting.",
)
CODE = "Your code is 4821."
REPLY = f"{ONE} {TWO} {THREE}"


def said(sim):
    return [call.text for call in sim.calls]


def doubt(gateway, monkeypatch, *, is_whole, times=1):
    """The next takes cannot be cut, or are not known to be whole."""
    checker, left = gateway.origin.clip_source.checker, [times]
    check = checker.check

    async def doubting(take, spans, voice):
        checked = await check(take, spans, voice)
        left[0] -= 1
        return replace(checked, is_whole=is_whole, clips=[None] * len(spans)) if left[0] >= 0 else checked

    monkeypatch.setattr(checker, "check", doubting)


async def test_a_run_plays_as_it_was_made_and_each_sentence_is_then_a_hit(gateway, sim):
    assert (await gateway.speak(REPLY)).content == audio_for(REPLY, VOICE)
    for sentence in (ONE, TWO, THREE):
        response = await gateway.speak(sentence)
        assert status(response) == "hit memory"
        assert is_speech(response.content, sentence)
    assert said(sim) == [REPLY]


async def test_a_personal_sentence_is_spoken_with_its_neighbours_and_not_kept(gateway, sim):
    await gateway.speak(ONE)
    await gateway.speak(FOUR)
    response = await gateway.speak(f"{ONE} {TWO} {THREE} {CODE} {FOUR}")
    assert is_speech(response.content, ONE, TWO, THREE, CODE, FOUR)
    assert said(sim)[2:] == [f"{TWO} {THREE} {CODE}"]
    assert [status(await gateway.speak(each)) for each in (THREE, CODE)] == ["hit memory", "miss"]


async def test_lines_that_end_with_no_stop_stay_lines(gateway, sim):
    await gateway.speak("Your order has left\n\nIt is on its way")
    assert said(sim) == ["Your order has left\nIt is on its way"]


async def test_a_crowd_with_the_same_reply_streams_one_call(gateway, sim):
    hold = sim.hold(after_chunks=1)
    async with gateway.stream(REPLY) as first, gateway.stream(REPLY) as second:
        assert (status(first), status(second)) == ("miss", "miss collapsed")
        hold.release()
        assert await first.aread() == await second.aread() == audio_for(REPLY, VOICE)
    assert said(sim) == [REPLY]


@pytest.mark.parametrize("wanted", [[ONE], [TWO], [THREE, ONE], [ONE, TWO]])
async def test_another_caller_joins_any_clip_of_a_run(gateway, sim, wanted):
    hold = sim.hold(after_chunks=1)
    async with gateway.stream(REPLY):
        run = next(iter(gateway.origin.clip_source.fills.values())).run
        other = asyncio.create_task(gateway.speak(" ".join(wanted)))
        await until(lambda: run._listeners > len(wanted))
    hold.release()
    response = await other
    assert status(response) == "miss collapsed"
    assert is_speech(response.content, *wanted)
    assert said(sim) == [REPLY]


async def test_a_doubtful_cut_is_played_and_then_made_alone(gateway, sim, monkeypatch):
    doubt(gateway, monkeypatch, is_whole=True)
    assert (await gateway.speak(REPLY)).content == audio_for(REPLY, VOICE)
    assert await gateway.is_empty()
    assert is_speech((await gateway.speak(REPLY)).content, ONE, TWO, THREE)
    assert status(await gateway.speak(REPLY)) == "hit memory"
    assert sorted(said(sim)) == sorted([REPLY, ONE, TWO, THREE])


async def test_one_who_joined_a_clip_that_cannot_be_cut_gets_a_call_of_its_own(gateway, sim, monkeypatch):
    doubt(gateway, monkeypatch, is_whole=True)
    hold = sim.hold(after_chunks=1)
    async with gateway.stream(REPLY):
        run = next(iter(gateway.origin.clip_source.fills.values())).run
        other = asyncio.create_task(gateway.speak(TWO))
        await until(lambda: run._listeners == 2)
        hold.release()
        assert (await other).content == audio_for(TWO, VOICE)
    assert said(sim) == [REPLY, TWO]


@pytest.mark.parametrize("text", [ONE, REPLY])
@pytest.mark.parametrize("format", ["pcm_24000", "wav_24000"])
async def test_a_take_in_doubt_is_played_and_kept_by_no_tier(gateway, monkeypatch, text, format):
    doubt(gateway, monkeypatch, is_whole=False)
    response = await gateway.speak(text, format=format, headers=SHARED)
    assert response.content.endswith(audio_for(text, VOICE))
    assert await gateway.is_empty()
    assert format == "pcm_24000" or response.headers["cache-control"] == "no-store"


async def test_a_refusal_of_anothers_sentence_is_not_passed_on(start, sim):
    async with start(engines={"eleven": {"concurrency": 1}}) as gateway:
        fills, hold = gateway.origin.clip_source.fills, sim.hold(FOUR)
        sim.fail(Fault.INVALID, text=REPLY)
        busy = asyncio.create_task(gateway.speak(FOUR))
        await hold.reached()
        first = asyncio.create_task(gateway.speak(REPLY))
        await until(lambda: len(fills) == 4)
        second = asyncio.create_task(gateway.speak(TWO))
        await until(lambda: [*fills.values()][-1].run._listeners == 2)
        hold.release()
        await busy
        assert ((await first).status_code, (await second).content) == (422, audio_for(TWO, VOICE))


async def test_a_queued_run_is_not_paid_for_one_clip_of_it(start, sim):
    async with start(engines={"eleven": {"concurrency": 1}}) as gateway:
        fills, hold = gateway.origin.clip_source.fills, sim.hold(FOUR)
        busy = asyncio.create_task(gateway.speak(FOUR))
        await hold.reached()
        leaver = asyncio.create_task(gateway.speak(REPLY))
        await until(lambda: len(fills) == 4)
        stayer = asyncio.create_task(gateway.speak(TWO))
        await until(lambda: [*fills.values()][-1].run._listeners == 2)
        leaver.cancel()
        await until(lambda: len(fills) == 2)
        hold.release()
        await busy
        assert (await stayer).content == audio_for(TWO, VOICE)
    assert said(sim) == [FOUR, TWO]


async def test_a_hang_up_wastes_two_runs_at_most(gateway, sim):
    text = " ".join(f"This is sentence number {number}." for number in range(200))
    hold = sim.hold(after_chunks=1)
    async with gateway.stream(text):
        await hold.reached(2)
    await until(gateway.has_no_listeners)
    hold.release()
    await gateway.settle()
    assert not gateway.origin.reply_memory.used
    assert len(sim.calls) == 2
    assert sim.characters <= 1000


@pytest.mark.parametrize(
    ("concurrency", "latency", "is_one_call"), [(1, 1.6, True), (1, 0.01, False), (5, 1.6, False)]
)
async def test_a_short_cached_sentence_is_spoken_again_only_to_save_a_scarce_slot(
    start, sim, concurrency, latency, is_one_call
):
    async with start(engines={"eleven": {"concurrency": concurrency}}) as gateway:
        await gateway.speak(TWO)
        gateway.origin.queues["eleven"].latency = latency
        response = await gateway.speak(REPLY)
    assert is_speech(response.content, ONE, TWO, THREE)
    assert sorted(said(sim)[1:]) == ([REPLY] if is_one_call else sorted([ONE, THREE]))
    assert response.headers["sayonce-characters"].endswith(f"cached={0 if is_one_call else len(TWO) + 1}")


async def test_timestamps_of_a_run_are_the_engines_for_the_callers_characters(gateway):
    text = f"{ONE}   {TWO}"
    alignment = json.loads((await gateway.speak(text, route="/with-timestamps")).text)["alignment"]
    assert "".join(alignment["characters"]) == text
    assert alignment["character_start_times_seconds"][text.index("It")] == pytest.approx(
        (len(ONE) + 1) * 0.06
    )


async def test_a_long_texts_timestamps_are_one_object(gateway):
    text = " ".join([ONE, TWO, 'Say "नमस्कार".'] * 80)
    reply = (await gateway.speak(text, route="/with-timestamps", format="ulaw_8000")).json()
    characters, starts, ends = reply["alignment"].values()
    assert ("".join(characters), len(starts), len(ends)) == (text, len(text), len(text))
    assert (reply["normalized_alignment"], starts) == (reply["alignment"], sorted(starts))


async def test_an_engine_that_cannot_be_told_the_language_hears_a_short_sentence_with_its_neighbour(
    start, sim
):
    engines = {"open": {"kind": "openai", "base_url": sim.url}}
    async with start(engines=engines, defaults={"engine": "open"}) as gateway:
        for text in ("¿Quiere continuar con el pedido?", "Gracias por llamar a la tienda."):
            await gateway.speak(text)
        await gateway.speak("¿Quiere continuar con el pedido? No. Gracias por llamar a la tienda.")
        await gateway.speak("¿Quiere continuar con el pedido? Claro.")
    assert said(sim)[2:] == ["No. Gracias por llamar a la tienda.", "¿Quiere continuar con el pedido? Claro."]


async def test_clients_read_the_providers_id_and_cost_and_ours_is_never_sent_on(gateway, sim):
    miss, hit = await gateway.speak(REPLY), await gateway.speak(REPLY)
    read = [[each.headers[name] for name in ("request-id", "x-character-count")] for each in (miss, hit)]
    assert read == [["simulated1", str(len(REPLY))], ["sayonce", "0"]]
    await gateway.speak(FOUR, previous_request_ids=[each.headers["request-id"] for each in (miss, hit)])
    assert sim.calls[-1].body["previous_request_ids"] == ["simulated1"]


async def test_observe_mode_passes_the_providers_headers_on(start):
    async with start(defaults={"mode": "observe"}) as gateway:
        assert (await gateway.speak(REPLY)).headers["request-id"] == "simulated1"


LONG = " ".join(f"This is long answer {word} for the first caller." for word in "abcdefgh")


async def slow_engine(gateway):
    """The lane is told its engine's speed, so that nothing depends on this machine's."""
    await gateway.speak("Hello there, caller.")
    await gateway.settle()
    queue = gateway.origin.queues["eleven"]
    queue.latency, queue._seconds_a_character = 0.1, 1
    return queue


async def test_a_sentence_in_anothers_long_run_is_spoken_again_rather_than_waited_for(gateway, sim):
    await slow_engine(gateway)
    hold = sim.hold(f"{ONE} {LONG}")
    first = asyncio.create_task(gateway.speak(f"{ONE} {LONG}"))
    await hold.reached()
    assert is_speech((await gateway.speak(f"{ONE} {TWO}", headers=SHARED)).content, ONE, TWO)
    hold.release()
    await first
    await gateway.settle()
    assert [status(await gateway.speak(each)).split()[0] for each in (ONE, TWO)] == ["hit", "hit"]


@pytest.mark.parametrize("next_turn_is_first", [False, True])
async def test_a_call_that_was_interrupted_gives_its_slot_to_the_next_turn(start, sim, next_turn_is_first):
    async with start(engines={"eleven": {"concurrency": 1}}) as gateway:
        queue, hold = await slow_engine(gateway), sim.hold(LONG, after_chunks=1)
        async with gateway.stream(LONG):
            if next_turn_is_first:
                asked = asyncio.create_task(gateway.speak(ONE))
                await until(lambda: queue.admission.waiting)
        if not next_turn_is_first:
            await until(lambda: not any(run._listeners for run in gateway.origin.clip_source._runs))
            assert queue.admission.running
            asked = asyncio.create_task(gateway.speak(ONE))
        assert (await asked).content == audio_for(ONE, VOICE)
        hold.release()


async def test_a_reply_whose_first_call_is_refused_starts_no_other(gateway, sim, monkeypatch):
    monkeypatch.setattr("sayonce.fills.engine_queue.REFUSAL_SECONDS", 30)
    await gateway.speak(LONG)
    sim.fail(Fault.RATE_LIMITED, text=ONE, times=10)
    assert (await gateway.speak(f"{ONE} {LONG} {TWO}")).status_code == 429
    assert set(said(sim)) == {LONG, ONE}


@pytest.mark.parametrize(("concurrency", "text"), [(1, TWO), (None, ONE)])
async def test_a_hung_call_whose_caller_has_left_holds_up_nobody(start, sim, concurrency, text):
    async with start(engines={"eleven": {"concurrency": concurrency}} if concurrency else {}) as gateway:
        sim.fail(Fault.HANG)
        hung = asyncio.create_task(gateway.speak(ONE))
        await until(lambda: sim.calls)
        hung.cancel()
        (run,) = gateway.origin.clip_source._runs
        await until(lambda: not run._listeners)
        run.turn.called_at -= 20
        assert (await gateway.speak(text)).content == audio_for(text, VOICE)
        assert said(sim) == [ONE, text]


async def test_a_timed_take_that_ends_inside_its_last_word_is_not_kept(gateway, sim):
    text = "The blue bridge moves the old jacket."
    for word in ("red", "green", "white", "black"):
        await gateway.speak(text.replace("blue", word))
    sim.early_end = 0.99
    sim.fail(Fault.EARLY_END)
    assert (await gateway.speak(text, format="wav_24000")).status_code == 502
    assert (await gateway.speak(text)).content == audio_for(text, VOICE)
