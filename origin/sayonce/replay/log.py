"""Reading a traffic log, as people save them, without holding it in memory."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from sayonce.catalogue.lists import TIMESTAMPED, separator_after_ids
from sayonce.catalogue.rows import Problem
from sayonce.catalogue.tables import (
    GZIP,
    HEADER_WITHIN,
    OLD_OFFICE,
    ZIP,
    RunsOn,
    csv_table,
    heading,
    json_lines,
)
from sayonce.replay import turns
from sayonce.replay.times import Times
from sayonce.replay.turns import Fields
from sayonce.text_files import Unreadable, damage, text_lines
from sayonce_edge.errors import Refusal
from sayonce_edge.text.screen import screen, speakable

_TABLE_SUFFIXES = (".csv", ".tsv")
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_SHOWN_PROBLEMS = 10
_UNTIMED_SECONDS = 30 * 60 - 1
_SAMPLE = 1000
"""The kind of log is told from this many lines or records."""
_KEPT_FIELDS = ("session", "subject", "time", "voice")

_Record = tuple[int, Fields] | Problem


class LogError(Exception):
    """The log cannot be replayed. The message names the cause."""


class LogEntry(NamedTuple):
    text: str
    time: float
    """Seconds from the first entry. It never goes backwards."""
    session: str | None = None
    subject: str | None = None
    voice: str | None = None


@dataclass(slots=True)
class Skipped:
    count: int = 0
    first: list[str] = field(default_factory=list)
    unspoken: Counter[str] = field(default_factory=Counter)
    """Counts of the rows that are valid but are not the agent's speech, by kind."""

    def add(self, line: int, problem: str) -> None:
        self.count += 1
        if len(self.first) < _SHOWN_PROBLEMS:
            self.first.append(f"line {line}: {problem}")

    def omissions(self) -> list[str]:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in self.unspoken.most_common())
        total = self.unspoken.total()
        sentence = f"Left out {total:,} row{'s' * (total > 1)} that the agent did not say: {kinds}."
        return [sentence] if total else []


class Log:
    """Opening reads the file through, to count and check it. Each iteration reads it again."""

    def __init__(self, path: Path, time_format: str | None = None) -> None:
        self.path = path
        self.skipped = Skipped()
        self.times = Times(time_format)
        self.count = 0
        if path.exists() and not path.is_file():
            raise LogError(f"{path} is not a file. A log is read more than once, so save it first.")
        for line, fields in self._rows(self.skipped):
            self.count += 1
            if "time" in fields:
                with _blaming(f"{path}, line {line}"):
                    self.times.scan(fields["time"])
        with _blaming(str(path)):
            self.times.finish_scan()
        if not self.count:
            causes = [*self.skipped.omissions(), *self.skipped.first[:1]]
            raise LogError(" ".join([f"{path} has no text to speak.", *causes]))

    def __iter__(self) -> Iterator[LogEntry]:
        """A log with no times is spread evenly over half an hour."""
        now = 0.0
        for index, (line, fields) in enumerate(islice(self._rows(Skipped()), self.count)):
            if not self.times.count:
                now = index * _UNTIMED_SECONDS / self.count
            elif "time" in fields:
                with _blaming(f"{self.path}, line {line}"):
                    now = max(now, self.times.elapsed(fields["time"]))
            yield LogEntry(fields["text"], now, *map(fields.get, ("session", "subject", "voice")))

    def warnings(self) -> Iterator[str]:
        yield from (f"Skipped {problem}" for problem in self.skipped.first)
        if more := self.skipped.count - len(self.skipped.first):
            yield f"Skipped {more:,} more."
        yield from self.skipped.omissions()
        if self.times.disordered:
            yield f"{self.times.disordered:,} times are out of order. Sort the log for truer figures."

    def _rows(self, skipped: Skipped) -> Iterator[tuple[int, dict[str, str]]]:
        try:
            for line, given in _spoken(_records(_lines(self.path), self.path.suffix.lower()), skipped):
                try:
                    fields = _checked(given)
                except (Refusal, ValueError) as problem:
                    skipped.add(line, str(problem))
                    continue
                if speakable(fields["text"]):
                    yield line, fields
                else:
                    skipped.unspoken["with nothing to say, such as an emoji"] += 1
        except OSError as error:
            raise LogError(f"{self.path}: {error.strerror}.") from None
        except Unreadable as error:
            raise LogError(f"{self.path}: {error}") from None


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise LogError(f"{place}: {error}") from None


def _lines(path: Path) -> Iterator[str]:
    with path.open("rb") as file:
        if file.read(4).startswith((ZIP, OLD_OFFICE, GZIP)):
            raise Unreadable("It is a workbook or an archive. Save it as CSV or JSON Lines.")
    return (line.replace("\r\n", "\n") for line in text_lines(path))


