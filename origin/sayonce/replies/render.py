"""Joining a reply's stretches and encoding them once, as one stream."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from sayonce.audio.encode import Encoder
from sayonce.audio.join import Joiner, Placement
from sayonce.audio.pacing import PacedEncoder
from sayonce.cache.policy import Keep
from sayonce.replies.cursor import ClipCursor, Cursor, Stretches
from sayonce.replies.grouping import RUN_CHARACTERS
from sayonce_edge.model.formats import AudioFormat, Codec
from sayonce_edge.text.align import retime
from sayonce_edge.text.breaks import break_ms
from sayonce_edge.text.durations import pause_ms
from sayonce_edge.timings import Piece, Timings

_SILENCE_SECONDS = 0.2
_MARGIN_SECONDS = 0.5
"""A listener with less audio left than this is sent a later stretch before its level has been judged."""


async def render(
    stretches: Stretches, audio_format: AudioFormat, *, timestamps: bool
) -> AsyncGenerator[Piece, None]:
    """A cached clip's timings come before its audio. A run's come when the engine has finished it."""
    stream = None
    async for stretch in stretches:
        if stretch and not stream:
            stream = _Output(*stretch, audio_format, timestamps=timestamps)
        if stream:
            async with aclosing(stream.play(*stretch) if stretch else stream.pause()) as pieces:
                async for piece in pieces:
                    yield piece
    if stream and (tail := await stream.encoder.finish()):
        yield tail


async def silence(text: str, audio_format: AudioFormat, *, timestamps: bool) -> AsyncGenerator[Piece, None]:
    """For a text with nothing to say. It lasts as long as any breaks in it."""
    encoder = PacedEncoder(audio_format, audio_format.sample_rate)
    seconds = break_ms(text) / 1000 or _SILENCE_SECONDS
    if timestamps:
        yield Timings(text, (0,) * len(text), (0,) * len(text))
    async for encoded in encoder.encode(bytes(2 * int(audio_format.sample_rate * seconds))):
        yield encoded
    if tail := await encoder.finish():
        yield tail


class _Output:
    """It runs at its first stretch's sample rate."""

    def __init__(self, first: Cursor, is_last: bool, audio_format: AudioFormat, *, timestamps: bool) -> None:
        self._joiner = Joiner(first.sample_rate)
        openings = None if is_last else _openings(first)
        self.encoder = PacedEncoder(audio_format, first.sample_rate, openings=openings)
        self._timestamps = timestamps
        self._began = time.monotonic()
        self._pause_ms = 0

    def pause(self) -> AsyncGenerator[bytes, None]:
        """Before a wait, so that the pause plays while the engine is at work and not after it."""
        return self.encoder.encode(self._joiner.start_pause(self._pause_ms))

    async def play(self, cursor: Cursor, is_last: bool) -> AsyncGenerator[Piece, None]:
        joiner, resampler, is_over = self._joiner, None, False
        if cursor.sample_rate != joiner.rate:
            # A fallback may be another engine's voice.
            resampler = Encoder(AudioFormat(Codec.PCM, joiner.rate), cursor.sample_rate)
        joiner.begin(pause_ms=self._pause_ms, last=is_last)
        while not is_over:
            pcm, is_over = await cursor.read()
            if resampler:
                pcm = resampler.feed(pcm) + (resampler.finish() if is_over else b"")
            is_late = time.monotonic() + _MARGIN_SECONDS > self._began + joiner.seconds
            joined = joiner.feed(pcm, hurry=is_late and not is_over)
            if is_over:
                tail, placed = joiner.end()
                joined += tail
                if self._timestamps and isinstance(cursor, ClipCursor):
                    yield await _timings(cursor, placed)
            async for encoded in self.encoder.encode(joined):
                yield encoded
            if not is_over:
                # Audio that is all there would otherwise be played with no turn for other requests.
                await asyncio.sleep(0)
        if self._timestamps and cursor.heard and not isinstance(cursor, ClipCursor):
            yield await _timings(cursor, placed)
        last = cursor.specs[-1]
        self._pause_ms = pause_ms(last.part.written, last.resolved.params.speed)


def _openings(cursor: Cursor) -> dict[AudioFormat, bytes] | None:
    """Only a published clip opens enough replies to be worth the room.

    A clip that is played alone keeps its quiet end, so its reply could open differently.
    """
    is_published = cursor.places[0].keep is Keep.PUBLISHED
    return cursor.clip.openings if is_published and isinstance(cursor, ClipCursor) else None


async def _timings(cursor: Cursor, placed: Placement) -> Timings:
    """For the caller's own characters, on the reply's clock."""
    given, text = await cursor.timings(), "".join(spec.part.source for spec in cursor.heard)

    def moved() -> Timings:
        return retime(given, text).moved(placed.shift_ms, placed.start_ms, placed.end_ms)

    return await asyncio.to_thread(moved) if len(text) > 2 * RUN_CHARACTERS else moved()
