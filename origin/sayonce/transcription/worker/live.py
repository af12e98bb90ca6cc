"""One socket's audio, whose settings may change as it goes."""

from typing import Any

from sayonce.listening.audio_input import RawAudio
from sayonce.listening.recogniser import Recogniser
from sayonce.listening.streaming import Event, SpeechStarted, Stream, WordsSettled
from sayonce.listening.transcript import SAMPLE_RATE


class LiveAudio:
    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        self._format: tuple[int, str] | None = None
        self._hints: tuple[str | None, str] | None = None
        self._is_speaking = False
        self._samples = 0
        self._stream_start = 0.0

    def clear(self) -> None:
        self._format = self._hints = None
        self._is_speaking = False

    def hear(self, audio: bytes, job: dict[str, Any]) -> dict[str, Any]:
        """Times count from the socket's first audio. New hints wait for a pause, so no word is cut in two."""
        if self._format != (audio_format := (job["rate"], job["codec"])):
            self._format, self._decoder = audio_format, RawAudio(*audio_format)
        if self._hints != (hints := (job["language"], job["vocabulary"])) and not self._is_speaking:
            self._hints, self._stream = hints, Stream(self._recogniser, *hints)
            self._stream_start = self._samples / SAMPLE_RATE
        self._stream.silence_seconds = job["silence_seconds"]
        samples = self._decoder.decode(audio)
        self._samples += len(samples)
        events = self._stream.feed(samples) + (self._stream.finish() if job["finish"] else [])
        heard = [self._noted(event) for event in events]
        return {"heard": heard, "seconds": len(samples) / SAMPLE_RATE, "now": self._samples / SAMPLE_RATE}

    def _noted(self, event: Event) -> tuple[str, str | float]:
        if isinstance(event, WordsSettled):
            return "words", "".join(word.spaced for word in event.words)
        self._is_speaking = isinstance(event, SpeechStarted)
        return "started" if self._is_speaking else "stopped", self._stream_start + event.at
