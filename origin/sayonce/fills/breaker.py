"""A circuit breaker: after a run of failures, callers are refused at once rather than made to wait."""

import math
from collections.abc import Callable

from sayonce_edge.errors import Cause, Refusal

FAILURES_TO_OPEN = 5
FIRST_REST = 2.0
LONGEST_REST = 30.0


class Breaker:
    """After a rest, calls go through again. One success closes it; one failure doubles the rest."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._failures = 0
        self._rest = FIRST_REST
        self._open_until = -math.inf

    @property
    def is_open(self) -> bool:
        return self._clock() < self._open_until

    @property
    def is_probing(self) -> bool:
        """The rest is over, but no call has succeeded yet."""
        return self._failures >= FAILURES_TO_OPEN and not self.is_open

    def check(self) -> None:
        if self.is_open:
            wait = math.ceil(self._open_until - self._clock())
            raise Refusal(
                Cause.UNAVAILABLE, "The engine keeps failing, and is being rested.", retry_after=wait
            )

    def succeeded(self) -> None:
        self._failures, self._rest, self._open_until = 0, FIRST_REST, -math.inf

    def failed(self) -> None:
        self._failures += 1
        if self._failures >= FAILURES_TO_OPEN and not self.is_open:
            self._open_until = self._clock() + self._rest
            self._rest = min(self._rest * 2, LONGEST_REST)
