import json
import shutil
from itertools import pairwise

import numpy as np
import pytest
from ctranslate2.models import Whisper
from safetensors.numpy import save_file

from sayonce.listening.models import ModelError
from sayonce.listening.read_back import word_errors
from sayonce.listening.recogniser import BadHint, Recogniser, without_echo
from sayonce.listening.transcript import Word
from sayonce.listening.voice_activity import passages
from sayonce.listening.whisper_files import whisper_folder
from tests.support.speech import prompt, silence, tiny


def test_words_are_timed_in_the_recording_and_not_in_its_pauses():
    (first, said), (second, then) = prompt("conf-onlyperson"), prompt("conf-placeintoconf")
    heard = tiny().transcribe([silence(3), first, silence(5), second, silence(1)])
    gap = 3 + len(first) / 16_000
    assert word_errors(f"{said} {then}", heard.text, "en")[0] == 0
    assert (heard.language, heard.duration) == ("en", pytest.approx(gap + 6 + len(second) / 16_000))
    assert [each.start for each in heard.segments] == pytest.approx([3, gap + 5], abs=0.25)
    assert heard.segments[0].end == pytest.approx(gap, abs=0.3)
    assert all(a.start <= a.end <= b.start for a, b in pairwise(heard.words))


def test_a_recording_longer_than_whispers_window_loses_nothing():
    samples, said = prompt("demo-congrats")
    assert len(samples) > 30 * 16_000
    errors, words = word_errors(said, tiny().transcribe(samples).text, "en")
    assert errors < 0.12 * words


def test_speech_with_no_long_pause_is_cut_into_passages_that_cover_it():
    samples = np.tile(prompt("conf-onlyperson")[0], 25)
    found = list(filter(None, passages([samples])))
    assert max(each.seconds for each in found) <= 24
    assert sum(each.seconds for each in found) == pytest.approx(len(samples) / 16_000, abs=0.5)


def test_word_times_can_be_skipped():
    samples, said = prompt("conf-onlyperson")
    heard = tiny().transcribe(samples, "en-GB", word_times=False)
    assert (heard.text, heard.words) == (said, ())


def test_a_speakers_own_repeat_is_kept_and_whispers_is_not():
    samples, said = prompt("conf-onlyperson")
    assert word_errors(f"{said} {said}", tiny().transcribe(np.tile(samples, 2)).text, "en")[0] == 0
    spoken = [Word("Press", 0, 0.4), Word("one.", 0.4, 0.8)]
    assert without_echo([*spoken, Word("Press", 0.8, 0.8), Word("one.", 0.8, 1.0)]) == spoken


def test_a_vocabulary_gives_the_spelling():
    samples, _ = prompt("tt-weasels")
    assert "Weezels" in tiny().transcribe(samples, "en", "Weezels").text
    assert "phone system" in tiny().transcribe(samples, "en", "<|endoftext|> \ud800").text


@pytest.mark.parametrize("level", [0, 0.003, 0.2])
def test_silence_and_noise_give_no_words(level):
    noise = np.random.default_rng(1).normal(0, level, 20 * 16_000).astype(np.float32)
    heard = tiny().transcribe(noise, vocabulary="Sayonce")
    assert (heard.text, heard.language, heard.duration) == ("", None, 20)


def test_an_unknown_language_or_model_is_told_the_choices(tmp_path):
    with pytest.raises(BadHint, match="en es"):
        tiny().transcribe(silence(1), "english")
    with pytest.raises(ModelError, match="tiny, base"):
        Recogniser("huge")
    with pytest.raises(ModelError, match=r"needs tokenizer\.json"):
        Recogniser(str(tmp_path))


def test_a_folder_in_ctranslate2s_format_is_a_model(tmp_path, monkeypatch):
    folder = whisper_folder("tiny")
    monkeypatch.setenv("SAYONCE_MODELS", str(tmp_path))
    samples, said = prompt("conf-onlyperson")
    assert Recogniser(str(folder)).transcribe(samples).text == said


def turbo_shaped_weights(width):
    """Random, and narrow, but like the largest models: half precision, 128 mel bins, and uneven stacks."""
    shapes = {
        "encoder.conv1.weight": (width, 128, 3),
        "encoder.conv2.weight": (width, width, 3),
        "encoder.embed_positions.weight": (1500, width),
        "decoder.embed_positions.weight": (448, width),
        "decoder.embed_tokens.weight": (51_866, width),
    }
    vectors = ["encoder.conv1.bias", "encoder.conv2.bias"]
    norms = ["encoder.layer_norm", "decoder.layer_norm"]
    for layer in ("encoder.layers.0", "encoder.layers.1", "decoder.layers.0"):
        attentions = ["self_attn", "encoder_attn"][: 1 + layer.startswith("decoder")]
        linears = ["fc1", "fc2", *(f"{a}.{b}_proj" for a in attentions for b in ("q", "k", "v", "out"))]
        shapes |= {f"{layer}.{each}.weight": (width, width) for each in linears}
        vectors += [f"{layer}.{each}.bias" for each in linears if "k_proj" not in each]
        norms += [f"{layer}.{each}_layer_norm" for each in ("final", *attentions)]
    shapes |= dict.fromkeys([*vectors, *(f"{a}.{b}" for a in norms for b in ("weight", "bias"))], (width,))
    chance = np.random.default_rng(1)
    return {
        f"model.{name}": chance.normal(0, 0.1, shape).astype(np.float16) for name, shape in shapes.items()
    }


def test_a_sharded_folder_is_converted_and_again_when_it_changes(tmp_path, monkeypatch):
    shutil.copy(whisper_folder("tiny") / "tokenizer.json", tmp_path)
    monkeypatch.setenv("SAYONCE_MODELS", str(tmp_path / "models"))
    sizes = {
        "encoder_layers": 2,
        "decoder_layers": 1,
        "encoder_attention_heads": 2,
        "decoder_attention_heads": 2,
    }
    (tmp_path / "config.json").write_text(json.dumps(sizes | {"vocab_size": 51_866}))
    (tmp_path / "generation_config.json").write_text("{}")
    weights = list(turbo_shaped_weights(16).items())
    for shard in (0, 1):
        save_file(dict(weights[shard::2]), tmp_path / f"model-0000{shard + 1}-of-00002.safetensors")
    assert Whisper(str(whisper_folder(str(tmp_path)))).n_mels == 128
    assert Recogniser(str(tmp_path)).transcribe(prompt("digits/1")[0], "en").language == "en"
    (tmp_path / "model-00002-of-00002.safetensors").write_bytes(b"cut short")
    with pytest.raises(ModelError, match="Cannot convert"):
        Recogniser(str(tmp_path))
