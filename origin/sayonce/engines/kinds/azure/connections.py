"""Sockets to Azure, kept open between calls. Each carries one request at a time."""

import asyncio
import time
from collections import deque

from websockets.asyncio.client import ClientConnection
from websockets.protocol import State

MAX_IDLE = 32
_KEEP_SECONDS = 60
"""A gateway on the way may drop a quiet connection without a word, and a call on it would time out."""


class Connections:
    def __init__(self) -> None:
        self._idle: deque[tuple[str, float, ClientConnection]] = deque()
        """Each with its URL and when it was last used, oldest first."""

    def take(self, url: str) -> ClientConnection | None:
        while self._idle and self._idle[0][1] < time.monotonic() - _KEEP_SECONDS:
            drop(self._idle.popleft()[2])
        for entry in reversed(self._idle):
            if entry[0] == url and entry[2].state is State.OPEN:
                self._idle.remove(entry)
                return entry[2]
        return None

    def keep(self, url: str, connection: ClientConnection) -> None:
        self._idle.append((url, time.monotonic(), connection))
        if len(self._idle) > MAX_IDLE:
            drop(self._idle.popleft()[2])

    async def close(self) -> None:
        idle, self._idle = self._idle, deque()
        await asyncio.gather(*(connection.close() for _, _, connection in idle))


def drop(connection: ClientConnection) -> None:
    """Without waiting, so that a cancelled call can do it. This is also how Azure is told to stop."""
    connection.transport.abort()
