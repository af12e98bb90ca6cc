"""`sayonce audit`: what it finds, what it remembers, and what it leaves behind."""

import asyncio
import os

import pytest

from sayonce import extras
from sayonce.judging import judge
from sayonce.listening.models import ModelError
from sayonce.store.blobs import StoreError
from sayonce.store.store import Store
from tests.origin.store.releases import opened, sha256
from tests.support.catalogue import on_disk, said
from tests.support.gateway import SHARED, VOICE

HELLO, HOLD, BYE = "Hello there.", "Please hold.", "Goodbye now."
MENU = {"hello": f"{HELLO} {HOLD}", "hold": HOLD, "bye": BYE}


def stored(store, text, pattern="*"):
    """The published files whose header has just this text."""
    files = (path for path in store.glob(f"v1/published/*/*/{pattern}") if "rows-" not in path.parent.name)
    return sorted(path for path in files if f'"text":"{text}"'.encode() in path.read_bytes())


async def test_each_row_gets_its_worst_clips_verdict(studio, gateway, sim):
    async def listed():
        return {
            row["id"]: row["verdict"] for row in (await gateway.admin("published", verdicts=True))["rows"]
        }

    studio.script(HOLD, 3)
    studio.script(BYE, 1.5)
    studio.script("Your parcel 25 has left the depot.", 2)
    await studio.warm(MENU | {"parcel": "Your parcel {n} has left the depot.", "thanks": "Thank you."})
    assert set((await listed()).values()) == {None}
    said(sim)
    code, lines = await studio.audit()
    assert (code, said(sim)) == (1, [])
    assert lines["hello"] == {
        "id": "hello",
        "text": MENU["hello"],
        "voice": VOICE,
        "pool": "published",
        "verdict": "bad",
        "heard": f"{HELLO} Please <i>zebra",
        "mos": 3.25,
        "method": "fake",
        "reason": "It scores 3.",
    }
    verdicts = {"hello": "bad", "hold": "bad", "bye": "doubtful", "parcel": "bad", "thanks": "ok"}
    assert {name: line["verdict"] for name, line in lines.items()} == verdicts == await listed()
    assert sorted(studio.judged) == [BYE, HELLO, HOLD, "Thank you.", "Your parcel", "has left the depot."]


async def test_a_second_run_hears_only_what_changed(studio, monkeypatch):
    await studio.warm(MENU)
    first = await studio.audit()
    assert (await studio.audit(), studio.judged) == (first, [])
    studio.script(BYE, 2)
    await studio.warm(MENU, "--retake", "bye")
    assert ((await studio.verdicts())["bye"], studio.judged) == ("bad", [BYE])
    monkeypatch.setattr(judge, "VERSION", "another")
    await studio.audit()
    assert len(studio.judged) == 3


async def test_a_run_that_breaks_off_keeps_its_progress(studio):
    def break_at_bye(text):
        if text == BYE:
            raise ModelError("The model is gone.")

    await studio.warm(MENU)
    studio.before_judging = break_at_bye
    assert "The model is gone." in (await studio.run("audit")).err
    studio.before_judging = lambda text: None
    assert (set((await studio.verdicts()).values()), studio.judged) == ({"ok"}, [BYE])


async def test_missing_or_damaged_audio_is_bad_and_a_retake_pays_only_for_a_clip(studio, store, sim):
    await studio.warm(MENU)
    await studio.audit()
    (rendition,), (clip,) = stored(store, BYE, "*.pcm_24000"), stored(store, HELLO)
    rendition.unlink()
    clip.write_bytes(clip.read_bytes()[:-2] + b"??")
    assert await studio.verdicts() == {"hello": "bad", "hold": "ok", "bye": "bad"}
    said(sim)
    assert set((await studio.verdicts("--retake")).values()) == {"ok"}
    assert said(sim) == [HELLO]


async def test_a_row_whose_record_is_damaged_is_not_passed_over(studio, store):
    await studio.warm({"bye": BYE})
    next(store.glob("v1/published/*/rows-*/*")).write_bytes(b"?")
    assert list((await studio.verdicts()).values()) == ["bad"]


