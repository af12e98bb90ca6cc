"""What the origin needs from an engine. Queueing, retries and the breaker are the origin's business."""

from collections.abc import AsyncGenerator, Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from pydantic import BaseModel, ConfigDict, Field

from sayonce_edge.model.formats import AudioFormat
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.timings import Timings


class EngineSettings(BaseModel):
    """The part of `[engines.NAME]` that every kind has. Each engine extends it."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    kind: str = Field(description="Which engine this is.")
    concurrency: int | None = Field(
        default=None, ge=1, description="The most calls at once. Left out, the plan's limit is learned."
    )
    queue: int = Field(default=1000, ge=0, description="New replies are refused once this many calls wait.")
    queue_seconds: float = Field(
        default=6, gt=0, description="The longest that a new reply waits for a slot."
    )
    revision: str = Field(default="1", description="Change it when a voice changes under you.")

    def identity(self) -> dict[str, str | int]:
        """The settings that can change the audio. They go into every key."""
        return {"kind": self.kind, "revision": self.revision}

    def limit_group(self, model: str | None) -> str:
        """Models that the provider limits apart have different names here."""
        return ""


@dataclass(frozen=True, slots=True)
class Utterance:
    """One call to an engine."""

    text: str
    params: VoiceParams
    context: Mapping[str, Any] = field(default_factory=dict)
    """The caller's `previous_text`, `next_text`, `previous_request_ids` and `next_request_ids`."""
    zero_retention: bool = False
    """The caller asked the provider to keep no record."""
    on_answer: Callable[[int, Mapping[str, str]], None] = field(default=lambda *_: None, compare=False)
    """Hears the status and the headers of each of a provider's answers. Names are in lower case."""


@dataclass(frozen=True, slots=True)
class Chunk:
    """The next stretch of an utterance. Either part may be missing, and `audio` may end mid-sample."""

    audio: bytes
    timings: Timings | None = None
    """For the next characters of the text, counted from the start of the utterance."""


class EngineFailure(Exception):
    """The engine, not the request, is at fault. The message is logged, so it holds no text and no key."""


class EngineTimeout(EngineFailure):
    """The provider took too long. It may still bill the call, so the call is not made again."""


class EngineSetupError(Exception):
    """The engine cannot start. The message tells the operator what to change."""


class Engine(Protocol):
    async def start(self, voices: Collection[str]) -> Mapping[str, str]:
        """Get ready to speak the profiles' `voices`, or raise `EngineSetupError`.

        Returns a digest for each voice that is a local file, so that a changed file changes the key.
        """

    def check(self, params: VoiceParams) -> None:
        """Raise a `Refusal` that names the voice or option this engine cannot honour. No I/O."""

    def sample_rate(self, params: VoiceParams) -> int: ...

    def speak(self, utterance: Utterance) -> AsyncGenerator[Chunk, None]:
        """Mono 16-bit little-endian PCM as it is made. Ending without an error vouches that it is whole.

        Raises `Refusal` for the provider's own 4xx, and `EngineFailure` for anything else.
        """

    async def close(self) -> None: ...


@runtime_checkable
class Relay(Protocol):
    """An engine that encodes for itself, so that observe mode can pass its bytes on untouched."""

    def relay(
        self, utterance: Utterance, audio_format: AudioFormat, *, timestamps: bool, stream: bool
    ) -> AsyncGenerator[Chunk, None]:
        """Like `speak`, in `audio_format` and by the route that the caller would have used."""
