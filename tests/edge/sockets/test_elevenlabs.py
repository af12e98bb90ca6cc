import asyncio

import pytest
import trustme
from elevenlabs import ElevenLabs

from loadtest.simulator.speech import MS_PER_CHARACTER, audio_for
from sayonce_edge.sockets.framer import FRAME_BYTES
from sayonce_edge.text.durations import pause_ms
from tests.support.audio import seconds
from tests.support.gateway import SHARED, VOICE, status
from tests.support.sockets import DIALOGUE, MULTI, SINGLE, Heard, says, socket_to, streamed

ONE, TWO = "Welcome to the bank.", "How can I help you today?"
PAUSE_MS = pause_ms(ONE)
BYTES_A_MS = 48


def said(sim):
    return [call.text for call in sim.calls]


def line(text, voice=VOICE, **more):
    return [{"text": text, "voice_id": voice, **more}]


async def test_a_sentence_from_http_is_a_hit_on_a_socket_and_the_reverse(gateway, sim):
    over_http = await gateway.speak(ONE)
    heard = await streamed(gateway.url, ONE)
    assert (heard.results, heard.audio, heard.is_final) == (["hit"], over_http.content, True)

    heard = await streamed(gateway.url, TWO)
    over_http = await gateway.speak(TWO)
    assert (heard.results, status(over_http), over_http.content) == (["miss"], "hit memory", heard.audio)
    assert said(sim) == [ONE, TWO]


async def test_the_sdks_realtime_client(start, sim, tmp_path, monkeypatch):
    authority, files = trustme.CA(), {name: str(tmp_path / name) for name in ("tls_cert", "tls_key")}
    certificate = authority.issue_cert("127.0.0.1")
    certificate.cert_chain_pems[0].write_to_path(files["tls_cert"])
    certificate.private_key_pem.write_to_path(files["tls_key"])
    authority.cert_pem.write_to_path(tmp_path / "authority")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority"))
    async with start(server=files) as gateway:
        speech = ElevenLabs(base_url=gateway.url, api_key="any").text_to_speech
        chunks = speech.convert_realtime(VOICE, text=iter(f"{ONE} {TWO}"), output_format="pcm_24000")
        audio = await asyncio.to_thread(b"".join, chunks)
    assert says(audio, ONE, TWO)


async def test_a_sockets_parameters_make_the_key_that_http_makes(gateway, sim):
    body = {"model_id": "eleven_flash_v2_5", "language_code": "hi", "seed": 7}
    await gateway.speak(ONE, **body, apply_language_text_normalization=True, voice_settings={"speed": 1.1})
    query = {
        "apply_language_text_normalization": "true",
        "apply_text_normalization": "auto",
        "auto_mode": "true",
        "sync_alignment": "true",
        "enable_ssml_parsing": "false",
        "inactivity_timeout": 180,
    }
    opening = {"generation_config": {"chunk_length_schedule": [50]}, "xi_api_key": "any"}
    async with socket_to(gateway.url, MULTI, **body, **query) as client:
        await client.turn("same", ONE, voice_settings={"speed": 1.1}, **opening)
        await client.turn("unknown field", ONE, voice_settings={"speed": 1.1}, warmth=2)
        assert (await client.ended("same")).results == ["hit"]
        assert (await client.ended("unknown field")).results == ["miss"]
    assert sim.calls[-1].body["warmth"] == 2


async def test_settings_sent_before_any_text_are_kept(gateway, sim):
    locators = [{"pronunciation_dictionary_id": "names", "version_id": "1"}]
    async with socket_to(gateway.url, MULTI) as client:
        await client.send(context_id="a", pronunciation_dictionary_locators=locators)
        await client.turn("a", ONE)
        await client.ended("a")
    assert sim.calls[-1].body["pronunciation_dictionary_locators"] == locators


async def test_characters_give_the_clips_of_the_whole_text(gateway, sim):
    text = "It is 98.6 today. Dr. Rao agrees! डॉ. जोशी आणि सौ. पाटील येतील. Is that all?"
    by_character = await streamed(gateway.url, *text)
    assert (await streamed(gateway.url, text)).results == ["hit"] * 4
    assert status(await gateway.speak(text)).startswith("hit")
    assert " ".join(sorted(said(sim), key=text.index)) == text
    assert by_character.text == f"{text} "


async def test_requests_play_in_order_with_a_pause(gateway, sim):
    first, second = sim.hold(ONE, after_chunks=1), sim.hold(TWO)
    async with socket_to(gateway.url, MULTI) as client:
        await client.send(context_id="a", text=ONE)
        await first.reached()
        await client.send(context_id="a", text=TWO)
        await second.reached()
        second.release()
        await client.turn("b", TWO)
        await client.ended("b")
        assert len(client.heard("a").reports) == 1
        first.release()
        await client.send(context_id="a", close_context=True)
        heard = await client.ended("a")
    one, two = audio_for(ONE, VOICE), audio_for(TWO, VOICE)
    assert heard.audio.startswith(one)
    assert heard.audio.endswith(two)
    assert len(heard.audio) - len(one + two) == pytest.approx(PAUSE_MS * BYTES_A_MS, abs=BYTES_A_MS)


