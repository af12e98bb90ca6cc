"""The few things that a remote edge needs from the platform it runs on."""

from collections.abc import Coroutine, Mapping
from typing import Any, Protocol

from sayonce_edge.http.messages import Response
from sayonce_edge.http.websocket import Socket


class Unreachable(Exception):
    """A server could not be reached, stalled, or broke off its reply."""


class Platform(Protocol):
    """Each call acts for the request being served. Only plain data may outlive that request."""

    async def fetch(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes, patience: float | None
    ) -> Response:
        """Follows no redirect and uses no cache. Raises `Unreachable`, at once or from the body.

        `patience` is the longest silence, in seconds. Without it, the call lasts while the caller stays.
        """

    async def connect(self, url: str, headers: Mapping[str, str]) -> Socket:
        """Opens a WebSocket at an http or https URL. Raises `Unreachable`."""

    def later(self, work: Coroutine[Any, Any, None]) -> None:
        """Starts work that may go on after the reply."""

    async def cached(self, address: str) -> bytes | None: ...

    async def cache(self, address: str, data: bytes, ttl: int) -> None: ...

    async def limit(self, rung: int, key_id: str) -> bool:
        """Counts a request against the platform's limiter of `rung` a minute, and says if it fits."""
