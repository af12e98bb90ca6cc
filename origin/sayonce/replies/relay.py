"""Observe mode's path: the provider's own bytes, passed on untouched."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from sayonce.engines.interface import Chunk, RelayingEngine, Utterance
from sayonce.fills.admission import Turn
from sayonce.fills.engine_queue import EngineQueue
from sayonce.replies.job import Job
from sayonce_edge.timings import Piece


async def relayed(
    job: Job, queue: EngineQueue, engine: RelayingEngine, turn: Turn
) -> AsyncGenerator[Piece, None]:
    """Only the queue is timed: a route that does not stream is as slow as it was without Sayonce."""
    speech = job.speech
    utterance = Utterance(speech.text, job.resolved.params, speech.context, speech.zero_retention)

    def call(heard: Utterance) -> AsyncGenerator[Chunk, None]:
        return engine.relay(heard, speech.format, timestamps=speech.timestamps, stream=speech.stream)

    try:
        async with aclosing(queue.stream(turn, utterance, call, can_fall_back=True)) as chunks:
            async for chunk in chunks:
                if chunk.timings:
                    yield chunk.timings
                if chunk.audio:
                    yield chunk.audio
    finally:
        queue.admission.release(turn)
