"""One utterance on a local engine, and the checks that such engines share."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from typing import Any

from sayonce.engines.checks import refuse_dialogue, refuse_named_style
from sayonce.engines.interface import Chunk, EngineFailure
from sayonce.engines.local.pool import Pool
from sayonce.engines.local.reading import reading_of
from sayonce.engines.local.timeline import Timeline, sounds
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.model.voice_params import VoiceParams

_SLOWEST, _FASTEST = 0.5, 2.5


def check_options(engine: str, params: VoiceParams) -> None:
    if params.speed is not None and not _SLOWEST <= params.speed <= _FASTEST:
        raise Refusal(Cause.UNSUPPORTED_OPTION, f"For {engine}, speed is from {_SLOWEST} to {_FASTEST}.")
    refuse_named_style(engine, params)
    refuse_dialogue(engine, params)


async def spoken(
    pool: Pool, text: str, job: Mapping[str, Any], *, espeak_voice: str, sample_rate: int
) -> AsyncGenerator[Chunk, None]:
    reading = reading_of(text, espeak_voice)
    if not any(map(sounds, reading.text)):
        raise Refusal(Cause.UNSPEAKABLE_TEXT, "The text has nothing but markup and punctuation.")
    timeline = Timeline(text)
    size = 0
    async with aclosing(pool.run({**job, "text": reading.text})) as frames:
        async for frame in frames:
            if isinstance(frame, bytes):
                size += len(frame)
                yield Chunk(frame)
            elif frame.position < len(reading.sources):
                mark = frame._replace(position=reading.sources[frame.position])
                if timings := timeline.add(mark):
                    yield Chunk(b"", timings)
    if not size:
        raise EngineFailure("The engine made no audio.")
    if timings := timeline.finish(size // 2 * 1000 // sample_rate):
        yield Chunk(b"", timings)
