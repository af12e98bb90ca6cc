"""Sayonce's own route, `POST /v1/speech`."""

import re

from sayonce_edge.dialects.dialect import Dialect
from sayonce_edge.dialects.parsing import drop_credentials, take_context
from sayonce_edge.http.fields import Fields, invalid, json_object
from sayonce_edge.http.messages import Request
from sayonce_edge.model.formats import DEFAULT_FORMAT, format_named
from sayonce_edge.model.request import MAX_SPEED, MIN_SPEED, Shape, SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams


def _parse(request: Request, _route: re.Match[str]) -> SpeechRequest:
    return speech_from(Fields(json_object(request.body)))


def speech_from(body: Fields) -> SpeechRequest:
    drop_credentials(body.rest)
    text, template, values = body.text("text"), body.name("template"), _values(body.object("values"))
    if (text is None) == (template is None) or (values and template is None):
        raise invalid("text", "given, or else `template` and its `values`")
    audio_format = format_named(body.name("format") or DEFAULT_FORMAT.name)
    timestamps = bool(body.flag("timestamps"))
    context = take_context(body)
    return SpeechRequest(
        dialect="native",
        text=(" ".join(values.values()) or template or "") if text is None else text,
        params=_voice_params(body),
        format=audio_format,
        shape=Shape.JSON if timestamps else Shape.AUDIO,
        timestamps=timestamps,
        context=context,
        template=template,
        values=values,
    )


def _values(given: Fields) -> dict[str, str]:
    """A number is taken as it would be written."""
    for name, value in given.rest.items():
        if type(value) not in (str, int, float):
            raise invalid(f"values.{name[:40]}", "a string or a number")
    return {name: str(value) for name, value in given.rest.items()}


def _voice_params(body: Fields) -> VoiceParams:
    # Providers list speed and style among the voice settings. Either place gives the same key.
    settings = body.object("settings").rest
    drop_credentials(settings)
    body.rest = {name: settings.pop(name) for name in ("speed", "style") if name in settings} | body.rest
    return VoiceParams(
        body.name("voice") or "",
        model=body.name("model"),
        language=body.language("language"),
        speed=body.number("speed", MIN_SPEED, MAX_SPEED),
        pitch=body.number("pitch", -1, 1),
        style=body.name("style") if isinstance(body.rest.get("style"), str) else body.number("style", 0, 1),
        settings=settings,
        options=body.rest,
    )


DIALECT = Dialect(
    "native",
    re.compile(r"/v1/speech/?"),
    _parse,
    text_fields=("text", "template"),
    is_lenient=True,
    takes_breaks=True,
)
