"""From what the recogniser hears to the realtime protocol's events. No I/O."""

from collections.abc import Iterator
from secrets import token_hex
from typing import Any

from sayonce_edge.dialects import DIALECTS
from sayonce_edge.errors import Refusal
from sayonce_edge.routes.transcription import TURN_COMMITTED

MAX_TURN_CHARACTERS = 20_000
"""A client that never commits would otherwise have its text held without limit."""
_TRANSCRIPTION = "conversation.item.input_audio_transcription"

Event = dict[str, Any]


class Turns:
    """A turn is one of the protocol's items. It has its id from its first event, before it is committed."""

    def __init__(self) -> None:
        self._previous: str | None = None
        self._now = 0.0
        self.clear()

    def clear(self) -> None:
        self._id, self._text, self._start = f"item_{token_hex(10)}", "", self._now
        self.is_open = False
        """Whether someone has begun to speak in this turn."""

    def heard(self, answer: dict[str, Any], *, detects: bool, commits: bool) -> Iterator[Event]:
        """For a worker's answer. With `detects`, a pause ends a turn. With `commits`, the client has."""
        previous = self._previous
        for kind, value in answer["heard"]:
            if kind == "words":
                delta = value if self._text else value.lstrip()
                self._text += delta
                yield self._event(f"{_TRANSCRIPTION}.delta", content_index=0, delta=delta)
                if len(self._text) >= MAX_TURN_CHARACTERS:
                    yield from self._commit(answer["now"])
                    self.is_open = True
            elif kind == "started":
                self.is_open = True
                if detects:
                    self._start = value
                    yield self._event("input_audio_buffer.speech_started", audio_start_ms=round(value * 1000))
            elif detects:
                yield self._event("input_audio_buffer.speech_stopped", audio_end_ms=round(value * 1000))
                yield from self._commit(value)
        self._now = answer["now"]
        # OpenAI answers a commit of nothing with an error, which Pipecat and LiveKit both take as fatal.
        if commits and (self.is_open or self._previous == previous):
            yield from self._commit(self._now)

    def failed(self, refusal: Refusal) -> Event:
        return self._event(f"{_TRANSCRIPTION}.failed", content_index=0, **DIALECTS["openai"].error(refusal))

    def _commit(self, end: float) -> Iterator[Event]:
        usage = {"type": "duration", "seconds": round(max(end - self._start, 0), 2)}
        yield self._event(TURN_COMMITTED, previous_item_id=self._previous)
        yield self._event(f"{_TRANSCRIPTION}.completed", content_index=0, transcript=self._text, usage=usage)
        self._previous, self._now = self._id, end
        self.clear()

    def _event(self, kind: str, **fields: Any) -> Event:
        return {"type": kind, "item_id": self._id, **fields}
