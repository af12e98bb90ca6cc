import pytest

from loadtest.simulator import MS_PER_CHARACTER, audio_for
from sayonce.engines.port import Chunk, Utterance
from sayonce.fills.take import Take
from sayonce_edge.errors import Refusal
from sayonce_edge.timings import Timings
from sayonce_edge.voicing import Voicing

TEXT = "Your appointment is confirmed for the morning, so please come early."
AUDIO = audio_for(TEXT, "v")
HALF = len(TEXT) // 2


def timings(count):
    starts = tuple(range(0, count * MS_PER_CHARACTER, MS_PER_CHARACTER))
    return Timings(TEXT[:count], starts, tuple(start + MS_PER_CHARACTER for start in starts))


def clip_of(chunk):
    take = Take(Utterance(TEXT, Voicing("v")), 24000)
    take.add(chunk)
    return take.clip()


@pytest.mark.parametrize(
    ("chunk", "problem"),
    [
        (Chunk(AUDIO[:-1]), "middle of a sample"),
        (Chunk(AUDIO[:2400]), "too short"),
        (Chunk(AUDIO * 100), "too long"),
        (Chunk(bytes(len(AUDIO))), "silent"),
        (Chunk(AUDIO[: len(AUDIO) // 2], timings(len(TEXT))), "shorter than its own timestamps"),
        (Chunk(AUDIO[: len(AUDIO) // 2], timings(HALF)), "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_take_that_is_not_whole_is_rejected(chunk, problem):
    with pytest.raises(Refusal, match=problem):
        clip_of(chunk)


@pytest.mark.parametrize("given", [None, timings(HALF), timings(len(TEXT))])
def test_whole_audio_is_timed_to_its_end_whatever_timings_came(given):
    clip = clip_of(Chunk(AUDIO, given))
    assert (clip.pcm, clip.timings.text) == (AUDIO, TEXT)
    assert clip.timings.ends[-1] == pytest.approx(len(TEXT) * MS_PER_CHARACTER, abs=20)
