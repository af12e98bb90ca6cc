"""Telling a page that a command wrote, and may write again, from one that is the user's."""

import hashlib
from pathlib import Path

_STAMP = b"<!-- sayonce sha256 "


def stamped(page: bytes) -> bytes:
    """The page, then its checksum. Any edit makes it the user's."""
    return b"%b%b%b -->\n" % (page, _STAMP, hashlib.sha256(page).hexdigest().encode())


def is_stamped(page: bytes) -> bool:
    return page == stamped(page.rpartition(_STAMP)[0])


def own_page(path: Path, title: str) -> bytes | None:
    """The file's bytes, if it is such a page. Those of release 0.1.0 have only their title to tell by."""
    if path.is_symlink() or not path.is_file():
        return None
    page = path.read_bytes()
    is_whole = is_stamped(page) if _STAMP in page else page.rstrip().endswith(b"</html>")
    return page if is_whole and f"<title>{title}</title>".encode() in page else None
