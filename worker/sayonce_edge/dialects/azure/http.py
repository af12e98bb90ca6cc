"""Azure's REST route, and what its socket shares with it: formats and the query."""

import re
from dataclasses import replace

from sayonce_edge.dialects.azure.document import speech_from
from sayonce_edge.dialects.parsing import drop_credentials
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import query_fields
from sayonce_edge.http.messages import Request
from sayonce_edge.model.formats import AudioFormat, Codec
from sayonce_edge.model.request import SpeechRequest

ROUTE = re.compile(r"(?:/tts)?/cognitiveservices/v1/?")
FORMAT_HEADER = "x-microsoft-outputformat"

_RATES = {8000: "8khz", 16000: "16khz", 22050: "22050hz", 24000: "24khz", 44100: "44100hz", 48000: "48khz"}
_MP3_KBPS = {16000: (32, 64, 128), 24000: (48, 96, 160), 48000: (96, 192)}
FORMATS = {
    **{f"raw-{name}-16bit-mono-pcm": AudioFormat(Codec.PCM, rate) for rate, name in _RATES.items()},
    **{f"riff-{name}-16bit-mono-pcm": AudioFormat(Codec.WAV, rate) for rate, name in _RATES.items()},
    **{
        f"audio-{_RATES[rate]}-{kbps}kbitrate-mono-mp3": AudioFormat(Codec.MP3, rate, kbps)
        for rate, choices in _MP3_KBPS.items()
        for kbps in choices
    },
    "raw-8khz-8bit-mono-mulaw": AudioFormat(Codec.ULAW, 8000),
    "raw-8khz-8bit-mono-alaw": AudioFormat(Codec.ALAW, 8000),
    "riff-8khz-8bit-mono-mulaw": AudioFormat(Codec.WAVULAW, 8000),
    "riff-8khz-8bit-mono-alaw": AudioFormat(Codec.WAVALAW, 8000),
    "ogg-16khz-16bit-mono-opus": AudioFormat(Codec.OPUS, 16000, 32),
    "ogg-24khz-16bit-mono-opus": AudioFormat(Codec.OPUS, 24000, 64),
    "ogg-48khz-16bit-mono-opus": AudioFormat(Codec.OPUS, 48000, 64),
    "webm-16khz-16bit-mono-opus": AudioFormat(Codec.WEBM, 16000, 32),
    "webm-24khz-16bit-mono-opus": AudioFormat(Codec.WEBM, 24000, 64),
    "webm-24khz-16bit-24kbps-mono-opus": AudioFormat(Codec.WEBM, 24000, 24),
    "g722-16khz-64kbps": AudioFormat(Codec.G722, 16000),
}
_ABOUT_THE_CONNECTION = (
    "key",
    "x-connectionid",
    "connectionid",
    "traffictype",
    "synthesizer.synthesis.connection.synthesisconnectionimpl",
)


def parse(request: Request, _route: re.Match[str]) -> SpeechRequest:
    audio_format = format_called(request.headers.get(FORMAT_HEADER), "X-Microsoft-OutputFormat")
    speech = speech_from(request.body, sound_query(query_fields(request.query)))
    return replace(speech, format=audio_format)


def format_called(name: str | None, field: str) -> AudioFormat:
    if (found := FORMATS.get((name or "").strip().lower())) is None:
        # A socket's close frame has room only for the start of this.
        message = f"`{field}` must be a PCM, G.711, G.722, MP3, Ogg or WebM format: {', '.join(FORMATS)}."
        raise Refusal(Cause.UNKNOWN_FORMAT, message)
    return found


def sound_query(query: dict[str, str]) -> dict[str, str]:
    """The parameters that may change the sound."""
    kept = {name: value for name, value in query.items() if name.lower() not in _ABOUT_THE_CONNECTION}
    drop_credentials(kept)
    return kept


def status(refusal: Refusal) -> int:
    """Azure answers 400 to whatever is wrong with the SSML, its voice included."""
    return 400 if refusal.status == 422 or refusal.cause is Cause.VOICE_NOT_FOUND else refusal.status
