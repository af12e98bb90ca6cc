"""Neighbouring lines that are asked for in one request, and how each of them was served. No I/O."""

from dataclasses import dataclass, replace
from typing import Self

from sayonce_edge.model.outcome import Outcome, Result, Source
from sayonce_edge.model.request import DialogueTurn, SpeechRequest
from sayonce_edge.sockets.lines import Line
from sayonce_edge.text.markdown import unmarked
from sayonce_edge.text.split import split

MAX_BATCH_CHARACTERS = 500
"""The most text in a request, and so what one wastes if the client hangs up. A single line may be longer."""
MAX_BATCH_LINES = 16
_SEPARATORS = (" ", "\n")
_REPORTED = (
    "cache-status",
    "sayonce-characters",
    "sayonce-observed",
    "sayonce-fallback",
    "sayonce-arm",
    "sayonce-ignored",
)
_NEAREST_FIRST = list(Source)


@dataclass(frozen=True, slots=True)
class Batch:
    lines: tuple[Line, ...]
    text: str
    starts: tuple[int, ...]
    """Where each line begins in `text`."""

    @classmethod
    def of(cls, line: Line) -> Self:
        return cls((line,), line.text, (0,))

    def joined(self, line: Line, language: str | None) -> "Batch | None":
        """`None` unless the origin would cut the two apart again, so that each keeps its own clip."""
        if line.turns:
            return None
        last = self.lines[-1].text
        for separator in (line.gap, *_SEPARATORS):
            both = last + separator + line.text
            # A heading or a bullet is markdown only at the start of a line.
            is_read_alike = unmarked(both).endswith(unmarked(line.text))
            if is_read_alike and split(both, language) == [last + separator, line.text]:
                text = self.text + separator
                return Batch((*self.lines, line), text + line.text, (*self.starts, len(text)))
        return None

    def request(self, pattern: SpeechRequest) -> SpeechRequest:
        first = self.lines[0]
        speech = replace(pattern, text=self.text, said_before=first.said_before)
        if not speech.turns:
            return speech
        turns = first.turns or (DialogueTurn(speech.params.voice, 0, len(self.text)),)
        return replace(speech, turns=turns, params=replace(speech.params, voice=turns[0].voice))

    def report(self, index: int, outcome: Outcome) -> dict[str, str]:
        """The reply headers that this line would have had as a request of its own."""
        own = outcome if len(self.lines) == 1 else self._share(index, outcome)
        return {name: value for name, value in own.headers().items() if name in _REPORTED}

    def _share(self, index: int, outcome: Outcome) -> Outcome:
        total = len(self.lines[index].text)
        start, end = self.starts[index], self.starts[index] + total
        lengths: dict[Source, int] = {}
        at = 0
        # An outcome lists only its first clips. The rest are taken to have come from its furthest source.
        for source, length in (*outcome.clips, (outcome.source, len(self.text))):
            if (shared := min(at + length, end) - max(at, start)) > 0:
                lengths[source] = lengths.get(source, 0) + shared
            at += length
        paid = lengths.get(Source.ENGINE, 0)
        missing = paid + lengths.get(Source.COLLAPSED, 0)
        result = Result.MISS if missing == total else Result.PARTIAL if missing else Result.HIT
        source = max(lengths, key=_NEAREST_FIRST.index)
        return replace(outcome, result=result, source=source, total=total, cached=total - paid)
