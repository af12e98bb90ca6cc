"""MP3 and AAC: runs of frames that each state their length, with no header for the whole."""

from abc import abstractmethod

from sayonce_edge.model.formats import AudioFormat
from sayonce_edge.sockets.splicing.splicer import Packet, Splicer, malformed

_LONGEST_HEADER = 10


class _Framed(Splicer):
    def __init__(self, audio_format: AudioFormat) -> None:
        super().__init__(audio_format)
        self._held = b""
        self._last: Packet | None = None

    def feed(self, data: bytes) -> list[Packet]:
        data, at, packets = self._held + data, 0, []
        while len(data) - at >= _LONGEST_HEADER:
            header = data[at : at + _LONGEST_HEADER]
            size, ms = (tag, 0.0) if (tag := _tag_size(header)) else self._measure(header)
            if at + size > len(data):
                break
            frame, at = data[at : at + size], at + size
            if ms and self._is_audio(frame):
                self._last = Packet(frame, ms)
                packets.append(self._last)
        self._held = data[at:]
        return packets

    def end(self) -> list[Packet]:
        if self._held:
            raise malformed(self.source)
        return []

    def pause(self, ms: float, untimed_ms: float) -> list[Packet]:
        if self._last is None:
            return []
        silence = Packet(self._silence_like(self._last.data), self._last.ms)
        return [silence] * round((ms - untimed_ms) / silence.ms)

    def _is_audio(self, frame: bytes) -> bool:
        return True

    @abstractmethod
    def _measure(self, header: bytes) -> tuple[int, float]:
        """A frame's bytes and milliseconds."""

    @abstractmethod
    def _silence_like(self, frame: bytes) -> bytes: ...


def _tag_size(header: bytes) -> int:
    """A provider's own audio, as observe mode passes on, may have ID3 tags."""
    if header.startswith(b"ID3"):
        return 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(header[6:10])))
    return 128 if header.startswith(b"TAG") else 0


_MPEG_1 = 3
_MP3_RATES = {_MPEG_1: (44100, 48000, 32000), 2: (22050, 24000, 16000), 0: (11025, 12000, 8000)}
_MPEG_1_KBPS = (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0)
_MPEG_2_KBPS = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0)


class Mp3(_Framed):
    def _measure(self, header: bytes) -> tuple[int, float]:
        version, rate_index = header[1] >> 3 & 3, header[2] >> 2 & 3
        kbps = (_MPEG_1_KBPS if version == _MPEG_1 else _MPEG_2_KBPS)[header[2] >> 4]
        is_layer_3 = header[0] == 0xFF and header[1] & 0xE6 == 0xE2
        if not (is_layer_3 and kbps and version in _MP3_RATES and rate_index < 3):
            raise malformed(self.source)
        samples, rate = 1152 if version == _MPEG_1 else 576, _MP3_RATES[version][rate_index]
        return samples * kbps * 125 // rate + (header[2] >> 1 & 1), samples * 1000 / rate

    def _is_audio(self, frame: bytes) -> bool:
        """A Xing frame states one sentence's length, at which a player would stop."""
        return not frame[4:40].lstrip(b"\0").startswith((b"Xing", b"Info"))

    def _silence_like(self, frame: bytes) -> bytes:
        """Side information of zeros means no spectrum. The set bit means no checksum."""
        return bytes([frame[0], frame[1] | 1, frame[2], frame[3]]).ljust(len(frame), b"\0")


_AAC_RATES = (96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000, 7350)
_ADTS_HEADER = 7
# One mono channel element with no bands, and the end of the block.
_SILENT_BLOCK = b"\x00\xc8\x00\x07"


class Adts(_Framed):
    def _measure(self, header: bytes) -> tuple[int, float]:
        size, rate_index = int.from_bytes(header[3:6]) >> 5 & 0x1FFF, header[2] >> 2 & 15
        is_synced = header[0] == 0xFF and header[1] & 0xF6 == 0xF0
        if not is_synced or size <= _ADTS_HEADER or rate_index >= len(_AAC_RATES):
            raise malformed(self.source)
        return size, ((header[6] & 3) + 1) * 1024 * 1000 / _AAC_RATES[rate_index]

    def _silence_like(self, frame: bytes) -> bytes:
        sizes = (frame[3] & 0xFC) << 24 | _ADTS_HEADER + len(_SILENT_BLOCK) << 13 | 0x1FFC
        return bytes([frame[0], frame[1] | 1, frame[2]]) + sizes.to_bytes(4) + _SILENT_BLOCK
