"""Published renditions, which the edge reads from the store itself so that they play with the origin down."""

from collections.abc import Awaitable, Callable, Collection

from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.hashing.bloom import BloomFilter
from sayonce_edge.model.formats import AudioFormat
from sayonce_edge.model.records import Address, Damaged, Pool, unpack
from sayonce_edge.model.rendition import Rendition
from sayonce_edge.state.claims import Claims
from sayonce_edge.state.edge_state import EdgeState
from sayonce_edge.state.late_writes import InThread, LateWrites
from sayonce_edge.state.purge_notices import Candidate

# 100,000 keys take 222 KB, and one stranger in 5,000 costs a read.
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
        self._filters: dict[str, tuple[str, BloomFilter, int]] = {}
        self._reading = Claims(clock, _READ_SECONDS)
        self._resting = Claims(clock, _RETRY_SECONDS)

    async def filter(self, tenant: str, edition: str) -> BloomFilter | None:
        """`edition` is from the tenant's state. If the store fails, an older filter is better than none.

        A crowd shares one read, and one failure: otherwise each request would queue for a try of its own.
        """
        if not edition:
            return None
        if not self.holds(tenant, edition):
            await self._reading.wait(tenant)
            if not (self.holds(tenant, edition) or self._resting.is_taken(tenant)):
                await self._load(tenant, edition)
        if held := self._filters.get(tenant):
            return held[1]
        raise Refusal(Cause.UNAVAILABLE, "The published audio cannot be read.", retry_after=5)

    def holds(self, tenant: str, edition: str) -> bool:
        return tenant in self._filters and self._filters[tenant][0] == edition

    def lists(self, tenant: str, key: str) -> bool:
        """By the filter that is held."""
        return bytes.fromhex(key) in self._filters[tenant][1]

    async def _load(self, tenant: str, edition: str) -> None:
        self._reading.take(tenant)
        try:
            data = await self._stored(filter_name(tenant)) or b""
            bloom = BloomFilter.from_bytes(data)
        except (Refusal, ValueError):
            self._resting.take(tenant)
            return
        finally:
            self._reading.release(tenant)
        self._filters.pop(tenant, None)
        while (
            self._filters and len(data) + sum(each[2] for each in self._filters.values()) > _MAX_FILTER_BYTES
        ):
            del self._filters[next(iter(self._filters))]
        self._filters[tenant] = edition, bloom, len(data)

    async def read(self, address: Address, state: EdgeState) -> Rendition | None:
        """A write that landed after a purge that named it is a miss."""
        data = await self._stored(address.name)
        try:
            record = None if data is None else unpack(address.name, data)
        except Damaged:
            return None
        if record is None:
            return None
        candidate = Candidate(state.keys(address.tenant), address.pool, address.key, record.meta)
        if await self._late_writes.is_purged(
            state.tenant(address.tenant).notices, address, record, candidate
        ):
            return None
        return Rendition.from_record(record)
