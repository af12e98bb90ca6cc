"""The private pool, `forget` and `purge`."""

import pytest

from sayonce.config.settings import MINUTE
from tests.support.gateway import SHARED, VOICE, bearer, status

BALANCE = "मीरा, तुमची शिल्लक रु. ५०० आहे."
WELCOME = "संत सेवेत स्वागत आहे."
HOLD = "कृपया थांबा."


def private(subject):
    return {"Sayonce-Store": "private", "Sayonce-Subject": subject}


async def link_to(gateway, text, headers=None):
    made = await gateway.client.post("/v1/links", json={"text": text, "voice": VOICE}, headers=headers)
    return made.json()["url"]


async def test_a_private_clip_is_for_its_subject_only_and_for_an_hour(start, clock):
    async with start() as gateway:
        assert status(await gateway.speak(BALANCE, headers=private("meera"))) == "miss"
        assert (len(await gateway.stored("private")), await gateway.stored()) == (1, [])
    async with start() as gateway:
        again = await gateway.speak(BALANCE, headers=private("meera"))
        assert (status(again), again.headers["cache-control"]) == ("hit store", "no-store")
        for others in (private("ravi"), {"Sayonce-Subject": "meera"}, {}):
            assert status(await gateway.speak(BALANCE, headers=others)) == "miss"
        clock.ahead += 61 * MINUTE
        assert status(await gateway.speak(BALANCE, headers=private("meera"))) == "miss"
        assert not len(gateway.app.cache.renditions)


async def test_a_private_reply_uses_shared_clips_and_adds_none(gateway, sim):
    await gateway.speak(HOLD, headers=SHARED)
    await gateway.settle()
    assert status(await gateway.speak(f"{HOLD} {WELCOME}", headers=private("meera"))) == "partial"
    assert (len(await gateway.stored()), len(await gateway.stored("private"))) == (1, 1)
    assert status(await gateway.speak(WELCOME)) == "miss"


async def test_forget_erases_one_person_and_names_nobody_in_the_store(gateway, store):
    for subject in ("meera", "ravi"):
        await gateway.speak(BALANCE, headers=private(subject))
    await gateway.speak("Hello, Meera.", headers={"Sayonce-Subject": "meera"})
    link = await link_to(gateway, BALANCE, {"Sayonce-Subject": "meera"})
    await gateway.settle()
    assert not any(b"meera" in path.read_bytes() for path in store.rglob("*") if path.is_file())
    report = await gateway.admin("forget", subject="meera")
    assert report["removed"] == {"learned": 0, "published": 0, "private": 2}
    assert any("provider" in place for place in report["beyond_reach"])
    assert status(await gateway.speak(BALANCE, headers=private("meera"))) == "miss"
    assert status(await gateway.speak("Hello, Meera.")) == "miss"
    assert (await gateway.client.get(link)).status_code == 404
    assert status(await gateway.speak(BALANCE, headers=private("ravi"))) == "hit memory"


async def test_forget_reaches_a_fill_that_was_running(gateway, sim):
    hold = sim.hold(after_chunks=1)
    async with gateway.stream(BALANCE, headers=private("meera")) as response:
        await gateway.admin("forget", subject="meera")
        hold.release()
        await response.aread()
    assert await gateway.is_empty()


async def test_purging_a_text_reaches_every_voice_spelling_and_reply_that_holds_it(start):
    voices = {
        "lenient": {"voice": "voice2", "language": "mr", "match": "lenient"},
        "whole": {"voice": "voice3", "reuse": "whole"},
    }
    asked = [
        (WELCOME, {}),
        (WELCOME.replace("संत", "सन्त"), {"language_code": "mr"}),
        (WELCOME, {"language_code": "hi"}),
        (WELCOME, {"voice": "lenient"}),
        (f"{HOLD} {WELCOME}", {"voice": "whole"}),
    ]
    async with start(voices=voices) as gateway:
        for text, options in [*asked, (HOLD, {})]:
            await gateway.speak(text, headers=SHARED, **options)
        link, other_link = await link_to(gateway, f"{HOLD} {WELCOME}"), await link_to(gateway, HOLD)
        await gateway.settle()
        assert (await gateway.admin("purge", text=WELCOME))["removed"] == {
            "learned": 5,
            "published": 0,
            "private": 1,
        }
        for text, options in asked:
            assert status(await gateway.speak(text, **options)) == "miss"
        assert len(await gateway.stored()) == 1
        assert status(await gateway.speak(HOLD)) == "hit memory"
        assert [(await gateway.client.get(each)).status_code for each in (link, other_link)] == [404, 200]


@pytest.mark.parametrize(
    ("words", "text"),
    [("राम", "रामाला फोन करा."), ("आनन्द", "आनंद आले आहेत."), ("meera  RAO", "Please welcome Meera Rao.")],
)
async def test_purging_by_words(gateway, words, text):
    await gateway.speak(f"{HOLD} {text}", headers=SHARED)
    await gateway.settle()
    assert (await gateway.admin("purge", containing=words))["removed"]["learned"] == 1
    assert [status(await gateway.speak(each)) for each in (HOLD, text)] == ["hit memory", "miss"]


@pytest.mark.parametrize("name", ["asha", VOICE])
async def test_purging_a_voice(start, name):
    async with start(voices={"asha": {"voice": VOICE}}) as gateway:
        for voice in ("asha", "voice2"):
            await gateway.speak(HOLD, voice=voice, headers=SHARED)
        await gateway.settle()
        await gateway.admin("purge", voice=name)
        assert [status(await gateway.speak(HOLD, voice=voice)) for voice in ("asha", "voice2")] == [
            "miss",
            "hit memory",
        ]


async def test_purging_all_stops_at_the_tenant(start):
    async with start(server={"auth": "keys"}) as gateway:
        for tenant in ("acme", "acme-2"):
            await gateway.speak(HOLD, headers=bearer(tenant=tenant) | SHARED)
        await gateway.settle()
        await gateway.admin("purge", bearer("admin", "acme"), all=True)
        assert status(await gateway.speak(HOLD, headers=bearer(tenant="acme"))) == "miss"
        assert status(await gateway.speak(HOLD, headers=bearer(tenant="acme-2"))) == "hit edge"


@pytest.mark.parametrize(
    "body", [{}, {"all": False}, {"containing": " "}, {"text": ""}, {"all": True, "voise": "a"}]
)
async def test_an_unclear_purge_removes_nothing(gateway, body):
    await gateway.speak(HOLD, headers=SHARED)
    await gateway.settle()
    assert (await gateway.client.post("/v1/admin/purge", json=body)).status_code == 422
    assert len(await gateway.stored()) == 1


@pytest.mark.parametrize("rules", [{"reuse": "whole"}, {"reuse": "clause", "splice_numbers": True}])
async def test_purging_a_text_reaches_clips_cut_under_an_earlier_setting(start, rules):
    text = "नमस्कार मीरा, तुमची गाडी 5 मिनिटांत येईल."
    async with start(voices={"asha": {"voice": "voice2", **rules}}) as gateway:
        await gateway.speak(f"{text} {HOLD}", headers=SHARED, voice="asha")
        await gateway.settle()
    async with start(voices={"asha": {"voice": "voice2"}}) as gateway:
        await gateway.admin("purge", text=text)
        assert len(await gateway.stored()) == (rules["reuse"] != "whole")
