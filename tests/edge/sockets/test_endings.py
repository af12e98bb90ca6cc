"""Faults, interruptions and bounds. The `gateway` fixture checks that no fill or slot outlives a test."""

import asyncio
import gc
import re
import resource
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

import pytest
import uvicorn

from loadtest.simulator.script import Fault
from loadtest.simulator.speech import audio_for
from sayonce.serving import asgi
from sayonce_edge.model.rendition import Reply
from sayonce_edge.sockets import session
from sayonce_edge.sockets.context import MAX_CONTEXTS, SocketContext
from tests.support.gateway import SHARED, VOICE, until
from tests.support.sockets import DIALOGUE, MULTI, SINGLE, says, socket_to, streamed

ONE, TWO = "Welcome to the bank.", "How can I help you today?"


def sentences(name, count):
    return [
        f"Caller {name} hears part {chr(65 + index % 26) * (2 + index // 26)} now." for index in range(count)
    ]


def running_tasks(source="sayonce|uvicorn"):
    frames = ((task, task.get_stack(limit=1)) for task in asyncio.all_tasks())
    return {task for task, stack in frames if stack and re.search(source, stack[0].f_code.co_filename)}


@asynccontextmanager
async def nothing_left(gateway):
    await streamed(gateway.url, "Ready.")
    before = running_tasks()
    yield
    await until(lambda: running_tasks() <= before)
    turns = gateway.origin.queues["eleven"].admission
    assert not (turns.running or turns.waiting or gateway.origin.clip_source.fills)
    gc.collect()
    assert not [
        each for each in gc.get_objects() if type(each) in (session.SocketSession, SocketContext, Reply)
    ]


@pytest.fixture
async def narrow(start):
    async with start(engines={"eleven": {"concurrency": 1}}) as started:
        yield started


async def queue_behind(hold, client, context):
    """Leaves one sentence at the engine, and more in the context."""
    first, *rest = sentences(context, 10)
    await client.send(context_id=context, text=first)
    await hold.reached()
    await client.send(context_id=context, text=" ".join(rest))


@pytest.mark.parametrize("fault", [Fault.CUT, Fault.EARLY_END, Fault.INVALID])
async def test_a_broken_clip_is_an_error_after_the_audio_before_it(gateway, sim, fault):
    sim.fail(fault, text=TWO)
    async with socket_to(gateway.url, SINGLE) as client:
        await client.send(text=ONE)
        await client.until(lambda: client.heard().text)
        await client.send(text=TWO)
        code = await client.closed()
    heard = client.heard()
    assert heard.audio.startswith(audio_for(ONE, VOICE))
    assert (heard.text, heard.is_final, heard.messages[-1]["code"]) == (f"{ONE} ", False, code)
    assert code == (1008 if fault is Fault.INVALID else 1011)


async def test_a_broken_context_speaks_no_more_and_spares_the_others(gateway, sim):
    sim.fail(Fault.CUT, text=ONE)
    async with socket_to(gateway.url, MULTI) as client:
        await client.send(context_id="a", text=ONE)
        assert (await client.ended("a")).error == "engine_failed"
        await client.turn("a", "Nobody hears this.")
        await client.turn("b", TWO)
        await client.send(close_socket=True)
        assert await client.closed() == 1000
    assert [each["error"] for each in client.heard("a").messages] == ["engine_failed"]
    assert client.heard("b").is_final
    assert [call.text for call in sim.calls] == [ONE, TWO]


async def test_a_closed_socket_drops_its_queued_clips(narrow, sim):
    hold = sim.hold()
    async with socket_to(narrow.url, MULTI) as client:
        await queue_behind(hold, client, "a")
    await until(lambda: not running_tasks("sayonce_edge/sockets"))
    hold.release()
    await narrow.settle()
    assert len(sim.calls) == 1


@pytest.mark.parametrize(
    "ending", [["close_context"], ["flush", "close_context"], ["flush", "close_context", "close_context"]]
)
async def test_a_close_drops_nothing_however_earlier_turns_ended(narrow, sim, ending):
    async with socket_to(narrow.url, MULTI) as client:
        await client.turn("earlier")
        hold = sim.hold()
        await queue_behind(hold, client, "a")
        for control in ending:
            await client.send(context_id="a", **{control: True})
        await client.turn("later")
        await client.ended("later")
        hold.release()
        assert (await client.ended("a")).text.split() == " ".join(sentences("a", 10)).split()


