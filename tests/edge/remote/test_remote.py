"""The Worker's ports on CPython, where a test holds the clock and the store."""

import asyncio
import time
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from sayonce.config.loading import parse
from sayonce_edge.auth.access import Access, AccessKeys, KeyRole
from sayonce_edge.auth.rate_limit import PlatformRateLimiter
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.hashing.bloom import BloomFilter
from sayonce_edge.http.messages import Chunks, Request, Response
from sayonce_edge.model.rendition import Rendition
from sayonce_edge.pipeline.lookup import KeyedRequest
from sayonce_edge.pipeline.ports import Ports, UnreadRendition
from sayonce_edge.pipeline.repeats import HitInfo, Repeats
from sayonce_edge.remote.cdn_cache import CdnCache
from sayonce_edge.remote.follower import StateFollower
from sayonce_edge.remote.gateway import KeylessCalls
from sayonce_edge.remote.platform import CacheEntry, Unreachable
from sayonce_edge.remote.s3 import S3Reader, signed_get
from sayonce_edge.remote.settings import Misconfigured, Settings
from sayonce_edge.routes.router import Edge
from sayonce_edge.state.edge_state import EdgeState, seal
from sayonce_edge.state.published import Published, packed_filter
from sayonce_edge.timings import Timings
from tests.support.gateway import SECRET, until

VARIABLES = {
    "SAYONCE_SECRET": SECRET,
    "SAYONCE_ORIGIN_URL": "https://origin.example.com/",
    "SAYONCE_STORE_URL": "s3://speech",
    "AWS_REGION": "ap-south-1",
    "AWS_ACCESS_KEY_ID": "id",
    "AWS_SECRET_ACCESS_KEY": "secret",
}
STATE = EdgeState(b"salt", parse({}).voices)


class World:
    """A clock, a store that answers when it is let, and background work."""

    def __init__(self):
        self.now, self.reads, self.tasks = 1000.0, 0, []
        self.open = asyncio.Event()
        self.open.set()
        self.holds(1)
        self.follower = StateFollower(self.stored, self.later, lambda: self.now)

    def holds(self, generation):
        self.data = seal(replace(STATE, first_generation=generation).to_json())

    async def stored(self, _name):
        self.reads += 1
        data, gate = self.data, self.open
        await gate.wait()
        if isinstance(data, Refusal):
            raise data
        return data

    def later(self, work):
        self.tasks.append(asyncio.create_task(work))

    async def generation(self, after=0):
        self.now += after
        return (await self.follower.current()).first_generation


async def test_the_state_is_refreshed_behind_a_request_until_it_is_45_seconds_old():
    world = World()
    assert await world.generation() == 1
    world.holds(2)
    assert (await world.generation(after=14), world.reads) == (1, 1)
    assert await world.generation(after=30) == 1
    await asyncio.gather(*world.tasks)
    assert await world.generation() == 2
    world.holds(3)
    assert await asyncio.gather(world.generation(after=45), world.generation()) == [3, 3]
    assert world.reads == 3


@pytest.mark.parametrize("failure", [Refusal(Cause.UNAVAILABLE, "Down."), None, b"damaged", seal({})])
async def test_only_a_recent_failure_excuses_an_old_copy(failure):
    world = World()
    await world.generation()
    world.data = failure
    assert await world.generation(after=50) == 1
    world.open.clear()
    assert [await world.generation(after=1) for _ in range(4)] == [1] * 4
    world.open.set()
    await asyncio.gather(*world.tasks)
    assert world.reads == 3
    world.holds(2)
    assert await world.generation(after=10) == 2


async def test_a_read_that_was_left_behind_neither_blocks_nor_undoes_a_later_one():
    world = World()
    await world.generation()
    stuck = world.open = asyncio.Event()
    await world.generation(after=20)
    await until(lambda: world.reads == 2)
    world.open = asyncio.Event()
    world.open.set()
    world.holds(2)
    assert await world.generation(after=30) == 2
    stuck.set()
    await asyncio.gather(*world.tasks)
    assert await world.generation() == 2


async def test_an_edge_with_no_state_waits_for_its_next_try():
    world = World()
    world.data = None
    with pytest.raises(Refusal):
        await world.generation()
    world.holds(2)
    assert await world.generation(after=2) == 2


