"""What can be measured in one reply. It needs the extra `listen`, and it blocks."""

from dataclasses import dataclass

import numpy as np

from sayonce.admin.comparison.arms import FORMAT
from sayonce.admin.comparison.speaking import Speech
from sayonce.alignment.words import WordGap, gap_at, gaps, without_markup
from sayonce.audio.levels import FULL_SCALE, samples_of, speech_bounds, speech_level
from sayonce.audio.pitch import Track, pitch_step, pitch_track
from sayonce.listening.audio_input import RawAudio, Samples
from sayonce.listening.mos import predicted_mos
from sayonce.listening.read_back import word_errors
from sayonce.listening.recogniser import Recogniser
from sayonce.listening.transcript import SAMPLE_RATE

_LEVEL_DB = -26
"""The usual level for listening tests. It leaves room for the peaks."""
_MARGIN = FORMAT.sample_rate // 10
_UNREAD_LANGUAGES = ("mr",)
"""Whisper lists Marathi, but gets most of it wrong."""


@dataclass(frozen=True, slots=True)
class ReadBack:
    heard: str
    errors: int
    words: int


@dataclass(frozen=True, slots=True)
class JoinStep:
    offset: int
    semitones: float | None
    spoken_whole: float | None
    """The step at the same place in a take of the whole text."""


@dataclass(frozen=True, slots=True)
class Measured:
    mos: float
    read_back: ReadBack | None
    joins: list[JoinStep]
    word_boundaries: list[float]
    """The steps between the words of a take of the whole text."""


def levelled(pcm: bytes) -> bytes:
    """At one loudness, with the same margin at each end. Either would sway a score, or give an arm away."""
    samples, rate = samples_of(pcm), FORMAT.sample_rate
    if (level := speech_level(samples, rate)) is None:
        return pcm
    start, end = speech_bounds(samples, rate)
    trimmed = np.pad(samples, _MARGIN)[start : end + 2 * _MARGIN]
    scaled = np.rint(trimmed * 10 ** ((_LEVEL_DB - level) / 20))
    return bytes(scaled.clip(-FULL_SCALE, FULL_SCALE - 1).astype("<i2").tobytes())


def measure(
    speech: Speech, whole: Speech, spoken: str, language: str | None, recogniser: Recogniser
) -> Measured:
    """`whole` is the same text in one take. `spoken` has the words that the engine was given."""
    samples = _for_models(levelled(speech.pcm))
    read_back = None
    if language in recogniser.whisper.languages and language not in _UNREAD_LANGUAGES:
        heard = recogniser.transcribe(samples, language, word_times=False).text
        read_back = ReadBack(heard, *word_errors(spoken, heard, language))
    natural = pitch_track(_for_models(whole.pcm), SAMPLE_RATE)
    joined = pitch_track(_for_models(speech.pcm), SAMPLE_RATE) if speech.joins else natural
    plain = without_markup(whole.timings.text)
    joins = [
        JoinStep(offset, pitch_step(joined, ms), _step_in(gap_at(plain, offset), whole, natural))
        for offset, ms in speech.joins
    ]
    boundaries = [step for gap in gaps(plain) if (step := _step_in(gap, whole, natural)) is not None]
    return Measured(predicted_mos(samples), read_back, joins, boundaries)


def _step_in(gap: WordGap, whole: Speech, track: Track) -> float | None:
    timings = whole.timings
    if not (gap.start > 0 and gap.stop < len(timings.text)):
        return None
    return pitch_step(track, (timings.ends[gap.start - 1] + timings.starts[gap.stop]) / 2)


def _for_models(pcm: bytes) -> Samples:
    return RawAudio(FORMAT.sample_rate).decode(pcm)
