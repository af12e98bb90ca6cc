"""A JSON document in the store that several processes may change at once."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable
from typing import Any

from sayonce.store.blobs import Blobs, StoreError
from sayonce_edge.state.edge_state import seal, unseal

log = logging.getLogger(__name__)

_ATTEMPTS = 40


class Document:
    def __init__(self, blobs: Blobs, name: str) -> None:
        self._blobs = blobs
        self._name = name

    async def read(self) -> Any:
        """The value, or `None` if it is missing or damaged."""
        return _decoded(await self._blobs.get(self._name))

    async def update(self, change: Callable[[Any], Awaitable[Any]]) -> Any:
        """Replaces the value with `change(value)`, which runs again if another process got there first."""
        for attempt in range(_ATTEMPTS):
            data, version = await self._blobs.get_versioned(self._name) or (None, None)
            value = _decoded(data)
            wanted = await change(value)
            if wanted is value:
                return value
            if data is not None and value is None:
                log.error("%s is damaged. It is set aside as %s.damaged and rebuilt.", self._name, self._name)
                await self._blobs.put(f"{self._name}.damaged", data)
            if await self._blobs.swap(self._name, seal(wanted), version):
                return wanted
            await asyncio.sleep(random.uniform(0, 0.01 * (attempt + 1)))
        raise StoreError(f"{self._name} is being changed by too many processes at once")


def _decoded(data: bytes | None) -> Any:
    try:
        return None if data is None else unseal(data)
    except ValueError:
        return None
