"""eSpeak NG's reading of a text, whose word times are known. A take is aligned with it."""

import asyncio
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Container
from contextlib import aclosing
from dataclasses import dataclass

from sayonce.audio.levels import Samples, samples_of
from sayonce.engines.interface import EngineFailure, EngineSetupError, Utterance
from sayonce.engines.kinds.espeak.engine import Espeak, EspeakSettings, installed_voices
from sayonce_edge.errors import Refusal
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.language import primary
from sayonce_edge.timings import Timings

log = logging.getLogger(__name__)

_MOST_BYTES = 40 * 1024 * 1024
"""About 15 minutes."""
_SAMPLED_CHARACTERS = 300
_BY_LANGUAGE = {"en": "en-us", "zh": "cmn", "no": "nb", "od": "or"}
_BY_SCRIPT = {
    "LATIN": "en-us", "DEVANAGARI": "hi", "CJK": "cmn", "HIRAGANA": "ja", "KATAKANA": "ja", "HANGUL": "ko",
    "CYRILLIC": "ru", "GREEK": "el", "ARABIC": "ar", "HEBREW": "he", "THAI": "th", "BENGALI": "bn",
    "GURMUKHI": "pa", "GUJARATI": "gu", "ORIYA": "or", "TAMIL": "ta", "TELUGU": "te", "KANNADA": "kn",
    "MALAYALAM": "ml", "SINHALA": "si", "GEORGIAN": "ka", "ARMENIAN": "hy", "ETHIOPIC": "am",
}  # fmt: skip
_MARATHI = re.compile(r"[ळॲऱ]|आहे|आणि|नाही|च्या|्ही|ला\s")
_EMOJI = re.compile("[\u2600-\u27bf\u2b00-\u2bff\ufe0f\U0001f000-\U0001faff]")


@dataclass(frozen=True, slots=True)
class Reference:
    samples: Samples
    rate: int
    timings: Timings


class References:
    """The worker process starts when it is first needed."""

    def __init__(self) -> None:
        self._espeak = Espeak(EspeakSettings(concurrency=1))

    async def read(self, plain: str, language: str | None) -> Reference | None:
        """`None` if eSpeak cannot read this text."""
        plain = _EMOJI.sub(" ", plain)  # Most engines skip them.
        pcm, parts = bytearray(), []
        try:
            voices, _ = await asyncio.to_thread(installed_voices)
            if (voice := voice_for(plain, language, voices)) is None:
                return None
            params = VoiceParams(voice)
            async with aclosing(self._espeak.speak(Utterance(plain, params))) as chunks:
                async for chunk in chunks:
                    pcm += chunk.audio
                    parts += [chunk.timings] if chunk.timings else []
                    if len(pcm) > _MOST_BYTES:
                        return None
        except Refusal:
            return None
        except (EngineFailure, EngineSetupError) as error:
            log.warning("A take could not be aligned. %s", error)
            return None
        timings = Timings.chained(parts)
        if timings.text != plain:
            return None
        return Reference(samples_of(pcm), self._espeak.sample_rate(params), timings)

    async def close(self) -> None:
        await self._espeak.close()


def voice_of_language(language: str | None, installed: Container[str]) -> str | None:
    voices = (_BY_LANGUAGE.get(name, name) for name in (language, primary(language)) if name)
    return next((voice for voice in voices if voice in installed), None)


def voice_for(text: str, language: str | None, installed: Container[str]) -> str | None:
    """By the language if eSpeak has it, and otherwise by the script."""
    if voice := voice_of_language(language, installed):
        return voice
    letters = filter(str.isalpha, text[:_SAMPLED_CHARACTERS])
    scripts = Counter(unicodedata.name(letter, "").partition(" ")[0] for letter in letters)
    # Every voice reads Latin letters as English, so another script decides even if it has fewer letters.
    latin = scripts.pop("LATIN", 0)
    script = scripts.most_common(1)[0][0] if scripts.total() * 4 > latin else "LATIN"
    return "mr" if script == "DEVANAGARI" and _MARATHI.search(text) else _BY_SCRIPT.get(script)
