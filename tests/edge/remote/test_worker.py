"""What only the Worker can suffer: an origin and a store at a distance, and settings that change under it."""

import asyncio
import json
import socket
import struct
from contextlib import asynccontextmanager, suppress

import httpx
import pytest

from devtools.processes import sayonce
from devtools.programs import ToolError
from loadtest.simulator import audio_for
from sayonce.config.loading import parse
from sayonce.origin import Origin, Purpose
from sayonce.serving.app import create_app
from sayonce.serving.server.listener import listening
from sayonce_edge.auth.access import Access, AccessKeys, KeyRole
from sayonce_edge.model.outcome import Outcome, Result, Source
from sayonce_edge.pipeline.origin_protocol import LINKS_PATH, SPEECH_PATH, frame
from sayonce_edge.remote.counts import COUNTS_PATH
from sayonce_edge.remote.gateway import CALLS_A_MINUTE
from tests.support.gateway import SECRET, SHARED, VOICE, key_for, merged, status, until
from tests.support.paths import DATA
from tests.support.worker import CONTRACT, entered
from workerd import tools
from workerd.runtime import check_free

pytestmark = CONTRACT
TEXT = "All of our agents are helping other callers just now."
AUDIO = audio_for(TEXT, VOICE)
VECTORS = json.loads((DATA / "key_vectors.json").read_text(encoding="utf-8"))


async def test_the_golden_vectors_hold_on_pyodide(worker):
    assert await worker.probe(vectors=VECTORS) == {"platform": "emscripten", "mismatches": []}


async def test_the_bundle_holds_the_edge_its_lexicon_and_the_sdk_alone(deployment):
    bundle = deployment.behind.bundle
    assert {path.name for path in bundle.iterdir()} == {"entry.py", "sayonce_edge", "python_modules"}
    data = {path.name for path in (bundle / "sayonce_edge/data").iterdir()}
    assert data >= {"words.bin", "trigrams.bin", "NOTICE.txt"}
    vendored = [path.name for path in (bundle / "python_modules").glob("*.dist-info")]
    assert [name.split("-")[0] for name in vendored] == ["workers_runtime_sdk"]
    assert sum(path.stat().st_size for path in bundle.rglob("*") if path.is_file()) < 2 * 2**20


async def test_a_deploy_stops_at_settings_that_cannot_work(tmp_path, monkeypatch):
    (tmp_path / "wrangler.toml").write_text('[vars]\nSAYONCE_STORE_URL = "s3://speech"')
    monkeypatch.setattr(tools, "ROOT", tmp_path)
    monkeypatch.setattr(tools, "wrangler", lambda *_: pytest.fail("It went on to deploy."))
    with pytest.raises(ToolError, match=r"AWS_REGION must .* SAYONCE_ORIGIN_URL must"):
        tools.deploy()


async def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(ToolError, match=f"Port {port} is taken"):
            check_free(port)


async def test_a_warm_request_makes_no_origin_call(worker):
    await worker.warm(TEXT)
    worker.origin.heads.clear()
    for _ in range(2):
        assert [status(await ask(TEXT)) for ask in (worker.speak, worker.play) * 5] == ["hit edge"] * 10
        await worker.pass_a_minute()
        await worker.probe(new_isolate=True)
    assert worker.origin.heads == []


@pytest.mark.parametrize("ask", ["speak", "play"])
async def test_a_miss_leaves_no_generator_for_the_collector_to_close(worker, ask):
    """The collector may run between requests, where Pyodide cannot close one and logs a traceback."""
    await worker.probe(watch_generators=True)
    response = await getattr(worker, ask)(TEXT)
    generators = await worker.probe(watch_generators=False)
    assert status(response) == "miss"
    assert generators["began"]
    assert generators["unfinished"] == []


