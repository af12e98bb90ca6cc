"""The life of a request for speech at the edge, whichever route brought it."""

from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from sayonce_edge.auth.access import Access, KeyRole
from sayonce_edge.auth.permissions import check_allowed, store_mode
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.gate.judge import judge
from sayonce_edge.hashing.bloom import BloomFilter
from sayonce_edge.http.messages import json_bytes
from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.model.formats import Codec
from sayonce_edge.model.memory_budget import Reservation, expected_seconds, is_surely_over
from sayonce_edge.model.outcome import CLIENT_MAX_AGE, Outcome, Source
from sayonce_edge.model.rendition import (
    MAX_CACHED_BYTES,
    Rendition,
    Reply,
    expected_bytes,
    gathered,
    recorded,
    too_long,
    whole,
)
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.rules import Gate, Mode, StoreMode
from sayonce_edge.pipeline.origin_protocol import SPEECH_PATH, FrameReader, OriginClient
from sayonce_edge.pipeline.ports import Ports
from sayonce_edge.pipeline.repeats import Ticket
from sayonce_edge.state.edge_state import EdgeState
from sayonce_edge.state.known_words import KnownWords
from sayonce_edge.state.published import Published, rendition_address
from sayonce_edge.text.repair import repair
from sayonce_edge.text.screen import screen

Result = TypeVar("Result")

_WORKED_IN_PLACE_CHARACTERS = 2000
_PUBLISHED_SHELF = "published/"
"""Published renditions are cached apart, so a catalogue-only key never sees what others left."""
_MAX_REKEYED_CHARACTERS = 4000
"""A caller chooses how long its parameters are, and they are hashed again for each earlier key."""


def _address(tenant: str, generation: int, key: str, shelf: str = "") -> str:
    """A purge moves the generation, which puts everything cached before it out of reach."""
    return f"{tenant}/{generation}/{shelf}{key}"


def _places(key: str, state: EdgeState, access: Access, is_listed: bool) -> list[str]:
    """Where in the cache this caller may look, best first."""
    place = access.tenant, state.tenant(access.tenant).generation, key
    published = [_address(*place, _PUBLISHED_SHELF)] if is_listed else []
    return published if access.catalogue_only else [*published, _address(*place)]


@dataclass(frozen=True, slots=True)
class KeyedRequest:
    """A request that the edge has understood and allowed."""

    access: Access
    speech: SpeechRequest
    state: EdgeState
    resolved: ResolvedVoice
    store: StoreMode
    repaired: str
    spoken: str
    key: str
    generation: int
    has_hidden_text: bool

    @classmethod
    def of(cls, speech: SpeechRequest, state: EdgeState, access: Access) -> "KeyedRequest":
        screen(speech.text, may_be_silent=True)
        resolved = state.voices.resolve(speech)
        check_allowed(speech, resolved, access)
        shown = resolved.unmarked(speech.text)
        repaired = repair(shown, resolved.params.language)
        spoken = resolved.spoken(repaired)
        # Only the origin knows a template's words, so a request that names one has no key here.
        key = "" if speech.template else state.keys(access.tenant).rendition(spoken, resolved, speech)
        store, generation = store_mode(speech, resolved, access), state.tenant(access.tenant).generation
        return cls(
            access, speech, state, resolved, store, repaired, spoken, key, generation, shown != speech.text
        )

    def as_written(self) -> "KeyedRequest":
        """The same call with its markdown and emoji spoken."""
        repaired = repair(self.speech.text, self.resolved.params.language)
        spoken = self.resolved.spoken(repaired)
        key = self.state.keys(self.access.tenant).rendition(spoken, self.resolved, self.speech)
        return replace(self, repaired=repaired, spoken=spoken, key=key)

    def as_published(self) -> Iterator["KeyedRequest"]:
        """The same call under the other keys that its audio may have been published with, best first.

        A row is published with no words before it. A catalogue-only key cannot have anything made, so it
        also plays what was published before the provider's voice or dictionary was edited.
        """
        variants = [self.resolved] if self.speech.said_before else []
        if self.access.catalogue_only and len(self.resolved.encoded_parameters) <= _MAX_REKEYED_CHARACTERS:
            variants += self.state.voices.before_edits(self.resolved)
        for resolved in variants:
            alone = replace(self.speech, said_before="")
            key = self.state.keys(self.access.tenant).rendition(self.spoken, resolved, alone)
            if key != self.key:
                yield replace(self, key=key)

    def address(self, shelf: str = "") -> str:
        return _address(self.access.tenant, self.generation, self.key, shelf)

    def expected_bytes(self) -> int:
        params = self.resolved.params
        return expected_bytes(
            expected_seconds(self.repaired, params.language, params.speed), self.speech.format
        )

    def ticket(self) -> Ticket:
        ttl = 0 if self.store in (StoreMode.NONE, StoreMode.PRIVATE) else CLIENT_MAX_AGE
        speech = self.speech
        return Ticket(self.key, speech.content_type, len(speech.text), self.resolved.params.language, ttl)


