"""A request for speech, the same whichever dialect carried it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, field
from enum import StrEnum, auto
from functools import partial
from typing import Any, NamedTuple

from sayonce_edge.from_json import from_fields
from sayonce_edge.model.formats import DEFAULT_FORMAT, AudioFormat, format_named
from sayonce_edge.model.rules import StoreMode
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.read_only import read_only

MIN_SPEED, MAX_SPEED = 0.25, 4.0
SEMITONES = 20
"""A pitch of 1, for every provider whose pitch has a unit. So an interval is the same on each of them."""
SOCKET_SESSION = "\n"
"""How the session begins that a socket makes for itself. No header can hold this."""
SAID_BEFORE_LIMIT = 300


class Shape(StrEnum):
    """How the reply is wrapped."""

    AUDIO = auto()
    JSON = auto()
    JSON_LINES = auto()
    EVENTS = auto()
    """Server-sent events."""


class DialogueTurn(NamedTuple):
    """One input of a dialogue: the voice as the caller named it, and its stretch of the request's text."""

    voice: str
    start: int
    end: int


class Arm(NamedTuple):
    """A request's place in an A/B test."""

    split: str
    """The profile that the caller named."""
    profile: str
    """The one that speaks."""
    has_session: bool


@read_only
class SpeechRequest:
    dialect: str
    text: str
    """Exactly as the caller sent it. Timestamps refer to these characters."""
    params: VoiceParams
    """Only what the caller set. `voice` may name a profile, or be empty."""
    format: AudioFormat = DEFAULT_FORMAT
    shape: Shape = Shape.AUDIO
    timestamps: bool = False
    stream: bool = True
    """Whether the caller chose a streaming route. Only observe mode tells the two apart."""
    context: Mapping[str, Any] = field(default_factory=dict)
    zero_retention: bool = False
    store: StoreMode | None = None
    session: str | None = None
    subject: str | None = None
    template: str | None = None
    """The id of a published template. Until the origin fills it in, `text` is just the values."""
    values: Mapping[str, str] = field(default_factory=dict)
    turns: Sequence[DialogueTurn] = ()
    """Only a dialogue route has them. `params.voice` is then the first turn's."""
    implied: VoiceParams | None = None
    """The voice and model that the provider assumes on this route. They yield to a profile's."""
    continues: bool = False
    """The text goes on with a reply that has begun on a socket, so it is not refused for want of a slot."""
    fell_back: bool = False
    """The fallback voice has taken that reply over, and is to keep it."""
    said_before: str = ""
    """The words before `text` in a socket's context: at most the last `SAID_BEFORE_LIMIT` characters.

    They tell the language of a text that is too short to tell it by itself.
    """
    arm: Arm | None = None
    media_type: str = ""
    """For a client that knows its format by another name."""
    is_kept_by_client: bool = False
    """The client caches audio under its text, whatever the headers say. So it is never sent an apology."""
    is_probe: bool = False
    """A player is only asking about the audio, or seeking in it. So the reply saves nothing."""

    reply_id: str | None = None
    """What the client wants the reply's events to be labelled with."""

    @property
    def named_session(self) -> str | None:
        """The session, if the caller named it. A socket's own does not tell one caller from another."""
        return None if (self.session or "").startswith(SOCKET_SESSION) else self.session

    @property
    def content_type(self) -> str:
        if self.shape is Shape.EVENTS:
            return "text/event-stream"
        return (
            (self.media_type or self.format.content_type) if self.shape is Shape.AUDIO else "application/json"
        )

    def to_json(self) -> dict[str, Any]:
        """Edges and origins are upgraded apart, so the names in this JSON never change."""
        values = asdict(self)
        return {"voicing": values.pop("params"), **values, "format": self.format.name}

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "SpeechRequest":
        params = partial(from_fields, VoiceParams)
        return from_fields(
            cls,
            {**values, "params": values["voicing"]},
            params=params,
            implied=params,
            format=format_named,
            shape=Shape,
            store=StoreMode,
            arm=Arm._make,
            turns=lambda turns: tuple(DialogueTurn(*turn) for turn in turns),
        )
