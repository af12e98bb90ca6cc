"""Driving an engine directly."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

from sayonce.engines.interface import Utterance
from sayonce.engines.registry import build_engine
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.timings import Timings


@dataclass
class Heard:
    audio: bytes
    timings: Timings


@asynccontextmanager
async def running(settings, voices=()):
    engine = build_engine(settings)
    try:
        await engine.start(voices)
        yield engine
    finally:
        await engine.close()


async def listen(chunks):
    chunks = [chunk async for chunk in chunks]
    audio = b"".join(chunk.audio for chunk in chunks)
    return Heard(audio, Timings.chained(chunk.timings for chunk in chunks if chunk.timings))


async def say(engine, text, voice, **params):
    return await listen(engine.speak(Utterance(text, VoiceParams(voice, **params))))
