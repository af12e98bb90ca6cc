"""The clips in an origin's memory, and how a purge made by any process reaches just those that it named."""

import asyncio
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from sayonce.audio.clip import Clip
from sayonce.cache.segmented_lru import Segment, SegmentedLru
from sayonce.cache.sightings import Sightings
from sayonce.state.shared_state import SharedState
from sayonce_edge.lru import Lru
from sayonce_edge.model.outcome import Source
from sayonce_edge.model.records import Pool
from sayonce_edge.state.edge_state import EdgeState, TenantState
from sayonce_edge.state.purge_notices import HASH_LENGTH, Candidate, Removal, is_named, removals_between
from sayonce_edge.stepwise import Steps, finished, within
from sayonce_edge.text.personal import personal_reason

_COST_ON_THE_LOOP = 3000
MAX_SUBJECTS = 32
"""Of one clip. What more people than this have heard since is no longer about the first of them."""
_MAX_AWAITED_CLIPS = 20_000

Name = tuple[str, str]
"""A tenant and a key."""


@dataclass(frozen=True, slots=True)
class CachedClip:
    """A clip, with what is known of its copy in the store."""

    clip: Clip
    pool: Pool | None = None
    written: float = 0
    expires: float = math.inf
    source: Source = Source.MEMORY


@dataclass(slots=True)
class MemoryEntry:
    """A held clip, with what a purge may know it by."""

    cached: CachedClip
    fingerprint: str
    shared_key: str
    """It may be held under another, for one subject or one visitor."""
    meta: Mapping[str, Any]
    """Its text, voice and subject, named as in a stored header."""
    generation: int
    """No purge up to this one named it."""
    heard_by: tuple[str, ...] = ()
    """The tags of its latest subjects, if only memory holds it."""
    is_admitted: bool = False
    """The purges that were running when it came did not name it either."""

    def is_named_by(self, removals: Sequence[Removal] | None, state: EdgeState, tenant: str) -> bool:
        return finished(self.judged(removals, state, tenant))

    def judged(self, removals: Sequence[Removal] | None, state: EdgeState, tenant: str) -> Steps[bool]:
        """Whether it is named. With `None`, what was purged is not known, so it may have been this."""
        if not removals:
            return removals is None
        candidate = Candidate(
            state.keys(tenant), self.cached.pool, self.shared_key, self.meta, personal_reason, self.heard_by
        )
        return (yield from is_named(removals, candidate))

    def is_clear_at(self, generation: int) -> bool:
        return self.is_admitted and self.generation == generation

    def clear_at(self, generation: int) -> None:
        self.generation, self.is_admitted = generation, True


