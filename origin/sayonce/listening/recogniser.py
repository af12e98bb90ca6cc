"""Transcribing a recording of any length. `streaming.py` does the same for speech that is still going on."""

from collections.abc import Iterable, Iterator

import numpy as np

from sayonce.listening.audio_input import Samples
from sayonce.listening.transcript import SAMPLE_RATE, Segment, Transcript, segments_of
from sayonce.listening.voice_activity import passages
from sayonce.listening.whisper import FULL_WINDOW_SECONDS, Whisper

DEFAULT_MODEL = "base"


class BadHint(ValueError):
    """The language or the vocabulary cannot be used. The message says why."""


class Recogniser:
    """Blocks, and may be shared between threads. Raises `ModelError`.

    Each call uses `threads` cores. Up to `workers` calls run at once, on one copy of the weights.
    """

    def __init__(self, model: str = DEFAULT_MODEL, threads: int = 1, workers: int = 1) -> None:
        self.model = model
        self.whisper = Whisper(model, threads, workers)

    def language_code(self, language: str | None) -> str | None:
        """Whisper's code for a tag such as `hi-IN`. Raises `BadHint` if this model lacks the language."""
        if not language:
            return None
        code = language.replace("_", "-").partition("-")[0].lower()
        if code not in self.whisper.languages:
            known = " ".join(sorted(self.whisper.languages))
            raise BadHint(f"The model does not know that language. It knows: {known}.")
        return code

    def transcribe(
        self,
        samples: Samples | Iterable[Samples],
        language: str | None = None,
        vocabulary: str = "",
        word_times: bool = True,
    ) -> Transcript:
        """`samples` are mono at 16 kHz: one array, or blocks, of which few are held at a time."""
        code = self.language_code(language)
        total = 0

        def counted() -> Iterator[Samples]:
            nonlocal total
            for block in [samples] if isinstance(samples, np.ndarray) else samples:
                total += len(block)
                yield block

        segments: list[Segment] = []
        for passage in passages(counted()):
            seconds = len(passage.samples) / SAMPLE_RATE
            encoded = self.whisper.encode(passage.samples, 15.0 if seconds < 12 else FULL_WINDOW_SECONDS)
            code = code or self.whisper.language_of(encoded)[0]
            tokens = self.whisper.decode(encoded, code, vocabulary)
            if word_times:
                segments += segments_of(self.whisper.words(encoded, code, tokens, passage.start))
            elif text := self.whisper.tokenizer(code).decode(tokens).strip():
                segments.append(Segment(text, passage.start, passage.start + seconds))
        return Transcript(code, total / SAMPLE_RATE, tuple(segments))
