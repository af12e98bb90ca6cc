import gc
import io
import wave
from itertools import pairwise

import av
import numpy as np
import psutil
import pytest
import soundfile

from sayonce.audio.encode import Encoder, encode
from sayonce_edge.model.formats import ALL_FORMATS, FORMATS, Codec
from sayonce_edge.model.wav import with_true_sizes
from tests.support.audio import decode

NAMES = [*FORMATS, "g722_16000", "gsm_8000", "pcm_12000", "pcm_192000", "mp3_24000_160"]
NAMES += ["float_44100", "wavfloat_24000", "wavulaw_8000", "wavalaw_8000", "webm_48000_32"]
every_format = pytest.mark.parametrize("audio_format", [ALL_FORMATS[name] for name in NAMES], ids=NAMES)
PADDING_SECONDS = {Codec.MP3: 0.08, Codec.GSM: 0.02, Codec.G722: 1 / 16_000}


def tone(samples, rate):
    return (8000 * np.sin(np.arange(samples) * 2 * np.pi * 440 / rate)).astype("<i2").tobytes()


@every_format
@pytest.mark.parametrize("rate", [22_050, 24_000])
def test_the_same_sound_comes_back_at_the_same_length(audio_format, rate):
    samples, decoded_rate = decode(encode(tone(rate + 17, rate), rate, audio_format), audio_format)
    assert decoded_rate == audio_format.sample_rate
    extra = len(samples) - round((rate + 17) * decoded_rate / rate)
    assert 0 <= extra <= PADDING_SECONDS.get(audio_format.codec, 0) * decoded_rate
    assert np.argmax(np.abs(np.fft.rfft(samples, decoded_rate))) == 440
    assert samples[decoded_rate // 4 : -decoded_rate // 4].std() == pytest.approx(8000 / 2**0.5, rel=0.1)


@every_format
def test_many_feeds_give_the_very_bytes_of_one(audio_format):
    pcm, encoder = tone(12_000, 24_000), Encoder(audio_format, 24_000)
    cuts = [0, 0, 2, 4, 350, 350, 9000, 9002, len(pcm)]
    streamed = b"".join(encoder.feed(pcm[a:b]) for a, b in pairwise(cuts)) + encoder.finish()
    assert with_true_sizes(streamed) == encode(pcm, 24_000, audio_format)


@every_format
@pytest.mark.parametrize("pcm", [tone(2400, 24_000), bytes(4800)], ids=["tone", "silence"])
def test_the_first_100_ms_already_give_playable_audio(audio_format, pcm):
    samples, rate = decode(Encoder(audio_format, 24_000).feed(pcm), audio_format)
    # The WebM muxer keeps its latest packet back.
    assert len(samples) / rate >= (0.03 if audio_format.codec is Codec.WEBM else 0.04)


@every_format
def test_a_reply_of_one_millisecond_is_not_lost(audio_format):
    if audio_format.codec is Codec.MP3:
        assert encode(tone(24, 24_000), 24_000, audio_format).startswith(b"\xff")
    elif audio_format.codec is Codec.WEBM:
        assert 48 <= len(decode(encode(tone(24, 24_000), 24_000, audio_format), audio_format)[0]) <= 960
    else:
        samples, rate = decode(encode(tone(24, 24_000), 24_000, audio_format), audio_format)
        assert len(samples) == (160 if audio_format.codec is Codec.GSM else round(rate / 1000))


def test_pcm_at_its_own_rate_is_copied():
    assert encode(tone(999, 8000), 8000, FORMATS["pcm_8000"]) == tone(999, 8000)


def test_a_wav_has_one_44_byte_header():
    pcm = tone(999, 8000)
    data = encode(pcm, 8000, FORMATS["wav_8000"])
    assert data[44:] == pcm
    with wave.open(io.BytesIO(data)) as file:
        assert file.getparams()[:4] == (1, 2, 8000, 999)


@pytest.mark.parametrize(("bare", "subtype"), [("float", "FLOAT"), ("ulaw", "ULAW"), ("alaw", "ALAW")])
def test_other_samples_in_a_wav_are_the_bare_ones_after_44_bytes(bare, subtype):
    pcm = tone(999, 8000)
    data = encode(pcm, 8000, ALL_FORMATS[f"wav{bare}_8000"])
    assert data[44:] == encode(pcm, 8000, ALL_FORMATS[f"{bare}_8000"])
    assert int.from_bytes(data[40:44], "little") == len(data) - 44
    info = soundfile.info(io.BytesIO(data))
    assert (info.subtype, info.samplerate, info.frames) == (subtype, 8000, 999)


def test_an_m4a_is_the_same_however_it_is_fed_and_starts_with_the_sound():
    pcm, m4a = tone(24_000, 24_000), ALL_FORMATS["m4a_24000_64"]
    encoder = Encoder(m4a, 24_000)
    data = encoder.feed(pcm[:700]) + encoder.feed(pcm[700:]) + encoder.finish()
    assert data == encode(pcm, 24_000, m4a)
    assert data[4:12] == b"ftypM4A "
    samples, _ = decode(data, m4a)
    assert 0 <= len(samples) - 24_000 < 1024
    assert np.corrcoef(samples[:24_000], np.frombuffer(pcm, "<i2"))[0, 1] > 0.99


def test_an_mp3_declares_no_length():
    data = encode(tone(24_000, 24_000), 24_000, FORMATS["mp3_44100_128"])
    assert data.startswith(b"\xff\xfb")
    assert b"Xing" not in data[:200] and b"Info" not in data[:200]


def test_half_a_sample_is_refused():
    with pytest.raises(ValueError, match="whole"):
        Encoder(FORMATS["pcm_8000"], 8000).feed(b"abc")


@pytest.mark.parametrize("name", ["mp3_44100_128", "ulaw_8000", "opus_48000_64", "pcm_16000"])
@pytest.mark.parametrize("is_finished", [True, False])
def test_an_encoder_starts_no_thread_and_leaves_nothing_for_the_collector(name, is_finished):
    gc.collect()
    gc.disable()
    try:
        threads, encoder = psutil.Process().num_threads(), Encoder(FORMATS[name], 24000)
        encoder.feed(bytes(48000))
        assert psutil.Process().num_threads() <= threads
        assert any(type(each) is av.filter.Graph for each in gc.get_objects())
        if is_finished:
            encoder.finish()
        del encoder
        assert not any(type(each) is av.filter.Graph for each in gc.get_objects())
    finally:
        gc.enable()
