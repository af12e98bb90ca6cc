"""HTTP messages, in the one shape that every host translates to and from."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sayonce_edge.read_only import read_only

MAX_BODY_BYTES = 512 * 1024

Body = bytes | AsyncIterator[bytes]
Arriving = Callable[[], Awaitable[bytes]]
"""Waits for a request's body, which the host has begun to read. Raises a `Refusal` if it is cut off."""


@read_only
class Request:
    method: str
    path: str
    """Still percent-encoded."""
    query: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    """Names are in lower case."""
    body: bytes = b""
    """A host stops reading once it has more than `MAX_BODY_BYTES`."""
    scheme: str = "http"
    upload: Any = None
    """In place of `body`, the host's own handle on a body that it left unread. Only that host reads it."""

    def with_body(self, body: bytes) -> "Request":
        return Request(self.method, self.path, self.query, self.headers, body, self.scheme, self.upload)

    def with_headers(self, headers: Mapping[str, str]) -> "Request":
        """Like `with_body`, it is several times as quick as `dataclasses.replace`."""
        return Request(self.method, self.path, self.query, headers, self.body, self.scheme, self.upload)

    @property
    def base_url(self) -> str:
        """The gateway as this caller reached it, even through a proxy that ends TLS."""
        scheme = "https" if self.headers.get("x-forwarded-proto") == "https" else self.scheme
        return f"{scheme}://{self.headers.get('host', 'localhost')}"


class TooLarge(Exception):
    """A body is longer than its reader will hold."""


async def _nothing_to_close() -> None:
    pass


async def _once(body: bytes) -> AsyncIterator[bytes]:
    yield body


@dataclass(frozen=True, slots=True)
class Chunks:
    """A body that may be left unfinished. `read` gives the next chunk, or `None` at the end.

    An unfinished async generator schedules its own closing when it is collected. In the Worker that can
    happen between requests, where nothing may be scheduled, and each then logs a traceback.
    """

    read: Callable[[], Awaitable[bytes | None]]
    handle: Any = None
    """The host's own handle on the same bytes. That host can send them on without reading them."""

    def __aiter__(self) -> "Chunks":
        return self

    async def __anext__(self) -> bytes:
        if (chunk := await self.read()) is None:
            raise StopAsyncIteration
        return chunk


@dataclass(slots=True)
class Response:
    status: int
    headers: dict[str, str]
    body: Body
    """A stream that raises `BrokenStream` must end in a broken connection."""
    close: Callable[[], Awaitable[None]] = _nothing_to_close
    """Whoever receives a response calls this, whether or not the body was read."""

    def chunks(self) -> AsyncIterator[bytes]:
        if isinstance(self.body, bytes):
            return _once(self.body)
        return self.body

    async def read(self, max_bytes: int | None = None) -> bytes:
        """The whole body. This closes the response."""
        chunks, size = [], 0
        try:
            async for chunk in self.chunks():
                chunks.append(chunk)
                size += len(chunk)
                if max_bytes is not None and size > max_bytes:
                    raise TooLarge
            return b"".join(chunks)
        finally:
            await self.close()


def json_bytes(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def json_response(value: Any, status: int = 200) -> Response:
    return Response(
        status, {"content-type": "application/json", "cache-control": "no-store"}, json_bytes(value)
    )
