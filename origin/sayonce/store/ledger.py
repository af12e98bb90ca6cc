"""One small object through which every process on a store knows how full it is, with no listing."""

import asyncio
import json
import random
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from sayonce.store.blobs import Blobs, StoreError
from sayonce_edge.model.records import ROOT

T = TypeVar("T")

LEDGER = f"{ROOT}usage"
_ATTEMPTS = 30


@dataclass(slots=True)
class Usage:
    """`used` errs high: space is granted before it is written, and only a survey brings it down."""

    used: int = 0
    pinned: int = 0
    """The part of `used` that eviction could not have freed, as of the last survey."""
    granted: int = 0
    """Every grant so far, added up, so that a survey can tell what was granted while it ran."""
    holds: dict[str, tuple[int, float]] = field(default_factory=dict)
    """For each process, the granted bytes that may not have landed yet, and until when they still may."""
    surveyed: float | None = None
    """With no survey yet, `used` means nothing."""
    aged: float | None = None
    """When the learned pool was last cleared of old records."""

    def held(self, now: float) -> int:
        return sum(size for size, until in self.holds.values() if until > now)


_USAGE = TypeAdapter(Usage)


class Ledger:
    """A missing or damaged ledger costs one survey, and nothing else."""

    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs

    async def read(self) -> Usage:
        return _parse(await self._blobs.get(LEDGER))

    async def update(self, change: Callable[[Usage], T]) -> T:
        """Apply `change` to the latest usage, again if another process got in first."""
        for attempt in range(_ATTEMPTS):
            before, version = await self._blobs.get_versioned(LEDGER) or (None, None)
            usage = _parse(before)
            result = change(usage)
            after = json.dumps(asdict(usage)).encode()
            if after == before or await self._blobs.swap(LEDGER, after, version):
                return result
            await asyncio.sleep(random.uniform(0, 0.005 * attempt))
        raise StoreError("Too many processes are writing to the store at once.")


def _parse(data: bytes | None) -> Usage:
    try:
        return _USAGE.validate_json(data or b"{}")
    except ValidationError:
        return Usage()
