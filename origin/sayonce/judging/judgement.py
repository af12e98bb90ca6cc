"""What is concluded about one take."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

Verdict = Literal["ok", "doubtful", "bad"]
DOUBTFUL, BAD = 1.0, 2.0
"""The badness at which each verdict begins."""


@dataclass(frozen=True, slots=True)
class Judgement:
    verdict: Verdict
    method: str
    """What decided: `wav2vec2`, `wav2vec2+whisper`, `whisper`, `aligner`, `signal`, or `none`."""
    heard: str | None
    """`None` if no recogniser listened."""
    mos: float | None
    badness: float
    """For ranking: under 1 is ok, from 1 is doubtful, and from 2 is bad."""
    reason: str
    """A plain sentence. It may quote the text."""


class Fault(StrEnum):
    """Each value is how a reason begins."""

    MISSING = "Words are missing"
    CUT = "The ending is missing"
    EXTRA = "Words are repeated or added"
    CHANGED = "It says something else"


@dataclass(frozen=True, slots=True)
class Finding:
    """What one method holds against a take."""

    fault: Fault
    weight: float
    """On the scale of `Judgement.badness`."""
    detail: str

    @property
    def reason(self) -> str:
        return f"{self.fault}: {self.detail}."


def verdict_of(badness: float) -> Verdict:
    return "bad" if badness >= BAD else "doubtful" if badness >= DOUBTFUL else "ok"
