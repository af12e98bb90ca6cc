"""ElevenLabs' HTTP routes: four for speech, and the same four for dialogue."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from sayonce_edge.dialects import json_audio as timestamped
from sayonce_edge.dialects.dialect import Dialect
from sayonce_edge.dialects.parsing import (
    body_and_query,
    drop_credentials,
    query_flag,
    required_text,
    text_and_turns,
)
from sayonce_edge.errors import Refusal
from sayonce_edge.http.fields import Fields, checked_name, present
from sayonce_edge.http.messages import Request
from sayonce_edge.model.formats import DEFAULT_FORMAT, FORMATS, format_named
from sayonce_edge.model.outcome import OWN_REQUEST_ID
from sayonce_edge.model.request import MAX_SPEED, MIN_SPEED, Shape, SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams

_ROUTE = re.compile(
    r"/v1/text-to-(?:speech/(?P<voice>[^/]+)|dialogue)(?P<stream>/stream)?(?P<timestamps>/with-timestamps)?/?"
)
_TERRITORY = re.compile(
    r"/v[12]/(?:text-to-|speech-to-|sound-|audio-|voices|shared-voices|models/?$|user|usage|history|dubbing"
    r"|convai|music|pronunciation-|studio|workspace|single-use-token|forced-alignment)"
)
_DIALOGUE_DEFAULTS = VoiceParams("", model="eleven_v3")
# LiveKit offers the default format under a shorter name.
_FORMAT_ALIASES = {"mp3_44100": DEFAULT_FORMAT.name}
_ERROR_TYPES = {
    401: "authentication_error",
    403: "authorization_error",
    404: "not_found",
    429: "rate_limit_error",
    503: "service_unavailable",
}

# Voice settings such as `stability` are not here: left out, they take the values stored with the voice.
_DEFAULTS = {
    "model": "eleven_multilingual_v2",
    "options.apply_text_normalization": "auto",
    "options.apply_language_text_normalization": False,
    "options.use_pvc_as_ivc": False,
    "options.pronunciation_dictionary_locators": [],
    "options.audio_effects": {},
    "query.optimize_streaming_latency": "0",
}
_VOICE_SETTINGS = ("stability", "similarity_boost", "similarity", "use_speaker_boost", "clone_strength")
_OWN_FIELDS = frozenset({*_DEFAULTS, "style", "options.seed", *(f"settings.{n}" for n in _VOICE_SETTINGS)})


def _parse(request: Request, route: re.Match[str]) -> SpeechRequest:
    body, query = body_and_query(request)
    if route["voice"]:
        voice = checked_name("voice_id", unquote(route["voice"]))
        speech = speech_from(required_text(body, "text"), voice, body, query)
    else:
        speech = dialogue_from(body.items("inputs"), body, query)
    stream, timestamps = bool(route["stream"]), bool(route["timestamps"])
    shape = (Shape.JSON_LINES if stream else Shape.JSON) if timestamps else Shape.AUDIO
    return replace(speech, shape=shape, timestamps=timestamps, stream=stream)


def speech_from(text: str, voice: str, body: Fields, query: dict[str, str]) -> SpeechRequest:
    """Uses up `body` and `query`. Whatever it does not know in them goes to the key and the engine."""
    name = query.pop("output_format", DEFAULT_FORMAT.name)
    audio_format = format_named(_FORMAT_ALIASES.get(name, name), FORMATS)
    zero_retention = query_flag(query, "enable_logging") is False
    context = take_context(body)
    params = _voice_params(voice, body, query)
    return SpeechRequest(
        DIALECT.name, text, params, audio_format, context=context, zero_retention=zero_retention
    )


def dialogue_from(inputs: list[Any] | None, body: Fields, query: dict[str, str]) -> SpeechRequest:
    """Like `speech_from`. The dialogue routes have their own names for two fields."""
    text, turns = text_and_turns(inputs)
    for alias, name in (("settings", "voice_settings"), ("future_text", "next_text")):
        if alias in body.rest:
            body.rest[name] = body.rest.pop(alias)
    return replace(speech_from(text, turns[0].voice, body, query), turns=turns, implied=_DIALOGUE_DEFAULTS)


def take_context(body: Fields) -> dict[str, Any]:
    context = {name: body.text(name) for name in ("previous_text", "next_text")}
    ids = {
        name: [each for each in body.items(name) or () if each != OWN_REQUEST_ID]
        for name in ("previous_request_ids", "next_request_ids")
    }
    return {name: value for name, value in (context | ids).items() if value}


def _voice_params(voice: str, body: Fields, query: dict[str, str]) -> VoiceParams:
    model, language = body.name("model_id"), body.language("language_code")
    # Some clients repeat these in the query string.
    for name, value in (
        ("model_id", model),
        ("apply_text_normalization", body.rest.get("apply_text_normalization", "auto")),
    ):
        if name in query and query[name] == value:
            del query[name]
    settings = body.object("voice_settings")
    drop_credentials(settings.rest)
    speed, style = settings.number("speed", MIN_SPEED, MAX_SPEED), settings.number("style", 0, 1)
    known_settings = present(
        stability=settings.number("stability", 0, 1),
        similarity_boost=settings.number("similarity_boost", 0, 1),
        use_speaker_boost=settings.flag("use_speaker_boost"),
    )
    known_options = present(
        seed=body.integer("seed", 0, 2**32 - 1),
        apply_text_normalization=body.name("apply_text_normalization"),
        apply_language_text_normalization=body.flag("apply_language_text_normalization"),
        use_pvc_as_ivc=body.flag("use_pvc_as_ivc"),
        pronunciation_dictionary_locators=body.items("pronunciation_dictionary_locators"),
    )
    return VoiceParams(
        voice,
        model=model,
        language=language,
        speed=speed,
        style=style,
        settings=known_settings | settings.rest,
        options=known_options | body.rest,
        query=query,
    )


def _error(refusal: Refusal) -> Any:
    kind = _ERROR_TYPES.get(refusal.status, "validation_error" if refusal.status < 500 else "internal_error")
    return {
        "detail": {"type": kind, "code": refusal.code, "message": refusal.message, "status": refusal.code}
    }


DIALECT: Dialect = Dialect(
    "elevenlabs",
    _ROUTE,
    _parse,
    timestamped.wrap,
    _error,
    defaults=_DEFAULTS,
    own_fields=_OWN_FIELDS,
    model_prefixes=("eleven_",),
    territory=_TERRITORY,
)
