"""One reply, as its listener met it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import chain

from sayonce_edge.model.formats import AudioFormat, Codec

_FRAME_SECONDS = 0.02
"""A phone line is fed this much at a time."""


@dataclass(frozen=True, slots=True)
class Heard:
    """Times are in seconds. `at` counts from the run's start, and the others from the request."""

    at: float
    characters: int
    first_audio: float = 0
    last_byte: float = 0
    stalled: float = 0
    cache_status: str = ""
    cached: int | None = None
    """The characters that Sayonce says were not paid for."""
    error: str | None = None

    @property
    def result(self) -> str:
        if "; hit" in self.cache_status:
            return "hit"
        return "partial" if "fwd=partial" in self.cache_status else "miss"

    @property
    def tier(self) -> str:
        return self.cache_status.partition("detail=")[2].partition(";")[0]


def bytes_a_second(audio_format: AudioFormat) -> int:
    """Raises `ValueError` unless the rate is constant, since bytes are all that the listener counts."""
    if audio_format.codec is Codec.MP3 and audio_format.kbps:
        return audio_format.kbps * 125
    if audio_format.codec in (Codec.ULAW, Codec.ALAW, Codec.PCM):
        return audio_format.sample_rate * (2 if audio_format.codec is Codec.PCM else 1)
    raise ValueError(f"{audio_format.name} is not MP3, PCM, μ-law or A-law.")


def listen(read: Callable[[int], bytes], rate: int, clock: Callable[[], float]) -> tuple[float, float, float]:
    """When the first and last bytes came, and how long a player with no buffer ran dry in between."""
    if not (opening := read(1)):
        raise EOFError("The reply has no audio.")
    first = runs_out = clock()
    stalled = 0.0
    size = int(rate * _FRAME_SECONDS)
    for frame in chain([opening + read(size - 1)], iter(partial(read, size), b"")):
        late = max(clock() - runs_out, 0)
        stalled += late
        runs_out += late + len(frame) / rate
    return first, clock(), stalled
