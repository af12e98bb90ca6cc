"""The origin's two tiers, memory and store. A store that fails costs hits, never audio."""

import asyncio
import hashlib
import logging
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from sayonce.audio.clip import Clip
from sayonce.cache.clip_spec import ClipSpec, voice_labels
from sayonce.cache.memory_tier import CachedClip, MemoryEntry, MemoryTier
from sayonce.cache.policy import Keep, Policy, effective_keep
from sayonce.cache.segmented_lru import Segment
from sayonce.state.shared_state import SharedState
from sayonce.store.blobs import StoreError
from sayonce.store.store import Store
from sayonce_edge.gate.judge import new_words
from sayonce_edge.keys.cache_keys import Keys
from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.model.outcome import Source
from sayonce_edge.model.records import Address, Pool, Record
from sayonce_edge.state.late_writes import LateWrites
from sayonce_edge.state.purge_notices import Candidate, removals_between
from sayonce_edge.text.personal import personal_reason

log = logging.getLogger(__name__)

_MAX_UNWRITTEN_BYTES = 64 * 1024 * 1024
_MAX_DELETIONS = 64


def voice_tag(resolved: ResolvedVoice) -> str:
    """Names a profile as it sounds to one kind of request. Templates and pruning go by it."""
    named = "\n".join((resolved.profile or "", resolved.rules.match, resolved.encoded_parameters))
    return hashlib.sha256(named.encode()).hexdigest()[:32]


