"""Measure how well takes are checked and cut when the engine's timings are hidden.

    python -m scripts.measure_alignment sentences.txt espeak mr
    python -m scripts.measure_alignment turns.jsonl piper en_US-ljspeech-medium --voices-dir .tools/piper

The file holds a text a line, or JSON with a `text` field. The checker is not told the language.
"""

import argparse
import asyncio
import json
import random
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from statistics import median

import numpy as np

from sayonce.alignment.checker import Checked, Checker
from sayonce.alignment.words import ends_a_clause, gap_at, gaps, last_word
from sayonce.audio.levels import frame_powers, samples_of, speech_bounds
from sayonce.engines.interface import Chunk, EngineSettings, Utterance
from sayonce.engines.kinds.espeak.engine import EspeakSettings
from sayonce.engines.kinds.piper.engine import PiperSettings
from sayonce.engines.registry import build_engine
from sayonce.fills.take import Take
from sayonce_edge.errors import Refusal
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.repair import repair
from sayonce_edge.text.screen import speakable
from sayonce_edge.text.split import split
from sayonce_edge.timings import Timings

SPEECH = 10 ** (-25 / 10)
"""A frame with this share of the loudest one's power is part of a word."""
MOST_STRAY_MS = 20


@dataclass(frozen=True)
class Recording:
    sentences: Sequence[str]
    pcm: bytes
    rate: int
    timings: Timings

    @property
    def text(self) -> str:
        return " ".join(self.sentences)

    @property
    def spans(self) -> list[tuple[int, int]]:
        starts = accumulate((len(each) + 1 for each in self.sentences), initial=0)
        return [(start, start + len(each)) for start, each in zip(starts, self.sentences, strict=False)]

    def true_cut(self, offset: int) -> int:
        """The sample in the quietest 10 ms between two words, by the engine's own timings."""
        gap = gap_at(self.text, offset)
        start = max(self.timings.ends[gap.start - 1] - 30, 0) * self.rate // 1000
        end = (self.timings.starts[gap.stop] + 10) * self.rate // 1000
        size = self.rate // 100
        powers = frame_powers(samples_of(self.pcm)[start : start + (end - start) // size * size], self.rate)
        return start + int(powers.argmin()) * size + size // 2

    def speech_between(self, one: int, other: int) -> int:
        """Milliseconds of it, between two samples."""
        powers, size = frame_powers(samples_of(self.pcm), self.rate), self.rate // 100
        return 10 * int(
            (powers[min(one, other) // size : max(one, other) // size] > powers.max() * SPEECH).sum()
        )

    def until(self, sample: int) -> "Recording":
        return replace(self, pcm=self.pcm[: 2 * sample])

    def faded(self) -> "Recording":
        """With a fade of 30 ms, and then 300 ms of silence."""
        samples, size = samples_of(self.pcm).copy(), self.rate * 30 // 1000
        samples[-size:] = samples[-size:] * np.linspace(1, 0, size)
        return replace(self, pcm=samples.tobytes() + bytes(self.rate * 3 // 10 * 2))


class Trial:
    """Counts what one checker does with a voice's takes, good and damaged, in the order that they come."""

    def __init__(self) -> None:
        self.checker = Checker()
        self.counts: dict[str, list[bool]] = defaultdict(list)
        self.figures: dict[str, list[float]] = defaultdict(list)

    async def check(
        self, heard: Recording, timings: Timings | None = None, *, is_new: bool = False
    ) -> Checked:
        take = Take(Utterance(heard.text, VoiceParams("any")), heard.rate)
        take.add(Chunk(heard.pcm, timings))
        try:
            take.finish()
        except Refusal:
            return Checked(take.timings(), False, [None] * len(heard.spans))
        voice = str(random.random()) if is_new else "timed" if timings else "hidden"
        return await self.checker.check(take, heard.spans, voice)

    async def hidden(self, heard: Recording) -> None:
        began = time.perf_counter()
        checked = await self.check(heard)
        if len(heard.sentences) == 1:
            self.figures["ms to check a sentence"].append(1000 * (time.perf_counter() - began))
        self.counts["good takes in doubt"].append(not checked.is_whole)
        self.counts["  as a voice's first take"].append(not (await self.check(heard, is_new=True)).is_whole)
        start, end = speech_bounds(samples_of(heard.pcm), heard.rate)
        short = heard.until(start + (end - start) * 3 // 4)
        self.counts["last quarter lost: caught"].append(not (await self.check(short)).is_whole)
        self.counts["  faded and padded"].append(not (await self.check(short.faded())).is_whole)
        first = await self.check(short.faded(), is_new=True)
        self.counts["  and as a voice's first take"].append(not first.is_whole)
        if not heard.timings.text:
            return
        self.figures["ms of error at a word's start"] += [
            abs(checked.timings.starts[gap.stop] - heard.timings.starts[gap.stop]) for gap in gaps(heard.text)
        ]
        if len(heard.sentences) > 1:
            self.count_cuts("", heard, checked)
            shorter = heard.until(heard.true_cut(heard.spans[-1][0]))
            checked = await self.check(shorter)
            self.counts["last sentence lost: caught"].append(not checked.is_whole)
            self.counts["  clips kept with a wrong cut"] += self.wrong_clips(heard, checked)

    async def between_words(self, heard: Recording) -> None:
        """One cut in the middle of a sentence, as a template needs."""
        inside = [gap for gap in gaps(heard.text) if not ends_a_clause(heard.text, gap)]
        if len(heard.sentences) > 1 or not inside:
            return
        gap = inside[len(inside) // 2]
        halves = replace(heard, sentences=[heard.text[: gap.stop - 1], heard.text[gap.stop :]])
        first, _ = (await self.check(halves)).clips
        self.counts["cuts between words kept"].append(first is not None)
        if first:
            cut = len(first.pcm) * 500 // heard.rate
            error = max(heard.timings.ends[gap.start - 1] - cut, cut - heard.timings.starts[gap.stop], 0)
            self.figures["ms of error at such a cut"].append(error)

    async def timed(self, heard: Recording) -> None:
        given = heard.timings
        checked = await self.check(heard, given)
        self.counts["timed: good takes in doubt"].append(not checked.is_whole)
        self.count_cuts("timed: ", heard, checked)
        late = Timings(
            given.text, *(tuple(ms * 115 // 100 for ms in each) for each in (given.starts, given.ends))
        )
        checked = await self.check(heard, late)
        self.counts["15% late: good takes in doubt"].append(not checked.is_whole)
        self.count_cuts("15% late: ", heard, checked)
        if word := last_word(heard.text).start:
            short = heard.until(given.starts[word] * heard.rate // 1000).faded()
            stopped = Timings(given.text[:word], given.starts[:word], given.ends[:word])
            for timings in (given, stopped, given.moved(0, 0, given.starts[word])):
                self.counts["timed: last word lost, yet kept"].append(
                    (await self.check(short, timings)).is_whole
                )

    def count_cuts(self, prefix: str, heard: Recording, checked: Checked) -> None:
        if len(heard.sentences) > 1:
            self.counts[f"{prefix}clips of runs kept"] += [clip is not None for clip in checked.clips]
            self.counts[f"{prefix}clips kept with a wrong cut"] += self.wrong_clips(heard, checked)

    def wrong_clips(self, heard: Recording, checked: Checked) -> Iterator[bool]:
        cuts = [0, *(heard.true_cut(start) for start, _ in heard.spans[1:]), len(heard.pcm) // 2]
        for index, clip in enumerate(checked.clips):
            if clip:
                middle = len(clip.pcm) // 4 * 2
                start = (heard.pcm.find(clip.pcm[middle // 4 * 2 : -middle // 4 * 2]) - middle // 4 * 2) // 2
                edges = zip((start, start + len(clip.pcm) // 2), cuts[index : index + 2], strict=True)
                yield any(heard.speech_between(*each) > MOST_STRAY_MS for each in edges)

    def report(self) -> None:
        for name, results in self.counts.items():
            print(f"{name:40}{sum(results):5} of {len(results):<5}{sum(results) / max(len(results), 1):7.1%}")
        for name, values in self.figures.items():
            print(f"{name:40} median {median(values):.0f}, P90 {np.percentile(values, 90):.0f}")


def sentences_in(path: Path) -> list[str]:
    lines = path.read_text(encoding="utf-8").splitlines()[:5000]
    texts = (json.loads(line)["text"] if path.suffix == ".jsonl" else line for line in lines)
    sentences = (repair(each, None).strip() for text in texts for each in split(text, None))
    return list(dict.fromkeys(each for each in sentences if speakable(each) and each[-1] in ".?!।"))


def scripts_from(sentences: list[str], singles: int, runs: int, seed: int) -> list[list[str]]:
    """Runs have two to five sentences. One sentence in ten is a single word, if the file has any."""
    chance = random.Random(seed)
    one_word = [each for each in sentences if " " not in each] or sentences
    counts = [1] * singles + [chance.randint(2, 5) for _ in range(runs)]
    chance.shuffle(counts)
    return [
        [chance.choice(one_word if chance.random() < 0.1 else sentences) for _ in range(n)] for n in counts
    ]


async def record(settings: EngineSettings, voice: str, scripts: list[list[str]]) -> list[Recording]:
    engine, params, recordings = build_engine(settings), VoiceParams(voice), []
    await engine.start([voice])
    try:
        for sentences in scripts:
            chunks = [chunk async for chunk in engine.speak(Utterance(" ".join(sentences), params))]
            pcm = b"".join(chunk.audio for chunk in chunks)
            timings = Timings.chained(chunk.timings for chunk in chunks if chunk.timings)
            recordings.append(Recording(sentences, pcm, engine.sample_rate(params), timings))
    finally:
        await engine.close()
    return recordings


async def measure(recordings: list[Recording]) -> None:
    trial = Trial()
    try:
        for heard in recordings:
            await trial.hidden(heard)
            if heard.timings.text:
                await trial.between_words(heard)
                await trial.timed(heard)
    finally:
        await trial.checker.close()
    print(f"{len(recordings)} takes, with {sum(len(each.spans) - 1 for each in recordings)} cuts")
    trial.report()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("texts", type=Path)
    parser.add_argument("engine", choices=("espeak", "piper"))
    parser.add_argument("voice")
    parser.add_argument("--voices-dir", help="Where Piper's voices are. Without it, the voice is downloaded.")
    parser.add_argument("--singles", type=int, default=60, help="Takes of one sentence.")
    parser.add_argument("--runs", type=int, default=90, help="Takes of several.")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if not (sentences := sentences_in(args.texts)):
        parser.error("the file has no sentence that ends in a stop")
    settings = PiperSettings(voices_dir=args.voices_dir) if args.engine == "piper" else EspeakSettings()
    scripts = scripts_from(sentences, args.singles, args.runs, args.seed)
    asyncio.run(measure(asyncio.run(record(settings, args.voice, scripts))))


if __name__ == "__main__":
    main()
