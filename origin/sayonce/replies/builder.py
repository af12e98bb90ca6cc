"""The life of a request at the origin."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from sayonce.cache.clip_spec import ClipSpec
from sayonce.cache.policy import Keep, Policy
from sayonce.cache.prefetch import Prefetch
from sayonce.cache.shadow import ShadowCache
from sayonce.cluster.budgets import Budgets, Prepaid
from sayonce.cluster.sightings import SharedSightings
from sayonce.engines.interface import RelayingEngine
from sayonce.fills.admission import Priority
from sayonce.fills.engine_queue import EngineQueue
from sayonce.library.planners import Library
from sayonce.monitoring.stats import Stats
from sayonce.replies.clip_source import REPLY_BYTES, ClipSource
from sayonce.replies.cursor import Place
from sayonce.replies.edge_ttl import EdgeTtl
from sayonce.replies.fallback import Failover, Opened
from sayonce.replies.job import Job
from sayonce.replies.playlist import Playlist
from sayonce.replies.relay import relayed
from sayonce.replies.render import render, silence
from sayonce.replies.reply import Reply
from sayonce.state.shared_state import SharedState
from sayonce_edge.auth.access import Access, KeyRole
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.keys.cache_keys import Role
from sayonce_edge.model.memory_budget import SHARE_FOR_LARGE, SMALL_BYTES, Reservation
from sayonce_edge.model.outcome import MAX_REPORTED_CLIPS, Fallback, Outcome, Result, Source
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.rules import Mode, StoreMode

Item = TypeVar("Item")

_CLIPS_A_TURN = 256
_PLAN_BYTES_A_CHARACTER = 64
_NEAREST_FIRST = list(Source)
_UNCACHED = (Source.COLLAPSED, Source.ENGINE)


@dataclass(frozen=True, slots=True)
class ReplyBuilder:
    state: SharedState
    library: Library
    policy: Policy
    sightings: SharedSightings
    edge_ttl: EdgeTtl
    clip_source: ClipSource
    queues: Mapping[str, EngineQueue]
    prefetch: Prefetch
    shadow: ShadowCache
    budgets: Budgets
    stats: Stats
    clock: Callable[[], float]

    async def speak(
        self, speech: SpeechRequest, access: Access, on_admitted: Callable[[], None] = lambda: None
    ) -> Reply:
        """Returns with the first audio, or raises a `Refusal`. `on_admitted` may be called sooner."""
        asked = time.perf_counter()
        try:
            job = await self.plan(speech, access)
            planning = _since(asked)
            reply = await self.reply(job, on_admitted)
        except Refusal as refusal:
            self.stats.failed(access.tenant, refusal.cause)
            raise
        self.stats.began(access.tenant, reply.outcome, asked)
        reply.outcome = replace(reply.outcome, spent=[("plan", planning), *reply.outcome.spent])
        return reply

    async def plan(self, speech: SpeechRequest, access: Access) -> Job:
        memory = self._reserve(speech)
        try:
            return await Job.of(speech, access, self.state.current, self.library)
        finally:
            memory.release()

    async def reply(self, job: Job, on_admitted: Callable[[], None] = lambda: None) -> Reply:
        queue, started = self.queues[job.resolved.engine], time.perf_counter()
        queue.check(job.resolved.params)
        if not job.parts and job.resolved.rules.mode is Mode.CACHE:
            return await self._silence(job)
        memory = self._reserve(job.speech, queue.expected_bytes(job.speech.text, job.resolved.params))
        failover = Failover(job, partial(self._open_stand_in, job.access))
        pieces = render(failover.stretches(), job.speech.format, timestamps=job.speech.timestamps)

        def release() -> None:
            failover.close()
            memory.release()

        try:
            try:
                if job.resolved.rules.mode is Mode.OBSERVE and isinstance(queue.engine, RelayingEngine):
                    return replace(await self._relay(job, queue, queue.engine), release=release)
                if not await failover.stay_with_fallback():
                    failover.opened = await self._open(job)
            except Refusal as refusal:
                await failover.take_over(refusal)
            on_admitted()
            lookup = _since(started)
            first = await anext(pieces)
            assert failover.opened
            outcome = await self._begun(failover.opened)
        except BaseException:
            await pieces.aclose()
            release()
            raise
        spent = [("lookup", lookup), ("audio", _since(started) - lookup)]
        may_fall_back = failover.may_fall_back and outcome.result is not Result.HIT
        outcome = failover.revised(replace(outcome, spent=spent, may_fall_back=may_fall_back))
        failover.is_wanted_at_edge = bool(outcome.edge_ttl)
        self.stats.served(job.access.tenant, outcome)
        return Reply(outcome, first, pieces, release, failover.revised)

    def clip_specs(self, job: Job, *, note: bool = True) -> list[ClipSpec]:
        is_public = job.access.role is KeyRole.PUBLIC
        keep = partial(self.policy.admit, now=self.clock(), note=note, is_public=is_public)
        specs = [job.spec(part, keep(part, job.store_mode, job.speech)) for part in job.parts]
        if not is_public:
            return specs
        # Under keys of its own, a visitor shares neither memory nor a running call with anyone else.
        keys, visitor = job.planner.keys, f"\n{job.access.id}\n{job.speech.session or ''}"
        return [replace(spec, key=keys.subject(spec.key + visitor), is_public=True) for spec in specs]

    async def observed(self, job: Job) -> Outcome:
        """For text that went to the engine whole: what caching would have saved. It counts as a sighting."""
        specs, now = await self._specs(job), self.clock()
        hits: list[ClipSpec] = []
        async for batch in _in_batches(specs):
            hits += [
                each for each in batch if self.shadow.visit(each.part, each.key, each.keep, job.resolved, now)
            ]
            if job.store_mode is not StoreMode.NONE:
                self.stats.planned(batch, is_hit=False)
        saved, language = sum(len(spec.part.source) for spec in hits), job.resolved.params.language
        return Outcome(
            Result.BYPASS, Source.ENGINE, len(job.speech.text), 0, would_cache=saved, language=language
        )

    async def _silence(self, job: Job) -> Reply:
        """For a text with nothing left to say, such as an emoji. An agent takes an error for an outage."""
        speech, total = job.speech, len(job.speech.text)
        outcome = Outcome(Result.HIT, Source.MEMORY, total, total, language=job.resolved.params.language)
        pieces = silence(speech.text, speech.format, timestamps=speech.timestamps)
        self.stats.served(job.access.tenant, outcome)
        return Reply(outcome, await anext(pieces), pieces)

    def _reserve(self, speech: SpeechRequest, audio_bytes: int = 0) -> Reservation:
        """For the plan, the audio on its way out, and a short run. A longer run reserves the rest itself."""
        memory, plan_bytes = self.clip_source.memory.reserve(), _PLAN_BYTES_A_CHARACTER * len(speech.text)
        size = plan_bytes + min(audio_bytes, REPLY_BYTES)
        if speech.continues:
            memory.resize(size)
        else:
            memory.require(size, SHARE_FOR_LARGE if plan_bytes + audio_bytes > SMALL_BYTES else 1)
        return memory

    async def _specs(self, job: Job) -> list[ClipSpec]:
        specs = [
            spec
            async for parts in _in_batches(job.parts)
            for spec in self.clip_specs(replace(job, parts=parts))
        ]
        return await self.sightings.promoted(specs, job.speech, job.planner.keys)

    async def _open(self, job: Job) -> Opened:
        """Charges the key's budget, then starts fetching and making the clips."""
        if job.resolved.rules.mode is Mode.OBSERVE:
            whole = job.planner.part(job.speech.text, Role.WHOLE, job.speech.context)
            specs = [job.spec(replace(whole, key=secrets.token_hex(32)), Keep.UNWANTED)]
        else:
            specs = await self._specs(job)
        prepaid = None if job.access.budget is None else Prepaid(self.budgets, job.access)
        feed = Playlist(specs, self.clip_source, has_begun=job.speech.continues, prepaid=prepaid)
        try:
            if prepaid:
                await feed.survey()
                await prepaid.top_up(_unpaid(specs, feed.places()))
            await feed.open()
        except BaseException:
            feed.close()
            raise
        return Opened(job, feed)

    async def _open_stand_in(self, access: Access, speech: SpeechRequest, kind: Fallback) -> Opened:
        job = await self.plan(speech, access)
        self.queues[job.resolved.engine].check(job.resolved.params)
        if kind is Fallback.APOLOGY:
            # It is never synthesised: the engine is what failed.
            places = [await self.clip_source.locate(spec) for spec in self.clip_specs(job, note=False)]
            if not all(source in (Source.MEMORY, Source.STORE) for source, _ in places):
                raise Refusal(Cause.NOT_PUBLISHED, "The apology is not cached.")
            resolved = replace(job.resolved, rules=replace(job.resolved.rules, mode=Mode.CACHE))
            job = replace(job, planner=replace(job.planner, resolved=resolved))
        opened = await self._open(job)
        self.stats.fell_back(access.tenant, kind)
        return opened

    async def _begun(self, opened: Opened) -> Outcome:
        """Counts a reply whose first audio is ready, and says how it is being served."""
        job, specs, places = opened.job, opened.feed.specs, opened.feed.places()
        if job.resolved.rules.mode is Mode.OBSERVE:
            return await self.observed(job)
        sources, keeps = [source for source, _ in places], [keep for _, keep in places]
        missing = sum(source in _UNCACHED for source in sources)
        if job.store_mode is not StoreMode.NONE:
            async for batch in _in_batches(specs):
                self.stats.planned(batch, is_hit=not missing)
            if job.speech.session:
                self.prefetch.heard(job.speech.session, specs, keeps)
        total = len(job.speech.text)
        lengths = [len(spec.part.source) for spec in specs[:MAX_REPORTED_CLIPS]]
        return Outcome(
            Result.MISS if missing == len(specs) else Result.PARTIAL if missing else Result.HIT,
            max(sources, key=_NEAREST_FIRST.index),
            total,
            total - _unpaid(specs, places),
            edge_ttl=self.edge_ttl.seconds(job, keeps, self.clock()),
            key=job.key,
            generation=job.generation,
            language=job.resolved.params.language,
            clips=list(zip(sources, lengths, strict=False)),
            provider_headers=opened.feed.provider_headers(),
        )

    async def _relay(self, job: Job, queue: EngineQueue, engine: RelayingEngine) -> Reply:
        """The text goes whole and unrepaired, as it did before Sayonce was in the way."""
        characters, access = len(job.speech.text), job.access
        await self.budgets.charge(access, characters)
        try:
            priority = Priority.BEGUN if job.speech.continues else Priority.NEW
            turn = queue.enter(priority, access.tenant, job.resolved.params)
            pieces = relayed(job, queue, engine, turn)
            first = await anext(pieces)
        except Refusal:
            self.budgets.refund(access, characters)
            raise
        try:
            outcome = replace(await self.observed(job), provider_headers=turn.headers)
        except BaseException:
            await pieces.aclose()
            raise
        self.stats.synthesised(access.tenant, queue.name, characters)
        self.stats.served(access.tenant, outcome)
        return Reply(outcome, first, pieces)


async def _in_batches(items: Sequence[Item]) -> AsyncIterator[list[Item]]:
    """A text can have ten thousand clips, so other requests get a turn between batches of them."""
    for start in range(0, len(items), _CLIPS_A_TURN):
        if start:
            await asyncio.sleep(0)
        yield list(items[start : start + _CLIPS_A_TURN])


def _since(moment: float) -> float:
    return (time.perf_counter() - moment) * 1000


def _unpaid(specs: Sequence[ClipSpec], places: Sequence[Place]) -> int:
    """The caller's characters that need a synthesis of their own."""
    return sum(
        len(spec.part.source) for spec, place in zip(specs, places, strict=True) if place[0] is Source.ENGINE
    )
