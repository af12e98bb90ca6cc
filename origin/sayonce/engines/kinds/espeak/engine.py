"""The eSpeak NG engine: robotic, instant, and offline."""

import re
from collections.abc import Collection, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from sayonce.engines.interface import EngineSetupError, unsupported
from sayonce.engines.local.engine import LocalEngine, LocalSettings
from sayonce_edge.model.voice_params import VoiceParams

_SAMPLE_RATE = 22050
_WORDS_PER_MINUTE = 175


class EspeakSettings(LocalSettings):
    kind: Literal["espeak"] = Field(default="espeak", description="eSpeak NG, on this machine.")


class Espeak(LocalEngine[EspeakSettings]):
    name = "eSpeak NG"
    example_voice = "en-us"
    has_pitch = True
    worker_module = "sayonce.engines.kinds.espeak.worker"

    async def start(self, voices: Collection[str]) -> Mapping[str, str]:
        installed_voices()
        return await super().start(voices)

    def has_voice(self, voice: str) -> bool:
        return _resolve(voice) is not None

    def no_such_voice(self, voice: str) -> str:
        examples = "mr, hi, en-us, cmn and mr+f3"
        return f"{self.name} has no voice {voice[:40]!r}. Its voices have names such as {examples}."

    def check_options(self, params: VoiceParams) -> None:
        if params.pitch is not None and not -1 <= params.pitch <= 1:
            raise unsupported(f"For {self.name}, pitch is from -1 to 1.")
        super().check_options(params)

    def sample_rate(self, params: VoiceParams) -> int:
        return _SAMPLE_RATE

    def _job(self, params: VoiceParams) -> dict[str, Any]:
        return {
            "voice": self._espeak_voice(params),
            "sample_rate": _SAMPLE_RATE,
            "words_per_minute": round(_WORDS_PER_MINUTE * (params.speed or 1)),
            "pitch": min(round(50 + 50 * (params.pitch or 0)), 99),
        }

    def _espeak_voice(self, params: VoiceParams) -> str:
        return str(_resolve(params.voice))


@cache
def installed_voices() -> tuple[Mapping[str, str], Mapping[str, str]]:
    """Voices and variants, each from its name in lower case to its file's name."""
    package = find_spec("espeakng_loader")
    if package is None or package.origin is None:
        raise EngineSetupError(f"{Espeak.name} is missing. Run: pip install espeakng-loader")
    data = Path(package.origin).with_name("espeak-ng-data")
    files = sorted(path for path in (data / "lang").rglob("*") if path.is_file())
    voices = {path.name.lower(): path.name for path in files}
    for path in files:
        if language := re.search(rb"^language\s+([\w-]+)", path.read_bytes(), re.MULTILINE):
            voices.setdefault(language[1].decode().lower(), path.name)
    return voices, {path.name.lower(): path.name for path in (data / "voices" / "!v").iterdir()}


def _resolve(name: str) -> str | None:
    """eSpeak opens a voice's name as a path, and ignores an unknown variant, so it gets only listed ones."""
    voices, variants = installed_voices()
    voice, plus, variant = name.lower().partition("+")
    if voice not in voices or (plus and variant not in variants):
        return None
    return f"{voices[voice]}+{variants[variant]}" if plus else voices[voice]
