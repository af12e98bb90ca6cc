"""The realtime socket, with real speech and Whisper tiny."""

import asyncio
import base64
import tracemalloc
from dataclasses import replace

import openai
import psutil
import pytest

from sayonce.audio.encode import Encoder
from sayonce.transcription.transcriber import Kind
from sayonce.transcription.turns import MAX_TURN_CHARACTERS, Turns
from sayonce_edge.model.formats import format_named
from tests.support.gateway import bearer, key_for
from tests.support.transcription import COMPLETED, WORDS, plain, session, silence, speech

pytestmark = [pytest.mark.asyncio(loop_scope="session"), pytest.mark.xdist_group("transcription")]

ENGLISH = {"language": "en"}


def names(events):
    return list(dict.fromkeys(each["type"].rpartition(".")[2] for each in events))


def socket_worker(site):
    [process] = site.origin.transcriber._processes[Kind.SOCKET]
    return psutil.Process(process._pool._idle[0][0].pid)


async def test_the_sdks_client_has_turns_found_for_it(site):
    async with (
        openai.AsyncOpenAI(base_url=f"{site.url}/v1", api_key=key_for()) as client,
        client.realtime.connect(extra_query={"intent": "transcription"}) as connection,
    ):
        given = {"transcription": {"model": "gpt-4o-transcribe", **ENGLISH}}
        await connection.session.update(session={"type": "transcription", "audio": {"input": given}})
        events = [await connection.recv(), await connection.recv()]
        for _ in range(2):
            audio = base64.b64encode(silence(1) + speech() + silence(1)).decode()
            await connection.input_audio_buffer.append(audio=audio)
            while events.append(await connection.recv()) or events[-1].type not in (COMPLETED, "error"):
                pass
    events = [type(each).model_validate(each.to_dict()).to_dict() for each in events]
    first, second = (each for each in events if each["type"] == COMPLETED)
    assert WORDS in plain(first["transcript"])
    turn = {
        each["type"].rpartition(".")[2]: each for each in events if each.get("item_id") == second["item_id"]
    }
    assert set(turn) == {"speech_started", "delta", "speech_stopped", "committed", "completed"}
    assert 5900 < turn["speech_started"]["audio_start_ms"] < 6600
    assert 8300 < turn["speech_stopped"]["audio_end_ms"] < 9600
    assert turn["committed"]["previous_item_id"] == first["item_id"]


async def test_without_turn_detection_a_turn_lasts_until_its_commit(site):
    async with session(site.url) as live:
        updated = await live.update(turn_detection=None, transcription=ENGLISH)
        assert updated["session"]["audio"]["input"]["turn_detection"] is None
        await live.append(speech() + silence(1) + speech(), size=4801)
        events = await live.commit()
    assert names(events) == ["delta", "committed", "completed"]
    assert "".join(each.get("delta", "") for each in events) == events[-1]["transcript"]
    assert plain(events[-1]["transcript"]).count(WORDS) == 2


async def test_phone_audio_and_a_commit_in_the_middle_of_a_detected_turn(site):
    encoder = Encoder(format_named("ulaw_8000"), 16_000)
    async with session(site.url) as live:
        await live.update(format={"type": "audio/pcmu"}, transcription=ENGLISH)
        await live.append(encoder.feed(speech(16_000)) + encoder.finish())
        events = await live.commit()
        assert WORDS in plain(events[-1]["transcript"])
        assert (await live.update())["type"] == "session.updated"  # And no second, empty turn came first.


async def test_cleared_audio_is_forgotten_and_an_empty_commit_is_no_error(site):
    async with session(site.url) as live:
        await live.update(turn_detection=None, transcription=ENGLISH)
        await live.append(speech()[:48_000])
        await live.send("input_audio_buffer.clear")
        await live.until("input_audio_buffer.cleared")
        assert (await live.commit())[-1]["transcript"] == ""


async def test_a_bad_message_gets_an_error_and_changes_nothing(site):
    def update(**given):
        return {"kind": "session.update", "session": {"audio": {"input": given}}}

    mistakes = {
        "`type` must be": {"kind": "response.create"},
        "`audio` must be base64": {"kind": "input_audio_buffer.append", "audio": "no!"},
        "`session.type`": {"kind": "session.update", "session": {"type": "realtime"}},
        "`session` must be an object": {"kind": "session.update", "session": [1]},
        "format.type": update(format={"type": "audio/mp3"}),
        "format.rate": update(format={"rate": 1}),
        "turn_detection": update(turn_detection=False),
        "does not know that language": update(transcription={"language": "xx"}, turn_detection=None),
    }
    async with session(site.url) as live:
        before = await live.update()
        for expected, message in mistakes.items():
            await live.send(**message, event_id="mine")
            error = (await live.event())["error"]
            assert expected in error["message"]
            assert (error["type"], error["event_id"]) == ("invalid_request_error", "mine")
        await live.socket.send("{")
        assert (await live.event())["error"]["code"] == "invalid_json"
        assert (await live.update())["session"] == before["session"]


async def test_each_turn_counts_towards_the_keys_rate(site):
    async with session(site.url, bearer(id="slow", rate=2)) as live:
        await live.commit()
        await live.send("input_audio_buffer.commit")
        assert (await live.event())["error"]["type"] == "rate_limit_error"
        assert await live.closing() == (1008, "rate_limited")


async def test_revoking_a_key_ends_its_socket(site):
    async with session(site.url, bearer(id="revoked")) as live:
        await site.origin.state.update(lambda state: replace(state, revoked=frozenset({"revoked"})))
        await live.append(silence(0.1))
        assert (await live.event())["error"]["type"] == "authentication_error"
        assert await live.closing() == (1008, "unauthorized")


async def test_a_sender_faster_than_the_recogniser_is_held_back_in_level_memory(site):
    """Five minutes are 14 MB. `loadtest.bench` sends an hour."""
    async with session(site.url) as live:
        await live.commit()
        tracemalloc.start()
        try:
            for _ in range(300):
                await live.append(silence(1))
                await asyncio.sleep(0)
            events = await live.commit()
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert (events[-1]["transcript"], round(events[-1]["usage"]["seconds"])) == ("", 300)
    assert peak < 9 * 2**20


async def test_a_turn_that_is_never_committed_is_cut():
    answer = {"heard": [("words", " " + "a" * 999)] * 50, "now": 1}
    events = list(Turns().heard(answer, detects=False, commits=True))
    lengths = [len(each["transcript"]) for each in events if each["type"] == COMPLETED]
    assert len(lengths) == 3
    assert max(lengths) < MAX_TURN_CHARACTERS + 1000


async def test_a_crash_fails_the_turn_and_the_next_socket_gets_a_new_process(site):
    async with session(site.url) as live:
        await live.commit()
        socket_worker(site).kill()
        await live.append(silence(0.1))
        assert names([await live.event()]) == ["failed"]
        assert await live.closing() == (1011, "unavailable")
    async with session(site.url) as live:
        assert names(await live.commit()) == ["committed", "completed"]