async def test_unchanged_voices_keep_their_identity():
    world = World()
    before = await world.follower.current()
    world.holds(2)
    assert await world.generation(after=60) == 2
    assert (await world.follower.current()).voices is before.voices


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "https://speech.s3.ap-south-1.amazonaws.com/v1/a"),
        ({"SAYONCE_STORE_URL": "s3://a.b.c/"}, "https://s3.ap-south-1.amazonaws.com/a.b.c/v1/a"),
        (
            {"SAYONCE_STORE_URL": "s3://speech/x y+/म/", "AWS_SESSION_TOKEN": "token"},
            "https://speech.s3.ap-south-1.amazonaws.com/x%20y%2B/%E0%A4%AE/v1/a",
        ),
        ({"AWS_ENDPOINT_URL": "http://127.0.0.1:9000/"}, "http://127.0.0.1:9000/speech/v1/a"),
        ({"AWS_ENDPOINT_URL": "https://s3.example.com:443"}, "https://s3.example.com/speech/v1/a"),
    ],
)
def test_signatures_equal_botocores(changes, expected):
    theirs = AWSRequest("GET", expected)
    S3SigV4Auth(Credentials("id", "secret", changes.get("AWS_SESSION_TOKEN")), "s3", "ap-south-1").add_auth(
        theirs
    )
    when = datetime.strptime(theirs.headers["X-Amz-Date"], "%Y%m%dT%H%M%SZ").replace(tzinfo=UTC)
    url, headers = signed_get(Settings.read(VARIABLES | changes).bucket, "v1/a", when.timestamp())
    assert (url, headers) == (expected, {name.lower(): value for name, value in theirs.headers.items()})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SAYONCE_SECRET", "tiny"),
        ("SAYONCE_ORIGIN_URL", "http://origin.example.com"),
        ("SAYONCE_ORIGIN_URL", "https://origin.example.com/path"),
        ("SAYONCE_STORE_URL", "./folder"),
        ("SAYONCE_STORE_URL", "s3://speech/../other"),
        ("SAYONCE_REPORT_SECONDS", "often"),
        ("AWS_REGION", "example.com/"),
    ],
)
def test_a_wrong_setting_is_named(name, value):
    with pytest.raises(Misconfigured, match=f"^{name} must be") as raised:
        Settings.read(VARIABLES | {name: value})
    assert value not in str(raised.value)


class Bucket:
    def __init__(self):
        self.now, self.fetches, self.answer = 0, 0, (200, b"data")
        self.read = S3Reader(Settings.read(VARIABLES).bucket, self, lambda: self.now, 100).read

    async def fetch(self, *_):
        self.fetches += 1
        return Response(self.answer[0], {}, self.answer[1])


@pytest.mark.parametrize("answer", [(404, b"<Code>NoSuchKey</Code>"), (403, b"<Code>AccessDenied</Code>")])
async def test_a_missing_object_may_be_denied(answer):
    bucket = Bucket()
    bucket.answer = answer
    assert await bucket.read("a") is None


@pytest.mark.parametrize("answer", [(403, b"<Code>ExpiredToken</Code>"), (301, b""), (200, b"x" * 101)])
async def test_other_answers_are_failures(answer):
    bucket = Bucket()
    bucket.answer = answer
    with pytest.raises(Refusal):
        await bucket.read("a")


async def test_one_server_error_is_tried_again():
    class Hiccup(Bucket):
        async def fetch(self, *_):
            self.answer = (200, b"data") if self.fetches else (503, b"<Code>SlowDown</Code>")
            return await super().fetch()

    assert await Hiccup().read("a") == b"data"


@pytest.mark.parametrize("failure", [Refusal(Cause.UNAVAILABLE, "Down."), None, b"damaged"])
async def test_a_crowd_shares_one_failed_read_of_a_filter(failure):
    async def crowd(edition):
        asks = (published.filter("acme", edition) for _ in range(20))
        return {type(each) for each in await asyncio.gather(*asks, return_exceptions=True)}, world.reads

    world = World()
    published = Published(world.stored, lambda: world.now)
    world.data = failure
    assert await crowd("first") == ({Refusal}, 1)
    world.now, world.data = world.now + 2, packed_filter([b"key"])
    assert await crowd("first") == ({BloomFilter}, 2)
    world.data = failure
    assert await crowd("second") == ({BloomFilter}, 3)


