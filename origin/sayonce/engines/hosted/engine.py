"""The base class of the engines behind an HTTP API: their settings, their key, and checks on their audio."""

import os
import re
import unicodedata
from abc import abstractmethod
from collections.abc import AsyncGenerator, Collection, Mapping
from contextlib import aclosing
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, TypeVar
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from sayonce.engines.interface import (
    Chunk,
    Engine,
    EngineFailure,
    EngineSettings,
    EngineSetupError,
    Utterance,
    unsupported,
)
from sayonce_edge.dialects import DIALECTS
from sayonce_edge.dialects.socket_protocol import Dial
from sayonce_edge.model.formats import PCM_RATES, AudioFormat, Codec
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.screen import speakable

if TYPE_CHECKING:
    from sayonce.engines.hosted.client import ProviderClient

BASE_URL = "Where the API is."
API_KEY_ENV = "The name of the environment variable that holds the API key."
# From the best place for a cut to the worst: a sentence's end, a clause's, a word's.
_BREAKS = tuple(map(re.compile, (r"[.?!]\s+|[\n।॥。？！]\s*", r"[,;:]\s+|[，、；]\s*", r"\s+")))


class HostedSettings(EngineSettings):
    provider: ClassVar[str]
    domain: ClassVar[str]
    rates: ClassVar[tuple[int, ...]] = PCM_RATES

    base_url: str
    api_key_env: str
    sample_rate: int = Field(default=24000, description="The rate of the provider's PCM, in Hz.")
    connect_timeout: float = Field(default=5.0, gt=0, description="Seconds to wait for a connection.")
    read_timeout: float = Field(default=30.0, gt=0, description="Seconds to wait for a reply's next bytes.")
    not_in_key = EngineSettings.not_in_key | {"api_key_env", "connect_timeout", "read_timeout"}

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
        if rate not in cls.rates:
            raise ValueError(f"must be one of {', '.join(map(str, cls.rates))}")
        return rate

    @classmethod
    def _base_path(cls, path: str) -> str:
        """One spelling for the paths by which the provider's clients name the same API."""
        return path

    @classmethod
    def _is_provider(cls, url: str) -> bool:
        return f".{urlsplit(url).hostname}".rstrip(".").endswith(f".{cls.domain}")

    def socket_query(self, dial: Dial) -> Mapping[str, str]:
        """The query of the provider's socket, when observe mode relays one."""
        return dial.query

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


class HostedEngine(Engine[Settings]):
    """A subclass gives `_pcm`, `_offers` and `_call`, and gets `synthesize` and `relay`."""

    key_header: ClassVar[str]
    account_codes: ClassVar[tuple[str, ...]] = ("insufficient_quota", "quota_exceeded")
    """How the codes begin that blame the account under any status. Spent credit can come as a 429."""
    _connected: "ProviderClient | None" = None

    async def start(self, voices: Collection[str]) -> Mapping[str, str]:
        from sayonce.engines.hosted.client import ProviderClient  # The HTTP stack is slow to import.

        await super().start(voices)
        key = self.settings.api_key()
        self._connected = self._connected or ProviderClient(
            self.settings.base_url,
            key,
            self._credentials(key),
            self.account_codes,
            connect_timeout=self.settings.connect_timeout,
            read_timeout=self.settings.read_timeout,
        )
        return {}

    def sample_rate(self, params: VoiceParams) -> int:
        return self.settings.sample_rate

    def no_such_voice(self, voice: str) -> str:
        return f"{voice[:40]!r} is not a valid {self.settings.provider} voice id."

    async def synthesize(self, utterance: Utterance) -> AsyncGenerator[Chunk, None]:
        for portion in portions(utterance, self._max_characters(utterance.params)):
            async with aclosing(_checked(self._pcm(portion), Codec.PCM)) as chunks:
                async for chunk in chunks:
                    yield chunk

    def relay(
        self, utterance: Utterance, audio_format: AudioFormat, *, timestamps: bool, stream: bool
    ) -> AsyncGenerator[Chunk, None]:
        """For observe mode: like `speak`, in `audio_format` and by the route that the caller would have used.

        The provider's bytes are passed on untouched. What it does not offer is made here.
        """
        self.check(utterance.params)
        if self._offers(audio_format, timestamps):
            return _checked(self._call(utterance, audio_format, timestamps, stream), audio_format.codec)
        from sayonce.engines.hosted.pcm import transcoded  # The codecs are slow to import.

        return transcoded(self.speak(utterance), utterance, self.settings.sample_rate, audio_format)

    async def close(self) -> None:
        client, self._connected = self._connected, None
        if client is not None:
            await client.close()

    @property
    def _client(self) -> "ProviderClient":
        if self._connected is None:
            raise EngineFailure("The engine is not running.")
        return self._connected

    def _credentials(self, key: str) -> dict[str, str]:
        """The headers that carry the API key."""
        return {self.key_header: key}

    def _refuse_options(self, params: VoiceParams, *names: str) -> None:
        """For fields that the engine writes itself. As options they would change the sound behind the key."""
        for name in names:
            if name in params.options:
                raise unsupported(f"`{name}` cannot be passed on to {self.name}.")

    def _refuse_unsent(self, params: VoiceParams, group: str, sent: Collection[str] = ()) -> None:
        """For a provider that has nowhere to put other fields of this group, which would be lost unnoticed.

        ElevenLabs' own are ignored, as on every engine, since `[defaults]` may hold them for other voices.
        """
        known = DIALECTS["elevenlabs"]
        ignored = {*known.own_fields, *known.sound_fields}
        for name, value in getattr(params, group).items():
            if value is not None and name not in sent and f"{group}.{name}" not in ignored:
                raise unsupported(
                    f"{self.name} has no `{name[:40]}` among its {group}. "
                    "Leave it out, or list a client's own field in `ignore_fields`."
                )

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


async def _checked(call: AsyncGenerator[Chunk, None], codec: Codec) -> AsyncGenerator[Chunk, None]:
    """Passes a call's chunks on, and fails at the end if the audio is empty or stops within a sample."""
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


def portions(utterance: Utterance, limit: int | None) -> list[Utterance]:
    """Consecutive utterances of at most `limit` characters, less any that has nothing to say."""
    if limit is None or len(utterance.text) <= limit:
        return [utterance]
    texts, rest = [], utterance.text
    while rest:
        cut = _cut(rest, limit) if len(rest) > limit else len(rest)
        texts.append(rest[:cut])
        rest = rest[cut:]
    return [replace(utterance, text=text.strip()) for text in texts if speakable(text)] or [utterance]


def _cut(text: str, limit: int) -> int:
    """Where to cut: in the second half of what fits, so that the calls are few."""
    earliest = limit // 2
    for kind in _BREAKS:
        if breaks := list(kind.finditer(text, earliest, limit)):
            return breaks[-1].end()
    letters = (at for at in range(limit, earliest, -1) if unicodedata.category(text[at])[0] != "M")
    return next(letters, limit)
