"""Sarvam's socket. It has one unnamed context at a time, which a flush ends."""

import re
from base64 import b64encode
from collections.abc import Mapping
from secrets import token_hex
from typing import Any

from sayonce_edge.dialects.parsing import query_flag, required_text
from sayonce_edge.dialects.sarvam.http import speech_from
from sayonce_edge.dialects.socket_protocol import (
    Dial,
    EndOf,
    Frame,
    Input,
    Message,
    Opening,
    Outgoing,
    RelayedProtocol,
    Resolver,
)
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import Fields, invalid, present
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.language import primary

ROUTE = re.compile(r"/text-to-speech/ws(?:/v2)?/?")


class SarvamSocket(RelayedProtocol):
    def __init__(self, route: re.Match[str], query: dict[str, str]) -> None:
        self._path = route[0]
        self._announces_end = query_flag(query, "send_completion_event") is not False
        self._model = present(model=query.pop("model", None))
        self._query = query
        self._pattern: SpeechRequest | None = None
        self._request_id = token_hex(16)

    def read(self, fields: Fields) -> Message:
        kind, data = fields.text("type"), fields.object("data")
        match kind:
            case "config":
                return self._configure(data)
            case "text":
                return Message(opens=True, inputs=[Input(required_text(data, "text"))])
            case "flush":
                return Message(opens=True, flush=True, ending=EndOf.TURN)
            case "ping":
                return Message()
        raise invalid("type", "one of config, text, flush, ping")

    def _pattern_in(self, data: Fields) -> SpeechRequest:
        return speech_from("", Fields(self._model | data.rest), self._query, stream=True)

    def _configure(self, data: Fields) -> Message:
        pattern = self._pattern_in(data)
        before, self._pattern = self._pattern, pattern
        return Message(ending=None if pattern == before else EndOf.SETTINGS)

    def opening(self, _fields: Fields) -> Opening:
        if self._pattern is None:
            raise Refusal(Cause.INVALID_REQUEST, "Send a `config` message first.")
        return Opening(self._pattern)

    def audio(self, _context: str, frame: Frame) -> Outgoing:
        data = {
            "request_id": self._request_id,
            "content_type": frame.content_type,
            "audio": b64encode(frame.audio).decode(),
        }
        return [{"type": "audio", "data": data | present(sayonce=frame.report)}]

    def final(self, _context: str) -> Outgoing:
        return [{"type": "event", "data": {"event_type": "final"}}] if self._announces_end else []

    def error(self, _context: str | None, refusal: Refusal) -> Outgoing:
        """LiveKit decides whether to retry by `code`, as an HTTP status."""
        details = present(cause=refusal.code, retry_after=refusal.retry_after)
        data = {"request_id": self._request_id, "message": refusal.message, "code": refusal.status}
        return [{"type": "error", "data": data | {"details": details}}]

    def first_pattern(self, message: Mapping[str, Any]) -> SpeechRequest | None:
        is_config = message.get("type") == "config"
        return self._pattern_in(Fields(dict(message)).object("data")) if is_config else None

    def dial(self, engine: str, query: Mapping[str, str], profile: VoiceParams) -> Dial:
        return Dial(
            engine, profile.voice, self._path, {**profile.query, **present(model=profile.model), **query}
        )

    def for_provider(self, message: dict[str, Any], resolve: Resolver, *, opens: bool) -> dict[str, Any]:
        if message["type"] != "config" or self._pattern is None:
            return message
        profile, given = resolve(self._pattern), message.get("data") or {}
        language = None if self._pattern.params.language else primary(profile.language)
        code = language and f"{'od' if language == 'or' else language}-IN"
        own = present(target_language_code=code, pace=profile.speed, pitch=profile.pitch)
        defaults = {**profile.settings, **profile.options, **own}
        missing = {name: value for name, value in defaults.items() if given.get(name) is None}
        return message | {"data": given | missing | {"speaker": profile.voice}}
