"""Azure's official SDK, unchanged but for its address, with access keys on."""

import asyncio

import azure.cognitiveservices.speech as speech
import pytest
from azure.cognitiveservices.speech import CancellationErrorCode as Code
from websockets.exceptions import ConnectionClosed

from loadtest.simulator.script import Fault
from loadtest.simulator.speech import MS_PER_CHARACTER, audio_for
from sayonce.fills import engine_queue
from sayonce_edge.dialects.azure.frames import text_message
from tests.support.audio import seconds
from tests.support.azure import bare_socket, completed, config_for, request, ssml, synthesizer, turn
from tests.support.gateway import key_for, until
from tests.support.sockets import says

ONE, TWO = "Welcome to the bank.", "How can I help you today?"
JENNY = "en-US-JennyNeural"
TICKS = MS_PER_CHARACTER * 10_000


@pytest.fixture
def sections(sim):
    return {
        "server": {"auth": "keys"},
        "engines": {"azure": {"kind": "azure", "base_url": sim.url}},
        "voices": {
            "asha": {"engine": "azure", "voice": JENNY},
            "ravi": {"engine": "eleven", "voice": "RAVI_ID", "language": "mr"},
            "watched": {"engine": "azure", "voice": "en-IN-NeerjaNeural", "mode": "observe"},
        },
    }


@pytest.fixture
def client(gateway):
    return synthesizer(gateway.url, key_for())


@pytest.mark.parametrize("by", ["host", "endpoint"])
async def test_text_and_ssml_go_from_miss_to_hit_on_one_connection(gateway, sim, by):
    client, connections = synthesizer(gateway.url, key_for(), by=by), []
    connection = speech.Connection.from_speech_synthesizer(client)
    connection.connected.connect(connections.append)
    assert says((await completed(client.speak_text, ONE)).audio_data, ONE, voice=JENNY)
    both = await completed(client.speak_ssml, ssml(f"{ONE} {TWO}"))
    assert says(both.audio_data, ONE, TWO, voice=JENNY)
    assert both.audio_duration.total_seconds() == pytest.approx(len(both.audio_data) / 48000, abs=0.002)
    assert says((await completed(client.speak_text, TWO)).audio_data, TWO, voice=JENNY)
    assert not (await completed(client.speak_text, " ")).audio_data
    assert ([call.text for call in sim.calls], len(connections)) == ([ONE, TWO], 1)
    assert "sayonce_" not in repr(sim.calls)


async def test_the_simulator_is_faithful_enough_for_the_sdk(sim):
    client, words = synthesizer(sim.url, "any", voice=JENNY), []
    client.synthesis_word_boundary.connect(lambda event: words.append(event.text))
    assert (await completed(client.speak_text, ONE)).audio_data == audio_for(ONE, JENNY)
    await until(lambda: len(words) >= 4)  # The SDK raises events on a thread of its own.
    assert words == ["Welcome", "to", "the", "bank"]


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("Riff16Khz16BitMonoPcm", "wav_16000"),
        ("Raw8Khz8BitMonoMULaw", "ulaw_8000"),
        ("Audio24Khz160KBitRateMonoMp3", "mp3_24000_160"),
        ("Ogg48Khz16BitMonoOpus", "opus_48000_64"),
        ("Webm24Khz16BitMonoOpus", "webm_24000_64"),
    ],
)
async def test_a_format_plays_for_as_long_as_its_text(gateway, name, format):
    result = await completed(synthesizer(gateway.url, key_for(), format=name).speak_text, ONE)
    assert seconds(result.audio_data, format) == pytest.approx(len(ONE) * MS_PER_CHARACTER / 1000, abs=0.12)


