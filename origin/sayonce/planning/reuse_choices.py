"""The reuse settings that are worth comparing. Programs read them in this order, so new ones go last."""

from dataclasses import replace
from typing import NamedTuple

from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.model.rules import Reuse, Rules


class Choice(NamedTuple):
    reuse: Reuse
    splice_numbers: bool = False
    compose_numbers: bool = False

    @property
    def name(self) -> str:
        return self.reuse + "+numbers" * self.splice_numbers + "+composed" * self.compose_numbers

    def over(self, rules: Rules) -> Rules:
        return replace(rules, **self._asdict())

    def of(self, resolved: ResolvedVoice) -> ResolvedVoice:
        return replace(resolved, rules=self.over(resolved.rules))


CHOICES = (
    Choice(Reuse.WHOLE),
    Choice(Reuse.SENTENCE),
    Choice(Reuse.CLAUSE),
    Choice(Reuse.SENTENCE, splice_numbers=True),
    Choice(Reuse.CLAUSE, splice_numbers=True),
    Choice(Reuse.SENTENCE, compose_numbers=True),
    Choice(Reuse.PHRASE),
    Choice(Reuse.PHRASE, compose_numbers=True),
)
