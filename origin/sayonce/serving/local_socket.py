"""A WebSocket between an edge and an origin in one process."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from sayonce_edge.http.messages import Request
from sayonce_edge.http.websocket import Closed, Serve, Socket

log = logging.getLogger(__name__)

_MAX_UNREAD_MESSAGES = 8


async def connect(handshake: Callable[[Request], Awaitable[Serve]], request: Request) -> Socket:
    """The client's end. Closing it waits for the server to finish."""
    serve = await handshake(request)
    up, down = _OneWay(), _OneWay()

    async def run() -> None:
        try:
            await serve(_End(up, down))
        except Exception:
            log.exception("A relayed socket failed unexpectedly.")

    return _End(down, up, asyncio.create_task(run()))


class _OneWay:
    def __init__(self) -> None:
        self.messages: asyncio.Queue[bytes | None] = asyncio.Queue()
        self.room = asyncio.Semaphore(_MAX_UNREAD_MESSAGES)
        self.is_closed = False

    def close(self) -> None:
        """The reader still gets what was sent before. A writer that is waiting wakes up."""
        self.is_closed = True
        self.messages.put_nowait(None)
        self.room.release()


class _End:
    def __init__(
        self, incoming: _OneWay, outgoing: _OneWay, server: asyncio.Task[None] | None = None
    ) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._server = server

    async def receive(self) -> bytes:
        if (message := await self._incoming.messages.get()) is None:
            self._incoming.close()
            raise Closed
        self._incoming.room.release()
        return message

    async def send(self, message: str | bytes) -> None:
        await self._outgoing.room.acquire()
        if self._outgoing.is_closed:
            self._outgoing.room.release()
            raise Closed
        self._outgoing.messages.put_nowait(message.encode() if isinstance(message, str) else message)

    async def close(self, code: int, reason: str) -> None:
        self._incoming.close()
        self._outgoing.close()
        if self._server:
            await self._server
