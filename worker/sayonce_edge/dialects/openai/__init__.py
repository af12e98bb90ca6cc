"""OpenAI's speech route, which most self-hosted servers copy."""

import re
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from sayonce_edge.dialects.dialect import Dialect, VoiceList
from sayonce_edge.dialects.json_audio import as_short_strings
from sayonce_edge.dialects.parsing import body_and_query, format_choice, required_text
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import Fields, invalid, present
from sayonce_edge.http.messages import Request, json_bytes
from sayonce_edge.model.formats import format_named
from sayonce_edge.model.request import MAX_SPEED, MIN_SPEED, Shape, SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.timings import Piece

RESPONSE_FORMATS = {
    "mp3": format_named("mp3_24000_128"),
    "opus": format_named("opus_48000_64"),
    "aac": format_named("aac_24000_64"),
    "flac": format_named("flac_24000"),
    "wav": format_named("wav_24000"),
    "pcm": format_named("pcm_24000"),
}
DEFAULT_MODEL = "gpt-4o-mini-tts"
"""The route has no default. The engine sends this when neither a request nor its profile names a model."""

_MODELS_ROUTE = re.compile(r"/v1/models(?:/(?P<model>[^/]+))?/?")
_SHAPES = {"audio": Shape.AUDIO, "sse": Shape.EVENTS}
_DEFAULTS = {"model": DEFAULT_MODEL, "options.instructions": ""}
_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_ZERO_USAGE = {"input_tokens": 0, "output_tokens": 0, "total_tokens": 0}


def _parse(request: Request, _route: re.Match[str]) -> SpeechRequest:
    body, query = body_and_query(request)
    text = required_text(body, "input")
    audio_format = format_choice(body, "response_format", RESPONSE_FORMATS, "mp3")
    shape = format_choice(body, "stream_format", _SHAPES, "audio")
    body.flag("stream")  # Some self-hosted servers stream only when asked. Sayonce always does.
    params = VoiceParams(
        _voice(body),
        model=body.name("model"),
        speed=body.number("speed", MIN_SPEED, MAX_SPEED),
        options=present(instructions=body.text("instructions")) | body.rest,
        query=query,
    )
    return SpeechRequest("openai", text, params, audio_format, shape, stream=shape is Shape.EVENTS)


def _voice(body: Fields) -> str:
    if isinstance(body.rest.get("voice"), dict):
        custom = body.object("voice")
        voice = custom.name("id") if len(custom.rest) == 1 else None
    else:
        voice = body.name("voice")
    if voice is None:
        raise invalid("voice", "a name, or an object with only an `id`")
    return voice


def _normalise(params: VoiceParams) -> VoiceParams:
    """The body has no object for voice settings, so they are sent as options."""
    return replace(params, settings={}, options={**params.settings, **params.options})


async def _events(_request: SpeechRequest, pieces: AsyncIterator[Piece]) -> AsyncIterator[bytes]:
    """A reply that breaks off has no `done` event."""
    async for piece in pieces:
        for audio in as_short_strings(piece) if isinstance(piece, bytes) else ():
            yield _event(type="speech.audio.delta", audio=audio)
    yield _event(type="speech.audio.done", usage=_ZERO_USAGE)


def _event(**fields: Any) -> bytes:
    return b"data: %b\n\n" % json_bytes(fields)


def _error(refusal: Refusal) -> Any:
    kind = _ERROR_TYPES.get(
        refusal.status, "invalid_request_error" if refusal.status < 500 else "server_error"
    )
    return {"error": {"message": refusal.message, "type": kind, "param": None, "code": refusal.code}}


def _listing(request: Request, voices: VoiceList) -> Any:
    if not (route := _MODELS_ROUTE.fullmatch(request.path)):
        return None
    models = {
        name: {"id": name, "object": "model", "created": 0, "owned_by": "sayonce"}
        for name in voices.by_model()
    }
    if not route["model"]:
        return {"object": "list", "data": list(models.values())}
    if (name := unquote(route["model"])) not in models:
        raise Refusal(Cause.NOT_FOUND, "No voice profile uses that model.")
    return models[name]


# There is no `key_variable`: most shells have OPENAI_API_KEY for other work, and this dialect's clients are
# as likely to mean a self-hosted server.
DIALECT = Dialect(
    "openai",
    re.compile(r"/v1/audio/speech/?"),
    _parse,
    error=_error,
    api_paths=re.compile(
        r"/v1/(?:audio|chat|completions|embeddings|files|images|realtime|responses)(?:/|$)|/v1/models/."
    ),
    wrap=_events,
    listing=_listing,
    text_fields=("input",),
    url_for_body=lambda body: "/v1/audio/speech" if "input" in body else None,
    defaults=_DEFAULTS,
    sound_fields={"options.instructions": "instructions"},
    is_lenient=True,
    model_prefixes=("tts-1", "gpt-"),
    normalise=_normalise,
    guesses_language=True,
    engine_hint='add an engine with kind = "openai" to sayonce.toml',
)
