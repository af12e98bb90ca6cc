"""A reply is made of sentence clips, joined and encoded once."""

import json
from base64 import b64decode
from itertools import pairwise

import pytest

from loadtest.simulator import MS_PER_CHARACTER, audio_for
from sayonce.replies.chooser import WINDOW
from sayonce.replies.grouping import RUN_CHARACTERS
from sayonce_edge.model.formats import FORMATS
from sayonce_edge.text.durations import pause_ms
from tests.support.audio import is_speech, seconds
from tests.support.gateway import SHARED, VOICE, status

SENTENCES = ["नमस्कार, आपले स्वागत आहे.", "आपण कसे आहात?", "कृपया थांबा."]
REPLY = " ".join(SENTENCES)


def said(sim):
    return sorted(call.text for call in sim.calls)


async def timed(gateway, text, route="/with-timestamps", **options):
    response = await gateway.speak(text, route=route, **options)
    lines = [json.loads(line) for line in response.text.splitlines()]
    alignments = [line["alignment"] for line in lines if line["alignment"]]
    characters, starts, ends = (
        [item for each in alignments for item in each[name]] for name in alignments[0]
    )
    return b"".join(b64decode(line["audio_base64"]) for line in lines), "".join(characters), starts, ends


async def test_only_missing_sentences_are_synthesised(gateway, sim):
    await gateway.speak(SENTENCES[1])
    response = await gateway.speak(REPLY)
    assert status(response) == "partial"
    assert response.headers["sayonce-characters"] == f"total={len(REPLY)}, cached={len(SENTENCES[1]) + 1}"
    assert response.headers["sayonce-clips"] == "engine=26, memory=14, engine=12"
    assert said(sim) == sorted(SENTENCES)
    again = await gateway.speak(REPLY)
    assert (status(again), again.content) == ("hit memory", response.content)
    assert again.headers["sayonce-characters"] == f"total={len(REPLY)}, cached={len(REPLY)}"


async def test_a_reply_longer_than_the_window_is_counted_and_ordered_rightly(start, sim, monkeypatch):
    # The headers count a clip as missing if the store is slow to tell of it, as a busy disk can be.
    monkeypatch.setattr("sayonce.replies.playlist.SURVEY_SECONDS", 60)
    sentences = [f"This is sentence {first}{second}." for first in "bcdfg" for second in "hjklmnpqrstvw"]
    assert len(sentences) > 3 * WINDOW
    text = "\n".join([*sentences, sentences[-1]])
    async with start() as gateway:
        cold = await gateway.speak(text, headers=SHARED)
    async with start() as gateway:
        warm = await gateway.speak(text)
    assert (status(cold), status(warm)) == ("miss", "hit store")
    assert cold.headers["sayonce-characters"] == f"total={len(text)}, cached={len(sentences[-1])}"
    assert "\n".join(said(sim)) == "\n".join(sentences)
    assert max(map(len, said(sim))) <= RUN_CHARACTERS < len(text) / 2
    assert is_speech(cold.content, *sentences, sentences[-1])
    assert is_speech(warm.content, *sentences, sentences[-1])


async def test_the_first_clip_plays_while_later_ones_are_made(gateway, sim):
    await gateway.speak(SENTENCES[0])
    hold = sim.hold()
    async with gateway.stream(REPLY) as response:
        chunks, heard = response.aiter_raw(), b""
        opening = audio_for(SENTENCES[0], VOICE)[:-2400]
        while len(heard) < len(opening):
            heard += await anext(chunks)
        assert heard.startswith(opening)
        await hold.reached()
        hold.release()
        assert [chunk async for chunk in chunks]


@pytest.mark.parametrize("format", FORMATS)
async def test_a_joined_reply_is_one_stream_of_the_right_length(gateway, format):
    await gateway.speak(SENTENCES[1])
    cold, warm = [(await gateway.speak(REPLY, format=format, headers=SHARED)).content for _ in range(2)]
    planned = sum(map(len, SENTENCES)) * MS_PER_CHARACTER + sum(map(pause_ms, SENTENCES[:-1]))
    assert cold == warm
    assert -0.01 <= seconds(cold, format) - planned / 1000 <= 0.09
    assert cold.count(b"RIFF") + cold.count(b"OpusHead") == format.startswith(("wav", "opus"))


