"""What a purge named, in a form that every process can apply and that holds none of its words.

The words appear only as keyed hashes. A process hashes the text of what it holds, and compares. That is slow
for a long text, so the work is written as `Steps`, which can be spread over turns of the event loop.
"""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import chain
from typing import Any

from sayonce_edge.keys.cache_keys import Keys
from sayonce_edge.model.records import Pool, Record
from sayonce_edge.stepwise import Steps, finished
from sayonce_edge.text.characters import HAN
from sayonce_edge.text.markdown import Unmarker, unmarked
from sayonce_edge.text.repair import repair
from sayonce_edge.text.split import Splitter, split
from sayonce_edge.text.spoken import spoken_form
from sayonce_edge.text.tagged import without_tags

HASH_LENGTH = 16
"""In hex digits. A key is cut to the same length."""
_FINAL_STOPS = " .!?…。！？｡．।॥۔؟"
_SLICE = 500
"""How many characters, or places in a text, make one step."""
_COST_OF_A_CHARACTER = 4
_COST_OF_A_HASH = 2
# Repair and the spoken form give the same for the two sides of such a place as they do for the whole.
_WORD_START = re.compile(rf"(?<=\s)(?<!\|\s)(?=\w)|(?<=[{HAN}][，。])(?=[{HAN}])")
_LETTERS_OF_A_WORD = re.compile(r"[\w\u0900-\u0963\u200d]+")
_PIECE_WORDS = 3
"""A sentence has too many runs of words to name each, so a piece is known by this many of its first."""


def spellings(text: str) -> tuple[str, str]:
    """Its letters and its sound, in lower case. Marathi's lenient rules merge the most."""
    return finished(_spellings(text))


def sentence_forms(sentence: str) -> set[str]:
    """Two sentences are the same, but for case, spelling and the final stop, if they share one of these."""
    return finished(_sentence_forms(sentence))


def forms_within(meta: Mapping[str, Any]) -> set[str]:
    """The forms of an object's whole text, and of each of its sentences."""
    return finished(_forms_within(finished(_readings(meta)), meta.get("language")))


def piece_forms(sentence: str) -> set[str]:
    """How any phrase or gap that was cut from the sentence may begin."""
    words = _sounds_of_words(sentence)
    runs = (words[at : at + size] for at in range(len(words)) for size in range(1, _PIECE_WORDS + 1))
    return set(map(_piece_form, runs))


def _sounds_of_words(text: str) -> list[str]:
    words = _LETTERS_OF_A_WORD.findall(repair(text, "mr").casefold())
    return [spoken_form(word, "mr", lenient=True) for word in words]


def _piece_form(words: Sequence[str]) -> str:
    return "\n".join(["piece", *words[:_PIECE_WORDS]])


def _in_slices(text: str, work: Callable[[str], str]) -> Steps[str]:
    """For work that needs whole words."""
    start, done = 0, []
    while start < len(text):
        end = found.start() if (found := _WORD_START.search(text, start + _SLICE)) else len(text)
        yield (end - start) * _COST_OF_A_CHARACTER
        done.append(work(text[start:end]))
        start = end
    return "".join(done)


def _letters(text: str) -> Steps[str]:
    def folded(piece: str) -> str:
        return " ".join(repair(piece, "mr").casefold().split()) + " " * piece[-1].isspace()

    return (yield from _in_slices(text, folded)).strip(" ")


def _sound(letters: str, language: str) -> Steps[str]:
    return _in_slices(letters, lambda piece: spoken_form(piece, language, lenient=True))


def _spellings(text: str) -> Steps[tuple[str, str]]:
    letters = yield from _letters(text)
    return letters, (yield from _sound(letters, "mr"))


def _sentence_forms(sentence: str) -> Steps[set[str]]:
    letters, forms = (yield from _letters(sentence)).rstrip(_FINAL_STOPS), set[str]()
    for language in ("mr",) if letters.isascii() else ("mr", "hi"):
        forms.add((yield from _sound(letters, language)))
    return forms - {""}


def _feed_in_slices(text: str, feed: Callable[[str], Iterable[str]]) -> Steps[list[str]]:
    given = list[str]()
    for start in range(0, len(text), _SLICE):
        piece = text[start : start + _SLICE]
        yield len(piece) * _COST_OF_A_CHARACTER
        given += feed(piece)
    return given


def _own_texts(meta: Mapping[str, Any]) -> list[str]:
    """A clip whose words were respelt has the caller's spelling too."""
    return [meta.get("text", ""), *filter(None, [meta.get("as_sent")])]


