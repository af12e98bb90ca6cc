"""Warming pays for each sentence once, and what it publishes is what a client asks for."""

import asyncio

import pytest

from loadtest.simulator import Fault, audio_for
from sayonce.cli.common import CommandError
from sayonce.fills import engine_queue
from sayonce.publishing import publisher, warming
from sayonce.store.blobs import StoreError
from sayonce_edge.state.published import filter_name
from tests.support.catalogue import published, said, survey, warm
from tests.support.gateway import SHARED, VOICE, bearer, status, until

HELLO, HOLD, BYE = "Hello there.", "Please hold.", "Call 1800 123 4567."
MENU = {"hello": f"{HELLO} {HOLD}", "hold": HOLD, "bye": BYE}
MANY = {f"row-{number}": f"Press {number} now." for number in range(40)}
NOISE = "घ्झठ्ळ ञ्खझ्ढ ङठ्फझ ढ्ञळ्घ."


async def test_it_pays_what_it_foretold_and_then_only_for_changes(gateway, sim):
    foretold = await survey(gateway, MENU)
    assert await gateway.is_empty()
    assert await warm(gateway, MENU)
    assert foretold.characters == sim.characters
    assert said(sim) == sorted([HELLO, HOLD, BYE])
    assert (await survey(gateway, MENU)).published == 3
    assert await warm(gateway, MENU | {"hold": f"{HOLD} Thank you."}, formats=["pcm_24000", "ulaw_8000"])
    assert said(sim) == ["Thank you."]

    response = await gateway.speak(BYE)
    assert (status(response), response.content) == ("hit published", audio_for(BYE, VOICE))
    assert status(await gateway.speak(MENU["hello"], format="ulaw_8000")) == "hit published"
    assert status(await gateway.speak(f"{BYE} {HELLO}", format="wav_8000")).startswith("hit")
    assert not sim.calls


async def test_clips_in_memory_or_learned_are_promoted_for_nothing(start, sim):
    async with start() as earlier:
        await earlier.speak(HELLO, headers=SHARED)
    async with start() as gateway:
        await gateway.speak(HOLD)
        said(sim)
        assert (await survey(gateway, MENU)).characters == len(BYE)
        await warm(gateway, MENU)
        assert said(sim) == [BYE]


async def test_a_bad_row_is_named_and_a_second_run_resumes(gateway, sim, capsys):
    sim.fail(Fault.SILENCE, text=BYE)
    assert not await warm(gateway, MENU | {"odd": "Dear {name."})
    errors = capsys.readouterr().err
    assert "line 3: The engine's audio was silent" in errors
    assert "line 4: The { at character 6 has no partner" in errors
    assert status(await gateway.speak(HOLD)) == "hit published"
    said(sim)
    assert await warm(gateway, MENU)
    assert said(sim) == [BYE]


@pytest.mark.parametrize(
    ("fault", "cause"), [(Fault.UNAUTHORIZED, "API key"), (Fault.SERVER_ERROR, "rested")]
)
async def test_a_fault_that_every_row_would_meet_stops_the_run(gateway, sim, monkeypatch, fault, cause):
    monkeypatch.setattr(engine_queue, "RETRY_DELAYS", ())
    sim.fail(fault, 1000)
    with pytest.raises(CommandError, match=f"Stopped early.*{cause}"):
        await warm(gateway, MANY)
    assert len(sim.calls) < 10


async def test_it_neither_fills_the_queue_nor_times_out_behind_itself(start, sim, monkeypatch):
    monkeypatch.setattr(warming, "BATCH_SECONDS", 0)
    engines, hold = {"eleven": {"concurrency": 2, "queue": 0}}, sim.hold("Press 0 now.")
    async with start(
        engines=engines, voices={"hasty": {"engine": "eleven", "voice": "v2", "first_audio_timeout": 0.001}}
    ) as gateway:
        running = asyncio.create_task(warm(gateway, MANY, voice="hasty"))
        await hold.reached()
        assert status(await gateway.speak(HELLO)) == "miss"
        hold.release()
        assert await running
    assert len(sim.calls) == len(MANY) + 1


async def test_it_waits_when_the_provider_says_to_slow_down(gateway, sim, monkeypatch):
    monkeypatch.setattr(engine_queue, "RETRY_DELAYS", ())
    monkeypatch.setattr(publisher, "BUSY_DELAYS", (0, 0, 0))
    sim.fail(Fault.RATE_LIMITED, 3)
    assert await warm(gateway, MENU)


async def test_a_write_that_fails_is_tried_again_without_paying_again(gateway, sim, monkeypatch):
    put, failures = gateway.origin.store.put, [StoreError("Busy.")] * 2

    async def unsteady(address, record):
        if failures:
            raise failures.pop()
        await put(address, record)

    monkeypatch.setattr(gateway.origin.store, "put", unsteady)
    assert await warm(gateway, {"hold": HOLD})
    assert (status(await gateway.speak(HOLD)), said(sim)) == ("hit published", [HOLD])


async def test_a_row_that_a_purge_interrupts_is_done_again(gateway, sim):
    hold = sim.hold()
    running = asyncio.create_task(warm(gateway, {"hold": HOLD}))
    await hold.reached()
    await gateway.admin("purge", text=HELLO)
    hold.release()
    assert await running
    assert status(await gateway.speak(HOLD)) == "hit published"


async def test_published_text_passes_the_gate_at_the_edge_and_the_origin(start):
    async with start(defaults={"gate": "refuse"}) as gateway:
        assert (await gateway.speak(NOISE)).status_code == 422
        assert await warm(gateway, {"name": NOISE})
        assert status(await gateway.speak(NOISE, format="wav_8000")).startswith("hit")
        (explained,) = await gateway.admin("explain", texts=[NOISE.replace(".", "?")], voice=VOICE)
        assert explained["clips"][0]["class"] == "once"


