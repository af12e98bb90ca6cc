"""Cartesia's SDK over each transport, on both hosts."""

import cartesia
import pytest

from loadtest.simulator import audio_for
from tests.support.cartesia import PCM, audio_in, cartesia_sdk, over_bytes, over_events, over_socket, words_in
from tests.support.gateway import VOICE, key_for
from tests.support.worker import CONTRACT

pytestmark = CONTRACT
ONE, TWO = "Welcome to the bank.", "How can I help you today?"


async def test_bytes_go_from_miss_to_hit_and_errors_have_cartesias_shape(host):
    async with cartesia_sdk(host.url, key_for(tenant=host.tenant)) as sdk:
        for expected in ("miss", "hit"):
            audio, served = await over_bytes(sdk, ONE, "asha")
            assert (audio, expected in served) == (audio_for(ONE, VOICE), True)
        with pytest.raises(cartesia.BadRequestError, match="<spell>"):
            await over_bytes(sdk, "<spell>AB</spell>", "asha")
    old = await host.client.post("/tts/bytes", headers={"Cartesia-Version": "2025-04-16"})
    assert (old.status_code, old.text.partition(":")[0]) == (401, "Unauthorized")


@pytest.mark.parametrize("transport", ["events", "socket"])
async def test_floats_and_timed_words_go_from_miss_to_hit(host, transport):
    floats, text = {"output_format": PCM | {"encoding": "pcm_f32le"}}, f"{ONE} {TWO}"
    async with cartesia_sdk(host.url, key_for(tenant=host.tenant)) as sdk:
        for _ in range(2):
            if transport == "events":
                events = await over_events(sdk, text, "asha", **floats)
            else:
                events = await over_socket(sdk, [f"{ONE} ", TWO], "asha", **floats)
            assert [word for word, *_ in words_in(events)] == text.split()
            assert len(audio_in(events)) / 96000 == pytest.approx(len(text) * 0.06, abs=0.6)
    assert " ".join(call.text for call in host.sim.calls) == text