@pytest.mark.parametrize("voice", ["asha", "ravi"])
async def test_boundaries_are_the_same_on_a_miss_and_a_hit(gateway, voice):
    config, text = config_for(gateway.url, key_for(), voice), "Yes, R&D is open. Come in."
    config.set_property(speech.PropertyId.SpeechServiceResponse_RequestSentenceBoundary, "true")
    client, events = speech.SpeechSynthesizer(config, audio_config=None), []
    client.synthesis_word_boundary.connect(
        lambda each: events.append((each.boundary_type.name, each.text, each.text_offset, each.audio_offset))
    )
    for _ in range(2):
        events.clear()
        await completed(client.speak_text, text)
        await until(lambda: len(events) == 11)
        named = {kind: [each[1:] for each in events if each[0] == kind] for kind, *_ in events}
        assert named["Word"][:4] == [
            (word, text.index(word), text.index(word) * TICKS) for word in ("Yes", "R&D", "is", "open")
        ]
        assert [each[0] for each in named["Punctuation"]] == [",", ".", "."]
        assert [each[0] for each in named["Sentence"]] == ["Yes, R&D is open.", "Come in."]
        assert named["Word"][4][2] == named["Sentence"][1][2] > 17 * TICKS


async def test_bookmarks_are_reported_and_tags_are_not_words(client, sim):
    events = []
    client.synthesis_word_boundary.connect(lambda each: events.append((each.text, each.audio_offset)))
    client.bookmark_reached.connect(lambda each: events.append((f"#{each.text}", each.audio_offset)))
    await completed(client.speak_ssml, ssml("Buy R&amp;D <bookmark mark='a b'/>roses <break/>now"))
    await until(lambda: len(events) == 5)
    times = dict(events)
    assert 7 * TICKS <= times.pop("#a b") <= 8 * TICKS
    assert times == {"Buy": 0, "R&amp;D": 4 * TICKS, "roses": 8 * TICKS, "now": 14 * TICKS}


async def test_a_bookmark_between_sentences_follows_the_break_before_it(client, sim):
    offsets = []
    client.bookmark_reached.connect(lambda each: offsets.append(each.audio_offset))
    await completed(client.speak_ssml, ssml("Yes. <break time='900ms'/><bookmark mark='a'/>Come in.", "ravi"))
    await until(lambda: offsets)
    assert offsets == [pytest.approx(19 * TICKS, abs=TICKS)]
    assert sorted(call.text for call in sim.calls) == ["Come in.", "Yes."]


async def test_text_that_looks_like_markup_is_spoken_as_it_is(client, sim):
    await completed(client.speak_text, text := "Type <voice name='x'> here")
    assert [(call.voice, call.text) for call in sim.calls] == [(JENNY, text)]


async def test_several_voices_are_one_call_with_their_profiles_resolved(client, sim):
    await completed(client.speak_ssml, ssml(f"{ONE}</voice><voice name='watched'>{TWO}"))
    [call] = sim.calls
    assert f'"{JENNY}">{ONE}</voice><voice name="en-IN-NeerjaNeural">{TWO}<' in call.body["ssml"]


async def test_audio_streams_before_the_engine_has_finished(client, sim):
    hold = sim.hold(after_chunks=3)
    stream = speech.AudioDataStream(await asyncio.to_thread(client.start_speaking_text, TWO))
    assert await asyncio.to_thread(stream.read_data, bytes(4800)) == 4800
    await hold.reached()
    hold.release()
    rest = await asyncio.to_thread(stream.read_data, bytes(10**6))
    assert 4800 + rest == len(audio_for(TWO, JENNY))


async def test_streamed_text_shares_sentences_with_ssml(gateway, client, sim):
    await completed(client.speak_ssml, ssml(f"<prosody rate='1.1'>{ONE}</prosody>"))
    streaming = synthesizer(gateway.url, key_for(), by="endpoint", path="/cognitiveservices/websocket/v2")
    asked = speech.SpeechSynthesisRequest(speech.SpeechSynthesisRequestInputType.TextStream)
    asked.rate = "+10%"

    def speak():
        future = streaming.speak_async(asked)
        for word in f"{ONE} {TWO}".split():
            asked.input_stream.write(f"{word} ")
        asked.input_stream.close()
        return future.get()

    faster = {"elements": [("prosody", {"rate": "+10.00%"})]}
    assert says((await completed(speak)).audio_data, (ONE, JENNY, faster), (TWO, JENNY, faster))
    assert [call.text for call in sim.calls] == [ONE, TWO]