def _readings(meta: Mapping[str, Any]) -> Steps[list[str]]:
    """An object's text and any listed values of a template, with its markdown and tags and without."""
    readings = list[str]()
    for text in (*_own_texts(meta), *chain.from_iterable(meta.get("values", {}).values())):
        if len(text) <= _SLICE:
            yield len(text)
            readings += [text, unmarked(text)]
        else:
            unmarker = Unmarker()
            readings += [text, "".join((yield from _feed_in_slices(text, unmarker.feed))) + unmarker.finish()]
        if "<" in text:
            yield len(text) * _COST_OF_A_CHARACTER
            readings.append(without_tags(readings[-1]))
    return list(dict.fromkeys(readings))


def _forms_within(texts: Sequence[str], language: str | None) -> Steps[set[str]]:
    sentences, forms = set(texts), set[str]()
    for text in texts:
        if len(text) <= _SLICE:
            yield len(text) * _COST_OF_A_CHARACTER
            sentences.update(split(text, language))
        else:
            splitter = Splitter(language)
            sentences.update((yield from _feed_in_slices(text, splitter.feed)), splitter.flush())
    for sentence in sentences:
        forms |= yield from _sentence_forms(sentence)
    return forms


def hashes(keys: Keys, forms: Iterable[str]) -> Iterator[str]:
    # No subject can hold a line break, so this is never a subject's tag, and those are stored.
    secret = keys.subject("\nremovals")
    return (hashlib.sha256(f"{secret}{form}".encode()).hexdigest()[:HASH_LENGTH] for form in forms)


