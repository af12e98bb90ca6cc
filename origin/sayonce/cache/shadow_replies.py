"""A whole reply through the shadow cache, with its phrases and composed values. It makes no audio."""

from collections.abc import Sequence
from typing import NamedTuple

from sayonce.cache.phrase_index import Cover, PhraseIndex, class_when_cut, deserves_a_take
from sayonce.cache.policy import Keep, Policy
from sayonce.cache.shadow import ShadowCache
from sayonce.config.settings import KeepSettings
from sayonce.planning.parts import Part
from sayonce.planning.phrases.cover import Limits, limits_for
from sayonce.planning.phrases.wording import Span, Wording, places
from sayonce.planning.planner import Planner
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.rules import Reuse, StoreMode

_USUAL_LEAD = 10
"""The characters that are spoken in half a second, which is taken for the engine's latency."""


class Wanted(NamedTuple):
    part: Part
    keep: Keep
    key: str
    """The part's, unless the clip is private."""


class Played(NamedTuple):
    clips: list[tuple[Part, bool]]
    """Each with whether it would have been a hit."""
    carriers: int
    """The characters that were sent to the engine besides, to gather the words of values."""


class ShadowReplies:
    """It stands in for `replies/phrases.py`, `composer.py` and `gatherer.py`, with an engine that is idle."""

    def __init__(self, cache: ShadowCache, policy: Policy, settings: KeepSettings) -> None:
        self.cache = cache
        self._policy = policy
        self._index = PhraseIndex(settings)

    def play(
        self,
        planner: Planner,
        wanted: Sequence[Wanted],
        speech: SpeechRequest,
        mode: StoreMode,
        now: float,
        *,
        is_timed: bool = True,
    ) -> Played:
        """`is_timed` says whether the engine gives timings, which decides what its carriers say."""
        resolved, clips = planner.resolved, list[tuple[Part, bool]]()
        parts = [each.part for each in wanted]
        has_phrases = resolved.rules.reuse is Reuse.PHRASE and mode is StoreMode.AUTO
        missing = {at for at, part in enumerate(parts) if has_phrases and not self.cache.has(part, now)}
        cuttable = {each.at: each for each in places(planner, parts) if each.at in missing} if missing else {}
        takes, covers = list[tuple[Wording, Span]](), dict[int, int]()
        for at, (part, keep, key) in enumerate(wanted):
            if part.composition and self._compose(planner, part, now):
                clips.append((part, True))
                continue
            if (place := cuttable.get(at)) is None:
                clips.append((part, self.cache.visit(part, key, keep, resolved, now)))
                continue
            wording = Wording(planner, part, speech.text, place)
            cover = (
                []
                if deserves_a_take(part, keep)
                else self._choose(wording, limits_for(place, covers, _USUAL_LEAD), now)
            )
            covers[at] = len(cover)
            self._index.played(wording, cover, keep)
            for span, piece in cover or [(Span(0, wording.size), part)]:
                its = self._policy.classify(piece, mode, speech, now) if cover else keep
                clips.append((piece, self.cache.visit(piece, piece.key, its, resolved, now)))
                takes += [(wording, span)] * (not clips[-1][1])
        for wording, span in takes:
            phrases = [phrase for _, phrase in self._index.learn(wording, span, speech, now)]
            for phrase in phrases:
                self.cache.visit(
                    phrase, phrase.key, class_when_cut(self._policy, phrase, speech, now), resolved, now
                )
            self._index.add(phrases)
        may_gather = resolved.rules.compose_numbers and mode in (StoreMode.AUTO, StoreMode.SHARED)
        spoken = [part for part, is_hit in clips if may_gather and not is_hit]
        return Played(clips, self._gather(planner, spoken, now, is_timed))

    def _choose(self, wording: Wording, limits: Limits, now: float) -> Cover:
        choosing, answers = self._index.choose(wording, limits), None
        try:
            while True:
                answers = [self.cache.has(part, now) for part in choosing.send(answers)]
        except StopIteration as stop:
            cover: Cover = stop.value
            return cover

    def _compose(self, planner: Planner, value: Part, now: float) -> bool:
        sets = [planner.word_set(words) for words in (value.composition.sets if value.composition else ())]
        return all(self.cache.has(each, now) for each in sets) and all(
            self.cache.visit(each, each.key, Keep.HOT, planner.resolved, now) for each in sets
        )

    def _gather(self, planner: Planner, spoken: Sequence[Part], now: float, is_timed: bool) -> int:
        cost = 0
        for words in (words for part in spoken if part.composition for words in part.composition.sets):
            its = planner.word_set(words)
            if not self.cache.visit(its, its.key, Keep.HOT, planner.resolved, now):
                cost += words.cost(is_timed=is_timed)
        return cost
