"""A real client's request, as the pattern for the requests that are warmed."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from sayonce_edge.dialects import DIALECTS
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import Fields, json_object, present
from sayonce_edge.http.messages import Request, json_bytes
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.routes.urls import SPEECH_URL, speech_in_url

_SARVAM = {"speaker", "target_language_code", "pace", "speech_sample_rate", "output_audio_codec"}
_ELEVENLABS = {"model_id", "voice_id", "voice_settings", "language_code", "output_format"}
# ElevenLabs' SDK takes these beside the body's fields, and sends them in the URL.
_ELEVENLABS_QUERY = ("output_format", "optimize_streaming_latency", "enable_logging")
_STAND_IN = "text"
_NO_VOICE = "-"


def pattern_from(like: dict[str, Any]) -> SpeechRequest:
    """`like` is a bare body, or has `url` or `path` and `body`. Its text and context are dropped."""
    try:
        speech = _parsed(*_target_and_body(like))
    except Refusal as refusal:
        raise Refusal(Cause.INVALID_REQUEST, f"The request to copy cannot be read. {refusal}") from None
    if len({turn.voice for turn in speech.turns}) > 1:
        raise Refusal(Cause.UNSUPPORTED_OPTION, "The request to copy is a dialogue. Give one with one voice.")
    params = replace(speech.params, voice="") if speech.params.voice == _NO_VOICE else speech.params
    return replace(
        speech, text="", params=params, context={}, zero_retention=False, template=None, values={}, turns=()
    )


def _target_and_body(like: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    fields = Fields(like)
    target = fields.text("url") or fields.text("path")
    given = next((like[name] for name in ("body", "json", "data") if name in like), None)
    if given is None:
        body = {name: value for name, value in fields.rest.items() if name not in ("method", "headers")}
    else:
        body = json_object(given.encode() if isinstance(given, str) else json_bytes(given))
    target = target or _usual_target(body)
    query = like.get("query") or like.get("params") or ""
    body = {name: value for name, value in body.items() if given or name not in ("query", "params")}
    extra = _query_string(query) if isinstance(query, dict) else str(query).lstrip("?")
    return f"{target}{'&' if '?' in target else '?'}{extra}", body


def _usual_target(body: dict[str, Any]) -> str:
    """Tells the dialect by the names in a bare body, and takes out of it what belongs in the URL."""
    if "input" in body:
        return "/v1/audio/speech"
    if body.keys() & _SARVAM or str(body.get("model")).startswith("bulbul"):
        return "/text-to-speech"
    if not ("inputs" in body or body.keys() & _ELEVENLABS):
        return "/v1/speech"
    query = _query_string(present(**{name: body.pop(name, None) for name in _ELEVENLABS_QUERY}))
    if "inputs" in body:
        return f"/v1/text-to-dialogue?{query}"
    return f"/v1/text-to-speech/{quote(str(body.pop('voice_id', _NO_VOICE)), safe='')}?{query}"


def _query_string(values: dict[str, Any]) -> str:
    return urlencode(
        {name: str(each).lower() if type(each) is bool else each for name, each in values.items()}
    )


def _parsed(target: str, body: dict[str, Any]) -> SpeechRequest:
    try:
        url = urlsplit(target)
    except ValueError:
        raise Refusal(Cause.INVALID_REQUEST, "Its URL is not valid.") from None
    # A base URL may put folders of its own before the route.
    for path in (url.path[slash.start() :] for slash in re.finditer("/", url.path[:1000])):
        if route := SPEECH_URL.fullmatch(path):
            return speech_in_url(route["ending"], f"text={_STAND_IN}&{url.query}")
        for dialect in DIALECTS.values():
            if route := dialect.route.fullmatch(path):
                has_text = body.keys() & {"text", "input", "inputs", "template"}
                filled = body if has_text else body | {"input" if "/audio/" in path else "text": _STAND_IN}
                return dialect.parse(Request("POST", path, url.query, body=json_bytes(filled)), route)
    raise Refusal(
        Cause.INVALID_REQUEST,
        f"{url.path[:80]!r} is not an HTTP speech route. A socket plays the same clips as HTTP, "
        "so give the HTTP request with its voice, model and settings.",
    )
