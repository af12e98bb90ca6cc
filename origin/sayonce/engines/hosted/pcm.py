"""From a provider's samples to an engine's PCM, and from that to a format that the provider lacks."""

import asyncio
import re
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import dataclass

import numpy as np

from sayonce.audio.encode import Converter, Encoder
from sayonce.audio.pacing import PacedEncoder
from sayonce.engines.interface import Chunk, EngineFailure, Utterance
from sayonce_edge.model.formats import AudioFormat, Codec
from sayonce_edge.text.durations import estimate_timings

_SLICE_BYTES = 64 * 1024
_RATES = range(4000, 384_001)
_CHANNELS = range(1, 9)

SIGNATURE_BYTES = 8

_SIGNATURE = re.compile(
    rb"RIF[FX]|RF64|ID3[\2-\4]|OggS|fLaC|FORM|caff|\.snd|#!AMR|\x1aE\xdf\xa3|....ftyp", re.DOTALL
)
# MP3 and AAC need have no signature. Each of their frames starts with the same two bytes.
_FRAME_START = re.compile(rb"\xff[\xe2\xe3\xf0-\xf5\xf8-\xfd]")
_TEXT = re.compile(rb"[\t\n\r -~\x80-\xf4]+")
# Servers that ignore `response_format` often label their PCM as the WAV that was asked for.
_MEDIA_TYPE = re.compile(
    r"(audio/(x-)?(pcm|raw|l16|s16le|wave?)|(application|binary)/octet-stream|text/event-stream|)\s*(;.*)?"
)
# More than the longest MP3 frame, and 43 ms at 24 kHz.
_WINDOW_BYTES = 2048
# Compressed, big-endian or float data steps by about 21,000 from one 16-bit sample to the next.
_MAX_MEAN_STEP = 17_000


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
    """To mono 16-bit PCM at one rate. The output does not depend on how the input is cut into feeds."""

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


def starts_like_a_file(opening: bytes) -> bool:
    """Given `SIGNATURE_BYTES`. About one in 5,000 streams of PCM that start loudly does too."""
    return bool(_SIGNATURE.match(opening) or _FRAME_START.match(opening))


def stated_layout(headers: Mapping[str, str], sample_rate: int) -> SampleLayout:
    """Whatever the headers leave unsaid is taken to be mono, 16 bits and `sample_rate`."""
    media_type = headers.get("content-type", "").lower()
    if not _MEDIA_TYPE.fullmatch(media_type):
        raise _not_pcm()
    parameters = dict(re.findall(r';\s*(?:sample[-_]?)?(\w+)="?(\w+)', media_type))

    def stated(parameter: str, header: str, default: int) -> int:
        value = parameters.get(parameter) or headers.get(header, "")
        return int(value) if re.fullmatch(r"[0-9]{1,7}", value) else default

    bits = stated("bits", "x-bit-depth", 16)
    if bits != 16:
        raise EngineFailure(f"The provider's bare PCM has {bits} bits a sample, and only 16 can be read.")
    return SampleLayout(stated("rate", "x-sample-rate", sample_rate), stated("channels", "x-channels", 1))


class BarePcmReader:
    """Reads PCM that has no header.

    Any bytes can be played as samples, so it gives nothing until it has ruled out other kinds of file.
    """

    def __init__(self, layout: SampleLayout, sample_rate: int) -> None:
        self._converter = SampleConverter(layout, sample_rate)
        self._channels = layout.channels
        self._unchecked = b""
        self._has_begun = False

    def feed(self, data: bytes) -> bytes:
        self._unchecked += data
        if not self._has_begun:
            if len(self._unchecked) < _WINDOW_BYTES:
                return b""
            data = self._opening()
        self._refuse_noise()
        return self._converter.feed(data)

    def finish(self) -> bytes:
        return self._converter.feed(b"" if self._has_begun else self._opening()) + self._converter.finish()

    def _opening(self) -> bytes:
        start = self._unchecked[:_WINDOW_BYTES]
        has_frames = _FRAME_START.match(start) and start[:2] in start[2:]
        if _SIGNATURE.match(start) or has_frames or _TEXT.fullmatch(start):
            raise _not_pcm()
        self._has_begun = True
        return self._unchecked

    def _refuse_noise(self) -> None:
        """Every window is checked, since silence at the start looks the same in most encodings."""
        size = len(self._unchecked) - len(self._unchecked) % _WINDOW_BYTES
        whole, self._unchecked = self._unchecked[:size], self._unchecked[size:]
        windows = np.frombuffer(whole, "<i2").astype(np.int32).reshape(-1, _WINDOW_BYTES // 2)
        steps = np.abs(windows[:, self._channels :] - windows[:, : -self._channels])
        if (steps.mean(axis=1) > _MAX_MEAN_STEP).any():
            raise _not_pcm()


def _not_pcm() -> EngineFailure:
    return EngineFailure("The provider sent neither WAV nor 16-bit PCM.")


async def decoded(reply: AsyncGenerator[Chunk, None], reader: Converter) -> AsyncGenerator[Chunk, None]:
    """Feeds `reply` to `reader` in slices, so that a large chunk does not hold the event loop."""
    async with aclosing(reply):
        async for chunk in reply:
            for start in range(0, len(chunk.audio), _SLICE_BYTES):
                if start:
                    await asyncio.sleep(0)
                yield Chunk(reader.feed(chunk.audio[start : start + _SLICE_BYTES]))
    yield Chunk(reader.finish())


async def transcoded(
    speech: AsyncGenerator[Chunk, None], utterance: Utterance, sample_rate: int, audio_format: AudioFormat
) -> AsyncGenerator[Chunk, None]:
    """Encodes `speech` for observe mode. If it has no timings, an estimate comes with the last audio."""
    encoder = PacedEncoder(audio_format, sample_rate)
    odd, size, is_timed = b"", 0, False
    async with aclosing(speech):
        async for chunk in speech:
            pcm = odd + chunk.audio
            whole = len(pcm) & ~1
            odd, size, is_timed = pcm[whole:], size + whole, is_timed or chunk.timings is not None
            yield Chunk(b"".join([each async for each in encoder.encode(pcm[:whole])]), chunk.timings)
    length_ms = size * 500 // sample_rate
    timings = None if is_timed else estimate_timings(utterance.text, utterance.params.language, 0, length_ms)
    yield Chunk(await encoder.finish(), timings)
