"""Observe mode, on a socket whose provider has one too."""

import asyncio
from dataclasses import replace

import pytest
from websockets.exceptions import InvalidStatus

from loadtest.simulator.sockets import SocketSimulator
from loadtest.simulator.speech import audio_for
from sayonce.serving.app import create_app
from sayonce.serving.server.listener import listening
from sayonce_edge.auth.access import Access
from sayonce_edge.dialects.socket_protocol import Dial
from sayonce_edge.pipeline.origin_protocol import SOCKET_PATH, EdgeSignatures
from tests.support.gateway import SECRET, VOICE, bearer, key_for, until
from tests.support.sockets import DIALOGUE, MULTI, SARVAM, SINGLE, socket_to, streamed

ONE, TWO = "Welcome to the bank.", "How can I help you today?"
PROVIDER_KEY = "the-providers-own-key"
FLASH = "eleven_flash_v2_5"


@pytest.fixture
async def sim(monkeypatch):
    for name in ("ELEVENLABS_API_KEY", "SARVAM_API_KEY"):
        monkeypatch.setenv(name, PROVIDER_KEY)
    monkeypatch.setattr("sayonce_edge.sockets.relay.LULL_SECONDS", 0.05)
    async with SocketSimulator(api_key=PROVIDER_KEY) as simulator:
        yield simulator
        await until(lambda: not any(each.is_open for each in simulator.connections))


@pytest.fixture
def observing(start, sim):
    tuned = {"model": FLASH, "speed": 1.1, "settings": {"stability": 0.3}, "options": {"seed": 7}}
    return lambda **server: start(
        server={"auth": "keys", **server},
        defaults={"mode": "observe"},
        engines={"sarvam": {"kind": "sarvam", "base_url": sim.url}},
        voices={
            "plain": {"engine": "eleven", "voice": VOICE},
            "asha": {"engine": "eleven", "voice": "voice2", "language": "hi", **tuned},
            "mira": {"engine": "eleven", "voice": "voice3", "language": "mr", "model": FLASH},
            "rohan": {
                "engine": "sarvam",
                "voice": "rahul",
                "language": "mr",
                "model": "bulbul:v3",
                "speed": 1.2,
            },
            "cached": {"engine": "eleven", "voice": "voice4", "mode": "cache"},
        },
    )


@pytest.fixture
async def gateway(observing):
    async with observing() as started:
        yield started


async def test_messages_pass_both_ways_as_they_are_but_for_the_key(gateway, sim):
    opening = {
        "context_id": "a",
        "text": " ",
        "generation_config": {"chunk_length_schedule": [50]},
        "x": None,
    }
    later = [{"context_id": "a", "text": text} for text in ("Welcome to", " the bank. ", TWO)]
    later += [{"context_id": "a", "flush": True}, {"close_socket": True}]
    async with socket_to(gateway.url, MULTI, auto_mode="true", inactivity_timeout=99) as client:
        for message in (opening | {"xi_api_key": key_for()}, *later):
            await client.send(**message)
        assert await client.closed() == 1000
    (connection,) = sim.connections
    assert (connection.received, client.heard("a").messages) == ([opening, *later], connection.sent)
    assert client.heard("a").audio == audio_for(f"{ONE} {TWO}", VOICE)
    query = {"output_format": "pcm_24000", "auto_mode": "true", "inactivity_timeout": "99"}
    assert (connection.path, connection.query, sim.calls) == (MULTI, query, [])
    assert "sayonce_" not in repr(connection)


async def test_the_provider_is_dialled_before_any_text_and_hears_half_a_sentence_at_once(gateway, sim):
    async with socket_to(gateway.url, SINGLE, bearer()) as client:
        await until(lambda: sim.connections)
        await client.send(text="Half a")
        await until(lambda: sim.connections[0].received == [{"text": "Half a"}])


