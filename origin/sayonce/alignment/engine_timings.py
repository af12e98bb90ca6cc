"""What an engine's own timings say about its audio."""

from sayonce.alignment.words import gaps, is_letter, last_word, without_markup
from sayonce_edge.text.align import retime
from sayonce_edge.text.durations import estimate_timings, spoken_ms
from sayonce_edge.timings import Timings

_LATEST = 1.3
"""Timings can run late. Beyond this multiple of the audio's length, and some slack, audio is missing."""
_LATE_SLACK_MS = 200
_END_SLACK_MS = 40
_SQUEEZED_MS = 20
_SOFT_ENDING_MS = 120
# No voice says its words in this share of their usual time.
_FASTEST_SHARE = 0.15
_SHORTEST_WORD_MS = 100
# The timings of another spelling are of use if they are for this share of the text.
_RESPELT_SHARE = 0.75


def usable(timings: Timings, text: str) -> Timings:
    """The timings of as much of the start of `text` as was really timed.

    An engine that has lost its place gives the same time for every character that is left.
    """
    if not text.startswith(timings.text):
        if len(timings.text) < _RESPELT_SHARE * len(text.rstrip()):
            return Timings("", (), ())
        timings = retime(timings, text)
    timings = retime(timings, timings.text)
    starts, ends, count = timings.starts, timings.ends, len(timings.text)
    while count > 1 and (ends[count - 1] == ends[count - 2] or starts[count - 1] == ends[-1]):
        count -= 1
    if count and starts[count - 1] == ends[count - 1]:
        count -= 1
    # One letter with no time of its own is a silent letter, unless it is the whole word.
    word = last_word(without_markup(text))
    if count >= max(word.stop - 1, word.start + 1):
        return timings
    return Timings(text[:count], starts[:count], ends[:count])


def missing_words(
    timings: Timings, text: str, language: str | None, length: int, *, is_truncated: bool = False
) -> str | None:
    """How `usable` timings show that audio of `length` milliseconds surely lacks words, if they do.

    If they are `is_truncated`, the engine sent none at all for the rest, and so one missing letter is enough.
    """
    if not timings.text:
        return None
    plain = without_markup(text)
    timed = last_word(plain[: len(timings.text)])
    if timed and timings.starts[timed[-1]] > length * _LATEST + _LATE_SLACK_MS:
        return "shorter than its own timestamps"
    unsaid = spoken_ms("".join(filter(is_letter, plain[len(timings.text) :])), language)
    has_no_room = abs(length - timings.ends[-1]) < unsaid * _FASTEST_SHARE
    if has_no_room and (is_truncated or unsaid >= _SHORTEST_WORD_MS):
        return "cut short: it ends where its timestamps do, before the text does"
    return None


def reach_the_end(timings: Timings, text: str, length: int, speech_end: int) -> bool:
    """Whether `usable` timings include the last word, and the audio has sound where they put it."""
    word = last_word(without_markup(text))
    if not timings.text or len(timings.text) < word.stop:
        return False
    if not word:
        return True
    first, last = timings.starts[word[0]], timings.starts[word[-1]]
    if timings.ends[word[-1]] - first < _SQUEEZED_MS:
        return False
    # The last letter may be too soft to count as speech, or be given the closing pause too.
    return timings.ends[word[-1]] <= length + _END_SLACK_MS and speech_end > (first + last) // 2 + 10


def ends_in_an_estimate(timings: Timings, language: str | None) -> bool:
    """Whether a clip's last words were timed by the duration table. A cut by that could fall in a word."""
    start = [0, 0, *(gap.stop for gap in gaps(without_markup(timings.text)))][-2]
    tail = estimate_timings(timings.text[start:], language, timings.starts[start], timings.ends[-1])
    return all(abs(ours - its) <= 2 for ours, its in zip(tail.starts, timings.starts[start:], strict=True))


def keep_time(timings: Timings, plain: str, speech_end: int) -> bool:
    """For timings that reach the end: whether they are not late. A closing silence can hide that they are."""
    word = last_word(plain)
    return not word or timings.starts[word[-1]] <= speech_end + _SOFT_ENDING_MS
