"""What a provider stores that changes the sound with no change in the request, and how keys follow it.

The first state that is learned of a voice or a dictionary is its baseline, and adds nothing to a key. Later
states add each edited value and the time of its edit, so undoing an edit does not bring the old key back:
1. Someone edits a voice at the provider. Until the origin next reads it, keys do not change.
2. A clip that is made meanwhile has the new sound under the old key.
3. The edit is undone. If the old key came back, that clip would play with the wrong sound.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from sayonce_edge.dialects.dialect import Dialect
from sayonce_edge.model.voice_params import DIALOGUE, VoiceParams

PREFIX = "stored."
"""How the parameters that come from the provider's state begin."""
_OWN_SPEED = {f"{PREFIX}speed": "overridden"}


class Resource(NamedTuple):
    """A voice or a dictionary at a provider."""

    base_url: str
    kind: str
    id: str


class Version(NamedTuple):
    since: float
    """When it was first read."""
    values: Mapping[str, Any]
    editions: str
    """A digest of every tenant's catalogue then. If the next version's differs, something was published."""
    edited: Mapping[str, float] = {}
    """For each value that has changed since the baseline, the `since` of its last change."""


@dataclass(frozen=True, slots=True)
class ResourceHistory:
    versions: tuple[Version, ...]
    """The baseline first, and the present last."""
    engine: str
    """The engine whose API key reads it."""
    used_day: int
    """The last day, counted from 1970, on which a request or a profile named it."""

    def edits(self, at: float | None = None) -> dict[str, Any]:
        """Each edited value with the time of its edit: as they are now, or were at an earlier time."""
        baseline = self.versions[0]
        then = next((each for each in reversed(self.versions) if at is None or each.since <= at), baseline)
        return {name: [then.values.get(name), since] for name, since in then.edited.items()}


Histories = Mapping[Resource, ResourceHistory]


def histories_to_json(histories: Histories) -> list[Any]:
    return [
        [list(resource), [list(version) for version in each.versions], each.engine, each.used_day]
        for resource, each in histories.items()
    ]


def histories_from_json(rows: list[Any]) -> Histories:
    return {
        Resource(*resource): ResourceHistory(tuple(Version(*each) for each in versions), engine, used_day)
        for resource, versions, engine, used_day in rows
    }


def stored_parameters(
    dialect: Dialect,
    histories: Histories,
    resources: list[Resource],
    params: VoiceParams,
    at: float | None = None,
) -> dict[str, Any]:
    """What the provider's state adds to a key: the edits that the request does not override."""
    parameters: dict[str, Any] = {}
    for resource in resources:
        if resource in histories:
            for name, value in histories[resource].edits(at).items():
                if not dialect.overrides_stored(params, name):
                    parameters[f"{PREFIX}{resource.kind}.{resource.id}.{name}"] = value
    if resources and params.speed == 1 and DIALOGUE not in params.options:
        # A key with no speed in it holds audio at the voice's baseline speed. A request for speed 1 may
        # share that key only if that is known to be 1, and has never been edited.
        voice = histories.get(resources[0])
        if voice is None or voice.versions[0].values.get("speed") != 1 or "speed" in voice.edits(at):
            parameters |= _OWN_SPEED
    return parameters


def earlier_parameters(
    dialect: Dialect, histories: Histories, resources: list[Resource], params: VoiceParams
) -> Iterator[dict[str, Any]]:
    """Everything that `stored_parameters` may have given before now, newest first. It can repeat itself."""
    times = {version.since for each in resources if each in histories for version in histories[each].versions}
    for at in sorted(times, reverse=True):
        yield stored_parameters(dialect, histories, resources, params, at)
    # Before anything had been read, and before speed 1 was told apart from no speed.
    yield stored_parameters(dialect, {}, resources, params)
    yield {}
