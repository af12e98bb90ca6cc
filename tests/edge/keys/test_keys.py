"""What shares audio, and what never does."""

import json

import pytest

from loadtest.simulator import audio_for
from tests.support.gateway import SHARED, VOICE, bearer, status
from tests.support.paths import DATA

TEXT = "Please hold the line."
PAIRS = [json.loads(line) for line in (DATA / "key_pairs.jsonl").open(encoding="utf-8")]

CHANGES = [
    {"voice": "voice2"},
    {"model_id": "eleven_v3"},
    {"model_id": "eleven_flash_v2_5"},
    {"language_code": "en"},
    {"language_code": "en-GB"},
    {"seed": 0},
    {"seed": 1},
    {"voice_settings": {"stability": 0.5}},
    {"voice_settings": {"stability": 0.51}},
    {"voice_settings": {"similarity_boost": 0.5}},
    {"voice_settings": {"use_speaker_boost": False}},
    {"voice_settings": {"speed": 1.1}},
    {"voice_settings": {"style": 0}},
    {"voice_settings": {"new_knob": 1}},
    {"pronunciation_dictionary_locators": [{"pronunciation_dictionary_id": "d", "version_id": "1"}]},
    {"pronunciation_dictionary_locators": [{"pronunciation_dictionary_id": "d", "version_id": "2"}]},
    {"apply_text_normalization": "off"},
    {"apply_language_text_normalization": True},
    {"use_pvc_as_ivc": True},
    {"audio_effects": {"filter_preset_id": "phone"}},
    {"query": {"optimize_streaming_latency": "3"}},
    {"query": {"new_knob": "1"}},
    {"new_knob": 1},
    {"new_knob": "1"},
    {"new_knob": True},
    {"new_knob": [1]},
    {"new_knob": {"a": 1}},
]


async def test_changing_any_one_parameter_misses(gateway, sim):
    for change in [{}, *CHANGES]:
        assert status(await gateway.speak(TEXT, headers=SHARED, **change)) == "miss", change
    for change in [{}, *CHANGES]:
        assert status(await gateway.speak(TEXT, headers=SHARED, **change)) == "hit edge", change
    assert len(sim.calls) == len(CHANGES) + 1
    assert sim.calls[-1].body["new_knob"] == {"a": 1}


@pytest.mark.parametrize(
    "same",
    [
        {"format": "ulaw_8000"},
        {"route": "/stream/with-timestamps"},
        {"model_id": None, "voice_settings": None, "seed": None, "new_knob": None},
        {"voice_settings": {}},
        {"voice_settings": {"stability": None, "speed": 1.0}},
        {"model_id": "eleven_multilingual_v2", "query": {"model_id": "eleven_multilingual_v2"}},
        {
            "apply_text_normalization": "auto",
            "use_pvc_as_ivc": False,
            "pronunciation_dictionary_locators": [],
        },
        {"query": {"optimize_streaming_latency": "0", "enable_logging": "true", "xi-api-key": "k"}},
        {"previous_text": "Hello.", "next_request_ids": ["a"]},
    ],
    ids=str,
)
async def test_what_cannot_change_the_sound_hits(gateway, sim, same):
    await gateway.speak(TEXT)
    assert status(await gateway.speak(TEXT, **same)) == "hit memory"
    assert len(sim.calls) == 1


async def test_json_spelling_does_not_matter(gateway, sim):
    for body in (
        '{"text": "Hi there.", "seed": 1, "voice_settings": {"stability": 1, "style": 0.5},'
        ' "x": {"a": 1, "b": 2}}',
        '{"x":{"b":2.0,"a":1},"voice_settings":{"style":5e-1,"stability":1.0},"seed":1.0,"text":"Hi\\u0020there."}',
    ):
        assert (await gateway.client.post(f"/v1/text-to-speech/{VOICE}", content=body)).status_code == 200
    assert len(sim.calls) == 1


async def test_both_dialects_and_both_names_of_a_voice_share_audio(start, sim):
    asha = {"voice": VOICE, "language": "mr-IN", "model": "eleven_v3", "settings": {"speed": 1.1}}
    async with start(voices={"asha": asha}) as gateway:
        await gateway.speak("नमस्कार.", voice="asha")
        await gateway.speak("नमस्कार.", language_code="mr_in", voice_settings={"speed": 1.1})
        native = await gateway.client.post(
            "/v1/speech", json={"text": "नमस्कार.", "voice": "asha", "speed": 1.1}
        )
        assert status(native) == "hit memory"
    [sent] = sim.calls
    assert (sent.voice, sent.body["model_id"], sent.body["language_code"]) == (VOICE, "eleven_v3", "mr")