@dataclass
class Candidate:
    """A stored object or a clip in memory. Its text is read at most once, however many purges ask."""

    keys: Keys
    pool: Pool | None
    """`None` for a clip that only memory holds."""
    key: str
    meta: Mapping[str, Any]
    personal_test: Callable[[str], object] | None = None
    """An edge has none. It reads only published audio, which `purge --personal` leaves alone."""
    heard_by: Collection[str] = ()
    """For a clip that only memory holds: the tags of its subjects, cut to `HASH_LENGTH`."""
    _texts: list[str] | None = field(default=None, init=False)
    _sentences: set[str] | None = field(default=None, init=False)
    _spellings: tuple[str, str] | None = field(default=None, init=False)

    def _readings(self) -> Steps[list[str]]:
        if self._texts is None:
            self._texts = yield from _readings(self.meta)
        return self._texts

    def sentences(self) -> Steps[set[str]]:
        if self._sentences is None:
            forms = yield from _forms_within((yield from self._readings()), self.meta.get("language"))
            yield len(forms) * _COST_OF_A_HASH
            self._sentences = set(hashes(self.keys, forms))
        return self._sentences

    def as_fragment(self) -> Steps[set[str]]:
        if self.pool is Pool.PUBLISHED or "clips" in self.meta:
            return set()
        forms = set[str]()
        for text in _own_texts(self.meta):
            forms |= yield from _sentence_forms(text)
            if self.meta.get("piece"):
                forms.add(_piece_form(_sounds_of_words(text[:_SLICE])))
        return set(hashes(self.keys, forms))

    def is_personal(self) -> Steps[bool]:
        if self.personal_test is None or self.pool not in (None, Pool.LEARNED) or self.meta.get("subject"):
            return False
        for text in (yield from self._readings()):
            yield 5 * len(text) * _COST_OF_A_CHARACTER
            if self.personal_test(repair(text, self.meta.get("language"))):
                return True
        return False

    def contains(self, words: Iterable[Sequence[tuple[int, str]]]) -> Steps[bool]:
        """By letters too, since a suffix changes a word's last sound: राम is in रामाला.

        Every stretch of the text is hashed, once for all the words of that length.
        """
        if self._spellings is None:
            spelt = []
            for text in (yield from self._readings()):
                spelt.append((yield from _spellings(text)))
            self._spellings = "\n".join(each[0] for each in spelt), "\n".join(each[1] for each in spelt)
        sought: dict[tuple[str, int], set[str]] = {}
        for its in words:
            for index, (length, digest) in enumerate(its):
                sought.setdefault((self._spellings[index % 2], length), set()).add(digest)
        for (text, length), wanted in sought.items():
            places, count = range(len(text) - length + 1), max(_SLICE // (1 + length // 200), 1)
            for start in places[::count]:
                some = places[start : start + count]
                yield len(some) * _COST_OF_A_HASH * (1 + length // 200)
                if not wanted.isdisjoint(hashes(self.keys, {text[at : at + length] for at in some})):
                    return True
        return False


@dataclass(frozen=True, slots=True)
class Removal:
    """It removes whatever any one of its fields describes."""

    pools: tuple[Pool, ...] = tuple(Pool)
    """Where it acts in the store. It always acts on memory."""
    everything: bool = False
    published: bool = False
    personal: bool = False
    profile: str | None = None
    voice: str | None = None
    subject: str | None = None
    """As `Keys.subject` tags it."""
    words: tuple[tuple[int, str], ...] = ()
    """The length and the hash of each of their two `spellings`, then the same without their markdown."""
    sentences: frozenset[str] = frozenset()
    """Hashes of `sentence_forms`. Whatever has one of these sentences in it goes."""
    fragments: frozenset[str] = frozenset()
    """The same, for clauses and values, and of `piece_forms`. Only an unpublished clip goes by these."""
    keys: frozenset[str] = frozenset()
    spared: frozenset[str] = frozenset()
    """Keys that stay, whatever they say."""

    def matches(self, candidate: Candidate) -> bool:
        """It can take long for a long text."""
        return finished(is_named([self], candidate))

    def matches_labels(self, candidate: Candidate) -> bool:
        """By all that can be told without reading its text."""
        key, meta = candidate.key[:HASH_LENGTH], candidate.meta
        return bool(
            self.everything
            or key in self.keys
            or (self.published and candidate.pool is Pool.PUBLISHED)
            or (self.profile and meta.get("profile") == self.profile)
            or (self.voice and meta.get("voice") == self.voice)
            or (self.subject and meta.get("subject") == self.subject)
            or (self.subject and self.subject[:HASH_LENGTH] in candidate.heard_by)
        )

    @property
    def size(self) -> int:
        return 1 + len(self.sentences) + len(self.fragments) + len(self.keys) + len(self.spared)

    def to_json(self) -> dict[str, Any]:
        given = {each.name: getattr(self, each.name) for each in fields(self)}
        named = {name: sorted(each) if isinstance(each, frozenset) else each for name, each in given.items()}
        lists = {"pools": list(self.pools), "words": [list(each) for each in self.words]}
        return {name: value for name, value in (named | lists).items() if value or name == "pools"}

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Removal":
        """A field that this release does not know is an error, since it might name more."""
        given = dict(values)
        for name in given.keys() & {"sentences", "fragments", "keys", "spared"}:
            given[name] = frozenset(given[name])
        given["pools"] = tuple(map(Pool, values["pools"]))
        given["words"] = tuple((int(length), str(wanted)) for length, wanted in values.get("words", ()))
        return cls(**given)


def is_named(removals: Iterable[Removal], candidate: Candidate) -> Steps[bool]:
    """Whether any of them removes it. They share the work of reading its text."""
    key = candidate.key[:HASH_LENGTH]
    removals = [each for each in removals if key not in each.spared]
    yield len(removals)
    if any(each.matches_labels(candidate) for each in removals):
        return True
    if any(each.personal for each in removals) and (yield from candidate.is_personal()):
        return True
    if sentences := [each.sentences for each in removals if each.sentences]:
        its = yield from candidate.sentences()
        if any(its & each for each in sentences):
            return True
    if fragments := [each.fragments for each in removals if each.fragments]:
        its = yield from candidate.as_fragment()
        if any(its & each for each in fragments):
            return True
    words = [each.words for each in removals if each.words]
    return bool(words) and (yield from candidate.contains(words))


@dataclass(frozen=True, slots=True)
class Notice:
    """A recent purge, as the state tells of it."""

    removal: Removal
    generations: tuple[int, ...]
    """Those that it moved the tenant to: one at its start, and one at its end."""
    at: float
    """The time of its latest move."""

    def came_after(self, pool: Pool, record: Record) -> bool:
        """Whether the record was made before this purge. One of release 0.1.0 has only its time to go by."""
        generation = record.meta.get("generation")
        is_older = record.written < self.at if generation is None else generation < self.generations[-1]
        return is_older and pool in self.removal.pools

    def to_json(self) -> dict[str, Any]:
        return {"removal": self.removal.to_json(), "generations": list(self.generations), "at": self.at}


def notices_from_json(rows: Any) -> tuple[Notice, ...]:
    """None at all if any cannot be read. Processes then drop all their memory at a move of the generation."""
    try:
        return tuple(
            Notice(
                Removal.from_json(row["removal"]),
                (int(row["generations"][0]), *map(int, row["generations"][1:])),
                float(row["at"]),
            )
            for row in rows
        )
    except (AttributeError, LookupError, TypeError, ValueError):
        return ()


def removals_between(notices: Sequence[Notice], then: int, now: int) -> list[Removal] | None:
    """Those that took the generation from `then` to `now`, or `None` unless every move is accounted for."""
    moves = {each for notice in notices for each in notice.generations if then < each <= now}
    if len(moves) != now - then:
        return None
    return [notice.removal for notice in notices if moves.intersection(notice.generations)]


def is_purged(notices: Sequence[Notice], record: Record, candidate: Candidate) -> bool:
    """Whether a purge would have deleted this stored record, had its write not landed too late to be seen."""
    pool = candidate.pool
    removals = [each.removal for each in notices if pool and each.came_after(pool, record)]
    return finished(is_named(removals, candidate))
