"""Audio formats. All are named as ElevenLabs names its own: codec, sample rate, and any bit rate."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto

from sayonce_edge.errors import Cause, Refusal


class Codec(StrEnum):
    MP3 = auto()
    PCM = auto()
    WAV = auto()
    ULAW = auto()
    ALAW = auto()
    OPUS = auto()
    FLAC = auto()
    AAC = auto()
    G722 = auto()
    GSM = auto()
    FLOAT = auto()
    WAVFLOAT = auto()
    WAVULAW = auto()
    WAVALAW = auto()
    WEBM = auto()
    M4A = auto()


SAMPLE_BYTES = {Codec.PCM: 2, Codec.FLOAT: 4, Codec.ULAW: 1, Codec.ALAW: 1}
"""The codecs that are bare samples."""
IN_WAV = {
    Codec.WAV: Codec.PCM,
    Codec.WAVFLOAT: Codec.FLOAT,
    Codec.WAVULAW: Codec.ULAW,
    Codec.WAVALAW: Codec.ALAW,
}
"""What follows the header in each kind of WAV file."""

_CONTENT_TYPES = {
    Codec.MP3: "audio/mpeg",
    Codec.PCM: "audio/pcm",
    **dict.fromkeys(IN_WAV, "audio/wav"),
    Codec.ULAW: "audio/ulaw",
    Codec.ALAW: "audio/alaw",
    Codec.OPUS: "audio/ogg",
    Codec.FLAC: "audio/flac",
    Codec.AAC: "audio/aac",
    Codec.G722: "audio/g722",
    Codec.GSM: "audio/gsm",
    Codec.FLOAT: "audio/x-float32",
    Codec.WEBM: "audio/webm",
    Codec.M4A: "audio/mp4",
}


@dataclass(frozen=True, slots=True)
class AudioFormat:
    """Mono audio. PCM and WAV are 16-bit and floats 32-bit, all little-endian.

    `OPUS` comes in Ogg and `AAC` in ADTS. `WEBM` holds Opus, and `M4A` holds AAC in fragmented MP4.
    """

    codec: Codec
    sample_rate: int
    kbps: int | None = None
    """The encoder gives less where the codec cannot spend this much at the sample rate."""

    @property
    def name(self) -> str:
        return f"{self.codec}_{self.sample_rate}" + (f"_{self.kbps}" if self.kbps else "")

    @property
    def content_type(self) -> str:
        return _CONTENT_TYPES[self.codec]

    @property
    def is_wav(self) -> bool:
        return self.codec in IN_WAV

    @property
    def without_wav_header(self) -> "AudioFormat":
        return AudioFormat(IN_WAV[self.codec], self.sample_rate) if self.is_wav else self


PCM_RATES = (8000, 16000, 22050, 24000, 32000, 44100, 48000)
OPUS_RATES = (8000, 12000, 16000, 24000, 48000)
BITRATES = (32, 64, 96, 128, 192)
COMPRESSED = (Codec.MP3, Codec.OPUS, Codec.AAC, Codec.WEBM, Codec.M4A)
"""The codecs that take a bit rate."""

FORMATS = {
    audio_format.name: audio_format
    for audio_format in (
        AudioFormat(Codec.MP3, 22050, 32),
        AudioFormat(Codec.MP3, 24000, 48),
        *(AudioFormat(Codec.MP3, 44100, kbps) for kbps in BITRATES),
        *(AudioFormat(codec, rate) for codec in (Codec.PCM, Codec.WAV) for rate in PCM_RATES),
        AudioFormat(Codec.ULAW, 8000),
        AudioFormat(Codec.ALAW, 8000),
        *(AudioFormat(Codec.OPUS, 48000, kbps) for kbps in BITRATES),
    )
}
"""The formats that ElevenLabs offers."""
DEFAULT_FORMAT = FORMATS["mp3_44100_128"]

_RATES = {
    Codec.PCM: (*PCM_RATES, 12000, 96000, 192000),  # Asterisk has file endings for these three too.
    Codec.OPUS: OPUS_RATES,
    Codec.WEBM: OPUS_RATES,
    Codec.G722: (16000,),
    Codec.GSM: (8000,),
}
_AT_USUAL_BITRATES = [
    AudioFormat(codec, rate, kbps)
    for codec in Codec
    for rate in _RATES.get(codec, PCM_RATES)
    for kbps in (BITRATES if codec in COMPRESSED else (None,))
]
_AT_AZURES_BITRATES = [AudioFormat(Codec.MP3, 24000, 160), AudioFormat(Codec.WEBM, 24000, 24)]
ALL_FORMATS = FORMATS | {each.name: each for each in (*_AT_USUAL_BITRATES, *_AT_AZURES_BITRATES)}


def format_named(name: str, offered: Mapping[str, AudioFormat] = ALL_FORMATS) -> AudioFormat:
    if name not in offered:
        usual = ", ".join([*FORMATS, "g722_16000", "gsm_8000"] if offered is ALL_FORMATS else offered)
        raise Refusal(Cause.UNKNOWN_FORMAT, f"Unknown format {name[:40]!r}. Use one of: {usual}.")
    return offered[name]
