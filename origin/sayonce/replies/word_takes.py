"""Making a set of words: having its carriers spoken, cutting the words out, and checking each cut."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from itertools import pairwise
from statistics import median

from sayonce.alignment.checker import Checker
from sayonce.audio.clip import Clip
from sayonce.audio.levels import samples_of, speech_level
from sayonce.audio.words import listed, trimmed
from sayonce.cache.clip_spec import ClipSpec, unfindable
from sayonce.planning.word_sets import Carrier, Word, WordSet, on_lines
from sayonce.replies.clip_source import ClipSource
from sayonce_edge.keys.profiles import ResolvedVoice
from sayonce_edge.text.align import retime
from sayonce_edge.text.durations import spoken_ms
from sayonce_edge.text.screen import speakable

Speak = Callable[[ClipSpec], Awaitable[Clip]]

# A word's length is held against its expected length at the pace of its neighbours.
_SHORTEST_SHARE, _LONGEST_SHARE = 0.4, 2.5


def first_carrier(words: WordSet, resolved: ResolvedVoice, source: ClipSource) -> Carrier:
    """All that the set costs in this voice, unless a cut is in doubt."""
    return words.carrier(is_timed=source.queues[resolved.engine].engine.has_timings)


async def record(words: WordSet, spec: ClipSpec, source: ClipSource, speak: Speak) -> Clip:
    """The clip for `spec`, which is the set's own.

    A word whose cut is in doubt is tried on a line of its own, and then in a call of its own, with no cut.
    """
    made: dict[Word, bytes] = {}
    rate, level = 0, None

    async def spoken(text: str) -> Clip:
        nonlocal rate, level
        take = await speak(unfindable(replace(spec, part=replace(spec.part, source=text, text=text))))
        rate, level = take.sample_rate, level or speech_level(samples_of(take.pcm), take.sample_rate)
        return take

    async def cut_from(carrier: Carrier) -> None:
        clips = await _cut(await spoken(carrier.text), carrier, spec, source.checker)
        found = {word: trimmed(clip.pcm, rate, level) for word, clip in clips.items()}
        made.update(_of_likely_length(found, words.language))

    def missing() -> list[Word]:
        return [word for word in words.listing.spans if word not in made]

    await cut_from(carrier := first_carrier(words, spec.resolved, source))
    if carrier != words.listing and len(missing()) > 1:
        await cut_from(on_lines(missing()))
    for word in missing():
        made[word] = trimmed((await spoken(word.written)).pcm, rate, level)
    return listed(
        words.listing.text, [(span, made[word]) for word, span in words.listing.spans.items()], rate
    )


async def _cut(take: Clip, carrier: Carrier, spec: ClipSpec, checker: Checker) -> dict[Word, Clip]:
    text = carrier.text
    if take.timings.text != text:  # `say_as` has respelt a word.
        take = replace(take, timings=retime(take.timings, text))
    edges = sorted({0, len(text), *(at for span in carrier.spans.values() for at in span)})
    spans = [(start, end) for start, end in pairwise(edges) if speakable(text[start:end])]
    clips = dict(zip(spans, await checker.cut(take, spans, spec.resolved.params), strict=True))
    return {word: clip for word, span in carrier.spans.items() if (clip := clips[span])}


def _of_likely_length(found: dict[Word, bytes], language: str) -> dict[Word, bytes]:
    """One that is far too short has lost a part, and one that is far too long has some of its carrier."""
    paces = {word: len(pcm) / max(spoken_ms(word.text, language), 1) for word, pcm in found.items()}
    usual = median(paces.values()) if paces else 0
    return {
        word: pcm
        for word, pcm in found.items()
        if _SHORTEST_SHARE * usual < paces[word] < _LONGEST_SHARE * usual
    }
