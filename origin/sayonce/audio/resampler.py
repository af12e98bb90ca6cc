"""FFmpeg's resampler, made so that it starts no thread and leaves no buffers behind."""

import gc
import weakref

import av


class MonoResampler:
    """To 16-bit mono at `rate`. Every frame must be of the same kind as the first."""

    def __init__(self, rate: int) -> None:
        self._resampler = av.AudioResampler(format="s16", layout="mono", rate=rate, threads=1)
        free_with(self, self._resampler)

    def resample(self, frame: av.AudioFrame | None) -> list[av.AudioFrame]:
        """`None` gives what it still holds."""
        return self._resampler.resample(frame)


def free_with(stage: object, owner: av.AudioResampler | av.AudioCodecContext) -> None:
    """Frees `owner`'s filter graph when `stage` goes, however the reply ended.

    PyAV's graph and its filters refer to each other, and it offers no way to close them. The collector cannot
    see their buffers, so a busy server would hold hundreds of megabytes until its next full collection.
    """
    weakref.finalize(stage, _untie, owner).atexit = False


def _untie(owner: object) -> None:
    for part in gc.get_referents(owner):
        if isinstance(part, av.AudioResampler | av.filter.Graph):
            _untie(part)
        elif isinstance(owner, av.filter.Graph) and isinstance(part, dict | list):
            part.clear()
