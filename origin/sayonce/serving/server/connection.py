"""One client's connection: uvicorn's, with the bounds that it lacks."""

import asyncio
import re
from typing import Any

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from sayonce.serving import asgi, sockets
from sayonce.serving.grpc.pipe import GrpcPipes
from sayonce.serving.server.gathered_writes import GatheredWrites
from sayonce_edge.pipeline.origin_protocol import DOCUMENTS_PATH, TRANSCRIPTIONS_PATH
from sayonce_edge.routes import uploads

KEEP_ALIVE_SECONDS = 75
MAX_HEAD_BYTES = 128 * 1024
SLOWEST_UPLOAD = 32 * 1024
"""Bytes a second. An upload of audio or of a document may take that much longer than other requests."""
_HTTP2_OPENING = b"PRI * "
"""A web page can choose the method `PRI`, but not this path."""
_ORIGIN_UPLOADS = (TRANSCRIPTIONS_PATH, DOCUMENTS_PATH)
_MAY_BE_UPLOAD = re.compile("|".join(map(re.escape, _ORIGIN_UPLOADS + uploads.PATHS)).encode())


class Connection(HttpToolsProtocol):
    """A request must arrive in bounded time, with a head of bounded size."""

    _due: float | None = None
    _alarm: asyncio.TimerHandle | None = None
    _head_bytes: int | None = None
    """`None` outside a request's head."""

    def __init__(self, grpc: GrpcPipes | None = None, **options: Any) -> None:
        super().__init__(**options)
        self._grpc = grpc
        """`None` once the client is known to speak HTTP/1."""
        self._opening = b""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._cut_off_in(KEEP_ALIVE_SECONDS)

    def connection_lost(self, exc: Exception | None) -> None:
        self._cancel_alarm()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self._grpc:
            data = self._opening = self._opening + data
            if data.startswith(_HTTP2_OPENING):
                self._hand_to(self._grpc.connection(self.connections), data)
                return
            if _HTTP2_OPENING.startswith(data):
                return
            self._grpc, self._opening = None, b""
        self._unset_keepalive_if_required()
        if self._due is None:
            # Blank lines before a request end the keep-alive timer without beginning a message.
            self._cut_off_in(asgi.STALL_SECONDS if self._is_idle() else None)
        if self._head_bytes is not None:
            self._head_bytes += len(data)
        try:
            self._parse(data)
        except httptools.HttpParserError:
            self.send_400_response("The request is not valid HTTP.")
        else:
            if (self._head_bytes or 0) > MAX_HEAD_BYTES:
                self.send_400_response(f"The request's headers are over {MAX_HEAD_BYTES // 1024} KiB.")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._head_bytes = 0
        self._cut_off_in(asgi.STALL_SECONDS)

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        if not self._is_declining_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        if self._due is not None and self._is_upload() and not self._is_idle():
            self._due += len(body) / SLOWEST_UPLOAD
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self._is_declining_upgrade():
            super().on_message_complete()
            # A request that was answered before it had all arrived leaves no keep-alive timer behind.
            is_idle = not self.parser.should_upgrade() and self.cycle.response_complete
            self._cut_off_in(KEEP_ALIVE_SECONDS if is_idle else None)

    def on_response_complete(self) -> None:
        self._writes.flush()
        super().on_response_complete()

    def send_400_response(self, msg: str) -> None:
        if self.cycle:
            self._writes.flush()
        super().send_400_response(msg)

    def _start_asgi_task(self, cycle: Any, app: Any) -> None:
        self._writes = cycle.transport = GatheredWrites(self.transport)
        super()._start_asgi_task(cycle, app)

    def _hand_to(self, protocol: asyncio.Protocol, data: bytes) -> None:
        self._cancel_alarm()
        self.connections.discard(self)
        self.transport.set_protocol(protocol)
        protocol.connection_made(self.transport)
        protocol.data_received(data)

    def _parse(self, data: bytes) -> None:
        while data:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as upgrade:
                if self._should_upgrade():
                    # From here `connection_lost` goes to the socket's protocol, so it cannot do this.
                    self._cancel_alarm()
                    self.handle_websocket_upgrade()
                if not self._is_declining_upgrade():
                    return
                data = self._head_without_upgrade() + data[upgrade.args[0] :]
                self.parser = httptools.HttpRequestParser(self)

    def _is_upload(self) -> bool:
        # This is asked of every hit.
        if not _MAY_BE_UPLOAD.search(self.url):
            return False
        path = self.url.partition(b"?")[0].decode(errors="replace")
        return path in _ORIGIN_UPLOADS or uploads.is_upload(path)

    def _is_idle(self) -> bool:
        return not self.cycle or self.cycle.response_complete

    def _is_declining_upgrade(self) -> bool:
        """Java's client offers `h2c` with every request, and the parser would skip the request's body."""
        return (
            self.parser.should_upgrade()
            and not self._should_upgrade()
            and any(name == b"upgrade" for name, _ in self.headers)
        )

    def _head_without_upgrade(self) -> bytes:
        start = b"%s %s HTTP/%s" % (
            self.parser.get_method(),
            self.url,
            self.parser.get_http_version().encode(),
        )
        headers = [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
        return b"\r\n".join([start, *headers, b"", b""])

    def _cut_off_in(self, seconds: float | None) -> None:
        """Each request moves the deadline twice, so an alarm that is early is left to ring and look again."""
        self._due = None if seconds is None else self.loop.time() + seconds
        if self._due is not None and (self._alarm is None or self._due < self._alarm.when()):
            self._cancel_alarm()
            self._alarm = self.loop.call_at(self._due, self._ring)

    def _cancel_alarm(self) -> None:
        """An alarm that is set keeps this connection, and its last request, in memory."""
        if self._alarm:
            self._alarm.cancel()
            self._alarm = None

    def _ring(self) -> None:
        self._alarm = None
        if self._due is not None and self._due <= self.loop.time():
            self.transport.close()
        elif self._due is not None:
            self._alarm = self.loop.call_at(self._due, self._ring)


class SocketConnection(WebSocketsSansIOProtocol):
    """Uvicorn's, without the two ways in which it cuts off speech. The session bounds a socket's life."""

    def start_keepalive(self) -> None:
        """A ping waits behind buffered audio, so a client that reads as it plays would answer too late."""

    def shutdown(self) -> None:
        """Tells the session, which closes between turns."""
        if self.handshake_complete and self.initial_response is None and not self.close_sent:
            self.queue.put_nowait(sockets.STOPPING)
        else:
            super().shutdown()
