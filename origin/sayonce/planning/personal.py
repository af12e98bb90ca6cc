"""Cuts that look harmless alone, but are personal because of the text around them."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import accumulate, groupby, pairwise

from sayonce.planning.cuts import Cut
from sayonce_edge.text.abbreviations import SENTENCE_OPENERS
from sayonce_edge.text.characters import CELL_END, DEVANAGARI
from sayonce_edge.text.markdown import unmarked
from sayonce_edge.text.personal import Personal, findings, plain, stricter
from sayonce_edge.text.repair import repair

_CAPITALISED = re.compile(r"(?<![\w'’])([A-Z][a-z]+)(,|['’]s\b)?")
_COURTESY = re.compile(
    "Alright|Hi|Hey|Welcome|Dear|Congratulations|Perfect|Right|"
    "नमस्कार|नमस्ते|धन्यवाद|कृपया|हो|होय|ठीक|आहे|है|हाँ|जी|माफ|करा|क्षमस्व|अभिनंदन|प्रिय|ग्राहक"
)
_TITLE = re.compile(
    f"(?<![{DEVANAGARI}])(?:श्री|श्रीमती|सौ\\.|कु\\.|डॉ\\.|यांच[{DEVANAGARI}]+|यांना|जी)(?![{DEVANAGARI}])|先生|女士|小姐"
)
# Up to three words that commas set off, as in "नमस्कार आशा, ...".
_VOCATIVE = re.compile(f"(?:^|, )((?:[{DEVANAGARI}]+ ){{0,2}}[{DEVANAGARI}]+)(?=,)")
_LAST_VOCATIVE = re.compile(f", ((?:[{DEVANAGARI}]+ ){{0,2}}[{DEVANAGARI}]+)[.!?।]*\\s*\\Z")

_LONGEST_LEAD_IN = 120
_LONGEST_VALUE = 200
_LONGEST_LABEL_WORDS = 5
_STOP = r"(?:(?<!\.)\.|[?!।॥。！？؟۔])[\"'’”»)*_]*"
_ENDS_IN_STOP = re.compile(rf"{_STOP}\Z")
_EARLIER_SENTENCES = re.compile(rf".*(?<!\d){_STOP}\s+", re.DOTALL)
_ANNOUNCING = (":", "：", "...", "…")
_LIST_NUMBER = re.compile(r"\A\d{1,2}[.)] (?=\S)")
_LIST_ITEM = re.compile(r"\s*(?:[-+*•◦‣]|\d{1,2}[.)])\s")
_STEP = re.compile(r"\s*(?:\d{1,2}[.)] [^\s\d]+|[-+*•◦‣] [A-Z][a-z]* [a-z]+) [^\d]+\Z")
_ELLIPSIS = re.compile(r"(?:\.\.\.|…) ")
_WORD = re.compile(r"\w")
# A socket joins its earlier lines with spaces. These are the spaces that were evidently line breaks.
_LOST_BREAK = re.compile(
    r"(?<=\|) (?=\|)|(?<=:) |(?<=:\*\*) |(?<!\|) (?=(?:[-+*•◦‣]|#{1,6}|\d{1,2}[.)]) |```)|(?<=```) "
)
_FIRST_ROW = re.compile(r"^([^|\n]+) (?=\| .*\|$)", re.MULTILINE)


def inherit_reason(cuts: Sequence[Cut], texts: Sequence[str], reason: str) -> list[Cut]:
    """Passes a sentence's `reason` on to its `cuts`, whose repaired `texts` are given.

    Alone, "Asha," or "March" shows no reason. So a cut inherits the sentence's if it holds any part of what
    the personal test found, or may hold a name that the test missed.
    """
    holders = _holders(texts, reason)
    return [
        replace(each, personal=reason)
        if at in holders or _may_name(text, texts[at - 1] if at else None, is_last=at + 1 == len(cuts))
        else each
        for at, (each, text) in enumerate(zip(cuts, texts, strict=True))
    ]


def _holders(texts: Sequence[str], reason: str) -> set[int]:
    """Which fragments hold something personal."""
    texts = [plain(text) for text in texts]
    found = set(findings(" ".join(texts)))
    if reason not in {each.reason for each in found}:
        # It lay in markup, or a cut went through a word. No fragment can be cleared.
        return set(range(len(texts)))
    ends = list(accumulate(len(text) + 1 for text in texts))
    return {
        at
        for _, start, end in found
        for at in range(bisect_right(ends, start), bisect_right(ends, end - 1) + 1)
    }


def _may_name(text: str, before: str | None, *, is_last: bool) -> bool:
    for word in _CAPITALISED.finditer(text):
        opens_sentence = before is None and word.start() == 0 and not word[2]
        if not (opens_sentence or word[1] in SENTENCE_OPENERS or _COURTESY.fullmatch(word[1])):
            return True
    text = text if before is None else f", {text}" if before.endswith(",") else f"… {text}"
    vocatives = _VOCATIVE.findall(text) + (_LAST_VOCATIVE.findall(text) if is_last else [])
    return bool(_TITLE.search(text)) or not all(map(_COURTESY.fullmatch, " ".join(vocatives).split()))


@dataclass(frozen=True, slots=True)
class _Line:
    """A line, or one sentence of a line that has several."""

    start: int
    end: int
    text: str
    """As it is spoken, without a list's number."""
    cells: tuple[str, ...]
    """Empty unless it is a table's row."""
    is_item: bool
    is_heading: bool
    is_step: bool
    """An item that reads as a step or a choice. After "To reset your password:" it is no password."""

    @property
    def has_stop(self) -> bool:
        return bool(_ENDS_IN_STOP.search(self.text[-8:]))

    @property
    def announces(self) -> bool:
        return (self.is_heading and not self.has_stop) or self.text.endswith(_ANNOUNCING)


