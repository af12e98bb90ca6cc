"""The Sarvam engine."""

import re
from collections.abc import AsyncGenerator
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from sayonce.engines.hosted.engine import API_KEY_ENV, BASE_URL, HostedEngine, HostedSettings
from sayonce.engines.interface import Chunk, Utterance, audio_from, not_audio
from sayonce_edge.dialects.sarvam.http import CODECS, DEFAULT_KBPS, DEFAULT_MODEL
from sayonce_edge.http.fields import present
from sayonce_edge.model.formats import BITRATES, OPUS_RATES, PCM_RATES, AudioFormat, Codec
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.language import primary

_CODEC_NAMES = {codec: name for name, codec in CODECS.items()}
_HIGHEST_STREAMED_RATE = 24000


class SarvamSettings(HostedSettings):
    provider: ClassVar[str] = "Sarvam"
    domain: ClassVar[str] = "sarvam.ai"

    kind: Literal["sarvam"] = Field(default="sarvam", description="Sarvam, over HTTP.")
    base_url: str = Field(default="https://api.sarvam.ai", description=BASE_URL)
    api_key_env: str = Field(default="SARVAM_API_KEY", description=API_KEY_ENV)
    stream: bool = Field(
        default=False, description="Use the streaming route: sound comes sooner, but no length is stated."
    )
    not_in_key = HostedSettings.not_in_key | {"stream"}

    @model_validator(mode="after")
    def _streamable_rate(self) -> Self:
        if self.stream and self.sample_rate > _HIGHEST_STREAMED_RATE:
            raise ValueError(f"Sarvam streams at a sample_rate of at most {_HIGHEST_STREAMED_RATE}")
        return self

    @classmethod
    def _base_path(cls, path: str) -> str:
        return path.removesuffix("/text-to-speech")


class Sarvam(HostedEngine[SarvamSettings]):
    name = "Sarvam"
    example_voice = "ritu"
    voice_pattern = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.:-]{0,127}")
    has_pitch = True
    key_header = "api-subscription-key"

    def check(self, params: VoiceParams) -> None:
        super().check(params)
        self._refuse_options(params, "inputs", "model", "pace", "pitch")

    def _max_characters(self, params: VoiceParams) -> int:
        return 1500 if params.model == "bulbul:v2" else 2500

    def _pcm(self, utterance: Utterance) -> AsyncGenerator[Chunk, None]:
        from sayonce.engines.hosted.pcm import decoded  # The codecs are slow to import.
        from sayonce.engines.hosted.wav import WavReader

        # Only the streaming route takes a request that names no language.
        stream = self.settings.stream or utterance.params.language is None
        rate = self.settings.sample_rate
        return decoded(self._call(utterance, AudioFormat(Codec.WAV, rate), False, stream), WavReader(rate))

    def _offers(self, audio_format: AudioFormat, timestamps: bool) -> bool:
        rates = OPUS_RATES if audio_format.codec is Codec.OPUS else PCM_RATES
        is_known = audio_format.codec in _CODEC_NAMES and audio_format.sample_rate in rates
        return is_known and not timestamps and audio_format.kbps in (None, *BITRATES)

    async def _call(
        self, utterance: Utterance, audio_format: AudioFormat, timestamps: bool, stream: bool
    ) -> AsyncGenerator[Chunk, None]:
        path = "/text-to-speech/stream" if stream else "/text-to-speech"
        body = _body(utterance, audio_format, stream)
        async with self._client.post(path, utterance.params.query, body, utterance) as response:
            if stream:
                async for audio in response.audio():
                    yield Chunk(audio)
                return
            match await response.json():
                case {"audios": list(audios)}:
                    yield Chunk(b"".join(map(audio_from, audios)))
                case _:
                    raise not_audio()


def _body(utterance: Utterance, audio_format: AudioFormat, stream: bool) -> dict[str, Any]:
    params, kbps = utterance.params, audio_format.kbps
    language = primary(params.language)
    named = present(
        text=utterance.text,
        language_code=language and f"{'od' if language == 'or' else language}-IN",
        speaker=params.voice,
        pace=params.speed,
        pitch=params.pitch,
        # The streaming route assumes another model than the one that keys take for granted.
        model=params.model or (DEFAULT_MODEL if stream else None),
        speech_sample_rate=audio_format.sample_rate,
        output_audio_codec=_CODEC_NAMES[audio_format.codec],
        output_audio_bitrate=None if kbps in (None, DEFAULT_KBPS) else f"{kbps}k",
    )
    return present(**params.options) | named
