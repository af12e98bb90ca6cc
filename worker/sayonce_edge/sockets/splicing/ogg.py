"""Opus in Ogg (RFC 7845). Many players stop at the first of chained streams, so packets are paged anew."""

import struct
import zlib

from sayonce_edge.model.formats import AudioFormat
from sayonce_edge.sockets.splicing.splicer import Packet, Splicer, malformed

_PAGE = struct.Struct("<4sBBqIIIB")
_CHECKSUM = slice(22, 26)
_FIRST_PAGE, _LAST_PAGE = 2, 4
_SERIAL = 1
_FULL_SEGMENT = 255
_HEADERS = (b"OpusHead", b"OpusTags")
_SILENCE, _SILENCE_MS = b"\xf8\xff\xfe", 20
_SAMPLES_A_MS = 48
# By the configuration in a packet's first byte: RFC 6716, section 3.1.
_FRAME_MS = (10, 20, 40, 60) * 3 + (10, 20) * 2 + (2.5, 5, 10, 20) * 4
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class OggOpus(Splicer):
    def __init__(self, audio_format: AudioFormat) -> None:
        super().__init__(audio_format)
        self._held = b""
        self._packet = b""
        self._pages = 0
        self._samples = 0

    def feed(self, data: bytes) -> list[Packet]:
        data, at, pages = self._held + data, 0, []
        while len(data) - at >= _PAGE.size:
            magic, *_, segments = _PAGE.unpack_from(data, at)
            if magic != b"OggS":
                raise malformed(self.source)
            body = at + _PAGE.size + segments
            sizes = data[body - segments : body]
            if body + sum(sizes) > len(data):
                break
            at = body
            for size in sizes:
                self._packet, at = self._packet + data[at : at + size], at + size
                if size < _FULL_SEGMENT:
                    pages += self._paged(self._packet)
                    self._packet = b""
        self._held = data[at:]
        return pages

    def end(self) -> list[Packet]:
        if self._held or self._packet:
            raise malformed(self.source)
        return []

    def pause(self, ms: float, untimed_ms: float) -> list[Packet]:
        return [self._page(_SILENCE, _SILENCE_MS) for _ in range(round((ms - untimed_ms) / _SILENCE_MS))]

    def finish(self) -> list[Packet]:
        return [self._page(_SILENCE, _SILENCE_MS, _LAST_PAGE)] if self._pages else []

    def _paged(self, packet: bytes) -> list[Packet]:
        if packet.startswith(_HEADERS):
            is_first_sentence = self._pages < len(_HEADERS)
            return [self._page(packet, 0, 0 if self._pages else _FIRST_PAGE)] if is_first_sentence else []
        if not packet:
            return []
        frames = (1, 2, 2, int.from_bytes(packet[1:2]) & 0x3F)[packet[0] & 3]
        return [self._page(packet, frames * _FRAME_MS[packet[0] >> 3])]

    def _page(self, packet: bytes, ms: float, flags: int = 0) -> Packet:
        self._samples += round(ms * _SAMPLES_A_MS)
        full, rest = divmod(len(packet), _FULL_SEGMENT)
        header = _PAGE.pack(b"OggS", 0, flags, self._samples, _SERIAL, self._pages, 0, full + 1)
        page = bytearray(header + bytes([_FULL_SEGMENT] * full + [rest]) + packet)
        page[_CHECKSUM] = _checksum(page)
        self._pages += 1
        return Packet(bytes(page), ms)


def _checksum(page: bytearray) -> bytes:
    """Ogg's CRC is zlib's with the bits in the other order, and with neither end inverted."""
    mirrored = zlib.crc32(page.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return mirrored.to_bytes(4).translate(_MIRRORED)
