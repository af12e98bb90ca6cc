"""The kinds of engine. To add one, write its file and give it a line here."""

from collections.abc import Callable, Mapping
from typing import Any

from sayonce.engines import elevenlabs, espeak, openai, piper, sarvam
from sayonce.engines.interface import Engine, EngineSettings

_ENGINES: Mapping[str, tuple[type[EngineSettings], Callable[[Any], Engine]]] = {
    "elevenlabs": (elevenlabs.ElevenLabsSettings, elevenlabs.ElevenLabs),
    "sarvam": (sarvam.SarvamSettings, sarvam.Sarvam),
    "openai": (openai.OpenAISettings, openai.OpenAI),
    "espeak": (espeak.EspeakSettings, espeak.Espeak),
    "piper": (piper.PiperSettings, piper.Piper),
}

KINDS: Mapping[str, type[EngineSettings]] = {kind: settings for kind, (settings, _) in _ENGINES.items()}


def build_engine(settings: EngineSettings) -> Engine:
    """An engine that has done no I/O yet: `start` it before use."""
    _, engine = _ENGINES[settings.kind]
    return engine(settings)
