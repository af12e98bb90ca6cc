"""How `warm` and `audit` say what they pay for."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sayonce.publishing.client import WarmReport


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def cost(report: "WarmReport") -> str:
    return f"{count(report.characters, 'character')} in {count(len(report.takes), 'clip')}"


def retake_limit() -> str:
    from sayonce.auditing.takes import TAKES_A_RUN

    return f"A clip that does not pass is spoken up to {TAKES_A_RUN} times."
