"""Turns a table into a catalogue's rows: which line is its header, and which column holds each field."""

import datetime
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sayonce.catalogue.languages import language_named
from sayonce.catalogue.placeholders import Syntax
from sayonce.catalogue.rows import SENTENCE_ENDS, Draft, Item, LeftOut, Problem
from sayonce.catalogue.tables import RunsOn, Table, heading, places
from sayonce.text_files import Unreadable

# In each, an earlier heading wins over a later one.
_TEXT = (
    *("text", "prompttext", "ttstext", "messagetext", "verbiage", "wording", "script", "transcript"),
    *("transcription", "defaultmessage", "message", "utterance", "sentence", "phrase", "prompt"),
)
HEADINGS = {
    "text": _TEXT,
    "id": ("id", "promptid", "promptname", "key", "messageid", "stringid", "name", "filename", "file"),
    "voice": ("voice",),
    "values": ("values",),
    "language": ("language", "lang", "locale", "languagecode"),
}
_NEVER_TWICE = ("id", "text", "voice", "values", "language")
_BESIDE_A_LANGUAGE = re.compile(r"(?<![a-z])(?:prompt|text|message|translation)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Columns:
    fields: Mapping[str, int]
    """Where each field but the text is."""
    texts: Mapping[int, str | None]
    """Where each text is, and the language that its heading names."""
    syntax: Syntax

    def entries(self, line: int, cells: Sequence[Any], **defaults: str | None) -> Iterator[Item]:
        def cell(at: int) -> Any:
            return cells[at] if at < len(cells) else None

        fields = defaults | {name: cell(at) for name, at in self.fields.items() if cell(at)}
        for at, language in self.texts.items():
            if language is None:
                yield Draft(line, fields | {"text": cell(at)}, self.syntax)
            elif str(cell(at) or "").strip():
                yield Draft(line, fields | {"text": cell(at), "language": language}, self.syntax)
            else:
                yield LeftOut(line, f"no text in {language!r}")


@lru_cache(maxsize=256)
def columns_of(headings: tuple[str, ...]) -> Columns | None:
    """`None` if no heading is for a text. Beside a column named `text`, no other is spoken."""
    fields = places(headings, HEADINGS)
    text = fields.pop("text", None)
    if text is not None and heading(headings[text]) == "text":
        return Columns(fields, {text: None}, Syntax.OWN)
    languages: dict[int, str | None] = {
        at: language for at, name in enumerate(headings) if (language := _language(name))
    }
    if languages:
        # In `Prompt,English,Marathi` the first column holds names.
        if text is not None and heading(headings[text]) in ("prompt", "message", "phrase"):
            fields.setdefault("id", text)
        return Columns(fields, languages, Syntax.TRANSLATION)
    return None if text is None else Columns(fields, {text: None}, Syntax.TRANSLATION)


def _language(name: str) -> str | None:
    """Of a heading such as `mr`, `Marathi`, `text_mr` or `Marathi (mr)`."""
    parts = [part.strip(" _-.:") for part in re.split(r"[()\[\]]", _BESIDE_A_LANGUAGE.sub("", name[:80]))]
    return language_named(next(filter(None, parts), ""))


def rate_header(headings: tuple[str, ...]) -> int:
    """A line with a `text` column rates highest. Otherwise, more known columns beat a title that has one."""
    columns = columns_of(headings)
    if columns is None:
        return 0
    if columns.syntax is Syntax.OWN:
        return 1000 + bool(columns.fields)
    known = len(columns.fields) + len(columns.texts)
    if known > 1:
        return known
    # In a table with no header, `hi,Hello` and `prompt,Please wait.` are rows.
    others = [name.strip() for at, name in enumerate(headings) if at not in columns.texts]
    is_row = any(others) if any(columns.texts.values()) else any(n.endswith(SENTENCE_ENDS) for n in others)
    return 0 if is_row else 1


def rate_header_in_text(headings: tuple[str, ...]) -> int:
    """For a file that may be a plain list, where "Message" or "English, Hindi" is something to say."""
    columns = columns_of(headings)
    if columns is None or len(columns.fields) + len(columns.texts) < 2:
        return 0
    is_prose = any(isinstance(name, RunsOn) for name in headings) and "id" not in map(heading, headings)
    return 0 if is_prose else rate_header(headings)


def table_entries(table: Table) -> Iterator[Item]:
    columns = columns_of(table.headings)
    assert columns
    names = [heading(name) for name in table.headings]
    if twice := next((name for name in _NEVER_TWICE if names.count(name) > 1), None):
        raise Unreadable(f"The header on line {table.line} has two `{twice}` columns.")
    is_spaced = any(isinstance(name, RunsOn) for name in table.headings)
    for row in table.rows:
        if isinstance(row, Problem):
            yield row
            continue
        line, cells = row
        texts = [cells[at] for at in columns.texts if at < len(cells)]
        dates = [
            table.headings[at]
            for at in (*columns.texts, *columns.fields.values())
            if at < len(cells) and isinstance(cells[at], datetime.date | datetime.time | datetime.timedelta)
        ]
        if not is_spaced and any(isinstance(t, RunsOn) and not t.endswith(SENTENCE_ENDS) for t in texts):
            yield Problem(line, "The text seems to run on into the next column. Put it in quotes.")
        elif dates:
            yield Problem(
                line, f"The spreadsheet made a date or time of `{dates[0]}`. Format the cell as text."
            )
        else:
            yield from columns.entries(line, cells)
