import io
import struct
import wave

import pytest

from sayonce_edge.model.wav import streaming_header, with_true_sizes

PCM = b"data" * 25
TAGS = b"LIST\x05\0\0\0data!\0"


def written_by_the_standard_library():
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(PCM)
    return buffer.getvalue()


def test_a_finished_stream_is_an_ordinary_wav():
    assert with_true_sizes(streaming_header(8000) + PCM) == written_by_the_standard_library()


@pytest.mark.parametrize("placeholder", [0, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_providers_header_may_hold_other_chunks_and_placeholders(placeholder):
    size = struct.pack("<I", placeholder)
    fixed = with_true_sizes(b"RIFF" + size + streaming_header(8000)[8:36] + TAGS + b"data" + size + PCM)
    assert struct.unpack_from("<I", fixed, 4) == (len(fixed) - 8,)
    with wave.open(io.BytesIO(fixed)) as file:
        assert (file.getnframes(), file.readframes(1000)) == (50, PCM)


def test_tags_after_the_samples_do_not_become_sound():
    body = written_by_the_standard_library()[8:] + TAGS
    tagged = b"RIFF" + struct.pack("<I", len(body)) + body
    assert with_true_sizes(tagged) == tagged


@pytest.mark.parametrize("data", [b"", b"OggS" * 20, streaming_header(8000)[:40]])
def test_anything_else_is_left_alone(data):
    assert with_true_sizes(data) == data
