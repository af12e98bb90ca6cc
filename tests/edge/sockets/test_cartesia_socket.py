"""Cartesia's socket, through its official SDK where that can send the message."""

import json
from contextlib import asynccontextmanager

import numpy as np
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from loadtest.simulator import audio_for
from loadtest.simulator.sockets import SocketSimulator
from sayonce_edge.dialects.socket_protocol import Clock
from sayonce_edge.model.formats import format_named
from sayonce_edge.model.outcome import Outcome, Result, Source
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.sockets.batch import Batch
from sayonce_edge.sockets.framer import Framer
from sayonce_edge.sockets.lines import Line
from tests.support.cartesia import SOCKET, audio_in, cartesia_sdk, fields_for, over_socket, words_in
from tests.support.gateway import key_for, until
from tests.support.sockets import says

ONE, TWO, THREE = "Welcome to the clinic.", "How can I help you today?", "Thank you for calling."
KAVYA = fields_for("kavya", add_timestamps=True)


@pytest.fixture
async def sim():
    async with SocketSimulator() as simulator:
        yield simulator


@pytest.fixture
async def gateway(start, sim):
    watched = {"voice": "WATCHED_ID", "mode": "observe", "language": "en-GB", "settings": {"emotion": "calm"}}
    voices = {"kavya": {"engine": "sonic", "voice": "KAVYA_ID"}, "watched": {"engine": "sonic", **watched}}
    voices["asha"] = {"engine": "eleven", "voice": "ASHA_ID"}
    engines = {"sonic": {"kind": "cartesia", "base_url": sim.url}}
    async with start(server={"auth": "keys"}, engines=engines, voices=voices) as started:
        yield started


@pytest.fixture
async def sdk(gateway):
    async with cartesia_sdk(gateway.url, key_for()) as client:
        yield client


@pytest.fixture
async def connection(sdk):
    async with sdk.tts.websocket_connect(websocket_connection_options={"proxy": None}) as opened:
        yield opened


@asynccontextmanager
async def bare_socket(gateway, query, headers=None):
    url = f"ws{gateway.url.removeprefix('http')}{SOCKET}?{query}"
    async with connect(url, additional_headers=headers, proxy=None) as socket:

        async def ask(**message):
            await socket.send(json.dumps(message))
            events = [json.loads(await socket.recv())]
            while events[-1]["type"] not in ("done", "error"):
                events.append(json.loads(await socket.recv()))
            return events

        ask.send = socket.send
        yield ask


async def rest_of(context):
    await context.no_more_inputs()
    return [event async for event in context.receive()]


def kavya_says(events, *texts):
    return says(audio_in(events), *((text, "KAVYA_ID", {"model_id": "sonic-3"}) for text in texts))


async def test_tokens_become_sentences_whose_words_are_timed_on_one_clock(sdk, sim):
    text = f"{ONE} {TWO} {THREE}"
    for delay in (3000, 200):
        tokens = [text[at : at + 3] for at in range(0, len(text), 3)]
        events = await over_socket(sdk, tokens, "kavya", max_buffer_delay_ms=delay)
        words, starts, ends = zip(*words_in(events), strict=True)
        assert kavya_says(events, ONE, TWO, THREE)
        assert (list(words), list(starts)) == (text.split(), sorted(starts))
        assert ends[-1] == pytest.approx(len(audio_in(events)) / 48000, abs=0.1)
    assert " ".join(call.text for call in sim.calls) == text
    assert all("hit" in each.sayonce["cache-status"] for each in events if hasattr(each, "sayonce"))


async def test_the_sdks_defaults_give_floats_though_its_last_message_names_another_voice(connection):
    context = connection.context()
    await context.send(transcript=ONE, voice={"mode": "id", "id": "kavya"})
    events = await rest_of(context)
    floats = np.frombuffer(audio_in(events), "<f4")
    assert (len(floats) / 44100, floats.max()) == pytest.approx((len(ONE) * 0.06, 8000 / 32768), rel=0.05)
    assert (words_in(events), events[-1].type) == ([], "done")


