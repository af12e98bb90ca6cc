"""No dead air: when an engine is down or too slow, another profile goes on, or else an apology plays."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from sayonce.replies.cursor import Stretches, is_outage
from sayonce.replies.job import Job
from sayonce.replies.playlist import Playlist
from sayonce_edge.errors import Refusal
from sayonce_edge.model.outcome import Fallback, Outcome
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.rules import StoreMode
from sayonce_edge.model.voice_params import DIALOGUE, VoiceParams


@dataclass(frozen=True, slots=True)
class Opened:
    """A job whose feed has been admitted."""

    job: Job
    feed: Playlist


class Failover:
    """A reply's stretches: in its own voice for as long as that can speak, and then from a stand-in.

    Before any audio, the stand-in speaks the whole text. Later it takes over at the first clip that was not
    heard to its end, and keeps the reply to the end, since a voice that came and went would be worse.
    """

    def __init__(
        self, job: Job, open_stand_in: Callable[[SpeechRequest, Fallback], Awaitable[Opened]]
    ) -> None:
        self.opened: Opened | None = None
        self.fallback: Fallback | None = None
        self.is_wanted_at_edge = True
        """While this holds, the reply's end waits until its takes have been checked."""
        self._job = job
        self._open_stand_in = open_stand_in
        self._kinds = _stand_ins(job)
        self._unsaid = job.speech.text
        self._has_begun = False
        self._is_whole = True
        self._first_refusal: Refusal | None = None

    @property
    def may_fall_back(self) -> bool:
        return any(_stand_ins(self._job))

    async def stretches(self) -> Stretches:
        while self.opened:
            feed = self.opened.feed
            try:
                async for stretch in feed.stretches():
                    self._has_begun |= stretch is not None
                    yield stretch
            except Refusal as refusal:
                self._unsaid = "".join(spec.part.source for spec in feed.specs[feed.heard :])
                await self.take_over(refusal)
                continue
            if self.is_wanted_at_edge and not self.fallback:
                self._is_whole = all([await asyncio.shield(verdict) for verdict in feed.verdicts])
            return

    async def stay_with_fallback(self) -> bool:
        """For the rest of a socket's turn that the fallback has taken over. False if it cannot go on."""
        if self._job.speech.fell_back and Fallback.VOICE in _stand_ins(self._job):
            with suppress(Refusal):
                self.opened = await self._open_stand_in(self._request(Fallback.VOICE), Fallback.VOICE)
                self.fallback = next(self._kinds)
        return self.opened is not None

    async def take_over(self, refusal: Refusal) -> None:
        """If nothing can stand in, raises the refusal of the voice that was asked for."""
        self.close()
        if self._first_refusal is None and not is_outage(refusal):
            raise refusal
        self._first_refusal = self._first_refusal or refusal
        for kind in self._kinds:
            with suppress(Refusal):
                self.opened = await self._open_stand_in(self._request(kind), kind)
                self.fallback = kind
                return
        raise self._first_refusal

    def revised(self, outcome: Outcome) -> Outcome:
        """A stand-in's clips are kept under their own keys. The reply never is, under the one asked for."""
        if outcome.fallback is self.fallback and (self._is_whole or not outcome.edge_ttl):
            return outcome
        return replace(outcome, edge_ttl=0, key="", fallback=self.fallback)

    def close(self) -> None:
        if self.opened:
            opened, self.opened = self.opened, None
            opened.feed.close()

    def _request(self, kind: Fallback) -> SpeechRequest:
        """The request's own model and settings were meant for the engine that failed, so they stay behind."""
        job = self._job
        asked, rules = job.speech, job.resolved.rules
        if kind is Fallback.APOLOGY:
            text, voice, store = (
                rules.apology,
                job.resolved.profile or job.resolved.params.voice,
                StoreMode.NONE,
            )
        else:
            # The other voice may lack the template that makes a slot personal, so such a reply keeps nothing.
            is_personal = job.store_mode is StoreMode.AUTO and any(part.personal for part in job.parts)
            text, voice, store = (
                self._unsaid,
                rules.fallback or "",
                StoreMode.NONE if is_personal else job.store_mode,
            )
        return SpeechRequest(
            "native",
            text or "",
            VoiceParams(voice),
            asked.format,
            timestamps=asked.timestamps,
            zero_retention=asked.zero_retention,
            store=store,
            session=asked.session,
            subject=asked.subject,
            continues=asked.continues or self._has_begun,
        )


def _stand_ins(job: Job) -> Iterator[Fallback]:
    resolved = job.resolved
    if resolved.rules.fallback not in (None, resolved.profile) and DIALOGUE not in resolved.params.options:
        yield Fallback.VOICE
    if resolved.rules.apology is not None:
        yield Fallback.APOLOGY
