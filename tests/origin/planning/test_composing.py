import re

import pytest

from sayonce.catalogue.placeholders import Syntax, with_slots
from sayonce.planning.templates import Template
from sayonce.planning.word_sets import Tune, word_set
from tests.edge.text.phonemes import phonemes
from tests.support.planning import planner, request


def heard(parts):
    """A composed value is its words in brackets, with a stop after one that is in the closing tune."""

    def words(composition):
        groups = (
            " ".join(word.text + "." * (word.tune is Tune.CLOSING) for word in group)
            for group in composition.groups
        )
        return f"[{', '.join(groups)}]"

    assert all(part.personal for part in parts if part.composition)
    return " | ".join(words(part.composition) if part.composition else part.text for part in parts)


def said(plans, text):
    parts = plans.plan(request(text))
    assert "".join(part.source for part in parts) == text
    return heard(parts)


@pytest.mark.parametrize(
    ("language", "row", "values", "expected"),
    [
        ("en", "Your code is {x:digits}.", ["482913"], "Your code is | [four eight two, nine one three.]"),
        ("en", "Your code is {x:digits}.", ["4 8 2"], "Your code is | [four, eight, two.]"),
        ("en", "Your code is {x:digits}.", ["4, 8, 2"], "Your code is | [four, eight, two.]"),
        ("en", "Is it {x: Number}?", ["42"], "Is it | [forty two]"),
        ("en", "You have {x:number} points.", ["-4.5"], "You have | [minus four point five] | points."),
        ("en", "You have {x:number} points.", ["many"], "You have | many | points."),
        ("en", "You owe ₹{x:money}.", ["2.50"], "You owe | [two rupees and fifty paise.]"),
        ("en", "You owe Rs. {x:money} now.", ["20"], "You owe | [twenty rupees] | now."),
        ("en", "You owe Rs. {x:number} lakh now.", ["2"], "You owe | [two lakh rupees] | now."),
        ("en-in", "You owe {x:money} rupees.", ["20"], "You owe | [twenty] | rupees."),
        ("en-in", "You owe {x:money}.", ["20"], "You owe | [twenty rupees.]"),
        ("en", "It costs ${x:number} today.", ["3"], "It costs | [three dollars] | today."),
        ("en", "Save {x:number}% today.", ["15"], "Save | [fifteen percent] | today."),
        ("en", "You are {x:number}th in line.", ["7"], "You are | [seventh] | in line."),
        ("en", "It weighs {x:number}GB now.", ["7"], "It weighs | 7GB | now."),
        ("en-gb", "Pay by {x:date}.", ["03/04/2026"], "Pay by | [third of April twenty twenty six.]"),
        ("en", "It is due on {x:date}.", ["03/04/2026"], "It is due on | 03/04/2026"),
        ("en", "Come on {x:date} {y:time} please.", ["May 2, 2026", "5:30 pm"],
         "Come on | [May second twenty twenty six] | [five thirty p.m.] | please."),
        ("en", "Gate {x:number} {y} is open.", ["4", "West"], "Gate | [four] | West | is open."),
        ("en", "It is {x:number}:{y:number} now.", ["4", "30"], "It is | 4:30 | now."),
        ("mr", "बस {x:time} वाजता येईल.", ["५:३०"], "बस | [साडे पाच] | वाजता येईल."),
        ("mr", "बस {x:time} येईल.", ["5:30"], "बस | [साडे पाच वाजता] | येईल."),
        ("mr", "बस फलाट {x:number}ला येईल.", ["5"], "बस फलाट | [पाच ला] | येईल."),
        ("mr", "तुमचा {x:number}रा क्रमांक आहे.", ["2"], "तुमचा | 2रा | क्रमांक आहे."),
        ("mr", "शिल्लक {x:money} रुपये आहे.", ["100"], "शिल्लक | [शंभर] | रुपये आहे."),
        ("hi", "आपका बिल ₹{x:money} है।", ["1,50,000"], "आपका बिल | [एक लाख पचास हज़ार रुपये] | है।"),
        (None, "तुमची रांग {x:number}.", ["101"], "तुमची रांग | [एकशे एक.]"),
        (None, "Gate {x:number}.", ["9"], "Gate | [nine.]"),
        ("fr", "Porte {x:number}.", ["9"], "Porte | 9"),
    ],
)  # fmt: skip
def test_a_typed_slot_says_each_word_once_by_name_and_as_plain_text(language, row, values, expected):
    plans, named = (
        planner(row, **({"language": language} if language else {})),
        dict(zip("xy", values, strict=False)),
    )
    assert heard(plans.plan(request(template="t0", values=named))) == expected
    assert said(plans, plans.templates.named("t0").filled(named)) == expected
    [example] = plans.examples(plans.templates.named("t0"))
    for part in plans.plan(request(template="t0", values=named)):
        published = {word for words in example.word_sets for word in words.words}
        assert not part.composition or set(part.composition.reading.words) <= published


