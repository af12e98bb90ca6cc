"""The process that loads eSpeak NG. Constants and structures follow its `speak_lib.h`."""

import ctypes
import os
import sys
from array import array
from functools import cache, lru_cache
from itertools import count
from typing import Any

import espeakng_loader

from sayonce.engines.local.frames import Mark, Output, WorkerError, serve

_SYNCHRONOUS = 2
_BUFFER_MS = 400
_PHONEME_EVENTS, _DONT_EXIT = 0x0001, 0x8000
_RATE, _PITCH = 1, 3
_BY_CHARACTER = 1
_PLAIN_UTF8 = 1
"""Without espeakSSML or espeakPHONEMES, so that no markup is obeyed."""
_LAST_EVENT, _WORD, _PHONEME = 0, 1, 7


class Event(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_int),
        ("unique_identifier", ctypes.c_uint),
        ("text_position", ctypes.c_int),
        ("length", ctypes.c_int),
        ("audio_position", ctypes.c_int),
        ("sample", ctypes.c_int),
        ("user_data", ctypes.c_void_p),
        ("name", ctypes.c_char * 8),
    )


Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.POINTER(Event))


class _Listener:
    """Passes on the audio, and a mark for each word. A word ends where the pause after it begins."""

    def __init__(self, output: Output) -> None:
        self.error: Exception | None = None
        self._output = output
        self._word: tuple[int, int] | None = None
        self._paused_at: int | None = None
        self._now = 0

    def __call__(self, samples: int | None, length: int, events: Any) -> int:
        try:
            for index in count():
                if events[index].type == _LAST_EVENT:
                    break
                self._hear(events[index])
            if samples and length > 0:
                pcm = array("h", ctypes.string_at(samples, 2 * length))
                if sys.byteorder == "big":
                    pcm.byteswap()
                self._output.audio(pcm.tobytes())
        except Exception as error:  # ctypes would swallow it, and the clip would pass for whole.
            self.error = error
        return self.error is not None

    def end_word(self) -> None:
        if self._word is not None:
            self._output.mark(Mark(*self._word, self._paused_at or self._now))
        self._word = self._paused_at = None

    def _hear(self, event: Event) -> None:
        self._now = max(self._now, event.audio_position)
        if event.type == _WORD:
            self.end_word()
            self._word = (max(event.text_position - 1, 0), self._now)
        elif event.type == _PHONEME:
            self._paused_at = (self._paused_at or self._now) if event.name.startswith(b"_") else None


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(espeakng_loader.get_library_path())
    os.chdir(espeakng_loader.get_data_path())  # eSpeak truncates a long data path.
    if library.espeak_Initialize(_SYNCHRONOUS, _BUFFER_MS, b".", _PHONEME_EVENTS | _DONT_EXIT) <= 0:
        raise WorkerError("its data could not be loaded.")
    return library


@lru_cache(maxsize=1)
def _select(voice: str) -> None:
    if _library().espeak_SetVoiceByName(voice.encode()):
        raise WorkerError(f"the voice {voice} could not be loaded.")


def speak(job: dict[str, Any], output: Output) -> None:
    library = _library()
    _select(job["voice"])
    if library.espeak_ng_GetSampleRate() != job["sample_rate"]:
        raise WorkerError(f"the voice {job['voice']} has an unexpected sample rate.")
    library.espeak_SetParameter(_RATE, job["words_per_minute"], 0)
    library.espeak_SetParameter(_PITCH, job["pitch"], 0)
    listener = _Listener(output)
    callback = Callback(listener)
    library.espeak_SetSynthCallback(callback)
    text = job["text"].encode()
    size = ctypes.c_size_t(len(text) + 1)
    status = library.espeak_Synth(text, size, 0, _BY_CHARACTER, 0, _PLAIN_UTF8, None, None)
    if status or listener.error:
        raise listener.error or WorkerError(f"synthesis ended with status {status}.")
    listener.end_word()


if __name__ == "__main__":
    serve(speak)