class Tiers:
    def __init__(
        self,
        store: Store,
        state: SharedState,
        policy: Policy,
        memory_bytes: float,
        clock: Callable[[], float],
    ) -> None:
        self._store = store
        self._state = state
        self._policy = policy
        self._clock = clock
        self.memory = MemoryTier(memory_bytes, state, policy.sightings, clock)
        self._late_writes = LateWrites(clock, asyncio.to_thread)
        self._writes: dict[tuple[str, int], tuple[CachedClip, asyncio.Task[None]]] = {}
        self._unwritten_bytes = 0
        self._deletions: dict[Address, asyncio.Task[None]] = {}

    @property
    def has_store(self) -> bool:
        return self._state.is_durable and not self._state.is_failing

    def recall(self, spec: ClipSpec) -> CachedClip | None:
        """From memory alone. A clip on its way to the store counts, even if there was no room for it."""
        for key in dict.fromkeys((spec.part.key, spec.key)):
            cached = self.memory.get((spec.tenant, key), spec.heard_by)
            # A hit on a clip that is not stored would tell a public key what someone else was told.
            if cached and not (spec.is_public and key != spec.key and cached.pool is None):
                return cached
            if write := self._writes.get((key, spec.generation)):
                return write[0]
        if spec.heard_by:
            self.memory.expect((spec.tenant, spec.key), spec.heard_by)
        return None

    async def _recall_after_verdict(self, spec: ClipSpec) -> CachedClip | None:
        """For a clip that is in memory, but too long for `recall` to check against a purge."""
        is_held = [await self.memory.judge((spec.tenant, key)) for key in {spec.part.key, spec.key}]
        return self.recall(spec) if any(is_held) else None

    async def read(self, spec: ClipSpec) -> CachedClip | None:
        """From the store, into memory. An expired shared clip comes back as stale."""
        if found := await self._recall_after_verdict(spec):
            return found
        pool, record = await self._best(spec, whole=True)
        if pool is None or record is None:
            return None
        cached = CachedClip(Clip.from_record(record), pool, record.written, record.expires or math.inf)
        if cached.expires <= self._clock():
            return replace(cached, source=Source.STALE)
        self._remember(spec, cached)
        return replace(cached, source=Source.STORE)

    async def pool_of(self, spec: ClipSpec) -> Pool | None:
        """Where a fresh copy is stored, without reading its audio."""
        pool, record = await self._best(spec, whole=False)
        return pool if record and (record.expires or math.inf) > self._clock() else None

    async def _best(self, spec: ClipSpec, *, whole: bool) -> tuple[Pool | None, Record | None]:
        if not self._state.is_durable:
            return None, None

        async def attempt(pool: Pool) -> Record | None:
            try:
                return await self.stored(spec.address(pool), whole=whole)
            except StoreError:
                return None

        stale: tuple[Pool | None, Record | None] = None, None
        for pool, record in zip(spec.pools, await asyncio.gather(*map(attempt, spec.pools)), strict=True):
            if record and (record.expires or math.inf) > self._clock():
                return pool, record
            if record and pool is Pool.LEARNED:
                stale = pool, record
        return stale

    async def stored(self, address: Address, *, whole: bool = True) -> Record | None:
        """The record, unless a purge named it and its write landed too late for the purge to see.

        Such a write deletes itself, but it can be read first, and its process can be killed first. It
        carries the generation that it was made under, so the reader can tell. Raises `StoreError`.
        """
        record = await (self._store.get if whole else self._store.head)(address)
        if record is None or not await self._is_purged(address, record):
            return record
        # This could delete a newer write. That costs a cached clip one synthesis, but would break a row.
        if address.pool is not Pool.PUBLISHED and len(self._deletions) < _MAX_DELETIONS:
            self._deletions[address] = self._deletions.get(address) or asyncio.create_task(
                self._delete(address)
            )
        return None

    async def _is_purged(self, address: Address, record: Record) -> bool:
        state = self._state.current
        notices = state.tenant(address.tenant).notices
        if not notices:
            return False
        candidate = Candidate(
            state.keys(address.tenant), address.pool, address.key, record.meta, personal_reason
        )
        return await self._late_writes.is_purged(notices, address, record, candidate)

    async def _delete(self, address: Address) -> None:
        try:
            with suppress(StoreError):
                await self._store.delete(address)
        finally:
            del self._deletions[address]

    def add(self, spec: ClipSpec, clip: Clip) -> None:
        """Keeps a new clip as its class says."""
        if seconds := self._policy.life(spec.keep).seconds:
            cached = CachedClip(clip, expires=self._clock() + seconds)
            if self._store.was_damaged(spec.address(Pool.LEARNED)) and not spec.is_public:
                spec = replace(spec, keep=effective_keep(spec.keep, Pool.LEARNED))
            self._remember(spec, cached)
            self.use(spec, cached)

    def use(self, spec: ClipSpec, cached: CachedClip) -> None:
        """Stores a clip that has earned it, and renews one that is past half its life."""
        if cached.pool is Pool.LEARNED:
            self._store.touch(spec.address(cached.pool))
        keep = effective_keep(spec.keep, cached.pool)
        life = self._policy.life(keep)
        if keep is Keep.AGAIN:
            self._remember(spec, replace(cached, expires=self._clock() + life.seconds, source=Source.MEMORY))
        if life.pool is None or cached.pool is Pool.PUBLISHED:
            return
        if cached.pool is None:
            self._write_behind(spec, cached, life.pool, life.seconds)
        elif cached.pool is life.pool is Pool.LEARNED:
            seconds = max(life.seconds, cached.expires - cached.written)
            if cached.expires - self._clock() < seconds / 2:
                self._write_behind(spec, cached, life.pool, seconds)

    async def write(self, spec: ClipSpec, clip: Clip, pool: Pool, seconds: float = math.inf) -> bool:
        """False if a purge got in the way. Raises `StoreError`."""
        now, resolved = self._clock(), spec.resolved
        meta = {
            **clip.to_meta(),
            **voice_labels(resolved),
            "subject": spec.subject if pool is Pool.PRIVATE else None,
        }
        if pool is Pool.PUBLISHED:
            meta["tag"] = voice_tag(resolved)
        record = Record(meta, clip.pcm, now, None if seconds == math.inf else now + seconds)
        if not await self.put(spec.address(pool), record, spec.generation):
            return False
        self._remember(spec, CachedClip(clip, pool, now, now + seconds))
        if pool is Pool.LEARNED:
            self._state.learn(spec.tenant, new_words(spec.part.text, resolved.params.language))
        return True

    def keys(self, spec: ClipSpec) -> Keys:
        return self._state.current.keys(spec.tenant)

    async def put(self, address: Address, record: Record, generation: int) -> bool:
        """Stores audio made under `generation`, unless a purge has come since. Raises `StoreError`."""
        if not self._state.is_durable:
            raise StoreError("The store has not answered since Sayonce started.")
        if not self._state.may_keep(address.tenant, generation):
            return False
        record = replace(record, meta={**record.meta, "generation": generation})
        try:
            await self._store.put(address, record)
        except StoreError:
            # It may have landed anyway. If not, an older copy may be there, which only a purge may remove.
            await self._state.refresh()
            if not await self._may_stay(address, record, generation):
                await self._store.delete(address)
            raise
        # A purge that has already listed the store will not see this write, so the write looks for it.
        confirmed = False
        try:
            await self._state.refresh()
            confirmed = await self._may_stay(address, record, generation)
        finally:
            if not confirmed:
                await self._store.delete(address)
        return confirmed

    async def _may_stay(self, address: Address, record: Record, generation: int) -> bool:
        """A learned clip outlives purges that did not name it. A row or a link is made again instead."""
        if self._state.may_keep(address.tenant, generation):
            return True
        state = self._state.current.tenant(address.tenant)
        removals = removals_between(state.notices, generation, state.generation)
        # A retake deletes the old take's learned copy, and has no pools by which to refuse a late one.
        is_known = removals is not None and all(removal.pools for removal in removals)
        return address.pool is Pool.LEARNED and is_known and not await self._is_purged(address, record)

    async def prefetch(self, address: Address, generation: int) -> bool:
        """Brings a shared clip from the store into memory, ahead of need."""
        name = address.tenant, address.key
        if self.memory.get(name) or not (record := await self.stored(address)):
            return False
        cached = CachedClip(
            Clip.from_record(record), address.pool, record.written, record.expires or math.inf
        )
        if cached.expires > self._clock():
            meta = {label: record.meta.get(label) for label in ("text", "voice", "profile", "language")}
            entry = MemoryEntry(cached, address.fingerprint, address.key, meta, generation)
            self.memory.put(name, entry, Segment.COPY)
        return True

    def _write_behind(self, spec: ClipSpec, cached: CachedClip, pool: Pool, seconds: float) -> None:
        name = spec.address(pool).key, spec.generation
        if name in self._writes or self._unwritten_bytes > _MAX_UNWRITTEN_BYTES or not self._state.is_durable:
            return

        async def write() -> None:
            try:
                await self.write(spec, cached.clip, pool, seconds)
            except StoreError as error:
                log.warning("A clip was not stored: %s", error)
            finally:
                del self._writes[name]
                self._unwritten_bytes -= cached.clip.size

        self._unwritten_bytes += cached.clip.size
        self._writes[name] = replace(cached, source=Source.MEMORY), asyncio.create_task(write())

    def _remember(self, spec: ClipSpec, cached: CachedClip) -> None:
        key = spec.key if cached.pool in (None, Pool.PRIVATE) else spec.part.key
        segment = Segment.COPY if cached.pool else self._policy.life(spec.keep).segment
        subject = spec.subject if cached.pool in (None, Pool.PRIVATE) else None
        meta = {"text": cached.clip.timings.text, **voice_labels(spec.resolved), "subject": subject}
        heard_by = (spec.heard_by,) if spec.heard_by else ()
        part = spec.part
        entry = MemoryEntry(cached, part.fingerprint, part.key, meta, spec.generation, heard_by)
        self.memory.put((spec.tenant, key), entry, segment)

    async def written(self, spec: ClipSpec) -> None:
        """Waits for any write of this clip that is under way."""
        if write := self._writes.get((spec.key, spec.generation)):
            await asyncio.wait([write[1]])

    async def drain(self) -> None:
        while tasks := [*(task for _, task in self._writes.values()), *self._deletions.values()]:
            await asyncio.wait(tasks)
        await self.memory.swept()
