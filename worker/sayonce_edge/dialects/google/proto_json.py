"""Protobuf's JSON, in which a field has two spellings, a number may be a string, and an enum a number."""

import re
from collections.abc import Mapping
from typing import Any

from sayonce_edge.http.fields import Fields, invalid

_NUMBER = re.compile(r"-?[0-9]{1,10}(?:\.[0-9]{1,20})?")


def camel_case(name: str) -> str:
    return re.sub("_([a-z])", lambda found: found[1].upper(), name)


def respelt(fields: Fields, *names: str) -> Fields:
    """Renames these fields, given in snake case, to camel case. Unknown ones keep their spelling."""
    for name in names:
        if name in fields.rest and (camel := camel_case(name)) != name:
            if camel in fields.rest:
                raise invalid(camel, f"given once, and not also as `{name}`")
            fields.rest[camel] = fields.rest.pop(name)
    return fields


def in_camel_case(value: Any) -> Any:
    if isinstance(value, dict):
        return {camel_case(name): in_camel_case(each) for name, each in value.items()}
    return [in_camel_case(each) for each in value] if isinstance(value, list) else value


def number(fields: Fields, name: str, low: float, high: float) -> float | None:
    if isinstance(given := fields.rest.get(name), str) and _NUMBER.fullmatch(given):
        fields.rest[name] = float(given)
    return fields.number(name, low, high)


def enum(fields: Fields, name: str, names: Mapping[int, str]) -> str | None:
    """The value's name. `None` stands for 0, which is every enum's "unspecified"."""
    given = fields.rest.pop(name, 0)
    found = names.get(given) if type(given) is int else given
    if found not in names.values():
        raise invalid(name, f"one of {', '.join(list(names.values())[1:])}")
    return None if found == names[0] else str(found)
