"""`audit --retake` keeps the best take, gets it into every tier, and knows when to stop paying."""

import asyncio
import json
from dataclasses import replace

import pytest

from loadtest.simulator import Fault
from sayonce.auditing.spreading import Spreading
from sayonce.library.entries import entry_addresses
from sayonce_edge.errors import Cause, Refusal
from tests.support.catalogue import on_disk, published, said
from tests.support.gateway import SHARED, VOICE, status

HELLO, HOLD, BYE = "Hello there.", "Please hold.", "Goodbye now."
MENU = {"hello": f"{HELLO} {HOLD}", "hold": HOLD, "bye": BYE}


async def test_every_tier_and_every_row_plays_the_new_take(studio, gateway, played, sim, store):
    async def heard():
        await gateway.origin.state.refresh()
        asked = [(HOLD, "pcm_24000"), (HOLD, "ulaw_8000"), (HOLD, "wav_16000"), (MENU["hello"], "ulaw_8000")]
        replies = [(await gateway.speak(text, format=name)).content for text, name in asked]
        by_url = await gateway.client.get("/v1/speech.mp3", params={"text": HOLD, "voice": VOICE})
        return [*replies, by_url.headers["etag"]]

    studio.script(HOLD, 3, 4, 0.5)
    await gateway.speak(HOLD, headers=SHARED)
    await gateway.settle()
    await studio.warm(MENU, "--format", "ulaw_8000", "--format", "mp3_44100_128")
    before, _ = await heard(), said(sim)
    done = await studio.run("audit", "--retake")
    assert "To pay for: 12 characters in 1 clip." in done.out
    assert "Paid for: 24 characters in 2 clips." in done.out
    assert (done.code, said(sim)) == (0, [HOLD, HOLD])
    assert all(old != new for old, new in zip(before, await heard(), strict=True))
    assert (await played(HOLD), said(sim)) == (0.5, [])
    assert not any(before[0][4000:8000] in path.read_bytes() for path in store.rglob("*") if path.is_file())
    assert (set((await studio.verdicts()).values()), studio.judged) == ({"ok"}, [])
    assert (await studio.warm(MENU, "--check")).code == 0


async def test_the_best_take_stays_and_the_takes_are_bounded_over_runs(studio, played, sim):
    studio.script(HOLD, 3, 5, 2.5, 4, 6, 7, 0)
    await studio.warm(MENU)
    for paid in (3, 2, 0):
        said(sim)
        assert (await studio.verdicts("--retake"))["hold"] == "bad"
        assert (said(sim), await played(HOLD)) == ([HOLD] * paid, 2.5)
    assert "no more will be paid for" in (await studio.run("audit")).out
    assert (await studio.warm(MENU, "--audit", "--retake", "hold")).code == 0
    assert await played(HOLD) == 0


async def test_an_engine_that_repeats_itself_is_soon_left_alone(studio, sim):
    studio.script(HOLD, 3)
    await studio.warm(MENU)
    for paid in (2, 1, 0):
        said(sim)
        await studio.audit("--retake")
        assert said(sim) == [HOLD] * paid


async def test_a_row_is_retaken_with_its_own_settings_and_the_next_seed(studio, played, sim, tmp_path):
    body = {"seed": 7, "voice_settings": {"stability": 0.25}}
    (tmp_path / "like.json").write_text(json.dumps({"path": f"/v1/text-to-speech/{VOICE}", "body": body}))
    studio.script(HOLD, 3, 4, 0.5)
    await studio.warm({"hold": HOLD}, "--like", "like.json")
    assert await studio.verdicts("--retake") == {"hold": "ok"}
    sent = [(call.body["seed"], call.body["voice_settings"]["stability"]) for call in sim.calls]
    assert (sent, await played(HOLD, **body)) == ([(7, 0.25), (8, 0.25), (9, 0.25)], 0.5)


async def test_a_row_of_an_earlier_release_is_retaken_only_if_its_settings_are_known(
    studio, gateway, sim, tmp_path
):
    def without_request(record):
        return replace(record, meta={name: each for name, each in record.meta.items() if name != "request"})

    (tmp_path / "like.json").write_text('{"voice_id": "voice1", "model_id": "eleven_flash_v2_5"}')
    studio.script(HOLD, 3, 0)
    studio.script(BYE, 3, 0)
    await studio.warm({"hold": HOLD})
    await studio.warm({"bye": BYE}, "--like", "like.json")
    for address in await entry_addresses(gateway.origin.store, "default"):
        await gateway.origin.store.amend(address, without_request)
    said(sim)
    done = await studio.run("audit", "--retake")
    assert (done.code, said(sim), "'bye' in 'voice1' was not retaken" in done.err) == (1, [HOLD], True)
    assert (await studio.warm({"bye": BYE}, "--like", "like.json", "--audit")).code == 0


