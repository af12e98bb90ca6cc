"""Google's REST route for speech. Under `sayonce serve`, gRPC's `SynthesizeSpeech` comes this way too."""

import re
from collections.abc import AsyncIterator
from typing import Any

from sayonce_edge.dialects.google.marked_text import from_markup, from_ssml
from sayonce_edge.dialects.google.proto_json import camel_case, respelt
from sayonce_edge.dialects.google.speech import (
    BY_LANGUAGE,
    CODECS,
    MARKED_INPUTS,
    take_format,
    take_input,
    voice_params,
)
from sayonce_edge.dialects.json_audio import as_one_string
from sayonce_edge.dialects.parsing import body_and_query
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import invalid
from sayonce_edge.http.messages import Request
from sayonce_edge.model.request import Shape, SpeechRequest
from sayonce_edge.timings import Piece

PATH = "/v1/text:synthesize"
ROUTE = re.compile(r"/v1(?:beta1)?/text(?::|%3[Aa])synthesize/?")

_SHAPES = {"json": Shape.JSON, "media": Shape.AUDIO}
_SYSTEM_PARAMETERS = re.compile(
    r"\$.*|access_token|oauth_token|alt|callback|fields|prettyPrint|quotaUser|userProject"
)
"""Every API of Google's takes these in a URL, and none changes the sound."""


def parse(request: Request, _route: re.Match[str]) -> SpeechRequest:
    body, query = body_and_query(request)
    alt = (query.get("$alt") or query.get("alt") or "json").partition(";")[0]
    if alt not in _SHAPES:
        raise invalid("alt", "json or media")
    query = {name: value for name, value in query.items() if not _SYSTEM_PARAMETERS.fullmatch(name)}
    respelt(body, "audio_config", "enable_time_pointing")
    if body.items("enableTimePointing"):
        raise Refusal(
            Cause.UNSUPPORTED_OPTION, "Sayonce gives no time points. Leave `enableTimePointing` out."
        )
    given, audio = body.object("input"), body.object("audioConfig")
    kind, text = take_input(given, ("text", *MARKED_INPUTS))
    audio_format, params = take_format(audio, CODECS), voice_params(body, given, audio, query)
    if kind != "text":
        text, params = (from_ssml if kind == "ssml" else from_markup)(text, params)
    return SpeechRequest(
        "google", text, params, audio_format, _SHAPES[alt], stream=False, implied=BY_LANGUAGE
    )


async def wrap(_request: SpeechRequest, pieces: AsyncIterator[Piece]) -> AsyncIterator[bytes]:
    yield b'{"audioContent":"'
    async for part in as_one_string(pieces):
        yield part
    yield b'"}'


def url_for_body(body: dict[str, Any]) -> str | None:
    """A stream's config is claimed too, so that it is refused and not taken for unknown fields."""
    return PATH if {camel_case(name) for name in body} & {"audioConfig", "streamingConfig"} else None
