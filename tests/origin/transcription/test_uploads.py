"""`POST /v1/audio/transcriptions`, with real speech and Whisper tiny."""

import asyncio
import logging
import re
import tempfile

import httpx
import openai
import psutil
import pytest

from sayonce.transcription import uploads
from sayonce.transcription.transcriber import Kind
from tests.support.gateway import bearer, key_for, until
from tests.support.sdks import sdks
from tests.support.transcription import PATH, WORDS, plain, session, silence, speech, upload, wav

pytestmark = [pytest.mark.asyncio(loop_scope="session"), pytest.mark.xdist_group("transcription")]


async def transcribed(site, pcm, **options):
    async with sdks(site.url, key_for()) as clients:
        options = {"model": "whisper-1", "language": "en", **options}
        reply = await clients.openai.audio.transcriptions.create(file=("a.wav", wav(pcm)), **options)
        return [event async for event in reply] if options.get("stream") else reply


def seconds_counted(site, tenant):
    metrics = site.origin.stats.metrics.exposition(tenant).decode()
    found = re.search(r'transcribed_seconds_total{kind="upload"\S+ (\S+)', metrics)
    return float(found[1]) if found else 0


async def test_any_models_name_means_the_configured_one(site):
    reply = await transcribed(site, speech(), model="large-v3", language=openai.omit, prompt="A novel.")
    assert WORDS in plain(reply.text)
    assert reply.usage.seconds == 3


async def test_verbose_json_times_words_from_the_files_start(site):
    reply = await transcribed(
        site, silence(5) + speech(), response_format="verbose_json", timestamp_granularities=["word"]
    )
    type(reply).model_validate(reply.to_dict())
    assert (reply.language, round(reply.duration)) == ("english", 8)
    assert " ".join(each.word for each in reply.words) == reply.text
    assert "".join(each.text for each in reply.segments).strip() == reply.text
    assert 4.5 < reply.words[0].start < reply.words[-1].start < reply.words[-1].end <= 8.1
    assert -2 < reply.segments[0].avg_logprob < 0


@pytest.mark.parametrize(
    ("name", "start"), [("text", "He"), ("srt", "1\n00:00:00,"), ("vtt", "WEBVTT\n\n00:00:00.")]
)
async def test_the_plain_formats(site, name, start):
    text = await transcribed(site, speech(), response_format=name)
    assert text.startswith(start)
    assert WORDS in plain(text)


async def test_a_stream_has_a_delta_for_each_passage(site):
    *deltas, done = await transcribed(site, speech() + silence(3) + speech(), stream=True)
    assert [each.type for each in (*deltas, done)] == [*["transcript.text.delta"] * 2, "transcript.text.done"]
    assert "".join(each.delta for each in deltas) == done.text
    assert plain(done.text).count(WORDS) == 2


@pytest.mark.parametrize("name", ["json", "vtt"])
async def test_a_slow_reply_is_sent_as_it_is_made_and_says_the_same(site, monkeypatch, name):
    whole = await upload(site.client, wav(speech()), language="en", response_format=name)
    monkeypatch.setattr(uploads, "WHOLE_REPLY_SECONDS", -1)
    gradual = await upload(site.client, wav(speech()), language="en", response_format=name)
    assert gradual.text.lstrip(" ") == whole.text.lstrip(" ")
    assert gradual.text.startswith("  " if name == "json" else "WEBVTT")


async def test_a_large_silent_file_gives_no_words_and_touches_no_disk(site, monkeypatch):
    monkeypatch.delattr(tempfile.SpooledTemporaryFile, "rollover")
    reply = await upload(site.client, wav(silence(60)), bearer(tenant="quiet"))
    assert reply.json()["text"] == ""
    assert seconds_counted(site, "quiet") == pytest.approx(60)


