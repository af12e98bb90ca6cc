"""What a dialect implements to serve a WebSocket, and the messages that it gives the session."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from sayonce_edge.errors import Refusal
from sayonce_edge.http.fields import Fields, json_object
from sayonce_edge.http.websocket import CloseCode
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.timings import Timings

IDLE_SECONDS = 60
MAX_IDLE_SECONDS = 180
MAX_RELAYED_IDLE_SECONDS = 300
"""No `RelayedProtocol` may wait longer, or the origin would take its edge for lost."""


class Input(NamedTuple):
    text: str
    voice: str | None = None
    new_turn: bool = False


class Clock(Enum):
    """What the times in a message count from. Clients of one route disagree."""

    CONTEXT = auto()
    """The start of the context's audio."""
    FRAME = auto()
    """The start of the message's own audio. Times that arrive after their audio are negative."""
    CHAINED = auto()
    """The end of the last character timed before."""


@dataclass(frozen=True, slots=True)
class Opening:
    """How a new context is to speak."""

    pattern: SpeechRequest
    """The request that each of its sentences is sent as. Its text is empty."""
    voices: Sequence[str] = ()
    """The voices that a dialogue may use."""
    sends_sentences: bool = False
    """The client has said that it cuts its text at sentences."""
    carries_markup: bool = True
    """Tags that are open where the text is cut get closed, and opened again. If not, they are only text."""


class EndOf(Enum):
    """What a message ends."""

    TURN = auto()
    """The context's text is over, unless it stops at an abbreviation and the rest comes soon."""
    CONTEXT = auto()
    SOCKET = auto()
    SETTINGS = auto()
    """Later text has other settings. The client expects no final message for the text before."""


@dataclass(frozen=True, slots=True)
class Message:
    context: str = ""
    opens: bool = False
    """Whether it starts its context, if that is not open."""
    inputs: Sequence[Input] = ()
    flush: bool = False
    ending: EndOf | None = None
    voice_settings: Mapping[str, Any] | None = None
    new_params: VoiceParams | None = None
    """They replace its context's from this message's text on. The voice and the language stay the same."""
    confirms_flush: bool = False
    """With `flush`: no text is held back, and the client is told when the audio so far has been sent."""
    cancels: bool = False
    """Its context stops at once, and what it has not yet sent is dropped. Nothing else in it is read."""
    refusal: Refusal | None = None
    """What is wrong with it, if that is to end only its context."""


class Frame(NamedTuple):
    """What one message to the client holds."""

    audio: bytes
    ms: float
    content_type: str
    timings: Timings | None
    report: Mapping[str, str] | None
    """How a sentence was served. It comes at the sentence's start, or near it."""


@dataclass(frozen=True, slots=True)
class Dial:
    """Which of an engine's sockets to open."""

    engine: str
    voice: str
    path: str
    query: Mapping[str, str]
    language: str | None = None
    """The profile's, for a socket that names its language in the URL. Not every model takes it."""


Resolver = Callable[[SpeechRequest], VoiceParams]
"""Gives the provider's id for a request's voice, with the settings of its profile."""


Outgoing = Sequence[dict[str, Any] | str | bytes]
"""Messages to the client, in order. An object goes as JSON, and bytes go in a binary frame."""


class SocketProtocol(ABC):
    """One is made for each connection."""

    idle_seconds = IDLE_SECONDS
    clock = Clock.CONTEXT
    has_one_context = False
    """The socket closes when that context ends."""

    ends_on_error = False
    """An error in any context closes the socket."""

    def greeting(self) -> Outgoing:
        """Sent before any message is read."""
        return []

    def decode(self, data: bytes) -> Fields:
        """A message's fields, from which any credentials are then taken. A `Refusal` ends the socket."""
        return Fields(json_object(data))

    @abstractmethod
    def read(self, fields: Fields) -> Message:
        """Leaves in `fields` only what `opening` needs. A `Refusal` ends the socket."""

    @abstractmethod
    def opening(self, fields: Fields) -> Opening:
        """A `Refusal` ends only the context, on a socket that can have several."""

    @abstractmethod
    def audio(self, context: str, frame: Frame) -> Outgoing:
        """A frame may have timings or a report and no audio."""

    def flushed(self, context: str) -> Outgoing:
        """Follows the audio of all the text up to a message that `confirms_flush`."""
        return []

    @abstractmethod
    def final(self, context: str) -> Outgoing: ...

    def cancelled(self, context: str) -> Outgoing:
        """Takes the place of `final` for a context that the client has cancelled."""
        return []

    @abstractmethod
    def error(self, context: str | None, refusal: Refusal) -> Outgoing: ...

    def closing(self, refusal: Refusal) -> tuple[int, str]:
        """The code and the reason with which an error closes the socket."""
        return close_code(refusal), refusal.cause


class RelayedProtocol(SocketProtocol):
    """A protocol of JSON messages that observe mode relays to the provider's own socket.

    On any other, an observed context's text goes to the engine as one request.
    """

    @abstractmethod
    def first_pattern(self, message: Mapping[str, Any]) -> SpeechRequest | None:
        """The voice that the socket starts with, if the URL or this message tells it. Changes nothing."""

    @abstractmethod
    def dial(self, engine: str, query: Mapping[str, str], profile: VoiceParams) -> Dial:
        """The provider's own socket for the URL that the client gave."""

    @abstractmethod
    def for_provider(self, message: dict[str, Any], resolve: Resolver, *, opens: bool) -> dict[str, Any]:
        """A message that has been `read`, with the provider's voice ids, over their profiles' settings."""


def close_code(refusal: Refusal) -> CloseCode:
    return CloseCode.POLICY if refusal.status < 500 else CloseCode.INTERNAL
