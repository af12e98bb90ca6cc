"""What is particular to gRPC. `tests/edge/dialects/test_google.py` runs the unary calls over it too."""

import asyncio
import ssl
from contextlib import asynccontextmanager
from pathlib import Path

import grpc
import httpx
import pytest
import trustme
from google.api_core import exceptions
from google.cloud import texttospeech as tts

from devtools.processes import serving, write_config
from loadtest.simulator import Fault, audio_for
from sayonce.serving import asgi
from sayonce.serving.server import listener
from sayonce_edge.dialects.google.stream import GoogleStream
from sayonce_edge.sockets.context import SocketContext
from tests.support import google
from tests.support.gateway import bearer, key_for, merged, settings_for, status, until
from tests.support.google import VOICE, config_for, input_for, request_for
from tests.support.piper import piper_voices_dir

FIRST, SECOND = "दवाखान्यात आपले स्वागत आहे.", "मी आपली काय मदत करू?"
KEPT = [("sayonce-store", "shared")]
SERVICE = "/google.cloud.texttospeech.v1.TextToSpeech"


@pytest.fixture
async def gateway(start, sim):
    async with start(**google.sections(sim)) as started:
        yield started


@pytest.fixture
async def client(gateway):
    async with google.client(gateway.url, "grpc_asyncio", key_for()) as connected:
        yield connected


@asynccontextmanager
async def channel_to(gateway, **options):
    async with grpc.aio.insecure_channel(gateway.url.partition("://")[2], list(options.items())) as channel:
        yield channel


def unary_call(channel, data, **options):
    data = (
        data
        if isinstance(data, bytes)
        else tts.SynthesizeSpeechRequest.serialize(tts.SynthesizeSpeechRequest(data))
    )
    metadata = [("authorization", f"Bearer {key_for()}"), *options.pop("metadata", ())]
    return channel.unary_unary(f"{SERVICE}/SynthesizeSpeech")(data, metadata=metadata, **options)


def open_stream(channel):
    return channel.stream_stream(f"{SERVICE}/StreamingSynthesize", tts.StreamingSynthesizeRequest.serialize)(
        metadata=[("x-goog-api-key", key_for())]
    )


async def read_to_end(call):
    size = 0
    while message := await call.read():
        size += len(tts.StreamingSynthesizeResponse.deserialize(message).audio_content)
    return size


@pytest.mark.parametrize("transport", ["grpc", "grpc_asyncio"])
async def test_streamed_text_is_cut_into_sentences_that_every_route_shares(gateway, sim, transport):
    text = f"{FIRST} {SECOND}"
    tokens = [input_for(text[at : at + 5]) for at in range(0, len(text), 5)]
    async with google.client(gateway.url, transport, key_for()) as client:
        await client.speak(FIRST, metadata=KEPT)
        miss = await client.stream(config_for(), *tokens, metadata=KEPT)
        assert [call.text for call in sim.calls] == [FIRST, SECOND]
        assert len(await client.stream(config_for(), *tokens)) == len(miss)
        assert miss[:20_000] == audio_for(FIRST, VOICE)[:20_000]
        assert await client.speak(SECOND) == audio_for(SECOND, VOICE)
        bare = await client.stream(config_for(encoding="MULAW", sample_rate_hertz=8000), input_for(FIRST))
        assert (len(bare), bare[:4] == b"RIFF") == (len(FIRST) * 480, False)
        assert (await client.stream(config_for(encoding="OGG_OPUS"), *tokens)).count(b"OpusHead") == 1
    assert status(await gateway.speak(FIRST, voice="gauri", headers=bearer())).startswith("hit")
    assert len(sim.calls) == 2


async def test_a_sentence_is_heard_while_the_stream_is_open_and_its_report_is_metadata(gateway):
    async with channel_to(gateway) as channel:
        call = open_stream(channel)
        await call.write(config_for())
        await call.write(input_for(FIRST))
        assert await call.read()
        assert (await call.initial_metadata())["cache-status"] == "sayonce; fwd=miss"
        await call.done_writing()
        await read_to_end(call)
        assert await call.code() is grpc.StatusCode.OK