async def test_a_miss_streams_before_its_clip_is_whole(gateway, sim):
    hold = sim.hold(after_chunks=1)
    async with socket_to(gateway.url, SINGLE) as client:
        await client.send(text=ONE)
        await client.until(lambda: client.heard().audio)
        hold.release()
        await client.send(text="")
        assert (await client.ended()).audio == audio_for(ONE, VOICE)
        assert await client.closed() == 1000


async def test_an_abbreviation_waits_through_a_flush(gateway, sim):
    async with socket_to(gateway.url, MULTI, language_code="mr") as client:
        for text in ("आपली शिल्लक रु. ", "५०० आहे. "):
            await client.send(context_id="a", text=text, flush=True)
        await client.until(lambda: client.heard("a").text)
    assert said(sim) == ["आपली शिल्लक रु. ५०० आहे."]


@pytest.mark.parametrize("pieces", [["Half a sent", "ence"], ["Ask for Dr."], ["It is 98."]])
async def test_silence_releases_what_is_held(gateway, short_waits, pieces):
    async with socket_to(gateway.url, SINGLE) as client:
        await client.send(text="".join(pieces))
        await client.until(lambda: client.heard().text)
        assert client.heard().text == "".join(pieces) + " "


async def test_carried_markup_reaches_the_engine_but_not_the_timings(gateway, sim):
    async with socket_to(gateway.url, SINGLE) as client:
        await client.send(text="[whispers] Come here. ", flush=True)
        await client.send(text="Sit down. ", flush=True)
        await client.send(text="")
        assert (await client.ended()).text == "[whispers] Come here. Sit down. "
    assert sorted(said(sim)) == ["[whispers] Come here.", "[whispers] Sit down."]


def starts_of(heard, clock):
    """Each character's start in the context's audio, by one of the three ways that clients count."""
    starts, zero = [], 0
    for message in heard.messages:
        chars, times, durations = (message.get("alignment") or dict.fromkeys("abc", ())).values()
        starts += [zero + time for time in times]
        if clock == "chained" and chars:
            zero += times[-1] + durations[-1]
        elif clock == "frame":
            zero += len(Heard([message]).audio) / BYTES_A_MS
    return starts


@pytest.mark.parametrize(
    ("path", "query", "message", "counts"),
    [
        (MULTI, {}, lambda text: {"text": text}, "chained"),
        (MULTI, {"sync_alignment": "true"}, lambda text: {"text": text}, "context"),
        (DIALOGUE, {}, lambda text: {"inputs": line(text, new_turn=False)}, "chained"),
        (DIALOGUE, {}, lambda text: {"inputs": line(text)}, "frame"),
    ],
)
async def test_timings_keep_each_clients_clock(gateway, sim, path, query, message, counts):
    sim.chunk_interval = 0.005
    async with socket_to(gateway.url, path, **query) as client:
        # In one call the pause is the engine's own, and the simulator's is as long as a character.
        for result, pause in (("miss", MS_PER_CHARACTER), ("hit", PAUSE_MS)):
            second = len(ONE) * MS_PER_CHARACTER + pause
            expected = [index * MS_PER_CHARACTER for index in range(len(ONE) + 1)]
            expected += [second + index * MS_PER_CHARACTER for index in range(len(TWO) + 1)]
            await client.send(context_id=result, **({"voices": [VOICE]} if path == DIALOGUE else {}))
            await client.send(context_id=result, **message(f"{ONE} {TWO}"))
            await client.send(context_id=result, close_context=True)
            heard = await client.ended(result)
            assert (heard.results, heard.text) == ([result] * 2, f"{ONE} {TWO} ")
            assert starts_of(heard, counts) == pytest.approx(expected, abs=2)


@pytest.mark.parametrize("name", ["mp3_22050_32", "opus_48000_32", "wav_16000", "ulaw_8000"])
async def test_a_context_is_one_stream_in_its_format(gateway, name):
    async with socket_to(gateway.url, MULTI, output_format=name) as client:
        await client.send(context_id="a", text=ONE)
        await client.until(lambda: client.heard("a").audio)
        await client.send(context_id="a", text=TWO, close_context=True)
        heard = await client.ended("a")
    expected = (len(ONE + TWO) * MS_PER_CHARACTER + PAUSE_MS) / 1000
    assert seconds(heard.audio, name) == pytest.approx(expected, abs=0.12)


