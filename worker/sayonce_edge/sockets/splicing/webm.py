"""Opus in WebM, as a live stream that states no length. Sentences come in Ogg, which is simpler to read."""

import struct

from sayonce_edge.model.formats import AudioFormat, Codec
from sayonce_edge.sockets.splicing.ogg import OggOpus
from sayonce_edge.sockets.splicing.splicer import Packet

# The elements' ids: RFC 8794 and RFC 9559.
_EBML, _DOC_TYPE, _DOC_TYPE_VERSION, _DOC_TYPE_READ_VERSION = 0x1A45DFA3, 0x4282, 0x4287, 0x4285
_INFO, _TIMESTAMP_SCALE, _MUXING_APP, _WRITING_APP = 0x1549A966, 0x2AD7B1, 0x4D80, 0x5741
_TRACKS, _TRACK, _TRACK_NUMBER, _TRACK_UID, _TRACK_TYPE = 0x1654AE6B, 0xAE, 0xD7, 0x73C5, 0x83
_CODEC_ID, _CODEC_PRIVATE, _CODEC_DELAY, _SEEK_PRE_ROLL = 0x86, 0x63A2, 0x56AA, 0x56BB
_AUDIO, _SAMPLING_FREQUENCY, _CHANNELS = 0xE1, 0xB5, 0x9F
_CLUSTER, _TIMESTAMP, _SIMPLE_BLOCK = 0x1F43B675, 0xE7, 0xA3
_ENDLESS_SEGMENT = bytes.fromhex("18538067 01ffffffffffffff")
# Track 1, at the cluster's own time, and a key frame.
_BLOCK_START = b"\x81\x00\x00\x80"
_AUDIO_TRACK = 2
_NS_A_MS = 1_000_000
_OPUS_RATE = 48000


class WebmOpus(OggOpus):
    """Each packet has a cluster to itself, so that the stream is whole wherever it stops."""

    def __init__(self, audio_format: AudioFormat) -> None:
        # Ogg has no name at 24 kbit/s.
        super().__init__(AudioFormat(Codec.OPUS, audio_format.sample_rate, max(audio_format.kbps or 0, 32)))
        self._ms = 0.0

    def _page(self, packet: bytes, ms: float, flags: int = 0) -> Packet:
        self._pages += 1
        if not ms:
            return Packet(_header(packet) if packet.startswith(b"OpusHead") else b"", 0)
        at, self._ms = round(self._ms), self._ms + ms
        block = _element(_SIMPLE_BLOCK, _BLOCK_START, packet)
        return Packet(_element(_CLUSTER, _number(_TIMESTAMP, at), block), ms)


def _header(opus_head: bytes) -> bytes:
    skipped_samples = int.from_bytes(opus_head[10:12], "little")
    kind = _element(_DOC_TYPE, b"webm"), _number(_DOC_TYPE_VERSION, 4), _number(_DOC_TYPE_READ_VERSION, 2)
    makers = _element(_MUXING_APP, b"Sayonce"), _element(_WRITING_APP, b"Sayonce")
    track = _element(
        _TRACK,
        _number(_TRACK_NUMBER, 1),
        _number(_TRACK_UID, 1),
        _number(_TRACK_TYPE, _AUDIO_TRACK),
        _element(_CODEC_ID, b"A_OPUS"),
        _element(_CODEC_PRIVATE, opus_head),
        _number(_CODEC_DELAY, skipped_samples * 1000 * _NS_A_MS // _OPUS_RATE),
        _number(_SEEK_PRE_ROLL, 80 * _NS_A_MS),
        _element(_AUDIO, _element(_SAMPLING_FREQUENCY, struct.pack(">d", _OPUS_RATE)), _number(_CHANNELS, 1)),
    )
    info = _element(_INFO, _number(_TIMESTAMP_SCALE, _NS_A_MS), *makers)
    return _element(_EBML, *kind) + _ENDLESS_SEGMENT + info + _element(_TRACKS, track)


def _element(name: int, *parts: bytes) -> bytes:
    """The size takes two bytes where it can. Its first set bit says how many."""
    body = b"".join(parts)
    width = 2 if len(body) < 0x3FFF else 4
    return _shortest(name) + (1 << 7 * width | len(body)).to_bytes(width) + body


def _number(name: int, value: int) -> bytes:
    return _element(name, _shortest(value))


def _shortest(value: int) -> bytes:
    return value.to_bytes(max((value.bit_length() + 7) // 8, 1))
