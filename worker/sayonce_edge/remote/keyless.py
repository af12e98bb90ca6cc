"""Keeping strangers from flooding the origin through the routes that need no key."""

from collections.abc import Awaitable, Callable

from sayonce_edge.auth.rate_limit import TokenBuckets
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.messages import Request, Response
from sayonce_edge.routes import console

CALLS_A_MINUTE = 60
_PATIENCE_SECONDS = 5


class KeylessCalls:
    """Each path goes to the origin only so often, and gets its last answer in between.

    Paths that the origin has never served share one allowance, so inventing names gains nothing.
    """

    def __init__(
        self, send: Callable[[Request, float | None], Awaitable[Response]], clock: Callable[[], float]
    ) -> None:
        self._send = send
        self._allow = TokenBuckets(clock).allow
        self._last: dict[str, tuple[dict[str, str], bytes] | None] = {"/readyz": None}

    async def send(self, request: Request) -> Response:
        path = request.path
        if path != "/readyz" and not console.PATH.fullmatch(path):
            return await self._send(request, None)
        if await self._allow(path if path in self._last else "", CALLS_A_MINUTE):
            return await self._ask(request)
        if last := self._last.get(path):
            return Response(200, *last)
        raise Refusal(Cause.UNAVAILABLE, "The origin is not ready, or was asked too often.", retry_after=1)

    async def _ask(self, request: Request) -> Response:
        answer = None
        try:
            response = await self._send(request, _PATIENCE_SECONDS)
            body = await response.read()
            answer = (response.headers, body) if response.status == 200 else None
            return Response(response.status, response.headers, body)
        finally:
            if answer or request.path in self._last:
                self._last[request.path] = answer
