"""Audio that cannot be aligned: only timings, pauses and the voice's history can judge it."""

import numpy as np
import pytest

from sayonce_edge.errors import Refusal
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.timings import Timings
from tests.support.takes import (
    even_timings,
    gapless,
    gaps_after_sentences,
    gaps_after_words,
    silence,
    spans_of,
    take_of,
    tone_per_word,
)

TEXTS = [
    "Your parcel left our depot this morning.",
    "Hi.",
    "It is up to you if we go on or not.",
    "Unfortunately, international deliveries occasionally disappear.",
    "Call 98765 43210 before 10:30.",
    "तुमची भेट उद्या सकाळी ठरली आहे.",
    "Thanks for waiting",
    "Would you like anything else with that?",
    "Yes, of course.",
    "We are open every day of the week.",
    "Please have your card ready.",
    "Someone will be with you shortly.",
]
RUN = ["Good morning, and welcome.", "Okay.", "Your table for 4 is ready, by the window.", "Enjoy!"]
VOICES = [gapless, gaps_after_sentences, gaps_after_words, tone_per_word]


async def kept(checker, text, pcm, timings=None, voice="v"):
    take = take_of(text, pcm, timings)
    try:
        take.finish()
    except Refusal:
        return False
    checked = await checker.check(take, [(0, len(text))], voice)
    assert checked.timings.text == text
    assert [clip and clip.pcm for clip in checked.clips] == [pcm if checked.is_whole else None]
    return checked.is_whole


async def learn(checker, speak):
    assert all([await kept(checker, text, speak(text)) for text in TEXTS])


