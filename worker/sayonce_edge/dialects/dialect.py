"""What makes a wire format a dialect."""

from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass, field, replace
from re import Match, Pattern
from typing import Any

from sayonce_edge.errors import Refusal
from sayonce_edge.http.messages import Request
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.timings import Piece


@dataclass(frozen=True, slots=True)
class Dialect:
    name: str
    """An engine of the same kind is this dialect's own."""
    route: Pattern[str]
    parser: Callable[[Request, Match[str]], SpeechRequest]
    """Call it through `parse`."""
    wrap: Callable[[SpeechRequest, AsyncIterator[Piece]], AsyncIterator[bytes]]
    """The body of a reply whose shape is not bare audio."""
    error: Callable[[Refusal], Any]
    """The JSON of a refusal."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """The provider's documented defaults, by parameter name. A key treats them as absent."""
    own_fields: frozenset[str] = frozenset()
    """The parameters that mean something only to the provider. No other kind of engine is given them."""
    model_prefixes: tuple[str, ...] = ()
    """How the provider's models are known when a client of another dialect names one."""
    tidy: Callable[[VoiceParams], VoiceParams] = lambda params: params
    """Gives one form to voicings that the provider speaks alike."""
    territory: Pattern[str] | None = None
    """How the provider's paths begin, served or not. An error there has this dialect's shape."""
    headers: tuple[str, ...] = ()
    """The request headers that the parser reads, in lower case."""

    def parse(self, request: Request, route: Match[str]) -> SpeechRequest:
        """The parser sees only the declared headers.

        A repeated request is answered by its digest, with no parsing, and the digest covers the declared
        headers. If the parser could read another, two requests that differ in it would share their audio.
        """
        declared = {name: request.headers[name] for name in self.headers if name in request.headers}
        return self.parser(replace(request, headers=declared), route)
