"""Reading a reply from OpenAI's speech route, with the signs by which a server says it stopped early."""

import re
from collections.abc import AsyncGenerator

from sayonce.engines.hosted.client import ProviderResponse, parsed
from sayonce.engines.hosted.pcm import (
    SIGNATURE_BYTES,
    BarePcmReader,
    SampleLayout,
    decoded,
    starts_like_a_file,
    stated_layout,
    transcoded,
)
from sayonce.engines.hosted.wav import WavReader
from sayonce.engines.interface import Chunk, EngineFailure, Utterance, audio_from
from sayonce_edge.model.formats import AudioFormat, Codec

_EARLY_FINISH = re.compile(r"length|max|limit|trunc|incomplete|abort|cancel|error|fail|time|filter", re.I)
_REASON_FIELDS = ("finish_reason", "stop_reason", "status")
_CUT_SHORT = "The provider says that it stopped before the end of the text."


class SpeechReply:
    def __init__(self, response: ProviderResponse) -> None:
        self._response = response
        self._headers = dict(response.headers)
        """Once an event has stated a `sample_rate`, it is here as `x-sample-rate`."""
        self._audio = self._read()
        self._opening = b""

    async def read_opening(self) -> None:
        """Call this first. It reads enough to show what kind of audio the server really sent."""
        while len(self._opening) < SIGNATURE_BYTES and (data := await anext(self._audio, None)) is not None:
            self._opening += data

    def pcm(self, rate: int) -> AsyncGenerator[Chunk, None]:
        if self._opening.startswith(b"RIFF"):
            return decoded(self._chunks(), WavReader(rate))
        return decoded(self._chunks(), BarePcmReader(stated_layout(self._headers, rate), rate))

    def encoded(self, utterance: Utterance, rate: int, wanted: AudioFormat) -> AsyncGenerator[Chunk, None]:
        """Bare PCM in place of a file, or at another rate than OpenAI's, is made into what was asked for."""
        if not self._opening or starts_like_a_file(self._opening):
            return self._chunks()
        if wanted.codec is Codec.PCM and stated_layout(self._headers, rate) == SampleLayout(rate):
            return self._chunks()
        return transcoded(self.pcm(rate), utterance, rate, wanted)

    async def aclose(self) -> None:
        await self._audio.aclose()

    async def _chunks(self) -> AsyncGenerator[Chunk, None]:
        yield Chunk(self._opening)
        async for data in self._audio:
            yield Chunk(data)

    async def _read(self) -> AsyncGenerator[bytes, None]:
        if _EARLY_FINISH.search(self._headers.get("x-finish-reason", "")):
            raise EngineFailure(_CUT_SHORT)
        # A server that has no events ignores the request for them.
        has_events = self._headers.get("content-type", "").startswith("text/event-stream")
        async for audio in self._deltas() if has_events else self._response.audio():
            yield audio

    async def _deltas(self) -> AsyncGenerator[bytes, None]:
        """Reads on after `done`, so that the connection can be used again."""
        is_done = False
        async for line in self._response.lines():
            field, _, data = line.partition(b":")
            if is_done or field != b"data" or data.strip() == b"[DONE]":
                continue
            event = parsed(data)
            if not isinstance(event, dict):
                continue
            if event.get("truncated") or any(_is_early(event.get(name)) for name in _REASON_FIELDS):
                raise EngineFailure(_CUT_SHORT)
            if "sample_rate" in event:
                self._headers["x-sample-rate"] = str(event["sample_rate"])
            match event:
                case {"type": "speech.audio.delta"}:
                    yield audio_from(event.get("audio", event.get("delta")))
                case {"type": "error" | "speech.audio.error"} | {"error": dict() | str()}:
                    raise EngineFailure("The provider reported an error partway through its reply.")
                case {"type": "speech.audio.done"}:
                    is_done = True
        if not is_done:
            raise EngineFailure("The provider's events ended before `speech.audio.done`.")


def _is_early(reason: object) -> bool:
    return isinstance(reason, str) and bool(_EARLY_FINISH.search(reason))
