"""Text as language models write it, from the request to the engine."""

import pytest

from tests.support.catalogue import said, warm
from tests.support.gateway import SHARED, VOICE, bearer, running, settings_for, status
from tests.support.sockets import streamed

WRITTEN = (
    "# Your visit\n**Book a slot** today! 😊 See [our site. It is new](https://a.example).\n- Bring `ID`."
)
PLAIN = "Your visit\nBook a slot today! See our site. It is new.\nBring ID."


async def test_markdown_and_emoji_are_not_spoken_and_do_not_change_the_key(gateway, sim):
    await gateway.speak(WRITTEN)
    assert said(sim) == [PLAIN]
    await gateway.settle()
    plain, written = await gateway.speak(PLAIN), await gateway.speak(WRITTEN)
    assert (status(plain).split()[0], sim.calls) == ("hit", [])
    assert written.content == plain.content


async def test_timestamps_are_for_the_callers_own_characters(gateway):
    for _ in ("miss", "hit"):
        alignment = (await gateway.speak(WRITTEN, route="/with-timestamps")).json()["alignment"]
        assert "".join(alignment["characters"]) == WRITTEN
        starts = alignment["character_start_times_seconds"]
        assert starts == sorted(starts)
        assert starts[WRITTEN.index("Book")] < starts[WRITTEN.index("See")] < starts[WRITTEN.index("Bring")]
        await gateway.settle()


async def test_a_socket_makes_the_same_clips_from_single_characters(gateway, sim):
    heard = await streamed(gateway.url, *WRITTEN)
    assert " ".join(call.text for call in sim.calls).split() == PLAIN.split()
    assert heard.text.split() == WRITTEN.split()
    await gateway.settle()
    assert status(await gateway.speak(PLAIN)).startswith("hit")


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


async def test_rows_and_templates_are_published_without_their_markdown(gateway, sim):
    rows = {
        "hi": "**Welcome** back! 😊 Sit down.",
        "code": ("## Dial *{code}# for `{what}` 📞", {"what": ("tea 🍵",), "code": ("12",)}),
    }
    assert await warm(gateway, rows)
    assert not set("".join(said(sim))) & set("`😊📞🍵")
    public = await gateway.speak("Welcome back! Sit down.", headers=bearer("public"))
    assert (
        public.content
        == (await gateway.speak("Welcome back! Sit down.", route="/stream", format="wav_24000")).content[44:]
    )
    body = {"voice": VOICE, "template": "code", "values": {"code": "12", "what": "tea 🍵"}}
    named = await gateway.client.post("/v1/speech", json=body)
    assert [status(each).split()[0] for each in (named, await gateway.speak("Dial *12# for **tea**"))] == [
        "hit"
    ] * 2
    assert sim.calls == []


async def test_a_row_of_markdown_alone_is_refused(gateway):
    assert not await warm(gateway, {"rule": "====="})


async def test_a_purge_finds_a_text_by_what_was_spoken(gateway, sim):
    await gateway.speak(WRITTEN, headers=SHARED)
    assert await gateway.stored()
    await gateway.admin("purge", text=WRITTEN)
    assert await gateway.stored() == []


async def test_a_run_has_the_space_that_its_text_lacked_and_no_markdown_around_a_number(sim, tmp_path):
    async with running(settings_for(sim.url, tmp_path, defaults={"splice_numbers": True})) as gateway:
        await gateway.speak("Let me look.Your table is `12` 🎉 today.")
    assert said(sim) == ["Let me look. Your table is 12 today."]
