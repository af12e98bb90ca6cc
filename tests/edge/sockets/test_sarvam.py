from base64 import b64decode

import pytest

from loadtest.simulator.script import Fault
from tests.support.gateway import status
from tests.support.sdks import sdks
from tests.support.sockets import SARVAM, socket_to

ONE, TWO = "आपले स्वागत आहे.", "मी काय मदत करू?"
CONFIG = {"target_language_code": "mr-IN", "speaker": "ritu", "output_audio_codec": "linear16"}


@pytest.fixture
async def gateway(start, sim):
    async with start(engines={"sarvam": {"kind": "sarvam", "base_url": sim.url}}) as started:
        yield started


@pytest.fixture
async def client(gateway):
    async with socket_to(gateway.url, SARVAM, model="bulbul:v3", send_completion_event="True") as opened:
        await opened.send(type="config", data=CONFIG | {"min_buffer_size": 50})
        yield opened


async def turn(client, *texts):
    for text in texts:
        await client.send(type="text", data={"text": text})
    await client.send(type="flush")


async def over_http(gateway, text, **changes):
    body = CONFIG | {"text": text, "model": "bulbul:v3"} | changes
    return await gateway.client.post("/text-to-speech/stream", json=body)


async def test_the_sdk_shares_clips_with_http(gateway, sim):
    expected = (await over_http(gateway, ONE)).content
    async with (
        sdks(gateway.url.replace("http", "ws")) as sdk,
        sdk.sarvam.text_to_speech_streaming.connect(model="bulbul:v3", send_completion_event=True) as socket,
    ):
        await socket.configure(**CONFIG)
        await socket.ping()
        await socket.convert(ONE)
        await socket.flush()
        audio = b""
        while (message := await socket.recv()).type == "audio":
            audio += b64decode(message.data.audio)
    assert (audio, message.data.event_type, len(sim.calls)) == (expected, "final", 1)


async def test_turns_sent_together_come_back_in_turn(gateway, sim, client):
    hold = sim.hold(ONE)
    for texts in ([ONE], [], [TWO]):
        await turn(client, *texts)
    await hold.reached()
    hold.release()
    turns = [(await client.ended()).audio for _ in range(3)]
    one, two = await over_http(gateway, ONE), await over_http(gateway, TWO)
    assert (turns, status(two)) == ([one.content, b"", two.content], "hit memory")


async def test_a_new_config_applies_to_later_text_only(gateway, client):
    await client.send(type="text", data={"text": "आपले स्वागत"})
    await client.send(type="config", data=CONFIG | {"speaker": "priya"})
    await turn(client, TWO)
    one, two = await over_http(gateway, "आपले स्वागत"), await over_http(gateway, TWO, speaker="priya")
    assert (await client.ended()).audio == one.content + two.content


@pytest.mark.parametrize("rest", ["५०० आहे.", "५०० आहे"])
async def test_a_flush_at_an_abbreviation_waits_for_the_rest(sim, client, rest):
    await turn(client, "आपली शिल्लक रु.")
    await turn(client, rest)
    assert [(await client.ended()).results for _ in range(2)] == [["miss"], []]
    assert [call.text for call in sim.calls] == [f"आपली शिल्लक रु. {rest}"]


async def test_a_new_config_ends_a_turn_that_waits_at_an_abbreviation(client):
    await turn(client, "किंमत पाच रु.")
    await client.send(type="config", data=CONFIG | {"speaker": "priya"})
    assert (await client.ended()).is_final


async def test_a_turn_that_does_end_in_an_abbreviation_still_ends(client, short_waits):
    await turn(client, "किंमत पाच रु.")
    heard = await client.ended()
    assert (heard.results, heard.is_final) == (["miss"], True)


async def test_a_broken_turn_has_an_error_for_its_final_and_the_next_is_spoken(sim, client):
    sim.fail(Fault.INVALID, text=ONE)
    await client.send(type="text", data={"text": ONE})
    broken = await client.ended()
    assert (broken.is_final, broken.payloads[-1]["code"] // 100) == (False, 4)
    await turn(client, "हे कोणी ऐकणार नाही.")
    await turn(client, TWO)
    assert (await client.ended()).results == ["miss"]
    assert [call.text for call in sim.calls] == [ONE, TWO]


async def test_text_needs_a_config_first(gateway):
    async with socket_to(gateway.url, SARVAM) as client:
        await turn(client, ONE)
        assert "config" in (await client.ended()).payloads[0]["message"]
