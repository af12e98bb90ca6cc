"""What a stranger with a page's key can make the origin spend or keep."""

import asyncio

import pytest

from devtools.processes import sayonce
from tests.support.gateway import SECRET, VOICE, bearer, status

KEYS = {"auth": "keys"}
PERSONAL = "Your code is 4821."


async def test_a_profile_that_stores_as_shared_does_not_do_so_for_a_public_key(start):
    voices = {"asha": {"engine": "eleven", "voice": VOICE, "store": "shared"}}
    async with start(server=KEYS, voices=voices) as gateway:
        for text in (PERSONAL, "Said only once."):
            assert status(await gateway.speak(text, headers=bearer("public", budget=100))) == "miss"
        assert await gateway.stored() == []
        await gateway.speak(PERSONAL, headers=bearer())
        assert len(await gateway.stored()) == 1


async def test_a_running_fill_that_keeps_nothing_does_not_pay_for_later_ones(start, sim):
    async with start(server=KEYS, voices={"asha": {"engine": "eleven", "voice": VOICE}}) as gateway:
        key, hold = bearer("public", budget=2 * len(PERSONAL)), sim.hold(PERSONAL, after_chunks=4)
        async with gateway.stream(PERSONAL, headers=key) as first:
            try:
                async with gateway.stream(" ".join([PERSONAL] * 40), headers=key) as repeats:
                    hold.release()
                    await asyncio.gather(first.aread(), repeats.aread())
            finally:
                hold.release()
        assert (repeats.status_code, len(sim.calls)) == (429, 1)


TOLD = "Your claim was turned down."


def visitor(session=None, **claims):
    return bearer("public", budget=10_000, **claims) | ({"Sayonce-Session": session} if session else {})


def signs(response):
    """All that a reply shows of where it came from."""
    names = ("cache-status", "cache-control", "sayonce-characters", "sayonce-clips")
    return [response.headers[name] for name in names]


@pytest.fixture
async def site(start):
    async with start(server=KEYS, voices={"asha": {"engine": "eleven", "voice": VOICE}}) as gateway:
        yield gateway


@pytest.mark.parametrize(
    "told", [bearer(), visitor(id="another"), visitor("theirs")], ids=["server", "key", "session"]
)
@pytest.mark.parametrize("callers", [1, 4])
async def test_a_public_key_cannot_tell_what_others_were_told(site, sim, told, callers):
    for number in range(callers):
        await site.speak(TOLD, headers={"Sayonce-Session": str(number)} | told)
    for number in range(12):
        sim.calls.clear()
        guess = await site.speak(TOLD, headers=visitor(f"guess {number}"))
        control = await site.speak("Your claim was taken up too", headers=visitor(f"guess {number}"))
        assert (signs(guess), len(sim.calls)) == (signs(control), 2)
    assert await site.stored() == []


async def test_nor_what_they_are_being_told(site, sim):
    hold = sim.hold(after_chunks=1)
    async with site.stream(PERSONAL, headers=bearer()), site.stream(PERSONAL, headers=visitor()) as guess:
        assert status(guess) == "miss"
        hold.release()


@pytest.mark.parametrize("session", [None, "mine"])
async def test_a_visitors_own_repeat_is_a_hit(site, session):
    assert [status(await site.speak(TOLD, headers=visitor(session))) for _ in range(2)] == [
        "miss",
        "hit memory",
    ]


async def test_what_five_callers_heard_is_a_hit_for_a_public_key(site):
    for number in range(5):
        await site.speak(TOLD, headers=bearer() | {"Sayonce-Session": str(number)})
    await site.settle()
    assert status(await site.speak(TOLD, format="ulaw_8000", headers=visitor())) == "hit memory"


async def test_a_listing_shows_what_each_key_may_spend(tmp_path):
    options = ("--role", "public", "--budget", "500", "--origin", "https://App.example.com:443/")
    await sayonce("keys", "create", *options, cwd=tmp_path, env={"SAYONCE_SECRET": SECRET})
    listed = (await sayonce("keys", "list", cwd=tmp_path)).out.strip().split("\t")
    assert listed[4:] == ["active", "rate=600", "budget=500", "origin=https://app.example.com"]
