"""WebSockets, on both hosts."""

import asyncio
import json
import socket

import pytest
from websockets.exceptions import InvalidStatus

from loadtest.simulator.script import Fault
from loadtest.simulator.speech import audio_for
from tests.support.audio import seconds
from tests.support.gateway import SHARED, VOICE, key_for, status, until
from tests.support.sockets import MULTI, SARVAM, SINGLE, says, socket_to, streamed
from tests.support.worker import CONTRACT

pytestmark = CONTRACT
ONE, TWO = "Welcome to the bank.", "How can I help you today?"
OBSERVED = SINGLE.replace(VOICE, "watched")


async def test_sockets_and_http_share_clips(host):
    await host.speak(ONE)
    heard = await streamed(host.url, *f"{ONE} {TWO}", headers=host.key())
    assert (heard.results, heard.text, heard.is_final) == (["hit", "miss"], f"{ONE} {TWO} ", True)
    assert says(heard.audio, ONE, TWO)
    assert status(await host.speak(TWO)).startswith("hit")


async def test_sockets_at_once_each_get_their_own_audio(host):
    texts = [f"This is line {index % 10}!" for index in range(20)]
    heard = await asyncio.gather(*(streamed(host.url, text, headers=host.key()) for text in texts))
    assert [each.audio for each in heard] == [audio_for(text, VOICE) for text in texts]
    assert len(host.sim.calls) == 10


async def test_silence_releases_text_that_came_with_its_key_as_bytes(host):
    async with socket_to(host.url, SINGLE) as client:
        first = {"text": "Half a sentence", "xi-api-key": key_for(tenant=host.tenant)}
        await client.connection.send(json.dumps(first).encode())
        await client.until(lambda: client.heard().text or client.heard().error)
    assert client.heard().text == "Half a sentence "


async def test_sarvams_socket_gives_one_stream(host):
    async with socket_to(host.url, SARVAM, host.key()) as client:
        await client.send(type="config", data={"speaker": "asha", "output_audio_codec": "opus"})
        await client.send(type="text", data={"text": ONE})
        await client.until(lambda: client.heard().audio)
        await client.send(type="text", data={"text": TWO})
        await client.send(type="flush")
        assert 2.9 < seconds((await client.ended()).audio, "opus_48000_128") < 3.4


async def test_a_bad_key_is_turned_down(host):
    with pytest.raises(InvalidStatus, match="401"):
        await streamed(host.url, ONE, headers={"xi-api-key": "wrong"})
    async with socket_to(host.url, MULTI) as client:
        await client.send(text=ONE)
        assert (await client.closed(), client.heard().error) == (1008, "unauthorized")


async def test_a_broken_clip_is_an_error(host):
    host.sim.fail(Fault.CUT)
    heard = await streamed(host.url, ONE, headers=host.key())
    assert (heard.error, heard.is_final) == ("engine_failed", False)


async def test_a_catalogue_only_key_hears_what_is_published_with_estimated_timings(host):
    await host.publish({ONE: audio_for(ONE, VOICE)})
    heard = await streamed(host.url, ONE, TWO, headers=host.key("public"))
    assert (heard.audio.rstrip(b"\0"), heard.text) == (audio_for(ONE, VOICE), f"{ONE} ")
    assert (heard.error, host.sim.calls) == ("not_published", [])


async def test_published_sentences_play_with_the_origin_down(worker):
    await worker.publish({ONE: audio_for(ONE, VOICE)})
    worker.origin.switch(None)
    heard = await streamed(worker.url, ONE, TWO, headers=worker.key())
    assert (heard.results, heard.text, heard.error) == (["hit"], f"{ONE} ", "unavailable")


