"""Surveying and publishing a batch of rows. Nothing is remembered from one batch to the next."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto

from sayonce.catalogue import Row
from sayonce.library.editions import Filters
from sayonce.library.entries import Entry, entry_address, read_entry, templates_folder
from sayonce.origin import Origin
from sayonce.planning.planner import Part
from sayonce.publishing.needs import Manner, Needs, needs_of
from sayonce.publishing.publisher import Interrupted, Publisher
from sayonce.publishing.rendering import Recipe, rendered
from sayonce.publishing.retakes import replacing
from sayonce.replies.job import Job
from sayonce.store.blobs import StoreError
from sayonce_edge.auth.access import Access
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.model.records import Address, Record

BATCH_SECONDS = 5.0
"""No row is begun after this, so progress is reported often and no proxy gives up on the call."""
_FEWEST_WORKERS, _MOST_WORKERS = 4, 16
_ABOUT_THE_ACCOUNT = frozenset({401, 402, 403, 429})
_ABOUT_THE_GATEWAY = frozenset({Cause.UNAVAILABLE, Cause.ENGINE_BUSY})


class Standing(StrEnum):
    PUBLISHED = auto()
    UNLISTED = auto()
    """Whole in the store, but edges have not been told."""
    WANTING = auto()
    BAD = auto()
    DEFERRED = auto()
    """Not looked at, or not finished. Send it again."""


@dataclass(slots=True)
class Verdict:
    standing: Standing = Standing.DEFERRED
    problem: str | None = None
    name: str | None = None
    """Its entry's."""
    tag: str | None = None
    takes: dict[str, int] = field(default_factory=dict)
    """The characters of each synthesis that it needs, or has had. Rows that share one give it one name."""

    def note(self, spoken: Sequence[Part]) -> None:
        self.takes = {part.key[:20]: len(part.text) for part in spoken}


@dataclass(slots=True)
class Batch:
    verdicts: list[Verdict]
    stopped: str | None = None
    """Why no more rows should be sent."""
    may_pass: bool = False
    """The cause was the store, where one slow read is enough. A few more tries are reasonable."""


@dataclass(frozen=True, slots=True)
class _Gaps:
    """What the store lacks of a row. While it lacks clips, the rest is not looked for."""

    clips: Sequence[Part]
    renditions: Sequence[Address] = ()
    entry: Entry | None = None
    obsolete: Sequence[Address] = ()
    """Copies of the row's earlier entry that the new one will not overwrite."""

    def __bool__(self) -> bool:
        return bool(self.clips or self.renditions or self.entry)


