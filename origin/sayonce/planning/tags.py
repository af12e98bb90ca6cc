"""What a reply's tags mean for its clips: where it is cut, where it pauses, and what may share a call."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from sayonce.planning.cuts import Cut
from sayonce.planning.templates import sentences, sliced_like
from sayonce_edge.dialects.dialect import Dialect
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.keys.cache_keys import Role
from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.model.rules import Reuse
from sayonce_edge.text.breaks import BREAK, MAX_BREAK_MS, length_of_break
from sayonce_edge.text.characters import HIDDEN
from sayonce_edge.text.durations import pause_ms
from sayonce_edge.text.personal import stricter
from sayonce_edge.text.screen import speakable
from sayonce_edge.text.ssml import SSML
from sayonce_edge.text.tagged import (
    BLOCKS,
    MANNERS,
    MARKS,
    MAX_PAUSED_MS,
    STRUCTURE,
    OpenTags,
    TaggedSentence,
    closing,
    name_of,
    tagged_sentences,
)

_BLOCK_END = re.compile(f"</(?:{'|'.join(BLOCKS)})>")
_ELEMENT_NAMES = "|".join((*STRUCTURE, *MANNERS, *MARKS, "say-as", "sub", "phoneme"))
_ELEMENT = re.compile(rf"</?(?:{_ELEMENT_NAMES})(?:\s[^<>]{{0,600}})?/?>")
_STRAY_MARKS = re.compile(r"\s*(?:[.,;:?!…।]+(?:\s+|\Z))?")


class Pause(NamedTuple):
    """A break that is made at the join, and where its tag ends in the clip's source."""

    ms: int
    end: int


class Pauses(NamedTuple):
    before: tuple[Pause, ...] = ()
    after: tuple[Pause, ...] = ()


def total_ms(pauses: Sequence[Pause]) -> int:
    return sum(each.ms for each in pauses)


def with_breaks_lifted(stretch: str, resolved: ResolvedVoice) -> list[str]:
    """Its sentences with every break blank, for an engine that would read one out. See `cut_at_breaks`."""
    shown = BREAK.sub(lambda tag: " " * len(tag[0]), stretch)
    return sentences(shown, resolved) or [shown]


def cut_at_breaks(cuts: Sequence[Cut], text: str, reason_in: Callable[[str], str | None]) -> list[Cut]:
    """`cuts` of `text`, cut again at each lifted break that has words on both sides.

    They were chosen with the breaks blank, so the personal test has seen "Your code is <break/> 582" whole.
    """
    result = []
    for whole, written in zip(cuts, sliced_like([each.source for each in cuts], text), strict=True):
        shown, starts = whole.source, [0]
        for _, end in _lifted_breaks(written, shown):
            # Punctuation after the break would open a clip, so the clip before keeps it.
            start = end + len(found[0]) if (found := _STRAY_MARKS.match(shown, end)) else end
            if speakable(shown[starts[-1] : start]) and speakable(shown[start:]):
                starts.append(start)
        if len(starts) == 1:
            result.append(whole)
            continue
        role = Role.SLOT if whole.role is Role.SLOT else Role.PART
        reason = stricter(whole.personal, None if whole.listed else reason_in(shown))
        result += [
            Cut(shown[start:end], role, reason, whole.listed, enclosure=whole.enclosure, is_piece=True)
            for start, end in pairwise([*starts, len(shown)])
        ]
    return result


def check_pauses(parts: Iterable[Pauses]) -> None:
    """For breaks that cannot be left to the engine."""
    lengths = [total_ms(each) for pauses in parts for each in pauses]
    if max(lengths, default=0) > MAX_BREAK_MS or sum(lengths) > MAX_PAUSED_MS:
        limits = f"{MAX_BREAK_MS // 1000} seconds, and all of a text's {MAX_PAUSED_MS // 1000}"
        raise Refusal(Cause.INVALID_REQUEST, f"In this voice, a pause may last {limits}.")


def with_tags_lifted(
    stretches: Sequence[str], resolved: ResolvedVoice, stays_whole: Callable[[str], bool]
) -> list[TaggedSentence]:
    """`stretches` are as the splitter gives them, which never cuts in markup or beside it."""
    whole = [TaggedSentence(each) for each in stretches]
    # These engines are told when a text is SSML. In any other, what looks like a tag is read out.
    reads_tags_out = resolved.dialect.has_ssml and not resolved.is_ssml
    if reads_tags_out or resolved.rules.reuse is Reuse.WHOLE:
        return whole

    def lifted_from(stretch: str) -> list[TaggedSentence] | None:
        language = resolved.params.language
        if resolved.is_ssml:
            stays_ssml = bool(resolved.params.options.get(SSML))
            return tagged_sentences(stretch, language, is_ssml=True, stays_ssml=stays_ssml)
        return tagged_sentences(stretch, language) if "<" in stretch and not stays_whole(stretch) else None

    cut = [each for stretch in stretches for each in lifted_from(stretch) or [TaggedSentence(stretch)]]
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


def for_another_engine(text: str, failed: Dialect, fallback: ResolvedVoice) -> str:
    """With the markup blank that the failed engine would have acted on, and the fallback would read out."""
    markup = None if fallback.dialect is failed else failed.own_markup
    if markup and markup.first_in(text) and markup.first_in(text := markup.removed(text)):
        raise Refusal(Cause.UNSUPPORTED_OPTION, "The fallback voice cannot speak this markup.")
    is_lost = failed.takes_breaks and fallback.cuts_at_breaks
    return _ELEMENT.sub(lambda tag: " " * len(tag[0]), text) if is_lost else text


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
