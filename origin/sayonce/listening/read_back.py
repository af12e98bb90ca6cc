"""Comparing what a recogniser heard with the text, forgiving all that is only spelling."""

import math
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from sayonce.listening.english_words import one_spelling
from sayonce.listening.readings import count_words, readings_of
from sayonce.listening.sounds import sounds_of
from sayonce.listening.word_graph import WordGraph
from sayonce_edge.text.reply_language import guess_language
from sayonce_edge.text.tokens import folded

_LONGEST_COMPOUND = 3
_REACH = 80
"""Words are compared only within this many places of each other, so that a long text stays cheap."""
_Forms = dict[str, list[int]]
"""What may end at a node, as one word or a few run together, and the nodes that may come before each."""


@dataclass(frozen=True, slots=True)
class Difference:
    """One stretch where the two disagree. Either side may be empty."""

    expected: tuple[str, ...]
    heard: tuple[str, ...]
    written: tuple[str, ...]
    """The pieces of the text that `expected` is a reading of."""
    first: int
    last: int
    """The places, in the text's pieces, of the words on each side. -1 is the start."""
    is_at_end: bool


class _Step(NamedTuple):
    """How a cell of the table is reached most cheaply, and from which."""

    total: float
    ours: int
    theirs: int
    is_error: bool = True


_OUT_OF_REACH = _Step(math.inf, 0, 0)


def word_errors(text: str, heard: str, language: str | None) -> tuple[int, int]:
    """The words changed, dropped or added, by the two readings that agree best; and the text's words."""
    code = (language or guess_language(text) or "en").replace("_", "-").partition("-")[0].lower()
    steps = _compare(readings_of(text, code), readings_of(heard, code), code, lambda _one, _other: 1)
    return sum(is_error for _, _, is_error in steps), count_words(text)


def differences(text: str, heard: str, language: str) -> list[Difference]:
    """By the two readings that sound most alike. `language` is one that `sounds_of` knows."""
    ours, theirs = readings_of(text, language), readings_of(heard, language)
    sounds = cache(lambda word: sounds_of(word, language))
    steps = _compare(
        ours, theirs, language, lambda one, other: 0.5 + Levenshtein.distance(sounds(one), sounds(other))
    )
    runs = [(is_error, list(run)) for is_error, run in groupby(steps, key=lambda step: step[2])]
    found = []
    for at, (is_error, run) in enumerate(runs):
        if is_error:
            nodes, is_at_end = [node for node, _, _ in run if node], at + 1 == len(runs)
            found.append(
                Difference(
                    tuple(ours.words[node] for node in nodes),
                    tuple(theirs.words[node] for _, node, _ in run if node),
                    tuple(ours.pieces[place] for place in dict.fromkeys(ours.places[node] for node in nodes)),
                    ours.places[runs[at - 1][1][-1][0]] if at else -1,
                    len(ours.pieces) if is_at_end else ours.places[runs[at + 1][1][0][0]],
                    is_at_end,
                )
            )
    return found


def _compare(
    ours: WordGraph, theirs: WordGraph, language: str, cost: Callable[[str, str], float]
) -> list[tuple[int, int, bool]]:
    """The cheapest edits. Each step has a node of each graph, or 0 for none, and whether it is an error."""
    our_forms, their_forms = _forms(ours, language), _forms(theirs, language)
    table: list[list[_Step]] = []

    def ways_to(one: int, other: int) -> Iterator[_Step]:
        word, heard = ours.words[one], theirs.words[other]
        for before in theirs.before[other]:
            yield _Step(table[one][before].total + cost("", heard), one, before)
        for above in ours.before[one]:
            yield _Step(table[above][other].total + cost(word, ""), above, other)
            for before in theirs.before[other]:
                yield _Step(table[above][before].total + cost(word, heard), above, before)
        for form in our_forms[one].keys() & their_forms[other].keys():
            for above in our_forms[one][form]:
                for before in their_forms[other][form]:
                    yield _Step(table[above][before].total, above, before, False)

    our_size, their_size = len(ours.pieces), len(theirs.pieces)
    for one, our_place in enumerate(ours.places):
        table.append([_OUT_OF_REACH] * len(theirs.words))
        for other, place in enumerate(theirs.places):
            if abs(our_place * their_size - place * our_size) <= _REACH * max(our_size, their_size):
                table[one][other] = min(ways_to(one, other), default=_Step(0, 0, 0))
    _, one, other = min((table[one][other].total, one, other) for one in ours.last for other in theirs.last)
    steps = []
    while one or other:
        step = table[one][other]
        steps.append((one * (step.ours != one), other * (step.theirs != other), step.is_error))
        one, other = step.ours, step.theirs
    return steps[::-1]


def _forms(graph: WordGraph, language: str) -> list[_Forms]:
    runs: list[list[tuple[tuple[str, ...], list[int]]]] = [[]]
    for word, before in zip(graph.words[1:], graph.before[1:], strict=True):
        # Figures are not run together: 1 and 2 are not 12.
        shorter = [] if word.isdigit() else [run for node in before for run in runs[node]]
        longer = [((*words, word), nodes) for words, nodes in shorter if len(words) < _LONGEST_COMPOUND]
        runs.append([((word,), before), *longer])
    found: list[_Forms] = [{} for _ in runs]
    for forms, each in zip(found, runs, strict=True):
        for words, nodes in each:
            forms.setdefault(_key("".join(words), language), []).extend(nodes)
    return found


def _key(word: str, language: str) -> str:
    if language == "en":
        return one_spelling(word)
    letters = unicodedata.normalize("NFD", folded(word))
    return "".join(each for each in letters if each != "'" and not "\u0300" <= each <= "\u036f")