async def test_a_templates_fixed_parts_share_one_new_take(studio, played, sim):
    example = "Your parcel 25 has left the depot."
    studio.script(example, 3, 0.5)
    await studio.warm({"parcel": "Your parcel {n} has left the depot."})
    said(sim)
    assert (await studio.verdicts("--retake"), said(sim)) == ({"parcel": "ok"}, [example])
    assert (await played("Your parcel 7 has left the depot."), said(sim)) == (0.5, ["7"])


async def test_an_engine_that_fails_loses_nothing(studio, played, sim):
    studio.script(HOLD, 4, 3, Refusal(Cause.ENGINE_FAILED, "It broke."), 0)
    await studio.warm({"hold": HOLD})
    sim.fail(Fault.UNAUTHORIZED)
    stopped = await studio.run("audit", "--retake")
    assert (stopped.code, "Stopped early" in stopped.err, await played(HOLD)) == (1, True, 4)
    studio.script(HOLD, 3, Refusal(Cause.ENGINE_FAILED, "It broke."))
    broken = await studio.run("audit", "--retake")
    assert (broken.code, "It broke." in broken.err, await played(HOLD)) == (1, True, 3)


async def test_a_run_that_breaks_off_still_says_what_it_paid(studio, capsys):
    def break_off(_):
        if len(studio.takes) > 1:
            raise RuntimeError("Broken off.")

    studio.script(HOLD, 3, 0.5)
    await studio.warm({"hold": HOLD})
    studio.before_judging = break_off
    with pytest.raises(ExceptionGroup):
        await studio.run("audit", "--retake")
    assert "Paid for: 12 characters in 1 clip." in capsys.readouterr().out


async def test_a_retake_that_is_killed_is_finished_for_nothing(studio, played, sim, monkeypatch):
    async def killed(_):
        raise Refusal(Cause.UNAVAILABLE, "Killed.")

    studio.script(HOLD, 3, 0.5)
    await studio.warm({"hold": HOLD})
    assert await played(HOLD) == 3
    with monkeypatch.context() as patch:
        patch.setattr(Spreading, "finish", killed)
        await studio.run("audit", "--retake")
    assert (await played(HOLD), await studio.verdicts()) == (3, {"hold": "bad"})
    said(sim)
    assert await studio.verdicts("--retake") == {"hold": "ok"}
    assert (await played(HOLD), said(sim)) == (0.5, [])


async def test_a_row_that_is_purged_during_its_retake_does_not_come_back(studio, gateway, store):
    def purge(_):
        asyncio.run_coroutine_threadsafe(gateway.admin("purge", text=HOLD), loop).result()

    loop = asyncio.get_running_loop()
    studio.script(HOLD, 3, 0)
    await studio.warm({"hold": HOLD})
    await studio.audit()
    studio.before_judging = purge
    await studio.audit("--retake")
    assert (await published(gateway), on_disk(store, HOLD)) == ([], False)


async def test_a_learned_clip_is_replaced_or_else_removed(studio, gateway, played):
    studio.script(HOLD, 3, 0.5)
    studio.script(BYE, 3, 0.5)
    await gateway.speak(HOLD, headers=SHARED)
    await gateway.speak(BYE, headers=SHARED, voice_settings={"stability": 0.25})
    await gateway.settle()
    assert list((await studio.verdicts("--learned", "--retake")).values()) == ["ok"]
    assert (len(await gateway.stored()), await gateway.stored("published")) == (1, [])
    assert await played(HOLD) == 0.5
    assert status(await gateway.speak(BYE, voice_settings={"stability": 0.25})) == "miss"


async def test_it_all_works_on_s3(studio, configure, start, minio):
    url = minio.fresh_bucket()
    configure(url)
    studio.script(HOLD, 3, 0.5)
    await studio.warm(MENU)
    assert await studio.verdicts() == {"hello": "bad", "hold": "bad", "bye": "ok"}
    assert (set((await studio.verdicts("--retake")).values()), studio.judged) == ({"ok"}, [HOLD])
    async with start(store={"url": url}) as gateway:
        assert studio.badness_of((await gateway.speak(HOLD)).content) == 0.5
