"""How many calls at once a provider's plan allows, as learned from its headers and its 429s. No I/O."""

import math

MOST_CALLS = 1000
"""The limit while nothing is known of the plan."""
_USUAL_PLAN = 5
_SMALLEST_PLAN = 2
_SECONDS_TO_FIRST_RISE = 2.0
_SECONDS_BETWEEN_RISES = 0.25
_SECONDS_TO_FORGET = 300
_WEIGHT_OF_NEWEST = 0.2


def averaged(average: float | None, newest: float) -> float:
    return newest if average is None else average + (newest - average) * _WEIGHT_OF_NEWEST


class PlanLimit:
    """The lowest of the operator's cap, what the provider states, and what its last 429 showed.

    A 429 costs nothing, so the limit starts high. One that a 429 lowered rises again while calls are
    waiting, in doubling steps, until the next 429.
    """

    def __init__(self, cap: int | None) -> None:
        self.cap = cap
        self.call_seconds: float | None = None
        """How long a call usually holds its slot."""
        self._stated: int | None = None
        self._learned: int | None = None
        self._accepted = _SMALLEST_PLAN
        self._refused_at = self._rises_at = -math.inf
        self._step = 1

    @property
    def for_account(self) -> int:
        """For all origins together. What a 429 shows is only this origin's share."""
        return min(filter(None, (self.cap, self._stated)), default=MOST_CALLS)

    @property
    def value(self) -> int:
        return min(self._learned or self.for_account, self.for_account)

    @property
    def likely(self) -> int:
        """For work that can wait, and so need not find the limit by running into it."""
        return self.value if self.cap or self._stated or self._learned else _USUAL_PLAN

    @property
    def safe(self) -> int:
        """Up to this many calls at once, a 429 would be a surprise."""
        return min(self.cap or self._stated or self._accepted, self.value)

    def stated(self, calls: int) -> None:
        if calls != self._stated:
            self._stated, self._learned = calls, None

    def accepted(self, calls: int) -> None:
        """So many calls were running, and none was refused. Until a 429, twice as many are trusted."""
        self._accepted = max(self._accepted, calls if self._learned else 2 * calls)

    def refused(self, others: int, now: float) -> None:
        """A 429 came while `others` of our calls were running. With none, it was not about their number."""
        self._learned, self._accepted = others or None, max(min(self._accepted, others), 1)
        self._refused_at, self._rises_at, self._step = now, now + _SECONDS_TO_FIRST_RISE, 1

    def wanted_more(self, now: float) -> None:
        """Calls are waiting for a slot."""
        if self._learned is None or now < self._rises_at:
            return
        self._learned += self._step
        if self._learned >= self.for_account or now > self._refused_at + _SECONDS_TO_FORGET:
            self._learned = None
        self._rises_at, self._step = now + _SECONDS_BETWEEN_RISES, 2 * self._step
