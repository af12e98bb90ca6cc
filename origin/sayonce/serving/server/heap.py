"""Keeping the server's memory level, and its pauses for garbage rare."""

import asyncio
import ctypes
import gc
import platform
from asyncio.selector_events import _SelectorTransport  # type: ignore[attr-defined]

_TRIM_SECONDS = 60
_LARGE_BYTES = 128 * 1024
_SPARE_BYTES = 8 * 1024 * 1024
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def limit_fragmentation() -> None:
    """Call it before threads start.

    glibc gives each thread a heap, which stays as large as it has ever been. A heap also grows whenever a
    large block finds no hole to fit, and small blocks that live long go on splitting the holes. So there is
    one heap, and large blocks are mapped apart from it. asyncio's buffer must then be a small block, or each
    read of a socket would cost a mapping.
    """
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, _SPARE_BYTES)
        _SelectorTransport.max_size = _LARGE_BYTES // 4


async def keep_trimming() -> None:
    """glibc keeps the freed pages between live blocks, and audio of every size leaves ever more."""
    while _GLIBC:
        await asyncio.sleep(_TRIM_SECONDS)
        await asyncio.to_thread(_GLIBC.malloc_trim, 0)


def quieten_collector() -> None:
    """A collection stops every caller. By default, a busy server walks all its modules every few seconds."""
    gc.collect()
    gc.freeze()
    gc.enable()