async def test_no_words_reach_the_logs_the_metrics_or_the_store(site, caplog):
    caplog.set_level(logging.DEBUG, "sayonce")
    assert WORDS in plain((await upload(site.client, wav(speech()), language="en", prompt=WORDS)).text)
    assert WORDS not in plain(caplog.text + site.origin.stats.metrics.exposition().decode())
    assert await site.is_empty()


@pytest.mark.parametrize(
    ("audio", "fields", "status", "message"),
    [
        (b"not audio at all", {}, 422, "known format"),
        (b"not audio at all", {"stream": "true"}, 422, "known format"),
        (b"", {}, 422, "`file` cannot be used"),
        (wav(b""), {}, 422, "`file` cannot be used"),
        (wav(silence(181, 4000), 4000), {}, 413, "limit of 180 seconds"),
        (bytes(8 * 2**20 + 1), {}, 413, "over 8 MB"),
        (wav(silence(1)), {"language": "xx"}, 422, "does not know that language"),
        (b"", {"response_format": "diarized_json"}, 422, "`response_format` must be one of"),
        (b"", {"timestamp_granularities[]": "letter"}, 422, "`timestamp_granularities`"),
        (b"", {"stream": "true", "response_format": "srt"}, 422, "json or text"),
        (b"", {"prompt": "a" * 8001}, 422, "8,000 characters"),
        (b"", {"prompt": "a" * 70_000}, 422, "form cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_bad_input_gets_a_clear_error(site, audio, fields, status, message):
    reply = await upload(site.client, audio, **fields)
    assert (reply.status_code, reply.json()["error"]["type"]) == (status, "invalid_request_error")
    assert message in reply.json()["error"]["message"]


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("application/json", b"{}"),
        ("multipart/form-data", b""),
        ("multipart/form-data; boundary=b", b""),
        ("multipart/form-data; boundary=b", b"anything else"),
        ("multipart/form-data; boundary=" + "b" * 1000, b""),
        (
            "multipart/form-data; boundary=b",
            b'--b\r\nContent-Disposition: a; name="file"; filename="a"\r\n\r\nRI',
        ),
    ],
)
async def test_a_body_that_is_no_whole_form_is_refused(site, content_type, body):
    reply = await site.client.post(PATH, content=body, headers=bearer() | {"content-type": content_type})
    assert (reply.status_code, reply.json()["error"]["code"]) == (422, "invalid_request")


async def test_a_long_upload_delays_no_one_and_ends_when_its_caller_leaves(site):
    long_audio = wav((speech(8000) + silence(2.5, 8000)) * 30, 8000)
    long = asyncio.create_task(upload(site.client, long_audio, bearer(tenant="long"), language="en"))
    await until(lambda: seconds_counted(site, "long"))
    assert WORDS in plain((await transcribed(site, speech())).text)
    async with session(site.url) as live:
        await live.commit()
    assert not long.done()
    long.cancel()
    await until(lambda: not site.origin.transcriber.callers(Kind.UPLOAD))
    await upload(site.client, wav(silence(1)))
    assert seconds_counted(site, "long") < 160


async def test_a_crash_never_passes_for_a_finished_transcript(site, monkeypatch):
    monkeypatch.setattr(uploads, "WHOLE_REPLY_SECONDS", -1)
    pcm = (speech() + silence(2.5)) * 25
    streamed = asyncio.create_task(transcribed(site, pcm, stream=True))
    bare = asyncio.create_task(upload(site.client, wav(pcm), bearer(tenant="bare"), response_format="text"))
    before = seconds_counted(site, "default")
    [process] = site.origin.transcriber._processes[Kind.UPLOAD]
    pool = process._pool
    await until(
        lambda: seconds_counted(site, "bare") and seconds_counted(site, "default") > before and pool._busy
    )
    psutil.Process(next(iter(pool._busy)).pid).kill()
    with pytest.raises(openai.APIError, match="stopped unexpectedly"):
        await streamed
    with pytest.raises(httpx.RemoteProtocolError):
        await bare
