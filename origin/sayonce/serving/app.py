"""The origin's routes. Apart from health checks, they answer only what an edge has signed."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, FastAPI
from fastapi import Request as Incoming
from fastapi.responses import JSONResponse
from fastapi.responses import Response as Plain
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from sayonce.monitoring.metrics import CONTENT_TYPE
from sayonce.origin import Origin
from sayonce.replies.reply import Reply
from sayonce.serving import console
from sayonce.serving.asgi import answer, decoded
from sayonce.serving.routes import admin, counts, links, publishing
from sayonce.serving.routes.signed import SignedRequests
from sayonce.serving.socket_relay import SocketRelays
from sayonce.serving.sockets import SocketRoute
from sayonce.store.blobs import StoreError
from sayonce_edge.auth.access import Access
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.messages import Response
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.pipeline.origin_protocol import (
    EARLY_HEADER,
    END,
    SOCKET_PATH,
    SPEECH_PATH,
    frame,
    refusal_json,
)

_FRAMES = {"content-type": "application/octet-stream"}


def create_app(origin: Origin, secret: str) -> FastAPI:
    app = FastAPI(openapi_url=None)
    signed = SignedRequests(secret, origin.clock)
    app.router.add_route(SPEECH_PATH, _SpeechRoute(origin, signed), methods=["POST"])  # type: ignore[arg-type]
    app.router.add_websocket_route(SOCKET_PATH, SocketRoute(SocketRelays(origin, secret).handshake))  # type: ignore[arg-type]
    app.include_router(admin.routes(origin, signed))
    app.include_router(links.routes(origin, signed))
    app.include_router(publishing.routes(origin, signed))
    app.include_router(counts.routes(origin, signed))
    app.include_router(console.routes(signed))

    @app.get("/healthz")
    async def alive() -> dict[str, bool]:
        return {"alive": True}

    @app.get("/readyz")
    async def ready() -> JSONResponse:
        """A failing store or engine does not count: there is still the other one to serve from."""
        is_ready = origin.config.server.auth == "none" or origin.state.current.revoked is not None
        return JSONResponse({"ready": is_ready}, 200 if is_ready else 503)

    @app.get("/metrics")
    async def metrics(call: Annotated[admin.AdminCall, Depends(admin.admin_calls(signed))]) -> Plain:
        """With keys on, a tenant sees only its own. The operator has `server.metrics_listen`."""
        tenant = call.access.tenant if call.access.id else None
        return Plain(origin.stats.metrics.exposition(tenant), media_type=CONTENT_TYPE)

    @app.exception_handler(Refusal)
    async def refused(_request: Incoming, refusal: Refusal) -> JSONResponse:
        return JSONResponse(refusal_json(refusal), refusal.status)

    @app.exception_handler(StoreError)
    async def store_failed(request: Incoming, error: StoreError) -> JSONResponse:
        return await refused(request, Refusal(Cause.UNAVAILABLE, f"The store failed. {error}", retry_after=5))

    @app.exception_handler(HTTPException)
    async def no_route(request: Incoming, _error: HTTPException) -> JSONResponse:
        return await refused(request, Refusal(Cause.NOT_FOUND, "The origin has no such route."))

    return app


class _SpeechRoute:
    """Bare ASGI, because a caller who leaves must give up its place in the queue at once."""

    def __init__(self, origin: Origin, signed: SignedRequests) -> None:
        self._origin = origin
        self._signed = signed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        access, body = await self._signed.read(scope, receive)

        async def respond() -> Response:
            speech = SpeechRequest.from_json(json.loads(body))
            if EARLY_HEADER in decoded(scope["headers"]):
                return await self._once_admitted(speech, access)
            reply = await self._origin.replies.speak(speech, access)
            return Response(200, dict(_FRAMES), self._frames(reply, access.tenant), reply.close)

        await answer(respond, receive, send)

    async def _once_admitted(self, speech: SpeechRequest, access: Access) -> Response:
        """A socket may then ask for the rest of its turn, without waiting for this part's first audio."""
        admitted = asyncio.Event()
        speaking = asyncio.create_task(self._origin.replies.speak(speech, access, admitted.set))
        speaking.add_done_callback(lambda _: admitted.set())

        async def frames() -> AsyncIterator[bytes]:
            try:
                reply = await speaking
            except Refusal as refusal:
                yield frame(refusal)
            else:
                async for each in self._frames(reply, access.tenant):
                    yield each

        async def close() -> None:
            # This may itself be cancelled at any wait, so a reply that exists is closed without one.
            if speaking.cancel():
                await asyncio.wait([speaking])
            if not (speaking.cancelled() or speaking.exception()):
                await speaking.result().close()

        try:
            await admitted.wait()
            if speaking.done():
                speaking.result()
        except BaseException:
            await close()
            raise
        return Response(200, dict(_FRAMES), frames(), close)

    async def _frames(self, reply: Reply, tenant: str) -> AsyncIterator[bytes]:
        told = reply.outcome
        yield frame(told)
        try:
            async for piece in reply.pieces():
                if reply.outcome is not told:
                    yield frame(told := reply.outcome)
                yield frame(piece)
        except Refusal as refusal:
            self._origin.stats.failed(tenant, refusal.cause)
            yield frame(refusal)
        else:
            yield END if reply.outcome is told else frame(reply.outcome) + END
