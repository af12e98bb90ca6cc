"""ElevenLabs' HTTP routes for speech and for dialogue."""

import base64
import json
from functools import partial
from typing import Any

from aiohttp import web

from loadtest.simulator.api import Alignment, Answer, Api, Call, Invalid, text_in, without
from loadtest.simulator.script import Fault
from loadtest.simulator.speech import MS_PER_CHARACTER, Piece
from sayonce_edge.model.formats import DEFAULT_FORMAT, FORMATS

_ROUTE = "{route:(?:/stream)?(?:/with-timestamps)?}"
_MAX_CHARACTERS = 40_000
_MAX_DIALOGUE_CONTEXT = 100
_ERRORS = {
    Fault.SERVER_ERROR: (500, "internal_error", "internal_error"),
    Fault.RATE_LIMITED: (429, "rate_limit_error", "too_many_concurrent_requests"),
    Fault.UNAUTHORIZED: (401, "authentication_error", "invalid_api_key"),
    Fault.OUT_OF_CREDIT: (401, "authentication_error", "quota_exceeded"),
    Fault.PAYMENT_REQUIRED: (402, "payment_required", "paid_plan_required"),
    Fault.UNKNOWN_VOICE: (404, "not_found", "voice_not_found"),
}


def _answer(request: web.Request, body: dict[str, Any]) -> Answer:
    if voice := request.match_info.get("voice"):
        call = Call.of(request, body, voice, text_in(body, "text", _MAX_CHARACTERS))
        fields, turns = without(call.query | body, "text"), []
    else:
        turns = _turns(body)
        call = Call.of(request, body, turns[0]["voice_id"], "".join(turn["text"] for turn in turns))
        fields = _dialogue_fields(call.query | body)
    audio_format = FORMATS.get(request.query.get("output_format", DEFAULT_FORMAT.name))
    if audio_format is None:
        raise Invalid("output_format", "Input should be a known format", "query")
    streams = call.route.startswith("/stream")
    if call.route.endswith("/with-timestamps"):
        return Answer(call, fields, audio_format, streams, "application/json", partial(_line, call, turns))
    return Answer(call, fields, audio_format, streams)


def _turns(body: dict[str, Any]) -> list[dict[str, str]]:
    turns = body.get("inputs")
    if not (turns and isinstance(turns, list) and all(isinstance(turn, dict) for turn in turns)):
        raise Invalid("inputs", "Input should be a list of turns")
    for turn in turns:
        text_in(turn, "text", _MAX_CHARACTERS)
        text_in(turn, "voice_id", _MAX_CHARACTERS)
    for name in ("previous_text", "future_text"):
        if body.get(name):
            text_in(body, name, _MAX_DIALOGUE_CONTEXT)
    return turns


def _dialogue_fields(given: dict[str, Any]) -> dict[str, Any]:
    """Under the speech route's names, so that a single turn sounds as it does there."""
    fields = without(given, "settings", "future_text", *(["inputs"] if len(given["inputs"]) == 1 else []))
    return fields | {
        "model_id": given.get("model_id") or "eleven_v3",
        "voice_settings": given.get("settings"),
    }


def _line(call: Call, turns: list[dict[str, str]], piece: Piece, how: Alignment) -> bytes:
    aligned = how.is_sent and piece.characters
    alignment = json.dumps(piece.alignment(call.text, own_clock=how.clock_restarts) if aligned else None)
    segments = f',"voice_segments":{json.dumps(_segments(turns, piece))}' if turns else ""
    # Base64 needs no escaping, and is most of the line: keep it away from the JSON encoder.
    return b'{"audio_base64":"%b","alignment":%b,"normalized_alignment":%b%b}\n' % (
        base64.b64encode(piece.audio),
        alignment.encode(),
        alignment.encode(),
        segments.encode(),
    )


def _segments(turns: list[dict[str, str]], piece: Piece) -> list[dict[str, Any]]:
    segments, edge = [], 0
    for index, turn in enumerate(turns):
        first = max(edge, piece.characters.start)
        edge += len(turn["text"])
        if first < (last := min(edge, piece.characters.stop)):
            segments.append(
                {"voice_id": turn["voice_id"], "dialogue_input_index": index}
                | {"start_time_seconds": first * MS_PER_CHARACTER / 1000}
                | {"end_time_seconds": last * MS_PER_CHARACTER / 1000}
                | {"character_start_index": first - piece.characters.start}
                | {"character_end_index": last - piece.characters.start}
            )
    return segments


def _error(fault: Fault, message: str) -> web.Response:
    status, kind, code = _ERRORS[fault]
    detail = {"type": kind, "code": code, "message": message, "status": code}
    return web.json_response({"detail": detail}, status=status)


def _invalid(error: Invalid) -> web.Response:
    detail = [{"loc": [error.place, error.name], "msg": error.problem, "type": "value_error"}]
    return web.json_response({"detail": detail}, status=422)


API = Api(
    ("/v1/text-to-speech/{voice}" + _ROUTE, "/v1/text-to-dialogue" + _ROUTE),
    "xi-api-key",
    _answer,
    _error,
    _invalid,
    states_usage=True,
)
