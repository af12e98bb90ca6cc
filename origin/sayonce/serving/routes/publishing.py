"""The admin routes behind `warm` and `export`."""

import asyncio
import re
from dataclasses import asdict
from typing import Any

from fastapi import APIRouter
from fastapi.responses import JSONResponse, Response

from sayonce.cache.clip_spec import voice_tag
from sayonce.catalogue import MAX_ROWS, Row
from sayonce.origin import Origin
from sayonce.publishing import listing, pruning
from sayonce.publishing.row_plan import WarmOptions
from sayonce.publishing.row_voices import request_for
from sayonce.publishing.warming import Warmer
from sayonce.serving.routes.admin import strings
from sayonce.serving.routes.signed import Admin
from sayonce_edge.errors import Refusal
from sayonce_edge.http.fields import Fields, invalid
from sayonce_edge.keys.splits import arms_of
from sayonce_edge.model.formats import DEFAULT_FORMAT, format_named

_NAME = re.compile("[0-9a-f]{32}")
_PAGE_ROWS = 100


def routes(origin: Origin) -> APIRouter:
    router = APIRouter(prefix="/v1/admin")
    warmer = Warmer(origin)

    @router.post("/warm")
    async def warm(call: Admin) -> Response:
        rows = await asyncio.to_thread(lambda: [_row(each) for each in call.body.items("rows") or ()])
        options = await asyncio.to_thread(_options, call.body)
        dry_run, afresh = bool(call.body.flag("dry_run")), bool(call.body.flag("retake"))
        batch = await warmer.warm(rows, options, call.access, dry_run=dry_run, afresh=afresh)
        return await asyncio.to_thread(lambda: JSONResponse(asdict(batch)))

    @router.post("/cast")
    async def cast(call: Admin) -> Any:
        """Who would speak a row with this voice and language."""
        pattern, voices = _options(call.body).pattern, origin.state.current.voices
        voice, language = call.body.name("voice"), call.body.language("language")
        try:
            resolved = voices.resolve(request_for(pattern, voice, language, voices))
        except Refusal as refusal:
            return {"problem": refusal.message}
        named = voice or pattern.params.voice
        speaker = resolved.profile or resolved.params.voice
        is_replaced = named and speaker != (voices.profile_named(named) or named)
        return {"voice": speaker, "tag": voice_tag(resolved), "instead_of": named if is_replaced else None}

    @router.post("/arms")
    async def arms(call: Admin) -> Any:
        """The profiles that share the sessions of a row's voice, if it is split."""
        pattern, voices = _options(call.body).pattern, origin.state.current.voices
        try:
            speech = request_for(pattern, call.body.name("voice"), call.body.language("language"), voices)
            return [
                arm.profile for arm in arms_of(speech.params.voice or voices.unnamed_voice(speech), voices)
            ]
        except Refusal:
            return []  # The row is refused when it is sent.

    @router.post("/release")
    async def release(call: Admin) -> Any:
        tenant, tags = call.access.tenant, strings(call.body, "sweep")
        removed = await pruning.sweep(origin, tenant, tags) if tags else 0
        await origin.editions.rebuild(tenant)
        return {"removed": removed}

    @router.post("/unpublish")
    async def unpublish(call: Admin) -> Any:
        names = [_entry_name("names", each) for each in strings(call.body, "names")]
        await pruning.unpublish(origin.store, call.access.tenant, names)
        return {}

    @router.api_route("/published", methods=["GET", "POST"])
    async def published(call: Admin) -> Response:
        after, limit = call.body.text("after"), call.body.integer("limit", 1, listing.MAX_PAGE_ROWS)
        tenant, verdicts = call.access.tenant, bool(call.body.flag("verdicts"))
        page = await listing.page(origin, tenant, after or "", limit or _PAGE_ROWS, verdicts=verdicts)
        return JSONResponse(page)

    @router.post("/published-audio")
    async def published_audio(call: Admin) -> Response:
        name, part = _entry_name("name", call.body.text("name")), call.body.integer("part", 0, MAX_ROWS)
        audio_format = format_named(call.body.name("format") or DEFAULT_FORMAT.name)
        audio = await listing.audio(origin, call.access.tenant, name, part, audio_format)
        return Response(audio, media_type=audio_format.content_type)

    return router


def _entry_name(field: str, name: str | None) -> str:
    if name is None or not _NAME.fullmatch(name):
        raise invalid(field, "as /v1/admin/published gives it")
    return name


def _row(given: Any) -> Row:
    fields = Fields(given if isinstance(given, dict) else {}, "rows.")
    name, text, values = fields.name("id"), fields.text("text"), fields.object("values")
    if name is None or text is None:
        raise invalid("rows", "a list of objects with `id` and `text`")
    listed = {slot: tuple(strings(values, slot)) for slot in list(values.rest)}
    return Row(0, name, text, fields.name("voice"), listed, fields.language("language"), fields.name("arm"))


def _options(body: Fields) -> WarmOptions:
    return WarmOptions.of(body.object("like").rest, strings(body, "formats"), bool(body.flag("pieces")))
