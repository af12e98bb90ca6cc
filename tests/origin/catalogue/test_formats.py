"""Files that were written for other tools. Those in files/ are model-written."""

import json

import openpyxl
import pytest

from sayonce.catalogue import Unreadable, read
from tests.support.paths import DATA

FILES = DATA / "files"
WELCOME, WAIT, THAMBA = "Welcome to the clinic.", "Please wait.", "कृपया थांबा."
SAMPLES = {
    "android-strings.xml": [("welcome", WELCOME), ("wait", "We'll be with you in {1} minutes.")],
    "asterisk-sounds.txt": [
        ("clinic-welcome", WELCOME),
        ("clinic-hold", "Please hold the line."),
        ("digits/7", "seven"),
    ],
    "column-per-language.csv": [("hold", WAIT, "en"), ("hold", THAMBA, "mr")],
    "freeswitch-phrase.xml": [("ivr/ivr-welcome", WELCOME, "en")],
    "gettext-mr.po": [(None, THAMBA, "mr")],
    "header-prompt-text.csv": [("welcome", WELCOME)],
    "i18n-nested-text-key.json": [("greeting", WELCOME), ("greeting.reprompt", "Are you still there?")],
    "i18n-nested.json": [
        ("menu.welcome", WELCOME),
        ("menu.hold", "Please hold."),
        ("errors.retry", "Please try again."),
    ],
    "i18next-placeholders.json": [("visit", "Your visit is on {day}."), ("wait", "Please wait {1} minutes.")],
    "language-column.csv": [("hold", WAIT, "en"), ("ruko", "कृपया रुकिए।", "hi")],
    "locale-header.json": [("welcome", WELCOME, "en")],
    "pipe-no-header.txt": [("welcome", WELCOME), ("hold", "Please hold the line.")],
    "prompts.properties": [("clinic.welcome", WELCOME)],
}


@pytest.fixture
def saved(tmp_path):
    def saved(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
        return read(path)

    return saved


def summary(catalogue, bad=0):
    """Each row's id, text and any language. An id that is a digest of the text is `None`."""
    assert len(catalogue.problems) == bad, catalogue.problems
    return [
        (
            None if len(row.id) == 12 and set(row.id) <= set("0123456789abcdef") else row.id,
            row.text,
            *filter(None, [row.language]),
        )
        for row in catalogue.rows
    ]


@pytest.mark.parametrize("name", SAMPLES)
def test_each_sample_gives_its_prompts(name):
    assert summary(read(FILES / name)) == SAMPLES[name]


def test_asterisks_tones_and_notes_are_not_speech(saved):
    catalogue = saved(
        "core-sounds-fr.txt",
        "; Sons\nbip: [un bip]\njoin: <bip>\nsilence/1: (1 seconde)\nvide:\n"
        "letters/at: arobase [@]\nfin: à 9:30 (bip).\noups\n",
    )
    assert summary(catalogue, bad=1) == [("letters/at", "arobase", "fr"), ("fin", "à 9:30.", "fr")]
    assert catalogue.omissions() == [
        "Left out 3 rows (lines 2, 3, 4): a tone or a note in brackets, not speech.",
        "Left out 1 row (line 5): no text.",
        "Line 6: 'letters/at' is spoken without the note '[@]'.",
        "Line 7: 'fin' is spoken without the note '(bip)'.",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "The fee is waived if age is <18 or >60 years.",
        "Call (020) 2555 0100.",
        "We are open (except Sundays).",
        "Speak (after the tone) or press [#].",
    ],
)
def test_other_brackets_in_a_script_are_spoken(saved, text):
    catalogue = saved("sounds.txt", f"; Sounds\na: {text}\nb: {text} (simple tone sound plays)\n")
    assert summary(catalogue) == [("a", text), ("b", text)]
    assert catalogue.omissions() == ["Line 3: 'b' is spoken without the note '(simple tone sound plays)'."]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.properties", "a=Hi {x}.\nb=sounds/hold.wav\n", "file's name"),
        (
            "strings.xml",
            '<resources><string name="a">Hi {x}.</string><string name="b">https://a.example</string></resources>',
            "a link",
        ),
        ("a.json", {"a": "Hi {{ x | upper }}.", "b": "no apples | one apple | {count} apples"}, "plural"),
        ("a.json", {"a": "Hi {x}.", "b": "एक सेब | {n} सेब"}, "plural"),
        (
            "a.xml",
            '<include><macro name="a"><action function="speak-text" data="Hi ${x}."/></macro>'
            '<macro name="b"><action function="speak-text" data="At $${company}."/></macro></include>',
            "$${company} is filled in by FreeSWITCH",
        ),
    ],
)
def test_what_is_not_a_prompt_is_a_bad_row(saved, name, content, cause):
    catalogue = saved(name, content)
    assert summary(catalogue, bad=1) == [("a", "Hi {x}.")]
    assert cause in catalogue.problems[0].message