_Found = Iterator[tuple[_Line, str | None]]


def with_lead_ins(
    cuts: Sequence[Cut], sentences: Sequence[str], said_before: str, language: str | None
) -> list[Cut]:
    """`cuts` of `sentences`, each also personal for any value in it that earlier words announce.

    "Your OTP is:" and "582" on the next line are two clips, and neither is personal alone. So the test is
    also run on the two together, and what it finds in the value counts against the value's clip.
    """
    before = _FIRST_ROW.sub("\\1\n", _LOST_BREAK.sub("\n", said_before)) + "\n" if said_before else ""
    text = before + "".join(sentences)
    if "\n" not in text.strip() and not any(sign in text for sign in ("|", CELL_END, "...", "…")):
        return list(cuts)
    ends = {*accumulate(map(len, sentences), initial=len(before))}
    lines = list(_lines(text, ends | {found.end() for found in _ELLIPSIS.finditer(text)}, language))
    reasons: list[str | None] = [None] * len(text)
    for line, reason in (*_in_tables(lines), *_after_lead_ins(lines), *_after_sentences(lines)):
        if reason and not (reason is Personal.SECRET and line.is_step):
            reasons[line.start : line.end] = [stricter(reasons[line.start], reason)] * (line.end - line.start)
    bounds = pairwise(accumulate((len(each.source) for each in cuts), initial=len(before)))
    return [
        replace(each, personal=reduce(stricter, dict.fromkeys(reasons[start:end]), each.personal))
        for each, (start, end) in zip(cuts, bounds, strict=True)
    ]


