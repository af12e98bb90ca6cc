"""Finds the engines by listing `kinds/`, so a new one needs no line here."""

import pkgutil
from collections.abc import Mapping
from importlib import import_module
from types import ModuleType
from typing import Any

from sayonce.engines import kinds
from sayonce.engines.interface import Engine, EngineSettings

# Only the order in messages and in the JSON schema. Other kinds follow, in alphabetical order.
_LISTED_FIRST = ("elevenlabs", "sarvam", "openai", "espeak", "piper")


def _modules() -> dict[str, ModuleType]:
    found = {
        name: import_module(f"{kinds.__name__}.{name}{'.engine' if is_folder else ''}")
        for _, name, is_folder in pkgutil.iter_modules(kinds.__path__)
    }
    return {kind: found[kind] for kind in _LISTED_FIRST if kind in found} | found


def _subclass_in(module: ModuleType, base: type) -> Any:
    own = [each for each in vars(module).values() if getattr(each, "__module__", None) == module.__name__]
    found = [each for each in own if isinstance(each, type) and issubclass(each, base)]
    if len(found) != 1:
        raise TypeError(f"{module.__name__} must define exactly one subclass of {base.__name__}.")
    return found[0]


def _settings_in(module: ModuleType, kind: str) -> Any:
    settings = _subclass_in(module, EngineSettings)
    if settings.model_fields["kind"].default != kind:
        raise TypeError(f"{settings.__name__}.kind must default to {kind!r}, its file's or folder's name.")
    return settings


_MODULES = _modules()
KINDS: Mapping[str, type[EngineSettings]] = {
    kind: _settings_in(module, kind) for kind, module in _MODULES.items()
}
ENGINES: Mapping[str, type[Engine[Any]]] = {
    kind: _subclass_in(module, Engine) for kind, module in _MODULES.items()
}


def build_engine(settings: EngineSettings) -> Engine[Any]:
    """An engine that has done no I/O yet: `start` it before use."""
    return ENGINES[settings.kind](settings)
