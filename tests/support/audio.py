"""Decoding replies as a player would."""

import io

import av
import numpy as np

from loadtest.simulator import audio_for
from sayonce_edge.model.formats import IN_WAV, SAMPLE_BYTES, Codec, format_named

DEMUXERS = {
    Codec.MP3: "mp3",
    Codec.PCM: "s16le",
    Codec.FLOAT: "f32le",
    **dict.fromkeys(IN_WAV, "wav"),
    Codec.ULAW: "mulaw",
    Codec.ALAW: "alaw",
    Codec.OPUS: "ogg",
    Codec.G722: "g722",
    Codec.GSM: "gsm",
    Codec.WEBM: "webm",
    Codec.M4A: "m4a",
}


def decode(data, audio_format):
    """The int16 samples and their rate. `audio_format` is an `AudioFormat` or its name.

    An MP3 comes out up to 80 ms longer than it went in: no header says how much the codec added.
    """
    if isinstance(audio_format, str):
        audio_format = format_named(audio_format)
    if audio_format.codec is Codec.PCM:
        return np.frombuffer(data, "<i2"), audio_format.sample_rate
    headerless = audio_format.codec in SAMPLE_BYTES
    options = {"sample_rate": str(audio_format.sample_rate)} if headerless else {}
    with av.open(io.BytesIO(data), format=DEMUXERS[audio_format.codec], options=options) as container:
        [stream] = container.streams.audio
        assert stream.codec_context.channels == 1
        to_int16 = av.AudioResampler(format="s16")
        frames = [out for frame in (*container.decode(stream), None) for out in to_int16.resample(frame)]
        samples = np.concatenate([np.zeros(0, "<i2"), *(frame.to_ndarray()[0] for frame in frames)])
        return samples, stream.codec_context.sample_rate


def seconds(data, audio_format):
    samples, rate = decode(data, audio_format)
    return len(samples) / rate


def is_speech(pcm, *sentences, voice="voice1", **fields):
    """Whether 24 kHz `pcm` is the simulator's audio for these sentences in order, with only silence between.

    A sentence is its text, or its text and its voice. The 50 ms at each end may be faded.
    """
    at, sounding = 0, 0
    for each in sentences:
        text, its_voice = (each, voice) if isinstance(each, str) else each
        tune = audio_for(text, its_voice, **fields)
        if (at := pcm.find(tune[2400:-2400], at)) < 0:
            return False
        at, sounding = at + len(tune) - 4800, sounding + len(tune) // 480
    frames = np.frombuffer(pcm[: len(pcm) // 480 * 480], "<i2").reshape(-1, 240)
    return abs(np.count_nonzero(np.abs(frames).max(axis=1) > 500) - sounding) <= len(sentences)
