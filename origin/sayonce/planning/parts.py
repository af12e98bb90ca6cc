"""What the planner gives: the parts of a reply, and the examples that warm a template."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from sayonce.planning.tags import (
    Pauses,
    have_one_root,
    pauses_in,
)
from sayonce.planning.values import Composition
from sayonce.planning.word_sets import WordSet
from sayonce_edge.keys.cache_keys import Role
from sayonce_edge.text.tagged import Enclosure

WORD_SETS = "vocabulary"
"""Stands for a fingerprint, so that the store has them in one folder."""
_NO_TAGS = Enclosure()


@dataclass(frozen=True, slots=True)
class Part:
    """One clip of a reply."""

    source: str
    """The caller's own characters. A reply's sources add up to its text."""
    text: str
    """Repaired, for the engine. A slot's is its value, without the punctuation around it."""
    spoken: str
    role: Role
    context: Mapping[str, Any]
    """The caller's. A short piece also has a hint of its language, under names that start `reply_`."""
    key: str
    fingerprint: str
    personal: str | None
    """Why it counts as personal, if it does."""
    plausible: bool
    unmarked: str = ""
    """`source` with what is not spoken hidden, if it has any."""
    composition: Composition | None = None
    """For a value that is made of words, if all of `composition.sets` are at hand."""
    inherits_reason: bool = False
    """The text around it makes it personal, whatever it shows itself."""
    is_piece: bool = False
    """It is a phrase, a gap beside one, or one side of a break. A purge finds it by how it begins."""
    folder: str = ""
    """For a phrase: where it is stored, in place of its fingerprint."""
    enclosure: Enclosure = _NO_TAGS
    """The elements that `text` has reopened around its words."""
    with_tags: str = ""
    """`written` with the tags that were lifted from it, if any were."""

    @property
    def pauses(self) -> Pauses:
        return pauses_in(self.source, self.unmarked)

    def runs_into(self, after: "Part") -> bool:
        """Whether one call can speak both. A break is made at the join, so it ends a call."""
        is_paused = self.pauses.after or after.pauses.before
        return not is_paused and have_one_root(self.enclosure.at_end, after.enclosure.at_start)

    @property
    def written(self) -> str:
        """What to take its punctuation and its spacing from."""
        return self.unmarked or self.source


class FixedSpan(NamedTuple):
    """A fixed part, and where it lies: `example.text[start:end] == part.text`."""

    part: Part
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Example:
    """What to warm for one sentence of a template."""

    whole: Part
    """The sentence with sample values. It is spoken only so that `fixed` can be cut from its audio."""
    fixed: tuple[FixedSpan, ...]
    alone: tuple[Part, ...]
    """To be spoken as they are: the listed values, or the sentence itself if it has no slot."""
    word_sets: tuple[WordSet, ...] = ()
    """For its typed slots."""

    @property
    def text(self) -> str:
        return self.whole.text

    @property
    def parts(self) -> list[Part]:
        """Everything to publish."""
        return [*(span.part for span in self.fixed), *self.alone]
