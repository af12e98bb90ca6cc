"""OpenAI's speech route."""

import base64
from typing import Any

from aiohttp import web

from loadtest.simulator.api import Alignment, Answer, Api, Call, Invalid, choice_in, text_in, without
from loadtest.simulator.script import Fault
from loadtest.simulator.speech import Piece
from sayonce_edge.dialects.openai import RESPONSE_FORMATS

_MAX_CHARACTERS = 4096
_DONE = b'data: {"type":"speech.audio.done","usage":{"total_tokens":0}}\n\ndata: [DONE]\n\n'
_ERRORS = {
    Fault.SERVER_ERROR: (500, "server_error", None),
    Fault.RATE_LIMITED: (429, "requests", "rate_limit_exceeded"),
    Fault.UNAUTHORIZED: (401, "invalid_request_error", "invalid_api_key"),
    Fault.OUT_OF_CREDIT: (429, "insufficient_quota", "insufficient_quota"),
    Fault.PAYMENT_REQUIRED: (402, "invalid_request_error", None),
    Fault.UNKNOWN_VOICE: (400, "invalid_request_error", "invalid_value"),
}


def _answer(request: web.Request, body: dict[str, Any]) -> Answer:
    text, model = text_in(body, "input", _MAX_CHARACTERS), text_in(body, "model", _MAX_CHARACTERS)
    is_custom = isinstance(body.get("voice"), dict)
    voice = text_in(body["voice"] if is_custom else body, "id" if is_custom else "voice", _MAX_CHARACTERS)
    call = Call.of(request, body, voice, text)
    fields = without(call.query | body, "input", "voice", "response_format", "stream_format")
    audio_format = RESPONSE_FORMATS[choice_in(body, "response_format", RESPONSE_FORMATS, "mp3")]
    shapes = ["audio"] if model.startswith("tts-1") else ["audio", "sse"]
    if choice_in(body, "stream_format", shapes, "audio") == "sse":
        return Answer(call, fields, audio_format, True, "text/event-stream", _delta, _DONE, hides_length=True)
    return Answer(call, fields, audio_format, True, hides_length=True)


def _delta(piece: Piece, _: Alignment) -> bytes:
    return b'data: {"type":"speech.audio.delta","audio":"%b"}\n\n' % base64.b64encode(piece.audio)


def _error(fault: Fault, message: str) -> web.Response:
    status, kind, code = _ERRORS[fault]
    error = {"message": message, "type": kind, "param": None, "code": code}
    return web.json_response({"error": error}, status=status)


def _invalid(error: Invalid) -> web.Response:
    return _error(Fault.UNKNOWN_VOICE, f"{error.name}: {error.problem}")


API = Api(("/v1/audio/speech",), "authorization", _answer, _error, _invalid, key_prefix="Bearer ")
