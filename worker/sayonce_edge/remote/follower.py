"""A remote edge's copy of the edge state, never more than 45 seconds old while the store answers."""

import logging
import math
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import replace
from typing import Any

from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.messages import json_bytes
from sayonce_edge.state.claims import Claims
from sayonce_edge.state.edge_state import STATE_NAME, EdgeState, unseal

log = logging.getLogger(__name__)

FRESH_SECONDS = 15
STALE_SECONDS = 45
_RETRY_SECONDS = 2
_GRACE_SECONDS = 10
"""How long a stale copy is used after a failed read. With `STALE_SECONDS`, it is under a minute."""
_READ_SECONDS = 5


class StateFollower:
    """A Worker has no timers between requests, so a request starts each refresh. One read runs at a time."""

    def __init__(
        self,
        stored: Callable[[str], Awaitable[bytes | None]],
        later: Callable[[Coroutine[Any, Any, None]], None],
        clock: Callable[[], float],
    ) -> None:
        self._stored = stored
        self._later = later
        self._clock = clock
        self._reading = Claims(clock, _READ_SECONDS)
        self._reads_begun = self._newest_read = 0
        self._read_at = self._failed_at = -math.inf
        self._state: EdgeState | None = None
        self._voices_json = b""
        self._problem = "The store is not answering."

    async def current(self) -> EdgeState:
        now = self._clock()
        # A clock that has gone back says nothing of a copy's age, so the distance counts either way.
        age, since_failure = abs(now - self._read_at), abs(now - self._failed_at)
        is_due = age >= FRESH_SECONDS and since_failure >= _RETRY_SECONDS
        if is_due and not self._reading.is_taken(STATE_NAME):
            self._reading.take(STATE_NAME)
            self._later(self._refresh(now))
        if self._state is None or (age >= STALE_SECONDS and since_failure >= _GRACE_SECONDS):
            await self._reading.wait(STATE_NAME)
        if self._state is None:
            raise Refusal(Cause.UNAVAILABLE, f"The edge has no state. {self._problem}", retry_after=5)
        return self._state

    async def _refresh(self, begun: float) -> None:
        # A slow read can outlive its claim, and end after a later read. Reads are numbered so that its older
        # copy is dropped: adopting it could bring back a revoked key or purged audio.
        self._reads_begun += 1
        read = self._reads_begun
        try:
            data = await self._stored(STATE_NAME)
            if data is None:
                self._fail("It is missing or forbidden. Has an origin run on this store, and may we read it?")
            elif read > self._newest_read:
                self._adopt(unseal(data))
                self._newest_read, self._read_at, self._failed_at = read, begun, -math.inf
        except Refusal as refusal:
            self._fail(refusal.message)
        except (ValueError, KeyError, TypeError):
            self._fail("The stored copy is damaged, or from a later version.")
        finally:
            self._reading.release(STATE_NAME)

    def _adopt(self, values: Any) -> None:
        """Unchanged voices stay the same object, which keeps the repeats that the edge has recognised."""
        state, voices_json = EdgeState.from_json(values), json_bytes(values["voices"])
        if self._state and voices_json == self._voices_json:
            state = replace(state, voices=self._state.voices)
        self._state, self._voices_json = state, voices_json

    def _fail(self, problem: str) -> None:
        log.warning("The edge state was not refreshed. %s", problem)
        self._problem, self._failed_at = problem, self._clock()
