"""A warmed template sends only its slots to the engine."""

import threading

import numpy as np
import pytest

from loadtest.simulator import MS_PER_CHARACTER, audio_for
from sayonce.audio.encode import Encoder, encode
from sayonce_edge.model.formats import FORMATS
from tests.support.catalogue import on_disk, said, survey, warm
from tests.support.gateway import VOICE, status, until

ORDER = "तुमची ऑर्डर {order} पाठवली आहे."
EXAMPLE = ORDER.format(order=25)
VISIT = "Your visit is on {day} at noon."
TEMPLATES = {"order": ORDER, "visit": (VISIT, {"day": ("Monday", "Friday")})}


def named(gateway, template, **values):
    body = {"template": template, "values": values, "voice": VOICE, "format": "pcm_24000"}
    return gateway.client.post("/v1/speech", json=body)


async def test_only_the_number_is_spoken_and_the_first_audio_does_not_wait_for_it(gateway, sim, store):
    foretold = await survey(gateway, {"order": ORDER})
    await warm(gateway, {"order": ORDER})
    assert (said(sim), foretold.characters) == ([EXAMPLE], len(EXAMPLE))
    hold = sim.hold()
    async with gateway.stream(ORDER.format(order=731)) as response:
        chunks = response.aiter_bytes()
        first = await anext(chunks)
        await hold.reached()
        hold.release()
        rest = b"".join([chunk async for chunk in chunks])
    assert audio_for(EXAMPLE, VOICE).startswith(first[:4000])
    assert (status(response), said(sim)) == ("partial", ["731"])
    assert (await named(gateway, "order", order=731)).content == first + rest
    assert said(sim) == ["731"]
    assert not await gateway.stored()


async def test_a_later_mp3_starts_before_its_encoder_has_and_is_still_one_stream(gateway, monkeypatch):
    await warm(gateway, {"order": ORDER})
    await gateway.speak(ORDER.format(order=1), format="mp3_44100_128")
    heard, feed, text = threading.Event(), Encoder.feed, ORDER.format(order=731)
    monkeypatch.setattr(Encoder, "feed", lambda *given: heard.wait(20) and feed(*given))
    async with gateway.stream(text, format="mp3_44100_128") as response:
        chunks = response.aiter_bytes()
        first = await anext(chunks)
        heard.set()
        rest = b"".join([chunk async for chunk in chunks])
    pcm = (await gateway.speak(text, format="pcm_24000")).content
    assert first + rest == encode(pcm, 24000, FORMATS["mp3_44100_128"])


async def test_a_fixed_part_is_cut_between_words_and_faded(gateway):
    await warm(gateway, {"order": ORDER})
    (row,) = (await gateway.admin("published"))["rows"]
    for index, text in enumerate(row["parts"]):
        body = {"name": row["name"], "part": index, "format": "pcm_24000"}
        samples = np.frombuffer(
            (await gateway.client.post("/v1/admin/published-audio", json=body)).content, "<i2"
        )
        assert 0 <= len(samples) / 24 - len(text) * MS_PER_CHARACTER + 20 <= MS_PER_CHARACTER + 40
        assert abs(samples[0 if index else -1]) < 30
    assert row["parts"] == ["तुमची ऑर्डर", "पाठवली आहे."]


async def test_without_timings_the_fixed_parts_are_spoken_alone(gateway, sim):
    sim.alignment = False
    await warm(gateway, {"order": ORDER})
    assert said(sim) == sorted([EXAMPLE, "तुमची ऑर्डर", "पाठवली आहे."])


async def test_listed_values_and_prompts_that_fit_a_template_need_no_engine(gateway, sim):
    prompt = VISIT.format(day="a weekday")
    await warm(gateway, TEMPLATES | {"any-day": prompt})
    said(sim)
    assert status(await named(gateway, "visit", day="Friday")).startswith("hit")
    assert status(await gateway.speak(VISIT.format(day="Monday"))).startswith("hit")
    assert (await gateway.speak(prompt, format="wav_24000")).content[44:] == audio_for(prompt, VOICE)
    assert not sim.calls


async def test_a_named_template_is_checked(gateway):
    assert (await named(gateway, "order", order=1)).status_code == 404
    await warm(gateway, TEMPLATES)
    unknown = await named(gateway, "odrer", order=1)
    assert (unknown.status_code, "'odrer'" in unknown.text) == (404, True)
    assert "values.order" in (await named(gateway, "order")).text
    assert (await named(gateway, "order", order="9" * 39_990)).json()["error"]["code"] == "text_too_long"


async def test_another_origin_loads_templates_once_for_each_edition(start, sim, monkeypatch):
    async with start(store={"refresh_seconds": 0.02}) as server, start() as command:
        scan, scans = server.origin.store.scan, []
        monkeypatch.setattr(server.origin.store, "scan", lambda *where: scans.append(where) or scan(*where))
        for text in (ORDER, "ऑर्डर {order} तयार आहे."):
            await warm(command, {"order": text})
            edition = command.origin.state.current.tenant("default").published
            await until(lambda now=edition: server.origin.state.current.tenant("default").published == now)
            said(sim)
            for order in (1, 2, 3):
                assert status(await named(server, "order", order=order)) == "partial"
            await server.speak(text.format(order=4))
            assert said(sim) == ["1", "2", "3", "4"]
        assert len(scans) == 2


@pytest.mark.parametrize(
    ("purge", "gone"),
    [
        ({"text": VISIT}, ["visit is", "at noon", "Friday"]),
        ({"text": "Friday"}, ["Friday"]),
        ({"containing": "friday"}, ["Friday"]),
        ({"containing": "at noon"}, ["at noon"]),
        ({"voice": VOICE}, ["visit is", "Friday"]),
    ],
    ids=range(5),
)
async def test_a_purge_reaches_a_templates_text_and_values(gateway, store, purge, gone):
    await warm(gateway, TEMPLATES)
    assert (await named(gateway, "visit", day="Monday")).status_code == 200
    assert all(on_disk(store, text) for text in gone)
    await gateway.admin("purge", **purge)
    assert not any(on_disk(store, text) for text in gone)
    assert (await named(gateway, "visit", day="Monday")).status_code == 404


async def test_purging_a_filled_sentence_leaves_its_template(gateway, sim):
    await warm(gateway, TEMPLATES)
    said(sim)
    await gateway.admin("purge", text=VISIT.format(day="Friday"))
    await gateway.speak(VISIT.format(day="Friday"))
    assert said(sim) == ["Friday"]


async def test_splicing_does_not_make_a_purged_sentence_take_its_template_along(start):
    async with start(defaults={"splice_numbers": True}) as gateway:
        await warm(gateway, {"order": ORDER})
        await gateway.admin("purge", text=ORDER.format(order=731))
        assert (await survey(gateway, {"order": ORDER})).published == 1


async def test_a_prompt_plays_by_its_id_until_it_is_changed_or_purged(gateway, sim):
    first, second = "Welcome to the bank. Please hold {{on}}.", "Welcome to the new bank."
    assert (await named(gateway, "hello")).status_code == 404
    for text in (first, second):
        await warm(gateway, {"hello": text})
        sim.calls.clear()
        reply = await named(gateway, "hello")
        assert status(reply).startswith("hit")
        assert reply.content == (await gateway.speak(text.format())).content
    assert "no slots" in (await named(gateway, "hello", name="Asha")).text
    await gateway.admin("purge", text=second)
    assert ((await named(gateway, "hello")).status_code, sim.calls) == (404, [])
