"""The engine for OpenAI's speech route, and for any server that copies it."""

import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from sayonce.engines.hosted.engine import API_KEY_ENV, BASE_URL, HostedEngine, HostedSettings
from sayonce.engines.interface import Chunk, Utterance
from sayonce_edge.dialects.openai import DEFAULT_MODEL, RESPONSE_FORMATS
from sayonce_edge.errors import Refusal
from sayonce_edge.http.fields import present
from sayonce_edge.lru import Lru
from sayonce_edge.model.formats import AudioFormat
from sayonce_edge.model.voice_params import VoiceParams

if TYPE_CHECKING:
    from sayonce.engines.kinds.openai.replies import SpeechReply

_FORMAT_NAMES = {audio_format: name for name, audio_format in RESPONSE_FORMATS.items()}
_ROUTE = "/audio/speech"
# OpenAI's `tts-1` has no events. In speaches they hold bare PCM at the voice's own rate, which for Piper
# is not 24 kHz and is not stated. Its plain WAV does state it.
_MODELS_WITHOUT_EVENTS = re.compile(r"^tts-1|(?i:piper)")
_CUSTOM_VOICE = re.compile(r"voice_[A-Za-z0-9]{4,}")

_BAD_REQUEST = (400, 415, 422)
# vLLM-Omni changes the speed only of audio that it does not stream.
_BLAMES_EVENTS = re.compile(r"stream|\bsse\b|\bspeed\b", re.IGNORECASE)
_BLAMES_FORMAT = re.compile(r"(response|audio|output|unsupported).format|\b(wav|pcm)\b", re.IGNORECASE)
_MAX_KINDS_OF_CALL = 256

_AZURE_HOST = re.compile(
    r"\.((openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)|api\.cognitive\.microsoft\.com)\.?$"
)
_AZURE_DEPLOYMENT_VERSION = "2025-03-01-preview"
_API_VERSION = r"[\w.-]{1,64}"


class _Delivery(NamedTuple):
    """The parts of a request that choose how the audio is sent, and not how it sounds."""

    response_format: str
    events: bool


class OpenAISettings(HostedSettings):
    provider: ClassVar[str] = "OpenAI"
    domain: ClassVar[str] = "openai.com"

    kind: Literal["openai"] = Field(default="openai", description="OpenAI, or a server that copies it.")
    base_url: str = Field(default="https://api.openai.com/v1", description=BASE_URL)
    api_key_env: str = Field(default="OPENAI_API_KEY", description=API_KEY_ENV)
    events: bool = Field(
        default=True, description="Ask for server-sent events, the last of which says the audio is whole."
    )
    api_version: str | None = Field(
        default=None,
        pattern=f"^{_API_VERSION}$",
        repr=False,
        description="Azure OpenAI's `api-version`, if `base_url` does not hold it.",
    )
    not_in_key = HostedSettings.not_in_key | {"events", "api_version"}

    @model_validator(mode="before")
    @classmethod
    def _azure_url(cls, values: Any) -> Any:
        """Takes a URL as Azure's portal gives it. The version leaves `base_url`, which is in every key."""
        if not isinstance(values, dict) or not isinstance(url := values.get("base_url"), str):
            return values
        implied = {}
        if versioned := re.fullmatch(rf"([^?]*)\?api-version=({_API_VERSION})", url):
            url, implied["api_version"] = versioned.groups()
        if _is_azure(url):
            implied["api_key_env"] = "AZURE_OPENAI_API_KEY"
            if urlsplit(url).path.rstrip("/") in ("", "/openai"):
                url = url.rstrip("/").removesuffix("/openai") + "/openai/v1"
        return implied | values | {"base_url": url}

    @classmethod
    def _base_path(cls, path: str) -> str:
        return path.removesuffix(_ROUTE) or "/v1"

    @classmethod
    def _is_provider(cls, url: str) -> bool:
        return super()._is_provider(url) or _is_azure(url)

    def query(self, asked: Mapping[str, str]) -> Mapping[str, str]:
        """A request's own parameters, with the API version that Azure needs."""
        if self.api_version:
            return {**asked, "api-version": self.api_version}
        if _is_azure(self.base_url):
            version = _AZURE_DEPLOYMENT_VERSION if "/deployments/" in self.base_url else "preview"
            return {"api-version": version, **asked}
        return asked

    def api_key(self) -> str:
        """Many shells hold OpenAI's key for other work. Another host gets it only if the config names it."""
        is_meant = self._is_provider(self.base_url) or "api_key_env" in self.model_fields_set
        return super().api_key() if is_meant else ""


