"""Learns which shared clip tends to follow which in a session, and has the likely next ones in memory.

It holds hashes and addresses, never text, and it only ever reads the store.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from sayonce.cache.clip_spec import ClipSpec
from sayonce.cache.policy import Keep
from sayonce.cache.tiers import Tiers
from sayonce.store.blobs import StoreError
from sayonce_edge.hashing.fingerprints import semantic
from sayonce_edge.lru import Lru
from sayonce_edge.model.records import Address, Pool

_SESSIONS = 20_000
_CLIPS = 10_000
_FOLLOWERS = 4
_LIFTED = 2
_LIFTS_AT_ONCE = 8
_FADE_AT = 64

# The tenant, a hash of the voice's parameters, and the semantic fingerprint.
_Said = tuple[str, int, int]


class Prefetch:
    def __init__(self, tiers: Tiers) -> None:
        self._tiers = tiers
        self._last_in_session: Lru[int, _Said] = Lru(_SESSIONS)
        self._followers: Lru[_Said, Counter[Address]] = Lru(_CLIPS)
        self.lifts: dict[Address, asyncio.Task[None]] = {}

    def heard(self, session: str, specs: Sequence[ClipSpec], keeps: Sequence[Keep]) -> None:
        """A reply's own later clips are fetched anyway, so only the step from reply to reply is learnt."""
        shared = [
            (spec, keep) for spec, keep in zip(specs, keeps, strict=True) if keep.rank >= Keep.ONCE.rank
        ]
        if not shared:
            return
        (first, keep), (last, _) = shared[0], shared[-1]
        caller = hash((first.tenant, session))
        if before := self._last_in_session.get(caller):
            self._learn(before, first.address(Pool.PUBLISHED if keep is Keep.PUBLISHED else Pool.LEARNED))
        said = last.tenant, hash(last.resolved.encoded_parameters), semantic(last.part.text)
        self._last_in_session.put(caller, said)
        for address, _count in (self._followers.get(said) or Counter()).most_common(_LIFTED):
            if address not in self.lifts and len(self.lifts) < _LIFTS_AT_ONCE:
                self.lifts[address] = asyncio.create_task(self._lift(address, last.generation))

    def _learn(self, before: _Said, follower: Address) -> None:
        counts = self._followers.get(before) or Counter()
        if follower not in counts and len(counts) == _FOLLOWERS:
            del counts[counts.most_common()[-1][0]]
        counts[follower] += 1
        if counts[follower] == _FADE_AT:
            # Halving lets a changed call flow overtake the old one.
            counts = +Counter({address: count // 2 for address, count in counts.items()})
        self._followers.put(before, counts)

    async def _lift(self, address: Address, generation: int) -> None:
        try:
            with suppress(StoreError):
                await self._tiers.prefetch(address, generation)
        finally:
            del self.lifts[address]

    async def stop(self) -> None:
        await asyncio.gather(*self.lifts.values())
