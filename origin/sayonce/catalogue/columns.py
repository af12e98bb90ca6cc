"""Which of a table's headings, or of an object's keys, hold a row's fields."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sayonce.catalogue.languages import language_named
from sayonce.catalogue.placeholders import Syntax
from sayonce.catalogue.rows import Draft, Entry, LeftOut
from sayonce.catalogue.tables import heading, places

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
_BESIDE_A_LANGUAGE = re.compile(r"(?<![a-z])(?:prompt|text|message|translation)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Columns:
    fields: Mapping[str, int]
    """Where each field but the text is."""
    texts: Mapping[int, str | None]
    """Where each text is, and the language that its heading names."""
    syntax: Syntax

    def entries(self, line: int, cells: Sequence[Any], **defaults: str | None) -> Iterator[Entry]:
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