def test_a_label_for_a_password_and_a_bar_for_a_danda_are_prompts(saved):
    texts = {"login.password": "Password", "ask.password": "Say your password.", "a.b": "हो गया | अब रुकिए"}
    catalogue = saved("a.properties", "".join(f"{name}={text}\n" for name, text in texts.items()))
    assert summary(catalogue) == list(texts.items())


PO = r"""msgid ""
msgstr "Language: %s\n"

msgid "One day"
msgid_plural "%%(n)d days"
msgstr[0] "एक दिवस"
msgstr[1] "%%(n)d "
"दिवस"

msgctxt "menu"
msgid "say.yes"
msgstr "\"हो\" म्हणा."

#, fuzzy
msgid "Goodbye."
msgstr "नमस्कार."

msgid "Not yet."
msgstr ""

#~ msgid "Old."
#~ msgstr "जुने."
"""


def test_gettext_gives_only_finished_translations(saved):
    catalogue = saved("a.po", PO % "mr_IN")
    assert summary(catalogue) == [
        (None, "एक दिवस", "mr"),
        (None, "{n} दिवस", "mr"),
        ("menu.say.yes", '"हो" म्हणा.', "mr"),
    ]
    assert [each.reason for each in catalogue.left_out] == ["marked fuzzy", "not translated", "obsolete"]
    assert summary(saved("a.po", PO % "en"))[-1] == (None, "Not yet.", "en")


