"""Voice profiles, and how a request resolves against them to the parameters that key its audio."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from sayonce_edge import stored
from sayonce_edge.dialects import DIALECTS
from sayonce_edge.dialects.crossing import carried_over
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.revive import revive
from sayonce_edge.rules import Match, Mode, Rules
from sayonce_edge.speech import SpeechRequest
from sayonce_edge.text.language import primary
from sayonce_edge.text.markdown import unmarked
from sayonce_edge.text.repair import repair
from sayonce_edge.text.screen import screen, speakable
from sayonce_edge.text.spoken import spoken_form
from sayonce_edge.voicing import DIALOGUE, Voicing

_SCALARS = ("model", "language", "speed", "pitch", "style")
_MAPPINGS = ("settings", "options", "query")
_NEUTRAL = {"speed": 1, "pitch": 0}
_LANGUAGE_GUESSERS = ("elevenlabs", "openai")
_HOW_TO_OPEN = {
    "elevenlabs": "start Sayonce with ELEVENLABS_API_KEY set to use ElevenLabs' voices",
    "sarvam": "start Sayonce with SARVAM_API_KEY set to use Sarvam's speakers",
    "openai": 'add an engine with kind = "openai" to sayonce.toml',
}


@dataclass(frozen=True, slots=True)
class EngineFacts:
    """What the key needs to know about an engine."""

    identity: Mapping[str, Any]
    files: Mapping[str, str] = field(default_factory=dict)
    """A digest for each voice that is a local file."""

    @property
    def kind(self) -> str:
        return str(self.identity["kind"])


@dataclass(frozen=True, slots=True)
class Profile:
    engine: str | None
    voicing: Voicing
    rules: Rules

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Profile":
        return cls(values["engine"], revive(Voicing, values["voicing"]), Rules.from_json(values["rules"]))


@dataclass(frozen=True)
class Resolved:
    """Who speaks a request, how, and under which rules."""

    profile: str | None
    """`None` unless every voice in the request is a profile's."""
    engine: str
    voicing: Voicing
    rules: Rules
    parameters: Mapping[str, Any]
    """Everything but the text that can change the audio, flat and without defaults."""

    @cached_property
    def encoded_parameters(self) -> str:
        """Without the provider's state, so a voice keeps its templates and its rows when it is edited."""
        return canonical_json(_configured(self.parameters))

    @cached_property
    def keyed_parameters(self) -> str:
        has_stored = any(name.startswith(stored.PREFIX) for name in self.parameters)
        return canonical_json(self.parameters) if has_stored else self.encoded_parameters

    @property
    def guesses_language(self) -> bool:
        """Whether the engine takes the language from the text that it is given."""
        return self.voicing.language is None and self.parameters.get("engine.kind") in _LANGUAGE_GUESSERS

    def unmarked(self, text: str) -> str:
        """`text` with what this voice does not speak hidden. Its length stays the same."""
        return unmarked(text) if self.rules.strip_markdown else text

    def spoken(self, repaired: str) -> str:
        return spoken_form(repaired, self.voicing.language, lenient=self.rules.match is Match.LENIENT)


