"""A voice profile's choices about caching, as opposed to sound."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

from sayonce_edge.from_json import from_fields

FIRST_AUDIO_TIMEOUT = 30.0


class Reuse(StrEnum):
    WHOLE = auto()
    SENTENCE = auto()
    CLAUSE = auto()
    PHRASE = auto()


class Match(StrEnum):
    STRICT = auto()
    LENIENT = auto()


class Mode(StrEnum):
    CACHE = auto()
    OBSERVE = auto()


class Context(StrEnum):
    """What `previous_text` and its kin do, besides reaching the engine."""

    FORWARD = auto()
    KEY = auto()


class StoreMode(StrEnum):
    AUTO = auto()
    SHARED = auto()
    PRIVATE = auto()
    CATALOGUE = auto()
    NONE = auto()


class Gate(StrEnum):
    REFUSE = auto()
    OBSERVE = auto()
    OFF = auto()


@dataclass(frozen=True, slots=True)
class Rules:
    reuse: Reuse = Reuse.SENTENCE
    splice_numbers: bool = False
    strip_markdown: bool = True
    match: Match = Match.STRICT
    mode: Mode = Mode.CACHE
    context: Context = Context.FORWARD
    store: StoreMode = StoreMode.AUTO
    gate: Gate = Gate.OBSERVE
    first_audio_timeout: float | None = None
    fallback: str | None = None
    apology: str | None = None
    ignore_fields: tuple[str, ...] = ()
    public_values: tuple[str, ...] = ()
    say_as: tuple[tuple[str, str], ...] = ()
    compose_numbers: bool = False

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Rules":
        return from_fields(
            cls,
            values,
            reuse=Reuse,
            match=Match,
            mode=Mode,
            context=Context,
            store=StoreMode,
            gate=Gate,
            ignore_fields=tuple,
            public_values=tuple,
            say_as=lambda pairs: tuple(map(tuple, pairs)),
        )