def test_android_strings(saved):
    catalogue = saved(
        "res/values-en-rIN/strings.xml",
        r"""<!DOCTYPE resources [<!ENTITY us "the clinic">]>
        <resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
          <string name="hi">"It's" <b>&us;</b>, caf\u00e9 &amp;
              \"more\".</string>
          <string name="due">Pay <xliff:g id="sum" example="5">%1$.2f</xliff:g>, 5%% off.</string>
          <string name="again">@string/due</string>
          <string name="ok">@android:string/ok</string>
          <string name="key" translatable="false">AIza</string>
          <color name="red">#f00</color>
          <plurals name="days"><item quantity="one">A day</item>
            <item quantity="other">%d days</item></plurals>
          <string-array name="menu"><item><![CDATA[<b>Sales</b>]]></item></string-array>
        </resources>""",
    )
    assert [row[:2] for row in summary(catalogue, bad=1)] == [
        ("hi", 'It\'s the clinic, café & "more".'),
        ("due", "Pay {1}, 5% off."),
        ("again", "Pay {1}, 5% off."),
        ("days.one", "A day"),
        ("days.other", "{1} days"),
        ("menu.0", "Sales"),
    ]
    assert {row.language for row in catalogue.rows} == {"en-in"}
    assert (catalogue.problems[0].line, catalogue.left_out[0].line) == (7, 8)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "menu_fr.properties",
            "! x\na : Caf\\u00e9 \\\n   ouvert\nb=L''heure {0}\nc",
            [("a", "Café ouvert", "fr"), ("b", "L'heure {0}", "fr")],
        ),
        ("menu.txt", "hold=Please wait.\nmenu.bye = Bye.", [("hold", WAIT), ("menu.bye", "Bye.")]),
        ("menu.txt", "hold: Please wait.", [("hold", WAIT)]),
        ("menu.txt", "hi | Hello, you.\n|\n|\nhold | Please wait.", [("hi", "Hello, you."), ("hold", WAIT)]),
        ("metadata.csv", "hi|Hello there\nhold|Please wait.", [("hi", "Hello there"), ("hold", WAIT)]),
        ("menu.txt", "Prompt Name|Prompt Text\nhold|Please wait.", [("hold", WAIT)]),
        (
            "a.csv",
            f"Sr,Key,English,Marathi (mr),text_hi\n1,a,{WAIT},{THAMBA},",
            [("a", WAIT, "en"), ("a", THAMBA, "mr")],
        ),
        (
            "a.csv",
            f"id,Language,Text\na,English,{WAIT}\na,mr_IN,{THAMBA}",
            [("a", WAIT, "en"), ("a", THAMBA, "mr")],
        ),
        ("a.csv", f"id,text,mr,prompt\na,{WAIT},{THAMBA},Other.", [("a", WAIT)]),
        (
            "a.yml",
            "en:\n  menu:\n    hi: Hi %{name}.\n    size: 3\n    days: [Monday, ~]",
            [("menu.hi", "Hi {name}.", "en"), ("menu.days.0", "Monday", "en")],
        ),
        (
            "a.json",
            {"en": {"translation": {"a": WAIT}}, "mr": {"translation": {"a": THAMBA}}},
            [("a", WAIT, "en"), ("a", THAMBA, "mr")],
        ),
        (
            "a.json",
            {"a": {"en": WAIT, "mr": THAMBA}, "b": {"mr": "हो"}},
            [("a", WAIT, "en"), ("a", THAMBA, "mr"), ("b", "हो", "mr")],
        ),
        (
            "a.json",
            [{"id": "a", "text": {"en": WAIT, "mr": THAMBA}}],
            [("a", WAIT, "en"), ("a", THAMBA, "mr")],
        ),
        ("a.json", {"hi": "Hi 😀", "no": "No."}, [("hi", "Hi 😀"), ("no", "No.")]),
        ("a.json", {"language": "mr", "prompts": {"a": THAMBA}}, [("a", THAMBA, "mr")]),
        ("a.json", {"a": {"text": WAIT, "notes": "Say it slowly.", "owner": "Asha"}}, [("a", WAIT)]),
        (
            "app_en.arb",
            {"@@last_modified": "today", "a": WAIT, "@a": {"description": "On hold."}},
            [("a", WAIT, "en")],
        ),
        (
            "_locales/en/messages.json",
            {"a": {"message": "Hi $NAME$.", "description": "A greeting."}},
            [("a", "Hi {NAME}.", "en")],
        ),
        (
            "mr.json",
            {"_comment": "Draft.", "remarks": "checked", "a": THAMBA, "link": "https://example.com"},
            [("a", THAMBA, "mr")],
        ),
        (
            "a.xml",
            '<include><language name="en"><macro name="hi"><input><match>'
            '<action function="play-file" data="a.wav"/>'
            '<action function="speak-text" data="Hi $1."/></match></input></macro></language></include>',
            [("hi", "Hi {1}.", "en")],
        ),
    ],
    ids=range(20),
)
def test_other_shapes(saved, name, content, expected):
    assert summary(saved(name, content)) == expected


def test_a_workbook_may_have_a_column_for_each_language(tmp_path):
    book = openpyxl.Workbook()
    for cells in (["Script"], ["Prompt", "English", "मराठी"], ["hold", WAIT, THAMBA]):
        book.active.append(cells)
    book.save(tmp_path / "a.xlsx")
    assert summary(read(tmp_path / "a.xlsx")) == SAMPLES["column-per-language.csv"]


