"""Vapi and jambonz, on both hosts."""

import httpx

from tests.support.gateway import VOICE, status
from tests.support.platforms import jambonz_audio, jambonz_turn, vapi_message
from tests.support.sockets import says, socket_to
from tests.support.worker import CONTRACT

pytestmark = CONTRACT
TEXT = "Welcome to the bank."


async def test_the_platforms_share_one_synthesis(host):
    async with httpx.AsyncClient(
        base_url=host.url, headers=host.key(), timeout=60, trust_env=False
    ) as client:
        vapi = await client.post(f"/vapi/{VOICE}", json=vapi_message(TEXT))
        jambonz = await client.post(
            "/session/call/jambonz?format=pcm_24000", json={"text": TEXT, "voice": VOICE}
        )
    async with socket_to(host.url, "/jambonz", host.key(), voice=VOICE, sampleRate=24000) as client:
        await jambonz_turn(client, TEXT)
        await client.send(type="stop")
        streamed, messages = await jambonz_audio(client)
    assert (status(vapi), jambonz.headers["content-type"]) == ("miss", "audio/l16;rate=24000")
    assert [each["type"] for each in messages] == ["connect"]
    assert all(says(audio, TEXT) for audio in (vapi.content, jambonz.content, streamed))
    assert len(host.sim.calls) == 1
