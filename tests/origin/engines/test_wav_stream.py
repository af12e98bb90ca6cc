import struct

import numpy as np
import pytest

from sayonce.engines.hosted.pcm import decoded
from sayonce.engines.hosted.wav import WavReader
from sayonce.engines.interface import Chunk, EngineFailure
from sayonce_edge.model.wav import streaming_header, with_true_sizes
from tests.origin.engines.compatible_servers import kokoro_wav, pitch_and_seconds, tone
from tests.support.engines import listen

PCM = b"RIFFdata" * 10
UNSIZED = streaming_header(24000) + PCM
SIZED = with_true_sizes(UNSIZED)
TAGS = b"LIST\x03\0\0\0abc\0"
EXTENSIBLE = 0xFFFE
any_step = pytest.mark.parametrize("step", [1, 7, 1000])


async def read(wav, step):
    async def chunks():
        for start in range(0, len(wav), step):
            yield Chunk(wav[start : start + step])

    return (await listen(decoded(chunks(), WavReader(24000)))).audio


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def wav_of(data, encoding=1, channels=1, bits=16, rate=24000, extended=None):
    frame = channels * bits // 8
    layout = struct.pack("<HHIIHH", encoding, channels, rate, rate * frame, frame, bits)
    if extended:
        layout += struct.pack("<HHIH14x", 22, bits, 0, extended)
    return chunk(b"RIFF", b"WAVE" + chunk(b"fmt ", layout) + chunk(b"data", data))


def unsized(wav):
    at = wav.index(b"data") + 4
    return wav[:at] + b"\xff" * 4 + wav[at + 4 :]


@any_step
@pytest.mark.parametrize(
    ("wav", "pcm"),
    [
        (SIZED, PCM),
        (UNSIZED, PCM),
        (SIZED[:36] + TAGS + SIZED[36:] + TAGS, PCM),
        (SIZED * 2, PCM * 2),
        (UNSIZED + TAGS + UNSIZED * 2, PCM * 3),
    ],
    ids=["sized", "unsized", "tagged", "two files", "unsized files"],
)
async def test_only_the_samples_come_out(wav, pcm, step):
    assert await read(wav, step) == pcm


@any_step
@pytest.mark.parametrize("wav", [SIZED, UNSIZED], ids=["sized", "unsized"])
@pytest.mark.parametrize(
    "trailer",
    [TAGS, TAGS[:-1], chunk(b"xyz1", b""), TAGS + chunk(b"id3 ", b"\x7f" * 301) + chunk(b"cue ", bytes(4))],
    ids=["tags", "unpadded", "unknown", "several"],
)
async def test_a_chunk_after_the_samples_is_not_audio(wav, trailer, step):
    assert await read(wav + trailer, step) == PCM


@pytest.mark.parametrize("wav", [SIZED, UNSIZED], ids=["sized", "unsized"])
async def test_nor_is_a_large_one(wav):
    assert await read(wav + chunk(b"C2PA", b"\x7f" * 200_000), 4096) == PCM


@any_step
async def test_nor_are_the_sizes_that_kokoro_sends_last(step):
    pcm = tone(seconds=0.1)
    wav = b"".join(kokoro_wav(pcm))
    assert not wav.endswith(pcm)
    assert await read(wav, step) == pcm


@any_step
@pytest.mark.parametrize("ending", [TAGS + PCM, b"LIST\xff\0\0\0" + PCM, bytes(200)])
async def test_samples_that_only_look_like_a_trailer_are_played(ending, step):
    assert await read(UNSIZED + ending, step) == PCM + ending


def test_a_stream_is_held_back_by_only_its_headers_length():
    assert WavReader(24000).feed(streaming_header(24000) + tone()) == tone()[:-44]


SAMPLES = np.frombuffer(tone(), "<i2")[:1001] & ~0xFF
WIDE = SAMPLES.astype("<i4") << 16
LAYOUTS = {
    "float": wav_of((SAMPLES / 32768).astype("<f4").tobytes(), 3, bits=32),
    "double": wav_of((SAMPLES / 32768).tobytes(), 3, bits=64),
    "24-bit": wav_of(WIDE.view("u1").reshape(-1, 4)[:, 1:].tobytes(), bits=24),
    "32-bit": wav_of(WIDE.tobytes(), bits=32),
    "stereo": wav_of(np.column_stack([SAMPLES + 9, SAMPLES - 9]).tobytes(), channels=2),
    "extensible": wav_of(WIDE.tobytes(), EXTENSIBLE, bits=32, extended=1),
    "extensible float stereo": wav_of(
        (SAMPLES / 32768).astype("<f4").repeat(2).tobytes(), EXTENSIBLE, 2, 32, extended=3
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
async def test_any_layout_becomes_mono_16_bit(layout):
    assert await read(LAYOUTS[layout], 7) == SAMPLES.tobytes()
    assert await read(unsized(LAYOUTS[layout]) + TAGS, 7) == SAMPLES.tobytes()


async def test_8_bit_samples_are_unsigned():
    assert await read(wav_of(bytes([128, 255, 0]), bits=8), 7) == struct.pack("<3h", 0, 32512, -32768)


async def test_floats_out_of_range_are_clipped():
    wav = wav_of(np.array([1.5, -np.inf, np.nan], "<f4").tobytes(), 3, bits=32)
    assert await read(wav, 7) == struct.pack("<3h", 32767, -32768, 0)


@pytest.mark.parametrize("rate", [16000, 22050, 44100])
async def test_another_rate_is_resampled(rate):
    wav = wav_of(tone(rate), rate=rate)
    assert pitch_and_seconds(await read(wav, 999)) == (440, 1)
    assert pitch_and_seconds(await read(wav + wav_of(tone()), len(wav) * 9)) == (440, 2)


@pytest.mark.parametrize(
    ("wav", "problem"),
    [
        (SIZED[:-2], "header states"),
        (SIZED[:30], "header states"),
        (SIZED + bytes(100), "well-formed"),
        (b"ID3\x04" + bytes(100), "well-formed"),
        (UNSIZED + b"\0", "middle of a sample"),
        (wav_of(PCM, rate=0), "at 0 Hz"),
        (wav_of(PCM, channels=0), "0 channels"),
        (wav_of(PCM, encoding=0x55), "format 85"),
    ],
    ids=["cut", "cut header", "overlong", "mp3", "half a sample", "no rate", "no channels", "compressed"],
)
async def test_anything_else_is_a_failure(wav, problem):
    with pytest.raises(EngineFailure, match=problem):
        await read(wav, 16)