async def test_contexts_run_side_by_side(connection, sim):
    held, first, second = sim.hold(ONE), connection.context(**KAVYA), connection.context(**KAVYA)
    await first.push(ONE)
    await second.push(TWO)
    assert kavya_says(await rest_of(second), TWO)
    held.release()
    assert kavya_says(await rest_of(first), ONE)


async def test_a_flush_is_confirmed_after_its_audio_and_numbers_the_chunks(connection):
    context = connection.context(**KAVYA)
    await context.push("Stay with me, ")
    await context.push("", flush=True)
    await context.push("please.")
    events = await rest_of(context)
    [at] = [index for index, each in enumerate(events) if each.type == "flush_done"]
    assert kavya_says(events[:at], "Stay with me,")
    assert kavya_says(events[at:], "please.")
    assert {each.flush_id for each in events[: at + 1]} == {1}
    assert {each.flush_id for each in events[at + 1 : -1]} == {2}


async def test_a_cancelled_context_sends_nothing_more(connection, sim):
    held, cancelled, later = sim.hold(ONE), connection.context(**KAVYA), connection.context(**KAVYA)
    await cancelled.push(f"{ONE} And this is never")
    await held.reached()
    await cancelled.cancel()
    await later.push(TWO)
    await until(lambda: len(sim.calls) == 2)
    held.release()
    events = await rest_of(later)
    assert kavya_says(events, TWO)
    assert len({each.context_id for each in events}) == 1
    assert [call.text for call in sim.calls] == [ONE, TWO]


async def test_a_change_of_generation_config_applies_from_its_message_on(connection, sim):
    context = connection.context(**KAVYA, max_buffer_delay_ms=0)
    await context.push(ONE)
    await context.push(TWO, generation_config={"emotion": "sad", "speed": 0.8})
    await context.push(ONE)
    events = await rest_of(context)
    words, starts, _ = zip(*words_in(events), strict=True)
    assert (list(words), list(starts)) == (f"{ONE} {TWO} {ONE}".split(), sorted(set(starts)))
    assert [each.type for each in events].count("done") == 1
    spoken = [(call.text, call.body.get("generation_config")) for call in sim.calls]
    assert spoken == [(ONE, None), (TWO, {"emotion": "sad", "speed": 0.8})]


async def test_another_engine_follows_a_change_of_speed_and_refuses_one_of_emotion(connection, sim):
    context = connection.context(**fields_for("asha"))
    await context.push(" ", generation_config={"speed": 1.2})
    await context.push("Stay with me,")
    await context.push("please.", generation_config={"speed": 0.8})
    await context.push(THREE, generation_config={"emotion": "sad"})
    *events, error = await rest_of(context)
    slow = {"voice_settings": {"speed": 0.8}}
    assert says(audio_in(events), ("Stay with me,", "ASHA_ID", {}), ("please.", "ASHA_ID", slow))
    assert "generation_config.emotion" in error.message
    assert len(sim.calls) == 2


async def test_the_voice_of_a_blank_first_message_does_not_replace_the_texts(connection, sim):
    context = connection.context(**KAVYA)
    await context.push(" ")
    await context.push(ONE, voice={"mode": "id", "id": "asha"})
    assert ([each.type for each in await rest_of(context)], sim.calls) == (["error"], [])


async def test_a_bad_message_ends_its_context_and_no_other(connection):
    for change in ({"voice": {"mode": "id", "id": "other"}}, {"generation_config": {"volume": 9}}):
        context = connection.context(**KAVYA)
        await context.push(ONE)
        await context.push(TWO, **change)
        *_, error = await rest_of(context)
        assert (error.type, error.status_code, error.done) == ("error", 400, True)
    context = connection.context(**KAVYA)
    await context.push(THREE)
    assert kavya_says(await rest_of(context), THREE)


