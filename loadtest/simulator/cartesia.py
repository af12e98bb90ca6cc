"""Cartesia's two HTTP speech routes, and its socket."""

import base64
import json
import re
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import Any

from aiohttp import web

from loadtest.simulator.api import Alignment, Answer, Api, Call, Invalid, choice_in, text_in, without
from loadtest.simulator.script import Fault
from loadtest.simulator.speech import MS_PER_CHARACTER, Piece
from sayonce_edge.dialects.cartesia.http import ENCODINGS, RATES
from sayonce_edge.model.formats import BITRATES, IN_WAV, AudioFormat, Codec

SOCKET = "/tts/websocket"

_MAX_CHARACTERS = 100_000
"""Cartesia states no limit."""
_MODEL = re.compile(r"sonic(?:-[a-z0-9.-]+)?")
_WORD = re.compile(r"(?:<[^<>]*>|\S)+")
_RANGES = {"speed": (0.6, 1.5), "volume": (0.5, 2)}
_INAUDIBLE = ("transcript", "voice", "add_timestamps", "use_normalized_timestamps", "context_id")
_DONE = {"type": "done", "done": True, "status_code": 200}
_ERRORS = {
    Fault.SERVER_ERROR: (500, None),
    Fault.RATE_LIMITED: (429, "concurrency_limited"),
    Fault.UNAUTHORIZED: (401, None),
    Fault.OUT_OF_CREDIT: (402, "quota_exceeded"),
    Fault.PAYMENT_REQUIRED: (402, "plan_upgrade_required"),
    Fault.UNKNOWN_VOICE: (404, "voice_not_found"),
}


def _answer(request: web.Request, body: dict[str, Any]) -> Answer:
    _check(request, body)
    has_events = request.match_info["route"] == "/sse"
    call = Call.of(request, body, body["voice"]["id"], text_in(body, "transcript", _MAX_CHARACTERS))
    fields, audio_format = without(call.query | body, *_INAUDIBLE), _format(body, is_bare=has_events)
    if not has_events:
        return Answer(call, fields, audio_format, True, hides_length=True)
    wire = partial(_lines, call.text if body.get("add_timestamps") else "")
    return Answer(call, fields, audio_format, True, "text/event-stream", wire, _line(_DONE))


def _check(request: web.Request, body: dict[str, Any]) -> None:
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", request.headers.get("cartesia-version", "")):
        raise Invalid("Cartesia-Version", "The header must be a date")
    if not _MODEL.fullmatch(str(body.get("model_id"))):
        raise Invalid("model_id", "The model was not found")
    if not (isinstance(body.get("voice"), dict) and isinstance(body["voice"].get("id"), str)):
        raise Invalid("voice", "An id is required")
    if "language" in body and "locale" in body:
        raise Invalid("locale", "Set `language` or `locale`, never both")
    for name, (low, high) in _RANGES.items():
        if not low <= body.get("generation_config", {}).get(name, 1) <= high:
            raise Invalid(f"generation_config.{name}", f"Input should be from {low} to {high}")


def _format(body: dict[str, Any], *, is_bare: bool) -> AudioFormat:
    given = body.get("output_format") or {}
    container = choice_in(given, "container", ["raw"] if is_bare else ["raw", "wav", "mp3"], None)
    rate = choice_in(given, "sample_rate", RATES, None)
    if container == "mp3":
        bit_rate = choice_in(given, "bit_rate", [kbps * 1000 for kbps in BITRATES], None)
        return AudioFormat(Codec.MP3, rate, bit_rate // 1000)
    samples = ENCODINGS[choice_in(given, "encoding", ENCODINGS, None)]
    wav = next(wav for wav, inside in IN_WAV.items() if inside is samples)
    return AudioFormat(wav if container == "wav" else samples, rate)


def _events(timed_text: str, piece: Piece, since_ms: int = 0) -> Iterator[dict[str, Any]]:
    """The piece's audio, and then the words that end in it."""
    going_on = {"done": False, "status_code": 206}
    yield {"type": "chunk", "data": base64.b64encode(piece.audio).decode(), "step_time": 1.0, **going_on}
    if words := [word for word in _WORD.finditer(timed_text) if word.end() - 1 in piece.characters]:
        columns = {
            "words": [word[0] for word in words],
            "start": [(since_ms + word.start() * MS_PER_CHARACTER) / 1000 for word in words],
            "end": [(since_ms + word.end() * MS_PER_CHARACTER) / 1000 for word in words],
        }
        yield {"type": "timestamps", "word_timestamps": columns, **going_on}


def _lines(timed_text: str, piece: Piece, how: Alignment) -> bytes:
    return b"".join(map(_line, _events(timed_text if how.is_sent else "", piece)))


def _line(event: dict[str, Any]) -> bytes:
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()


def _reply(status: int, code: str | None, message: str) -> web.Response:
    error = {"error_code": code, "title": "Refused", "message": message, "request_id": "simulated"}
    return web.json_response(error, status=status)


API = Api(
    ("/tts{route:/bytes|/sse}",),
    "authorization",
    _answer,
    lambda fault, message: _reply(*_ERRORS[fault], message),
    lambda invalid: _reply(400, None, f"{invalid.name}: {invalid.problem}"),
    key_prefix="Bearer ",
)


class CartesiaSpeaker:
    """One socket. It speaks each message's text at once."""

    def __init__(
        self,
        send: Callable[[Any], Awaitable[None]],
        speak: Callable[[str, str, AudioFormat], Awaitable[list[Piece]]],
    ) -> None:
        self._send = send
        self._pieces = speak
        self._spoken_ms: dict[str, int] = {}

    async def hear(self, message: dict[str, Any]) -> None:
        context, text = message["context_id"], message.get("transcript", "").strip()
        since_ms, events = self._spoken_ms.pop(context, 0), list[dict[str, Any]]()
        if message.get("cancel"):
            return
        for piece in await self._pieces(text, message["voice"]["id"], _format(message, is_bare=True)):
            events += _events(text if message.get("add_timestamps") else "", piece, since_ms)
        if message.get("continue"):
            self._spoken_ms[context] = since_ms + len(text) * MS_PER_CHARACTER
        else:
            events.append(_DONE)
        for event in events:
            await self._send(event | {"context_id": context})
