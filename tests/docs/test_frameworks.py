"""Real Pipecat and LiveKit, set up by the recipes in docs/clients.md."""

import asyncio
import json
import os
import socket
from pathlib import Path
from types import SimpleNamespace

import pytest
import pytest_asyncio

from devtools.processes import sayonce
from loadtest.simulator import Fault
from loadtest.simulator.sockets import SocketSimulator
from loadtest.simulator.speech import MS_PER_CHARACTER
from sayonce_edge.text.split import split
from tests.docs.recipes import RECIPES, names, settings
from tests.support.environments import frameworks_python
from tests.support.gateway import SECRET, key_for, merged, running

pytestmark = [
    pytest.mark.asyncio(loop_scope="module"),
    pytest.mark.xdist_group("frameworks"),
    pytest.mark.timeout(600),
]

A_REQUEST_A_SENTENCE = [
    "Pipecat: ElevenLabs HTTP",
    "Pipecat: Sarvam HTTP",
    "LiveKit: OpenAI",
    "Pipecat: Google",
]
TIMED_SOCKETS = [
    "Pipecat: ElevenLabs socket",
    "Pipecat: ElevenLabs dialogue socket",
    "LiveKit: ElevenLabs Flash",
    "LiveKit: ElevenLabs v3",
]
CLIENTS = [*TIMED_SOCKETS, "Pipecat: Sarvam socket", "LiveKit: Sarvam", *A_REQUEST_A_SENTENCE]

ENGLISH = [
    "Welcome to the clinic today. How can I help you?",
    "The doctor is free this evening. Shall I book that for you? It takes a moment.",
    "Thank you for calling us.",
]
MARATHI = [
    "नमस्कार, दवाखान्यात आपले स्वागत आहे. मी आपली काय मदत करू?",
    "आज संध्याकाळी दवाखान्यात डॉ. जोशी आणि त्यांच्या सहकारी सौ. पाटील उपलब्ध आहेत.",
    "पहिल्या तपासणीचे एकूण शुल्क रु. ५०० आहे. फोन केल्याबद्दल धन्यवाद.",
]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def agent():
    python, pipe = frameworks_python(), asyncio.subprocess.PIPE
    variables = {"PATH": os.environ["PATH"], "LOGURU_LEVEL": "WARNING", "ORT_DISABLE_TELEMETRY": "1"}
    process = await asyncio.create_subprocess_exec(
        python, Path(__file__).with_name("agent.py"), stdin=pipe, stdout=pipe, env=variables
    )

    async def converse(recipe, given, turns, **events):
        order = {"recipe": recipe, "names": given, "turns": turns, **events}
        process.stdin.write(json.dumps(order).encode() + b"\n")
        heard = json.loads(await process.stdout.readline())
        assert isinstance(heard, list), heard
        for text, turn in zip(turns, heard, strict=True):
            speech = sum(len(word) for word in text.split()) * MS_PER_CHARACTER / 1000
            assert speech < turn["seconds"] < 2 * speech
        return heard

    yield converse
    process.terminate()
    await process.wait()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SAYONCE_SECRET", SECRET)
        async with SocketSimulator() as sim, running(settings(sim.url, folder / "store")) as gateway:

            async def command(*arguments, tenant):
                key = {"SAYONCE_KEY": key_for("admin", tenant)}
                finished = await sayonce(*arguments, "--url", gateway.url, cwd=folder, env=key)
                assert finished.code == 0, finished.err
                return finished.out

            yield SimpleNamespace(sim=sim, url=gateway.url, folder=folder, command=command)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def warmed(site):
    rows = [{"text": text, "voice": voice} for voice in ("asha", "rohan", "meera") for text in MARATHI]
    (site.folder / "prompts.json").write_text(json.dumps(rows))
    await asyncio.gather(
        site.command("warm", "prompts.json", tenant="sentences"),
        site.command("warm", "prompts.json", "--pieces", tenant="pieces"),
    )


