"""Observe mode on a socket: the provider's own stream, by way of the origin.

Messages pass both ways as they come. On the side, their text is cut into sentences, which count towards the
key's rate and are shown to the shadow cache.
"""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from sayonce_edge.auth.access import Access, KeyRole
from sayonce_edge.dialects import CREDENTIALS
from sayonce_edge.dialects.socket_protocol import EndOf, Message, RelayedProtocol
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import Fields
from sayonce_edge.http.messages import json_bytes
from sayonce_edge.http.websocket import CloseCode, Closed, Socket, SocketDone, Stopping
from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.keys.request_params import without_fields
from sayonce_edge.keys.splits import with_arm
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.rules import Mode
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.pipeline.origin_protocol import refusal_from
from sayonce_edge.pipeline.relay_protocol import ACKNOWLEDGE_BYTES, Down, Up, unpacked, weight
from sayonce_edge.sockets.batch import Batch
from sayonce_edge.sockets.caller import SocketCaller
from sayonce_edge.sockets.context import LULL_SECONDS, check_room
from sayonce_edge.sockets.lines import Line, LineBuffer, buffer_for
from sayonce_edge.state.edge_state import EdgeState
from sayonce_edge.text.screen import MAX_CHARACTERS

_DIAL_SECONDS = 10
_LONGEST_SENTENCE = 2000
"""The provider speaks text that never ends a sentence, so this much of it counts as one."""
_POLL_SECONDS = 0.05


@dataclass(frozen=True, slots=True)
class OriginSocket:
    """Its end is a `Refusal`, since `Closed` would mean that the client has left."""

    socket: Socket

    async def send(self, kind: Up, payload: str) -> None:
        try:
            await self.socket.send(kind + payload)
        except Closed:
            raise _cut_off() from None

    async def receive(self) -> tuple[str, str]:
        try:
            return unpacked(await self.socket.receive())
        except Closed:
            raise _cut_off() from None


@dataclass(frozen=True, slots=True)
class OriginLink(OriginSocket):
    """The socket to the origin, which holds the provider's socket open."""

    engine: str
    ignore_fields: tuple[str, ...]


def _cut_off() -> Refusal:
    return Refusal(Cause.UNAVAILABLE, "The origin's socket was cut off.", retry_after=1)


async def open_link(
    protocol: RelayedProtocol, caller: SocketCaller, pattern: SpeechRequest
) -> OriginLink | None:
    """`None` unless this voice is observed, its engine speaks this protocol, and the provider answers.

    A public key is not relayed: the gate must see each of its sentences before the provider does. Nor is a
    split voice, whose arm must override the client's own messages.
    """
    with suppress(Refusal, Closed, TimeoutError):
        state, access = await caller.check()
        if with_arm(pattern, state.voices).arm:
            return None
        _, resolved = caller.resolve(pattern, state, access)
        is_own = state.voices.engines[resolved.engine].kind == pattern.dialect
        if resolved.rules.mode is not Mode.OBSERVE or not is_own or access.role is KeyRole.PUBLIC:
            return None
        async with asyncio.timeout(_DIAL_SECONDS):
            query = without_fields(caller.query, resolved.rules.ignore_fields)
            dial = protocol.dial(resolved.engine, query, _profile(resolved, state))
            socket, is_open = await caller.connect(dial, access), False
            try:
                is_open = unpacked(await socket.receive())[0] == Down.OPEN
            finally:
                if not is_open:
                    await socket.close(CloseCode.NORMAL, "")
        return OriginLink(socket, resolved.engine, resolved.rules.ignore_fields) if is_open else None
    return None


def _profile(resolved: ResolvedVoice, state: EdgeState) -> VoiceParams:
    """What the operator has set for a voice, under the provider's name for it."""
    profile = state.voices.profiles[resolved.profile] if resolved.profile else state.voices.defaults
    return replace(profile.params, voice=resolved.params.voice)


@dataclass(slots=True)
class _RelayedContext:
    """A context that is open at the provider."""

    pattern: SpeechRequest
    buffer: LineBuffer
    received_at: float
    said: str = ""


