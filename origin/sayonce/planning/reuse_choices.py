"""The reuse settings that are worth comparing, from the fewest joins to the most."""

from dataclasses import replace
from typing import NamedTuple

from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.model.rules import Reuse, Rules


class Choice(NamedTuple):
    reuse: Reuse
    splice_numbers: bool = False

    @property
    def name(self) -> str:
        return f"{self.reuse}+numbers" if self.splice_numbers else str(self.reuse)

    def over(self, rules: Rules) -> Rules:
        return replace(rules, reuse=self.reuse, splice_numbers=self.splice_numbers)

    def of(self, resolved: ResolvedVoice) -> ResolvedVoice:
        return replace(resolved, rules=self.over(resolved.rules))


CHOICES = (
    Choice(Reuse.WHOLE),
    Choice(Reuse.SENTENCE),
    Choice(Reuse.CLAUSE),
    Choice(Reuse.SENTENCE, splice_numbers=True),
    Choice(Reuse.CLAUSE, splice_numbers=True),
)
