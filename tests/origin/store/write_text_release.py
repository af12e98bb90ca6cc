"""Writes an archive of published rows whose text later releases cut or clean differently.

Run it from a checkout of release 0.1.0 (64691da), with that checkout and its `origin` and `worker` folders on
PYTHONPATH: `python THIS_FILE ARCHIVE`. The imports below therefore name that release's modules, not today's.
"""

import asyncio
import hashlib
import json
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from loadtest.simulator import Simulator
from tests.store import write_release
from tests.store.releases import gateway_on
from tests.store.write_release import issue_keys, send, speech
from tests.support.catalogue import warm
from tests.support.gateway import SECRET

CONFIG = write_release.CONFIG | {"voices": {"asha": {"engine": "eleven", "voice": "voice1"}}}
PROMPTS = {
    "bold": "**Book** now.",
    "plain": "Book now.",
    "emoji": "Bye! 😊",
    "list": "# Menu\n- Tea\n- Milk",
    "link": "Hi. See [us](a.example) now. Go.",
    "joined": "Take 1 tab. twice a day.",
    "joined later": "Hello. Ask the med. staff.",
    "arabic": "هل تريد؟ هل لديك؟",
    "unspaced": "Let me look.Your turn.",
    "signs": "Price:\n$$\nGood.",
    "minus": "It is ‑5.",
}
TEMPLATES = {
    "dose": ("Use {n} tab. each day.", {"n": ("2",)}),
    "hello": ("**Hey** {name}, welcome 😊", {"name": ("Asha",)}),
    "ask": ("هل أنت {name}؟ شكرا لك", {"name": ("علي",)}),
}


def requests():
    for name, text in PROMPTS.items():
        yield f"{name}, public", speech("public", text=text)
        yield f"{name}, server", speech("server", text=text)
        yield f"{name}, another format", speech("server", text=text, format="wav_8000")
    for name, (text, listed) in TEMPLATES.items():
        values = {slot: each[0] for slot, each in listed.items()}
        yield f"{name}, by name", speech("server", template=name, values=values)
        yield f"{name}, by text", speech("server", text=text.format(**values))


async def write(folder):
    keys, listing = await issue_keys(folder)
    manifest = {"config": CONFIG, "secret": SECRET, "now": int(time.time()), "keys": keys, "listing": listing}
    manifest |= {"prompts": PROMPTS, "templates": TEMPLATES, "requests": dict(requests())}
    async with Simulator() as sim, gateway_on(folder / "store", sim, manifest) as gateway:
        admin = {"Authorization": f"Bearer {keys['admin']}"}
        assert await warm(gateway, PROMPTS | TEMPLATES, voice="asha", headers=admin, formats=["pcm_8000"])
        paid = sim.requests
        for request in manifest["requests"].values():
            request["sha256"] = hashlib.sha256((await send(gateway, keys, request)).content).hexdigest()
        assert sim.requests == paid
    (folder / "manifest.json").write_text(json.dumps(manifest, ensure_ascii=False), encoding="utf-8")


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        asyncio.run(write(folder))
        with tarfile.open(sys.argv[1], "x:gz") as archive:
            for each in (folder / "manifest.json", *sorted(folder.glob("store/v1/**/*"))):
                if each.is_file():
                    archive.add(each, each.relative_to(folder))


if __name__ == "__main__":
    main()
