"""The edge's ASGI host: its ports, made from an origin in the same process."""

import asyncio
import logging
import secrets
from functools import partial

from starlette.types import Receive, Scope, Send

from sayonce.origin import Origin
from sayonce.serving import asgi, local_socket, sockets
from sayonce.serving.app import create_app
from sayonce.serving.memory_cache import MemoryCache
from sayonce.serving.repeats import Repeats
from sayonce.serving.socket_relay import SocketRelays
from sayonce.store.blobs import StoreError
from sayonce_edge.auth.access import Guard
from sayonce_edge.auth.rate_limit import TokenBuckets
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.messages import MAX_BODY_BYTES, Request, Response
from sayonce_edge.pipeline.ports import Ports
from sayonce_edge.routes.responses import refused
from sayonce_edge.routes.router import Edge
from sayonce_edge.state.edge_state import EdgeState

log = logging.getLogger(__name__)


class Gateway:
    """Edge and origin in one process. It is an ASGI application, and commands call `handle` directly."""

    def __init__(self, origin: Origin, guard: Guard, secret: str | None = None) -> None:
        """Without a secret, links last no longer than the process."""

        origin.stats.metrics.memory.labels("edge").set_function(lambda: self.cache.renditions.size)

        async def state() -> EdgeState:
            return origin.state.current

        async def stored(name: str) -> bytes | None:
            try:
                return await origin.store.read(name)
            except StoreError:
                raise Refusal(Cause.UNAVAILABLE, "The store is not answering.", retry_after=5) from None

        secret = secret or secrets.token_hex(32)
        self.cache = MemoryCache(origin)
        call_origin = partial(asgi.call, create_app(origin, secret))
        buckets, count = TokenBuckets(origin.clock), origin.stats.served_at_edge
        ports = Ports(
            self.cache,
            call_origin,
            state,
            stored,
            buckets.allow,
            count,
            origin.reply_memory,
            origin.clock,
            origin_socket=partial(local_socket.connect, SocketRelays(origin, secret).handshake),
            in_thread=asyncio.to_thread,
        )
        self._edge = Edge(ports, guard, secret)
        self.repeats = Repeats(origin, self._edge, self.cache, buckets)

    async def handle(self, request: Request) -> Response:
        try:
            return await self._edge.handle(request)
        except Exception:
            log.exception("A request failed unexpectedly.")
            return refused(request.path, Refusal(Cause.INTERNAL_ERROR, "Sayonce failed unexpectedly."))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            await sockets.answer(self._edge.open_socket, scope, receive, send)
        elif request := await asgi.read_request(scope, receive, MAX_BODY_BYTES):
            await asgi.answer(partial(self.handle, request), receive, send)
