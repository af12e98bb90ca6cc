"""Adding what was read from a provider to the histories of its voices and dictionaries. No I/O."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from sayonce.config.settings import DAY
from sayonce_edge.keys.provider_state import Histories, Resource, ResourceHistory, Version
from sayonce_edge.state.edge_state import EdgeState

MAX_RESOURCES = 500
"""How many voices and dictionaries are watched, besides those that profiles name."""
MAX_VERSIONS = 16
_IDLE_DAYS = 30
_LONGEST_RACE_SECONDS = 60


class ProviderReading(NamedTuple):
    values: Mapping[str, Any]
    began: float
    """When the provider was asked."""
    engine: str
    is_used: bool
    """A request or a profile has named it since it was last read."""
    is_in_profile: bool
    first: "ProviderReading | None" = None
    """An earlier reading that has not reached the store. It is the baseline if the store has none."""

    def after(self, earlier: "ProviderReading | None") -> "ProviderReading":
        return self._replace(first=earlier.first or earlier) if earlier else self


def with_readings(state: EdgeState, readings: Mapping[Resource, ProviderReading]) -> Histories:
    """The state's histories, brought up to date. Applying the same readings again changes nothing."""
    histories = dict(state.voices.histories)
    published = sorted((name, each.published) for name, each in state.tenants.items() if each.published)
    editions = hashlib.sha256(repr(published).encode()).hexdigest()[:8]
    for resource, reading in readings.items():
        version, today = Version(reading.began, reading.values, editions), int(reading.began // DAY)
        if resource not in histories:
            if len(histories) >= MAX_RESOURCES and not reading.is_in_profile:
                if not (idle := idle_resource(histories, reading.began)):
                    continue
                del histories[idle]
            first = reading.first or reading
            histories[resource] = ResourceHistory(
                (Version(first.began, first.values, editions),), first.engine, today
            )
        history = histories[resource]
        used_day = max(today, history.used_day) if reading.is_used else history.used_day
        histories[resource] = replace(history, versions=_added(history.versions, version), used_day=used_day)
    return histories


def idle_resource(histories: Histories, now: float) -> Resource | None:
    """One to forget, if any. An edited one is never chosen: its keys would find its old audio again."""
    last_day = now // DAY - _IDLE_DAYS
    return next(
        (name for name, each in histories.items() if len(each.versions) == 1 and each.used_day < last_day),
        None,
    )


def _added(versions: tuple[Version, ...], new: Version) -> tuple[Version, ...]:
    last = versions[-1]
    # Origin A reads, someone edits, origin B reads and writes, and then A writes. A's reading began before
    # the last version's, so it is dropped. A larger gap is a clock that was wrong, and must not hide edits.
    if new.values == last.values or 0 <= last.since - new.since < _LONGEST_RACE_SECONDS:
        return versions
    since = max(new.since, last.since + 0.001)
    changed = [
        name for name in {**last.values, **new.values} if new.values.get(name) != last.values.get(name)
    ]
    kept = [*versions, new._replace(since=since, edited={**last.edited, **dict.fromkeys(changed, since)})]
    if len(kept) > MAX_VERSIONS:
        # Old versions serve only to find what was published under them, so one with no catalogue goes first.
        unpublished = (each for each, after in pairwise(kept[1:]) if each.editions == after.editions)
        kept.remove(next(unpublished, kept[1]))
    return tuple(kept)
