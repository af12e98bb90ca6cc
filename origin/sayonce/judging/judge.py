"""Judging one take against its text."""

import asyncio
from functools import cached_property

import numpy as np

from sayonce.alignment.aligner import align
from sayonce.alignment.reference import References
from sayonce.alignment.sound import Sound
from sayonce.alignment.words import without_markup
from sayonce.audio.levels import is_silent
from sayonce.judging.judgement import Judgement, Verdict
from sayonce.listening.audio_input import RawAudio
from sayonce.listening.ctc_model import CtcModel
from sayonce.listening.mos import predicted_mos
from sayonce.listening.read_back import word_errors
from sayonce_edge.text.language import primary

__all__ = ["VERSION", "Judge", "Judgement", "Verdict"]

VERSION = "1"
"""Changes with any method, model or threshold, so that remembered verdicts can be dropped."""


class Judge:
    """Takes are judged one at a time, on one core. Models load when first needed. Close it after use."""

    def __init__(self) -> None:
        self._references = References()
        self._turn = asyncio.Lock()

    async def judge(self, pcm: bytes, sample_rate: int, text: str, language: str | None) -> Judgement:
        """`pcm` is 16-bit mono. Raises `ModelError` if a model cannot be had."""
        async with self._turn:
            if len(pcm) < 2 or await asyncio.to_thread(is_silent, pcm, sample_rate):
                return Judgement("bad", "signal", None, None, 10, "The take is silent.")
            if primary(language) == "en" or (language is None and text.isascii()):
                return await asyncio.to_thread(self._read_back, pcm, sample_rate, text)
            if (reference := await self._references.read(without_markup(text), language)) is None:
                return Judgement("doubtful", "none", None, None, 1, "No method can read this text.")
            found = await asyncio.to_thread(lambda: align(Sound(pcm, sample_rate), reference))
            if found and found.early_ending(9) < 1:
                return Judgement("ok", "aligner", None, None, 0, "It follows eSpeak's reading of the text.")
            return Judgement("bad", "aligner", None, None, 2, "It is unlike eSpeak's reading of the text.")

    async def close(self) -> None:
        await self._references.close()

    @cached_property
    def _model(self) -> CtcModel:
        return CtcModel()

    def _read_back(self, pcm: bytes, sample_rate: int, text: str) -> Judgement:
        audio = RawAudio(sample_rate)
        samples = audio.decode(pcm)
        best = self._model.scores(samples).argmax(axis=1)
        heard = "".join(self._model.alphabet[each] for each in best[np.diff(best, prepend=-1) != 0]).strip()
        errors, words = word_errors(text, heard, "en")
        verdict: Verdict = "bad" if errors > 1 else "doubtful" if errors else "ok"
        reason = f"{errors} of {words} words were not heard as written."
        return Judgement(verdict, "wav2vec2", heard, predicted_mos(samples), errors, reason)
