"""What is usual for one voice: its speaking rate, and how its takes end. No text is kept."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median

from sayonce.alignment.words import word_count
from sayonce_edge.text.durations import spoken_ms

_REMEMBERED = 40
# After this many different texts in a row were too short, it is the voice that is fast. A voice that has
# been heard at another rate needs far more, or an outage that cut every take short would become its norm.
_DOUBTS_WHEN_NEW = 10
_DOUBTS_WHEN_KNOWN = 200
_SLACK_MS = 100

Sizes = Mapping[str, int]
"""A text's size by each measure that might predict how long a voice takes over it."""


def sizes_of(plain: str, language: str | None) -> dict[str, int]:
    return {
        "characters": max(len(" ".join(plain.split())), 1),
        "words": max(word_count(plain), 1),
        "table": max(spoken_ms(plain, language), 1),
    }


@dataclass(frozen=True, slots=True)
class Sample:
    sizes: Sizes
    speaking_time: int
    ends_abruptly: bool


@dataclass(frozen=True, slots=True)
class Shortfall:
    """Logarithms of ratios, so 0.1 is about 10%."""

    amount: float
    """How much shorter than usual a take is."""
    spread: float
    """The standard deviation of that among the voice's takes."""


class History:
    def __init__(self) -> None:
        self._whole: deque[Sample] = deque(maxlen=_REMEMBERED)
        self._short: deque[Sample] = deque(maxlen=_DOUBTS_WHEN_KNOWN)

    def __len__(self) -> int:
        return len(self._whole)

    def add_whole(self, sample: Sample) -> None:
        self._short.clear()
        if all(each.sizes != sample.sizes for each in self._whole):
            self._whole.append(sample)

    def add_short(self, sample: Sample) -> None:
        """For a take with nothing against it but its length or its ending."""
        if all(each.sizes != sample.sizes for each in self._short):
            self._short.append(sample)
        if len(self._short) >= (_DOUBTS_WHEN_KNOWN if self._whole else _DOUBTS_WHEN_NEW):
            self._whole.extend(self._short)
            self._short.clear()

    def shortfalls(self, sample: Sample) -> list[Shortfall]:
        """By the measure that predicts this voice best, and by any that it is too soon to rule out."""
        found = []
        for name, size in sample.sizes.items():
            rates = [
                math.log(one.speaking_time / one.sizes[name]) for one in self._whole if name in one.sizes
            ]
            if rates and 2 * len(rates) >= len(self):
                usual = median(rates)
                deviations = sorted(abs(rate - usual) for rate in rates)
                # Two thirds of a normal distribution lie within one standard deviation.
                spread = deviations[len(rates) * 2 // 3]
                found.append(Shortfall(usual - math.log(sample.speaking_time / size), spread))
        best = min((each.spread for each in found), default=0)
        return [each for each in found if each.spread <= best * (1 + 3 / len(self)) + 0.02 / len(self)]

    def is_short(self, sample: Sample) -> bool:
        """Whether it is too short for this voice. There must be some history."""
        count = len(self)
        slack = 0.03 + 0.15 / count + math.log1p(_SLACK_MS / sample.speaking_time)
        return all(
            each.amount > max((2.3 + 3 / count) * each.spread, slack) for each in self.shortfalls(sample)
        )

    @property
    def fades_out(self) -> bool:
        """Whether the voice is known not to stop at full level."""
        return len(self) >= 3 and sum(each.ends_abruptly for each in self._whole) <= len(self) // 10
