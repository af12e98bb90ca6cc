"""Rewriting a voice's convolutions to run on 8-bit integers.

ONNX Runtime's own quantiser gives a whole tensor one scale. The decoder's channels differ so much in size
that the small ones then drown in rounding. Here each channel is scaled to fill its
eight bits first, and the scales are folded into the weights.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Inputs = Mapping[str, NDArray[Any]]

_LARGEST_WEIGHT = 63
"""With 127, sums overflow on x86 processors that lack VNNI, and the voice would depend on the machine."""
_HEADROOM = 1.1
_SMALLEST_SCALE = 1e-3
"""Of the largest. A channel that the examples left idle must still have room to move."""


class _Range(NamedTuple):
    scales: NDArray[np.float32]
    """One for each channel."""
    zero: np.uint8
    """One for all, since padding uses it."""


def stages_of(model: onnx.ModelProto) -> dict[str, int]:
    """By its output, each convolution that follows the durations, with how often its input was upsampled.

    Stage 0 is the flow, and the others are the decoder. Nodes' names cannot tell, as exporters differ.
    The last convolution makes the waveform, which needs more than eight bits, so it is left out.
    """
    weights = {tensor.name for tensor in model.graph.initializer}
    upsampled: dict[str, int] = {}
    stages = {}
    for node in model.graph.node:
        before = [upsampled[name] for name in node.input if name in upsampled]
        if before or node.op_type == "Ceil":
            stage = max(before, default=0) + (node.op_type == "ConvTranspose")
            upsampled |= dict.fromkeys(node.output, stage)
            is_grouped = any(each.name == "group" and each.i > 1 for each in node.attribute)
            if node.op_type == "Conv" and not is_grouped and weights.issuperset(node.input[1:]):
                stages[node.output[0]] = stage
    return dict(list(stages.items())[:-1])


def quantised(model: onnx.ModelProto, outputs: Sequence[str], examples: Iterable[Inputs]) -> onnx.ModelProto:
    """A copy in which the convolutions with these `outputs` use integers, scaled to fit the `examples`."""
    chosen = [node for node in model.graph.node if node.output[0] in outputs]
    tensors = sorted({name for node in chosen for name in (node.input[0], node.output[0])})
    rewrite = _Rewrite(model.graph, _ranges(model, tensors, examples))
    for node in model.graph.node:
        if node.output[0] in outputs:
            rewrite.add_convolution(node)
        else:
            rewrite.nodes.append(node)
    used = {name for node in rewrite.nodes for name in node.input}
    constants = [tensor for name, tensor in rewrite.constants.items() if name in used]
    graph = helper.make_graph(rewrite.nodes, "int8", model.graph.input, model.graph.output, constants)
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)


def session_of(model: onnx.ModelProto) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def _ranges(model: onnx.ModelProto, tensors: Sequence[str], examples: Iterable[Inputs]) -> dict[str, _Range]:
    """The model itself finds each channel's extremes. The whole tensors would take gigabytes."""
    probe = onnx.ModelProto()
    probe.CopyFrom(model)
    del probe.graph.output[:]
    for name in tensors:
        probe.graph.node.append(helper.make_node("Neg", [name], [f"{name}/negated"]))
        for each in (name, f"{name}/negated"):
            probe.graph.node.append(helper.make_node("GlobalMaxPool", [each], [f"{each}/peak"]))
            probe.graph.output.append(helper.make_empty_tensor_value_info(f"{each}/peak"))
    session = session_of(probe)
    runs = [session.run(None, example) for example in examples]
    peaks = [np.max(each, axis=0).ravel().clip(min=1e-6) for each in zip(*runs, strict=True)]
    return dict(zip(tensors, map(_range, peaks[::2], peaks[1::2]), strict=True))


def _range(above: NDArray[np.float32], below: NDArray[np.float32]) -> _Range:
    zero = int(np.clip(round(255 * below.sum() / (above + below).sum()), 1, 254))
    scales = _HEADROOM * np.maximum(below / zero, above / (255 - zero))
    return _Range(scales.clip(min=_SMALLEST_SCALE * scales.max()).astype(np.float32), np.uint8(zero))


class _Rewrite:
    """The channels are scaled by `Mul`, since quantising along an axis is several times slower."""

    def __init__(self, graph: onnx.GraphProto, ranges: Mapping[str, _Range]) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants = {tensor.name: tensor for tensor in graph.initializer}
        self._ranges = ranges
        self._quantised: dict[str, str] = {}
        self._one = self._constant(np.float32(1))

    def add_convolution(self, node: onnx.NodeProto) -> None:
        given, made = self._ranges[node.input[0]], self._ranges[node.output[0]]
        weights, *biases = (numpy_helper.to_array(self.constants[name]) for name in node.input[1:])
        weights = weights * given.scales[:, None] / made.scales[:, None, None]
        steps = (np.abs(weights).max(axis=(1, 2)).clip(min=1e-3) / _LARGEST_WEIGHT).astype(np.float32)
        zero = self._constant(made.zero)
        integers = self._add(
            "QLinearConv",
            self._as_integers(node.input[0]),
            self._one,
            self._constant(given.zero),
            self._constant(np.rint(weights / steps[:, None, None]).astype(np.int8)),
            self._constant(steps),
            self._constant(np.zeros(len(steps), np.int8)),
            self._one,
            zero,
            *(self._constant(np.rint(bias / made.scales / steps).astype(np.int32)) for bias in biases),
        )
        self.nodes[-1].attribute.extend(node.attribute)
        floats = self._add("DequantizeLinear", integers, self._one, zero)
        self._add("Mul", floats, self._constant(made.scales[None, :, None]))
        self.nodes[-1].output[0] = node.output[0]

    def _as_integers(self, name: str) -> str:
        if name not in self._quantised:
            scales, zero = self._ranges[name]
            scaled = self._add("Mul", name, self._constant(1 / scales[None, :, None]))
            self._quantised[name] = self._add("QuantizeLinear", scaled, self._one, self._constant(zero))
        return self._quantised[name]

    def _add(self, operator: str, *inputs: str) -> str:
        name = f"int8/{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name))
        return name

    def _constant(self, value: Any) -> str:
        name = f"int8/constant_{len(self.constants)}"
        self.constants[name] = numpy_helper.from_array(np.asarray(value), name)
        return name
