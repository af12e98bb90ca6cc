"""One Whisper model on CTranslate2: audio to tokens, and tokens to timed words.

Whisper was trained on windows of 30 s, so it spends most of its time on a short clip encoding padding. Given
a shorter window it hears as well, but misses the end and says everything again. Here the encoder gets the
short window, and the decoder gets its states followed by those of padding that was encoded once, in advance.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import ceil
from typing import Any

import ctranslate2
import numpy as np
import tokenizers
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer

from sayonce.listening.audio_input import Samples
from sayonce.listening.models import ModelError
from sayonce.listening.transcript import SAMPLE_RATE, Word
from sayonce.listening.whisper_files import PADDING_FILE, whisper_folder

WINDOW_SECONDS = 30.0
MAX_TOKENS = 224
MAX_VOCABULARY_TOKENS = 200
_SAMPLES_A_STATE = 320
# Tokens are bytes, so Whisper can write half of a character, or one that would steer a terminal.
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ufffd]")
_UNSPACED = frozenset({"zh", "yue", "ja", "th", "lo", "my", "km", "bo"})


@dataclass(frozen=True, slots=True)
class Encoded:
    states: Any
    seconds: float


@dataclass(frozen=True, slots=True)
class Decoded:
    prefix: list[int]
    tokens: list[int]
    """Those after the prefix."""
    is_cut_off: bool
    is_noise: bool


class Whisper:
    def __init__(self, model: str, threads: int, workers: int) -> None:
        folder = whisper_folder(model)
        try:
            self._model = ctranslate2.models.Whisper(
                str(folder), compute_type="int8", intra_threads=threads, inter_threads=workers
            )
            self._tokens = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._padding = np.load(folder / PADDING_FILE)
        except Exception as error:  # The tokenizer raises nothing narrower.
            raise ModelError(f"Cannot load the model: {error}. Delete {folder} to get it afresh.") from error
        # "<|endoftext|>" in a user's vocabulary is text.
        self._tokens.encode_special_tokens = True
        self._features = FeatureExtractor(self._model.n_mels)
        self._tokenizer = cache(self._new_tokenizer)
        ids = {token.content: each for each, token in self._tokens.get_added_tokens_decoder().items()}
        first, last = ids["<|startoftranscript|>"], ids["<|translate|>"]
        known = [token[2:-2] for token, each in ids.items() if first < each < last]
        self.languages = frozenset(known if self._model.is_multilingual else ["en"])

    def _new_tokenizer(self, language: str) -> Any:
        return Tokenizer(self._tokens, self._model.is_multilingual, "transcribe", language)

    def tokens_of(self, text: str) -> list[int]:
        text = text.encode(errors="ignore").decode()  # JSON can carry half of a surrogate pair.
        return list(self._tokens.encode(text, add_special_tokens=False).ids)

    def vocabulary_tokens(self, vocabulary: str) -> list[int]:
        text = " ".join(vocabulary.split())
        return self.tokens_of(f" {text}") if text else []

    def text_of(self, tokens: Sequence[int]) -> str:
        return _NOT_TEXT.sub("", self._tokens.decode(list(tokens))).strip()

    def encode(self, samples: Samples, silence_seconds: float = WINDOW_SECONDS, stride: int = 1) -> Encoded:
        """Encodes the samples and some silence. One in `stride` of the padding's states fill the window."""
        count = min(
            ceil((len(samples) + silence_seconds * SAMPLE_RATE) / _SAMPLES_A_STATE), len(self._padding)
        )
        padded = np.pad(samples, (0, count * _SAMPLES_A_STATE - len(samples)))
        features = np.ascontiguousarray(self._features(padded, padding=0)[None])
        own = self._model.encode(ctranslate2.StorageView.from_array(features))
        states = np.concatenate([np.asarray(own), self._padding[None, count::stride]], axis=1)
        return Encoded(ctranslate2.StorageView.from_array(states), len(samples) / SAMPLE_RATE)

    def language_probabilities(self, encoded: Encoded) -> dict[str, float]:
        return {token[2:-2]: chance for token, chance in self._model.detect_language(encoded.states)[0]}

    def decode(
        self,
        encoded: Encoded,
        language: str,
        vocabulary: Sequence[int],
        *,
        prefix: str = "",
        limit: int = MAX_TOKENS,
        beams: int = 1,
    ) -> Decoded:
        """Up to `limit` tokens that follow `prefix`, which is what the audio is known to start with."""
        tokenizer = self._tokenizer(language)
        hint = [tokenizer.sot_prev, *vocabulary[:MAX_VOCABULARY_TOKENS]] if vocabulary else []
        prompt = [*hint, *tokenizer.sot_sequence, tokenizer.no_timestamps]
        forced = self.tokens_of(prefix)
        total = min(len(forced) + limit, MAX_TOKENS)
        [result] = self._model.generate(
            encoded.states,
            [prompt + forced],
            beam_size=beams,
            max_length=max(2 * total, len(prompt) + total),  # It writes at most half of this.
            suppress_blank=not forced,
            return_scores=True,
            return_no_speech_prob=True,
        )
        written = result.sequences_ids[0]
        tokens = [token for token in written[len(forced) :] if token < tokenizer.eot]
        # OpenAI's own test: Whisper expects no speech, and is unsure of what it wrote.
        is_noise = not forced and result.no_speech_prob > 0.6 and result.scores[0] < -1
        return Decoded(forced, tokens, len(written) >= total, is_noise)

    def words(self, encoded: Encoded, language: str, decoded: Decoded, start: float) -> list[Word]:
        """Times the words by where the decoder attends. `start` is the time of the first sample."""
        if not decoded.tokens:
            return []
        tokenizer = self._tokenizer(language)
        mel_frames = round(encoded.seconds * SAMPLE_RATE) // (_SAMPLES_A_STATE // 2)
        tokens = decoded.prefix + decoded.tokens
        [result] = self._model.align(encoded.states, tokenizer.sot_sequence, [tokens], mel_frames)
        times: dict[int, float] = {}
        for token, state in result.alignments:
            times.setdefault(token, start + state * _SAMPLES_A_STATE / SAMPLE_RATE)
        chances = result.text_token_probs
        return [
            Word(text.strip(), times[first], times[end], min(chances[first:end]), text[0].isspace())
            for text, first, end in _spans(tokenizer, language, decoded)
            if text.strip()
        ]


