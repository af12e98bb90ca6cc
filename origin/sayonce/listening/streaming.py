"""Transcribing speech as it arrives. Blocks, and does no I/O, so a server can drive many streams."""

from dataclasses import dataclass, replace

import numpy as np

from sayonce.listening.audio_input import Samples
from sayonce.listening.recogniser import Recogniser
from sayonce.listening.transcript import Word, joined
from sayonce.listening.voice_activity import FRAME_SECONDS, SPEECH, STILL_SPEECH, VoiceDetector, frames

DEFAULT_SILENCE_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class SpeechStarted:
    at: float


@dataclass(frozen=True, slots=True)
class WordsSettled:
    """These words will not change. Append each one's `spaced` to the utterance so far."""

    words: tuple[Word, ...]


@dataclass(frozen=True, slots=True)
class UtteranceEnded:
    """Follows each `SpeechStarted`, once all its words have settled. `text` joins them, and may be empty."""

    at: float
    text: str


Event = SpeechStarted | WordsSettled | UtteranceEnded


class Stream:
    """One speaker's audio. Call it from one thread at a time. Times count from the first sample fed.

    An utterance ends after `silence_seconds` of quiet, which may be changed between calls, or at `finish`.
    """

    def __init__(
        self,
        recogniser: Recogniser,
        language: str | None = None,
        vocabulary: str = "",
        silence_seconds: float = DEFAULT_SILENCE_SECONDS,
    ) -> None:
        self.language = recogniser.language_code(language)
        self.silence_seconds = silence_seconds
        self._recogniser = recogniser
        self._vocabulary = vocabulary
        self._detector = VoiceDetector()
        self._held: list[Samples] = []
        self._seen = self._quiet = 0
        self._speaking = False

    def feed(self, samples: Samples) -> list[Event]:
        """Give it all the audio that has arrived since the last call: a larger batch costs less a second."""
        events: list[Event] = []
        for frame, chance in self._detector.feed(samples):
            self._held.append(frame)
            self._seen += 1
            self._quiet = 0 if chance >= STILL_SPEECH else self._quiet + 1
            if not self._speaking:
                del self._held[: -frames(0.4)]
                if chance >= SPEECH:
                    self._speaking = True
                    events.append(SpeechStarted((self._seen - 1) * FRAME_SECONDS))
            elif self._quiet >= frames(self.silence_seconds) or len(self._held) >= frames(24):
                events += self.finish()
        return events

    def finish(self) -> list[Event]:
        """Ends the utterance now, if there is one. More audio may be fed afterwards."""
        if not self._speaking:
            return []
        start = (self._seen - len(self._held)) * FRAME_SECONDS
        heard = self._recogniser.transcribe(np.concatenate(self._held), self.language, self._vocabulary)
        self.language = heard.language
        self._held, self._speaking = [], False
        words = tuple(replace(word, start=word.start + start, end=word.end + start) for word in heard.words)
        ended = UtteranceEnded((self._seen - self._quiet) * FRAME_SECONDS, joined(words))
        return [WordsSettled(words), ended] if words else [ended]
