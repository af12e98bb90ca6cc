"""Cutting SSML and tagged text into sentences. Frozen by the key version.

    <speak><prosody rate="slow">One. <break time="1s"/> Two.</prosody></speak>
    └────────── gap ───────────┘    └─────── gap ──────┘    └───── gap ──────┘

The tags in the gaps are lifted out. Each sentence gets its own copy of the elements that were open around it,
and a break becomes a pause at the join. Tags inside a sentence stay where they are. Whatever is in doubt is
not cut at all.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise

from sayonce_edge.text.breaks import MAX_BREAK_MS, length_of_break
from sayonce_edge.text.characters import HIDDEN
from sayonce_edge.text.markup import MarkupReader
from sayonce_edge.text.split import split
from sayonce_edge.text.ssml import MAX_DEPTH, MAX_ELEMENTS

BLOCKS = ("p", "s")
STRUCTURE = ("speak", *BLOCKS)
MANNERS = (
    *("prosody", "voice", "emphasis", "lang", "mstts:express-as", "google:style"),
    *("amazon:domain", "amazon:effect", "amazon:emotion"),
)
"""Elements that sound the same around each sentence as around all of them."""
MARKS = ("mark", "bookmark")
MAX_PAUSED_MS = 300_000
"""In one text. Silence costs its caller nothing, so more than this is left to the engine."""
_LONGEST_PLAIN_SSML = 5000
"""A voice is resolved on the event loop, which cutting more than this would hold up."""
_LONGEST_OPENING = 600
_MOST_REOPENED = 4
"""Times the text's length, were each sentence to have a call of its own."""

_TAG = re.compile(
    r"<(?P<closes>/)?(?P<name>[A-Za-z][A-Za-z0-9:_-]*)"
    r"""(?P<attributes>(?:\s+[\w:.-]+\s*=\s*(?:"[^<>"]*"|'[^<>']*'))*)\s*(?P<empty>/)?>"""
    r"|(?P<remark><\?xml[^<>]*\?>|<!--[^<>]*-->)"
    r"|<[A-Za-z/!?<]"
)
_ATTRIBUTE = re.compile(r"""([\w:.-]+)\s*=\s*(?:"[^"]*"|'[^']*')""")
_SILENT_ATTRIBUTE = re.compile("version|xmlns(?::.*)?|xsi:.*")
# A duration or a contour is spread over all of the element.
_STEADY_PROSODY = {"rate", "pitch", "volume", "range"}
_NAME = re.compile(r"[^\s<>]+")
_ENTITIES = {"&amp;": "&", "&quot;": '"', "&apos;": "'"}
_PLAIN_ENTITY = re.compile("|".join(_ENTITIES))
_OTHER_ENTITY = re.compile(r"&(?!amp;|quot;|apos;)#?\w{1,32};")
_BLANK = re.compile(rf"[\s{HIDDEN}]")
_NOT_BLANK = re.compile(rf"[^\s{HIDDEN}]")
_STOP_AND_NEXT_ELEMENT = re.compile(r"(?<=[.?!।])(?:</[^<>]*>){1,16}<[A-Za-z]")
_GAP, _SAID = " ", "x"

OpenTags = tuple[str, ...]
"""Start tags, the outermost first."""


@dataclass(frozen=True, slots=True)
class Enclosure:
    """The elements that are open at a sentence's first word, and after its last."""

    at_start: OpenTags = ()
    at_end: OpenTags = ()

    def __bool__(self) -> bool:
        return bool(self.at_start or self.at_end)

    def around(self, sentence: str) -> str:
        return "".join(self.at_start) + sentence.strip() + closing(self.at_end)

    def inside(self, enclosed: str) -> str:
        """Undoes `around`, even after the text has been repaired."""
        return enclosed.split(">", len(self.at_start))[-1].rsplit("<", len(self.at_end))[0]


@dataclass(frozen=True, slots=True)
class TaggedSentence:
    shown: str
    """Its slice of the text, with the lifted tags blank. It is as long as that slice."""
    enclosure: Enclosure = Enclosure()
    is_plain: bool = False
    """It has no markup left, not even an entity."""


def name_of(tag: str) -> str:
    found = _NAME.search(tag)
    return found[0] if found else ""


def closing(tags: OpenTags) -> str:
    return "".join(f"</{name_of(tag)}>" for tag in reversed(tags))


