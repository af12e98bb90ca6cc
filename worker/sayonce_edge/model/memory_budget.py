"""The memory that replies in flight may hold. Past it, new replies are refused."""

import math
import time

from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.text.durations import spoken_ms

SMALL_BYTES = 1024 * 1024
"""About 20 seconds of PCM."""
SHARE_FOR_LARGE = 0.75
"""Larger replies may fill only this much of the budget, so that they cannot shut out ordinary ones."""
_WITH_PAUSES = 1.25
_SAMPLED_CHARACTERS = 2000


class Reservation:
    def __init__(self, budget: "MemoryBudget") -> None:
        self._budget = budget
        self.size = 0
        self.changed_at = 0.0

    def grow(self, size: int, share: float | None = None) -> bool:
        """Makes it at least `size` bytes, if that leaves the budget no fuller than `share`."""
        share = share or (1 if size <= SMALL_BYTES else SHARE_FOR_LARGE)
        if size > self.size and not self._budget.has_room(self, size, share):
            return False
        self.resize(max(size, self.size))
        return True

    def require(self, size: int, share: float | None = None) -> None:
        if not self.grow(size, share):
            raise no_room()

    def resize(self, size: int) -> None:
        """For audio that is held already, or that a reply which has begun cannot do without."""
        self._budget.record(self, size)

    def release(self) -> None:
        self.resize(0)


class MemoryBudget:
    def __init__(self, capacity: float, abandoned_after: float = math.inf) -> None:
        """`abandoned_after`, in seconds, is for a host that can end a request with no clean-up."""
        self.used = 0
        self._capacity = capacity
        self._abandoned_after = abandoned_after
        self._open: set[Reservation] = set()

    def reserve(self, size: int = 0) -> Reservation:
        """Raises a `Refusal` if there is no room. The caller must release it."""
        reservation = Reservation(self)
        reservation.require(size)
        return reservation

    @property
    def share_used(self) -> float:
        return self.used / self._capacity

    def has_room(self, reservation: Reservation, size: int, share: float) -> bool:
        limit = self._capacity * share
        if self.used - reservation.size + size > limit and self._abandoned_after < math.inf:
            oldest = time.monotonic() - self._abandoned_after
            for each in [each for each in self._open if each.changed_at < oldest]:
                each.release()
        return self.used - reservation.size + size <= limit

    def record(self, reservation: Reservation, size: int) -> None:
        self.used += size - reservation.size
        reservation.size, reservation.changed_at = size, time.monotonic()
        if size:
            self._open.add(reservation)
        else:
            self._open.discard(reservation)


def no_room() -> Refusal:
    return Refusal(Cause.UNAVAILABLE, "The memory for replies in flight is full.", retry_after=1)


def expected_seconds(text: str, language: str | None, speed: float | None) -> float:
    """Roughly how long a text's audio will be. A long text is judged by its start."""
    sample = text[:_SAMPLED_CHARACTERS]
    seconds = spoken_ms(sample, language) / 1000 * len(text) / max(len(sample), 1)
    return seconds * _WITH_PAUSES / (speed or 1)
