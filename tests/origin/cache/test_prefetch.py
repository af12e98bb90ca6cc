"""A session's likely next clip is lifted from the store before it is asked for."""

from tests.support.gateway import SHARED, status

MENU = ["Welcome to the clinic.", "Press one for bookings.", "Goodbye for now."]
NO_EDGE = {"repeated_edge_minutes": 0, "hot_edge_minutes": 0}


async def say(gateway, text, session):
    response = await gateway.speak(text, headers=SHARED | {"Sayonce-Session": session})
    await gateway.settle()
    await gateway.origin.prefetch.stop()
    return status(response)


def empty_memory(gateway):
    memory = gateway.origin.tiers.memory.lru
    for name, entry in memory.items():
        memory.discard(name, entry)


async def test_the_next_prompt_is_in_memory_when_its_turn_comes(start, sim):
    async with start(keep=NO_EDGE) as gateway:
        for text in MENU:
            await say(gateway, text, "first call")
        empty_memory(gateway)
        assert [await say(gateway, text, "second call") for text in MENU] == [
            "hit store",
            "hit memory",
            "hit memory",
        ]
    assert len(sim.calls) == len(MENU)


async def test_a_follower_that_has_gone_is_not_synthesised(start, sim):
    async with start(keep=NO_EDGE) as gateway:
        for text in MENU:
            await say(gateway, text, "first call")
        await gateway.admin("purge", text=MENU[1])
        empty_memory(gateway)
        await say(gateway, MENU[0], "second call")
        assert (len(sim.calls), len(gateway.origin.tiers.memory.lru)) == (len(MENU), 1)