class Lookup:
    def __init__(self, ports: Ports, origin: OriginClient) -> None:
        self._ports = ports
        self._origin = origin
        self._published = Published(ports.stored, ports.clock, ports.in_thread)

    async def understand(self, speech: SpeechRequest, state: EdgeState, access: Access) -> KeyedRequest:
        """A text that was published with its markdown spoken is understood as it was then."""
        call = await self._worked(speech.text, partial(KeyedRequest.of, speech, state, access))
        if not (call.key and call.has_hidden_text and state.tenant(access.tenant).published):
            return call
        written = await self._worked(speech.text, call.as_written)
        published = await self._filter(state, access) or ()
        is_listed = any(bytes.fromhex(each.key) in published for each in (written, *written.as_published()))
        return written if is_listed else call

    async def speak(self, call: KeyedRequest, *, is_whole: bool = False) -> Reply:
        """With `is_whole`, the audio is always a `Rendition`."""
        if hit := await self.find(call):
            return hit
        await self.check_miss(call)
        return await self.forward(call, is_whole=is_whole)

    async def find(self, call: KeyedRequest) -> Reply | None:
        """The whole reply from the edge's cache or from what is published, without asking the origin."""
        is_cached = call.resolved.rules.mode is Mode.CACHE and not call.speech.fell_back
        if not (call.key and (call.access.catalogue_only or is_cached)):
            return None
        published = await self._filter(call.state, call.access)
        is_listed = published is not None and bytes.fromhex(call.key) in published
        cached = await self._cached(call.ticket(), call.state, call.access, is_listed)
        hit = cached or (await self._from_store(call) if is_listed else None)
        if hit or published is None:
            return hit
        for other in call.as_published():
            if bytes.fromhex(other.key) in published and (hit := await self._find_published(other)):
                return hit
        return None

    async def _find_published(self, call: KeyedRequest) -> Reply | None:
        if rendition := await self._ports.cache.get(call.address(_PUBLISHED_SHELF)):
            return self._hit(call.ticket(), call.access, rendition, Source.EDGE)
        return await self._from_store(call)

    async def check_miss(self, call: KeyedRequest) -> None:
        """Raises a `Refusal` if this caller, or this text, may not go to the origin."""
        if call.access.catalogue_only:
            raise Refusal(Cause.NOT_PUBLISHED, "This key speaks only what has been published.")
        await self._pass_gate(call)

    async def redeem(self, ticket: Ticket, state: EdgeState, access: Access) -> Reply | None:
        """For a request that was a hit before. `None` if the cache no longer has it for this caller."""
        published = await self._filter(state, access)
        is_listed = published is not None and bytes.fromhex(ticket.key) in published
        return await self._cached(ticket, state, access, is_listed)

    def places(self, ticket: Ticket, state: EdgeState, access: Access) -> list[str]:
        """Where `redeem` would look. Nowhere, if it would first have to read the published filter."""
        edition = state.tenant(access.tenant).published
        if edition and not self._published.holds(access.tenant, edition):
            return []
        is_listed = bool(edition) and self._published.lists(access.tenant, ticket.key)
        return _places(ticket.key, state, access, is_listed)

    async def _worked(self, text: str, work: Callable[[], Result]) -> Result:
        """The worst text takes 4 ms for each thousand characters, which would hold up every other request."""
        if len(text) <= _WORKED_IN_PLACE_CHARACTERS or self._ports.in_thread is None:
            return work()
        result: Result = await self._ports.in_thread(work)
        return result

    async def _filter(self, state: EdgeState, access: Access) -> BloomFilter | None:
        try:
            return await self._published.filter(access.tenant, state.tenant(access.tenant).published)
        except Refusal:
            if access.catalogue_only:
                raise
            return None

    async def _cached(
        self, ticket: Ticket, state: EdgeState, access: Access, is_listed: bool
    ) -> Reply | None:
        for address in _places(ticket.key, state, access, is_listed):
            if rendition := await self._ports.cache.get(address):
                return self._hit(ticket, access, rendition, Source.EDGE)
        return None

    async def _from_store(self, call: KeyedRequest) -> Reply | None:
        tenant = call.access.tenant
        fingerprint = call.state.keys(tenant).fingerprint(call.spoken)
        try:
            rendition = await self._published.read(
                rendition_address(tenant, fingerprint, call.key, call.speech.format), call.state
            )
        except Refusal:
            if call.access.catalogue_only:
                raise
            return None
        if rendition and call.state.published_ttl and len(rendition.audio) <= MAX_CACHED_BYTES:
            await self._ports.cache.put(call.address(_PUBLISHED_SHELF), rendition, call.state.published_ttl)
        return self._hit(call.ticket(), call.access, rendition, Source.PUBLISHED) if rendition else None

    def _hit(self, ticket: Ticket, access: Access, rendition: Rendition, source: Source) -> Reply:
        outcome = ticket.outcome(source)
        self._ports.count(access.tenant, outcome)
        return Reply(outcome, rendition)

    async def _pass_gate(self, call: KeyedRequest) -> None:
        """Refuses noise, where the rules say so. Elsewhere the origin speaks it and keeps none of it."""
        rules = call.resolved.rules
        is_strict = (
            rules.gate is Gate.REFUSE and rules.mode is Mode.CACHE and call.store is not StoreMode.SHARED
        )
        if rules.gate is Gate.OFF or not (is_strict or call.access.role is KeyRole.PUBLIC):
            return
        published = await self._filter(call.state, call.access)
        known = KnownWords(call.state, call.access.tenant, self._ports.clock(), published)
        verdict = await self._worked(
            call.repaired, partial(judge, call.repaired, call.resolved.params.language, known)
        )
        if not verdict.plausible:
            self._ports.count(call.access.tenant, None)
            raise Refusal(Cause.IMPLAUSIBLE_TEXT, f"This does not look like real text. {verdict.reason}")

    async def forward(
        self, call: KeyedRequest, *, is_whole: bool = False, on_admitted: Callable[[], None] | None = None
    ) -> Reply:
        """A reply that must be gathered reserves its memory first, so a refusal costs nothing."""
        speech, most = call.speech, self._ports.max_held_bytes
        size = call.expected_bytes() if is_whole or speech.format.codec is Codec.WAV else None
        if size is not None and is_surely_over(size, most):
            if is_whole:
                raise too_long(most)
            size = None
        async with AsyncExitStack() as stack:
            gathering, recording = (
                self._ports.memory.reserve(min(size or 0, most)),
                self._ports.memory.reserve(),
            )
            stack.callback(gathering.release)
            stack.callback(recording.release)
            body, is_early = json_bytes(speech.to_json()), on_admitted is not None
            upstream = await self._origin.ask("POST", SPEECH_PATH, body, call.access, is_early=is_early)
            stack.push_async_callback(upstream.close)
            if on_admitted:
                on_admitted()
            spoken = await self._read(call, FrameReader(upstream.chunks()), recording)
            if size is not None:
                # A WAV's header states its length, so it waits for its end too.
                gather = whole if is_whole else gathered
                spoken.audio = await gather(spoken.audio, speech.format, most, gathering)
                recording.release()
            spoken.close = stack.pop_all().aclose
            return spoken

    async def _read(self, call: KeyedRequest, frames: FrameReader, memory: Reservation) -> Reply:
        def checked(outcome: Outcome) -> Outcome:
            is_agreed = (outcome.key, outcome.generation) == (call.key, call.generation)
            return outcome if is_agreed else replace(outcome, edge_ttl=0)

        def revise(outcome: Outcome) -> None:
            spoken.outcome = checked(outcome)

        async def keep(rendition: Rendition) -> None:
            if spoken.outcome.edge_ttl:
                await self._ports.cache.put(call.address(), rendition, spoken.outcome.edge_ttl)

        outcome, pieces = checked(await frames.outcome()), frames.pieces(revise)
        spoken = Reply(
            outcome, recorded(pieces, call.speech.format, keep, memory) if outcome.edge_ttl else pieces
        )
        return spoken
