"""Each paid character has the cause that is true of it."""

import pytest

from loadtest.simulator import Fault
from sayonce.cache import miss_history
from sayonce.config.settings import DAY, MINUTE
from sayonce.fills import engine_queue
from sayonce.replies import chooser
from tests.support.catalogue import warm
from tests.support.gateway import SHARED, VOICE, until
from tests.support.usage import causes_of, parameters_of

TEXT, OTHER, CODE = "Thank you for calling.", "Please hold the line.", "Your code is 4821."
SIZE = len(TEXT)


async def said(gateway, text=TEXT, **options):
    """What this request added to each cause."""
    before = await causes_of(gateway)
    await gateway.speak(text, **options)
    await gateway.settle()
    after = await causes_of(gateway)
    return {cause: more for cause in after if (more := after[cause] - before.get(cause, 0))}


async def test_one_call_is_shared_out_among_its_clips(gateway, sim):
    assert await said(gateway, f"{TEXT} {CODE}") == {"new": SIZE + 1, "personal": len(CODE)}
    assert len(sim.calls) == 1
    assert await said(gateway) == {}


@pytest.mark.parametrize(
    ("text", "headers", "cause"),
    [
        (CODE, {}, "personal"),
        ("Hello Meera Joshi.", {}, "personal"),
        (TEXT, {"Sayonce-Store": "private", "Sayonce-Subject": "meera"}, "personal"),
        (TEXT, {"Sayonce-Store": "none"}, "not_stored"),
        (TEXT, {"Sayonce-Store": "catalogue"}, "not_stored"),
    ],
)
async def test_what_is_not_shared_leaves_no_trace(gateway, clock, text, headers, cause):
    for speed in (1, 1.1):
        assert await said(gateway, text, headers=headers, voice_settings={"speed": speed}) == {
            cause: len(text)
        }
    history = gateway.origin.tiers.history
    assert not (len(history._texts) or len(history._clips))


async def test_the_nearest_clip_that_is_still_cached_names_the_parameter(gateway, clock):
    await said(gateway, voice="voice2", voice_settings={"speed": 1.1})
    assert await said(gateway) == {"parameter": SIZE}
    assert await said(gateway, voice_settings={"stability": 0.3}) == {"parameter": SIZE}
    assert await parameters_of(gateway) == {"voice": SIZE, "settings.stability": SIZE}
    clock.ahead += 31 * MINUTE
    assert await said(gateway, voice="voice3") == {"new": SIZE}


async def test_a_language_is_named_although_it_changes_the_spoken_form(gateway):
    for language in ("mr", "en"):
        await said(gateway, language_code=language)
    assert await parameters_of(gateway) == {"language": SIZE}


async def test_context_is_a_parameter_where_it_is_in_the_key(start):
    async with start(defaults={"context": "key"}) as gateway:
        for before in ("Hello.", "Good morning."):
            await said(gateway, previous_text=before)
        assert await parameters_of(gateway) == {"context": SIZE}


async def test_a_parameter_is_named_although_another_process_warmed_the_text(start):
    voices = {"asha": {"voice": VOICE, "speed": 1.1}}
    async with start(voices=voices) as warmer:
        assert await warm(warmer, {"one": TEXT, "two": OTHER}, voice="asha")
    async with start(voices=voices) as gateway:
        await said(gateway, voice="asha", voice_settings={"speed": 0.9})
        await said(gateway, OTHER, voice="asha", model_id="eleven_v3", voice_settings={"stability": 0.5})
        assert await parameters_of(gateway) == {"speed": SIZE, "model": len(OTHER)}
        assert await said(gateway, "Goodbye.", voice="asha", voice_settings={"speed": 0.9}) == {"new": 8}


async def test_a_clip_expires_from_memory_and_from_the_store(start, clock):
    async with start() as gateway:
        await said(gateway)
        clock.ahead += 31 * MINUTE
        assert await said(gateway, headers=SHARED) == {"expired": SIZE}
        await said(gateway, OTHER)
    clock.ahead += 7.5 * DAY
    async with start() as restarted:
        assert await said(restarted) == {"expired": SIZE}
        assert await said(restarted, OTHER) == {"new": len(OTHER)}


async def test_a_clip_is_evicted_from_memory_and_from_the_store(start, store):
    async with start(store={"memory_mb": 0}) as gateway:
        await said(gateway)
        await gateway.admin("purge", text=OTHER)
        assert await said(gateway, headers=SHARED) == {"evicted": SIZE}
        for name in await gateway.stored():
            await gateway.origin.store.blobs.delete(name)
        assert await said(gateway) == {"evicted": SIZE}


@pytest.mark.parametrize(("headers", "memory_mb"), [({}, 10), (SHARED, 10), (SHARED, 0)])
async def test_a_purged_clip_was_not_evicted(start, headers, memory_mb):
    async with start(store={"memory_mb": memory_mb}) as gateway:
        await said(gateway, headers=headers)
        await gateway.admin("purge", text=TEXT)
        assert await said(gateway) == {"purged": SIZE}


async def test_words_that_were_paid_for_in_vain_are_retaken_and_refused_ones_are_still_new(
    gateway, sim, monkeypatch
):
    monkeypatch.setattr(engine_queue, "RETRY_DELAYS", (0,))
    sim.fail(Fault.INVALID)
    assert await said(gateway) == {}
    sim.fail(Fault.EMPTY, 2)
    assert await said(gateway) == {"new": SIZE, "retake": SIZE}
    assert await said(gateway) == {"retake": SIZE}


async def test_warming_and_its_retakes(gateway):
    for retake in (False, True):
        assert await warm(gateway, {"one": TEXT}, retake=retake)
    assert await causes_of(gateway) == {"warming": SIZE, "retake": SIZE}


async def test_cached_words_that_are_spoken_again_to_save_a_call(start, monkeypatch):
    monkeypatch.setattr(chooser, "_SLOW_START_SECONDS", 0)
    async with start(engines={"eleven": {"concurrency": 1}}) as gateway:
        await said(gateway)
        text = f"{OTHER} {TEXT} {CODE}"
        assert await said(gateway, text) == {
            "new": len(OTHER) + 1,
            "respoken": SIZE + 1,
            "personal": len(CODE),
        }


async def test_observe_mode_still_finds_near_misses(start):
    async with start(defaults={"mode": "observe"}) as gateway:
        for speed in (1, 1.1, 1):
            assert await said(gateway, voice_settings={"speed": speed}) == {"observed": SIZE}
        assert (await gateway.admin("stats"))["near_misses"] == {"speed": 1}


async def test_only_the_latest_clips_are_remembered(start, clock, monkeypatch):
    monkeypatch.setattr(miss_history, "REMEMBERED_CLIPS", 1)
    async with start() as gateway:
        await said(gateway, f"{TEXT} {OTHER}")
        clock.ahead += 31 * MINUTE
        assert await said(gateway, f"{TEXT} {OTHER}") == {"new": SIZE + 1, "expired": len(OTHER)}


async def test_a_template_that_was_warmed_without_a_client_s_setting_names_it(gateway):
    text, setting = "Your balance is 7731 rupees.", {"voice_settings": {"stability": 0.3}}
    await warm(gateway, {"balance": "Your balance is {amount} rupees."})
    await said(gateway, text, **setting)
    await until(lambda: not gateway.origin.library._loads)
    assert await said(gateway, text, **setting) == {"parameter": len(text)}
    assert list(await parameters_of(gateway)) == ["settings.stability"]
    assert await said(gateway, CODE, **setting) == {"personal": len(CODE)}
    assert await said(gateway, text) == {"personal": len("7731")}
