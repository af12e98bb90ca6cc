"""The routes behind the commands. Each acts for the tenant of the admin key that called it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends
from fastapi import Request as Incoming
from fastapi.responses import Response

from sayonce.admin import purges
from sayonce.admin.explanation import explain
from sayonce.origin import Origin
from sayonce.serving.routes.signed import SignedRequests
from sayonce_edge.auth.access import Access, KeyRole
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import Fields, invalid, json_object
from sayonce_edge.http.messages import json_bytes
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams

# The largest batch that `sayonce warm` sends holds about 66,000 one-letter values.
_MAX_VALUES = 80_000


@dataclass(frozen=True, slots=True)
class AdminCall:
    access: Access
    body: Fields


def admin_calls(signed: SignedRequests) -> Callable[[Incoming], Awaitable[AdminCall]]:
    """The dependency that every admin route takes."""

    async def admin_call(request: Incoming) -> AdminCall:
        access, body = await signed.read(request.scope, request.receive)
        if access.role is not KeyRole.ADMIN:
            raise Refusal(Cause.FORBIDDEN, "This route needs an admin key.")
        return AdminCall(access, Fields(await asyncio.to_thread(json_object, body or b"{}", _MAX_VALUES)))

    return admin_call


def routes(origin: Origin, signed: SignedRequests) -> APIRouter:
    router = APIRouter(prefix="/v1/admin")
    admin_call = admin_calls(signed)

    @router.get("/stats")
    async def stats(call: Annotated[AdminCall, Depends(admin_call)]) -> Any:
        return origin.stats.of(call.access.tenant)

    @router.post("/explain")
    async def explanations(call: Annotated[AdminCall, Depends(admin_call)]) -> Response:
        params = VoiceParams(call.body.name("voice") or "", language=call.body.language("language"))
        texts = call.body.items("texts") or []
        if not all(isinstance(text, str) for text in texts):
            raise invalid("texts", "a list of strings")
        # One at a time: encoding the whole list is one call, which no other thread can interrupt.
        encoded = []
        for text in texts:
            explanation = await explain(origin, SpeechRequest("native", text, params), call.access)
            encoded.append(await asyncio.to_thread(json_bytes, explanation))
        return Response(b"[%b]" % b",".join(encoded), media_type="application/json")

    @router.post("/purge")
    async def purge(call: Annotated[AdminCall, Depends(admin_call)]) -> Any:
        return await purges.purge(origin, call.access.tenant, call.body)

    @router.post("/forget")
    async def forget(call: Annotated[AdminCall, Depends(admin_call)]) -> Any:
        subject = call.body.name("subject")
        if subject is None:
            raise invalid("subject", "given")
        return await purges.forget(origin, call.access.tenant, subject)

    return router
