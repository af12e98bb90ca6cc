"""Published renditions, which the edge reads from the store itself so that they play with the origin down."""

from collections.abc import Awaitable, Callable, Collection

from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.hashing.bloom import BloomFilter
from sayonce_edge.lru import Lru
from sayonce_edge.model.formats import AudioFormat
from sayonce_edge.model.records import Address, Damaged, Pool, unpack
from sayonce_edge.model.rendition import Rendition
from sayonce_edge.state.claims import Claims
from sayonce_edge.state.edge_state import EdgeState
from sayonce_edge.state.late_writes import InThread, LateWrites
from sayonce_edge.state.purge_notices import Candidate

# 100,000 keys take 222 KB, and one unpublished key in 5,000 costs a read.
_ERROR_RATE = 0.0002
_MAX_FILTER_BYTES = 16 * 1024 * 1024
_READ_SECONDS = 5
_RETRY_SECONDS = 2


def rendition_address(tenant: str, fingerprint: str, key: str, audio_format: AudioFormat) -> Address:
    """The ending tells a rendition from a clip in a listing."""
    return Address(Pool.PUBLISHED, tenant, fingerprint, f"{key}.{audio_format.name}")


def rendition_key(address: Address) -> str | None:
    """`None` for an object that is not a rendition."""
    key, dot, _ = address.key.partition(".")
    return key if dot else None


def filter_name(tenant: str) -> str:
    return f"v1/state/published/{tenant}"


def packed_filter(members: Collection[bytes]) -> bytes:
    """Members are rendition keys as bytes, and the word fingerprints that let warmed text pass the gate."""
    bloom = BloomFilter.sized(len(members), _ERROR_RATE)
    for member in members:
        bloom.add(member)
    return bloom.to_bytes()


class Published:
    def __init__(
        self,
        stored: Callable[[str], Awaitable[bytes | None]],
        clock: Callable[[], float],
        in_thread: InThread | None = None,
    ) -> None:
        self._late_writes = LateWrites(clock, in_thread)
        self._stored = stored
        self._filters = Lru[str, tuple[str, BloomFilter]](_MAX_FILTER_BYTES)
        """By tenant, with each one's edition."""
        self._reading = Claims(clock, _READ_SECONDS)
        self._failed_lately = Claims(clock, _RETRY_SECONDS)

    async def filter(self, tenant: str, edition: str) -> BloomFilter:
        """`edition` is from the tenant's state. If the store fails, an older filter is better than none.

        The first request reads the filter and the others wait. If it fails they do not try in their turn.
        """
        if not self.held(tenant, edition):
            await self._reading.wait(tenant)
            if not (self.held(tenant, edition) or self._failed_lately.is_taken(tenant)):
                await self._load(tenant, edition)
        if held := self._filters.peek(tenant):
            return held[1]
        raise Refusal(Cause.UNAVAILABLE, "The published audio cannot be read.", retry_after=5)

    def held(self, tenant: str, edition: str) -> BloomFilter | None:
        """The filter of this very edition, if it is already in memory."""
        held = self._filters.peek(tenant)
        return held[1] if held and held[0] == edition else None

    async def _load(self, tenant: str, edition: str) -> None:
        self._reading.take(tenant)
        try:
            data = await self._stored(filter_name(tenant)) or b""
            bloom = BloomFilter.from_bytes(data)
        except (Refusal, ValueError):
            self._failed_lately.take(tenant)
            return
        finally:
            self._reading.release(tenant)
        # A filter that is over the limit by itself is still held, alone.
        self._filters.put(tenant, (edition, bloom), min(len(data), _MAX_FILTER_BYTES))

    async def read(self, address: Address, state: EdgeState) -> Rendition | None:
        """A write that landed after a purge that named it is a miss."""
        if (data := await self._stored(address.name)) is None:
            return None
        try:
            record = unpack(address.name, data)
        except Damaged:
            return None
        candidate = Candidate(state.keys(address.tenant), address.pool, address.key, record.meta)
        notices = state.tenant(address.tenant).notices
        is_purged = await self._late_writes.is_purged(notices, address, record, candidate)
        return None if is_purged else Rendition.from_record(record)
