"""Reads a catalogue: tells what kind of file it is, and calls the reader for that kind."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from sayonce.catalogue.columns import rate_header, rate_header_in_text, table_entries
from sayonce.catalogue.documents import json_entries, yaml_entries
from sayonce.catalogue.languages import language_in_path
from sayonce.catalogue.lists import headerless_entries, list_entries, separator_after_ids
from sayonce.catalogue.not_prompts import refuse_by_name, refuse_settings, refuse_tool_settings
from sayonce.catalogue.rows import Catalogue, Item, gathered
from sayonce.catalogue.tables import GZIP, HEADER_WITHIN, OLD_OFFICE, ZIP, csv_table, xlsx_table
from sayonce.catalogue.translations import po_entries, properties_entries
from sayonce.catalogue.xml_files import xml_entries
from sayonce.text_files import Unreadable, text_lines

_MAX_BYTES = 128 << 20
_JSON_ROW = re.compile(r'\s*\{(?=\s*")[^{]*"text"\s*:.*\}\s*', re.IGNORECASE)
_JSON_START = re.compile(r'\s*(?:\{\s*"|\[\s*["{])')
_XML_START = re.compile(r"\s*<(?:\?xml|!--|resources|language|include)")


def read(path: Path, voice: str | None = None, language: str | None = None) -> Catalogue:
    """`voice` and `language` are for rows that give none. Raises `Unreadable`; a bad row is a `Problem`."""
    try:
        catalogue = gathered(_entries(path), voice, language or language_in_path(path))
    except OSError as error:
        raise Unreadable(f"{error.strerror}.") from None
    if not (catalogue.rows or catalogue.problems):
        raise Unreadable(" ".join(["It has no rows.", *catalogue.omissions()]))
    settings = [problem.setting for problem in catalogue.problems if problem.setting]
    refuse_settings([row.text for row in catalogue.rows] + settings)
    return catalogue


def _entries(path: Path) -> Iterable[Item]:
    signature, suffix = _signature(path), path.suffix.lower()
    refuse_by_name(path)
    if signature == ZIP:
        return _workbook(path)
    if signature == OLD_OFFICE:
        raise Unreadable("It is an old .xls workbook, or has a password. Save it as xlsx without one.")
    if signature.startswith(GZIP):
        raise Unreadable("It is compressed. Unpack it with gunzip.")
    return xml_entries(path) if suffix == ".xml" else _text_entries(path, suffix)


def _workbook(path: Path) -> Iterator[Item]:
    with xlsx_table(path, rate_header) as table:
        yield from table_entries(table)


def _text_entries(path: Path, suffix: str) -> Iterable[Item]:
    rest = text_lines(path)
    start = list(islice(rest, HEADER_WITHIN))
    lines, written = chain(start, rest), [line for line in start if line.strip()] or [""]
    if suffix in (".po", ".pot") or any(line.startswith('msgid "') for line in start):
        return po_entries(list(lines))
    if suffix == ".properties":
        return properties_entries(list(lines))
    is_json_lines = suffix in (".jsonl", ".ndjson")
    if (is_json_lines and not written[0].lstrip().startswith("[")) or _starts_with_json_row(written):
        return json_entries(lines)
    refuse_tool_settings(start)
    if suffix in (".yaml", ".yml"):
        return yaml_entries(list(lines), is_json=False)
    if is_json_lines or suffix in (".json", ".arb") or _JSON_START.match("".join(written)):
        return yaml_entries(list(lines), is_json=True)
    if _XML_START.match(written[0]):
        return xml_entries(path)
    # Excel's "Unicode Text" is a table that ends in .txt.
    is_table = suffix in (".csv", ".tsv", ".xlsx")
    if table := csv_table(start, rest, rate_header if is_table else rate_header_in_text):
        return table_entries(table)
    if is_table:
        return headerless_entries(list(lines), "|" if separator_after_ids(start) == "|" else ",")
    return list_entries(list(lines))


def _starts_with_json_row(written: list[str]) -> bool:
    has_two_objects = len(written) > 1 and all(re.fullmatch(r'\{\s*".*\}\s*', line) for line in written[:2])
    return has_two_objects or bool(_JSON_ROW.fullmatch(written[0][:4096]))


def _signature(path: Path) -> bytes:
    """The first bytes. A pipe gives none, because they could not be read again."""
    if not path.is_file():
        return b""
    if path.stat().st_size > _MAX_BYTES:
        raise Unreadable(f"It is over {_MAX_BYTES >> 20} MiB. Split it into several files.")
    with path.open("rb") as file:
        return file.read(4)
