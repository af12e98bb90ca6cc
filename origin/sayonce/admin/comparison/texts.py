"""Choosing the texts to compare from a user's file."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sayonce.catalogue import Row, rows_at
from sayonce.planning.templates import Template
from sayonce_edge.text.language import primary

MAX_CHARACTERS = 2000
"""In one text."""


class Text(NamedTuple):
    text: str
    line: int | None = None


def chosen_texts(rows: Sequence[Row], language: str | None, limit: int) -> tuple[list[Text], list[str]]:
    """Also gives a sentence for each reason that rows were left out. A row's own voice plays no part."""
    texts: dict[str, Text] = {}
    left_out: dict[str, list[int]] = defaultdict(list)
    for row in rows:
        try:
            text = _sayable(row, language)
        except ValueError as error:
            left_out[str(error).rstrip(".")].append(row.line)
            continue
        if text in texts:
            left_out["the same text as an earlier row"].append(row.line)
        texts.setdefault(text, Text(text, row.line))
    notes = [f"Left out {rows_at(lines)}: {reason}." for reason, lines in left_out.items()]
    usable = list(texts.values())
    if len(usable) <= limit:
        return usable, notes
    # The top of a file is seldom like the rest. The same file always gives the same sample.
    sample = sorted(random.Random(0).sample(range(len(usable)), limit))
    notes.append(f"Took a sample of {limit:,} of {len(usable):,} texts. --limit sets its size.")
    return [usable[index] for index in sample], notes


def _sayable(row: Row, language: str | None) -> str:
    if row.language and language and primary(row.language) != primary(language):
        raise ValueError(f"the language is not {primary(language)}")
    template = Template.parse(row.id, row.text, row.values)
    if template.slots:
        raise ValueError("a template. Write it out with its values")
    if len(row.text) > MAX_CHARACTERS:
        raise ValueError(f"over {MAX_CHARACTERS:,} characters")
    return template.filled({})
