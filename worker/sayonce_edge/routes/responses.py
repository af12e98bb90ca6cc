"""Turning speech, or a refusal, into the HTTP response that a dialect's client expects."""

import re
from collections.abc import AsyncIterator
from dataclasses import replace

from sayonce_edge.dialects import VARY, client_of, owner_of
from sayonce_edge.dialects.dialect import Dialect
from sayonce_edge.errors import BrokenStream, Cause, Refusal
from sayonce_edge.http.messages import Request, Response, json_response
from sayonce_edge.model.rendition import Rendition, Reply
from sayonce_edge.pipeline.ports import UnreadRendition
from sayonce_edge.timings import Piece

_RANGE = re.compile(r"bytes=[ \t]*([0-9]*)-([0-9]*)[ \t]*", re.IGNORECASE)
_TAG = re.compile(r'(W/)?("[^"]*")')
_MAX_DIGITS = 18
_NEVER_REUSE = "no-store, max-age=0"
"""FreeSWITCH and Asterisk ignore `no-store`. With no `max-age`, FreeSWITCH replays its copy for a day."""


def delivered(request: Request, content_type: str, reply: Reply) -> Response:
    headers = {"content-type": content_type, **reply.outcome.headers()}
    if isinstance(reply.audio, UnreadRendition):
        return _all_of(request, reply.audio, headers)
    if not isinstance(reply.audio, Rendition):
        return Response(200, headers, streamed(reply.audio), reply.close)
    if request.method == "POST":
        return Response(200, headers, reply.audio.audio, reply.close)
    return replace(as_file(request, reply.audio, headers), close=reply.close)


def _all_of(request: Request, audio: UnreadRendition, headers: dict[str, str]) -> Response:
    """The only range that gets here is `bytes=0-`, with which a browser asks for all."""
    if request.method == "POST":
        return Response(200, headers, audio)
    headers = _file_headers(headers, audio.tag)
    if "range" not in request.headers:
        return Response(200, headers, audio)
    return Response(206, headers | {"content-range": f"bytes 0-{audio.size - 1}/{audio.size}"}, audio)


async def streamed(chunks: AsyncIterator[Piece]) -> AsyncIterator[bytes]:
    """The status has gone by now, so a refusal can only break the stream."""
    try:
        async for chunk in chunks:
            if chunk and isinstance(chunk, bytes):
                yield chunk
    except Refusal as refusal:
        raise BrokenStream(refusal.cause) from None


def as_file(request: Request, rendition: Rendition, headers: dict[str, str]) -> Response:
    """Audio for a player, with validators and ranges as in RFC 9110 §13 and §14."""
    headers = _file_headers(headers, rendition.tag)
    audio, etag = rendition.audio, headers["etag"]
    must_match, must_differ = request.headers.get("if-match"), request.headers.get("if-none-match")
    if must_match is not None and not _matches(must_match, etag, weakly=False):
        return Response(412, {"etag": etag}, b"")
    if must_differ is not None and _matches(must_differ, etag, weakly=True):
        del headers["content-type"]
        return Response(304, headers, b"")
    span = _span(request, etag, len(audio))
    if span is None:
        return Response(200, headers, audio)
    if not span:
        return Response(416, {"content-range": f"bytes */{len(audio)}", "etag": etag}, b"")
    headers["content-range"] = f"bytes {span.start}-{span.stop - 1}/{len(audio)}"
    return Response(206, headers, audio[span.start : span.stop])


def _file_headers(headers: dict[str, str], tag: str) -> dict[str, str]:
    headers = {**headers, "etag": f'"{tag}"', "accept-ranges": "bytes", "vary": VARY}
    if headers["cache-control"] == "no-store":
        headers["cache-control"] = _NEVER_REUSE
    return headers


def _matches(field: str, etag: str, *, weakly: bool) -> bool:
    return field.strip() == "*" or any(
        tag == etag and (weakly or not weak) for weak, tag in _TAG.findall(field)
    )


def _span(request: Request, etag: str, size: int) -> range | None:
    """`None` for the whole. That is also the answer to several ranges at once, as §14.2 allows."""
    asked = _RANGE.fullmatch(request.headers.get("range", ""))
    if not asked or request.method != "GET" or request.headers.get("if-range", etag).strip() != etag:
        return None
    first, last = map(_position, asked.groups())
    if first is None:
        return None if last is None else range(max(size - last, 0), size)
    if last is not None and last < first:
        return None
    return range(first, size if last is None else min(last + 1, size))


def _position(digits: str) -> int | None:
    return int(digits.lstrip("0")[:_MAX_DIGITS] or 0) if digits else None


def refused(path: str, refusal: Refusal, client: Dialect | None = None) -> Response:
    dialect = client or owner_of(path)
    response = json_response(dialect.error(refusal), dialect.status(refusal))
    if refusal.retry_after is not None:
        response.headers["retry-after"] = str(refusal.retry_after)
    if refusal.cause is Cause.UNAUTHORIZED:
        response.headers["www-authenticate"] = "Bearer"
    return response


def refused_request(request: Request, refusal: Refusal) -> Response:
    """Like `refused`, for a dialect that goes by more of the request than its path."""
    dialect = client_of(request) or owner_of(request.path)
    response = refused(request.path, refusal, dialect)
    if (text := dialect.error_text(request, refusal)) is None:
        return response
    headers = response.headers | {"content-type": "text/plain; charset=utf-8"}
    return replace(response, headers=headers, body=text.encode())


def wrong_method(path: str, allowed: str) -> Response:
    response = refused(path, Refusal(Cause.METHOD_NOT_ALLOWED, f"This route takes {allowed}."))
    response.headers["allow"] = allowed
    return response
