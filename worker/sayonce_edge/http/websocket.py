"""What a session needs from its host's WebSocket."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from enum import IntEnum
from typing import Protocol

from sayonce_edge.errors import Cause, Refusal


class CloseCode(IntEnum):
    """From the registry that RFC 6455 sets up in section 11.7."""

    NORMAL = 1000
    POLICY = 1008
    INTERNAL = 1011
    RESTART = 1012


class Closed(Exception):
    """The client has left, or has stopped reading."""


class SocketDone(Exception):
    """The socket has done its work, or has been idle too long."""

    def __init__(self, code: int = CloseCode.NORMAL, reason: str = "") -> None:
        self.code = code
        self.reason = reason


class Stopping(Exception):
    """The host is about to stop. The socket works until it does."""


class Socket(Protocol):
    """An accepted connection."""

    async def receive(self) -> bytes:
        """The next message, text or binary. Cancelling this loses none. Raises `Closed` or `Stopping`."""

    async def send(self, message: str | bytes) -> None:
        """Bytes go in a binary frame. Waits while too much is unsent. Raises `Closed`."""

    async def close(self, code: int, reason: str) -> None:
        """Never raises."""


Serve = Callable[[Socket], Awaitable[None]]
"""Runs an accepted socket to its end, and closes it. Raises only what is unexpected."""


@asynccontextmanager
async def closing_after(socket: Socket, refuse: Callable[[Refusal], Awaitable[None]]) -> AsyncIterator[None]:
    """Closes the socket as what ends the block asks. `refuse` tells the client of an error, and closes it."""
    try:
        yield
    except Closed:
        await socket.close(CloseCode.POLICY, "unread")
    except SocketDone as done:
        await socket.close(done.code, done.reason)
    except Refusal as refusal:
        await refuse(refusal)
    except Exception:
        await refuse(Refusal(Cause.INTERNAL_ERROR, "Sayonce failed unexpectedly."))
        raise
