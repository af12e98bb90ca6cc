"""One fill per clip across origins.

Origins A and B both miss a clip. A takes its lease and calls the engine. B is refused the lease, and polls.
A writes the clip to the store, or lends it through Valkey, and only then lets the lease go and leaves a mark.
B gets the lease, sees the mark, and reads the clip instead of calling the engine. If A dies, its lease lapses
and B makes the clip itself.
"""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple

from sayonce.audio.clip import Clip
from sayonce.cache.clip_spec import ClipSpec
from sayonce.cache.policy import IN_MEMORY, Keep
from sayonce.cache.tiers import Tiers
from sayonce.cluster.connection import HOLD_MS, Cluster, LuaScript
from sayonce.fills.admission import Priority
from sayonce_edge.model.outcome import Source
from sayonce_edge.model.records import Record, pack, unpack
from sayonce_edge.model.rules import FIRST_AUDIO_TIMEOUT

LINGER_SECONDS = 2.0
"""A fast engine can finish before a burst of callers has reached every origin."""
HANDOVER_SECONDS = 5.0
WAITING_SHARE = 0.5
"""The share of `first_audio_timeout` that may go on waiting for another origin."""
LOAN_SECONDS = 60
MAX_LOAN_BYTES = 2 * 1024 * 1024
_NONCE_BYTES = 12
_PUT = "return redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[2])"
_GET = "return redis.call('GET', KEYS[1])"
_POLL_SECONDS = 0.025
_LINGER_POLL_SECONDS = 0.1

# KEYS: the lease; the best priority of those who wait for it; a mark that the clip was left in the store.
# ARGV: token, hold, priority. Gives an `_Answer`.
_TAKE = """
local holder, wanted = redis.call('GET', KEYS[1]), tonumber(redis.call('GET', KEYS[2]))
if holder and holder ~= ARGV[1] then
  redis.call('SET', KEYS[2], math.min(wanted or ARGV[3], ARGV[3]), 'PX', ARGV[2])
  return {0, false, 0}
end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
if not holder then
  redis.call('DEL', KEYS[2])
  wanted = nil
end
return {1, wanted or false, redis.call('EXISTS', KEYS[3])}
"""
# ARGV: token, and the seconds for which to mark the clip as left.
_RELEASE = """
if ARGV[2] ~= '0' then redis.call('SET', KEYS[3], 1, 'EX', ARGV[2]) end
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end
return 1
"""


class _Answer(NamedTuple):
    is_granted: int = True
    wanted_at: int | None = None
    is_left: int = False


