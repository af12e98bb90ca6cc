"""Standing in for a provider that lacks the format, or the timestamps, that observe mode must answer with."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from sayonce.audio.pacing import PacedEncoder
from sayonce.engines.interface import Chunk, Utterance
from sayonce_edge.model.formats import AudioFormat
from sayonce_edge.text.durations import estimate_timings


async def transcoded(
    speech: AsyncGenerator[Chunk, None], utterance: Utterance, sample_rate: int, audio_format: AudioFormat
) -> AsyncGenerator[Chunk, None]:
    """If `speech` has no timings, an estimate comes with the last audio."""
    encoder = PacedEncoder(audio_format, sample_rate)
    odd, size, is_timed = b"", 0, False
    async with aclosing(speech):
        async for chunk in speech:
            pcm = odd + chunk.audio
            whole = len(pcm) & ~1
            odd, size, is_timed = pcm[whole:], size + whole, is_timed or chunk.timings is not None
            yield Chunk(b"".join([each async for each in encoder.encode(pcm[:whole])]), chunk.timings)
    length_ms = size * 500 // sample_rate
    timings = None if is_timed else estimate_timings(utterance.text, utterance.params.language, 0, length_ms)
    yield Chunk(await encoder.finish(), timings)
