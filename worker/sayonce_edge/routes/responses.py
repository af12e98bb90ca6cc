"""Turning speech, or a refusal, into the HTTP response that a dialect's client expects."""

from collections.abc import AsyncIterator

from sayonce_edge.dialects import DIALECTS, error_for
from sayonce_edge.errors import BrokenStream, Cause, Refusal
from sayonce_edge.http.messages import Body, Response, json_response
from sayonce_edge.model.rendition import Rendition, Reply
from sayonce_edge.model.request import Shape, SpeechRequest
from sayonce_edge.timings import Piece


def delivered(speech: SpeechRequest, spoken: Reply) -> Response:
    audio = spoken.audio
    body: Body
    if isinstance(audio, Rendition) and speech.shape is Shape.AUDIO:
        body = audio.audio
    else:
        body = _streamed(speech, audio.pieces() if isinstance(audio, Rendition) else audio)
    return Response(
        200, {"content-type": speech.content_type, **spoken.outcome.headers()}, body, spoken.close
    )


async def _streamed(speech: SpeechRequest, pieces: AsyncIterator[Piece]) -> AsyncIterator[bytes]:
    """The status has gone by now, so a refusal can only break the stream."""
    chunks = pieces if speech.shape is Shape.AUDIO else DIALECTS[speech.dialect].wrap(speech, pieces)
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
