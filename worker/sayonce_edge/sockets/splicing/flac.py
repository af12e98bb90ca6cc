"""FLAC (RFC 9639), written here from PCM in verbatim frames, and so no smaller than PCM.

Encoded files cannot be joined: each ends in a short frame, and a frame's end is found only by decoding it.
"""

import struct
from array import array

from sayonce_edge.model.formats import AudioFormat
from sayonce_edge.sockets.splicing.samples import Samples
from sayonce_edge.sockets.splicing.splicer import Packet

_BLOCK_SAMPLES = 512
_LAST_BLOCK_IS_STREAM_INFO = b"\x80\0\0\x22"
# Sync, fixed blocks; size after the number, rate as in the stream's header; mono, 16 bits.
_FRAME_START = b"\xff\xf8\x70\x08"
_VERBATIM = b"\x02"


class _Crc:
    def __init__(self, bits: int, polynomial: int) -> None:
        self._bits = bits
        self._table = []
        for byte in range(256):
            value = byte << bits - 8
            for _ in range(8):
                value = value << 1 ^ (polynomial if value >> bits - 1 else 0)
            self._table.append(value)

    def appended(self, data: bytes) -> bytes:
        value, table, shift, mask = 0, self._table, self._bits - 8, (1 << self._bits) - 1
        for byte in data:
            value = value << 8 & mask ^ table[value >> shift ^ byte]
        return data + value.to_bytes(self._bits // 8)


_HEADER_CRC, _FRAME_CRC = _Crc(8, 0x107), _Crc(16, 0x18005)


class Flac(Samples):
    def __init__(self, audio_format: AudioFormat) -> None:
        super().__init__(audio_format)
        self._block = b""
        self._frames = 0

    def finish(self) -> list[Packet]:
        packets = super().finish()
        return [*packets, self._frame(self._block)] if self._block else packets

    def _packets(self, samples: bytes) -> list[Packet]:
        samples, step = self._block + samples, 2 * _BLOCK_SAMPLES
        whole = len(samples) - len(samples) % step
        self._block = samples[whole:]
        return [self._frame(samples[start : start + step]) for start in range(0, whole, step)]

    def _frame(self, pcm: bytes) -> Packet:
        samples = array("h", pcm)
        samples.byteswap()
        # Frames are numbered in UTF-8's code. Its range lasts three hours, and a number only aids seeking.
        number = chr(self._frames % 0x110000).encode(errors="surrogatepass")
        header = _HEADER_CRC.appended(_FRAME_START + number + (len(samples) - 1).to_bytes(2))
        start = b"" if self._frames else self._stream_header()
        self._frames += 1
        return Packet(start + _FRAME_CRC.appended(header + _VERBATIM + samples.tobytes()), self._ms(len(pcm)))

    def _stream_header(self) -> bytes:
        """The frame sizes, the length and the digest are zero, for unknown."""
        layout = self.source.sample_rate << 44 | (16 - 1) << 36
        info = struct.pack(">HH6xQ16x", _BLOCK_SAMPLES, _BLOCK_SAMPLES, layout)
        return b"fLaC" + _LAST_BLOCK_IS_STREAM_INFO + info
