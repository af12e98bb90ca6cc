"""`reuse = "phrase"` in a gateway: a reply's sentences as cached phrases, and new phrases from its takes.

`planning/phrases/` has the idea. The choices are `PhraseIndex`'s, and this file does their I/O.
"""

import asyncio
import logging
import math
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sayonce.alignment.phrase_cuts import cut_phrases
from sayonce.audio.clip import Clip
from sayonce.cache.clip_spec import ClipSpec
from sayonce.cache.phrase_index import Cover, PhraseIndex, class_when_cut, deserves_a_take
from sayonce.cache.policy import Policy
from sayonce.cache.stored_phrases import StoredPhrases
from sayonce.cache.tiers import Tiers
from sayonce.cluster.sightings import SharedSightings
from sayonce.fills.admission import Priority
from sayonce.fills.run import Run
from sayonce.planning.parts import Part
from sayonce.planning.phrases.cover import Limits, limits_for
from sayonce.planning.phrases.wording import Place, Span, Wording, folder_of, places
from sayonce.replies.clip_source import ClipSource
from sayonce.replies.job import PLANNED_IN_A_THREAD_CHARACTERS, Job
from sayonce.workers import cancel_all
from sayonce_edge.auth.access import KeyRole
from sayonce_edge.model.outcome import Source
from sayonce_edge.model.rules import Reuse, StoreMode

log = logging.getLogger(__name__)

_CHARACTERS_A_SECOND = 20
"""Of speech, from a fast voice."""
_MOST_CUTTING = 4
"""Cutting waits for the aligner, as the check of every take does. Past this many, a take teaches nothing."""


@dataclass(slots=True)
class Phrased:
    """A reply's clips once phrases have been chosen."""

    specs: list[ClipSpec]
    teachers: dict[str, tuple[Wording, Span]] = field(default_factory=dict)
    """By key, the clips whose takes may give new phrases."""


