"""What holds for every engine behind an HTTP API."""

import asyncio

import pytest

from loadtest.simulator import MS_PER_CHARACTER, Fault
from sayonce.engines.hosted.engine import portions
from sayonce.engines.interface import EngineFailure, EngineSetupError, Utterance
from sayonce.engines.registry import KINDS
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.model.formats import format_named
from sayonce_edge.model.voice_params import VoiceParams
from tests.support.engines import listen, running, say

TEXT = "नमस्कार, आपले स्वागत आहे."
KEY = "not-a-real-key"
every_kind = pytest.mark.parametrize("kind", ["elevenlabs", "sarvam", "openai"])


@pytest.fixture
async def engine(kind, sim, monkeypatch):
    monkeypatch.setenv("THE_KEY", KEY)
    sim.api_key = KEY
    async with running(KINDS[kind](base_url=sim.url, api_key_env="THE_KEY")) as engine:
        yield engine


def pcm_bytes(text):
    return len(text) * MS_PER_CHARACTER * 48


@every_kind
async def test_a_broken_reply_is_the_engines_failure(engine, sim):
    for fault in (Fault.SERVER_ERROR, Fault.EMPTY, Fault.CUT, Fault.ODD_LENGTH, Fault.GARBAGE):
        sim.fail(fault)
        with pytest.raises(EngineFailure):
            await say(engine, TEXT, "asha", language="mr")


@pytest.mark.parametrize("kind", ["sarvam", "openai"])
async def test_a_reply_that_ends_cleanly_but_early_is_a_failure(engine, sim):
    sim.fail(Fault.EARLY_END)
    with pytest.raises(EngineFailure, match=r"header states|speech\.audio\.done"):
        await say(engine, TEXT, "asha", language="mr")


@every_kind
async def test_a_refusal_keeps_the_providers_words(engine, sim):
    sim.fail(Fault.RATE_LIMITED)
    with pytest.raises(Refusal, match="Too many at once") as raised:
        await say(engine, TEXT, "asha", language="mr")
    assert (raised.value.status, raised.value.retry_after) == (429, 1)
    assert raised.value.provider_code


@every_kind
@pytest.mark.parametrize("fault", [Fault.UNAUTHORIZED, Fault.OUT_OF_CREDIT, Fault.PAYMENT_REQUIRED])
async def test_a_refusal_of_the_account_is_an_outage_and_is_logged_once(engine, sim, fault, caplog):
    sim.fail(fault, 2)
    for _ in range(2):
        with pytest.raises(Refusal, match="gateway's account") as raised:
            await say(engine, TEXT, "asha", language="mr")
        assert (raised.value.status, raised.value.code) == (503, Cause.UNAVAILABLE)
    assert caplog.text.count("gateway's account") == 1


@pytest.mark.parametrize(
    ("kind", "model", "calls"), [("sarvam", "bulbul:v2", 3), ("sarvam", None, 2), ("openai", None, 2)]
)
async def test_a_text_over_the_providers_limit_is_cut_between_sentences(engine, sim, model, calls):
    text = " ".join([TEXT] * 165)
    heard = await say(engine, text, "asha", model=model, language="mr")
    assert " ".join(call.text for call in sim.calls) == text
    assert [call.text[-1] for call in sim.calls] == ["."] * calls
    assert len(heard.audio) == sum(pcm_bytes(call.text) for call in sim.calls)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("one two, three four", ["one two,", "three four"]),
        ("one two three four", ["one two", "three four"]),
        ("क" + "कि" * 8, ["क" + "कि" * 5, "कि" * 3]),
        ("one two six" + " ." * 9, ["one two six"]),
    ],
)
def test_with_no_sentence_to_end_on_a_cut_takes_the_next_best_place(text, expected):
    assert [each.text for each in portions(Utterance(text, VoiceParams("asha")), 12)] == expected


@every_kind
async def test_it_relays_a_format_and_timestamps_that_its_provider_lacks(engine, sim):
    sim.odd_chunks = True
    utterance = Utterance(TEXT, VoiceParams("asha", language="mr"))
    heard = await listen(engine.relay(utterance, format_named("ulaw_16000"), timestamps=True, stream=True))
    assert len(heard.audio) == len(TEXT) * MS_PER_CHARACTER * 16
    assert heard.timings.text == TEXT


@every_kind
async def test_the_providers_own_host_needs_its_key(kind):
    with pytest.raises(EngineSetupError, match=f"{kind.upper()}_API_KEY"):
        KINDS[kind]().api_key()


@pytest.mark.parametrize(
    ("kind", "name"), [("elevenlabs", "model_id"), ("sarvam", "pace"), ("sarvam", "inputs")]
)
async def test_an_option_cannot_stand_in_for_a_field_that_the_engine_writes(engine, name):
    with pytest.raises(Refusal, match=name):
        engine.check(VoiceParams("asha", options={name: 2}))


async def test_audio_that_only_a_closed_connection_ends_is_not_trusted():
    async def answer(reader, writer):
        await reader.readuntil(b"}")
        writer.write(b"HTTP/1.0 200 OK\r\nContent-Type: audio/wav\r\n\r\nRIFF")
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        async with running(KINDS["openai"](base_url=url)) as engine:
            with pytest.raises(EngineFailure, match="a cut would not show"):
                await say(engine, TEXT, "asha")
