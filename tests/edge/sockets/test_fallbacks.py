"""A turn on any socket is spoken to its end when the engine fails in the middle of it."""

import pytest

from loadtest.simulator import Simulator
from loadtest.simulator.script import Fault
from loadtest.simulator.speech import MS_PER_CHARACTER
from tests.support.gateway import SHARED, VOICE
from tests.support.sockets import DIALOGUE, MULTI, SARVAM, SINGLE, says, socket_to

CACHED, NEW, LATER = "Welcome to the bank.", "How can I help you today?", "Please take your time."
SORRY = "Sorry, please hold."
ROUTES = [SINGLE, MULTI, DIALOGUE, DIALOGUE.replace("multi-", ""), SARVAM]
OUTAGES = [Fault.HANG, Fault.RATE_LIMITED, Fault.SERVER_ERROR, Fault.OUT_OF_CREDIT, Fault.PAYMENT_REQUIRED]


class Turn:
    """One turn, in any route's messages."""

    def __init__(self, client, path):
        self.client, self.path = client, path
        self.context = "a" if "multi" in path else None

    async def open(self):
        if self.path == SARVAM:
            config = {"speaker": VOICE, "output_audio_codec": "linear16", "speech_sample_rate": 24000}
            await self.client.send(type="config", data=config)
        elif "dialogue" in self.path:
            await self.client.send(context_id="a", voices=[VOICE])

    async def say(self, text):
        if self.path == SARVAM:
            await self.client.send(type="text", data={"text": text})
        elif "dialogue" in self.path:
            await self.client.send(context_id="a", inputs=[{"text": text, "voice_id": VOICE}])
        else:
            await self.client.send(context_id="a", text=text)

    async def end(self):
        await self.client.send(
            **{"type": "flush"} if self.path == SARVAM else {"close_context": True, "context_id": "a"}
        )
        return await self.client.ended(self.context)


async def heard_on(gateway, path, *texts):
    """Each text waits for audio from the one before, so it is a request of its own."""
    async with socket_to(gateway.url, path) as client:
        turn = Turn(client, path)
        heard = client.heard(turn.context)
        await turn.open()
        for index, text in enumerate(texts):
            await client.until(lambda index=index: heard.audio or heard.error or not index)
            await turn.say(text)
        return await turn.end()


def profile(fault, **rules):
    patience = {"first_audio_timeout": 0.5} if fault is Fault.HANG else {}
    return {"engine": "eleven", "voice": VOICE, "model": "eleven_flash_v2_5", **patience, **rules}


@pytest.mark.parametrize("fault", OUTAGES)
@pytest.mark.parametrize("path", ROUTES)
async def test_another_voice_finishes_the_turn(start, sim, path, fault):
    async with Simulator() as spare:
        voices = {"asha": profile(fault, fallback="ravi"), "ravi": {"engine": "spare", "voice": "voice2"}}
        engines = {"spare": {"kind": "elevenlabs", "base_url": spare.url}}
        async with start(engines=engines, voices=voices, server={"drain_seconds": 0}) as gateway:
            await heard_on(gateway, path, CACHED)
            sim.fail(fault, times=1000)
            heard = await heard_on(gateway, path, f"{CACHED} {NEW}", LATER)
    assert (heard.error, heard.is_final) == (None, True)
    assert heard.text == ("" if path == SARVAM else f"{CACHED} {NEW} {LATER} ")
    assert [each.get("sayonce-fallback") for each in heard.reports] == [None, "voice", "voice"]
    assert says(heard.audio, (CACHED, VOICE, {"model_id": "eleven_flash_v2_5"}), NEW, LATER, voice="voice2")


@pytest.mark.parametrize("path", [MULTI, SARVAM])
async def test_an_apology_in_the_middle_of_a_request_has_its_own_timings_and_is_said_once(start, sim, path):
    async with start(voices={"asha": {"engine": "eleven", "voice": VOICE, "apology": SORRY}}) as gateway:
        await gateway.speak(SORRY, headers=SHARED)
        await heard_on(gateway, path, CACHED)
        sim.fail(Fault.SERVER_ERROR, times=1000)
        heard = await heard_on(gateway, path, f"{CACHED} {NEW} Is there anything else?", LATER)
    assert (says(heard.audio, CACHED, SORRY), heard.is_final) == (True, True)
    assert [each.get("sayonce-fallback") for each in heard.reports] == [None, "apology"]
    if path == MULTI:
        timed = [each["alignment"] for each in heard.messages if each.get("alignment")]
        end = sum(each["charStartTimesMs"][-1] + each["charDurationsMs"][-1] for each in timed)
        assert heard.text == f"{CACHED} {SORRY}"
        assert end == pytest.approx(len(heard.audio.rstrip(b"\0")) / 48, abs=MS_PER_CHARACTER)


async def test_the_other_voice_keeps_the_turn_though_the_first_is_back(start, sim):
    async with Simulator() as spare:
        voices = {"asha": profile(None, fallback="ravi"), "ravi": {"engine": "spare", "voice": "voice2"}}
        engines = {"spare": {"kind": "elevenlabs", "base_url": spare.url}}
        async with start(engines=engines, voices=voices) as gateway:
            async with socket_to(gateway.url, MULTI, headers=SHARED) as client:
                await Turn(client, MULTI).say(CACHED)
                await Turn(client, MULTI).end()
            sim.fail(Fault.OUT_OF_CREDIT, text=NEW)
            heard = await heard_on(gateway, MULTI, f"{NEW} ", f"{CACHED} ", f"{LATER} ")
        assert [call.text for call in sim.calls] == [CACHED, NEW]
        assert " ".join(call.text for call in spare.calls) == f"{NEW} {CACHED} {LATER}"
        assert {each.get("sayonce-fallback") for each in heard.reports} == {"voice"}


async def test_a_cached_sentence_that_waits_behind_a_hung_call_is_in_the_other_voice_too(start, sim):
    async with Simulator() as spare:
        voices = {
            "asha": profile(Fault.HANG, fallback="ravi"),
            "ravi": {"engine": "spare", "voice": "voice2"},
        }
        engines = {"spare": {"kind": "elevenlabs", "base_url": spare.url}}
        async with start(engines=engines, voices=voices, server={"drain_seconds": 0}) as gateway:
            async with socket_to(gateway.url, MULTI, headers=SHARED) as client:
                await Turn(client, MULTI).say(CACHED)
                await Turn(client, MULTI).end()
            sim.fail(Fault.HANG, text="Yes.")
            heard = await heard_on(gateway, MULTI, f"Yes. {CACHED} ")
        assert [each.get("sayonce-fallback") for each in heard.reports] == ["voice", "voice"]


async def test_one_callers_many_sockets_store_nothing(gateway):
    for _ in range(6):
        await heard_on(gateway, SINGLE, "The test came back positive.")
    assert await gateway.stored() == []