class RelaySession:
    def __init__(
        self, protocol: RelayedProtocol, caller: SocketCaller, client: Socket, link: OriginLink
    ) -> None:
        self._protocol = protocol
        self._caller = caller
        self._client = client
        self._link = link
        self._now = asyncio.get_running_loop().time
        self._contexts: dict[str, _RelayedContext] = {}
        self._received_at = self._spoke_at = self._now()
        """When the client last sent anything, and when text or audio last passed."""
        self._is_awaiting_audio = False
        self._is_stopping = False
        self._refusal: Refusal | None = None
        """Nothing more goes to the provider. The client is told once the audio that it paid for is over."""

    async def run(self, first: bytes | None) -> NoReturn:
        """Raises `SocketDone`, `Closed` or a `Refusal`, inside an exception group."""
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._pass_to_provider(first))
                group.create_task(self._pass_to_client())
                await self._watch()
        finally:
            await self._link.socket.close(CloseCode.NORMAL, "")

    async def _pass_to_provider(self, data: bytes | None) -> NoReturn:
        while True:
            if data is not None and not self._refusal:
                try:
                    await self._forward(data)
                except Refusal as refusal:
                    if refusal.cause is Cause.UNAUTHORIZED:
                        raise
                    self._refusal = refusal
                # A burst of messages must not keep other sockets waiting.
                await asyncio.sleep(0)
            try:
                data, self._received_at = await self._client.receive(), self._now()
            except Stopping:
                data, self._is_stopping = None, True

    async def _pass_to_client(self) -> NoReturn:
        passed = 0
        while True:
            kind, payload = await self._link.receive()
            if kind == Down.MESSAGE:
                # Sending waits while the client is slow. `_watch` must not take that time for silence
                # and close in the middle of the audio, so the time is out of its reach until the send ends.
                self._is_awaiting_audio, self._spoke_at = False, float("inf")
                await self._client.send(payload)
                self._spoke_at = self._now()
                if (passed := passed + weight(payload)) >= ACKNOWLEDGE_BYTES:
                    await self._link.send(Up.ACKNOWLEDGED, str(passed))
                    passed = 0
            elif kind == Down.STOPPING:
                self._is_stopping = True
            elif kind == Down.REFUSAL:
                self._refusal = self._refusal or refusal_from(payload.encode())
            elif kind == Down.CLOSED:
                code, _, reason = payload.partition(" ")
                raise self._refusal or SocketDone(int(code), reason)

    async def _watch(self) -> NoReturn:
        while True:
            await asyncio.sleep(_POLL_SECONDS if self._refusal or self._is_stopping else LULL_SECONDS / 4)
            quiet = self._now() - self._spoke_at
            if self._refusal and quiet >= LULL_SECONDS:
                raise self._refusal
            if self._is_stopping and quiet >= LULL_SECONDS and not self._is_awaiting_audio:
                raise SocketDone(CloseCode.RESTART)
            if min(quiet, self._now() - self._received_at) >= self._protocol.idle_seconds:
                raise SocketDone

    async def _forward(self, data: bytes) -> None:
        fields, state, access = await self._caller.read(data, self._protocol)
        message = self._protocol.read(fields)
        if message.refusal:
            raise message.refusal  # Passed on, its text would escape the rate and the budget.
        characters = sum(len(given.text) for given in message.inputs)
        if characters > MAX_CHARACTERS:
            raise Refusal(Cause.TEXT_TOO_LONG, f"A message may hold {MAX_CHARACTERS:,} characters.")
        said = self._close_idle_contexts()
        opens = message.opens and message.context not in self._contexts
        if opens:
            self._open(message, fields, state, access)
        has_text = any(given.text.strip() for given in message.inputs)
        if not (has_text or ((context := self._contexts.get(message.context)) and context.buffer.held)):
            characters = 0  # A lone space opens a context, or keeps it alive.
        said += self._sentences(message)
        for _ in said:
            await self._caller.count_sentence(access)

        def resolve(pattern: SpeechRequest) -> VoiceParams:
            resolved = state.voices.resolve(pattern)
            if resolved.engine != self._link.engine:
                problem = "This socket is relayed to one engine. Open another for a voice of another engine."
                raise Refusal(Cause.UNSUPPORTED_OPTION, problem)
            return _profile(resolved, state)

        # Sarvam's socket has a request's fields under `data`.
        ignored = [prefix + name for name in self._link.ignore_fields for prefix in ("", "data.")]
        given = without_fields(json.loads(data), [*CREDENTIALS, *ignored])
        sent = self._protocol.for_provider(given, resolve, opens=opens)
        await self._link.send(Up.MESSAGE, f"{characters} {_dumped(sent)}")
        if has_text:
            self._is_awaiting_audio, self._spoke_at = True, max(self._spoke_at, self._now())
        for speech in said:
            await self._link.send(Up.SAID, _dumped(speech.to_json()))

    def _open(self, message: Message, fields: Fields, state: EdgeState, access: Access) -> None:
        check_room(len(self._contexts))
        opening = self._protocol.opening(fields)
        pattern, resolved = self._caller.resolve(opening.pattern, state, access)
        self._contexts[message.context] = _RelayedContext(pattern, buffer_for(opening, resolved), self._now())

    def _sentences(self, message: Message) -> list[SpeechRequest]:
        """Those that this message completes."""
        said = []
        if context := self._contexts.get(message.context):
            context.received_at, buffer = self._now(), context.buffer
            if message.new_params:
                said = _requests(context, buffer.rest())
                context.pattern = replace(context.pattern, params=message.new_params)
            lines = [line for given in message.inputs for line in buffer.feed(given)]
            lines += buffer.flush() if message.flush else []
            said += _requests(context, lines + (buffer.rest() if buffer.held > _LONGEST_SENTENCE else []))
        if message.ending is EndOf.SOCKET:
            return said + self._close(list(self._contexts))
        closes = context and message.ending in (EndOf.CONTEXT, EndOf.SETTINGS)
        return said + self._close([message.context] if closes else [])

    def _close_idle_contexts(self) -> list[SpeechRequest]:
        """The provider ends these by itself."""
        since = self._now() - self._protocol.idle_seconds
        return self._close([id for id, context in self._contexts.items() if context.received_at < since])

    def _close(self, ids: list[str]) -> list[SpeechRequest]:
        contexts = [self._contexts.pop(id) for id in ids]
        return [speech for context in contexts for speech in _requests(context, context.buffer.rest())]


def _requests(context: _RelayedContext, lines: list[Line]) -> list[SpeechRequest]:
    requests = []
    for line in lines:
        line = replace(line, said_before=context.said)
        requests.append(Batch.of(line).request(context.pattern))
        context.said = line.said_so_far
    return requests


def _dumped(value: Any) -> str:
    return json_bytes(value).decode()
