"""People's speech, and the smallest recogniser, shared between tests."""

import io
from functools import cache

import av
import numpy as np

from devtools.recorded_speech import telephone_prompts
from sayonce.listening.recogniser import Recogniser


@cache
def tiny():
    return Recogniser("tiny")


@cache
def prompt(name):
    """The samples and the text of one of Asterisk's prompts."""
    [found] = [each for each in telephone_prompts() if each.name == name]
    return found.samples(), found.text


def silence(seconds):
    return np.zeros(round(seconds * 16_000), np.float32)


def pcm_of(samples):
    return (samples * 32767).astype("<i2").tobytes()


def encoded(samples, container="wav", codec="pcm_s16le", rate=16_000, layout="mono"):
    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        stream = output.add_stream(codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = 16_000, 0
        output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
    return file.getvalue()
