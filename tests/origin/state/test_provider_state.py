"""Keys follow the settings and dictionaries that the provider stores."""

import asyncio
import logging
from dataclasses import replace

import pytest
from aiohttp import web

from devtools.processes import sayonce, write_config
from loadtest.simulator import Simulator, audio_for
from sayonce.config.loading import parse
from sayonce.config.settings import DAY
from sayonce.state import readings, watcher
from sayonce.state.readings import MAX_VERSIONS, ProviderReading, with_readings
from sayonce_edge.auth.access import Access
from sayonce_edge.keys.provider_state import Resource
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.pipeline.lookup import KeyedRequest
from sayonce_edge.state.edge_state import STATE_NAME, EdgeState, unseal
from tests.support.catalogue import on_disk, said, warm
from tests.support.gateway import SECRET, SHARED, VOICE, bearer, running, settings_for, status, until

TEXT = "Please hold the line."
PROFILE = {"voices": {"asha": {"voice": VOICE}}}
KEYS = {"auth": "keys"}
NAMES = {"pronunciation_dictionary_id": "names"}
SPEED_1 = {"voice_settings": {"speed": 1}}


def sound(**settings):
    return audio_for(TEXT, VOICE, voice_settings=settings)


async def heard(gateway, **body):
    reply = await gateway.speak(TEXT, headers=SHARED, **body)
    await gateway.settle()
    return status(reply).split()[0], reply.content


async def edit(gateway, sim, **settings):
    sim.account.settings[VOICE] = settings
    await gateway.origin.watcher.check()


def bare_key(gateway, speech):
    """The key with nothing of the provider's state in it."""
    state = gateway.origin.state.current
    return KeyedRequest.of(speech, replace(state, voices=gateway.origin.config.voices), Access("default")).key


@pytest.mark.parametrize("may_read", [True, False])
@pytest.mark.parametrize("sections", [PROFILE, {}])
async def test_speed_1_is_not_the_voices_stored_speed(start, sim, sections, may_read):
    sim.account.settings[VOICE], sim.account.may_read = {"speed": 0.8}, may_read
    async with start(**sections) as gateway:
        for result in ("miss", "hit"):
            assert await heard(gateway) == (result, sound(speed=0.8))
            assert await heard(gateway, **SPEED_1) == (result, sound())


@pytest.mark.parametrize("sections", [PROFILE, {}])
@pytest.mark.parametrize(("stored", "asked", "is_same"), [(1, 1, True), (0.8, None, True), (0.8, 1, False)])
async def test_a_first_reading_moves_only_the_keys_that_were_wrong(
    start, sim, sections, stored, asked, is_same
):
    sim.account.settings[VOICE] = {"speed": stored, "stability": 0.9}
    speech = SpeechRequest("native", TEXT, VoiceParams(VOICE, speed=asked))
    async with start(**sections) as gateway:
        job = await gateway.origin.replies.plan(speech, Access("default"))
        assert (job.key == bare_key(gateway, speech)) == is_same


async def test_speed_1_never_gets_audio_from_a_slower_baseline(start, sim):
    sim.account.settings[VOICE] = {"speed": 0.8}
    async with start(**PROFILE) as gateway:
        await heard(gateway)
        await edit(gateway, sim, speed=1)
        assert await heard(gateway, **SPEED_1) == ("miss", sound())


async def test_an_edit_misses_unless_it_is_overridden(start, sim):
    steady = {"voice_settings": {"stability": 0.2, "speed": 0.9}}
    async with start(**PROFILE) as gateway:
        await heard(gateway), await heard(gateway, **steady)
        await edit(gateway, sim, stability=0.9, speed=0.8)
        assert await heard(gateway) == ("miss", sound(stability=0.9, speed=0.8))
        assert await heard(gateway, **steady) == ("hit", sound(stability=0.2, speed=0.9))


async def test_a_clip_made_between_an_edit_and_its_reading_is_never_heard_in_place_of_the_old_sound(
    start, sim
):
    async with start(**PROFILE) as gateway:
        sim.account.settings[VOICE] = {"speed": 0.8}
        assert await heard(gateway) == ("miss", sound(speed=0.8))
        await edit(gateway, sim, speed=0.8)
        assert await heard(gateway, voice_settings={"speed": 1}) == ("miss", sound())
        await edit(gateway, sim)
    async with start(**PROFILE) as gateway:
        assert await heard(gateway) == ("miss", sound())


