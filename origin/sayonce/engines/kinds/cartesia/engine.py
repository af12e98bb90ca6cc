"""The Cartesia engine."""

import json
import re
from collections.abc import AsyncGenerator, Mapping
from hashlib import sha256
from typing import Any, ClassVar, Literal

from pydantic import Field

from sayonce.engines.hosted.engine import API_KEY_ENV, BASE_URL, HostedEngine, HostedSettings
from sayonce.engines.interface import Chunk, Utterance, unsupported
from sayonce_edge.dialects.cartesia import DEFAULT_MODEL
from sayonce_edge.dialects.cartesia.http import ENCODINGS, RATES, locale_of
from sayonce_edge.http.fields import present
from sayonce_edge.keys.provider_state import Resource
from sayonce_edge.model.formats import BITRATES, SAMPLE_BYTES, AudioFormat, Codec
from sayonce_edge.model.voice_params import VoiceParams

_VERSION = {"Cartesia-Version": "2026-08-14"}
_ENCODING_NAMES = {codec: name for name, codec in ENCODINGS.items()}
_BEFORE_SONIC_3 = re.compile(r"sonic(?:-(?:2|turbo|lite|english|multilingual))?(?:-20[0-9-]+)?")
_OWN_FIELDS = (
    *("transcript", "model_id", "voice", "language", "locale", "generation_config", "output_format"),
    *("add_timestamps", "use_normalized_timestamps", "duration", "save"),
)


class CartesiaSettings(HostedSettings):
    provider: ClassVar[str] = "Cartesia"
    domain: ClassVar[str] = "cartesia.ai"
    rates: ClassVar[tuple[int, ...]] = RATES

    kind: Literal["cartesia"] = Field(default="cartesia", description="Cartesia, over HTTP.")
    base_url: str = Field(default="https://api.cartesia.ai", description=BASE_URL)
    api_key_env: str = Field(default="CARTESIA_API_KEY", description=API_KEY_ENV)


class Cartesia(HostedEngine[CartesiaSettings]):
    name = "Cartesia"
    example_voice = "6ccbfb76-1fc6-48f7-b71d-91ac6298247b"
    has_timings = True

    def check_options(self, params: VoiceParams) -> None:
        self._refuse_options(params, *_OWN_FIELDS)
        if "speed" in params.settings:
            raise unsupported("Give Cartesia's speed as `speed`, not among the settings.")
        if _BEFORE_SONIC_3.fullmatch(params.model or "") and (config := _generation_config(params)):
            raise unsupported(
                f"{params.model} would ignore `{next(iter(config))[:40]}`. Use sonic-3 or later."
            )

    async def read_stored(self, resource: Resource) -> Mapping[str, Any] | None:
        """A dictionary has no version, so a digest of its entries stands for one."""
        if self._connected is None or not self.has_voice(resource.id):
            return None
        match await self._client.get(f"/pronunciation-dicts/{resource.id}"):
            case {"items": list(items)} if all(isinstance(each, dict) for each in items):
                entries = [[each.get(name) for name in ("text", "alias", "case_sensitive")] for each in items]
                return {"version": sha256(json.dumps(entries).encode()).hexdigest()[:32]}
        return None

    def _credentials(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}", **_VERSION}

    def _pcm(self, utterance: Utterance) -> AsyncGenerator[Chunk, None]:
        return self._call(utterance, AudioFormat(Codec.PCM, self.settings.sample_rate), True, True)

    def _offers(self, audio_format: AudioFormat, timestamps: bool) -> bool:
        is_file = audio_format.is_wav or (audio_format.codec is Codec.MP3 and audio_format.kbps in BITRATES)
        is_offered = audio_format.codec in SAMPLE_BYTES or (is_file and not timestamps)
        return is_offered and audio_format.sample_rate in RATES

    async def _call(
        self, utterance: Utterance, audio_format: AudioFormat, timestamps: bool, stream: bool
    ) -> AsyncGenerator[Chunk, None]:
        from sayonce.engines.kinds.cartesia.replies import chunks_in  # The HTTP stack is slow to import.

        has_events = audio_format.codec in SAMPLE_BYTES and (timestamps or stream)
        path, body = "/tts/sse" if has_events else "/tts/bytes", _body(utterance, audio_format, timestamps)
        async with self._client.post(path, utterance.params.query, body, utterance, _VERSION) as response:
            if has_events:
                async for chunk in chunks_in(response, utterance, self._client):
                    yield chunk
            else:
                async for audio in response.audio():
                    yield Chunk(audio)


def _generation_config(params: VoiceParams) -> dict[str, Any]:
    config = present(**params.settings, speed=params.speed)
    return {name: value for name, value in config.items() if name not in ("speed", "volume") or value != 1}


def _body(utterance: Utterance, audio_format: AudioFormat, timestamps: bool) -> dict[str, Any]:
    params = utterance.params
    timing = {"add_timestamps": True, "use_normalized_timestamps": False} if timestamps else {}
    return present(**params.options) | present(
        transcript=utterance.text,
        model_id=params.model or DEFAULT_MODEL,
        voice={"mode": "id", "id": params.voice},
        language=locale_of(params.language),
        generation_config=_generation_config(params) or None,
        output_format=_output_format(audio_format),
        **timing,
    )


def _output_format(audio_format: AudioFormat) -> dict[str, Any]:
    rate = audio_format.sample_rate
    if audio_format.kbps:
        return {"container": "mp3", "sample_rate": rate, "bit_rate": audio_format.kbps * 1000}
    encoding = _ENCODING_NAMES[audio_format.without_wav_header.codec]
    return {"container": "wav" if audio_format.is_wav else "raw", "sample_rate": rate, "encoding": encoding}
