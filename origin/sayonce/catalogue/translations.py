"""gettext's .po files and Java's .properties."""

import re
from collections.abc import Iterator, Sequence

import javaproperties
import polib

from sayonce.catalogue.languages import language_of
from sayonce.catalogue.rows import Item, LeftOut, message
from sayonce.text_files import Unreadable
from sayonce_edge.text.language import primary

_KEY = re.compile(r"[A-Za-z0-9]+(?:[_.][A-Za-z0-9-]+)+")
_PO_LINE = re.compile(r'\s*(?:#.*|(?:msg\w+(?:\[\d\])?\s+)?"(?:[^"\\]|\\.)*")?\s*')
_MESSAGE_FORMAT = re.compile(r"\{\d+[,}]")


def po_entries(lines: Sequence[str]) -> Iterator[Item]:
    for number, line in enumerate(lines, start=1):
        # polib takes the last character of a string for its quote, and would drop it unseen.
        if not _PO_LINE.fullmatch(line):
            raise Unreadable(f"Line {number} is not valid in a .po file. Is a quote missing?")
    try:
        book = polib.pofile("".join(f"{line.rstrip()}\n" for line in lines) + "\n")
    except (OSError, ValueError) as error:
        raise Unreadable(f"It is not a valid .po file: {error}.") from None
    header = {name.lower(): value for name, value in book.metadata.items()}
    language = header.get("language", "").replace("@latin", "-latn").partition("@")[0].partition(".")[0]
    for entry in book:
        yield from _po_entry(entry, language or None)


def _po_entry(entry: polib.POEntry, language: str | None) -> Iterator[Item]:
    line = entry.linenum or 1
    if entry.obsolete or entry.fuzzy:
        yield LeftOut(line, "obsolete" if entry.obsolete else "marked fuzzy")
        return
    # A msgid is either a key, or the English text.
    is_key = bool(_KEY.fullmatch(entry.msgid))
    is_source = not is_key and primary(language_of(language or "")) == "en"
    forms = entry.msgstr_plural if entry.msgid_plural else {0: entry.msgstr}
    for index, translation in forms.items():
        text = translation or ((entry.msgid_plural if index else entry.msgid) if is_source else "")
        name = ".".join(filter(None, [entry.msgctxt, entry.msgid, entry.msgid_plural and str(index)]))
        yield (
            message(line, name if is_key else None, text, language)
            if text
            else LeftOut(line, "not translated")
        )


def properties_entries(lines: Sequence[str]) -> Iterator[Item]:
    line = 1
    try:
        for element in javaproperties.parse("".join(lines)):
            if isinstance(element, javaproperties.KeyValue):
                text = element.value
                # Java's MessageFormat, which fills in {0}, has its apostrophes doubled.
                yield message(
                    line, element.key, text.replace("''", "'") if _MESSAGE_FORMAT.search(text) else text
                )
            line += len(element.source.splitlines())
    except javaproperties.InvalidUEscapeError as error:
        raise Unreadable(f"Line {line} has a bad escape: {error.escape}") from None
