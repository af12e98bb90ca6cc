"""Real speech, from voices other than the one that it is aligned with."""

import asyncio
import json
from dataclasses import replace

import numpy as np
import pytest

from sayonce.alignment import checker as checking
from sayonce.alignment.aligner import align
from sayonce.alignment.reference import References, voice_for
from sayonce.alignment.sound import Sound
from sayonce.alignment.words import gaps, last_word
from sayonce.engines.interface import EngineFailure
from sayonce.engines.kinds.espeak.engine import Espeak, EspeakSettings, installed_voices
from sayonce.engines.kinds.piper.engine import PiperSettings
from sayonce_edge.timings import Timings
from scripts.measure_alignment import Trial, record
from tests.support.engines import running, say
from tests.support.piper import PIPER_VOICE, piper_voices_dir
from tests.support.takes import spans_of, take_of

ENGLISH = [
    "Good morning, and welcome back.",
    "Sure.",
    "Your table for 4 is ready, by the window.",
    "Enjoy your meal!",
]
MARATHI = ["नमस्कार, तुमचे स्वागत आहे.", "हो.", "तुमची भेट उद्या ४ वाजता ठरली आहे.", "पुन्हा नक्की या!"]


def steady_voice(folder):
    """Piper's voice without its random variation, so that every run of a test hears the same take."""
    model = piper_voices_dir() / f"{PIPER_VOICE}.onnx"
    config = json.loads(model.with_suffix(".onnx.json").read_text(encoding="utf-8"))
    config["inference"] |= {"noise_scale": 0, "noise_w": 0}
    (folder / model.name).symlink_to(model)
    (folder / f"{model.name}.json").write_text(json.dumps(config))
    return str(folder)


@pytest.fixture(scope="module", params=["en-gb+m3", "mr+m3", "piper"])
def run(request, tmp_path_factory):
    if request.param == "piper":
        settings, voice = (
            PiperSettings(voices_dir=steady_voice(tmp_path_factory.mktemp("piper"))),
            PIPER_VOICE,
        )
    else:
        settings, voice = EspeakSettings(), request.param
    return asyncio.run(record(settings, voice, [MARATHI if voice.startswith("mr") else ENGLISH]))[0]


@pytest.fixture
async def trial():
    trial = Trial()
    yield trial
    await trial.checker.close()


def scaled(timings, factor):
    return Timings(
        timings.text, *(tuple(round(ms * factor) for ms in each) for each in (timings.starts, timings.ends))
    )


@pytest.mark.parametrize(("lateness", "padded"), [(None, False), (1, False), (1.15, False), (1.15, True)])
async def test_a_run_is_cut_between_its_sentences(trial, run, lateness, padded):
    timings = lateness and scaled(run.timings, lateness)
    if padded:  # The timings now end within the audio.
        run = replace(run, pcm=run.pcm + bytes(4 * run.rate))
    checked = await trial.check(run, timings)
    assert [clip and clip.timings.text for clip in checked.clips] == run.sentences
    assert list(trial.wrong_clips(run, checked)) == [False] * 4
    assert sum(len(clip.pcm) for clip in checked.clips) == len(run.pcm)
    assert run.pcm.startswith(checked.clips[0].pcm[:-400]) and run.pcm.endswith(checked.clips[-1].pcm[400:])


async def test_words_are_timed_without_the_engine_s_help(trial, run):
    timings = (await trial.check(run)).timings
    errors = [abs(timings.starts[gap.stop] - run.timings.starts[gap.stop]) for gap in gaps(run.text)]
    assert np.median(errors) < 110
    assert list(timings.starts) == sorted(timings.starts)


