"""`warm --audit` publishes only takes that pass."""

from sayonce.listening.models import ModelError
from tests.support.catalogue import on_disk, published, said
from tests.support.gateway import SHARED, status

HELLO, HOLD, BYE = "Hello there.", "Please hold.", "Goodbye now."
MENU = {"hello": f"{HELLO} {HOLD}", "hold": HOLD, "bye": BYE}


async def test_a_bad_take_is_spoken_again_and_its_verdict_remembered(studio, played, sim):
    studio.script(HOLD, 3, 4, 0.5)
    dry = await studio.warm(MENU, "--audit", "--dry-run")
    assert (dry.code, "36 characters in 3 clips" in dry.out, sim.calls, studio.judged) == (0, True, [], [])
    done = await studio.warm(MENU, "--audit")
    assert (done.code, "Paid for: 60 characters in 5 clips." in done.out) == (0, True)
    assert await played(HOLD) == 0.5
    assert (await studio.warm(MENU, "--audit", "--check")).code == 0
    assert (set((await studio.verdicts()).values()), studio.judged) == ({"ok"}, [])


async def test_a_row_with_no_good_take_is_in_no_tier_and_is_not_paid_for_for_ever(
    studio, gateway, played, sim, store
):
    studio.script(HOLD, 3)
    await gateway.speak(HOLD, headers=SHARED)
    await gateway.settle()
    for paid in (2, 1, 0):
        said(sim)
        done = await studio.warm(MENU, "--audit")
        assert (done.code, done.err.count("No take of 'Please hold.' passes")) == (1, 2)
        assert said(sim).count(HOLD) == paid
    assert [row["id"] for row in await published(gateway)] == ["bye"]
    assert not any(studio.takes[0][0][4000:8000] in path.read_bytes() for path in store.rglob("*/*/*/*/*"))
    studio.script(HOLD, 0.5)
    assert await played(HOLD) == 0.5
    await studio.warm({"bye": BYE}, "--prune")
    assert not on_disk(store, "zebra")


async def test_a_purge_takes_the_record_of_rejected_takes(studio, gateway, store):
    studio.script(HOLD, 3)
    await studio.warm({"hold": HOLD}, "--audit")
    assert on_disk(store, "zebra")
    await gateway.admin("purge", text=HOLD)
    assert not on_disk(store, "zebra")


async def test_an_earlier_good_edition_stays(studio, gateway, played):
    await studio.warm({"hold": HOLD}, "--audit")
    studio.script(BYE, 3)
    assert (await studio.warm({"hold": BYE}, "--audit", "--prune")).code == 1
    for worse in (3, 1.5):
        studio.script(HOLD, worse)
        assert (await studio.warm({"hold": HOLD}, "--audit", "--retake", "hold")).code == 1
    assert [row["text"] for row in await published(gateway)] == [HOLD]
    assert (await played(HOLD), status(await gateway.speak(HOLD))) == (0, "hit edge")


async def test_rows_that_were_published_unheard_are_heard_and_mended(studio, played, sim):
    studio.script(HOLD, 3, 0.5)
    await studio.warm(MENU)
    assert (await played(HOLD), (await studio.warm(MENU, "--audit", "--check")).code) == (3, 1)
    said(sim)
    assert (await studio.warm({"hello": MENU["hello"]}, "--audit")).code == 0
    assert (await played(HOLD), said(sim)) == (0.5, [HOLD])


async def test_a_take_in_a_servers_memory_gives_way_to_the_one_that_passed(studio, played):
    studio.script(HOLD, 3, 0.5)
    assert await played(HOLD, format="wav_24000") == 3
    await studio.warm({"hold": HOLD}, "--audit")
    assert await played(HOLD, format="wav_24000") == 0.5


async def test_a_doubtful_take_gets_one_rival_and_the_better_is_published(studio, played, sim):
    studio.script(HOLD, 1.2, 1.7, 0)
    studio.script(BYE, 1.2, 0.5)
    done = await studio.warm({"hold": HOLD, "bye": BYE}, "--audit")
    assert (done.code, done.err.count("Published, but doubtful."), len(said(sim))) == (0, 1, 4)
    assert (await played(HOLD), await played(BYE)) == (1.2, 0.5)
    await studio.warm({"hold": HOLD, "bye": BYE}, "--audit")
    assert said(sim) == []


async def test_what_cannot_be_checked_is_not_published(studio, gateway, sim):
    for paid in ([HOLD], []):
        done = await studio.warm({"hold": HOLD}, "--audit", "--language", "xh")
        assert (done.code, "No method can read" in done.err, said(sim)) == (1, True, paid)
    assert await published(gateway) == []


async def test_nothing_is_paid_for_if_it_cannot_listen(studio, gateway, sim):
    def no_model(_):
        raise ModelError("Check the network.")

    assert "not --url" in (await studio.warm(MENU, "--audit", "--url", gateway.url)).err
    studio.before_judging = no_model
    done = await studio.warm(MENU, "--audit")
    assert (done.code, "Check the network." in done.err, sim.calls) == (1, True, [])
