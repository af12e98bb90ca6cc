"""The decisions about one take, in the order that they are made. No I/O."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, pairwise

from sayonce.alignment.aligner import Alignment, align
from sayonce.alignment.cuts import Interval, by_alignment, by_pauses, by_timings, cut, has_one_dip
from sayonce.alignment.engine_timings import keep_time, reach_the_end
from sayonce.alignment.reference import Reference
from sayonce.alignment.sound import Sound
from sayonce.alignment.wholeness import (
    TakeStats,
    VoiceHistory,
    has_last_word,
    whole_by_alignment,
    whole_by_length,
)
from sayonce.alignment.words import WordGap, ends_a_sentence, gap_at, last_word, sizes_of, without_markup
from sayonce.audio.clip import Clip
from sayonce.engines.interface import Utterance
from sayonce_edge.text.durations import estimate_timings
from sayonce_edge.timings import Timings

_AGREEMENT_MS = 100
_LONGEST_ALIGNED_MS = 12 * 60 * 1000


class AlignedClip(Clip):
    """A clip whose timings came from alignment, and not from its engine."""

    __slots__ = ()


class Examination:
    def __init__(
        self,
        utterance: Utterance,
        sound: Sound,
        given: Timings,
        estimate: Timings,
        spans: Sequence[tuple[int, int]],
    ) -> None:
        """`given` is what the engine timed. `estimate` is for the whole text, and includes that."""
        self.plain = without_markup(utterance.text)
        self.params = utterance.params
        self._sound = sound
        self._given = given
        self._estimate = estimate
        self._spans = spans
        self._gaps = [gap_at(self.plain, start) for start, _ in spans[1:]]
        self._alignment: Alignment | None = None
        self._stats = TakeStats(
            sizes_of(self.plain, self.params.language), sound.speaking_time, sound.ends_abruptly
        )
        self._is_timed_to_its_end = reach_the_end(given, utterance.text, sound.length, sound.speech_end)
        self._is_well_timed = self._is_timed_to_its_end and keep_time(given, self.plain, sound.speech_end)
        self.needs_alignment = (
            not (self._is_well_timed and not self._gaps)
            and sound.length <= _LONGEST_ALIGNED_MS
            and sound.may_be_speech
            and not (self._is_well_timed and self._dips_between_sentences())
        )

    def align_with(self, reference: Reference) -> None:
        if not (alignment := align(self._sound, reference)):
            return
        self._stats = replace(self._stats, sizes={**self._stats.sizes, "reference": alignment.reference_ms})
        if not (self._is_well_timed and self._confirms_timings(alignment.timings(self._sound))):
            self._alignment = alignment

    def judge(self, history: VoiceHistory) -> bool:
        """Whether the take is whole. The voice's history learns from it."""
        stats, alignment = self._stats, self._alignment
        if self._is_timed_to_its_end:
            is_whole = True
        elif self._given.text and last_word(self.plain):
            is_whole = has_last_word(self._sound, self.plain, self._given, alignment, stats, history)
        elif alignment:
            last_span = alignment.columns_of(self._spans[-1][0] if self._spans else 0, len(self.plain))
            is_whole = whole_by_alignment(alignment, stats, history, last_span)
        elif not (is_whole := whole_by_length(stats, history, self.params.speed)):
            history.add_short(stats)
        if is_whole:
            history.add_whole(stats)
        return is_whole

    def conclude(self, is_whole: bool) -> tuple[Timings, list[Clip | None]]:
        """The timings of the whole text, and a clip for each span that is not in doubt."""
        if not self._spans or not (is_whole or (self._alignment and self._gaps)):
            return self._timings(is_whole, {}), [None] * len(self._spans)
        windows = self._windows()
        found = {gap: window for gap, window in zip(self._gaps, windows, strict=True) if window}
        timings = self._timings(is_whole, found)
        clips = cut(self._sound, timings, self._spans, windows, self.params)
        if self._alignment:
            clips = [clip and AlignedClip(clip.pcm, clip.sample_rate, clip.timings) for clip in clips]
        return timings, clips if is_whole else [*clips[:-1], None]

    def _timings(self, is_whole: bool, found: Mapping[WordGap, Interval]) -> Timings:
        sound, given, text = self._sound, self._given, self._estimate.text
        if self._alignment:
            return replace(self._alignment.timings(sound), text=text)
        if self._is_well_timed or not is_whole:
            return self._estimate
        if given.text == text and (word := last_word(self.plain)):  # They are late.
            scale = sound.speech_end / max(given.ends[word[-1]], 1)
            starts, ends = (tuple(round(ms * scale) for ms in each) for each in (given.starts, given.ends))
            return Timings(text, starts, ends).moved(0, 0, sound.length)
        if not found:
            return self._estimate
        texts = (text[start:end] for start, end in pairwise([0, *(gap.stop for gap in found), len(text)]))
        times = [sound.speech_start, *chain.from_iterable(found.values()), sound.speech_end]
        return Timings.chained(
            estimate_timings(each, self.params.language, start, end)
            for each, start, end in zip(texts, times[::2], times[1::2], strict=True)
        )

    def _windows(self) -> list[Interval | None]:
        sound, plain, gaps = self._sound, self.plain, self._gaps
        if not gaps:
            return []
        if not all(map(self._has_words_around, gaps)):
            return [None] * len(gaps)
        if alignment := self._alignment:
            # A clip that is missing or garbled drags the alignment of its neighbours towards it.
            edges = pairwise([0, *(gap.stop for gap in gaps), len(plain)])
            present = [alignment.has(alignment.columns_of(*each)) for each in edges]
            return [
                by_alignment(sound, alignment, plain, gap) if before and after else None
                for gap, (before, after) in zip(gaps, pairwise(present), strict=True)
            ]
        if self._is_well_timed:
            return [by_timings(sound, self._estimate, gap) for gap in gaps]
        return by_pauses(sound, plain, self.params.language, gaps)

    def _confirms_timings(self, aligned: Timings) -> bool:
        edges = (at for gap in self._gaps if self._has_words_around(gap) for at in (gap.start - 1, gap.stop))
        return all(abs(aligned.starts[at] - self._estimate.starts[at]) <= _AGREEMENT_MS for at in edges)

    def _has_words_around(self, gap: WordGap) -> bool:
        return gap.start > 0 and gap.stop < len(self.plain)

    def _dips_between_sentences(self) -> bool:
        windows = (
            by_timings(self._sound, self._estimate, gap)
            for gap in self._gaps
            if self._has_words_around(gap) and ends_a_sentence(self.plain, gap)
        )
        return all(has_one_dip(self._sound, window) for window in windows)
