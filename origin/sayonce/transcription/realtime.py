"""A transcription session of OpenAI's Realtime API, at the origin's end of the socket that the edge relays.

One task reads messages into a backlog, and another works through it in order. Audio that arrived during one
step goes to the recogniser together in the next, so a busy server answers later but does not fall behind.
"""

import asyncio
import base64
import io
import json
from collections import deque
from contextlib import suppress
from dataclasses import asdict
from secrets import token_hex
from typing import Any, NamedTuple, NoReturn

from sayonce.transcription.session_options import SessionOptions
from sayonce.transcription.transcriber import Kind, Place, Transcriber, WorkLost
from sayonce.transcription.turns import Event, Turns
from sayonce_edge.auth.access import Access
from sayonce_edge.dialects.socket_protocol import MAX_IDLE_SECONDS
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import Fields, invalid, json_object
from sayonce_edge.http.messages import json_bytes
from sayonce_edge.http.websocket import CloseCode, Closed, Socket, SocketDone, Stopping
from sayonce_edge.pipeline.relay_protocol import Down, Up, unpacked
from sayonce_edge.routes.transcription import error_event, event_text

MAX_BACKLOG_BYTES = 4 * 1024 * 1024
"""Over a minute of 24 kHz audio, so a live caller can wait for the model. Past it, reading pauses."""
_BYTES_TO_HOLD_A_MESSAGE = 512
_STEP_AUDIO_SECONDS = 5
_GOODBYE_SECONDS = 10
_UPDATE = "session.update"
_APPEND, _COMMIT, _CLEAR = (f"input_audio_buffer.{verb}" for verb in ("append", "commit", "clear"))
_TYPES = (_UPDATE, _APPEND, _COMMIT, _CLEAR)


async def serve_socket(transcriber: Transcriber, access: Access, edge: Socket) -> None:
    """Says how the client's socket is to end, and leaves it to the edge to close first."""
    try:
        await _serve(transcriber, access, edge)
    except (Closed, TimeoutError):
        pass
    finally:
        await edge.close(CloseCode.NORMAL, "")


async def _serve(transcriber: Transcriber, access: Access, edge: Socket) -> None:
    try:
        with transcriber.admitted(Kind.SOCKET, access) as place:
            await _Session(place, transcriber.settings.model, edge).run()
    except SocketDone as done:
        await edge.send(f"{Down.CLOSED}{done.code:d} {done.reason}")
    except WorkLost as lost:
        # With no `error` event, on which LiveKit would give up. On a bare close it connects again.
        await edge.send(f"{Down.CLOSED}{CloseCode.INTERNAL:d} {lost.cause}")
    except Refusal as refusal:
        await edge.send(Down.REFUSAL + json_bytes(asdict(refusal)).decode())
    async with asyncio.timeout(_GOODBYE_SECONDS):
        while True:
            with suppress(Stopping):
                await edge.receive()


class _Message(NamedTuple):
    type: str
    event_id: str | None
    data: bytes
    """An append's audio, or else the message itself."""

    @property
    def weight(self) -> int:
        return len(self.data) + _BYTES_TO_HOLD_A_MESSAGE


class _Session:
    def __init__(self, place: Place, model: str, edge: Socket) -> None:
        self._place = place
        self._model = model.rpartition("/")[2]  # A folder's path is not the caller's to know.
        self._edge = edge
        self._id = f"sess_{token_hex(10)}"
        self._options = SessionOptions()
        self._turns = Turns()
        self._backlog: deque[_Message] = deque()
        self._backlog_bytes = 0
        self._changed = asyncio.Condition()
        self._is_stopping = False

    async def run(self) -> None:
        """Raises `Closed`, `SocketDone` or a `Refusal`."""
        await self._show_session("session.created")
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._read())
                group.create_task(self._work())
        except ExceptionGroup as errors:
            if isinstance(first := errors.exceptions[0], WorkLost):
                await self._send(self._turns.failed(first))
            raise first from None

    async def _read(self) -> NoReturn:
        while True:
            try:
                kind, payload = unpacked(await self._edge.receive())
            except Stopping:
                kind = Up.STOPPING
            if kind == Up.STOPPING:
                self._is_stopping = True
            elif message := await self._parsed(payload.encode()):
                self._backlog.append(message)
                self._backlog_bytes += message.weight
            async with self._changed:
                self._changed.notify_all()
                await self._changed.wait_for(lambda: self._backlog_bytes < MAX_BACKLOG_BYTES)
            await asyncio.sleep(0)

    async def _parsed(self, data: bytes) -> _Message | None:
        """A bad message gets an error, and the session goes on."""
        event_id = None
        try:
            fields = Fields(json_object(data))
            event_id = fields.name("event_id")
            if (kind := fields.text("type")) not in _TYPES:
                raise invalid("type", f"one of {', '.join(_TYPES)}")
            return _Message(kind, event_id, _audio_in(fields) if kind == _APPEND else data)
        except Refusal as refusal:
            await self._send(error_event(refusal, event_id))
            return None

    async def _work(self) -> NoReturn:
        await self._place.ready()
        while True:
            message = await self._next()
            if message.type == _UPDATE:
                await self._update(message)
            elif message.type == _CLEAR:
                await self._place.ask("clear")
                self._turns.clear()
                await self._send({"type": "input_audio_buffer.cleared"})
            else:
                await self._hear(message.data if message.type == _APPEND else b"", message.type == _COMMIT)

    async def _next(self) -> _Message:
        """Appends that are waiting come as one."""

        def may_stop() -> bool:
            return self._is_stopping and not self._turns.is_open

        async with self._changed:
            try:
                async with asyncio.timeout(MAX_IDLE_SECONDS):
                    await self._changed.wait_for(lambda: self._backlog or may_stop())
            except TimeoutError:
                raise SocketDone(CloseCode.NORMAL, "idle") from None
            if not self._backlog:
                raise SocketDone(CloseCode.RESTART)
            taken = [self._backlog.popleft()]
            room = _STEP_AUDIO_SECONDS * self._options.bytes_a_second - len(taken[0].data)
            while room > 0 and self._backlog and taken[0].type == self._backlog[0].type == _APPEND:
                taken.append(self._backlog.popleft())
                room -= len(taken[-1].data)
            self._backlog_bytes -= sum(each.weight for each in taken)
            self._changed.notify_all()
        return taken[0]._replace(data=b"".join(each.data for each in taken))

    async def _update(self, message: _Message) -> None:
        try:
            session = Fields(json_object(message.data)).object("session")
            options = self._options.updated(session, json.loads(message.data).get("session") or {})
            await self._place.ask("check", language=options.hints.language)
        except Refusal as refusal:
            if refusal.cause in (Cause.UNAVAILABLE, Cause.INTERNAL_ERROR):
                raise
            await self._send(error_event(refusal, message.event_id))
        else:
            self._options = options
            await self._show_session("session.updated")

    async def _hear(self, audio: bytes, commits: bool) -> None:
        answer = await self._place.ask(
            "hear", io.BytesIO(audio), finish=commits, **self._options.for_worker()
        )
        for event in self._turns.heard(answer, detects=self._options.detects_turns, commits=commits):
            await self._send(event)

    async def _show_session(self, kind: str) -> None:
        await self._send({"type": kind, "session": self._options.shown(self._id, self._model)})

    async def _send(self, event: Event) -> None:
        await self._edge.send(Down.MESSAGE + event_text(event))


def _audio_in(fields: Fields) -> bytes:
    text: Any = fields.text("audio")
    try:
        return base64.b64decode(text, validate=True)
    except (TypeError, ValueError):
        raise invalid("audio", "base64") from None
