"""Judging one take against its text. docs/internals/audit.md has the method and its figures."""

import asyncio
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from sayonce.alignment.reference import Reference, References, voice_of_language
from sayonce.alignment.sound import Sound
from sayonce.audio.levels import is_silent, sample_count
from sayonce.engines.kinds.espeak.engine import installed_voices
from sayonce.judging.by_aligner import Match, match
from sayonce.judging.by_recognisers import Slip, by_one, by_two
from sayonce.judging.checkable import Checkable, checkable
from sayonce.judging.judgement import BAD, DOUBTFUL, Fault, Finding, Judgement, Verdict, verdict_of
from sayonce.judging.noise import noise_burst
from sayonce.listening.audio_input import RawAudio, Samples
from sayonce.listening.ctc_model import CtcModel
from sayonce.listening.mos import predicted_mos
from sayonce.listening.read_back import differences
from sayonce.listening.readings import count_words
from sayonce.listening.recogniser import Recogniser
from sayonce_edge.text.language import primary

__all__ = ["VERSION", "Judge", "Judgement", "Verdict", "excused"]

VERSION = "6"
"""Changes with any method, model or threshold, so that remembered verdicts can be dropped."""

_BOTH = "wav2vec2+whisper"
_WHISPER = "base"
_WHISPER_LANGUAGES = frozenset(["es", "fr"])
"""Those on which it was measured, besides English."""
_SHORTEST_MS, _LONGEST_SECONDS = 30, 600
_LONGEST_STEADY_MS = 600
"""A word of one vowel may be as steady as a tone, but not for longer than this."""
_WORST = 5 * BAD
_LOWEST_MOS = 1.0
_NEXT_WORD = "7."
"""A figure is a word in every language."""


class Judge:
    """Takes are judged one at a time, on one core. Models load when first needed. Close it after use."""

    def __init__(self) -> None:
        self._references = References()
        self._turn = asyncio.Lock()

    async def judge(self, pcm: bytes, sample_rate: int, text: str, language: str | None) -> Judgement:
        """`pcm` is 16-bit mono. Raises `ModelError` if a model cannot be had."""
        async with self._turn:
            wanted = await asyncio.to_thread(checkable, text, language)
            if not wanted.has_words:
                return _unchecked("the text has no words outside its markup")
            if len(pcm) > 2 * sample_rate * _LONGEST_SECONDS:
                return _unchecked(f"it is over {_LONGEST_SECONDS // 60} minutes long")
            if len(pcm) < 2 * sample_count(_SHORTEST_MS, sample_rate) or await asyncio.to_thread(
                is_silent, pcm, sample_rate
            ):
                return replace(_concluded("signal", None, _WORST, "The take is silent."), mos=_LOWEST_MOS)
            sound = await asyncio.to_thread(Sound, pcm, sample_rate)
            samples = await asyncio.to_thread(RawAudio(sample_rate).decode, pcm)
            judgement = await asyncio.to_thread(_by_signal, sound, samples, wanted)
            judgement = judgement or await self._by_words(sound, samples, wanted)
            return replace(judgement, mos=await asyncio.to_thread(predicted_mos, samples))

    async def close(self) -> None:
        await self._references.close()

    @cached_property
    def _ctc(self) -> CtcModel:
        return CtcModel()

    @cached_property
    def _whisper(self) -> Recogniser:
        return Recogniser(_WHISPER)

    async def _by_words(self, sound: Sound, samples: Samples, wanted: Checkable) -> Judgement:
        if wanted.hides_words:
            return _unchecked(str(wanted.obstacle))
        voices, _ = await asyncio.to_thread(installed_voices)
        if wanted.language and not voice_of_language(wanted.language, voices):
            return _unchecked(f"no method knows the language {wanted.language}")
        reference = await self._references.read(wanted.plain, wanted.language)
        if reference is None or not reference.samples.any():
            return _unchecked("eSpeak cannot read the text")
        aligned = await asyncio.to_thread(match, sound, reference, is_word_list=wanted.is_word_list)
        may_fit_better = aligned.badness >= DOUBTFUL or (aligned.is_close and not aligned.is_espeak)
        if may_fit_better and (run_on := await self._read_mid_sentence(wanted)):
            mid_sentence = await asyncio.to_thread(match, sound, run_on)
            aligned = min(aligned, mid_sentence, key=lambda each: (not each.is_espeak, each.badness))
        if aligned.is_espeak:
            judgement = await asyncio.to_thread(self._of_espeak, samples, wanted, aligned)
        else:
            judgement = await asyncio.to_thread(self._of_another_voice, sound, samples, wanted, aligned)
        is_plain_fault = judgement.method == _BOTH and not judgement.reason.startswith(Fault.EXTRA)
        return judgement if wanted.may_only_gain and is_plain_fault else excused(judgement, wanted.obstacle)

    async def _read_mid_sentence(self, wanted: Checkable) -> Reference | None:
        """A template's fixed part is cut from a sentence, so its last word is not drawn out."""
        text = wanted.plain.rstrip()
        if unicodedata.category(text[-1]).startswith("P"):
            return None
        if (whole := await self._references.read(f"{text} {_NEXT_WORD}", wanted.language)) is None:
            return None
        samples = whole.samples[: sample_count(whole.timings.starts[len(text) + 1], whole.rate)]
        return Reference(samples, whole.rate, whole.timings[: len(text)]) if samples.any() else None

    def _of_espeak(self, samples: Samples, wanted: Checkable, aligned: Match) -> Judgement:
        """The recognisers read eSpeak too poorly to have a say, but the report shows what one heard."""
        heard = self._ctc.transcribe(samples) if wanted.may_be_english else None
        judgement = _weighed("aligner", heard, aligned.findings)
        if wanted.is_guessed and judgement.verdict == "ok":
            # It says "Chinese letter" for one that it cannot read, and then matches itself.
            return _concluded("aligner", heard, DOUBTFUL, "eSpeak both spoke it and checked it.")
        return judgement

    def _of_another_voice(
        self, sound: Sound, samples: Samples, wanted: Checkable, aligned: Match
    ) -> Judgement:
        if wanted.may_be_english:
            judgement = self._in_english(samples, wanted, aligned)
        elif (language := primary(wanted.language)) in _WHISPER_LANGUAGES:
            heard = self._whisper.transcribe(samples, language, word_times=False).text
            slips = _slips(wanted, heard, language)
            judgement = _weighed("whisper", heard, by_one(slips, aligned.findings, count_words(wanted.plain)))
        else:
            judgement = _weighed("aligner", None, aligned.findings)
            if any(map(str.isdigit, wanted.plain)):
                judgement = excused(judgement, "a voice may read its figures otherwise than eSpeak does")
        if judgement.verdict == "ok" and not sound.may_be_speech:
            return _concluded("signal", judgement.heard, DOUBTFUL, "The take is as steady as a tone.")
        return judgement

    def _in_english(self, samples: Samples, wanted: Checkable, aligned: Match) -> Judgement:
        heard = self._ctc.transcribe(samples)
        slips = _slips(wanted, heard, "en")
        if aligned.is_close:  # Recognisers garble such a voice, so only their plainest evidence counts.
            slips = [slip for slip in slips if slip.is_whole_words or slip.changes_a_fact]
        if not any(slip.fault for slip in slips):
            return _weighed("wav2vec2", heard, (slip.finding(0) for slip in slips))
        heard = self._whisper.transcribe(samples, "en", word_times=False).text
        findings = by_two(slips, _slips(wanted, heard, "en"), aligned.findings, count_words(wanted.plain))
        judgement = _weighed(_BOTH, heard, findings)
        is_only_assumed = judgement.verdict == "bad" and wanted.language is None
        if is_only_assumed and self._whisper.transcribe(samples, word_times=False).language not in (
            "en",
            None,
        ):
            return excused(judgement, "it may not be English, and its voice names no language")
        return judgement


