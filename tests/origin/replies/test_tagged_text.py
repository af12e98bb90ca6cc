"""SSML and tagged text through the gateway: shared sentences, and breaks that are made at the join."""

import asyncio
import re

import numpy as np
import pytest

from loadtest.simulator import Fault, audio_for
from sayonce.audio.clip import Clip
from sayonce.cache.clip_spec import ClipSpec
from sayonce.cache.policy import Keep
from sayonce.fills import engine_queue
from sayonce.replies.cursor import ClipCursor, Place
from sayonce.replies.render import render
from sayonce_edge.model.formats import format_named
from sayonce_edge.model.outcome import Source
from sayonce_edge.timings import Timings
from tests.origin.planning.test_tags import plan, voice
from tests.origin.replies.test_clips import timed
from tests.support.audio import is_speech
from tests.support.azure import posted, ssml
from tests.support.catalogue import warm
from tests.support.gateway import SHARED, VOICE, bearer, status, until
from tests.support.sockets import streamed

ONE, TWO, THREE = "Welcome to the bank.", "Please hold the line.", "Thank you for calling."
SLOW = '<speak><prosody rate="slow">{}</prosody></speak>'.format
PAUSE = '<break time="{}ms"/>'.format


@pytest.fixture
async def gateway(start, sim, monkeypatch):
    monkeypatch.setattr(engine_queue, "RETRY_DELAYS", ())
    voices = {
        "usual": {"engine": "eleven", "voice": VOICE},
        "whole": {"engine": "eleven", "voice": VOICE, "reuse": "whole"},
        "backed": {"engine": "eleven", "voice": "voice3", "fallback": "spare"},
        "mixed": {"engine": "eleven", "voice": "voice3", "fallback": "jenny"},
        "spare": {"engine": "eleven", "voice": "voice2"},
        "jenny": {"engine": "azure", "voice": "en-US-JennyNeural", "fallback": "spare"},
    }
    async with start(engines={"azure": {"kind": "azure", "base_url": sim.url}}, voices=voices) as started:
        yield started


def said(sim):
    return [call.text for call in sim.calls]


def silences(pcm):
    """In tenths of a second, each that is longer than the space between two words."""
    return [round(len(each) / 4800) for each in re.findall(rb"\0{9600,}", pcm)]


async def test_breaks_are_heard_once_and_changing_them_costs_nothing(gateway, sim):
    cold = await gateway.speak(f"{PAUSE(400)}{ONE} {PAUSE(900)} {TWO}{PAUSE(700)}")
    assert (silences(cold.content), is_speech(cold.content, ONE, TWO)) == ([4, 9, 7], True)
    changed = await gateway.speak(f'<speak>{TWO}<break strength="strong"/>{ONE}</speak>')
    assert (status(changed), silences(changed.content)) == ("hit memory", [10])
    assert silences((await gateway.speak(f"{ONE} {TWO}")).content) == [3]
    assert sorted(said(sim)) == sorted([ONE, TWO])


async def test_new_sentences_are_one_document_and_each_is_kept(gateway, sim):
    await gateway.speak(SLOW(f"{ONE} {TWO}"))
    await gateway.settle()
    assert status(await gateway.speak(SLOW(f"{TWO} {PAUSE(500)} {THREE}"))) == "partial"
    assert status(await gateway.speak(SLOW(ONE))) == "hit memory"
    assert status(await gateway.speak(ONE)) == "miss"
    assert said(sim) == [SLOW(f"{ONE} {TWO}"), SLOW(THREE), ONE]


async def test_a_reply_that_joins_a_call_keeps_its_own_break(gateway, sim):
    hold = sim.hold()
    plain = asyncio.create_task(gateway.speak(f"{ONE} {TWO}"))
    await until(lambda: sim.calls)
    paused = asyncio.create_task(gateway.speak(f"{ONE} {PAUSE(900)} {TWO}"))
    [run] = {fill.run for fill in gateway.origin.replies.clip_source.fills.values()}
    await until(lambda: run._listeners > 1 or len(sim.calls) > 1)
    hold.release()
    assert [silences(each.content) for each in await asyncio.gather(plain, paused)] == [[], [9]]


async def test_timestamps_are_for_the_callers_characters_and_marks_keep_their_side(gateway):
    text = f'<speak>{PAUSE(400)}{ONE}<mark name="a"/>{PAUSE(900)}<mark name="b"/>{TWO}</speak>'
    for _ in ("cold", "cached"):
        _, characters, starts, ends = await timed(gateway, text)
        assert (characters, starts, ends) == (text, sorted(starts), sorted(ends))
        times = [starts[text.index(each)] for each in (ONE, '<mark name="a"', '<mark name="b"', TWO)]
        assert times == pytest.approx([0.4, 1.6, 2.5, 2.5], abs=0.02)