def tagged_sentences(
    text: str, language: str | None, *, is_ssml: bool = False, stays_ssml: bool = False
) -> list[TaggedSentence] | None:
    """`None` if the text must stay whole. Markdown must be hidden already.

    Text that `is_ssml` has entities even without a `<speak>`. If it `stays_ssml`, they are left as they are.
    """
    if not (outline := _Outline.of(text)):
        return None
    gaps = outline.gaps(language)
    if not outline.is_worth_cutting(gaps):
        return None
    bounds = [0, *(outline.cut_in(*gap) for gap in gaps[1:-1]), len(text)]
    sentences = []
    for index, ((_, first), (last, _)) in enumerate(pairwise(gaps)):
        body, enclosure = text[first:last], Enclosure(outline.open_at(first), outline.open_at(last))
        is_escaped = is_ssml or any(name_of(tag) == "speak" for tag in enclosure.at_start)
        has_markup = _TAG.search(body) or (is_escaped and _OTHER_ENTITY.search(body))
        is_plain = not has_markup and all(map(_is_silent, enclosure.at_start))
        if is_plain and is_escaped and not stays_ssml:
            body = _unescaped(body)
        shown = outline.blank(bounds[index], first) + body + outline.blank(last, bounds[index + 1])
        sentences.append(TaggedSentence(shown, Enclosure() if is_plain else enclosure, is_plain))
    return sentences


def is_plain_ssml(content: str, language: str | None) -> bool:
    """Whether SSML is only sentences, with breaks or marks between them. Any engine can speak those."""
    if len(content) > _LONGEST_PLAIN_SSML:
        return False
    sentences = tagged_sentences(content, language, is_ssml=True)
    return sentences is not None and all(each.is_plain for each in sentences)


def left_open(text: str) -> str:
    """The start tags that the rest of a text needs, if `text` is how it began."""
    tags: list[str] = []
    for tag in _TAG.finditer(text):
        if tag["name"] not in (*STRUCTURE, *MANNERS):
            continue
        if tag["closes"]:
            del tags[-1:]
        elif not tag["empty"]:
            tags.append(tag[0])
    return "".join(tags)


def manners_in(text: str) -> set[str]:
    """The start tags that may change how loud it is."""
    return {tag[0] for tag in _TAG.finditer(text) if tag["name"] in MANNERS and not tag["closes"]}


def tags_blanked(text: str) -> str:
    """With a space for each character of a tag."""
    return _TAG.sub(lambda tag: " " * len(tag[0]) if tag[0].endswith(">") else tag[0], text)


def with_edges_lifted(sentence: str) -> str:
    """A sentence's slice of its text, with the tags before its first word and after its last blank."""
    blanked = tags_blanked(sentence).replace(HIDDEN, " ")
    first, last = len(blanked) - len(blanked.lstrip()), len(blanked.rstrip())
    return blanked[:first] + sentence[first:last] + blanked[last:] if last else blanked


def without_tags(text: str) -> str:
    """Its words as they would be written in plain text."""
    return _unescaped(_TAG.sub(lambda tag: _mask(tag) if tag[0].endswith(">") else tag[0], text))


