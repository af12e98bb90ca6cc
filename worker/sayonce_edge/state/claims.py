"""Waiting for another request's work. A Worker cannot share a lock or a future, so this polls plain data."""

import asyncio
from collections.abc import Callable

_POLL_SECONDS = 0.01


class Claims:
    """Locks by name. Each lapses after `seconds`, because a Worker's request can vanish without unwinding."""

    def __init__(self, clock: Callable[[], float], seconds: float) -> None:
        self._clock = clock
        self._seconds = seconds
        self._since: dict[str, float] = {}

    def is_taken(self, name: str) -> bool:
        return name in self._since and abs(self._clock() - self._since[name]) < self._seconds

    def take(self, name: str) -> None:
        self._since[name] = self._clock()

    def release(self, name: str) -> None:
        self._since.pop(name, None)

    async def wait(self, name: str) -> None:
        while self.is_taken(name):  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)
