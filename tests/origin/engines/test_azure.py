import asyncio

import pytest

from loadtest.simulator.script import Fault
from loadtest.simulator.speech import MS_PER_CHARACTER, audio_for
from sayonce.engines.interface import EngineFailure, EngineSetupError, EngineTimeout
from sayonce.engines.kinds.azure import calls
from sayonce.engines.kinds.azure.engine import AzureSettings
from sayonce.engines.kinds.azure.words import WordTimer
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.text.ssml import escaped
from tests.support.azure import posted, ssml
from tests.support.engines import running, say
from tests.support.gateway import status, until

JENNY = "en-US-JennyNeural"
TEXT = "Your order has left the R&D depot today."


@pytest.fixture
async def engine(sim):
    async with running(AzureSettings(base_url=sim.url)) as engine:
        yield engine


@pytest.fixture
async def gateway(start, sim):
    sections = {"engines": {"azure": {"kind": "azure", "base_url": sim.url}}}
    async with start(**sections, voices={"voice1": {"engine": "azure", "voice": JENNY}}) as started:
        yield started


def test_the_address_comes_from_a_region_or_a_url(monkeypatch):
    path = "/cognitiveservices/websocket/v1"
    with pytest.raises(EngineSetupError, match="region"):
        AzureSettings().socket_url()
    monkeypatch.setenv("AZURE_SPEECH_REGION", "eastus")
    assert AzureSettings().socket_url() == f"wss://eastus.tts.speech.microsoft.com{path}"
    assert AzureSettings(region="westus").socket_url() == f"wss://westus.tts.speech.microsoft.com{path}"
    assert AzureSettings(region="westus").identity() == AzureSettings().identity()
    private = AzureSettings(base_url="https://mine.cognitiveservices.azure.com/tts/cognitiveservices/v1")
    assert private.socket_url() == f"wss://mine.cognitiveservices.azure.com/tts{path}"
    with pytest.raises(EngineSetupError, match="AZURE_SPEECH_KEY"):
        private.api_key()


async def test_calls_share_a_connection_and_outlive_its_closing(engine, sim):
    for _ in range(2):
        heard = await say(engine, TEXT, JENNY)
        assert heard.audio == audio_for(TEXT, JENNY)
        assert heard.timings.starts == tuple(at * MS_PER_CHARACTER for at in range(len(TEXT)))
    [socket] = sim.azure.opened
    closing = asyncio.create_task(socket.close())  # It crosses the next request on the wire.
    assert (await say(engine, TEXT, JENNY)).audio == heard.audio
    await closing
    assert len(sim.azure.opened) == 2


@pytest.mark.parametrize("fault", [Fault.CUT, Fault.EMPTY, Fault.ODD_LENGTH, Fault.SERVER_ERROR])
async def test_a_broken_take_is_a_failure_and_spoils_no_other(engine, sim, fault):
    sim.fail(fault)
    with pytest.raises(EngineFailure):
        await say(engine, TEXT, JENNY)
    assert (await say(engine, TEXT, JENNY)).audio == audio_for(TEXT, JENNY)


async def test_silence_from_azure_and_a_take_at_its_limit_are_failures(engine, sim, monkeypatch):
    monkeypatch.setattr(calls, "MAX_TAKE_MS", 1000)
    with pytest.raises(EngineFailure, match="limit"):
        await say(engine, TEXT, JENNY)
    sim.fail(Fault.HANG)
    async with running(AzureSettings(base_url=sim.url, read_timeout=0.05)) as impatient:
        with pytest.raises(EngineTimeout):
            await say(impatient, TEXT, JENNY)


async def test_the_accounts_faults_are_not_the_callers(sim, monkeypatch):
    sim.api_key = "right"
    for key, causes in (
        ("wrong", [Cause.UNAVAILABLE]),
        ("right", [Cause.UNAVAILABLE, Cause.PROVIDER_REFUSED]),
    ):
        monkeypatch.setenv("AZURE_SPEECH_KEY", key)
        sim.recover()
        sim.fail(Fault.OUT_OF_CREDIT)
        sim.fail(Fault.UNKNOWN_VOICE)
        async with running(AzureSettings(base_url=sim.url)) as engine:
            for cause in causes:
                with pytest.raises(Refusal) as raised:
                    await say(engine, TEXT, JENNY)
                assert raised.value.cause is cause


@pytest.mark.parametrize("fault", [Fault.RATE_LIMITED, Fault.SERVER_ERROR])
async def test_throttling_and_a_server_error_are_retried(gateway, sim, fault):
    sim.fail(fault)
    assert (await gateway.speak(TEXT)).content == audio_for(TEXT, JENNY)
    assert (sim.refused, len(sim.calls)) == (1, 2)


@pytest.mark.parametrize("share", [0.5, 0.9])
async def test_a_take_that_ends_cleanly_but_early_is_not_kept(gateway, sim, share):
    sim.early_end = share
    sim.fail(Fault.EARLY_END)
    await asyncio.gather(gateway.speak(TEXT), return_exceptions=True)
    await until(lambda: not gateway.origin.clip_source.fills)
    again = await gateway.speak(TEXT)
    assert (status(again), again.content) == ("miss", audio_for(TEXT, JENNY))


def test_a_word_that_is_not_the_next_ends_the_timings():
    timer = WordTimer("It is 5 or five.", is_ssml=False)
    assert [timer.word(*each).text for each in (("It", 0, 10), ("is", 20, 30))] == ["It", " is"]
    assert [timer.word("five", 40, 50), timer.word("5", 60, 70), timer.rest(100)] == [None] * 3


async def test_an_interval_is_the_same_from_googles_clients_and_azures(gateway, sim):
    def from_google(semitones):
        audio = {"audioEncoding": "PCM", "pitch": semitones}
        body = {"input": {"text": TEXT}, "voice": {"name": "voice1"}, "audioConfig": audio}
        return gateway.client.post("/v1/text:synthesize", json=body)

    for semitones, percent in ((4, "+25.99%"), (-12, "-50.00%")):
        assert status(await from_google(semitones)) == "miss"
        assert f'pitch="{percent}"' in sim.calls[-1].body["ssml"]
        document = ssml(f"<prosody pitch='{semitones:+}st'>{escaped(TEXT)}</prosody>", "voice1")
        assert status(await posted(gateway.client, document)) == "hit memory"
    await posted(gateway.client, ssml("<prosody pitch='+50%'>Hi.</prosody>", "voice1"))
    assert 'pitch="+50.00%"' in sim.calls[-1].body["ssml"]
    assert "+7 semitones" in (await from_google(8)).json()["error"]["message"]