@pytest.mark.parametrize("rules", [{"reuse": "clause", "splice_numbers": True}, {"reuse": "whole"}])
async def test_a_prompt_is_one_take_however_its_voice_cuts(start, sim, rules):
    text = "If you are calling about an order, press 12 on your keypad."
    async with start(defaults=rules) as gateway:
        await warm(gateway, {"menu": text})
        assert status(await gateway.speak(text, format="wav_8000")).startswith("hit")
    assert said(sim) == [text]


async def test_a_voice_can_be_warmed_while_it_is_only_observed(start):
    async with start(defaults={"mode": "observe"}) as gateway:
        assert await warm(gateway, MENU)
    async with start() as gateway:
        assert status(await gateway.speak(HOLD)) == "hit published"


async def test_the_pieces_between_abbreviations_can_be_published(gateway, sim):
    await warm(gateway, {"fee": "नमस्कार. आपली शिल्लक रु. ५०० आहे."}, pieces=True)
    for piece in ("आपली शिल्लक रु.", "५०० आहे."):
        assert status(await gateway.speak(piece)) == "hit published"
    assert len(sim.calls) == 4


SETTINGS = {"model_id": "eleven_v3", "voice_settings": {"stability": 0.4, "speed": 0.9}, "seed": 7}
ELEVEN = f"/v1/text-to-speech/{VOICE}"
TIMED = f"{ELEVEN}/stream/with-timestamps?output_format=pcm_16000"
OPENAI = {"model": "tts-1", "voice": VOICE, "response_format": "pcm", "speed": 1.1}
SARVAM = {"speaker": VOICE, "target_language_code": "en-IN", "speech_sample_rate": 8000}
NATIVE = {"voice": VOICE, "format": "ulaw_8000", "timestamps": True}


@pytest.mark.parametrize(
    ("like", "path", "body"),
    [
        ({"url": f"https://x.test/tts{TIMED}", "body": {"text": "A", **SETTINGS}}, TIMED, SETTINGS),
        (
            {"voice_id": VOICE, "output_format": "pcm_8000", **SETTINGS},
            f"{ELEVEN}?output_format=pcm_8000",
            SETTINGS,
        ),
        ({"input": "A", **OPENAI}, "/v1/audio/speech", OPENAI),
        (SARVAM, "/text-to-speech", SARVAM),
        (NATIVE, "/v1/speech", NATIVE),
    ],
    ids=["url", "elevenlabs", "openai", "sarvam", "native"],
)
async def test_like_warms_the_key_that_the_client_asks_for(gateway, like, path, body):
    assert await warm(gateway, MENU, voice=None, formats=None, like=like)
    text = {"input" if body is OPENAI else "text": MENU["hello"]}
    assert status(await gateway.client.post(path, json=body | text)) == "hit published"


async def test_commands_that_run_at_once_lose_none_of_each_others_rows(start, monkeypatch):
    async with start() as first, start() as second:
        swap, listed, overtaken = first.origin.store.blobs.swap, asyncio.Event(), asyncio.Event()

        async def late_swap(name, data, version):
            if name == filter_name("default"):
                listed.set()
                await overtaken.wait()
            return await swap(name, data, version)

        monkeypatch.setattr(first.origin.store.blobs, "swap", late_swap)
        slow = asyncio.create_task(warm(first, {"hold": HOLD}))
        await listed.wait()
        await warm(second, {"bye": BYE})
        overtaken.set()
        await slow
        assert [status(await first.speak(text)) for text in (HOLD, BYE)] == ["hit published"] * 2


@pytest.mark.parametrize("lost", [["edge"], ["published/default"], ["edge", "published/default"]])
async def test_a_lost_index_is_rebuilt(start, store, lost):
    async with start() as gateway:
        await warm(gateway, MENU)
    for name in lost:
        (store / "v1/state" / name).unlink()
    async with start() as gateway:
        assert status(await gateway.speak(HOLD)) == "hit published"


async def test_a_damaged_object_fails_the_survey_and_is_replaced(gateway, sim, store):
    await warm(gateway, {"hold": HOLD})
    (rendition,) = store.rglob("*.pcm_24000")
    rendition.write_bytes(rendition.read_bytes()[:-2])
    assert len((await survey(gateway, {"hold": HOLD})).wanting) == 1
    await warm(gateway, {"hold": HOLD})
    assert (status(await gateway.speak(HOLD)), len(sim.calls)) == ("hit published", 1)


async def test_the_listing_pages_and_tenants_are_apart(start):
    async with start(server={"auth": "keys"}) as gateway:
        admin = bearer("admin")
        await warm(gateway, MANY, headers=admin)
        ids, after = [], ""
        while after is not None:
            page = await gateway.admin("published", admin, after=after, limit=7)
            ids, after = ids + [row["id"] for row in page["rows"]], page["next"]
        assert sorted(ids) == sorted(MANY)
        assert (await gateway.admin("published", bearer("admin", "other")))["rows"] == []
        refused = await gateway.client.post("/v1/admin/warm", json={}, headers=bearer("server"))
        assert refused.status_code == 403


async def test_another_origin_serves_it_once_the_edition_arrives(start):
    async with start(store={"refresh_seconds": 0.02}) as server, start() as command:
        await warm(command, MENU)
        await until(lambda: server.origin.state.current.tenant("default").published)
        assert status(await server.speak(HOLD)) == "hit published"
        assert {row["id"]: row["formats"] for row in await published(server)} == {
            name: ["pcm_24000"] for name in MENU
        }
