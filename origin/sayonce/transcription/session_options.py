"""A realtime session's settings, as `session.update` changes them and as its events show them."""

from dataclasses import dataclass, field, replace
from typing import Any

from sayonce.transcription.hints import Hints
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import Fields, invalid

_CODECS = {"audio/pcm": "pcm_s16le", "audio/pcmu": "pcm_mulaw", "audio/pcma": "pcm_alaw"}
_PCM_RATE, _PHONE_RATE = 24_000, 8000
_SILENCE_MS, _LEAST_SILENCE_MS = 500, 100


@dataclass(frozen=True, slots=True)
class SessionOptions:
    hints: Hints = field(default_factory=Hints)
    format: str = "audio/pcm"
    rate: int = _PCM_RATE
    detects_turns: bool = True
    silence_ms: int = _SILENCE_MS

    def updated(self, session: Fields, with_nulls: dict[str, Any]) -> "SessionOptions":
        """`with_nulls` is the session as it was sent, since here a null turns something off."""
        if session.text("type") not in (None, "transcription"):
            raise Refusal(Cause.UNSUPPORTED_OPTION, "`session.type` must be `transcription`.")
        given = session.object("audio").object("input")
        sent = (with_nulls.get("audio") or {}).get("input") or {}
        options = replace(self, hints=self.hints.updated(given.object("transcription")))
        if "language" in (named := sent.get("transcription") or {}) and not (
            named["language"] or named.get("languages")
        ):
            options = replace(options, hints=replace(options.hints, language=None))
        if "format" in given.rest:
            options = options._with_format(given.object("format"))
        if "turn_detection" in given.rest:
            silence_ms = given.object("turn_detection").integer("silence_duration_ms", 0, 60_000)
            silence_ms = _SILENCE_MS if silence_ms is None else max(silence_ms, _LEAST_SILENCE_MS)
            return replace(options, detects_turns=True, silence_ms=silence_ms)
        if "turn_detection" in sent:
            return replace(options, detects_turns=False, silence_ms=_SILENCE_MS)
        return options

    @property
    def bytes_a_second(self) -> int:
        return self.rate * (2 if self.format == "audio/pcm" else 1)

    def for_worker(self) -> dict[str, Any]:
        return {
            "codec": _CODECS[self.format],
            "rate": self.rate,
            "language": self.hints.language,
            "vocabulary": self.hints.vocabulary,
            "silence_seconds": self.silence_ms / 1000,
        }

    def shown(self, id: str, model: str) -> dict[str, Any]:
        detection = {"type": "server_vad", "silence_duration_ms": self.silence_ms}
        audio = {
            "format": {"type": self.format} | ({"rate": self.rate} if self.format == "audio/pcm" else {}),
            "transcription": {"model": model, "language": self.hints.language, "prompt": self.hints.prompt},
            "noise_reduction": None,
            "turn_detection": detection if self.detects_turns else None,
        }
        return {
            "id": id,
            "object": "realtime.transcription_session",
            "type": "transcription",
            "audio": {"input": audio},
        }

    def _with_format(self, given: Fields) -> "SessionOptions":
        name = given.text("type") or "audio/pcm"
        if name not in _CODECS:
            raise invalid("session.audio.input.format.type", f"one of {', '.join(_CODECS)}")
        rate = (
            (given.integer("rate", _PHONE_RATE, 48_000) or _PCM_RATE) if name == "audio/pcm" else _PHONE_RATE
        )
        return replace(self, format=name, rate=rate)
