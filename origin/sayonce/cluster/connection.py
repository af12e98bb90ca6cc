"""The connection to Valkey. Every use of it has an answer for when it is not there."""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from sayonce.timeouts import within

log = logging.getLogger(__name__)

HOLD_MS = 3000
"""Whatever a killed origin held is free again after this."""
_RENEW_SECONDS = 0.75
TIMEOUT_SECONDS = 1.0
_CONNECTIONS = 32

# Valkey's clock is the only one that all origins share.
NOW = "local time = redis.call('TIME') local now = time[1] * 1000 + math.floor(time[2] / 1000)\n"

# ARGV: token, how long it counts for, hold. A full Valkey refuses a script only if its first write adds
# something. The adding goes first here, or a full Valkey would seem to be back at every heartbeat.
_HEARTBEAT = (
    NOW
    + """
redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[1])
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
redis.call('PEXPIRE', KEYS[1], ARGV[3])
return redis.call('ZCARD', KEYS[1])
"""
)


@dataclass(frozen=True, slots=True)
class LuaScript:
    lua: str
    keys: Sequence[str]
    arguments: Sequence[str | int | bytes] = ()


class Cluster:
    """After one failure every call gives `None` at once, until `heartbeat` gets an answer again."""

    def __init__(self, url: str | None, prefix: str) -> None:
        """Raises `ValueError` for a bad URL. With none, this origin is always alone."""
        self._client: Any = None
        self._prefix = prefix
        self._pending: set[asyncio.Task[Any]] = set()
        self._connections = asyncio.Semaphore(_CONNECTIONS)
        self.is_configured = self.is_up = url is not None
        self._settles = 0.0
        self.origins = 1
        """How many were serving when Valkey last answered."""
        if url is not None:
            from sayonce.cluster.client import client_for

            self._client = client_for(url)

    @property
    def is_unsettled(self) -> bool:
        """Whether origins may be working alone: Valkey is down, or not all have seen that it is back."""
        return self.is_configured and (not self.is_up or time.monotonic() < self._settles)

    async def run(self, script: LuaScript) -> Any:
        if not self.is_up:
            return None
        # Waiting behind our own calls is not Valkey's slowness, so it happens before the clock starts.
        async with self._connections:
            return await self._attempt(script) if self.is_up else None

    def run_later(self, script: LuaScript) -> None:
        """For letting go of something, which must happen even in a task that is being cancelled."""
        if self.is_up:
            task = asyncio.create_task(self.run(script))
            self._pending.add(task)
            task.add_done_callback(self._pending.discard)

    @asynccontextmanager
    async def renewing(self, renew: Callable[[], Awaitable[object]]) -> AsyncIterator[None]:
        async def repeat() -> None:
            while True:
                await asyncio.sleep(_RENEW_SECONDS)
                await renew()

        task = asyncio.create_task(repeat()) if self.is_configured else None
        try:
            yield
        finally:
            if task:
                task.cancel()

    async def heartbeat(self, *, serving: bool) -> None:
        """Runs until cancelled. It counts the origins, and notices when Valkey is back."""
        script = LuaScript(
            _HEARTBEAT, ["origins"], [secrets.token_hex(8), HOLD_MS if serving else 0, HOLD_MS]
        )
        while self.is_configured:
            if not self.is_up:
                await self._hang_up()
            if (count := await self._attempt(script)) is not None:
                if not self.is_up:
                    log.info("Valkey answers again.")
                    self._settles = time.monotonic() + HOLD_MS / 1000
                self.is_up, self.origins = True, max(count, 1)
            await asyncio.sleep(_RENEW_SECONDS)

    async def close(self) -> None:
        await asyncio.gather(*self._pending)
        if self._client is not None:
            await self._client.aclose()

    async def _hang_up(self) -> None:
        """After a failover, open connections still lead to the old primary, which refuses every write."""
        from valkey.exceptions import ValkeyError

        with suppress(ValkeyError, OSError):
            await within(TIMEOUT_SECONDS, self._client.connection_pool.disconnect(inuse_connections=False))

    async def _attempt(self, script: LuaScript) -> Any:
        from valkey.exceptions import ValkeyError

        keys = [self._prefix + key for key in script.keys]
        try:
            return await within(
                TIMEOUT_SECONDS, self._client.eval(script.lua, len(keys), *keys, *script.arguments)
            )
        except (ValkeyError, OSError) as error:
            if self.is_up:
                log.warning("Carrying on without Valkey: %s.", type(error).__name__)
            self.is_up = False
            return None
