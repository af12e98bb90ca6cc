"""What a release stored opens, whole, in every later one. If this fails, change the code, not an archive."""

import pytest

from sayonce.state.issued_keys import IssuedKeys
from tests.origin.store.releases import ARCHIVES, opened, sha256
from tests.support.catalogue import client_of, said, survey
from tests.support.narration import narrated, poster, script_of

RELEASED = {
    "0.1.0.tar.gz": "19d7491898c6349f91ea030620d9e6a38377b347a27c8231f1a47afd69a584c5",
    "0.2.0.tar.gz": "c654da708147d9974a85bcf03359d5244f0b5580500d04027b11fde322685c4c",
}
SINCE_0_2 = [name for name in RELEASED if name != "0.1.0.tar.gz"]
OF_TEXT = {"0.1.0-text.tar.gz": "337cf807d1b1f10ac0c36f7ed2150d26c3553aa20021d0b3a529dde96a2c5ee1"}


def test_no_archive_was_rewritten_or_removed():
    assert {path.name: sha256(path.read_bytes()) for path in ARCHIVES.glob("*.tar.gz")} == RELEASED | OF_TEXT


@pytest.fixture(params=RELEASED)
async def old(request, sim, tmp_path):
    async with opened(request.param, sim, tmp_path) as old:
        yield old


async def test_everything_plays_byte_for_byte_and_nothing_is_taken_for_damage(old, sim, tmp_path):
    await old.gateway.origin.store.sweep()
    for name, request in old.manifest["requests"].items():
        reply = await old.ask(name)
        assert (reply.status_code, sha256(reply.content)) == (200, request["sha256"]), name
    assert sim.requests == 0
    await old.gateway.settle()
    assert [name for name in old.files if not (tmp_path / name).exists()] == []
    assert list(tmp_path.rglob("*.damaged")) == []


async def test_its_history_of_usage_is_whole(old):
    rows = (await old.gateway.admin("usage", old.keys["admin"], days=400, rows=True))["rows"]
    recorded = old.manifest.get("usage", [])
    assert [{name: row[name] for name in was} for row, was in zip(rows, recorded, strict=True)] == recorded


@pytest.mark.parametrize("old", SINCE_0_2, indirect=True)
async def test_a_narration_is_not_paid_for_again(old, sim):
    post = poster(old.gateway, headers=old.keys["admin"])
    book = await narrated(post, script_of(*old.manifest["narrated"]), voice="asha")
    assert [line.timings.text for line in book.lines] == old.manifest["narrated"]
    assert sim.requests == 0


@pytest.mark.parametrize("old", SINCE_0_2, indirect=True)
async def test_new_values_are_composed_from_its_words(old, sim):
    reply = await old.ask("template by name", template="code", values={"otp": "90817"})
    assert (reply.status_code, sim.requests) == (200, 0)


async def test_keys_keep_their_standing(old):
    assert (await old.ask("published rendition", "revoked")).status_code == 401
    assert (await old.ask("learned clip", "public")).status_code == 404
    listed = [line.split("\t") for line in old.manifest["listing"].splitlines()]
    issued = await IssuedKeys(old.gateway.origin.store.blobs).all()
    assert [(key.access.id, key.access.role, key.revoked) for key in issued] == [
        (row[0], row[2], "revoked" in row) for row in listed
    ]


async def test_the_catalogue_is_not_paid_for_again(old, sim):
    admin = old.keys["admin"]
    rows = [row async for row in client_of(old.gateway, admin).published()]
    assert {"hello", "day"} <= {row["id"] for row in rows}
    assert all(row["current"] for row in rows)
    catalogue = {row["id"]: (row["text"], row["values"]) for row in rows}
    found = await survey(old.gateway, catalogue, voice="asha", headers=admin, formats=["pcm_8000"])
    assert (found.published, found.characters) == (len(rows), 0)
    assert (await old.ask("template by name", values={"day": "सुट्टी"})).status_code == 200
    assert said(sim) == ["सुट्टी"]


async def test_it_can_still_be_erased(old):
    admin = old.keys["admin"]
    assert (await old.gateway.admin("forget", admin, subject="meera"))["removed"]["private"] == 1
    text = old.manifest["requests"]["learned clip"]["json"]["text"]
    assert (await old.gateway.admin("purge", admin, text=text))["removed"]["learned"] == 1
    await old.gateway.admin("purge", admin, voice="asha")
    assert await old.gateway.is_empty()
