"""What the engines behind an HTTP API share: their settings, their key, and the checks on their audio."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Collection, Mapping
from contextlib import aclosing
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from sayonce.engines.interface import Chunk, EngineFailure, EngineSettings, EngineSetupError, Utterance
from sayonce.engines.portions import portions
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.model.formats import PCM_RATES, AudioFormat, Codec
from sayonce_edge.model.voice_params import VoiceParams

if TYPE_CHECKING:
    from sayonce.engines.provider import Provider

BASE_URL = "Where the API is."
API_KEY_ENV = "The name of the environment variable that holds the API key."
MAX_LINE_BYTES = 16 * 2**20
MAX_UNSTREAMED_BYTES = 64 * 2**20


class HostedSettings(EngineSettings):
    provider: ClassVar[str]
    domain: ClassVar[str]

    base_url: str
    api_key_env: str
    sample_rate: int = Field(default=24000, description="The rate of the provider's PCM, in Hz.")
    connect_timeout: float = Field(default=5.0, gt=0, description="Seconds to wait for a connection.")
    read_timeout: float = Field(default=30.0, gt=0, description="Seconds to wait for a reply's next bytes.")

    @field_validator("base_url")
    @classmethod
    def _plain_url(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError(f"must be an http or https URL, such as {cls.model_fields['base_url'].default}")
        if re.search(r"[^!-~]|[@?#\\]", url):
            raise ValueError("must be ASCII, with no spaces, credentials, query or fragment")
        if cls._is_provider(url) and parts.scheme != "https":
            raise ValueError("must be https, or the API key would travel in the clear")
        return f"{parts.scheme}://{parts.netloc.lower()}{cls._base_path(parts.path.rstrip('/'))}"

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or name.startswith("sk_"):
            raise ValueError("must be the name of an environment variable, not the key itself")
        return name

    @field_validator("sample_rate")
    @classmethod
    def _offered_rate(cls, rate: int) -> int:
        if rate not in PCM_RATES:
            raise ValueError(f"must be one of {', '.join(map(str, PCM_RATES))}")
        return rate

    @classmethod
    def _base_path(cls, path: str) -> str:
        """One spelling for the paths by which the provider's clients name the same API."""
        return path

    @classmethod
    def _is_provider(cls, url: str) -> bool:
        return f".{urlsplit(url).hostname}".rstrip(".").endswith(f".{cls.domain}")

    def identity(self) -> dict[str, str | int]:
        return super().identity() | {"base_url": self.base_url, "sample_rate": self.sample_rate}

    def api_key(self) -> str:
        key = os.environ.get(self.api_key_env, "").strip()
        if not key and self._is_provider(self.base_url):
            raise EngineSetupError(f"Set {self.api_key_env} to your {self.provider} API key.")
        if re.search(r"[^!-~]", key):
            raise EngineSetupError(
                f"{self.api_key_env} holds a space or another character that no API key has."
            )
        return key


Settings = TypeVar("Settings", bound=HostedSettings)


class Hosted(ABC, Generic[Settings]):
    """An `Engine` and a `Relay`, given one provider's calls."""

    _voice_id: ClassVar[re.Pattern[str]]
    _key_header: ClassVar[str]
    _key_prefix: ClassVar[str] = ""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._connected: Provider | None = None

    async def start(self, voices: Collection[str]) -> Mapping[str, str]:
        from sayonce.engines.provider import Provider  # The HTTP stack is slow to import.

        for voice in voices:
            if not self._voice_id.fullmatch(voice):
                raise EngineSetupError(self._no_such_voice(voice))
        key = self._settings.api_key()
        key_header, key_prefix = self._key_goes_in(key)
        self._connected = self._connected or Provider(
            self._settings.base_url,
            key_header=key_header,
            key_prefix=key_prefix,
            key=key,
            connect_timeout=self._settings.connect_timeout,
            read_timeout=self._settings.read_timeout,
        )
        return {}

    @abstractmethod
    def check(self, params: VoiceParams) -> None: ...

    def sample_rate(self, params: VoiceParams) -> int:
        return self._settings.sample_rate

    async def speak(self, utterance: Utterance) -> AsyncGenerator[Chunk, None]:
        self.check(utterance.params)
        for portion in portions(utterance, self._max_characters(utterance.params)):
            async with aclosing(_vouched_for(self._pcm(portion), Codec.PCM)) as chunks:
                async for chunk in chunks:
                    yield chunk

    def relay(
        self, utterance: Utterance, audio_format: AudioFormat, *, timestamps: bool, stream: bool
    ) -> AsyncGenerator[Chunk, None]:
        """A client of another dialect may want what the provider does not offer. That is made here."""
        self.check(utterance.params)
        if self._offers(audio_format, timestamps):
            return _vouched_for(self._call(utterance, audio_format, timestamps, stream), audio_format.codec)
        from sayonce.engines.transcoding import transcoded  # The codecs are slow to import.

        return transcoded(self.speak(utterance), utterance, self._settings.sample_rate, audio_format)

    async def close(self) -> None:
        provider, self._connected = self._connected, None
        if provider is not None:
            await provider.close()

    @property
    def _provider(self) -> "Provider":
        if self._connected is None:
            raise EngineFailure("The engine is not running.")
        return self._connected

    def _key_goes_in(self, key: str) -> tuple[str, str]:
        """The header's name, and what comes before the key in its value."""
        return self._key_header, self._key_prefix

    def _check_voice(self, voice: str) -> None:
        if not self._voice_id.fullmatch(voice):
            raise Refusal(Cause.VOICE_NOT_FOUND, self._no_such_voice(voice))

    def _no_such_voice(self, voice: str) -> str:
        return f"{voice[:40]!r} is not a valid {self._settings.provider} voice id."

    def _max_characters(self, params: VoiceParams) -> int | None:
        """A longer text is spoken in several calls, so only an engine without timings may have a limit."""
        return None

    @abstractmethod
    def _pcm(self, utterance: Utterance) -> AsyncGenerator[Chunk, None]:
        """One call, for bare PCM at the configured rate."""

    @abstractmethod
    def _offers(self, audio_format: AudioFormat, timestamps: bool) -> bool: ...

    @abstractmethod
    def _call(
        self, utterance: Utterance, audio_format: AudioFormat, timestamps: bool, stream: bool
    ) -> AsyncGenerator[Chunk, None]:
        """One call, for the provider's own bytes in a format that it offers."""


async def _vouched_for(call: AsyncGenerator[Chunk, None], codec: Codec) -> AsyncGenerator[Chunk, None]:
    size = 0
    async with aclosing(call) as chunks:
        async for chunk in chunks:
            size += len(chunk.audio)
            if chunk.audio or chunk.timings:
                yield chunk
    if not size:
        raise EngineFailure("The provider sent no audio.")
    if codec is Codec.PCM and size % 2:
        raise EngineFailure("The provider's audio ended in the middle of a sample.")
