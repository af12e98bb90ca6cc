"""One stream of text in and audio out. A socket may carry several at once."""

import asyncio
from collections.abc import Mapping
from typing import Any

from sayonce_edge.dialects.socket_protocol import EndOf, Message, Opening
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import invalid
from sayonce_edge.sockets.lines import LineBuffer
from sayonce_edge.sockets.scheduler import Scheduler

MAX_CONTEXTS = 32
LULL_SECONDS = 2.0
"""An open context with no text for this long may be between turns."""


def check_room(contexts: int) -> None:
    if contexts >= MAX_CONTEXTS:
        raise Refusal(Cause.RATE_LIMITED, f"A socket may have {MAX_CONTEXTS} contexts at once.")


class SocketContext:
    """Passes each complete line to its scheduler. It has no timer: the session watches its `deadline`."""

    task: asyncio.Task[None]
    """Plays it, and tells the client how it ended."""

    def __init__(
        self, first: Message, opening: Opening, buffer: LineBuffer, scheduler: Scheduler, now: float
    ) -> None:
        self.id = first.context
        self.scheduler = scheduler
        self._received_at = now
        self.ending: EndOf | None = None
        """Set once it takes no more text."""
        self.refusal: Refusal | None = None
        """What the client gets in place of a final message."""
        self.turns_ended = 0
        """More than one where a turn stopped at an abbreviation, and ran on into the next."""
        self._text_at: float | None = None
        self._was_flushed = False
        self._voices = opening.voices
        self._voice_settings: Mapping[str, Any] = first.voice_settings or {}
        self._buffer = buffer
        self._speak_at: float | None = None

    @property
    def unspoken(self) -> int:
        return self._buffer.held + self.scheduler.unspoken

    @property
    def finals_owed(self) -> int:
        return self.turns_ended or int(self.ending is not EndOf.SETTINGS)

    def is_mid_turn(self, since: float) -> bool:
        """Whether it has something to send, or has had text so lately that more may follow."""
        return bool(self.ending or self.unspoken) or (self._text_at is not None and self._text_at > since)

    def deadline(self, idle_seconds: float) -> float:
        return self._received_at + idle_seconds if self._speak_at is None else self._speak_at

    def take(self, message: Message, now: float) -> None:
        if message.voice_settings and message.voice_settings != self._voice_settings:
            raise invalid("voice_settings", "as in the context's first message")
        self._received_at = now
        if any(given.text.strip() for given in message.inputs):
            if self._text_at is not None and now >= self._text_at + LULL_SECONDS:
                self.scheduler.resume(was_flushed=self._was_flushed)
            self._text_at, self._was_flushed = now, False
        if message.new_params:
            self.scheduler.add(self._buffer.rest())
            self.scheduler.change_to(message.new_params)
        for given in message.inputs:
            if self._voices and given.voice not in self._voices:
                raise invalid("voice_id", "one of the context's `voices`")
            self.scheduler.add(self._buffer.feed(given))
        self.turns_ended += message.ending is EndOf.TURN
        if message.flush:
            self._was_flushed = True
            self.scheduler.add(self._buffer.rest() if message.confirms_flush else self._buffer.flush())
        if message.inputs or message.flush:
            wait_seconds = self._buffer.wait_seconds()
            self._speak_at = None if wait_seconds is None else now + wait_seconds
        if self.turns_ended and not self._buffer.held:
            self.end(EndOf.TURN)

    def time_out(self) -> None:
        """Speaks the text that was waiting for more. If none was, the context was idle, and ends."""
        if self._speak_at is None or self.turns_ended:
            self.end(EndOf.CONTEXT)
        else:
            self._speak_at = None
            self.scheduler.add(self._buffer.rest())

    def end(self, ending: EndOf) -> None:
        self.scheduler.add(self._buffer.rest())
        self.scheduler.end()
        self.ending = ending

    def fail(self, refusal: Refusal) -> None:
        """The lines that its scheduler already has are still spoken."""
        self.scheduler.end()
        self.ending, self.refusal = EndOf.CONTEXT, refusal
