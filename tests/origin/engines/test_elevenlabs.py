import asyncio
import base64
import json
from contextlib import asynccontextmanager

import httpx
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from elevenlabs import AsyncElevenLabs, VoiceSettings
from pydantic import ValidationError

from loadtest.simulator import Fault, audio_for
from sayonce.engines.hosted.engine import HostedEngine
from sayonce.engines.interface import EngineFailure, EngineSetupError, Utterance
from sayonce.engines.kinds.elevenlabs.engine import ElevenLabsSettings
from sayonce.engines.registry import build_engine
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.model.formats import FORMATS
from sayonce_edge.model.voice_params import VoiceParams
from tests.support.engines import listen, running, say

TEXT = "नमस्कार, आपले स्वागत आहे."
AUDIO = audio_for(TEXT, "asha")
PLAIN = Utterance(TEXT, VoiceParams("asha"))
KEY = "sk_not_a_real_key"


@pytest.fixture(autouse=True)
def api_key(monkeypatch):
    monkeypatch.setenv("ELEVENLABS_API_KEY", KEY)


@pytest.fixture
async def engine(sim):
    async with running(ElevenLabsSettings(base_url=sim.url)) as engine:
        yield engine


@asynccontextmanager
async def answered_with(**response):
    """An engine whose provider gives this reply, which the simulator would not."""

    async def answer(_):
        return web.Response(**response)

    app = web.Application()
    app.router.add_post("/{path:.*}", answer)
    async with (
        TestServer(app) as server,
        running(ElevenLabsSettings(base_url=str(server.make_url("")))) as engine,
    ):
        yield engine


def line(characters, starts, ends):
    alignment = {
        "characters": characters,
        "character_start_times_seconds": starts,
        "character_end_times_seconds": ends,
    }
    return json.dumps({"audio_base64": base64.b64encode(b"ab").decode(), "alignment": alignment}) + "\n"


async def test_its_request_equals_the_official_sdks(sim, engine):
    dictionaries = [{"pronunciation_dictionary_id": "names", "version_id": "3"}]
    context = {"previous_text": "हो.", "next_request_ids": ["r1"]}
    options = {"seed": 7, "pronunciation_dictionary_locators": dictionaries}
    async with httpx.AsyncClient(trust_env=False) as http:
        sdk = AsyncElevenLabs(api_key=KEY, base_url=sim.url, httpx_client=http).text_to_speech
        async for _ in sdk.stream_with_timestamps(
            "asha",
            text=TEXT,
            output_format="pcm_24000",
            model_id="eleven_multilingual_v2",
            language_code="mr",
            voice_settings=VoiceSettings(stability=0.5, speed=1.1, style=0),
            enable_logging=False,
            optimize_streaming_latency=2,
            **options,
            **context,
        ):
            pass
    params = VoiceParams(
        "asha",
        model="eleven_multilingual_v2",
        language="mr-IN",
        speed=1.1,
        style=0,
        settings={"stability": 0.5},
        options=options,
        query={"optimize_streaming_latency": "2"},
    )
    await listen(engine.speak(Utterance(TEXT, params, context, zero_retention=True)))

    theirs, ours = (
        (
            call.route,
            call.voice,
            call.query,
            call.body,
            call.headers["xi-api-key"],
            call.headers["content-type"],
        )
        for call in sim.calls
    )
    assert ours == theirs


async def test_nothing_unset_is_sent(sim, engine):
    await listen(engine.speak(PLAIN))
    assert (sim.calls[0].body, sim.calls[0].query) == ({"text": TEXT}, {"output_format": "pcm_24000"})


async def test_extra_fields_override_nothing(sim, engine):
    query = {"output_format": "ulaw_8000", "enable_logging": "true", "a&output_format": "b#\r\n"}
    params = VoiceParams("asha", model="v3", options={"text": "दुसरे"}, query=query)
    await listen(engine.speak(Utterance(TEXT, params, {"text": "तिसरे"}, zero_retention=True)))

    assert sim.calls[0].body == {"text": TEXT, "model_id": "v3"}
    assert sim.calls[0].query == query | {"output_format": "pcm_24000", "enable_logging": "false"}


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"pitch": 0.5}, Cause.UNSUPPORTED_OPTION),
        ({"options": {"seed": float("nan")}}, Cause.INVALID_REQUEST),
        ({"query": {"a": "\ud800"}}, Cause.INVALID_REQUEST),
    ],
)
async def test_what_cannot_be_sent_is_refused_without_a_call(sim, engine, params, cause):
    with pytest.raises(Refusal) as raised:
        await say(engine, TEXT, "asha", **params)
    assert (raised.value.cause, sim.calls) == (cause, [])


