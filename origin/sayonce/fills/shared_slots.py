"""An engine's concurrency limit, held across origins."""

import asyncio
import secrets
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from sayonce.cluster.connection import HOLD_MS, NOW, Cluster, LuaScript
from sayonce.fills.admission import Admission, Turn, limit_for

_POLL_SECONDS = 0.015
_PARTS = ("holders", "queue", "deadlines")

# KEYS: the holders, the queue by priority then arrival, and when each of them counts as dead.
# ARGV: token, hold, limit, priority. A limit of -1 renews a slot, even one that a restart forgot.
_TAKE = (
    NOW
    + """
for _, dead in ipairs(redis.call('ZRANGEBYSCORE', KEYS[3], '-inf', now)) do
  for index = 1, 3 do redis.call('ZREM', KEYS[index], dead) end
end
local token, limit, granted = ARGV[1], tonumber(ARGV[3]), 0
redis.call('ZADD', KEYS[3], now + ARGV[2], token)
redis.call('ZADD', KEYS[2], 'LT', ARGV[4] * 1e13 + now, token)
if limit < 0 or redis.call('ZSCORE', KEYS[1], token)
    or redis.call('ZRANK', KEYS[2], token) < limit - redis.call('ZCARD', KEYS[1]) then
  redis.call('ZREM', KEYS[2], token)
  redis.call('ZADD', KEYS[1], 0, token)
  granted = 1
end
for index = 1, 3 do redis.call('PEXPIRE', KEYS[index], ARGV[2]) end
return granted
"""
)
_LEAVE = "for index = 1, 3 do redis.call('ZREM', KEYS[index], ARGV[1]) end return 1"


class SharedSlots:
    def __init__(self, cluster: Cluster, engine: str, admission: Admission) -> None:
        self._cluster = cluster
        self._engine = engine
        self._admission = admission
        self._held_here = Counter[str]()

    @asynccontextmanager
    async def one(self, turn: Turn) -> AsyncIterator[None]:
        """The turn's priority may rise while it waits. Raises a `Refusal` if a new reply waits too long."""
        # A cap is on the whole engine. Otherwise each of the provider's limits is counted apart.
        group = "" if self._admission.limits[turn.group].cap else turn.group
        keys = [f"engine:{self._engine}{group and ':' + group}:{part}" for part in _PARTS]
        token = secrets.token_hex(8)
        renewal = LuaScript(_TAKE, keys, [token, HOLD_MS, -1, 0])
        try:
            while not await self._is_granted(keys, token, turn, group):
                self._admission.check_deadline(turn)
                await asyncio.sleep(_POLL_SECONDS)
            self._held_here[group] += 1
            try:
                async with self._cluster.renewing(partial(self._cluster.run, renewal)):
                    yield
            finally:
                self._held_here[group] -= 1
        finally:
            self._cluster.run_later(LuaScript(_LEAVE, keys, [token]))

    async def _is_granted(self, keys: list[str], token: str, turn: Turn, group: str) -> bool:
        """Without Valkey, each origin keeps to its share, so that together they stay within the limit."""
        limit = self._admission.limits[turn.group].for_account
        arguments: list[str | int] = [token, HOLD_MS, limit_for(turn.priority, limit), int(turn.priority)]
        granted = await self._cluster.run(LuaScript(_TAKE, keys, arguments))
        if granted is None:
            return self._held_here[group] < max(1, limit // self._cluster.origins)
        return bool(granted)
