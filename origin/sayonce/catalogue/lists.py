"""Text files with a prompt a line: plain, or after an id, as in Asterisk's `id: text` and in `id|text`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sayonce.catalogue.columns import HEADINGS
from sayonce.catalogue.not_prompts import refuse_code
from sayonce.catalogue.rows import Draft, Item, Problem, message, script
from sayonce.catalogue.tables import NO_HEADER, csv_cells, heading
from sayonce.catalogue.translations import properties_entries
from sayonce.text_files import Unreadable

TIMESTAMPED = re.compile(r"\W?(?:[A-Z]{4,8}\W{1,4})?(\d{4}[-/]\d\d[-/]\d\d[\sT]\d\d:\d\d:\d\d(?:[.,]\d+)?)")
"""The start of a line in a program's log."""

_KEYED = re.compile(
    r'\s*"?(?P<key>[A-Za-z0-9_][A-Za-z0-9_./+-]{0,200})"?(?P<before> *)(?P<sign>[:=|\t,;])(?P<text>.*)',
    re.DOTALL,
)
_COMMENT = re.compile(r"\s*[;#!]")
_ONLY_IN_IDS = re.compile(r"_|[a-z][./][a-z0-9]\w|/\d|^[a-z]+[A-Z0-9]|^[a-z]{2,}-\w")
_OTHER_FORMATS = {
    "an Apple .strings file": re.compile(r'\s*"[^"]*"\s*=\s*".*";\s*$'),
    "a subtitle file": re.compile(r"[\d:.,]{8,} --> [\d:.,]{8,}"),
    "a PDF, RTF or HTML document": re.compile(r"%PDF-|\{\\rtf|\s*<(?:!doctype|html)\b", re.IGNORECASE),
    "a program": re.compile(r"<\?php|#!/|export (?:default|const) |module\.exports"),
}
_BETWEEN_CELLS = re.compile(r"\S\|[A-Za-z0-9]|[A-Za-z0-9]\|[^\s|]")
_SECTION = re.compile(r"\s*\[[\w. -]+\]\s*$")
_SAMPLE_LINES = 1000


def list_entries(lines: Sequence[str]) -> Iterator[Item]:
    _refuse_other_formats(lines[:_SAMPLE_LINES])
    sign = separator_after_ids(lines[:_SAMPLE_LINES])
    if sign is None:
        return _plain(lines)
    if sign == ":":
        return _sounds(lines)
    if sign != "=":
        return headerless_entries(lines, sign)
    if any(map(_SECTION.match, lines)):
        raise Unreadable("It looks like an INI or TOML file, which is not read. Save it as a table: id, text")
    return properties_entries(lines)


def separator_after_ids(lines: Sequence[str]) -> str | None:
    """The sign that follows an id on most lines, or `None` for a list of sentences."""
    content = [line for line in lines if line.strip("|\t\r\n ") and not _COMMENT.match(line)]
    # A line that ends in a backslash goes on in the next.
    starts = [line for at, line in enumerate(content) if not (at and content[at - 1].rstrip().endswith("\\"))]
    keyed = [found for found in map(_KEYED.match, starts) if found]
    is_commented = any(line.startswith(";") for line in lines)
    certain = Counter(found["sign"] for found in keyed if is_commented or _has_id(found))
    for sign, count in certain.most_common(1):
        alike = sum(found["sign"] == sign for found in keyed)
        if 2 * alike > len(starts) and 2 * count >= alike:
            return sign
    return None


def _has_id(found: re.Match[str]) -> bool:
    """Whether the line starts with an id, unlike "Note: we close at five." or "speed = distance / time"."""
    key, sign, text = found["key"], found["sign"], found["text"].rstrip()
    is_tight = not (found["before"] or text.startswith(" "))
    if sign == "\t":
        return True
    if sign == "|":
        # A bar is also typed for the danda, which ends a sentence.
        return bool(text) and (is_tight or not text.endswith("|"))
    if key.isdigit() and text[:1].isdigit():
        return False
    if sign in ",;":
        return is_tight and (key[0].islower() or key.isdigit() or "_" in key)
    if sign == "=" and is_tight and len(key) > 2:
        return True
    first = text.lstrip(' "')[:1]
    starts_anew = len(key) > 1 and key[0].islower() and first.isalpha() and not first.islower()
    return starts_anew or bool(_ONLY_IN_IDS.search(key))


def _refuse_other_formats(lines: Sequence[str]) -> None:
    for name, pattern in _OTHER_FORMATS.items():
        if any(map(pattern.match, lines)):
            raise Unreadable(f"It looks like {name}, which is not read. Save it as a table: id, text")
    refuse_code(lines)
    if 2 * sum(bool(TIMESTAMPED.match(line)) for line in lines) > sum(bool(line.strip()) for line in lines):
        raise Unreadable("It looks like a log. `sayonce replay LOG --suggest FILE` makes a catalogue of one.")


def _plain(lines: Sequence[str]) -> Iterator[Item]:
    for number, line in enumerate(lines, start=1):
        if (found := _KEYED.match(line)) and re.search(r"_|/\d", found["key"]) and found["sign"] not in ",;":
            yield Problem(
                number, "It starts with an id, but most lines do not. Give every line one, or none."
            )
        elif _BETWEEN_CELLS.search(line):
            yield Problem(
                number, "A bar seems to divide it into cells. Start the file with a header: id|text"
            )
        elif line.strip():
            yield Draft(number, {"text": line})


def _sounds(lines: Sequence[str]) -> Iterator[Item]:
    for number, line in enumerate(lines, start=1):
        if line.strip() and not _COMMENT.match(line):
            name, colon, text = line.partition(":")
            if colon and len(name.split()) == 1:
                yield script(number, name, text)
            else:
                yield Problem(number, "The other lines are `id: text`, and this one is not.")


def headerless_entries(lines: Sequence[str], separator: str) -> Iterator[Item]:
    """With no header, the separator must be a bar or a tab, since a comma may be part of a sentence."""
    if separator in ",;":
        raise Unreadable(NO_HEADER)
    is_first = True
    for row in csv_cells(("" if _COMMENT.match(line) else line for line in lines), separator):
        if isinstance(row, Problem):
            yield row
            continue
        line, cells = row[0], [cell.strip() for cell in row[1]]
        if not any(cells):
            continue
        has_more = any(cells[2:])
        if is_first and (has_more or heading(cells[0]) in HEADINGS["id"][:6]):
            raise Unreadable(NO_HEADER)
        is_first = False
        if has_more or len(cells) < 2 or len(cells[0].split()) != 1:
            yield Problem(line, "The other lines are an id and a text, and this one is not.")
        else:
            yield message(line, cells[0], cells[1])
