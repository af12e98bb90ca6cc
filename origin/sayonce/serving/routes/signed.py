"""Reading a request that an edge has signed. A route asks for that with a `Signed` or `Admin` parameter."""

import asyncio
from typing import Annotated, NamedTuple

from fastapi import Depends, Request

from sayonce.serving.asgi import read_request
from sayonce_edge.auth.access import Access, KeyRole
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import Fields, json_object
from sayonce_edge.http.messages import MAX_BODY_BYTES

# The edge writes a request out again, and control characters or a query string can make it longer.
_MAX_BYTES = 4 * MAX_BODY_BYTES
# The largest batch that `sayonce warm` sends holds about 66,000 one-letter values.
_MAX_VALUES = 80_000


class SignedCall(NamedTuple):
    access: Access
    body: bytes


class AdminCall(NamedTuple):
    access: Access
    body: Fields


async def signed_call(incoming: Request) -> SignedCall:
    request, state = await read_request(incoming.scope, incoming.receive, _MAX_BYTES), incoming.app.state
    if request is None or len(request.body) > _MAX_BYTES:
        raise Refusal(Cause.BODY_TOO_LARGE, "The body is too large, or never arrived.")
    return SignedCall(state.signatures.caller(request, state.clock()), request.body)


async def _admin_call(incoming: Request) -> AdminCall:
    access, body = await signed_call(incoming)
    if access.role is not KeyRole.ADMIN:
        raise Refusal(Cause.FORBIDDEN, "This route needs an admin key.")
    return AdminCall(access, Fields(await asyncio.to_thread(json_object, body or b"{}", _MAX_VALUES)))


Signed = Annotated[SignedCall, Depends(signed_call)]
Admin = Annotated[AdminCall, Depends(_admin_call)]
