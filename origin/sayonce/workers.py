"""Work in the background: a pool of threads, the command for a child process, and stopping tasks."""

import asyncio
import heapq
import itertools
import sys
import threading
import weakref
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
_Jobs = list[tuple[float, int, Callable[[], Any], Future[Any]]]


class PoolClosed(Exception):
    pass


class PoolFull(Exception):
    pass


class ThreadPool:
    """Runs the call with the lowest `priority` first, and equal ones in order of arrival.

    Unlike `ThreadPoolExecutor`, its queue is bounded, and a stuck call does not hold up the process's exit.
    """

    def __init__(self, name: str, size: int, *, backlog: float) -> None:
        self._unstarted = [f"{name}-{number}" for number in range(size, 0, -1)]
        self._backlog = backlog
        self._jobs: _Jobs = []
        """A heap."""
        self._lock = threading.Lock()
        self._arrivals = itertools.count()
        # True for each job, and False to stop. A pool that is dropped is closed by the collector, which may
        # run in a thread that holds `_lock`. A `SimpleQueue` is safe to use from there, and a lock is not.
        self._wakeups: SimpleQueue[bool] = SimpleQueue()
        self.close = weakref.finalize(self, self._wakeups.put, False)
        self.close.atexit = False

    async def run(self, call: Callable[[], T], priority: float = 0) -> T:
        """A call that is given up on is dropped if it has not begun, and otherwise runs to its end."""
        if not self.close.alive:
            raise PoolClosed
        if len(self._jobs) >= self._backlog:
            raise PoolFull
        if self._unstarted:
            name, shared = self._unstarted.pop(), (self._jobs, self._lock, self._wakeups)
            threading.Thread(target=_work, name=name, args=shared, daemon=True).start()
        future: Future[T] = Future()
        with self._lock:
            heapq.heappush(self._jobs, (priority, next(self._arrivals), call, future))
        self._wakeups.put(True)
        return await asyncio.wrap_future(future)


def _work(jobs: _Jobs, lock: threading.Lock, wakeups: SimpleQueue[bool]) -> None:
    while wakeups.get():
        _run_next(jobs, lock)
    wakeups.put(False)  # For the next thread.


def _run_next(jobs: _Jobs, lock: threading.Lock) -> None:
    """A function of its own, so that an idle thread holds no reference to its last audio."""
    with lock:
        *_, call, future = heapq.heappop(jobs)
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)


async def cancel_all(tasks: Iterable[asyncio.Task[Any] | None]) -> None:
    """Cancels the tasks, and waits until they have ended."""
    running = [task for task in tasks if task]
    for task in running:
        task.cancel()
    await asyncio.gather(*running, return_exceptions=True)


def python_command(module: str) -> tuple[str, ...]:
    """Runs `module` with this interpreter. -P keeps the current folder off the import path."""
    return sys.executable, "-P", "-m", module