async def test_strangers_cannot_flood_the_origin():
    async def send(request, _patience):
        calls[request.path] += 1
        if not is_up:
            raise Refusal(Cause.UNAVAILABLE, "Down.")
        return Response(200 if request.path in ("/", "/readyz", "/v1/admin/stats") else 404, {}, b"body")

    async def statuses(paths):
        seen = set()
        for path in paths:
            try:
                seen.add((await keyless.send(Request("GET", path))).status)
            except Refusal as refusal:
                seen.add(refusal.status)
        return seen

    calls, is_up, now = Counter(), True, 0
    keyless = KeylessCalls(send, lambda: now)
    assert await statuses(["/", "/readyz", "/v1/admin/stats"] * 200) == {200}
    assert calls == {"/": 61, "/readyz": 60, "/v1/admin/stats": 200}
    calls.clear()
    assert await statuses(f"/console/{'a' * length}.js" for length in range(1, 200)) == {404, 503}
    assert calls.total() == 59
    is_up, now = False, 1
    assert await statuses(["/readyz"] * 10) == {503}
    assert calls["/readyz"] == 1


async def test_a_failing_store_is_left_alone_for_a_while():
    bucket = Bucket()
    bucket.answer = 500, b""
    for _ in range(10):
        with pytest.raises(Refusal):
            await bucket.read("a")
    assert bucket.fetches == 3 * 2
    bucket.now, bucket.answer = 5, (200, b"data")
    assert [await bucket.read("a"), await bucket.read("a")] == [b"data"] * 2


class Cdn(World):
    tells_size, breaks_off = True, False

    async def holding(self, rendition):
        await CdnCache(self).put("a", rendition, 60)
        await asyncio.gather(*self.tasks)
        return CdnCache(self)

    async def cache(self, _address, label, data, _ttl):
        self.label, self.data = label, data

    async def cached(self, _address):
        chunks = iter([self.data])

        async def read():
            if self.breaks_off:
                raise Unreachable
            return next(chunks, None)

        return CacheEntry(self.label, len(self.data) if self.tells_size else None, Chunks(read, "handle"))


async def test_cached_audio_is_left_unread_only_if_its_size_is_known():
    cdn, rendition = Cdn(), Rendition(b"audio", learned="f1/k1 f2/k2")
    cache = await cdn.holding(rendition)
    unread = await cache.open("a")
    assert isinstance(unread, UnreadRendition)
    assert (unread.handle, unread.tag, unread.learned) == ("handle", rendition.tag, rendition.learned)
    cdn.tells_size = False
    for read in (await cache.open("a"), await cache.get("a")):
        assert (read, read.known_tag, read.learned) == (rendition, rendition.tag, rendition.learned)


async def test_cached_timings_are_never_sent_as_audio():
    rendition = Rendition(b"audio", Timings("a", (0,), (500,)))
    assert await (await Cdn().holding(rendition)).open("a") == rendition


@pytest.mark.parametrize(
    "damage",
    [
        {"data": b"audi"},
        {"data": b""},
        {"data": b"audi", "tells_size": False},
        {"label": ""},
        {"label": "0;x;tag;"},
        {"breaks_off": True, "tells_size": False},
    ],
)
async def test_a_damaged_cache_entry_is_a_miss(damage):
    cache = await (cdn := Cdn()).holding(Rendition(b"audio"))
    vars(cdn).update(damage)
    assert [await cache.get("a"), await cache.open("a")] == [None, None]


async def test_a_key_is_counted_on_the_lowest_rung_that_holds_its_rate():
    asked = []

    async def limit(rung, _key_id):
        asked.append(rung)
        return True

    ladder = PlatformRateLimiter([600, 60], limit, time.time)
    assert [await ladder.allow(f"key{rate}", rate) for rate in (1, 1, 60, 61, 601)] == [
        True,
        False,
        *[True] * 3,
    ]
    assert asked == [60, 60, 600]


