"""A socket from its first message to its close.

One task reads messages and watches every deadline, and each context has a task that plays it. All are in one
task group, so any of them ends the socket by raising, which cancels the rest. `run` then tells the client.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import NoReturn

from sayonce_edge.auth.access import Access
from sayonce_edge.dialects.socket_protocol import (
    EndOf,
    Frame,
    Message,
    Outgoing,
    RelayedProtocol,
    SocketProtocol,
)
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import Fields
from sayonce_edge.http.messages import json_bytes
from sayonce_edge.http.websocket import CloseCode, Closed, Socket, SocketDone, Stopping, closing_after
from sayonce_edge.lru import Lru
from sayonce_edge.model.rules import Mode
from sayonce_edge.sockets.caller import SocketCaller
from sayonce_edge.sockets.context import LULL_SECONDS, SocketContext, check_room
from sayonce_edge.sockets.lines import buffer_for
from sayonce_edge.sockets.relay import RelaySession, open_link
from sayonce_edge.sockets.scheduler import Scheduler, Task
from sayonce_edge.state.edge_state import EdgeState
from sayonce_edge.text.screen import MAX_CHARACTERS

KEY_WAIT_SECONDS = 10
_POLL_SECONDS = 0.05
_REMEMBERED_FAILURES = 256


class SocketSession:
    def __init__(self, protocol: SocketProtocol, caller: SocketCaller, socket: Socket) -> None:
        self._protocol = protocol
        self._caller = caller
        self._socket = socket
        self._now = asyncio.get_running_loop().time
        self._group = asyncio.TaskGroup()
        self._contexts: list[SocketContext] = []
        """Oldest first, including those that take no more text but are still speaking."""
        self._failed = Lru[str, Refusal](_REMEMBERED_FAILURES)
        self._in_flight: set[Task] = set()
        self._active_at = self._now()
        self._is_closing = False
        self._knows_voice = False

    async def run(self) -> None:
        """Closes the socket. Raises only what is unexpected, after telling the client."""
        async with closing_after(self._socket, self._refuse):
            try:
                async with self._group:
                    await self._read_messages()
            except ExceptionGroup as errors:
                raise _first_error(errors) from None

    async def _refuse(self, refusal: Refusal) -> None:
        with suppress(Closed):
            for context in dict.fromkeys([each.id for each in self._contexts]) or [None]:
                await self._send(self._protocol.error(context, refusal))
        await self._socket.close(*self._protocol.closing(refusal))

    async def _relay_if_observed(self, fields: Fields, data: bytes | None) -> None:
        """Never returns if the first voice is observed. It dials early, to spare the first turn the wait."""
        if self._knows_voice or not isinstance(self._protocol, RelayedProtocol):
            return
        try:
            pattern = self._protocol.first_pattern(fields.rest)
        except Refusal:
            return  # The client hears of it when the message is read.
        self._knows_voice = pattern is not None
        if pattern and (link := await open_link(self._protocol, self._caller, pattern)):
            await RelaySession(self._protocol, self._caller, self._socket, link).run(data)

    async def _read_messages(self) -> NoReturn:
        await self._send(self._protocol.greeting())
        if self._caller.is_known:
            await self._relay_if_observed(Fields({}), None)
        while True:
            try:
                async with asyncio.timeout_at(self._deadline()):
                    data = await self._socket.receive()
            except TimeoutError:
                await self._time_out()
                continue
            except Stopping:
                self._group.create_task(self._close_between_turns())
                continue
            if not self._is_closing:
                await self._read(data)
            # A burst of messages must not keep the first of its sentences, or other sockets, waiting.
            await asyncio.sleep(0)

    def _deadline(self) -> float:
        idle_seconds = self._protocol.idle_seconds if self._caller.is_known else KEY_WAIT_SECONDS
        deadlines = [each.deadline(idle_seconds) for each in self._open_contexts()]
        return min(deadlines, default=(self._now() if self._contexts else self._active_at) + idle_seconds)

    async def _time_out(self) -> None:
        if not self._caller.is_known:
            raise Refusal(Cause.UNAUTHORIZED, f"No access key came within {KEY_WAIT_SECONDS} seconds.")
        idle_seconds, now = self._protocol.idle_seconds, self._now()
        if not self._contexts and now >= self._active_at + idle_seconds:
            raise SocketDone
        for context in self._open_contexts():
            if context.deadline(idle_seconds) <= now:
                async with self._fail_context_on_refusal(context.id):
                    context.time_out()

    async def _read(self, data: bytes) -> None:
        fields, state, access = await self._caller.read(data, self._protocol)
        await self._relay_if_observed(fields, data)
        message = self._protocol.read(fields)
        self._active_at = self._now()
        if message.cancels:
            await self._cancel(message.context)
        elif (failure := self._failed.peek(message.context)) is None:
            async with self._fail_context_on_refusal(message.context):
                if message.refusal:
                    raise message.refusal
                context = self._open_context(message.context)
                if context is None and message.opens:
                    context = self._open(message, fields, state, access)
                if context:
                    self._deliver(message, context)
        elif message.flush and not message.ending:
            # A client that keeps one context for a whole call would otherwise wait in silence.
            await self._send(self._protocol.error(message.context, failure))
        if message.ending:
            self._failed.discard(message.context)
        if message.ending is EndOf.SOCKET:
            await self._close_when_done()

    async def _cancel(self, id: str) -> None:
        """No message is read until the context has stopped, so none of its audio follows a later one's."""
        self._failed.discard(id)
        if not (contexts := [each for each in self._contexts if each.id == id]):
            return
        for context in contexts:
            context.task.cancel()
        await asyncio.wait([each.task for each in contexts])
        self._contexts = [each for each in self._contexts if each not in contexts]
        await self._send(self._protocol.cancelled(id))

    def _open_contexts(self) -> list[SocketContext]:
        return [each for each in self._contexts if not each.ending]

    def _open_context(self, id: str) -> SocketContext | None:
        return next((each for each in self._open_contexts() if each.id == id), None)

    def _open(self, message: Message, fields: Fields, state: EdgeState, access: Access) -> SocketContext:
        check_room(len(self._contexts))
        protocol, opening = self._protocol, self._protocol.opening(fields)
        pattern, resolved = self._caller.resolve(opening.pattern, state, access)

        async def send(frame: Frame) -> None:
            await self._send(protocol.audio(message.context, frame))

        # Observing must not change how a call sounds. A catalogue-only key is never observed.
        is_observed = resolved.rules.mode is Mode.OBSERVE and not access.catalogue_only
        buffer = buffer_for(opening, resolved, is_one_stream=is_observed)
        scheduler = Scheduler(pattern, resolved, lambda: protocol.clock, self._caller, send, self._in_flight)
        context = SocketContext(message, opening, buffer, scheduler, self._now())
        earlier = [each for each in self._contexts if each.id == context.id]
        context.task = self._group.create_task(self._play(context, earlier))
        self._contexts.append(context)
        return context

    def _deliver(self, message: Message, context: SocketContext) -> None:
        waiting = sum(each.unspoken for each in self._contexts)
        more = sum(len(given.text) for given in message.inputs) + message.confirms_flush
        if more and waiting + more > MAX_CHARACTERS:
            raise Refusal(Cause.TEXT_TOO_LONG, f"A socket holds {MAX_CHARACTERS:,} unspoken characters.")
        context.take(message, self._now())
        if message.confirms_flush:
            context.scheduler.then(lambda: self._send(self._protocol.flushed(context.id)))
        # Held text is spoken. A close may be an interruption, but Pipecat also closes to set a speed.
        if message.ending in (EndOf.CONTEXT, EndOf.SETTINGS):
            context.end(message.ending)

    async def _play(self, context: SocketContext, earlier: list[SocketContext]) -> None:
        """Sends the context's audio, then its final message or its error.

        A client may close a context and reuse its name while the old one is still speaking. It could not tell
        their audio apart, so this one first waits for the `earlier` ones of its name.
        """
        if earlier:
            await asyncio.wait([each.task for each in earlier])
            # On Sarvam's socket, a client that flushes after each sentence makes a context of each.
            context.scheduler.has_begun = earlier[-1].scheduler.has_begun and not earlier[-1].refusal
        try:
            await context.scheduler.play()
        except ExceptionGroup as errors:
            if not isinstance(error := _first_error(errors), Refusal) or self._ends_socket(error):
                raise error from None
            if not (context.ending or context.turns_ended):
                self._remember_failure(context.id, error)
            context.fail(error)
        if context.refusal:
            await self._send(self._protocol.error(context.id, context.refusal))
        else:
            for _ in range(context.finals_owed):
                await self._send(self._protocol.final(context.id))
        self._contexts.remove(context)
        self._active_at = self._now()
        # A context can time out while it is still speaking. Text that came after that opened another.
        if self._protocol.has_one_context and not self._contexts:
            raise SocketDone

    @asynccontextmanager
    async def _fail_context_on_refusal(self, id: str) -> AsyncIterator[None]:
        """A refusal inside ends the open context of this name, and spares the others."""
        try:
            yield
        except Refusal as refusal:
            if self._ends_socket(refusal):
                raise
            self._remember_failure(id, refusal)
            if context := self._open_context(id):
                context.fail(refusal)
            else:
                await self._send(self._protocol.error(id, refusal))

    def _ends_socket(self, refusal: Refusal) -> bool:
        protocol = self._protocol
        return protocol.has_one_context or protocol.ends_on_error or refusal.cause is Cause.UNAUTHORIZED

    def _remember_failure(self, id: str, refusal: Refusal) -> None:
        """Ignores the context's text until the client closes it.

        Its second sentence is refused while the third is already on the wire. The third would open a new
        context of the same name, and the listener would hear a turn with a sentence missing.
        """
        self._failed.put(id, refusal.copy())  # The original's traceback would keep the context alive.

    async def _close_between_turns(self) -> NoReturn:
        while True:
            since = self._now() - LULL_SECONDS
            if not any(each.is_mid_turn(since) for each in self._contexts):
                raise SocketDone(CloseCode.NORMAL if self._is_closing else CloseCode.RESTART)
            await asyncio.sleep(_POLL_SECONDS)

    async def _close_when_done(self) -> None:
        async def close(tasks: list[Task]) -> NoReturn:
            if tasks:
                await asyncio.wait(tasks)
            raise SocketDone

        self._is_closing = True
        for context in self._open_contexts():
            async with self._fail_context_on_refusal(context.id):
                context.end(EndOf.SOCKET)
        self._group.create_task(close([each.task for each in self._contexts]))

    async def _send(self, messages: Outgoing) -> None:
        for message in messages:
            await self._socket.send(json_bytes(message).decode() if isinstance(message, dict) else message)


def _first_error(errors: ExceptionGroup[Exception]) -> Exception:
    first = errors.exceptions[0]
    return _first_error(first) if isinstance(first, ExceptionGroup) else first
