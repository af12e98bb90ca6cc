"""The voices and settings to compare, each made a profile of its own."""

import json
import re
import tomllib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

from sayonce.config.loading import Config, ConfigError, parse
from sayonce.config.settings import VoiceSettings
from sayonce.engines.interface import EngineSettings
from sayonce.planning.reuse_choices import CHOICES
from sayonce_edge.keys.profiles import EngineFacts, Profile
from sayonce_edge.model.formats import format_named
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.rules import Rules
from sayonce_edge.model.voice_params import VoiceParams

MAX_ARMS = 10
UNCHANGED = "default"
FORMAT = format_named("pcm_24000")
_CHOICES = {choice.name: choice for choice in CHOICES}
_ITEM = re.compile(r"""(?:"[^"]*"|'[^']*'|[^,])+""")
_ASSIGNMENT = re.compile(r"([\w-]+(?:\.[\w-]+)*)\s*=\s*(.+)", re.ASCII)


@dataclass(frozen=True, slots=True)
class Arm:
    name: str
    profile: Profile
    engine: EngineSettings

    @property
    def uncut(self) -> "Arm":
        """The same voice with no joins, to show what it does at the same places."""
        rules = CHOICES[0].over(self.profile.rules)
        return replace(self, name=f"{self.name}\nuncut", profile=replace(self.profile, rules=rules))


def arms_of(
    config: Config, voices: Sequence[str], settings: Sequence[str], language: str | None
) -> list[Arm]:
    """Every voice under every setting. Raises `ConfigError`, or a `Refusal` for an unknown voice."""
    if len(voices) < 2 and len(settings) < 2:
        settings = [UNCHANGED, *settings] if settings else list(_CHOICES)
    pairs = list(product(voices or [""], settings or [UNCHANGED]))
    if len(pairs) > MAX_ARMS:
        raise ConfigError(f"That makes {len(pairs)} arms. Compare at most {MAX_ARMS} at a time.")
    arms: dict[str, Arm] = {}
    for voice, setting in pairs:
        name = " ".join([voice or UNCHANGED] * (len(voices) > 1) + [setting] * bool(settings))
        if name in arms:
            raise ConfigError(f"{name} is given twice.")
        resolved = config.voices.resolve(request_for("", voice, language))
        arm = Arm(
            name, Profile(resolved.engine, resolved.params, resolved.rules), config.engines[resolved.engine]
        )
        try:
            for item in _ITEM.findall(setting) or [""]:
                arm = _changed(arm, item.strip(), config)
        except ConfigError as error:
            problem = str(error).removeprefix("voices.arm.").removeprefix("engines.arm.")
            raise ConfigError(f"--setting {setting}: {problem}") from None
        arms[name] = arm
    return list(arms.values())


def request_for(text: str, voice: str, language: str | None = None) -> SpeechRequest:
    return SpeechRequest("native", text, VoiceParams(voice, language=language), FORMAT)


def with_only(config: Config, arms: Sequence[Arm]) -> Config:
    """Each arm, cut and uncut, as a profile under its name. Engines that none uses are left out."""
    engines: dict[str, EngineSettings] = {}
    profiles = {}
    for arm in (*arms, *(each.uncut for each in arms)):
        name = arm.profile.engine or ""
        while engines.setdefault(name, arm.engine) != arm.engine:
            name += "'"
        profiles[arm.name] = replace(arm.profile, engine=name)
    facts = {name: EngineFacts(engine.identity()) for name, engine in engines.items()}
    voices = replace(config.voices, profiles=profiles, engines=facts, open_engines=(), dialect_engines=())
    return replace(config, engines=engines, voices=voices)


def _changed(arm: Arm, item: str, config: Config) -> Arm:
    profile = arm.profile
    if item == UNCHANGED:
        return arm
    if item in _CHOICES:
        return replace(arm, profile=replace(profile, rules=_CHOICES[item].over(profile.rules)))
    name, value = _assignment(item)
    if name == "engine":
        if not isinstance(value, str) or value not in config.engines:
            raise ConfigError(f"the engines are {', '.join(config.engines)}")
        return replace(arm, profile=replace(profile, engine=value), engine=config.engines[value])
    if name not in VoiceSettings.model_fields and name in type(arm.engine).model_fields:
        section = arm.engine.model_dump(exclude_unset=True) | {"kind": arm.engine.kind, name: value}
        return replace(arm, engine=parse({"engines": {"arm": section}}).engines["arm"])
    # A config of one line is checked, and put in its one spelling, as the user's own would be.
    section = {"engine": "espeak", "voice": profile.params.voice, name: value}
    given = parse({"voices": {"arm": section}}).voices.profiles["arm"]
    if name in Rules.__slots__:
        rules = replace(profile.rules, **{name: getattr(given.rules, name)})
        return replace(arm, profile=replace(profile, rules=rules))
    changes: dict[str, Any] = {
        field: {**getattr(profile.params, field), **value} if isinstance(value, dict) else value
        for field, value in asdict(given.params).items()
        if value is not None
    }
    return replace(arm, profile=replace(profile, params=replace(profile.params, **changes)))


def _assignment(item: str) -> tuple[str, Any]:
    """As in TOML, except that a string needs no quotes."""
    if not (item.isprintable() and (found := _ASSIGNMENT.fullmatch(item))):
        raise ConfigError(f"give one of {', '.join([*_CHOICES, UNCHANGED])}, or NAME=VALUE as in speed=1.1")
    try:
        values = tomllib.loads(item)
    except ValueError:
        values = tomllib.loads(f"{found[1]} = {json.dumps(found[2], ensure_ascii=False)}")
    return next(iter(values.items()))
