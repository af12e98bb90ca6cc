"""`StreamingSynthesize`, shown to the application as a WebSocket that speaks `dialects.google.stream`."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any

import grpc
from starlette.types import ASGIApp, Message

from sayonce.serving import asgi, sockets
from sayonce.serving.grpc import messages
from sayonce.serving.grpc.messages import Context, Metadata
from sayonce_edge.dialects.google.stream import END_OF_INPUT, PATH
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.messages import Request, json_bytes
from sayonce_edge.http.websocket import CloseCode

_FALLBACK = "sayonce-fallback"


class StreamingCall:
    def __init__(
        self, context: Context, write: Callable[[bytes, Metadata], Awaitable[None]], stopping: asyncio.Event
    ) -> None:
        self._context = context
        self._write = write
        self._stopping = stopping
        self._reply = messages.message_type("StreamingSynthesizeResponse")
        self._inbox: asyncio.Queue[Message] = asyncio.Queue(1)
        self._has_all_input = False
        self._bad_input: Refusal | None = None
        self._refused_handshake = messages.HttpResponse()
        self._error: dict[str, Any] | None = None
        self._close_code: int | None = None
        self._first_report: Metadata | None = None
        """It goes out as the initial metadata, and is empty from then on."""
        self._trailers: Metadata = ()

    async def run(self, app: ASGIApp) -> None:
        request = Request("GET", PATH, headers=messages.headers_of(self._context))
        scope = {**asgi.scope_for(request), "type": "websocket", "scheme": "ws"}
        self._inbox.put_nowait({"type": "websocket.connect"})
        helpers = [asyncio.create_task(self._read()), asyncio.create_task(self._tell_of_stop())]
        try:
            await app(scope, self._inbox.get, self._send)
        finally:
            for task in helpers:
                task.cancel()
            await asyncio.gather(*helpers, return_exceptions=True)
        await self._end()

    async def _read(self) -> None:
        """A task of its own, because the session cancels its waits, and a cancelled read loses a message."""
        try:
            while isinstance(data := await self._context.read(), bytes):
                await self._receive(messages.as_json("StreamingSynthesizeRequest", data))
        except Refusal as refusal:
            self._bad_input = refusal
            await self._inbox.put({"type": "websocket.disconnect"})
        else:
            self._has_all_input = True
            await self._receive(json_bytes(END_OF_INPUT))

    async def _receive(self, data: bytes) -> None:
        await self._inbox.put({"type": "websocket.receive", "bytes": data})

    async def _tell_of_stop(self) -> None:
        await self._stopping.wait()
        await self._inbox.put(sockets.STOPPING)

    async def _send(self, message: Message) -> None:
        match message:
            case {"type": "websocket.send", "bytes": audio}:
                metadata, self._first_report = self._first_report or (), ()
                await self._write(self._reply(audio_content=audio).SerializeToString(), metadata)
            case {"type": "websocket.send", "text": text}:
                self._note(json.loads(text))
            case {"type": "websocket.close", "code": code}:
                self._close_code = code
            case {"type": "websocket.http.response.start" | "websocket.http.response.body"}:
                self._refused_handshake.take(message)

    def _note(self, message: dict[str, Any]) -> None:
        if "error" in message:
            self._error = message
            if "retryAfter" in message:
                self._trailers += (("retry-after", str(message["retryAfter"])),)
            return
        report = message["sayonce"]
        if self._first_report is None:
            self._first_report = tuple(report.items())
        if _FALLBACK in report:
            self._trailers = ((_FALLBACK, report[_FALLBACK]),)

    async def _end(self) -> None:
        """The status is OK only if every word that the client had to send has been spoken."""
        if self._refused_handshake.status:
            await self._refused_handshake.fail_unless_ok(self._context)
        if self._error:
            await messages.fail(self._context, self._error, self._trailers)
        if self._bad_input:
            raise self._bad_input
        if self._close_code != CloseCode.NORMAL:
            raise Refusal(Cause.UNAVAILABLE, "The gateway is stopping, or the audio was not read.")
        if not self._has_all_input:
            await self._context.abort(grpc.StatusCode.ABORTED, "The stream was idle for too long.")
        self._context.set_trailing_metadata(self._trailers)
