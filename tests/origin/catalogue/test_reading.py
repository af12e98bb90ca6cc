"""However it was saved, a file gives the same catalogue or a message that names the cause."""

import datetime
import json

import openpyxl
import pytest

from sayonce.catalogue import Unreadable, read, rows

WELCOME, VISIT = "नमस्कार, स्वागत आहे.", "भेट {day} आहे."
EXPECTED = [("010", WELCOME, "asha", {}), ("no", VISIT, None, {"day": ("आज", "1.10")})]
CSV = f'id,text,voice,values\n010,"{WELCOME}",asha,\nno,{VISIT},,day: आज | 1.10\n'
TSV = f"id\ttext\tvoice\tvalues\r\n010\t{WELCOME}\tasha\t\r\nno\t{VISIT}\t\tday: आज | 1.10\r\n"
ROWS = [
    {"id": "010", "text": WELCOME, "voice": "asha"},
    {"ID": "no", "Text": VISIT, "voice": None, "values": {"day": ["आज", "1.10"]}},
]
JSON_LINES = "\n\n".join(json.dumps(row) for row in ROWS).replace('"1.10"', "1.10")
YAML = (
    f"- id: 010\n  text: {WELCOME}\n  voice: asha\n- id: no\n  text: {VISIT}\n  values: {{day: [आज, 1.10]}}\n"
)


@pytest.fixture
def saved(tmp_path):
    def saved(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read(tmp_path / name)

    return saved


def summary(catalogue):
    assert not catalogue.problems
    return [(row.id, row.text, row.voice, row.values) for row in catalogue.rows]


FORMS = {
    "plain.csv": CSV,
    "marked.csv": CSV.encode("utf-8-sig"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "semicolons.csv": "sep=;\n" + TSV.replace("\t", ";"),
    "titled.csv": "Phone menu: text, by id,,\n,,,\n" + CSV.replace("id,text", " ID , Text") + "\n,,,\n",
    "joined.csv": CSV + "\ufeff" + CSV,
    "tabs.tsv": TSV,
    "unicode-text.txt": TSV.encode("utf-16"),
    "unmarked.tsv": TSV.encode("utf-16-be"),
    "lines.jsonl": JSON_LINES,
    "lines.json": JSON_LINES,
    "array.json": json.dumps({"prompts": ROWS}, indent="\t"),
    "array.jsonl": json.dumps(ROWS),
    "list.yaml": YAML,
    "by-id.yml": f"010:\n  <<: {{voice: asha}}\n  text: {WELCOME}\nno:\n  text: {VISIT}\n"
    "  values: 'day: आज|1.10'",
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_rows(saved, name):
    assert summary(saved(name, FORMS[name])) == EXPECTED


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Prompts")
    for cells in (["Menu"], [], ["Id", "Text", "Voice", "Values"], [10, WELCOME, "asha"]):
        sheet.append(cells)
    sheet["A4"].number_format = "000"
    sheet.append(["no", VISIT, None, "day: आज | 1.10"])
    sheet.append(["opens", datetime.time(9, 30)])
    sheet.append(["lost", "#REF!"])
    book.save(tmp_path / "menu.xlsx")
    catalogue = read(tmp_path / "menu.xlsx")
    assert [(row.id, row.text, row.voice, row.values) for row in catalogue.rows] == EXPECTED
    assert [problem.line for problem in catalogue.problems] == [6, 7]
    book.copy_worksheet(sheet)
    book.save(tmp_path / "menu.xlsx")
    with pytest.raises(Unreadable, match="both have a `text` column"):
        read(tmp_path / "menu.xlsx")


@pytest.mark.parametrize(
    "content",
    ["id,text,voice\na, Press one, asha", "text, voice\nPress one, asha", 'text,voice\n"Press one", asha'],
)
def test_spaces_after_separators_are_not_a_text_that_runs_on(saved, content):
    assert [row[1:3] for row in summary(saved("a.csv", content))] == [("Press one", "asha")]


def test_a_plain_line_keeps_its_id_when_it_moves(saved):
    before, after = saved("a.txt", "Hello, you.\n"), saved("b.txt", "First.\n\nHello, you.\nFirst.\n")
    assert [(row.line, row.text) for row in after.rows] == [(1, "First."), (3, "Hello, you.")]
    assert before.rows[0].id == after.rows[1].id


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("a.csv", 'id,text\na,"Two\nlines."\nb,??????? ???.', 4, "CSV UTF-8"),
        ("a.csv", "id,text\na,Really??\nb," + "नमन".encode().decode("cp1252"), 3, "garbled"),
        ("a.csv", "id,text\na,One.\na,Two.", 3, "already used on line 2"),
        ("a.csv", "id,text\na,Hello, you.\nb,Fine.", 2, "more cells"),
        ("a.csv", 'id,text\na,Fine.\nb,"Open.\nc,Lost.', 3, "not closed"),
        ("a.csv", "id,text\na,\nb,Fine.", 2, "no `text`"),
        ("a.csv", "id,text,values\na,On {day}.,Monday\nb,Fine.", 2, "name each slot"),
        ("a.jsonl", '{"text": "Fine."}\n{"text": ', 2, "not valid JSON"),
        ("a.jsonl", '{"text": "Fine."}\n{"text": "\\ud83d"}', 2, "surrogate"),
        ("a.jsonl", '{"text": "Fine."}\n' + "[" * 100_000, 2, "nested"),
        ("a.yaml", "a: Fine. # a comment\nb: Press # to repeat.", 2, "from # onwards"),
        ("a.yaml", "- text: {name}\n- text: Fine.", 1, "in quotes"),
        ("a.csv", "id,text,notes\na,Hello, you.,\nb,Fine,a note", 2, "run on"),
        ("a.csv", "text;notes\nHold; we are busy.\nFine.; a note", 2, "run on"),
        ("a.txt", "Fine.\nPlease hold.|hold", 2, "into cells"),
        ("a.txt", "Fine.\nmain_menu: Hello.", 2, "starts with an id"),
        ("a.txt", "Fine.\n\x1b[32mHello.", 2, "colour codes"),
    ],
    ids=range(17),
)
def test_a_bad_row_is_named_and_the_rest_are_kept(saved, name, content, line, cause):
    catalogue = saved(name, content)
    (problem,) = catalogue.problems
    assert (problem.line, len(catalogue.rows)) == (line, 1)
    assert cause in problem.message


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,text\na,Fine.\nb,Café.".encode("cp1252"), "Line 3 is not UTF-8.*legacy code page"),
        ("a.txt", "一路平安。\n再见。\n".encode("utf-16-le"), "lacks a byte order mark"),
        ("a.txt", "最后一步。\n".encode("utf-16-be"), "lacks a byte order mark"),
        ("a.csv", "id,words\na,Hello.", "`text` column"),
        ("a.csv", "id,text,Text\na,One.,Two.", "two `text` columns"),
        ("a.csv", "id,text\n", "no rows"),
        ("a.xlsx", b"PK\x03\x04 cut short", "not an xlsx"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "old .xls"),
        ("a.yaml", "a: Fine.\nb: {order} is ready.", "Line 2 is not valid YAML"),
        ("a.yaml", "- " + "[" * 100, "nested too deeply"),
        ("a.yaml", "voice: asha\nwelcome: Hello.", "Line 1 has 'voice' outside any row"),
        ("a.yaml", "prompts:\n- Hello.\nversion: 2", "Line 3 has 'version' outside any row"),
        ("a.json", '{"speed": "1.2", "prompts": {"a": "Hello."}}', "'speed' outside any row"),
    ],
    ids=range(13),
)
def test_a_file_that_cannot_be_trusted_is_refused(saved, name, content, cause):
    with pytest.raises(Unreadable, match=cause):
        saved(name, content)