def test_of_two_rows_with_the_same_fixed_words_the_one_whose_type_fits_wins():
    plans = planner("It is {x:date}.", "It is {x:time}.", "It is {x}.", language="en")
    assert said(plans, "It is 5:30.") == "It is | [five thirty.]"
    assert said(plans, "It is 2 May.") == "It is | [second of May.]"


def test_a_listed_value_and_a_respelt_one_are_not_composed():
    plans = planner(("Press {x:number} now.", {"x": ["1"]}), language="en", say_as={"112": "one one two"})
    assert [said(plans, f"Press {x} now.") for x in (1, 2, 112)] == [
        "Press | 1 | now.",
        "Press | [two] | now.",
        "Press | 112 | now.",
    ]


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("{x:colour}", "unknown type"),
        ("{x:}", "unknown type"),
        ("{x:date} {x:time}", "two types"),
        ("{:date}", "not a slot"),
    ],
)
def test_a_wrong_type_is_named(row, problem):
    with pytest.raises(ValueError, match=problem):
        Template.parse("id", row)


def test_a_translation_file_keeps_our_types_and_drops_other_formats():
    assert with_slots("${a.b:money} {n:.2f} {t:time}", Syntax.TRANSLATION) == "${a_b:money} {n} {t:time}"


@pytest.mark.parametrize(
    ("profile", "text", "expected"),
    [
        ({}, "Your total is $4.50.", "Your total is | [four dollars and fifty cents.]"),
        ({}, "It is **$4** at 5 pm, thanks.", "It is | [four dollars] | at | [five p.m.] | thanks."),
        ({}, "Is $4 okay?", "Is | [four dollars] | okay?"),
        ({}, "Take the B12 bus.", "Take the B12 bus."),
        (
            {"reuse": "whole"},
            "It is $4. Pay $5 now.",
            "It is | [four dollars.] | Pay | [five dollars] | now.",
        ),
        ({"splice_numbers": True}, "Pay $4 on the B12 bus.", "Pay | [four dollars] | on the | B12 | bus."),
        ({"public_values": ["$4"]}, "The fee is $4 today.", "The fee is $4 today."),
        (
            {"language": None},
            "Thank you for the order. Total $4.",
            "Thank you for the order. | Total | [four dollars.]",
        ),
        ({"language": "de"}, "Das macht $4.", "Das macht $4."),
    ],
)
def test_compose_numbers_cuts_out_only_what_is_certain(profile, text, expected):
    profile = {name: value for name, value in {"language": "en", **profile}.items() if value}
    assert said(planner(compose_numbers=True, **profile), text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Your total is **₹451**.",
        "Your total is ₹**451** today.",
        "Your OTP is `482913`.",
        "Come on **March 5**, 2027 please.",
        "You save **5**% now.",
        "It is **5** pm now.",
        "It is **$5** million now.",
        "It costs **$5** to **10** million.",
        "**Room** 305 is free, as in **1990**.",
    ],
)
def test_markdown_changes_no_reading(text):
    plans = planner(compose_numbers=True, language="en-in")
    assert said(plans, text) == said(plans, text.replace("*", "").replace("`", ""))


def test_a_number_that_is_left_in_a_personal_sentence_stays_personal():
    parts = planner(compose_numbers=True, language="en").plan(request("Seat B12 was charged $750 today."))
    assert [(part.text, bool(part.personal)) for part in parts] == [
        ("Seat B12 was charged", True),
        ("$750", True),
        ("today.", False),
    ]


@pytest.mark.parametrize("profile", [{"compose_numbers": True}, {"reuse": "clause"}])
@pytest.mark.parametrize(("number", "is_personal"), [("1800-425-3800", False), ("1800 425 3800 12", True)])
def test_a_public_value_beside_a_personal_one_is_kept(profile, number, is_personal):
    plans = planner(language="en", public_values=["1800 425 3800"], **profile)
    *others, last = plans.plan(request(f"You owe $750, so ring us on {number} today."))
    assert number in last.text and bool(last.personal) is is_personal
    assert "$750" in others[-1].text and others[-1].personal


def test_the_setting_is_in_the_renditions_key_and_in_no_clips():
    plain, composing = planner(language="en"), planner(language="en", compose_numbers=True)
    hello = request("Hello there.")
    assert plain.plan(hello) == composing.plan(hello)
    assert len({each.keys.rendition("hello", each.resolved, hello) for each in (plain, composing)}) == 2


def test_espeak_says_the_letters_of_a_m_in_every_carrier():
    words = word_set("en", ["a.m."])
    alone = [word.written for word in words.listing.spans]
    for voice in ("en", "en-us"):
        said = phonemes([(voice, text) for text in (words.carrier().text, words.listing.text, *alone)])
        assert [re.sub("[ˈˌ]", "", " ".join(each)).split().count("eɪɛm") for each in said] == [2, 2, 1, 1]
