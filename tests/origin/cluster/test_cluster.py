"""Origins that share a real Valkey: three processes on MinIO."""

import asyncio
import re
import signal
import sys
from contextlib import AsyncExitStack, suppress
from itertools import cycle

import aiohttp
import pytest
from yarl import URL

from devtools import processes
from devtools.processes import serving, write_config
from loadtest.simulator import audio_for
from tests.origin.cluster.clustering import FOR_EVER, TEXT, holds, queued, wanted
from tests.support.gateway import SHARED, VOICE, merged, settings_for, until

pytestmark = pytest.mark.xdist_group("cluster")

PATH = f"/v1/text-to-speech/{VOICE}/stream?output_format=pcm_24000"
LIMIT = 3
# On a busy machine, a starved Valkey or MinIO would rightly be taken for a dead one, and a clip made twice.
PATIENT_SAYONCE = f"""
import runpy
from sayonce.cluster import connection
from sayonce.fills import leases
from sayonce.store import store as store_module
store_module.READ_TIMEOUT = leases.HANDOVER_SECONDS = connection.TIMEOUT_SECONDS = {FOR_EVER}
runpy.run_module("sayonce", run_name="__main__")
"""


class Cluster:
    def __init__(self, servers, client):
        self.servers, self.client = servers, client

    def stream(self, server, text=TEXT, headers=None):
        return self.client.post(server.url + PATH, json={"text": text}, headers=headers)

    async def hear(self, server, text=TEXT, headers=None):
        """Checks the audio, and gives its `Cache-Status`."""
        async with self.stream(server, text, headers) as reply:
            assert await reply.read() == audio_for(text, VOICE)
            return reply.headers["Cache-Status"]

    def everyone_hears(self, texts):
        return asyncio.gather(*map(self.hear, cycle(self.servers), texts))

    async def until_each_reports(self, line):
        for server in self.servers:
            while True:
                async with self.client.get(f"{server.url}/metrics") as reply:
                    if re.search(f"^sayonce_{line}", await reply.text(), re.MULTILINE):
                        break
                await asyncio.sleep(0.05)


@pytest.fixture
async def cluster(sim, minio, valkey, tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "COMMAND", (sys.executable, "-c", PATIENT_SAYONCE))
    sim.limit = LIMIT
    settings = settings_for(
        sim.url,
        minio.fresh_bucket(),
        cluster={"url": valkey.url},
        server={"drain_seconds": FOR_EVER},
        defaults={"first_audio_timeout": FOR_EVER},
        engines={"eleven": {"concurrency": LIMIT}},
    )
    write_config(tmp_path / "sayonce.toml", merged(settings, {"store": {"refresh_seconds": 0.25}}))
    async with AsyncExitStack() as stack:
        starting = (stack.enter_async_context(serving("serve", cwd=tmp_path)) for _ in range(3))
        servers = await asyncio.gather(*starting)
        client = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
        try:
            yield Cluster(servers, await stack.enter_async_context(client))
        finally:
            for server in servers:
                with suppress(ProcessLookupError):
                    server.process.kill()
                await server.process.wait()
    print(*(server.log for server in servers), sep="\n")
    assert not any("Traceback" in server.log or "unexpectedly" in server.log for server in servers)


@pytest.mark.timeout(FOR_EVER)
async def test_three_processes(cluster, sim, valkey, minio):
    """One test, because starting the processes costs more than any step."""
    await cluster.until_each_reports("cluster_origins 3")
    await cluster.until_each_reports("store_up 1")
    await a_crowd_causes_one_synthesis(cluster, sim, valkey)
    await the_limit_holds_across_all(cluster, sim, valkey)
    await a_purge_on_one_takes_hold_on_all(cluster)
    await losing_it_fails_no_request(cluster, sim, valkey, "cluster")
    await losing_it_fails_no_request(cluster, sim, minio, "store")
    await a_killed_filler_breaks_only_its_own_listeners(cluster, sim, valkey)
    await sigterm_lets_a_stream_finish(cluster, sim)


async def a_crowd_causes_one_synthesis(cluster, sim, valkey):
    hold = sim.hold(TEXT, after_chunks=1)
    callers = cluster.everyone_hears([TEXT] * 300)
    await until(lambda: callers.done() or wanted(valkey))
    hold.release()
    await callers
    assert len(sim.calls) == 1


async def the_limit_holds_across_all(cluster, sim, valkey):
    hold = sim.hold()
    callers = cluster.everyone_hears([f"This is text {number}." for number in range(18)])
    await until(lambda: sim.refused or (queued(valkey), sim.running) == (2 * LIMIT, LIMIT))
    assert not holds(valkey, b"text")
    hold.release()
    await callers
    assert (sim.peak, sim.refused) == (LIMIT, 0)


async def a_purge_on_one_takes_hold_on_all(cluster):
    for server in cluster.servers:
        assert "hit" in await cluster.hear(server, headers=SHARED)
    async with cluster.client.post(f"{cluster.servers[0].url}/v1/admin/purge", json={"text": TEXT}) as reply:
        assert reply.status == 200
    for server in cluster.servers:
        # Each follows within `refresh_seconds`.
        while "miss" not in await cluster.hear(server, headers={"Sayonce-Store": "none"}):
            await asyncio.sleep(0.05)


async def losing_it_fails_no_request(cluster, sim, service, name):
    def prompts(when):
        return [f"Prompt {number} {when} the {name} went." for number in range(4)] * 3

    hold = sim.hold()
    running = cluster.everyone_hears(prompts("before"))
    await hold.reached(LIMIT)
    service.stop()
    try:
        hold.release()
        await running
        await cluster.everyone_hears(prompts("after"))
        await cluster.until_each_reports(f"{name}_up 0")
    finally:
        await asyncio.to_thread(service.start)
    await cluster.until_each_reports(f"{name}_up 1")


async def a_killed_filler_breaks_only_its_own_listeners(cluster, sim, valkey):
    doomed, *others = cluster.servers
    text, earlier = "This one is cut short, and then made again.", wanted(valkey)
    hold = sim.hold(text, after_chunks=1)
    async with cluster.stream(doomed, text) as broken:
        waiting = asyncio.gather(*(cluster.hear(server, text) for server in others))
        await until(lambda: wanted(valkey) - earlier)
        doomed.process.kill()
        with pytest.raises(aiohttp.ClientPayloadError):
            await broken.read()
    hold.release()
    await waiting
    assert [call.text for call in sim.calls].count(text) == 2


async def sigterm_lets_a_stream_finish(cluster, sim):
    server, text = cluster.servers[1], "A last word, before this origin goes."
    hold = sim.hold(text, after_chunks=1)
    async with cluster.stream(server, text) as last:
        server.process.send_signal(signal.SIGTERM)
        with suppress(OSError):
            while True:
                (await asyncio.open_connection("127.0.0.1", URL(server.url).port))[1].close()
                await asyncio.sleep(0.02)
        hold.release()
        assert await last.read() == audio_for(text, VOICE)
    assert await server.process.wait() == 0
