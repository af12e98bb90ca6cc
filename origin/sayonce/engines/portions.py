"""Cutting a text that is too long for one call to an engine."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from sayonce.engines.interface import Utterance
from sayonce_edge.text.screen import speakable

# From the best place for a cut to the worst: a sentence's end, a clause's, a word's.
_BREAKS = tuple(map(re.compile, (r"[.?!]\s+|[\n।॥。？！]\s*", r"[,;:]\s+|[，、；]\s*", r"\s+")))


def portions(utterance: Utterance, limit: int | None) -> list[Utterance]:
    """Consecutive utterances of at most `limit` characters, less any that has nothing to say."""
    if limit is None or len(utterance.text) <= limit:
        return [utterance]
    texts = filter(speakable, _stretches(utterance.text, limit))
    return [replace(utterance, text=text.strip()) for text in texts] or [utterance]


def _stretches(text: str, limit: int) -> Iterator[str]:
    while len(text) > limit:
        cut = _cut(text, limit)
        yield text[:cut]
        text = text[cut:]
    yield text


def _cut(text: str, limit: int) -> int:
    """In the second half of what fits, so that the calls are few."""
    earliest = limit // 2
    for kind in _BREAKS:
        if breaks := list(kind.finditer(text, earliest, limit)):
            return breaks[-1].end()
    letters = (at for at in range(limit, earliest, -1) if unicodedata.category(text[at])[0] != "M")
    return next(letters, limit)
