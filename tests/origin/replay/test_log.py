import json

import pytest

from devtools.processes import sayonce
from sayonce.replay.log import Log, LogError
from tests.support.paths import DATA

TEXTS = ["नमस्कार, आपले स्वागत आहे.", 'Say "yes"; or no.']
CSV = 'session,text\na,"नमस्कार, आपले स्वागत आहे."\nb,"Say ""yes""; or no."\n'
JSON_LINES = "".join(json.dumps({"session": s, "text": t}) + "\n" for s, t in zip("ab", TEXTS, strict=True))


@pytest.fixture
def saved(tmp_path):
    def save(content, name="log.csv", encoding="utf-8", time_format=None):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return Log(tmp_path / name, time_format)

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("log.csv", CSV),
        ("log.txt", CSV.replace("\n", "\r\n")),
        ("log.csv", "Calls in May,\n\n" + CSV.replace("session,text", "Session ID, TEXT ") + ",\n\n"),
        ("log.csv", CSV.replace("n,t", "n;t").replace(',"', ';"')),
        ("log.tsv", CSV.replace("n,t", "n\tt").replace(',"', '\t"')),
        ("log.jsonl", JSON_LINES),
        ("log", "\n" + JSON_LINES.replace('"text"', '"Text"')),
    ],
)
def test_however_it_was_saved(saved, name, content, encoding):
    log = saved(content, name, encoding)
    assert [(entry.session, entry.text) for entry in log] == list(zip("ab", TEXTS, strict=True))
    assert log.skipped.count == 0


def test_plain_lines_are_spread_over_half_an_hour(saved):
    entries = list(saved("Message\r\n\r\nHello, you.\r\nBye.", "log.txt"))
    assert [entry.text for entry in entries] == ["Message", "Hello, you.", "Bye."]
    assert [round(entry.time / 60) for entry in entries] == [0, 10, 20]


def test_bad_rows_are_skipped_by_line(saved):
    log = saved('{"text": "Hi."}\n{"text": \n{"txt": "Hi."}\n{"text": " "}\n', "log.jsonl")
    assert (log.count, [problem[:6] for problem in log.skipped.first]) == (1, ["line 2", "line 3", "line 4"])
    assert "line 3: It has more cells" in saved("session,text\na,Hi.\nb,Hello, you.\n").skipped.first[0]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("1700000000", "1700000090.0"),
        ("1700000000000", "1700000090000"),
        ("2025-01-02T10:00:00Z", "2025-01-02 15:31:30+05:30"),
        ("2025-01-02T10:00:00Z", "2025-01-02T15:23:00+05:21:30"),
        ("13/01/2025 11:59", "13/01/2025 12:00:30"),
        ("1/13/25 11:59 AM", "1/13/25 12:00:30 PM"),
        ("01.02.2025 10:00", "01.02.2025 10:01:30"),
        ("1700000090", "1700000000"),
    ],
)
def test_times(saved, first, second):
    assert [entry.time for entry in saved(f"time,text\n{first},Hi.\n{second},Hi.\n")] == [0, 90]


@pytest.mark.parametrize("dates", [("12/01/2025", "13/01/2025"), ("01/12/2025", "01/13/2025")])
def test_one_date_settles_the_order_of_day_and_month_for_the_log(saved, dates):
    assert [entry.time for entry in saved("time,text\n{},Hi.\n{},Hi.\n".format(*dates))] == [0, 86400]


def test_an_ambiguous_date_needs_a_format(saved):
    content = "time,text\n01/02/2025,Hi.\n02/02/2025,Hi.\n"
    with pytest.raises(LogError, match="day or its month first"):
        saved(content)
    assert list(saved(content, time_format="%d/%m/%Y"))[1].time == 86400
    assert saved(content, time_format="none").times.count == 0


@pytest.mark.parametrize(
    ("name", "content", "encoding", "cause"),
    [
        ("log.csv", "id,words\n1,Hi.\n", "utf-8", "`text` column"),
        ("log.csv", "text\nCafé\n", "cp1252", "Line 2 is not UTF-8"),
        ("log.csv", "time,text\nsoon,Hi.\n", "utf-8", "line 2: the time 'soon'"),
        ("log.json", '[{"text": "Hi."}]', "utf-8", "one object a line"),
        ("log.txt", "\n", "utf-8", "no text"),
    ],
)
def test_an_unreadable_log_names_the_cause(saved, name, content, encoding, cause):
    with pytest.raises(LogError, match=cause):
        saved(content, name, encoding)


def test_a_table_is_known_by_its_header_whatever_its_name(saved):
    assert [entry.text for entry in saved("n,text\n1,Hello.\n", "calls.log")] == ["Hello."]
    assert len(list(saved("Call, text, or write\nHello.\n", "calls.log"))) == 2


