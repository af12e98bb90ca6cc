"""Rows that 0.1.0 published play as they did, although their text is now cut or cleaned differently."""

import json

import pytest

from sayonce.publishing.export import Export
from tests.origin.store.releases import opened, sha256
from tests.support.catalogue import client_of, said, survey, warm
from tests.support.sockets import streamed

SOCKET = {"path": "/v1/text-to-speech/asha/stream-input", "output_format": "pcm_8000"}


@pytest.fixture
async def old(sim, tmp_path):
    async with opened("0.1.0-text.tar.gz", sim, tmp_path) as old:
        old.catalogue = old.manifest["prompts"] | old.manifest["templates"]
        old.warming = {"voice": "asha", "headers": old.keys["admin"], "formats": ["pcm_8000"]}
        yield old


async def assert_all_plays_unchanged(old):
    for name, request in old.manifest["requests"].items():
        reply = await old.ask(name)
        assert (reply.status_code, sha256(reply.content)) == (200, request["sha256"]), name


async def test_every_row_plays_byte_for_byte(old, sim):
    await assert_all_plays_unchanged(old)
    # By now the edge has cached both this row and its plain twin.
    assert (
        sha256((await old.ask("bold, public")).content) == old.manifest["requests"]["bold, public"]["sha256"]
    )
    assert sim.requests == 0


async def test_plain_text_never_gets_a_row_that_speaks_its_markdown(old, sim):
    for audio_format in ("pcm_8000", "wav_8000"):
        row = await old.ask("emoji, server", format=audio_format)
        assert (await old.ask("emoji, server", text="Bye!", format=audio_format)).content != row.content
    assert said(sim) == ["Bye!"]
    assert (await old.ask("emoji, public", text="Bye!")).status_code == 404


async def test_warming_again_pays_nothing_and_prunes_nothing(old, sim):
    found = await survey(old.gateway, old.catalogue, **old.warming)
    assert (found.published, found.characters) == (len(old.catalogue), 0)
    assert await warm(old.gateway, old.catalogue, prune=True, **old.warming | {"formats": ["ulaw_8000"]})
    assert (await old.ask("bold, public", format="ulaw_8000")).status_code == 200
    await assert_all_plays_unchanged(old)
    assert sim.requests == 0


@pytest.mark.parametrize("key", ["server", "public"])
@pytest.mark.parametrize("name", ["bold", "emoji", "joined", "minus"])
async def test_a_row_plays_on_a_socket(old, sim, key, name):
    heard = await streamed(old.gateway.url, *old.catalogue[name], headers=old.keys[key], **SOCKET)
    assert (heard.error, sim.requests) == (None, 0)
    assert heard.audio == (await old.ask(f"{name}, server")).content


@pytest.mark.parametrize("key", ["server", "public"])
@pytest.mark.parametrize("name", ["arabic", "unspaced", "link", "list", "joined later", "signs"])
async def test_a_row_of_several_lines_plays_on_a_socket(old, sim, key, name):
    heard = await streamed(old.gateway.url, old.catalogue[name], headers=old.keys[key], **SOCKET)
    assert (heard.error, sim.requests) == (None, 0)
    assert "".join(heard.text.split()) == "".join(old.catalogue[name].split())


async def test_every_row_is_exported_as_it_plays(old, tmp_path):
    admin = old.keys["admin"]

    async def fetch(body):
        return (await old.gateway.client.post("/v1/admin/published-audio", json=body, headers=admin)).content

    rows = [row async for row in client_of(old.gateway, admin).published()]
    assert await Export(tmp_path / "out", fetch).write(rows) == len(old.catalogue)
    files = {
        each["id"]: each.get("sha256")
        for each in json.loads((tmp_path / "out/manifest.json").read_text())["prompts"]
    }
    for name in old.manifest["prompts"]:
        assert files[name] == old.manifest["requests"][f"{name}, server"]["sha256"]


async def test_a_purge_of_each_text_leaves_nothing(old):
    for text in (
        *old.manifest["prompts"].values(),
        *(text for text, _ in old.manifest["templates"].values()),
    ):
        await old.gateway.admin("purge", old.keys["admin"], text=text)
    assert await old.gateway.stored("published") == []
