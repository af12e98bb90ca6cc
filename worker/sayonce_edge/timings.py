"""When each character is spoken."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any


@dataclass(frozen=True, slots=True)
class Timings:
    """One start and one end, in milliseconds, for each code point of `text`."""

    text: str
    starts: tuple[int, ...]
    ends: tuple[int, ...]

    def __post_init__(self) -> None:
        if not len(self.text) == len(self.starts) == len(self.ends):
            raise ValueError("timings need one start and one end for each character")

    def __getitem__(self, span: slice) -> "Timings":
        return Timings(self.text[span], self.starts[span], self.ends[span])

    @classmethod
    def chained(cls, parts: Iterable["Timings"]) -> "Timings":
        """Consecutive parts that already share one clock."""
        parts = list(parts)
        return cls(
            "".join(part.text for part in parts),
            tuple(chain.from_iterable(part.starts for part in parts)),
            tuple(chain.from_iterable(part.ends for part in parts)),
        )

    def to_json(self) -> list[Any]:
        return [self.text, self.starts, self.ends]

    @classmethod
    def from_json(cls, values: Sequence[Any]) -> "Timings":
        text, starts, ends = values
        return cls(text, tuple(starts), tuple(ends))

    def moved(self, by: int, earliest: int, latest: int) -> "Timings":
        """Shifted by `by`, then held between `earliest` and `latest`."""

        def move(times: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(min(max(time + by, earliest), latest) for time in times)

        return Timings(self.text, move(self.starts), move(self.ends))


Piece = bytes | Timings
"""A stretch of a reply: its next audio, or the times of its next characters."""
