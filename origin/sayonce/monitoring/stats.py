"""What each tenant has asked for and saved since this process started. No text is held."""

import time
from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

from sayonce.cache.clip_spec import ClipSpec
from sayonce.cache.policy import Keep
from sayonce.monitoring import request_context
from sayonce.monitoring.metrics import Metrics
from sayonce_edge.errors import Cause
from sayonce_edge.hashing.fingerprints import semantic
from sayonce_edge.keys.profiles import canonical_json
from sayonce_edge.lru import Lru
from sayonce_edge.model.outcome import Fallback, Outcome, Result
from sayonce_edge.text.language import primary

_TRACKED_TEXTS = 10_000
_MAX_PARAMETERS = 64
_MAX_NAME_LENGTH = 64


@dataclass(slots=True)
class _Tally:
    requests: Counter[str] = field(default_factory=Counter)
    hits: Counter[str] = field(default_factory=Counter)
    characters: Counter[str] = field(default_factory=Counter)
    clips: Counter[str] = field(default_factory=Counter)
    gate: Counter[str] = field(default_factory=Counter)
    near_misses: Counter[str] = field(default_factory=Counter)
    fallbacks: Counter[str] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)


class Stats:
    """Feeds both `sayonce stats` and the metrics."""

    def __init__(self) -> None:
        self.metrics = Metrics()
        self.languages: Container[str | None] = ()
        """Those that may be a label. Callers can name any number of others."""
        self._tallies: defaultdict[str, _Tally] = defaultdict(_Tally)
        self._last_said: Lru[tuple[str, int], Mapping[str, int]] = Lru(_TRACKED_TEXTS)
        # `labels` is slow enough to show in a hit. These hold no series that the registry does not.
        self._requests = cache(self.metrics.requests.labels)
        self._hits = cache(self.metrics.hits.labels)
        self._saved = cache(self.metrics.saved.labels)
        self._first_audio = cache(self.metrics.first_audio.labels)

    def of(self, tenant: str) -> dict[str, Any]:
        tally = self._tallies[tenant]
        return {name: dict(getattr(tally, name)) for name in _Tally.__slots__}

    def served(self, tenant: str, outcome: Outcome | None) -> None:
        """`None` is text that the gate refused."""
        tally = self._tallies[tenant]
        if outcome is None:
            tally.gate["refused"] += 1
            self.metrics.gate.labels(tenant, "refused").inc()
            return
        language = primary(outcome.language)
        label = "none" if language is None else language if language in self.languages else "other"
        tally.requests[outcome.result] += 1
        self._requests(tenant, outcome.result, label).inc()
        if outcome.result is Result.HIT:
            tally.hits[outcome.source] += 1
            self._hits(tenant, outcome.source, label).inc()
        tally.characters["total"] += outcome.total
        tally.characters["cached"] += outcome.cached
        self._saved(tenant, label).inc(outcome.cached)
        if outcome.would_cache is not None:
            tally.characters["observed"] += outcome.total
            tally.characters["would_cache"] += outcome.would_cache

    def served_at_edge(self, tenant: str, outcome: Outcome | None) -> None:
        """For an edge in this process, whose requests can be timed."""
        self.served(tenant, outcome)
        if outcome and (note := request_context.current.get()) and not note.is_socket:
            self.began(tenant, outcome, note.started)

    def began(self, tenant: str, outcome: Outcome, asked: float) -> None:
        """A reply's first audio is ready. `asked` is by `time.perf_counter`."""
        self._first_audio(tenant, outcome.result).observe(time.perf_counter() - asked)
        if note := request_context.current.get():
            note.tenant, note.result, note.characters = tenant, outcome.result, outcome.total

    def failed(self, tenant: str, cause: Cause) -> None:
        self._tallies[tenant].failures[cause] += 1
        self.metrics.failures.labels(tenant, cause).inc()

    def fell_back(self, tenant: str, kind: Fallback) -> None:
        self._tallies[tenant].fallbacks[kind] += 1
        self.metrics.fallbacks.labels(tenant, kind).inc()

    def synthesised(self, tenant: str, engine: str, characters: int) -> None:
        self._tallies[tenant].characters["synthesised"] += characters
        self.metrics.paid.labels(tenant, engine).inc(characters)

    def planned(self, specs: Sequence[ClipSpec], *, is_hit: bool) -> None:
        """Counts classes, and near misses: a text said before, which missed because a parameter differed."""
        tally = self._tallies[specs[0].tenant]
        parameters = _shared(tuple(_digest(specs[0].resolved.parameters).items()))
        culprits = set[str]()
        for spec in specs:
            tally.clips[spec.keep] += 1
            if spec.keep is Keep.IMPLAUSIBLE:
                tally.gate["observed"] += 1
            verdict = "observed" if spec.keep is Keep.IMPLAUSIBLE else "passed"
            self.metrics.gate.labels(spec.tenant, verdict).inc()
            if spec.keep.rank >= Keep.ONCE.rank:
                said = spec.tenant, semantic(spec.part.text)
                before = self._last_said.get(said) or parameters
                culprits.update(name for name, _ in before.items() ^ parameters.items())
                self._last_said.put(said, parameters)
        for name in () if is_hit else culprits:
            if name in tally.near_misses or len(tally.near_misses) < _MAX_PARAMETERS:
                tally.near_misses[name] += 1


@lru_cache(256)
def _shared(digest: tuple[tuple[str, int], ...]) -> Mapping[str, int]:
    """Most texts are said with the same parameters, and can hold one copy of them."""
    return dict(digest)


def _digest(parameters: Mapping[str, Any]) -> dict[str, int]:
    """Callers choose these names and values, so both are cut down before they are held."""
    names = sorted(parameters)[:_MAX_PARAMETERS]
    return {name[:_MAX_NAME_LENGTH]: hash(canonical_json(parameters[name])) for name in names}
