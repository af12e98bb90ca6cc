"""Text as editors and spreadsheets save it."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path

_MAX_LINE_CHARACTERS = 1 << 20
_UNDECODED = re.compile("[\ud800-\udfff]")
_QUESTION_MARKS = re.compile(r"(?<![\w?!.)])\?{2,}")
# Devanagari, or a curly quote or dash, in UTF-8 that was read as Windows-1252 or Mac Roman.
_GARBLED = re.compile("à[¤¥]|‡[§•]|â€")

SAVE_AS_UTF8 = 'Save the original as "CSV UTF-8" or xlsx.'


class Unreadable(Exception):
    """Nothing in the file can be trusted. The message names the cause, and leaves the file's name out."""


def text_lines(path: Path) -> Iterator[str]:
    """Each line with its ending, as it is read. A legacy code page is refused: which one would be a guess."""
    number = 0
    try:
        with io.BufferedReader(io.FileIO(path)) as file:
            # The standard library's test for UTF-8, UTF-16 and UTF-32. Nothing in it is particular to JSON.
            text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), "surrogateescape", newline="")
            while line := text.readline(_MAX_LINE_CHARACTERS + 1):
                number += 1
                yield _checked(line, number)
    except OSError as error:
        raise Unreadable(f"{error.strerror}.") from None
    except UnicodeError:
        raise Unreadable(f"It is not text, or it is damaged after line {number}.") from None


def _checked(line: str, number: int) -> str:
    if len(line) > _MAX_LINE_CHARACTERS:
        raise Unreadable(f"Line {number} has over {_MAX_LINE_CHARACTERS:,} characters.")
    if "\0" in line:
        raise Unreadable(f"It is not text: line {number} has a zero byte.")
    if _UNDECODED.search(line):
        raise Unreadable(
            f"Line {number} is not UTF-8. The file was probably saved in a legacy code page. {SAVE_AS_UTF8}"
        )
    # Files that were joined have a mark at the start of each. DOS ends a file with Ctrl-Z.
    return line.lstrip("\ufeff").removesuffix("\x1a")


def damage(text: str) -> str | None:
    """What an earlier, wrong way of saving did to this text, if anything."""
    if "\ufffd" in text:
        return f"The text has U+FFFD where a character was lost. {SAVE_AS_UTF8}"
    if "\x1b[" in text:
        return "The text has a terminal's colour codes in it. Save it without them."
    if garbled := _GARBLED.search(text):
        return f"The text is garbled ({garbled[0]}): UTF-8 was opened in a legacy code page. {SAVE_AS_UTF8}"
    if _QUESTION_MARKS.search(text) and not any(each > "\xff" and each.isalpha() for each in text):
        return f'The text has "??" in place of letters, as plain CSV from Excel leaves it. {SAVE_AS_UTF8}'
    return None
