"""Finding what the agent said among a log's records: chat roles, message lists and Pipecat's lines."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from sayonce.catalogue.lists import TIMESTAMPED
from sayonce.catalogue.tables import heading, places

HEADINGS = {
    "text": (
        *("text", "input", "utterance", "prompt", "message", "content", "parts", "transcript", "ttstext"),
        *("response", "reply"),
    ),
    "session": ("session", "sessionid", "callid", "conversationid", "callsid", "dialogueid", "threadid"),
    "subject": ("subject", "subjectid", "userid", "callerid"),
    "time": ("time", "timestamp", "ts", "datetime", "createdat", "starttime", "startedat", "date"),
    "voice": ("voice", "voiceid"),
    "direction": ("direction",),
    "messages": ("messages", "turns", "conversations", "conversation"),
}
# A log with both sides of a turn in one row.
_ANSWERS = ("agenttext", "bottext", "agentresponse", "botresponse", "response", "reply")
_ROLE_HEADINGS = ("role", "speaker", "sender", "author", "from", "participant", "source", "who", "type")
_AGENTS = frozenset({"assistant", "agent", "bot", "ai", "model", "gpt", "chatbot", "voicebot", "ivr"})
_OTHERS = frozenset(
    {"user", "customer", "caller", "human", "client", "patient", "system", "developer", "tool", "function"}
)
_DIRECTIONS = dict.fromkeys(("inbound", "incoming", "in", "received"), "caller") | dict.fromkeys(
    ("outbound", "outgoing", "out", "sent", "outbound-api", "outbound-reply"), "agent"
)
_CLOCK = r"[\[(]?\d[\d:.,/TZ+ -]{2,40}(?:[AaPp][Mm])?[\])]?"
_SPEAKER_PREFIX = re.compile(
    rf"\s*(?:{_CLOCK}[ \t|-]{{0,4}})?[*\[<]{{0,2}}([A-Za-z]+)(?: ?\d{{1,2}})?"
    r"(?: ?[\[(][^\[\]()]{1,40}[\])])?(?:[*\]>]{0,2}:\*{0,2}|[\]>])[ \t]+(.*)",
    re.DOTALL,
)
_SPOKEN_PARTS = ("text", "output_text", "input_text", "audio", "output_audio")

TTS_LINE = re.compile(r"Generating\sTTS:?\s\[(.*)", re.DOTALL)
_TTS_END = re.compile(r"(.*)\](?: \(\w+=[^()]*\))?\s*", re.DOTALL)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_MAX_TTS_LINES = 200

Fields = dict[str, Any]


@lru_cache(maxsize=256)
def columns_of(headings: tuple[str, ...]) -> Mapping[str, int]:
    """Where each field is. Every heading that may hold a role keeps its own name."""
    columns = places(headings, HEADINGS | {name: (name,) for name in _ROLE_HEADINGS})
    if "text" not in map(heading, headings):
        columns |= places(headings, {"text": _ANSWERS})
    return columns


def turns_in(record: Any, line: int) -> Iterator[Fields]:
    """A JSON line's one turn, or each of its `messages`, which are one session."""
    fields = _fields(record)
    if not isinstance(messages := fields.pop("messages", None), list):
        yield fields
        return
    shared = {name: fields[name] for name in ("session", "subject", "time", "voice") if name in fields}
    for message in messages:
        yield {"session": f"line {line}"} | shared | _fields(message)


def _fields(record: Any) -> Fields:
    if isinstance(record, list):
        return {"messages": record}
    if not isinstance(record, dict):
        return {"text": record}
    if isinstance(record.get("message"), dict):
        record = {name: value for name, value in record.items() if name != "message"} | record["message"]
    values = list(record.values())
    fields = {name: values[at] for name, at in columns_of(tuple(record)).items()}
    text = fields.get("text", record.get("value") if "from" in record else None)
    if isinstance(text, dict):
        text = text.get("parts", [text])
    if isinstance(text, list):
        text = " ".join(filter(None, map(_said_in, text)))
    if not text and (isinstance(text, str) or record.keys() & {"content", "tool_calls", "function_call"}):
        return fields | {"text": ""}
    return fields | {"text": text}


def _said_in(part: Any) -> str:
    if isinstance(part, dict) and part.get("type", "text") in _SPOKEN_PARTS and not part.get("thought"):
        part = part.get("text") or part.get("transcript")
    return part.strip() if isinstance(part, str) else ""


def role_of(fields: Fields) -> str | None:
    """ "agent", another known role, or `None`. A `speaker` or `from` may also be a voice or a number."""
    for name in _ROLE_HEADINGS:
        if name in fields:
            given = fields[name].get("role") if isinstance(fields[name], dict) else fields[name]
            role = str(given).strip().lower()
            if role in _AGENTS or role in _OTHERS:
                return "agent" if role in _AGENTS else role
    return None


def role_by_direction(fields: Fields) -> str | None:
    return _DIRECTIONS.get(str(fields.get("direction")).strip().lower())


def has_turn_directions(sample: Iterable[Fields]) -> bool:
    """A `direction` that never changes within a session says who rang, not who spoke."""
    seen = {(str(each.get("session")), role_by_direction(each)) for each in sample}
    return any((session, "agent") in seen for session, role in seen if role == "caller")


def with_speaker(line: str) -> Fields:
    """A transcript's line, such as "Agent: Hello." or "[10:00:05] Agent: Hello."."""
    if (found := _SPEAKER_PREFIX.match(line)) and role_of({"role": found[1]}):
        return {"role": found[1], "text": found[2]}
    return {"text": line, "role": None}


def tts_in(text: str) -> str | None:
    """What a whole "Generating TTS [...]" message sent to the engine."""
    start = TTS_LINE.search(text)
    end = start and _TTS_END.fullmatch(start[1])
    return end[1] if end else None


def program_messages(lines: Iterable[str]) -> Iterator[tuple[int, Fields]]:
    """Each message of a program's log. A spoken text may go on over several lines."""
    first, held = 0, list[str]()
    for number, coloured in enumerate(lines, start=1):
        line = _COLOUR.sub("", coloured).rstrip("\r\n")
        is_open = held and TTS_LINE.search(held[0]) and tts_in("\n".join(held)) is None
        if is_open and len(held) < _MAX_TTS_LINES and not (TIMESTAMPED.search(line) or TTS_LINE.search(line)):
            held.append(line)
        elif line.strip():
            if held:
                yield first, _timed("\n".join(held))
            first, held = number, [line]
    if held:
        yield first, _timed("\n".join(held))


def _timed(message: str) -> Fields:
    time = TIMESTAMPED.search(message.partition("Generating")[0])
    return {"text": message, "time": time and time[1].replace(",", ".")}
