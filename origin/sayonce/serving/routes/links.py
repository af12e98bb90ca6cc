"""The audio behind links: rendered once, and held in the private pool until the link expires."""

import json
import math
import secrets
from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response

from sayonce.origin import Origin
from sayonce.replies.job import Job
from sayonce.serving.routes.signed import Signed
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.model.memory_budget import Reservation
from sayonce_edge.model.outcome import Outcome
from sayonce_edge.model.records import Address, Pool, Record
from sayonce_edge.model.rendition import MAX_GATHERED_BYTES, Rendition, expected_bytes, too_long, whole
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.pipeline.origin_protocol import LINKS_PATH


def _address(tenant: str, link_id: str) -> Address:
    return Address(Pool.PRIVATE, tenant, "links", link_id)


async def _spoken(origin: Origin, job: Job, memory: Reservation) -> tuple[Rendition, Outcome]:
    speech = job.speech
    if (size := expected_bytes(speech.text, job.resolved.params, speech.format, MAX_GATHERED_BYTES)) is None:
        raise too_long(MAX_GATHERED_BYTES)
    memory.require(size)
    reply = await origin.replies.reply(job)
    try:
        return await whole(reply.pieces(), speech.format, MAX_GATHERED_BYTES, memory), reply.outcome
    finally:
        await reply.close()


def routes(origin: Origin) -> APIRouter:
    router = APIRouter()

    @router.post(LINKS_PATH)
    async def make(call: Signed) -> Any:
        access, wanted = call.access, json.loads(call.body)
        memory = origin.reply_memory.reserve()
        try:
            job = await origin.replies.plan(SpeechRequest.from_json(wanted["speech"]), access)
            rendition, outcome = await _spoken(origin, job, memory)
            link_id, now = secrets.token_hex(16), origin.clock()
            record = Record(job.labels(), rendition.audio, now, math.ceil(now + wanted["seconds"]))
            if not await origin.tiers.put(_address(access.tenant, link_id), record, job.generation):
                raise Refusal(
                    Cause.UNAVAILABLE, "A purge is under way, so nothing can be held.", retry_after=1
                )
        except Refusal as refusal:
            origin.stats.failed(access.tenant, refusal.cause)
            raise
        finally:
            memory.release()
        return {"id": link_id, "expires": record.expires, "headers": outcome.headers()}

    @router.get(LINKS_PATH + "/{link_id}")
    async def read(call: Signed, link_id: str) -> Response:
        record = await origin.store.get(_address(call.access.tenant, link_id))
        if record is None or (record.expires or 0) <= origin.clock():
            raise Refusal(Cause.NOT_FOUND, "This link's audio has been removed.")
        return Response(record.body, media_type="application/octet-stream")

    return router
