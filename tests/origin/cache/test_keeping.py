"""What is kept, where, and for how long."""

import logging
import re

import pytest

from sayonce.config.settings import DAY, MINUTE
from sayonce_edge.model.records import Address
from tests.support.gateway import SHARED, bearer, status

TEXT = "कृपया लाईनवर राहा."
NOISE = "ठृझौ ङैढॄ ञौषृ छॄङौ घृञै"


def session(name):
    return {"Sayonce-Session": str(name)}


async def life_in_days(gateway):
    [name] = await gateway.stored()
    record = await gateway.origin.store.head(Address.parse(name))
    return round((record.expires - gateway.origin.clock()) / DAY, 1)


async def test_a_clip_climbs_from_memory_to_the_store_to_the_edge(gateway):
    first = await gateway.speak(TEXT, headers=session(1))
    assert (status(first), first.headers["cache-control"], await gateway.stored()) == ("miss", "no-store", [])
    for number in (2, 3, 4):
        again = await gateway.speak(TEXT, headers=session(number))
        assert (status(again), again.headers["cache-control"]) == ("hit memory", "no-store")
    assert (await gateway.stored(), len(gateway.app.cache.renditions)) == ([], 0)
    fifth = await gateway.speak(TEXT, headers=session(5))
    assert (status(fifth), fifth.headers["cache-control"]) == ("hit memory", "private, max-age=30")
    assert await life_in_days(gateway) == 7
    sixth = await gateway.speak(TEXT, headers=session(6))
    assert status(sixth) == "hit edge"
    assert sixth.headers["server-timing"].startswith("sayonce;dur=")
    assert re.sub(r";dur=[0-9.]+", "", first.headers["server-timing"]) == "plan, lookup, audio, sayonce"


async def test_a_clip_seen_once_leaves_memory_after_half_an_hour(gateway, clock):
    await gateway.speak(TEXT, headers=session(1))
    clock.ahead += 29 * MINUTE
    assert status(await gateway.speak(TEXT, headers=session(1))) == "hit memory"
    clock.ahead += 2 * MINUTE
    assert status(await gateway.speak(TEXT, headers=session(1))) == "miss"


@pytest.mark.parametrize(
    "callers",
    [
        [session(1)] * 12,
        [{"Sayonce-Subject": "meera", **session(number)} for number in range(12)],
        [{}] * 12,
    ],
    ids=["one session", "one subject", "a retry"],
)
async def test_one_caller_repeating_itself_stores_nothing(gateway, sim, callers):
    for headers in callers:
        await gateway.speak(TEXT, headers=headers)
    assert (await gateway.stored(), len(sim.calls)) == ([], 1)


async def test_anonymous_sightings_count_once_in_ten_minutes(gateway, clock):
    for _ in range(41):
        assert await gateway.stored() == []
        await gateway.speak(TEXT)
        clock.ahead += MINUTE
    assert len(await gateway.stored()) == 1


async def test_a_clip_that_two_callers_heard_stays_in_memory_for_a_day_from_its_last_use(gateway, clock):
    for number, hours, expected in (
        (1, 0, "miss"),
        (2, 0, "hit memory"),
        (3, 23, "hit memory"),
        (4, 25, "miss"),
    ):
        clock.ahead += hours * 60 * MINUTE
        assert status(await gateway.speak(TEXT, headers=session(number))) == expected
    assert await gateway.stored() == []


@pytest.mark.parametrize(
    ("keep", "callers"), [({"min_callers": 2}, 2), ({"min_callers": 20, "hot_sightings": 3}, 20)]
)
async def test_the_number_of_callers_is_a_setting(start, keep, callers):
    async with start(keep=keep) as gateway:
        for number in range(callers):
            assert await gateway.stored() == []
            await gateway.speak(TEXT, headers=session(number))
        assert len(await gateway.stored()) == 1


async def test_over_ten_sightings_a_day_make_a_clip_hot(gateway, clock):
    for number in range(11):
        assert number < 5 or await life_in_days(gateway) <= 7
        await gateway.speak(TEXT, headers=session(number))
        clock.ahead += 31 * MINUTE
    assert await life_in_days(gateway) == 90
    clock.ahead += 0.9 * DAY
    assert status(await gateway.speak(TEXT)) == "hit edge"


async def test_a_use_past_half_its_life_renews_a_clip(gateway, clock):
    await gateway.speak(TEXT, headers=SHARED)
    await gateway.settle()
    for days, life in ((3, 4), (1, 7)):
        clock.ahead += days * DAY
        assert status(await gateway.speak(TEXT)) == "hit memory"
        assert await life_in_days(gateway) == life
    clock.ahead += 7.1 * DAY
    assert status(await gateway.speak(TEXT)) == "miss"


