"""Finding the stretches of a text that were published under other text rules. No I/O.

An earlier release may have cut a row elsewhere, or spoken its markdown. Each of its clips still has the key
of a stretch of the row as it is written, so it can be found without knowing those rules.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from sayonce_edge.text.abbreviations import ABBREVIATED, shortening

_PLAIN_END = re.compile(r"(?<!जी)[.?!।]\s+\Z|[。！？]\s*\Z")
"""Every release has cut here. The honorific जी was once taken for an initial."""
_MAY_CUT = re.compile(r"\n\s*|[.?!…|।॥。！？][^\w\s]{0,8}\s+|[！？]|(?<=\s)[^\w\s]{1,16}\s+")
_LAST_WORD = re.compile(r"(\S+)\.\s+\Z")
_OPENS_MARKUP = re.compile(r"[<\[]")
_MOST_JOINED = 32
_SPARE_CHARACTERS = 20_000
"""The search tries four times a text's length and this much more, which keeps it linear."""


def as_published(
    written: Sequence[str], spoken: Sequence[str], is_published: Callable[[str], bool]
) -> list[str]:
    """`spoken`, with published stretches in place of the sentences that they cover.

    `written` has the same sentences with their markdown showing.
    """
    search = _CoverSearch(is_published, 4 * sum(map(len, written)) + _SPARE_CHARACTERS)
    stretches: list[str] = []
    first = 0
    while first < len(written):
        found, end = [spoken[first]], first + 1
        for each in _ends(written, spoken, first) if search.allowance > 0 else ():
            text = "".join(written[first:each])
            if cover := search.cover(text, is_as_today=text == spoken[first]):
                found, end = cover, each
                break
        stretches += found
        first = end
    return stretches


def _ends(written: Sequence[str], spoken: Sequence[str], first: int) -> Iterator[int]:
    """Where a stretch may end that starts with the sentence at `first`."""
    yield (end := first + 1)
    while end < min(len(written), first + _MOST_JOINED):
        if (
            _PLAIN_END.search(written[end - 1][-64:])
            and written[end - 1 : end + 1] == spoken[end - 1 : end + 1]
        ):
            break
        yield (end := end + 1)
    # A bracket can hold all the rest together.
    if end < len(written) and any(map(_OPENS_MARKUP.search, written[first : first + 2])):
        yield len(written)


class _CoverSearch:
    def __init__(self, is_published: Callable[[str], bool], allowance: int) -> None:
        self._is_published = is_published
        self.allowance = allowance

    def cover(self, text: str, *, is_as_today: bool) -> list[str] | None:
        """`text` as published stretches. A longer stretch is tried before a shorter one."""
        ends = [found.end() for found in _MAY_CUT.finditer(text) if not _is_short_form(text, found.end())]
        ends = [*(end for end in ends if end < len(text)), len(text)]
        if is_as_today and len(ends) == 1:
            return None
        reached: dict[int, list[str]] = {0: []}
        for start in (0, *ends):
            for end in reversed(ends) if start in reached else ():
                if end <= start or self.allowance <= 0:
                    break
                self.allowance -= end - start
                if end not in reached and self._is_published(text[start:end]):
                    reached[end] = [*reached[start], text[start:end]]
                if len(text) in reached:
                    return reached[len(text)]
        return None


def _is_short_form(text: str, end: int) -> bool:
    """`warm --pieces` publishes "Ask Dr." for clients that cut there. No release has."""
    word = _LAST_WORD.search(text[max(end - 24, 0) : end])
    return word is not None and shortening(word[1]) in ABBREVIATED