async def test_heard_words_go_with_their_clip(studio, gateway, store, clock):
    async def audited():
        await studio.audit("--learned")
        assert on_disk(store, "zebra")

    studio.script(BYE, 2)
    for remove in (lambda: gateway.admin("purge", text=BYE), lambda: studio.warm({"hold": HOLD}, "--prune")):
        await studio.warm(MENU)
        await audited()
        await remove()
        assert not on_disk(store, "zebra")
    await gateway.origin.state.refresh()
    await gateway.speak(BYE, headers=SHARED)
    await gateway.settle()
    await audited()
    clock.ahead = 1e8
    await gateway.origin.store.sweep()
    assert not on_disk(store, "zebra")


async def test_a_clip_that_is_purged_while_it_is_judged_stays_purged(studio, gateway, store):
    loop = asyncio.get_running_loop()
    await studio.warm({"bye": BYE})
    studio.before_judging = lambda _: asyncio.run_coroutine_threadsafe(
        gateway.admin("purge", all=True), loop
    ).result()
    assert await studio.audit() == (0, {})
    assert not on_disk(store, BYE)


async def test_learned_clips_are_heard_on_request_and_private_ones_never(studio, gateway, store):
    await gateway.speak(HOLD, headers=SHARED)
    await gateway.speak(BYE, headers={"Sayonce-Store": "private", "Sayonce-Subject": "meera"})
    assert await gateway.stored("private")
    assert await studio.audit() == (0, {})
    _, lines = await studio.audit("--learned")
    assert [(line["text"], line["pool"]) for line in lines.values()] == [(HOLD, "learned")]
    # Hearing it is no use of it, so it is evicted as early as before.
    (path,) = store.glob("v1/learned/*/*/*")
    os.utime(path, (1, 1))
    await studio.audit("--learned")
    assert path.stat().st_mtime == 1


async def test_only_the_voice_and_the_tenant_asked_for(studio):
    await studio.warm({"hold": HOLD, "bye": {"text": BYE, "voice": "voice2"}})
    await studio.warm({"hello": HELLO}, "--tenant", "acme")
    assert await studio.verdicts("--voice", "voice2") == {"bye": "ok"}
    assert await studio.verdicts("--tenant", "acme") == {"hello": "ok"}
    mistyped = await studio.run("audit", "--voice", "vioce2")
    assert (mistyped.code, "'vioce2'" in mistyped.err) == (1, True)


async def test_a_store_of_the_first_release_is_audited_and_plays_as_before(studio, sim, tmp_path):
    async with opened("0.1.0.tar.gz", sim, tmp_path) as old:
        (tenant,) = (path.name for path in tmp_path.glob("store/v1/published/*"))
        verdicts = await studio.verdicts("--learned", "--tenant", tenant)
        assert (verdicts.pop("hello"), verdicts.pop("day"), set(verdicts.values())) == ("ok", "ok", {"ok"})
        for name, request in old.manifest["requests"].items():
            assert sha256((await old.ask(name)).content) == request["sha256"], name


async def test_progress_stays_out_of_the_lines(studio, monkeypatch):
    text = "नमस्कार.\u2028Hello."
    await studio.warm({"hello": text})
    monkeypatch.setattr("sayonce.cli.common._PROGRESS_SECONDS", 0)
    logged = await studio.run("audit", "--json")
    assert ("Listening: 1 of 1" in logged.err, "नमस्कार" in logged.out) == (True, True)
    monkeypatch.setenv("FORCE_COLOR", "1")  # Standard error then counts as a terminal.
    assert (await studio.audit())[1]["hello"]["text"] == text


async def test_a_store_that_refuses_writes_is_still_audited(studio, monkeypatch):
    async def refuse(*_):
        raise StoreError("It is read-only.")

    await studio.warm(MENU)
    monkeypatch.setattr(Store, "amend", refuse)
    done = await studio.run("audit")
    assert (done.code, "3 ok" in done.out, "not remembered. It is read-only." in done.err) == (0, True, True)


async def test_without_the_extra_both_commands_say_how_to_add_it(studio, sim, monkeypatch):
    monkeypatch.setattr(extras, "has_extra", lambda _: False)
    for command in (studio.run("audit", "--retake"), studio.warm(MENU, "--audit")):
        with pytest.raises(extras.MissingExtra, match=r"pip install '\.\[listen\]'"):
            await command
    assert not sim.calls
