import pytest

from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.text.screen import screen, speakable


@pytest.mark.parametrize(
    ("text", "cause", "words"),
    [
        ("a" * 40_001, Cause.TEXT_TOO_LONG, "40,001"),
        ("hi \ud83d", Cause.INVALID_REQUEST, "U+D83D"),
        ("a" + "\u0301" * 31, Cause.INVALID_REQUEST, "combining marks"),
        ("क" + "\u093e" * 31, Cause.INVALID_REQUEST, "combining marks"),
        ("a" + "\u0301\u200d\u0323\xad\x1f" * 16, Cause.INVALID_REQUEST, "combining marks"),
        ("", Cause.UNSPEAKABLE_TEXT, "empty"),
        (" \n", Cause.UNSPEAKABLE_TEXT, "empty"),
        ("?! \u200b।", Cause.UNSPEAKABLE_TEXT, "no letter"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_refusals_name_the_cause(text, cause, words):
    with pytest.raises(Refusal) as refused:
        screen(text)
    assert refused.value.cause is cause
    assert words in refused.value.message


def test_text_at_the_limits_passes():
    for text in ("a" * 40_000, "a" + "\u0301" * 30, "a" + "\u0301 " * 40, "a" + "!" * 100):
        assert screen(text) is None


@pytest.mark.parametrize("text", ["a", "५", "好", "ॲ", "₹", "%", "½", "\U00031350"])
def test_speakable(text):
    assert speakable(text)


@pytest.mark.parametrize("text", ["", "...", "。", "\u093e", "😀", "❤\ufe0f", "\u3164", "- * |"])
def test_unspeakable(text):
    assert not speakable(text)
