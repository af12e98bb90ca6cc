"""Where a clip comes from: memory, the store, a run that has started, or a new one."""

import asyncio
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sayonce.alignment.checker import Checker
from sayonce.cache.clip import Clip, Order
from sayonce.cache.lru import Lru
from sayonce.cache.policy import Keep, as_found
from sayonce.cache.tiers import Found, Tiers
from sayonce.cluster.leases import Lease
from sayonce.cluster.link import Link
from sayonce.fills.lane import Lane
from sayonce.fills.run import PASSING_BYTES, Run
from sayonce.fills.turns import Priority, Turn
from sayonce.replies.cursor import ClipCursor, Place, RunCursor
from sayonce.replies.grouping import RUN_CHARACTERS, State
from sayonce.stats import Stats
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.memory import MemoryBudget, Reservation, no_room
from sayonce_edge.outcome import Source

REPLY_BYTES = 2 * PASSING_BYTES
"""The most that a reply reserves for itself."""
_SHARE_FOR_RUNS = 0.5
"""Long runs are held only while the budget is no fuller than this. In the rest, replies pass through."""
_REMEMBERED_UNCUT = 20_000
_TAKES_TO_WARM = 3


class Fill(NamedTuple):
    """A missing clip that a run is making."""

    run: Run
    position: int
    expired: Found | None
    """The clip that it is to replace, for callers who join without reading the store."""


