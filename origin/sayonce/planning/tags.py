"""What a reply's tags mean for its clips: where it is cut, where it pauses, and what may share a call."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.model.rules import Reuse
from sayonce_edge.text.breaks import BREAK, length_of_break
from sayonce_edge.text.characters import HIDDEN
from sayonce_edge.text.durations import pause_ms
from sayonce_edge.text.ssml import SSML
from sayonce_edge.text.tagged import (
    BLOCKS,
    MAX_PAUSED_MS,
    OpenTags,
    TaggedSentence,
    closing,
    name_of,
    tagged_sentences,
)

_BLOCK_END = re.compile(f"</(?:{'|'.join(BLOCKS)})>")


class Pause(NamedTuple):
    """A break that is made at the join, and where its tag ends in the clip's source."""

    ms: int
    end: int


class Pauses(NamedTuple):
    before: tuple[Pause, ...] = ()
    after: tuple[Pause, ...] = ()


def total_ms(pauses: Sequence[Pause]) -> int:
    return sum(each.ms for each in pauses)


def with_tags_lifted(
    stretches: Sequence[str], resolved: ResolvedVoice, stays_whole: Callable[[str], bool]
) -> list[TaggedSentence]:
    """`stretches` are as the splitter gives them, which never cuts in markup or beside it."""
    whole = [TaggedSentence(each) for each in stretches]
    # These engines are told when a text is SSML. In any other, what looks like a tag is read out.
    is_literal = resolved.dialect.has_ssml and not resolved.is_ssml
    if is_literal or resolved.rules.reuse is Reuse.WHOLE:
        return whole

    def sentences(stretch: str) -> list[TaggedSentence] | None:
        language = resolved.params.language
        if resolved.is_ssml:
            stays_ssml = bool(resolved.params.options.get(SSML))
            return tagged_sentences(stretch, language, is_ssml=True, stays_ssml=stays_ssml)
        return tagged_sentences(stretch, language) if "<" in stretch and not stays_whole(stretch) else None

    cut = [each for stretch in stretches for each in sentences(stretch) or [TaggedSentence(stretch)]]
    lifted = _lifted_breaks("".join(stretches), "".join(each.shown for each in cut))
    return cut if total_ms(list(lifted)) <= MAX_PAUSED_MS else whole


def with_markdown(text: str, stretches: Sequence[str], sentences: Sequence[str]) -> str:
    """`text` with only its lifted tags blank. The others are its cuts before and after they were lifted."""
    if stretches == sentences:
        return text
    characters = zip(text, "".join(stretches), "".join(sentences), strict=True)
    return "".join([written if before == after else after for written, before, after in characters])


def pauses_in(source: str, shown: str) -> Pauses:
    """The breaks that were lifted from around a clip. A paragraph that ends with no stop gets a stop's."""
    if "<" not in source or not shown:
        return Pauses()
    blanks, lifted = shown.replace(HIDDEN, " "), list(_lifted_breaks(source, shown))
    first, last = len(blanks) - len(blanks.lstrip()), len(blanks.rstrip())
    after = tuple(each for each in lifted if each.end > first)
    if not after and (block := _BLOCK_END.search(source, last)) and not pause_ms(shown):
        after = (Pause(pause_ms("."), block.end()),)
    return Pauses(tuple(each for each in lifted if each.end <= first), after)


def _lifted_breaks(source: str, shown: str) -> Iterator[Pause]:
    for tag in BREAK.finditer(source):
        if shown[tag.start() : tag.end()].isspace():
            yield Pause(length_of_break(tag[0]) or 0, tag.end())


def have_one_root(before: OpenTags, after: OpenTags) -> bool:
    """Whether two neighbours can be one document."""
    roots = [[tag for tag in tags if name_of(tag) == "speak"] for tags in (before, after)]
    return roots[0] == roots[1]


def between(before: OpenTags, after: OpenTags) -> tuple[str, str]:
    """The end tags and start tags between two sentences of one call. Elements that they share stay open."""
    shared = 0
    for ours, theirs in zip(before, after, strict=False):
        if ours != theirs or name_of(ours) == "s":
            break
        shared += 1
    return closing(before[shared:]), "".join(after[shared:])
