"""The `openai` engine, with default settings, before servers that copy the route."""

import logging
from contextlib import asynccontextmanager

import numpy as np
import pytest
from pydantic import ValidationError

from sayonce.audio.encode import encode
from sayonce.engines.interface import EngineFailure, EngineSetupError, Utterance
from sayonce.engines.kinds.openai.engine import OpenAISettings
from sayonce_edge.dialects.openai import RESPONSE_FORMATS
from sayonce_edge.errors import Refusal
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.model.wav import streaming_header
from tests.origin.engines import compatible_servers as servers
from tests.origin.engines.compatible_servers import (
    body_of,
    events_of,
    pitch_and_seconds,
    refusal,
    serving,
    tone,
)
from tests.support.engines import listen, running, say

TEXT = "Your order is on its way."
PCM = tone()
AZURE = "https://acme.openai.azure.com"


@asynccontextmanager
async def engine_before(answer, path="", **settings):
    async with (
        serving(answer) as server,
        running(OpenAISettings(base_url=server.url + path, **settings)) as engine,
    ):
        yield engine, server


async def heard_from(response):
    async with engine_before(lambda *_: response) as (engine, _):
        return (await say(engine, TEXT, "ash")).audio


@pytest.mark.parametrize(
    ("answer", "refusals"),
    [
        (servers.vllm_omni, []),
        (servers.early_vllm_omni, [422]),
        (servers.kokoro_fastapi, []),
        (servers.speaches, []),
        (servers.only_pcm, [400]),
        (servers.only_pcm_and_no_events, [400, 400, 400]),
    ],
)
async def test_each_server_speaks_with_one_synthesis_and_refuses_only_the_first_call(answer, refusals):
    async with engine_before(answer) as (engine, server):
        for _ in range(2):
            assert (await say(engine, TEXT, "ash")).audio == PCM
    assert server.statuses == [*refusals, 200, 200]


@pytest.mark.parametrize("speed", [None, 2], ids=["in an event", "in a header"])
async def test_a_take_that_vllm_omni_cut_short_is_a_failure(speed):
    async with engine_before(servers.vllm_omni) as (engine, _):
        with pytest.raises(EngineFailure, match="stopped before the end"):
            await say(engine, TEXT, "ash", speed=speed, options={"max_new_tokens": 9})


@pytest.mark.parametrize("sign", [{"finish_reason": "length"}, {"stop_reason": "max_tokens"}])
async def test_so_is_one_with_a_reason_for_finishing_early(sign):
    wav = streaming_header(24000) + PCM
    assert await heard_from(events_of(wav, finish_reason="stop")) == PCM
    with pytest.raises(EngineFailure, match="stopped before the end"):
        await heard_from(events_of(wav, **sign))


async def test_a_speed_that_cannot_be_streamed_is_spoken_whole_and_other_calls_still_stream():
    async with engine_before(servers.vllm_omni) as (engine, server):
        for speed in (2, 0.5, 1):
            assert (await say(engine, TEXT, "ash", speed=speed)).audio == tone(seconds=1 / speed)
    assert server.statuses == [400, 200, 200, 200]
    assert list(map(servers.wants_events, server.bodies)) == [True, False, False, True]


@pytest.mark.parametrize(
    ("message", "status", "calls"),
    [("No such voice.", 400, 1), ("Too many streams.", 429, 1), ("No stream, and no wav.", 400, 4)],
)
async def test_a_refusal_that_nothing_cures_reaches_the_caller_and_changes_no_later_call(
    message, status, calls
):
    async with engine_before(lambda *_: refusal(message, status)) as (engine, server):
        for _ in range(2):
            with pytest.raises(Refusal, match=message):
                await say(engine, TEXT, "ash")
    assert len(server.bodies) == 2 * calls
    assert server.bodies[0] == server.bodies[calls]


async def test_a_piper_voice_in_speaches_keeps_its_pitch():
    async with engine_before(servers.speaches) as (engine, server):
        heard = await say(engine, TEXT, "amy", model="speaches-ai/piper-en_US-amy-medium")
    assert (pitch_and_seconds(heard.audio), server.statuses) == ((440, 1), [200])


async def test_bare_pcm_is_read_at_the_rate_that_the_server_states():
    stereo = np.frombuffer(tone(44100), "<i2").repeat(2).tobytes()
    for response in (
        body_of(tone(16000), "audio/pcm; rate=16000"),
        body_of(stereo, "audio/pcm", x_sample_rate="44100", x_channels="2"),
        events_of(tone(22050), {"sample_rate": 22050}),
    ):
        assert pitch_and_seconds(await heard_from(response)) == (440, 1)


@pytest.mark.parametrize("content_type", ["audio/pcm", "audio/wav", "application/octet-stream"])
@pytest.mark.parametrize("pcm", [PCM, b"\xff\xff" * 99 + PCM, b"\xff\xfb" + PCM, PCM[:200]], ids=range(4))
async def test_bare_pcm_may_be_the_body(pcm, content_type):
    assert await heard_from(body_of(pcm, content_type)) == pcm


