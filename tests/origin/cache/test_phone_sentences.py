"""What a phone agent's sentences leave on disk under default settings. The sentences are model-labelled."""

import asyncio
import json

from tests.support.gateway import status
from tests.support.paths import DATA

SENTENCES = [json.loads(line) for line in (DATA / "phone_sentences.jsonl").read_text("utf-8").splitlines()]
PERSONAL = {row["text"] for row in SENTENCES if row["personal"]}
ORDINARY = {row["text"] for row in SENTENCES if not row["personal"]}


async def call(gateway, caller):
    """One caller asks for every sentence, a few at a time. Gives each sentence's cache status."""
    turns = asyncio.Semaphore(8)

    async def ask(text):
        async with turns:
            headers = {"Sayonce-Session": f"caller-{caller}"}
            return text, status(await gateway.speak(text, headers=headers))

    return dict(await asyncio.gather(*map(ask, sorted(PERSONAL | ORDINARY))))


def written_under(folder):
    """The sentences that any file holds, as UTF-8 or as JSON escapes."""
    files = b"\n".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    return {
        text
        for text in PERSONAL | ORDINARY
        if text[:-1].encode() in files or json.dumps(text[:-1])[1:-1].encode() in files
    }


async def test_twelve_callers_leave_the_ordinary_sentences_on_disk_and_not_the_personal_ones(start, store):
    assert (len(PERSONAL), len(ORDINARY)) == (100, 100)
    async with start() as gateway:
        for caller in range(12):
            await call(gateway, caller)
    written = written_under(store)
    async with start() as gateway:
        statuses = await call(gateway, "after the restart")
    hits = {text for text, outcome in statuses.items() if outcome.startswith("hit")}
    leaked = {text for text in PERSONAL if text in written or statuses[text] != "miss"}
    assert len(PERSONAL - leaked) >= 95, leaked
    assert len(ORDINARY & hits) >= 95, ORDINARY - hits
    # The search of the files would prove nothing if it could not find what is stored.
    assert hits <= written


async def test_three_callers_leave_nothing_on_disk(start, store):
    async with start() as gateway:
        for caller in range(3):
            await call(gateway, caller)
        assert await gateway.stored() == []
    assert written_under(store) == set()
