import numpy as np
import pytest

from sayonce.engines.kinds.espeak.engine import EspeakSettings
from sayonce.listening.audio_input import RawAudio
from sayonce.listening.mos import predicted_mos
from scripts.measure_mos import original_mos
from tests.support.engines import running, say

SCORERS = predicted_mos, original_mos


async def test_it_agrees_with_the_original_and_marks_noise_down():
    async with running(EspeakSettings()) as engine:
        heard = await say(engine, "Your parcel will arrive tomorrow.", "en-us")
    clean = RawAudio(22050).decode(heard.audio)
    noisy = (clean + np.random.default_rng(0).normal(0, 0.05, len(clean))).astype(np.float32)
    # The original's own score of this clip moves by 0.3 when it starts a millisecond later.
    ours, theirs = (np.mean([score(clean[late:]) for late in (0, 13, 32, 71)]) for score in SCORERS)
    assert ours == pytest.approx(theirs, abs=0.15)
    assert predicted_mos(noisy) < ours - 0.3


@pytest.mark.parametrize("length", [0, 1, 160, 999, 144_001])
def test_any_length_gets_a_score(length):
    assert 1 <= predicted_mos(np.zeros(length, np.float32)) <= 5
