"""What a worker does in one step, during which all of its other callers wait."""

import pytest

from sayonce.engines.local.frames import ATTACHED
from sayonce.listening.recogniser import Recogniser
from sayonce.transcription.worker.callers import Callers
from tests.support.transcription import silence, wav

UPLOAD = {"do": "upload", "language": "en", "vocabulary": "", "format": "text", "lists_words": False}


@pytest.fixture(scope="module")
def callers():
    return Callers(Recogniser("tiny"))


def begin(callers, caller, seconds, **changes):
    file = {ATTACHED: wav(silence(seconds, 8000), 8000), "max_seconds": 600}
    return callers.answer(UPLOAD | file | {"caller": caller, "is_first": True} | changes)


def the_rest(callers, caller):
    steps = [{}]
    while not steps[-1].get("is_last"):
        steps.append(callers.answer({"do": "continue", "caller": caller, "is_first": False}))
    return steps


def test_a_long_silence_is_many_short_steps(callers):
    assert begin(callers, 1, 130) == {}, "Checking it takes more than one, too."
    seconds = [step.get("seconds", 0) for step in the_rest(callers, 1)]
    assert sum(seconds) == pytest.approx(130)
    assert max(seconds) < 31


def test_an_unforeseen_error_fails_only_its_own_caller(callers):
    begin(callers, 2, 1)
    assert begin(callers, 3, 1, vocabulary=None) == {"error": "AttributeError"}
    assert the_rest(callers, 2)[-1]["text"] == "\n"
