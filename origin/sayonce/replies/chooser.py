"""Choosing how a reply gets its next clips: from the cache, from another reply's run, or from a new one."""

import asyncio
from collections import deque
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field

from sayonce.cache.clip_spec import ClipSpec
from sayonce.cache.memory_tier import CachedClip
from sayonce.cluster.budgets import Prepaid
from sayonce.fills.admission import Priority, Turn
from sayonce.fills.engine_queue import EngineQueue
from sayonce.fills.run import Run, needs_language_hint
from sayonce.replies.clip_source import REPLY_BYTES, ClipSource
from sayonce.replies.cursor import Cursor, Place, RunCursor, is_outage
from sayonce.replies.grouping import (
    RESPOKEN_CHARACTERS,
    RUN_CHARACTERS,
    Availability,
    billed,
    characters,
    respeaking_cost,
    run_length,
    share_a_call,
)
from sayonce_edge.errors import Refusal
from sayonce_edge.model.outcome import Source
from sayonce_edge.model.records import Pool

WINDOW = 8
"""The most stretches that are held or being made at once. At most two of them are long runs."""
_SLOW_START_SECONDS = 0.2
"""For an engine that starts sooner than this, a second call is too cheap to be worth avoiding."""
_SECONDS_A_CHARACTER = 0.05
"""Of speech, from a fast voice."""
_UNNOTICED_SECONDS = 0.25


@dataclass(slots=True)
class Window:
    """How far a reply has got. Its `Playlist` moves it on."""

    is_admitted: bool
    heard: int = 0
    """How many clips have been played."""
    cursors: deque[Cursor] = field(default_factory=deque)
    """For the clips that come next."""

    def own_runs(self) -> list[RunCursor]:
        return [each for each in self.cursors if isinstance(each, RunCursor) and each.is_own]