async def test_what_caching_would_save_is_counted_and_nothing_is_kept(gateway):
    await gateway.speak(ONE, headers=bearer())
    for _ in range(2):
        await streamed(gateway.url, *f"{ONE} {TWO}", headers=bearer())
    counted = (await gateway.admin("stats", bearer("admin")))["characters"]
    assert (counted["observed"], counted["would_cache"]) == (len(3 * ONE + 2 * TWO), len(2 * ONE + TWO))
    assert counted["synthesised"] == len(ONE) + 2 * len(f"{ONE} {TWO}")
    assert await gateway.is_empty()


async def test_a_profile_gives_its_voice_and_the_settings_that_the_client_left_out(gateway, sim):
    async with socket_to(gateway.url, MULTI.replace(VOICE, "asha"), bearer()) as client:
        await client.turn("a", ONE, voice_settings={"speed": 0.9})
        await client.ended("a")
    (connection,) = sim.connections
    assert connection.path == MULTI.replace(VOICE, "voice2")
    assert connection.query == {
        "output_format": "pcm_24000",
        "model_id": FLASH,
        "seed": "7",
        "language_code": "hi",
    }
    assert [each.get("voice_settings") for each in connection.received[:2]] == [
        {"stability": 0.3, "speed": 0.9},
        None,
    ]


async def test_a_profiles_language_is_not_sent_to_a_model_that_refuses_it(gateway, sim):
    await streamed(gateway.url, ONE, path=SINGLE.replace(VOICE, "mira"), headers=bearer())
    assert sim.connections[0].query == {"output_format": "pcm_24000", "model_id": FLASH}


async def test_a_dialogues_voices_are_the_providers(gateway, sim):
    async with socket_to(gateway.url, DIALOGUE, bearer(), model_id="eleven_v3") as client:
        await client.send(context_id="a", voices=["asha", "plain"])
        await client.send(context_id="a", inputs=[{"text": ONE, "voice_id": "plain"}], close_context=True)
        assert (await client.ended("a")).is_final
    first, second = sim.connections[0].received
    assert first == {"context_id": "a", "voices": ["voice2", VOICE], "voice_settings": {"stability": 0.3}}
    assert (second["inputs"][0]["voice_id"], sim.connections[0].query["model_id"]) == (VOICE, "eleven_v3")


async def test_sarvams_socket_is_relayed_to_one_engine(gateway, sim):
    async with socket_to(gateway.url, SARVAM, bearer()) as client:
        await client.send(type="config", data={"speaker": "rohan", "output_audio_codec": "linear16"})
        await client.send(type="text", data={"text": ONE})
        await client.send(type="flush")
        assert (await client.ended()).audio == audio_for(ONE, "rahul", 22050)
        await client.send(type="config", data={"speaker": "asha"})
        assert (await client.closed(), client.heard().error) == (1008, "unsupported_option")
    (connection,) = sim.connections
    config = {
        "speaker": "rahul",
        "output_audio_codec": "linear16",
        "target_language_code": "mr-IN",
        "pace": 1.2,
    }
    assert (connection.query, connection.received[0]["data"]) == ({"model": "bulbul:v3"}, config)
    assert len(connection.received) == 3


@pytest.mark.parametrize(
    ("voice", "claims", "status"),
    [
        ("cached", {}, None),
        ("rohan", {}, None),
        (VOICE, {"role": "public", "budget": 100}, None),
        (VOICE, {}, 429),
        (VOICE, {}, 307),
    ],
)
async def test_other_sockets_use_the_http_route(gateway, sim, voice, claims, status):
    sim.refuses_sockets = status
    heard = await streamed(gateway.url, ONE, path=SINGLE.replace(VOICE, voice), headers=bearer(**claims))
    assert (heard.is_final, sim.connections, [call.text for call in sim.calls]) == (True, [], [ONE])


@pytest.mark.parametrize(
    ("claims", "cause"), [({"rate": 1}, "rate_limited"), ({"budget": len(ONE) + 5}, "budget_spent")]
)
async def test_text_beyond_a_keys_limit_never_reaches_the_provider(gateway, sim, claims, cause):
    async with socket_to(gateway.url, MULTI, bearer(**claims)) as client:
        await client.turn("a", ONE)
        await client.ended("a")
        await client.turn("b", TWO)
        assert (await client.closed(), client.heard().error) == (1008, cause)
    assert TWO not in repr(sim.connections[0].received)


