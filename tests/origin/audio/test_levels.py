import numpy as np
import pytest

from sayonce.audio.levels import is_silent, samples_of, speech_level, speech_span

RATE = 16_000


def noise(ms, rms):
    return np.random.default_rng(0).normal(0, rms, ms * RATE // 1000)


def pcm(*parts):
    return np.rint(np.concatenate(parts)).astype("<i2").tobytes()


SILENCES = {
    "nothing": b"",
    "zeros": bytes(9998),
    "dither": pcm(noise(1000, 2)),
    "offset": pcm(noise(1003, 1) - 9000),
}


@pytest.mark.parametrize("audio", SILENCES.values(), ids=SILENCES)
def test_silence_has_no_span_and_no_level(audio):
    assert (is_silent(audio, RATE), speech_span(audio, RATE), speech_level(samples_of(audio), RATE)) == (
        True,
        (0, 0),
        None,
    )


def test_a_short_whisper_in_a_long_clip_is_not_silence():
    assert not is_silent(pcm(noise(5000, 0), noise(100, 33), noise(5000, 0)), RATE)  # -60 dBFS


def test_the_span_leaves_out_noisy_padding_but_not_inner_pauses():
    audio = pcm(noise(300, 10), noise(200, 5000), noise(400, 10), noise(100, 200), noise(500, 10))
    assert speech_span(audio, RATE) == (300, 1000)
    assert speech_span(pcm(noise(105, 5000)), RATE) == (0, 105)


def test_pauses_do_not_lower_the_level():
    assert speech_level(samples_of(pcm(noise(500, 3277), noise(5000, 0))), RATE) == pytest.approx(
        -20, abs=0.2
    )


def test_full_scale_does_not_overflow():
    assert speech_level(samples_of(pcm(np.tile([32767, -32768], 48_000))), 48_000) == pytest.approx(
        0, abs=0.01
    )
