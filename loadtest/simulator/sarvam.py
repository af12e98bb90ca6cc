"""Sarvam's two HTTP speech routes."""

import base64
from typing import Any

from aiohttp import web

from loadtest.simulator.api import Alignment, Answer, Api, Call, Invalid, choice_in, text_in, without
from loadtest.simulator.script import Fault
from loadtest.simulator.speech import Piece
from sayonce_edge.dialects.sarvam.http import CODECS
from sayonce_edge.model.formats import BITRATES, COMPRESSED, OPUS_RATES, PCM_RATES, AudioFormat, Codec

_LANGUAGES = [f"{each}-IN" for each in ("bn", "en", "gu", "hi", "kn", "ml", "mr", "od", "pa", "ta", "te")]
_SPEAKERS = {"bulbul:v2": "anushka", "bulbul:v3": "shubh", "bulbul:v4-flash": "shubh_enhi_ads"}
_FORMAT_FIELDS = ("speech_sample_rate", "output_audio_codec", "output_audio_bitrate")
_ERRORS = {
    Fault.SERVER_ERROR: (500, "internal_server_error"),
    Fault.RATE_LIMITED: (429, "rate_limit_exceeded_error"),
    Fault.UNAUTHORIZED: (403, "invalid_api_key_error"),
    Fault.OUT_OF_CREDIT: (429, "insufficient_quota_error"),
    Fault.PAYMENT_REQUIRED: (402, "insufficient_quota_error"),
    Fault.UNKNOWN_VOICE: (400, "invalid_request_error"),
}


def _answer(request: web.Request, body: dict[str, Any]) -> Answer:
    streams = bool(request.match_info["route"])
    model = choice_in(body, "model", _SPEAKERS, "bulbul:v2" if streams else "bulbul:v3")
    language = choice_in(
        body, "language_code", _LANGUAGES, body.get("target_language_code", "en-IN" if streams else None)
    )
    limit = 3500 if streams else 1500 if model == "bulbul:v2" else 2500
    call = Call.of(request, body, str(body.get("speaker") or _SPEAKERS[model]), text_in(body, "text", limit))
    fields = without(call.query | body, "text", "speaker", "target_language_code", *_FORMAT_FIELDS)
    fields |= {"model": model, "language_code": language}
    if streams:
        return Answer(call, fields, _format(body, "mp3"), streams, hides_length=True)
    return Answer(call, fields, _format(body, "wav"), streams, "application/json", _whole)


def _format(body: dict[str, Any], default_codec: str) -> AudioFormat:
    codec = CODECS[choice_in(body, "output_audio_codec", CODECS, default_codec)]
    rate = choice_in(body, "speech_sample_rate", OPUS_RATES if codec is Codec.OPUS else PCM_RATES, 22050)
    bitrate = choice_in(body, "output_audio_bitrate", [f"{kbps}k" for kbps in BITRATES], "128k")
    return AudioFormat(codec, int(rate), int(bitrate[:-1]) if codec in COMPRESSED else None)


def _whole(piece: Piece, _: Alignment) -> bytes:
    return b'{"request_id":"simulated","audios":["%b"]}' % base64.b64encode(piece.audio)


def _reply(status: int, code: str, message: str) -> web.Response:
    error = {"request_id": "simulated", "message": message, "code": code}
    return web.json_response({"error": error}, status=status)


def _error(fault: Fault, message: str) -> web.Response:
    return _reply(*_ERRORS[fault], message)


def _invalid(error: Invalid) -> web.Response:
    return _reply(400, "invalid_request_error", f"{error.name}: {error.problem}")


API = Api(("/text-to-speech{route:(?:/stream)?}",), "api-subscription-key", _answer, _error, _invalid)
