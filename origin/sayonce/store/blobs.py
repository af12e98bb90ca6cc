"""What the store needs from a place that keeps bytes, and what the two such places share."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass
from typing import Protocol, TypeVar

from sayonce.workers import PoolClosed, PoolFull, ThreadPool
from sayonce_edge.model.records import Header, body_offset, is_name, unpack_header

T = TypeVar("T")

_CALL_SECONDS = 10
_FIRST_READ = 8192


class StoreError(Exception):
    """The store is down, full, too slow or not ours to use. The message is safe to log."""


class UnsuitableStore(StoreError):
    """The store answers, but does not honour conditional writes. Waiting will not mend it."""


@dataclass(frozen=True, slots=True)
class BlobInfo:
    name: str
    size: int
    modified: float
    """When it was last written or touched."""
    footprint: int
    """The space it takes. Over a listing, these add up to the real use, sub-folders included."""


class Blobs(Protocol):
    """Bytes by name, shared by any number of processes.

    A name is parts joined by `/` (see `is_name`); anything else is a `ValueError`. Every other failure
    is a `StoreError`, and no call waits for ever. A write that failed or was cancelled may still land.
    """

    async def connect(self) -> None:
        """Do now the slow set-up that would otherwise fall on the first call. It sends no request."""

    async def prepare(self) -> None:
        """For a start. It connects, and raises `UnsuitableStore` if `swap` would be unsafe there."""

    async def get(self, name: str) -> bytes | None: ...

    async def get_start(self, name: str, length: int) -> bytes | None:
        """The first `length` bytes, or all of a shorter blob."""

    async def put(self, name: str, data: bytes) -> None:
        """Readers see the old blob or the new one, never a part, whatever happens to the writer."""

    async def delete(self, name: str) -> None:
        """Deleting what is not there is no error."""

    def list(self, prefix: str) -> AsyncIterator[BlobInfo]:
        """Blobs whose names start with `prefix`, in no order. The caller may delete as it goes."""

    async def get_versioned(self, name: str) -> tuple[bytes, str] | None:
        """The blob, and the version to pass to `swap`. Equal bytes may have equal versions."""

    async def swap(self, name: str, data: bytes, version: str | None) -> bool:
        """Write only if the blob is still at `version`, or, given `None`, still absent."""

    async def touch(self, uses: Mapping[str, float]) -> None:
        """Move each blob's `modified` up to its time of use, where that is possible without a rewrite."""

    async def tidy(self) -> int:
        """Clear what dead writers left. Returns the space taken by all that no listing shows."""

    def footprint(self, size: int) -> int:
        """The most space that a new blob of `size` bytes can add."""

    async def close(self) -> None: ...


def checked_name(name: str) -> str:
    if not is_name(name):
        raise ValueError(f"{name[:200]!r} cannot name a stored object.")
    return name


def checked_prefix(prefix: str) -> str:
    if prefix:
        checked_name(prefix.removesuffix("/"))
    return prefix


async def read_header(blobs: Blobs, name: str) -> Header | None:
    """Raises `Damaged`. A long header is read again from byte 0, so two writes are never mixed."""
    length = _FIRST_READ
    while (start := await blobs.get_start(name, length)) is not None:
        if len(start) < length or body_offset(start) <= length:
            return unpack_header(name, start)
        # A damaged preamble can claim gigabytes, so grow towards its figure in steps.
        length = min(body_offset(start), 64 * length)
    return None


class StoreThreads(ThreadPool):
    """For blocking calls that may never return. They stay out of everyone else's threads."""

    def __init__(self, name: str, size: int, *, backlog: int = 2000) -> None:
        super().__init__(name, size, backlog=backlog)

    async def run(self, call: Callable[[], T], priority: float = 0) -> T:
        try:
            async with asyncio.timeout(_CALL_SECONDS):
                return await super().run(call, priority)
        except PoolClosed:
            raise StoreError("The store is closed.") from None
        except PoolFull:
            raise StoreError("Too many calls are waiting for the store.") from None
        except TimeoutError:
            raise StoreError(f"The store did not answer within {_CALL_SECONDS} s.") from None
