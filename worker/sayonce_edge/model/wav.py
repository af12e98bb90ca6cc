"""WAV headers. A stream starts before its length is known; a cached copy must state it."""

import struct

from sayonce_edge.model.formats import SAMPLE_BYTES, Codec

_UNKNOWN_SIZE = 0xFFFFFFFF
_CHUNK = struct.Struct("<4sI")
_FIRST_CHUNK = 12
_FORMAT_TAGS = {Codec.PCM: 1, Codec.FLOAT: 3, Codec.ALAW: 6, Codec.ULAW: 7}


def streaming_header(sample_rate: int, samples: Codec = Codec.PCM) -> bytes:
    """A header for mono audio, with the sizes that players take as "read to the end".

    It has 44 bytes whatever the samples are, because many clients skip that many without reading them.
    """
    width = SAMPLE_BYTES[samples]
    layout = struct.pack(
        "<HHIIHH", _FORMAT_TAGS[samples], 1, sample_rate, sample_rate * width, width, 8 * width
    )
    return b"".join(
        (
            _CHUNK.pack(b"RIFF", _UNKNOWN_SIZE),
            b"WAVE",
            _CHUNK.pack(b"fmt ", len(layout)),
            layout,
            _CHUNK.pack(b"data", _UNKNOWN_SIZE),
        )
    )


def with_true_sizes(wav: bytes) -> bytes:
    """A complete WAV file with its real sizes. Anything that is not WAV comes back as it is."""
    start = _start_of_samples(wav)
    if start is None or _sizes_are_true(wav, start):
        return wav
    return b"".join(
        (
            _CHUNK.pack(b"RIFF", len(wav) - _CHUNK.size),
            wav[_CHUNK.size : start - _CHUNK.size],
            _CHUNK.pack(b"data", len(wav) - start),
            memoryview(wav)[start:],
        )
    )


def _start_of_samples(wav: bytes) -> int | None:
    if wav[:4] != b"RIFF" or wav[8:12] != b"WAVE":
        return None
    at = _FIRST_CHUNK
    while at + _CHUNK.size <= len(wav):
        kind, size = _CHUNK.unpack_from(wav, at)
        at += _CHUNK.size
        if kind == b"data":
            return at
        at += size + size % 2
    return None


def _sizes_are_true(wav: bytes, start: int) -> bool:
    """Such a file may have tags after its samples, and they must not be counted as sound."""
    _, file_size = _CHUNK.unpack_from(wav)
    _, data_size = _CHUNK.unpack_from(wav, start - _CHUNK.size)
    return bool(file_size == len(wav) - _CHUNK.size and 0 < data_size <= len(wav) - start)
