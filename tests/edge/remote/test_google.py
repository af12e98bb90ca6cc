"""Google's SDK over REST, against the Worker."""

import pytest
from google.api_core import exceptions

from tests.support import google
from tests.support.gateway import key_for
from tests.support.worker import CONTRACT

pytestmark = CONTRACT
TEXT = "Thank you for calling, and please stay on the line."


async def test_the_sdk_goes_from_miss_to_hit_lists_voices_and_is_refused_in_googles_shape(worker):
    async with google.client(worker.url, "rest", key_for(tenant=worker.tenant)) as client:
        options = {"language": "", "metadata": [("sayonce-store", "shared")]}
        wav = await client.speak(TEXT, "asha", "LINEAR16", **options)
        assert await client.speak({"ssml": f"<speak>{TEXT}</speak>"}, "asha", "LINEAR16", **options) == wav
        assert (await worker.speak(TEXT)).content == wav[44:]
        assert int.from_bytes(wav[40:44], "little") == len(wav) - 44
        assert len(worker.sim.calls) == 1
        assert (await client.call("list_voices", {})).voices[0].name == "asha"
        with pytest.raises(exceptions.BadRequest, match="Invalid SSML"):
            await client.speak({"ssml": "<speak>"}, "asha")
