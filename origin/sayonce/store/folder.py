"""Blobs as files in a folder."""

import fcntl
import hashlib
import os
import secrets
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TypeVar

from sayonce.store.blobs import BlobInfo, StoreError, StoreThreads, checked_name, checked_prefix
from sayonce_edge.model.records import is_name

T = TypeVar("T")

_BLOCK = 4096
_PAGE = 256
_ABANDONED_AFTER = 60.0
_PLACING_ATTEMPTS = 20


class FolderBlobs:
    """A blob is written under `.drafts/`, flushed to disk, and only then renamed into place."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._drafts = root / ".drafts"
        self._readers = StoreThreads("store-read", 4)
        self._writers = StoreThreads("store-write", 8)

    async def connect(self) -> None:
        """A folder needs no set-up, and is made by the first write."""

    async def prepare(self) -> None:
        """`swap` takes a lock of its own, so there is nothing to check."""

    async def get(self, name: str) -> bytes | None:
        return await self.get_start(name, -1)

    async def get_start(self, name: str, length: int) -> bytes | None:
        path = self._path(name)
        return await self._run(self._readers, "read", lambda: _read(path, length))

    async def put(self, name: str, data: bytes) -> None:
        path = self._path(name)
        await self._run(self._writers, "write to", lambda: self._put(path, data))

    async def delete(self, name: str) -> None:
        path = self._path(name)
        await self._run(self._writers, "delete from", lambda: self._delete(path))

    async def list(self, prefix: str) -> AsyncIterator[BlobInfo]:
        folder, slash, start = checked_prefix(prefix).rpartition("/")
        entries = _Walk(self._root).beneath(folder + slash, start)
        while page := await self._run(self._writers, "list", lambda: tuple(islice(entries, _PAGE))):
            for entry in page:
                yield entry

    async def get_versioned(self, name: str) -> tuple[bytes, str] | None:
        data = await self.get(name)
        return None if data is None else (data, _version(data))

    async def swap(self, name: str, data: bytes, version: str | None) -> bool:
        path = self._path(name)
        return await self._run(self._writers, "write to", lambda: self._swap(path, data, version))

    async def touch(self, uses: Mapping[str, float]) -> None:
        remaining = iter(uses.items())

        def touch_page() -> bool:
            page = tuple(islice(remaining, _PAGE))
            for name, when in page:
                path = self._path(name)
                with suppress(FileNotFoundError):
                    if path.stat().st_mtime < when:
                        os.utime(path, (when, when))
            return bool(page)

        while await self._run(self._writers, "write to", touch_page):
            pass

    async def tidy(self) -> int:
        return await self._run(self._writers, "tidy", self._tidy)

    def footprint(self, size: int) -> int:
        """Whole blocks, and one more for each folder that the blob may be the first in."""
        return size + -size % _BLOCK + 3 * _BLOCK

    async def close(self) -> None:
        self._readers.close()
        self._writers.close()

    def _path(self, name: str) -> Path:
        return self._root / checked_name(name)

    async def _run(self, threads: StoreThreads, verb: str, call: Callable[[], T]) -> T:
        try:
            return await threads.run(call)
        except OSError as error:
            raise StoreError(f"Cannot {verb} the store at {self._root}: {error.strerror}.") from error

    def _put(self, path: Path, data: bytes) -> None:
        with self._draft(data) as draft:
            _place(draft, path)

    def _swap(self, path: Path, data: bytes, version: str | None) -> bool:
        with self._draft(data) as draft, _opened(self._root / ".lock", os.O_RDWR | os.O_CREAT) as lock:
            # The kernel frees this lock when its holder dies. It also excludes our own other threads.
            fcntl.flock(lock, fcntl.LOCK_EX)
            current = _read(path, -1)
            if version != (None if current is None else _version(current)):
                return False
            _place(draft, path)
        # A put lost to a power cut is only a miss. A lost swap could undo a purge or a revocation.
        with suppress(FileNotFoundError), _opened(path.parent, os.O_RDONLY) as folder:
            os.fsync(folder)
        return True

    @contextmanager
    def _draft(self, data: bytes) -> Iterator[Path]:
        _make_folder(self._drafts)
        draft = self._drafts / secrets.token_hex(16)
        try:
            with _opened(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL) as file:
                unwritten = memoryview(data)
                while unwritten:
                    unwritten = unwritten[os.write(file, unwritten) :]
                os.fsync(file)
            yield draft
        finally:
            draft.unlink(missing_ok=True)

    def _delete(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        # An empty folder takes a block, and its name would show that a text was once said.
        with suppress(OSError):
            while (path := path.parent) != self._root:
                path.rmdir()

    def _tidy(self) -> int:
        if not self._drafts.exists():
            return 0
        space = _space(self._root.stat()) + _space(self._drafts.stat())
        for draft in self._drafts.iterdir():
            with suppress(FileNotFoundError):
                status = draft.stat()
                if time.time() - status.st_mtime > _ABANDONED_AFTER:
                    draft.unlink()
                else:
                    space += _space(status)
        return space


class _Walk:
    """Lists files without holding a whole folder in memory. A folder's own space goes to the next file."""

    def __init__(self, root: Path) -> None:
        self._root = str(root)
        self._folders = 0

    def beneath(self, folder: str, start: str = "") -> Iterator[BlobInfo]:
        with suppress(FileNotFoundError), os.scandir(f"{self._root}/{folder}") as children:
            self._folders += _space(os.stat(f"{self._root}/{folder}"))  # noqa: PTH116 (pathlib doubles the time)
            for child in children:
                if not child.name.startswith(start) or not is_name(child.name):
                    continue
                if child.is_dir(follow_symlinks=False):
                    yield from self.beneath(f"{folder}{child.name}/")
                    continue
                with suppress(FileNotFoundError):
                    status = child.stat(follow_symlinks=False)
                    footprint, self._folders = self._folders + _space(status), 0
                    yield BlobInfo(folder + child.name, status.st_size, status.st_mtime, footprint)


def _space(status: os.stat_result) -> int:
    """Some file systems report no blocks until they have flushed."""
    return max(status.st_blocks * 512, status.st_size)


def _version(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _read(path: Path, length: int) -> bytes | None:
    try:
        with path.open("rb", buffering=0) as file:
            return file.read(length)
    except (FileNotFoundError, IsADirectoryError):
        return None


def _place(draft: Path, path: Path) -> None:
    """`_delete` removes empty folders, and may do so between our making one and renaming into it."""
    for _ in range(_PLACING_ATTEMPTS):
        with suppress(FileNotFoundError):
            _make_folder(path.parent)
            draft.replace(path)
            return
    draft.replace(path)


def _make_folder(path: Path) -> None:
    """`mkdir(parents=True)` would leave the parents open to other users."""
    with suppress(FileExistsError):
        try:
            path.mkdir(0o700)
        except FileNotFoundError:
            _make_folder(path.parent)
            path.mkdir(0o700)


@contextmanager
def _opened(path: Path, flags: int) -> Iterator[int]:
    descriptor = os.open(path, flags, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
