import random

import pytest

from sayonce.listening.read_back import word_errors

FAIR = {
    "$4.50": ["four dollars fifty", "4.50 dollars", "four fifty", "four dollars and fifty cents",
              "dollar four point five zero", "4 dollars and 50 cents"],
    "It's $0.99.": ["it is ninety-nine cents", "It's 99¢"],
    "Rs. 1,25,000": ["one lakh twenty five thousand rupees", "₹125,000"],
    "$2.5M": ["two point five million dollars", "$2.5 million"],
    "1,205 seats": ["one thousand two hundred and five seats", "1205 seats", "twelve hundred five seats"],
    "in 1984": ["in nineteen eighty-four"],
    "in 2005": ["in two thousand and five", "in twenty oh five"],
    "the 1990s": ["the nineteen nineties"],
    "Call 555-0100.": ["call five five five oh one double oh", "Call 5550100", "call triple five 0100"],
    "Code K7X-92": ["code kay seven ex nine two", "Code K7 X92"],
    "at 3:45 p.m.": ["at three forty five PM", "at quarter to four pm", "at 3.45pm"],
    "at 14:00": ["at two p m", "at fourteen hundred", "at 2 o'clock"],
    "on 2025-03-12": ["on March twelfth twenty twenty five", "on the 12th of March, 2025"],
    "on 3/4/25": ["on March fourth 2025", "on three slash four slash twenty five"],
    "Jan. 5": ["January fifth", "the 5th of January"],
    "1½ cups": ["one and a half cups"],
    "-5°C, 20% off": ["minus five degrees Celsius twenty per cent off"],
    "See www.example.com/help": ["see w w w dot example dot com slash help"],
    "Dr. Lee's on Main St.": ["doctor Lees on main street"],
    "We can't e-mail; you're checked in.": ["we cannot email you are checked-in"],
    "Your favourite colour, OK?": ["your favorite color okay"],
    "Press 2": ["press two", "Press to"],
    "<speak>[sighs] Café <break time='1s'/>closed</speak>": ["cafe closed"],
}  # fmt: skip


@pytest.mark.parametrize(("text", "heard"), [(text, each) for text, ways in FAIR.items() for each in ways])
def test_a_fair_reading_is_no_error(text, heard):
    assert word_errors(text, heard, "en-US")[0] == 0
    assert word_errors(heard, text, None)[0] == 0


@pytest.mark.parametrize(
    ("text", "heard"),
    [
        ("$4.50", "four dollars fifteen"),
        ("$4.50", "four dollars"),
        ("$4.50", "$450"),
        ("$4.50", "£4.50 pounds"),
        ("$4.05", "four dollars fifty"),
        ("1.5", "15"),
        ("100", "1000"),
        ("-5", "5"),
        ("555-0100", "555-010"),
        ("3:45 pm", "3:45 am"),
        ("March 12", "March 20th"),
        ("You can go", "You can't go"),
    ],
)
def test_another_meaning_is_an_error(text, heard):
    assert word_errors(text, heard, "en")[0] > 0


def test_words_dropped_added_and_changed_are_counted():
    assert word_errors("Please hold the line now.", "please please hold line today", "en") == (3, 5)
    assert word_errors("Please hold.", "", "en") == (2, 2)
    assert word_errors("", "thank you", "en") == (2, 0)


@pytest.mark.parametrize(
    ("text", "heard", "language", "errors"),
    [
        ("Son 21,50 €.", "son veintiún euros con cincuenta", "es", 0),
        ("Drücken Sie die 21", "drucken sie die einundzwanzig", "de-DE", 0),
        ("२५ रुपये।", "पच्चीस रुपये", "hi", 0),
        ("कृपया १२ दाबा.", "कृपया 12 दाबा", "mr", 0),
        ("कृपया १२ दाबा.", "कृपया 13 दाबा", "mr", 1),
        ("请按3。", "请按三", "zh", 0),
        ("请稍等。", "请等", "zh", 1),
    ],
)
def test_other_languages(text, heard, language, errors):
    assert word_errors(text, heard, language)[0] == errors


def test_any_text_agrees_with_itself():
    chance = random.Random(1)
    parts = [*"0123456789$€.,:/- ", "00", "Rs", "May ", "th", "s", "k", "é", "９", "9" * 20]
    for _ in range(300):
        text = "".join(chance.choices(parts, k=chance.randint(1, 7)))
        assert word_errors(text, text, chance.choice(["en", "de", "mr", "xx"]))[0] == 0, text


def test_a_long_text_is_compared_whole():
    words = random.Random(1).choices(["please", "hold", "line", "agent", "soon", "order"], k=200)
    assert word_errors(" ".join(words), " ".join(words[:50] + words[90:]), "en") == (40, 200)
    assert word_errors(" ".join(words), "", "en") == (200, 200)
