"""Finding templates in a log: the words that a family of different sentences has in common."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import groupby, islice

from sayonce.planning.cuts import Slot, SourceWord
from sayonce.planning.numbers import number_slots
from sayonce.planning.patterns import Pattern, Placeholder, Tokenized, Wildcard, pauses
from sayonce.replay.counting import Count
from sayonce.replay.names import NameFinder, is_common

_FEWEST_VARIANTS = 4
_FEWEST_FIXED_WORDS = 2
_AMPLE_CONTEXT = 7
"""Fixed words. Among this many, a slot may hold plain words too."""
_AMPLE_VARIANTS = 50
"""A family with this many different sentences is taken to hold values, not rewordings."""
_MOSTLY = 0.75
_MOST_SLOTS = 8
_NEIGHBOURS = 24
_ALIKE = 0.6
"""The share of two sentences' words that they must have in common."""
_CONSENSUS = 0.85
"""A word is fixed if this share of a sentence's neighbours have it too."""
_MOST_SEEDS = 4000
_MOST_RETRIES = 50
_MOST_TRIALS = 2_000_000
_ANY_WORD = Placeholder("", "", frozenset())

_Pair = tuple[str, str]


@dataclass(slots=True, eq=False)
class Sentence:
    text: str
    """Repaired."""
    tokenized: Tokenized
    count: Count
    personal: str | None
    names: list[int] = field(default_factory=list)
    tokens: list[str] = field(default_factory=list)
    """Its words for comparing, with every number alike and every name alike."""

    @property
    def words(self) -> Sequence[SourceWord]:
        return self.tokenized.words

    def stretch(self, slot: Slot) -> tuple[int, int]:
        """Where these words lie in the text, without the punctuation around them."""
        first, last = self.words[slot.first], self.words[slot.end - 1]
        start, end = (max(self.text.find(word.text, word.start), word.start) for word in (first, last))
        return start, end + len(last.text)

    def around(self, slots: Sequence[Slot]) -> list[str]:
        """The text before, between and after the slots."""
        edges = [0, *(edge for slot in slots for edge in self.stretch(slot)), len(self.text)]
        return [self.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


Family = list[tuple[Sentence, list[Slot]]]
"""Sentences that differ only in their slots. The first is the one that the template is written from."""


def families(sentences: Sequence[Sentence], names: NameFinder) -> Iterator[Family]:
    """Each sentence joins at most one. The work is capped, and the most promising sentences get it first."""
    index: defaultdict[_Pair, list[Sentence]] = defaultdict(list)
    for sentence in sentences:
        sentence.names = names.among(sentence.words)
        sentence.tokens = _tokens(sentence)
        for pair in _pairs(sentence):
            index[pair].append(sentence)

    def promise(sentence: Sentence) -> int:
        """How many sentences share a typical pair of its words, times its length."""
        shared = sorted(len(index[pair]) for pair in _pairs(sentence))
        return shared[len(shared) // 3] * len(sentence.text) if shared else 0

    search = _FamilySearch(index, names)
    for seed in islice(filter(search.is_open, sorted(sentences, key=promise, reverse=True)), _MOST_SEEDS):
        # If its neighbours differ in too much, its numbers and names may still make slots.
        if family := search.family(seed, _neighbours(seed, index)) or search.family(seed, ()):
            yield family


class _FamilySearch:
    def __init__(self, index: dict[_Pair, list[Sentence]], names: NameFinder) -> None:
        self._index = index
        self._names = names
        self._taken: set[Sentence] = set()
        self._tried: dict[Pattern, list[Sentence]] = {}
        self._retries = Counter[Pattern]()
        self._spent: set[Sentence] = set()
        self._trials = 0

    def is_open(self, sentence: Sentence) -> bool:
        return sentence not in self._taken and sentence not in self._spent and self._trials < _MOST_TRIALS

    def family(self, seed: Sentence, neighbours: Sequence[Sentence]) -> Family | None:
        slots = _slots(seed, neighbours)
        if not slots or not (pattern := _pattern(seed, slots)).match(seed.tokenized):
            return None
        if pattern in self._tried:
            # One large family that makes no template must not use up every seed.
            self._retries[pattern] += 1
            if self._retries[pattern] == _MOST_RETRIES:
                self._spent.update(self._tried[pattern])
            return None
        candidates = _candidates(seed, slots, self._index)
        self._trials += len(candidates)
        others = (each for each in candidates if each is not seed and each not in self._taken)
        family = [(seed, slots), *((each, at) for each in others if (at := pattern.match(each.tokenized)))]
        self._tried[pattern] = [each for each, _ in family]
        is_varied = len(family) >= _FEWEST_VARIANTS or seed.names or seed.personal
        if not (is_varied and _holds_values(family, pattern.fixed_words, self._names)):
            return None
        self._taken.update(each for each, _ in family)
        return _typical_first(family)


def _typical_first(family: Family) -> Family:
    """Members may differ in stops and quotes, and the fixed parts should be warmed as most are written."""
    written = {sentence: tuple(sentence.around(slots)) for sentence, slots in family}
    times = Counter[tuple[str, ...]]()
    for sentence, fixed in written.items():
        times[fixed] += sentence.count.times
    return sorted(family, key=lambda member: -times[written[member[0]]])


def _holds_values(family: Family, fixed_words: int, names: NameFinder) -> bool:
    """Slots are for things such as names, places and numbers, not for rewordings.

    "I hope {value}" would cut up unrelated sentences, and make most of each one personal.
    """

    def is_value(sentence: Sentence, slot: Slot) -> bool:
        words = sentence.words[slot.first : slot.end]
        places = range(slot.first, slot.end)
        if things := [at for at in places if at in sentence.names or names.is_thing(sentence.words, at)]:
            return len(words) - len(things) <= 1 + (fixed_words >= _AMPLE_CONTEXT)
        may_be_rewording = words[0].text.isascii() and len(family) < _AMPLE_VARIANTS
        context = _AMPLE_CONTEXT if may_be_rewording else _FEWEST_FIXED_WORDS + 1
        return len(words) <= 2 and fixed_words >= context and not any(map(is_common, words))

    sample = family[:: max(len(family) // 100, 1)]
    return all(
        sum(is_value(sentence, slots[index]) for sentence, slots in sample) >= _MOSTLY * len(sample)
        for index in range(len(sample[0][1]))
    )


def _tokens(sentence: Sentence) -> list[str]:
    return [
        "#" if word.has_digit else "@name" if at in sentence.names else sentence.tokenized.token(at)
        for at, word in enumerate(sentence.words)
    ]


def _pairs(sentence: Sentence) -> list[_Pair]:
    tokens = sentence.tokens
    return list(dict.fromkeys(zip(["", *tokens], [*tokens, ""], strict=True)))


def _neighbours(seed: Sentence, index: dict[_Pair, list[Sentence]]) -> list[Sentence]:
    """A sample of the sentences that share one of its commoner pairs. Its rarest are likely to be values."""
    ranked = sorted((index[pair] for pair in _pairs(seed)), key=len)
    sharing = ranked[len(ranked) * 2 // 3]
    own = set(seed.tokens)
    sample = sharing[:: max(len(sharing) // (16 * _NEIGHBOURS), 1)]
    close = [each for each in sample if each is not seed and len(own & set(each.tokens)) >= _ALIKE * len(own)]
    return close[:: max(len(close) // _NEIGHBOURS, 1)][:_NEIGHBOURS]


def _slots(seed: Sentence, neighbours: Sequence[Sentence]) -> list[Slot]:
    votes, voters = Counter[int](), 0
    for each in neighbours:
        matcher = SequenceMatcher(None, seed.tokens, each.tokens, autojunk=False)
        if matcher.ratio() >= _ALIKE:
            voters += 1
            votes.update(at + step for at, _, size in matcher.get_matching_blocks() for step in range(size))
    varying = {at for at in range(len(seed.words)) if votes[at] < _CONSENSUS * voters}
    varying.update(seed.names, *(range(*slot[:2]) for slot in number_slots(seed.words, seed.personal)))
    varying.update(at for at, word in enumerate(seed.words) if "@" in word.text[1:])
    runs = [list(run) for varies, run in groupby(range(len(seed.words)), varying.__contains__) if varies]
    fixed = len(seed.words) - len(varying)
    # A template that is mostly joins sounds worse than it saves.
    if fixed < max(_FEWEST_FIXED_WORDS, 1.5 * len(runs)) or len(runs) > _MOST_SLOTS:
        return []
    return [Slot(run[0], run[-1] + 1) for run in runs]


def _pattern(seed: Sentence, slots: Sequence[Slot]) -> Pattern:
    steps: list[str | Wildcard] = [seed.tokenized.token(at) for at in range(len(seed.words))]
    for slot in reversed(slots):
        steps[slot.first : slot.end] = [Wildcard((_ANY_WORD,), pauses(seed.words[slot.end - 1]))]
    return Pattern(tuple(steps))


def _candidates(seed: Sentence, slots: Sequence[Slot], index: dict[_Pair, list[Sentence]]) -> list[Sentence]:
    """Whatever matches has every pair of fixed words, so the rarest pair finds them all."""
    varying = {at for slot in slots for at in range(slot.first, slot.end)}
    padded = ["", *seed.tokens, ""]
    fixed = [at for at in range(len(padded) - 1) if at - 1 not in varying and at not in varying]
    return min((index[padded[at], padded[at + 1]] for at in fixed), key=len, default=[])
