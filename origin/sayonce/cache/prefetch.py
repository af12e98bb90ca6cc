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

_MAX_SESSIONS = 20_000
_MAX_CLIPS = 10_000
_MAX_FOLLOWERS = 4
_PREFETCHED = 2
_MAX_READS = 8
_HALVE_AT = 64

# The tenant, a hash of the voice's parameters, and the semantic fingerprint.
_ClipId = tuple[str, int, int]


class Prefetch:
    def __init__(self, tiers: Tiers) -> None:
        self._tiers = tiers
        self._last_in_session: Lru[int, _ClipId] = Lru(_MAX_SESSIONS)
        self._followers: Lru[_ClipId, Counter[Address]] = Lru(_MAX_CLIPS)
        self._reads: dict[Address, asyncio.Task[None]] = {}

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
        clip_id = last.tenant, hash(last.resolved.encoded_parameters), semantic(last.part.text)
        self._last_in_session.put(caller, clip_id)
        for address, _count in (self._followers.get(clip_id) or Counter()).most_common(_PREFETCHED):
            if address not in self._reads and len(self._reads) < _MAX_READS:
                self._reads[address] = asyncio.create_task(self._read(address, last.generation))

    def _learn(self, before: _ClipId, follower: Address) -> None:
        counts = self._followers.get(before) or Counter()
        if follower not in counts and len(counts) == _MAX_FOLLOWERS:
            del counts[counts.most_common()[-1][0]]
        counts[follower] += 1
        if counts[follower] == _HALVE_AT:
            # Halving lets a changed call flow overtake the old one.
            counts = +Counter({address: count // 2 for address, count in counts.items()})
        self._followers.put(before, counts)

    async def _read(self, address: Address, generation: int) -> None:
        try:
            with suppress(StoreError):
                await self._tiers.prefetch(address, generation)
        finally:
            del self._reads[address]

    async def stop(self) -> None:
        await asyncio.gather(*self._reads.values())