def _records(lines: Iterator[str], suffix: str) -> Iterator[_Record]:
    head = list(islice(lines, _SAMPLE))
    written = [line.strip() for line in head if line.strip()]
    first, every = next(iter(written), ""), chain(head, lines)
    has_lists = len(written) > 1 and all(line.startswith("[") and line.endswith("]") for line in written[:2])
    if first in ("[", "{") or (re.match(r'\[\s*\{\s*"', first) and not has_lists):
        raise Unreadable("It is one JSON document. Give one object a line, as `jq -c '.[]'` does.")
    if suffix in _JSON_SUFFIXES or re.match(r'\[?\{\s*"', first):
        return _objects(every)
    rate = partial(_rate_header, is_table=suffix in _TABLE_SUFFIXES, first=first)
    if table := csv_table(head, lines, rate, lone_cells=True):
        return table.records(turns.columns_of(table.headings))
    if suffix in _TABLE_SUFFIXES and first:
        raise Unreadable(f"None of its first {HEADER_WITHIN} lines is a header with a `text` column.")
    is_transcript = 2 * sum(bool(turns.with_speaker(line)["role"]) for line in written) > len(written)
    is_timestamped = 2 * sum(map(bool, map(TIMESTAMPED.match, written))) > len(written)
    if any(map(turns.TTS_LINE.search, head)) or (is_timestamped and not is_transcript):
        return _program_log(every)
    if first.startswith("<?xml") or (not is_transcript and separator_after_ids(head)):
        raise Unreadable("Its lines hold more than what was said. Give it a header with a `text` column.")
    texts = ((number, line.rstrip("\r\n")) for number, line in enumerate(every, 1) if line.strip())
    return ((number, turns.with_speaker(text) if is_transcript else {"text": text}) for number, text in texts)


def _rate_header(headings: tuple[str, ...], *, is_table: bool, first: str) -> int:
    """Gives 0 for "Message" or "Call, text, or write" in a file that may be a plain list of replies."""
    columns = turns.columns_of(headings)
    if "text" not in columns:
        return 0
    is_prose = any(isinstance(name, RunsOn) for name in headings)
    is_named_text = heading(headings[columns["text"]]) == "text"
    is_on_top = is_named_text and heading(first).startswith(heading(headings[0]))
    return len(columns) if is_table or len(columns) > 1 or (is_on_top and not is_prose) else 0


def _objects(lines: Iterable[str]) -> Iterator[_Record]:
    for row in json_lines(lines):
        if isinstance(row, Problem):
            yield Problem(row.line, "It is not JSON.")
        else:
            line, record = row
            yield from ((line, turn) for turn in turns.turns_in(record, line))


def _program_log(lines: Iterable[str]) -> Iterator[_Record]:
    has_speech = False
    for line, fields in turns.program_messages(lines):
        has_speech = has_speech or bool(turns.TTS_LINE.search(fields["text"]))
        yield line, fields | {"program": True}
    if not has_speech:
        raise Unreadable(
            'It is a program\'s log with no "Generating TTS [...]" lines, which Pipecat writes at '
            "the DEBUG level. Give a table or JSON Lines with a `text` field."
        )


def _spoken(records: Iterator[_Record], skipped: Skipped) -> Iterator[tuple[int, Fields]]:
    """Only what the agent said. In a log that has roles, a row with none that we know is not counted."""
    head = list(islice(records, _SAMPLE))
    sample = [record[1] for record in head if not isinstance(record, Problem)]
    is_program = any("program" in each or turns.TTS_LINE.search(str(each.get("text"))) for each in sample)
    has_roles = any(map(turns.role_of, sample))
    is_directed = not has_roles and turns.has_turn_directions(sample)
    for record in chain(head, records):
        if isinstance(record, Problem):
            skipped.add(record.line, record.message)
            continue
        line, fields = record
        role, text = turns.role_of(fields), fields.get("text")
        if is_directed:
            role = turns.role_by_direction(fields)
        if is_program:
            if (said := turns.tts_in(str(text))) is not None:
                yield line, fields | {"text": said}
            elif turns.TTS_LINE.search(str(text)):
                skipped.add(line, "Its text has no closing bracket.")
            else:
                skipped.unspoken["other log lines"] += 1
        elif role is None and (has_roles or is_directed or fields.get("role")):
            skipped.add(line, "Its role is not one that we know, such as assistant, agent, bot or user.")
        elif role not in (None, "agent"):
            skipped.unspoken[str(role)] += 1
        elif role and text == "":
            skipped.unspoken["with no words, such as tool calls"] += 1
        else:
            yield record


def _checked(given: Fields) -> dict[str, str]:
    if not isinstance(text := given.get("text"), str):
        raise ValueError("It has no `text`.")
    screen(text, may_be_silent=True)
    if harm := damage(text):
        raise ValueError(harm)
    others = {name: str(given[name]).strip() for name in _KEPT_FIELDS if given.get(name) is not None}
    return {name: value[:256] for name, value in others.items() if value} | {"text": text}