async def test_a_spelt_out_default_still_overrides_the_profile(start, sim):
    async with start(voices={"asha": {"voice": VOICE, "model": "eleven_v3", "speed": 1.2}}) as gateway:
        await gateway.speak(TEXT)
        assert status(await gateway.speak(TEXT, model_id="eleven_multilingual_v2")) == "miss"
        assert status(await gateway.speak(TEXT, voice_settings={"speed": 1})) == "miss"
    assert sim.calls[1].body["model_id"] == "eleven_multilingual_v2"
    assert sim.calls[2].body["voice_settings"] == {"speed": 1}


@pytest.mark.parametrize(
    "change",
    [
        {"defaults": {"model": "eleven_v3"}},
        {"defaults": {"settings": {"stability": 0.3}}},
        {"defaults": {"match": "lenient"}},
        {"engines": {"eleven": {"revision": "2"}}},
        {"engines": {"eleven": {"sample_rate": 16000}}},
        {"voices": {"asha": {"voice": VOICE, "options": {"seed": 3}}}},
    ],
    ids=str,
)
async def test_a_changed_config_never_replays_the_old_audio(start, change):
    for sections, expected in (({}, "miss"), (change, "miss"), ({}, "hit store")):
        async with start(**sections) as gateway:
            assert status(await gateway.speak(TEXT, headers=SHARED)) == expected


async def test_context_can_be_part_of_the_key(start):
    async with start(defaults={"context": "key"}) as gateway:
        said = [
            await gateway.speak(TEXT, previous_text=before, headers=SHARED) for before in ("A.", "B.", "A.")
        ]
    assert [status(each) for each in said] == ["miss", "miss", "hit edge"]


async def test_tenants_share_nothing(start, sim):
    async with start(server={"auth": "keys"}) as gateway:
        for tenant in ("acme", "globex"):
            assert status(await gateway.speak(TEXT, headers=bearer(tenant=tenant) | SHARED)) == "miss"
        assert (await gateway.admin("stats", bearer("admin", "initech")))["requests"] == {}
        _, _, tenants, fingerprints, keys = zip(
            *(name.split("/") for name in await gateway.stored()), strict=True
        )
    assert sorted(tenants) == ["acme", "globex"]
    assert len(set(fingerprints)) == len(set(keys)) == 2


async def test_object_names_say_nothing_without_the_salt(start, tmp_path):
    names = []
    for folder in ("one", "two"):
        async with start(store={"url": str(tmp_path / folder)}) as gateway:
            await gateway.speak(TEXT, headers=SHARED)
            [name] = await gateway.stored()
            names.append(name.split("/")[3:])
    assert not set(names[0]) & set(names[1])


@pytest.mark.parametrize("match", ["strict", "lenient"])
async def test_key_pairs_behave_as_marked(start, sim, match):
    async with start(defaults={"match": match}) as gateway:
        for seed, pair in enumerate(PAIRS):
            options = {"language_code": pair["language"], "seed": seed, "headers": SHARED}
            first = await gateway.speak(pair["a"], **options)
            calls = len(sim.calls)
            second = await gateway.speak(pair["b"], **options)
            shares = pair["share"] == "always" or pair["share"] == match
            assert (status(first), status(second).startswith("hit")) == ("miss", shares), pair
            assert (first.content == second.content) == (len(sim.calls) == calls) == shares, pair


async def test_the_engine_gets_repaired_text(gateway, sim):
    response = await gateway.speak("  अाज\u200b  हाेता ", language_code="mr")
    assert sim.calls[0].text == "आज होता"
    assert response.content == audio_for("आज होता", VOICE, language_code="mr")


async def test_stats_name_the_parameter_behind_a_near_miss(gateway):
    await gateway.speak(TEXT, model_id="eleven_v3")
    await gateway.speak(TEXT, model_id="eleven_v3", voice_settings={"stability": 0.3})
    assert (await gateway.admin("stats"))["near_misses"] == {"settings.stability": 1}
