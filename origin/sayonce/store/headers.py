"""Reading a record's header without its audio."""

from sayonce.store.blobs import Blobs
from sayonce_edge.model.records import Header, body_offset, unpack_header

_FIRST_READ = 8192


async def read_header(blobs: Blobs, name: str) -> Header | None:
    """Raises `Damaged`. A longer header is read again from byte 0, so two writes are never mixed."""
    length = _FIRST_READ
    while (start := await blobs.get_start(name, length)) is not None:
        if len(start) < length or body_offset(start) <= length:
            return unpack_header(name, start)
        # A damaged preamble can claim gigabytes, so grow towards its figure in steps.
        length = min(body_offset(start), 64 * length)
    return None
