"""`reuse = "phrase"` through a gateway. Each text is sent by a new caller, unless a test says otherwise."""

import asyncio
from itertools import count

import pytest

from sayonce.cache.stored_phrases import REFRESH_SECONDS
from sayonce.config.loading import parse
from sayonce.fills.admission import Priority
from sayonce.replay.log import LogEntry
from sayonce.replay.simulation import LogVoices, Simulation
from sayonce_edge.auth.access import Access
from sayonce_edge.model.records import Pool
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from tests.support.gateway import VOICE, bearer, settings_for, status, until
from tests.support.sockets import streamed

PHRASES = {"defaults": {"reuse": "phrase"}}
PLACES = ["harbour", "mill", "station", "corner", "garden", "bridge", "tower", "market", "square", "lake"]
BOOKED = [f"Your reservation at {place}side is confirmed." for place in PLACES]
_callers = count()


@pytest.fixture
async def gateway(start):
    async with start(**PHRASES) as started:
        yield started


async def paid_for(gateway, sim, *texts, headers=None, **options):
    """What the engine was sent for the last of the texts."""
    for text in texts:
        before = len(sim.calls)
        own = {"Sayonce-Session": f"call-{next(_callers)}", **(headers or {})}
        status(await gateway.speak(text, headers=own, **options))
        await gateway.settle()
    return [call.text for call in sim.calls[before:]]


def held(gateway):
    return {entry.meta["text"] for _, entry in gateway.origin.tiers.memory.lru.items()}


async def stored_texts(gateway):
    await gateway.settle()
    store = gateway.origin.store
    return {(await store.head(each)).meta["text"] async for each in store.scan(Pool.LEARNED, "default")}


async def test_words_that_two_callers_heard_are_not_paid_for_again(gateway, sim):
    assert await paid_for(gateway, sim, *BOOKED[:2]) == [BOOKED[1]]
    assert await paid_for(gateway, sim, BOOKED[2]) == ["stationside"]
    assert (sim.calls[-1].body["previous_text"], sim.calls[-1].body["next_text"]) == (
        "Your reservation at",
        "is confirmed.",
    )
    [explained] = await gateway.admin("explain", texts=[BOOKED[3]], voice=VOICE)
    assert [(clip["text"], clip["role"], clip["source"]) for clip in explained["clips"]] == [
        ("Your reservation at", "phrase", "memory"),
        ("cornerside", "part", "engine"),
        ("is confirmed.", "phrase", "memory"),
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("तुमची गाडी आता {} स्थानकावर पोहोचत आहे.", ["पुणे", "दादर", "ठाणे"]),
        ("आपकी गाड़ी अभी {} स्टेशन पर पहुँच रही है।", ["दिल्ली", "आगरा", "पटना"]),
        ("Okay, {}", ["it is on the way to you.", "we have that for you.", "this is what you asked for."]),
    ],
)
async def test_marathi_hindi_and_short_clauses(gateway, sim, text, words):
    assert await paid_for(gateway, sim, *map(text.format, words)) == [words[-1]]


async def test_one_caller_teaches_nothing(gateway, sim):
    assert await paid_for(gateway, sim, *BOOKED[:4], headers={"Sayonce-Subject": "asha"}) == [BOOKED[3]]


async def test_a_cached_sentence_plays_whole(gateway, sim):
    first = await gateway.speak(BOOKED[0])
    await paid_for(gateway, sim, *BOOKED[1:4])
    again = await gateway.speak(BOOKED[0])
    assert (status(again), again.content) == ("hit memory", first.content)


async def test_a_repeat_is_a_hit_and_the_fifth_caller_gets_a_whole_take(gateway, sim):
    await paid_for(gateway, sim, *BOOKED[:3])
    paid = [await paid_for(gateway, sim, BOOKED[2]) for _ in range(5)]
    assert paid == [[], [], [], [BOOKED[2]], []]
    assert BOOKED[2] in await stored_texts(gateway)


