"""wav2vec 2.0, which gives the chance of each English letter in each 20 ms of speech.

Unlike Whisper it has no decoder, so it neither mends a broken sentence nor skips a repeated phrase.
"""

import json

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from sayonce.listening.audio_input import Samples
from sayonce.listening.models import prepared_model

REPOSITORY = "facebook/wav2vec2-base-960h"
_FRAME = 320
_MARGIN = 10 * _FRAME
"""Silence at each end. The model was trained on speech that has some."""
_WINDOW_FRAMES, _CONTEXT_FRAMES = 600, 75
"""Attention's cost grows with the square of the length, so long takes are read in pieces."""


class CtcModel:
    def __init__(self) -> None:
        from sayonce.listening.ctc_conversion import convert  # onnx is slow to import.

        folder = prepared_model(
            "wav2vec2-base-int8", REPOSITORY, ["model.safetensors", "vocab.json"], convert
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])
        numbers = json.loads((folder / "vocab.json").read_bytes())
        names = (name.lower().replace("|", " ") for name in sorted(numbers, key=numbers.get))
        self._alphabet = [name if len(name) == 1 else "" for name in names]

    def transcribe(self, samples: Samples) -> str:
        """From 16 kHz audio. A word that it does not know is spelt by ear."""
        best = self._scores(samples).argmax(axis=1)
        return " ".join(
            "".join(self._alphabet[each] for each in best[np.diff(best, prepend=-1) != 0]).split()
        )

    def _scores(self, samples: Samples) -> NDArray[np.float32]:
        padded = np.pad((samples - samples.mean()) / (samples.std() + 1e-7), _MARGIN)
        frames = len(padded) // _FRAME
        size = -(-frames // -(-frames // _WINDOW_FRAMES))
        pieces = []
        for start in range(0, frames, size):
            first = max(start - _CONTEXT_FRAMES, 0)
            window = padded[first * _FRAME : (start + size + _CONTEXT_FRAMES) * _FRAME]
            [[scores]] = self._session.run(None, {"samples": window[np.newaxis, np.newaxis]})
            pieces.append(scores[start - first :][:size])
        return np.vstack(pieces)