async def test_the_first_chunk_arrives_while_the_provider_is_still_speaking(sim, engine):
    hold = sim.hold(after_chunks=1)
    chunks = engine.speak(PLAIN)
    first = await anext(chunks)
    hold.release()
    assert first.audio == AUDIO[:4800]
    assert first.audio + (await listen(chunks)).audio == AUDIO


@pytest.mark.parametrize("quirk", ["odd_chunks", "clock_restarts"])
async def test_chunking_changes_neither_audio_nor_timings(sim, engine, quirk):
    setattr(sim, quirk, True)
    heard = await listen(engine.speak(PLAIN))
    assert heard.audio == AUDIO
    assert heard.timings.starts == tuple(range(0, 60 * len(TEXT), 60))


async def test_audio_without_alignment(sim, engine):
    sim.alignment = False
    heard = await listen(engine.speak(PLAIN))
    assert (heard.audio, heard.timings.text) == (AUDIO, "")


@pytest.mark.parametrize(
    "bad",
    [
        line(["b"], [], []),
        line(["x"], [1], [2]),
        line([7], [1], [2]),
        line([[["b"]]], [1], [2]),
        line(["b"], [None], [2]),
        line(["b"], [-1], [2]),
        line(["b"], [1], [float("inf")]),
        '{"audio_base64": "YWI=", "alignment": "soon"}\n',
    ],
)
async def test_a_bad_alignment_loses_the_timings_but_not_the_audio(bad):
    async with answered_with(text=line(["a"], [0], [1]) + bad + line(["b", "c"], [2, 3], [3, 4])) as engine:
        heard = await say(engine, "abc", "asha")
    assert (heard.audio, heard.timings.text) == (b"ababab", "a")


async def test_padding_blank_lines_and_an_unterminated_last_line_are_tolerated():
    body = "\r\n" + line([" ", "नम", " "], [0, 0.1, 0.2], [0.1, 0.2, 0.3]).rstrip()
    async with answered_with(text=body) as engine:
        heard = await say(engine, "नम", "asha")
    assert (heard.timings.text, heard.timings.starts) == ("नम", (100, 100))


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("timestamps", [False, True])
class TestRelay:
    async def test_it_passes_on_the_providers_own_bytes(self, sim, engine, timestamps, stream):
        assert isinstance(engine, HostedEngine)
        heard = await listen(engine.relay(PLAIN, FORMATS["wav_8000"], timestamps=timestamps, stream=stream))

        assert sim.calls[0].route == "/stream" * stream + "/with-timestamps" * timestamps
        assert heard.audio[:4] + heard.audio[44:] == b"RIFF" + audio_for(TEXT, "asha", 8000)
        assert heard.timings.text == TEXT * timestamps

    @pytest.mark.parametrize(
        "fault", [Fault.SERVER_ERROR, Fault.EMPTY, Fault.CUT, Fault.ODD_LENGTH, Fault.GARBAGE]
    )
    async def test_a_broken_reply_is_a_failure(self, sim, engine, timestamps, stream, fault):
        sim.fail(fault)
        with pytest.raises(EngineFailure):
            await listen(engine.relay(PLAIN, FORMATS["pcm_24000"], timestamps=timestamps, stream=stream))
        assert (await listen(engine.speak(PLAIN))).audio == AUDIO


async def test_a_provider_that_hangs_is_a_failure(sim):
    sim.fail(Fault.HANG)
    async with running(ElevenLabsSettings(base_url=sim.url, read_timeout=0.05)) as engine:
        with pytest.raises(EngineFailure, match="Timeout"):
            await listen(engine.speak(PLAIN))