async def test_warmed_prompts_play_with_the_origin_gone_and_the_cache_empty(worker, tmp_path):
    prompts = [f"This is the prompt for {word}." for word in ("sales", "loans", "cards", "claims")]
    (tmp_path / "prompts.txt").write_text("\n".join(prompts))
    options = ("--url", worker.url, "--voice", "asha", "--format", "pcm_24000")
    env = {"SAYONCE_KEY": key_for("admin", worker.tenant)}
    warmed = await sayonce("warm", "prompts.txt", *options, cwd=tmp_path, env=env)
    assert warmed.code == 0, warmed.err
    await worker.pass_a_minute()
    worker.origin.switch(None)
    for role, text in zip(("public", "server") * 2, prompts, strict=True):
        response = await worker.speak(text, worker.key(role))
        assert (status(response), response.content) == ("hit published", audio_for(text, VOICE))
    unknown = await worker.speak(TEXT)
    assert (unknown.status_code, unknown.headers["retry-after"]) == (503, "5")
    assert [(await worker.client.get(path)).status_code for path in ("/healthz", "/readyz")] == [200, 503]


async def test_a_stream_cut_on_the_way_from_the_origin_is_an_error_and_is_not_cached(worker):
    hold = worker.sim.hold(TEXT, after_chunks=4)
    async with worker.stream(TEXT) as response:
        chunks = response.aiter_bytes()
        assert await anext(chunks)
        worker.origin.switch(worker.origin.home)
        with pytest.raises(httpx.TransportError):
            _ = [chunk async for chunk in chunks]
    hold.release()
    again = await worker.speak(TEXT)
    assert (again.content, len(worker.origin.paths(SPEECH_PATH))) == (AUDIO, 2)


def reset(writer):
    """workerd takes a plain close for a half-close until its next write fails."""
    writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    writer.transport.abort()


async def until_unfinished(worker, requests):
    async with asyncio.timeout(20):
        while await worker.probe(unfinished=True) != requests:
            await asyncio.sleep(0.01)


@pytest.mark.parametrize("chunks_heard", [0, 4])
async def test_a_caller_who_leaves_closes_the_call_to_the_origin(worker, chunks_heard):
    before, logged = await worker.probe(unfinished=True), list(worker.log)
    hold = worker.sim.hold(TEXT, after_chunks=chunks_heard)
    reader, writer = await asyncio.open_connection("127.0.0.1", httpx.URL(worker.url).port)
    body, key = json.dumps({"text": TEXT, "format": "pcm_24000"}), worker.key()["Authorization"]
    head = f"POST /v1/speech HTTP/1.1\r\nHost: a\r\nAuthorization: {key}\r\nContent-Length: {len(body)}"
    writer.write(f"{head}\r\n\r\n{body}".encode())
    await hold.reached()
    if chunks_heard:
        await reader.readuntil(b"\r\n\r\n")
    assert worker.origin.clients
    reset(writer)
    try:
        async with asyncio.timeout(20):
            await until(lambda: not worker.origin.clients)
        await until_unfinished(worker, before)
    finally:
        hold.release()
    assert (await worker.speak(TEXT)).content == AUDIO
    assert list(worker.log) == logged


@pytest.mark.parametrize("has_key", [True, False])
@pytest.mark.parametrize(
    "rest", ["Content-Length: 9\r\n\r\n{", "Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n"]
)
async def test_a_caller_who_leaves_halfway_through_its_body_leaves_nothing_behind(worker, has_key, rest):
    before = await worker.probe(unfinished=True)
    _, writer = await asyncio.open_connection("127.0.0.1", httpx.URL(worker.url).port)
    key = worker.key()["Authorization"] if has_key else "none"
    writer.write(f"POST /v1/speech HTTP/1.1\r\nHost: a\r\nAuthorization: {key}\r\n{rest}".encode())
    await until_unfinished(worker, before + 1)
    reset(writer)
    await until_unfinished(worker, before)


