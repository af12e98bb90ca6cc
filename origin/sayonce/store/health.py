"""Keeping a sick store out of callers' way."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from sayonce.store.blobs import Blobs, StoreError
from sayonce.store.ledger import LEDGER
from sayonce.timeouts import within

T = TypeVar("T")
log = logging.getLogger(__name__)

READ_TIMEOUT = 1.0
PROBE_INTERVAL = 0.5


class Health:
    """After a read fails or hangs, reads fail at once until a background probe gets an answer.

    No caller is ever used as the probe, so an outage costs only the reads that were under way when it
    began. The first probe goes out at once: one unreadable object must not shut out the rest.
    """

    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs
        self._connected = False
        self._fault: str | None = None
        self._probing: asyncio.Task[None] | None = None

    def check(self) -> None:
        if self._fault is not None:
            raise StoreError(self._fault)

    async def read(self, call: Callable[[], Awaitable[T]]) -> T:
        self.check()
        try:
            return await self._timed(call)
        except StoreError as error:
            if self._fault is None:
                log.warning("Bypassing the store until it answers. %s", error)
                self._fault = str(error)
                self._probing = asyncio.create_task(self._probe())
            raise

    async def close(self) -> None:
        self._fault = "The store is closed."
        if self._probing is not None:
            self._probing.cancel()
            await asyncio.wait([self._probing])

    async def _timed(self, call: Callable[[], Awaitable[T]]) -> T:
        if not self._connected:  # Loading boto3 alone can take longer than a read is allowed.
            await self._blobs.connect()
            self._connected = True
        try:
            return await within(READ_TIMEOUT, call())
        except TimeoutError:
            raise StoreError(f"The store did not answer within {READ_TIMEOUT:g} s.") from None

    async def _probe(self) -> None:
        while True:
            try:
                await self._timed(lambda: self._blobs.get(LEDGER))
            except StoreError:
                await asyncio.sleep(PROBE_INTERVAL)
            else:
                log.info("The store answers again.")
                self._fault = None
                return
