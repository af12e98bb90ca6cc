"""Audio by URL and signed links, cold and warm, on both hosts."""

import io
import re
import wave
from functools import partial
from urllib.parse import quote

import pytest
import pytest_asyncio

from devtools.programs import ROOT
from loadtest.simulator import Fault, audio_for
from sayonce_edge.hashing.signing import b64, unb64
from tests.support.audio import seconds
from tests.support.gateway import VOICE, key_for, status
from tests.support.worker import CONTRACT

pytestmark = CONTRACT
TEXT = "For sales, press the star key."
AUDIO = audio_for(TEXT, VOICE)
SIZE = len(AUDIO)


async def link_to(host, text=TEXT, **body):
    body = {"text": text, "voice": "asha", "format": "pcm_24000", **body}
    response = await host.client.post("/v1/links", json=body, headers=host.key())
    assert response.status_code == 200, response.text
    return response.json()["url"]


@pytest_asyncio.fixture(params=["cold", "warm", "published", "link"], loop_scope="session")
async def fetch(request, host):
    """Fetches `AUDIO` with some headers. A cold URL is a miss every time."""
    if request.param == "link":
        url = await link_to(host)
        return lambda headers, method="GET": host.client.request(method, url, headers=headers)
    if request.param == "warm":
        await host.warm(TEXT)
    if request.param == "published":
        await host.publish({TEXT: AUDIO})
    key = host.key(store="none") if request.param == "cold" else host.key()
    return lambda headers, method="GET": host.play(TEXT, key | headers, method)


async def test_ranges(fetch):
    for asked, first, last in (
        ("0-1", 0, 1),
        ("100-", 100, SIZE - 1),
        ("-10", SIZE - 10, SIZE - 1),
        (f"5-{'9' * 30}", 5, SIZE - 1),
    ):
        part = await fetch({"Range": f"bytes={asked}"})
        assert (part.status_code, part.content) == (206, AUDIO[first : last + 1])
        assert part.headers["content-range"] == f"bytes {first}-{last}/{SIZE}"
    for beyond in (f"bytes={SIZE}-", "bytes=-0"):
        refused = await fetch({"Range": beyond})
        assert (refused.status_code, refused.headers["content-range"]) == (416, f"bytes */{SIZE}")
    for ignored in ("bytes=5-1", "bytes=0-1,4-5", "seconds=0-1"):
        assert (await fetch({"Range": ignored})).content == AUDIO


async def test_head_and_validators(fetch):
    head = await fetch({"Range": "bytes=0-1"}, "HEAD")
    assert (head.status_code, head.headers["content-length"], head.content) == (200, str(SIZE), b"")
    assert head.headers["accept-ranges"] == "bytes"
    etag = head.headers["etag"]
    for method in ("GET", "HEAD"):
        unchanged = await fetch({"If-None-Match": f'"other", W/{etag}'}, method)
        assert (unchanged.status_code, unchanged.headers["etag"], unchanged.content) == (304, etag, b"")
        assert "content-type" not in unchanged.headers
        assert all(unchanged.headers[name] == head.headers[name] for name in ("cache-control", "vary"))
    assert {"authorization", "xi-api-key", "api-subscription-key"} <= set(head.headers["vary"].split(", "))
    assert (await fetch({"If-None-Match": '"other"'})).content == AUDIO
    assert (await fetch({"If-Match": '"other"'})).status_code == 412
    assert (await fetch({"If-Range": etag, "Range": "bytes=0-1"})).status_code == 206
    for stale in ('"other"', f"W/{etag}", "Wed, 21 Oct 2015 07:28:00 GMT"):
        assert (await fetch({"If-Range": stale, "Range": "bytes=0-1"})).content == AUDIO


async def test_the_tag_follows_the_audio(host):
    tags = set()
    for take in (b"one take", b"another take"):
        await host.admin("purge", all=True)
        await host.publish({TEXT: take})
        tags.add((await host.play(TEXT)).headers["etag"])
    assert len(tags) == 2


async def test_a_wav_is_what_asterisk_needs(host):
    response = await host.play("नमस्कार, आपले स्वागत आहे.", ending="wav")
    with wave.open(io.BytesIO(response.content)) as sound:
        assert (sound.getframerate(), sound.getnchannels(), sound.getsampwidth()) == (8000, 1, 2)
        assert sound.getnframes() * 2 == len(response.content) - 44


