"""Encoded audio, remembered so that a load run's repeated prompts cost the simulator nothing."""

import asyncio
import hashlib
from collections import OrderedDict

from sayonce_edge.model.formats import AudioFormat, Codec

_MAX_BYTES = 128 * 2**20


class Renditions:
    def __init__(self) -> None:
        self._recent: OrderedDict[tuple[bytes, AudioFormat], bytes] = OrderedDict()
        self._bytes = 0

    async def of(self, pcm: bytes, audio_format: AudioFormat) -> bytes:
        if audio_format.codec is Codec.PCM:
            return pcm
        key = (hashlib.sha256(pcm).digest(), audio_format)
        if key not in self._recent:
            audio = await asyncio.to_thread(_encode, pcm, audio_format)
            if key not in self._recent:
                self._recent[key] = audio
                self._bytes += len(audio)
        self._recent.move_to_end(key)
        audio = self._recent[key]
        while self._bytes > _MAX_BYTES:
            self._bytes -= len(self._recent.popitem(last=False)[1])
        return audio


def _encode(pcm: bytes, audio_format: AudioFormat) -> bytes:
    from sayonce.audio.encode import encode  # Behind a gateway only PCM is asked for: spare it the codecs.

    return encode(pcm, audio_format.sample_rate, audio_format)
