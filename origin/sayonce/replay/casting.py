"""Which voice speaks a log's entry, without starting an engine."""

from dataclasses import replace

from sayonce.config.loading import Config, parse
from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.language import primary

_ANY_VOICE = "any"


class Casting:
    """A voice that no profile names gets the `[defaults]`, whether or not there is an engine for it."""

    def __init__(self, config: Config, voice: str | None = None, language: str | None = None) -> None:
        voices, built_in = config.voices, parse({}).voices.profiles
        self._voices = replace(voices, open_engines=voices.open_engines or tuple(voices.engines))
        self._language = language
        own = (
            name
            for name, profile in voices.profiles.items()
            if (name not in built_in or profile.params != built_in[name].params)
            and (language is None or primary(language) == primary(profile.params.language))
        )
        self._default = voice or next(own, _ANY_VOICE)

    def resolve(self, voice: str | None) -> ResolvedVoice:
        params = VoiceParams(voice or self._default, language=self._language)
        return self._voices.resolve(SpeechRequest("native", "", params))
