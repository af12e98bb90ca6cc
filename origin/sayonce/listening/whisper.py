"""One Whisper model on CTranslate2: audio to tokens, and tokens to timed words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import ctranslate2
import numpy as np
import tokenizers
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer

from sayonce.listening.audio_input import Samples
from sayonce.listening.models import ModelError
from sayonce.listening.transcript import SAMPLE_RATE, Word
from sayonce.listening.whisper_files import whisper_folder

FULL_WINDOW_SECONDS = 30.0
_HOP = 160
_STEP_SECONDS = 0.02
_MAX_TOKENS = 448


@dataclass(frozen=True, slots=True)
class Encoded:
    states: Any
    seconds: float


class Whisper:
    def __init__(self, model: str, threads: int, workers: int) -> None:
        folder = whisper_folder(model)
        try:
            self._model = ctranslate2.models.Whisper(
                str(folder), compute_type="int8", intra_threads=threads, inter_threads=workers
            )
            self._tokens = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # The tokenizer raises nothing narrower.
            raise ModelError(f"Cannot load the model in {folder}: {error}") from error
        self._features = FeatureExtractor(self._model.n_mels)
        ids = {token.content: each for each, token in self._tokens.get_added_tokens_decoder().items()}
        first, last = ids["<|startoftranscript|>"], ids["<|translate|>"]
        known = [token[2:-2] for token, each in ids.items() if first < each < last]
        self.languages = frozenset(known if self._model.is_multilingual else ["en"])

    def tokenizer(self, language: str) -> Any:
        return Tokenizer(self._tokens, self._model.is_multilingual, "transcribe", language)

    def encode(self, samples: Samples, window_seconds: float) -> Encoded:
        padded = np.pad(samples, (0, round(window_seconds * SAMPLE_RATE) - len(samples)))
        features = np.ascontiguousarray(self._features(padded, padding=0)[None])
        states = self._model.encode(ctranslate2.StorageView.from_array(features))
        return Encoded(states, len(samples) / SAMPLE_RATE)

    def language_of(self, encoded: Encoded) -> tuple[str, float]:
        if not self._model.is_multilingual:
            return "en", 1.0
        token, probability = self._model.detect_language(encoded.states)[0][0]
        return token[2:-2], probability

    def decode(self, encoded: Encoded, language: str, vocabulary: str, beams: int = 1) -> list[int]:
        tokenizer = self.tokenizer(language)
        hint = [tokenizer.sot_prev, *tokenizer.encode(f" {vocabulary}")[:200]] if vocabulary else []
        prompt = [*hint, *tokenizer.sot_sequence, tokenizer.no_timestamps]
        [result] = self._model.generate(encoded.states, [prompt], beam_size=beams, max_length=_MAX_TOKENS)
        return [token for token in result.sequences_ids[0] if token < tokenizer.eot]

    def words(self, encoded: Encoded, language: str, tokens: Sequence[int], start: float) -> list[Word]:
        if not tokens:
            return []
        tokenizer = self.tokenizer(language)
        frames = round(encoded.seconds * SAMPLE_RATE) // _HOP
        [result] = self._model.align(encoded.states, tokenizer.sot_sequence, [list(tokens)], frames)
        times: dict[int, float] = {}
        for token, step in result.alignments:
            times.setdefault(token, start + step * _STEP_SECONDS)
        texts, groups = tokenizer.split_to_word_tokens(list(tokens))
        words: list[Word] = []
        for text, group, end in zip(texts, groups, accumulate(map(len, groups)), strict=True):
            first = end - len(group)
            if words and not text.startswith(" ") and (" " in texts[0] or not text.isalnum()):
                last = words.pop()
                words.append(
                    Word(last.text + text, last.start, times[end], last.probability, last.space_before)
                )
            elif text.strip():
                probability = float(np.mean(result.text_token_probs[first:end]))
                words.append(Word(text.strip(), times[first], times[end], probability, text[0] == " "))
        return words
