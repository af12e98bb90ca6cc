"""The engine for OpenAI's speech route, and for any server that copies it."""

import re
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any, ClassVar, Literal

from pydantic import Field

from sayonce.engines.checks import refuse_dialogue, refuse_named_style, refuse_pitch
from sayonce.engines.hosted import API_KEY_ENV, BASE_URL, MAX_LINE_BYTES, Hosted, HostedSettings
from sayonce.engines.port import Chunk, EngineFailure, Utterance
from sayonce.engines.replies import audio_from
from sayonce.engines.wav_stream import samples_of
from sayonce_edge.dialects.openai import DEFAULT_MODEL, RESPONSE_FORMATS
from sayonce_edge.fields import present
from sayonce_edge.formats import AudioFormat
from sayonce_edge.voicing import Voicing

_NAME = "An OpenAI-compatible engine"
_FORMAT_NAMES = {audio_format: name for name, audio_format in RESPONSE_FORMATS.items()}
_MODELS_WITHOUT_EVENTS = ("tts-1",)
_CUSTOM_VOICE = re.compile(r"voice_[A-Za-z0-9]{4,}")


class OpenAISettings(HostedSettings):
    provider: ClassVar[str] = "OpenAI"
    domain: ClassVar[str] = "openai.com"

    kind: Literal["openai"] = Field(default="openai", description="OpenAI, or a server that copies it.")
    base_url: str = Field(default="https://api.openai.com/v1", description=BASE_URL)
    api_key_env: str = Field(default="OPENAI_API_KEY", description=API_KEY_ENV)
    events: bool = Field(
        default=True, description="Ask for server-sent events, the last of which says the audio is whole."
    )

    @classmethod
    def _base_path(cls, path: str) -> str:
        return path or "/v1"

    def api_key(self) -> str:
        """Many shells hold OpenAI's key for other work. Another host gets it only if the config names it."""
        is_meant = self._is_provider(self.base_url) or "api_key_env" in self.model_fields_set
        return super().api_key() if is_meant else ""


class OpenAI(Hosted[OpenAISettings]):
    # Self-hosted servers blend voices, as in `af_bella(2)+af_sky`, and many take the name for a file's.
    _voice_id = re.compile(r"\w[\w .,:+()-]{0,127}")
    _key_header = "Authorization"
    _key_prefix = "Bearer "

    def check(self, voicing: Voicing) -> None:
        self._check_voice(voicing.voice)
        refuse_pitch(_NAME, voicing)
        refuse_named_style(_NAME, voicing)
        refuse_dialogue(_NAME, voicing)

    def _max_characters(self, voicing: Voicing) -> int:
        return 4096

    def _pcm(self, utterance: Utterance) -> AsyncGenerator[Chunk, None]:
        wav = self._call(utterance, RESPONSE_FORMATS["wav"], False, True)
        return samples_of(wav, self._settings.sample_rate)

    def _offers(self, audio_format: AudioFormat, timestamps: bool) -> bool:
        is_openais_rate = self._settings.sample_rate == RESPONSE_FORMATS["pcm"].sample_rate
        return is_openais_rate and not timestamps and audio_format in _FORMAT_NAMES

    async def _call(
        self, utterance: Utterance, audio_format: AudioFormat, timestamps: bool, stream: bool
    ) -> AsyncGenerator[Chunk, None]:
        from sayonce.engines.provider import read_audio, read_lines

        body = _body(utterance, audio_format, events=stream and self._settings.events)
        async with self._provider.post("/audio/speech", utterance.voicing.query, body, utterance) as response:
            # A server that has no events ignores the request for them.
            has_events = response.headers.get("content-type", "").startswith("text/event-stream")
            reply = _deltas(read_lines(response, MAX_LINE_BYTES)) if has_events else read_audio(response)
            async for audio in reply:
                yield Chunk(audio)


async def _deltas(lines: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """Reads on after `done`, so that the connection can be used again."""
    from sayonce.engines.provider import parsed

    is_done = False
    async for line in lines:
        field, _, data = line.partition(b":")
        if is_done or field != b"data" or data.strip() == b"[DONE]":
            continue
        match parsed(data):
            case {"type": "speech.audio.delta"} as delta:
                yield audio_from(delta.get("audio", delta.get("delta")))
            case {"type": "speech.audio.done"}:
                is_done = True
            case {"type": "error" | "speech.audio.error"} | {"error": dict() | str()}:
                raise EngineFailure("The provider reported an error partway through its reply.")
    if not is_done:
        raise EngineFailure("The provider's events ended before `speech.audio.done`.")


def _body(utterance: Utterance, audio_format: AudioFormat, *, events: bool) -> dict[str, Any]:
    voicing = utterance.voicing
    model = voicing.model or DEFAULT_MODEL
    named = {
        "model": model,
        "input": utterance.text,
        "voice": {"id": voicing.voice} if _CUSTOM_VOICE.fullmatch(voicing.voice) else voicing.voice,
        "response_format": _FORMAT_NAMES[audio_format],
        "speed": voicing.speed,
        "stream_format": "sse" if events and not model.startswith(_MODELS_WITHOUT_EVENTS) else None,
    }
    return present(**{**voicing.options, **named})
