"""What the origin may assume of any engine. A new kind is tested as soon as its file exists."""

import asyncio
from contextlib import aclosing

import numpy as np
import pytest

from sayonce.engines.hosted.engine import HostedSettings
from sayonce.engines.interface import EngineFailure, EngineSetupError, Utterance
from sayonce.engines.registry import ENGINES, KINDS, build_engine
from sayonce_edge.dialects import DIALECTS
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.model.voice_params import VoiceParams
from tests.support.engines import running, say
from tests.support.piper import piper_voices_dir

SHORT = "Yes, please."
LONG = "Your order has left the depot. It should reach you before noon."


@pytest.fixture(params=KINDS)
def settings(request, sim):
    """An engine's default settings, except that no test leaves this machine or the checkout."""
    kind = KINDS[request.param]
    if issubclass(kind, HostedSettings):
        return kind(base_url=sim.url)
    if request.param == "piper":
        return kind(voices_dir=str(piper_voices_dir()), concurrency=1)
    return kind()


@pytest.fixture
def voice(settings):
    return ENGINES[settings.kind].example_voice


@pytest.fixture
async def engine(settings, voice):
    async with running(settings, [voice]) as engine:
        yield engine


async def test_it_speaks_whole_audible_audio_and_times_every_character_or_none(engine, voice):
    heard = await say(engine, LONG, voice)
    samples = np.frombuffer(heard.audio, "<i2")
    duration = len(samples) * 1000 / engine.sample_rate(VoiceParams(voice))
    timings = heard.timings

    assert 35 < duration / len(LONG) < 120
    assert 1000 < samples.std() < 10_000
    assert timings.text == (LONG if engine.has_timings else "")
    if not timings.text:
        return
    assert list(timings.starts) == sorted(timings.starts)
    assert all(0 <= start <= end <= duration for start, end in zip(timings.starts, timings.ends, strict=True))
    assert 0.35 < timings.starts[LONG.index("It")] / duration < 0.65
    assert timings.ends[-1] > 0.9 * duration


async def test_simultaneous_utterances_each_get_their_own_audio(engine, voice):
    heard = await asyncio.gather(*(say(engine, text, voice) for text in (LONG, SHORT, SHORT, LONG)))
    sizes = [len(each.audio) for each in heard]
    assert min(sizes[0], sizes[3]) > 2 * max(sizes[1], sizes[2])


async def test_it_streams_and_an_abandoned_utterance_leaves_nothing_behind(engine, voice):
    async with aclosing(engine.speak(Utterance(" ".join([LONG] * 100), VoiceParams(voice)))) as chunks:
        async for chunk in chunks:
            if chunk.audio:
                break

    heard = await say(engine, SHORT, voice)
    assert heard.timings.text in (SHORT, "")
    assert 0.3 < len(heard.audio) / 2 / engine.sample_rate(VoiceParams(voice)) < 2


@pytest.mark.parametrize("name", ["", "..", "../../etc/passwd", "a/b", "a?b", "a\r\nb", "a\0", "\ud800"])
async def test_a_voice_cannot_be_a_path(engine, name):
    with pytest.raises(Refusal) as checked:
        engine.check(VoiceParams(name))
    with pytest.raises(Refusal) as spoken:
        await say(engine, SHORT, name)
    assert checked.value.cause is spoken.value.cause is Cause.VOICE_NOT_FOUND


async def test_a_profile_with_an_impossible_voice_stops_the_start(settings):
    with pytest.raises(EngineSetupError, match="no/such"):
        await build_engine(settings).start(["no/such"])


async def test_an_elevenlabs_request_passes_the_check_but_a_named_style_does_not(engine, voice):
    engine.check(
        VoiceParams(
            voice,
            model="eleven_v3",
            language="en-US",
            speed=1.1,
            pitch=0,
            style=0.3,
            settings={"stability": 0.5},
            options={"seed": 1},
            query={"optimize_streaming_latency": "2"},
        )
    )
    with pytest.raises(Refusal, match="style") as raised:
        engine.check(VoiceParams(voice, style="cheerful"))
    assert raised.value.cause is Cause.UNSUPPORTED_OPTION


async def test_a_dialogue_is_spoken_or_refused_by_name(engine, voice):
    turns = [{"text": SHORT, "voice_id": voice}, {"text": LONG, "voice_id": "other"}]
    speaking = say(engine, f"{SHORT} {LONG}", voice, options={"dialogue": turns})
    if engine.has_dialogue:
        assert (await speaking).timings.text == f"{SHORT} {LONG}"
    else:
        with pytest.raises(Refusal, match="dialogue"):
            await speaking


async def test_once_closed_it_fails_and_may_be_closed_again(engine, voice):
    await engine.close()
    with pytest.raises(EngineFailure):
        await say(engine, SHORT, voice)


@pytest.mark.parametrize("kind", KINDS)
def test_settings_are_described_and_name_their_kind(kind):
    assert all(field.description for field in KINDS[kind].model_fields.values())
    assert KINDS[kind](revision="2").identity().items() >= {"kind": kind, "revision": "2"}.items()


def test_the_built_in_kinds_keep_their_order_and_their_abilities():
    built_in = [(kind, each.has_timings, each.has_dialogue) for kind, each in ENGINES.items()][:5]
    assert built_in == [
        ("elevenlabs", True, True),
        ("sarvam", False, False),
        ("openai", False, False),
        ("espeak", True, False),
        ("piper", True, False),
    ]


@pytest.mark.parametrize("kind", [name for name, kind in KINDS.items() if issubclass(kind, HostedSettings)])
@pytest.mark.parametrize("group", ["settings", "options"])
async def test_an_unknown_field_reaches_the_provider_or_is_refused_by_name(sim, kind, group):
    voice = ENGINES[kind].example_voice
    params = DIALECTS[kind].normalise(VoiceParams(voice, **{group: {"huskiness": 2}}))
    async with running(KINDS[kind](base_url=sim.url), [voice]) as engine:
        try:
            await say(engine, SHORT, voice, settings=params.settings, options=params.options)
            told = repr(sim.calls[-1].body)
        except Refusal as refusal:
            told = refusal.message
    assert "huskiness" in told