async def test_an_edit_is_noticed_unasked_by_other_origins_and_edges(start, sim, monkeypatch):
    speech = SpeechRequest("native", TEXT, VoiceParams(VOICE))
    async with start(store={"refresh_seconds": 0.05}) as other:
        await heard(other)
        await until(lambda: other.origin.state.current.voices.histories)
        monkeypatch.setattr(watcher, "INTERVAL_SECONDS", 0.02)
        async with start(**PROFILE):
            before = other.origin.state.current.voices
            sim.account.settings[VOICE] = {"stability": 0.9}
            await until(lambda: other.origin.state.current.voices is not before)
        assert await heard(other) == ("miss", sound(stability=0.9))
        at_edge = EdgeState.from_json(unseal(await other.origin.store.blobs.get(STATE_NAME)))
        job = await other.origin.replies.plan(speech, Access("default"))
        assert KeyedRequest.of(speech, at_edge, Access("default")).key == job.key != bare_key(other, speech)


@pytest.mark.parametrize("loses_state", [False, True])
@pytest.mark.parametrize("sections", [PROFILE, {}])
async def test_an_edit_is_noticed_at_a_restart(start, sim, store, sections, loses_state):
    async with start(**sections) as gateway:
        await heard(gateway)
    sim.account.settings[VOICE] = {"style": 0.4}
    if loses_state:
        (store / STATE_NAME).unlink()
    async with start(**sections) as gateway:
        assert await heard(gateway) == ("miss", sound(style=0.4))


@pytest.mark.parametrize("in_profile", [True, False])
async def test_a_new_version_of_a_dictionary_misses_unless_one_is_named(start, sim, in_profile):
    def using(version):
        return {"pronunciation_dictionary_locators": [NAMES | {"version_id": version} if version else NAMES]}

    sim.account.dictionaries["names"] = "v1"
    asked, options = ({}, using(None)) if in_profile else (using(None), {})
    async with start(voices={"asha": {"voice": VOICE, "options": options}}) as gateway:
        await heard(gateway, **asked), await heard(gateway, **using("v1"))
        await until(lambda: len(gateway.origin.state.current.voices.histories) == 2)
        sim.account.dictionaries["names"] = "v2"
        await gateway.origin.watcher.check()
        assert await heard(gateway, **asked) == ("miss", audio_for(TEXT, VOICE, **using("v2")))
        assert await heard(gateway, **using("v1")) == ("hit", audio_for(TEXT, VOICE, **using("v1")))


async def test_a_key_that_may_not_read_is_reported_once(start, sim, caplog):
    sim.account.may_read = False
    async with start(**PROFILE) as gateway:
        for voice in (VOICE, "voice2"):
            await heard(gateway, voice=voice, pronunciation_dictionary_locators=[NAMES])
            await gateway.origin.watcher.check()
    (record,) = [each for each in caplog.records if each.levelno >= logging.WARNING]
    assert "may not read" in record.message


async def never(_):
    await asyncio.Event().wait()


def answering(status, text):
    async def answer(_):
        return web.Response(status=status, text=text)

    return answer


NONSENSE = ["<html>", "[]", "{}", '{"speed": "fast"}', '{"speed": NaN}']
FAILURES = [never, *(answering(each, "{}") for each in (404, 405, 429, 500))]


@pytest.mark.parametrize("answer", [*FAILURES, *(answering(200, each) for each in NONSENSE)])
async def test_the_last_reading_stands_while_the_provider_gives_no_sensible_one(store, monkeypatch, answer):
    monkeypatch.setenv("SAYONCE_SECRET", SECRET)
    simulator, is_failing = Simulator(), False

    @web.middleware
    async def failing(request, handler):
        return await (answer if is_failing and request.method == "GET" else handler)(request)

    simulator.app.middlewares.append(failing)
    async with simulator as sim:
        async with running(settings_for(sim.url, store, **PROFILE)) as gateway:
            await edit(gateway, sim, stability=0.9)
            await heard(gateway)
        is_failing = True
        monkeypatch.setattr("sayonce.origin.START_SECONDS", 0.2)
        async with running(settings_for(sim.url, store, **PROFILE)) as gateway:
            assert await heard(gateway) == ("hit", sound(stability=0.9))
            assert (await heard(gateway, voice="voice2"))[0] == "miss"


