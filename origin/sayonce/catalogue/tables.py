"""The one reader of rows, for catalogues, logs and suggestions: CSV with any separator, xlsx, JSON Lines."""

import csv
import json
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from sayonce.catalogue.rows import Problem
from sayonce.text_files import Unreadable

HEADER_WITHIN = 30
"""Titles and notes may take this many lines above the header."""
NO_HEADER = "No header row has a `text` column, or a column for each language. Start the table with: id, text"
ZIP, OLD_OFFICE, GZIP = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b"
"""The first bytes of an xlsx workbook, an old or encrypted one, and a gzip file."""
_MAX_UNPACKED_BYTES = 256 << 20
_MAX_COLUMNS = 256
_NOT_IN_HEADINGS = re.compile(r"[\s_.\-\"\ufeff\u200b]+")

Cells = tuple[int, Sequence[Any]] | Problem
"""A row's line number and cells, or why it cannot be read."""
Rate = Callable[[tuple[str, ...]], int]
"""How well a row's cells would do as the header: 0 for not at all."""


class RunsOn(str):
    """An unquoted cell that may have been cut short at a comma, such as `Hello` in `a,Hello, you.`"""


class Table(NamedTuple):
    line: int
    headings: tuple[str, ...]
    rows: Iterator[Cells]
    """Without blank rows and repeats of the header."""

    def records(self, columns: Mapping[str, int]) -> Iterator[tuple[int, dict[str, Any]] | Problem]:
        """Each row's cells by name. `columns` says where each is."""
        for row in self.rows:
            if isinstance(row, Problem):
                yield row
            else:
                yield row[0], {name: row[1][at] for name, at in columns.items() if at < len(row[1])}


def heading(name: str) -> str:
    """One spelling for `Session ID`, `session_id` and `sessionId`."""
    return _NOT_IN_HEADINGS.sub("", name).casefold()


def places(headings: Sequence[str], wanted: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Where each wanted field is. Of the headings listed for it, the earliest that is present wins."""
    names = [heading(name) for name in headings]
    found = {field: [name for name in aliases if name in names] for field, aliases in wanted.items()}
    return {field: names.index(present[0]) for field, present in found.items() if present}


def json_lines(lines: Iterable[str], **options: Any) -> Iterator[tuple[int, Any] | Problem]:
    """Each line's number and value. `options` go to `json.loads`."""
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                yield number, json.loads(line, **options)
        except json.JSONDecodeError as error:
            yield Problem(number, f"The line is not valid JSON: {error.msg} (column {error.colno}).")
        except (RecursionError, ValueError):
            yield Problem(number, "The line is nested too deeply.")


def csv_table(
    start: list[str], rest: Iterable[str], rate: Rate, separators: str = ",;\t|", *, lone_cells: bool = False
) -> Table | None:
    """Takes the line and separator that `rate` likes best for the header, or gives `None` with `rest` unread.

    `start` is the file's first lines. With `lone_cells`, a table of one column needs no quotes.
    """
    headers = [
        (rating, -index, len(cells), separator)
        for index, line in enumerate(start[:HEADER_WITHIN])
        for separator in separators
        if (rating := rate(cells := _headings(next(csv_cells([line], separator)))))
    ]
    if not headers:
        return None
    _, above, width, separator = max(headers, key=lambda header: header[:3])
    rows = csv_cells(chain(start[-above:], rest), separator, -above)
    if lone_cells and width == 1:
        rows = (row if isinstance(row, Problem) else (row[0], [separator.join(row[1])]) for row in rows)
    return _table(rows)


def csv_cells(lines: Iterable[str], separator: str, above: int = 0) -> Iterator[Cells]:
    """Each row, with the line that it starts on."""
    written = ""

    def noted() -> Iterator[str]:
        nonlocal written
        for each in lines:
            written = each
            yield each

    reader = csv.reader(noted(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        line = above + reader.line_num + 1
        try:
            yield line, _marked(next(reader), written, separator)
        except StopIteration:
            return
        except csv.Error:
            end = above + reader.line_num
            reach = f" It runs on to line {end}." if end > line else ""
            yield Problem(line, f'A quote is not closed, or one inside a cell is not doubled ("").{reach}')


def _marked(cells: list[str], written: str, separator: str) -> list[str]:
    """Marks as `RunsOn` only the first cell whose separator has a space after it. Some files space all."""
    if separator in ",;" and f"{separator} " in written:
        for at, (cell, following) in enumerate(pairwise(cells)):
            if following and f"{cell}{separator} {following}" in written:
                cells[at] = RunsOn(cell)
                break
    return cells


@contextmanager
def xlsx_table(path: Path, rate: Rate) -> Iterator[Table]:
    """The table on the one visible sheet that has a header."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise Unreadable(f"The workbook unpacks to over {_MAX_UNPACKED_BYTES >> 20} MiB.")
        # The warnings are about styles and extensions, which are not read.
        with (
            warnings.catch_warnings(action="ignore"),
            path.open("rb") as file,
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
        ):
            yield _only_table(book.worksheets, rate)
    except Unreadable:
        raise
    except Exception:
        # openpyxl has no error of its own for a bad file: it lets through whatever its parsers raise.
        raise Unreadable("It is damaged, or it is not an xlsx workbook. Save it as xlsx or CSV.") from None


def _only_table(sheets: Iterable[Any], rate: Rate) -> Table:
    headers = [
        (rating, index, sheet)
        for sheet in sheets
        if sheet.sheet_state == "visible"
        for index, row in enumerate(islice(_sheet_cells(sheet), HEADER_WITHIN))
        if (rating := rate(_headings(row)))
    ]
    if not headers:
        raise Unreadable(NO_HEADER)
    best, index, sheet = max(headers, key=lambda header: header[0])
    if rival := next((other for rating, _, other in headers if rating == best and other is not sheet), None):
        names = f"{sheet.title!r} and {rival.title!r}"
        raise Unreadable(f"The sheets {names} both have a `text` column. Hide one, or save them apart.")
    return _table(islice(_sheet_cells(sheet), index, None))


def _sheet_cells(sheet: Any) -> Iterator[Cells]:
    # Some writers state a sheet's size wrongly, and openpyxl would stop there.
    sheet.reset_dimensions()
    for line, cells in enumerate(sheet.iter_rows(), start=1):
        yield line, [_shown(cell) for cell in cells[:_MAX_COLUMNS]]


def _shown(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        digits = f"{value:.15g}"
        return digits.zfill(len(cell.number_format)) if set(cell.number_format) == {"0"} else digits
    return value.replace("_x000D_", "") if isinstance(value, str) else value or ""


def _headings(row: Cells) -> tuple[str, ...]:
    if isinstance(row, Problem):
        return ()
    return tuple(cell if isinstance(cell, str) else str(cell) for cell in row[1][:_MAX_COLUMNS])


def _table(rows: Iterator[Cells]) -> Table:
    """The first of `rows` is the header."""
    header = next(rows)
    assert not isinstance(header, Problem)
    headings = _headings(header)
    return Table(header[0], headings, _body(rows, [name.strip().casefold() for name in headings]))


def _body(rows: Iterator[Cells], names: list[str]) -> Iterator[Cells]:
    width = max(index for index, name in enumerate(names, start=1) if name)
    for row in rows:
        if isinstance(row, Problem):
            yield row
            continue
        cells = [str(cell).strip().casefold() for cell in row[1]]
        if any(cells[width:]):
            yield Problem(row[0], "It has more cells than the header. Quote a text that has a comma in it.")
        elif any(cells) and cells[:width] != names[:width]:
            yield row