async def test_revoking_a_key_ends_its_socket(gateway, sim):
    async with socket_to(gateway.url, MULTI, bearer(id="gone")) as client:
        await until(lambda: sim.connections)
        await gateway.origin.state.update(lambda state: replace(state, revoked=frozenset({"gone"})))
        await client.send(context_id="a", text=ONE)
        assert (await client.closed(), client.heard().error) == (1008, "unauthorized")
    assert not sim.connections[0].received


async def test_the_providers_error_and_close_are_passed_on_without_its_key(gateway, sim):
    async with socket_to(gateway.url, MULTI, bearer()) as client:
        await until(lambda: sim.connections)
        await sim.connections[0].send({"error": "invalid_api_key", "message": f"{PROVIDER_KEY} is bad"})
        await sim.connections[0].socket.close(code=4001, message=b"no good")
        assert (await client.closed(), client.connection.close_reason) == (4001, "no good")
    assert client.heard().messages == [{"error": "invalid_api_key", "message": "[API key] is bad"}]


async def test_a_provider_that_vanishes_is_an_error(gateway, sim):
    async with socket_to(gateway.url, MULTI, bearer()) as client:
        await client.send(context_id="a", text="Half a")
        await until(lambda: sim.connections and sim.connections[0].received)
        sim.connections[0].transport.abort()
        assert (await client.closed(), client.heard().error) == (1011, "engine_failed")


async def test_an_idle_socket_is_closed(gateway, sim, monkeypatch):
    monkeypatch.setattr("sayonce_edge.dialects.elevenlabs.socket.MAX_IDLE_SECONDS", 0.05)
    async with socket_to(gateway.url, MULTI, bearer()) as client:
        assert (await client.closed(), len(sim.connections)) == (1000, 1)


async def test_a_stop_waits_for_the_audio_of_text_that_has_been_sent(observing, sim):
    stop, urls = asyncio.Event(), asyncio.Queue()

    async def serve():
        async with observing(drain_seconds=60) as gateway:
            urls.put_nowait(gateway.url)
            await stop.wait()

    serving, url = asyncio.create_task(serve()), await urls.get()
    async with socket_to(url, MULTI, bearer()) as client, socket_to(url, MULTI, bearer()) as idle:
        await client.send(context_id="a", text=ONE)
        await until(lambda: len(sim.connections) == 2 and any(each.received for each in sim.connections))
        stop.set()
        assert await idle.closed() == 1012
        await client.send(context_id="a", flush=True)
        assert await client.closed() == 1012
    await serving
    assert client.heard("a").audio.startswith(audio_for(ONE, VOICE)[:4800])


async def test_the_origin_dials_only_what_an_edge_signed(gateway, sim, clock):
    def signed(path):
        return EdgeSignatures(SECRET).signed_dial(Dial("eleven", VOICE, path, {}), Access(), clock()).headers

    async with listening(create_app(gateway.origin, SECRET), gateway.origin.config.server) as url:
        for headers in ({}, {**signed(MULTI), "sayonce-dial": signed(SINGLE)["sayonce-dial"]}):
            with pytest.raises(InvalidStatus, match="401"):
                async with socket_to(url, SOCKET_PATH, headers):
                    pass
        async with socket_to(url, SOCKET_PATH, signed("/v1/convai/conversation")) as client:
            assert (await client.closed(), client.contexts) == (1000, {})
    assert not sim.connections


async def test_ignored_fields_are_not_relayed_and_a_split_voice_is_not_relayed_at_all(start, sim):
    voices = {"test": {"split": {"other": 1}}, "other": {"voice": "voice2"}}
    async with start(defaults={"mode": "observe", "ignore_fields": ["trace"]}, voices=voices) as gateway:
        await streamed(gateway.url, ONE, path="/v1/text-to-speech/test/stream-input", session="call")
        assert not sim.connections
        async with socket_to(gateway.url, MULTI, trace="secret") as client:
            await client.turn("a", ONE, trace="secret")
            await client.ended("a")
    [connection] = sim.connections
    assert ONE in repr(connection)
    assert "secret" not in repr(connection)
