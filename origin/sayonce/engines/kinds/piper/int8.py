"""Making a voice's INT8 copy. It runs in the worker, since it needs Piper's phonemes."""

import os
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import onnx
from numpy.typing import NDArray

from sayonce.engines.kinds.piper.quantise import Inputs, quantised, session_of, stages_of
from sayonce.engines.local.frames import WorkerError

if TYPE_CHECKING:
    from piper import PiperVoice

# eSpeak NG reads figures in the voice's own language, whichever that is.
_EXAMPLES = (
    "1234, 567? 89!",
    "The quick brown fox jumps over the lazy dog.",
    "60, 7018, 43, 92.",
    "Oh, why should she choose such huge pleasures?",
    "Yes!",
    "315, 2076.",
)
_UNSEEN_EXAMPLE = "Thank you, 58."
_MOST_DISTANCE_DB = 8
"""About twice that of the voices that were measured."""


def write_int8_copy(voice: "PiperVoice", source: Path, target: Path, on_progress: Callable[[], None]) -> None:
    """The file appears whole or not at all."""

    def examples() -> Iterator[Inputs]:
        for example in examples_for(voice):
            yield example
            on_progress()

    model = onnx.load(source)
    chosen = chosen_convolutions(model)
    copy = quantised(model, chosen, examples()) if chosen else None
    unseen = inputs_for(voice, _UNSEEN_EXAMPLE, speaker=voice.config.num_speakers - 1, noise=0)
    if copy is None or not _is_faithful(copy, model, unseen):
        raise WorkerError(f"{source.stem} cannot be made INT8 without harm. Remove `precision` for it.")
    partial = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            file.write(copy.SerializeToString())
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        if partial.exists():
            partial.unlink()
        raise WorkerError(f"Cannot write {target}: {error.strerror}. Set download_dir.") from error


def chosen_convolutions(model: onnx.ModelProto) -> list[str]:
    """All that follow the durations, so every sound keeps its time. The last stage would add noise."""
    stages = stages_of(model)
    return [output for output, stage in stages.items() if stage < max(stages.values())]


def examples_for(voice: "PiperVoice") -> list[Inputs]:
    speakers = voice.config.num_speakers
    return [
        inputs_for(voice, text, speaker=index * speakers // len(_EXAMPLES))
        for index, text in enumerate(_EXAMPLES)
    ]


def inputs_for(voice: "PiperVoice", text: str, speaker: int = 0, noise: float = 1) -> Inputs:
    """With no `noise`, the model gives the same take each time."""
    config = voice.config
    if config.phoneme_type == "text":  # It can read only its own alphabet.
        letters = [each for each in config.phoneme_id_map if each.isalpha()]
        text = "".join(letters[ord(each) % len(letters)] if each.isalnum() else each for each in text)
    phonemes = [each for sentence in voice.phonemize(text) for each in sentence]
    ids = voice.phonemes_to_ids([each for each in phonemes if each in config.phoneme_id_map])
    scales = [config.noise_scale * noise, config.length_scale, config.noise_w_scale * noise]
    inputs: dict[str, Any] = {
        "input": np.array([ids], np.int64),
        "input_lengths": np.array([len(ids)], np.int64),
        "scales": np.array(scales, np.float32),
    }
    return inputs | ({"sid": np.array([speaker], np.int64)} if config.num_speakers > 1 else {})


def spectral_distance(take: NDArray[np.float32], original: NDArray[np.float32]) -> float:
    """In decibels, with both spectra floored 80 dB below the original's peak."""

    def power(audio: NDArray[np.float32]) -> NDArray[np.float64]:
        frames = np.lib.stride_tricks.sliding_window_view(audio, 1024)[::256]
        return np.abs(np.fft.rfft(frames * np.hanning(1024))) ** 2

    floor = power(original).max() / 1e8
    decibels = 10 * np.log10((power(take) + floor) / (power(original) + floor))
    return float(np.sqrt(np.mean(decibels**2, axis=1)).mean())


def _is_faithful(copy: onnx.ModelProto, original: onnx.ModelProto, inputs: Inputs) -> bool:
    """Anyone can train a voice, so the copy is tried before callers hear it."""
    made, wanted = (session_of(each).run(None, inputs)[0].ravel() for each in (copy, original))
    return spectral_distance(made, wanted) < _MOST_DISTANCE_DB
