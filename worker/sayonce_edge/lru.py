"""A mapping bounded by the total size of its values, and by each value's age."""

import math
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Lru(Generic[Key, Value]):
    def __init__(self, capacity: float) -> None:
        self.capacity = capacity
        self.size = 0
        self._entries: OrderedDict[Key, tuple[Value, int, float]] = OrderedDict()

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: Key, now: float = 0) -> Value | None:
        entry = self._entries.get(key)
        if entry is None:
            return None
        if entry[2] <= now:
            self.discard(key)
            return None
        self._entries.move_to_end(key)
        return entry[0]

    def peek(self, key: Key) -> Value | None:
        """Neither this nor `items` counts as a use, or leaves out what has expired."""
        entry = self._entries.get(key)
        return None if entry is None else entry[0]

    def items(self) -> list[tuple[Key, Value]]:
        return [(key, entry[0]) for key, entry in self._entries.items()]

    def put(self, key: Key, value: Value, size: int = 1, expires: float = math.inf) -> None:
        self.discard(key)
        if size > self.capacity:
            return
        self._entries[key] = value, size, expires
        self.size += size
        while self.size > self.capacity:
            self.discard_oldest()

    def discard_oldest(self) -> None:
        self.size -= self._entries.popitem(last=False)[1][1]

    def discard(self, key: Key) -> None:
        if entry := self._entries.pop(key, None):
            self.size -= entry[1]

    def discard_where(self, doomed: Callable[[Key], bool]) -> None:
        for key in [key for key in self._entries if doomed(key)]:
            self.discard(key)

    def discard_expired(self, now: float) -> None:
        for key in [key for key, entry in self._entries.items() if entry[2] <= now]:
            self.discard(key)
