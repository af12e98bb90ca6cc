"""Bad input gets a 4xx that names the cause, in the dialect's shape, and reaches no engine."""

import json

import pytest

from tests.support.gateway import SECRET, VOICE, bearer, key_for, running, status

ELEVEN = f"/v1/text-to-speech/{VOICE}"

BAD_BODIES = {
    "broken JSON": (b'{"text": "Hi', 400, "not valid JSON"),
    "no body": (b"", 400, "not valid JSON"),
    "not UTF-8": (b'{"text": "\xff\xfe\xfd"}', 400, "not valid JSON"),
    "not an object": (b'["Hi"]', 400, "object"),
    "lone surrogate": (rb'{"text": "Hi \ud83d"}', 400, "surrogate"),
    "lone surrogate in a name": (rb'{"text": "Hi", "\udc00": 1}', 400, "surrogate"),
    "NaN": (b'{"text": "Hi", "x": NaN}', 400, "NaN"),
    "overflow": (b'{"text": "Hi", "x": 1e999}', 400, "infinite"),
    "17 deep": (b'{"text": "Hi", "x": ' + b"[" * 16 + b"]" * 16 + b"}", 400, "16 deep"),
    "100,000 deep": (b"[" * 100_000, 400, "16 deep"),
    "no text": (b"{}", 422, "`text`"),
    "a number for text": (b'{"text": 5}', 422, "`text`"),
    "empty": (b'{"text": ""}', 422, "empty"),
    "blank": (rb'{"text": " \u200b\n"}', 422, "text"),
    "too long": (json.dumps({"text": "a " * 20_001}).encode(), 400, "40,000"),
    "too many marks": (json.dumps({"text": "a" + "\u0301" * 31}).encode(), 422, "marks"),
    "too large": (json.dumps({"text": "Hi", "x": "y" * 600_000}).encode(), 413, "512 KiB"),
}


@pytest.mark.parametrize(("body", "expected", "cause"), BAD_BODIES.values(), ids=BAD_BODIES)
async def test_a_bad_body(gateway, sim, body, expected, cause):
    for path, wrapper in ((ELEVEN, "detail"), ("/v1/speech", "error")):
        response = await gateway.client.post(path, content=body)
        assert response.status_code == expected
        assert cause in response.json()[wrapper]["message"]
    assert not sim.calls


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"format": "flac"}, "flac"),
        ({"seed": "one"}, "`seed`"),
        ({"seed": 10**400}, "`seed`"),
        ({"voice_settings": []}, "`voice_settings`"),
        ({"voice_settings": {"speed": 0}}, "`voice_settings.speed`"),
        ({"voice_settings": {"stability": True}}, "`voice_settings.stability`"),
        ({"language_code": "not a tag"}, "`language_code`"),
        ({"model_id": "a\nb"}, "`model_id`"),
        ({"query": {"enable_logging": "maybe"}}, "`enable_logging`"),
        ({"headers": {"Sayonce-Store": "forever"}}, "Sayonce-Store"),
        ({"headers": {"Sayonce-Store": "private"}}, "Sayonce-Subject"),
        ({"headers": {"Sayonce-Session": "s" * 300}}, "Sayonce-Session"),
        ({"voice": "..%2Fuser"}, "voice"),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_a_bad_option(gateway, sim, options, cause):
    response = await gateway.speak("Hello.", **options)
    assert response.status_code in (404, 422)
    assert cause in response.json()["detail"]["message"]
    assert not sim.calls


@pytest.mark.parametrize(
    ("body", "cause"),
    [({"voice": VOICE, "pitch": 0.5}, "pitch"), ({"voice": "marathi", "style": "cheerful"}, "style")],
)
async def test_an_option_that_the_engine_lacks_is_refused_by_name(gateway, body, cause):
    response = await gateway.client.post("/v1/speech", json={"text": "Hello.", **body})
    assert (response.status_code, response.json()["error"]["code"]) == (422, "unsupported_option")
    assert cause in response.json()["error"]["message"]


async def test_an_unknown_voice_with_no_provider(store):
    async with running({"server": {"listen": "127.0.0.1:0"}, "store": {"url": str(store)}}) as gateway:
        response = await gateway.speak("Hello.")
        assert (response.status_code, response.json()["detail"]["code"]) == (404, "voice_not_found")
        french = await gateway.client.post("/v1/speech", json={"text": "Bonjour.", "language": "fr"})
        assert french.status_code == 404


async def test_other_routes_and_methods(gateway, sim):
    for path in ("/v1/user", "/origin/speech", "/v1/admin/nothing", "/v1/admin/../../origin/speech"):
        assert (await gateway.client.post(path, json={"text": "Hello."})).status_code == 404
    response = await gateway.client.get(ELEVEN)
    assert (response.status_code, response.headers["allow"]) == (405, "POST")
    assert not sim.calls


async def test_the_limits_themselves_are_allowed(gateway):
    text = "Please hold the line. " * 1818 + "Bye."
    assert len(text) == 40_000
    nested = json.loads("[" * 15 + "]" * 15)
    async with gateway.stream(text, x=nested) as response:
        assert status(response) == "miss"


@pytest.mark.parametrize(
    "headers", [{"Host": "evil.example"}, {"Origin": "https://evil.example"}, {"Origin": "null"}], ids=str
)
async def test_a_web_page_cannot_use_an_open_gateway(gateway, sim, headers):
    assert (await gateway.speak("Hello.", headers=headers)).status_code == 403
    assert not sim.calls


async def test_only_a_good_key_speaks_even_on_a_warm_entry(start, clock):
    good = key_for(expires=int(clock()) + 100)
    claims = key_for("admin").rpartition(".")[0]
    async with start(server={"auth": "keys"}) as gateway:
        await gateway.speak("Hello.", headers={"xi-api-key": good, "Sayonce-Store": "shared"})
        assert (await gateway.client.get("/v1/admin/stats", headers=bearer())).status_code == 403
        clock.ahead += 100
        for key in ("", SECRET, good, f"{claims}.{good.rpartition('.')[2]}", "कळ".encode()):
            assert (await gateway.speak("Hello.", headers={"xi-api-key": key})).status_code == 401
        assert status(await gateway.speak("Hello.", headers=bearer())) == "hit edge"


async def test_a_public_key_is_held_to_profiles_and_to_its_budget(start, sim, clock):
    async with start(server={"auth": "keys"}, voices={"asha": {"voice": VOICE}}) as gateway:

        async def code(text, headers=None, **options):
            key = bearer("public", budget=20)
            return (await gateway.speak(text, headers=key | (headers or {}), **options)).status_code

        assert await code("Hello.", voice="voice2") == 403
        assert await code("Hello.", {"Sayonce-Store": "shared"}) == 403
        assert await code("Hello.", previous_text="Hi.") == 403
        assert [await code(text) for text in ("Twelve chars", "Twelve chars", "Twelve again")] == [
            200,
            200,
            429,
        ]
        assert (await gateway.speak("Twelve chars", headers=bearer("public"))).status_code == 404
        assert len(sim.calls) == 1
        clock.ahead += 86400
        assert await code("Twelve again") == 200
