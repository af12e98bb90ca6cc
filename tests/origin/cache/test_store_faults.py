"""The gateway over a store that restarts, rots, fills up or goes away."""

import asyncio
import errno
import os

import httpx
import pytest

from devtools.processes import serving, write_config
from loadtest.simulator import audio_for
from sayonce.config.settings import DAY
from sayonce_edge.state.edge_state import STATE_NAME, seal
from sayonce_edge.state.purge_notices import Removal
from tests.support.gateway import SHARED, VOICE, bearer, settings_for, status, until

TEXT = "Welcome to the service."


async def stored_once(start, **sections):
    async with start(**sections) as gateway:
        await gateway.speak(TEXT, headers=SHARED)
        [name] = await gateway.stored()
    return name


async def first_status(start, **sections):
    async with start(**sections) as gateway:
        response = await gateway.speak(TEXT)
    assert response.content == audio_for(TEXT, VOICE)
    return status(response)


async def test_audio_in_s3_survives_a_restart(start, minio):
    bucket = {"url": f"{minio.fresh_bucket()}/tts"}
    await stored_once(start, store=bucket)
    assert await first_status(start, store=bucket) == "hit store"


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-1000], lambda data: data[:-1] + bytes([data[-1] ^ 1])],
    ids=["emptied", "cut", "one bit"],
)
async def test_a_damaged_object_is_a_miss_and_is_replaced(start, store, damage):
    path = store / await stored_once(start)
    path.write_bytes(damage(path.read_bytes()))
    assert [await first_status(start) for _ in range(2)] == ["miss", "hit store"]


@pytest.mark.parametrize("lose", [os.remove, lambda path: path.write_bytes(path.read_bytes()[:-3])])
async def test_either_copy_of_the_salt_saves_the_cache(start, store, lose):
    await stored_once(start)
    for name in ("edge", "salt", "edge"):
        lose(store / "v1/state" / name)
        assert await first_status(start) == "hit store"


async def test_a_store_that_is_all_damaged_starts_afresh(start, store):
    await stored_once(start)
    for path in store.rglob("*"):
        if path.is_file():
            path.write_bytes(b"rot")
    assert await first_status(start) == "miss"
    async with start() as gateway:
        await gateway.speak(TEXT, headers=SHARED)
    assert await first_status(start) == "hit store"


async def test_a_store_wiped_while_serving_is_made_again(start, store):
    async with start() as gateway:
        store.rename(store.with_name("wiped"))
        await gateway.origin.state.sync()
        await gateway.speak(TEXT, headers=SHARED)
    assert await first_status(start) == "hit store"


async def test_callers_get_audio_with_the_disk_full(gateway, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert (await gateway.speak(TEXT, headers=SHARED)).content == audio_for(TEXT, VOICE)
        assert await gateway.stored() == []
    assert status(await gateway.speak(TEXT, headers=SHARED, format="ulaw_8000")) == "hit memory"
    assert len(await gateway.stored()) == 1


async def test_callers_get_audio_when_s3_goes_away(start, minio):
    async with start(store={"url": minio.fresh_bucket()}) as gateway:
        minio.stop()
        assert [status(await gateway.speak(TEXT)) for _ in range(2)] == ["miss", "hit memory"]
        minio.start()


async def test_a_gateway_that_starts_without_its_store_finds_its_audio_later(start, minio):
    bucket = {"url": minio.fresh_bucket(), "refresh_seconds": 0.05}
    name = await stored_once(start, store=bucket)
    minio.stop()
    async with start(store=bucket) as gateway:
        assert [status(await gateway.speak(TEXT, headers=SHARED)) for _ in range(2)] == ["miss", "hit edge"]
        await asyncio.to_thread(minio.start)
        await until(lambda: gateway.origin.state.is_durable)
        assert status(await gateway.speak(TEXT)) == "hit store"
        assert await gateway.stored() == [name]


async def test_no_key_is_trusted_until_revocations_can_be_read(start, tmp_path):
    (tmp_path / "file").touch()
    async with start(server={"auth": "keys"}, store={"url": str(tmp_path / "file/store")}) as gateway:
        assert (await gateway.speak(TEXT, headers=bearer())).status_code == 503
        assert (await gateway.client.get("/readyz")).status_code == 503
        assert (await gateway.client.get("/healthz")).status_code == 200


async def test_kill_9_during_writes_leaves_only_whole_clips(start, sim, store, tmp_path):
    config = write_config(tmp_path / "sayonce.toml", settings_for(sim.url, store))
    texts = [f"Prompt {number} " + "goes on and on " * 10 + "to its end." for number in range(40)]
    async with (
        serving("serve", "--config", config, cwd=tmp_path) as server,
        httpx.AsyncClient(base_url=server.url, headers=SHARED) as client,
    ):
        path = f"/v1/text-to-speech/{VOICE}?output_format=pcm_24000"
        calls = asyncio.gather(
            *(client.post(path, json={"text": text}) for text in texts), return_exceptions=True
        )
        await until(lambda: len(list(store.glob("v1/learned/*/*/[0-9a-f]*"))) >= 5)
        server.process.kill()
        await calls
        await server.process.wait()
    async with start() as gateway:
        responses = [await gateway.speak(text) for text in texts]
        assert gateway.origin.store.damaged == 0
    assert [response.content for response in responses] == [audio_for(text, VOICE) for text in texts]
    assert "hit store" in map(status, responses)


async def test_a_purge_drops_every_tier_at_once_and_leaves_nothing_stale(gateway, sim, clock):
    await gateway.speak(TEXT, headers=SHARED)
    await gateway.settle()
    await gateway.origin.purger.purge("default", Removal(everything=True))
    assert await gateway.is_empty()
    clock.ahead += 7.5 * DAY
    sim.limit = 0
    assert (await gateway.speak(TEXT)).status_code == 429


async def test_a_fill_that_was_running_during_a_purge_is_not_kept(gateway, sim):
    hold = sim.hold(after_chunks=1)
    async with gateway.stream(TEXT, headers=SHARED) as response:
        await gateway.origin.purger.purge("default", Removal(everything=True))
        hold.release()
        assert await response.aread() == audio_for(TEXT, VOICE)
    assert await gateway.is_empty()


async def test_a_write_takes_itself_back_after_another_processs_purge(start, sim):
    unaware = {"refresh_seconds": 15}
    async with start(store=unaware) as writer, start(store=unaware) as purger:
        hold = sim.hold(after_chunks=1)
        async with writer.stream(TEXT, headers=SHARED) as response:
            await purger.origin.purger.purge("default", Removal(everything=True))
            hold.release()
            await response.aread()
        assert await writer.is_empty()


async def test_nothing_is_stored_while_a_purge_is_under_way(gateway):
    async with gateway.origin.purger.purging("default"):
        await gateway.speak(TEXT, headers=SHARED)
        assert await gateway.stored() == []
    assert await gateway.stored() == []


async def test_state_from_a_later_release_is_left_alone_and_callers_get_audio(start, store):
    await stored_once(start)
    state = store / STATE_NAME
    ours, later = state.read_bytes(), seal({"another": "layout"})
    state.write_bytes(later)
    async with start(store={"refresh_seconds": 0.01}) as gateway:
        assert status(await gateway.speak(TEXT)) == "miss"
        await until(lambda: gateway.origin.state.is_failing)
        assert state.read_bytes() == later
        (store / "draft").write_bytes(ours)
        (store / "draft").replace(state)
        await until(lambda: not gateway.origin.state.is_failing)
        assert status(await gateway.speak(TEXT)) == "hit store"
