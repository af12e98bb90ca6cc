"""From the bytes of a provider's reply to an engine's PCM, without holding the event loop."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing

from sayonce.engines.bare_pcm import BarePcmReader
from sayonce.engines.interface import Chunk
from sayonce.engines.wav_stream import WavReader

_SLICE_BYTES = 64 * 1024


async def decoded(
    reply: AsyncGenerator[Chunk, None], reader: WavReader | BarePcmReader
) -> AsyncGenerator[Chunk, None]:
    async with aclosing(reply):
        async for chunk in reply:
            for start in range(0, len(chunk.audio), _SLICE_BYTES):
                if start:
                    await asyncio.sleep(0)
                yield Chunk(reader.feed(chunk.audio[start : start + _SLICE_BYTES]))
    yield Chunk(reader.finish())


async def peeked(audio: AsyncIterator[bytes], count: int) -> tuple[bytes, AsyncGenerator[Chunk, None]]:
    """At least the first `count` bytes, if there are so many, and the whole reply from its start."""
    opening = b""
    while len(opening) < count and (data := await anext(audio, None)) is not None:
        opening += data

    async def whole() -> AsyncGenerator[Chunk, None]:
        yield Chunk(opening)
        async for data in audio:
            yield Chunk(data)

    return opening, whole()