class OpenAI(HostedEngine[OpenAISettings]):
    name = "An OpenAI-compatible engine"
    example_voice = "ash"
    # Self-hosted servers blend voices, as in `af_bella(2)+af_sky`, and many take the name for a file's.
    voice_pattern = re.compile(r"\w[\w .,:+()-]{0,127}")

    def __init__(self, settings: OpenAISettings) -> None:
        super().__init__(settings)
        self._accepted: Lru[int, _Delivery] = Lru(_MAX_KINDS_OF_CALL)
        """For each kind of call that the server refused at first, what it then took."""

    def _max_characters(self, params: VoiceParams) -> int:
        return 4096

    def _credentials(self, key: str) -> dict[str, str]:
        """Azure takes a key in a header of its own, and an Entra token, which is a JWT, as OpenAI does."""
        is_azure = self.settings.api_version or _is_azure(self.settings.base_url)
        if is_azure and not key.startswith("eyJ"):
            return {"api-key": key}
        return {"Authorization": f"Bearer {key}"}

    async def _pcm(self, utterance: Utterance) -> AsyncGenerator[Chunk, None]:
        async with self._reply(utterance, "wav", stream=True) as reply:
            async for chunk in reply.pcm(self.settings.sample_rate):
                yield chunk

    def _offers(self, audio_format: AudioFormat, timestamps: bool) -> bool:
        is_openais_rate = self.settings.sample_rate == RESPONSE_FORMATS["pcm"].sample_rate
        return is_openais_rate and not timestamps and audio_format in _FORMAT_NAMES

    async def _call(
        self, utterance: Utterance, audio_format: AudioFormat, timestamps: bool, stream: bool
    ) -> AsyncGenerator[Chunk, None]:
        rate, name = self.settings.sample_rate, _FORMAT_NAMES[audio_format]
        async with (
            self._reply(utterance, name, stream=stream) as reply,
            aclosing(reply.encoded(utterance, rate, audio_format)) as chunks,
        ):
            async for chunk in chunks:
                yield chunk

    @asynccontextmanager
    async def _reply(
        self, utterance: Utterance, response_format: str, *, stream: bool
    ) -> AsyncIterator["SpeechReply"]:
        """One synthesis, whose first bytes have arrived.

        Servers differ in what they take, and refuse the rest before they speak. So a refusal that blames the
        events or the format costs nothing, and the call is made again without them. What worked is used for
        calls like it from then on.
        """
        from sayonce.engines.kinds.openai.replies import SpeechReply  # The codecs are slow to import.

        params = utterance.params
        model = params.model or DEFAULT_MODEL
        events = stream and self.settings.events and not _MODELS_WITHOUT_EVENTS.search(model)
        wanted = _Delivery(response_format, events)
        # The options count, so that one caller's odd request does not take the events from everyone else.
        kind_of_call = hash((wanted, model, params.speed in (None, 1), frozenset(params.options)))
        delivery = self._accepted.get(kind_of_call) or wanted
        query = self.settings.query(params.query)
        async with AsyncExitStack() as stack:
            while True:
                try:
                    call = self._client.post(_ROUTE, query, _body(utterance, delivery), utterance)
                    reply = SpeechReply(await stack.enter_async_context(call))
                    break
                except Refusal as refusal:
                    if (plainer := _plainer(delivery, refusal, wanted)) is None:
                        raise
                    delivery = plainer
            if delivery != wanted:
                self._accepted.put(kind_of_call, delivery)
            async with aclosing(reply):
                await reply.read_opening()
                yield reply


def _plainer(refused: _Delivery, refusal: Refusal, wanted: _Delivery) -> _Delivery | None:
    """What to ask for next. The events are given up before WAV is, since only WAV must state its rate."""
    if refusal.status not in _BAD_REQUEST:
        return None
    if refused.events and _BLAMES_EVENTS.search(refusal.message):
        return refused._replace(events=False)
    if refused.response_format != "pcm" and _BLAMES_FORMAT.search(refusal.message):
        return wanted._replace(response_format="pcm")
    return None


def _is_azure(url: str) -> bool:
    return bool(_AZURE_HOST.search(urlsplit(url).hostname or ""))


def _body(utterance: Utterance, delivery: _Delivery) -> dict[str, Any]:
    params = utterance.params
    named = {
        "model": params.model or DEFAULT_MODEL,
        "input": utterance.text,
        "voice": {"id": params.voice} if _CUSTOM_VOICE.fullmatch(params.voice) else params.voice,
        "response_format": delivery.response_format,
        "speed": params.speed,
        "stream_format": "sse" if delivery.events else None,
    }
    return present(**{**params.options, **named})
