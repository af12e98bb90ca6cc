"""Making the words that `compose_numbers` lacks, in the background. No reply waits for them.

Carriers are an investment, so there are three bounds on it:
- A tenant's first few voices of a day get their words at once. Any further voice, such as a caller makes by
  varying a parameter, gets them only once it has paid as much for spoken values as its carriers cost.
- A set is paid for at most three times in a week, however it failed or was lost.
- Each call is charged to the key that first needed it, unless the sets would take much of its budget.
"""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sayonce.audio.clip import Clip
from sayonce.cache.clip_spec import ClipSpec
from sayonce.cache.tiers import Tiers
from sayonce.cluster.budgets import Budgets
from sayonce.cluster.connection import Cluster
from sayonce.config.settings import DAY, MINUTE
from sayonce.fills.admission import Priority
from sayonce.fills.leases import Lease
from sayonce.planning.word_sets import WordSet
from sayonce.replies.clip_source import ClipSource
from sayonce.replies.job import Job
from sayonce.replies.playlist import Playlist
from sayonce.replies.word_takes import record
from sayonce.workers import cancel_all
from sayonce_edge.auth.access import Access, KeyRole
from sayonce_edge.errors import Refusal
from sayonce_edge.lru import Lru
from sayonce_edge.model.outcome import Source
from sayonce_edge.model.rules import StoreMode

log = logging.getLogger(__name__)

FREE_VOICES = 8
PAID_TRIES = 3
RETRY_SECONDS = MINUTE
_TRIES_FORGOTTEN = 7 * DAY
_SHARE_OF_BUDGET = 0.25
_MOST_WAITING = 256
_REMEMBERED = 20_000


@dataclass(slots=True)
class _Tries:
    paid: int = 0
    next_at: float = 0


class Gatherer:
    def __init__(
        self, source: ClipSource, tiers: Tiers, cluster: Cluster, budgets: Budgets, clock: Callable[[], float]
    ) -> None:
        self._source = source
        self._tiers = tiers
        self._cluster = cluster
        self._budgets = budgets
        self._clock = clock
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._turns = {engine: asyncio.Lock() for engine in source.queues}
        """One set at a time, so that carriers never hold more than one of an engine's slots."""
        self._tries: Lru[str, _Tries] = Lru(_REMEMBERED)
        self._free_voices: Lru[str, set[int]] = Lru(_REMEMBERED)
        self._earned: Lru[int, int] = Lru(_REMEMBERED)

    def gather(self, job: Job, playlist: Playlist) -> None:
        """Starts on the sets that this reply's values went to the engine without."""
        keeps = job.store_mode in (StoreMode.AUTO, StoreMode.SHARED) and job.access.role is not KeyRole.PUBLIC
        if not (job.resolved.rules.compose_numbers and keeps):
            return
        spoken = [
            spec
            for spec, place in zip(playlist.specs, playlist.places(), strict=True)
            if spec.part.composition and place.source is Source.ENGINE
        ]
        one_of_each = {spec.part.composition.sets: spec for spec in spoken if spec.part.composition}
        sets = {
            words: its
            for spec in one_of_each.values()
            for words, its in self._source.composer.sets_of(spec).items()
        }
        wanted = {words: its for words, its in sets.items() if self._is_due(its)}
        if not wanted or not self._may_invest(
            job, sum(len(spec.part.source) for spec in spoken), list(wanted)
        ):
            return
        for words, its in list(wanted.items())[: max(_MOST_WAITING - len(self._tasks), 0)]:
            its = replace(its, zero_retention=job.speech.zero_retention)
            self._tasks[its.key] = asyncio.create_task(self._gather(words, its, job.access))

    async def drain(self) -> None:
        while self._tasks:
            await asyncio.wait(list(self._tasks.values()))

    async def stop(self) -> None:
        await cancel_all(list(self._tasks.values()))

    def _is_due(self, spec: ClipSpec) -> bool:
        tries = self._tries.get(spec.key, self._clock()) or _Tries()
        may_try = tries.paid < PAID_TRIES and tries.next_at <= self._clock()
        return may_try and spec.key not in self._tasks and not self._tiers.recall(spec)

    def _may_invest(self, job: Job, characters: int, sets: Sequence[WordSet]) -> bool:
        tenant, now = job.access.tenant, self._clock()
        cost = sum(words.cost() for words in sets)
        if job.access.budget is not None and cost > job.access.budget * _SHARE_OF_BUDGET:
            return False
        voice = hash((tenant, job.resolved.keyed_parameters))
        if (free := self._free_voices.get(tenant, now)) is None:
            self._free_voices.put(tenant, free := set[int](), expires=now + DAY)
        if voice in free or len(free) < FREE_VOICES:
            free.add(voice)
            return True
        earned = (self._earned.get(voice) or 0) + characters
        self._earned.put(voice, earned if earned < cost else earned - cost)
        return earned >= cost

    async def _gather(self, words: WordSet, spec: ClipSpec, access: Access) -> None:
        try:
            async with self._turns[spec.resolved.engine]:
                lease = Lease(self._cluster, self._tiers, spec)
                try:
                    # The lease comes first: an origin lets it go only once its set is in the store.
                    if await lease.take(Priority.WARM) and not await self._is_cached(spec):
                        async with lease.held(lambda _: None):
                            await self._make(words, spec, access)
                            await self._tiers.written(spec)
                finally:
                    lease.release()
        except Exception as error:
            log.error("Gathering words failed unexpectedly.", exc_info=error)
        finally:
            del self._tasks[spec.key]

    async def _is_cached(self, spec: ClipSpec) -> bool:
        return (await self._source.locate(spec)).source is not Source.ENGINE

    async def _make(self, words: WordSet, spec: ClipSpec, access: Access) -> None:
        now, takes = self._clock(), list[ClipSpec]()
        if (tries := self._tries.get(spec.key, now)) is None:
            self._tries.put(spec.key, tries := _Tries(), expires=now + _TRIES_FORGOTTEN)

        async def speak(carrier: ClipSpec) -> Clip:
            await self._budgets.charge(access, len(carrier.part.text))
            try:
                return await self._source.make(carrier, takes)
            finally:
                if carrier not in takes:
                    self._budgets.refund(access, len(carrier.part.text))

        try:
            self._tiers.add(spec, await record(words, spec, self._source, speak))
        except Refusal as refusal:
            log.warning("A set of words for compose_numbers was not made: %s", refusal.cause)
            tries.next_at = self._clock() + RETRY_SECONDS
        finally:
            tries.paid += bool(takes)
