"""Reading PCM that has no header. Any bytes can be played as samples, so other things must be ruled out."""

import re
from collections.abc import Mapping

import numpy as np

from sayonce.engines.interface import EngineFailure
from sayonce.engines.samples import SampleConverter, SampleLayout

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
    """Gives nothing until it has seen enough of the start to know that it is not another kind of file."""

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
        count = len(self._unchecked) // _WINDOW_BYTES
        whole, self._unchecked = (
            self._unchecked[: count * _WINDOW_BYTES],
            self._unchecked[count * _WINDOW_BYTES :],
        )
        windows = np.frombuffer(whole, "<i2").astype(np.int32).reshape(count, _WINDOW_BYTES // 2)
        steps = np.abs(windows[:, self._channels :] - windows[:, : -self._channels])
        if (steps.mean(axis=1) > _MAX_MEAN_STEP).any():
            raise _not_pcm()


def _not_pcm() -> EngineFailure:
    return EngineFailure("The provider sent neither WAV nor 16-bit PCM.")