async def test_neither_the_store_nor_the_edge_gets_what_too_few_callers_heard(gateway, sim):
    await paid_for(gateway, sim, *BOOKED[:4])
    assert not await stored_texts(gateway)
    await paid_for(gateway, sim, *BOOKED[4:6])
    assert await stored_texts(gateway) == {"Your reservation at", "is confirmed."}
    assert await paid_for(gateway, sim, "Your reservation at is confirmed.") == []
    assert not len(gateway.app.cache.renditions)


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("We have noted that your code is 482913 for {} this week.", "482913"),
        ("We have noted that Mr. Ravi Joshi is coming to {} this week.", "Joshi"),
        ("We have noted {} and will write to asha dot rao at gmail dot com this week.", "rao"),
        ("Your password is:\ncorrect horse battery {}", "horse"),
    ],
)
async def test_no_phrase_holds_what_is_personal(gateway, sim, text, secret):
    assert secret in " ".join(await paid_for(gateway, sim, *(text.format(place) for place in PLACES[:7])))
    phrases = gateway.origin.phrases.index.phrases
    entries = gateway.origin.tiers.memory.lru.items()
    assert not [key for (_, key), entry in entries if phrases.peek(key) and secret in entry.meta["text"]]
    assert secret not in " ".join(await stored_texts(gateway))


async def test_the_plain_words_of_a_personal_sentence_are_reused(gateway, sim):
    texts = [f"The code for your visit is {code} and it lasts all day." for code in (482913, 570246, 118834)]
    assert await paid_for(gateway, sim, *texts) == ["is 118834 and"]
    assert not any("8" in text for text in held(gateway))


@pytest.mark.parametrize(
    "options",
    [
        {"voice": "voice2"},
        {"headers": bearer(tenant="other")},
        {"headers": bearer("public", budget=10_000)},
        {"headers": {"Sayonce-Store": "none"}},
        {"voice_settings": {"stability": 0.1}},
    ],
)
async def test_phrases_are_not_shared(start, sim, options):
    async with start(
        server={"auth": "keys"}, voices={VOICE: {"voice": VOICE, "engine": "eleven"}}, **PHRASES
    ) as gateway:
        gateway.client.headers.update(bearer())
        assert await paid_for(gateway, sim, *BOOKED[:3]) == ["stationside"]
        assert await paid_for(gateway, sim, BOOKED[3], **options) == [BOOKED[3]]


async def test_a_restart_and_another_origin_find_stored_phrases(start, sim, clock):
    async with start(**PHRASES) as other:
        await paid_for(other, sim, "Hello there, good morning.")
        async with start(**PHRASES) as first:
            await paid_for(first, sim, *BOOKED[:6])
        clock.ahead += REFRESH_SECONDS + 1
        assert await paid_for(other, sim, "Goodbye for now, then.", BOOKED[6]) == ["towerside"]
    async with start(**PHRASES) as restarted:
        assert await paid_for(restarted, sim, "Goodbye, see you soon.", BOOKED[7]) == ["marketside"]


@pytest.mark.parametrize("purge", [{"text": BOOKED[5]}, {"containing": "r"}, {"voice": VOICE}, {"all": True}])
async def test_purges_reach_phrases_gaps_and_the_index(gateway, sim, purge):
    await paid_for(gateway, sim, *BOOKED[:6])
    await gateway.admin("purge", **purge)
    assert not (held(gateway) | await stored_texts(gateway)) & {
        "Your reservation at",
        "bridgeside",
        "is confirmed.",
    }
    assert await paid_for(gateway, sim, BOOKED[6]) == [BOOKED[6]]
    assert not len(gateway.origin.phrases.index.phrases)


async def test_forgetting_a_subject_drops_the_phrases_that_they_taught(gateway, sim):
    await paid_for(gateway, sim, BOOKED[0])
    await paid_for(gateway, sim, BOOKED[1], headers={"Sayonce-Subject": "asha"})
    await gateway.admin("forget", subject="asha")
    assert held(gateway) == {BOOKED[0]}
    assert await paid_for(gateway, sim, *BOOKED[2:4]) == [BOOKED[3]]


