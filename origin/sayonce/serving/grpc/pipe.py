"""Carries HTTP/2 connections from the gateway's port to a grpcio server, which cannot share a socket."""

import asyncio
import logging
import os
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from starlette.types import ASGIApp

if TYPE_CHECKING:
    from sayonce.serving.grpc.service import Service

log = logging.getLogger(__name__)


class GrpcPipes:
    """The server starts with the first connection, so a gateway that gets none never loads gRPC."""

    def __init__(self, app: ASGIApp, *, idle_seconds: float, drain_seconds: float) -> None:
        self._app = app
        self._idle_seconds = idle_seconds
        self._drain_seconds = drain_seconds
        self._starting: asyncio.Task[Service] | None = None
        self._draining: asyncio.Task[None] | None = None
        self.open: set[_ClientEnd] = set()

    def connection(self, connections: set[Any]) -> asyncio.Protocol:
        """For a client's transport. It is in uvicorn's `connections` while it lasts."""
        return _ClientEnd(self, connections)

    async def port(self) -> int:
        self._starting = self._starting or asyncio.create_task(self._start())
        return (await asyncio.shield(self._starting)).port

    def drain(self) -> None:
        """Running calls get `drain_seconds`, and clients are told to make no more."""
        if self._starting and not self._draining:
            self._draining = asyncio.create_task(self._stop(self._starting))

    async def close(self) -> None:
        self.drain()
        if self._draining:
            await self._draining
        for each in list(self.open):
            each.transport.abort()

    async def _start(self) -> "Service":
        # Its fork handlers are for a child that goes on using gRPC. Ours all run another program at once.
        os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
        module = await asyncio.to_thread(import_module, "sayonce.serving.grpc.service")
        service: Service = module.Service(self._app, self._idle_seconds, self._cut_off)
        await service.start()
        return service

    async def _stop(self, starting: "asyncio.Task[Service]") -> None:
        await asyncio.wait([starting])
        if not starting.exception():
            await starting.result().stop(self._drain_seconds)

    def _cut_off(self, port: int) -> None:
        """Drops the client whom the server knows by this port."""
        for each in self.open:
            if each.peer and each.peer.get_extra_info("sockname")[1] == port:
                each.transport.abort()


class _End(asyncio.Protocol):
    """Writes what it reads to its peer, and reads no faster than the peer's other side does."""

    peer: asyncio.Transport | None = None

    def data_received(self, data: bytes) -> None:
        if self.peer and not self.peer.is_closing():
            self.peer.write(data)

    def pause_writing(self) -> None:
        if self.peer and not self.peer.is_closing():
            self.peer.pause_reading()

    def resume_writing(self) -> None:
        if self.peer and not self.peer.is_closing():
            self.peer.resume_reading()

    def connection_lost(self, exc: Exception | None) -> None:
        if self.peer:
            self.peer.close()


class _ClientEnd(_End):
    def __init__(self, pipes: GrpcPipes, connections: set[Any]) -> None:
        self._pipes = pipes
        self._connections = connections
        self._early = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.transport.pause_reading()
        self._connections.add(self)
        self._pipes.open.add(self)
        self._joining = asyncio.create_task(self._join())

    def data_received(self, data: bytes) -> None:
        if self.peer:
            super().data_received(data)
        else:
            self._early += data

    def connection_lost(self, exc: Exception | None) -> None:
        self._joining.cancel()
        self._connections.discard(self)
        self._pipes.open.discard(self)
        super().connection_lost(exc)

    def shutdown(self) -> None:
        """Uvicorn calls this as it stops."""
        self._pipes.drain()

    async def _join(self) -> None:
        servers_end = _End()
        servers_end.peer = self.transport
        try:
            port, loop = await self._pipes.port(), asyncio.get_running_loop()
            self.peer, _ = await loop.create_connection(lambda: servers_end, "127.0.0.1", port)
        except Exception as error:
            log.error("A gRPC client could not be served: %s", error)
            self.transport.close()
            return
        self.data_received(self._early)
        self._early = b""
        self.transport.resume_reading()
