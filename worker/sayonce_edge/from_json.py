"""Turning JSON that another Sayonce process wrote back into a dataclass."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

Value = TypeVar("Value")


def from_fields(cls: type[Value], values: Mapping[str, Any], **readers: Callable[[Any], Any]) -> Value:
    """Skips names that this version does not know, so that edge and origin can be upgraded apart."""
    known = getattr(cls, "__dataclass_fields__", {})
    given = {name: value for name, value in values.items() if name in known}
    for name, read in readers.items():
        if given.get(name) is not None:
            given[name] = read(given[name])
    return cls(**given)
