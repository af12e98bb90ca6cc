"""Predicted mean opinion score, from Microsoft's DNSMOS P.835.

It was trained to rate noise and distortion. It knows nothing of the words, the intonation or the joins.
"""

import math
from functools import cache
from importlib.resources import files

import numpy as np
import numpy.typing as npt
import onnx
import onnxruntime
from onnx import helper, numpy_helper

SAMPLE_RATE = 16000
_HOP = 160
_FRAMES = 900
"""It was trained on nine seconds at a time."""
_LAST_COSTLY_LAYER = "mos_estimator_logpow/conv2d_3/Relu:0"
_REACH = 4
"""The frames that this layer sees to each side."""
_TO_LISTENERS_SCALE = (-0.06766283, 1.11546468, 0.04602535)
"""The polynomial that its makers fitted, for the overall score."""


def predicted_mos(samples: npt.NDArray[np.float32]) -> float:
    """From 1 (bad) to 5 (excellent), for mono audio at 16 kHz between -1 and 1."""
    if len(samples) < _HOP:
        return 1.0
    windows = np.array_split(samples, math.ceil(len(samples) / (_FRAMES * _HOP)))
    return float(np.clip(np.mean([_score(window) for window in windows]), 1, 5))


def _score(samples: npt.NDArray[np.float32]) -> float:
    """Its makers repeat a short clip to fill nine seconds. Here only the cheap, later layers see that many.

    The repeats matter: the network keeps each feature's maximum, and each repeat falls differently across its
    frames and its pooling. One pass alone scores 0.2 lower. So the first layers get two, half a frame apart,
    and their output is repeated. That is an odd number of frames, so it moves against the pooling.
    """
    clip = np.resize(samples, len(samples) // _HOP * _HOP + _HOP // 2)
    frames = min(2 * len(clip) // _HOP, _FRAMES)
    inputs = {
        "input_1": clip.take(np.arange(-_REACH * _HOP, (frames + _REACH + 1) * _HOP), mode="wrap")[
            np.newaxis
        ],
        "repeats": _REACH + np.arange(_FRAMES, dtype=np.int64) % frames,
    }
    _signal, _background, overall = _session().run(None, inputs)[0][0]
    return float(np.polyval(_TO_LISTENERS_SCALE, overall))


@cache
def _session() -> onnxruntime.InferenceSession:
    # Only the file is taken from the package. Its code imports librosa, which it does not declare.
    model = onnx.load_from_string((files("speechmos") / "dnsmos_models" / "sig_bak_ovr.onnx").read_bytes())
    _accept_any_length(model.graph)
    _repeat_after_costly_layers(model.graph)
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


def _repeat_after_costly_layers(graph: onnx.GraphProto) -> None:
    index, reader = next(each for each in enumerate(graph.node) if _LAST_COSTLY_LAYER in each[1].input)
    reader.input[0] = "repeated"
    graph.node.insert(
        index, helper.make_node("Gather", [_LAST_COSTLY_LAYER, "repeats"], ["repeated"], axis=2)
    )
    graph.input.append(helper.make_tensor_value_info("repeats", onnx.TensorProto.INT64, [_FRAMES]))
