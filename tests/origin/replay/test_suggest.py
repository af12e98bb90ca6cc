import csv
import io
import random

import pytest

from sayonce.catalogue import read
from sayonce.config.loading import parse
from sayonce.planning.templates import Template
from sayonce.replay.log import LogEntry
from sayonce.replay.simulation import LogVoices, TemplateRow
from sayonce.replay.suggest import suggest
from sayonce.replay.suggestion_file import WRITERS
from sayonce_edge.text.repair import repair

NAMES = ["Asha", "Will", "Ravi", "Meera", "Tom"]
MARATHI_NAMES = ["आशा", "सचिन", "मीरा", "राहुल"]
CITIES = ["Pune", "Nashik", "New Delhi", "Thane"]
MARATHI_CITIES = ["पुणे", "नाशिक", "ठाणे", "सातारा"]


def suggested(*scripts, calls=150, budget=1):
    """Each call hears every script. A few names are shared by many callers, as common names are."""
    dice, entries = random.Random(1), []
    for call in range(calls):
        choices = {"name": NAMES, "city": CITIES, "naav": MARATHI_NAMES, "gaav": MARATHI_CITIES}
        values = {slot: dice.choice(among) for slot, among in choices.items()}
        values |= {"n": dice.randrange(1, 9), "code": dice.randrange(1000, 1003), "call": call}
        entries += [LogEntry(script.format(**values), 0, str(call)) for script in scripts]
    return suggest(entries, LogVoices(parse({})), budget, 600)


def templates(suggestion):
    found = (row.template for row in suggestion.rows if row.template.slots)
    return {each.text: {slot: set(values) for slot, values in each.values.items()} for each in found}


def test_places_and_small_numbers_are_listed():
    found = suggested("The bus arrives in {city} at platform {n} shortly.", "गाडी {gaav} येथे {n} मिनिटे थांबेल.")
    assert templates(found) == {
        "The bus arrives in {place} at platform {number} shortly.": {
            "place": set(CITIES),
            "number": set("12345678"),
        },
        "गाडी {place} येथे {number} मिनिटे थांबेल.": {"place": set(MARATHI_CITIES), "number": set("12345678")},
    }


@pytest.mark.parametrize(
    "script",
    [
        "Hello {name}, how can I help you today?",
        "{name}, your parcel is ready.",
        "Thank you for calling, {name}.",
        "You have a message from {name}.",
        "I have booked it for {name} and sent the details.",
        "Is this the {name} family?",
        "नमस्कार {naav}, आपले स्वागत आहे.",
        "{naav} जी तुमची ऑर्डर तयार आहे.",
        "श्री. {naav} तुमची वाट पाहत आहेत.",
        "मी {naav} बोलत आहे.",
        "तुमचे नाव {naav} आहे ना?",
        "{naav}ताई तुमची औषधे तयार आहेत.",
        "{naav} पाटील यांच्या नावावर एक ऑर्डर आहे.",
        "Your secret code is {code}.",
        "तुमचा पिन 10{n} आहे.",
        "We wrote to {name}@example.com about it.",
    ],
)
def test_nothing_personal_is_written_however_often_it_is_heard(script):
    found = suggested(script, "Please hold.")
    written = WRITERS[".jsonl"](
        [TemplateRow(Template("", row.template.text, row.template.values)) for row in found.rows]
    )
    assert "Please hold." in written
    assert [secret for secret in [*NAMES, *MARATHI_NAMES, "100"] if secret in written] == []
    assert list(templates(found).values()) == [{}]


@pytest.mark.parametrize("introduction", ["नमस्कार {naav}, आपले स्वागत आहे.", "{naav}राव तुमचे काम झाले आहे."])
def test_a_name_shown_once_is_left_out_wherever_else_it_stands(introduction):
    others = ["{naav}ची तपासणी उद्या आहे.", "हे औषध {naav} घेऊ शकतात.", "{naav} आज येणार नाहीत.", "आज {naav} आले."]
    written = WRITERS[".jsonl"](suggested(introduction, *others, "कृपया थांबा.").rows)
    assert "कृपया थांबा." in written
    assert [name for name in MARATHI_NAMES if name in written] == []


def test_a_word_that_only_looks_like_a_name_makes_no_slot():
    found = suggested("We have black, green, and oolong teas.", "डॉ. उपलब्ध नाहीत.", "कृपया आपले नाव सांगा.")
    assert [row.template.text for row in found.rows] == ["कृपया आपले नाव सांगा."]


def test_what_one_caller_hears_is_left_out():
    entries = [LogEntry("You live by the old mill.", 0, str(call), "one person") for call in range(9)]
    assert suggest(entries, LogVoices(parse({})), 1, 600).rows == []


def test_rewordings_make_no_template():
    endings = ["that helps", "you enjoy it", "to see you soon", "it goes well", "this works", "so"]
    assert templates(suggested(*(f"Well I do hope {ending}." for ending in endings), calls=3)) == {}


def test_the_budget_goes_to_the_most_heard():
    rare = [" ".join([a + b] * 15) + "." for a in "bcdfghjklmnprstv" for b in "aeiou"]
    found = suggested(*rare, "Please hold.", "Please hold.", calls=3, budget=0)
    assert (found.rows[0].template.text, 1900 < found.cost <= 2000) == ("Please hold.", True)


ROWS = [
    TemplateRow(Template.parse("a", '=1+1 is "two", {{really}}')),
    TemplateRow(
        Template.parse("b", "-5 at {time}\nin {city}", {"time": ["10:30", "07"], "city": ["पुणे", "no"]}), "v"
    ),
]


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_reads_back(tmp_path, suffix):
    path = tmp_path / f"catalogue{suffix}"
    path.write_bytes(WRITERS[suffix](ROWS).encode())
    back = [
        TemplateRow(Template(row.id, repair(row.text, None), row.values), row.voice)
        for row in read(path).rows
    ]
    assert back == ROWS


def test_no_cell_is_a_formula():
    rows = list(csv.DictReader(io.StringIO(WRITERS[".csv"](ROWS))))
    assert [row["text"][:2] for row in rows] == ["\u2060=", "\u2060-"]


def test_a_word_that_is_never_the_same_is_a_slot():
    scripts = [f"Your parcel {a}{b}x is ready." for a in "bcdfghjklmnp" for b in "aeiou"]
    entries = [LogEntry(text, 0, str(call)) for call, text in enumerate(scripts)]
    assert templates(suggest(entries, LogVoices(parse({})), 1, 600)) == {"Your parcel {value} is ready.": {}}
