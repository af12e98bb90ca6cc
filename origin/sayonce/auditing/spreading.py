"""Getting replaced and rejected takes out of every tier, once, at the end of a run."""

import asyncio
from dataclasses import dataclass, field, replace

from sayonce.auditing.auditor import UNSPREAD
from sayonce.origin import Origin
from sayonce.publishing.client import PAUSE
from sayonce.publishing.publisher import Interrupted
from sayonce.publishing.replacing import drop_copies, render_again
from sayonce_edge.model.records import Address, Pool, Record


@dataclass(slots=True)
class Spreading:
    origin: Origin
    tenant: str
    replaced: set[Address] = field(default_factory=set)
    """Clips with a new take. Each is marked `UNSPREAD`, so if this run is killed the next one finds them."""
    unwanted: set[Address] = field(default_factory=set)
    """Learned clips to delete."""
    keys: set[str] = field(default_factory=set)
    """Other clips of which a server's memory may hold a take that nobody judged."""

    async def finish(self) -> None:
        published = [each for each in self.replaced if each.pool is Pool.PUBLISHED]
        keys = self.keys | {each.key for each in self.replaced | self.unwanted}
        if not keys:
            return
        try:
            if published:
                await self._render_again({each.key for each in published})
        finally:
            learned = self.unwanted.union(replace(each, pool=Pool.LEARNED) for each in published)
            await drop_copies(self.origin, self.tenant, keys, learned)
        for address in self.replaced:
            await self.origin.tiers.amend(address, _unmarked)
        self.replaced, self.unwanted, self.keys = set(), set(), set()

    async def _render_again(self, keys: set[str]) -> None:
        """Waits out any purge."""
        state = self.origin.state
        while True:
            await state.refresh()
            try:
                return await render_again(
                    self.origin, self.tenant, state.current.tenant(self.tenant).generation, keys
                )
            except Interrupted:
                await asyncio.sleep(PAUSE)


def _unmarked(record: Record) -> Record:
    return replace(record, meta={name: value for name, value in record.meta.items() if name != UNSPREAD})
