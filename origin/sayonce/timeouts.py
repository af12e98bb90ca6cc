"""A timeout for judging another server, which does not blame it for this process's own delays."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

Result = TypeVar("Result")

_SLICES = 20


class _Countdown:
    """Not a closure: one that schedules itself would keep the task and its result until a collection."""

    def __init__(self, timeout: asyncio.Timeout, seconds: float) -> None:
        self._timeout = timeout
        self._slice = seconds / _SLICES
        self._tick(_SLICES)

    def _tick(self, left: int) -> None:
        loop = asyncio.get_running_loop()
        if left:
            self.timer = loop.call_later(self._slice, self._tick, left - 1)
        else:
            self._timeout.reschedule(loop.time())


async def within(seconds: float, call: Awaitable[Result]) -> Result:
    """The time is counted in slices, so a stall of the event loop costs one slice however long it lasts."""
    task = asyncio.current_task()
    assert task is not None
    cancellations = task.cancelling()
    async with asyncio.timeout(None) as timeout:
        countdown = _Countdown(timeout, seconds)
        try:
            return await call
        finally:
            countdown.timer.cancel()
            # On Python 3.11, a library's `wait_for` drops a cancellation that comes just as its call ends.
            if task.cancelling() > cancellations:
                raise asyncio.CancelledError
