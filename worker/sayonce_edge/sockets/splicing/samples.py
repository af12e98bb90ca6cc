"""Bare samples. Their silence can be seen, so padded clips are trimmed to the pause."""

from typing import NamedTuple

from sayonce_edge.model.formats import AudioFormat, Codec
from sayonce_edge.model.wav import streaming_header
from sayonce_edge.sockets.splicing.splicer import Packet, Splicer

_PACKET_MS = 20
# A weak consonant or a fading vowel can lie below the level that counts as quiet.
_EDGE_MS = 80
_LONGEST_TRIM_MS = 1000


class _Coding(NamedTuple):
    zero: bytes
    quiet: bytes
    """The values of a sample's last byte that are under about -42 dBFS."""


_CODINGS = {
    Codec.PCM: _Coding(b"\0\0", b"\x00\xff"),
    Codec.FLOAT: _Coding(bytes(4), bytes(code for code in range(256) if code & 0x7F < 0x3C)),
    Codec.ULAW: _Coding(b"\xff", bytes(code for code in range(256) if ~code & 0x7F < 0x18)),
    Codec.ALAW: _Coding(b"\xd5", bytes(code for code in range(256) if (code ^ 0x55) & 0x7F < 0x10)),
}


class Samples(Splicer):
    """A context of one sentence comes out exactly as it went in."""

    def __init__(self, audio_format: AudioFormat) -> None:
        super().__init__(audio_format.without_wav_header)
        if self.source.codec not in _CODINGS:
            self.source = AudioFormat(Codec.PCM, audio_format.sample_rate)
        self._zero, self._quiet = _CODINGS[self.source.codec]
        self._width = len(self._zero)
        self._held = b""
        """Quiet that may prove to be the sentence's padding, and any half of a sample."""
        self._is_leading = False
        self._tail_ms = 0.0

    def feed(self, data: bytes) -> list[Packet]:
        self._held += data
        levels = self._held[self._width - 1 :: self._width]
        if self._is_leading:
            lead = (len(levels) - len(levels.lstrip(self._quiet))) * self._width
            if lead == len(levels) * self._width < self._size(_LONGEST_TRIM_MS):
                return []
            skipped = max(min(lead, self._size(_LONGEST_TRIM_MS)) - self._size(_EDGE_MS), 0)
            self._held, self._is_leading, self.skipped_ms = self._held[skipped:], False, self._ms(skipped)
            return self.feed(b"")
        sound = len(levels.rstrip(self._quiet)) * self._width
        return self._release(max(sound, len(levels) * self._width - self._size(_LONGEST_TRIM_MS)))

    def end(self) -> list[Packet]:
        self._held = self._held[: len(self._held) - len(self._held) % self._width]
        size = min(len(self._held), self._size(_EDGE_MS))
        self._tail_ms = self._ms(size)
        return self._release(size)

    def pause(self, ms: float, untimed_ms: float) -> list[Packet]:
        self._held, self._is_leading, self.skipped_ms = b"", True, 0
        return self._packets(self._zero * (self._size(max(ms - self._tail_ms, 0)) // self._width))

    def keep_quiet(self) -> list[Packet]:
        self._is_leading = False
        return self._release(len(self._held) - len(self._held) % self._width)

    def finish(self) -> list[Packet]:
        return self._release(len(self._held))

    def _release(self, size: int) -> list[Packet]:
        ready, self._held = self._held[:size], self._held[size:]
        return self._packets(ready)

    def _packets(self, samples: bytes) -> list[Packet]:
        step = self._size(_PACKET_MS)
        parts = (samples[start : start + step] for start in range(0, len(samples), step))
        return [Packet(part, self._ms(len(part))) for part in parts]

    def _size(self, ms: float) -> int:
        return round(ms * self.source.sample_rate / 1000) * self._width

    def _ms(self, size: int) -> float:
        return size // self._width * 1000 / self.source.sample_rate


class Wav(Samples):
    _is_headed = False

    def _packets(self, samples: bytes) -> list[Packet]:
        packets = super()._packets(samples)
        if packets and not self._is_headed:
            self._is_headed = True
            packets.insert(0, Packet(streaming_header(self.source.sample_rate, self.source.codec), 0))
        return packets
