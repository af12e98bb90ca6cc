"""A real client's request, as the pattern for the requests that are warmed."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from sayonce_edge.dialects import DIALECTS
from sayonce_edge.dialects.parsing import NO_VOICE, query_string
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import Fields, json_object
from sayonce_edge.http.messages import Request, json_bytes
from sayonce_edge.http.url_names import with_names_as_headers
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.routes.urls import SPEECH_URL, speech_in_url

_STAND_IN = "text"
_TEXT_FIELDS = {name for dialect in DIALECTS.values() for name in dialect.text_fields}


def pattern_from(like: dict[str, Any]) -> SpeechRequest:
    """`like` is a bare body, or has `url` or `path` and `body`. Its text, context and caller are dropped."""
    try:
        speech = _parsed(*_target_and_body(like), _headers(like))
    except Refusal as refusal:
        raise Refusal(Cause.INVALID_REQUEST, f"The request to copy cannot be read. {refusal}") from None
    if len({turn.voice for turn in speech.turns}) > 1:
        raise Refusal(Cause.UNSUPPORTED_OPTION, "The request to copy is a dialogue. Give one with one voice.")
    params = replace(speech.params, voice="") if speech.params.voice == NO_VOICE else speech.params
    speech = replace(speech, text="", params=params, context={}, template=None, values={}, turns=())
    return replace(speech, zero_retention=False, session=None, reply_id=None)


def _headers(like: dict[str, Any]) -> dict[str, str]:
    """A dialect reads only those that it declares, so a key among them goes nowhere."""
    given = like.get("headers")
    return {name.lower(): str(value) for name, value in given.items()} if isinstance(given, dict) else {}


def _target_and_body(like: dict[str, Any]) -> tuple[str, dict[str, Any] | str]:
    """A body that stays a string is XML."""
    fields = Fields(like)
    target = fields.text("url") or fields.text("path")
    given = next((like[name] for name in ("body", "json", "data") if name in like), None)
    query = like.get("query") or like.get("params") or ""
    extra = query_string(query) if isinstance(query, dict) else str(query).lstrip("?")
    if target and isinstance(given, str) and given.lstrip().startswith("<"):
        return _with_query(target, extra), given
    if given is None:
        body = {name: value for name, value in fields.rest.items() if name not in ("method", "headers")}
    else:
        body = json_object(given.encode() if isinstance(given, str) else json_bytes(given))
    # The first dialects registered claim the most bodies, so the last ones are asked first.
    guesses = (dialect.url_for_body(body) for dialect in reversed(DIALECTS.values()))
    target = target or next(filter(None, guesses), "/v1/speech")
    kept = {name: value for name, value in body.items() if given or name not in ("query", "params")}
    return _with_query(target, extra), kept


def _with_query(target: str, query: str) -> str:
    return f"{target}{'&' if '?' in target else '?'}{query}"


def _parsed(target: str, body: dict[str, Any] | str, headers: dict[str, str]) -> SpeechRequest:
    try:
        url = urlsplit(target)
    except ValueError:
        raise Refusal(Cause.INVALID_REQUEST, "Its URL is not valid.") from None
    query = with_names_as_headers(Request("POST", "/", url.query)).query
    # A base URL may put folders of its own before the route.
    for path in (url.path[slash.start() :] for slash in re.finditer("/", url.path[:1000])):
        if route := SPEECH_URL.fullmatch(path):
            return speech_in_url(route["ending"], f"text={_STAND_IN}&{query}")
        for dialect in DIALECTS.values():
            if route := dialect.route.fullmatch(path):
                if isinstance(body, dict) and not body.keys() & _TEXT_FIELDS:
                    body = body | {dialect.text_fields[0]: _STAND_IN}
                sent = body.encode() if isinstance(body, str) else json_bytes(body)
                return dialect.parse(Request("POST", path, query, headers, sent), route)
    raise Refusal(
        Cause.INVALID_REQUEST,
        f"{url.path[:80]!r} is not an HTTP speech route. A socket plays the same clips as HTTP, "
        "so give the HTTP request with its voice, model and settings.",
    )
