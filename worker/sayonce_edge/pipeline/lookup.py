"""The life of a request for speech at the edge, whichever route or socket brought it.

`Lookup`'s methods stand in the order that they run:

1. `recognise` knows a request whose very bytes were a hit before, so that it need not be parsed.
2. `key` resolves the voice, repairs the text and makes the key.
3. `find` looks in the edge's cache, and then among the published renditions in the store.
4. `check_miss` refuses what may not go further.
5. `forward` asks the origin, streams its reply, and caches it if the origin says that it may.

The origin's half is `sayonce.replies.builder`.
"""

from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TypeVar

from sayonce_edge.auth.access import Access, KeyRole
from sayonce_edge.auth.permissions import check_allowed, check_names, store_mode
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.gate.judge import judge
from sayonce_edge.hashing.bloom import BloomFilter
from sayonce_edge.http.messages import Request
from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.keys.splits import with_arm
from sayonce_edge.lru import Lru
from sayonce_edge.model.memory_budget import Reservation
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
from sayonce_edge.model.request import Shape, SpeechRequest
from sayonce_edge.model.rules import Gate, Mode, StoreMode
from sayonce_edge.pipeline.origin_protocol import OriginClient
from sayonce_edge.pipeline.ports import Ports, UnreadRendition
from sayonce_edge.pipeline.repeats import MAX_REPEATS, HitInfo, Repeats, request_digest
from sayonce_edge.read_only import read_only
from sayonce_edge.state.edge_state import EdgeState
from sayonce_edge.state.known_words import KnownWords
from sayonce_edge.state.published import Published, rendition_address
from sayonce_edge.text.repair import repair
from sayonce_edge.text.screen import screen
from sayonce_edge.timings import Piece

Result = TypeVar("Result")

_WORKED_IN_PLACE_CHARACTERS = 2000
_KEPT_BY_NO_CLIENT = (StoreMode.NONE, StoreMode.PRIVATE)
_MAX_REKEYED_CHARACTERS = 4000
"""A caller chooses how long its parameters are, and they are hashed again for each earlier key."""


@read_only
class KeyedRequest:
    """A request that the edge has understood and allowed."""

    access: Access
    speech: SpeechRequest
    state: EdgeState
    resolved: ResolvedVoice
    repaired: str
    spoken: str
    key: str
    """The rendition's. It is empty if the request names a template, whose words only the origin knows."""
    has_hidden_text: bool

    @classmethod
    def of(cls, speech: SpeechRequest, state: EdgeState, access: Access) -> "KeyedRequest":
        screen(speech.text, may_be_silent=True)
        speech = with_arm(speech, state.voices)
        resolved = state.voices.resolve(speech)
        check_allowed(speech, resolved, access)
        shown = resolved.unmarked(speech.text)
        repaired = repair(shown, resolved.params.language)
        spoken = resolved.spoken(repaired)
        key = "" if speech.template else state.keys(access.tenant).rendition(spoken, resolved, speech)
        return cls(access, speech, state, resolved, repaired, spoken, key, shown != speech.text)

    @property
    def store_mode(self) -> StoreMode:
        return store_mode(self.speech, self.resolved, self.access)

    def hit_info(self) -> HitInfo:
        speech, ttl = self.speech, 0 if self.store_mode in _KEPT_BY_NO_CLIENT else CLIENT_MAX_AGE
        voice = self.resolved
        return HitInfo(
            self.key,
            speech.content_type,
            len(speech.text),
            voice.params.language,
            ttl,
            speech.arm,
            voice.ignored,
            voice.name,
            voice.engine,
        )

    def is_repeatable(self, request: Request) -> bool:
        """`Repeats` knows a request by its bytes, and chooses one voice's arm by the session header alone.

        A body that holds its call's id would hardly come again, and would only push others out.
        """
        speech, session = self.speech, request.headers.get("sayonce-session") or None
        return speech.shape is Shape.AUDIO and speech.session == session and not (speech.arm and speech.turns)

    def as_written(self) -> "KeyedRequest":
        """The same request with its markdown and emoji spoken."""
        repaired = repair(self.speech.text, self.resolved.params.language)
        spoken = self.resolved.spoken(repaired)
        key = self.state.keys(self.access.tenant).rendition(spoken, self.resolved, self.speech)
        return replace(self, repaired=repaired, spoken=spoken, key=key)

    def as_published(self) -> Iterator["KeyedRequest"]:
        """The same request under the other keys that its audio may have been published with, best first.

        A row is published with no words before it. A catalogue-only key cannot have anything made, so it
        also plays what was published before the provider's voice or dictionary was edited.
        """
        voices = [self.resolved] if self.speech.said_before else []
        if self.access.catalogue_only and len(self.resolved.encoded_parameters) <= _MAX_REKEYED_CHARACTERS:
            voices += self.state.voices.before_edits(self.resolved)
        for resolved in voices:
            alone = replace(self.speech, said_before="")
            key = self.state.keys(self.access.tenant).rendition(self.spoken, resolved, alone)
            if key != self.key:
                yield replace(self, key=key)


