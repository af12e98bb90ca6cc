"""What memory keeps while a purge runs, and whose clips `forget` takes from it."""

import asyncio

import pytest

from sayonce.admin.purges import _by_words
from sayonce.cache.memory_tier import MAX_SUBJECTS
from tests.support.gateway import status

BUSY, NAMED = "We are busy.", "Hello Asha, welcome back."
LONG = "We are busy, " + "and the line is long, " * 60 + "so please hold."


def of(subject):
    return {"Sayonce-Subject": subject}


async def heard(gateway, text, **options):
    result = status(await gateway.speak(text, **options))
    await gateway.settle()
    return result


def purging(gateway, words):
    return gateway.origin.purger.purging(
        "default", _by_words(gateway.origin.state.current.keys("default"), words)
    )


@pytest.mark.parametrize("text", [BUSY, LONG], ids=["short", "long"])
async def test_a_clip_made_during_an_unrelated_purge_is_kept(gateway, text):
    async with purging(gateway, "parcel"):
        results = [await heard(gateway, text) for _ in range(3)]
    assert [*results, await heard(gateway, text)] == ["miss", *["hit memory"] * 3]


@pytest.mark.parametrize("text", [BUSY, LONG], ids=["short", "long"])
async def test_a_clip_that_the_running_purge_names_is_not_kept(gateway, text):
    async with purging(gateway, "busy"):
        await gateway.admin("purge", containing="parcel")
        assert [await heard(gateway, text) for _ in range(2)] == ["miss", "miss"]
    assert await gateway.is_empty()


async def test_a_purge_that_has_ended_keeps_nothing_out_while_another_runs(gateway):
    await gateway.admin("purge", all=True)
    async with purging(gateway, "parcel"):
        assert [await heard(gateway, BUSY) for _ in range(2)] == ["miss", "hit memory"]


async def test_a_long_clip_is_a_hit_before_the_sweep_reaches_it(gateway, monkeypatch):
    await heard(gateway, LONG)
    monkeypatch.setattr(gateway.origin.tiers.memory, "_start_sweep", lambda tenant: None)
    async with purging(gateway, "parcel"):
        assert await heard(gateway, LONG) == "hit memory"
    async with purging(gateway, "busy"):
        assert await heard(gateway, LONG) == "miss"


async def test_forget_takes_only_that_subjects_clips_from_memory(gateway):
    await heard(gateway, BUSY, headers=of("bob"))
    await heard(gateway, NAMED, headers=of("asha"))
    await heard(gateway, "Please hold.")
    assert (await gateway.admin("forget", subject="nobody"))["memory"] == 0
    assert (await gateway.admin("forget", subject="asha"))["memory"] == 1
    results = [await heard(gateway, text) for text in (BUSY, "Please hold.", NAMED)]
    assert results == ["hit memory", "hit memory", "miss"]


@pytest.mark.parametrize("text", [BUSY, NAMED])
@pytest.mark.parametrize("subject", ["first", "second"])
async def test_forget_reaches_a_clip_that_the_subject_made_or_hit(gateway, text, subject):
    for each in ("first", "second", "third"):
        await heard(gateway, text, headers=of(each))
    assert (await gateway.admin("forget", subject=subject))["memory"] == 1
    assert await heard(gateway, text) == "miss"


@pytest.mark.parametrize("is_running", [True, False])
async def test_forget_reaches_a_subject_who_joined_anothers_synthesis(gateway, sim, is_running):
    hold = sim.hold(after_chunks=1)
    async with gateway.stream(NAMED) as first, gateway.stream(NAMED, headers=of("asha")) as second:
        if is_running:
            await gateway.admin("forget", subject="asha")
        hold.release()
        await asyncio.gather(first.aread(), second.aread())
    await gateway.settle()
    if not is_running:
        assert (await gateway.admin("forget", subject="asha"))["memory"] == 1
    assert await gateway.is_empty()


async def test_a_clip_remembers_only_its_latest_subjects(gateway):
    for number in range(MAX_SUBJECTS + 1):
        await gateway.speak(NAMED, headers=of(f"caller{number}"))
    await gateway.settle()
    assert [(await gateway.admin("forget", subject=f"caller{n}"))["memory"] for n in (0, 1)] == [0, 1]