async def test_after_a_plain_close_the_call_to_the_origin_ends_once_a_write_fails(worker):
    async def endless(_reader, writer):
        with suppress(OSError):
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n" + frame(Outcome(Result.MISS, Source.ENGINE, 1, 0)))
            while True:
                writer.write(frame(bytes(100)))
                await writer.drain()
                await asyncio.sleep(0.01)
        writer.close()
        was_closed.set()

    was_closed = asyncio.Event()
    async with await asyncio.start_server(endless, "127.0.0.1", 0) as origin:
        worker.origin.switch(f"http://127.0.0.1:{origin.sockets[0].getsockname()[1]}")
        async with worker.stream(TEXT) as response:
            assert await anext(response.aiter_bytes())
        async with asyncio.timeout(20):
            await was_closed.wait()


async def test_the_keyless_routes_reach_the_origin_only_so_often(worker):
    replies = [await worker.client.get("/readyz") for _ in range(CALLS_A_MINUTE)]
    while len(worker.origin.heads) == len(replies) < 1000:
        replies += await asyncio.gather(*(worker.client.get("/readyz") for _ in range(10)))
    assert len(worker.origin.heads) < len(replies)
    assert {reply.status_code for reply in replies} == {200}


async def test_nothing_of_the_callers_reaches_the_origins_path_or_headers(worker):
    await worker.speak(TEXT)
    headers = worker.key() | {"X-Injected": "1", "Sayonce-Edge": "a.b", "Cookie": "a=b"}
    await worker.play("Hello /../healthz?\r\nX-Injected: 1", headers, model="../a")
    plain, steered = ([line.split(":")[0] for line in head.splitlines()] for head in worker.origin.heads)
    assert plain == steered
    assert plain[0] == f"POST {SPEECH_PATH} HTTP/1.1"
    for path in (COUNTS_PATH, SPEECH_PATH, "/v1/admin/..%2F..%2Forigin%2Fcounts"):
        assert (await worker.client.post(path, json=[], headers=worker.key("admin"))).status_code == 404
    assert len(worker.origin.heads) == 2


async def test_the_origin_takes_no_access_key_in_place_of_the_edges_signature(worker):
    for path in (SPEECH_PATH, LINKS_PATH, COUNTS_PATH, "/v1/admin/purge"):
        response = await worker.client.post(worker.origin.home + path, json={}, headers=worker.key("admin"))
        assert response.status_code == 401


async def test_a_stale_edge_never_caches_a_new_voice_under_the_old_key(worker, deployment):
    config = parse(merged(deployment.settings, {"voices": {"asha": {"voice": "new-voice"}}}))

    @asynccontextmanager
    async def unannounced():
        """An origin that has the new voice, and has not published it."""
        async with (
            Origin(config).running(Purpose.SPEAK) as newer,
            listening(create_app(newer, SECRET), config.server) as url,
        ):
            yield url

    async with entered(unannounced(), deployment.variables) as url:
        worker.origin.switch(url)
        for _ in range(3):
            response = await worker.speak(TEXT, worker.key() | SHARED)
            assert response.content == audio_for(TEXT, "new-voice")
            assert response.headers["cache-control"] == "no-store"
        worker.origin.switch(worker.origin.home)
    assert (await worker.speak(TEXT)).content == AUDIO


async def test_with_the_store_gone_the_last_state_serves_and_a_new_isolate_says_503(worker):
    await worker.warm(TEXT)
    worker.store.switch(None)
    await worker.pass_a_minute()
    assert status(await worker.speak(TEXT)) == "hit edge"
    await worker.probe(new_isolate=True)
    refused = await worker.speak(TEXT)
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "5")
    worker.store.switch(worker.store.home)
    await worker.pass_a_minute()
    assert status(await worker.speak(TEXT)) == "hit edge"


async def test_a_store_that_hangs_is_given_up_on(worker):
    await worker.warm(TEXT)
    held = []
    async with await asyncio.start_server(lambda _, writer: held.append(writer), "127.0.0.1", 0) as silent:
        worker.store.switch(f"http://127.0.0.1:{silent.sockets[0].getsockname()[1]}")
        await worker.pass_a_minute()
        replies = await asyncio.gather(*(worker.speak(TEXT) for _ in range(10)))
        for writer in held:
            writer.close()
    assert {status(reply) for reply in replies} == {"hit edge"}
    assert len(held) == 1


