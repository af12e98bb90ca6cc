"""The socket that Azure's SDKs speak. Each request on it, which Azure calls a turn, is a context."""

import re
from dataclasses import dataclass, replace

from sayonce_edge.dialects.azure.boundaries import SWITCHES, Boundaries, Event
from sayonce_edge.dialects.azure.document import speech_from
from sayonce_edge.dialects.azure.frames import TICKS_PER_MS, audio_message, parse_text, text_message
from sayonce_edge.dialects.azure.http import format_called, sound_query
from sayonce_edge.dialects.azure.prosody import ATTRIBUTES, with_prosody
from sayonce_edge.dialects.azure.voices import chosen_language, short_name
from sayonce_edge.dialects.socket_protocol import (
    MAX_IDLE_SECONDS,
    EndOf,
    Frame,
    Input,
    Message,
    Opening,
    Outgoing,
    SocketProtocol,
)
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import Fields, invalid, json_object, present
from sayonce_edge.http.websocket import CloseCode
from sayonce_edge.model.formats import AudioFormat
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.ssml import SSML

ROUTE = re.compile(r"(?:/tts)?/cognitiveservices/websocket/v[12]/?")
BAD_REQUEST, THROTTLED = 1007, 4429
"""The close codes that the SDK knows, and does not retry."""

_REQUEST_ID = re.compile(r"[A-Za-z0-9-]{1,64}")
_MAX_REASON_BYTES = 123


@dataclass(slots=True)
class _Turn:
    boundaries: Boundaries
    has_started: bool = False
    ms: float = 0


class AzureSocket(SocketProtocol):
    idle_seconds = MAX_IDLE_SECONDS
    ends_on_error = True

    def __init__(self, _route: re.Match[str], query: dict[str, str]) -> None:
        self._query = sound_query(query)
        self._format: AudioFormat | None = None
        self._events: frozenset[str] = frozenset()
        self._turns: dict[str, _Turn] = {}
        self._opening: Opening

    def decode(self, data: bytes) -> Fields:
        path, request_id, body = parse_text(data)
        try:
            return Fields({"path": path, "id": request_id, "body": body.decode()})
        except UnicodeDecodeError:
            raise invalid("message", "UTF-8 text") from None

    def read(self, fields: Fields) -> Message:
        path, id, body = (fields.text(name) or "" for name in ("path", "id", "body"))
        match path:
            case "speech.config" | "telemetry":
                return Message()
            case "synthesis.context":
                return self._configure(id, Fields(json_object(body.encode())).object("synthesis"))
            case "ssml":
                return replace(self._begin(id, speech_from(body, self._query)), ending=EndOf.CONTEXT)
            case "text.piece":
                return Message(id, inputs=[Input(body)])
            case "text.end":
                return Message(id, ending=EndOf.CONTEXT)
            case "synthesis.control" if json_object(body.encode()).get("action") == "stop":
                return Message(id, cancels=True)
        raise invalid("Path", "a message of speech synthesis, such as `synthesis.context` or `ssml`")

    def _configure(self, id: str, synthesis: Fields) -> Message:
        audio, streamed = synthesis.object("audio"), synthesis.object("input")
        switches = audio.object("metadataOptions").rest
        wanted = {name for name, value in switches.items() if value in (True, "true")}
        if "visemeEnabled" in wanted or "video" in synthesis.rest:
            raise Refusal(Cause.UNSUPPORTED_OPTION, "Sayonce has no visemes and no video.")
        self._format = format_called(audio.text("outputFormat"), "outputFormat")
        self._events = frozenset(kind for name, kind in SWITCHES.items() if name in wanted)
        if not streamed.flag("bidirectionalStreamingMode"):
            return Message()
        return self._begin(id, SpeechRequest("azure", "", self._streamed_voice(streamed)))

    def _streamed_voice(self, given: Fields) -> VoiceParams:
        """Text that is streamed has no SSML, so its voice comes in the context."""
        given.rest = {name: value for name, value in given.rest.items() if value != ""}
        voice = short_name(given.name("voiceName") or "")
        params = VoiceParams(
            voice,
            language=chosen_language(given.language("language"), voice),
            style=given.name("style"),
            options=present(lexicon=given.text("customLexiconUrl")),
            query=self._query,
        )
        params = with_prosody(params, {name: given.text(name) or "" for name in ATTRIBUTES})
        if given.rest:
            raise Refusal(Cause.UNSUPPORTED_OPTION, f"Sayonce does not take `{min(given.rest)[:40]}`.")
        return params

    def _begin(self, id: str, speech: SpeechRequest) -> Message:
        if self._format is None:
            raise Refusal(Cause.INVALID_REQUEST, "Send a `synthesis.context` message first.")
        if not _REQUEST_ID.fullmatch(id) or id in self._turns:
            raise invalid("X-RequestId", "a new id of letters and digits")
        self._turns[id] = _Turn(Boundaries(self._events, is_ssml=SSML in speech.params.options))
        pattern = replace(
            speech, text="", turns=speech.turns[:1], format=self._format, timestamps=bool(self._events)
        )
        voices = list(dict.fromkeys(turn.voice for turn in speech.turns))
        self._opening = Opening(pattern, voices, carries_markup=False)
        inputs = [Input(speech.text[start:end], voice, True) for voice, start, end in speech.turns]
        return Message(id, opens=True, inputs=inputs or [Input(speech.text)])

    def opening(self, _fields: Fields) -> Opening:
        return self._opening

    def audio(self, context: str, frame: Frame) -> Outgoing:
        turn = self._turns[context]
        turn.ms += frame.ms
        events = turn.boundaries.feed(frame.timings) if frame.timings else []
        audio = [audio_message(context, frame.content_type, frame.audio)] if frame.audio else []
        return [*_start(context, turn), *_metadata(context, events), *audio]

    def final(self, context: str) -> Outgoing:
        turn = self._turns.pop(context)
        end = {"Type": "SessionEnd", "Data": {"Offset": round(turn.ms * TICKS_PER_MS)}}
        metadata = _metadata(context, [*turn.boundaries.finish(), end])
        return [*_start(context, turn), *metadata, text_message("turn.end", context, {})]

    def cancelled(self, context: str) -> Outgoing:
        """It may have been stopped in the middle of its final messages."""
        turn = self._turns.pop(context, None)
        return [*(_start(context, turn) if turn else []), text_message("turn.end", context, {})]

    def error(self, _context: str | None, _refusal: Refusal) -> Outgoing:
        """Azure has no message for an error. It closes the socket, and the SDK opens another."""
        return []

    def closing(self, refusal: Refusal) -> tuple[int, str]:
        code = THROTTLED if refusal.status == 429 else BAD_REQUEST
        reason = refusal.message.encode(errors="replace")[:_MAX_REASON_BYTES].decode(errors="ignore")
        return CloseCode.INTERNAL if refusal.status >= 500 else code, reason


def _start(id: str, turn: _Turn) -> list[str]:
    if turn.has_started:
        return []
    turn.has_started = True
    context = {"context": {"serviceTag": id}}
    response = context | {"audio": {"type": "inline", "streamId": id}}
    return [text_message("turn.start", id, context), text_message("response", id, response)]


def _metadata(id: str, events: list[Event]) -> list[str]:
    return [text_message("audio.metadata", id, {"Metadata": events})] if events else []
