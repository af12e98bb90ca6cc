"""The edge, put together from a platform's few services."""

import logging
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from functools import partial

from sayonce_edge.auth.access import AccessKeys
from sayonce_edge.auth.rate_limit import PlatformRateLimiter, TokenBuckets
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.messages import Arriving, Chunks, Request, Response
from sayonce_edge.http.websocket import Serve, Socket
from sayonce_edge.model.memory_budget import MemoryBudget
from sayonce_edge.pipeline.origin_protocol import OriginClient
from sayonce_edge.pipeline.ports import Ports
from sayonce_edge.remote.cdn_cache import CdnCache
from sayonce_edge.remote.counts import Counts
from sayonce_edge.remote.follower import StateFollower
from sayonce_edge.remote.platform import LimitedPlatform, Platform, Unreachable, limit_connections
from sayonce_edge.remote.s3 import S3Reader
from sayonce_edge.remote.settings import Settings
from sayonce_edge.routes import console
from sayonce_edge.routes.responses import refused
from sayonce_edge.routes.router import Edge

log = logging.getLogger(__name__)

# An isolate has 128 MB for Python and all its requests, and a reply is copied on its way out.
_MAX_HELD_BYTES = 12 * 1024 * 1024
_REPLIES_BYTES = 32 * 1024 * 1024
_ABANDONED_SECONDS = 120
_STALL_SECONDS = 5
"""For calls to the origin that are not for speech."""
CALLS_A_MINUTE = 60


def log_failure(error: Exception) -> None:
    """An exception's message may quote a request, so only its type and its frames are shown."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("A request failed unexpectedly.\n%s%s", frames, type(error).__name__)


class RemoteGateway:
    """Always needs keys: it faces the internet."""

    def __init__(
        self, settings: Settings, platform: Platform, rungs: Collection[int], clock: Callable[[], float]
    ) -> None:
        self._platform = platform = LimitedPlatform(platform)
        self._origin_url = settings.origin_url
        stored = S3Reader(settings.bucket, platform, clock, _MAX_HELD_BYTES).read
        reports = OriginClient(partial(self._send, stall_seconds=_STALL_SECONDS), settings.secret, clock)
        counts = Counts(reports, platform.later, clock, settings.report_seconds)
        cache = CdnCache(platform)
        ports = Ports(
            cache=cache,
            open_cached=cache.open,
            origin=KeylessCalls(self._send, clock).send,
            state=StateFollower(stored, platform.later, clock).current,
            stored=stored,
            allow=PlatformRateLimiter(rungs, platform.limit, clock).allow,
            count=counts.count if settings.report_seconds else lambda *_: None,
            memory=MemoryBudget(_REPLIES_BYTES, _ABANDONED_SECONDS),
            clock=clock,
            max_held_bytes=_MAX_HELD_BYTES,
            origin_socket=self._connect,
            count_play=counts.plays.count if settings.report_seconds else lambda *_: None,
        )
        self._edge = Edge(ports, AccessKeys(settings.secret), settings.secret)

    async def answer(self, request: Request, arriving: Arriving | None = None) -> Response | Serve:
        """Like `handle`, but a WebSocket's handshake may be accepted."""
        if request.method != "GET" or request.headers.get("upgrade", "").lower() != "websocket":
            return await self.handle(request, arriving)
        limit_connections()
        try:
            return await self._edge.open_socket(request)
        except Refusal as refusal:
            return refused(request.path, refusal)

    async def handle(self, request: Request, arriving: Arriving | None = None) -> Response:
        try:
            return await self._edge.handle(request, arriving)
        except Exception as error:
            log_failure(error)
            return refused(request.path, Refusal(Cause.INTERNAL_ERROR, "Sayonce failed unexpectedly."))

    async def _connect(self, request: Request) -> Socket:
        try:
            return await self._platform.connect(self._origin_url + request.path, request.headers)
        except Unreachable as error:
            log.warning("The origin's socket cannot be reached: %s", error)
            raise Refusal(Cause.UNAVAILABLE, "The origin is not answering.", retry_after=5) from None

    async def _send(self, request: Request, stall_seconds: float | None = None) -> Response:
        url = self._origin_url + request.path
        try:
            if request.upload:
                response = await self._platform.upload(url, request.headers, request.upload)
            else:
                response = await self._platform.fetch(
                    request.method, url, request.headers, request.body, stall_seconds
                )
        except Unreachable as error:
            log.warning("The origin cannot be reached: %s", error)
            raise Refusal(Cause.UNAVAILABLE, "The origin is not answering.", retry_after=5) from None
        body = Chunks(partial(_next_from_origin, response.chunks()))
        return Response(response.status, response.headers, body, response.close)


async def _next_from_origin(chunks: AsyncIterator[bytes]) -> bytes | None:
    try:
        return await anext(chunks, None)
    except Unreachable:
        raise Refusal(Cause.UNAVAILABLE, "The origin's reply was cut off.", retry_after=1) from None


class KeylessCalls:
    """Keeps strangers from flooding the origin through the routes that need no key.

    Each path goes there only so often, and gets its last answer in between. Paths that the origin has never
    served share one allowance, so inventing names gains nothing.
    """

    def __init__(
        self, send: Callable[[Request, float | None], Awaitable[Response]], clock: Callable[[], float]
    ) -> None:
        self._send = send
        self._buckets = TokenBuckets(clock)
        self._last: dict[str, tuple[dict[str, str], bytes] | None] = {"/readyz": None}

    async def send(self, request: Request) -> Response:
        path = request.path
        if path != "/readyz" and not console.PATH.fullmatch(path):
            return await self._send(request, None)
        if self._buckets.take(path if path in self._last else "", CALLS_A_MINUTE):
            return await self._ask(request)
        if last := self._last.get(path):
            return Response(200, *last)
        raise Refusal(Cause.UNAVAILABLE, "The origin is not ready, or was asked too often.", retry_after=1)

    async def _ask(self, request: Request) -> Response:
        answer = None
        try:
            response = await self._send(request, _STALL_SECONDS)
            body = await response.read()
            answer = (response.headers, body) if response.status == 200 else None
            return Response(response.status, response.headers, body)
        finally:
            if answer or request.path in self._last:
                self._last[request.path] = answer
