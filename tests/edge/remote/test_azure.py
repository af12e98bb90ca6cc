"""Azure's dialect, on both hosts."""

import asyncio

import httpx
from azure.cognitiveservices.speech import CancellationErrorCode

from tests.support.azure import completed, posted, ssml, synthesizer
from tests.support.gateway import VOICE, key_for, status, until
from tests.support.sockets import says
from tests.support.worker import CONTRACT

pytestmark = CONTRACT
ONE, TWO = "Welcome to the bank.", "How can I help you today?"


async def test_the_sdks_socket_and_rest_share_clips(host):
    key = key_for(tenant=host.tenant)
    client, words = synthesizer(host.url, key, voice=VOICE), []
    client.synthesis_word_boundary.connect(lambda event: words.append(event.text))
    async with httpx.AsyncClient(base_url=host.url, trust_env=False, timeout=60) as http:
        assert status(await posted(http, ssml(ONE, VOICE), key)) == "miss"
        assert says((await completed(client.speak_text, f"{ONE} {TWO}")).audio_data, ONE, TWO)
        assert status(await posted(http, ssml(TWO, VOICE), key)).startswith("hit")
        paused = ssml(f"<s>{TWO}</s><break time='1s'/>{ONE}", VOICE)
        assert status(await posted(http, paused, key)).startswith("hit")
        assert (await posted(http, "<!DOCTYPE speak><speak/>", key)).status_code == 400
    await until(lambda: len(words) == 12)
    assert [call.text for call in host.sim.calls] == [ONE, TWO]
    refused = await asyncio.to_thread(client.speak_ssml, ssml("AT&T", VOICE))
    assert refused.cancellation_details.error_code is CancellationErrorCode.BadRequest
