"""An LRU that evicts stored clips first: losing one costs a read, and losing any other a synthesis."""

from enum import Enum
from typing import Generic

from sayonce_edge.lru import Key, Lru, Value


class Segment(Enum):
    """In order of eviction. Each value is the share of the capacity below which it is not evicted."""

    STORED = 1 / 16
    ONCE = 2 / 5
    AGAIN = 0
    """Heard by several callers, but by too few to be stored."""


class SegmentedLru(Generic[Key, Value]):
    """Any segment may grow into all the free room."""

    def __init__(self, capacity: float) -> None:
        self._capacity = capacity
        self._segments: dict[Segment, Lru[Key, Value]] = {segment: Lru(capacity) for segment in Segment}

    def __len__(self) -> int:
        return sum(map(len, self._segments.values()))

    @property
    def size(self) -> int:
        return sum(each.size for each in self._segments.values())

    def get(self, key: Key, now: float) -> Value | None:
        for each in self._segments.values():
            if value := each.get(key, now):
                return value
        return None

    def put(self, key: Key, value: Value, size: int, expires: float, segment: Segment) -> None:
        for each in self._segments.values():
            each.discard(key)
        self._segments[segment].put(key, value, size, expires)
        while self.size > self._capacity:
            spare = (each for name, each in self._segments.items() if each.size > self._capacity * name.value)
            next(spare).discard_oldest()

    def items(self) -> list[tuple[Key, Value]]:
        return [item for each in self._segments.values() for item in each.items()]

    def discard(self, key: Key, value: Value) -> None:
        """Removes the key only if it still has this value, and not one that was put since."""
        for each in self._segments.values():
            if each.peek(key) is value:
                each.discard(key)

    def discard_expired(self, now: float) -> None:
        for each in self._segments.values():
            each.discard_expired(now)
