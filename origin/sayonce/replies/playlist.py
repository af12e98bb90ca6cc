"""A reply's clips in order. What comes next is fetched or made while the present clip plays.

reply:    [cached] [new] [new] [personal] [cached] [new, another voice]
engine:            └───── one run ──────┘          └───── one run ────┘

Each clip has its own voice, and with it an engine, a speed and a sample rate.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable, Container, Mapping, Sequence
from contextlib import suppress
from typing import Final

from sayonce.cache.clip_spec import ClipSpec
from sayonce.cache.policy import Keep, effective_keep
from sayonce.cluster.budgets import Prepaid
from sayonce.fills.admission import Priority
from sayonce.fills.run import Run
from sayonce.replies.chooser import WINDOW, Chooser, Window
from sayonce.replies.clip_source import ClipSource
from sayonce.replies.cursor import ClipCursor, Cursor, Place, RunCursor, Stretch, is_outage
from sayonce.replies.grouping import RUN_CHARACTERS, billed, characters, total_billed
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.model.outcome import Source

SURVEY_SECONDS = 0.25
_TIGHT_MEMORY = 0.25
"""With this share of the replies' memory in use, a reply works on one long run at a time."""


class Playlist:
    def __init__(
        self,
        specs: Sequence[ClipSpec],
        clip_source: ClipSource,
        *,
        has_begun: bool = False,
        prepaid: Prepaid | None = None,
        on_run: Callable[[Run], None] = lambda _: None,
        published: Container[str] = (),
    ) -> None:
        """One that `has_begun` goes on with a reply that is already playing, so it needs no admission."""
        self.specs = specs
        self.in_memory: list[ClipCursor] = []
        """All of its cursors, if it is short and memory had every clip when it opened."""
        self._verdicts: list[asyncio.Future[bool]] = []
        """For each run that was played, whether its take is whole."""
        self._clip_source = clip_source
        self._prepaid = prepaid
        self._published = published
        self._has_begun = has_begun
        self._window = Window(is_admitted=has_begun)
        self._chooser = Chooser(specs, clip_source, self._window, prepaid, on_run, published)
        self._cursors: Final = self._window.cursors
        self._places: Final = self._chooser.places
        self._planned = 0
        """How many clips have been played or have a cursor."""

    async def open(self) -> None:
        """Raises a `Refusal` if the reply is not admitted, or is already sure to fail."""
        if self._open_from_memory() or await self._open_ahead_of_values():
            return
        await self._top_up()
        self._window.is_admitted = True
        with suppress(TimeoutError):
            async with asyncio.timeout(SURVEY_SECONDS):
                await self.survey()
        for cursor in self._cursors:
            if isinstance(cursor, RunCursor) and cursor.run.refusal:
                self._instead_of(cursor, cursor.run.refusal.copy())

    async def survey(self) -> None:
        """Finds where the clips beyond the window are. Any that it does not reach count as misses."""
        for start in range(self._planned, len(self.specs), WINDOW):
            batch = self.specs[start : start + WINDOW]
            self._places[start : start + WINDOW] = await asyncio.gather(*map(self._locate, batch))

    async def stretches(self) -> AsyncGenerator[Stretch, None]:
        """Each once it has audio. Raises a `Refusal` where the reply stops."""
        while self._cursors:
            cursor = self._cursors[0]
            if isinstance(cursor, RunCursor):
                cursor.run.hurry(Priority.BEGUN if self._window.heard or self._has_begun else Priority.NEW)
                if not cursor.is_ready:
                    yield None
                if not await self._has_audio(cursor):
                    continue
            yield cursor, self._window.heard + len(cursor.specs) == len(self.specs)
            self._window.heard += len(cursor.heard)
            if isinstance(cursor, RunCursor):
                if cursor.failure:
                    raise cursor.failure
                self._verdicts.append(cursor.run.is_whole)
            self._let_go(self._cursors.popleft())
            await self._top_up()

    def unheard_text(self) -> str:
        """From the first clip that was not played to its end."""
        return "".join(spec.part.source for spec in self.specs[self._window.heard :])

    async def is_whole(self) -> bool:
        """Waits until every take that was played has been checked."""
        return all([await asyncio.shield(verdict) for verdict in self._verdicts])

    def places(self) -> list[Place]:
        """Each clip's source and class, as far as they are known."""
        places, made = [], set[str]()
        for spec, (source, keep) in zip(self.specs, self._places, strict=True):
            # A clip that this reply makes and keeps is paid for once, however often the reply says it.
            places.append(Place(Source.COLLAPSED if spec.key in made else source, keep))
            if source is Source.ENGINE and keep.rank >= Keep.PRIVATE.rank:
                made.add(spec.key)
        return places

    def cost(self) -> int:
        """The characters that a budget must pay for, as far as the places are known."""
        return total_billed(self.specs, (source is Source.ENGINE for source, _ in self.places()))

    def provider_headers(self) -> Mapping[str, str]:
        """If one call makes all that the reply pays for, and has been answered, what it was answered with."""
        own = self._window.own_runs()
        paid = sum(source is Source.ENGINE for source, _ in self._places)
        return own[0].run.turn.headers if own and len(own[0].specs) == paid else {}

    def close(self) -> None:
        # The last goes first, or the slot that one frees would be handed on to the next.
        while self._cursors:
            self._let_go(self._cursors.pop())
        self._chooser.close()
        if self._prepaid:
            self._prepaid.refund()

    async def _locate(self, spec: ClipSpec) -> Place:
        return self._expected(spec) or await self._clip_source.locate(spec)

    def _expected(self, spec: ClipSpec) -> Place | None:
        return self._clip_source.composer.expected(spec, self._published) if spec.part.composition else None

    def _open_from_memory(self) -> bool:
        """The usual hit needs no lookups, and so no tasks."""
        if len(self.specs) > WINDOW:
            return False
        found = {}
        # Values come last, since composing one is wasted if another clip is missing.
        for at, spec in sorted(enumerate(self.specs), key=lambda each: bool(each[1].part.composition)):
            if not (cached := self._clip_source.recall(spec)):
                return False
            found[at] = cached
        self.in_memory = [self._clip_source.play(spec, found[at]) for at, spec in enumerate(self.specs)]
        self._cursors.extend(self.in_memory)
        self._places[:] = [cursor.places[0] for cursor in self.in_memory]
        self._planned, self._window.is_admitted = len(self.specs), True
        return True

    async def _open_ahead_of_values(self) -> bool:
        """If nothing needs the engine, plans only the first clip. Values are composed once that is sent."""
        specs = self.specs
        if len(specs) > WINDOW:
            return False
        values = {at: self._expected(spec) for at, spec in enumerate(specs) if spec.part.composition}
        if not values or 0 in values or not all(values.values()):
            return False
        lookups = {at: self._chooser.lookup(at) for at in range(len(specs)) if at not in values}
        places = {at: place for at, place in values.items() if place}
        for at, lookup in lookups.items():
            if not (found := await lookup) or found.source is Source.STALE:
                return False
            places[at] = Place(found.source, effective_keep(specs[at].keep, found.pool))
        self._places[:] = [places[at] for at in range(len(specs))]
        self._cursors.append(await self._chooser.cursor(0, 1))
        self._planned, self._window.is_admitted = 1, True
        return True

    async def _top_up(self) -> None:
        """Gives cursors to the next clips, as far as the window has room.

        A reply is admitted when the provider accepts its first call. Until then no other call is started:
        if the first were refused, the reply would be too, and the second would have been paid for nothing.
        Later calls inherit the first one's slot, so an admitted reply can always finish.
        """
        while self._planned < len(self.specs) and self._has_room():
            cursor = await self._chooser.cursor(self._planned, len(self.specs))
            self._cursors.append(cursor)
            self._planned += len(cursor.specs)
            if self._window.is_admitted or isinstance(cursor, ClipCursor):
                continue
            # A call on a shared account can get a 429 at any time. Later runs must not be paid for by then.
            cursor.run.turn.is_awaited |= len(self._cursors) == 1 and self._planned < len(self.specs)
            if not self._is_in_time(cursor.run):
                await cursor.admitted()
            if isinstance(self._cursors[0], ClipCursor):
                cursor.run.hurry(Priority.BEGUN)
            if _is_unspoken(cursor.run):
                self._chooser.alone |= cursor.run.made_elsewhere
                self._planned -= len(cursor.specs)
                self._let_go(self._cursors.pop())
            elif refusal := cursor.run.refusal:
                self._instead_of(cursor, refusal.copy())
            else:
                self._window.is_admitted = cursor.is_own

    def _has_room(self) -> bool:
        runs = self._window.own_runs()
        size = sum(characters(cursor.specs) for cursor in runs)
        if self._clip_source.memory.share_used > _TIGHT_MEMORY and size > RUN_CHARACTERS / 2:
            return False
        return len(self._cursors) < WINDOW and (len(runs) < 2 or size < RUN_CHARACTERS)

    def _is_in_time(self, run: Run) -> bool:
        """Whether the run is queued, but should have its slot while the cached opening is still playing."""
        admission = run.queue.admission
        if run.turn not in admission.waiting or (wait := admission.expected_wait(run.turn)) is None:
            return False
        opening = [each.clip for each in self._cursors if isinstance(each, ClipCursor)]
        return wait < sum(len(clip.pcm) / 2 / clip.sample_rate for clip in opening)

    async def _has_audio(self, cursor: RunCursor) -> bool:
        """Waits for the first cursor. If its run will not play, puts other cursors in its place."""
        run, others = cursor.run, None
        try:
            await cursor.ready()
            if run.refusal:
                raise run.refusal.copy()
        except Refusal as refusal:
            others = self._instead_of(cursor, refusal)
        else:
            if cursor.streams and run.take.size:
                return True
            if clip := (run.clips or [None])[cursor.first]:
                others = [ClipCursor(cursor.specs[0], cursor.places[0], clip)]
            elif run.is_spoken:
                self._chooser.alone.add(cursor.specs[0].key)
        self._chooser.alone |= run.made_elsewhere
        self._let_go(self._cursors.popleft())
        at, stop, count = self._window.heard, self._window.heard + len(cursor.specs), 0
        while at < stop:
            other = others[count] if others else await self._chooser.cursor(at, stop)
            self._cursors.insert(count, other)
            self._places[at : at + len(other.specs)] = other.places
            at, count = at + len(other.specs), count + 1
        return False

    def _instead_of(self, cursor: RunCursor, refusal: Refusal) -> list[ClipCursor] | None:
        """For a run that failed: copies to play, or `None` to ask for its clips afresh. Else it raises."""
        spares = [spare for spare in cursor.spares if spare]
        if is_outage(refusal) and len(spares) == len(cursor.specs):
            return spares
        # What the engine said of another caller's text or context may not hold for ours, and may quote it.
        is_of_request = not is_outage(refusal) or (
            refusal.cause is Cause.ENGINE_FAILED and not cursor.streams
        )
        if is_of_request and not cursor.is_own and not cursor.run.asks_as(cursor.specs):
            return None
        raise refusal

    def _let_go(self, cursor: Cursor) -> None:
        is_unbilled = isinstance(cursor, RunCursor) and cursor.is_own and not cursor.run.is_billed
        cursor.close()
        # A queued run goes on if another reply has joined it, and that one has paid nothing.
        if self._prepaid and is_unbilled and isinstance(cursor, RunCursor) and cursor.run.has_ended:
            self._prepaid.left += billed(cursor.specs)


def _is_unspoken(run: Run) -> bool:
    """Whether it ended with no call: its caller left, or another origin has some of its clips."""
    return run.has_ended and not (run.refusal or run.take.size or any(run.clips or ()))