async def test_a_provider_that_does_not_speak_http_is_a_failure_that_quotes_nothing():
    async def echo(reader, writer):
        writer.write(b"?" + await reader.readuntil(b"\r\n\r\n"))
        writer.close()

    async with await asyncio.start_server(echo, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        async with running(ElevenLabsSettings(base_url=url)) as engine:
            with pytest.raises(EngineFailure, match=r"^The call to 127.0.0.1 failed: \w+\.$"):
                await listen(engine.speak(PLAIN))


@pytest.mark.parametrize("body", ['{"detail": "x"}', "[]", '{"audio_base64": "?"}', "[" * 10**5], ids=len)
async def test_json_without_audio_is_a_failure(body):
    async with answered_with(text=line([], [], []) + body) as engine:
        with pytest.raises(EngineFailure):
            await listen(engine.speak(PLAIN))


async def test_a_line_is_bounded():
    async with answered_with(body=b" " * (17 * 2**20)) as engine:
        with pytest.raises(EngineFailure, match="is over"):
            await listen(engine.speak(PLAIN))


async def test_a_redirect_is_not_followed(sim):
    async with answered_with(status=307, headers={"Location": f"{sim.url}/v1/text-to-speech/asha"}) as engine:
        with pytest.raises(EngineFailure, match="307"):
            await listen(engine.speak(PLAIN))
    assert sim.calls == []


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (Fault.UNKNOWN_VOICE, (404, "voice_not_found", None, "That voice was not found.")),
        (Fault.RATE_LIMITED, (429, "too_many_concurrent_requests", 1, "Too many at once.")),
        (Fault.INVALID, (422, None, None, "body.voice_settings: Input should be a valid dictionary")),
    ],
)
async def test_a_4xx_is_the_providers_refusal(sim, engine, fault, expected):
    sim.fail(fault)
    with pytest.raises(Refusal) as raised:
        await listen(engine.speak(PLAIN))
    refusal = raised.value
    assert refusal.cause is Cause.PROVIDER_REFUSED
    assert (refusal.status, refusal.provider_code, refusal.retry_after, refusal.message) == expected


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"detail": {"message": f"Bad key {KEY}.", "status": KEY}}, "Bad key [API key]."),
        ({"detail": "x" * 490 + KEY}, "x" * 490 + "[API key]"),
        ({"detail": "x" * 10**6}, "The provider answered 400."),
        ("Forbidden", "The provider answered 400."),
    ],
    ids=["key", "key at the cut", "huge", "shapeless"],
)
async def test_a_refusal_is_short_and_never_holds_the_key(body, message):
    async with answered_with(status=400, text=json.dumps(body)) as engine:
        with pytest.raises(Refusal) as raised:
            await listen(engine.speak(PLAIN))
    assert (raised.value.message, raised.value.provider_code) == (message, None)


async def test_only_the_providers_own_host_needs_a_key(sim):
    with pytest.raises(EngineSetupError, match="UNSET_KEY"):
        await build_engine(ElevenLabsSettings(api_key_env="UNSET_KEY")).start([])

    async with running(ElevenLabsSettings(base_url=sim.url, api_key_env="UNSET_KEY")) as engine:
        await listen(engine.speak(PLAIN))
    assert "xi-api-key" not in sim.calls[0].headers


@pytest.mark.parametrize(
    "setting",
    [
        {"base_url": "tts.example"},
        {"base_url": "ftp://tts.example"},
        {"base_url": "https://user:secret@tts.example"},
        {"base_url": "https://tts.example?x"},
        {"base_url": "https://tts.example:port"},
        {"base_url": "http://api.elevenlabs.io"},
        {"api_key_env": KEY},
        {"sample_rate": 12345},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValidationError, match=next(iter(setting))):
        ElevenLabsSettings(**setting)


def test_identity_follows_the_url_and_rate_but_not_their_spelling():
    def identity(base_url, **settings):
        return ElevenLabsSettings(base_url=base_url, **settings).identity()

    plain = identity("https://tts.example")
    assert identity("https://TTS.example/v1/", concurrency=9) == plain
    assert plain not in (
        identity("https://in.tts.example"),
        identity("https://tts.example", sample_rate=16000),
    )
