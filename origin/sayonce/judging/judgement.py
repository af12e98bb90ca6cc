"""What is concluded about one take."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["ok", "doubtful", "bad"]


@dataclass(frozen=True, slots=True)
class Judgement:
    verdict: Verdict
    method: str
    """What decided: `wav2vec2`, `whisper`, `aligner`, `signal`, or `none` if the take was not checked."""
    heard: str | None
    """`None` if no recogniser listened."""
    mos: float | None
    badness: float
    """For ranking: under 1 is ok, from 1 is doubtful, and from 2 is bad."""
    reason: str
    """A plain sentence. It may quote the text."""