async def test_requests_do_not_each_ask_the_provider_or_disturb_the_edges_tickets(start, sim):
    async with start(**PROFILE) as gateway:
        voices = gateway.origin.state.current.voices
        for number in range(5):
            await gateway.speak(f"This is number {number}.")
        await gateway.origin.watcher.check()
        assert sim.account.reads == 2
        assert gateway.origin.state.current.voices is voices


async def test_a_catalogue_only_key_plays_what_was_last_published(start, sim, store):
    async def played():
        reply = await gateway.speak(TEXT, voice="asha", headers=bearer("public"))
        assert status(reply).startswith("hit")
        return reply.content

    async with start(server=KEYS, **PROFILE) as gateway:
        gateway.client.headers.update(bearer("admin"))
        await warm(gateway, {"hold": TEXT, "bye": "Goodbye now."})
        await edit(gateway, sim, stability=0.9)
        assert await played() == sound()
        assert await heard(gateway) == ("miss", sound(stability=0.9))
        await warm(gateway, {"hold": TEXT}, prune=True)
        assert await played() == sound(stability=0.9)
        assert not on_disk(store, "Goodbye now.")
        for step in range(2 * MAX_VERSIONS):
            await edit(gateway, sim, style=(step + 1) / 100)
        assert await played() == sound(stability=0.9)


async def test_a_template_can_still_be_named_after_an_edit(start, sim):
    body = {"template": "order", "values": {"id": 7}, "voice": "asha"}
    async with start(**PROFILE) as gateway:
        await warm(gateway, {"order": "Your order {id} has been sent."})
        await edit(gateway, sim, stability=0.9)
        assert status(await gateway.client.post("/v1/speech", json=body)) == "miss"


async def test_warm_makes_the_rows_again_after_an_edit_and_the_server_plays_them(start, sim, store, tmp_path):
    config = write_config(tmp_path / "sayonce.toml", settings_for(sim.url, store, **PROFILE))
    (menu := tmp_path / "menu.csv").write_text(f"id,text,voice\nhold,{TEXT},asha\n")
    for settings in ({}, {"stability": 0.9}):
        sim.account.settings[VOICE] = settings
        await sayonce("warm", str(menu), "--config", str(config), "--format", "pcm_24000", cwd=tmp_path)
        assert said(sim) == [TEXT]
    async with start(**PROFILE) as gateway:
        assert await heard(gateway) == ("hit", sound(stability=0.9))


def after(state, voice, began, **values):
    reading = ProviderReading(values, began, "eleven", is_used=True, is_in_profile=False)
    histories = with_readings(state, {Resource("url", "voice", voice): reading})
    return replace(state, voices=replace(state.voices, histories=histories))


def test_a_slow_origins_older_reading_does_not_undo_an_edit():
    state = EdgeState(b"", parse({}).voices)
    for began, speed in ((0, 1), (200, 0.8), (199, 1)):
        state = after(state, "a", began, speed=speed)
    assert [each.edits()["speed"][0] for each in state.voices.histories.values()] == [0.8]


def test_only_an_idle_voice_that_was_never_edited_makes_room(monkeypatch):
    monkeypatch.setattr(readings, "MAX_RESOURCES", 2)
    state = EdgeState(b"", parse({}).voices)
    for voice, began, speed in (("edited", 0, 1), ("edited", 1, 0.8), ("idle", 2, 1), ("early", 3, 1)):
        state = after(state, voice, began, speed=speed)
    assert [each.id for each in state.voices.histories] == ["edited", "idle"]
    assert [each.id for each in after(state, "late", 40 * DAY, speed=1).voices.histories] == [
        "edited",
        "late",
    ]


async def test_a_voice_that_is_only_warmed_is_watched_too(start, sim):
    for settings in ({}, {"stability": 0.9}):
        sim.account.settings[VOICE] = settings
        async with start() as gateway:
            await warm(gateway, {"hold": TEXT})
        assert said(sim) == [TEXT]