def _by_signal(sound: Sound, samples: Samples, wanted: Checkable) -> Judgement | None:
    if not sound.may_be_speech and sound.speaking_time > _LONGEST_STEADY_MS:
        return _concluded("signal", None, _WORST, "The take is a tone or a steady noise.")
    if (start := noise_burst(samples)) is None:
        return None
    judgement = _concluded("signal", None, 2 * BAD, f"There is a burst of noise at {start:.1f} s.")
    return excused(judgement, wanted.obstacle if wanted.has_tags else None)


def _slips(wanted: Checkable, heard: str, language: str) -> list[Slip]:
    return [Slip(each, language) for each in differences(wanted.plain, heard, language)]


def _weighed(method: str, heard: str | None, findings: Iterable[Finding]) -> Judgement:
    worst = max(findings, key=lambda each: each.weight, default=None)
    if worst and worst.weight >= DOUBTFUL:
        return _concluded(method, heard, worst.weight, worst.reason)
    reason = (
        "It follows eSpeak's reading of the text." if method == "aligner" else "It was heard to say its text."
    )
    return _concluded(method, heard, worst.weight if worst else 0, reason)


def excused(judgement: Judgement, obstacle: str | None) -> Judgement:
    """A take is never called bad for what may be our own misreading of its text."""
    if not obstacle or judgement.verdict == "ok":
        return judgement
    reason = f"{judgement.reason} That is not certain, since {obstacle}."
    return _concluded(
        judgement.method, judgement.heard, DOUBTFUL + min(judgement.badness, _WORST) / (_WORST + 1), reason
    )


def _unchecked(obstacle: str) -> Judgement:
    return _concluded("none", None, DOUBTFUL, f"It was not checked, since {obstacle}.")


def _concluded(method: str, heard: str | None, badness: float, reason: str) -> Judgement:
    return Judgement(verdict_of(badness), method, heard, None, round(badness, 3), reason)