@pytest.mark.parametrize("is_faded", [False, True])
async def test_a_take_that_loses_its_last_quarter_is_caught(trial, run, is_faded):
    short = run.until(len(run.pcm) * 3 // 8)
    checked = await trial.check(short.faded() if is_faded else short)
    assert (checked.is_whole, checked.clips[-2:]) == (False, [None, None])
    assert list(trial.wrong_clips(run, checked)) == [False, False]


async def test_a_run_that_loses_exactly_its_last_sentence_is_caught(trial, run):
    checked = await trial.check(run.until(run.true_cut(run.spans[-1][0])))
    assert (checked.is_whole, checked.clips[-1]) == (False, None)
    assert not any(trial.wrong_clips(run, checked))


async def test_a_sentence_that_the_engine_skips_is_not_given_another_s_audio(trial, run):
    start, end = (2 * run.true_cut(span[0]) for span in run.spans[1:3])
    skipped = replace(run, pcm=run.pcm[:start] + run.pcm[end:])
    clips = (await trial.check(skipped)).clips
    assert clips[1] is None


async def test_a_timed_take_that_lacks_its_last_word_is_not_kept(trial, run):
    word, given = last_word(run.text).start, run.timings
    short = run.until((given.starts[word] - 30) * run.rate // 1000).faded()
    for timings in (given, scaled(given, 1.15), given.moved(0, 0, given.starts[word])):
        checked = await trial.check(short, timings)
        assert (checked.is_whole, checked.clips[-1]) == (False, None)


@pytest.mark.parametrize("speed", [0.6, 2.2])
async def test_alignment_clears_a_voice_that_is_only_fast_or_slow(checker, speed):
    async with running(EspeakSettings()) as engine:
        heard = await say(engine, ENGLISH[2], "en-gb", speed=speed)
    checked = await checker.check(take_of(ENGLISH[2], heard.audio, rate=22050), [(0, len(ENGLISH[2]))], "v")
    assert checked.clips[0].pcm == heard.audio


async def test_a_long_take_is_followed_to_its_end(trial):
    sentences = [
        f"Stop number {n} is {place}." for n in range(5) for place in ("the zoo", "a mill", "our old school")
    ]
    (heard,) = await record(EspeakSettings(), "en-gb+m3", [sentences])
    assert len(heard.pcm) > 25 * 2 * heard.rate
    assert list(trial.wrong_clips(heard, await trial.check(heard))) == [False] * 15
    assert not (await trial.check(heard.until(heard.true_cut(heard.spans[-1][0])))).is_whole


@pytest.mark.parametrize(
    ("voice", "text"),
    [
        ("en-us", "Your total is 1,234.50"),
        ("en-us", "Well done 😀"),
        ("en-us", "That is all [laughs]"),
        ("en-us", "Yes, it is a"),
        ("mr", "रक्कम ₹५००"),
        ("hi", "आपका स्वागत है।"),
        ("cmn", "总共是128元。"),
    ],
)
async def test_a_local_engine_s_own_take_is_kept_however_its_text_ends(trial, voice, text):
    (heard,) = await record(EspeakSettings(), voice, [[text]])
    assert (await trial.check(heard, heard.timings)).clips[0].pcm == heard.pcm


async def test_speech_that_is_unlike_the_reference_is_judged_by_its_length(trial):
    (heard,) = await record(EspeakSettings(), "en-us", [[ENGLISH[2]]])
    backwards = replace(heard, pcm=np.frombuffer(heard.pcm, "<i2")[::-1].tobytes())
    references = References()
    assert align(Sound(backwards.pcm, heard.rate), await references.read(heard.text, None)) is None
    await references.close()
    assert (await trial.check(backwards)).is_whole
    assert not (await trial.check(backwards.until(len(heard.pcm) // 4))).is_whole


async def test_takes_are_still_kept_when_espeak_fails(trial, monkeypatch, caplog):
    (heard,) = await record(EspeakSettings(), "en-us", [[ENGLISH[2]]])

    def fail(*_):
        raise EngineFailure("The worker died.")

    monkeypatch.setattr(Espeak, "speak", fail)
    assert (await trial.check(heard)).is_whole
    assert "could not be aligned" in caplog.text


async def test_takes_beyond_the_queue_are_in_doubt(checker, monkeypatch):
    (heard,) = await record(EspeakSettings(), "en-us", [[ENGLISH[2]]])
    monkeypatch.setattr(checking, "_MOST_WAITING", 2)
    take = take_of(heard.text, heard.pcm, rate=heard.rate)
    results = await asyncio.gather(*(checker.check(take, spans_of(heard.sentences), "v") for _ in range(5)))
    assert [each.is_whole for each in results] == [True, True, True, False, False]


@pytest.mark.parametrize(
    ("text", "language", "voice"),
    [
        ("Hello.", None, "en-us"),
        ("Hello.", "en-in", "en-us"),
        ("Bonjour.", "fr", "fr"),
        ("तुमचा OTP आला आहे.", None, "mr"),
        ("आपका स्वागत है।", None, "hi"),
        ("आपका स्वागत है।", "mai", "hi"),
        ("你好。", "zh-cn", "cmn"),
        ("ສະບາຍດີ", "lo", None),
    ],
)
def test_the_reference_voice_follows_the_language_or_else_the_script(text, language, voice):
    assert voice_for(text, language, installed_voices()[0]) == voice


@pytest.mark.parametrize(("stop", "is_cut"), [(".", True), ("...", False), (",", False)])
async def test_a_dip_as_brief_as_a_consonant_s_counts_only_at_a_full_stop(trial, stop, is_cut):
    (heard,) = await record(EspeakSettings(), "en-gb", [["Open the panel now", "We will wait here"]])
    at = 2 * (heard.timings.starts[heard.spans[1][0]] * heard.rate // 1000)
    pcm = heard.pcm[:at] + bytes(2 * (70 * heard.rate // 1000)) + heard.pcm[at:]
    sentences = [heard.sentences[0] + stop, heard.sentences[1]]
    checked = await trial.check(replace(heard, sentences=sentences, pcm=pcm))
    assert [clip is not None for clip in checked.clips] == [is_cut, is_cut]