async def test_a_fallback_goes_on_inside_the_same_tags(gateway, sim):
    text = SLOW(f"{ONE} {PAUSE(900)} {TWO}")
    await gateway.speak(SLOW(ONE), voice="backed")
    sim.fail(Fault.SERVER_ERROR)
    audio, characters, _, _ = await timed(gateway, text, voice="backed")
    assert (characters, silences(audio)) == (text, [9])
    assert (sim.calls[-1].voice, sim.calls[-1].text) == ("voice2", SLOW(TWO))


async def test_a_fallback_that_would_read_tags_out_gets_the_words_and_the_pauses(gateway, sim):
    text = SLOW(f'{ONE} {PAUSE(900)} Press for <phoneme ph="x">tea</phoneme> {PAUSE(600)} now.')
    await gateway.speak(SLOW(ONE), voice="mixed")
    sim.fail(Fault.SERVER_ERROR)
    audio, characters, _, _ = await timed(gateway, text, voice="mixed")
    assert (len(characters), silences(audio)) == (len(text), [9, 6])
    assert sorted(said(sim)[2:]) == ["Press for tea", "now."]


@pytest.mark.parametrize("is_published", [False, True])
async def test_text_that_was_kept_whole_is_not_paid_for_again(gateway, sim, is_published):
    text = SLOW(f"{ONE} {PAUSE(900)} {TWO}")
    if is_published:
        await warm(gateway, {"hello": text}, voice="whole")
        await warm(gateway, {"hello": text}, voice=VOICE)
    kept = await gateway.speak(text, voice="whole", headers=SHARED)
    assert (await gateway.speak(text)).content == kept.content
    assert said(sim) == [text]


async def test_a_published_row_has_its_breaks_and_shares_its_sentences(gateway, sim):
    text = SLOW(f"{PAUSE(400)}{ONE} {PAUSE(900)} {TWO}")
    await warm(gateway, {"hello": text}, formats=["pcm_24000"])
    played = await gateway.speak(text)
    assert (status(played), silences(played.content)) == ("hit published", [4, 9])
    assert status(await gateway.speak(SLOW(f"{TWO} {ONE}"))).startswith("hit")
    assert len(sim.calls) == 2


@pytest.mark.parametrize("named", [TWO, SLOW(f"{TWO} {PAUSE(100)} {THREE}")])
async def test_a_purge_finds_a_sentence_with_its_tags_or_without(gateway, sim, named):
    await gateway.speak(SLOW(f"{ONE} {TWO}"), headers=SHARED)
    await gateway.settle()
    await gateway.admin("purge", text=named)
    assert [status(await gateway.speak(SLOW(each))).split()[0] for each in (ONE, TWO)] == ["hit", "miss"]


async def test_a_socket_keeps_the_breaks_of_a_document(gateway, sim):
    text = f"<speak>{ONE} {PAUSE(900)} {TWO}{PAUSE(700)}</speak>"
    path = f"/v1/text-to-speech/{VOICE}/stream-input"
    heard = await streamed(gateway.url, text[:20], text[20:], path=path, output_format="pcm_24000")
    assert (silences(heard.audio), sorted(said(sim))) == ([9, 7], sorted([ONE, TWO]))


async def test_ssml_of_plain_sentences_shares_clips_on_any_engine_and_has_a_fallback(gateway, sim):
    content = f"<s>Tea &amp; cake.</s> {PAUSE(900)} <bookmark mark='a'/>{TWO}"
    await gateway.speak(f"Tea & cake. {TWO}", voice="spare")
    await gateway.settle()
    shared = await posted(gateway.client, ssml(content, "spare"))
    assert (status(shared), silences(shared.content)) == ("hit memory", [9])
    sim.fail(Fault.OUT_OF_CREDIT)
    backed = await posted(gateway.client, ssml(content, "jenny"))
    assert (backed.headers["sayonce-fallback"], backed.content) == ("voice", shared.content)


async def test_marked_ssml_is_cut_for_an_engine_that_reads_it(gateway, sim):
    spelt = '<say-as interpret-as="characters">AB</say-as> &amp; more.'
    await posted(gateway.client, ssml(f"{ONE} {PAUSE(900)} {spelt}", "jenny"))
    again = await posted(gateway.client, ssml(f"{spelt} {PAUSE(400)} {ONE}", "jenny"))
    assert (status(again), silences(again.content)) == ("hit memory", [4])
    assert sorted(said(sim)) == ["AB & more.", ONE]


