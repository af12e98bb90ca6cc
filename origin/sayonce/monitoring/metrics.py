"""Every Prometheus metric, declared once. No label takes a value that a caller can choose freely."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Metric,
    ProcessCollector,
    generate_latest,
)

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, 30)
# A tenant learns this much from its own errors anyway.
_SHOWN_TO_TENANTS = frozenset({"sayonce_breaker_open", "sayonce_store_up"})


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self.requests = self._counter("requests", "Speech served, by result.", "tenant", "result", "language")
        self.hits = self._counter("hits", "Replies that needed no synthesis.", "tenant", "tier", "language")
        self.saved = self._counter(
            "characters_saved", "Characters that no engine was sent.", "tenant", "language"
        )
        self.paid = self._counter("characters_paid", "Characters that an engine spoke.", "tenant", "engine")
        self.gate = self._counter(
            "gate_verdicts", "Clips passed or observed, and texts refused.", "tenant", "verdict"
        )
        self.fallbacks = self._counter(
            "fallbacks", "Replies in another voice, or apologies.", "tenant", "kind"
        )
        self.failures = self._counter(
            "failures", "Speech that the origin refused or broke off.", "tenant", "cause"
        )
        self.responses = self._counter("http_responses", "Responses of this process, by status.", "code")
        self.first_audio = self._seconds(
            "first_audio", "Time until the first audio was ready.", "tenant", "result"
        )
        self.queue_wait = self._seconds(
            "queue_wait", "Time that a call waited for its engine.", "tenant", "engine"
        )
        self.breaker_open = self._gauge("breaker_open", "1 while an engine is being rested.", "engine")
        self.running = self._gauge("engine_running", "Calls that have a slot at an engine.", "engine")
        self.limit = self._gauge("engine_limit", "The most calls at once, as set or as learned.", "engine")
        self.waiting = self._gauge("engine_waiting", "Calls in an engine's queue.", "engine")
        self.memory = self._gauge("memory_bytes", "Audio held in memory.", "tier")
        self.store_up = self._gauge("store_up", "1 while the store answers.")
        self.cluster_up = self._gauge("cluster_up", "0 while a configured Valkey does not answer.")
        self.origins = self._gauge("cluster_origins", "Origins that were serving when Valkey last answered.")
        self.config_ok = self._gauge("config_ok", "0 while the config file has an edit that was not applied.")
        self.config_ok.set(1)

    def exposition(self, tenant: str | None = None) -> bytes:
        """With a tenant, only what is that tenant's to know."""
        families = self._registry.collect()
        kept = [family for family in (_filtered(family, tenant) for family in families) if family.samples]
        return generate_latest(_Collected(kept))

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(name, meaning, labels, namespace="sayonce", registry=self._registry)

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(name, meaning, labels, namespace="sayonce", registry=self._registry)

    def _seconds(self, name: str, meaning: str, *labels: str) -> Histogram:
        return Histogram(
            name,
            meaning,
            labels,
            namespace="sayonce",
            unit="seconds",
            buckets=_SECONDS,
            registry=self._registry,
        )


@dataclass(frozen=True, slots=True)
class _Collected:
    families: Iterable[Metric]

    def collect(self) -> Iterator[Metric]:
        return iter(self.families)


def _filtered(family: Metric, tenant: str | None) -> Metric:
    shows_all = tenant is None or family.name in _SHOWN_TO_TENANTS
    family.samples = [
        sample
        for sample in family.samples
        if not sample.name.endswith("_created") and (shows_all or sample.labels.get("tenant") == tenant)
    ]
    return family
