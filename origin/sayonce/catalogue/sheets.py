"""A table's rows as a catalogue's."""

import datetime
from collections.abc import Iterator

from sayonce.catalogue.columns import columns_of
from sayonce.catalogue.placeholders import Syntax
from sayonce.catalogue.rows import SENTENCE_ENDS, Entry, Problem
from sayonce.catalogue.saved import Unreadable
from sayonce.catalogue.tables import RunsOn, Table, heading

_NEVER_TWICE = ("id", "text", "voice", "values", "language")


def rate_header(headings: tuple[str, ...]) -> int:
    """A header with `text` comes first, then the one with most known columns, which a title lacks."""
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


def table_entries(table: Table) -> Iterator[Entry]:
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
