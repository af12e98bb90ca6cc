"""What every format's splicer does."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.model.formats import AudioFormat


class Packet(NamedTuple):
    """A short stretch of the stream that ends where a decoder can stop."""

    data: bytes
    ms: float


class Splicer(ABC):
    """For each sentence: `pause` if it is not the first, any number of `feed`s, and `end`. Then `finish`."""

    def __init__(self, audio_format: AudioFormat) -> None:
        self.source = audio_format
        """The format in which to ask for each sentence."""
        self.skipped_ms = 0.0
        """How much was left out at the start of the present sentence."""

    @abstractmethod
    def feed(self, data: bytes) -> list[Packet]:
        """Takes a sentence's bytes, cut anywhere."""

    @abstractmethod
    def end(self) -> list[Packet]: ...

    @abstractmethod
    def pause(self, ms: float, untimed_ms: float) -> list[Packet]:
        """Silence that makes the gap up to `ms`. The last sentence ran `untimed_ms` past its timings."""

    def keep_quiet(self) -> list[Packet]:
        """Before a sentence's first `feed`, or its `end`: the silence there is meant, and is not trimmed."""
        return []

    def finish(self) -> list[Packet]:
        return []


def malformed(audio_format: AudioFormat) -> Refusal:
    return Refusal(Cause.ENGINE_FAILED, f"The engine's audio is not valid {audio_format.name}.")
