"""What an audit found of a clip.

A verdict lies in its clip's header. So it needs no bookkeeping: whatever removes or replaces the clip, be it
a purge, an eviction or an older release, takes the verdict and its heard words along.
"""

import asyncio
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from sayonce.cache.purger import AT_ONCE
from sayonce.library.entries import Entry
from sayonce.store.store import Store
from sayonce_edge.from_json import from_fields
from sayonce_edge.model.records import Address, Pool, Record

OK, DOUBTFUL, BAD = BEST_FIRST = ("ok", "doubtful", "bad")
_FIELD = "audit"


@dataclass(frozen=True, slots=True)
class Verdict:
    """Its fields are stored, so their names never change."""

    verdict: str
    method: str
    reason: str
    badness: float
    heard: str | None = None
    mos: float | None = None
    basis: str = ""
    """A digest of all that it depends on. With another basis, the clip is judged again."""
    tried: list[int] = field(default_factory=list)
    """The `take_id` of each take of a clip that was spoken again, in order, and over every run."""

    @property
    def severity(self) -> tuple[int, float]:
        return BEST_FIRST.index(self.verdict), self.badness

    def to_meta(self) -> dict[str, Any]:
        return {_FIELD: asdict(self)}


def verdict_in(record: Record | None) -> Verdict | None:
    return from_fields(Verdict, record.meta[_FIELD]) if record and _FIELD in record.meta else None


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=lambda each: each.severity)


def clip_addresses(tenant: str, entry: Entry) -> list[Address]:
    """With the words that its typed slots are composed of, which callers hear too."""
    return [Address(Pool.PUBLISHED, tenant, *pair) for pair in (*entry.clips, *entry.word_sets)]


async def row_verdict(store: Store, tenant: str, entry: Entry) -> str | None:
    """The worst of its clips' verdicts, from their headers alone. `None` until an audit has heard enough."""
    addresses, found = clip_addresses(tenant, entry), set[str | None]()
    for start in range(0, len(addresses), AT_ONCE):
        for record in await asyncio.gather(*map(store.head, addresses[start : start + AT_ONCE])):
            verdict = verdict_in(record)
            found.add(BAD if record is None else verdict.verdict if verdict else None)
    return next((each for each in (BAD, None, DOUBTFUL, OK) if each in found), None)