class Lookup:
    def __init__(self, ports: Ports, origin: OriginClient) -> None:
        self._ports = ports
        self._origin = origin
        self._published = Published(ports.stored, ports.clock, ports.in_thread)
        self._repeats = Repeats()
        self._bodies: Lru[int, bool] = Lru(MAX_REPEATS)

    def may_recognise(self, body: bytes) -> bool:
        """Turns most new requests away for the price of one quick hash."""
        return self._bodies.get(hash(body)) is not None

    def recognise(
        self, request: Request, state: EdgeState, access: Access
    ) -> tuple[HitInfo, list[str]] | None:
        """For a repeat: what it asks for, and where in the cache this caller may look for it.

        It never waits, so a host can call it from a socket's callback. `None` sends the request the long
        way, which gives the same answer: that is where a header is refused, or a new filter is read.
        """
        if not self.may_recognise(request.body):
            return None
        hit = self._repeats.find(
            request_digest(request, access), state, request.headers.get("sayonce-session")
        )
        edition = state.tenant(access.tenant).published
        published = self._published.held(access.tenant, edition) if edition else None
        if hit is None or (edition and published is None):
            return None
        try:
            check_names(request.headers)
        except Refusal:
            return None
        is_published = published is not None and bytes.fromhex(hit.key) in published
        return hit, _addresses(hit.key, state, access, is_published)

    async def repeat(self, request: Request, state: EdgeState, access: Access) -> tuple[str, Reply] | None:
        """A recognised request's content type and reply, if the cache still has it."""
        if not (known := self.recognise(request, state, access)):
            return None
        if reply := await self._cached(*known, request):
            return known[0].content_type, self._counted(reply, access, request)
        self._repeats.drop(request_digest(request, access))
        return None

    async def key(self, speech: SpeechRequest, state: EdgeState, access: Access) -> KeyedRequest:
        """A text that was published with its markdown spoken is keyed as it was then."""
        keyed = await self._off_the_loop(speech.text, partial(KeyedRequest.of, speech, state, access))
        if not (keyed.key and keyed.has_hidden_text and state.tenant(access.tenant).published):
            return keyed
        written = await self._off_the_loop(speech.text, keyed.as_written)
        published = await self._filter(keyed) or ()
        is_listed = any(bytes.fromhex(each.key) in published for each in (written, *written.as_published()))
        return written if is_listed else keyed

    async def speak(
        self, keyed: KeyedRequest, request: Request | None = None, *, is_whole: bool = False
    ) -> Reply:
        """Steps 3 to 5. With `is_whole`, the audio is always a rendition, read or unread.

        If `request` is a hit, its bytes are recognised the next time.
        """
        if not (hit := await self.find(keyed, request)):
            await self.check_miss(keyed)
            if request and not counts_as_play(request):
                keyed = replace(keyed, speech=replace(keyed.speech, is_probe=True))
            return await self.forward(keyed, is_whole=is_whole)
        if request and keyed.is_repeatable(request):
            self._repeats.keep(request_digest(request, keyed.access), keyed.state, keyed.hit_info())
            self._bodies.put(hash(request.body), True)
        return hit

    async def find(self, keyed: KeyedRequest, request: Request | None = None) -> Reply | None:
        """Without asking the origin. The store is read only for a key that the Bloom filter lists."""
        state, access = keyed.state, keyed.access
        is_cached = keyed.resolved.rules.mode is Mode.CACHE and not keyed.speech.fell_back
        if not (keyed.key and (access.catalogue_only or is_cached)):
            return None
        published, is_bare_audio = await self._filter(keyed), keyed.speech.shape is Shape.AUDIO
        for each in chain([keyed], keyed.as_published() if published is not None else ()):
            is_published = published is not None and bytes.fromhex(each.key) in published
            addresses = _addresses(each.key, state, access, is_published, only_published=each is not keyed)
            hit = await self._cached(each.hit_info(), addresses, request if is_bare_audio else None)
            if hit := hit or (await self._from_store(each) if is_published else None):
                return self._counted(hit, access, request)
        return None

    async def _cached(self, hit: HitInfo, addresses: list[str], request: Request | None) -> Reply | None:
        """`request` is given if its reply is bare audio."""
        opened = self._ports.open_cached
        get = opened if opened and request and _takes_all(request) else self._ports.cache.get
        for address in addresses:
            if rendition := await get(address):
                return Reply(hit.outcome(Source.EDGE), rendition)
        return None

    async def _from_store(self, keyed: KeyedRequest) -> Reply | None:
        state, access = keyed.state, keyed.access
        fingerprint = state.keys(access.tenant).fingerprint(keyed.spoken)
        stored = rendition_address(access.tenant, fingerprint, keyed.key, keyed.speech.format)
        if not (rendition := await _unless_store_is_down(self._published.read(stored, state), access)):
            return None
        if state.published_ttl and len(rendition.audio) <= MAX_CACHED_BYTES:
            address = _address(keyed.key, state, access, is_published=True)
            await self._ports.cache.put(address, rendition, state.published_ttl)
        return Reply(keyed.hit_info().outcome(Source.PUBLISHED), rendition)

    async def check_miss(self, keyed: KeyedRequest) -> None:
        """Raises a `Refusal` if this caller, or this text, may not go to the origin.

        Noise is refused only where the rules say so. Elsewhere the origin speaks it and keeps none of it.
        """
        access, rules = keyed.access, keyed.resolved.rules
        if access.catalogue_only:
            message = (
                "This key speaks only what has been published. Warm this text in this voice, "
                f"with `--format {keyed.speech.format.name}`: each format is published by itself."
            )
            raise Refusal(Cause.NOT_PUBLISHED, message)
        is_strict = rules.gate is Gate.REFUSE and rules.mode is Mode.CACHE
        is_gated = access.role is KeyRole.PUBLIC or (is_strict and keyed.store_mode is not StoreMode.SHARED)
        if rules.gate is Gate.OFF or not is_gated:
            return
        known = KnownWords(keyed.state, access.tenant, self._ports.clock(), await self._filter(keyed))
        text, language = keyed.repaired, keyed.resolved.params.language
        verdict = await self._off_the_loop(text, partial(judge, text, language, known))
        if not verdict.plausible:
            self._ports.count(access, None)
            raise Refusal(Cause.IMPLAUSIBLE_TEXT, f"This does not look like real text. {verdict.reason}")

    async def forward(
        self, keyed: KeyedRequest, *, is_whole: bool = False, on_admitted: Callable[[], None] | None = None
    ) -> Reply:
        """A WAV's header states its length, so it waits for its end as a reply that `is_whole` does.

        Such a reply reserves its memory before the origin is asked, so that a refusal costs nothing.
        """
        speech, memory, most = keyed.speech, self._ports.memory, self._ports.max_held_bytes
        size = None
        if is_whole or speech.format.is_wav:
            size = expected_bytes(keyed.repaired, keyed.resolved.params, speech.format, most)
        if is_whole and size is None:
            raise too_long(most)
        async with AsyncExitStack() as cleanup:
            gathering, recording = memory.reserve(size or 0), memory.reserve()
            cleanup.callback(gathering.release)
            cleanup.callback(recording.release)
            # A socket goes on with its turn while the origin works, so it always makes a call of it.
            if self._ports.origin_speech and not on_admitted:
                upstream = await self._ports.origin_speech(speech, keyed.access)
            else:
                upstream = await self._origin.speak(speech, keyed.access, on_admitted)
            reading = await cleanup.enter_async_context(AsyncExitStack())
            reading.push_async_callback(upstream.close)
            reply = self._read_and_cache(keyed, upstream, recording, reading)
            if size is not None:
                gather = whole if is_whole else gathered
                reply.audio = await gather(reply.audio, speech.format, most, gathering)
                recording.release()
            if isinstance(reply.audio, Rendition):
                # The origin's share of memory must not wait for a slow download.
                await reading.aclose()
            reply.close = cleanup.pop_all().aclose
            return reply

    def _read_and_cache(
        self, keyed: KeyedRequest, upstream: Reply, memory: Reservation, cleanup: AsyncExitStack
    ) -> Reply:
        """The rendition is cached only once its end has come, and by the outcome that stands then.

        The edge's state can be older than the origin's. If a profile was edited or a purge ran in between,
        the origin's key or generation differs from ours, and this audio would be cached under an address
        that means something else. So it is played, and not cached.
        """
        state, access = keyed.state, keyed.access

        def checked(outcome: Outcome) -> Outcome:
            ours = keyed.key, state.tenant(access.tenant).generation
            ttl = outcome.edge_ttl if (outcome.key, outcome.generation) == ours else 0
            return replace(outcome, edge_ttl=ttl, arm=keyed.speech.arm, ignored=keyed.resolved.ignored)

        async def followed(told: Outcome) -> AsyncGenerator[Piece, None]:
            async for piece in upstream.pieces():
                if upstream.outcome is not told:
                    reply.outcome = checked(told := upstream.outcome)
                yield piece
            if upstream.outcome is not told:
                reply.outcome = checked(upstream.outcome)

        async def keep(rendition: Rendition) -> None:
            if ttl := reply.outcome.edge_ttl:
                named = replace(rendition, learned=reply.outcome.learned)
                await self._ports.cache.put(_address(keyed.key, state, access), named, ttl)

        outcome, pieces = checked(upstream.outcome), followed(upstream.outcome)
        cleanup.push_async_callback(pieces.aclose)
        audio = recorded(pieces, keyed.speech.format, keep, memory) if outcome.edge_ttl else pieces
        reply = Reply(outcome, audio)
        return reply

    def _counted(self, hit: Reply, access: Access, request: Request | None) -> Reply:
        is_play = request is None or counts_as_play(request)
        if is_play and isinstance(hit.audio, (Rendition, UnreadRendition)) and hit.audio.learned:
            self._ports.count_play(access.tenant, hit.audio.learned)
        self._ports.count(access, hit.outcome if is_play else replace(hit.outcome, total=0, cached=0))
        return hit

    async def _filter(self, keyed: KeyedRequest) -> BloomFilter | None:
        """The Bloom filter of what the tenant has published, if it has published anything."""
        tenant = keyed.access.tenant
        if not (edition := keyed.state.tenant(tenant).published):
            return None
        return await _unless_store_is_down(self._published.filter(tenant, edition), keyed.access)

    async def _off_the_loop(self, text: str, work: Callable[[], Result]) -> Result:
        """The worst text takes 4 ms for each thousand characters, which would hold up every other request."""
        if len(text) <= _WORKED_IN_PLACE_CHARACTERS or self._ports.in_thread is None:
            return work()
        result: Result = await self._ports.in_thread(work)
        return result


