import io

import av
import numpy as np
import pytest

from loadtest.simulator.speech import audio_for
from sayonce.audio.encode import encode
from sayonce_edge.errors import Refusal
from sayonce_edge.model.formats import Codec, format_named
from sayonce_edge.sockets.splicing import splicer_for
from tests.support.audio import decode

FORMATS = [
    *("pcm_8000", "pcm_22050", "wav_24000", "ulaw_8000", "alaw_8000", "flac_22050", "flac_48000"),
    *("mp3_8000_32", "mp3_22050_32", "mp3_44100_128", "aac_22050_64", "opus_48000_32", "opus_16000_192"),
    *("float_44100", "wavfloat_24000", "wavulaw_8000", "wavalaw_8000", "webm_24000_24"),
]
RATE = 24000
FIRST, SECOND = audio_for("x" * 20, "a"), audio_for("y" * 30, "a")


def spliced(name, *sentences, pause=400, step=777):
    splicer, packets = splicer_for(format_named(name)), []
    for index, data in enumerate(sentences):
        packets += splicer.pause(pause, 0) if index else []
        for start in range(0, len(data), step):
            packets += splicer.feed(data[start : start + step])
        packets += splicer.end()
    packets += splicer.finish()
    return b"".join(each.data for each in packets), sum(each.ms for each in packets)


def encoded(name, *clips):
    return [encode(pcm, RATE, splicer_for(format_named(name)).source) for pcm in clips]


def decoded(data, name):
    if format_named(name).codec not in (Codec.FLAC, Codec.AAC):
        return decode(data, name)
    with av.open(io.BytesIO(data)) as container:
        [stream] = container.streams.audio
        stream.codec_context.options = {"err_detect": "crccheck+explode"}
        to_int16 = av.AudioResampler(format="s16")
        frames = [out for frame in container.decode(stream) for out in to_int16.resample(frame)]
        return np.concatenate([frame.to_ndarray()[0] for frame in frames]), stream.codec_context.sample_rate


def sounding_ms(samples, rate):
    """The lengths of the stretches of sound and of silence between them."""
    size = rate // 100
    loud = np.abs(samples[: len(samples) // size * size].astype(int)).reshape(-1, size).max(axis=1) > 1500
    edges = np.flatnonzero(np.diff(np.concatenate(([0], loud, [0]))))
    return list(np.diff(edges) * size * 1000 / rate)


@pytest.mark.parametrize("name", FORMATS)
def test_sentences_decode_as_one_stream_with_a_pause(name):
    data, ms = spliced(name, *encoded(name, FIRST, SECOND))
    samples, rate = decoded(data, name)
    first, pause, second = sounding_ms(samples, rate)
    assert (first, second) == pytest.approx((1200, 1800), abs=40)
    assert 370 <= pause <= 700
    assert len(samples) * 1000 / rate == pytest.approx(ms, abs=10)
    assert all(data.count(header) <= 1 for header in (b"RIFF", b"OpusHead", b"fLaC"))


@pytest.mark.parametrize("name", ["g722_16000", "gsm_8000", "m4a_24000_64"])
def test_a_format_that_cannot_be_spliced_is_refused(name):
    with pytest.raises(Refusal, match="over HTTP"):
        splicer_for(format_named(name))


def test_flac_is_lossless():
    data, _ = spliced("flac_24000", FIRST * 3)
    assert decoded(data, "flac_24000")[0].tobytes() == FIRST * 3


@pytest.mark.parametrize("name", ["pcm_24000", "ulaw_8000", "alaw_8000", "float_24000"])
def test_padded_clips_are_trimmed_to_the_pause(name):
    padding = bytes(RATE)
    clips = encoded(name, padding + FIRST + padding, padding + SECOND + padding)
    assert sounding_ms(*decoded(spliced(name, *clips)[0], name))[1] == pytest.approx(480, abs=20)
    assert spliced(name, clips[0])[0] == clips[0]


def test_a_providers_mp3_loses_its_tags_and_its_stated_length():
    file = io.BytesIO()
    with av.open(file, "w", format="mp3") as container:
        stream = container.add_stream("libmp3lame", rate=RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.frombuffer(FIRST, "<i2")[None], format="s16", layout="mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    assert file.getvalue().startswith(b"ID3")
    assert b"Info" in file.getvalue()
    data, _ = spliced("mp3_24000_48", file.getvalue(), file.getvalue())
    assert b"ID3" not in data
    assert b"Info" not in data
    assert len(sounding_ms(*decoded(data, "mp3_24000_48"))) == 3


@pytest.mark.parametrize("name", ["mp3_22050_32", "aac_22050_64", "opus_48000_32"])
def test_damaged_audio_is_refused(name):
    [whole] = encoded(name, FIRST)
    for damaged in (whole[:-3], b"<html>Try again later, please.</html>"):
        with pytest.raises(Refusal, match="not valid"):
            spliced(name, damaged)
