"""The cuts pinned here are frozen by the key version."""

import pytest

from tests.support.gateway import status
from tests.support.planning import cuts, planner


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("गाडी 5 मिनिटांत येईल.", "गाडी | {5} | मिनिटांत येईल."),
        ("गाडी १२ला येईल.", "गाडी | {१२ला} | येईल."),
        ("It is -5 degrees at gate 'B2'.", "It is | {-5} | degrees at gate | {B2}"),
        ("Come at 8 pm, or walk 2.5 km.", "Come at | {8 pm} | or walk | {2.5 km.}"),
        ("Is it 5?", "Is it | {5?}"),
        ("About 5 hundred came.", "About | {5 hundred} | came."),
        ("Er kommt am 3. Mai an", "Er kommt am | {3. Mai} | an"),
        ("请等5分钟，谢谢。", "请等 | {5分钟} | 谢谢。"),
        ("42.", "42."),
        ("Press one for sales.", "Press one for sales."),
        ("<emphasis>Wait 5 minutes</emphasis>", "<emphasis>Wait 5 minutes</emphasis>"),
        ("<s>Wait 5 minutes</s>", "Wait | {5} | minutes"),
        ("[whispers] Wait 5 minutes.", "[whispers] Wait 5 minutes."),
    ],
)
def test_numbers_become_slots(text, expected):
    assert cuts(planner(splice_numbers=True), text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("तुमचा ओटीपी ४८२१ आहे.", "तुमचा ओटीपी | !{४८२१} | आहे."),
        ("Your code is 4, 8, two, 1 today.", "Your code is | !{4, 8, two, 1} | today."),
        ("शिल्लक रु. 50 आहे.", "शिल्लक | !{रु. 50} | आहे."),
        ("शिल्लक 5 हजार रुपये आहे.", "शिल्लक | !{5 हजार रुपये} | आहे."),
        ("You owe $ 5 now.", "You owe | !{$ 5} | now."),
        ("You owe 5 US dollars now.", "You owe | !{5 US dollars} | now."),
        ("You owe 500/- now.", "You owe | !{500/-} | now."),
        ("Born on 12 March 1990 in town.", "Born on | !{12 March 1990} | in town."),
        ("Card 12 was used for $5.", "Card | !{12} | was used for | !{$5}"),
        ("Mail asha 9 at mail dot com now.", "!Mail asha 9 at mail dot com now."),
        ("Asha, your code is 4821.", "!Asha, your code is | !{4821}"),
        ("We paid $5 to Asha today.", "We paid | !{$5} | !to Asha today."),
        ("नमस्कार आशा, तुमचा कोड 4821 आहे.", "!नमस्कार आशा, तुमचा कोड | !{4821} | आहे."),
        ("नमस्कार, तुमचा कोड 4821 आहे.", "नमस्कार, तुमचा कोड | !{4821} | आहे."),
        ("Okay, order 4821 has shipped.", "Okay, order | !{4821} | has shipped."),
    ],
)
def test_what_was_personal_stays_personal(text, expected):
    assert cuts(planner(splice_numbers=True), text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("नमस्कार, आपले स्वागत आहे. थांबा.", "नमस्कार, | आपले स्वागत आहे. | थांबा."),
        ("Your code is 4, 8, 2, 1, thank you.", "!Your code is 4, 8, 2, 1, | thank you."),
        ("You owe $5, Asha.", "!You owe $5, | !Asha."),
        ("तुमचा कोड 4821 आहे, आशा.", "!तुमचा कोड 4821 आहे, | !आशा."),
        ("The sum in rupees: 500.", "!The sum in rupees: | !500."),
    ],
)
def test_clauses(text, expected):
    assert cuts(planner(reuse="clause"), text) == expected


def test_both_are_off_by_default():
    assert cuts(planner(), "Okay, wait 5 minutes.") == "Okay, wait 5 minutes."


async def test_only_a_new_number_reaches_the_engine_and_it_is_not_kept(start, sim):
    async with start(defaults={"splice_numbers": True}) as gateway:
        await gateway.speak("तुमचा कोड 4821 आहे.")
        for _ in range(2):
            assert status(await gateway.speak("तुमचा कोड 9035 आहे.")) == "partial"
        assert [call.text for call in sim.calls] == ["तुमचा कोड 4821 आहे.", "9035", "9035"]
        timed = (await gateway.speak("तुमचा कोड '77', आहे.", route="/with-timestamps")).json()["alignment"]
    assert "".join(timed["characters"]) == "तुमचा कोड '77', आहे."
    assert timed["character_start_times_seconds"] == sorted(timed["character_start_times_seconds"])
