"""Transcribing a recording of any length. `streaming.py` does the same for speech that is still going on."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from sayonce.listening.audio_input import Samples
from sayonce.listening.transcript import DEFAULT_MODEL as DEFAULT_MODEL
from sayonce.listening.transcript import SAMPLE_RATE, Segment, Transcript, Word, segments_of
from sayonce.listening.voice_activity import Passage, passages
from sayonce.listening.whisper import MAX_TOKENS, WINDOW_SECONDS, Decoded, LanguageGuess, Whisper

# The sizes on which a short window was measured.
_SHORT_WINDOW_MODELS = frozenset({"tiny", "tiny.en", "base", "base.en", "small"})
SILENCE_SECONDS = 3.0
_MIN_HALVED_SECONDS = 6.0
_MAX_UNHEARD_SECONDS = 1.5
_LOOP_COMPRESSION = 2.4
_MIN_WORD_SECONDS = 0.05
# Whisper's codes where they differ from the standard's.
_CODES = {"fil": "tl", "iw": "he", "jv": "jw", "nb": "no", "cmn": "zh"}


class BadHint(ValueError):
    """The language cannot be used. The message says why."""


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
        code = _CODES.get(code, code)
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
        job = Transcription(self, language, vocabulary, word_times)
        segments = tuple(job.segments([samples] if isinstance(samples, np.ndarray) else samples))
        return Transcript(job.language, job.duration, segments)


class Transcription:
    """One recording, for a caller that wants its segments as they come."""

    def __init__(
        self,
        recogniser: Recogniser,
        language: str | None = None,
        vocabulary: str = "",
        word_times: bool = True,
    ) -> None:
        self._whisper = recogniser.whisper
        self._guess = LanguageGuess(self._whisper, recogniser.language_code(language))
        self._vocabulary = self._whisper.vocabulary_tokens(vocabulary)
        self._word_times = word_times
        self._silence = SILENCE_SECONDS if recogniser.model in _SHORT_WINDOW_MODELS else WINDOW_SECONDS
        self._samples = 0

    @property
    def language(self) -> str | None:
        return self._guess.code

    @property
    def duration(self) -> float:
        return self._samples / SAMPLE_RATE

    def segments(self, blocks: Iterable[Samples]) -> Iterator[Segment]:
        return filter(None, self.steps(blocks))

    def steps(self, blocks: Iterable[Samples]) -> Iterator[Segment | None]:
        """Has `None` among the segments, so that each step is short even where the audio has no words."""
        for passage in passages(self._counted(blocks)):
            if passage:
                yield from self._heard_in(passage)
                self._guess.move_on()
            yield None

    def _counted(self, blocks: Iterable[Samples]) -> Iterator[Samples]:
        for block in blocks:
            self._samples += len(block)
            yield block

    def _heard_in(self, passage: Passage) -> Iterator[Segment]:
        """Whisper may loop, skip a sentence or run out of tokens. Each is rarer in a shorter passage."""
        encoded = self._whisper.encode(passage.samples, self._silence)
        language = self._guess.hear(encoded)
        limit = token_limit(passage.seconds)
        decoded = self._whisper.decode(encoded, language, self._vocabulary, limit=limit)
        can_halve = passage.seconds >= _MIN_HALVED_SECONDS
        if self._is_broken(decoded) and not can_halve:
            encoded = self._whisper.encode(passage.samples)
            decoded = self._whisper.decode(encoded, language, self._vocabulary, limit=limit, beams=5)
        if decoded.is_noise:
            self._guess.disregard()
            return
        if not (self._word_times or can_halve or decoded.is_cut_off):
            if text := self._whisper.text_of(decoded.tokens):
                yield Segment(text, passage.start, min(passage.start + passage.seconds, self.duration))
            return
        words = passage.fitted(self._whisper.words(encoded, language, decoded, passage.start))
        if can_halve and (self._is_broken(decoded) or passage.longest_unheard(words) > _MAX_UNHEARD_SECONDS):
            for half in passage.halves():
                yield from self._heard_in(half)
        else:
            last = self.duration  # The last frame was filled out with silence.
            words = [replace(each, start=min(each.start, last), end=min(each.end, last)) for each in words]
            yield from segments_of(without_echo(words))

    def _is_broken(self, decoded: Decoded) -> bool:
        text = self._whisper.text_of(decoded.tokens).encode()
        return decoded.is_cut_off or len(text) > _LOOP_COMPRESSION * len(zlib.compress(text))


def without_echo(words: list[Word], earlier: Sequence[Word] = ()) -> list[Word]:
    """Drops an ending that repeats what came before and takes no time, as a speaker's own repeat would."""
    said = [word.bare for word in (*earlier, *words)]
    for at in range(len(words)):
        before, opening = said[: len(earlier) + at], said[len(earlier) + at :][:3]
        is_squeezed = [word.end - word.start < _MIN_WORD_SECONDS for word in words[at:]]
        is_repeat = any(before[start : start + len(opening)] == opening for start in range(len(before)))
        if is_repeat and any(is_squeezed[:2]) and 2 * sum(is_squeezed) >= len(is_squeezed):
            return words[:at]
    return words


def token_limit(seconds: float) -> int:
    """More than anyone says in that time, even in a script that takes several tokens a letter."""
    return min(16 + round(40 * seconds), MAX_TOKENS)
