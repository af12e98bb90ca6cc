"""A dataclass for values that every request makes."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

Value = TypeVar("Value")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def read_only(cls: type[Value]) -> type[Value]:
    """Frozen to the type checker alone. Freezing at run time makes each field several times slower to set."""
    return dataclass(slots=True, unsafe_hash=True)(cls)