class Lease:
    """Where Valkey or the store is missing or down, or the clip may not be stored, it is simply granted."""

    def __init__(self, cluster: Cluster, tiers: Tiers, spec: ClipSpec) -> None:
        self._cluster = cluster
        self._tiers = tiers
        self._spec = spec
        self.is_shared = cluster.is_up and tiers.has_store and spec.keep.rank >= Keep.ONCE.rank
        self._keys = [f"{kind}:{spec.key}:{spec.generation}" for kind in ("lease", "wanted", "left")]
        self._loan = f"loan:{spec.key}:{spec.generation}"
        """After a purge, nobody asks for a loan from before it."""
        self._token = secrets.token_hex(8)
        self.may_be_stored = self._has_stored = False

    async def take(self, priority: Priority) -> bool:
        """If another origin has it, this also tells that origin how soon the clip is wanted."""
        answer = await self._ask(priority)
        self.may_be_stored |= bool(answer.is_left or not answer.is_granted)
        return bool(answer.is_granted)

    async def wait(self, priority: Callable[[], Priority]) -> None:
        """Until the holder has finished, failed or died, or the callers here must not wait for it any more.

        They hear nothing of another origin's clip until it is whole, and a long one would time them out.
        """
        timeout = self._spec.resolved.rules.first_audio_timeout or FIRST_AUDIO_TIMEOUT
        deadline = time.monotonic() + timeout * WAITING_SHARE
        while not await self.take(priority()):
            if time.monotonic() > deadline and priority() is not Priority.WARM:
                self.is_shared = False
                return
            await asyncio.sleep(_POLL_SECONDS)

    async def left_by_another(self, spec: Callable[[], ClipSpec]) -> Clip | None:
        """A lent clip is kept as if it had been made here, by the `spec` that stands once it is read."""
        if not self.may_be_stored:
            return None
        found, lent = await asyncio.gather(self._tiers.read(self._spec), self._borrow())
        if found and found.source is not Source.STALE:
            return found.clip
        if lent:
            self._tiers.add(spec(), lent)
        return lent

    @asynccontextmanager
    async def held(self, hurry: Callable[[Priority], None]) -> AsyncIterator[None]:
        """`hurry` hears of other origins' callers, who would otherwise wait at a warm's priority."""

        async def renew() -> None:
            if (wanted_at := (await self._ask()).wanted_at) is not None:
                hurry(Priority(wanted_at))

        if not self.is_shared:
            yield
            return
        async with self._cluster.renewing(renew):
            yield

    async def hand_over(self, spec: ClipSpec, clip: Clip) -> None:
        """Lets go of a new clip's lease only once whoever comes next will find the clip.

        One that has not earned a place in the store is only lent.
        """
        is_lent = spec.keep in IN_MEMORY
        if not self.is_shared or (is_lent and not await self._is_wanted_soon()):
            return
        self._has_stored = True
        with suppress(TimeoutError):
            async with asyncio.timeout(HANDOVER_SECONDS):
                if is_lent:
                    await self._lend(clip)
                else:
                    await self._tiers.written(spec)

    async def give_back(self) -> None:
        """Like `release`, for a clip that was not made. When this returns, the lease can be taken again."""
        await self._cluster.run(LuaScript(_RELEASE, self._keys, [self._token, 0]))
        self.is_shared = False

    def release(self) -> None:
        if self.is_shared:
            self.is_shared = False
            left_for = LOAN_SECONDS if self._has_stored else 0
            self._cluster.run_later(LuaScript(_RELEASE, self._keys, [self._token, left_for]))

    async def _is_wanted_soon(self) -> bool:
        deadline = time.monotonic() + LINGER_SECONDS
        while (await self._ask()).wanted_at is None:
            if time.monotonic() > deadline or not self._cluster.is_up:
                return False
            await asyncio.sleep(_LINGER_POLL_SECONDS)
        return True

    async def _ask(self, priority: Priority = Priority.WARM) -> _Answer:
        script = LuaScript(_TAKE, self._keys, [self._token, HOLD_MS, int(priority)])
        return _Answer(*(await self._cluster.run(script) or ())) if self.is_shared else _Answer()

    async def _lend(self, clip: Clip) -> None:
        if len(clip.pcm) <= MAX_LOAN_BYTES:
            nonce = secrets.token_bytes(_NONCE_BYTES)
            plain = pack(self._loan, Record(clip.to_meta(), clip.pcm, 0, None))
            sealed = nonce + self._cipher().encrypt(nonce, plain, None)
            await self._cluster.run(LuaScript(_PUT, [self._loan], [sealed, LOAN_SECONDS]))

    async def _borrow(self) -> Clip | None:
        from cryptography.exceptions import InvalidTag

        if not (sealed := await self._cluster.run(LuaScript(_GET, [self._loan]))):
            return None
        try:
            plain = self._cipher().decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)
        except (InvalidTag, ValueError):
            return None
        return Clip.from_record(unpack(self._loan, plain))

    def _cipher(self) -> Any:
        """Valkey may write to its own disk, so a loan is encrypted, under a salt that Valkey never sees."""
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM  # Only a cluster needs it.

        # No subject can hold a line break, so this is never a subject's tag, and those are stored.
        return AESGCM(bytes.fromhex(self._tiers.keys(self._spec).subject(f"\n{self._loan}")))
