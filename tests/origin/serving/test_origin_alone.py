"""`sayonce origin`, behind an edge in another process."""

import json
import time
from dataclasses import replace

import httpx
import pytest

from devtools.processes import serving, write_config
from loadtest.simulator import audio_for
from sayonce_edge.auth.access import Access
from sayonce_edge.http.messages import Request, Response
from sayonce_edge.model.memory_budget import MemoryBudget
from sayonce_edge.pipeline.origin_protocol import SPEECH_PATH, EdgeSignatures
from sayonce_edge.pipeline.ports import Ports
from sayonce_edge.routes.router import Edge
from sayonce_edge.state.edge_state import STATE_NAME, EdgeState, unseal
from tests.support.gateway import SECRET, VOICE, settings_for

BODY = json.dumps({"text": "Hello there.", "voice": "asha", "format": "pcm_24000"}).encode()
SPEAK = Request("POST", "/v1/speech", headers={"sayonce-store": "shared"}, body=BODY)


class Cache(dict):
    async def get(self, address):
        return super().get(address)

    async def put(self, address, rendition, ttl):
        self[address] = rendition


@pytest.fixture
async def origin(sim, store, tmp_path):
    write_config(tmp_path / "sayonce.toml", settings_for(sim.url, store, voices={"asha": {"voice": VOICE}}))
    async with (
        serving("origin", cwd=tmp_path, env={"SAYONCE_SECRET": SECRET}) as server,
        httpx.AsyncClient(base_url=server.url) as client,
    ):

        async def send(request):
            reply = await client.request(
                request.method, request.path, headers=request.headers, content=request.body
            )
            return Response(reply.status_code, {}, reply.content)

        yield send


def edge_with(state, origin, cache):
    async def current():
        return state

    return Edge(
        Ports(
            cache, origin, current, stored=None, allow=None, count=lambda *_: None, memory=MemoryBudget(2**26)
        ),
        lambda *_: Access(),
        SECRET,
    )


async def test_an_edge_caches_only_while_it_agrees_with_the_origin(origin, store):
    state = EdgeState.from_json(unseal((store / STATE_NAME).read_bytes()))
    asha = state.voices.profiles["asha"]
    old_profiles = {"asha": replace(asha, params=replace(asha.params, voice="old"))}
    old_voice = replace(state, voices=replace(state.voices, profiles=old_profiles))
    for believed, kept in ((old_voice, 0), (state.with_tenant("default", generation=1), 0), (state, 1)):
        cache = Cache()
        response = await edge_with(believed, origin, cache).handle(SPEAK)
        assert await response.read() == audio_for("Hello there.", VOICE)
        assert len(cache) == kept


async def test_the_origin_accepts_only_what_its_edge_signed(origin, sim):
    def signed(secret=SECRET, age=0):
        return EdgeSignatures(secret).signed("GET", "/v1/admin/stats", b"", Access(), time.time() - age)

    assert (await origin(signed())).status == 200
    assert (await origin(Request("GET", "/healthz"))).status == 200
    for request in (
        Request("POST", SPEECH_PATH, body=BODY),
        signed("another secret"),
        signed(age=600),
        replace(signed(), body=b"{}"),
        replace(signed(), method="POST", path=SPEECH_PATH),
    ):
        assert (await origin(request)).status == 401
    assert (await origin(SPEAK)).status == 404
    assert not sim.calls
