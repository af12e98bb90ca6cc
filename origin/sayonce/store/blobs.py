"""What the store needs from a place that keeps bytes."""

from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from typing import Protocol

from sayonce_edge.model.records import is_name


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
