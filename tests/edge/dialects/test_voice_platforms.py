"""Vapi's and jambonz's custom voices. Neither platform runs here, so these are their requests' shapes."""

import json
import logging

import pytest
from websockets.exceptions import InvalidStatus

from loadtest.simulator import Fault, audio_for
from sayonce.fills import engine_queue
from tests.support.gateway import SHARED, VOICE, key_for, status
from tests.support.platforms import jambonz_audio, jambonz_turn, vapi_message
from tests.support.sockets import says, socket_to

ONE, TWO = "Welcome to the bank.", "How can I help you today?"
MARATHI = "आपले स्वागत आहे."


async def test_vapi_gets_bare_pcm_at_its_rate_from_one_synthesis(gateway, sim):
    sizes = {}
    for rate in (24000, 8000, 16000, 22050, 44100):
        reply = await gateway.client.post(f"/vapi/{VOICE}", json=vapi_message(ONE, rate))
        assert status(reply).startswith("miss" if rate == 24000 else "hit")
        sizes[rate] = len(reply.content) / rate
        assert rate != 24000 or reply.content == audio_for(ONE, VOICE)
    assert list(sizes.values()) == pytest.approx([sizes[24000]] * 5, rel=0.01)
    assert len(sim.calls) == 1


async def test_vapis_calls_are_sessions_and_nothing_else_of_them_is_kept(start, sim, store, caplog):
    caplog.set_level(logging.INFO)
    async with start(server={"auth": "keys", "log_requests": True}) as gateway:
        for call in ("a", "a", "b", "c", "d", "d", "e"):
            assert not await gateway.stored()
            headers = {"X-Vapi-Secret": key_for(), "Sayonce-Store": "auto"}
            message = vapi_message(ONE, call=f"secret-{call}", turns=1500)
            assert status(await gateway.client.post(f"/vapi/{VOICE}", json=message, headers=headers))
        assert await gateway.stored()
        assert (await gateway.client.post(f"/vapi/{VOICE}", json=message)).status_code == 401
    files = b"".join(path.read_bytes() for path in store.rglob("*") if path.is_file())
    assert len(sim.calls) == 1
    assert "secret" not in f"{sim.calls}{caplog.text}{files}"


@pytest.mark.parametrize(
    ("path", "body", "named"),
    [
        ("/vapi/asha", {"message": {"type": "status-update"}}, "voice-request"),
        ("/vapi/asha", {"message": [1]}, "message"),
        ("/vapi/asha", vapi_message(ONE, 11025), "sampleRate"),
        ("/vapi/asha", vapi_message(ONE, None), "sampleRate"),
        ("/vapi/asha", vapi_message({"a": 1}), "text"),
        ("/vapi/asha?speed=2", vapi_message(ONE), "speed"),
        ("/jambonz", {"voice": "asha"}, "text"),
        ("/jambonz", {"text": ONE, "type": "html"}, "type"),
        ("/jambonz?format=ulaw_8000", {"text": ONE}, "pcm_8000"),
        ("/jambonz", {"text": "<speak>AT&T</speak>", "type": "ssml"}, "SSML"),
    ],
)
async def test_a_bad_request_is_named_and_costs_nothing(gateway, sim, path, body, named):
    reply = await gateway.client.post(path, json=body)
    assert reply.status_code == 422
    assert named in reply.json()["error"]["message"]
    assert not sim.calls


async def test_jambonz_shares_a_profiles_clips_whatever_it_adds(gateway, sim):
    await gateway.speak(MARATHI, voice="asha")
    for body in (
        {"language": "mr-IN", "type": "text", "text": MARATHI, "account_sid": "secret"},
        {"language": "mr", "type": "ssml", "text": f"<speak>{MARATHI}</speak>"},
        {"language": "", "type": "text", "text": f'<speak version="1.0">{MARATHI}</speak>'},
    ):
        assert status(await gateway.client.post("/jambonz", json={"voice": "asha", **body})).startswith("hit")
    assert len(sim.calls) == 1


async def test_jambonz_is_told_each_format_by_the_name_that_it_knows(gateway):
    kinds = {"": "audio/l16;rate=16000", "pcm_24000": "audio/l16;rate=24000", "wav_8000": "audio/wav"}
    for name, kind in [*kinds.items(), ("mp3_22050_32", "audio/mpeg")] * 4:
        reply = await gateway.client.post(
            f"/jambonz?format={name}", json={"text": ONE, "voice": VOICE}, headers=SHARED
        )
        assert reply.headers["content-type"] == kind
        assert name != "pcm_24000" or reply.content == audio_for(ONE, VOICE)
    own = await gateway.speak(ONE)
    assert (status(own), own.headers["content-type"]) == ("hit edge", "audio/pcm")


async def test_a_platform_that_would_cache_an_apology_gets_the_error(start, sim, monkeypatch):
    monkeypatch.setattr(engine_queue, "RETRY_DELAYS", ())
    async with start(defaults={"apology": TWO}) as gateway:
        await gateway.speak(TWO, headers=SHARED)
        for path, body in (
            (f"/vapi/{VOICE}", vapi_message(ONE)),
            ("/jambonz", {"text": ONE, "voice": VOICE}),
        ):
            sim.fail(Fault.SERVER_ERROR)
            assert (await gateway.client.post(path, json=body)).status_code == 502
        sim.fail(Fault.SERVER_ERROR)
        assert (await gateway.speak(ONE)).headers["sayonce-fallback"] == "apology"


async def test_jambonzs_socket_speaks_its_turns_in_order_and_closes_at_stop(gateway, sim):
    await gateway.speak(TWO)
    query = {"voice": VOICE, "language": "", "sampleRate": 24000, "call_sid": "secret"}
    async with socket_to(gateway.url, "/jambonz", **query) as client:
        greeting = json.loads(await client.connection.recv())
        assert greeting == {"type": "connect", "data": {"sample_rate": 24000, "base64_encoding": False}}
        await client.send(type="flush")
        await jambonz_turn(client, "Welcome to", " the bank.")
        await jambonz_turn(client, TWO)
        await client.send(type="stop")
        audio, messages = await jambonz_audio(client)
    assert says(audio, ONE, TWO)
    assert (messages, client.connection.close_code, len(sim.calls)) == ([], 1000, 2)
    assert "secret" not in repr(sim.calls)


async def test_jambonzs_socket_outlives_a_failed_turn(gateway, sim):
    sim.fail(Fault.INVALID)
    async with socket_to(gateway.url, "/jambonz", voice=VOICE, sampleRate=24000) as client:
        await client.connection.recv()
        await jambonz_turn(client, ONE)
        assert json.loads(await client.connection.recv())["type"] == "error"
        await jambonz_turn(client, TWO)
        await client.send(type="stop")
        assert says((await jambonz_audio(client))[0], TWO)


async def test_jambonzs_socket_refuses_a_rate_that_it_cannot_make(gateway):
    with pytest.raises(InvalidStatus, match="422"):
        async with socket_to(gateway.url, "/jambonz", voice=VOICE, sampleRate=11025):
            pass
