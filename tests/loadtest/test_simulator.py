import asyncio
import base64
import io
import random
import statistics
import sys

import av
import httpx
import numpy as np
import pytest
from elevenlabs import AsyncElevenLabs
from elevenlabs.core import ApiError

from devtools.programs import ROOT
from loadtest.simulator import Fault, Simulator, audio_for
from loadtest.simulator.script import draw
from sayonce_edge.model.formats import FORMATS, Codec

TEXT = "नमस्कार, आपले स्वागत आहे."
AUDIO = audio_for(TEXT, "asha")
PCM = {"text": TEXT, "output_format": "pcm_24000"}


@pytest.fixture
async def http():
    async with httpx.AsyncClient(trust_env=False) as client:
        yield client


@pytest.fixture
def sdk(sim, http):
    return AsyncElevenLabs(api_key="key", base_url=sim.url, httpx_client=http).text_to_speech


async def joined(stream):
    return b"".join([chunk async for chunk in stream])


async def test_the_sdk_hears_the_same_audio_on_all_four_routes(sim, sdk):
    whole = await sdk.convert_with_timestamps("asha", **PCM)
    lines = [line async for line in sdk.stream_with_timestamps("asha", **PCM)]

    assert await joined(sdk.convert("asha", **PCM)) == AUDIO
    assert await joined(sdk.stream("asha", **PCM)) == AUDIO
    assert base64.b64decode(whole.audio_base_64) == AUDIO
    assert b"".join(base64.b64decode(line.audio_base_64) for line in lines) == AUDIO
    assert len(base64.b64decode(lines[0].audio_base_64)) == 4800
    assert "".join(whole.alignment.characters) == TEXT
    assert "".join("".join(line.alignment.characters) for line in lines if line.alignment) == TEXT
    assert whole.alignment.character_end_times_seconds[-1] == len(AUDIO) / 48000
    assert [call.route for call in sim.calls] == [
        "/with-timestamps",
        "/stream/with-timestamps",
        "",
        "/stream",
    ]
    assert (sim.characters, sim.running, sim.peak) == (4 * len(TEXT), 0, 1)


@pytest.mark.parametrize("name", FORMATS)
async def test_every_format_has_the_right_length(sdk, name):
    audio_format = FORMATS[name]
    audio = await joined(sdk.stream("asha", text=TEXT, output_format=name))

    if width := {Codec.PCM: 2, Codec.ULAW: 1, Codec.ALAW: 1}.get(audio_format.codec):
        seconds = len(audio) / width / audio_format.sample_rate
    else:
        with av.open(io.BytesIO(audio)) as container:
            seconds = sum(frame.samples / frame.sample_rate for frame in container.decode(audio=0))
    assert seconds == pytest.approx(len(TEXT) * 0.06, abs=0.1)


async def test_audio_follows_what_a_listener_could_hear(sdk):
    heard = await joined(sdk.convert("asha", **PCM, seed=7, optimize_streaming_latency=3))
    others = [audio_for(TEXT, "ravi"), audio_for(TEXT[::-1], "asha"), audio_for(TEXT, "asha", seed=7), AUDIO]

    assert heard == audio_for(TEXT, "asha", seed=7, optimize_streaming_latency=3)
    assert len({heard, *others}) == 5
    assert audio_for(TEXT, "asha", seed=None, voice_settings={"speed": 1.0}, previous_text="हो.") == AUDIO


def test_the_level_is_steady():
    frames = np.frombuffer(AUDIO, "<i2").astype(float).reshape(-1, 240)
    levels = 10 * np.log10((frames**2).mean(axis=1))
    assert np.ptp(levels) < 1


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        (Fault.SERVER_ERROR, 500),
        (Fault.RATE_LIMITED, 429),
        (Fault.UNAUTHORIZED, 401),
        (Fault.UNKNOWN_VOICE, 404),
        (Fault.INVALID, 422),
    ],
)
async def test_an_error_is_served_to_its_text_as_often_as_asked(sim, sdk, fault, status):
    sim.fail(fault, times=2, text=TEXT)

    assert await joined(sdk.convert("asha", text="हो", output_format="pcm_24000"))
    for _ in range(2):
        with pytest.raises(ApiError) as raised:
            await joined(sdk.convert("asha", **PCM))
        assert raised.value.status_code == status
    assert await joined(sdk.convert("asha", **PCM)) == AUDIO
    assert sim.characters == 2 + len(TEXT)


@pytest.mark.parametrize("route", ["convert", "stream"])
async def test_spoiled_audio(sim, sdk, route):
    async def heard(fault):
        sim.fail(fault)
        return await joined(getattr(sdk, route)("asha", **PCM))

    assert await heard(Fault.EMPTY) == b""
    assert await heard(Fault.BLIP) == AUDIO[:960]
    assert await heard(Fault.SILENCE) == bytes(len(AUDIO))
    assert await heard(Fault.ODD_LENGTH) == AUDIO[:-1]
    with pytest.raises(httpx.RemoteProtocolError):
        await heard(Fault.CUT)


async def test_odd_chunks_add_up_to_the_same_audio(sim, sdk):
    sim.odd_chunks = True
    chunks = [
        base64.b64decode(line.audio_base_64) async for line in sdk.stream_with_timestamps("asha", **PCM)
    ]
    assert len(chunks[0]) % 2 == 1
    assert b"".join(chunks) == AUDIO


async def test_beyond_its_limit_it_answers_429(sim, sdk):
    sim.limit = 2
    hold = sim.hold()
    accepted = asyncio.gather(*(joined(sdk.stream("asha", **PCM)) for _ in range(2)))
    await hold.reached(2)

    with pytest.raises(ApiError) as raised:
        await joined(sdk.stream("asha", **PCM))
    hold.release()

    assert raised.value.status_code == 429
    assert await accepted == [AUDIO, AUDIO]
    assert (sim.peak, sim.running) == (2, 0)


async def test_it_closes_with_a_call_still_held(http):
    async with Simulator() as sim:
        hold = sim.hold(after_chunks=1000)
        call = asyncio.create_task(http.post(f"{sim.url}/v1/text-to-speech/asha", json={"text": TEXT}))
        await hold.reached()
    with pytest.raises(httpx.TransportError):
        await call
    assert sim.running == 0


def test_a_latency_distribution_has_its_median_and_p95():
    generator = random.Random(0)
    cuts = statistics.quantiles([draw((1.62, 2.8), generator) for _ in range(20_000)], n=20)
    assert (cuts[9], cuts[18]) == pytest.approx((1.62, 2.8), rel=0.02)


async def test_it_runs_alone_and_reports_its_counts(http):
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "loadtest.simulator", "--first-audio", "0.001,0.002", "--api-key", "key"),
        cwd=ROOT,
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        url = (await process.stdout.readline()).decode().strip()
        speech = f"{url}/v1/text-to-speech/asha?output_format=pcm_24000"
        replies = [
            await http.post(speech, json={"text": TEXT}, headers={"xi-api-key": k}) for k in ("key", "x")
        ]
        stats = (await http.get(f"{url}/stats")).json()
    finally:
        process.terminate()
        await process.wait()

    assert [reply.status_code for reply in replies] == [200, 401]
    assert stats == {"calls": 2, "refused": 1, "characters": len(TEXT), "running": 0, "peak": 1}
