"""Adds an archive of the store that this release writes: `python -m tests.origin.store.write_release`.

No test imports this, and it never replaces an archive.
"""

import asyncio
import hashlib
import json
import sys
import tarfile
import tempfile
import time
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

from devtools.processes import sayonce, write_config
from loadtest.simulator import Simulator
from tests.origin.store.releases import ARCHIVES, gateway_on
from tests.support.catalogue import warm
from tests.support.gateway import SECRET, SHARED
from tests.support.narration import narrated, poster, script_of

CONFIG = {
    "server": {"listen": "127.0.0.1:0", "auth": "keys"},
    "engines": {"eleven": {"kind": "elevenlabs", "base_url": "http://127.0.0.1:9", "sample_rate": 8000}},
    "voices": {"asha": {"engine": "eleven", "voice": "voice1", "language": "mr-IN"}},
}
KEYS = {
    "admin": ["--role", "admin"],
    "server": ["--role", "server", "--budget", "1000", "--days", "30"],
    "public": ["--role", "public"],
    "revoked": ["--role", "server"],
}
LEARNED, PRIVATE, LINKED, PROMPT = "थांबा.", "मीरा.", "ऐका.", "नमस्कार."
CATALOGUE = {"hello": PROMPT, "day": ("आज {day} आहे.", {"day": ("सण",)}), "code": "कोड {otp:digits} आहे."}
NARRATED = ["भरती आली.", "होड्या डोलल्या."]
SUBJECT = {"Sayonce-Store": "private", "Sayonce-Subject": "meera"}


def speech(key, headers=None, **body):
    body = {"voice": "asha", "format": "pcm_8000", **body}
    return {"key": key, "method": "POST", "url": "/v1/speech", "headers": headers or {}, "json": body}


async def send(gateway, keys, request):
    headers = request["headers"] | {"Authorization": f"Bearer {keys[request['key']]}"}
    reply = await gateway.client.request(
        request["method"], request["url"], headers=headers, json=request["json"]
    )
    assert reply.status_code == 200, reply.text
    return reply


async def issue_keys(folder):
    async def keys(*arguments):
        finished = await sayonce("keys", *arguments, cwd=folder, env={"SAYONCE_SECRET": SECRET})
        assert finished.code == 0, finished.err
        return finished.out.strip()

    write_config(folder / "sayonce.toml", CONFIG | {"store": {"url": "store"}})
    issued = {name: await keys("create", *options) for name, options in KEYS.items()}
    await keys("revoke", (await keys("list")).splitlines()[-1].split()[0])
    return issued, await keys("list")


async def fill(gateway, keys):
    """Gives the requests that the store can now answer."""
    admin = {"Authorization": f"Bearer {keys['admin']}"}
    await gateway.admin("purge", admin, text="This moves the generation.")
    assert await warm(gateway, CATALOGUE, voice="asha", headers=admin, formats=["pcm_8000"])
    await narrated(poster(gateway, headers=admin), script_of(*NARRATED), voice="asha")
    await send(gateway, keys, speech("server", SHARED, text=LEARNED))
    await send(gateway, keys, speech("server", SUBJECT, text=PRIVATE))
    link = await send(gateway, keys, speech("server", text=LINKED) | {"url": "/v1/links"})
    address = urlsplit(link.json()["url"])._replace(scheme="", netloc="").geturl()
    return {
        "learned clip": speech("server", text=LEARNED),
        "private clip": speech("server", SUBJECT, text=PRIVATE),
        "link": speech("server") | {"method": "GET", "url": address, "json": None},
        "published rendition": speech("public", text=PROMPT),
        "published clip": speech("server", text=PROMPT, format="wav_8000"),
        "template by name": speech("server", template="day", values={"day": "सण"}),
        "template by text": speech("server", text="आज सण आहे."),
    }


async def write(folder):
    keys, listing = await issue_keys(folder)
    manifest = {"config": CONFIG, "secret": SECRET, "now": int(time.time()), "keys": keys, "listing": listing}
    async with Simulator() as sim, gateway_on(folder / "store", sim, manifest) as gateway:
        requests = await fill(gateway, keys)
        for request in requests.values():
            request["sha256"] = hashlib.sha256((await send(gateway, keys, request)).content).hexdigest()
        await gateway.settle()
        usage = await gateway.admin("usage", {"Authorization": f"Bearer {keys['admin']}"}, rows=True)
    manifest |= {"requests": requests, "narrated": NARRATED, "usage": usage["rows"]}
    text = json.dumps(manifest, ensure_ascii=False, indent=1)
    (folder / "manifest.json").write_text(text, encoding="utf-8")


def main():
    path = ARCHIVES / f"{version('sayonce')}.tar.gz"
    if path.exists():
        sys.exit(f"{path.name} exists. Users hold stores like it, so it is never written again.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        asyncio.run(write(folder))
        with tarfile.open(path, "x:gz") as archive:
            for each in (folder / "manifest.json", *sorted(folder.glob("store/v1/**/*"))):
                if each.is_file():
                    archive.add(each, each.relative_to(folder))
    print(f'Add to test_releases.py: "{path.name}": "{hashlib.sha256(path.read_bytes()).hexdigest()}"')


if __name__ == "__main__":
    main()
