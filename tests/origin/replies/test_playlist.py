"""A reply is a list of clips, each in its own voice."""

from contextlib import closing

import pytest

from loadtest.simulator import Simulator, audio_for
from sayonce.replies.playlist import Playlist
from sayonce.replies.render import render
from sayonce_edge.auth.access import Access
from sayonce_edge.model.formats import format_named
from sayonce_edge.model.outcome import Source
from sayonce_edge.model.rendition import whole
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from tests.support.audio import is_speech

PCM = format_named("pcm_24000")
HELLO, WELCOME = "Good evening to you all.", "Welcome to the show."
THANKS, BEGIN = "Thank you for having me.", "Let us begin."
SCRIPT = [("host", f"{HELLO} {WELCOME}"), ("guest", THANKS), ("host", BEGIN)]


async def played(origin):
    specs = []
    for voice, text in SCRIPT:
        job = await origin.replies.plan(SpeechRequest("native", text, VoiceParams(voice)), Access())
        specs += origin.replies.clip_specs(job)
    with closing(Playlist(specs, origin.clip_source)) as playlist:
        await playlist.open()
        sources = {place.source for place in playlist.places()}
        rendition = await whole(render(playlist.stretches(), PCM, timestamps=True), PCM)
    await origin.clip_source.drain()
    return rendition, sources


def voices(guest_engine):
    return {"host": {"engine": "eleven", "voice": "h"}, "guest": {"engine": guest_engine, "voice": "g"}}


@pytest.mark.parametrize("concurrency", [1, 8])
async def test_neighbours_share_a_call_only_in_one_voice(start, sim, concurrency):
    async with start(engines={"eleven": {"concurrency": concurrency}}, voices=voices("eleven")) as gateway:
        (cold, first), (warm, second) = await played(gateway.origin), await played(gateway.origin)
    assert (first, second) == ({Source.ENGINE}, {Source.MEMORY})
    assert sorted((call.voice, call.text) for call in sim.calls) == sorted((v[0], text) for v, text in SCRIPT)
    for rendition in (cold, warm):
        assert is_speech(rendition.audio, HELLO, WELCOME, (THANKS, "g"), BEGIN, voice="h")


async def test_each_clip_may_have_another_engine_and_sample_rate(start, sim):
    async with Simulator() as other:
        one_slot = {"kind": "elevenlabs", "concurrency": 1}
        engines = {"eleven": one_slot, "other": {**one_slot, "base_url": other.url, "sample_rate": 16000}}
        async with start(engines=engines, voices=voices("other")) as gateway:
            rendition, _ = await played(gateway.origin)
    assert [call.text for call in sim.calls] == [f"{HELLO} {WELCOME}", BEGIN]
    assert [call.text for call in other.calls] == [THANKS]
    timings = rendition.timings
    assert timings.text == "".join(text for _, text in SCRIPT)
    # At the wrong rate, the guest's words would pull the host's last ones away from their timings.
    last_heard_at = rendition.audio.find(audio_for(BEGIN, "h")[2400:-2400]) / 48 - 50
    assert last_heard_at == pytest.approx(timings.starts[-len(BEGIN)], abs=20)
    guest_ms = timings.ends[-len(BEGIN) - 1] - timings.starts[-len(BEGIN + THANKS)]
    assert guest_ms == pytest.approx(len(audio_for(THANKS, "g")) / 48, abs=20)
