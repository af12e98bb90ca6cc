"""Checks the items that a reader found, and gathers them into a `Catalogue`."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sayonce.catalogue.languages import language_of
from sayonce.catalogue.not_prompts import not_a_prompt
from sayonce.catalogue.placeholders import Syntax, with_slots
from sayonce.text_files import Unreadable, damage
from sayonce_edge.errors import Refusal
from sayonce_edge.http.fields import checked_name
from sayonce_edge.text.screen import MAX_CHARACTERS, screen
from sayonce_edge.text.tokens import folded, table

MAX_ROWS = 100_000
MAX_VALUES = 1000
"""Listed in one row, over all its slots."""
_MAX_VALUE_CHARACTERS = 200
_MAX_FILE_CHARACTERS = 50_000_000
_CELL_COST = 10
_LINES_SHOWN = 8
SENTENCE_ENDS = tuple(".?!।。？！")
_BRACKETED = re.compile(r"\[[^][]*\]|\([^()]*\)|<[^<>]*>")
_SOUNDS = table(
    "tone tones beep beeps silence pause chime ding",
    "bip tonalité tono pitido silencio silenzio piepton stille बीप टोन",
)
_NOTE_WORDS = _SOUNDS | table(
    "this is a an simple short long brief ascending descending rising falling error sound sounds plays of",
    "half one two three second seconds sec s ms hz un une de di seconde secondes segundo segundos",
)
"""Brackets are a note only if they hold just these words, so "(after the tone)" is spoken."""
_SIGN_SHOWN = re.compile(r"\[[^\w\s]\]")
_SPREADSHEET_ERRORS = frozenset({"#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#ERROR!"})


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    id: str
    """A row that has none gets one from its text, so that it stays the same when lines move."""
    text: str
    voice: str | None = None
    values: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For a template: the slots' values that are known ahead, and so are not personal."""
    language: str | None = None
    """What the text is written in, if the file says. It picks the voice."""
    arm: str | None = None
    """If the voice is split: the profile that this copy of the row is for."""


@dataclass(frozen=True, slots=True, order=True)
class Problem:
    line: int
    message: str
    setting: str = ""
    """The row's text, if it is a link or a file's name. A file with many of those is refused as config."""


@dataclass(frozen=True, slots=True)
class LeftOut:
    """Something that the file itself marks as not to be spoken, such as a tone. It is no error."""

    line: int
    reason: str


@dataclass(frozen=True, slots=True)
class Catalogue:
    rows: list[Row]
    problems: list[Problem]
    """One for each bad row."""
    left_out: list[LeftOut]
    changes: list[str]
    """A sentence for each row that is spoken without a part of its text."""

    def omissions(self) -> list[str]:
        """A sentence for each reason that something was left out, and for each row that lost a note."""
        lines: dict[str, list[int]] = {}
        for each in self.left_out:
            lines.setdefault(each.reason, []).append(each.line)
        whole = [f"Left out {rows_at(its_lines)}: {reason}." for reason, its_lines in lines.items()]
        return whole + self.changes


class Draft(NamedTuple):
    """A row's fields, not yet checked."""

    line: int
    fields: Mapping[str, Any]
    syntax: Syntax = Syntax.OWN
    notes: tuple[str, ...] = ()
    """What was taken out of the text."""


Item = Draft | Problem | LeftOut
"""What a reader yields for each row of a file."""


class BadRow(Exception):
    """Becomes the `Problem` of the row that is being read."""


def rows_at(lines: list[int]) -> str:
    """Such as "2 rows (lines 4, 9)"."""
    distinct = list(dict.fromkeys(lines))
    shown = ", ".join(map(str, distinct[:_LINES_SHOWN])) + ", ..." * (len(distinct) > _LINES_SHOWN)
    return f"{len(lines):,} row{'s' * (len(lines) > 1)} (line{'s' * (len(distinct) > 1)} {shown})"


def message(line: int, name: str | None, text: str, language: str | None = None) -> Item:
    """A string from a translation file, where an empty one is usual."""
    if not text.strip():
        return LeftOut(line, "no text")
    if cause := not_a_prompt(line, name or "", text.strip()):
        return Problem(line, cause, text.strip())
    return Draft(line, {"id": name, "text": text, "language": language}, Syntax.TRANSLATION)


def script(line: int, name: str, text: str, language: str | None = None) -> Item:
    """A line of a recording script, where brackets may hold a tone or a silence."""
    spoken = " ".join(text.split())
    if _BRACKETED.fullmatch(spoken.rstrip(". ")):
        return LeftOut(line, "a tone or a note in brackets, not speech")
    notes = tuple(each for each in _BRACKETED.findall(spoken) if _is_note(each, name))
    if notes:
        spoken = _BRACKETED.sub(lambda found: " " if _is_note(found[0], name) else found[0], spoken)
        spoken = re.sub(r" (?=[.,](?: |$))", "", " ".join(spoken.split()))
        if not spoken.strip("."):
            return LeftOut(line, "a tone or a note in brackets, not speech")
    entry = message(line, name, spoken, language)
    return entry._replace(notes=notes) if isinstance(entry, Draft) else entry


