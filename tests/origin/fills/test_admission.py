"""Before a plan that limits concurrent calls: a reply that begins is finished, and the rest cost nothing."""

import asyncio

import pytest

from loadtest.simulator import Fault
from sayonce.fills import engine_queue
from tests.support.audio import is_speech
from tests.support.gateway import status, until

GREETING = "Thank you for calling."


def sentences(caller, count=4):
    return [f"This is sentence {number} for caller {caller} alone." for number in range(count)]


def turns_of(gateway):
    return gateway.origin.queues["eleven"].admission


@pytest.mark.parametrize("states_limit", [True, False])
@pytest.mark.parametrize("opening", [[], [GREETING]], ids=["new", "cached opening"])
async def test_of_a_crowd_those_with_a_slot_finish_and_the_rest_cost_nothing(
    start, sim, monkeypatch, states_limit, opening
):
    # A 429 must not lose a race with this timer on a busy machine.
    monkeypatch.setattr(engine_queue, "REFUSAL_SECONDS", 60)
    sim.limit, sim.states_limit = 5, states_limit
    async with start(engines={"eleven": {"queue_seconds": 0.3}}) as gateway:
        await gateway.speak(GREETING)
        turns_of(gateway).limits[""].call_seconds = 10
        hold = sim.hold(after_chunks=1)
        texts = [[*opening, *sentences(caller)] for caller in range(40)]
        calls = [asyncio.create_task(gateway.speak(" ".join(text))) for text in texts]
        await until(lambda: sum(call.done() for call in calls) == 35)
        hold.release()
        replies = await asyncio.gather(*calls)
    heard = [text for text, reply in zip(texts, replies, strict=True) if reply.status_code == 200]
    assert all(is_speech(replies[texts.index(text)].content, *text) for text in heard)
    assert len(heard) == 5
    assert all(
        reply.status_code in (429, 503) and reply.headers["retry-after"]
        for reply in replies
        if reply.is_error
    )
    assert sim.characters == len(GREETING) + sum(len(" ".join(text[len(opening) :])) for text in heard)


@pytest.mark.parametrize("limit", [1, 2])
@pytest.mark.parametrize("states_limit", [True, False])
async def test_one_caller_is_served_on_the_smallest_plans(gateway, sim, limit, states_limit):
    sim.limit, sim.states_limit, sim.chunk_interval = limit, states_limit, 0.005
    first, *rest = sentences(1, 6)
    for each in rest[::2]:
        await gateway.speak(each)
    assert is_speech((await gateway.speak(" ".join([first, *rest]))).content, first, *rest)


@pytest.mark.parametrize("states_limit", [True, False])
async def test_a_wide_plan_is_used_from_the_first_call(gateway, sim, states_limit):
    sim.limit, sim.states_limit = 30, states_limit
    hold = sim.hold()
    calls = asyncio.gather(*(gateway.speak(" ".join(sentences(caller))) for caller in range(30)))
    await hold.reached(30)
    hold.release()
    assert {status(reply) for reply in await calls} == {"miss"}
    assert sim.refused == 0


async def test_a_stated_limit_is_followed_down_and_up_with_no_429(gateway, sim):
    turns_of(gateway)._queue_seconds = 100
    for step, limit in enumerate((4, 2, 8)):
        sim.limit = limit
        await gateway.speak(f"The plan is now number {step}.")
        hold = sim.hold()
        calls = asyncio.gather(*(gateway.speak(f"Step {step}, caller {caller}.") for caller in range(10)))
        await hold.reached(limit)
        await until(lambda: len(turns_of(gateway).waiting) == 10 - limit)  # noqa: B023
        hold.release()
        assert {status(reply) for reply in await calls} == {"miss"}
    assert sim.refused == 0


