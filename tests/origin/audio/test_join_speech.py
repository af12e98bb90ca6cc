"""Joins of real speech, measured without the joiner's own code. `pytest -s` prints the worst figures."""

import asyncio
import json
from itertools import permutations, product

import numpy as np
import pytest

from sayonce.audio.join import Joiner
from sayonce.engines.interface import Utterance
from sayonce.engines.kinds.espeak.engine import Espeak, EspeakSettings
from sayonce.engines.kinds.piper.engine import Piper, PiperSettings
from sayonce_edge.model.voice_params import VoiceParams
from tests.support.piper import PIPER_VOICE, piper_voices_dir

FULL_SCALE = 32768
MARATHI = [
    "नमस्कार, आपले स्वागत आहे.",
    "कृपया थोडा वेळ थांबा.",
    "शिल्लक रक्कम ऐकण्यासाठी एक दाबा, आणि आमच्या प्रतिनिधीशी बोलण्यासाठी शून्य दाबा.",
    "होय, बरोबर.",
    "फोन केल्याबद्दल धन्यवाद!",
    "सहा तास",
]
ENGLISH = [
    "Thank you for calling.",
    "Please hold while I check.",
    "For your balance press one, and to speak to somebody about a payment that failed, press six.",
    "Yes.",
    "Have you tried the fifth?",
    "forty five",
]
DOWN = [(0, 0), (10, 0), (0, 10)]


async def speak(engine, voice, texts):
    params = VoiceParams(voice)
    await engine.start([voice])
    try:
        clips = [b"".join([chunk.audio async for chunk in engine.speak(Utterance(t, params))]) for t in texts]
        return [np.frombuffer(pcm, "<i2") for pcm in clips], engine.sample_rate(params)
    finally:
        await engine.close()


def steady_piper(folder):
    """The voice with its randomness off, so that every run judges the same takes."""
    model = piper_voices_dir() / f"{PIPER_VOICE}.onnx"
    config = json.loads(model.with_suffix(".onnx.json").read_bytes())
    config["inference"] |= {"noise_scale": 0, "noise_w": 0}
    (folder / f"{model.name}.json").write_text(json.dumps(config))
    (folder / model.name).symlink_to(model)
    return str(folder)


@pytest.fixture(scope="module", params=["espeak", "piper"])
def speech(request, tmp_path_factory):
    if request.param == "espeak":
        return asyncio.run(speak(Espeak(EspeakSettings()), "mr", MARATHI))
    settings = PiperSettings(voices_dir=steady_piper(tmp_path_factory.mktemp("voices")))
    return asyncio.run(speak(Piper(settings), PIPER_VOICE, ENGLISH))


def join(pair, rate, pause_ms):
    """The reply, and the samples at which the first clip's speech ends and the second's starts."""
    joiner, reply, placements = Joiner(rate), b"", []
    for last, samples in zip((False, True), pair, strict=True):
        joiner.begin(pause_ms=pause_ms, last=last)
        reply += joiner.feed(samples.tobytes())
        rest, placement = joiner.end()
        reply += rest
        placements.append(placement)
    first, second = placements
    return np.frombuffer(reply, "<i2"), first.end_ms * rate // 1000, second.start_ms * rate // 1000


def lowered(pair, decibels):
    return [
        np.rint(clip * 10 ** (-down / 20)).astype("<i2") for clip, down in zip(pair, decibels, strict=True)
    ]


def powers(samples, rate):
    size = rate // 100
    return (samples[: len(samples) // size * size].astype(float).reshape(-1, size) ** 2).mean(axis=1)


def level(samples, rate):
    frames = powers(samples, rate)
    return 10 * np.log10(frames[frames > frames.max() / 1e4].mean())


def silence_ms(reply, rate, middle):
    """Between the last frame of speech before `middle` and the first after it."""
    frames = powers(reply, rate)
    split = middle // (rate // 100)
    before, after = frames[:split][::-1], frames[split:]
    return 10 * sum(int(np.argmax(side > side.max() / 1e4)) for side in (before, after))


def step(samples, at):
    return abs(int(samples[at]) - int(samples[at - 1])) / FULL_SCALE


def cut_mid_speech(first, second):
    """One clip ends on a crest and the next starts in a trough. Each keeps at least a syllable."""
    syllable = 5000
    return first[: syllable + np.argmax(first[syllable:]) + 1], second[np.argmin(second[:-syllable]) :]


def test_pauses_are_within_30_ms_of_the_plan(speech):
    clips, rate = speech
    errors = []
    for pair, down, pause_ms in product(permutations(clips, 2), DOWN, (0, 120, 350)):
        reply, end, start = join(lowered(pair, down), rate, pause_ms)
        errors.append(abs(silence_ms(reply, rate, (end + start) // 2) - pause_ms))
    print(f"pause: at most {max(errors)} ms off in {len(errors)} joins")
    assert max(errors) <= 30


@pytest.mark.parametrize("cut", [False, True], ids=["sentences", "mid-speech"])
def test_levels_end_within_2_db_and_nothing_is_clipped(speech, cut):
    clips, rate = speech
    gaps = []
    for pair, down in product(permutations(clips, 2), DOWN):
        pair = lowered(cut_mid_speech(*pair) if cut else pair, down)
        reply, end, start = join(pair, rate, 0 if cut else 250)
        gaps.append(abs(level(reply[:end], rate) - level(reply[start:], rate)))
        at_full_scale = [np.count_nonzero(np.abs(x.astype(int)) >= 32767) for x in (reply[start:], pair[1])]
        assert at_full_scale[0] <= at_full_scale[1]
    print(f"level: at most {max(gaps):.1f} dB apart in {len(gaps)} joins")
    assert max(gaps) < 2


@pytest.mark.parametrize("pause_ms", [0, 250])
def test_the_step_at_a_cut_is_under_1_percent_where_a_hard_cut_fails(speech, pause_ms):
    clips, rate = speech
    steps, hard_steps, errors = [], [], []
    for pair, down in product(permutations(clips, 2), DOWN):
        pair = lowered(cut_mid_speech(*pair), down)
        reply, end, start = join(pair, rate, pause_ms)
        seams = (len(pair[0]), len(reply) - len(pair[1]))
        steps += [step(reply, seam + near) for seam in seams for near in range(-5, 6)]
        hard_steps.append(step(np.concatenate(pair), len(pair[0])))
        errors.append(abs(silence_ms(reply, rate, (end + start) // 2) - pause_ms))
    print(f"step: at most {max(steps):.2%}; a hard cut, at least {min(hard_steps):.0%}")
    assert max(steps) < 0.01 < min(hard_steps)
    assert max(errors) <= 30


def test_sentences_meet_with_no_step_and_lose_no_speech(speech):
    clips, rate = speech
    for pair in permutations(clips, 2):
        reply, end, start = join(pair, rate, 250)
        silent = end + np.flatnonzero(np.convolve(reply[end:start] != 0, np.ones(rate // 20), "valid") == 0)
        assert max(step(reply, silent[0]), step(reply, silent[-1] + rate // 20)) < 0.01
        assert np.array_equal(reply[: end - rate // 200], pair[0][: end - rate // 200])
        assert np.sum(pair[0][end:].astype(float) ** 2) < 1e-3 * np.sum(pair[0].astype(float) ** 2)