@pytest.mark.parametrize(
    ("written", "template"),
    [
        ("{{day}}, {{ user.name }}, {{n, number}}", "{day}, {user_name}, {n}"),
        ("%s and %d, %2$s, %(name)s, %.2f, %@", "{1} and {2}, {2}, {name}, {3}, {4}"),
        ("%{name}, ${city}, {0}, {1,number}, {}", "{name}, {city}, {0}, {1}, {1}"),
        ("Tea &amp; <b>{0}</b>, R&D", "Tea & {0}, R&D"),
        ("${amount} or ${{fee}}", "${amount} or ${fee}"),
        ("20% off, 50%discount, 5 % sure, %d%%", "20% off, 50%discount, 5 % sure, {1}%"),
    ],
)
def test_placeholders_become_slots(saved, written, template):
    assert summary(saved("a.json", {"a": written})) == [("a", template)]


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.jsonl"])
def test_our_own_formats_keep_their_braces_and_dollars(saved, name):
    text = "Say {{this}} for ${sum} at 5%% in %d days."
    content = {"a.csv": f"text\n{text}", "a.txt": text, "a.jsonl": json.dumps({"text": text})}[name]
    assert summary(saved(name, content)) == [(None, "Say {{this}} for ${sum} at 5% in {1} days.")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{n, plural, one {A day} other {# days}}", "ICU plural"),
        ("{who, select, other {They}} left.", "ICU select"),
        ("See $t(menu.hold).", "filled in by your app"),
    ],
)
def test_what_cannot_be_a_slot_is_a_bad_row(saved, text, cause):
    catalogue = saved("a.arb", {"a": text, "b": WAIT})
    assert (summary(catalogue, bad=1), cause in catalogue.problems[0].message) == ([("b", WAIT)], True)


@pytest.mark.parametrize(
    "lines",
    [
        ["Note: We close at five.", "Warning: calls are recorded.", "Follow-up: Call us."],
        ["note: we close at five."],
        ["E=mc2 is famous.", "x = 5 is the answer.", "speed = distance / time"],
        ["10:30 is free.", "11:00 is taken."],
        ["1,000 rupees are due."],
        ["Namaste| Aap kaise hain|", "Dhanyavaad|"],
        ["English, Hindi, Marathi", "Message", "Name, message, and number, please."],
        ["सूचना: कृपया थांबा.", "# repeats the menu."],
        ["[laughs] Hello.", "{name} is here."],
    ],
    ids=range(9),
)
def test_a_plain_list_is_spoken_whole(saved, lines):
    assert summary(saved("a.txt", "\n".join(lines))) == [(None, line) for line in lines]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "welcome,Hello there.\nhold,Please wait.", "No header"),
        ("a.csv", "hi,Hello there\nhold,Please wait.", "No header"),
        ("a.txt", "a|en|Hello.\nb|en|Bye.", "No header"),
        ("a.txt", "id|words\nb|Bye.", "No header"),
        ("a.txt", '"hold" = "Please wait.";', "Apple .strings"),
        ("a.txt", "[menu]\nhold=Wait.\nbye=Bye.", "INI"),
        ("a.toml", 'hold = "Wait."', ".toml files are not read"),
        ("a.txt", "<?xml version='1.0'?><vxml/>", "root <vxml>"),
        ("a.xml", "<resources><string>", "not valid XML"),
        ("a.xml", '<!DOCTYPE r [<!ENTITY e SYSTEM "b.xml">]><resources>&e;</resources>', "another file"),
        ("a.po", 'msgid "a"\nmsgstr "Hello', "Line 2 .* quote"),
        ("a.pot", 'msgid "Hello."\nmsgstr ""', "not translated"),
        ("a.properties", "a=b\nc=\\u12", "Line 2 has a bad escape"),
        ("a.json", {"name": "app", "main": "index.js", "private": True}, "not a file of prompts"),
        ("a.csv", "id,language\nhold,en\nruko,hi", "No header"),
        ("a.arb", {"@@locale": "en.", "a": WAIT}, "@@locale must be a tag"),
        ("a.yaml", "a: &a {b: *a}", "nested too deeply"),
        ("a.log", (FILES / "log-app-lines.log").read_text(), "looks like a log"),
        ("a.jsonl", (FILES / "log-with-roles.jsonl").read_text(), "looks like a log"),
    ],
    ids=range(19),
)
def test_what_is_not_understood_is_refused(saved, name, content, cause):
    with pytest.raises(Unreadable, match=cause):
        saved(name, content)
