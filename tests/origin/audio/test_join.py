from itertools import cycle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayonce.audio.join import Joiner, Placement
from sayonce.audio.levels import speech_level

RATE = 24_000
MS = RATE // 1000


def tone(ms, amplitude=8000, rate=RATE):
    return np.rint(amplitude * np.cos(np.arange(ms * rate // 1000) * 2 * np.pi * 300 / rate)).astype("<i2")


def quiet(ms):
    return np.zeros(ms * MS, "<i2")


def clip(*parts):
    return np.concatenate(parts)


def join(clips, pause_ms=200, *, rate=RATE, feeds=(1 << 30,)):
    joiner, sizes = Joiner(rate), cycle(feeds)
    reply, placements = b"", []
    for index, samples in enumerate(clips):
        joiner.begin(pause_ms=pause_ms, last=index == len(clips) - 1)
        while len(samples):
            size = next(sizes)
            reply += joiner.feed(samples[:size].tobytes())
            samples = samples[size:]
        rest, placement = joiner.end()
        reply += rest
        placements.append(placement)
    return np.frombuffer(reply, "<i2"), placements


def part(reply, placement):
    return reply[placement.start_ms * MS : placement.end_ms * MS]


def test_a_lone_clip_passes_through_at_once():
    pcm = clip(quiet(300), tone(500), quiet(700)).tobytes()
    joiner = Joiner(RATE)
    joiner.begin(pause_ms=500, last=True)
    assert joiner.feed(pcm[:2]) == pcm[:2]
    assert joiner.feed(pcm[2:]) == pcm[2:]
    assert joiner.end() == (b"", Placement(0, 0, 1500))


def test_padding_gives_way_to_the_pause_but_the_outer_ends_stay():
    padded = clip(quiet(300), tone(500), quiet(700))
    reply, placements = join([padded] * 3)
    expected = clip(quiet(300), tone(500), quiet(200), tone(500), quiet(200), tone(500), quiet(700))
    assert np.array_equal(reply, expected)
    assert placements == [Placement(0, 0, 800), Placement(700, 1000, 1500), Placement(1400, 1700, 2900)]


def test_the_first_clip_is_held_back_by_under_15_ms():
    samples = clip(quiet(200), tone(500))
    joiner = Joiner(RATE)
    joiner.begin(pause_ms=0, last=False)
    sent = 0
    for fed in range(7, len(samples), 7):
        sent += len(joiner.feed(samples[fed - 7 : fed].tobytes())) // 2
        assert fed - sent < 15 * MS


def test_a_pause_inside_a_clip_is_kept():
    halting = clip(tone(300), quiet(900), tone(300), quiet(100))
    reply, placements = join([halting, halting, tone(100)])
    assert [placement.end_ms - placement.start_ms for placement in placements] == [1500, 1500, 100]
    assert np.array_equal(part(reply, placements[1])[10 * MS :], halting[10 * MS : 1500 * MS])


def test_a_consonant_too_weak_to_count_as_speech_survives_in_the_pause():
    hiss = np.random.default_rng(0).normal(0, 30, 40 * MS).astype("<i2")
    word = clip(quiet(300), hiss, tone(300), hiss, quiet(300))
    reply, (first, second) = join([word, word], 250)
    assert second.start_ms - first.end_ms == 250
    assert np.array_equal(reply[first.end_ms * MS :][: len(hiss)], hiss)
    assert np.array_equal(reply[: second.start_ms * MS][-len(hiss) :], hiss)


def test_clips_cut_mid_speech_meet_at_zero_and_lose_no_time():
    reply, (first, second) = join([tone(300, 30_000), tone(300, 30_000)], 0)
    assert (first.end_ms, second.start_ms, len(reply)) == (300, 300, 600 * MS)
    assert np.abs(reply[300 * MS - 3 : 300 * MS + 3]).max() < 100


@pytest.mark.parametrize(("difference", "left"), [(-10, 0), (10, 0), (-0.5, -0.5), (-30, -10)])
def test_later_clips_are_brought_towards_the_first(difference, left):
    reply, placements = join([tone(1000), tone(1000, 8000 * 10 ** (difference / 20)), tone(1000)])
    first, second, third = (speech_level(part(reply, placement), RATE) for placement in placements)
    assert second - first == pytest.approx(left, abs=0.1)
    assert third == pytest.approx(first, abs=0.1)


def test_a_peak_is_eased_down_not_clipped_even_after_the_gain_was_chosen():
    late_shout = clip(tone(4500, 4000), tone(100, 32_000), tone(500, 4000))
    reply, (_, second) = join([tone(1000, 16_000), late_shout])
    raised = part(reply, second).astype(float)
    assert raised[1000 * MS : 4000 * MS].max() == pytest.approx(16_000, rel=0.01)
    shout = slice(4500 * MS, 4600 * MS)
    assert 31_000 < np.abs(raised).max() < 32_767
    assert np.corrcoef(raised[shout], late_shout[shout])[0, 1] > 0.9999


def test_a_long_silent_start_is_trimmed_and_accounted_for():
    reply, (_, second) = join([tone(500), clip(quiet(9000), tone(500, 2000))])
    assert second == Placement(700 - 9000, 700, 1200)
    assert part(reply, second).max() == pytest.approx(8000, rel=0.02)


def test_a_silent_first_clip_does_not_set_the_level():
    reply, (_, second, third) = join([quiet(100), tone(500), tone(500, 2000)])
    assert part(reply, second).max() == 8000
    assert part(reply, third).max() == pytest.approx(8000, rel=0.02)


def test_held_audio_is_bounded():
    joiner = Joiner(RATE)
    joiner.begin(pause_ms=0, last=False)
    assert len(joiner.feed(clip(tone(1000), quiet(60_000)).tobytes())) // 2 > 58_990 * MS
    joiner.end()
    joiner.begin(pause_ms=0, last=False)
    assert len(joiner.feed(tone(4000).tobytes())) // 2 > 3980 * MS


def test_calls_out_of_order_are_refused():
    joiner = Joiner(RATE)
    with pytest.raises(RuntimeError):
        joiner.feed(b"\0\0")
    joiner.begin(pause_ms=0, last=False)
    with pytest.raises(RuntimeError):
        joiner.begin(pause_ms=0, last=True)


stretches = st.tuples(st.sampled_from([0, 1, 3, 47, 400, 2300, 4100]), st.sampled_from([0, 20, 900, 32_767]))


@settings(max_examples=150, deadline=None)
@given(
    shapes=st.lists(st.lists(stretches, min_size=1, max_size=4), min_size=1, max_size=4),
    pause_ms=st.sampled_from([0, 7, 100, 400]),
    rate=st.sampled_from([8000, 22_050]),
    feeds=st.lists(st.integers(1, 700), max_size=3).map(lambda sizes: [*sizes, 4001]),
)
def test_how_the_input_is_chunked_changes_nothing(shapes, pause_ms, rate, feeds):
    clips = [clip(*(tone(ms, amplitude, rate) for ms, amplitude in shape)) for shape in shapes]
    whole, placements = join(clips, pause_ms, rate=rate)
    chunked, chunked_placements = join(clips, pause_ms, rate=rate, feeds=feeds)
    assert np.array_equal(whole, chunked)
    assert placements == chunked_placements
    times = [time for placement in placements for time in (placement.start_ms, placement.end_ms)]
    assert times == sorted(times)
    assert times[-1] == round(len(whole) * 1000 / rate)
