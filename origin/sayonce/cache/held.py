"""The clips in an origin's memory, and how a purge made by any process reaches just those that it named."""

import asyncio
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sayonce.cache.clip import Clip
from sayonce.cache.memory import Memory, Shelf
from sayonce.cache.sightings import Sightings
from sayonce.state.keeper import StateKeeper
from sayonce_edge.records import Pool
from sayonce_edge.removals import Candidate, Removal, removals_between
from sayonce_edge.state import EdgeState
from sayonce_edge.text.personal import personal_reason

_JUDGED_ON_THE_LOOP_CHARACTERS = 1000

Name = tuple[str, str]
"""A tenant and a key."""


@dataclass(frozen=True, slots=True)
class Held:
    """A clip, with what is known of its copy in the store."""

    clip: Clip
    pool: Pool | None = None
    written: float = 0
    expires: float = math.inf


@dataclass(slots=True)
class Labelled:
    """A held clip, with what a purge may know it by."""

    held: Held
    fingerprint: str
    shared_key: str
    """It may be held under another, for one subject or one visitor."""
    meta: Mapping[str, Any]
    """Its text, voice and subject, named as in a stored header."""
    generation: int
    """No purge up to this one named it."""
    has_one_caller: bool = False

    def is_named_by(self, removals: Sequence[Removal] | None, state: EdgeState, tenant: str) -> bool:
        """With `None`, what was purged is not known, so it may have been this."""
        candidate = Candidate(
            state.keys(tenant),
            self.held.pool,
            self.shared_key,
            self.meta,
            personal_reason,
            self.has_one_caller,
        )
        return removals is None or any(removal.matches(candidate) for removal in removals)


class PurgeFollower:
    """When the generation moves, a thread judges the tenant's clips by the state's notices.

    Callers do not wait for that thread. Until it has passed a clip, `get` judges that one clip itself.
    """

    def __init__(self, memory: Memory[Name, Labelled], state: StateKeeper, sightings: Sightings) -> None:
        self._memory = memory
        self._state = state
        self._sightings = sightings
        self._sweeps: dict[str, asyncio.Task[None]] = {}
        state.on_move(self._moved)

    def get(self, name: Name, now: float) -> Held | None:
        entry = self._memory.get(name, now)
        return entry.held if entry and self._is_clear(name[0], entry) else None

    def put(self, name: Name, entry: Labelled, shelf: Shelf) -> None:
        """A clip that was being made when a purge ran is kept, as long as that purge did not name it."""
        tenant = name[0]
        generation = self._state.current.tenant(tenant).generation
        if self._state.may_keep(tenant, generation) and self._is_clear(tenant, entry):
            entry.generation = generation
            self._memory.put(name, entry, entry.held.clip.size, entry.held.expires, shelf)

    def _is_clear(self, tenant: str, entry: Labelled) -> bool:
        state = self._state.current
        return entry.generation == state.tenant(tenant).generation or (
            len(entry.meta["text"]) <= _JUDGED_ON_THE_LOOP_CHARACTERS
            and not entry.is_named_by(_removals_since(state, tenant)(entry.generation), state, tenant)
        )

    def entries(self, tenant: str) -> list[tuple[Name, Labelled]]:
        return [(name, entry) for name, entry in self._memory.items() if name[0] == tenant]

    async def swept(self) -> None:
        while self._sweeps:
            await asyncio.wait(list(self._sweeps.values()))

    def _moved(self, tenant: str) -> None:
        state = self._state.current
        since = _removals_since(state, tenant)
        for name, entry in self.entries(tenant):
            # A move that went backwards, or nowhere, means that the state was restored or rebuilt.
            if not (removals := since(entry.generation)) or any(each.everything for each in removals):
                self._drop(name, entry, removals)
        if tenant not in self._sweeps:
            self._sweeps[tenant] = asyncio.create_task(self._sweep(tenant))

    async def _sweep(self, tenant: str) -> None:
        try:
            while await self._sweep_once(tenant):
                pass
        finally:
            del self._sweeps[tenant]

    async def _sweep_once(self, tenant: str) -> bool:
        """Whether the generation has moved again meanwhile."""
        state = self._state.current
        generation, since = state.tenant(tenant).generation, _removals_since(state, tenant)
        entries = [(name, entry) for name, entry in self.entries(tenant) if entry.generation != generation]
        verdicts = await asyncio.to_thread(
            lambda: [entry.is_named_by(since(entry.generation), state, tenant) for _, entry in entries]
        )
        for (name, entry), is_named in zip(entries, verdicts, strict=True):
            if is_named:
                self._drop(name, entry, since(entry.generation))
            else:
                entry.generation = generation
        return self._state.current.tenant(tenant).generation != generation

    def _drop(self, name: Name, entry: Labelled, removals: Sequence[Removal] | None) -> None:
        """A clip that has been made since the purge may have taken its place, and stays."""
        self._memory.discard(name, entry)
        # `forget` also drops other callers' clips. Those must still be able to earn a place in the store.
        if not (removals and all(each.subject for each in removals)):
            self._sightings.forget(entry.fingerprint)


def _removals_since(state: EdgeState, tenant: str) -> Callable[[int], list[Removal] | None]:
    its = state.tenant(tenant)
    return cache(lambda generation: removals_between(its.notices, generation, its.generation))