def check_words(text, words):
    """Within a sentence the simulator takes a fixed time a character. Between two is its pause, or ours."""
    assert [word for word, _ in words] == text.split()
    times, end = iter(time for _, time in words), None
    for sentence in split(text, "en"):
        start = next(times)
        assert end is None or MS_PER_CHARACTER / 2000 < start - end < 0.7
        offsets = [at + 1 for at, character in enumerate(sentence.strip()) if character == " "]
        expected = [start + offset * MS_PER_CHARACTER / 1000 for offset in offsets]
        assert [next(times) for _ in offsets] == pytest.approx(expected, abs=0.02)
        end = start + len(sentence.strip()) * MS_PER_CHARACTER / 1000


@pytest.mark.parametrize("client", CLIENTS)
async def test_a_repeated_conversation_makes_no_engine_call(agent, site, client):
    given = names(site.url, key_for(tenant=f"client{CLIENTS.index(client)}"))
    for expected in ([each.strip() for text in ENGLISH for each in split(text, "en")], []):
        site.sim.calls.clear()
        heard = await agent(RECIPES[client], given, ENGLISH)
        said = [each.strip() for call in site.sim.calls for each in split(call.text, "en")]
        assert sorted(said) == sorted(expected)
        for text, turn in zip(ENGLISH, heard, strict=True):
            if client in TIMED_SOCKETS:
                check_words(text, turn["words"])
            elif client == "Pipecat: ElevenLabs HTTP":
                assert [word for word, _ in turn["words"]] == text.split()


@pytest.mark.parametrize("client", CLIENTS)
async def test_the_first_marathi_conversation_after_warming_makes_none(agent, site, warmed, client):
    site.sim.calls.clear()
    key = key_for(tenant="pieces" if client in A_REQUEST_A_SENTENCE else "sentences")
    heard = await agent(RECIPES[client], names(site.url, key), MARATHI)
    assert [call.text for call in site.sim.calls] == []
    if client in TIMED_SOCKETS:
        assert [[word for word, _ in turn["words"]] for turn in heard] == [text.split() for text in MARATHI]


@pytest.mark.parametrize("client", TIMED_SOCKETS)
async def test_the_turn_after_an_interruption_is_whole_and_alone(agent, site, client):
    given = names(site.url, key_for(tenant="interrupted"))
    unheard = "Let me read you all of our terms first. They are rather long. " * 3 + "Firstly"
    heard = await agent(RECIPES[client], given, ENGLISH, interrupted=unheard)
    assert [[word for word, _ in turn["words"]] for turn in heard] == [text.split() for text in ENGLISH]


@pytest.mark.parametrize("client", ["Pipecat: Azure", "Pipecat: Azure HTTP", "LiveKit: Azure"])
async def test_an_azure_service_goes_from_miss_to_hit_and_can_be_interrupted(agent, site, client):
    recipe = RECIPES[client.removesuffix(" HTTP")]
    recipe = recipe.replace("AzureTTS", "AzureHttpTTS") if client.endswith("HTTP") else recipe
    given, turns = names(site.url, key_for(tenant=f"azure{len(client)}{client[0].lower()}")), ENGLISH[:1]
    for expected in ([each.strip() for each in split(turns[0], "en")], []):
        site.sim.calls.clear()
        [heard] = await agent(recipe, given, turns)
        assert [call.text for call in site.sim.calls] == expected
    unheard = "Let me read you all of our terms first. They are rather long. " * 3 + "Firstly"
    [after] = await agent(recipe, given, turns, interrupted=unheard)
    assert after["seconds"] == pytest.approx(heard["seconds"], abs=0.02)
    if client == "Pipecat: Azure":
        assert (
            [word for word, _ in heard["words"]] == [word for word, _ in after["words"]] == turns[0].split()
        )


async def test_a_change_of_speed_does_not_cut_off_the_turn_before_it(agent, site, monkeypatch):
    """Pipecat applies it by closing the context, just as it interrupts. By 1.19 it does so in mid-speech."""
    monkeypatch.setattr(site.sim, "first_audio", 0.2)
    recipe = RECIPES["Pipecat: ElevenLabs socket"] + "tts._pause_frame_processing = False"
    given = names(site.url, key_for(tenant="speed"))
    await agent(recipe, given, ENGLISH, changes_speed=True)