async def test_a_long_hit_goes_out_in_small_frames(gateway):
    text = "word " * 200 + "end."
    for _ in range(2):
        heard = await streamed(gateway.url, text, headers=SHARED)
    assert heard.reports[0]["cache-status"] == "sayonce; hit; detail=edge"
    assert max(len(Heard([each]).audio) for each in heard.messages) <= FRAME_BYTES
    assert (heard.audio, heard.text) == (audio_for(text, VOICE), f"{text} ")


async def test_a_context_name_can_be_used_again_at_once(gateway, sim):
    hold = sim.hold(ONE)
    async with socket_to(gateway.url, MULTI) as client:
        await client.turn("a", ONE)
        await client.turn("a", TWO)
        await client.turn("b", TWO)
        await client.ended("b")
        hold.release()
        assert (await client.ended("a")).audio == audio_for(ONE, VOICE)
        assert (await client.ended("a")).audio == audio_for(TWO, VOICE)


async def test_closing_the_socket_by_message_finishes_every_context(gateway):
    async with socket_to(gateway.url, MULTI) as client:
        await client.send(text="")
        await client.send(context_id="a", text="No stop here")
        await client.send(contextId="b", text=TWO)
        await client.send(close_socket=True)
        assert await client.closed() == 1000
    assert {name: (each.text, each.is_final) for name, each in client.contexts.items()} == {
        "a": ("No stop here ", True),
        "b": (f"{TWO} ", True),
    }


async def test_one_voice_dialogue_shares_clips_with_speech(gateway):
    await gateway.speak(ONE, model_id="eleven_v3", voice_settings={"stability": 0.5})
    async with socket_to(gateway.url, DIALOGUE.replace("multi-", "")) as client:
        await client.send(voices=[VOICE], voice_settings={"stability": 0.5})
        await client.send(inputs=line(ONE, new_turn=True))
        await client.send(keep_alive=True)
        await client.send(inputs=line(""), close_socket=True)
        assert await client.closed() == 1000
    assert (client.heard().results, client.heard().is_final) == (["hit"], True)


async def test_a_dialogue_between_voices_is_kept_whole(gateway, sim):
    inputs = line(f"{ONE} {TWO}") + line("I lost my card.", "voice2")
    async with socket_to(gateway.url, DIALOGUE) as client:
        await client.send(context_id="a", voices=["voice2", VOICE])
        for each in inputs:
            await client.send(context_id="a", inputs=[each])
        await client.send(context_id="a", close_context=True)
        heard = await client.ended("a")
    over_http = await gateway.client.post(
        "/v1/text-to-dialogue?output_format=pcm_24000", json={"inputs": inputs}
    )
    assert (status(over_http), over_http.content) == ("hit memory", heard.audio)
    assert [call.body["inputs"] for call in sim.calls] == [inputs]


@pytest.mark.parametrize(
    ("reuse", "clips"),
    [
        ("whole", ["Good morning, dear friend. Come in."]),
        ("sentence", ["Come in.", "Good morning, dear friend."]),
        ("clause", ["Come in.", "Good morning,", "dear friend."]),
    ],
)
async def test_reuse_settings_cut_as_they_do_over_http(start, sim, reuse, clips):
    async with start(defaults={"reuse": reuse}) as gateway:
        heard = await streamed(gateway.url, "Good morning, dear friend. ", "Come in.")
        assert status(await gateway.speak("Good morning, dear friend. Come in.")).startswith("hit")
        assert len(gateway.origin.tiers.memory.lru) == len(clips)
    assert heard.text == "Good morning, dear friend. Come in. "


@pytest.mark.parametrize("name", ["pcm_24000", "mp3_22050_32"])
async def test_observe_mode_with_no_socket_to_relay_makes_one_call_a_turn(start, sim, name):
    async with start(defaults={"mode": "observe"}) as gateway:
        await streamed(gateway.url, ONE, output_format=name)
        heard = await streamed(gateway.url, ONE, TWO, output_format=name)
        assert await gateway.is_empty()
    assert (heard.results, heard.text, said(sim)) == (["bypass"], f"{ONE} {TWO} ", [ONE, f"{ONE} {TWO}"])
    assert heard.reports[0]["sayonce-observed"] == f"total={len(ONE + TWO) + 1}, cached={len(ONE) + 1}"


async def test_a_socket_is_one_sighting(gateway, clock):
    async with socket_to(gateway.url, MULTI) as client:
        for context in "abcdef":
            await client.turn(context, ONE)
            await client.ended(context)
            clock.ahead += 60
    for caller in range(gateway.origin.config.keep.min_callers - 1):
        assert not await gateway.stored()
        await streamed(gateway.url, ONE, headers={"Sayonce-Session": f"call-{caller}"})
    assert len(await gateway.stored()) == 1


@pytest.mark.parametrize("how", [{"enable_logging": "false"}, {"headers": {"Sayonce-Store": "none"}}])
async def test_a_socket_can_ask_that_nothing_be_kept(gateway, how):
    assert (await streamed(gateway.url, ONE, **how)).is_final
    assert await gateway.is_empty()