class _Outline:
    """A well-formed text, and which of its characters are said."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._masked = without_tags(text)
        self._kinds = ""
        self._tags: list[re.Match[str]] = []
        self._ends = [0]
        self._open: list[OpenTags] = [()]
        """From each of `_ends` on."""

    @classmethod
    def of(cls, text: str) -> "_Outline | None":
        outline, markup = cls(text), MarkupReader()
        markup.read(outline._masked + " ")  # An audio tag such as [whispers] governs all that follows it.
        return outline if not markup.governing and outline._read() else None

    def _read(self) -> bool:
        text, kinds = self._text, []
        for tag in _TAG.finditer(text):
            before = self._open[-1]
            after = _open_after(tag, before)
            if after is None or len(self._tags) >= 2 * MAX_ELEMENTS:
                return False
            between, is_held = text[self._ends[-1] : tag.start()], not _may_reopen(before)
            kinds.append(_SAID * len(between) if is_held else _kinds_of(between))
            kinds.append((_SAID if is_held or not _may_reopen(after) else _GAP) * len(tag[0]))
            self._tags.append(tag)
            self._ends.append(tag.end())
            self._open.append(after)
        self._kinds = "".join(kinds) + _kinds_of(text[self._ends[-1] :])
        return not self._open[-1]

    def open_at(self, offset: int) -> OpenTags:
        return self._open[bisect_right(self._ends, offset) - 1]

    def gaps(self, language: str | None) -> list[tuple[int, int]]:
        """Before the first sentence, between each two, and after the last. A gap may be empty."""
        kinds, size = self._kinds, len(self._kinds)
        first, last = size - len(kinds.lstrip()), len(kinds.rstrip())
        if not last:
            return [(0, size), (size, size)]
        gaps = [(0, first)]
        for cut in accumulate(map(len, split(self._masked, language, markdown=False))):
            is_outside_tags = (index := bisect_right(self._ends, cut)) > len(self._tags) or (
                cut <= self._tags[index - 1].start() or kinds[cut] == _GAP
            )
            start, end = kinds.rfind(_SAID, 0, cut) + 1, kinds.find(_SAID, cut)
            if gaps[-1][1] < start <= end and is_outside_tags and _may_reopen(self.open_at(start)):
                gaps.append((start, end))
        return [*gaps, (last, size)]

    def is_worth_cutting(self, gaps: list[tuple[int, int]]) -> bool:
        """A break ends a call to the engine, and the next call is billed for its tags again.

        So the tags that breaks add may be no longer than the text, which at worst doubles its first bill.
        """
        pauses = [
            [length_of_break(tag[0]) for tag in self._in(*gap) if tag["name"] == "break"] for gap in gaps
        ]
        lengths = [sum(filter(None, each)) for each in pauses]
        if (
            any(None in each for each in pauses)
            or max(lengths) > MAX_BREAK_MS
            or sum(lengths) > MAX_PAUSED_MS
        ):
            return False
        added = [_size_of(self.open_at(end)) for _, end in gaps[1:-1]]
        at_breaks = sum(size for size, each in zip(added, pauses[1:], strict=False) if each)
        return at_breaks <= len(self._text) and sum(added) <= _MOST_REOPENED * len(self._text)

    def cut_in(self, start: int, end: int) -> int:
        """Breaks, end tags and spaces go with the sentence before. Later start tags and marks go on."""
        ends = [tag.end() for tag in self._in(start, end) if tag["closes"] or tag["name"] == "break"]
        rest = self._text[max(ends, default=start) : end]
        return end - len(rest.lstrip())

    def blank(self, start: int, end: int) -> str:
        """Part of a gap. The end of a paragraph stays the end of a line."""
        return _TAG.sub(lambda tag: _mask(tag).replace(HIDDEN, " "), self._text[start:end])

    def _in(self, start: int, end: int) -> list[re.Match[str]]:
        return self._tags[bisect_right(self._ends, start) - 1 : bisect_right(self._ends, end) - 1]


def _open_after(tag: re.Match[str], before: OpenTags) -> OpenTags | None:
    """`None` for a tag that is malformed, that sets the voice from there on, or that plays a recording."""
    name = tag["name"]
    if tag["remark"]:
        return before
    if name in (None, "audio"):
        return None
    if tag["closes"]:
        is_matched = before and name_of(before[-1]) == name and not (tag["attributes"] or tag["empty"])
        return before[:-1] if is_matched else None
    if tag["empty"]:
        return before if name in MARKS or (name == "break" and _may_reopen(before)) else None
    after = (*before, " ".join(tag[0].split()))
    is_too_much = len(after) > MAX_DEPTH or sum(map(len, after)) > _LONGEST_OPENING
    return None if is_too_much or name in ("break", *MARKS) else after


@lru_cache(maxsize=256)
def _may_reopen(tags: OpenTags) -> bool:
    return all(
        {*_ATTRIBUTE.findall(tag)} <= _STEADY_PROSODY if name == "prosody" else name in (*STRUCTURE, *MANNERS)
        for tag, name in zip(tags, map(name_of, tags), strict=True)
    )


def _is_silent(tag: str) -> bool:
    return name_of(tag) in STRUCTURE and all(map(_SILENT_ATTRIBUTE.fullmatch, _ATTRIBUTE.findall(tag)))


def _size_of(tags: OpenTags) -> int:
    return 0 if all(map(_is_silent, tags)) else len("".join(tags) + closing(tags))


def _mask(tag: re.Match[str]) -> str:
    """What the splitter sees in its place."""
    if tag["name"] in BLOCKS:
        return "\n\n".ljust(len(tag[0]))
    parts_words = tag["name"] in ("break", "speak") or _STOP_AND_NEXT_ELEMENT.match(tag.string, tag.start())
    return (" " if parts_words else HIDDEN) * len(tag[0])


def _kinds_of(text: str) -> str:
    return _BLANK.sub(_GAP, _NOT_BLANK.sub(_SAID, text))


def _unescaped(text: str) -> str:
    """Its length stays the same."""
    return _PLAIN_ENTITY.sub(lambda entity: _ENTITIES[entity[0]].ljust(len(entity[0]), HIDDEN), text)
