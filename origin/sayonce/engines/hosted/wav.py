"""Reading a provider's WAV as it arrives. Unlike bare PCM, it says what it holds, and often how much."""

import re
import struct
from collections.abc import Callable

from sayonce.engines.hosted.pcm import SampleConverter, SampleLayout
from sayonce.engines.interface import EngineFailure

_CHUNK = struct.Struct("<4sI")
_LAYOUT = struct.Struct("<HHIIHH8xH")
_INTEGER, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_MAX_LAYOUT_BYTES = 1024
# Writers that do not know the length yet put 0, or a number near 2**31 or 2**32.
_LEAST_PLACEHOLDER = 0x7F00_0000

_FILE_START = re.compile(rb"RIFF....WAVE", re.DOTALL)
_FILE_START_BYTES = 12
# Any name with a size under 64 KiB, or a name that is known to carry pictures or signatures, under 1 MiB.
_CHUNK_START = re.compile(rb"[A-Za-z_][\w ]{3}..\0\0|(?:LIST|id3 |ID3 |C2PA|JUNK)..[\0-\x0f]\0", re.DOTALL)
_END_OF_SAMPLES = re.compile(_FILE_START.pattern + b"|" + _CHUNK_START.pattern, re.DOTALL)
_MAX_TRAILING_CHUNKS = 8
# At the end, FFmpeg seeks back to put the two sizes in the header. Kokoro-FastAPI before 0.4.0 has emptied
# its buffer by then, so it sends a header's length of zeros with only those sizes filled in.
_LATE_SIZES = re.compile(rb"\0{4}(?!\0{4})....\0+(?!\0{4})....", re.DOTALL)
_MAX_LATE_SIZES_BYTES = 256


class WavReader:
    """The PCM of one WAV file, or of several in a row, as mono 16-bit samples at `sample_rate`."""

    def __init__(self, sample_rate: int) -> None:
        self._sample_rate = sample_rate
        self._pending = bytearray()
        self._pcm: list[bytes] = []
        self._converter: SampleConverter | None = None
        self._step: Callable[[], bool] = self._read_file_start
        """Reads what is next in the file, and says whether enough of it had arrived."""
        self._owed = 0
        """Bytes of the current chunk still to come."""
        self._is_padded = self._has_ended = False
        self._header_bytes = 0

    def feed(self, data: bytes) -> bytes:
        self._pending += data
        while self._pending and self._step():
            pass
        pcm, self._pcm = self._pcm, []
        return b"".join(pcm)

    def finish(self) -> bytes:
        self._has_ended = True
        pcm = self.feed(b"")
        if self._pending or self._owed:
            raise EngineFailure("The provider's WAV is not the length that its header states.")
        return pcm + (self._converter.finish() if self._converter else b"")

    def _take(self, count: int) -> bytes:
        taken = bytes(self._pending[:count])
        del self._pending[:count]
        return taken

    def _play(self, count: int) -> None:
        assert self._converter
        self._pcm.append(self._converter.feed(self._take(count)))

    def _read_file_start(self) -> bool:
        if len(self._pending) < _FILE_START_BYTES:
            return False
        if not _FILE_START.match(self._take(_FILE_START_BYTES)):
            raise _malformed()
        self._header_bytes, self._step = _FILE_START_BYTES, self._read_chunk_start
        return True

    def _read_chunk_start(self) -> bool:
        # Some writers leave out the zero that should follow a chunk of odd length.
        if self._is_padded and not self._pending[0]:
            self._take(1)
        self._is_padded = False
        if len(self._pending) < _CHUNK.size:
            return False
        kind, size = _CHUNK.unpack_from(self._pending)
        if kind == b"RIFF":
            self._step = self._read_file_start
            return True
        if not re.fullmatch(rb"\w[\w ]{3}", kind) or (kind == b"data" and not self._converter):
            raise _malformed()
        self._take(_CHUNK.size)
        self._header_bytes += _CHUNK.size + (0 if kind == b"data" else size + size % 2)
        if kind == b"data" and not 0 < size < _LEAST_PLACEHOLDER:
            self._step = self._read_unsized_samples
        else:
            self._owed, self._is_padded = size, bool(size % 2)
            self._step = {b"data": self._read_samples, b"fmt ": self._read_layout}.get(kind, self._skip)
        return True

    def _read_samples(self) -> bool:
        self._play(self._arrived())
        return True

    def _skip(self) -> bool:
        self._take(self._arrived())
        return True

    def _arrived(self) -> int:
        """Counts off as much of the current chunk as is here."""
        count = min(self._owed, len(self._pending))
        self._owed -= count
        if not self._owed:
            self._step = self._read_chunk_start
        return count

    def _read_layout(self) -> bool:
        if self._owed > _MAX_LAYOUT_BYTES:
            raise _malformed()
        if len(self._pending) < self._owed:
            return False
        layout = _layout_in(self._take(self._arrived()))
        if self._converter and self._converter.layout != layout:
            self._pcm.append(self._converter.finish())
            self._converter = None
        self._converter = self._converter or SampleConverter(layout, self._sample_rate)
        return True

    def _read_unsized_samples(self) -> bool:
        """With no length to go by, the samples end where something that is not samples begins.

        Bytes that look like a chunk's start are held back until what follows settles it. So are the last few
        bytes, about a millisecond's worth, because a trailer may have only begun to arrive.
        """
        last = min(self._header_bytes, _MAX_LATE_SIZES_BYTES)
        ready = max(0, len(self._pending) - last)
        start = 0
        while found := _END_OF_SAMPLES.search(self._pending, start):
            is_trailer = self._is_trailer(found.start())
            if is_trailer:
                self._play(found.start())
                self._step = self._read_chunk_start
                return True
            if is_trailer is None:
                ready = min(ready, found.start())
                break
            start = found.start() + 1
        if self._has_ended:
            if _LATE_SIZES.fullmatch(self._pending, ready):
                del self._pending[ready:]
            ready = len(self._pending)
        self._play(ready)
        return False

    def _is_trailer(self, at: int) -> bool | None:
        """Whether chunks lead from `at` exactly to the end, or to another file. None if not yet known."""
        for _ in range(_MAX_TRAILING_CHUNKS):
            if not self._has_ended and len(self._pending) < at + _FILE_START_BYTES:
                return None
            if at == len(self._pending) or _FILE_START.match(self._pending, at):
                return True
            if not _CHUNK_START.match(self._pending, at):
                return False
            _, size = _CHUNK.unpack_from(self._pending, at)
            at += _CHUNK.size + size
            at += size % 2 and self._pending[at : at + 1] == b"\0"
        return True


def _layout_in(chunk: bytes) -> SampleLayout:
    encoding, channels, rate, _, _, bits, extended = _LAYOUT.unpack_from(chunk.ljust(_LAYOUT.size, b"\0"))
    if encoding == _EXTENSIBLE:
        encoding = extended or _INTEGER
    if encoding not in (_INTEGER, _FLOAT):
        raise EngineFailure(f"The provider's WAV holds neither integers nor floats, but format {encoding}.")
    return SampleLayout(rate, channels, bits, encoding == _FLOAT)


def _malformed() -> EngineFailure:
    return EngineFailure("The provider's audio is not a well-formed WAV.")
