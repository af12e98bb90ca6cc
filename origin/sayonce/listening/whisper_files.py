"""Getting a Whisper model: OpenAI's own weights, converted once to CTranslate2's INT8 format."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from sayonce.listening.models import ModelError, prepared_model
from sayonce.listening.transcript import SAMPLE_RATE

SIZES = (
    *("tiny", "base", "small", "medium", "large-v1", "large-v2", "large-v3", "large-v3-turbo"),
    *("tiny.en", "base.en", "small.en", "medium.en"),
)
PADDING_FILE = "padding.npy"
_ALIASES = {"large": "large-v3", "turbo": "large-v3-turbo"}
_SETTINGS = ("config.json", "generation_config.json", "tokenizer.json")
# Not `model*`: some repositories hold a second copy, named `model.fp32-00001-of-00002.safetensors`.
_WEIGHTS = ("model.safetensors", "model-*.safetensors")


def whisper_folder(model: str) -> Path:
    """The converted form of a size, or of a folder in the format of Transformers or CTranslate2."""
    size = _ALIASES.get(model, model)
    if size in SIZES:
        repository = f"openai/whisper-{size.removesuffix('-v1')}"
        return prepared_model(f"whisper-{size}-int8", repository, (*_SETTINGS, *_WEIGHTS), convert)
    folder = Path(model).expanduser()
    if not (model and folder.is_dir()):
        raise ModelError(f"There is no model {model!r}. Name a folder, or one of: {', '.join(SIZES)}.")
    weights = _weight_files(folder) or list(folder.glob("model.bin"))
    if not (weights and (folder / "tokenizer.json").is_file()):
        raise ModelError(f"{folder} needs tokenizer.json, and model.safetensors or CTranslate2's model.bin.")
    # Training again in the same folder must not leave the old weights in use.
    version = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in weights]
    name = f"whisper-{hashlib.sha256(repr(version).encode()).hexdigest()[:16]}"
    return prepared_model(name, folder, (), convert)


def _weight_files(folder: Path) -> list[Path]:
    return sorted(file for pattern in _WEIGHTS for file in folder.glob(pattern))


def convert(source: Path, target: Path) -> None:
    if _weight_files(source):
        _quantise(source, target)
    else:
        for file in (source / "model.bin", source / "config.json", *source.glob("vocabulary.*")):
            shutil.copyfile(file, target / file.name)
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    np.save(target / PADDING_FILE, _padding_states(target))


def _padding_states(folder: Path) -> Any:
    """What the encoder makes of a window that is silent after a brief sound. `whisper.py` says why."""
    import ctranslate2
    from faster_whisper.feature_extractor import FeatureExtractor

    model = ctranslate2.models.Whisper(str(folder), compute_type="int8")
    window = np.zeros(30 * SAMPLE_RATE, np.float32)
    # Silence is scaled by the loudest sound, so this hum is as loud as a voice.
    phases = np.arange(SAMPLE_RATE // 2) * 2 * np.pi * 160 / SAMPLE_RATE
    window[: len(phases)] = sum(0.2 / k * np.sin(k * phases) for k in range(1, 20)) * np.hanning(len(phases))
    features = np.ascontiguousarray(FeatureExtractor(model.n_mels)(window, padding=0)[None])
    return np.array(model.encode(ctranslate2.StorageView.from_array(features)))[0]


def _quantise(source: Path, target: Path) -> None:
    """CTranslate2's own converter needs torch and Transformers, only to read these arrays."""
    from ctranslate2.specs import WhisperSpec
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    config = json.loads((source / "config.json").read_bytes())
    generation = json.loads((source / "generation_config.json").read_bytes())
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    spec = WhisperSpec(config["encoder_layers"], config["encoder_attention_heads"], layers, heads)
    weights: dict[str, Any] = {}
    for file in _weight_files(source):
        weights |= load_file(file)
    _fill(spec, weights)

    ids = Tokenizer.from_file(str(source / "tokenizer.json")).get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)[: ids["<|notimestamps|>"] + 1]
    tokens += [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens)
    spec.config.suppress_ids = generation.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens") or []
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    later_heads = [[layer, head] for layer in range(layers // 2, layers) for head in range(heads)]
    spec.config.alignment_heads = generation.get("alignment_heads") or later_heads
    spec.validate()
    spec.optimize(quantization="int8_float32")
    spec.save(str(target))


def _fill(spec: Any, weights: dict[str, Any]) -> None:
    """Moves the arrays from Transformers' names into the spec, so that a large model is held only once."""

    def linear(part: Any, *names: str) -> None:
        matrices = [weights.pop(f"{name}.weight") for name in names]
        biases = [  # Attention's keys have no bias.
            weights.pop(f"{name}.bias", np.zeros(len(matrix), matrix.dtype))
            for name, matrix in zip(names, matrices, strict=True)
        ]
        part.weight, part.bias = np.concatenate(matrices), np.concatenate(biases)

    def norm(part: Any, name: str) -> None:
        part.gamma, part.beta = weights.pop(f"{name}.weight"), weights.pop(f"{name}.bias")

    def attention(part: Any, name: str, *fused: str) -> None:
        norm(part.layer_norm, f"{name}_layer_norm")
        for target, letters in zip(part.linear[:-1], fused, strict=True):
            linear(target, *(f"{name}.{letter}_proj" for letter in letters))
        linear(part.linear[-1], f"{name}.out_proj")

    for stack, prefix in ((spec.encoder, "model.encoder"), (spec.decoder, "model.decoder")):
        stack.position_encodings.encodings = weights.pop(f"{prefix}.embed_positions.weight")
        norm(stack.layer_norm, f"{prefix}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{prefix}.layers.{number}"
            attention(layer.self_attention, f"{name}.self_attn", "qkv")
            if stack is spec.decoder:
                attention(layer.attention, f"{name}.encoder_attn", "q", "kv")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
    linear(spec.encoder.conv1, "model.encoder.conv1")
    linear(spec.encoder.conv2, "model.encoder.conv2")
    spec.decoder.embeddings.weight = weights.pop("model.decoder.embed_tokens.weight")
    spec.decoder.projection.weight = weights.pop("proj_out.weight", spec.decoder.embeddings.weight)