async def test_a_streams_errors_are_the_sdks_usual_ones(client, gateway, sim):
    for expected, requests in {
        "streamingConfig": [input_for(FIRST)],
        "only that": [config_for(), config_for()],
        "audioEncoding": [config_for(encoding="MP3")],
        "does not exist": [config_for("mr-IN-Nobody-A"), input_for(FIRST)],
        "`markup`": [config_for("asha"), input_for(markup="[pause] नमस्कार.")],
        "all through": [config_for(), input_for("नमस्कार"), input_for(markup="[pause] नमस्कार.")],
        "first input": [config_for(), input_for("नमस्कार"), input_for(markup="नमस्कार.", prompt="Shout.")],
    }.items():
        with pytest.raises(exceptions.InvalidArgument, match=expected):
            await client.stream(*requests)
    assert not sim.calls
    sim.fail(Fault.CUT, times=3)
    with pytest.raises(exceptions.ServiceUnavailable, match="engine failed"):
        await client.stream(config_for("asha"), input_for(FIRST))
    sim.recover()
    for key, kind in {
        "wrong": exceptions.Unauthenticated,
        "": exceptions.Unauthenticated,
        key_for(id="slow", rate=1): exceptions.ResourceExhausted,
    }.items():
        with pytest.raises(kind):
            async with channel_to(gateway) as channel:
                transport = tts.TextToSpeechAsyncClient.get_transport_class("grpc_asyncio")(channel=channel)
                other = google.Client(tts.TextToSpeechAsyncClient(transport=transport))
                await other.stream(
                    config_for(), input_for(f"{FIRST} {SECOND}"), metadata=[("x-goog-api-key", key)]
                )


async def test_a_prompt_and_markup_hold_for_the_whole_stream(client, sim):
    await client.stream(config_for(), input_for(markup=FIRST, prompt="Gently."), input_for(markup=SECOND))
    inputs = [call.body["input"] for call in sim.calls]
    assert " ".join(each["markup"] for each in inputs) == f"{FIRST} {SECOND}"
    assert {each["prompt"] for each in inputs} == {"Gently."}


async def test_an_idle_stream_is_aborted_and_not_ended_as_if_whole(gateway, monkeypatch):
    monkeypatch.setattr(GoogleStream, "idle_seconds", 0.05)
    async with channel_to(gateway) as channel:
        assert await open_stream(channel).code() is grpc.StatusCode.ABORTED


async def test_text_that_follows_a_long_wait_for_audio_is_still_spoken(gateway, sim, monkeypatch):
    monkeypatch.setattr(GoogleStream, "idle_seconds", 1)
    ended, end = [], SocketContext.end
    monkeypatch.setattr(SocketContext, "end", lambda *given: ended.append(end(*given)))
    async with channel_to(gateway) as channel:
        hold, call = sim.hold(FIRST), open_stream(channel)
        await call.write(config_for())
        await call.write(input_for(FIRST))
        await until(lambda: ended)
        await call.write(input_for(SECOND))
        await call.done_writing()
        await until(lambda: len(ended) == 2)
        hold.release()
        assert await read_to_end(call) == len(audio_for(FIRST, VOICE) + audio_for(SECOND, VOICE))


