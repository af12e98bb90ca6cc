"""jambonz's POST. It chooses its decoder by the reply's content type, so the URL names the format."""

import re
from dataclasses import replace

from sayonce_edge.dialects.parsing import refuse_query, required_text
from sayonce_edge.http.fields import Fields, invalid, json_object, query_fields
from sayonce_edge.http.messages import Request
from sayonce_edge.model.formats import FORMATS, Codec, format_named
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.ssml import SSML, elements, read_ssml, written

_PCM_RATES = (8000, 16000, 24000, 32000, 48000)
_FORMATS = {
    name: each
    for name, each in FORMATS.items()
    if each.codec in (Codec.MP3, Codec.WAV) or (each.codec is Codec.PCM and each.sample_rate in _PCM_RATES)
}
_SSML_START = re.compile(r"\s*<(?:speak[\s>]|\?xml)")
_DEFAULT_FORMAT = "pcm_16000"
"""It streams, needs no encoder, and holds all that a wideband call can carry."""


def parse(request: Request, _route: re.Match[str]) -> SpeechRequest:
    refuse_query(request, "Put the voice's settings in its profile.", allowed=("format",))
    audio_format = format_named(query_fields(request.query).get("format", _DEFAULT_FORMAT), _FORMATS)
    body = Fields(json_object(request.body))
    text, kind = required_text(body, "text"), body.text("type") or "text"
    if kind not in ("text", "ssml"):
        raise invalid("type", "text or ssml")
    params = voice_in(body)
    # jambonz says `text` for SSML whose root has attributes.
    if kind == "ssml" or _SSML_START.match(text):
        content = read_ssml(text).children
        if elements(content):
            text, params = written(content), replace(params, options={SSML: True})
        else:
            text = "".join(map(str, content))
    return SpeechRequest(
        "jambonz",
        text,
        params,
        audio_format,
        session=body.name("call_sid"),
        # jambonz takes `audio/pcm` for WAV. It reads L16 as little-endian, whatever RFC 2586 says.
        media_type=f"audio/l16;rate={audio_format.sample_rate}" if audio_format.codec is Codec.PCM else "",
        is_kept_by_client=True,
    )


def voice_in(fields: Fields) -> VoiceParams:
    """Other fields describe the call, so they are left behind. One that is not set may come empty."""
    fields.rest = {name: value for name, value in fields.rest.items() if value != ""}
    return VoiceParams(fields.name("voice") or "", language=fields.language("language"))
