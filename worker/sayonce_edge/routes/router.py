"""Who is calling the edge, and for which route. Requests for speech go on to `pipeline.lookup`."""

import json
import math
import re
from dataclasses import replace

from sayonce_edge.auth.access import Access, Guard, KeyRole
from sayonce_edge.auth.permissions import with_headers
from sayonce_edge.dialects import DIALECTS, KEY_HEADERS, listing_for, native
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http import cors
from sayonce_edge.http.fields import Fields, json_object
from sayonce_edge.http.messages import (
    MAX_BODY_BYTES,
    Arriving,
    Request,
    Response,
    TooLarge,
    json_bytes,
    json_response,
)
from sayonce_edge.http.url_names import with_names_as_headers
from sayonce_edge.http.websocket import Serve
from sayonce_edge.model.formats import format_named
from sayonce_edge.model.rendition import Rendition, Reply, too_long
from sayonce_edge.model.request import Shape
from sayonce_edge.pipeline.lookup import Lookup, counts_as_play
from sayonce_edge.pipeline.origin_protocol import DOCUMENTS_PATH, LINKS_PATH, EdgeSignatures, OriginClient
from sayonce_edge.pipeline.ports import Ports
from sayonce_edge.pipeline.repeats import HitInfo
from sayonce_edge.routes import console, transcription, uploads
from sayonce_edge.routes.responses import as_file, delivered, refused_request, wrong_method
from sayonce_edge.routes.urls import (
    DEFAULT_LINK_SECONDS,
    LINK_URL,
    MAX_LINK_SECONDS,
    SPEECH_URL,
    LinkSigner,
    SignedLink,
    speech_in_url,
)
from sayonce_edge.sockets.caller import Services
from sayonce_edge.sockets.handshake import handshake
from sayonce_edge.state.edge_state import EdgeState

_ADMIN_PATH = re.compile(r"/v1/admin/[a-z-]+")
_READING = ("GET", "HEAD")

DECIDING_HEADERS = (
    *("authorization", *KEY_HEADERS, "host", "origin", "referer", "sec-fetch-site"),
    *("sayonce-store", *(name for dialect in DIALECTS.values() for name in dialect.headers)),
    *("range", "if-range", "if-match", "if-none-match"),
)
"""The headers whose values may change the reply to a repeat. A host that keeps replies goes by these."""
NAMING_HEADERS = ("sayonce-session", "sayonce-subject")
"""Of these it matters only whether they are given and valid, unless the voice is split."""


def _is_for_pages(access: Access | None, response: Response) -> bool:
    """Only a public key belongs in a page, so no other works there. A page that is barred reads nothing."""
    if access is None:
        return response.status != 403
    return access.role is KeyRole.PUBLIC or not access.id


def repeated(request: Request, access: Access, content_type: str, hit: Reply) -> Response:
    """What `Edge.handle` answers to a request that `Edge.recognise` knows, less its `Server-Timing`."""
    response = delivered(request, content_type, hit)
    if _is_for_pages(access, response):
        cors.share_with_page(request, response)
    return response


def with_total_time(steps: str | None, seconds: float) -> str:
    """The value of `Server-Timing`."""
    total = f"sayonce;dur={seconds * 1000:.1f}"
    return f"{steps}, {total}" if steps else total


def _described(request: Request, state: EdgeState, access: Access) -> Response:
    """Answers a question about the caller's key, or about the voices."""
    if request.method in _READING:
        if request.path == console.WHOAMI_PATH:
            return console.whoami(access)
        if (listed := listing_for(request, state.voices.listed())) is not None:
            return json_response(listed)
    raise Refusal(Cause.NOT_FOUND, "Sayonce has no such route. It passes only speech to a provider.")


