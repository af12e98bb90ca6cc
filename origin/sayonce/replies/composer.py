"""A value's clip, made on the fly from cached words. It belongs to one reply, and no tier is given it."""

import asyncio
from collections.abc import Awaitable, Callable

from sayonce.audio.words import composed, word_in
from sayonce.cache.clip_spec import ClipSpec
from sayonce.cache.memory_tier import CachedClip
from sayonce.cache.policy import Keep
from sayonce.cache.tiers import Tiers
from sayonce.planning.planner import Planner
from sayonce.planning.word_sets import WordSet
from sayonce.replies.cursor import Place
from sayonce_edge.model.outcome import Source

_AT_HAND = (Source.MEMORY, Source.STORE)


class Composer:
    def __init__(
        self,
        tiers: Tiers,
        find: Callable[[ClipSpec], Awaitable[CachedClip | None]],
        locate: Callable[[ClipSpec], Awaitable[Place]],
    ) -> None:
        self._tiers = tiers
        self._find = find
        self._locate = locate

    def sets_of(self, spec: ClipSpec) -> dict[WordSet, ClipSpec]:
        """The sets that a value needs. They say nothing of a caller, so every caller shares them."""
        planner, composition = Planner(spec.resolved, self._tiers.keys(spec)), spec.part.composition
        keep = Keep.UNWANTED if spec.keep is Keep.UNWANTED else Keep.HOT
        parts = {words: planner.word_set(words) for words in (composition.sets if composition else ())}
        return {
            words: ClipSpec(spec.tenant, spec.generation, spec.resolved, part, keep, part.key)
            for words, part in parts.items()
        }

    async def compose(self, spec: ClipSpec) -> CachedClip | None:
        """`None` unless every set is at hand. All are read and renewed, whichever words the value has."""
        assert spec.part.composition
        sets = self.sets_of(spec)
        found = {words: self._tiers.recall(its) for words, its in sets.items()}
        if unread := [words for words in sets if not found[words]]:
            found.update(
                zip(unread, await asyncio.gather(*(self._find(sets[each]) for each in unread)), strict=True)
            )
        at_hand = {words: cached for words, cached in found.items() if cached and cached.source in _AT_HAND}
        if len(at_hand) < len(sets):
            return None
        for words, cached in at_hand.items():
            self._tiers.store_or_renew(sets[words], cached)
        holders = {text: words for words in sets for text in words.words}
        groups = [
            [
                word_in(at_hand[holders[word.text]].clip, holders[word.text].listing.spans[word])
                for word in group
            ]
            for group in spec.part.composition.groups
        ]
        rate = next(iter(at_hand.values())).clip.sample_rate
        clip = composed(groups, spec.part.text, rate, spec.resolved.params.speed)
        return CachedClip(clip, source=max((each.source for each in at_hand.values()), key=_AT_HAND.index))

    async def locate(self, spec: ClipSpec) -> Place | None:
        """Where the value's words would come from, if it can be composed."""
        sources = [
            place.source for place in await asyncio.gather(*map(self._locate, self.sets_of(spec).values()))
        ]
        is_at_hand = all(source in _AT_HAND for source in sources)
        return Place(max(sources, key=_AT_HAND.index), spec.keep) if is_at_hand else None
