"""A cache of keys without audio: it tells what the real tiers would have held."""

import math

from sayonce.audio.clip import memory_size
from sayonce.cache.policy import Keep, Policy, effective_keep
from sayonce.cache.segmented_lru import Segment, SegmentedLru
from sayonce.planning.parts import Part
from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.lru import Lru
from sayonce_edge.model.records import Pool
from sayonce_edge.text.durations import spoken_ms

_DEFAULT_SAMPLE_RATE = 22050
_MAX_STORED_CLIPS = 500_000


class ShadowCache:
    """Each tier maps a key to the size that its audio would have."""

    def __init__(self, policy: Policy, memory_bytes: float, store_bytes: float) -> None:
        self._policy = policy
        self._memory: SegmentedLru[str, int] = SegmentedLru(memory_bytes)
        self._store: Lru[str, int] = Lru(store_bytes)
        self._published: dict[str, int] = {}
        self._smallest = math.ceil(store_bytes / _MAX_STORED_CLIPS)

    def stored_bytes(self, now: float) -> int:
        self._store.discard_expired(now)
        return self._store.size + sum(self._published.values())

    def is_published(self, part: Part) -> bool:
        return part.key in self._published

    def has(self, part: Part, now: float) -> bool:
        return any(self._find(part.key, now))

    def publish(self, part: Part, resolved: ResolvedVoice) -> bool:
        """Publishes the clip, as warming does. False if it was published already."""
        if self.is_published(part):
            return False
        self._published[part.key] = _audio_bytes(part, resolved)
        return True

    def visit(self, part: Part, key: str, keep: Keep, resolved: ResolvedVoice, now: float) -> bool:
        """Whether the clip would have been a hit. It is then kept as its class says.

        `key` is the part's, unless the clip is private.
        """
        if key != part.key and any(self._find(part.key, now)):
            key, keep = part.key, Keep.UNWANTED
        in_memory, published, stored = self._find(key, now)
        pool = Pool.PUBLISHED if published else Pool.LEARNED if stored else None
        life = self._policy.life(effective_keep(keep, pool))
        found = in_memory or published or stored
        if life.seconds and (not found or life.is_prolonged):
            size, expires = found or _audio_bytes(part, resolved), now + life.seconds
            segment = Segment.STORED if life.pool else life.segment
            self._memory.put(key, size, memory_size(size, len(part.text)), expires, segment)
            if life.pool and not published:
                self._store.put(key, size, max(size, self._smallest), expires)
        return bool(found)

    def _find(self, key: str, now: float) -> tuple[int | None, int | None, int | None]:
        return self._memory.get(key, now), self._published.get(key), self._store.get(key, now)


def _audio_bytes(part: Part, resolved: ResolvedVoice) -> int:
    seconds = spoken_ms(part.text, resolved.params.language) / 1000 / (resolved.params.speed or 1)
    return max(int(2 * seconds * resolved.parameters.get("engine.sample_rate", _DEFAULT_SAMPLE_RATE)), 1)