async def test_bad_messages_are_refused(gateway, sim):
    good = tts.SynthesizeSpeechRequest.serialize(tts.SynthesizeSpeechRequest(request_for(FIRST)))
    async with channel_to(gateway) as channel:
        for expected, data in {"not a valid": b"\xff\xff", "lacks": good + b"\xf8\x07\x01"}.items():
            call = unary_call(channel, data)
            assert (await call.code(), expected in await call.details()) == (
                grpc.StatusCode.INVALID_ARGUMENT,
                True,
            )
        assert (
            await unary_call(channel, request_for("a" * 600_000)).code() is grpc.StatusCode.RESOURCE_EXHAUSTED
        )
        assert "40,000" in await unary_call(channel, request_for("a" * 50_000)).details()
        streaming = channel.stream_stream(f"{SERVICE}/StreamingSynthesize")
        for data, code in {b"\xff\xff": "INVALID_ARGUMENT", bytes(600_000): "RESOURCE_EXHAUSTED"}.items():
            opening = map(tts.StreamingSynthesizeRequest.serialize, (config_for(), input_for("नमस्कार")))
            assert (
                await streaming([*opening, data], metadata=[("x-goog-api-key", key_for())]).code()
            ).name == code
    assert not sim.calls


async def test_metadata_are_headers_both_ways_and_calls_are_counted(gateway, sim):
    async def heard(subject):
        metadata = [
            ("sayonce-store", "private"),
            ("sayonce-subject", subject),
            ("x-request-id", "call-12345"),
        ]
        call = unary_call(channel, request_for(FIRST), metadata=metadata)
        await call
        await gateway.settle()
        assert (await call.initial_metadata())["x-request-id"] == "call-12345"
        return (await call.initial_metadata())["cache-status"].split("; ")[1]

    async with channel_to(gateway) as channel:
        assert [await heard(each) for each in ("ana", "ana", "bob")] == ["fwd=miss", "hit", "fwd=miss"]
    assert len(await gateway.stored("private")) == 2
    assert b'code="200"} 3.0' in gateway.origin.stats.metrics.exposition()


@pytest.mark.parametrize("is_stream", [False, True])
async def test_a_cancelled_call_leaves_the_queue_and_frees_its_slot(start, sim, is_stream):
    async def ask(text):
        if not is_stream:
            return unary_call(channel, request_for(text))
        call = open_stream(channel)
        await call.write(config_for())
        await call.write(input_for(text))
        return call

    sections = merged(google.sections(sim), {"engines": {"google": {"concurrency": 1}}})
    async with start(**sections) as gateway, channel_to(gateway) as channel:
        admission, hold = gateway.origin.queues["google"].admission, sim.hold(FIRST)
        running = await ask(FIRST)
        await hold.reached()
        waiting = await ask(SECOND)
        await until(lambda: admission.waiting)
        waiting.cancel()
        await until(lambda: not admission.waiting)
        running.cancel()
        assert await unary_call(channel, request_for("नमस्कार."))
    assert [call.text for call in sim.calls] == [FIRST, "नमस्कार."]


async def test_a_client_that_does_not_read_is_dropped(gateway, monkeypatch):
    monkeypatch.setattr(asgi, "STALL_SECONDS", 0.2)
    options = {"grpc.http2.bdp_probe": 0, "grpc.http2.lookahead_bytes": 1024}
    async with channel_to(gateway, **options) as channel:
        call = open_stream(channel)
        await call.write(config_for())
        await call.write(input_for(" ".join([FIRST] * 5)))
        assert channel.get_state() is grpc.ChannelConnectivity.READY
        await channel.wait_for_state_change(grpc.ChannelConnectivity.READY)
        with pytest.raises(grpc.aio.AioRpcError) as raised:
            await read_to_end(call)
    assert raised.value.code() is grpc.StatusCode.UNAVAILABLE


async def test_a_stopping_gateway_finishes_its_calls_and_sends_idle_streams_away(start, sim):
    sections = merged(google.sections(sim), {"server": {"drain_seconds": 60}})
    running = start(**sections)
    gateway = await running.__aenter__()
    async with channel_to(gateway) as channel:
        hold, idle, busy = sim.hold(), open_stream(channel), open_stream(channel)
        await idle.write(config_for())
        await busy.write(config_for())
        await busy.write(input_for(SECOND))
        await busy.done_writing()
        unary = unary_call(channel, request_for(FIRST))
        await hold.reached(2)
        stopping = asyncio.create_task(running.__aexit__(None, None, None))
        assert await idle.code() is grpc.StatusCode.UNAVAILABLE
        hold.release()
        assert tts.SynthesizeSpeechResponse.deserialize(await unary).audio_content == audio_for(FIRST, VOICE)
        assert await read_to_end(busy) == len(audio_for(SECOND, VOICE))
        await stopping


