import pytest

from sayonce.config.loading import ConfigError, parse
from sayonce_edge.text.say_as import respelt
from tests.support.catalogue import said, warm
from tests.support.gateway import SHARED, status

WORDS = {"Qwikr": "Quicker", "sql": "sequel", "US": "U S", "don": "Dawn", "AT&T": "A T and T", "50": "fifty"}
WORDS |= {"Quicker": "Slower", "amp": "ampere", "राम": "रामा", "重庆": "崇庆"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Qwikr, QWIKR's (Qwikr-Pay) 'Qwikr'.", "Quicker, Quicker's (Quicker-Pay) 'Quicker'."),
        ("sql Sql SQL US us Us qwikr", "sequel sequel sequel U S us Us qwikr"),
        ("Qwikrs MySQL don't 4.50 50,000 150", None),
        ("don 50.", "Dawn fifty."),
        ('<sub alias="Qwikr">Qwikr</sub> [US]', '<sub alias="Qwikr">Quicker</sub> [US]'),
        ("AT&T, AT&amp;T &amp; amp", "A T and T, A T and T &amp; ampere"),
        ("राम। रामाला आराम", "रामा। रामाला आराम"),
        ("去重庆了", "去崇庆了"),
    ],
)
def test_only_whole_words_are_respelt(text, expected):
    assert respelt(text, tuple(WORDS.items())) == (expected or text)


@pytest.mark.parametrize("entry", [{"St Mary": "Saint"}, {"": "x"}, {"a": ""}, {"a": "<audio/>"}, {"a": 1}])
def test_a_bad_entry_is_refused(entry):
    with pytest.raises(ConfigError, match=r"defaults\.say_as"):
        parse({"defaults": {"say_as": entry}})


async def test_a_change_misses_only_the_sentences_that_hold_the_word(start, sim):
    text = "Please hold the line. Welcome to Qwikr today. We are glad to help."
    async with start() as gateway:
        await gateway.speak(text, headers=SHARED)
    sim.calls.clear()
    async with start(defaults={"say_as": {"Qwikr": "Quicker"}}) as gateway:
        timed = await gateway.speak(text, route="/with-timestamps", headers=SHARED)
        assert (status(timed), said(sim)) == ("partial", ["Welcome to Quicker today."])
        assert "".join(timed.json()["alignment"]["characters"]) == text
        assert [status(await gateway.speak(text, headers=SHARED))[:3] for _ in range(2)] == ["hit", "hit"]
        await gateway.settle()
        await gateway.admin("purge", containing="Qwikr")
        assert status(await gateway.speak(text)) == "partial"


async def test_runs_templates_and_their_values_are_respelt(start, sim):
    async with start(defaults={"say_as": {"Qwikr": "Quicker"}}) as gateway:
        await warm(gateway, {"hello": "Qwikr welcomes {name} to the club."})
        await gateway.speak("Qwikr welcomes Team Qwikr to the club.")
        await gateway.speak("Qwikr is open now. Ask Qwikr anything.")
    assert said(sim) == [
        "Quicker is open now. Ask Quicker anything.",
        "Quicker welcomes Asha to the club.",
        "Team Quicker",
    ]


async def test_respelling_a_cue_does_not_hide_a_secret(start):
    async with start(defaults={"say_as": {"PIN": "pinn"}}, keep={"min_callers": 1}) as gateway:
        await gateway.speak("Your PIN is 482 for today.")
        assert await gateway.is_empty()