@pytest.mark.parametrize(
    "text",
    [
        "[whispers] This is a secret. Tell nobody.",
        '<speak><prosody duration="9s">One thing. Then another.</prosody></speak>',
        "Your temperature is 98.6 today, says Dr. Rao.",
        "डॉ. जोशी उद्या येतील.",
    ],
)
async def test_what_belongs_together_stays_whole(gateway, sim, text):
    assert (await gateway.speak(text)).headers["sayonce-clips"] == f"engine={len(text)}"
    assert said(sim) == [text]


@pytest.mark.parametrize(("text", "clips"), [("वह घर गया। मैं भी गया।", 2), ("你好。欢迎致电。", 2)])
async def test_other_scripts_end_sentences_too(gateway, sim, text, clips):
    assert (await gateway.speak(text)).headers["sayonce-clips"].count("engine") == clips
    assert said(sim) == [text]


async def test_whole_reuse_and_audio_effects_keep_the_text_whole(start, sim):
    async with start(voices={"whole": {"voice": "voice2", "reuse": "whole"}}) as gateway:
        for options in ({"voice": "whole"}, {"audio_effects": {"background_noise_id": "cafe"}}):
            assert (await gateway.speak(REPLY, **options)).headers["sayonce-clips"] == f"engine={len(REPLY)}"
    assert said(sim) == [REPLY, REPLY]


async def test_context_goes_only_to_the_call_beside_it(gateway, sim):
    await gateway.speak(SENTENCES[1])
    await gateway.speak("Two here. Three here.", previous_text="Before.", next_text="After.")
    await gateway.speak(REPLY, previous_text="Before.", next_text="After.")
    context = {call.text: (call.body.get("previous_text"), call.body.get("next_text")) for call in sim.calls}
    assert [context[each] for each in SENTENCES] == [("Before.", None), (None, None), (None, "After.")]
    assert context["Two here. Three here."] == ("Before.", "After.")


@pytest.mark.parametrize("route", ["/with-timestamps", "/stream/with-timestamps"])
@pytest.mark.parametrize("engine_times_it", [True, False])
async def test_timestamps_follow_the_audio_across_joins(gateway, sim, route, engine_times_it):
    sim.alignment = engine_times_it
    await gateway.speak(SENTENCES[1])
    audio, characters, starts, ends = await timed(gateway, REPLY, route)
    assert characters == REPLY
    assert all(earlier <= later for earlier, later in pairwise(starts))
    assert all(start <= end for start, end in zip(starts, ends, strict=True))
    assert ends[-1] == pytest.approx(seconds(audio, "pcm_24000"), abs=0.02)
    for sentence in SENTENCES:
        heard_at = (audio.index(audio_for(sentence, VOICE)[2400:-2400]) - 2400) / 48000
        assert starts[REPLY.index(sentence)] == pytest.approx(heard_at, abs=0.02)


async def test_timestamps_are_for_the_callers_own_spelling(gateway, sim):
    for text in ("संत आनंद आले.", "सन्त  आनन्द अाले। ", "\ufeffसंत आनंद आले."):
        _, characters, starts, _ = await timed(gateway, text, language_code="mr", headers=SHARED)
        assert characters == text
        assert starts[text.index("ले")] == pytest.approx(10 * MS_PER_CHARACTER / 1000)
    assert len(sim.calls) == 1


async def test_a_long_hit_goes_out_in_short_lines(start):
    async with start(defaults={"reuse": "whole"}) as gateway:
        for expected in ("miss", "hit edge"):
            response = await gateway.speak("word " * 300, route="/stream/with-timestamps", headers=SHARED)
            assert status(response) == expected
            assert max(map(len, response.content.splitlines())) < 65536


@pytest.mark.parametrize(
    ("voice", "text"),
    [
        (None, REPLY),
        ("hindi", "आपका स्वागत है।"),
        ("english", "Welcome. Please hold."),
        ("chinese", "欢迎致电。"),
    ],
)
async def test_the_built_in_voices_speak_offline(gateway, sim, voice, text):
    body = {"text": text, "voice": voice, "timestamps": True, "format": "wav_16000"}
    reply = (await gateway.client.post("/v1/speech", json=body)).json()
    assert seconds(b64decode(reply["audio_base64"]), "wav_16000") > 0.7
    assert "".join(reply["alignment"]["characters"]) == text
    assert not sim.calls
