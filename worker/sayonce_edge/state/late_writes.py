"""Telling whether a stored record is one that a purge named, whose write landed too late to be deleted."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from sayonce_edge.model.records import Address, Record
from sayonce_edge.state.claims import Claims
from sayonce_edge.state.purge_notices import Candidate, Notice, is_named
from sayonce_edge.stepwise import finished, in_turns

_REMEMBERED = 2000
_JUDGING_SECONDS = 2

InThread = Callable[[Callable[[], Any]], Awaitable[Any]]


class _Verdict(NamedTuple):
    newest: tuple[int, float]
    """The mark of the newest notice that it covers."""
    is_purged: bool


def _mark(notice: Notice) -> tuple[int, float]:
    return notice.generations[-1], notice.at


class LateWrites:
    """A record is judged once by each notice, and a crowd waits for one verdict."""

    def __init__(self, clock: Callable[[], float], in_thread: InThread | None) -> None:
        self._in_thread = in_thread
        self._verdicts: dict[str, _Verdict] = {}
        self._judging = Claims(clock, _JUDGING_SECONDS)

    async def is_purged(
        self, notices: Sequence[Notice], address: Address, record: Record, candidate: Candidate
    ) -> bool:
        notices = [each for each in notices if each.came_after(address.pool, record)]
        if not notices:
            return False
        name = f"{address.name} {record.written} {record.meta.get('generation')}"
        await self._judging.wait(name)
        marks = list(map(_mark, notices))
        # Notices are in order of age. If the one that a verdict ends at has gone, all are judged again.
        if (known := self._verdicts.get(name)) and known.newest in marks:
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
        self._verdicts.pop(name, None)
        self._verdicts[name] = _Verdict(marks[-1], is_purged)
        if len(self._verdicts) > _REMEMBERED:
            del self._verdicts[next(iter(self._verdicts))]
        return is_purged