class Supply:
    def __init__(
        self, tiers: Tiers, lanes: Mapping[str, Lane], link: Link, stats: Stats, memory: MemoryBudget
    ) -> None:
        self.lanes = lanes
        self.memory = memory
        self.checker = Checker()
        self.fills: dict[tuple[str, int], Fill] = {}
        self.uncut: Lru[str, bool] = Lru(_REMEMBERED_UNCUT)
        """Keys of clips that could not be cut from their run. Each is made alone when it is next wanted."""
        self._tiers = tiers
        self._link = link
        self._stats = stats
        self._tasks: set[asyncio.Task[object]] = set()
        self._runs: set[Run] = set()
        self._reads: dict[tuple[str, int], asyncio.Task[Found | None]] = {}

    async def find(self, order: Order) -> Found | None:
        """A crowd shares one read. A read each could overrun the store's timeout, and lose the hit."""
        await self._settled(order)
        if found := self._tiers.recall(order):
            return found
        name = _name(order)
        if fill := self.fills.get(name):
            return fill.expired
        if name not in self._reads:
            self._reads[name] = asyncio.create_task(self._read(order))
            self._track(self._reads[name])
        return await asyncio.shield(self._reads[name])

    async def locate(self, order: Order) -> Place:
        """Where the clip would come from, without fetching or starting anything."""
        await self._settled(order)
        if found := self._tiers.recall(order):
            return found.source, as_found(order.keep, found.held.pool)
        # A fill that keeps nothing may be gone by the time this clip's turn comes, so a budget must pay.
        if (fill := self.fills.get(_name(order))) and _is_kept(fill.run.orders[fill.position]):
            return Source.COLLAPSED, order.keep
        pool = await self._tiers.pool_of(order)
        return Source.STORE if pool else Source.ENGINE, as_found(order.keep, pool)

    def state(self, order: Order, found: Found | None) -> tuple[State, Found | None]:
        """Brings what `find` gave up to date: a fill may have come, or come and gone, since.

        Nothing may wait between this and `play`, `join` or `start`, or two callers could both start a fill.
        """
        if fresh := found if found and found.source is not Source.STALE else self._tiers.recall(order):
            return State.CACHED, fresh
        return State.RUNNING if _name(order) in self.fills else State.MISSING, found

    def play(self, order: Order, found: Found) -> ClipCursor:
        if found.source is Source.STALE:
            return ClipCursor(order, (Source.STALE, Keep.UNWANTED), found.held.clip)
        self._tiers.use(order, found.held)
        return ClipCursor(order, (found.source, as_found(order.keep, found.held.pool)), found.held.clip)

    def join(self, orders: Sequence[Order], found: Found | None, priority: Priority) -> RunCursor:
        """A cursor for the first of `orders`, or for all of its run if the reply goes on as that does."""
        run, position, _ = self.fills[_name(orders[0])]
        if not run.take.size and run.turn.is_blamed:
            run.lane.breaker.check()
        orders = orders[: len(run.orders) if _is_all_of(run, orders) else 1]
        fills = [self.fills.get(_name(order)) for order in orders[1:]]
        copies = [found, *(fill and fill.expired for fill in fills)]
        run.hurry(priority)
        return self._cursor(orders, copies, Source.COLLAPSED, run, position)

    def run_to_be_cut(self, orders: Sequence[Order]) -> Run | None:
        """The run that is making the first of `orders`, if a listener would have to wait for its end."""
        run = self.fills[_name(orders[0])].run
        return None if _is_all_of(run, orders) else run

    def start(
        self,
        orders: Sequence[Order],
        copies: Sequence[Found | None],
        priority: Priority,
        after: Turn | None = None,
        reserved: int = 0,
    ) -> RunCursor:
        """`copies` has what `state` gave for each clip. One that is cached or running is only spoken again.

        `reserved` is how many bytes of the take the reply's own reservation covers.
        """
        first = orders[0]
        lane, voicing = self.lanes[first.resolved.engine], first.resolved.voicing
        if priority <= Priority.NEW:
            self._make_way(lane, lane.group_of(voicing))
        memory = self.memory.reserve()
        is_held = priority is Priority.WARM or self._hold(orders, priority, memory, reserved)
        try:
            turn = lane.enter(priority, first.tenant, voicing, after)
        except Refusal:
            memory.release()
            raise
        missing = []
        for index, (order, copy) in enumerate(zip(orders, copies, strict=True)):
            if fill := self.fills.get(_name(order)):
                fill.run.keep_for(order, fill.position)
            elif not copy or copy.source is Source.STALE:
                missing.append(index)
        leases = {index: Lease(self._link, self._tiers, orders[index]) for index in missing}
        made = [
            order if index in leases else replace(order, keep=Keep.UNWANTED)
            for index, order in enumerate(orders)
        ]
        run = Run(made, lane, turn, leases, self.checker, memory, self._ended, is_held=is_held)
        for index in missing if is_held else ():
            self.fills[_name(orders[index])] = Fill(run, index, copies[index])
        # The task outlives the run for as long as it takes to hand its clips to other origins.
        self._track(run.task)
        self._runs.add(run)
        run.task.add_done_callback(lambda _: self._runs.discard(run))
        return self._cursor(orders, copies, Source.ENGINE, run, 0)

    async def make(self, order: Order) -> Clip:
        """For warming: the whole clip, however long it waits behind calls. A take in doubt is made again."""
        takes = 0
        while takes < _TAKES_TO_WARM:
            is_running = _name(order) in self.fills
            cursor = (
                self.join([order], None, Priority.WARM)
                if is_running
                else self.start([order], [None], Priority.WARM)
            )
            try:
                await cursor.run.ended()
            finally:
                cursor.close()
            if cursor.run.refusal and cursor.streams:
                raise cursor.run.refusal.copy()
            if clip := (cursor.run.clips or [None])[cursor.first]:
                return clip
            takes += cursor.streams
        raise Refusal(Cause.ENGINE_FAILED, f"The engine's audio seemed cut short in {takes} takes.")

    async def drain(self, seconds: float = math.inf) -> None:
        """Lets runs finish, because they are paid for, and stops what is left after `seconds`."""
        if tasks := list(self._tasks):
            await asyncio.wait(tasks, timeout=None if seconds == math.inf else seconds)
            for run in list(self._runs):
                run.abort()
            await asyncio.wait(tasks)

    def _make_way(self, lane: Lane, group: str) -> None:
        for run in list(self._runs):
            if lane.turns.has_room(Priority.NEW, group):
                return
            if run.lane is lane and run.turn.group == group:
                run.give_way()

    def _hold(self, orders: Sequence[Order], priority: Priority, memory: Reservation, reserved: int) -> bool:
        """Reserves room for the whole take, so that it can be cut and kept. False if it must pass through.

        A take that passes through keeps its slot for as long as its listener reads. So with no room and few
        slots, a new reply is refused, or slow readers could take them all.
        """
        first = orders[0]
        lane, voicing = self.lanes[first.resolved.engine], first.resolved.voicing
        size = lane.expected_bytes("".join(order.part.source for order in orders), voicing)
        if len(first.part.text) > RUN_CHARACTERS:
            # Held twice: as a take, and as a clip.
            return _is_kept(first) and memory.grow(2 * size)
        if size <= REPLY_BYTES:
            memory.resize(max(size - reserved, 0))
            return True
        if memory.grow(size - reserved, _SHARE_FOR_RUNS):
            return True
        if priority is Priority.NEW and lane.idle_slots(voicing) < 1:
            raise no_room()
        return False

    def _cursor(
        self, orders: Sequence[Order], copies: Sequence[Found | None], source: Source, run: Run, first: int
    ) -> RunCursor:
        spares = [
            self.play(order, copy) if copy else None for order, copy in zip(orders, copies, strict=True)
        ]
        # A clip that may turn out to be its expired copy has that copy's class, which no edge keeps.
        keeps = [
            spare.places[0][1] if spare else order.keep for order, spare in zip(orders, spares, strict=True)
        ]
        return RunCursor(orders, [(source, keep) for keep in keeps], run, first, spares)

    async def _settled(self, order: Order) -> None:
        """A reply can end before its take has been checked. A repeat that comes in between is still a hit."""
        if fill := self.fills.get(_name(order)):
            fill.run.stop_if_hung()
            if fill.run.is_spoken:
                await fill.run.ended()

    async def _read(self, order: Order) -> Found | None:
        try:
            return await self._tiers.read(order)
        finally:
            del self._reads[_name(order)]

    def _track(self, task: asyncio.Task[object]) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _ended(self, run: Run) -> None:
        first = run.orders[0]
        if run.take.size:
            self._stats.synthesised(first.tenant, run.lane.name, len(run.take.utterance.text))
        for order, clip in zip(run.orders, run.clips or (), strict=True):
            if (fill := self.fills.get(_name(order))) is None or fill.run is not run:
                continue
            del self.fills[_name(order)]
            if clip and run.take.size:
                self._tiers.add(order, clip)
                self.uncut.discard(order.key)
            elif run.is_spoken and len(run.orders) > 1 and _is_kept(order):
                self.uncut.put(order.key, True)


def _is_all_of(run: Run, orders: Sequence[Order]) -> bool:
    return [order.key for order in orders[: len(run.orders)]] == [order.key for order in run.orders]


def _is_kept(order: Order) -> bool:
    return order.keep.rank >= Keep.PRIVATE.rank


def _name(order: Order) -> tuple[str, int]:
    """After a purge, nobody may join a fill from before it."""
    return order.key, order.generation
