"""The routes behind the commands. Each acts for the tenant of the admin key that called it."""

import asyncio
from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response

from sayonce.admin import purges
from sayonce.admin.explanation import explain
from sayonce.origin import Origin
from sayonce.serving.routes.signed import Admin
from sayonce_edge.http.fields import Fields, invalid
from sayonce_edge.http.messages import json_bytes
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams


def strings(fields: Fields, name: str) -> list[str]:
    items = fields.items(name) or []
    if not all(isinstance(item, str) for item in items):
        raise invalid(name, "a list of strings")
    return items


def routes(origin: Origin) -> APIRouter:
    router = APIRouter(prefix="/v1/admin")

    @router.get("/stats")
    async def stats(call: Admin) -> Any:
        return origin.stats.of(call.access.tenant)

    @router.post("/explain")
    async def explanations(call: Admin) -> Response:
        params = VoiceParams(call.body.name("voice") or "", language=call.body.language("language"))
        # One at a time: encoding the whole list is one call, which no other thread can interrupt.
        encoded = []
        for text in strings(call.body, "texts"):
            explanation = await explain(origin, SpeechRequest("native", text, params), call.access)
            encoded.append(await asyncio.to_thread(json_bytes, explanation))
        return Response(b"[%b]" % b",".join(encoded), media_type="application/json")

    @router.post("/purge")
    async def purge(call: Admin) -> Any:
        return await purges.purge(origin, call.access.tenant, call.body)

    @router.post("/forget")
    async def forget(call: Admin) -> Any:
        subject = call.body.name("subject")
        if subject is None:
            raise invalid("subject", "given")
        return await purges.forget(origin, call.access.tenant, subject)

    return router
