"""What a purge named, in a form that every process can apply and that holds none of its words.

The words appear only as keyed hashes. A process hashes the text of what it holds, and compares.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from sayonce_edge.keys import Keys
from sayonce_edge.records import Pool, Record
from sayonce_edge.text.markdown import unmarked
from sayonce_edge.text.repair import repair
from sayonce_edge.text.split import split
from sayonce_edge.text.spoken import spoken_form

HASH_LENGTH = 16
"""In hex digits. A key is cut to the same length."""
_FINAL_STOPS = " .!?…。！？｡．।॥۔؟"


def spellings(text: str) -> tuple[str, str]:
    """Its letters and its sound, in lower case. Marathi's lenient rules merge the most."""
    letters = " ".join(repair(text, "mr").casefold().split())
    return letters, spoken_form(letters, "mr", lenient=True)


def sentence_forms(sentence: str) -> set[str]:
    """Two sentences are the same, but for case, spelling and the final stop, if they share one of these."""
    letters = " ".join(repair(sentence, "mr").casefold().split()).rstrip(_FINAL_STOPS)
    languages = ("mr",) if letters.isascii() else ("mr", "hi")
    return {spoken_form(letters, language, lenient=True) for language in languages} - {""}


def texts_of(meta: Mapping[str, Any]) -> list[str]:
    """A template's entry also holds its listed values."""
    return [meta.get("text", ""), *(value for listed in meta.get("values", {}).values() for value in listed)]


def forms_within(meta: Mapping[str, Any]) -> set[str]:
    """The forms of an object's whole text, and of each of its sentences."""
    texts = {each for text in texts_of(meta) for each in (text, unmarked(text))}
    sentences = {each for text in texts for each in (text, *split(text, meta.get("language")))}
    return {form for sentence in sentences for form in sentence_forms(sentence)}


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
    has_one_caller: bool = False
    """For a clip in memory, which does not know who that caller was."""

    @cached_property
    def sentences(self) -> set[str]:
        return set(hashes(self.keys, forms_within(self.meta)))

    @cached_property
    def as_fragment(self) -> set[str]:
        is_clip = self.pool is not Pool.PUBLISHED and "clips" not in self.meta
        return set(hashes(self.keys, sentence_forms(self.meta.get("text", "")) if is_clip else ()))

    @cached_property
    def spellings(self) -> tuple[str, str]:
        letters, sounds = zip(*map(spellings, texts_of(self.meta)), strict=True)
        return "\n".join(letters), "\n".join(sounds)

    @cached_property
    def is_personal(self) -> bool:
        if self.personal_test is None or self.pool not in (None, Pool.LEARNED) or self.meta.get("subject"):
            return False
        return bool(self.personal_test(repair(self.meta.get("text", ""), self.meta.get("language"))))

    def contains(self, words: Sequence[tuple[int, str]]) -> bool:
        """By letters too, since a suffix changes a word's last sound: राम is in रामाला."""
        return any(
            wanted in hashes(self.keys, (text[at : at + length] for at in range(len(text) - length + 1)))
            for text, (length, wanted) in zip(self.spellings, words, strict=True)
        )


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
    """The length and the hash of each of their two `spellings`."""
    sentences: frozenset[str] = frozenset()
    """Hashes of `sentence_forms`. Whatever has one of these sentences in it goes."""
    fragments: frozenset[str] = frozenset()
    """The same, for clauses and values. Only an unpublished clip that says just that goes."""
    keys: frozenset[str] = frozenset()
    spared: frozenset[str] = frozenset()
    """Keys that stay, whatever they say."""

    def matches(self, candidate: Candidate) -> bool:
        """It can take long for a long text."""
        key, meta = candidate.key[:HASH_LENGTH], candidate.meta
        return key not in self.spared and bool(
            self.everything
            or key in self.keys
            or (self.published and candidate.pool is Pool.PUBLISHED)
            or (self.profile and meta.get("profile") == self.profile)
            or (self.voice and meta.get("voice") == self.voice)
            or (self.subject and (meta.get("subject") == self.subject or candidate.has_one_caller))
            or (self.personal and candidate.is_personal)
            or (self.words and candidate.contains(self.words))
            or (self.sentences and self.sentences & candidate.sentences)
            or (self.fragments and self.fragments & candidate.as_fragment)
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
    return any(pool and each.came_after(pool, record) and each.removal.matches(candidate) for each in notices)