async def test_a_budget_pays_for_the_tags_that_are_reopened(start, sim):
    text = SLOW(f"{ONE} {PAUSE(900)} {TWO}")
    billed = len(SLOW(ONE) + SLOW(TWO))
    async with start(
        server={"auth": "keys"}, voices={"asha": {"engine": "eleven", "voice": VOICE}}
    ) as gateway:
        for budget, expected, calls in ((billed - 1, 429, 0), (billed, 200, 2)):
            reply = await gateway.speak(text, headers=bearer("public", budget=budget))
            assert (reply.status_code, len(sim.calls)) == (expected, calls)


async def test_a_soft_sentence_is_not_made_as_loud_as_the_first():
    async def stretches(parts):
        for part, level in zip(parts, (1, 0.25), strict=True):
            pcm = (np.frombuffer(audio_for(ONE, VOICE), "<i2") * level).astype("<i2").tobytes()
            spec = ClipSpec("t", 0, voice(), part, Keep.UNWANTED, part.key)
            clip = Clip(pcm, 24000, Timings("", (), ()))
            yield ClipCursor(spec, Place(Source.MEMORY, Keep.UNWANTED), clip), part is parts[-1]

    for second, peak in ((TWO, 8000), (f'<prosody volume="soft">{TWO}</prosody>', 2000)):
        pieces = render(stretches(plan(f"{ONE} {second}")), format_named("pcm_24000"), timestamps=False)
        pcm = b"".join([piece async for piece in pieces])
        assert np.frombuffer(pcm[-24000:], "<i2").max() == pytest.approx(peak, rel=0.1)


async def test_escaped_tags_stay_text(gateway, sim):
    literal = f"{ONE} {PAUSE(900)} {TWO}"
    for content in (literal, literal.replace("<", "&lt;").replace(">", "&gt;")):
        await posted(gateway.client, ssml(content, "jenny"))
    assert said(sim)[-1] == literal


@pytest.mark.parametrize("kind", ["azure", "google", "openai", "sarvam"])
async def test_a_break_is_a_pause_on_an_engine_that_would_read_it_out(start, sim, kind):
    voice = {"azure": "en-US-JennyNeural", "google": "en-US-Wavenet-A", "openai": "alloy"}.get(kind, "shubh")
    profile = {"engine": "other", "voice": voice, "language": "en-IN" if kind == "sarvam" else "en-US"}
    engines = {"other": {"kind": kind, "base_url": sim.url}}
    async with start(
        engines=engines, voices={"cut": profile, "whole": profile | {"reuse": "whole"}}
    ) as gateway:
        text = f"{ONE} {PAUSE(900)} Please wait {PAUSE(1500)} for a moment{PAUSE(700)}"
        for name in ("cut", "whole"):
            assert silences((await gateway.speak(text, voice=name)).content) == [9, 15, 7]
        assert set(said(sim)) == {ONE, "Please wait", "for a moment"}
        refused = await gateway.speak(f"Wait {PAUSE(11000)} here.", voice="cut")
        assert "a pause may last 10 seconds" in refused.text


async def test_the_sides_of_a_break_are_published_and_purged(gateway, sim):
    text, other = f"Please wait {PAUSE(900)} for a moment.", f"Tea <b>and</b> {PAUSE(400)} some cake."
    await warm(gateway, {"wait": text}, voice="jenny", formats=["pcm_24000"])
    played = await gateway.speak(text, voice="jenny")
    assert (status(played), silences(played.content)) == ("hit published", [9])
    for _ in range(2):
        assert status(await gateway.speak(other, voice="jenny", headers=SHARED)) == "miss"
        await gateway.settle()
        await gateway.admin("purge", text=other)
    assert "Tea <b>and</b>" in said(sim)


async def test_phrases_keep_breaks_and_never_cross_into_other_tags(start, sim):
    def booked(place):
        return f"Your table for the evening is booked at the {place}."

    async with start(defaults={"reuse": "phrase", "language": "en"}) as gateway:
        for place in ("harbour", "garden", "terrace", "corner"):
            await gateway.speak(booked(place), headers={"Sayonce-Session": place})
            await gateway.settle()
        paused = await gateway.speak(f"<speak>{PAUSE(400)}{booked('window')}{PAUSE(900)}</speak>")
        assert silences(paused.content) == [4, 9]
        assert status(await gateway.speak(booked("door"))) == "partial"
        assert status(await gateway.speak(SLOW(booked("bar")))) == "miss"
        assert said(sim)[-1] == SLOW(booked("bar"))
