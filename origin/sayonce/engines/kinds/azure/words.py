"""Azure's word boundaries as the times of an utterance's characters."""

import html

from sayonce_edge.dialects.azure.boundaries import visible
from sayonce_edge.timings import Timings


class WordTimer:
    """A boundary has a word but not its place, so each is looked for after the one before.

    If a word is not the next in the text, no more is timed. A guess could put a cut inside a sentence.
    """

    def __init__(self, text: str, *, is_ssml: bool) -> None:
        self._text = text
        self._shown, self._places = visible(text) if is_ssml else (text, list(range(len(text))))
        self._found = 0
        """How much of `_shown` has been matched."""
        self._timed = 0
        self._ms = 0
        self._is_lost = False

    def word(self, word: str, start_ms: int, end_ms: int) -> Timings | None:
        """The times up to the end of this word."""
        if self._is_lost or not word.strip():
            return None
        for spelling in (html.unescape(word), word):
            at = self._shown.find(spelling, self._found)
            if at >= 0 and not _has_letters(self._shown[self._found : at]):
                self._found = at + len(spelling)
                gap = self._until(self._places[at], start_ms)
                return Timings.chained([gap, self._until(self._places[self._found - 1] + 1, end_ms)])
        self._is_lost = True
        return None

    def rest(self, length_ms: int) -> Timings | None:
        """What follows the last word. Words that Azure never reported stay untimed, which shows the gap."""
        if self._is_lost or not self._found or _has_letters(self._shown[self._found :]):
            return None
        return self._until(len(self._text), length_ms) if self._timed < len(self._text) else None

    def _until(self, end: int, ms: int) -> Timings:
        """Shares the time evenly among the characters."""
        text, first = self._text[self._timed : end], self._ms
        self._timed, self._ms = end, max(ms, first)
        edges = [first + (self._ms - first) * index // max(len(text), 1) for index in range(len(text) + 1)]
        return Timings(text, tuple(edges[:-1]), tuple(edges[1:]))


def _has_letters(text: str) -> bool:
    return any(map(str.isalnum, text))
