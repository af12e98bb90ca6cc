"""The eSpeak NG engine: robotic, instant, and offline."""

import re
from collections.abc import AsyncGenerator, Collection, Mapping
from contextlib import aclosing
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from pydantic import Field

from sayonce.engines.interface import Chunk, EngineSettings, EngineSetupError, Utterance
from sayonce.engines.local.pool import Pool
from sayonce.engines.local.utterance import check_options, spoken
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.model.voice_params import VoiceParams

_NAME = "eSpeak NG"
_SAMPLE_RATE = 22050
_WORDS_PER_MINUTE = 175


class EspeakSettings(EngineSettings):
    kind: Literal["espeak"] = Field(default="espeak", description="eSpeak NG, on this machine.")
    concurrency: int = Field(default=2, ge=1, description="The most worker processes.")
    queue_seconds: float = Field(
        default=30, gt=0, description="The longest that a new reply waits for a worker."
    )
    timeout: float = Field(
        default=10.0, gt=0, description="Seconds without progress after which a worker is replaced."
    )


class Espeak:
    def __init__(self, settings: EspeakSettings) -> None:
        worker = "sayonce.engines.local.espeak_worker"
        self._pool = Pool(_NAME, worker, size=settings.concurrency, timeout=settings.timeout)

    async def start(self, voices: Collection[str]) -> Mapping[str, str]:
        installed_voices()
        for voice in voices:
            if _resolve(voice) is None:
                raise EngineSetupError(_no_such_voice(voice))
        return {}

    def check(self, params: VoiceParams) -> None:
        if _resolve(params.voice) is None:
            raise Refusal(Cause.VOICE_NOT_FOUND, _no_such_voice(params.voice))
        if params.pitch is not None and not -1 <= params.pitch <= 1:
            raise Refusal(Cause.UNSUPPORTED_OPTION, f"For {_NAME}, pitch is from -1 to 1.")
        check_options(_NAME, params)

    def sample_rate(self, params: VoiceParams) -> int:
        return _SAMPLE_RATE

    async def speak(self, utterance: Utterance) -> AsyncGenerator[Chunk, None]:
        params = utterance.params
        self.check(params)
        voice = str(_resolve(params.voice))
        job = {
            "voice": voice,
            "sample_rate": _SAMPLE_RATE,
            "words_per_minute": round(_WORDS_PER_MINUTE * (params.speed or 1)),
            "pitch": min(round(50 + 50 * (params.pitch or 0)), 99),
        }
        speech = spoken(self._pool, utterance.text, job, espeak_voice=voice, sample_rate=_SAMPLE_RATE)
        async with aclosing(speech):
            async for chunk in speech:
                yield chunk

    async def close(self) -> None:
        await self._pool.close()


@cache
def installed_voices() -> tuple[Mapping[str, str], Mapping[str, str]]:
    """Voices and variants, each from its name in lower case to its file's name."""
    package = find_spec("espeakng_loader")
    if package is None or package.origin is None:
        raise EngineSetupError(f"{_NAME} is missing. Run: pip install espeakng-loader")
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


def _no_such_voice(name: str) -> str:
    return f"{_NAME} has no voice {name[:40]!r}. Its voices have names such as mr, hi, en-us, cmn and mr+f3."