FILES = DATA / "files"
WELCOME = "Welcome to the clinic."


@pytest.mark.parametrize(
    ("name", "sessions", "last_time"),
    [
        ("log-app-lines.log", [None, None], 306),
        ("log-content-key.jsonl", [None, None], 900),
        ("log-unknown-header.csv", ["a", "b"], 300),
        ("log-with-roles.jsonl", ["a", "b"], 900),
    ],
)
def test_each_sample_gives_what_the_agent_said(name, sessions, last_time):
    entries = list(log := Log(FILES / name))
    assert [(entry.text, entry.session) for entry in entries] == [(WELCOME, each) for each in sessions]
    assert (round(entries[-1].time), log.skipped.count) == (last_time, 0)


async def test_replay_counts_only_the_agent_and_says_what_it_left_out(tmp_path):
    replayed = await sayonce("replay", FILES / "log-with-roles.jsonl", cwd=tmp_path)
    assert replayed.out.startswith(f"2 replies, {2 * len(WELCOME)} characters")
    assert "Left out 2 rows that the agent did not say: 2 user." in replayed.err


def test_a_list_of_messages_is_one_session(saved):
    parts = [{"type": "thinking", "text": "Hmm."}, {"type": "text", "text": "Hi."}, "Bye."]
    messages = [
        {"role": "system", "content": "Be kind."},
        {"role": "User", "content": [{"type": "text", "text": "Hello?"}]},
        {"role": "assistant", "content": None, "tool_calls": [{}]},
        {"role": "tool", "content": "42"},
        {"role": "assistant", "content": parts},
        {"role": "narrator", "content": "Later."},
    ]
    log = saved(2 * (json.dumps({"messages": messages}) + "\n"), "log.jsonl")
    assert [(entry.text, entry.session) for entry in log] == [("Hi. Bye.", "line 1"), ("Hi. Bye.", "line 2")]
    assert (log.skipped.unspoken.total(), log.skipped.count) == (8, 2)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("log.csv", "Speaker,Message\nCustomer,Hello?\nBot,Hi.\nPriya,Me too.\n"),
        ("log.csv", "speaker,text\nanushka,Hi.\n"),
        ("log.csv", "prompt,response\nHello?,Hi.\n"),
        ("log.txt", "Caller: Hello?\nAgent: Hi.\n"),
        ("log.jsonl", '{"message": {"role": "assistant", "content": "Hi."}}\n'),
        ("log.jsonl", '{"message": "Connected"}\n{"message": "TTS#0: Generating TTS [Hi.]"}\n'),
    ],
)
def test_other_shapes_of_a_conversation(saved, name, content):
    assert [entry.text for entry in saved(content, name)] == ["Hi."]


def test_pipecats_lines_are_found_among_the_rest(saved):
    at = "2026-03-02 09:00:01.120 | DEBUG | "
    noise = f"{at}Linking A -> B\n" * 1200
    log = saved(
        f"{noise}{at}Generating TTS [[sighs] One.\n\nTwo.]\n{at}Generating chat [Hello?]\n", "bot.log"
    )
    assert ([entry.text for entry in log], log.skipped.unspoken.total()) == (["[sighs] One.\n\nTwo."], 1201)
    with pytest.raises(LogError, match='no "Generating TTS'):
        saved(noise, "bot.log")
    with pytest.raises(LogError, match="more than what was said"):
        saved("call1|Hello.\ncall2|Hello.\n", "bot.log")


@pytest.mark.parametrize(
    "lead",
    ["[10:00:05] {}:", "10:00 AM - {}:", "2025-03-01 10:00:05 {}:", "{} (00:05):", "**{}:**", "[{}]"],
)
def test_a_transcripts_speaker_is_found_beside_a_time(saved, lead):
    log = saved(f"{lead.format('Agent')} Please hold.\n{lead.format('Customer')} It hurts.\n", "chat.txt")
    assert ([entry.text for entry in log], log.skipped.unspoken) == (["Please hold."], {"customer": 1})


@pytest.mark.parametrize(("second_call", "texts"), [(1, ["Hold."]), (2, ["Hold.", "Hello."])])
def test_a_direction_tells_the_speaker_if_it_changes_within_a_call(saved, second_call, texts):
    log = saved(f"call_id,direction,text\n1,outbound,Hold.\n{second_call},inbound,Hello.\n")
    assert [entry.text for entry in log] == texts


def test_a_turn_of_emoji_is_not_a_bad_row(saved):
    log = saved("role,text\nagent,Hold.\nagent,👍\n")
    assert (log.count, log.skipped.count, log.skipped.unspoken.total()) == (1, 0, 1)