async def test_flash_models_have_a_limit_of_their_own(gateway, sim):
    for model, limit in (("eleven_flash_v2_5", 10), ("eleven_v3", 5), ("eleven_turbo_v2_5", 10)):
        sim.limit = limit
        await gateway.speak(GREETING, model_id=model)
    assert {group: limit.value for group, limit in turns_of(gateway).limits.items()} == {"flash": 10, "": 5}


async def test_a_limit_learned_from_429s_rises_when_the_plan_does(start, sim):
    sim.limit, sim.states_limit = 2, False
    async with start(engines={"eleven": {"queue_seconds": 100}}) as gateway:
        hold = sim.hold()
        calls = asyncio.gather(*(gateway.speak(f"This is caller {caller}.") for caller in range(8)))
        await until(lambda: len(turns_of(gateway).waiting) == 6)
        assert turns_of(gateway).limits[""].value == 2
        sim.limit = 8
        await hold.reached(8)
        hold.release()
        assert {status(reply) for reply in await calls} == {"miss"}


async def test_a_set_concurrency_is_a_cap_whatever_the_provider_allows(start, sim):
    sim.limit, sim.first_audio = 30, 0.02
    async with start(engines={"eleven": {"concurrency": 2, "queue_seconds": 100}}) as gateway:
        await asyncio.gather(*(gateway.speak(f"This is caller {caller}.") for caller in range(10)))
    assert sim.peak == 2


async def test_a_reply_that_has_begun_hands_its_slot_to_its_own_next_call(start, sim):
    one, two, three = sentences(1, 3)
    async with start(engines={"eleven": {"concurrency": 1}}) as gateway:
        await gateway.speak(two)
        gateway.origin.queues["eleven"].latency = 0
        hold = sim.hold(one)
        begun = asyncio.create_task(gateway.speak(f"{one} {two} {three}"))
        await hold.reached()
        newcomer = asyncio.create_task(gateway.speak("A newcomer speaks."))
        await until(lambda: len(turns_of(gateway).waiting) == 2)
        hold.release()
        await asyncio.gather(begun, newcomer)
    assert [call.text for call in sim.calls[1:]] == [one, three, "A newcomer speaks."]


async def test_a_full_queue_refuses_only_new_replies(start, sim):
    text = sentences(1, 60)
    async with start(engines={"eleven": {"concurrency": 1, "queue": 0}}) as gateway:
        assert is_speech((await gateway.speak(" ".join(text))).content, *text)
        assert len(sim.calls) > 2
        hold = sim.hold()
        busy = asyncio.create_task(gateway.speak("The first caller."))
        await hold.reached()
        assert (await gateway.speak(f"{text[0]} But this is new.")).status_code == 503
        hold.release()
        await busy


async def test_a_reply_that_has_begun_outlasts_429s_that_would_refuse_a_new_one(gateway, sim, monkeypatch):
    monkeypatch.setattr(engine_queue, "RETRY_DELAYS", (0, 0))
    monkeypatch.setattr(engine_queue, "_PERSISTENT_DELAY", 0)
    await gateway.speak(GREETING)
    sim.fail(Fault.RATE_LIMITED, 6)
    assert is_speech((await gateway.speak(f"{GREETING} This is new.")).content, GREETING, "This is new.")
    sim.fail(Fault.RATE_LIMITED, 6)
    assert (await gateway.speak("This is newer.")).status_code == 429


@pytest.mark.parametrize(("fault", "expected"), [(Fault.OUT_OF_CREDIT, 503), (Fault.RATE_LIMITED, 429)])
async def test_once_the_provider_refuses_a_cached_opening_no_longer_starts_a_doomed_reply(
    gateway, sim, monkeypatch, fault, expected
):
    monkeypatch.setattr(engine_queue, "REFUSAL_SECONDS", 60)
    monkeypatch.setattr(engine_queue, "RETRY_DELAYS", ())
    await gateway.speak(GREETING)
    sim.fail(fault, 100)
    for text in ("This is new.", f"{GREETING} This is newer."):
        assert (await gateway.speak(text)).status_code == expected
