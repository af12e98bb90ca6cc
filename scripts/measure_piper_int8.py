"""Speed and sound of a Piper voice, with different parts of it in INT8.

Piper's randomness is off, so that each take can be held against the original's. The ways take turns on each
text, on one thread, so that other load on the machine falls on all alike.
"""

import argparse
import asyncio
import logging
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
from numpy.typing import NDArray
from onnxruntime import quantization
from piper import PiperVoice

from devtools.programs import ROOT, TOOLS
from sayonce.admin.comparison.intervals import Estimate, average, difference
from sayonce.engines.kinds.piper.download import download_voice
from sayonce.engines.kinds.piper.int8 import chosen_convolutions, examples_for, inputs_for, spectral_distance
from sayonce.engines.kinds.piper.quantise import Inputs, quantised, session_of, stages_of
from sayonce.listening.audio_input import RawAudio
from sayonce.listening.mos import predicted_mos

Audio = NDArray[np.float32]
FOLDER = TOOLS / "piper"


def ways(path: Path, examples: Sequence[Inputs], *, others: bool) -> Iterator[tuple[str, onnx.ModelProto]]:
    model = onnx.load(path)
    stages = stages_of(model)
    chosen = chosen_convolutions(model)
    yield "float32", model
    yield "the flow, and the decoder less its last stage (chosen)", quantised(model, chosen, examples)
    if not others:
        return
    yield "the same without the flow", quantised(model, [each for each in chosen if stages[each]], examples)
    yield "the flow and the whole decoder", quantised(model, list(stages), examples)
    nodes = [node.name for node in model.graph.node if node.output[0] in chosen]
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        remaining = iter(examples)
        quantization.quantize_static(
            path,
            file.name,
            SimpleNamespace(get_next=lambda: next(remaining, None)),
            op_types_to_quantize=["Conv"],
            nodes_to_quantize=nodes,
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
        )
        yield "the chosen parts, by ONNX Runtime's static QDQ", onnx.load(file.name)
        quantization.quantize_dynamic(path, file.name, weight_type=quantization.QuantType.QUInt8)
        yield "everything, by its dynamic quantiser", onnx.load(file.name)


def mos_of(take: Audio, rate: int) -> float:
    return predicted_mos(RawAudio(rate).decode((take / np.abs(take).max() * 32767).astype("<i2").tobytes()))


def shown(estimate: Estimate | None, sign: str = "") -> str:
    if estimate is None or estimate.low is None:
        return "-"
    return f"{estimate.value:{sign}.2f} ({estimate.low:{sign}.2f} to {estimate.high:{sign}.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voice")
    parser.add_argument("--texts", type=int, default=30)
    parser.add_argument("--others", action="store_true", help="Also the ways that were not chosen.")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    asyncio.run(download_voice(options.voice, FOLDER))
    voice = PiperVoice.load(path := FOLDER / f"{options.voice}.onnx")
    rate, examples = voice.config.sample_rate, examples_for(voice)
    sessions = {name: session_of(model) for name, model in ways(path, examples, others=options.others)}
    takes: dict[str, list[Audio]] = {name: [] for name in sessions}
    costs: dict[str, list[float]] = {name: [] for name in sessions}
    for session in sessions.values():
        session.run(None, examples[0])
    for text in (ROOT / "examples/prompts.txt").read_text(encoding="utf-8").splitlines()[: options.texts]:
        inputs = inputs_for(voice, text, noise=0)
        for name, session in sessions.items():
            began = time.process_time()
            takes[name].append(session.run(None, inputs)[0].ravel())
            costs[name].append((time.process_time() - began) * rate / len(takes[name][-1]))
    scores = {name: [(mos_of(take, rate), 1) for take in each] for name, each in takes.items()}
    print(f"float32: {np.mean(costs['float32']):.3f} CPU s a second, MOS {shown(average(scores['float32']))}")
    print("| in INT8 | times as fast | change in predicted MOS | spectral distance, dB |")
    for name in list(sessions)[1:]:
        speed = average(list(zip(costs["float32"], costs[name], strict=True)))
        pairs = list(zip(takes[name], takes["float32"], strict=True))
        keeps_time = all(len(take) == len(original) for take, original in pairs)
        distance = f"{np.mean([spectral_distance(*pair) for pair in pairs]):.1f}" if keeps_time else "-"
        change = difference(scores[name], scores["float32"])
        print(f"| {name} | {shown(speed)} | {shown(change, '+')} | {distance} |")


if __name__ == "__main__":
    main()
