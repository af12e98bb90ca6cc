"""The words a tenant has lately had stored, so that its names and loanwords pass the gate."""

import base64
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from sayonce_edge.hashing.bloom import BloomFilter

PERIOD = 15 * 60.0
CAPACITY = 1000
"""The most words one generation takes. A fuller filter would start to vouch for noise."""
_ERROR_RATE = 0.002


@dataclass(frozen=True, slots=True)
class _Generation:
    number: int
    """The count of whole periods since the epoch, so that every process rotates at the same moment."""
    words: int
    packed: bytes = field(repr=False)
    members: BloomFilter = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "members", BloomFilter.from_bytes(self.packed))


@dataclass(frozen=True, slots=True)
class RecentWords:
    """Word fingerprints, each held for one to two periods after it was last added."""

    period: float = PERIOD
    generations: tuple[_Generation, ...] = ()
    """At most two, oldest first."""

    def __post_init__(self) -> None:
        if not self.period > 0:
            raise ValueError("the period must be above zero")

    def holds(self, fingerprint: bytes, now: float) -> bool:
        return any(fingerprint in generation.members for generation in self._live(now))

    def added(self, fingerprints: Iterable[bytes], now: float) -> Self:
        """A copy that also holds `fingerprints`, as far as there is room.

        With nothing new it returns itself, so a caller can tell that there is nothing to publish.
        """
        live = self._live(now)
        number = int(now // self.period)
        # A writer whose clock is behind adds to the newest generation rather than reopening an old one.
        if live and live[-1].number >= number:
            current = live.pop()
            number, held, members = current.number, current.words, BloomFilter.from_bytes(current.packed)
        else:
            held, members = 0, BloomFilter.sized(CAPACITY, _ERROR_RATE)

        words = held
        for fingerprint in fingerprints:
            if words < CAPACITY and fingerprint not in members:
                members.add(fingerprint)
                words += 1
        if words == held:
            return self
        return type(self)(self.period, (*live, _Generation(number, words, members.to_bytes())))

    def _live(self, now: float) -> list[_Generation]:
        return [generation for generation in self.generations if generation.number >= now // self.period - 1]

    def to_json(self) -> dict[str, Any]:
        """Plain data for `json.dumps`."""
        return {
            "period": self.period,
            "generations": [
                {"number": each.number, "words": each.words, "filter": base64.b64encode(each.packed).decode()}
                for each in self.generations
            ],
        }

    @classmethod
    def from_json(cls, data: Any) -> Self:
        """Raises `ValueError` unless `data` has the shape that `to_json` gives."""
        try:
            generations = tuple(
                _Generation(int(each["number"]), int(each["words"]), base64.b64decode(each["filter"]))
                for each in data["generations"]
            )
            return cls(float(data["period"]), generations)
        except (KeyError, TypeError, OverflowError) as error:
            raise ValueError("not a recent-words filter") from error