async def test_a_call_that_outlasts_the_drain_fails(start, sim):
    running = start(**merged(google.sections(sim), {"server": {"drain_seconds": 0}}))
    async with channel_to(await running.__aenter__()) as channel:
        hold, call = sim.hold(), unary_call(channel, request_for(FIRST))
        await hold.reached()
        await running.__aexit__(None, None, None)
        assert await call.code() is grpc.StatusCode.UNAVAILABLE


async def test_tls_serves_grpc_and_keeps_other_clients_on_http_1(start, sim, tmp_path):
    authority, pem = trustme.CA(), tmp_path / "cert.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    context = ssl.create_default_context(cadata=authority.cert_pem.bytes().decode())
    context.set_alpn_protocols(["h2", "http/1.1"])
    async with start(**merged(google.sections(sim), {"server": {"tls_cert": str(pem)}})) as gateway:
        async with google.client(
            gateway.url, "grpc", key_for(), trusted=authority.cert_pem.bytes()
        ) as client:
            assert await client.stream(config_for(), input_for(FIRST)) == await client.speak(FIRST)
        async with channel_to(gateway) as channel:
            assert await unary_call(channel, request_for(FIRST)).code() is grpc.StatusCode.UNAVAILABLE
        _, writer = await asyncio.open_connection("127.0.0.1", httpx.URL(gateway.url).port, ssl=context)
        assert writer.get_extra_info("ssl_object").selected_alpn_protocol() == "http/1.1"
        writer.close()


@pytest.mark.parametrize("has_extra", [True, False])
async def test_only_the_extra_answers_http_2_and_a_slow_post_is_not_taken_for_it(
    start, monkeypatch, has_extra
):
    async def answer(rest):
        reader, writer = await asyncio.open_connection("127.0.0.1", httpx.URL(gateway.url).port)
        writer.write(b"P")
        await asyncio.sleep(0.02)
        writer.write(rest)
        start = await reader.readexactly(9)
        writer.close()
        return start

    monkeypatch.setattr(listener, "has_extra", lambda _: has_extra)
    async with start() as gateway:
        assert await answer(b"OST /healthz HTTP/1.1\r\n\r\n") == b"HTTP/1.1 "
        opening = await answer(b"RI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        assert opening[3] == 4 if has_extra else opening == b"HTTP/1.1 "  # 4 is a frame of settings.


async def test_serve_loads_grpc_for_its_first_client_and_its_child_processes_still_work(sim, store, tmp_path):
    piper = {"kind": "piper", "voices_dir": str(piper_voices_dir()), "concurrency": 1}
    voices = {"linda": {"engine": "local", "voice": "en_US-ljspeech-medium"}}
    write_config(
        tmp_path / "sayonce.toml", settings_for(sim.url, store, engines={"local": piper}, voices=voices)
    )
    async with serving("serve", cwd=tmp_path) as server:
        maps = Path(f"/proc/{server.process.pid}/maps")
        assert f"gRPC calls are answered at {server.url.partition('://')[2]}" in server.log
        assert "cygrpc" not in maps.read_text()
        async with google.client(server.url, "grpc") as client:
            for voice in ("english", "linda", "voice1"):
                text = "Please hold the line. " * (20 if voice == "voice1" else 1)
                assert len(await client.speak(text, voice, "MP3", language="en-US")) > 2000
        assert "cygrpc" in maps.read_text()
    assert server.process.returncode == 0
    assert not [word for word in ("fork", "ERROR", "Traceback") if word in server.log], server.log
