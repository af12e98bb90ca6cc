import pytest

from sayonce.engines.interface import Chunk
from sayonce_edge.errors import Refusal
from tests.support.takes import even_timings, gapless, silence, take_of

TEXT = "Your appointment is confirmed for the morning, so please come early."
AUDIO = gapless(TEXT)
HALF = TEXT[: len(TEXT) // 2]
BUT_THE_LAST = TEXT.removesuffix("early.")


@pytest.mark.parametrize(
    ("audio", "timings", "problem"),
    [
        (AUDIO[:-1], None, "middle of a sample"),
        (AUDIO[:2400], None, "too short"),
        (AUDIO * 100, None, "too long"),
        (bytes(len(AUDIO)), None, "silent"),
        (gapless(HALF), even_timings(TEXT), "shorter than its own timestamps"),
        (gapless(HALF), even_timings(HALF), "cut short"),
        (gapless(BUT_THE_LAST), even_timings(BUT_THE_LAST), "cut short"),
        (gapless(HALF), even_timings(TEXT).moved(0, 0, 60 * len(HALF)), "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_take_that_is_surely_broken_is_refused(audio, timings, problem):
    with pytest.raises(Refusal, match=problem):
        take_of(TEXT, audio, timings).finish()


@pytest.mark.parametrize(
    "given",
    [
        None,
        even_timings(HALF),
        even_timings(TEXT),
        even_timings(TEXT, 69),
        even_timings(TEXT).moved(0, 0, 900),
    ],
    ids=["none", "half", "all", "late", "stuck"],
)
def test_whole_audio_is_accepted_and_timed_to_its_end_whatever_timings_came(given):
    take = take_of(TEXT, AUDIO, given)
    take.finish()
    assert take.timings().text == TEXT
    assert take.timings().ends[-1] == pytest.approx(len(TEXT) * 60, abs=20)


def test_a_take_that_forgets_its_audio_can_still_be_finished_and_timed():
    take = take_of(TEXT, b"")
    audio = silence(100) + AUDIO + silence(100)
    for offset in range(0, len(audio), 333):
        take.add(Chunk(audio[offset : offset + 333]))
        take.drop(take.size - 101)
    take.drop(0)
    take.finish()
    assert (take.size, take.pcm) == (len(audio), audio[-101:])
    assert take.timings().ends[-1] == len(TEXT) * 60 + 200


def test_silence_is_noticed_after_it_was_forgotten():
    take = take_of(TEXT, bytes(len(AUDIO)))
    take.drop(take.size)
    with pytest.raises(Refusal, match="silent"):
        take.finish()


def test_timings_say_how_much_was_said():
    take = take_of(TEXT, AUDIO, even_timings(TEXT))
    assert [take.said(offset) for offset in (0, len(gapless(HALF)) + 2, len(AUDIO))] == [
        0,
        len(HALF),
        len(TEXT),
    ]


def test_timings_that_stick_do_not_vouch_for_the_rest():
    assert take_of(TEXT, AUDIO, even_timings(TEXT).moved(0, 0, 600)).said(len(AUDIO)) == 10


@pytest.mark.parametrize("ms", [45, 60, 80])
def test_without_timings_what_was_said_errs_low(ms):
    assert len(HALF) / 4 < take_of(TEXT, gapless(TEXT, ms)).said(len(gapless(HALF, ms))) <= len(HALF)