@pytest.mark.parametrize(
    ("ending", "format", "bytes_a_second"),
    [
        ("sln", "pcm_8000", 16_000),
        ("sln16", "pcm_16000", 32_000),
        ("sln44", "pcm_44100", 88_200),
        ("sln96", "pcm_96000", 192_000),
        ("g722", "g722_16000", 8000),
        ("gsm", "gsm_8000", 1650),
    ],
)
async def test_asterisks_endings_play_by_url_and_by_link(host, ending, format, bytes_a_second):
    audio, length = (await host.play(TEXT, ending=ending)).content, seconds(AUDIO, "pcm_24000")
    assert seconds(audio, format) == pytest.approx(length, abs=0.02)
    assert len(audio) / bytes_a_second == pytest.approx(length, abs=0.02)
    link = (await link_to(host, format=format)).rpartition(".")[0]
    assert (await host.client.get(f"{link}.{ending}")).content == audio
    assert (await host.client.get(f"{link}.sln24")).status_code == 404


@pytest.mark.parametrize("recipe", [r'data="http_cache://(\S+)"', r"Playback\('(\S+)'\)"])
async def test_a_phone_systems_recipe_plays_and_its_last_dot_names_the_file_type(host, recipe):
    page = (ROOT / "docs/clients.md").read_text(encoding="utf-8")
    url = re.search(recipe, page)[1].replace("&amp;", "&").replace("https://speech.example.com", "")
    url = url.replace("TEXT", quote(TEXT)).replace("KEY", key_for("public", host.tenant, budget=1000))
    assert url.rpartition(".")[2] == "wav"
    assert seconds((await host.client.get(url)).content, "wav_8000") == seconds(AUDIO, "pcm_24000")


async def test_audio_that_is_not_kept_tells_phone_systems_so_by_its_age(host):
    unkept = host.key(store="none")
    assert (await host.play(TEXT, unkept)).headers["cache-control"] == "no-store, max-age=0"
    assert (await host.speak(TEXT, unkept)).headers["cache-control"] == "no-store"
    await host.warm(TEXT)
    for _ in range(2):  # The second is answered by its ticket.
        assert (await host.play(TEXT)).headers["cache-control"] == "private, max-age=30"
        assert (await host.play(TEXT, unkept)).headers["cache-control"] == "no-store, max-age=0"


async def test_a_url_whose_synthesis_breaks_gets_an_error_status(host):
    host.sim.fail(Fault.CUT)
    assert (await host.play(TEXT)).status_code == 502


@pytest.mark.parametrize(
    "mistake",
    [
        {"ending": "exe"},
        {"vioce": "asha"},
        {"format": "mp3_44100_128"},
        {"ext": ".wav"},
        {"ending": "sln16", "format": "pcm_8000"},
    ],
)
async def test_a_mistyped_url_is_refused(host, mistake):
    assert (await host.play(TEXT, **mistake)).status_code == 422
    assert not host.sim.calls


async def test_only_a_public_key_travels_in_a_url(host):
    await host.publish({TEXT: AUDIO})
    play = partial(host.play, TEXT, {})
    assert status(await play(key=key_for("public", host.tenant))) == "hit published"
    for role in ("server", "admin"):
        assert (await play(key=key_for(role, host.tenant))).status_code == 401


async def test_a_link_is_rendered_once_and_shows_no_text(host):
    personal = "Your code is 4821."
    url = await link_to(host, personal)
    replies = [await host.client.get(url) for _ in range(2)]
    assert [reply.content for reply in replies] == [audio_for(personal, VOICE)] * 2
    assert replies[0].headers["cache-control"] == "no-store, max-age=0"
    assert len(host.sim.calls) == 1
    assert b"Your code" not in unb64(url.rpartition("/")[2].split(".")[0])
    assert await link_to(host, personal) != url


async def test_a_changed_or_expired_link_gets_nothing(host):
    url = await link_to(host, expires_in=55)
    assert (await host.client.get(url)).content == AUDIO
    claims, signature, _ = url.rpartition("/")[2].split(".")
    other_tenants = b64(unb64(claims).replace(host.tenant.encode(), b"other"))
    for changed in (url.replace(signature, signature[::-1]), url.replace(claims, other_tenants)):
        assert (await host.client.get(changed)).status_code == 403
    assert (await host.client.get(url.replace(".pcm", ".mp3"))).status_code == 404
    await host.pass_a_minute()
    assert (await host.client.get(url)).status_code == 403


async def test_a_purge_ends_a_link(host):
    url = await link_to(host)
    await host.admin("purge", all=True)
    assert (await host.client.get(url)).status_code == 404
