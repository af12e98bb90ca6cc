"""Cartesia's two HTTP speech routes, and the fields that its socket shares with them."""

import re
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sayonce_edge.dialects.cartesia.events import ContextEvents, Event, error_line, is_legacy
from sayonce_edge.dialects.parsing import body_and_query, format_choice, required_text
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import Fields, invalid, present, query_fields
from sayonce_edge.http.messages import Request, json_bytes
from sayonce_edge.model.formats import BITRATES, IN_WAV, SAMPLE_BYTES, AudioFormat, Codec
from sayonce_edge.model.request import MAX_SPEED, MIN_SPEED, Shape, SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.timings import Piece

ROUTE = re.compile(r"/tts/(?:bytes|(?P<events>sse))/?")
VERSION_IN_URL = "cartesia_version"
SOUND_SETTINGS = ("volume", "emotion")
SOUND_OPTIONS = ("speed", "accent", "normalization", "pronunciation_dict_id")
"""This `speed` is the older one: slow, normal or fast."""
RATES = (8000, 16000, 22050, 24000, 44100, 48000)
ENCODINGS = {
    "pcm_s16le": Codec.PCM,
    "pcm_f32le": Codec.FLOAT,
    "pcm_mulaw": Codec.ULAW,
    "pcm_alaw": Codec.ALAW,
}

_WAV_OF = {samples: wav for wav, samples in IN_WAV.items()}
_NOT_OFFERED = {
    "add_phoneme_timestamps": "Sayonce times words, not phonemes",
    "save": "Sayonce saves no files at Cartesia",
    "duration": "a limit on the length would cut the speech off",
}
_CHUNK_BYTES = 24_000
"""A whole number of samples in every encoding, on a line under the 64 KiB at which common clients stop."""


def parse(request: Request, route: re.Match[str]) -> SpeechRequest:
    body, query = body_and_query(request)
    query.pop(VERSION_IN_URL, None)
    context, has_events = body.name("context_id"), bool(route["events"])
    speech = speech_from(required_text(body, "transcript"), body, query, stream=has_events)
    return replace(speech, shape=Shape.EVENTS, reply_id=context) if has_events else speech


def speech_from(text: str, body: Fields, query: Mapping[str, str], *, stream: bool) -> SpeechRequest:
    """`stream` is for events and the socket, which carry bare samples and can time them."""
    for name, reason in _NOT_OFFERED.items():
        if body.rest.pop(name, None):
            raise Refusal(Cause.UNSUPPORTED_OPTION, f"Leave out `{name}`: {reason}.")
    body.flag("use_normalized_timestamps")
    body.integer("max_buffer_delay_ms", 0, 5000)
    timestamps = bool(body.flag("add_timestamps")) and stream
    audio_format = _format(body.object("output_format"), is_bare=stream)
    params = _voice_params(body, query)
    return SpeechRequest("cartesia", text, params, audio_format, timestamps=timestamps, stream=stream)


def _format(fields: Fields, *, is_bare: bool) -> AudioFormat:
    containers = ("raw",) if is_bare else ("raw", "wav", "mp3")
    container = format_choice(fields, "container", {each: each for each in containers}, "")
    if (rate := fields.integer("sample_rate", min(RATES), max(RATES))) not in RATES or rate is None:
        raise Refusal(Cause.UNKNOWN_FORMAT, f"`sample_rate` must be one of: {', '.join(map(str, RATES))}.")
    if container == "mp3":
        kbps = (fields.integer("bit_rate", 1, 10**6) or 128_000) / 1000
        if kbps not in BITRATES:
            choices = ", ".join(f"{each}000" for each in BITRATES)
            raise Refusal(Cause.UNKNOWN_FORMAT, f"`bit_rate` must be one of: {choices}.")
        return AudioFormat(Codec.MP3, rate, int(kbps))
    samples = format_choice(fields, "encoding", ENCODINGS, "")
    return AudioFormat(_WAV_OF[samples] if container == "wav" else samples, rate)


def _voice_params(body: Fields, query: Mapping[str, str]) -> VoiceParams:
    languages = {body.language("language"), body.language("locale")} - {None}
    if len(languages) > 1:
        raise invalid("locale", "left out when `language` is given")
    config = body.object("generation_config")
    known_settings = present(volume=config.number("volume", 0.5, 2), emotion=config.name("emotion"))
    known_options = {name: body.name(name) for name in SOUND_OPTIONS}
    return VoiceParams(
        _voice(body),
        model=body.name("model_id"),
        language=next(iter(languages), None),
        speed=config.number("speed", MIN_SPEED, MAX_SPEED),
        settings=known_settings | config.rest,
        options=present(**known_options) | body.rest,
        query=query,
    )


def _voice(body: Fields) -> str:
    """Older versions have embeddings and `__experimental_controls` here, which newer ones do not take."""
    if isinstance(body.rest.get("voice"), dict):
        given = body.object("voice")
        voice, mode = given.name("id"), given.text("mode")
        voice = voice if mode in (None, "id") and not any(given.rest.values()) else None
    else:
        voice = body.name("voice")
    if voice is None:
        raise invalid("voice", 'an id, or an object with only an `id` and `"mode": "id"`')
    return voice


def locale_of(language: str | None) -> str | None:
    """As Cartesia spells it: `en-GB`, and no script."""
    if language is None:
        return None
    first, *subtags = language.split("-")
    return "-".join([first, *(each.upper() for each in subtags if len(each) == len("GB"))])


async def wrap(request: SpeechRequest, pieces: AsyncIterator[Piece]) -> AsyncIterator[bytes]:
    """A reply that breaks off ends in an `error` event, and then its connection breaks too."""
    events, held = ContextEvents(request.reply_id), b""
    width = SAMPLE_BYTES[request.format.codec]
    try:
        async for piece in pieces:
            if not isinstance(piece, bytes):
                yield _lines(events.words(piece))
                continue
            # Clients turn each chunk into an array, so none may end within a sample.
            audio = held + piece
            whole = len(audio) - len(audio) % width
            audio, held = audio[:whole], audio[whole:]
            for start in range(0, whole, _CHUNK_BYTES):
                yield _lines([events.chunk(audio[start : start + _CHUNK_BYTES])])
    except Refusal as refusal:
        yield _lines([events.error(refusal, is_legacy=False)])
        raise
    yield _lines(events.done())


def _lines(events: list[Event]) -> bytes:
    return b"".join(b"event: %b\ndata: %b\n\n" % (each["type"].encode(), json_bytes(each)) for each in events)


def error_text(request: Request, refusal: Refusal) -> str | None:
    version = request.headers.get("cartesia-version")
    with suppress(Refusal):
        version = query_fields(request.query).get(VERSION_IN_URL, version)
    return error_line(refusal) if is_legacy(version) else None


def url_for_body(body: dict[str, Any]) -> str | None:
    if "transcript" not in body and not str(body.get("model_id")).startswith("sonic"):
        return None
    for name in ("continue", "flush"):  # The body may be a message of the socket's.
        body.pop(name, None)
    return "/tts/sse" if body.get("add_timestamps") else "/tts/bytes"
