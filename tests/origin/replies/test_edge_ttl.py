"""The edge keeps a reply only if all of it, and not just each clip, is common and not personal."""

import pytest

from tests.support.catalogue import warm
from tests.support.gateway import SHARED, VOICE, bearer, status

KEYS = {"server": {"auth": "keys"}, "voices": {"asha": {"engine": "eleven", "voice": VOICE}}}
BACK, POSITIVE, NEGATIVE = "Your test is back.", "It is positive.", "It is negative."


def caller(number):
    return {"Sayonce-Session": f"call-{number}"}


async def test_a_public_key_cannot_tell_which_common_sentences_one_caller_heard_together(start):
    async with start(**KEYS) as gateway:
        for text in (BACK, POSITIVE, NEGATIVE):
            await gateway.speak(text, headers=bearer() | SHARED)
        await gateway.speak(f"{BACK} {POSITIVE}", headers=bearer() | caller(1))
        for number in range(6):
            public = bearer("public", budget=1000) | caller(number)
            for result in (POSITIVE, NEGATIVE):
                assert status(await gateway.speak(f"{BACK} {result}", headers=public)) == "hit memory"


async def test_a_reply_of_several_clips_reaches_the_edge_with_its_fifth_caller(gateway):
    for text in (BACK, NEGATIVE):
        await gateway.speak(text, headers=SHARED)
    served = [status(await gateway.speak(f"{BACK} {NEGATIVE}", headers=caller(n))) for n in range(6)]
    assert served == ["hit memory"] * 5 + ["hit edge"]


@pytest.mark.parametrize(
    ("text", "last"), [("Your PIN is 4, then 8.", "hit memory"), ("Press 4 and then 8.", "hit edge")]
)
async def test_listed_values_that_make_a_secret_never_reach_the_edge(gateway, text, last):
    digits = dict.fromkeys("ab", ("4", "8"))
    rows = {"pin": ("Your PIN is {a}, then {b}.", digits), "keys": ("Press {a} and then {b}.", digits)}
    assert await warm(gateway, rows)
    for number in range(7):
        response = await gateway.speak(text, headers=caller(number))
    assert status(response) == last


async def test_a_links_address_does_not_reach_the_edge_in_timestamps(gateway):
    text = "Please [open your report](https://clinic.example/r?mail=asha@example.com)."
    await gateway.speak("Please open your report.", headers=SHARED)
    for number in range(7):
        response = await gateway.speak(text, route="/with-timestamps", headers=caller(number))
        assert (status(response), response.headers["cache-control"]) == ("hit memory", "no-store")