def _lines(text: str, sentence_ends: set[int], language: str | None) -> Iterator[_Line]:
    shown = unmarked(text)
    for line in re.finditer(r".+", text):
        is_row = CELL_END in shown[line.start() : line.end()]
        inner = [] if is_row else [at for at in range(line.start() + 1, line.end()) if at in sentence_ends]
        is_item, is_heading = bool(_LIST_ITEM.match(line[0])), line[0].lstrip().startswith("#")
        is_step = bool(_STEP.match(line[0]))
        for start, end in pairwise([line.start(), *inner, line.end()]):
            piece = shown[start:end]
            cells = tuple(plain(repair(cell, language)) for cell in piece.split(CELL_END))
            if word := _WORD.search(piece):
                # It starts at its first word, since a bullet or a space may belong to the clip before.
                spoken = _LIST_NUMBER.sub("", ", ".join(cells))
                first = start + word.start()
                yield _Line(first, end, spoken, cells if is_row else (), is_item, is_heading, is_step)


def _in_tables(lines: Sequence[_Line]) -> _Found:
    """A cell's label is the cell to its left, or the top of its column."""
    for is_table, group in groupby(lines, lambda line: bool(line.cells)):
        rows = list(group) if is_table else []
        for row in rows:
            above = () if row is rows[0] else zip(rows[0].cells, row.cells, strict=False)
            for label, value in {*pairwise(row.cells), *above}:
                yield row, _reason(label, value)


def _after_lead_ins(lines: Sequence[_Line]) -> _Found:
    """A lead-in governs the next line, and then every line up to the next whole sentence or lead-in."""
    lead_in = label = ""
    values: list[_Line] = []
    for line in lines:
        if values and (line.is_heading or (line.has_stop and not line.is_item)):
            yield from _together(lead_in, values)
            lead_in, values = "", []
        for each in {lead_in, label} - {""}:
            yield line, _reason(each, line.text)
        label = "" if line.has_stop or line.is_item or line.cells else _last_sentence(line.text)
        if line.announces or not lead_in:
            yield from _together(lead_in, values)
            lead_in, values = _last_sentence(line.text) if line.announces else label, []
        elif line.has_stop and not line.is_item:
            lead_in = ""
        else:
            values.append(line)
    yield from _together(lead_in, values)


def _after_sentences(lines: Sequence[_Line]) -> _Found:
    """A word that stands alone after a whole sentence, such as "Here is your PIN.", is what it spoke of."""
    for sentence, line in pairwise(lines):
        if sentence.has_stop and not (line.has_stop or line.announces or " " in line.text):
            yield line, _reason(_last_sentence(sentence.text).rstrip("!।。"), line.text)


def _together(lead_in: str, values: Sequence[_Line]) -> _Found:
    """One value over several lines, such as an address, or a code with a character on each."""
    if len(values) < 2:
        return
    texts = [f"{lead_in} ", *(f"{line.text[:_LONGEST_VALUE]}, " for line in values)]
    bounds = list(pairwise(accumulate(map(len, texts))))
    own = {each.reason for each in findings(lead_in)}
    for reason, start, end in findings("".join(texts)):
        # A list of capitalised choices reads like a list of names.
        if reason is not Personal.NAME and reason not in own:
            for line, (first, last) in zip(values, bounds, strict=True):
                if start < last and first < end:
                    yield line, reason


def _reason(lead_in: str, value: str) -> str | None:
    label, value = lead_in[-_LONGEST_LEAD_IN:].rstrip(":：.… "), value[:_LONGEST_VALUE]
    reason = _reason_after(f"{label}: ", value)
    if label.count(" ") >= _LONGEST_LABEL_WORDS:
        return reason
    # The test knows sentences, so "Balance" and "420" are put as one. But an address may be the business's.
    stated = _reason_after(f"your {label} is ", value)
    return reason if stated is Personal.ADDRESS else stricter(reason, stated)


def _reason_after(opening: str, value: str) -> Personal | None:
    for reason, start, end in findings(opening + value):
        # An address or a password in the opening has no clear end, and would take the value with it.
        if start >= len(opening) or (
            end > len(opening) and all(each.reason is not reason for each in findings(opening))
        ):
            return reason
    return None


def _last_sentence(text: str) -> str:
    text = text[-_LONGEST_LEAD_IN:]
    earlier = _EARLIER_SENTENCES.match(text)
    return text[earlier.end() :] if earlier else text
