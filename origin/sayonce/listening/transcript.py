"""What was heard. Times are in seconds from the start of the audio. Needs no extra."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

SAMPLE_RATE = 16_000
DEFAULT_MODEL = "base"

# A segment has to fit two lines of a subtitle.
_MAX_SEGMENT_CHARACTERS = 84
_MAX_SEGMENT_SECONDS = 7.0
_SEGMENT_PAUSE_SECONDS = 1.0
_SENTENCE_ENDS = (".", "?", "!", "。", "？", "！", "।", "؟")
_TITLE = re.compile(r"(Mrs?|Ms|Dr|St|Prof|[A-Z])\.")
_CLAUSE_ENDS = (",", ";", ":", "，", "、", "،")


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    """With its punctuation, and no space around it."""
    start: float
    end: float
    probability: float = 1.0
    space_before: bool = True
    """False in a script that is written without spaces."""

    @property
    def spaced(self) -> str:
        """What to append to the text so far."""
        return f" {self.text}" if self.space_before else self.text

    @property
    def bare(self) -> str:
        return "".join(filter(str.isalnum, self.text)).casefold()

    @property
    def ends_sentence(self) -> bool:
        return self.text.rstrip("\"'”’").endswith(_SENTENCE_ENDS) and not _TITLE.fullmatch(self.text)

    def as_json(self) -> dict[str, Any]:
        return {
            "word": self.text,
            "start": round(self.start, 2),
            "end": round(self.end, 2),
            "probability": round(self.probability, 3),
        }


@dataclass(frozen=True, slots=True)
class Segment:
    """A sentence, or a part of a long one. It may lack `words` if their times were not asked for."""

    text: str
    start: float
    end: float
    words: tuple[Word, ...] = ()

    @classmethod
    def of(cls, words: Sequence[Word]) -> "Segment":
        return cls(joined(words), words[0].start, words[-1].end, tuple(words))

    @property
    def spaced(self) -> str:
        return self.text if self.words and not self.words[0].space_before else f" {self.text}"


@dataclass(frozen=True, slots=True)
class Transcript:
    language: str | None
    """Whisper's code, such as `en`. None if none was given and nobody spoke."""
    duration: float
    segments: tuple[Segment, ...] = ()

    @property
    def words(self) -> tuple[Word, ...]:
        return tuple(word for segment in self.segments for word in segment.words)

    @property
    def text(self) -> str:
        return "".join(segment.spaced for segment in self.segments).lstrip()

    def as_json(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "language": self.language,
            "duration": round(self.duration, 2),
            "segments": [
                {"start": round(each.start, 2), "end": round(each.end, 2), "text": each.text}
                for each in self.segments
            ],
            "words": [word.as_json() for word in self.words],
        }


def joined(words: Iterable[Word]) -> str:
    return "".join(word.spaced for word in words).lstrip()


def segments_of(words: Iterable[Word]) -> Iterator[Segment]:
    """Breaks after a sentence and at a pause. What is still too long breaks at a late comma if it has one."""
    held: list[Word] = []
    for word in words:
        if held and word.start - held[-1].end >= _SEGMENT_PAUSE_SECONDS:
            yield Segment.of(held)
            held = []
        while held and not _fits([*held, word]):
            late = range(len(held), len(held) // 2, -1)
            cut = next((count for count in late if held[count - 1].text.endswith(_CLAUSE_ENDS)), len(held))
            yield Segment.of(held[:cut])
            held = held[cut:]
        held.append(word)
        if word.ends_sentence:
            yield Segment.of(held)
            held = []
    if held:
        yield Segment.of(held)


def _fits(words: Sequence[Word]) -> bool:
    seconds = words[-1].end - words[0].start
    return seconds <= _MAX_SEGMENT_SECONDS and len(joined(words)) <= _MAX_SEGMENT_CHARACTERS