@dataclass(slots=True)
class Phrases:
    index: PhraseIndex
    stored: StoredPhrases
    source: ClipSource
    tiers: Tiers
    policy: Policy
    sightings: SharedSightings
    clock: Callable[[], float]
    _tasks: set[asyncio.Task[None]] = field(default_factory=set)
    _cutting: int = 0

    async def cut(self, job: Job, specs: list[ClipSpec], *, is_sighting: bool = True) -> Phrased:
        """`specs` are for the job's parts. One that is cached, published or being made stays as it is."""
        # A phrase that played at once would tell a public key how someone else's sentence began.
        is_allowed = job.store_mode is StoreMode.AUTO and job.access.role is not KeyRole.PUBLIC
        if job.resolved.rules.reuse is not Reuse.PHRASE or not is_allowed:
            return Phrased(specs)
        missing = [each for each in places(job.planner, job.parts) if not self.tiers.recall(specs[each.at])]
        if missing:
            await self.stored.follow(job.access.tenant, folder_of(job.planner), job.generation)
        is_long = sum(len(job.parts[each.at].text) for each in missing) > PLANNED_IN_A_THREAD_CHARACTERS
        wordings = await asyncio.to_thread(_wordings, job, missing) if is_long else _wordings(job, missing)
        phrased, covers = Phrased([]), dict[int, list[ClipSpec]]()
        for place, wording in wordings.items():
            spec, sizes = specs[place.at], {at: len(covers.get(at, ())) for at in place.sentence}
            cover = await self._choose(job, spec, wording, self._limits(job, place, sizes))
            if is_sighting:
                self.index.played(wording, cover, spec.keep)
            covers[place.at] = [self._spec(job, part, is_sighting) for _, part in cover]
            for span, part in cover or [(Span(0, wording.size), spec.part)]:
                phrased.teachers[part.key] = wording, span
            await asyncio.sleep(0)  # Nothing above need wait, so let other requests run between sentences.
        pieces = [piece for cover in covers.values() for piece in cover]
        promoted = iter(
            await self.sightings.promoted(pieces, job.speech, job.planner.keys) if is_sighting else pieces
        )
        for at, spec in enumerate(specs):
            phrased.specs += [next(promoted) for _ in covers.get(at, ())] or [spec]
        return phrased

    def learn(self, job: Job, phrased: Phrased, run: Run) -> None:
        """For each run that the reply starts. The cutting is done later, and no caller waits for it."""
        for position, spec in enumerate(run.specs):
            if teacher := phrased.teachers.get(spec.key):
                self._start(self._learn(job, *teacher, run, position))

    async def drain(self) -> None:
        await self.stored.drain()
        while self._tasks:
            await asyncio.wait(list(self._tasks))

    async def stop(self) -> None:
        await cancel_all(self._tasks)
        await self.stored.stop()

    def _limits(self, job: Job, place: Place, sizes: dict[int, int]) -> Limits:
        """A wait inside a clause is worse than one before the sentence, so a gap there must be on time."""
        queue, params = self.source.queues[job.resolved.engine], job.resolved.params
        has_slot = queue.admission.has_room(Priority.NEW, queue.group_of(params))
        lead = (queue.latency or 0) * _CHARACTERS_A_SECOND * (params.speed or 1) if has_slot else math.inf
        limits = limits_for(place, sizes, lead)
        if queue.breaker.is_open or queue.breaker.is_probing:
            return limits._replace(calls=0)
        return limits._replace(calls=1) if queue.idle_slots(params) < 1 else limits

    async def _choose(self, job: Job, spec: ClipSpec, wording: Wording, limits: Limits) -> Cover:
        if limits.calls and deserves_a_take(spec.part, spec.keep):
            return []
        choosing, answers = self.index.choose(wording, limits), None
        is_at_hand = partial(self._is_at_hand, job)
        try:
            while True:
                parts = choosing.send(answers)
                is_whole, *answers = await asyncio.gather(*map(is_at_hand, (spec.part, *parts)))
                if is_whole:
                    return []
        except StopIteration as stop:
            cover: Cover = stop.value
            return cover

    async def _is_at_hand(self, job: Job, part: Part) -> bool:
        place = await self.source.locate(self._spec(job, part, is_sighting=False))
        return place.source is not Source.ENGINE

    def _spec(self, job: Job, part: Part, is_sighting: bool) -> ClipSpec:
        keep = self.policy.classify(part, StoreMode.AUTO, job.speech, self.clock(), is_sighting=is_sighting)
        return job.spec(part, keep)

    async def _learn(self, job: Job, wording: Wording, span: Span, run: Run, position: int) -> None:
        await run.ended()
        clip = (run.clips or [])[position]
        if clip and run.take.size and clip.timings.text == wording.said(span):
            wanted = self.index.learn(wording, span, job.speech, self.clock())
            if wanted and self._cutting < _MOST_CUTTING:
                self._cutting += 1
                try:
                    await self._keep(job, clip, wording.within(span, [each for each, _ in wanted]), wanted)
                finally:
                    self._cutting -= 1

    async def _keep(self, job: Job, take: Clip, spans: Sequence[tuple[int, int]], wanted: Cover) -> None:
        clips = await cut_phrases(self.source.checker, take, spans, job.resolved.params)
        for (_, part), clip in zip(wanted, clips, strict=True):
            if clip:
                self.tiers.add(
                    job.spec(part, class_when_cut(self.policy, part, job.speech, self.clock())), clip
                )
                self.index.add([part])

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        def ended(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()):
                log.error("Cutting phrases failed unexpectedly.", exc_info=error)

        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(ended)


def _wordings(job: Job, missing: Sequence[Place]) -> dict[Place, Wording]:
    """For those that could have a phrase. This is where their keys are worked out."""
    made = (
        (each, Wording(job.planner, job.parts[each.at], job.speech.text, each, job.generation))
        for each in missing
    )
    return {place: wording for place, wording in made if wording.phrases}
