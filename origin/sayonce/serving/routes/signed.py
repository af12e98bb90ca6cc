"""Reading a request that an edge has signed."""

from collections.abc import Callable

from starlette.types import Receive, Scope

from sayonce.serving.asgi import read_request
from sayonce_edge.auth.access import Access
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.messages import MAX_BODY_BYTES
from sayonce_edge.pipeline.origin_protocol import EdgeSignatures

# The edge writes a request out again, and control characters or a query string can make it longer.
_MAX_BYTES = 4 * MAX_BODY_BYTES


class SignedRequests:
    def __init__(self, secret: str, clock: Callable[[], float]) -> None:
        self._signatures = EdgeSignatures(secret)
        self._clock = clock

    async def read(self, scope: Scope, receive: Receive) -> tuple[Access, bytes]:
        request = await read_request(scope, receive, _MAX_BYTES)
        if request is None or len(request.body) > _MAX_BYTES:
            raise Refusal(Cause.BODY_TOO_LARGE, "The body is too large, or never arrived.")
        return self._signatures.caller(request, self._clock()), request.body
