"""eSpeak NG's word and phoneme events, for the scripts that measure speech."""

import ctypes
from dataclasses import dataclass, field
from typing import Any

import espeakng_loader

from sayonce.engines.kinds.espeak.worker import Callback

VOICES = {"en": "en-us", "hi": "hi", "mr": "mr", "zh": "cmn"}

# From speak_lib.h.
_SYNCHRONOUS_OUTPUT = 2
_PHONEME_EVENTS_IN_IPA = 0b11
_UTF8 = 1
_LAST_EVENT, _WORD_EVENT, _PHONEME_EVENT = 0, 1, 7


@dataclass(slots=True)
class Speech:
    """Times are in milliseconds from the start of the audio."""

    length: float = 0.0
    phonemes: list[tuple[str, int]] = field(default_factory=list)
    """Each phoneme's IPA and its start. A pause has an empty name."""
    words: list[tuple[int, int]] = field(default_factory=list)
    """Each word's index in the text and its start."""

    def stretches(self) -> list[tuple[str, float]]:
        """Each phoneme or pause, and how long it lasts."""
        ends = [*(start for _, start in self.phonemes[1:]), self.length]
        return [(name, end - start) for (name, start), end in zip(self.phonemes, ends, strict=False)]

    def sounding(self) -> float:
        """The time spent on phonemes, without pauses."""
        return sum(length for name, length in self.stretches() if name)


class Espeak:
    """The library has global state: make one, and use it from one thread."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL(espeakng_loader.get_library_path())
        data = espeakng_loader.get_data_path().encode()
        self._rate = self._library.espeak_Initialize(_SYNCHRONOUS_OUTPUT, 0, data, _PHONEME_EVENTS_IN_IPA)
        self._callback = Callback(self._receive)
        self._library.espeak_SetSynthCallback(self._callback)
        self._voice = ""
        self._speech = Speech()

    def speak(self, text: str, voice: str) -> Speech:
        if voice != self._voice and self._library.espeak_SetVoiceByName(voice.encode()):
            raise ValueError(f"eSpeak NG has no voice {voice!r}")
        self._voice, self._speech = voice, Speech()
        data = text.encode() + b"\0"
        if self._library.espeak_Synth(data, ctypes.c_size_t(len(data)), 0, 1, 0, _UTF8, None, None):
            raise RuntimeError("eSpeak NG could not speak the text")
        return self._speech

    def _receive(self, _audio: int | None, samples: int, events: Any) -> int:
        self._speech.length += 1000 * samples / self._rate
        for event in events:
            if event.type == _LAST_EVENT:
                break
            if event.type == _WORD_EVENT:
                self._speech.words.append((event.text_position - 1, event.audio_position))
            elif event.type == _PHONEME_EVENT:
                self._speech.phonemes.append((event.name.decode(errors="replace"), event.audio_position))
        return 0