async def test_a_bad_message_spares_the_sentences_before_it(gateway, sim):
    hold = sim.hold()
    async with socket_to(gateway.url, MULTI) as client:
        await client.send(context_id="a", text=ONE)
        await client.send(context_id="a", text=TWO, voice_settings={"speed": 2})
        await client.turn("later")
        await client.ended("later")
        hold.release()
        heard = await client.ended("a")
    assert (heard.audio, heard.error, heard.is_final) == (audio_for(ONE, VOICE), "invalid_request", False)


async def test_a_stop_lets_the_turn_in_progress_finish(start, sim):
    stop, urls = asyncio.Event(), asyncio.Queue()

    async def serve():
        async with start(server={"drain_seconds": 60}) as gateway:
            urls.put_nowait(gateway.url)
            await stop.wait()

    serving, hold = asyncio.create_task(serve()), sim.hold()
    url = await urls.get()
    async with socket_to(url, MULTI) as client, socket_to(url, DIALOGUE) as idle:
        await idle.send(context_id="keep-alive", voices=[VOICE])
        await client.send(context_id="a", text=ONE)
        await hold.reached()
        stop.set()
        assert await idle.closed() == 1012
        await client.send(context_id="a", text=TWO, close_context=True)
        hold.release()
        assert await client.closed() == 1012
    await serving
    heard = client.heard("a")
    assert (heard.text, heard.is_final) == (f"{ONE} {TWO} ", True)
    assert says(heard.audio, ONE, TWO)


async def test_a_turn_that_outlasts_the_drain_gets_no_final(start, sim):
    hold = sim.hold()
    async with AsyncExitStack() as server:
        gateway = await server.enter_async_context(start(server={"drain_seconds": 1}))
        async with socket_to(gateway.url, MULTI) as client:
            await client.turn("a", ONE)
            await hold.reached()

            async def listen():
                await client.closed()
                hold.release()

            listening = asyncio.create_task(listen())
            await server.aclose()
            await listening
    assert (client.connection.close_code, client.heard("a").is_final) == (1012, False)


@pytest.mark.parametrize(("seconds", "times"), [(3600, 1), (0, 2)])
async def test_an_apology_is_reported_and_not_soon_repeated(start, sim, monkeypatch, seconds, times):
    monkeypatch.setattr("sayonce_edge.sockets.scheduler.APOLOGY_SECONDS", seconds)
    sorry = "Sorry, please hold."
    voices = {"asha": {"engine": "eleven", "voice": VOICE, "apology": sorry}}
    async with start(voices=voices) as gateway:
        await gateway.speak(sorry, headers=SHARED)
        sim.fail(Fault.SERVER_ERROR, times=100)
        async with socket_to(gateway.url, MULTI) as client:
            await client.send(context_id="a", text=ONE)
            await client.until(lambda: client.heard("a").reports)
            await client.send(context_id="a", text=TWO, close_context=True)
            heard = await client.ended("a")
    assert [each["sayonce-fallback"] for each in heard.reports] == ["apology"] * times
    assert heard.text == sorry * times
    assert heard.audio.replace(b"\0", b"") == audio_for(sorry, VOICE).replace(b"\0", b"") * times


async def test_twenty_rapid_interruptions(gateway, sim):
    sim.chunk_interval = 0.002
    names = [chr(97 + index) * 2 for index in range(20)]
    async with nothing_left(gateway), socket_to(gateway.url, MULTI) as client:
        await client.turn("greeting", ONE)
        for index, name in enumerate(names):
            await client.send(context_id=name, text=" ".join(sentences(name, 5)))
            if index % 2:
                await client.until(lambda name=name: client.heard(name).audio)
            await client.send(context_id=name, close_context=True)
        await client.turn("last", TWO)
        assert (await client.ended("last")).audio == audio_for(TWO, VOICE)
        await client.until(lambda: all(client.heard(name).is_final for name in names))
    for name in names:
        heard, texts = client.heard(name), sentences(name, 5)
        assert says(heard.audio, *texts)
        assert heard.text.split() == " ".join(texts).split()