async def test_a_repeat_skips_keying_until_the_salt_or_the_voices_change(monkeypatch):
    class Everything:
        async def get(self, address):
            return Rendition(address.encode())

    async def current():
        return state

    async def address():
        return (await edge.handle(request)).body

    keyed, key_of = [], KeyedRequest.of
    monkeypatch.setattr(KeyedRequest, "of", lambda *arguments: keyed.append(1) or key_of(*arguments))
    keys = AccessKeys(SECRET)
    edge = Edge(Ports(Everything(), None, current, None, None, lambda *_: None, None), keys, SECRET)
    headers = {"xi-api-key": keys.issue(Access(role=KeyRole.SERVER, id="a"))}
    request = Request("POST", "/v1/speech", headers=headers, body=b'{"text": "Hello."}')
    reordered = replace(STATE.voices, profiles=dict(reversed(STATE.voices.profiles.items())))
    seen = set()
    for state, keyings in (  # noqa: B007
        (STATE, 1),
        (STATE.with_tenant("default", generation=7), 1),
        (replace(STATE, voices=reordered), 2),
        (replace(STATE, voices=reordered, salt=b"other"), 3),
    ):
        seen.add(first := await address())
        assert (await address(), len(keyed)) == (first, keyings)
    assert len(seen) == 4


@pytest.mark.parametrize(
    ("method", "headers", "body", "is_unread"),
    [
        ("POST", {}, b'{"text": "Hello."}', True),
        ("POST", {}, b'{"text": "Hello.", "timestamps": true}', False),
        ("GET", {}, b"", True),
        ("GET", {"range": "bytes=0-"}, b"", True),
        ("GET", {"range": "bytes=0-", "if-range": '"other"'}, b"", False),
        ("GET", {"range": "bytes=1-"}, b"", False),
        ("GET", {"if-none-match": "*"}, b"", False),
        ("GET", {"if-match": '"other"'}, b"", False),
        ("HEAD", {}, b"", False),
    ],
)
async def test_a_hit_is_sent_unread_only_to_a_caller_who_takes_it_all(method, headers, body, is_unread):
    async def current():
        return STATE

    cache, keys, plays = await Cdn().holding(Rendition(b"audio", learned="f/k")), AccessKeys(SECRET), []
    ports = Ports(cache, None, current, None, None, lambda *_: None, None, lambda: 0)
    ports = replace(ports, count_play=lambda _, learned: plays.append(learned))
    headers = headers | {"xi-api-key": keys.issue(Access(role=KeyRole.SERVER, id="a"))}
    request = Request(method, *(("/v1/speech", "") if body else ("/v1/speech.mp3", "text=Hi")), headers, body)
    expected = await Edge(ports, keys, SECRET).handle(request)
    expected_body, expected_plays = await expected.read(), plays * 3
    edge = Edge(replace(ports, open_cached=cache.open), keys, SECRET)
    for _first_and_repeat in range(2):
        response = await edge.handle(request)
        assert isinstance(response.body, UnreadRendition) == is_unread
        assert (response.status, response.headers) == (expected.status, expected.headers)
        assert await response.read() == expected_body
    assert plays == expected_plays


async def test_a_slow_body_meets_the_state_that_stands_when_it_ends():
    class Everything:
        async def get(self, address):
            return Rendition(address.encode())

    async def current():
        return now["state"]

    def after(**changes):
        async def arriving():
            now.update(changes)
            return b'{"text": "Hello."}'

        return arriving

    now, keys = {"state": STATE, "time": 0}, AccessKeys(SECRET)
    ports = Ports(Everything(), None, current, None, None, lambda *_: None, None, lambda: now["time"])
    key = keys.issue(Access(role=KeyRole.SERVER, id="a", expires=10))
    edge, request = Edge(ports, keys, SECRET), Request("POST", "/v1/speech", headers={"xi-api-key": key})
    purged = await edge.handle(request, after(state=STATE.with_tenant("default", generation=7)))
    assert purged.body.startswith(b"default/7/")
    assert (await edge.handle(request, after(time=10))).status == 401


def test_repeats_are_bounded_and_the_used_ones_stay():
    repeats, hit = Repeats(), HitInfo("key", "audio/mpeg", 1, None, 30, None, (), "asha", "eleven")
    for number in range(20_000):
        repeats.keep(b"%d" % number, STATE, hit)
        assert repeats.find(b"0", STATE, None)
    assert repeats.find(b"1", STATE, None) is None
