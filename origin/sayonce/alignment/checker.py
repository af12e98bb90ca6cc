"""Deciding what may be kept of a take."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from sayonce.alignment.engine_timings import ends_in_an_estimate
from sayonce.alignment.examination import AlignedClip, Examination
from sayonce.alignment.reference import References
from sayonce.alignment.sound import Sound
from sayonce.alignment.wholeness import VoiceHistory
from sayonce.audio.clip import Clip
from sayonce.engines.interface import Utterance
from sayonce_edge.lru import Lru
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.markup import MARKUP
from sayonce_edge.text.tagged import manners_in
from sayonce_edge.timings import Timings

T = TypeVar("T")

_VOICES = 256
_MOST_WAITING = 200
_LONGEST_WAIT_SECONDS = 10
# Measuring a take below both of these holds the event loop for a few milliseconds at most.
_SMALL_BYTES, _SMALL_CHARACTERS = 1024 * 1024, 1000


class FinishedTake(Protocol):
    utterance: Utterance
    sample_rate: int
    pcm: bytearray

    def engine_timings(self) -> Timings: ...

    def timings(self) -> Timings: ...


@dataclass(frozen=True, slots=True)
class Checked:
    timings: Timings
    """For the whole text, in the take's time."""
    is_whole: bool
    clips: list[Clip | None]
    """One for each span. `None` is a clip in doubt, which is played but not kept."""


class Checker:
    """Takes are aligned one at a time. If one waits too long for its turn, none of it is kept."""

    def __init__(self) -> None:
        self._references = References()
        self._histories: Lru[str, VoiceHistory] = Lru(_VOICES)
        self._turn = asyncio.Lock()
        self._waiting = 0

    async def check(self, take: FinishedTake, spans: Sequence[tuple[int, int]], voice: str) -> Checked:
        """`spans` are the clips' characters, in order. `voice` names one voice with its parameters."""
        if len(take.pcm) < 2 or len(take.pcm) % 2:
            return Checked(take.timings(), False, [None] * len(spans))

        def examine() -> Examination:
            sound = Sound(bytes(take.pcm), take.sample_rate)
            return Examination(take.utterance, sound, take.engine_timings(), take.timings(), spans)

        is_small = len(take.pcm) < _SMALL_BYTES and len(take.utterance.text) < _SMALL_CHARACTERS
        examination = await _run(examine, inline=is_small)
        if examination.needs_alignment and not await self._align(examination):
            return Checked(take.timings(), False, [None] * len(spans))
        # Histories change only on the event loop.
        is_whole = examination.judge(self._history(voice + _pace_of(take.utterance.text)))
        is_quick = is_small and not (examination.needs_alignment and len(spans) > 1)
        timings, clips = await _run(lambda: examination.conclude(is_whole), inline=is_quick)
        return Checked(timings, is_whole, clips)

    async def cut(
        self, clip: Clip, spans: Sequence[tuple[int, int]], params: VoiceParams
    ) -> list[Clip | None]:
        """Cuts a clip, which is known to be whole, as `check` cuts a take."""

        def examine() -> Examination:
            sound, timings = Sound(clip.pcm, clip.sample_rate), clip.timings
            # Timings that we made ourselves do not say which of their boundaries are in doubt.
            is_ours = isinstance(clip, AlignedClip) or ends_in_an_estimate(timings, params.language)
            given = Timings("", (), ()) if is_ours else timings
            return Examination(Utterance(timings.text, params), sound, given, timings, spans)

        examination = await asyncio.to_thread(examine)
        if examination.needs_alignment and not await self._align(examination):
            return [None] * len(spans)
        _, clips = await asyncio.to_thread(examination.conclude, True)
        return clips

    async def close(self) -> None:
        await self._references.close()

    async def _align(self, examination: Examination) -> bool:
        """Returns False if too many takes were waiting, or this one waited too long."""
        if self._waiting >= _MOST_WAITING:
            return False
        self._waiting += 1
        try:
            async with asyncio.timeout(_LONGEST_WAIT_SECONDS):
                await self._turn.acquire()
        except TimeoutError:
            return False
        finally:
            self._waiting -= 1
        try:
            if reference := await self._references.read(examination.plain, examination.params.language):
                await asyncio.to_thread(examination.align_with, reference)
        finally:
            self._turn.release()
        return True

    def _history(self, voice: str) -> VoiceHistory:
        if (history := self._histories.get(voice)) is None:
            self._histories.put(voice, history := VoiceHistory())
        return history


def _pace_of(text: str) -> str:
    """Markup may be read out, or slow the voice. Such a take must not set the pace for plain ones."""
    return "".join(["\n", *sorted(manners_in(text))]) if MARKUP.search(text) else ""


async def _run(work: Callable[[], T], *, inline: bool) -> T:
    return work() if inline else await asyncio.to_thread(work)