async def test_the_request_after_a_stop_is_whole_and_alone(client, sim):
    hold = sim.hold(TWO, after_chunks=2)
    stopped = await asyncio.to_thread(client.speak_text_async, TWO)
    await hold.reached()
    await asyncio.to_thread(client.stop_speaking)
    details = (await asyncio.to_thread(stopped.get)).cancellation_details
    assert details.reason is speech.CancellationReason.CancelledByUser
    hold.release()
    assert says((await completed(client.speak_text, ONE)).audio_data, ONE, voice=JENNY)


async def test_the_javascript_sdks_stop_leaves_the_socket_open(gateway, sim):
    hold = sim.hold(TWO)
    async with bare_socket(gateway.url, key_for()) as connection:
        await request(connection, "a", ssml(TWO))
        await hold.reached()
        await connection.send(text_message("synthesis.control", "a", {"action": "stop"}))
        assert await turn(connection, "a") == (b"", [])
        hold.release()
        await request(connection, "b", ssml(ONE))
        assert says((await turn(connection, "b"))[0], ONE, voice=JENNY)


async def test_in_observe_mode_the_whole_text_goes_to_azure_every_time(gateway, sim):
    client, text = synthesizer(gateway.url, key_for(), voice="watched"), f"{ONE} {TWO}"
    for _ in range(2):
        assert (await completed(client.speak_text, text)).audio_data == audio_for(text, "en-IN-NeerjaNeural")
    assert [call.text for call in sim.calls] == [text, text]


async def test_the_voices_are_the_profiles(client):
    listed = await asyncio.to_thread(lambda: client.get_voices_async().get())
    voices = [(each.short_name, each.locale) for each in listed.voices]
    assert voices[:3] == [("asha", "en-US"), ("ravi", "mr-IN"), ("watched", "en-IN")]


async def cancellation(client, document):
    details = (await asyncio.to_thread(client.speak_ssml, document)).cancellation_details
    return details.error_code, details.error_details


@pytest.mark.parametrize(
    ("document", "fault", "code", "detail"),
    [
        (ssml("AT&T"), None, Code.BadRequest, "Invalid SSML"),
        (ssml(ONE, "no/such"), None, Code.BadRequest, "no/such"),
        (ssml(ONE), Fault.UNKNOWN_VOICE, Code.BadRequest, "Unsupported voice"),
        (ssml("Wait <break/> here.", "ravi"), None, Code.BadRequest, "does not read SSML"),
        (ssml(ONE), Fault.SERVER_ERROR, Code.ServiceError, "engine failed"),
        (ssml(ONE), Fault.CUT, Code.ServiceError, "engine failed"),
        (ssml(ONE), Fault.OUT_OF_CREDIT, Code.ServiceError, "gateway's account"),
    ],
    ids=range(7),
)
async def test_an_error_cancels_one_request(client, sim, monkeypatch, document, fault, code, detail):
    monkeypatch.setattr(engine_queue, "RETRY_DELAYS", ())
    sim.fail(fault, times=2 if fault else 0, text=ONE)
    found, details = await cancellation(client, document)
    assert (found, detail in details) == (code, True), details
    assert says((await completed(client.speak_text, TWO)).audio_data, TWO, voice=JENNY)


async def test_a_bad_key_a_spent_rate_and_visemes_have_their_codes(gateway, client):
    assert (await cancellation(synthesizer(gateway.url, "wrong"), ssml(ONE)))[0] is Code.AuthenticationFailure
    limited = synthesizer(gateway.url, key_for(rate=1, id="limited"))
    assert (await cancellation(limited, ssml(f"{ONE} {TWO}")))[0] is Code.TooManyRequests
    client.viseme_received.connect(print)
    assert "no visemes" in (await cancellation(client, ssml(ONE)))[1]


@pytest.mark.parametrize(
    "message",
    [b"\xff", "{}", text_message("ssml", "a", ssml(ONE)), text_message("synthesis.context", "a", {})],
    ids=range(4),
)
async def test_a_malformed_message_closes_the_socket_as_a_bad_request(gateway, message):
    async with bare_socket(gateway.url, key_for()) as connection:
        await connection.send(message)
        with pytest.raises(ConnectionClosed, match="1007"):
            await connection.recv()
