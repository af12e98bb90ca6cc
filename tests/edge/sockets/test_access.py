import json
from dataclasses import replace

import pytest
from websockets.exceptions import InvalidStatus

from sayonce_edge.sockets import session
from tests.support.gateway import VOICE, bearer, key_for
from tests.support.sockets import DIALOGUE, MULTI, SARVAM, SINGLE, socket_to, streamed

ONE, TWO = "Welcome to the bank.", "How can I help you today?"
NOISE = "ठ्फिझौ ङख्घू ढ्झैफ्ठ छ्घौङ ञ्ढ्खी झ्ठौफ."


@pytest.fixture
async def keyed(start):
    voices = {"asha": {"engine": "eleven", "voice": VOICE, "language": "mr"}}
    async with start(server={"auth": "keys"}, voices=voices) as started:
        yield started


async def turned_down(url, path=SINGLE, headers=None, **query):
    with pytest.raises(InvalidStatus) as caught:
        async with socket_to(url, path, headers, **query):
            pass
    return caught.value.response.status_code, json.loads(caught.value.response.body)


async def test_a_key_may_come_in_a_header_or_the_first_message(keyed, sim):
    assert (await streamed(keyed.url, ONE, headers={"xi-api-key": key_for()})).is_final
    for field in (
        {"xi-api-key": key_for()},
        {"xi_api_key": key_for()},
        {"authorization": f"Bearer {key_for()}"},
    ):
        async with socket_to(keyed.url, MULTI) as client:
            await client.turn("a", ONE, **field)
            assert (await client.ended("a")).results == ["hit"]
    assert "sayonce_" not in repr(sim.calls)


@pytest.mark.parametrize("name", ["key", "xi_api_key", "single_use_token"])
async def test_only_a_public_key_may_come_in_the_url(keyed, sim, name):
    assert (await streamed(keyed.url, ONE, **{name: key_for("public", budget=100)})).is_final
    assert "sayonce_" not in repr(sim.calls)
    assert (await turned_down(keyed.url, **{name: key_for()}))[0] == 401


@pytest.mark.parametrize(("path", "shape"), [(SINGLE, "detail"), (DIALOGUE, "detail"), (SARVAM, "error")])
async def test_a_bad_key_is_turned_down_at_the_handshake(keyed, path, shape):
    code, body = await turned_down(keyed.url, path, {"xi-api-key": "wrong"})
    assert (code, list(body)) == (401, [shape])


@pytest.mark.parametrize("first", [{"text": ONE}, {"text": ONE, "xi-api-key": "wrong"}, None])
async def test_without_a_key_nothing_is_spoken(keyed, sim, monkeypatch, first):
    monkeypatch.setattr(session, "KEY_WAIT_SECONDS", 3600 if first else 0.01)
    async with socket_to(keyed.url, MULTI) as client:
        if first:
            await client.send(**first)
        assert (await client.closed(), client.heard().error, sim.calls) == (1008, "unauthorized", [])


async def test_a_key_that_is_revoked_or_expires_ends_its_socket(keyed, sim, clock):
    revoked, expiring = bearer(id="gone"), bearer(expires=int(clock()) + 600)
    async with socket_to(keyed.url, MULTI, revoked) as one, socket_to(keyed.url, MULTI, expiring) as other:
        for client in (one, other):
            await client.turn("a", ONE)
            assert (await client.ended("a")).is_final
        await keyed.origin.state.update(lambda state: replace(state, revoked=frozenset({"gone"})))
        clock.ahead += 601
        for client in (one, other):
            await client.send(context_id="b", text=ONE)
            assert (await client.closed(), client.heard().error) == (1008, "unauthorized")


@pytest.mark.parametrize(
    ("claims", "text", "cause"),
    [
        ({"rate": 1}, TWO, "rate_limited"),
        ({"budget": len(ONE) + 5}, TWO, "budget_spent"),
        ({"role": "public", "budget": 1000}, NOISE, "implausible_text"),
    ],
)
async def test_limits_apply_to_each_sentence(keyed, sim, claims, text, cause):
    async with socket_to(keyed.url, MULTI, bearer(**claims)) as client:
        await client.turn("a", *ONE)
        assert (await client.ended("a")).is_final
        await client.turn("b", text)
        assert (await client.ended("b")).error == cause
    assert len(sim.calls) == 1


async def test_tenants_share_nothing(keyed):
    for tenant in ("one", "other"):
        assert (await streamed(keyed.url, ONE, headers=bearer(tenant=tenant))).results == ["miss"]


async def test_a_public_key_keeps_to_profiles_and_its_pages(keyed):
    key = key_for("public", budget=100, origins=("https://bank.example",))
    page, stranger = {"Origin": "https://bank.example"}, {"Origin": "https://other.example"}
    assert (await streamed(keyed.url, ONE, headers=page, key=key)).is_final
    heard = await streamed(keyed.url, ONE, path=SINGLE.replace(VOICE, "other"), headers=page, key=key)
    assert heard.error == "forbidden"
    assert (await turned_down(keyed.url, headers=stranger, key=key))[0] == 403


async def test_without_keys_only_loopback_pages_and_hosts_are_served(gateway):
    assert (await streamed(gateway.url, ONE, headers={"Origin": "http://localhost:3000"})).is_final
    assert (await turned_down(gateway.url, headers={"Origin": "https://other.example"}))[0] == 403
    upgrade = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
    }
    response = await gateway.client.get(SINGLE, headers=upgrade | {"Host": "other.example"})
    assert response.status_code == 403


@pytest.mark.parametrize(
    ("path", "query", "code"),
    [
        ("/v1/convai/conversation", {}, 404),
        (SINGLE, {"output_format": "midi"}, 422),
        (MULTI, {"seed": "many"}, 422),
        (DIALOGUE, {"sync_alignment": "perhaps"}, 422),
    ],
)
async def test_a_bad_url_is_turned_down(gateway, path, query, code):
    assert (await turned_down(gateway.url, path, **query))[0] == code
