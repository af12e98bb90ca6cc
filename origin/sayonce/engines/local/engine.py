"""The base class of the engines that run in worker processes, and the timings that it makes for them."""

import unicodedata
from abc import abstractmethod
from collections.abc import AsyncGenerator
from contextlib import aclosing
from itertools import pairwise
from typing import Any, ClassVar, TypeVar

from pydantic import Field

from sayonce.engines.interface import Chunk, Engine, EngineFailure, EngineSettings, Utterance, unsupported
from sayonce.engines.local.frames import Mark
from sayonce.engines.local.pool import ProcessPool
from sayonce.engines.local.text import espeak_text, markup_blanked
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.timings import Timings

TIMEOUT = "Seconds without progress after which a worker is replaced."
_SLOWEST, _FASTEST = 0.5, 2.5


class LocalSettings(EngineSettings):
    concurrency: int = Field(default=2, ge=1, description="The most worker processes.")
    queue_seconds: float = Field(
        default=30, gt=0, description="The longest that a new reply waits for a worker."
    )
    timeout: float = Field(default=10.0, gt=0, description=TIMEOUT)
    not_in_key = EngineSettings.not_in_key | {"timeout"}


Settings = TypeVar("Settings", bound=LocalSettings)


class LocalEngine(Engine[Settings]):
    has_timings = True
    worker_module: ClassVar[str]
    """It calls `frames.serve` when it is run."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._pool = ProcessPool(
            self.name, self.worker_module, size=settings.concurrency, timeout=settings.timeout
        )

    @abstractmethod
    def _job(self, params: VoiceParams) -> dict[str, Any]:
        """What the worker needs besides the text."""

    @abstractmethod
    def _espeak_voice(self, params: VoiceParams) -> str:
        """The eSpeak NG voice that turns the text into phonemes."""

    def check_options(self, params: VoiceParams) -> None:
        if params.speed is not None and not _SLOWEST <= params.speed <= _FASTEST:
            raise unsupported(f"For {self.name}, speed is from {_SLOWEST} to {_FASTEST}.")

    async def synthesize(self, utterance: Utterance) -> AsyncGenerator[Chunk, None]:
        params = utterance.params
        spoken = espeak_text(utterance.text, self._espeak_voice(params))
        if not any(map(_sounds, spoken.text)):
            raise Refusal(Cause.UNSPEAKABLE_TEXT, "The text has nothing but markup and punctuation.")
        timeline = Timeline(utterance.text)
        size = 0
        async with aclosing(self._pool.run({**self._job(params), "text": spoken.text})) as frames:
            async for frame in frames:
                if isinstance(frame, bytes):
                    size += len(frame)
                    yield Chunk(frame)
                elif frame.position < len(spoken.sources):
                    mark = frame._replace(position=spoken.sources[frame.position])
                    if timings := timeline.add(mark):
                        yield Chunk(b"", timings)
        if not size:
            raise EngineFailure("The engine made no audio.")
        if timings := timeline.finish(size // 2 * 1000 // self.sample_rate(params)):
            yield Chunk(b"", timings)

    async def close(self) -> None:
        await self._pool.close()


class Timeline:
    """Turns the times of words, which is what a worker knows, into the times of characters.

    A word's letters share its time evenly, and the silent characters after it share the pause.
    A word's extent is known only when the next one begins, so timings run one word behind the marks.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self._audible = markup_blanked(text)
        self._timed = 0
        self._word: Mark | None = None

    def add(self, mark: Mark) -> Timings | None:
        word = self._word
        if word is None:
            self._word = mark
            return None
        if mark.position <= word.position:  # One written word said as several, such as an amount.
            self._word = word._replace(end=max(word.end, mark.end))
            return None
        self._word = mark._replace(start=max(mark.start, word.start))
        return self._close(word, mark.position, self._word.start)

    def finish(self, duration: int) -> Timings | None:
        return self._close(self._word, len(self._text), duration) if self._word else None

    def _close(self, word: Mark, until: int, next_start: int) -> Timings:
        start = min(word.start, next_start)
        end = min(max(word.end, start), next_start)
        last = until
        while last > word.position + 1 and not _sounds(self._audible[last - 1]):
            last -= 1
        spans = [
            *_shares(word.position - self._timed, 0, start),
            *_shares(last - word.position, start, end),
            *_shares(until - last, end, next_start),
        ]
        text, self._timed = self._text[self._timed : until], until
        return Timings(text, *zip(*spans, strict=True))


def _sounds(character: str) -> bool:
    """Whether it is a letter, a mark, a number or a symbol."""
    return unicodedata.category(character)[0] in "LMNS"


def _shares(count: int, start: int, end: int) -> list[tuple[int, int]]:
    return list(pairwise(start + (end - start) * n // count for n in range(count + 1))) if count else []