async def test_a_client_that_stops_reading_is_dropped_and_slows_nobody(gateway, sim, monkeypatch):
    texts = [f"{each[:-1]}{' and on' * 40}." for each in sentences("a", 100)]
    async with nothing_left(gateway), socket_to(gateway.url, MULTI) as client:
        client.stop_reading()
        await client.send(context_id="a", text=" ".join(texts))
        await until(lambda: len(sim.calls) > 2)
        assert (await streamed(gateway.url, texts[0])).audio == audio_for(texts[0], VOICE)
        monkeypatch.setattr(asgi, "STALL_SECONDS", 0.2)
        await client.send(context_id="b", text=ONE)
        await until(lambda: not running_tasks("sayonce_edge/sockets"))
        client.connection.transport.resume_reading()
        await client.closed()
    assert not client.heard("a").is_final
    assert len(sim.calls) < len(texts) / 3


async def test_a_client_that_is_behind_with_its_reading_need_answer_no_ping(start, sim, monkeypatch):
    monkeypatch.setattr(
        uvicorn, "Config", partial(uvicorn.Config, ws_ping_interval=1e-3, ws_ping_timeout=1e-3)
    )
    texts = sentences("a", 3)
    async with start() as gateway, socket_to(gateway.url, MULTI) as client:
        client.stop_reading()
        await client.turn("a", *texts)
        await until(lambda: sim.calls)
        assert (await streamed(gateway.url, *texts)).is_final
        client.connection.transport.resume_reading()
        assert (await client.ended("a")).text.split() == " ".join(texts).split()


async def test_five_hundred_sockets_at_once(gateway, sim):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 4096)), hard))
    texts = [f"Line {index % 100}!" for index in range(500)]
    all_open = asyncio.Barrier(len(texts))

    async def call(text):
        async with socket_to(gateway.url, MULTI) as client:
            await all_open.wait()
            await client.turn("a", text)
            assert (await client.ended("a")).audio == audio_for(text, VOICE)

    async with nothing_left(gateway):
        await asyncio.gather(*map(call, texts))
    assert len(sim.calls) == 1 + len(set(texts))


async def test_contexts_and_unspoken_text_are_bounded(gateway):
    async with socket_to(gateway.url, MULTI) as client:
        for index in range(MAX_CONTEXTS + 1):
            await client.send(context_id=f"c{index}", text="a" * 1000)
        assert (await client.ended(f"c{MAX_CONTEXTS}")).error == "rate_limited"
        await client.send(context_id="c0", text="a" * 9000)
        assert (await client.ended("c0")).error == "text_too_long"
        await client.turn("spared", ONE)
        assert (await client.ended("spared")).is_final


async def test_an_idle_context_ends_and_then_its_socket(gateway, monkeypatch):
    monkeypatch.setattr("sayonce_edge.dialects.elevenlabs.socket.MAX_IDLE_SECONDS", 0.3)
    async with socket_to(gateway.url, MULTI, inactivity_timeout=180) as client:
        await client.send(context_id="a", text=ONE)
        assert await client.closed() == 1000
    assert (client.heard("a").audio, client.heard("a").is_final) == (audio_for(ONE, VOICE), True)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("not json", "invalid_json"),
        (b"\xff\xfe\x00", "invalid_json"),
        ("[]", "invalid_json"),
        ('{"text": "\\ud800"}', "invalid_json"),
        ('{"text": 5}', "invalid_request"),
        ('{"context_id": "a\\n"}', "invalid_request"),
    ],
)
async def test_a_malformed_message_ends_the_socket(gateway, data, cause):
    async with socket_to(gateway.url, MULTI) as client:
        await client.connection.send(data)
        assert (await client.closed(), client.heard().error) == (1008, cause)


@pytest.mark.parametrize(
    ("path", "messages", "named"),
    [
        (MULTI, [{"text": " ", "voice_settings": {"speed": 99}}], "speed"),
        (MULTI, [{"text": " "}, {"text": ONE, "voice_settings": {"speed": 2}}], "voice_settings"),
        (MULTI, [{"text": "a" + "\u0301" * 40, "flush": True}], "combining"),
        (DIALOGUE, [{"inputs": [{"text": ONE, "voice_id": VOICE}]}], "voices"),
        (DIALOGUE, [{"voices": [VOICE]}, {"inputs": [{"text": ONE, "voice_id": "other"}]}], "voice_id"),
    ],
)
async def test_a_bad_context_gets_an_error_that_names_the_cause(gateway, sim, path, messages, named):
    async with socket_to(gateway.url, path) as client:
        for message in messages:
            await client.send(context_id="a", **message)
        assert named in (await client.ended("a")).messages[0]["message"]
    assert not sim.calls