def _spans(tokenizer: Any, language: str, decoded: Decoded) -> list[tuple[str, int, int]]:
    """Each word and its range of tokens, less the closing punctuation, whose time is the pause after it."""
    spans: list[tuple[str, int, int]] = []
    end = len(decoded.prefix)
    for piece, tokens in zip(*tokenizer.split_tokens_on_unicode(decoded.tokens), strict=True):
        first, end, piece = end, end + len(tokens), _NOT_TEXT.sub("", piece)
        stands_alone = language in _UNSPACED and piece[:1].isalpha() and not piece.isascii()
        if not spans or piece[:1].isspace() or stands_alone:
            spans.append((piece, first, end))
        else:
            text, start, spoken_end = spans[-1]
            spans[-1] = text + piece, start, end if any(map(str.isalnum, piece)) else spoken_end
    return spans


class LanguageGuess:
    """The speaker's language. A word or two say little, so evidence adds up until it is sure."""

    _SURE, _SURE_SECONDS, _MAX_SECONDS = 0.9, 2.5, 15.0

    def __init__(self, whisper: Whisper, given: str | None) -> None:
        self._whisper = whisper
        self.code = given or ("en" if len(whisper.languages) == 1 else None)
        self.confidence = 1.0
        self._is_fixed = self.code is not None
        self._past: Counter[str] = Counter()
        self._evidence: Counter[str] = Counter()

    def hear(self, encoded: Encoded) -> str:
        """The best guess. The audio replaces that of the last call, unless `move_on` came between."""
        if not self._is_fixed:
            chances = self._whisper.language_probabilities(encoded)
            milliseconds = {code: round(chance * encoded.seconds * 1000) for code, chance in chances.items()}
            self._evidence = self._past + Counter(milliseconds)
            [(self.code, most)] = self._evidence.most_common(1)
            self.confidence = most / self._evidence.total()
        assert self.code
        return self.code

    def move_on(self) -> None:
        self._past = self._evidence
        needed = self._SURE_SECONDS if self.confidence >= self._SURE else self._MAX_SECONDS
        if self._past.total() >= needed * 1000:
            self._is_fixed, self.confidence = True, 1.0

    def disregard(self) -> None:
        """The audio of the last call was not speech."""
        self._evidence = self._past
