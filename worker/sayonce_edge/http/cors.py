"""Which web pages may use a key, and what they may read of the reply."""

import re
from collections.abc import Collection, Mapping

from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.messages import Request, Response

WEB_ORIGIN = re.compile(r"https?://(?:[a-z0-9._-]+|\[[0-9a-f:]+\])(?::[0-9]{1,5})?")
_HEADER_NAMES = re.compile(r"[A-Za-z0-9_, -]{0,2000}")
_READABLE = (
    "cache-status, server-timing, sayonce-characters, sayonce-clips, sayonce-fallback, sayonce-arm, "
    "sayonce-ignored, "
    "request-id, x-character-count, character-cost, retry-after, etag, content-range, accept-ranges"
)


def check_page(headers: Mapping[str, str], origins: Collection[str]) -> None:
    """This binds browsers only: a program can claim any origin. `<audio>` sends a referrer and no origin."""
    page = headers.get("origin") or headers.get("referer")
    if page is None and headers.get("sec-fetch-site") not in ("cross-site", "same-site"):
        return
    origin = WEB_ORIGIN.match((page or "").lower())
    if not (page and origin and origin[0] in origins and page[origin.end() :][:1] in ("", "/")):
        raise Refusal(Cause.FORBIDDEN, "This key may not be used from this web page.")


def preflight(request: Request) -> Response:
    """A preflight carries no key, so the page is checked on the request that follows."""
    asked = request.headers.get("access-control-request-headers", "")
    headers = {
        "access-control-allow-methods": "GET, HEAD, POST",
        "access-control-allow-headers": asked if _HEADER_NAMES.fullmatch(asked) else "",
        "access-control-max-age": "7200",
    }
    return Response(204, headers, b"")


def share_with_page(request: Request, response: Response) -> None:
    origin = request.headers.get("origin")
    if origin and WEB_ORIGIN.fullmatch(origin):
        response.headers["access-control-allow-origin"] = origin
        response.headers["access-control-expose-headers"] = _READABLE
        response.headers["timing-allow-origin"] = origin
    if request.method != "POST":
        response.headers.setdefault("vary", "origin")
