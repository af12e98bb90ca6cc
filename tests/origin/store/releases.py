"""Stores that releases wrote, and a gateway on one."""

import hashlib
import json
import tarfile
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from sayonce.engines.registry import build_engine
from sayonce.fills import engine_queue
from tests.support.gateway import running

ARCHIVES = Path(__file__).parent / "released"


@asynccontextmanager
async def gateway_on(store, sim, manifest):
    """With the manifest's config and secret, and the clock stopped at its time."""

    def simulated(settings):
        # An engine's URL is part of every key, so the config cannot name the simulator's changing port.
        return build_engine(settings.model_copy(update={"base_url": sim.url}))

    settings = manifest["config"] | {"store": {"url": str(store)}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SAYONCE_SECRET", manifest["secret"])
        patch.setattr(engine_queue, "build_engine", simulated)
        async with running(settings, lambda: manifest["now"]) as gateway:
            yield gateway


@asynccontextmanager
async def opened(archive_name, sim, folder):
    """Today's gateway, on a copy of a release's store."""
    with tarfile.open(ARCHIVES / archive_name) as archive:
        files = {member.name: archive.extractfile(member).read() for member in archive}
    manifest = json.loads(files.pop("manifest.json"))
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    keys = {name: {"Authorization": f"Bearer {key}"} for name, key in manifest["keys"].items()}

    async with gateway_on(folder / "store", sim, manifest) as gateway:

        def ask(name, key=None, **changes):
            sent = manifest["requests"][name]
            headers = sent["headers"] | keys[key or sent["key"]]
            body = sent["json"] and sent["json"] | changes
            return gateway.client.request(sent["method"], sent["url"], headers=headers, json=body)

        yield SimpleNamespace(gateway=gateway, manifest=manifest, files=files, keys=keys, ask=ask)


def sha256(data):
    return hashlib.sha256(data).hexdigest()
