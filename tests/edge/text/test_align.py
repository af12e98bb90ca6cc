import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayonce_edge.text.align import retime
from sayonce_edge.timings import Timings
from tests.edge.text.strategies import prose, seeded


def even(text):
    """Ten milliseconds a character."""
    edges = tuple(range(0, 10 * len(text) + 1, 10))
    return Timings(text, edges[:-1], edges[1:])


def test_the_same_text_keeps_its_timings():
    assert retime(even("नमस्कार"), "नमस्कार") == even("नमस्कार")


def test_outer_space_takes_no_time():
    assert retime(even("ab"), " ab\n") == Timings(" ab\n", (0, 0, 10, 20), (0, 10, 20, 20))
    assert retime(even(" ab "), "ab") == Timings("ab", (10, 20), (20, 30))


def test_respelt_characters_share_the_time_of_those_they_replace():
    assert retime(even("संत"), "सन्त") == Timings("सन्त", (0, 10, 15, 20), (10, 15, 20, 30))
    assert retime(even("सन्त"), "संत") == Timings("संत", (0, 10, 30), (10, 30, 40))


@pytest.mark.parametrize(
    ("clip", "text", "word"),
    [
        ("pay five hundred rupees today please", "pay ₹500 today please", "today"),
        ("five rupees for tea", "₹5 for tea now", "tea"),
        ("Hello world", 'Hello <break time="1s"/>' + " " * 99 + "world", "world"),
        ("你好," * 50 + "谢谢", "你\u200b好，" * 50 + "谢谢", "谢谢"),
        ("संत आले. " * 3000 + "शेवट", "सन्त  आले। " * 3000 + "शेवट", "शेवट"),
    ],
    ids=["read out", "shifted", "markup", "unspaced", "long"],
)
def test_a_word_keeps_its_time_after_differences(clip, text, word):
    assert retime(even(clip), text).starts[text.index(word)] == 10 * clip.index(word)


@seeded
@given(prose | st.just(""), prose | st.just(""), st.randoms())
def test_any_timings_come_out_ordered_and_within_the_clip(clip, text, random):
    starts = tuple(10 * at + random.randrange(30) for at in range(len(clip)))
    ends = tuple(start + random.randrange(30) for start in starts)
    result = retime(Timings(clip, starts, ends), text)
    assert result.text == text
    assert list(result.starts) == sorted(result.starts)
    assert list(result.ends) == sorted(result.ends)
    for start, end in zip(result.starts, result.ends, strict=True):
        assert 0 <= start <= end <= max(ends, default=0)
