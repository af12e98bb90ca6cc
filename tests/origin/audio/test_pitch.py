import numpy as np
import pytest

from sayonce.audio.pitch import pitch_step, pitch_track

RATE = 16000


def vowel(hertz, ms=300, harmonics=(1, 0.5, 0.3, 0.2)):
    phase = np.arange(RATE * ms // 1000) * 2 * np.pi * hertz / RATE
    return sum(size * np.sin(number * phase) for number, size in enumerate(harmonics, 1)) / 4


def hiss(ms):
    return np.random.default_rng(0).normal(0, 0.1, RATE * ms // 1000)


def track_of(*sounds):
    return pitch_track(np.concatenate(sounds).astype(np.float32), RATE)


@pytest.mark.parametrize("hertz", [65, 110, 220, 437])
@pytest.mark.parametrize("harmonics", [(1, 0.5, 0.3), (0, 1, 1, 0.5), (0.4, 1, 0.2)])
def test_pitch_is_found_even_if_the_fundamental_is_weak(hertz, harmonics):
    assert track_of(vowel(hertz, harmonics=harmonics))[3:-4] == pytest.approx(hertz, rel=0.005)


@pytest.mark.parametrize("between", [np.zeros(0), np.zeros(RATE // 2), hiss(120)])
@pytest.mark.parametrize("semitones", [-5, 0, 1, 7])
def test_a_step_is_measured_across_a_pause_or_a_consonant(semitones, between):
    track = track_of(vowel(180), between, vowel(180 * 2 ** (semitones / 12)))
    assert pitch_step(track, 300) == pytest.approx(semitones, abs=0.1)


def test_creak_at_the_end_of_a_word_is_no_step():
    assert pitch_step(track_of(vowel(200), vowel(100, 80), vowel(200)), 380) == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize("sounds", [[np.zeros(0)], [np.zeros(RATE)], [hiss(600)], [vowel(200), hiss(1500)]])
def test_there_is_no_step_without_a_voice_on_both_sides(sounds):
    assert pitch_step(track_of(*sounds), 330) is None
