"""Keys, roles, limits, tenants and web pages, on both hosts."""

import time

import pytest

from devtools.processes import sayonce
from sayonce_edge.auth.access import Access, AccessKeys, KeyRole
from sayonce_edge.hashing.signing import b64, unb64
from tests.support.gateway import SHARED, key_for, running, status
from tests.support.worker import CONTRACT, entered

pytestmark = CONTRACT
TEXT = "Your call is important to us."
PAGE = "https://app.example.com"


def code(response):
    return response.status_code, response.json()["error"]["code"]


def sent(key):
    return {"Authorization": f"Bearer {key}"}


async def test_only_a_true_key_gets_a_warm_entry(host):
    await host.warm(TEXT)
    true = key_for(tenant=host.tenant)
    role, claims, signature = key_for(tenant="other").split(".")
    rewritten = b64(unb64(claims).replace(b"other", host.tenant.encode()))
    for headers in (
        {},
        sent("nonsense"),
        sent(true[:-1]),
        sent(true.replace("sayonce_server", "sayonce_admin")),
        sent(f"{role}.{rewritten}.{signature}"),
        sent(AccessKeys("another secret").issue(Access(host.tenant, KeyRole.SERVER, "id"))),
        host.key(expires=int(time.time()) - 1),
    ):
        assert code(await host.speak(TEXT, headers)) == (401, "unauthorized")
        assert code(await host.play(TEXT, headers)) == (401, "unauthorized")
    for name in ("xi-api-key", "api-subscription-key"):
        assert status(await host.speak(TEXT, {name: true})) == "hit edge"


async def test_a_key_expires_while_its_request_is_warm(host):
    await host.warm(TEXT)
    key = host.key(expires=int(time.time()) + 55)
    assert status(await host.speak(TEXT, key)) == "hit edge"
    await host.pass_a_minute()
    assert code(await host.speak(TEXT, key)) == (401, "unauthorized")


async def test_a_revoked_key_and_its_links_stop_within_a_minute(worker, deployment):
    async def keys(*arguments):
        return await sayonce(
            "keys", *arguments, cwd=deployment.behind.folder, env=deployment.behind.variables
        )

    await deployment.asgi.begin()
    deployment.asgi.tenant = worker.tenant
    made = await keys("create", "--tenant", worker.tenant)
    key, links = sent(made.out.strip()), {}
    for host in (deployment.asgi, worker):
        await host.warm(TEXT)
        assert status(await host.speak(TEXT, key)) == "hit edge"
        links[host] = (await host.client.post("/v1/links", json={"text": TEXT}, headers=key)).json()["url"]
        assert (await host.client.get(links[host])).status_code == 200

    assert (await keys("revoke", made.err.split()[3])).code == 0
    for host, link in links.items():
        await host.pass_a_minute()
        assert code(await host.speak(TEXT, key)) == (401, "unauthorized")
        assert code(await host.client.get(link)) == (403, "forbidden")
        assert status(await host.speak(TEXT, host.key(id="its-successor"))) == "hit edge"


async def test_a_gateway_with_a_new_secret_keeps_its_audio(deployment):
    host, secret = deployment.asgi, "the secret after rotation"
    await host.begin()
    await host.warm(TEXT)
    await deployment.serve.settle()
    key = AccessKeys(secret).issue(Access(host.tenant, KeyRole.SERVER, "new"))
    variables = deployment.variables | {"SAYONCE_SECRET": secret}
    async with entered(running(deployment.settings), variables) as rotated:
        assert (await rotated.speak(TEXT, headers=host.key())).status_code == 401
        assert status(await rotated.speak(TEXT, headers=sent(key))) == "hit store"


async def test_tenants_share_no_audio_hit_or_statistic(host):
    await host.warm(TEXT)
    await host.publish({"Welcome.": b"published"})
    host.tenant += "-other"
    assert (await host.admin("stats"))["requests"] == {}
    assert status(await host.speak(TEXT)) == "miss"
    assert code(await host.speak("Welcome.", host.key("public"))) == (404, "not_published")
    assert (await host.admin("stats"))["requests"] == {"miss": 1}


@pytest.mark.parametrize("role", ["server", "public"])
async def test_only_an_admin_manages(host, role):
    response = await host.client.post("/v1/admin/purge", json={"all": True}, headers=host.key(role))
    assert code(response) == (403, "forbidden")


