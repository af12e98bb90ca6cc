"""Catching a record that a purge missed because its write landed late.

A fill starts to write a clip, a purge lists the store and does not see it, and then the write lands. So a
reader checks each record against the notices of the purges that came after it was made.
"""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from sayonce_edge.lru import Lru
from sayonce_edge.model.records import Address, Record
from sayonce_edge.state.claims import Claims
from sayonce_edge.state.purge_notices import Candidate, Notice, is_named
from sayonce_edge.stepwise import finished, in_turns

_REMEMBERED = 2000
_JUDGING_SECONDS = 2

InThread = Callable[[Callable[[], Any]], Awaitable[Any]]


class _Verdict(NamedTuple):
    newest: tuple[int, float]
    """The last generation and the time of the newest notice that it covers."""
    is_purged: bool


class LateWrites:
    """Checks a record against each notice only once. Requests for the same record wait for that one check."""

    def __init__(self, clock: Callable[[], float], in_thread: InThread | None) -> None:
        self._in_thread = in_thread
        self._verdicts = Lru[str, _Verdict](_REMEMBERED)
        self._judging = Claims(clock, _JUDGING_SECONDS)

    async def is_purged(
        self, notices: Sequence[Notice], address: Address, record: Record, candidate: Candidate
    ) -> bool:
        notices = [each for each in notices if each.came_after(address.pool, record)]
        if not notices:
            return False
        name = f"{address.name} {record.written} {record.meta.get('generation')}"
        await self._judging.wait(name)
        marks = [(each.generations[-1], each.at) for each in notices]
        # Notices are in order of age. If the one that a verdict ends at has gone, all are judged again.
        if (known := self._verdicts.peek(name)) and known.newest in marks:
            notices = notices[marks.index(known.newest) + 1 :]
            if known.is_purged or not notices:
                return known.is_purged
        steps = is_named([each.removal for each in notices], candidate)
        self._judging.take(name)
        try:
            work = self._in_thread(partial(finished, steps)) if self._in_thread else in_turns(steps)
            is_purged: bool = await work
        finally:
            self._judging.release(name)
        self._verdicts.put(name, _Verdict(marks[-1], is_purged))
        return is_purged
