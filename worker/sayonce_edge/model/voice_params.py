"""Everything but the text that decides how a clip sounds."""

from collections.abc import Collection, Mapping
from dataclasses import field, replace
from typing import Any

from sayonce_edge.read_only import read_only

DIALOGUE = "dialogue"
"""The option that holds the turns of a dialogue between several voices: a list of `text` and `voice_id`."""
MARKUP = "markup"
"""The option that is true when the text has tags that its engine acts on, such as `[pause long]`."""
SCALARS = ("model", "language", "speed", "pitch", "style")
GROUPS = ("settings", "options", "query")


@read_only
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

    def flat(self) -> dict[str, Any]:
        """What is set, but for the voice, under names such as "model" and "settings.stability"."""
        scalars = {name: value for name in SCALARS if (value := getattr(self, name)) is not None}
        return scalars | {
            f"{group}.{name}": value for group in GROUPS for name, value in getattr(self, group).items()
        }

    def without(self, names: Collection[str]) -> "VoiceParams":
        """Takes the names that `flat` gives."""
        changes: dict[str, Any] = {name: None for name in SCALARS if name in names}
        for group in GROUPS:
            values = getattr(self, group)
            changes[group] = {name: value for name, value in values.items() if f"{group}.{name}" not in names}
        return replace(self, **changes)
