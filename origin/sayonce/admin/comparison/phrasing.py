"""Phrases for a comparison, which has no callers to learn them from.

A sentence takes the phrases that it shares with the sentences before it, cut from their whole takes. One that
shares none has its own opening and ending cut from its own take, so that its joins can still be heard.
"""

from dataclasses import replace
from typing import NamedTuple

from sayonce.planning.parts import Part
from sayonce.planning.phrases.cover import cheapest, limits_for
from sayonce.planning.phrases.wording import Span, Wording, places
from sayonce.replies.job import Job


class Donor(NamedTuple):
    """A part that is spoken whole, and where a phrase lies in its take."""

    part: Part
    span: tuple[int, int]


class Phrasing:
    def __init__(self) -> None:
        self.donors: dict[str, Donor] = {}
        """By a phrase's key."""
        self._heard: dict[str, tuple[Wording, Span]] = {}

    def cut(self, job: Job) -> Job:
        covers: dict[int, list[Part]] = {}
        for place in places(job.planner, job.parts):
            wording = Wording(job.planner, job.parts[place.at], job.speech.text, place)
            for span, key in wording.phrases.items():
                self._heard.setdefault(key, (wording, span))
            shared = [
                span for span, key in wording.phrases.items() if self._donor(key).key != wording.part.key
            ]
            limits = limits_for(place, {at: len(cover) for at, cover in covers.items()})
            pieces = cheapest(wording, shared, limits) or cheapest(wording, _ends(wording), limits)
            covers[place.at] = (wording.parts(pieces) if pieces else None) or []
        parts = [each for at, part in enumerate(job.parts) for each in covers.get(at) or [part]]
        for phrase in (part for part in parts if part.folder):
            donor, span = self._heard[phrase.key]
            self.donors[phrase.key] = Donor(donor.part, donor.within(Span(0, donor.size), [span])[0])
        return replace(job, parts=parts)

    def _donor(self, key: str) -> Part:
        return self._heard[key][0].part


def _ends(wording: Wording) -> list[Span]:
    """The phrases that lie before the sentence's middle word and open it, or after it and close it."""
    middle = wording.size // 2
    return [
        span
        for span in wording.phrases
        if (span.first == 0 and span.end <= middle) or (span.end == wording.size and span.first > middle)
    ]
