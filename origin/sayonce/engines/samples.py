"""Turning a provider's samples into the mono 16-bit PCM, at one rate, that an engine must give."""

from dataclasses import dataclass

import numpy as np

from sayonce.audio.encode import Encoder
from sayonce.engines.interface import EngineFailure
from sayonce_edge.model.formats import AudioFormat, Codec

_RATES = range(4000, 384_001)
_CHANNELS = range(1, 9)


@dataclass(frozen=True, slots=True)
class SampleLayout:
    """Little-endian, with the channels interleaved."""

    rate: int
    channels: int = 1
    bits: int = 16
    is_float: bool = False

    def __post_init__(self) -> None:
        widths = (32, 64) if self.is_float else (8, 16, 24, 32)
        if self.rate not in _RATES or self.channels not in _CHANNELS or self.bits not in widths:
            raise EngineFailure(
                f"The provider's audio cannot be read: {self.channels} channels "
                f"of {self.bits} bits at {self.rate} Hz."
            )


class SampleConverter:
    """The output does not depend on how the input is cut into feeds."""

    def __init__(self, layout: SampleLayout, sample_rate: int) -> None:
        self.layout = layout
        self._resampler = Encoder(AudioFormat(Codec.PCM, sample_rate), layout.rate)
        self._partial = b""

    def feed(self, data: bytes) -> bytes:
        data = self._partial + data
        whole = len(data) - len(data) % (self.layout.channels * self.layout.bits // 8)
        self._partial = data[whole:]
        return self._resampler.feed(_mono_16_bit(data[:whole], self.layout))

    def finish(self) -> bytes:
        # A WAV's data is padded to an even length with a zero, which only odd-sized frames need.
        if self._partial and not (self._partial == b"\0" and self.layout.channels * self.layout.bits % 16):
            raise EngineFailure("The provider's audio ended in the middle of a sample.")
        return self._resampler.finish()


def _mono_16_bit(data: bytes, layout: SampleLayout) -> bytes:
    width = layout.bits // 8
    if (layout.channels, width) == (1, 2):
        return data
    if layout.is_float:
        samples = np.nan_to_num(np.frombuffer(data, f"<f{width}")).clip(-1, 1) * 32768
    elif width == 1:
        samples = (np.frombuffer(data, np.uint8) - 128.0) * 256
    else:
        samples = np.frombuffer(data, np.uint8).reshape(-1, width)[:, -2:].copy().view("<i2")
    mono = samples.reshape(-1, layout.channels).mean(axis=1)
    pcm: bytes = mono.round().clip(-32768, 32767).astype("<i2").tobytes()
    return pcm
