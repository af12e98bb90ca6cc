"""Which phrases are worth cutting from a take, and which have been. It holds keyed hashes, and no text.

Nothing here does I/O, so a replay learns and chooses just as a gateway does.
"""

from collections.abc import Generator, Iterable
from typing import Any

from sayonce.cache.policy import Keep, Policy
from sayonce.cache.sightings import Sightings
from sayonce.config.settings import KeepSettings
from sayonce.planning.parts import Part
from sayonce.planning.phrases.cover import Limits, cheapest
from sayonce.planning.phrases.seams import Seam
from sayonce.planning.phrases.wording import Piece, Span, Wording
from sayonce_edge.keys.cache_keys import Role
from sayonce_edge.lru import Lru
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.rules import StoreMode

CALLERS_TO_LEARN = 2
MAX_PHRASES = 100_000
_MAX_COVERS = 20_000
_TRIES = 3
"""To choose again, when a chosen phrase turns out to have gone."""
_MOST_TRIED = 16
"""Of the phrases in one take. Each is put to the personal test, on the event loop."""

Cover = list[tuple[Span, Part]]
Choosing = Generator[list[Part], Any, Cover]
"""It yields parts, and is sent whether each is at hand."""


def deserves_a_take(part: Part, keep: Keep) -> bool:
    """A sentence that enough callers have heard to be stored is spoken whole once, and loses its joins."""
    return part.role is Role.WHOLE and keep.rank >= Keep.REPEATED.rank


def class_when_cut(policy: Policy, phrase: Part, speech: SpeechRequest, now: float) -> Keep:
    """Its count of callers starts here, although another caller has heard its words."""
    keep = policy.classify(phrase, StoreMode.AUTO, speech, now)
    return Keep.AGAIN if keep is Keep.ONCE else keep


class PhraseIndex:
    """Every key is made with its tenant's and its voice's secret, so none can match another's."""

    def __init__(self, settings: KeepSettings) -> None:
        self._candidates = Sightings(settings)
        """Who was sent each run of words by the engine."""
        self.phrases: Lru[str, str] = Lru(MAX_PHRASES)
        """The folder of each phrase that has been cut, by its key. Its clip may have gone since."""
        self._covers: Lru[tuple[int, str], tuple[Piece, ...]] = Lru(_MAX_COVERS)
        """How each sentence was last put together. A repeat that was cut elsewhere would pay for new gaps."""

    def choose(self, wording: Wording, limits: Limits) -> Choosing:
        """The parts to play for a sentence that is not cached, or none if it is to be spoken whole."""
        before = self._covers.get((wording.generation, wording.part.key))
        if (
            before
            and len(before) <= limits.joins + 1
            and all(each.span in wording.phrases for each in before if each.is_phrase)
        ):
            parts = wording.parts(before)
            if parts and all((yield parts)):
                return [(piece.span, part) for piece, part in zip(before, parts, strict=True)]
        for _ in range(_TRIES):
            known = [span for span, key in wording.phrases.items() if self.phrases.peek(key)]
            pieces = cheapest(wording, known, limits)
            if not (parts := wording.parts(pieces) if pieces else None):
                break
            phrases = [part for part in parts if part.folder]
            gone = [part for part, is_here in zip(phrases, (yield phrases), strict=True) if not is_here]
            for part in gone:
                self.phrases.discard(part.key)
            if not gone:
                return [(piece.span, part) for piece, part in zip(pieces, parts, strict=True)]
        return []

    def played(self, wording: Wording, cover: Cover, keep: Keep) -> None:
        """`keep` is the sentence's class."""
        self.add(part for _, part in cover if part.folder)
        if cover and keep is not Keep.PERSONAL:
            self._covers.put(
                (wording.generation, wording.part.key),
                tuple(Piece(span, bool(part.folder)) for span, part in cover),
            )

    def learn(self, wording: Wording, take: Span, speech: SpeechRequest, now: float) -> Cover:
        """Notes that the engine spoke these words for a caller, and gives the phrases to cut from them."""
        # An engine ends any text as it would a sentence, which is the wrong tune inside a clause. The words
        # before a value are the exception: they have that tune however they are made.
        ends_well = take.end == wording.size or wording.seams[take.end] is Seam.PAUSE
        first, last = take.first, take.end if ends_well else take.end - 1
        ripe = []
        for span, key in wording.phrases.items():
            if first <= span.first and span.end <= last and not self.phrases.peek(key):
                callers = self._candidates.count(
                    f"{wording.generation}{key}", speech.named_session, speech.subject, now, is_sighting=True
                )
                if callers >= CALLERS_TO_LEARN:
                    ripe.append(span)
        chosen: Cover = []
        tries = _MOST_TRIED
        for span in sorted(ripe, key=lambda each: wording.offsets[each.first] - wording.offsets[each.end]):
            is_free = all(span.end <= other.first or other.end <= span.first for other, _ in chosen)
            if is_free and tries:
                tries -= 1
                chosen += [(span, part)] if (part := wording.phrase(span)) else []
        return sorted(chosen, key=lambda each: each[0])

    def add(self, phrases: Iterable[Part]) -> None:
        for part in phrases:
            self.phrases.put(part.key, part.folder)