def _is_note(bracketed: str, name: str) -> bool:
    """Asterisk also shows the sign that a letter's prompt names, as in `letters/at: at [@]`."""
    words = set(re.findall(r"[^\s\d.,/-]+", folded(bracketed[1:-1].lower())))
    is_sound = bool(words & _SOUNDS) and words <= _NOTE_WORDS
    return is_sound or (name.strip().startswith("letters/") and bool(_SIGN_SHOWN.fullmatch(bracketed)))


def gathered(entries: Iterable[Item], voice: str | None, language: str | None) -> Catalogue:
    rows: dict[tuple[str, str | None, str | None], Row] = {}
    problems: list[Problem] = []
    left_out: list[LeftOut] = []
    changes: list[str] = []
    characters = 0
    for count, entry in enumerate(entries, start=1):
        if count > MAX_ROWS:
            raise Unreadable(f"It has over {MAX_ROWS:,} rows. Split it into several files.")
        if isinstance(entry, Problem):
            problems.append(entry)
            continue
        if isinstance(entry, LeftOut):
            left_out.append(entry)
            continue
        line, fields, _, notes = entry
        # Counted before any work is done on them, since a small YAML file can alias one long text often.
        characters += _size(fields.get("text")) + _size(fields.get("values"))
        if characters > _MAX_FILE_CHARACTERS:
            raise Unreadable(f"It has over {_MAX_FILE_CHARACTERS:,} characters by line {line}. Split it.")
        try:
            row = _row(entry, voice, language)
        except (BadRow, Refusal, ValueError) as error:
            problems.append(Problem(line, str(error)))
            continue
        first = rows.setdefault((row.id, row.voice, row.language), row)
        if (first.text, first.values) != (row.text, row.values):
            problems.append(Problem(line, f"The id {row.id!r} is already used on line {first.line}."))
        elif notes:
            changes.append(f"Line {line}: {row.id!r} is spoken without the note {' '.join(notes)[:200]!r}.")
    return Catalogue(list(rows.values()), problems, left_out, changes)


def _size(value: Any, depth: int = 2) -> int:
    if isinstance(value, dict | list) and depth:
        size = 0
        for item in value.values() if isinstance(value, dict) else value:
            size += _size(item, depth - 1)
            if size > _MAX_FILE_CHARACTERS:
                break
        return size
    return _CELL_COST + (len(value) if isinstance(value, str) else 0)


def _row(draft: Draft, default_voice: str | None, default_language: str | None) -> Row:
    line, fields, syntax, _ = draft
    text, name, voice, written_in = (
        _string(fields.get(column), f"`{column}`") for column in ("text", "id", "voice", "language")
    )
    if not text:
        raise BadRow("The row has no `text`.")
    text = with_slots(_speakable(text), syntax)
    name = checked_name("id", name) if name else hashlib.sha256(text.encode()).hexdigest()[:12]
    voice = checked_name("voice", voice) if voice else ""
    language = language_of(written_in) if written_in else default_language
    if written_in and not language:
        raise BadRow(f"{written_in[:40]!r} is not a language. Give a tag such as mr or en-IN.")
    return Row(line, name, text, voice or default_voice, _values(fields.get("values")), language)


def _string(value: Any, what: str) -> str:
    if value is None or isinstance(value, str):
        return (value or "").replace("\r\n", "\n").replace("\r", "\n").strip()
    raise BadRow(f"{what} must be a string. Put it in quotes.")


def _speakable(text: str) -> str:
    if text in _SPREADSHEET_ERRORS:
        raise BadRow(f"The cell holds the spreadsheet error {text}.")
    if len(text) <= MAX_CHARACTERS and (harm := damage(text)):
        raise BadRow(harm)
    screen(text)
    return text


def _values(given: Any) -> dict[str, tuple[str, ...]]:
    if not isinstance(given, dict):
        given = _values_in_cell(given)
    lists = {slot: each if isinstance(each, list) else [each] for slot, each in given.items()}
    if sum(map(len, lists.values())) > MAX_VALUES:
        raise BadRow(f"The row lists over {MAX_VALUES:,} values.")
    if _size(lists) > MAX_CHARACTERS + _CELL_COST * MAX_VALUES:
        raise BadRow(f"The row's values have over {MAX_CHARACTERS:,} characters.")
    return {
        checked_name("values", slot.strip()): tuple(dict.fromkeys(_listed(slot, each)))
        for slot, each in lists.items()
    }


def _listed(slot: str, values: list[Any]) -> Iterable[str]:
    what = f"A value of {slot[:40]!r}"
    for value in filter(None, (_string(each, what) for each in values)):
        if len(value) > _MAX_VALUE_CHARACTERS:
            raise BadRow(f"{what} has over {_MAX_VALUE_CHARACTERS} characters.")
        try:
            yield _speakable(value)
        except Refusal as refusal:
            raise BadRow(f"{what} cannot be spoken. {refusal}") from None


def _values_in_cell(cell: Any) -> dict[str, list[str]]:
    expected = BadRow("`values` must name each slot, as in `day: सोमवार | मंगळवार; city: पुणे`.")
    if not isinstance(cell, str | None):
        raise expected
    slots: dict[str, list[str]] = {}
    for listing in filter(str.strip, (cell or "").replace("\n", ";").split(";")):
        slot, colon, values = listing.partition(":")
        if not colon:
            raise expected
        slots.setdefault(slot.strip(), []).extend(values.split("|"))
    return slots
