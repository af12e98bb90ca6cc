"""Finding a burst of noise. Recognisers hear through one, and a caller does not."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sayonce.listening.audio_input import Samples
from sayonce.listening.transcript import SAMPLE_RATE

_SIZE, _HOP = 512, 160
_BURST_FRAMES = 15
_FRAMES_AT_ONCE = 1000
# The edges of some bands in hertz, and the level that all must hold, in decibels against the speech.
# Telephone audio has only the second set. Voices come nearer to filling that, so its limit is higher.
_TESTS = (((200, 800, 1500, 2400, 3600, 5000, 7000), -18), ((200, 800, 1500, 2200, 2900, 3600), -10))


def noise_burst(samples: Samples) -> float | None:
    """The second at which one starts.

    Any sound of speech leaves some band weak, and soon changes. Noise fills them all, and holds steady.
    """
    if len(samples) < _SIZE + _BURST_FRAMES * _HOP:
        return None
    frames, window = sliding_window_view(samples, _SIZE)[::_HOP], np.hanning(_SIZE).astype(np.float32)
    blocks = (frames[at : at + _FRAMES_AT_ONCE] for at in range(0, len(frames), _FRAMES_AT_ONCE))
    powers = np.vstack([np.abs(np.fft.rfft(block * window)) ** 2 + 1e-12 for block in blocks])
    loudness = powers.mean(axis=1)
    speech = loudness[loudness > loudness.max() / 1000].mean()
    for edges, limit in _TESTS:
        bands = np.split(powers, [hertz * _SIZE // SAMPLE_RATE for hertz in edges], axis=1)[1:-1]
        levels = 10 * np.log10(np.column_stack([np.median(band, axis=1) for band in bands]) / speech)
        spans, half = sliding_window_view(levels, _BURST_FRAMES, axis=0), _BURST_FRAMES // 2
        weakest = np.percentile(spans, 15, axis=2).min(axis=1)
        change = np.abs(spans[..., :half].mean(axis=2) - spans[..., -half:].mean(axis=2)).max(axis=1)
        if len(found := np.flatnonzero(weakest - change > limit)):
            return float(found[0] * _HOP / SAMPLE_RATE)
    return None