QUIET_START = bytes(24000) + PCM
NOT_PCM = {
    name: encode(QUIET_START, 24000, RESPONSE_FORMATS[name]) for name in ("mp3", "opus", "aac", "flac")
} | {
    "html": b"<!doctype html><title>Bad gateway</title>" * 100,
    "json": '{"error": "आवाज सापडला नाही"}'.encode(),
    "floats": (np.frombuffer(QUIET_START, "<i2") / 32767).astype("<f4").tobytes(),
    "big-endian": np.frombuffer(QUIET_START, "<i2").byteswap().tobytes(),
}


@pytest.mark.parametrize("name", NOT_PCM)
async def test_nothing_else_is_taken_for_pcm(name):
    for response in (body_of(NOT_PCM[name], "audio/pcm"), events_of(NOT_PCM[name])):
        with pytest.raises(EngineFailure, match="neither WAV nor"):
            await heard_from(response)


async def test_nor_is_a_body_that_is_labelled_as_something_else():
    with pytest.raises(EngineFailure, match="neither WAV nor"):
        await heard_from(body_of(PCM, "audio/basic"))


@pytest.mark.parametrize("answer", [servers.speaches, servers.only_pcm])
@pytest.mark.parametrize("name", ["mp3", "pcm"])
async def test_observe_mode_answers_in_the_format_asked_for(answer, name):
    utterance, audio_format = Utterance(TEXT, VoiceParams("ash")), RESPONSE_FORMATS[name]
    async with engine_before(answer) as (engine, server):
        heard = await listen(engine.relay(utterance, audio_format, timestamps=False, stream=True))
    assert heard.audio == encode(PCM, 24000, audio_format)
    assert server.statuses.count(200) == 1


async def test_observe_mode_gives_pcm_at_the_rate_asked_for():
    utterance = Utterance(TEXT, VoiceParams("ash"))
    async with engine_before(lambda *_: body_of(tone(16000), "audio/pcm;rate=16000")) as (engine, _):
        heard = await listen(engine.relay(utterance, RESPONSE_FORMATS["pcm"], timestamps=False, stream=False))
    assert pitch_and_seconds(heard.audio) == (440, 1)


async def test_the_url_from_azures_portal_works_and_logs_neither_version_nor_key(monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("THE_KEY", servers.AZURE_KEY)
    path = f"/openai/deployments/speech/audio/speech?api-version={servers.AZURE_VERSION}"
    async with engine_before(servers.azure, path, api_key_env="THE_KEY") as (engine, server):
        assert (await say(engine, TEXT, "ash", query={"api-version": "other", "a": "b"})).audio == PCM
    assert dict(server.requests[0].query) == {"api-version": servers.AZURE_VERSION, "a": "b"}

    monkeypatch.setenv("THE_KEY", servers.AZURE_KEY + "-revoked")
    async with engine_before(servers.azure, path, api_key_env="THE_KEY") as (engine, _):
        with pytest.raises(Refusal, match="gateway's account"):
            await say(engine, TEXT, "ash")
    assert "gateway's account" in caplog.text
    assert servers.AZURE_VERSION not in caplog.text
    assert servers.AZURE_KEY not in caplog.text


@pytest.mark.parametrize(
    ("path", "base_path", "version"),
    [
        ("/openai/deployments/a/audio/speech?api-version=2024-05-01", "/openai/deployments/a", "2024-05-01"),
        ("/openai/deployments/a/", "/openai/deployments/a", "2025-03-01-preview"),
        ("/openai/v1/", "/openai/v1", "preview"),
        ("/", "/openai/v1", "preview"),
    ],
)
def test_azures_version_is_sent_and_is_no_part_of_a_key(path, base_path, version):
    settings = OpenAISettings(base_url=AZURE + path)
    assert settings.query({}) == {"api-version": version}
    assert settings.identity() == {
        "kind": "openai",
        "revision": "1",
        "base_url": AZURE + base_path,
        "sample_rate": 24000,
    }


def test_azures_key_goes_only_to_azure_and_openais_does_not(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "openais")
    monkeypatch.delenv("AZURE_OPENAI_API_KEY", raising=False)
    with pytest.raises(EngineSetupError, match="Set AZURE_OPENAI_API_KEY"):
        OpenAISettings(base_url=AZURE).api_key()
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azures")
    assert OpenAISettings(base_url=AZURE).api_key() == "azures"
    assert OpenAISettings(base_url=f"{AZURE}.example/v1?api-version=1").api_key() == ""


@pytest.mark.parametrize(
    ("url", "problem"),
    [(f"{AZURE}/openai/v1?api-version=1&api-key=k", "query"), ("http://acme.openai.azure.com", "https")],
)
def test_an_azure_url_that_would_expose_the_key_is_refused(url, problem):
    with pytest.raises(ValidationError, match=problem):
        OpenAISettings(base_url=url)
