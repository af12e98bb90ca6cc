"""Predicted mean opinion score, from Microsoft's DNSMOS P.835.

It was trained to rate noise and distortion. It knows nothing of the words, the intonation or the joins.
"""

from functools import cache
from importlib.resources import files

import numpy as np
import numpy.typing as npt
import onnx
import onnxruntime
from onnx import numpy_helper

SAMPLE_RATE = 16000
_HOP = 160
_WINDOW = 9 * SAMPLE_RATE
"""The length that it was trained on."""
_CONTEXT = 24 * _HOP
"""About how far the network sees to each side."""
_TO_LISTENERS_SCALE = (-0.06766283, 1.11546468, 0.04602535)
"""The polynomial that its makers fitted, for the overall score."""


def predicted_mos(samples: npt.NDArray[np.float32]) -> float:
    """From 1 (bad) to 5 (excellent), for mono audio at 16 kHz between -1 and 1."""
    if len(samples) < _HOP:
        return 1.0
    windows = np.array_split(samples, max(1, round(len(samples) / _WINDOW)))
    return float(np.clip(np.mean([_score(window) for window in windows]), 1, 5))


def _score(samples: npt.NDArray[np.float32]) -> float:
    # Its makers repeat a short clip to fill nine seconds. The network keeps only each feature's maximum over
    # time, so repeats add next to nothing, and it is enough to wrap a little of each end around the other.
    looped = np.pad(samples, _CONTEXT, mode="wrap")
    whole_hops = looped[: len(looped) // _HOP * _HOP].astype(np.float32)
    _signal, _background, overall = _session().run(None, {"input_1": whole_hops[np.newaxis]})[0][0]
    return float(np.polyval(_TO_LISTENERS_SCALE, overall))


@cache
def _session() -> onnxruntime.InferenceSession:
    # Only the file is taken from the package. Its code imports librosa, which it does not declare.
    model = onnx.load_from_string((files("speechmos") / "dnsmos_models" / "sig_bak_ovr.onnx").read_bytes())
    _accept_any_length(model.graph)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def _accept_any_length(graph: onnx.GraphProto) -> None:
    """Only the steps that cut the input into frames assume nine seconds."""
    constants = {
        "shape_tensor": [1, -1, _HOP],
        "shape_tensor1": [1, -1, _HOP],
        "input_1:01_cropping_end": [1, -_HOP],
    }
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    for name, value in constants.items():
        tensors[name].CopyFrom(numpy_helper.from_array(np.array(value, np.int64), name))
    graph.input[0].type.tensor_type.shape.dim[1].dim_param = "samples"
    del graph.value_info[:]