async def test_a_crowd_at_a_new_isolate_reads_the_state_once(worker):
    replies = await asyncio.gather(*(worker.speak(TEXT, worker.key("public")) for _ in range(30)))
    assert {reply.status_code for reply in replies} == {404}
    assert len(worker.store.paths()) == 1


async def test_a_rate_holds_across_isolates(worker):
    key, statuses = worker.key("public", rate=15), []
    for _ in range(5):
        await worker.probe(new_isolate=True)
        statuses += [(await worker.speak(TEXT, key)).status_code for _ in range(10)]
    # The rung is 20 a minute, and a new minute may begin on the way.
    assert 20 <= statuses.count(404) <= 40
    assert set(statuses) == {404, 429}


async def test_a_new_secret_ends_the_old_keys_and_keeps_the_cache(worker):
    await worker.warm(TEXT)
    secret = "the secret after rotation"
    await worker.probe(variables={"SAYONCE_SECRET": secret})
    assert (await worker.speak(TEXT)).status_code == 401
    key = AccessKeys(secret).issue(Access(worker.tenant, KeyRole.SERVER, "new"))
    assert status(await worker.speak(TEXT, {"xi-api-key": key})) == "hit edge"
    miss = await worker.speak("The origin still has the old one.", {"xi-api-key": key})
    assert (miss.status_code, "secrets" in miss.text) == (503, True)


async def test_hits_are_reported_when_that_is_asked_for(worker):
    await worker.warm(TEXT)
    await worker.probe(variables={"SAYONCE_REPORT_SECONDS": "59"})
    before = await worker.admin("stats")
    while not (sentences := (await worker.admin("learned"))["sentences"]):
        pass
    counted = sentences[0]["plays"]
    for _ in range(5):
        await worker.speak(TEXT)
    await worker.pass_a_minute()
    await worker.speak(TEXT)
    while (after := await worker.admin("stats"))["hits"].get("edge", 0) < 6:
        pass
    assert after["characters"]["cached"] - before["characters"]["cached"] == 6 * len(TEXT)
    assert len(worker.origin.paths(COUNTS_PATH)) == 2
    while (await worker.admin("learned"))["sentences"][0]["plays"] != counted + 6:
        pass


async def test_an_isolates_last_hits_reach_the_record_of_usage_by_themselves(worker):
    await worker.warm(TEXT)
    await worker.probe(variables={"SAYONCE_REPORT_SECONDS": "1"})
    for _ in range(3):
        await worker.speak(TEXT, worker.key(id="phone"))
    while not any((key["key"], key["hits"]) == ("phone", 3) for key in (await worker.admin("usage"))["keys"]):
        await asyncio.sleep(0.1)
    rows = (await worker.admin("usage", rows=True))["rows"]
    phone = [(row["voice"], row["engine"], row["characters"]) for row in rows if row["key"] == "phone"]
    assert phone == [("asha", "eleven", 3 * len(TEXT))]


async def test_wrong_settings_are_named_and_never_shown(worker):
    await worker.probe(variables={"SAYONCE_SECRET": "hunter2", "SAYONCE_STORE_URL": ""})
    response = await worker.speak(TEXT)
    assert response.status_code == 500
    assert all(name in response.text for name in ("SAYONCE_SECRET must", "SAYONCE_STORE_URL must"))
    assert "hunter2" not in response.text + "".join(worker.log)


async def test_wrong_credentials_are_in_the_log(worker):
    await worker.probe(variables={"AWS_SECRET_ACCESS_KEY": "mistaken"})
    assert (await worker.speak(TEXT)).status_code == 503
    await until(lambda: "SignatureDoesNotMatch" in "".join(worker.log))
