"""Cutting phrases out of a take. Each will be joined to other words than it was spoken with."""

import asyncio
from collections.abc import Sequence
from itertools import pairwise

from sayonce.alignment.checker import Checker
from sayonce.alignment.sound import Sound
from sayonce.audio.clip import Clip
from sayonce.audio.join import FADE_MS
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.screen import speakable

_RUN_TOGETHER_DB = -10
"""Speech that is this loud at a cut goes from vowel to vowel, so each side has some of the other's sound."""


async def cut_phrases(
    checker: Checker, take: Clip, spans: Sequence[tuple[int, int]], params: VoiceParams
) -> list[Clip | None]:
    """`spans` are in order, in the take's text. A phrase with a cut that is in doubt is `None`."""
    text = take.timings.text
    edges = sorted({0, len(text), *(at for span in spans for at in span)})
    every = [(start, end) for start, end in pairwise(edges) if speakable(text[start:end])]
    clips = dict(zip(every, await checker.cut(take, every, params), strict=True))

    def if_clean(start: int, end: int) -> Clip | None:
        if (clip := clips.get((start, end))) is None:
            return None
        sound = Sound(clip.pcm, clip.sample_rate)
        # The cut's own fade is passed over.
        beside = [2 * FADE_MS] * (start > 0) + [sound.length - 4 * FADE_MS] * (end < len(text))
        is_loud = any(sound.between(at, at + 2 * FADE_MS).max() > _RUN_TOGETHER_DB for at in beside)
        return None if is_loud and sound.may_be_speech else clip

    return await asyncio.to_thread(lambda: [if_clean(*span) for span in spans])