@pytest.mark.parametrize("client", [each for each in CLIENTS if each not in A_REQUEST_A_SENTENCE])
async def test_in_observe_mode_a_conversation_is_the_providers_own_socket(agent, site, client):
    site.sim.calls.clear()
    site.sim.connections.clear()
    observing = merged(settings(site.sim.url, site.folder / "observed"), {"defaults": {"mode": "observe"}})
    async with running(observing) as gateway:
        await agent(RECIPES[client], names(gateway.url, key_for()), ENGLISH)
        counted = gateway.origin.stats.of("default")["characters"]
    assert (bool(site.sim.connections), site.sim.calls) == (True, [])
    assert "sayonce_" not in repr(site.sim.connections)
    assert counted["observed"] == sum(len(each.strip()) for text in ENGLISH for each in split(text, "en"))


@pytest.mark.parametrize(
    "client", ["Pipecat: Cartesia socket", "Pipecat: Cartesia HTTP", "LiveKit: Cartesia"]
)
async def test_cartesias_services_go_from_miss_to_hit_and_survive_interruptions(agent, site, client):
    sonic = {
        "engines": {"sonic": {"kind": "cartesia", "base_url": site.sim.url}},
        "voices": {"asha": {"engine": "sonic", "model": "sonic-3-2026-01-12"}},
    }
    site.sim.calls.clear()
    unheard = "Let me read you all of our terms first. They are rather long. " * 3 + "Firstly"
    async with running(merged(settings(site.sim.url, site.folder / client), sonic)) as gateway:
        for events in ({}, {}, {"interrupted": unheard}):
            heard = await agent(RECIPES[client], names(gateway.url, key_for()), ENGLISH, **events)
            said = [each.strip() for call in site.sim.calls for each in split(call.text, "en")]
            expected = [each.strip() for text in ENGLISH for each in split(text, "en")]
            assert sorted(each for each in said if not events or each not in unheard) == sorted(expected)
            for text, turn in zip(ENGLISH, heard, strict=True) if "HTTP" not in client else ():
                check_words(text, turn["words"])
    assert {(call.path, call.body["model_id"]) for call in site.sim.calls} == {
        ("/tts/sse", "sonic-3-2026-01-12")
    }


@pytest.mark.parametrize("client", ["Pipecat: Cartesia socket", "LiveKit: Cartesia"])
async def test_cartesias_services_play_marathi_that_was_warmed_on_another_engine(agent, site, warmed, client):
    """Told no language, both send `en`."""
    site.sim.calls.clear()
    for recipe in (RECIPES[client], RECIPES[client].replace(', language="mr"', "")):
        heard = await agent(recipe, names(site.url, key_for(tenant="sentences")), MARATHI)
        assert [[word for word, _ in turn["words"]] for turn in heard] == [text.split() for text in MARATHI]
    assert "language" not in recipe
    assert site.sim.calls == []


async def test_livekit_does_not_take_a_cut_off_cartesia_turn_for_a_whole_one(agent, site):
    site.sim.fail(Fault.CUT, text=ENGLISH[-1])
    with pytest.raises(AssertionError, match="Cartesia returned error"):
        await agent(RECIPES["LiveKit: Cartesia"], names(site.url, key_for(tenant="cut")), ENGLISH[-1:])


async def test_stats_name_the_parameter_behind_near_misses(agent, site):
    given, recipe = names(site.url, key_for(tenant="near")), RECIPES["LiveKit: Sarvam"]
    for each in (recipe, recipe.replace('target_language_code="mr-IN",', "")):
        await agent(each, given, ENGLISH[-1:])
    assert json.loads(await site.command("stats", "--json", tenant="near"))["near_misses"] == {"language": 1}


@pytest.mark.parametrize("client", ["Pipecat: failing over", "LiveKit: failing over"])
async def test_an_agent_fails_over_when_sayonce_is_down(agent, site, client):
    """The running gateway stands in for the provider."""
    site.sim.calls.clear()
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        down = names(f"http://127.0.0.1:{unanswered.getsockname()[1]}", "any")
        provider = names(site.url, key_for(tenant=client[:7].lower()), "provider_")
        await agent(RECIPES[client], down | provider, ENGLISH[-1:])
    assert [call.text for call in site.sim.calls] == ENGLISH[-1:]