def counts_as_play(request: Request) -> bool:
    """A player may probe a URL, as Safari does with its first two bytes, or seek. That saves nothing."""
    if request.method != "GET":
        return request.method != "HEAD"
    span = request.headers.get("range", "bytes=0-")
    return span.startswith("bytes=0-") and span not in ("bytes=0-0", "bytes=0-1")


def _takes_all(request: Request) -> bool:
    """Whether it gets all of the audio, whatever that turns out to be."""
    if request.method != "GET":
        return request.method == "POST"
    is_conditional = not request.headers.keys().isdisjoint(("if-match", "if-none-match", "if-range"))
    return request.headers.get("range", "bytes=0-") == "bytes=0-" and not is_conditional


async def _unless_store_is_down(reading: Awaitable[Result], access: Access) -> Result | None:
    """Most callers can go on to the origin. A catalogue-only key cannot, so it is told why."""
    try:
        return await reading
    except Refusal:
        if access.catalogue_only:
            raise
        return None


def _address(key: str, state: EdgeState, access: Access, *, is_published: bool = False) -> str:
    """A purge moves the generation, which puts everything cached before it out of reach."""
    generation = state.tenant(access.tenant).generation
    return f"{access.tenant}/{generation}/{'published/' if is_published else ''}{key}"


def _addresses(
    key: str, state: EdgeState, access: Access, is_published: bool, *, only_published: bool = False
) -> list[str]:
    """Best first. Published audio is cached apart, so a catalogue-only key never sees what others left."""
    published = [_address(key, state, access, is_published=True)] if is_published else []
    return (
        published if only_published or access.catalogue_only else [*published, _address(key, state, access)]
    )
