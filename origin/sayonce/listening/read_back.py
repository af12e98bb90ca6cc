"""Comparing what a recogniser heard with the text, forgiving all that is only spelling."""

import unicodedata

from sayonce.listening.english_words import one_spelling
from sayonce.listening.readings import count_words, readings_of
from sayonce.listening.word_graph import WordGraph
from sayonce_edge.text.reply_language import guess_language
from sayonce_edge.text.tokens import folded

_LONGEST_COMPOUND = 3
_Forms = dict[str, list[int]]
"""What may end at a node, as one word or a few run together, and the nodes that may come before each."""


def word_errors(text: str, heard: str, language: str | None) -> tuple[int, int]:
    """The words changed, dropped or added, by the two readings that agree best; and the text's words."""
    code = (language or guess_language(text) or "en").replace("_", "-").partition("-")[0].lower()
    ours, theirs = readings_of(text, code), readings_of(heard, code)
    their_forms = _forms(theirs, code)
    costs: list[list[int]] = []
    for earlier, forms in zip(ours.before, _forms(ours, code), strict=True):
        above = [min(each) for each in zip(*(costs[node] for node in earlier), strict=True)]
        row = [above[0] + 1 if above else 0]
        for node in range(1, len(theirs.words)):
            before = theirs.before[node]
            cost = 1 + min(row[each] for each in before)
            if above:
                cost = min(cost, 1 + above[node], *(1 + above[each] for each in before))
            for form in forms.keys() & their_forms[node].keys():
                cost = min(
                    cost, *(costs[one][other] for one in forms[form] for other in their_forms[node][form])
                )
            row.append(cost)
        costs.append(row)
    return min(costs[one][other] for one in ours.last for other in theirs.last), count_words(text)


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
