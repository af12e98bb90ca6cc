"""Audio as base64 inside JSON, written as it arrives, so that a long reply is never held whole."""

import asyncio
from base64 import b64encode
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from typing import Any

from sayonce_edge.http.messages import json_bytes
from sayonce_edge.model.request import DialogueTurn, Shape, SpeechRequest
from sayonce_edge.timings import Piece, Timings

# With this much audio and these many timed characters, a line stays under the 64 KiB at which common
# clients stop reading.
_LINE_AUDIO_BYTES, _LINE_CHARACTERS = 24_000, 400
_SLICE_CHARACTERS = 4000


async def as_one_string(
    pieces: AsyncIterator[Piece], timed: Callable[[Timings], object] = lambda _: None
) -> AsyncIterator[bytes]:
    """Parts of a single base64 string. Timings go to `timed`."""
    leftover = b""
    async for piece in pieces:
        if isinstance(piece, Timings):
            timed(piece)
            continue
        audio = leftover + piece
        whole = len(audio) - len(audio) % 3
        leftover = audio[whole:]
        yield b64encode(audio[:whole])
    yield b64encode(leftover)


def as_short_strings(audio: bytes) -> Iterator[str]:
    """Base64 strings that each decode alone, and fit on a line."""
    for start in range(0, len(audio), _LINE_AUDIO_BYTES):
        yield b64encode(audio[start : start + _LINE_AUDIO_BYTES]).decode()


def wrap(request: SpeechRequest, pieces: AsyncIterator[Piece]) -> AsyncIterator[bytes]:
    """Audio with character timestamps: as one object, or as an object a line."""
    return (_lines if request.shape is Shape.JSON_LINES else _one_object)(pieces, request.turns)


def _alignment(timings: Timings) -> dict[str, Any]:
    return {
        "characters": list(timings.text),
        "character_start_times_seconds": [time / 1000 for time in timings.starts],
        "character_end_times_seconds": [time / 1000 for time in timings.ends],
    }


async def _one_object(pieces: AsyncIterator[Piece], turns: Sequence[DialogueTurn]) -> AsyncIterator[bytes]:
    timings: list[Timings] = []
    yield b'{"audio_base64":"'
    async for part in as_one_string(pieces, timings.append):
        yield part
    whole = Timings.chained(timings)
    columns: dict[str, list[bytes]] = {}
    # A long text's times take tens of milliseconds to write, so other requests get a turn between slices.
    for start in range(0, len(whole.text) or 1, _SLICE_CHARACTERS):
        await asyncio.sleep(0)
        for name, values in _alignment(whole[start : start + _SLICE_CHARACTERS]).items():
            columns.setdefault(name, []).append(json_bytes(values)[1:-1])
    alignment = b",".join(b'"%b":[%b]' % (name.encode(), b",".join(each)) for name, each in columns.items())
    segments = b',"voice_segments":' + json_bytes(_voice_segments(turns, whole, 0)) if turns else b""
    yield b'","alignment":{%b},"normalized_alignment":{%b}%b}' % (alignment, alignment, segments)


async def _lines(pieces: AsyncIterator[Piece], turns: Sequence[DialogueTurn]) -> AsyncIterator[bytes]:
    waiting: deque[tuple[Timings, int]] = deque()
    timed = 0

    def line(audio: str) -> bytes:
        timings, offset = waiting.popleft() if waiting else (None, 0)
        alignment = timings and _alignment(timings)
        fields: dict[str, Any] = {
            "audio_base64": audio,
            "alignment": alignment,
            "normalized_alignment": alignment,
        }
        if turns:
            fields["voice_segments"] = [] if timings is None else _voice_segments(turns, timings, offset)
        return json_bytes(fields) + b"\n"

    async for piece in pieces:
        if isinstance(piece, Timings):
            for start in range(0, len(piece.text), _LINE_CHARACTERS):
                waiting.append((piece[start : start + _LINE_CHARACTERS], timed + start))
            timed += len(piece.text)
        else:
            for audio in as_short_strings(piece):
                yield line(audio)
    while waiting:
        yield line("")


def _voice_segments(turns: Sequence[DialogueTurn], timings: Timings, offset: int) -> list[dict[str, Any]]:
    """The stretches of `turns` that `timings` covers, given that it starts at `offset` in their text.

    The indices count from the start of `timings`, whose characters are sent beside them.
    """
    segments = []
    for index, turn in enumerate(turns):
        start, end = max(turn.start - offset, 0), min(turn.end - offset, len(timings.text))
        if start < end:
            segments.append(
                {
                    "voice_id": turn.voice,
                    "start_time_seconds": timings.starts[start] / 1000,
                    "end_time_seconds": timings.ends[end - 1] / 1000,
                    "character_start_index": start,
                    "character_end_index": end,
                    "dialogue_input_index": index,
                }
            )
    return segments
