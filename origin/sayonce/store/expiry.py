"""The bound in age: deleting records that are past their time, or damaged."""

import asyncio
from collections.abc import Callable

from sayonce.store.blobs import BlobInfo, Blobs, StoreError, read_header
from sayonce_edge.model.records import Address, Damaged, Pool, prefix_of, unpack

_REMEMBERED = 50_000
_SUSPECTS = 1000
_FAILURES_IN_A_ROW = 3


class Expiry:
    """Clears one pool. A record rewritten between our reading and deleting it is lost, which costs a miss."""

    def __init__(
        self, blobs: Blobs, pool: Pool, *, grace: float, clock: Callable[[], float], remember: bool
    ) -> None:
        """`remember` is for a pool that is cleared often: each header is then read once, not every time."""
        self._blobs = blobs
        self._pool = pool
        self._grace = grace
        self._clock = clock
        self._capacity = _REMEMBERED if remember else 0
        self._deadlines: dict[BlobInfo, float] = {}
        self._suspects: set[str] = set()

    def suspect(self, name: str) -> None:
        """Have the next pass check this record's body too. Others have only their header and size checked."""
        if len(self._suspects) < _SUSPECTS:
            self._suspects.add(name)

    def suspects(self, name: str) -> bool:
        return name in self._suspects

    async def clear(self, *, pause: float = 0.0) -> None:
        """One pass, resting `pause` seconds after each record that it reads."""
        known, self._deadlines = self._deadlines, {}
        suspects, self._suspects = self._suspects, set()
        failure, in_a_row = None, 0
        async for entry in self._blobs.list(prefix_of(self._pool)):
            if Address.parse(entry.name) is None:
                continue
            deadline = known.pop(entry, None)
            if deadline is None or deadline <= self._clock() or entry.name in suspects:
                try:
                    deadline = await self._judge(entry, whole=entry.name in suspects)
                except StoreError as error:
                    failure, in_a_row = error, in_a_row + 1
                    if in_a_row == _FAILURES_IN_A_ROW:
                        raise
                    continue
                in_a_row = 0
                await asyncio.sleep(pause)
            if deadline is not None and len(self._deadlines) < self._capacity:
                self._deadlines[entry] = deadline
        if failure is not None:
            raise failure

    async def _judge(self, entry: BlobInfo, *, whole: bool) -> float | None:
        """Delete the record if it is due, or else say when it will be."""
        try:
            header = await read_header(self._blobs, entry.name)
            if header is None:
                return None
            # A size that disagrees with the listing is either a cut-off object or a rewrite since.
            if (whole or header.object_size != entry.size) and (data := await self._blobs.get(entry.name)):
                unpack(entry.name, data)
            expires = header.record.expires
            deadline = float("inf") if expires is None else expires + self._grace
            if deadline > self._clock():
                return deadline
        except Damaged:
            pass
        await self._blobs.delete(entry.name)
        return None
