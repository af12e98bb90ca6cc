"""Everything that the rest of Sayonce knows about a provider. Only the first three fields are required."""

from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass, field
from re import Match, Pattern
from typing import Any, NamedTuple

from sayonce_edge.dialects import json_audio
from sayonce_edge.dialects.socket_protocol import SocketProtocol
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.messages import Request
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.timings import Piece


class VoiceList(NamedTuple):
    """The voice profiles, as a listing route sees them."""

    profiles: Mapping[str, VoiceParams]
    defaults: VoiceParams
    profile_named: Callable[[str], str | None]

    def by_model(self) -> dict[str, list[VoiceParams]]:
        models: dict[str, list[VoiceParams]] = {}
        for params in (*self.profiles.values(), self.defaults):
            if params.model:
                models.setdefault(params.model, []).append(params)
        return models


class OwnMarkup(NamedTuple):
    """Markup in a text that only the provider's own engine acts on."""

    first_in: Callable[[str], str | None]
    """What to call the first of it in a text, if there is any. Another kind of engine refuses that text."""
    removed: Callable[[str], str]
    """The text for a fallback voice of another kind, which is better heard plain than not at all."""


def _native_error(refusal: Refusal) -> Any:
    """A provider's code takes the place of ours, so `source` says whose refusal it is."""
    source = {"source": "provider"} if refusal.cause is Cause.PROVIDER_REFUSED else {}
    return {"error": {"code": refusal.code, "message": refusal.message, **source}}


@dataclass(frozen=True, slots=True)
class Dialect:
    name: str
    """An engine of the same kind is this dialect's own."""
    route: Pattern[str]
    """The paths that take a POST for speech."""
    parser: Callable[[Request, Match[str]], SpeechRequest]
    """Call it through `parse`."""
    headers: tuple[str, ...] = ()
    """The request headers that the parser reads, in lower case."""
    key_header: str | None = None
    """Where its clients send their key, in lower case, if not as a bearer token."""
    key_fields: tuple[str, ...] = ()
    """Other names for the key in a body, a URL or a socket's message."""
    takes_key_in_url: bool = False
    """A POST may have a public key as `?key=`, as a GET always may."""
    error: Callable[[Refusal], Any] = _native_error
    """The JSON of a refusal."""
    error_text: Callable[[Request, Refusal], str | None] = lambda _request, _refusal: None
    """Plain text in its place, for a request whose client expects that."""
    status: Callable[[Refusal], int] = lambda refusal: refusal.status
    """Its HTTP status, for clients that choose an exception by the provider's own."""
    is_from_client: Callable[[Request], bool] = lambda _request: False
    """Tells its clients' requests at a path that an earlier dialect has too."""
    api_paths: Pattern[str] | None = None
    """How the provider's other paths begin, served or not. An error there has this dialect's shape too."""
    wrap: Callable[[SpeechRequest, AsyncIterator[Piece]], AsyncIterator[bytes]] = json_audio.wrap
    """The body of a reply whose shape is not bare audio."""
    replies_whole: bool = False
    """A reply waits for its end, so a failure halfway is an error and not a broken connection."""
    sockets: Mapping[Pattern[str], Callable[[Match[str], dict[str, str]], SocketProtocol]] = field(
        default_factory=dict
    )
    """For each WebSocket route, what makes a connection's protocol from the route and the query."""
    listing: Callable[[Request, VoiceList], Any] = lambda _request, _voices: None
    """The JSON for a GET of its voices or models, or `None` for any other path."""
    text_fields: tuple[str, ...] = ("text",)
    """The fields of a body that can hold the text, the usual one first."""
    url_for_body: Callable[[dict[str, Any]], str | None] = lambda _body: None
    """For `warm --like`: the URL for a bare body, if it is this dialect's. Removes what goes in the URL."""

    # The rest describes the provider, and matters only if it has an engine. Parameters are named as in
    # `VoiceParams`: "model", "settings.stability", "options.seed".
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """The provider's documented defaults. A key treats them as absent."""
    own_fields: frozenset[str] = frozenset()
    """The parameters that mean something only to the provider. No other kind of engine is given them."""
    sound_fields: Mapping[str, str] = field(default_factory=dict)
    """Those that change its sound and have no match elsewhere, each with the name that its clients know.

    Another kind of engine refuses one, unless it has its default value or is in `ignore_fields`.
    """
    stock_language: str | None = None
    """The canonical tag that its clients send when nobody has chosen a language. It yields to a profile."""
    is_lenient: bool = False
    """Between a client and an engine that both are, a sound field is ignored, and the reply says so."""
    tuning_fields: frozenset[str] = frozenset()
    """Those that a public key may send: they neither add to a bill nor name something in an account."""
    own_markup: OwnMarkup | None = None
    model_prefixes: tuple[str, ...] = ()
    """How the provider's models are known when a client of another dialect names one."""
    alias_of: Callable[[str], str] = lambda model: model
    """The moving name of a snapshot. A request by that name gets the snapshot that its profile pins."""
    normalise: Callable[[VoiceParams], VoiceParams] = lambda params: params
    """Gives one form to parameters that the provider speaks alike."""
    has_ssml: bool = False
    """Its clients may send SSML, marked by the option `text.ssml.SSML`, and its engine reads such text."""
    takes_breaks: bool = False
    """Its engine pauses at a `<break>` in plain text. Another would read it out, so the text is cut there."""
    guesses_language: bool = False
    """Told no language, the provider takes it from the text."""
    insists_on_language: bool = False
    """Its engine leaves out a language that a model refuses, unless `VoiceParams` insists on it."""
    stored_resources: Callable[[VoiceParams], list[tuple[str, str]]] | None = None
    """The kind and id of each thing in the account whose edits change a request's sound, its voice first."""
    overrides_stored: Callable[[VoiceParams, str], bool] = lambda _params, _name: False
    """Whether a request has its own value for this stored setting."""
    key_variable: str | None = None
    """An environment variable that, when set, adds the engine to a config that has none of its kind."""
    serves_any_dialect: bool = False
    """An engine added that way also takes the unknown voices of other dialects' clients."""
    engine_hint: str | None = None
    """How to get the engine, for the refusal of an unknown voice."""

    def parse(self, request: Request, route: Match[str]) -> SpeechRequest:
        """The parser sees only the declared headers.

        A repeated request is answered by its digest, with no parsing, and the digest covers the declared
        headers. If the parser could read another, two requests that differ in it would share their audio.
        """
        declared = {name: request.headers[name] for name in self.headers if name in request.headers}
        return self.parser(request.with_headers(declared), route)
