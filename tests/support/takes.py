"""Takes to check, and voices that sound nothing like speech."""

import re
from itertools import accumulate

import numpy as np

from sayonce.engines.interface import Chunk, Utterance
from sayonce.fills.take import Take
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.timings import Timings

RATE = 24000


def take_of(text, pcm, timings=None, rate=RATE, language=None):
    take = Take(Utterance(text, VoiceParams("v", language=language)), rate)
    take.add(Chunk(pcm, timings))
    return take


def spans_of(pieces):
    """Where each piece lies once they are joined with spaces."""
    starts = accumulate((len(piece) + 1 for piece in pieces), initial=0)
    return [(start, start + len(piece)) for start, piece in zip(starts, pieces, strict=False)]


def even_timings(text, ms=60):
    edges = tuple(round(index * ms) for index in range(len(text) + 1))
    return Timings(text, edges[:-1], edges[1:])


def tone(seed, ms):
    hertz = 200 + 50 * (sum(seed.encode()) % 23)
    return (8000 * np.sin(np.arange(RATE * ms // 1000) * 2 * np.pi * hertz / RATE)).astype("<i2").tobytes()


def silence(ms):
    return bytes(RATE * ms // 1000 * 2)


def gapless(text, ms=60):
    return b"".join(tone(character, ms) for character in text)


def gaps_after_sentences(text):
    return silence(60).join(map(gapless, re.split(r"(?<=[.?!।]) ", text)))


def gaps_after_words(text):
    return b"".join(tone(character, 60) if character.isalnum() else silence(60) for character in text)


def tone_per_word(text):
    return b"".join(tone(word, 240) + silence(60) for word in text.split())