async def test_an_opening_too_short_for_the_engines_latency_is_not_used(gateway, sim):
    await paid_for(gateway, sim, *BOOKED[:2])
    gateway.origin.queues["eleven"].latency = 3
    assert await paid_for(gateway, sim, BOOKED[2]) == ["Your reservation at stationside"]


async def test_with_no_free_slot_no_reply_stops_inside_a_clause(start, sim):
    async with start(engines={"eleven": {"concurrency": 1}}, **PHRASES) as gateway:
        await paid_for(gateway, sim, *BOOKED[:2])
        queue = gateway.origin.queues["eleven"]
        turn = queue.enter(Priority.NEW, "default", VoiceParams(VOICE))
        waiting = asyncio.create_task(paid_for(gateway, sim, BOOKED[2]))
        await until(lambda: queue.admission.waiting)
        queue.admission.release(turn)
        assert await waiting == ["Your reservation at stationside"]


async def test_a_socket_uses_phrases(gateway, sim):
    await paid_for(gateway, sim, *BOOKED[:2])
    await streamed(gateway.url, "Your reservation at sta", "tionside is confirmed. ")
    assert sim.calls[-1].text == "stationside"


async def test_a_phrase_that_is_lost_as_its_reply_starts_is_spoken_but_not_kept(gateway, sim):
    await paid_for(gateway, sim, *BOOKED[:2])
    origin = gateway.origin
    job = await origin.replies.plan(SpeechRequest("native", BOOKED[2], VoiceParams(VOICE)), Access())
    opening = (await origin.phrases.cut(job, origin.replies.clip_specs(job))).specs[0]
    for name, entry in origin.tiers.memory.lru.items():
        origin.tiers.memory.lru.discard(name, entry)
    assert (await origin.clip_source.make(opening)).timings.text == "Your reservation at"
    assert not held(gateway)


async def test_observe_mode_prices_phrases(start):
    async with start(defaults={"reuse": "phrase", "mode": "observe"}) as gateway:
        replies = [await gateway.speak(text, headers={"Sayonce-Session": text}) for text in BOOKED[:3]]
    saved = len(BOOKED[2]) - len("stationside ")
    assert replies[2].headers["sayonce-observed"] == f"total={len(BOOKED[2])}, cached={saved}"


async def test_timestamps_are_for_the_callers_characters(gateway, sim):
    await paid_for(gateway, sim, *BOOKED[:2])
    text = "**Your  reservation** at stationside is confirmed."
    alignment = (await gateway.speak(text, route="/with-timestamps")).json()["alignment"]
    starts = alignment["character_start_times_seconds"]
    assert (sim.calls[-1].text, "".join(alignment["characters"])) == ("stationside", text)
    assert starts == sorted(starts)
    assert starts[text.index("is conf")] == pytest.approx(
        len("Your reservation at stationside ") * 0.06, abs=0.1
    )


async def test_replay_agrees_with_the_gateway(gateway, sim, store):
    questions = [f"Okay, would you like it by the {place} today?" for place in PLACES]
    texts = [text for pair in zip(BOOKED, questions, strict=True) for text in pair] + [BOOKED[4]] * 6
    await paid_for(gateway, sim, *texts)
    config = parse(settings_for(sim.url, store))
    entries = [LogEntry(text, 0, str(call)) for call, text in enumerate(texts)]
    savings = Simulation(config, LogVoices(config, VOICE)).run(entries).savings
    saved = next(each.characters for each in savings if each.choice.name == "phrase")
    sent = [call.text for call in sim.calls]
    # Replay charges for the space after a gap, which the engine is not sent.
    assert saved == sum(map(len, texts)) - sum(len(text) + text[-1].isalpha() for text in sent) > 600
