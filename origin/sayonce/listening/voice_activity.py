"""Telling speech from silence and noise with Silero's detector, and cutting a recording at its pauses."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from faster_whisper.vad import get_vad_model

from sayonce.listening.audio_input import Samples
from sayonce.listening.transcript import SAMPLE_RATE

FRAME = 512
FRAME_SECONDS = FRAME / SAMPLE_RATE
# Speech starts above the first probability, and goes on until it falls below the second.
SPEECH, STILL_SPEECH = 0.5, 0.35
_CONTEXT = 64


def frames(seconds: float) -> int:
    return round(seconds / FRAME_SECONDS)


MIN_SPEECH_FRAMES = frames(0.096)
_MARGIN = frames(0.4)
_LONG_PAUSE = frames(2.0)
_MAX_PASSAGE = frames(24.0)
_PAUSE_WIDTH = frames(0.5)


class VoiceDetector:
    """Keeps the model's memory between calls, which faster-whisper's own wrapper starts afresh."""

    def __init__(self) -> None:
        self._session = get_vad_model().session
        self._h = self._c = np.zeros((1, 1, 128), np.float32)
        self._rest = np.zeros(_CONTEXT, np.float32)

    def feed(self, samples: Samples) -> list[tuple[Samples, float]]:
        """Each frame that is now complete, with the probability that it is speech."""
        held = np.concatenate([self._rest, samples], dtype=np.float32)
        count = (len(held) - _CONTEXT) // FRAME
        self._rest = held[count * FRAME :].copy()
        if not count:
            return []
        rows = np.lib.stride_tricks.sliding_window_view(held, _CONTEXT + FRAME)[::FRAME].copy()
        chances, self._h, self._c = self._session.run(None, {"input": rows, "h": self._h, "c": self._c})
        return list(zip(rows[:, _CONTEXT:], chances.ravel().tolist(), strict=True))

    def flush(self) -> list[tuple[Samples, float]]:
        """The last frame, if it is incomplete, filled with silence."""
        return self.feed(np.zeros(-(len(self._rest) - _CONTEXT) % FRAME, np.float32))


@dataclass(frozen=True, slots=True)
class Passage:
    """Speech that fits Whisper's window, with a little of the quiet around it."""

    start: float
    samples: Samples
    speech: Samples
    """For each frame, the probability that it is speech."""


def passages(blocks: Iterable[Samples]) -> Iterator[Passage]:
    """Leaves out long pauses, and cuts long speech where it is quietest. Holds one passage at a time."""
    held: list[tuple[Samples, float]] = []
    seen = quiet = 0

    def take(count: int) -> Iterator[Passage]:
        taken, start = held[:count], seen - len(held)
        del held[:count]
        speech = np.array([chance for _, chance in taken], np.float32)
        if np.count_nonzero(speech >= SPEECH) >= MIN_SPEECH_FRAMES:
            end = np.flatnonzero(speech >= STILL_SPEECH)[-1] + 1 + _MARGIN
            samples = np.concatenate([frame for frame, _ in taken[:end]])
            yield Passage(start * FRAME_SECONDS, samples, speech[:end])

    for frame, chance in _judged(blocks):
        held.append((frame, chance))
        seen += 1
        quiet = 0 if chance >= STILL_SPEECH else quiet + 1
        if quiet >= len(held):
            del held[:-_MARGIN]
        elif quiet >= _LONG_PAUSE:
            yield from take(len(held) - _MARGIN)
        elif len(held) >= _MAX_PASSAGE:
            yield from take(_best_cut(held))
    yield from take(len(held))


def _judged(blocks: Iterable[Samples]) -> Iterator[tuple[Samples, float]]:
    detector = VoiceDetector()
    for block in blocks:
        for start in range(0, len(block), 10 * SAMPLE_RATE):
            yield from detector.feed(block[start : start + 10 * SAMPLE_RATE])
    yield from detector.flush()


def _best_cut(held: list[tuple[Samples, float]]) -> int:
    """The quietest frame of the clearest pause in the later part."""
    first = len(held) // 3
    chances = [chance for _, chance in held[first:]]
    pause = first + int(np.convolve(chances, np.hanning(_PAUSE_WIDTH), "valid").argmin())
    return min(range(pause, pause + _PAUSE_WIDTH), key=lambda at: float(np.square(held[at][0]).sum()))
