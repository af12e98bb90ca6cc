"""Sarvam's two HTTP speech routes."""

import re
from collections.abc import AsyncIterator, Mapping
from secrets import token_hex
from typing import Any

from sayonce_edge.dialects.json_audio import as_one_string
from sayonce_edge.dialects.parsing import body_and_query, format_choice, required_text
from sayonce_edge.http.fields import Fields, invalid, present
from sayonce_edge.http.messages import Request
from sayonce_edge.model.formats import BITRATES, COMPRESSED, OPUS_RATES, PCM_RATES, AudioFormat, Codec
from sayonce_edge.model.request import MAX_SPEED, MIN_SPEED, Shape, SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.timings import Piece

ROUTE = re.compile(r"/text-to-speech(?P<stream>/stream)?/?")
CODECS = {
    "wav": Codec.WAV,
    "mp3": Codec.MP3,
    "linear16": Codec.PCM,
    "mulaw": Codec.ULAW,
    "alaw": Codec.ALAW,
    "opus": Codec.OPUS,
    "flac": Codec.FLAC,
    "aac": Codec.AAC,
}
DEFAULT_MODEL = "bulbul:v3"
_STREAM_MODEL = "bulbul:v2"
"""What the streaming route assumes."""
DEFAULT_KBPS = 128

_BITRATES = {f"{kbps}k": kbps for kbps in BITRATES}
_DEFAULT_RATE = 22050
_DEFAULT_SPEAKERS = {"bulbul:v2": "anushka", "bulbul:v3": "shubh", "bulbul:v4-flash": "shubh_enhi_ads"}
_BODY_FIELDS = {"speaker", "target_language_code", "pace", "speech_sample_rate", "output_audio_codec"}
_TRANSPORT_ONLY = ("enable_cached_responses", "min_buffer_size", "max_chunk_length")


def parse(request: Request, route: re.Match[str]) -> SpeechRequest:
    body, query = body_and_query(request)
    return speech_from(_text(body), body, query, stream=bool(route["stream"]))


def speech_from(text: str, config: Fields, query: Mapping[str, str], *, stream: bool) -> SpeechRequest:
    """`config` is every field but the text: the rest of a body, or the data of a socket's `config`."""
    audio_format = _format(config, "mp3" if stream else "wav")
    params = _voice_params(config, query)
    model = params.model or (_STREAM_MODEL if stream else DEFAULT_MODEL)
    return SpeechRequest(
        dialect="sarvam",
        text=text,
        params=params,
        format=audio_format,
        shape=Shape.AUDIO if stream else Shape.JSON,
        stream=stream,
        implied=VoiceParams(_DEFAULT_SPEAKERS.get(model, "shubh"), model if stream else None),
    )


def _text(body: Fields) -> str:
    """Older clients send `inputs`, a list of texts."""
    match body.items("inputs"):
        case None:
            return required_text(body, "text")
        case [str(text)] if "text" not in body.rest:
            return text
    raise invalid("inputs", "a list of one text, sent in place of `text`")


def _format(config: Fields, default_codec: str) -> AudioFormat:
    codec = format_choice(config, "output_audio_codec", CODECS, default_codec)
    kbps = format_choice(config, "output_audio_bitrate", _BITRATES, f"{DEFAULT_KBPS}k")
    rates = sorted({*PCM_RATES, *OPUS_RATES}) if codec is Codec.OPUS else PCM_RATES
    # Pipecat writes the rate as a string.
    config.rest["speech_sample_rate"] = str(config.rest.get("speech_sample_rate", "")).removesuffix(".0")
    rate = format_choice(config, "speech_sample_rate", {str(r): r for r in rates}, str(_DEFAULT_RATE))
    if codec is Codec.OPUS:
        rate = next(each for each in OPUS_RATES if each >= rate)
    return AudioFormat(codec, rate, kbps if codec in COMPRESSED else None)


def _voice_params(config: Fields, query: Mapping[str, str]) -> VoiceParams:
    for name in _TRANSPORT_ONLY:
        config.rest.pop(name, None)
    languages = {config.language("language_code"), config.language("target_language_code")} - {None}
    if len(languages) > 1:
        raise invalid("target_language_code", "the same as `language_code`")
    known_options = present(
        loudness=config.number("loudness", 0, 3),
        temperature=config.number("temperature", 0, 2),
        enable_preprocessing=config.flag("enable_preprocessing"),
        dict_id=config.name("dict_id"),
    )
    return VoiceParams(
        config.name("speaker") or "",
        model=config.name("model"),
        language=standard_language(next(iter(languages), None)),
        speed=config.number("pace", MIN_SPEED, MAX_SPEED),
        pitch=config.number("pitch", -1, 1),
        options=known_options | config.rest,
        query=query,
    )


def standard_language(language: str | None) -> str | None:
    """Sarvam calls Odia `od`."""
    return language and re.sub(r"^od\b", "or", language)


async def wrap(_request: SpeechRequest, pieces: AsyncIterator[Piece]) -> AsyncIterator[bytes]:
    yield b'{"request_id":"%b","audios":["' % token_hex(16).encode()
    async for part in as_one_string(pieces):
        yield part
    yield b'"]}'


def url_for_body(body: dict[str, Any]) -> str | None:
    is_sarvams = body.keys() & _BODY_FIELDS or str(body.get("model")).startswith("bulbul")
    return "/text-to-speech" if is_sarvams else None