@dataclass(frozen=True, slots=True)
class Voices:
    profiles: Mapping[str, Profile]
    engines: Mapping[str, EngineFacts]
    defaults: Profile
    """For voices that no profile names."""
    open_engines: tuple[str, ...] = ()
    """The engines that such a voice may go to when `defaults` names none."""
    dialect_engines: tuple[str, ...] = ()
    """Like `open_engines`, but each takes such voices only from its own dialect."""
    is_watched: bool = False
    """Whether an origin reads the providers' state for these voices. A bare config's keys leave it out."""
    histories: stored.Histories = field(default_factory=dict)
    """What origins have read of the providers' voices and dictionaries. It comes from the store."""

    def resolve(self, request: SpeechRequest) -> Resolved:
        voice = request.voicing.voice or self._unnamed_voice(request)
        name, profile, engine = self._cast(voice, request.dialect)
        facts = self.engines[engine]
        base = profile.voicing if name else replace(profile.voicing, voice=voice)
        voicing = _voicing(request, base, facts.kind, profile.rules.mode)
        if len({self.profile_named(turn.voice) or turn.voice for turn in request.turns}) > 1:
            turns = self._dialogue(request, engine, profile.rules, voicing.language)
            voicing = replace(voicing, options={**voicing.options, DIALOGUE: turns})
            if not all(self.profile_named(turn.voice) for turn in request.turns):
                name = None
        edits = stored.stored_parameters(self.histories, self.resources(engine, voicing), voicing)
        return Resolved(name, engine, voicing, profile.rules, _parameters(facts, voicing) | edits)

    def resources(self, engine: str, voicing: Voicing) -> list[stored.Resource]:
        return stored.resources_of(self.engines[engine].identity, voicing) if self.is_watched else []

    def before_edits(self, resolved: Resolved) -> Iterator[Resolved]:
        """How the same request resolved under each earlier state of the provider, newest first."""
        resources, seen = self.resources(resolved.engine, resolved.voicing), [resolved.parameters]
        for edits in stored.earlier_parameters(self.histories, resources, resolved.voicing):
            if (parameters := _configured(resolved.parameters) | edits) not in seen:
                seen.append(parameters)
                yield replace(resolved, parameters=parameters)

    def profile_named(self, voice: str) -> str | None:
        """The profile with this name, or else the first with this provider's voice id."""
        if voice in self.profiles:
            return voice
        return next((name for name, each in self.profiles.items() if each.voicing.voice == voice), None)

    def _unnamed_voice(self, request: SpeechRequest) -> str:
        """The provider's default if its engine would speak it, or else the first profile in the language."""
        engine = self.defaults.engine or self._own_engine(request.dialect)
        if request.implied and engine and self.engines[engine].kind == request.dialect:
            return request.implied.voice
        language = request.voicing.language
        for name, profile in self.profiles.items():
            if language is None or primary(language) == primary(profile.voicing.language):
                return name
        raise Refusal(Cause.VOICE_NOT_FOUND, f"No voice profile speaks {language!r}. Name a `voice`.")

    def _cast(self, voice: str, dialect: str) -> tuple[str | None, Profile, str]:
        """The name of the voice's profile if it has one, the profile that applies, and its engine."""
        name = self.profile_named(voice)
        profile = self.defaults if name is None else self.profiles[name]
        engine = profile.engine or self._own_engine(dialect) or next(iter(self.open_engines), None)
        if engine is None:
            advice = _HOW_TO_OPEN.get(dialect, _HOW_TO_OPEN["elevenlabs"])
            raise Refusal(
                Cause.VOICE_NOT_FOUND, f"Unknown voice {voice!r}. Name a voice profile, or {advice}."
            )
        return name, profile, engine

    def _own_engine(self, dialect: str) -> str | None:
        engines = (*self.open_engines, *self.dialect_engines)
        return next((name for name in engines if self.engines[name].kind == dialect), None)

    def _dialogue(
        self, request: SpeechRequest, engine: str, rules: Rules, language: str | None
    ) -> list[dict[str, str]]:
        """The turns as the engine gets them. The first voice's profile decides everything else."""
        screen(request.text, may_be_silent=True)
        turns = []
        for voice, start, end in request.turns:
            name, profile, its_engine = self._cast(voice, request.dialect)
            if its_engine != engine or profile.rules.store is not rules.store:
                raise Refusal(
                    Cause.UNSUPPORTED_OPTION,
                    f"The voices of a dialogue must share an engine and a store mode; {voice!r} does not.",
                )
            text = request.text[start:end]
            if rules.mode is not Mode.OBSERVE:
                shown = unmarked(text) if rules.strip_markdown else text
                if shown != text and not speakable(shown):
                    continue
                text = repair(shown, language)
            turns.append({"text": text, "voice_id": profile.voicing.voice if name else voice})
        return turns

    def to_json(self) -> dict[str, Any]:
        # Order picks the default voice, so the profiles travel as a list.
        return {
            **asdict(replace(self, histories={})),
            "profiles": [[name, asdict(profile)] for name, profile in self.profiles.items()],
            "histories": stored.histories_to_json(self.histories),
        }

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Voices":
        return cls(
            {name: Profile.from_json(profile) for name, profile in values["profiles"]},
            {
                name: EngineFacts(facts["identity"], facts["files"])
                for name, facts in values["engines"].items()
            },
            Profile.from_json(values["defaults"]),
            tuple(values["open_engines"]),
            tuple(values.get("dialect_engines", ())),
            values.get("is_watched", False),
            stored.histories_from_json(values.get("histories", [])),
        )


def _voicing(request: SpeechRequest, base: Voicing, kind: str, mode: Mode) -> Voicing:
    """The request's fields over its profile's, as an engine of this kind is to get them."""
    spoken, heard = DIALECTS[request.dialect], DIALECTS.get(kind)
    voicing = _overlaid(base, carried_over(request.voicing, spoken, heard, base))
    if DIALOGUE in voicing.options or DIALOGUE in voicing.settings:
        # Its words would be spoken without passing the gate, the budget or the personal test.
        raise Refusal(Cause.UNSUPPORTED_OPTION, f"`{DIALOGUE}` is reserved. Use /v1/text-to-dialogue.")
    if request.implied and spoken is heard and voicing.model is None:
        voicing = replace(voicing, model=request.implied.model)
    if kind == request.dialect == "elevenlabs" and _insists_on_language(request.voicing, base, mode):
        voicing = replace(voicing, insists_on_language=True)
    return heard.tidy(voicing) if heard else voicing


def _insists_on_language(asked: Voicing, profile: Voicing, mode: Mode) -> bool:
    """A client that chose both the model and the language gets the provider's own answer to that pair."""
    chose_both = asked.model is not None and primary(asked.language) != primary(profile.language)
    return asked.language is not None and (chose_both or mode is Mode.OBSERVE)


def _overlaid(base: Voicing, asked: Voicing) -> Voicing:
    changes = {name: value for name in _SCALARS if (value := getattr(asked, name)) is not None}
    changes |= {
        name: {**getattr(base, name), **value} for name in _MAPPINGS if (value := getattr(asked, name))
    }
    return replace(base, **changes) if changes else base


def _parameters(facts: EngineFacts, voicing: Voicing) -> dict[str, Any]:
    """Defaults go only after the overlay: a caller who spells one out still overrides the profile."""
    defaults = DIALECTS[facts.kind].defaults if facts.kind in DIALECTS else {}
    flat = {f"engine.{name}": value for name, value in facts.identity.items()}
    flat |= {"voice": voicing.voice, "voice_file": facts.files.get(voicing.voice)}
    flat |= {name: getattr(voicing, name) for name in _SCALARS}
    flat |= {
        f"{group}.{name}": value for group in _MAPPINGS for name, value in getattr(voicing, group).items()
    }
    return {
        name: value
        for name, value in flat.items()
        if value is not None and value != _NEUTRAL.get(name) and value != defaults.get(name)
    }


def _configured(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if not name.startswith(stored.PREFIX)}


def canonical_json(value: Any) -> str:
    """One spelling for equal values: keys sorted, and 1.0 written as 1."""
    return json.dumps(_whole_numbers(value), sort_keys=True, separators=(",", ":"))


def _whole_numbers(value: Any) -> Any:
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    if isinstance(value, dict):
        return {name: _whole_numbers(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_whole_numbers(item) for item in value]
    return value
