"""Turning the times of characters into Azure's events: words, punctuation, sentences and bookmarks."""

import html
import re
from collections.abc import Iterator
from typing import Any

from sayonce_edge.dialects.azure.frames import TICKS_PER_MS
from sayonce_edge.text.characters import HAN, category
from sayonce_edge.text.ssml import escaped
from sayonce_edge.timings import Timings

Event = dict[str, Any]

SWITCHES = {
    "wordBoundaryEnabled": "WordBoundary",
    "punctuationBoundaryEnabled": "PunctuationBoundary",
    "sentenceBoundaryEnabled": "SentenceBoundary",
    "bookmarkEnabled": "Bookmark",
}
"""The `metadataOptions` that need timings, and the kind of event that each asks for."""

_TOKEN = re.compile(rf"[{HAN}]|[^\s{HAN}]+")
_MARKUP = re.compile(r"<[^<>]*>|&(?:amp|lt|gt);")
_BOOKMARK = re.compile(r'<bookmark mark="([^"]*)"')
_NOTHING = Timings("", (), ())


def visible(ssml: str) -> tuple[str, list[int]]:
    """The text that `written` SSML holds, and where in it each character stands."""
    parts, places, done = [], list[int](), 0
    for markup in _MARKUP.finditer(ssml):
        character = html.unescape(markup[0]) if markup[0].startswith("&") else " "
        parts += [ssml[done : markup.start()], character]
        places += range(done, markup.start() + 1)
        done = markup.end()
    return "".join([*parts, ssml[done:]]), [*places, *range(done, len(ssml))]


class Boundaries:
    """For one request. Timings come in stretches that may end inside a word or a tag."""

    def __init__(self, kinds: frozenset[str], *, is_ssml: bool) -> None:
        from sayonce_edge.text.split import Splitter  # Every command imports the dialects, and this is slow.

        self._kinds = kinds
        self._is_ssml = is_ssml
        self._held = _NOTHING
        self._sentence = _NOTHING
        self._splitter = Splitter(None)

    def feed(self, timings: Timings) -> list[Event]:
        held = Timings.chained([self._held, timings])
        end = held.text.rfind(" ") + 1
        if self._is_ssml and (tag := held.text.rfind("<", 0, end)) > held.text.rfind(">", 0, end):
            end = tag
        self._held = held[end:]
        return self._events(held[:end], is_last=False)

    def finish(self) -> list[Event]:
        return self._events(self._held, is_last=True)

    def _events(self, timings: Timings, *, is_last: bool) -> list[Event]:
        events: list[tuple[str, Event]] = []
        if self._is_ssml:
            for mark in _BOOKMARK.finditer(timings.text):
                offset, name = timings.starts[mark.start()] * TICKS_PER_MS, html.unescape(mark[1])
                events.append(
                    ("Bookmark", {"Type": "Bookmark", "Data": {"Offset": offset, "Bookmark": name}})
                )
            text, places = visible(timings.text)
            starts, ends = (tuple(times[at] for at in places) for times in (timings.starts, timings.ends))
            timings = Timings(text, starts, ends)
        for token in _TOKEN.finditer(timings.text):
            events += _word_and_marks(timings[token.start() : token.end()])
        if "SentenceBoundary" in self._kinds:
            events += self._sentences(timings, is_last=is_last)
        wanted = [event for kind, event in events if kind in self._kinds]
        return sorted(wanted, key=lambda event: event["Data"]["Offset"])

    def _sentences(self, timings: Timings, *, is_last: bool) -> Iterator[tuple[str, Event]]:
        self._sentence = Timings.chained([self._sentence, timings])
        for piece in self._splitter.feed(timings.text) + (self._splitter.flush() if is_last else []):
            if piece.strip():
                start = len(piece) - len(piece.lstrip())
                yield _boundary("SentenceBoundary", self._sentence[start : len(piece.rstrip())])
            self._sentence = self._sentence[len(piece) :]


def _word_and_marks(token: Timings) -> Iterator[tuple[str, Event]]:
    """Azure reports the punctuation around a word apart from it."""
    letters = [at for at, each in enumerate(token.text) if category(each)[0] != "P" or each in "&%#@"]
    start, end = (letters[0], letters[-1] + 1) if letters else (0, 0)
    marks = "PunctuationBoundary"
    for kind, part in ((marks, token[:start]), ("WordBoundary", token[start:end]), (marks, token[end:])):
        if part.text:
            yield _boundary(kind, part)


def _boundary(kind: str, timings: Timings) -> tuple[str, Event]:
    start, end = timings.starts[0] * TICKS_PER_MS, timings.ends[-1] * TICKS_PER_MS
    text = {"Text": escaped(timings.text), "Length": len(timings.text), "BoundaryType": kind}
    data = {"Offset": start, "Duration": end - start, "text": text}
    return kind, {"Type": kind if kind == "SentenceBoundary" else "WordBoundary", "Data": data}
