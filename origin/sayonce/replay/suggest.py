"""The prompts and templates in a log that are worth warming, with nothing personal among them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice

from sayonce.planning.cuts import SourceWord
from sayonce.planning.planner import Planner
from sayonce.planning.templates import Template, Tokenizer, escaped, sentences
from sayonce.replay.counting import BoundedCounter, Count, with_callers
from sayonce.replay.log import LogEntry
from sayonce.replay.mining import Family, Sentence, families
from sayonce.replay.names import CALENDAR, NameFinder, folded, is_inflected
from sayonce.replay.simulation import KEYS, LogVoices, TemplateRow, warming_cost
from sayonce.replay.suggestion_file import digest
from sayonce_edge.gate.judge import judge
from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.text.personal import personal_reason
from sayonce_edge.text.repair import repair

_COUNTED_CHARACTERS = 30_000_000
_ENTRY_CHARACTERS = 150
_MINED_CHARACTERS = 3_000_000
_LONGEST_SENTENCE = 400
_SMALLEST_BUDGET = 2000
_MOST_LISTED = 120
_CACHED_TEXTS = 16_384
_LEAST_RETURN = 1.5
"""A template must save this many times what it costs."""
_TIMES_PER_CHOICE = 10
"""A slot whose values are each heard this often, with next to no rare ones, holds a menu's choices."""
_LABELLED_NUMBER = re.compile(
    r"(?:\b(?:pin|otp|cvv|code|passcode|password|address)|पिन|ओटीपी|कोड|पासवर्ड|पत्ता|पता)"
    r"(?: (?:is|number|क्रमांक|नंबर|आहे|है)){0,2}:? \d",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Suggestion:
    rows: list[TemplateRow]
    cost: int
    """Characters to warm."""

    def summary(self) -> dict[str, int]:
        templates = sum(bool(row.template.slots) for row in self.rows)
        return {
            "prompts": len(self.rows) - templates,
            "templates": templates,
            "warming_characters": self.cost,
        }


def suggest(
    entries: Iterable[LogEntry], voices: LogVoices, budget_share: float, anonymous_seconds: float
) -> Suggestion:
    """The best rows first, until warming would cost `budget_share` of the log's characters."""
    resolve = lru_cache(256)(voices.resolve)

    @lru_cache(_CACHED_TEXTS)
    def pieces(voice: str | None, text: str) -> list[str]:
        resolved = resolve(voice)
        return [repair(each, resolved.params.language) for each in sentences(text, resolved)]

    counter, characters = BoundedCounter[tuple[str | None, str]](_COUNTED_CHARACTERS), 0
    for entry, caller in with_callers(entries, anonymous_seconds):
        characters += len(entry.text)
        split = pieces if len(entry.text) <= 2 * _LONGEST_SENTENCE else pieces.__wrapped__
        for text in split(entry.voice, entry.text):
            if len(text) <= _LONGEST_SENTENCE:
                counter.add((entry.voice, text), len(text) + _ENTRY_CHARACTERS, caller)

    by_voice: defaultdict[str | None, dict[str, Count]] = defaultdict(dict)
    room = _MINED_CHARACTERS
    for (voice, text), count in counter:
        if (room := room - len(text)) < 0:
            break
        by_voice[voice][text] = count
    del counter
    candidates = [
        each for voice, counts in by_voice.items() for each in _candidates(counts, voice, resolve(voice))
    ]

    budget, cost, rows = max(budget_share * characters, _SMALLEST_BUDGET), 0, []
    for row, _ in sorted(candidates, key=lambda each: -each[1]):
        price = warming_cost(Planner(resolve(row.voice), KEYS), row.template, lambda _: True)
        if cost + price <= budget:
            cost += price
            rows.append(row)
    return Suggestion(rows, cost)


def _candidates(
    counts: dict[str, Count], voice: str | None, resolved: ResolvedVoice
) -> Iterator[tuple[TemplateRow, float]]:
    """Each row with its worth: the characters of the log that it speaks, for each one warmed."""
    language, cached = resolved.params.language, lru_cache(_CACHED_TEXTS)
    tokenizer = Tokenizer(cached(partial(repair, language=language)), cached(resolved.spoken))
    heard = [
        Sentence(text, tokenizer.tokenize(text), count, personal_reason(text) or _labelled(text))
        for text, count in counts.items()
        if judge(text, language).plausible
    ]
    names = NameFinder(each.words for each in heard)
    found: list[tuple[str, dict[str, list[str]], float]] = []
    doubtful, covered = set[Sentence](), set[Sentence]()
    for family in families(heard, names):
        slots = [_SlotValues(family, index, names) for index in range(len(family[0][1]))]
        doubtful.update(each for slot in slots for each in slot.doubtful)
        if worth := _worth(family, slots):
            found.append((*_written(family, slots), worth))
            covered.update(each for each, _ in family)
    for each in heard:
        if each.count.is_shared and not (each.personal or each.names or each in doubtful):
            # A sentence that a template covers sounds better whole, but saves little more, so it ranks low.
            found.append((escaped(each.text), {}, each.count.times / (10 if each in covered else 1)))
    for text, values, worth in found:
        name = f"{'template' if values else 'prompt'}-{digest(voice, text)}"
        with suppress(ValueError):  # such as a slot inside markup
            yield TemplateRow(Template.parse(name, text, values), voice), worth


def _labelled(text: str) -> str | None:
    """Catches short codes and house numbers, which the personal test lets by and many callers may share."""
    return "code" if _LABELLED_NUMBER.search(text) else None


class _SlotValues:
    """What one slot of a family held, and which of it may be listed."""

    def __init__(self, family: Family, index: int, names: NameFinder) -> None:
        counts: defaultdict[str, Count] = defaultdict(lambda: Count(0))
        self.of: dict[Sentence, str] = {}
        words: dict[str, Sequence[SourceWord]] = {}
        named, personal = set[str](), set[str]()
        for sentence, slots in family:
            slot = slots[index]
            value = self.of[sentence] = sentence.text[slice(*sentence.stretch(slot))]
            words[value] = sentence.words[slot.first : slot.end]
            counts[value].add(sentence.count.times, sentence.count.callers)
            if any(slot.first <= at < slot.end for at in sentence.names):
                named.add(value)
            if sentence.personal and any(word.has_digit or "@" in word.text for word in words[value]):
                personal.add(value)
        ordinary = {value for value, each in words.items() if all(map(names.is_ordinary, each))}
        holds_people = 3 * len(named) >= len(words)
        rare = sum(count.times < _TIMES_PER_CHOICE for count in counts.values())
        may_be_people = named or any(is_inflected(each[-1]) for each in words.values())
        is_menu = 10 * rare <= len(counts) and not may_be_people
        safe = set(words if is_menu else () if holds_people else ordinary) - named - personal
        self.doubtful = [sentence for sentence, value in self.of.items() if value not in safe]
        self.listed = [
            value
            for value, count in sorted(counts.items(), key=lambda each: -each[1].times)
            if value in safe and count.is_shared and not set(value) & set("|;\n<>[]")
        ][:_MOST_LISTED]
        kinds = Counter(_kind(each, names) for each in islice(words.values(), 100))
        self.kind = "name" if holds_people else kinds.most_common(1)[0][0]


def _kind(words: Sequence[SourceWord], names: NameFinder) -> str:
    if any(folded(word) in CALENDAR for word in words):
        return "time"
    if any(word.has_digit for word in words):
        return "number"
    return "place" if any(map(names.is_place, words)) else "value"


def _worth(family: Family, slots: Sequence[_SlotValues]) -> float:
    """0 unless the template would have saved more than caching its sentences whole, and is widely heard."""
    if len(family) == 1 and not family[0][0].personal:
        # A word that never varies only looked like a name. As a slot, it would be paid for on every call.
        return 0
    everyone, listed = Count(0), [set(slot.listed) for slot in slots]
    gain = spoken = 0
    for sentence, _ in family:
        times = sentence.count.times
        everyone.add(times, sentence.count.callers)
        values = [slot.of[sentence] for slot in slots]
        unlisted = sum(
            len(value) + 1 for value, known in zip(values, listed, strict=True) if value not in known
        )
        is_kept = not (sentence.personal or sentence.names)
        gain += len(sentence.text) * (1 if is_kept else times) - unlisted * times
        spoken += (len(sentence.text) - unlisted) * times
    cost = len(family[0][0].text) + sum(len(value) for each in listed for value in each)
    is_clean = not personal_reason(_written(family, slots)[0])
    return spoken / cost if everyone.is_shared and is_clean and gain >= _LEAST_RETURN * cost else 0


def _written(family: Family, slots: Sequence[_SlotValues]) -> tuple[str, dict[str, list[str]]]:
    seed, places = family[0]
    first, *rest = map(escaped, seed.around(places))
    text, values, used = first, {}, Counter[str]()
    for slot, fixed in zip(slots, rest, strict=True):
        used[slot.kind] += 1
        name = slot.kind + (str(used[slot.kind]) if used[slot.kind] > 1 else "")
        text += f"{{{name}}}{fixed}"
        values[name] = slot.listed
    return text, values