def share(pcm, fraction):
    return pcm[: int(len(pcm) * fraction) // 2 * 2]


@pytest.mark.parametrize("speak", VOICES)
@pytest.mark.parametrize("first", [0, 1, 2, 4, 5, 8])
async def test_whole_takes_are_kept_from_the_very_first(checker, speak, first):
    for text in [*TEXTS[first:], *TEXTS[:first]]:
        assert await kept(checker, text, speak(text)), text


@pytest.mark.parametrize("speak", VOICES)
async def test_a_take_that_is_short_for_its_voice_is_in_doubt_however_often_that_happens(checker, speak):
    await learn(checker, speak)
    for count in range(30):
        text = f"We will send {'more ' * count}news of your order very soon."
        assert not await kept(checker, text, share(speak(text), 0.75) + silence(50 * count))


async def test_half_a_take_is_in_doubt_even_from_a_new_voice(checker):
    for text in TEXTS[2:]:
        assert not await kept(checker, text, share(gapless(text), 0.5), voice=text), text


async def test_a_fast_voice_is_kept_once_it_has_shown_that_it_always_is(checker):
    assert not any([await kept(checker, TEXTS[0], gapless(TEXTS[0], 25)) for _ in range(20)])
    results = [await kept(checker, text, gapless(text, 25)) for text in TEXTS]
    assert results[-2:] == [True, True]
    assert not await kept(checker, TEXTS[0], share(gapless(TEXTS[0], 25), 0.7))


@pytest.mark.parametrize("marked", ['<prosody rate="x-slow">{}</prosody>', '<break time="1.5s"/> {}'])
async def test_a_take_with_markup_does_not_set_the_rate_of_plain_text(checker, marked):
    assert await kept(checker, marked.format(TEXTS[0]), gapless(TEXTS[0]) * 2)
    await learn(checker, gapless)


async def test_one_voice_does_not_set_the_rate_of_another(checker):
    await learn(checker, lambda text: gapless(text, 90))
    assert not await kept(checker, TEXTS[0], gapless(TEXTS[0]))
    assert await kept(checker, TEXTS[0], gapless(TEXTS[0]), voice="another")


async def test_an_abrupt_ending_counts_against_a_voice_that_fades(checker):
    def fading(text, ms=60):
        samples = np.frombuffer(gapless(text, ms), "<i2").copy()
        samples[-2400:] = samples[-2400:] * np.linspace(1, 0, 2400) ** 2
        return samples.tobytes()

    for text, ms in zip(TEXTS, [52, 60, 68] * 4, strict=True):
        await kept(checker, text, fading(text, ms))
    text = "This one is a little on the quick side."
    assert not await kept(checker, text, gapless(text, 52))
    assert await kept(checker, text, fading(text, 52))


def repeating_the_last(timings, count):
    rest = len(timings.text) - count
    starts, ends = (
        times[:count] + times[count - 1 : count] * rest for times in (timings.starts, timings.ends)
    )
    return Timings(timings.text, starts, ends)


@pytest.mark.parametrize("speak", [gapless, gaps_after_words])
@pytest.mark.parametrize("is_known", [False, True])
@pytest.mark.parametrize("padding", [0, 400])
@pytest.mark.parametrize("last", ["it.", "B", "I.", "tomorrow!", "7.", "it. 😀", "it. [laughs]"])
async def test_a_timed_take_that_lacks_its_last_word_is_never_kept(checker, speak, is_known, padding, last):
    if is_known:
        await learn(checker, speak)
    said = "We have looked at every part of your request, and now we can get on with "
    text, whole = said + last, even_timings(said + last)
    for count in (len(said), len(said) - 1):
        for timings in (
            whole,
            even_timings(text[:count]),
            whole.moved(0, 0, 60 * count),
            repeating_the_last(whole, count),
            repeating_the_last(whole, 20),
        ):
            assert not await kept(checker, text, speak(text[:count]) + silence(padding), timings)
    assert await kept(checker, text, speak(text), whole)


@pytest.mark.parametrize(
    "timings", [even_timings(TEXTS[0][:20]), repeating_the_last(even_timings(TEXTS[0]), 20)]
)
async def test_whole_audio_is_kept_when_its_timings_give_out(checker, timings):
    assert await kept(checker, TEXTS[0], gapless(TEXTS[0]), timings)


@pytest.mark.parametrize(("speak", "is_known"), [(gaps_after_sentences, True), (gaps_after_words, False)])
async def test_late_timings_neither_lose_a_run_nor_place_its_cuts(checker, speak, is_known):
    if is_known:
        await learn(checker, speak)
    text = " ".join(RUN)
    take = take_of(text, speak(text), even_timings(text, 69))
    take.finish()
    checked = await checker.check(take, spans_of(RUN), "v")
    assert [clip.pcm.strip(b"\0") for clip in checked.clips] == [speak(each).strip(b"\0") for each in RUN]


async def test_late_timings_that_nothing_can_tell_from_a_cut_are_played_but_not_kept(checker):
    take = take_of(TEXTS[0], gapless(TEXTS[0]), even_timings(TEXTS[0], 69))
    take.finish()
    assert (await checker.check(take, [(0, len(TEXTS[0]))], "v")).clips == [None]


@pytest.mark.parametrize(
    ("speak", "is_timed"),
    [(gaps_after_sentences, True), (gaps_after_words, True), *((speak, False) for speak in VOICES[1:])],
)
async def test_a_run_is_cut_in_its_silences(checker, speak, is_timed):
    text = " ".join(RUN)
    take = take_of(text, speak(text), even_timings(text) if is_timed else None)
    clips = (await checker.check(take, spans_of(RUN), "v")).clips
    assert b"".join(clip.pcm for clip in clips) == take.pcm
    assert [clip.pcm.strip(b"\0") for clip in clips] == [speak(each).strip(b"\0") for each in RUN]
    assert [clip.timings.text for clip in clips] == RUN
    assert all(clip.timings.starts[0] < 150 and clip.timings.ends[-1] <= len(clip.pcm) / 48 for clip in clips)


async def test_timings_cut_where_there_is_no_silence_with_a_fade(checker):
    pieces = ["Your table is", "number nine", "by the window."]
    take = take_of(text := " ".join(pieces), gapless(text), even_timings(text))
    first, second, third = (clip.pcm for clip in (await checker.check(take, spans_of(pieces), "v")).clips)
    assert first.startswith(gapless(pieces[0])) and third.endswith(gapless(pieces[2]))
    assert gapless(pieces[1]) in second
    assert {first[-2:], second[:2], second[-2:], third[:2]} == {bytes(2)}


@pytest.mark.parametrize(
    "audio",
    [
        gapless(" ".join(RUN)),
        gapless(RUN[0]) + silence(60) + gapless(" ".join(RUN[1:])),
        silence(60).join(gapless(" ".join(RUN)[at : at + 21]) for at in range(0, 84, 21)),
    ],
    ids=["no pause", "too few", "elsewhere"],
)
async def test_pauses_that_do_not_match_the_text_cut_nothing(checker, audio):
    checked = await checker.check(take_of(" ".join(RUN), audio), spans_of(RUN), "v")
    assert (checked.is_whole, checked.clips) == (True, [None] * 4)


@pytest.mark.parametrize(
    "pcm", [b"", b"\1", b"\1\2", bytes(4800), gapless("a", 20), gapless(TEXTS[0])[:-1]], ids=len
)
async def test_bad_audio_is_in_doubt_and_raises_nothing(checker, pcm):
    checked = await checker.check(take_of(" ".join(RUN), pcm), spans_of(RUN), "v")
    assert (checked.is_whole, checked.clips) == (False, [None] * 4)


@pytest.mark.parametrize(("timed", "is_cut"), [(0, False), (8, False), (99, True)])
async def test_a_kept_clip_is_never_cut_by_estimated_timings(checker, timed, is_cut):
    pieces = ["Your table is", "number nine", "by the window."]
    take = take_of(text := " ".join(pieces), gapless(text), even_timings(text[:timed]))
    (whole,) = (await checker.check(take, [(0, len(text))], "v")).clips
    clips = await checker.cut(whole, spans_of(pieces), VoiceParams("v"))
    assert [clip and clip.timings.text for clip in clips] == (pieces if is_cut else [None] * 3)


async def test_an_unusually_slow_take_cannot_hide_that_it_lacks_its_last_word(checker):
    await learn(checker, gapless)
    text = "Okay, we will see you then!"
    assert not await kept(checker, text, gapless(text.removesuffix("then!"), 120), even_timings(text, 120))