@pytest.mark.parametrize(
    "text", ["तुमचा ओटीपी ४८ २१ आहे.", "Your code is 48-21.", "शिल्लक रु. ५०० आहे.", "Write to meera@example.com."]
)
async def test_personal_speech_is_kept_nowhere(gateway, sim, caplog, text):
    caplog.set_level(logging.DEBUG, "sayonce")
    for number in range(3):
        response = await gateway.speak(text, headers=session(number))
        assert (status(response), response.headers["cache-control"]) == ("miss", "no-store")
    assert await gateway.is_empty()
    assert text not in caplog.text


async def test_a_reply_lives_as_long_as_its_shortest_lived_clip(gateway, sim):
    for number in range(5):
        response = await gateway.speak(f"{TEXT} तुमचा ओटीपी ४८२१ आहे.", headers=session(number))
    assert (status(response), response.headers["cache-control"]) == ("partial", "no-store")
    assert (len(await gateway.stored()), len(sim.calls)) == (1, 5)


async def test_shared_vouches_that_a_text_is_not_personal(gateway):
    await gateway.speak("आम्ही २००८ मध्ये सुरुवात केली.", headers=SHARED)
    assert len(await gateway.stored()) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"headers": {"Sayonce-Store": "none"}},
        {"headers": {"Sayonce-Store": "catalogue"}},
        {"headers": SHARED, "query": {"enable_logging": "false"}},
    ],
    ids=["none", "catalogue", "zero retention"],
)
async def test_some_modes_keep_nothing_and_count_nothing(gateway, sim, clock, options):
    for _ in range(2):
        assert status(await gateway.speak(TEXT, **options)) == "miss"
        clock.ahead += MINUTE
    assert await gateway.is_empty()
    assert sim.calls[0].query.get("enable_logging") == options.get("query", {}).get("enable_logging")
    await gateway.speak(TEXT)
    assert await gateway.stored() == []
    assert status(await gateway.speak(TEXT, **options)) == "hit memory"


async def test_the_store_mode_comes_from_the_header_then_the_key_then_the_profile(start):
    async with start(server={"auth": "keys"}, defaults={"store": "none"}) as gateway:
        await gateway.speak("By the profile.", headers=bearer())
        await gateway.speak("By the header.", headers=bearer(store="shared") | {"Sayonce-Store": "none"})
        assert await gateway.is_empty()
        await gateway.speak("By the key.", headers=bearer(store="shared"))
        assert len(await gateway.stored()) == 1


async def test_memory_and_the_store_stay_within_their_limits(start, store):
    async with start(store={"memory_mb": 1, "max_gb": 0.002}) as gateway:
        for number in range(60):
            await gateway.speak(f"This is prompt number {number}.", headers=SHARED)
        assert 0 < gateway.origin.tiers.memory.lru.size + gateway.app.cache.renditions.size <= 2**20
        assert 0 < len(await gateway.stored()) < 60
    assert sum(path.stat().st_size for path in store.rglob("*")) <= 0.002 * 2**30


async def test_noise_is_spoken_and_counted_but_never_kept(gateway):
    for number in range(3):
        assert status(await gateway.speak(NOISE, headers=session(number))) == "miss"
    assert await gateway.is_empty()
    assert (await gateway.admin("stats"))["gate"] == {"observed": 3}


async def test_the_gate_can_refuse_or_stand_aside(start, sim):
    async with start(
        defaults={"gate": "refuse"}, voices={"open": {"voice": "voice2", "gate": "off"}}
    ) as gateway:
        refused = await gateway.speak(NOISE)
        assert (refused.status_code, refused.json()["detail"]["code"], sim.calls) == (
            422,
            "implausible_text",
            [],
        )
        assert status(await gateway.speak(NOISE, language_code="ne")) == "miss"
        assert [status(await gateway.speak(NOISE, voice="open")) for _ in range(2)] == ["miss", "hit memory"]


async def test_a_public_key_is_refused_noise_until_its_tenant_has_lately_stored_it(start, clock):
    public = {tenant: bearer("public", tenant, budget=1000) for tenant in ("acme", "globex")}
    async with start(server={"auth": "keys"}, voices={"asha": {"voice": "voice1"}}) as gateway:

        async def code(tenant):
            return (await gateway.speak(f"{NOISE}!", headers=public[tenant])).status_code

        assert await code("acme") == 422
        await gateway.speak(NOISE, headers=bearer(tenant="acme") | SHARED)
        await gateway.settle()
        await gateway.origin.state.sync()
        assert (await code("acme"), await code("globex")) == (200, 422)
        clock.ahead += 31 * MINUTE
        assert await code("acme") == 422
