"""What the Cartesia engine makes of the provider's replies."""

import json
from base64 import b64encode
from contextlib import asynccontextmanager

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from loadtest.simulator import Fault, audio_for
from sayonce.engines.interface import EngineFailure
from sayonce.engines.kinds.cartesia.engine import CartesiaSettings
from sayonce.engines.kinds.cartesia.replies import WordClock
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.timings import Timings
from tests.support.engines import running, say
from tests.support.gateway import status

TEXT = "Your order has left the depot."
DONE = {"type": "done", "done": True}


def words(*timed):
    return dict(zip(("words", "start", "end"), map(list, zip(*timed, strict=True)), strict=True))


def chunk(text):
    return {"type": "chunk", "data": b64encode(audio_for(text, "v")).decode()}


@asynccontextmanager
async def provider(events, dictionary=None):
    async def speak(_):
        body = "".join(f"data: {json.dumps(each)}\n\n" for each in events)
        return web.Response(text=body, content_type="text/event-stream")

    async def read(_):
        return web.json_response(dictionary)

    app = web.Application()
    app.add_routes([web.post("/tts/sse", speak), web.get("/pronunciation-dicts/d1", read)])
    async with TestServer(app) as server:
        yield str(server.make_url(""))


def gateway_on(start, url, **profile):
    engines = {"sonic": {"kind": "cartesia", "base_url": url}}
    return start(engines=engines, voices={"kavya": {"engine": "sonic", "voice": "v", **profile}})


async def test_a_call_has_the_key_the_version_and_only_what_was_set(sim, monkeypatch):
    monkeypatch.setenv("CARTESIA_API_KEY", "sk_car_test")
    sim.api_key, sim.odd_chunks = "sk_car_test", True
    async with running(CartesiaSettings(base_url=sim.url, sample_rate=16000)) as engine:
        heard = await say(engine, TEXT, "v", model="sonic-3", language="zh-hans-cn", speed=1)
    assert heard.audio == audio_for(TEXT, "v", 16000, model_id="sonic-3", language="zh-CN")
    assert sim.calls[0].headers["cartesia-version"] == "2026-08-14"
    assert "generation_config" not in sim.calls[0].body


@pytest.mark.parametrize(
    ("fault", "cause", "code"),
    [
        (Fault.UNAUTHORIZED, Cause.UNAVAILABLE, None),
        (Fault.OUT_OF_CREDIT, Cause.UNAVAILABLE, None),
        (Fault.RATE_LIMITED, Cause.PROVIDER_REFUSED, "concurrency_limited"),
        (Fault.UNKNOWN_VOICE, Cause.PROVIDER_REFUSED, "voice_not_found"),
    ],
)
async def test_a_refusal_keeps_its_code_unless_it_is_about_the_account(sim, fault, cause, code):
    sim.fail(fault)
    async with running(CartesiaSettings(base_url=sim.url)) as engine:
        with pytest.raises(Refusal) as refused:
            await say(engine, TEXT, "v")
    assert (refused.value.cause, refused.value.provider_code) == (cause, code)


@pytest.mark.parametrize("fault", [Fault.CUT, Fault.EARLY_END, Fault.EMPTY, Fault.GARBAGE, Fault.ODD_LENGTH])
async def test_a_broken_reply_is_a_failure(sim, fault):
    sim.fail(fault)
    async with running(CartesiaSettings(base_url=sim.url)) as engine:
        with pytest.raises(EngineFailure):
            await say(engine, TEXT, "v")


@pytest.mark.parametrize(("code", "raised"), [(429, Refusal), (500, EngineFailure)])
async def test_an_error_event_is_sorted_as_its_status_would_be(code, raised):
    error = {"type": "error", "status_code": code, "message": "No.", "error_code": None, "done": True}
    async with provider([error, DONE]) as url, running(CartesiaSettings(base_url=url)) as engine:
        with pytest.raises(raised):
            await say(engine, TEXT, "v")


async def test_a_take_that_is_done_before_its_last_word_is_not_kept(start):
    timed = {"type": "timestamps", "word_timestamps": words(("Your", 0, 0.24), ("order", 0.3, 0.6))}
    async with provider([chunk("Your order"), timed, DONE]) as url, gateway_on(start, url) as gateway:
        reply = await gateway.speak(TEXT, voice="kavya", format="wav_24000")
        assert (reply.status_code, "cut short" in reply.text) == (502, True)
        assert await gateway.is_empty()


async def test_an_edit_of_a_dictionary_misses(start):
    dictionary, events = {"name": "a", "items": [{"text": "depot", "alias": "deepo"}]}, [chunk(TEXT), DONE]
    events[1:1] = [{"type": "timestamps", "word_timestamps": words((TEXT, 0, 1.8))}]
    async with (
        provider(events, dictionary) as url,
        gateway_on(start, url, options={"pronunciation_dict_id": "d1"}) as gateway,
    ):
        results = []
        for edit in ({}, {"name": "b"}, {"items": []}):
            dictionary.update(edit)
            await gateway.origin.watcher.check()
            results.append(status(await gateway.speak(TEXT, voice="kavya")).split()[0])
    assert results == ["miss", "hit", "miss"]


@pytest.mark.parametrize(
    "given",
    [
        ["speed", "matters", "A", "B", "होय"],
        ['<speed ratio="1.5"/>"speed', 'matters",', "<spell>A", "B</spell>", "होय."],
    ],
)
def test_words_are_found_with_or_without_their_punctuation_and_tags(given):
    text = '<speed ratio="1.5"/>"speed matters", <spell>A B</spell> — होय. '
    clock = WordClock(text, None)
    parts = [clock.timed(words((word, at + 1, at + 1.5))) for at, word in enumerate(given)]
    timings = Timings.chained([*parts, clock.rest()])
    assert (timings.text, list(timings.starts)) == (text, sorted(timings.starts))
    starts = [timings.starts[text.index(each)] for each in ('"speed', "matters", "A", "B", "होय")]
    assert starts == [1000, 2000, 3000, 4000, 5000]


@pytest.mark.parametrize(
    "bad", [words(("five", 1, 2)), words(("5", -1, 2)), words((5, 1, 2)), words(("5", "1", 2)), None, {}]
)
def test_timings_stop_at_the_first_word_that_makes_no_sense(bad):
    clock = WordClock("Gate 5 now", "en")
    assert clock.timed(words(("Gate", 0, 1))).text == "Gate"
    assert [clock.timed(bad), clock.timed(words(("5", 2, 3), ("now", 3, 4))), clock.rest()] == [None] * 3