async def test_a_route_answers_head_as_it_does_get_and_takes_no_other_method_for_it(host):
    methods = "GET", "HEAD"
    for path in ("/v1/voices", "/v1/admin/stats"):
        got, head = [await host.client.request(each, path, headers=host.key("admin")) for each in methods]
        assert (head.status_code, head.headers["content-type"]) == (200, got.headers["content-type"])
    deleted = await host.client.delete("/v1/admin/stats", headers=host.key("admin"))
    assert (deleted.status_code, deleted.headers["allow"]) == (405, "GET, HEAD, POST")


async def test_a_public_key_with_a_budget_speaks_free_text_but_chooses_little(host):
    key = host.key("public", budget=1000)
    assert status(await host.speak(TEXT, key, speed=1.1, seed=1, settings={"stability": 0.5})) == "miss"
    for response in (
        await host.speak(TEXT, key, instructions="Words that no budget counts."),
        await host.speak(TEXT, key, settings={"prompt": "More of them."}),
        await host.speak(TEXT, key, pronunciation_dictionary_locators=[{"id": "the operator's"}]),
        await host.speak(TEXT, key, voice="no-profile"),
        await host.speak(TEXT, key, previous_text="Before."),
        await host.speak(TEXT, key | SHARED),
        await host.speak(TEXT, key | {"Sayonce-Subject": "someone"}),
        await host.client.post("/v1/links", json={"text": TEXT}, headers=key),
    ):
        assert code(response) == (403, "forbidden")
    queried = await host.client.post("/v1/text-to-speech/asha?takes=9", json={"text": TEXT}, headers=key)
    assert (queried.status_code, len(host.sim.calls)) == (403, 1)


async def test_a_budget_pays_for_synthesis_and_not_for_hits(host):
    key = host.key(budget=len(TEXT) + 3) | SHARED
    for _ in range(4):
        assert (await host.speak(TEXT, key)).status_code == 200
    spent = await host.speak("Something new.", key)
    assert code(spent) == (429, "budget_spent")
    assert 0 < int(spent.headers["retry-after"]) <= 86400
    assert len(host.sim.calls) == 1


async def test_a_rate_holds_for_hits_and_for_that_key_alone(host):
    await host.warm(TEXT)
    key = host.key(id=f"{host.tenant}-slow", rate=2)
    replies = [await host.speak(TEXT, key) for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 200, 429]
    assert replies[2].headers["retry-after"] == "30"
    assert status(await host.speak(TEXT, host.key(rate=2))) == "hit edge"
    await host.pass_a_minute()
    assert status(await host.speak(TEXT, key)) == "hit edge"


async def test_a_public_key_works_from_its_own_pages_only(host):
    await host.publish({TEXT: b"published"})
    key = host.key("public", origins=(PAGE,))
    for _ in range(2):
        allowed = await host.speak(TEXT, key | {"Origin": PAGE})
        assert (allowed.content, allowed.headers["access-control-allow-origin"]) == (b"published", PAGE)
    assert "cache-status" in allowed.headers["access-control-expose-headers"]
    played = await host.play(TEXT, key | {"Referer": f"{PAGE}/page"})
    assert (played.content, played.headers["vary"].split(", ")[0]) == (b"published", "origin")
    for page in (
        {"Origin": "https://other.example.com"},
        {"Origin": f"{PAGE}.other.example"},
        {"Origin": "null"},
        {"Referer": f"{PAGE}@other.example/"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        barred = await host.speak(TEXT, key | page)
        assert code(barred) == (403, "forbidden")
        assert "access-control-allow-origin" not in barred.headers


async def test_a_page_can_read_why_it_was_refused(host):
    for key in (host.key("public"), host.key("public") | SHARED, {}):
        response = await host.speak(TEXT, key | {"Origin": PAGE})
        assert (response.is_client_error, response.headers["access-control-allow-origin"]) == (True, PAGE)


async def test_a_preflight_passes_but_a_server_keys_reply_is_not_shared(host):
    asked = {"Origin": PAGE, "Access-Control-Request-Headers": "authorization, content-type"}
    preflight = await host.client.options("/v1/speech", headers=asked)
    assert (preflight.status_code, preflight.headers["access-control-allow-origin"]) == (204, PAGE)
    assert preflight.headers["access-control-allow-headers"] == "authorization, content-type"
    assert (
        "access-control-allow-origin" not in (await host.speak(TEXT, host.key() | {"Origin": PAGE})).headers
    )
