"""Turning speech, or a refusal, into the HTTP response that a dialect's client expects."""

from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from functools import partial

from sayonce_edge.dialects import DIALECTS, VARY, error_for
from sayonce_edge.errors import BrokenStream, Cause, Refusal
from sayonce_edge.http import ranges
from sayonce_edge.http.messages import Request, Response, json_response
from sayonce_edge.model.rendition import Rendition, Reply
from sayonce_edge.model.request import Shape, SpeechRequest
from sayonce_edge.timings import Piece

Wrapper = Callable[[AsyncIterator[Piece]], AsyncIterator[bytes]]


def wrapper(speech: SpeechRequest) -> Wrapper | None:
    """What puts the audio into the dialect's JSON or events, if the request asks for those."""
    return None if speech.shape is Shape.AUDIO else partial(DIALECTS[speech.dialect].wrap, speech)


def delivered(request: Request, content_type: str, reply: Reply, wrap: Wrapper | None = None) -> Response:
    headers = {"content-type": content_type, **reply.outcome.headers()}
    if wrap or not isinstance(reply.audio, Rendition):
        return Response(
            200, headers, _streamed(wrap(reply.pieces()) if wrap else reply.pieces()), reply.close
        )
    if request.method == "POST":
        return Response(200, headers, reply.audio.audio, reply.close)
    return replace(ranges.served(request, reply.audio, headers, VARY), close=reply.close)


async def _streamed(chunks: AsyncIterator[Piece]) -> AsyncIterator[bytes]:
    """The status has gone by now, so a refusal can only break the stream."""
    try:
        async for chunk in chunks:
            if chunk and isinstance(chunk, bytes):
                yield chunk
    except Refusal as refusal:
        raise BrokenStream(refusal.cause) from None


def refused(path: str, refusal: Refusal) -> Response:
    response = json_response(error_for(path, refusal), refusal.status)
    if refusal.retry_after is not None:
        response.headers["retry-after"] = str(refusal.retry_after)
    if refusal.cause is Cause.UNAUTHORIZED:
        response.headers["www-authenticate"] = "Bearer"
    return response


def wrong_method(path: str, allowed: str) -> Response:
    response = refused(path, Refusal(Cause.METHOD_NOT_ALLOWED, f"This route takes {allowed}."))
    response.headers["allow"] = allowed
    return response