async def test_a_slow_origin_leaves_one_of_cloudflares_six_connections_for_hits(worker):
    while "edge" not in str((await streamed(worker.url, ONE, headers=worker.key() | SHARED)).reports):
        pass
    worker.origin.heads.clear()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        worker.origin.switch(f"http://127.0.0.1:{silent.getsockname()[1]}")
        async with socket_to(worker.url, MULTI, worker.key()) as client:
            for name in "ABCDEFGH":
                await client.turn(name, f"Caller {name * 2} hears this now.")
            await until(lambda: len(worker.origin.paths("/origin/speech")) >= 5)
            await client.turn("hit", ONE)
            assert (await client.ended("hit")).results == ["hit"]
            assert len(worker.origin.paths("/origin/speech")) == 5


async def test_a_closed_socket_pays_for_no_more(host):
    texts = [f"Nobody hears part {letter * 2} now." for letter in "ABCDEFGHIJKL"]
    hold = host.sim.hold(texts[0])
    async with socket_to(host.url, MULTI, host.key()) as client:
        await client.send(context_id="a", text=texts[0])
        await hold.reached()
        await client.send(context_id="a", text=" ".join(texts[1:]))
    hold.release()
    assert (await streamed(host.url, texts[0], headers=host.key())).is_final
    assert {call.text for call in host.sim.calls} == {texts[0]}


async def test_a_client_that_stops_reading_holds_up_only_itself(host):
    texts = [f"Part {letter * 2}{' and on' * 40}." for letter in "ABCDEFGHIJKLMNO"]
    async with socket_to(host.url, MULTI, host.key()) as client:
        client.stop_reading()
        await client.turn("a", *texts)
        for text in texts[:12]:
            assert (await streamed(host.url, text, headers=host.key())).is_final
        assert len(host.sim.calls) < len(texts)
        client.connection.transport.resume_reading()
        assert (await client.ended("a")).text.split() == " ".join(texts).split()


async def test_an_observed_socket_is_the_providers_own(host):
    for _ in range(2):
        heard = await streamed(host.url, f"{ONE} ", TWO, path=OBSERVED, headers=host.key())
    connection = host.sim.connections[-1]
    assert (heard.messages, heard.audio) == (connection.sent, audio_for(f"{ONE} {TWO}", "voice3"))
    assert [each["text"] for each in connection.received] == [" ", f"{ONE} ", TWO, ""]
    assert (await host.admin("stats"))["characters"]["would_cache"] >= len(ONE)
    assert not host.sim.calls


async def test_an_observed_socket_that_the_provider_refuses_is_one_call(host):
    host.sim.refuses_sockets = 404
    heard = await streamed(host.url, f"{ONE} ", TWO, path=OBSERVED, headers=host.key())
    assert (heard.is_final, [call.text for call in host.sim.calls]) == (True, [f"{ONE} {TWO}"])


async def test_a_relay_holds_back_the_provider_for_a_client_that_is_behind(host):
    async with socket_to(host.url, OBSERVED, host.key()) as client:
        client.stop_reading()
        await until(lambda: host.sim.connections)
        connection = host.sim.connections[0]

        async def flood():
            for index in range(400):
                await connection.send({"index": index, "audio": "A" * 100_000})
            await connection.socket.close()

        flooding = asyncio.create_task(flood())
        await until(lambda: connection.transport.get_write_buffer_size())
        for text in (ONE, TWO):
            assert (await streamed(host.url, text, headers=host.key())).is_final
        assert len(connection.sent) < 400
        client.connection.transport.resume_reading()
        assert await client.closed() == 1000
        await flooding
    assert [each["index"] for each in client.heard().messages] == list(range(400))


async def test_a_client_that_leaves_a_relay_closes_the_providers_socket(host):
    async with socket_to(host.url, OBSERVED, host.key()):
        await until(lambda: host.sim.connections)
    await until(lambda: not host.sim.connections[0].is_open)


async def test_a_relay_that_loses_its_origin_says_so(worker):
    async with socket_to(worker.url, OBSERVED, worker.key()) as client:
        await client.send(text=ONE, flush=True)
        await client.until(lambda: client.heard().audio)
        worker.origin.switch(None)
        assert (await client.closed(), client.heard().error) == (1011, "unavailable")
