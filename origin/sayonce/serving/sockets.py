"""Between ASGI's WebSocket messages and the edge's `Socket`."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from starlette.types import Message, Receive, Scope, Send

from sayonce.serving import asgi
from sayonce_edge.errors import Refusal
from sayonce_edge.http.messages import Request
from sayonce_edge.http.websocket import CloseCode, Closed, Serve, Stopping
from sayonce_edge.routes.responses import refused

log = logging.getLogger(__name__)

STOPPING: Any = {"type": "sayonce.stopping"}


class SocketRoute:
    """An ASGI application for one route's sockets."""

    def __init__(self, handshake: Callable[[Request], Awaitable[Serve]]) -> None:
        self._handshake = handshake

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await answer(self._handshake, scope, receive, send)


async def answer(
    handshake: Callable[[Request], Awaitable[Serve]], scope: Scope, receive: Receive, send: Send
) -> None:
    scheme = "https" if scope["scheme"] == "wss" else "http"
    # The first message is the connection itself, which reads as an empty body.
    request = await asgi.read_request({**scope, "method": "GET", "scheme": scheme}, receive, 0)
    if request is None:
        return
    try:
        serve = await handshake(request)
    except Refusal as refusal:
        response = refused(request.path, refusal)
        headers = [(name.encode(), value.encode()) for name, value in response.headers.items()]
        await send({"type": "websocket.http.response.start", "status": response.status, "headers": headers})
        await send({"type": "websocket.http.response.body", "body": await response.read()})
        return
    await send({"type": "websocket.accept"})
    socket = _AsgiSocket(receive, send)
    try:
        await serve(socket)
    except asyncio.CancelledError:
        # The time to drain is over, so a client that is not reading gets no more of it.
        with suppress(TimeoutError):
            async with asyncio.timeout(0):
                await socket.close(CloseCode.RESTART, "")
        raise
    except Exception:
        log.exception("A socket failed unexpectedly.")


class _AsgiSocket:
    def __init__(self, receive: Receive, send: Send) -> None:
        self._receive = receive
        self._send = send
        self._is_gone = False

    async def receive(self) -> bytes:
        message = await self._receive()
        if message is STOPPING:
            raise Stopping
        if message["type"] == "websocket.disconnect":
            self._is_gone = True
            raise Closed
        return bytes(message.get("bytes") or (message.get("text") or "").encode())

    async def send(self, message: str | bytes) -> None:
        await self._deliver(
            {"type": "websocket.send", "text" if isinstance(message, str) else "bytes": message}
        )

    async def close(self, code: int, reason: str) -> None:
        with suppress(Closed):
            await self._deliver({"type": "websocket.close", "code": code, "reason": reason})

    async def _deliver(self, message: Message) -> None:
        if self._is_gone:
            raise Closed
        try:
            async with asyncio.timeout(asgi.STALL_SECONDS):
                await self._send(message)
        except (OSError, RuntimeError):
            # A timeout is an `OSError`. Uvicorn raises `RuntimeError` once it has closed the socket itself.
            self._is_gone = True
            raise Closed from None
