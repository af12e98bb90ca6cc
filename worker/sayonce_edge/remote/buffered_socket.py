"""A `Socket` for a platform that pushes messages as they come, and whose `send` never waits."""

import asyncio
from collections.abc import Callable

from sayonce_edge.http.messages import MAX_BODY_BYTES
from sayonce_edge.http.websocket import Closed

MAX_UNREAD_BYTES = 4 * MAX_BODY_BYTES
MAX_UNSENT_BYTES = 256 * 1024
STALL_SECONDS = 60
_POLL_SECONDS = 0.02
_BYTES_TO_HOLD_A_MESSAGE = 64


class BufferedSocket:
    """The host calls `arrived` and `ended` from its events. Neither buffer grows without limit."""

    def __init__(
        self,
        send: Callable[[str | bytes], None],
        unsent: Callable[[], int],
        close: Callable[[int, str], None],
    ) -> None:
        """`send` raises `Closed`. `close` never raises."""
        self._send = send
        self._unsent = unsent
        self._close = close
        self._inbox: asyncio.Queue[bytes] = asyncio.Queue()
        self._unread = 0
        self._has_ended = False

    def arrived(self, message: bytes) -> None:
        if self._unread > MAX_UNREAD_BYTES:
            self.ended()
        elif not self._has_ended:
            self._unread += len(message) + _BYTES_TO_HOLD_A_MESSAGE
            self._inbox.put_nowait(message)

    def ended(self) -> None:
        if not self._has_ended:
            self._has_ended = True
            self._inbox.put_nowait(b"")

    async def receive(self) -> bytes:
        message = await self._inbox.get()
        if self._has_ended:
            raise Closed
        self._unread -= len(message) + _BYTES_TO_HOLD_A_MESSAGE
        return message

    async def send(self, message: str | bytes) -> None:
        for _ in range(round(STALL_SECONDS / _POLL_SECONDS)):
            if self._has_ended:
                break
            if self._unsent() <= MAX_UNSENT_BYTES:
                return self._send(message)
            await asyncio.sleep(_POLL_SECONDS)
        raise Closed

    async def close(self, code: int, reason: str) -> None:
        self._close(int(code), str(reason))
