"""Vapi's custom voice: a webhook that asks for one piece of a call's speech, as bare PCM."""

import re
from urllib.parse import unquote

from sayonce_edge.dialects.dialect import Dialect
from sayonce_edge.dialects.parsing import NO_VOICE, pcm_at, refuse_query, required_text
from sayonce_edge.http.fields import Fields, checked_name, invalid, json_excerpt
from sayonce_edge.http.messages import Request
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams

# The message also holds the customer, the transcript so far and the assistant's prompt. None of that is read.
_READ = {"message": {"type": None, "text": None, "sampleRate": None, "call": {"id": None}}}


def _parse(request: Request, route: re.Match[str]) -> SpeechRequest:
    refuse_query(request, "Put the voice's settings in its profile.")
    message = Fields(json_excerpt(request.body, _READ)).object("message")
    if message.text("type") != "voice-request":
        raise invalid("message.type", '"voice-request". Give this URL as `voice.server.url` only')
    return SpeechRequest(
        "vapi",
        required_text(message, "text"),
        VoiceParams(checked_name("voice", unquote(route["voice"]))),
        pcm_at("message.sampleRate", message.integer("sampleRate", 1, 192_000)),
        session=message.object("call").name("id"),
        is_kept_by_client=True,
    )


DIALECT = Dialect(
    "vapi",
    re.compile(r"/vapi/(?P<voice>[^/]+)/?"),
    _parse,
    key_header="x-vapi-secret",
    text_fields=("message",),
    url_for_body=lambda body: f"/vapi/{NO_VOICE}" if isinstance(body.get("message"), dict) else None,
)
