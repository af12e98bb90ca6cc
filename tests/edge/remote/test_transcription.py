"""Transcription by `sayonce origin`, through the Worker."""

import json
import re

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from sayonce.listening.whisper_files import whisper_folder
from tests.support.gateway import until
from tests.support.transcription import PATH, WORDS, plain, session, silence, speech, upload, wav
from tests.support.worker import CONTRACT

pytestmark = CONTRACT


@pytest.fixture(scope="module", autouse=True)
def downloaded():
    whisper_folder("tiny")


async def test_an_upload_far_over_the_usual_limit_is_piped_through(worker):
    form = {"files": {"file": ("a.wav", wav(speech() + silence(100)))}, "data": {"stream": "true"}}
    reply = await worker.client.post(f"/session/1{PATH}", headers=worker.key(), **form)
    assert reply.headers["content-type"] == "text/event-stream"
    assert WORDS in plain(json.loads(reply.text.rpartition("data: ")[2])["text"])
    [head] = worker.origin.heads
    assert "sayonce-edge" in head.lower()
    assert "authorization" not in head.lower()


async def test_the_origins_refusals_come_back_in_openais_shape(worker):
    for audio, status in ((b"not audio", 422), (bytes(26 * 2**20), 413)):
        reply = await upload(worker.client, audio, worker.key())
        assert (reply.status_code, reply.json()["error"]["type"]) == (status, "invalid_request_error")


async def test_a_refused_key_never_reaches_the_origin(worker):
    uncaught = "".join(worker.log).count("Uncaught")  # Other tests break streams in the same Worker.
    for headers, status in (({}, 401), (worker.key("public", budget=1000), 403)):
        assert (await upload(worker.client, bytes(20 * 2**20), headers)).status_code == status
        with pytest.raises(InvalidStatus, match=str(status)):
            async with session(worker.url, headers):
                pass
    assert not worker.origin.heads
    assert "".join(worker.log).count("Uncaught") <= uncaught


async def test_the_origin_takes_no_audio_that_is_not_signed(worker):
    async with httpx.AsyncClient(base_url=worker.origin.home, trust_env=False) as direct:
        for path, status in (("/origin/transcriptions", 401), (PATH, 404)):
            reply = await direct.post(path, files={"file": ("a.wav", b"audio")}, headers=worker.key())
            assert reply.status_code == status


async def test_a_caller_who_leaves_frees_the_origin(worker):
    async def counted():
        metrics = (await worker.client.get("/metrics", headers=worker.key("admin"))).text
        return float(re.search(r"transcribed_seconds_total\S+ (\S+)", metrics)[1])

    long = {"file": ("a.wav", wav((speech(8000) + silence(2.5, 8000)) * 250, 8000))}
    async with worker.client.stream("POST", PATH, files=long, headers=worker.key()) as reply:
        assert reply.status_code == 200
        assert len(worker.origin.clients) == 1
    await until(lambda: not worker.origin.clients)
    assert await counted() < 1300


async def test_a_socket_is_relayed_until_the_origin_is_lost(worker):
    async with session(worker.url, worker.key()) as live:
        await live.update(turn_detection=None, transcription={"language": "en"})
        await live.append(speech(), size=4800)
        assert WORDS in plain((await live.commit())[-1]["transcript"])
        worker.origin.switch(None)
        assert (await live.event())["error"]["code"] == "unavailable"
        assert await live.closing() == (1011, "unavailable")
