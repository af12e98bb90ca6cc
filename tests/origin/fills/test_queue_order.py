import pytest

from sayonce.fills.admission import OVERLOADED_WAIT_SECONDS, Admission, Priority
from sayonce.fills.engine_queue import FAILURES_TO_OPEN, FIRST_REST, LONGEST_REST, Breaker
from sayonce.fills.plan_limit import MOST_CALLS, PlanLimit
from sayonce_edge.errors import Refusal

NEW = Priority.NEW


class Time:
    now = 0

    def __call__(self):
        return self.now


def order_of(turns, blocker, named):
    """The names in the order that their turns come."""
    order, current = [], blocker
    for _ in named:
        turns.release(current)
        [current] = turns.running
        order.append(named[current])
    return order


def queued(*requests):
    turns = Admission(1, 100, 8)
    blocker = turns.request(NEW, "", None)
    return turns, blocker, {turns.request(*request, after=blocker): name for name, *request in requests}


async def test_priority_comes_first():
    requests = [(priority.name, priority, "t", None) for priority in reversed(Priority)]
    assert order_of(*queued(*requests)) == ["BEGUN", "NEW", "AHEAD", "WARM"]


async def test_tenants_then_languages_take_turns():
    askers = [("big", "mr")] * 3 + [("big", "hi"), ("small", "mr"), ("small", "mr")]
    requests = [(f"{tenant}-{language}", NEW, tenant, language) for tenant, language in askers]
    assert order_of(*queued(*requests)) == ["big-mr", "small-mr", "big-hi", "small-mr", "big-mr", "big-mr"]


async def test_a_caller_hurries_a_clip_that_was_only_being_warmed():
    turns, blocker, named = queued(("ahead", Priority.AHEAD, "t", None), ("warm", Priority.WARM, "t", None))
    turns.hurry(list(named)[1], NEW)
    assert order_of(turns, blocker, named) == ["warm", "ahead"]


@pytest.mark.parametrize("cap", [5, None])
async def test_warming_leaves_slots_free_for_calls(cap):
    turns = Admission(cap, 100, 8)
    warming = {turns.request(Priority.WARM, "t", None) for _ in range(10)}
    calls = {turns.request(NEW, "t", None) for _ in range(3)}
    assert len(warming & turns.running) == 2
    assert calls <= turns.running


async def test_a_reply_takes_more_slots_only_while_half_stay_free():
    turns = Admission(6, 100, 8)
    turn = turns.request(NEW, "t", None)
    for _ in range(5):
        turn = turns.request(Priority.AHEAD, "t", None, after=turn)
    assert len(turns.running) == 3


async def test_the_queue_is_bounded_and_a_leaver_makes_room():
    turns = Admission(1, 1, 8)
    _, waiting = (turns.request(NEW, "t", None) for _ in range(2))
    with pytest.raises(Refusal):
        turns.request(NEW, "t", None)
    turns.release(waiting)
    assert turns.waiting == set()
    assert turns.request(NEW, "t", None) in turns.waiting


async def test_each_group_of_models_has_its_own_limit_under_one_cap():
    turns = Admission(5, 100, 8)
    turns.limits["slow"].stated(2)
    for group in ["slow"] * 4 + ["fast"] * 4:
        turns.request(NEW, "t", None, group)
    assert (turns.running_in["slow"], turns.running_in["fast"]) == (2, 3)


async def test_a_new_reply_is_refused_at_its_deadline_and_one_that_has_begun_never():
    time = Time()
    turns = Admission(1, 100, 8, time)
    _, new, begun = (turns.request(priority, "t", None) for priority in (NEW, NEW, Priority.BEGUN))
    time.now = 8.1
    turns.review()
    assert (new.refusal.status, turns.waiting) == (503, {begun})


async def test_a_hopeless_wait_is_refused_at_once_and_the_queue_is_then_kept_short_for_that_tenant():
    time = Time()
    turns = Admission(1, 100, 8, time)
    turns.limits[""].call_seconds = 1.5
    with pytest.raises(Refusal):
        for _ in range(100):
            turns.request(NEW, "flood", None)
    assert len(turns.waiting) == 10
    assert turns.request(NEW, "quiet", None).deadline == 8
    for turn in list(turns.waiting):
        turns.release(turn)
    assert turns.request(NEW, "flood", None).deadline == OVERLOADED_WAIT_SECONDS


def test_a_limit_falls_to_what_was_running_and_climbs_back_in_doubling_steps():
    limit, values = PlanLimit(None), []
    assert limit.value == MOST_CALLS
    limit.refused(others=3, now=0)
    for now in (1, 2, 2.1, 2.25, 2.5, 2.75):
        limit.wanted_more(now)
        values.append(limit.value)
    assert values == [3, 4, 4, 6, 10, 18]
    limit.refused(others=0, now=3)
    assert limit.value == MOST_CALLS


def test_a_limit_never_climbs_past_the_stated_one_or_the_cap():
    for limit, most in ((PlanLimit(None), 5), (PlanLimit(4), 4)):
        limit.stated(5)
        limit.refused(others=2, now=0)
        for now in range(2, 20):
            limit.wanted_more(now)
        assert limit.value == most


def test_the_breaker_rests_longer_each_time_until_a_success():
    now = 0
    breaker = Breaker(lambda: now)
    for _ in range(FAILURES_TO_OPEN - 1):
        breaker.failed()
    assert not breaker.is_open
    rests = []
    for _ in range(6):
        breaker.failed()
        with pytest.raises(Refusal) as raised:
            breaker.check()
        rests.append(raised.value.retry_after)
        now += rests[-1]
    assert rests == [FIRST_REST, 4, 8, 16, LONGEST_REST, LONGEST_REST]
    breaker.succeeded()
    breaker.failed()
    assert not breaker.is_open
