"""The Piper engine: neural voices on this machine's CPU."""

import asyncio
from collections.abc import AsyncGenerator, Collection, Mapping
from contextlib import aclosing
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from pydantic import Field

from sayonce.engines.checks import refuse_pitch
from sayonce.engines.interface import Chunk, EngineSettings, EngineSetupError, Utterance
from sayonce.engines.local.piper_voices import PiperVoice, names_in, read_voice
from sayonce.engines.local.pool import Pool
from sayonce.engines.local.utterance import check_options, spoken
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.model.voice_params import VoiceParams


class PiperSettings(EngineSettings):
    kind: Literal["piper"] = Field(default="piper", description="Piper, on this machine.")
    concurrency: int = Field(default=2, ge=1, description="The most worker processes.")
    queue_seconds: float = Field(
        default=30, gt=0, description="The longest that a new reply waits for a worker."
    )
    timeout: float = Field(
        default=60.0, gt=0, description="Seconds without progress after which a worker is replaced."
    )
    voices_dir: str | None = Field(
        default=None,
        min_length=1,
        description="A folder of NAME.onnx and NAME.onnx.json files. With it, nothing is downloaded.",
    )
    download_dir: str | None = Field(
        default=None,
        min_length=1,
        description="Where downloaded voices are kept. The default is in the user's cache folder.",
    )


class Piper:
    """Speaks only the voices found by `start`, so a request can neither name a path nor cause a download."""

    def __init__(self, settings: PiperSettings) -> None:
        self._settings = settings
        self._voices: dict[str, PiperVoice] = {}
        worker = "sayonce.engines.local.piper_worker"
        self._pool = Pool("Piper", worker, size=settings.concurrency, timeout=settings.timeout)

    async def start(self, voices: Collection[str]) -> Mapping[str, str]:
        if not (find_spec("piper") and find_spec("platformdirs")):
            raise EngineSetupError("Piper is not installed. Run: pip install 'sayonce[piper]'")
        if self._settings.voices_dir is None:
            folder, names = await self._download(voices), list(voices)
        else:
            folder, names = _survey(self._settings.voices_dir, voices)
        # A reload only adds voices: the keys in use name the digests that were read before.
        for name in names:
            if name not in self._voices:
                self._voices[name] = await asyncio.to_thread(read_voice, name, folder)
        return {name: voice.digest for name, voice in self._voices.items()}

    def check(self, params: VoiceParams) -> None:
        _speaker(self._voice(params), params)
        refuse_pitch("Piper", params)
        check_options("Piper", params)

    def sample_rate(self, params: VoiceParams) -> int:
        return self._voice(params).sample_rate

    async def speak(self, utterance: Utterance) -> AsyncGenerator[Chunk, None]:
        params = utterance.params
        self.check(params)
        voice = self._voice(params)
        job = {
            "model": str(voice.model),
            "digest": voice.digest,
            "speaker": _speaker(voice, params),
            "speed": params.speed or 1,
        }
        speech = spoken(
            self._pool, utterance.text, job, espeak_voice=voice.espeak_voice, sample_rate=voice.sample_rate
        )
        async with aclosing(speech):
            async for chunk in speech:
                yield chunk

    async def close(self) -> None:
        await self._pool.close()

    async def _download(self, voices: Collection[str]) -> Path:
        from platformdirs import user_cache_path

        from sayonce.engines.local.piper_download import download_voice

        folder = _folder(self._settings.download_dir or str(user_cache_path("sayonce") / "piper"))
        for name in voices:
            await download_voice(name, folder)
        return folder

    def _voice(self, params: VoiceParams) -> PiperVoice:
        if params.voice not in self._voices:
            raise Refusal(Cause.VOICE_NOT_FOUND, f"Piper has no voice {params.voice[:40]!r} here.")
        return self._voices[params.voice]


def _folder(setting: str) -> Path:
    return Path(setting).expanduser()


def _survey(voices_dir: str, needed: Collection[str]) -> tuple[Path, list[str]]:
    folder = _folder(voices_dir)
    if not folder.is_dir():
        raise EngineSetupError(f"voices_dir: {folder} is not a folder.")
    names = names_in(folder)
    for name in needed:
        if name not in names:
            raise EngineSetupError(
                f"The Piper voice {name} needs {name}.onnx and {name}.onnx.json in {folder}. "
                f"The voices there are: {', '.join(names) or 'none'}."
            )
    return folder, names


def _speaker(voice: PiperVoice, params: VoiceParams) -> int | None:
    speaker = params.settings.get("speaker")
    if speaker is None:
        return None
    if isinstance(speaker, str) and speaker in voice.speakers:
        return voice.speakers[speaker]
    if (
        isinstance(speaker, int | float)
        and not isinstance(speaker, bool)
        and speaker in range(voice.speaker_count)
    ):
        return int(speaker)
    names = f", or a name such as {', '.join(map(repr, list(voice.speakers)[:3]))}" if voice.speakers else ""
    raise Refusal(
        Cause.UNSUPPORTED_OPTION,
        f"For {params.voice}, speaker is a number from 0 to {voice.speaker_count - 1}{names}.",
    )
