"""Many ways to say one text, held as a graph of words, since a list of them would be too long."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

Reading: TypeAlias = "str | Sequence[Reading]"
"""A string is words with spaces between them, or none. A tuple is its parts in turn; a list is any one."""


@dataclass
class WordGraph:
    """Node 0 is the start, and has no word. Every other node comes after those that may lead to it."""

    words: list[str] = field(default_factory=lambda: [""])
    before: list[list[int]] = field(default_factory=lambda: [[]])
    places: list[int] = field(default_factory=lambda: [-1])
    """For each word, which piece of the text it is a reading of."""
    pieces: list[str] = field(default_factory=list)
    """The text's words, numbers and marks, as written."""
    last: list[int] = field(default_factory=lambda: [0])

    @classmethod
    def of(cls, pieces: Iterable[tuple[str, Reading]]) -> "WordGraph":
        graph = cls()
        for written, reading in pieces:
            graph.pieces.append(written)
            graph.last = graph._add(reading, graph.last)
        return graph

    def _add(self, reading: Reading, ends: list[int]) -> list[int]:
        if isinstance(reading, list):
            return sorted({end for each in reading for end in self._add(each, ends)})
        if not isinstance(reading, str):
            for part in reading:
                ends = self._add(part, ends)
            return ends
        for word in reading.split():
            self.words.append(word)
            self.before.append(ends)
            self.places.append(len(self.pieces) - 1)
            ends = [len(self.words) - 1]
        return ends
