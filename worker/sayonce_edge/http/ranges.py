"""Serving a file's worth of audio to a player: validators and ranges, as in RFC 9110 §13 and §14."""

import re

from sayonce_edge.http.messages import Request, Response
from sayonce_edge.model.rendition import Rendition

_RANGE = re.compile(r"bytes=[ \t]*([0-9]*)-([0-9]*)[ \t]*", re.IGNORECASE)
_TAG = re.compile(r'(W/)?("[^"]*")')
_MAX_DIGITS = 18
_NEVER_REUSE = "no-store, max-age=0"
"""FreeSWITCH and Asterisk ignore `no-store`. With no `max-age`, FreeSWITCH replays its copy for a day."""


def served(request: Request, rendition: Rendition, headers: dict[str, str], vary: str) -> Response:
    audio, etag = rendition.audio, f'"{rendition.tag}"'
    headers = {**headers, "etag": etag, "accept-ranges": "bytes", "vary": vary}
    if headers["cache-control"] == "no-store":
        headers["cache-control"] = _NEVER_REUSE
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
