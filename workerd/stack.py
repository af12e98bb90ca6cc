"""What the Worker stands in front of: `sayonce origin`, with MinIO as its store."""

import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from devtools.minio import Minio
from devtools.processes import serving, write_config
from workerd.tools import bundle


@dataclass(frozen=True, slots=True)
class Stack:
    folder: Path
    """Holds the origin's sayonce.toml."""
    bundle: Path
    variables: dict[str, str]
    """For the Worker, and for commands that work on the store."""
    origin_pid: int


@asynccontextmanager
async def stack(
    secret: str, sections: Mapping[str, Any], environment: Mapping[str, str] | None = None
) -> AsyncIterator[Stack]:
    """`sections` and `environment` are the origin's. Nothing outlives the block."""
    with tempfile.TemporaryDirectory(prefix="sayonce-") as name:
        folder = Path(name)
        bundle(folder / "bundle")
        minio = Minio(folder)
        minio.start()
        try:
            store = minio.fresh_bucket()
            variables = minio.env | {
                **(environment or {}),
                "AWS_REGION": minio.env["AWS_DEFAULT_REGION"],
                "AWS_SESSION_TOKEN": "",
                "SAYONCE_SECRET": secret,
                "SAYONCE_STORE_URL": store,
            }
            own = {"server": {"listen": "127.0.0.1:0", "auth": "keys"}, "store": {"url": store}}
            write_config(folder / "sayonce.toml", {**sections, **own})
            async with serving("origin", cwd=folder, env=variables) as origin:
                variables["SAYONCE_ORIGIN_URL"] = origin.url
                yield Stack(folder, folder / "bundle", variables, origin.process.pid)
        finally:
            minio.stop()
