"""Fetching a Piper voice from Hugging Face."""

import asyncio
import hashlib
import os
import re
import secrets
from pathlib import Path

import httpx
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

from sayonce.engines.interface import EngineSetupError
from sayonce.engines.kinds.piper.files import files_of

_VOICE_NAME = re.compile(r"(?P<locale>(?P<language>[a-z]{2,3})_[A-Z]{2})-(?P<name>\w+)-(?P<quality>\w+)")
_MAX_BYTES = 2**30
_TIMEOUT = httpx.Timeout(120, connect=10)


async def download_voice(name: str, folder: Path) -> None:
    """Fetch whichever of the voice's files `folder` lacks. Each appears whole and verified, or not at all."""
    parts = _VOICE_NAME.fullmatch(name)
    if parts is None:
        raise EngineSetupError(
            f"{name!r} is not a Piper voice name, such as mr_IN-google-medium. "
            "For a voice of your own, set voices_dir."
        )
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    place = "/".join(parts.group("language", "locale", "name", "quality"))
    base_url = f"{hub}/rhasspy/piper-voices/resolve/main/{place}"
    # The small file first, so that a wrong name fails at once.
    missing = [path for path in reversed(files_of(name, folder)) if not path.is_file()]
    if not missing:
        return
    columns = (
        "{task.description}",
        BarColumn(),
        DownloadColumn(),
        TransferSpeedColumn(),
        TimeRemainingColumn(),
    )
    try:
        await asyncio.to_thread(folder.mkdir, parents=True, exist_ok=True)
        async with httpx.AsyncClient(follow_redirects=True, timeout=_TIMEOUT) as client:
            with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress:
                for path in missing:
                    await _fetch(client, f"{base_url}/{path.name}", path, progress)
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
        raise EngineSetupError(
            f"Cannot download the Piper voice {name} from {hub}: {str(error) or type(error).__name__}. "
            f"Check its name, or put {name}.onnx and {name}.onnx.json in {folder}."
        ) from error


async def _fetch(client: httpx.AsyncClient, url: str, path: Path, progress: Progress) -> None:
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        async with client.stream("GET", url, headers={"Accept-Encoding": "identity"}) as response:
            if response.status_code != httpx.codes.OK:
                raise ValueError(f"it answered {response.status_code}")
            task = progress.add_task(path.name, total=int(response.headers.get("content-length", 0)) or None)
            with partial.open("xb") as file:
                async for data in response.aiter_bytes():
                    file.write(data)
                    progress.advance(task, len(data))
                    if file.tell() > _MAX_BYTES:
                        raise ValueError("the file is too large to be a voice")
                file.flush()
                await asyncio.to_thread(os.fsync, file.fileno())
        # The hub's own answer names the content. The ETag of the CDN that it redirects to does not.
        headers = [*response.history, response][0].headers
        etag = headers.get("x-linked-etag") or headers.get("etag", "")
        if not await asyncio.to_thread(_matches, partial, etag.removeprefix("W/").strip('"')):
            raise ValueError("the file does not match its checksum")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _matches(path: Path, etag: str) -> bool:
    """The hub's ETag is a large file's SHA-256, or a small one's Git object id. A mirror may give neither."""
    if re.fullmatch(r"[0-9a-f]{64}", etag):
        digest = hashlib.sha256()
    elif re.fullmatch(r"[0-9a-f]{40}", etag):
        digest = hashlib.sha1(b"blob %d\0" % path.stat().st_size, usedforsecurity=False)
    else:
        return True
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest() == etag
