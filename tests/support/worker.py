"""The edge's two hosts behind one face: `sayonce serve`, and the Worker in workerd. They share a store."""

import asyncio
import re
import secrets
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest

from loadtest.simulator.sockets import SocketSimulator
from sayonce_edge.auth.access import Access
from sayonce_edge.dialects.native import speech_from
from sayonce_edge.http.fields import Fields
from sayonce_edge.model.records import Record
from sayonce_edge.pipeline.lookup import KeyedRequest
from sayonce_edge.state.published import filter_name, packed_filter, rendition_address
from tests.support import gateway
from tests.support.gateway import SECRET, SHARED, VOICE, Clock, bearer, status
from workerd.runtime import running
from workerd.stack import stack
from workerd.tools import environment

CONTRACT = [pytest.mark.asyncio(loop_scope="session"), pytest.mark.xdist_group("hosts")]
PROVIDER_KEY = "provider-key-that-stays-at-the-origin"
_GUESTS = {
    "vectors": Path(__file__).with_name("vectors.py"),
    "strangers": Path(__file__).with_name("strangers.py"),
    "probe": Path(__file__).parents[1] / "edge" / "remote" / "probe.py",
}


class Tap:
    """A relay in front of a server. It notes each request's head, and can fail in the server's place."""

    def __init__(self, target):
        self.home = self.target = target
        """With no target, connections are reset."""
        self.heads = []
        self.clients = set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._relay, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.switch(None)

    def switch(self, target):
        """Cuts every open connection, too."""
        self.target = target
        for client in self.clients:
            client.transport.abort()
        self.clients.clear()

    def paths(self, part=""):
        return [path for head in self.heads if part in (path := head.split()[1])]

    async def _relay(self, reader, writer):
        if self.target is None:
            return writer.transport.abort()
        self.clients.add(writer)
        address = urlsplit(self.target)
        far_reader, far_writer = await asyncio.open_connection(address.hostname, address.port)
        await asyncio.gather(self._copy(reader, far_writer), self._copy(far_reader, writer))
        return self.clients.discard(writer)

    async def _copy(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(65536):
                if re.match(rb"[A-Z]+ \S+ HTTP/1.1\r\n", data):
                    self.heads.append(data.partition(b"\r\n\r\n")[0].decode())
                writer.write(data)
                await writer.drain()
        writer.close()


class Host:
    """`begin` gives each test a tenant of its own, so it starts with every cache empty."""

    def __init__(self, deployment, url, store_tap):
        self.deployment, self.url, self.store = deployment, url, store_tap
        self.sim = deployment.sim
        self.client = httpx.AsyncClient(base_url=url, timeout=60, trust_env=False)

    async def begin(self):
        self.tenant = f"t{secrets.token_hex(4)}"
        self.sim.calls.clear()
        self.sim.connections.clear()
        self.sim.refuses_sockets = None
        self.sim.recover()
        self.store.heads.clear()

    def key(self, role="server", **claims):
        return bearer(role, claims.pop("tenant", self.tenant), **claims)

    async def speak(self, text, headers=None, **body):
        body = {"text": text, "voice": "asha", "format": "pcm_24000", **body}
        return await self.client.post(
            "/v1/speech", json=body, headers=self.key() if headers is None else headers
        )

    def stream(self, text):
        path = f"/v1/text-to-speech/{VOICE}/stream?output_format=pcm_24000"
        return self.client.stream("POST", path, json={"text": text}, headers=self.key() | SHARED)

    async def play(self, text, headers=None, method="GET", ending="pcm", **query):
        query = {"text": text, "voice": "asha", **query}
        headers = self.key() if headers is None else headers
        return await self.client.request(method, f"/v1/speech.{ending}", params=query, headers=headers)

    async def warm(self, text, **body):
        """Returns once the edge has it, and has seen these very bytes hit."""
        while status(response := await self.speak(text, self.key() | SHARED, **body)) != "hit edge":
            pass
        assert status(await self.speak(text, **body)) == "hit edge"
        return response.content

    async def admin(self, action, **body):
        method = "POST" if body else "GET"
        response = await self.client.request(
            method, f"/v1/admin/{action}", json=body or None, headers=self.key("admin")
        )
        assert response.status_code == 200, response.text
        return response.json()

    async def publish(self, audio_by_text, others=()):
        """Writes renditions and their filter straight to the store. Gives the filter's size."""
        origin = self.deployment.serve.origin
        state, members = origin.state.current, list(others)
        for text, audio in audio_by_text.items():
            speech = speech_from(Fields({"text": text, "voice": "asha", "format": "pcm_24000"}))
            call = KeyedRequest.of(speech, state, Access(self.tenant))
            fingerprint = state.keys(self.tenant).fingerprint(call.spoken)
            address = rendition_address(self.tenant, fingerprint, call.key, speech.format)
            await origin.store.put(address, Record({}, audio, origin.clock(), None))
            members.append(bytes.fromhex(call.key))
        packed = packed_filter(members)
        await origin.store.blobs.put(filter_name(self.tenant), packed)
        await origin.state.update(
            lambda state: state.with_tenant(self.tenant, published=secrets.token_hex(4))
        )
        await self.pass_a_minute()
        return len(packed)


class AsgiHost(Host):
    async def begin(self):
        await super().begin()
        self.deployment.clock.ahead = 0

    async def pass_a_minute(self):
        self.deployment.clock.ahead += 60
        await self.deployment.serve.origin.state.refresh()


class WorkerHost(Host):
    def __init__(self, deployment, worker, store_tap, origin_tap, variables):
        super().__init__(deployment, worker.url, store_tap)
        self.log, self.origin, self._variables = worker.log, origin_tap, variables

    async def begin(self):
        for tap in (self.origin, self.store):
            tap.switch(tap.home)
        await self.probe(variables=self._variables, ahead=0, new_isolate=True)
        self._ahead = 0
        self.origin.heads.clear()
        await super().begin()

    async def pass_a_minute(self):
        """At most four a test: the origin's clock stays behind, and it checks signatures' times."""
        self._ahead += 60
        await self.probe(ahead=self._ahead)

    async def probe(self, **orders):
        response = await self.client.post("/_/probe", json=orders)
        assert response.status_code == 200, response.text
        return response.json()


class Deployment:
    def __init__(self, sim, behind, sections):
        self.sim, self.behind, self.clock = sim, behind, Clock()
        store = {"url": behind.variables["SAYONCE_STORE_URL"]}
        self.settings = sections | {"server": {"listen": "127.0.0.1:0", "auth": "keys"}, "store": store}


@asynccontextmanager
async def entered(manager, variables):
    """Enters with these environment variables, which are read at start-up and would confuse other tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        async with manager as entry:
            patch.undo()
            yield entry


@asynccontextmanager
async def deployed():
    environment()
    async with SocketSimulator(api_key=PROVIDER_KEY) as sim:
        sections = {
            "engines": {"eleven": {"kind": "elevenlabs", "base_url": sim.url, "api_key_env": "PROVIDER_KEY"}},
            "transcription": {"model": "tiny", "nice": 0},
            "voices": {
                "asha": {"engine": "eleven", "voice": VOICE},
                "mira": {"engine": "eleven", "voice": "voice2", "language": "mr", "gate": "refuse"},
                "watched": {"engine": "eleven", "voice": "voice3", "mode": "observe"},
            },
        }
        provider = {"PROVIDER_KEY": PROVIDER_KEY}
        async with (
            entered(stack(SECRET, sections), provider) as behind,
            Tap(behind.variables["SAYONCE_ORIGIN_URL"]) as origin,
            Tap(behind.variables["AWS_ENDPOINT_URL"]) as workers_store,
            Tap(behind.variables["AWS_ENDPOINT_URL"]) as serves_store,
        ):
            deployment = Deployment(sim, behind, sections)
            deployment.variables = behind.variables | provider
            tapped = {"SAYONCE_ORIGIN_URL": origin.url, "AWS_ENDPOINT_URL": workers_store.url}
            variables = behind.variables | tapped | {"SAYONCE_REPORT_SECONDS": "0"}
            serve = gateway.running(deployment.settings, deployment.clock)
            async with (
                entered(
                    serve, deployment.variables | {"AWS_ENDPOINT_URL_S3": serves_store.url}
                ) as deployment.serve,
                running(behind.bundle, variables, guests=_GUESTS) as worker,
            ):
                deployment.asgi = AsgiHost(deployment, deployment.serve.url, serves_store)
                deployment.worker = WorkerHost(deployment, worker, workers_store, origin, variables)
                async with deployment.asgi.client, deployment.worker.client:
                    yield deployment
