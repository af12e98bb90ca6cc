import pytest

from sayonce.judging.by_recognisers import Slip, by_one, by_two
from sayonce.judging.judgement import Fault, Finding, verdict_of
from sayonce.listening.read_back import differences

ALIGNED = [Finding(Fault.CHANGED, 0.5, "")]


def slips(text, heard, language="en"):
    return [Slip(each, language) for each in differences(text, heard, language)]


def verdict(findings):
    return verdict_of(max((each.weight for each in findings), default=0))


@pytest.mark.parametrize(
    ("text", "first", "second", "expected"),
    [
        ("The flight is full.", "the fight is full", "The fight is full.", "ok"),
        ("Call Siobhan Okonkwo now.", "call shivorn oconco now", "Call Chivoren O'Conquo now.", "ok"),
        ("Let me check for you.", "let me check me for you", "Let me check for you.", "ok"),
        ("Can I have your name?", "can have your name", "Can have your name?", "bad"),
        ("I cannot say more.", "i cannot i cannot say more", "I cannot say more.", "bad"),
        ("That is $15 today.", "that is fifty dollars today", "That is $50 today.", "bad"),
        ("That is $15 today.", "that is fifty dollars today", "That is $15 today.", "ok"),
        ("Come on Sunday please.", "come on monday please", "Come on Monday, please.", "bad"),
        ("Pound.", "", "Pound.", "ok"),
        ("Pound.", "", "", "doubtful"),
        ("seven", "eleven", "11", "bad"),
    ],
)
def test_a_fault_needs_more_than_one_mishearing(text, first, second, expected):
    assert verdict(by_two(slips(text, first), slips(text, second), ALIGNED, len(text.split()))) == expected


def test_in_spanish_the_aligner_must_second_whisper():
    heard = slips("Marque su clave personal ahora.", "Marque su clave ahora.", "es")
    assert verdict(by_one(heard, ALIGNED, 5)) != "bad"
    assert verdict(by_one(heard, [Finding(Fault.MISSING, 2.1, "")], 5)) == "bad"