async def test_a_public_key_may_come_in_the_url_and_a_server_key_may_not(gateway, sim):
    for name in ("api_key", "access_token"):
        async with bare_socket(gateway, f"{name}={key_for('public', budget=500)}") as ask:
            assert (await ask(context_id="a", transcript=ONE, **KAVYA))[-1]["type"] == "done"
        with pytest.raises(InvalidStatus, match="401"):
            async with bare_socket(gateway, f"{name}={key_for()}"):
                pass
    assert sim.calls
    assert "sayonce_" not in repr(sim.calls)


async def test_an_older_version_gets_an_error_that_is_not_done(gateway):
    async with bare_socket(gateway, "cartesia_version=2025-04-16", {"X-API-Key": key_for()}) as ask:
        [error] = await ask(context_id="a", transcript=5, **KAVYA)
        assert (error["done"], error["error"]) == (False, "Invalid request: `transcript` must be a string.")
        assert [each["type"] for each in await ask(context_id="a", transcript=" ", **KAVYA)] == ["done"]


async def test_a_break_that_is_sent_alone_is_heard_in_full(connection, sim):
    lengths = []
    for between in (" ", '<break time="1.5s"/>'):
        context = connection.context(**KAVYA)
        for text in (ONE, between, TWO):
            await context.push(text, flush=True)
        lengths.append(len(audio_in(await rest_of(context))) / 48000)
    assert 1.5 <= lengths[1] - lengths[0] < 1.7
    assert [call.text for call in sim.calls] == [ONE, TWO]


@pytest.mark.parametrize(("tag", "kept_ms"), [("", 160), ('<break time="0.9s"/>', 1800)])
def test_silence_beside_a_break_is_not_trimmed_as_padding(tag, kept_ms):
    params, quiet, sound = VoiceParams("v"), bytes(48 * 900), audio_for("Hello", "v")
    framer = Framer(
        SpeechRequest("cartesia", "", params, format_named("pcm_24000")), params, lambda: Clock.CONTEXT
    )
    frames = []
    for text, audio in ((f"Hello{tag}", sound + quiet), (f"{tag}Hello", quiet + sound)):
        frames += framer.pause(0) if frames else []
        framer.begin(Batch.of(Line(text)), Outcome(Result.HIT, Source.EDGE, 1, 1))
        frames += [*framer.feed(audio), *framer.end()]
    assert sum(frame.ms for frame in frames) == pytest.approx(600 + kept_ms, abs=2)


async def test_observe_mode_relays_to_cartesias_socket_under_the_profiles_voice(sdk, gateway, sim):
    events = await over_socket(sdk, [f"{ONE} ", TWO], "watched", generation_config={"speed": 1.1})
    [relayed] = sim.connections
    assert audio_in(events) == audio_for(ONE, "WATCHED_ID") + audio_for(TWO, "WATCHED_ID")
    for message in relayed.received:
        assert (message["voice"]["id"], message["language"]) == ("WATCHED_ID", "en-GB")
        assert message["generation_config"] == {"emotion": "calm", "speed": 1.1}
    assert (relayed.query, sim.calls) == ({"cartesia_version": "2026-03-01"}, [])
    assert "sayonce_" not in repr(relayed)
    await until(lambda: gateway.origin.stats.of("default")["characters"]["observed"] == len(ONE + TWO))


@pytest.mark.parametrize("change", [{"generation_config": "loud"}, {"voice": "kavya"}])
async def test_a_relayed_socket_passes_on_no_message_that_it_could_not_read(gateway, sim, change):
    async with bare_socket(gateway, "", {"X-API-Key": key_for()}) as ask:
        fields = fields_for("watched", context_id="a", **{"continue": True})
        await ask.send(json.dumps(fields | {"transcript": f"{ONE} "}))
        error = (await ask(**fields | change, transcript=TWO))[-1]
    assert (error["type"], error["status_code"]) == ("error", 400)
    assert [message["transcript"] for message in sim.connections[0].received] == [f"{ONE} "]
