"""Counting the frequent items of a stream in bounded memory."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from sayonce.replay.log import LogEntry

Item = TypeVar("Item", bound=Hashable)

ENOUGH_CALLERS = 3
"""A sentence that fewer callers have heard may be personal to them, so it is never shown."""


@dataclass(slots=True)
class Count:
    size: int
    times: int = 0
    callers: tuple[int, ...] = ()
    """The first few, as `with_callers` numbers them."""

    @property
    def is_shared(self) -> bool:
        return len(self.callers) >= ENOUGH_CALLERS

    def add(self, times: int, callers: tuple[int, ...]) -> None:
        self.times += times
        if not self.is_shared:
            self.callers = tuple({*self.callers, *callers})[:ENOUGH_CALLERS]


def with_callers(entries: Iterable[LogEntry], anonymous_seconds: float) -> Iterator[tuple[LogEntry, int]]:
    """Entries with no subject or session count as one caller in each stretch of `anonymous_seconds`."""
    for index, entry in enumerate(entries):
        stretch = entry.time // anonymous_seconds if anonymous_seconds else index
        yield entry, hash(entry.subject or entry.session or stretch)


class BoundedCounter(Generic[Item]):
    """Exact until it is full. Then the rarer half is forgotten, so counts are lower bounds."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._size = 0
        self._counts: dict[Item, Count] = {}

    def __iter__(self) -> Iterator[tuple[Item, Count]]:
        """The most frequent first."""
        return iter(sorted(self._counts.items(), key=lambda each: -each[1].times))

    def add(self, item: Item, size: int, caller: int) -> None:
        if (count := self._counts.get(item)) is None:
            if self._size + size > self._capacity:
                self._halve()
            count = self._counts[item] = Count(size)
            self._size += size
        count.add(1, (caller,))

    def _halve(self) -> None:
        ranked, self._counts, self._size = iter(self), {}, 0
        for item, count in ranked:
            if self._size + count.size > self._capacity // 2:
                break
            self._counts[item] = count
            self._size += count.size
