"""Speaking and measuring every text in every arm."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from sayonce.admin.comparison.arms import Arm
from sayonce.admin.comparison.speaking import Speaker
from sayonce.admin.comparison.texts import Text
from sayonce.cache.policy import Keep
from sayonce.fills.run import utterance_for
from sayonce.judging.checkable import words_to_say
from sayonce.replies.job import Job
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.text.language import primary
from sayonce_edge.text.reply_language import guess_language

if TYPE_CHECKING:
    from sayonce.admin.comparison.measures import Measured
    from sayonce.listening.recogniser import Recogniser

MAX_CHARACTERS_HEARD = 60_000
"""Over all arms. That is about an hour of speech, which the page has to hold."""
_FAILURES_IN_A_ROW = 3


class _Planned(NamedTuple):
    job: Job
    whole: Job
    """For a take with no joins. It is `job` itself if that has none."""


class Heard(NamedTuple):
    """One text in one arm."""

    pcm: bytes
    """Levelled."""
    measured: "Measured"


@dataclass(slots=True)
class Trial:
    speaker: Speaker
    arms: Sequence[Arm]
    plans: dict[Text, list[_Planned]]
    results: dict[Text, list[Heard]] = field(default_factory=dict)
    """Only the texts that every arm spoke, so that arms are compared on the same ones."""
    failures: dict[Text, Refusal] = field(default_factory=dict)

    @classmethod
    async def plan(cls, speaker: Speaker, arms: Sequence[Arm], texts: Sequence[Text]) -> "Trial":
        """Pays for nothing, and needs no extra."""
        if (size := len(arms) * sum(len(each.text) for each in texts)) > MAX_CHARACTERS_HEARD:
            raise Refusal(
                Cause.TEXT_TOO_LONG,
                f"The texts in all arms come to {size:,} characters, and the most is "
                f"{MAX_CHARACTERS_HEARD:,}. Lower --limit, or compare fewer arms.",
            )

        async def planned(arm: Arm, text: str) -> _Planned:
            job = await speaker.plan(arm, text)
            return _Planned(job, await speaker.plan(arm.uncut, text) if len(job.parts) > 1 else job)

        return cls(speaker, arms, {each: [await planned(arm, each.text) for arm in arms] for each in texts})

    @property
    def characters_to_pay(self) -> int:
        return self.speaker.characters_to_pay(
            job for plans in self.plans.values() for plan in plans for job in plan
        )

    async def run(self, recogniser: "Recogniser", advance: Callable[[], None]) -> None:
        """A text that fails is left out, so the rest was not paid for in vain. Raises if none is left."""
        in_a_row = 0
        for text, plans in self.plans.items():
            try:
                self.results[text] = await self._hear(plans, recogniser)
                in_a_row = 0
            except Refusal as refusal:
                self.failures[text] = refusal
                in_a_row += refusal.cause is not Cause.UNSPEAKABLE_TEXT
                if in_a_row == _FAILURES_IN_A_ROW:
                    break
            advance()
        if not self.results:
            raise next(iter(self.failures.values()))

    async def _hear(self, plans: Sequence[_Planned], recogniser: "Recogniser") -> list[Heard]:
        from sayonce.admin.comparison.measures import levelled, measure

        if not all(plan.job.parts for plan in plans):
            raise Refusal(Cause.UNSPEAKABLE_TEXT, "The text has nothing to say.")
        by_clips: dict[tuple[str, ...], Heard] = {}
        for job, whole in plans:
            if _clips(job) not in by_clips:
                speech = await self.speaker.speak(job)
                uncut = speech if whole is job else await self.speaker.speak(whole)
                spoken = words_to_say(
                    utterance_for([whole.spec(part, Keep.ONCE) for part in whole.parts])[0].text
                )
                language = primary(job.resolved.params.language) or _language_of(spoken)
                measured = await asyncio.to_thread(measure, speech, uncut, spoken, language, recogniser)
                by_clips[_clips(job)] = Heard(levelled(speech.pcm), measured)
        return [by_clips[_clips(plan.job)] for plan in plans]


def _clips(job: Job) -> tuple[str, ...]:
    return tuple(part.key for part in job.parts)


def _language_of(text: str) -> str | None:
    return guess_language(text) or ("en" if text.isascii() else None)