def test_aliases_are_followed_but_never_expanded(saved):
    bomb = "- &a0 [x]\n" + "".join(f"- &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(30))
    good = "- {id: a, text: &hi Hello., values: }\n- {id: b, text: *hi}\n"
    catalogue = saved("a.yaml", bomb + good + "- {text: Hi., values: {x: *a30}}")
    assert [row.text for row in catalogue.rows] == ["Hello.", "Hello."]
    assert len(catalogue.problems) == 32
    with pytest.raises(Unreadable, match="characters by line"):
        saved("b.yaml", f"- &long {'word ' * 100_000}\n" + "- *long\n" * 200)


def test_rows_are_limited(saved, monkeypatch):
    monkeypatch.setattr(rows, "MAX_ROWS", 2)
    assert len(saved("a.txt", "One.\n\nTwo.\n").rows) == 2
    with pytest.raises(Unreadable, match="over 2 rows"):
        saved("a.txt", "One.\nTwo.\nThree.\n")


def test_an_id_is_unique_within_its_voice(tmp_path):
    (tmp_path / "a.csv").write_text("id,text,voice\na,One.,asha\na,Two.,ravi\na,Three.,\n")
    assert len(read(tmp_path / "a.csv", "meera").rows) == 3
    assert [problem.line for problem in read(tmp_path / "a.csv", "ravi").problems] == [4]
