"""Cutting a template's fixed words out of a spoken example, so that they keep their intonation."""

from dataclasses import replace
from itertools import chain, pairwise

from sayonce.alignment.checker import Checker
from sayonce.audio.clip import Clip
from sayonce.planning.planner import Example, FixedSpan
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.align import retime
from sayonce_edge.text.screen import speakable


async def fixed_clips(
    checker: Checker, whole: Clip, example: Example, params: VoiceParams
) -> dict[str, Clip]:
    """By the key of each part. One whose cut is in doubt is left out."""
    if whole.timings.text != example.text:  # A cached clip may be of another spelling.
        whole = replace(whole, timings=retime(whole.timings, example.text))
    edges = sorted({0, len(example.text), *chain.from_iterable(map(_range, example.fixed))})
    spans = [(start, end) for start, end in pairwise(edges) if speakable(example.text[start:end])]
    clips = dict(zip(spans, await checker.cut(whole, spans, params), strict=True))
    return {span.part.key: clip for span in example.fixed if (clip := clips.get(_range(span)))}


def _range(span: FixedSpan) -> tuple[int, int]:
    return span.start, span.end
