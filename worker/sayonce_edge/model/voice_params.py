"""Everything but the text that decides how a clip sounds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

DIALOGUE = "dialogue"
"""The option that holds the turns of a dialogue between several voices: a list of `text` and `voice_id`."""


@dataclass(frozen=True, slots=True)
class VoiceParams:
    """A request's fields laid over its voice profile's. `None` and a missing name mean the engine's default.

    Every field but the last goes into the key.
    """

    voice: str
    model: str | None = None
    language: str | None = None
    """A tag from `text.language.canonical`."""
    speed: float | None = None
    """A multiple of the voice's own rate."""
    pitch: float | None = None
    """From -1 (lowest) to 1 (highest); 0 is the voice's own."""
    style: float | str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The provider's voice settings, such as ElevenLabs' `stability`, less speed and style."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The request body's other fields, known (`seed`) or not."""
    query: Mapping[str, str] = field(default_factory=dict)
    """The request's other query parameters, known (`optimize_streaming_latency`) or not."""
    insists_on_language: bool = False
    """The client itself asked the provider for this language, so it is sent even if the model refuses it."""
