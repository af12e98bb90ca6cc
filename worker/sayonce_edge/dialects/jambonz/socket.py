"""jambonz's socket. It lasts a whole call, and has one unnamed context at a time, which a flush ends."""

import re

from sayonce_edge.dialects.jambonz.http import voice_in
from sayonce_edge.dialects.parsing import pcm_at, query_integer, required_text
from sayonce_edge.dialects.socket_protocol import (
    EndOf,
    Frame,
    Input,
    Message,
    Opening,
    Outgoing,
    SocketProtocol,
)
from sayonce_edge.errors import Refusal
from sayonce_edge.http.fields import Fields, invalid
from sayonce_edge.model.request import SpeechRequest

_TELEPHONE_RATE = 8000


class JambonzSocket(SocketProtocol):
    idle_seconds = 3600
    """A caller may be on hold, or talking, for a long time."""

    def __init__(self, _route: re.Match[str], query: dict[str, str]) -> None:
        audio_format = pcm_at("sampleRate", query_integer(query, "sampleRate") or _TELEPHONE_RATE)
        fields = Fields(query)
        params = voice_in(fields)
        self._pattern = SpeechRequest("jambonz", "", params, audio_format, session=fields.name("call_sid"))

    def greeting(self) -> Outgoing:
        audio = {"sample_rate": self._pattern.format.sample_rate, "base64_encoding": False}
        return [{"type": "connect", "data": audio}]

    def read(self, fields: Fields) -> Message:
        match fields.text("type"):
            case "stream":
                return Message(opens=True, inputs=[Input(required_text(fields, "text"))])
            case "flush":
                return Message(flush=True, ending=EndOf.TURN)
            case "stop":
                return Message(ending=EndOf.SOCKET)
            case "keepalive":
                return Message()
        raise invalid("type", "one of stream, flush, stop, keepalive")

    def opening(self, _fields: Fields) -> Opening:
        return Opening(self._pattern)

    def audio(self, _context: str, frame: Frame) -> Outgoing:
        return [frame.audio] if frame.audio else []

    def final(self, _context: str) -> Outgoing:
        return []

    def error(self, _context: str | None, refusal: Refusal) -> Outgoing:
        return [{"type": "error", "error": refusal.message, "code": refusal.code}]