class Chooser:
    def __init__(
        self,
        specs: Sequence[ClipSpec],
        clip_source: ClipSource,
        window: Window,
        prepaid: Prepaid | None,
        on_run: Callable[[Run], None],
        published: Container[str],
    ) -> None:
        self.places = [Place(Source.ENGINE, spec.keep) for spec in specs]
        self.alone = set[str]()
        """Keys that a run of several failed to give this reply."""
        self._specs = specs
        self._clip_source = clip_source
        self._window = window
        self._prepaid = prepaid
        self._on_run = on_run
        self._published = published
        self._may_respeak = prepaid is None
        """A budget pays only for what is missing."""
        self._lookups: dict[int, asyncio.Task[CachedClip | None]] = {}
        self._last_turns: dict[str, Turn] = {}
        """For each engine, this reply's latest call, whose slot the next one inherits."""

    async def cursor(self, start: int, stop: int) -> Cursor:
        """A cursor for the clip at `start`, and for those before `stop` that are spoken with it."""
        queue = self._queue_of(start)
        is_scarce = queue.idle_slots(self._specs[start].resolved.params) < 2
        is_worth_it = is_scarce and self._may_respeak and (queue.latency or 0) > _SLOW_START_SECONDS
        respoken = RESPOKEN_CHARACTERS if is_worth_it else 0
        looked_up = await self._look_up(start, stop, respoken)
        # Nothing waits from here until the cursor is made, so `states` stays true. See `ClipSource.state`.
        specs = self._specs[start:stop]
        states, copies = zip(*map(self._clip_source.state, specs, looked_up), strict=True)
        states = tuple(
            Availability.MISSING
            if state is Availability.RUNNING and self._is_quicker_afresh(index)
            else state
            for index, state in enumerate(states, start)
        )
        alone = self.alone | {
            spec.key
            for spec in specs[: len(states)]
            if not is_worth_it and self._clip_source.uncut.get(spec.key)
        }
        length = run_length(specs, states, alone, respoken) if states[0] is Availability.MISSING else 0
        length = self._with_neighbour(start, states, copies, length)
        if self._prepaid and (cost := billed(specs[:length])) > self._prepaid.left:
            # The survey counted on a clip that has gone, or on a run that failed to give it.
            await self._prepaid.top_up(cost)
            return await self.cursor(start, stop)
        cursor: Cursor
        try:
            if length:
                cursor = self._start(specs[:length], copies[:length])
            elif states[0] is Availability.CACHED:
                cursor = self._clip_source.play(specs[0], copies[0])
            else:
                priority = Priority.BEGUN if self._window.is_admitted else Priority.NEW
                cursor = self._clip_source.join(specs, copies[0], priority)
        except Refusal as refusal:
            if copies[0] is None or not is_outage(refusal):
                raise
            # The engine is down, so even an expired copy will do.
            cursor = self._clip_source.play(specs[0], copies[0])
        self.places[start : start + len(cursor.specs)] = cursor.places
        for index in range(start, start + len(cursor.specs)):
            self._lookups.pop(index, None)
        return cursor

    def lookup(self, index: int) -> asyncio.Task[CachedClip | None]:
        """Starts looking for a clip, unless that has begun."""
        if index not in self._lookups:
            self._lookups[index] = asyncio.create_task(self._clip_source.find(self._specs[index]))
        return self._lookups[index]

    def close(self) -> None:
        for lookup in self._lookups.values():
            lookup.cancel()

    def _is_quicker_afresh(self, index: int) -> bool:
        """Whether the clip is in another reply's long run, and would be late if it waited to be cut."""
        run = self._clip_source.run_to_be_cut(self._specs[index : index + RUN_CHARACTERS])
        if (
            run is None
            or not self._may_respeak
            or any(run is cursor.run for cursor in self._window.own_runs())
        ):
            return False
        lead = characters(self._specs[self._window.heard : index]) * _SECONDS_A_CHARACTER
        is_late = run.seconds_left > max(lead, run.queue.latency or 0) + _UNNOTICED_SECONDS
        return is_late and run.queue.idle_slots(self._specs[index].resolved.params) > 0

    async def _look_up(self, start: int, stop: int, respoken: int) -> list[CachedClip | None]:
        """The clip at `start`, and as many more as could share a call with it. Lookups run ahead of need."""
        found: list[CachedClip | None] = []
        size = cached = 0
        for index in range(start, stop):
            for ahead in range(index, min(index + max(WINDOW - len(self._window.cursors), 0) + 1, stop)):
                self.lookup(ahead)
            found.append(await self._lookups[index])
            spec = self._specs[index]
            is_cached = self._clip_source.state(spec, found[-1])[0] is Availability.CACHED
            size += len(spec.part.source)
            cached = cached + respeaking_cost(spec) if is_cached else 0
            needs_next = index == start and index + 1 < stop and self._needs_neighbour(index + 1)
            if not needs_next and (
                size > RUN_CHARACTERS or cached > respoken or (is_cached and index == start)
            ):
                break
        return found

    def _needs_neighbour(self, index: int) -> bool:
        """Whether the clip is so short that the engine would guess its language, and cannot be told."""
        spec = self._specs[index]
        is_short = self._may_respeak and needs_language_hint(spec)
        return is_short and not self._queue_of(index).engine.takes_language_hint(spec.resolved.params)

    def _with_neighbour(
        self, start: int, states: Sequence[Availability], copies: Sequence[CachedClip | None], length: int
    ) -> int:
        """Such a clip takes along the cached one after it, or at a reply's end the one before it.

        A published neighbour is left alone: it was warmed so that it would play at once.
        """
        if len(states) < 2 or length > 1 or not share_a_call(self._specs[start], self._specs[start + 1]):
            return length
        short, other = (0, 1) if length else (1, 0)
        if not (states[short] is Availability.MISSING and states[other] is Availability.CACHED):
            return length
        copy, is_last = copies[other], start + 2 == len(self._specs)
        is_wanted = self._needs_neighbour(start + short) and self._specs[start + short].key not in self.alone
        is_free = copy is not None and copy.pool is not Pool.PUBLISHED
        is_short = len(self._specs[start + other].part.source) <= RUN_CHARACTERS
        return 2 if is_wanted and is_free and is_short and (length or is_last) else length

    def _start(self, specs: Sequence[ClipSpec], copies: Sequence[CachedClip | None]) -> Cursor:
        priority = Priority.AHEAD if self._window.is_admitted else Priority.NEW
        reserved = 0 if self._window.own_runs() else REPLY_BYTES
        engine = specs[0].resolved.engine
        after = self._last_turns.get(engine)
        cursor = self._clip_source.start(specs, copies, priority, after, reserved, self._published)
        self._last_turns[engine] = cursor.run.turn
        self._on_run(cursor.run)
        if self._prepaid:
            self._prepaid.left -= billed(specs)
        return cursor

    def _queue_of(self, index: int) -> EngineQueue:
        return self._clip_source.queues[self._specs[index].resolved.engine]