class MemoryTier:
    """When the generation moves, a thread judges the tenant's clips by the state's notices.

    Callers do not wait for that thread. Until it has passed a clip, `get` judges that one clip itself if
    that is quick, and `judge` does if it is not. No clip is given out before its verdict.
    """

    def __init__(
        self,
        capacity: float,
        state: SharedState,
        sightings: Sightings,
        clock: Callable[[], float],
    ) -> None:
        self.lru: SegmentedLru[Name, MemoryEntry] = SegmentedLru(capacity)
        self._state = state
        self._sightings = sightings
        self._clock = clock
        self._sweeps: dict[str, asyncio.Task[None]] = {}
        self._awaited: Lru[Name, tuple[str, ...]] = Lru(_MAX_AWAITED_CLIPS)
        """The subjects who asked for each clip that is not here yet. Many can share one synthesis."""
        state.on_move(self._moved)

    def get(self, name: Name, subject: str | None = None) -> CachedClip | None:
        """`subject` is the tag of whoever is to hear it."""
        entry = self.lru.get(name, self._clock())
        if entry is None or self._is_named_at_once(name[0], entry) is not False:
            return None
        if subject and entry.cached.pool is None:
            entry.heard_by = _latest(*entry.heard_by, subject)
        return entry.cached

    def expect(self, name: Name, subject: str) -> None:
        self._awaited.put(name, _latest(*self._awaited.peek(name) or (), subject))

    def put(self, name: Name, entry: MemoryEntry, segment: Segment) -> None:
        """A clip that was made while a purge ran is kept, as long as that purge does not name it."""
        tenant = name[0]
        self._state.watch(tenant)
        before, awaited = self.lru.get(name, self._clock()), self._awaited.peek(name) or ()
        earlier = before.heard_by if before else ()
        entry.heard_by = _latest(*earlier, *awaited, *entry.heard_by) if entry.cached.pool is None else ()
        if (
            before
            and before.cached.clip is entry.cached.clip
            and (before.cached.pool, before.meta) == (entry.cached.pool, entry.meta)
        ):
            # Only its life is prolonged, so its verdict stands.
            entry.generation, entry.is_admitted = before.generation, before.is_admitted
        verdict = self._is_named_at_once(tenant, entry)
        if verdict:
            return
        self._awaited.discard(name)
        self.lru.put(name, entry, entry.cached.clip.size, entry.cached.expires, segment)
        if verdict is None:
            self._start_sweep(tenant)

    async def judge(self, name: Name) -> bool:
        """Whether the clip is held and clear. Without waiting for this, a caller would pay for it again."""
        while entry := self.lru.get(name, self._clock()):
            if entry.is_clear_at(self._state.current.tenant(name[0]).generation):
                if entry.cached.pool is None:
                    entry.heard_by = _latest(*entry.heard_by, *self._awaited.peek(name) or ())
                return True
            await self._judge(name[0], [(name, entry)])
        return False

    def _is_named_at_once(self, tenant: str, entry: MemoryEntry) -> bool | None:
        """`None` if it would hold the event loop to find out."""
        state = self._state.current
        its = state.tenant(tenant)
        if entry.is_clear_at(its.generation):
            return False
        removals = _yet_to_pass(its, self._clock(), entry.generation, entry.is_admitted)
        verdict = within(entry.judged(removals, state, tenant), _COST_ON_THE_LOOP)
        if verdict is False:
            entry.clear_at(its.generation)
        return verdict

    def entries(self, tenant: str) -> list[tuple[Name, MemoryEntry]]:
        return [(name, entry) for name, entry in self.lru.items() if name[0] == tenant]

    async def swept(self) -> None:
        while self._sweeps:
            await asyncio.wait(list(self._sweeps.values()))

    def _moved(self, tenant: str) -> None:
        its = self._state.current.tenant(tenant)
        since = cache(lambda generation: removals_between(its.notices, generation, its.generation))
        for name, entry in self.entries(tenant):
            # A move that went backwards, or nowhere, means that the state was restored or rebuilt.
            if not (removals := since(entry.generation)) or any(each.everything for each in removals):
                self._drop(name, entry, removals)
        self._start_sweep(tenant)

    def _start_sweep(self, tenant: str) -> None:
        if tenant not in self._sweeps:
            self._sweeps[tenant] = asyncio.create_task(self._sweep(tenant))

    async def _sweep(self, tenant: str) -> None:
        try:
            while entries := self._unjudged(tenant):
                await self._judge(tenant, entries)
        finally:
            del self._sweeps[tenant]

    def _unjudged(self, tenant: str) -> list[tuple[Name, MemoryEntry]]:
        generation = self._state.current.tenant(tenant).generation
        return [(name, entry) for name, entry in self.entries(tenant) if not entry.is_clear_at(generation)]

    async def _judge(self, tenant: str, entries: Sequence[tuple[Name, MemoryEntry]]) -> None:
        """If the generation moves meanwhile, they are left clear at the old one, and are judged again."""
        state = self._state.current
        its = state.tenant(tenant)
        to_pass = cache(partial(_yet_to_pass, its, self._clock()))
        # `get` may bring a clip up to a newer generation than `its` while the thread runs.
        removals = [to_pass(entry.generation, entry.is_admitted) for _, entry in entries]
        verdicts = await asyncio.to_thread(
            lambda: [
                entry.is_named_by(each, state, tenant)
                for (_, entry), each in zip(entries, removals, strict=True)
            ]
        )
        for (name, entry), its_removals, is_gone in zip(entries, removals, verdicts, strict=True):
            if is_gone:
                self._drop(name, entry, its_removals)
            else:
                entry.clear_at(its.generation)

    def _drop(self, name: Name, entry: MemoryEntry, removals: Sequence[Removal] | None) -> None:
        """A clip that has been made since the purge may have taken its place, and stays."""
        self.lru.discard(name, entry)
        # Others may have heard a forgotten subject's clip. It can still earn a place in the store.
        if not (removals and all(each.subject for each in removals)):
            self._sightings.forget(entry.fingerprint)


def _latest(*tags: str) -> tuple[str, ...]:
    newest_first = dict.fromkeys(tag[:HASH_LENGTH] for tag in reversed(tags))
    return tuple(newest_first)[:MAX_SUBJECTS][::-1]


def _yet_to_pass(its: TenantState, now: float, generation: int, is_admitted: bool) -> list[Removal] | None:
    """The purges since a clip's generation, and for a new clip, those that are running.

    A running purge has made its first move but not its second. If one is missed here, as when two alike
    share a notice, its second move still drops whatever it names.
    """
    removals = removals_between(its.notices, generation, its.generation)
    if removals is None or is_admitted or not its.is_purging(now):
        return removals
    running = [each.removal for each in its.notices if len(each.generations) % 2]
    return [*removals, *running] if its.notices else None