class Warmer:
    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        self._publisher = Publisher(origin)

    @property
    def _workers(self) -> int:
        """An engine's limit may have been learned since the last batch."""
        widest = max(queue.admission.widest for queue in self._origin.queues.values())
        return min(max(widest // 2 + 2, _FEWEST_WORKERS), _MOST_WORKERS)

    async def survey(self, rows: Sequence[Row], manner: Manner, access: Access, *, afresh: bool) -> Batch:
        """Changes nothing."""
        await self._origin.state.refresh()
        filters = None
        if self._origin.state.current.tenant(access.tenant).published:
            filters = await self._origin.editions.filters(access.tenant)

        async def look(needs: Needs, verdict: Verdict) -> Standing:
            if afresh:
                verdict.note(self._publisher.to_retake(needs))
            elif gaps := await self._gaps(needs):
                verdict.note(await self._publisher.to_speak(needs, gaps.clips))
            else:
                return Standing.PUBLISHED if _is_listed(needs, filters) else Standing.UNLISTED
            return Standing.WANTING

        return await self._each(rows, manner, access, look)

    async def publish(self, rows: Sequence[Row], manner: Manner, access: Access, *, afresh: bool) -> Batch:
        """Edges learn of the rows when the edition is next rebuilt."""
        await self._origin.state.refresh()

        async def warm(needs: Needs, verdict: Verdict) -> Standing:
            paid: list[Part] = []
            try:
                if afresh:
                    async with replacing(self._origin, needs):
                        await self._publisher.publish(needs, paid, afresh=True)
                        await self._complete(needs)
                else:
                    await self._publisher.publish(needs, paid)
                    await self._complete(needs)
            finally:
                verdict.note(paid)
            return Standing.UNLISTED

        # A retake moves the generation, which would interrupt the rows beside it.
        return await self._each(rows, manner, access, warm, workers=1 if afresh else None)

    async def _each(
        self,
        rows: Sequence[Row],
        manner: Manner,
        access: Access,
        work: Callable[[Needs, Verdict], Awaitable[Standing]],
        workers: int | None = None,
    ) -> Batch:
        batch = Batch([Verdict() for _ in rows])
        waiting, deadline = zip(rows, batch.verdicts, strict=True), time.monotonic() + BATCH_SECONDS

        async def worker() -> None:
            for row, verdict in waiting:
                try:
                    needs = await self._needs(row, manner, access)
                    verdict.name, verdict.tag = needs.entry.name, needs.entry.tag
                    verdict.standing = await work(needs, verdict)
                except Interrupted:
                    return
                except StoreError as error:
                    batch.stopped, batch.may_pass = f"The store failed. {error}", True
                except Refusal as refusal:
                    if refusal.status in _ABOUT_THE_ACCOUNT or refusal.cause in _ABOUT_THE_GATEWAY:
                        batch.stopped, batch.may_pass = refusal.message, False
                    else:
                        verdict.standing, verdict.problem = Standing.BAD, refusal.message
                if batch.stopped or time.monotonic() > deadline:
                    return

        async with asyncio.TaskGroup() as group:
            for _ in range(workers or self._workers):
                group.create_task(worker())
        return batch

    async def _needs(self, row: Row, manner: Manner, access: Access) -> Needs:
        needs = await needs_of(row, manner, access, self._origin.state.current, self._origin.library)
        queue = self._origin.queues[needs.job.resolved.engine]
        # An engine that did not start, for want of a key say, matters only once there is something to speak.
        if not queue.setup_problem:
            queue.check(needs.job.resolved.params)
        return needs

    async def _gaps(self, needs: Needs) -> _Gaps:
        store, tenant = self._origin.store, needs.job.access.tenant
        takes = {part.key: await self._publisher.published(needs.job, part) for part in needs.parts}
        if missing := [part for part in needs.parts if takes[part.key] is None]:
            return _Gaps(missing)

        async def is_current(address: Address, job: Job) -> bool:
            record = await self._origin.tiers.stored(address)
            return record is not None and record.meta.get("takes") == [takes[part.key] for part in job.parts]

        before = await read_entry(store, entry_address(tenant, needs.entry.name))
        entry = needs.entry.over(before)
        *copies, _ = addresses = entry.addresses(tenant)
        is_recorded = entry == before and all([await read_entry(store, copy) == entry for copy in copies])
        # An entry that landed after a purge that named it would be deleted later, so it is written again.
        if is_recorded and self._origin.state.current.tenant(tenant).notices:
            is_recorded = all([await self._origin.tiers.stored(each, whole=False) for each in addresses])
        return _Gaps(
            [],
            [address for address, job in needs.renditions.items() if not await is_current(address, job)],
            None if is_recorded else entry,
            [address for address in before.addresses(tenant) if address not in addresses] if before else [],
        )

    async def _complete(self, needs: Needs) -> None:
        """The entry is written last, so it never names audio that is not there."""
        gaps, origin, tenant = await self._gaps(needs), self._origin, needs.job.access.tenant
        if gaps.clips:
            raise Interrupted
        for address in gaps.renditions:
            await self._put(needs, address, await self._rendition(needs, needs.renditions[address]))
        if gaps.entry:
            for address in gaps.obsolete:
                await origin.store.delete(address)
            for address in gaps.entry.addresses(tenant):
                await self._put(needs, address, Record(gaps.entry.to_meta(), b"", origin.clock(), None))

    async def _rendition(self, needs: Needs, job: Job) -> Record:
        labels, speech, speed = job.labels(), job.speech, job.resolved.params.speed
        recipe = Recipe([part.source for part in job.parts], labels["clips"], speed)
        rendition, takes = await rendered(
            self._origin.store, job.access.tenant, recipe, speech.format, timestamps=speech.timestamps
        )
        meta = {"tag": needs.entry.tag, "sources": recipe.sources, "speed": speed, "takes": takes}
        return Record(labels | rendition.to_meta() | meta, rendition.audio, self._origin.clock(), None)

    async def _put(self, needs: Needs, address: Address, record: Record) -> None:
        if not await self._origin.tiers.put(address, record, needs.job.generation):
            raise Interrupted


def _is_listed(needs: Needs, filters: Filters | None) -> bool:
    if filters is None:
        return False
    members = [*(job.key for job in needs.renditions.values()), *needs.entry.words]
    names = [part.key for part in needs.parts] + [templates_folder(needs.entry.tag)] * needs.entry.is_template
    return all(bytes.fromhex(member) in filters.for_edges for member in members) and all(
        name.encode() in filters.for_origins for name in names
    )
