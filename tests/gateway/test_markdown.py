"""Text as language models write it, from the request to the engine."""

import pytest

from tests.support.catalogue import said, warm
from tests.support.gateway import running, settings_for

WRITTEN = (
    "# Your visit\n**Book a slot** today! 😊 See [our site. It is new](https://a.example).\n- Bring `ID`."
)
PLAIN = "Your visit\nBook a slot today! See our site. It is new.\nBring ID."


async def test_timestamps_are_for_the_callers_own_characters(gateway):
    for _ in ("miss", "hit"):
        alignment = (await gateway.speak(WRITTEN, route="/with-timestamps")).json()["alignment"]
        assert "".join(alignment["characters"]) == WRITTEN
        starts = alignment["character_start_times_seconds"]
        assert starts == sorted(starts)
        assert starts[WRITTEN.index("Book")] < starts[WRITTEN.index("See")] < starts[WRITTEN.index("Bring")]
        await gateway.settle()


@pytest.mark.parametrize("text", ["🙂", "---", "** ... **", "$$", "![A cat](cat.png)"])
async def test_nothing_to_say_is_a_short_silence(gateway, sim, text):
    reply = await gateway.speak(text)
    assert (reply.status_code, set(reply.content), sim.requests) == (200, {0}, 0)
    assert (await gateway.speak(" ")).status_code == 422


@pytest.mark.parametrize("setting", [{"strip_markdown": False}, {"mode": "observe"}])
async def test_a_profile_can_send_it_all(sim, tmp_path, setting):
    async with running(settings_for(sim.url, tmp_path, defaults=setting)) as gateway:
        await gateway.speak("**Book** now 😊")
    assert said(sim) == ["**Book** now 😊"]


async def test_a_row_of_markdown_alone_is_refused(gateway):
    assert not await warm(gateway, {"rule": "====="})