class Edge:
    def __init__(self, ports: Ports, guard: Guard, secret: str) -> None:
        self._ports = ports
        self._guard = guard
        self._origin = OriginClient(ports.origin, secret, ports.clock)
        self._lookup = Lookup(ports, self._origin)
        self._for_sockets = Services(ports, guard, self._lookup, EdgeSignatures(secret))
        self._links = LinkSigner(secret)
        self._transcriptions = transcription.Transcriptions(self._for_sockets, self._origin, self._limit)

    async def handle(self, request: Request, arriving: Arriving | None = None) -> Response:
        """The host leaves out the body of a reply to HEAD.

        With `arriving` in place of the request's body, the key and its rate are checked meanwhile.
        """
        started = self._ports.clock()
        access = None
        try:
            request = with_names_as_headers(request)
            if request.path == "/healthz":
                return json_response({"alive": True})
            state = await self._ports.state()
            response = await self._keyless(request, state)
            if response is None:
                access = self._guard(request, state, self._ports.clock())
                await self._limit(access)
                if arriving:
                    request = request.with_body(await arriving())
                    # A slow body must not carry a request past a purge or a revocation.
                    state = await self._ports.state()
                    access = self._guard(request, state, self._ports.clock())
                if len(request.body) > MAX_BODY_BYTES:
                    raise Refusal(Cause.BODY_TOO_LARGE, f"The body is over {MAX_BODY_BYTES // 1024} KiB.")
                response = await self._route(request, state, access)
        except Refusal as refusal:
            response = refused_request(request, refusal)
        if _is_for_pages(access, response):
            cors.share_with_page(request, response)
        steps = response.headers.get("server-timing")
        response.headers["server-timing"] = with_total_time(steps, self._ports.clock() - started)
        return response

    def may_recognise(self, body: bytes) -> bool:
        return self._lookup.may_recognise(body)

    def recognise(self, request: Request, state: EdgeState) -> tuple[Access, HitInfo, list[str]] | None:
        """The steps of `handle` that decide a repeat, for a host that reads its cache without waiting.

        The host counts the rate and the play. `None` leaves the request to `handle`.
        """
        if not counts_as_play(request):
            return None
        try:
            request = with_names_as_headers(request)
            access = self._guard(request, state, self._ports.clock())
        except Refusal:
            return None
        known = self._lookup.recognise(request, state, access)
        return known and (access, *known)

    async def open_socket(self, request: Request) -> Serve:
        """For a WebSocket's handshake. Raises a `Refusal` to turn it down."""
        request = with_names_as_headers(request)
        if transcription.SOCKET_PATH.fullmatch(request.path):
            return await self._transcriptions.handshake(request)
        return await handshake(self._for_sockets, request)

    async def _keyless(self, request: Request, state: EdgeState) -> Response | None:
        if request.path == "/readyz":
            answer = await self._ports.origin(Request("GET", request.path))
            await answer.close()
            return json_response({"ready": answer.status == 200}, 200 if answer.status == 200 else 503)
        if route := LINK_URL.fullmatch(request.path):
            if request.method in _READING:
                return await self._play_link(request, self._links.verified(route, state, self._ports.clock()))
            if request.method != "OPTIONS":
                return wrong_method(request.path, "GET, HEAD")
        is_console = request.method in _READING and console.PATH.fullmatch(request.path)
        if not (is_console or request.method == "OPTIONS"):
            return None
        try:
            self._guard(request, state, self._ports.clock())
        except Refusal as refusal:
            if refusal.cause is not Cause.UNAUTHORIZED:
                raise
        return await console.file(self._origin, request.path) if is_console else cors.preflight(request)

    async def _limit(self, access: Access) -> None:
        if access.rate and not await self._ports.allow(access.id, access.rate):
            message = f"This key may make {access.rate} requests a minute."
            raise Refusal(Cause.RATE_LIMITED, message, retry_after=math.ceil(60 / access.rate))

    async def _route(self, request: Request, state: EdgeState, access: Access) -> Response:
        if repeat := await self._lookup.repeat(request, state, access):
            return delivered(request, *repeat)
        path, is_post = request.path, request.method == "POST"
        for dialect in DIALECTS.values():
            if route := dialect.route.fullmatch(path):
                if not is_post:
                    return wrong_method(path, "POST")
                speech = with_headers(dialect.parse(request, route), request.headers)
                keyed = await self._lookup.key(speech, state, access)
                reply = await self._lookup.speak(keyed, request, is_whole=dialect.replies_whole)
                if speech.shape is not Shape.AUDIO:
                    reply.audio = dialect.wrap(speech, reply.pieces())
                return delivered(request, speech.content_type, reply)
        if route := SPEECH_URL.fullmatch(path):
            if request.method not in _READING:
                return wrong_method(path, "GET, HEAD")
            speech = with_headers(speech_in_url(route["ending"], request.query), request.headers)
            # Players need the length and ranges, so even a miss waits for its end.
            keyed = await self._lookup.key(speech, state, access)
            reply = await self._lookup.speak(keyed, request, is_whole=True)
            return delivered(request, speech.content_type, reply)
        if path in uploads.AUDIO_PATHS:
            return await self._transcriptions.upload(request, access)
        if path == "/v1/links":
            return await self._make_link(request, state, access) if is_post else wrong_method(path, "POST")
        if path == "/metrics" or _ADMIN_PATH.fullmatch(path):
            return await self._administer(request, access)
        return _described(request, state, access)

    async def _make_link(self, request: Request, state: EdgeState, access: Access) -> Response:
        if access.role is KeyRole.PUBLIC:
            raise Refusal(Cause.FORBIDDEN, "A public key may not make links.")
        body = Fields(json_object(request.body))
        seconds = body.integer("expires_in", 1, MAX_LINK_SECONDS) or DEFAULT_LINK_SECONDS
        body.flag("timestamps")
        speech = with_headers(native.speech_from(body), request.headers)
        keyed = await self._lookup.key(speech, state, access)
        await self._lookup.check_miss(keyed)
        wanted = json_bytes({"speech": keyed.speech.to_json(), "seconds": seconds})
        made = await self._origin.ask("POST", LINKS_PATH, wanted, access)
        held = json.loads(await made.read())
        path = self._links.path(
            SignedLink(access.tenant, held["id"], held["expires"], speech.format.name, access.id)
        )
        response = json_response({"url": request.base_url + path, "path": path, "expires": held["expires"]})
        response.headers |= {
            name: value for name, value in held["headers"].items() if name != "cache-control"
        }
        return response

    async def _play_link(self, request: Request, link: SignedLink) -> Response:
        """A link may hold personal speech, so no cache keeps it."""
        held = await self._origin.ask(
            "GET", f"{LINKS_PATH}/{link.id}", b"", Access(link.tenant, KeyRole.SERVER)
        )
        headers = {"content-type": format_named(link.format).content_type, "cache-control": "no-store"}
        try:
            rendition = Rendition(await held.read(self._ports.max_held_bytes))
        except TooLarge:
            raise too_long(self._ports.max_held_bytes) from None
        response = as_file(request, rendition, headers | {"cache-status": "sayonce; hit; detail=store"})
        memory = self._ports.memory.reserve(len(rendition.audio))

        async def release() -> None:
            memory.release()

        return replace(response, close=release)

    async def _administer(self, request: Request, access: Access) -> Response:
        if access.role is not KeyRole.ADMIN:
            raise Refusal(Cause.FORBIDDEN, "This route needs an admin key.")
        if request.method not in (*_READING, "POST"):
            return wrong_method(request.path, "GET, HEAD, POST")
        if request.method == "POST" and request.path == uploads.DOCUMENT_PATH:
            return await uploads.passed_on(self._origin, DOCUMENTS_PATH, request, access)
        method = "POST" if request.method == "POST" else "GET"
        answer = await self._origin.ask(
            method, request.path, request.body if method == "POST" else b"", access
        )
        content_type = answer.headers.get("content-type", "application/json")
        return Response(200, {"content-type": content_type, "cache-control": "no-store"}, await answer.read())
