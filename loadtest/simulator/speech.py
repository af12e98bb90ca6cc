"""The simulator's speech: for each sentence, a tune that only its text, voice and parameters produce.

A sentence sounds the same whatever is spoken beside it, and the space between two sentences is silent.
"""

import hashlib
import json
import math
import re
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

MS_PER_CHARACTER = 60
_NOTE_MS = 20
_AMPLITUDE = 8000
_FIRST_CHUNK_MS = 100
_CHUNK_MS = 400
_BETWEEN_SENTENCES = re.compile(r"((?<=[.?!।॥])\s+|\n\s*|(?<=[。？！]))")

_INAUDIBLE = frozenset(
    {
        "output_format",
        "enable_logging",
        "previous_text",
        "next_text",
        "previous_request_ids",
        "next_request_ids",
    }
)
_DEFAULTS = {
    "model_id": "eleven_multilingual_v2",
    "apply_text_normalization": "auto",
    "apply_language_text_normalization": False,
    "use_pvc_as_ivc": False,
    "optimize_streaming_latency": "0",
    "speed": 1,
    "pace": 1,
    "pitch": 0,
    "loudness": 1,
    "temperature": 0.6,
    "enable_preprocessing": False,
}


def audio_for(text: str, voice: str, sample_rate: int = 24000, **fields: Any) -> bytes:
    """The PCM served for a request with these other body fields and query parameters.

    Nulls, documented defaults and context fields make no difference to it.
    """
    return tune(text, voice, sample_rate, fields)


def tune(text: str, voice: str, sample_rate: int, fields: Mapping[str, Any]) -> bytes:
    audible = {name: value for name, value in fields.items() if name not in _INAUDIBLE}
    if (latency := audible.get("optimize_streaming_latency")) is not None:
        audible["optimize_streaming_latency"] = str(latency)
    notes, parameters, played = _notes(sample_rate), _canonical(audible), list[bytes]()
    for stretch in _BETWEEN_SENTENCES.split(text):
        count = len(stretch) * MS_PER_CHARACTER // _NOTE_MS
        if stretch.isspace():
            played.append(bytes(count * len(notes[0])))
        else:
            seed = json.dumps([stretch, voice, parameters], sort_keys=True).encode()
            played += [notes[byte % len(notes)] for byte in hashlib.shake_128(seed).digest(count)]
    return b"".join(played)


def _canonical(value: Any) -> Any:
    if isinstance(value, Mapping):
        items = ((name, _canonical(item)) for name, item in value.items())
        return {name: item for name, item in items if item not in (None, {}, [], _DEFAULTS.get(name))}
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


@cache
def _notes(sample_rate: int) -> list[bytes]:
    """Whole cycles, so that notes join without a click, and low enough to survive 8 kHz."""
    count = sample_rate * _NOTE_MS // 1000
    return [
        struct.pack(
            f"<{count}h", *(round(peak * math.sin(math.tau * cycles * n / count)) for n in range(count))
        )
        for cycles in range(4, 36)
        for peak in (_AMPLITUDE, -_AMPLITUDE)
    ]


@dataclass(frozen=True, slots=True)
class Piece:
    """One chunk of a reply, and the characters that start in it."""

    audio: bytes
    start_ms: int
    characters: range

    def alignment(self, text: str, *, own_clock: bool = False) -> dict[str, list[Any]]:
        origin = self.start_ms if own_clock else 0
        starts = [index * MS_PER_CHARACTER - origin for index in self.characters]
        return {
            "characters": [text[index] for index in self.characters],
            "character_start_times_seconds": [start / 1000 for start in starts],
            "character_end_times_seconds": [(start + MS_PER_CHARACTER) / 1000 for start in starts],
        }


def pieces(audio: bytes, characters: int, *, odd: bool) -> Iterator[Piece]:
    """Cut `audio` by time, taking its bit rate to be constant. With `odd`, each cut falls mid-sample."""
    duration = characters * MS_PER_CHARACTER

    def offset(ms: int) -> int:
        if ms in (0, duration):
            return len(audio) if ms else 0
        return len(audio) * ms // duration // 2 * 2 + odd

    for start, end in pairwise([0, *range(_FIRST_CHUNK_MS, duration, _CHUNK_MS), duration]):
        starting = range(math.ceil(start / MS_PER_CHARACTER), math.ceil(end / MS_PER_CHARACTER))
        yield Piece(audio[offset(start) : offset(end)], start, starting)
