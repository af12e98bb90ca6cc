"""Read-back errors and pitch steps of sentences with composed values, beside the same sentences spoken whole.

The whole sentence is given to Piper with its value spelt out, so both say the same words.
"""

import argparse
import asyncio
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate
from random import Random

import numpy as np

from devtools.programs import TOOLS
from sayonce.audio.levels import samples_of
from sayonce.audio.pitch import pitch_step, pitch_track
from sayonce.audio.words import BETWEEN_GROUPS_MS, BETWEEN_WORDS_MS, word_in
from sayonce.cache.clip_spec import ClipSpec
from sayonce.catalogue import Row
from sayonce.config.loading import parse
from sayonce.engines.kinds.piper.download import download_voice
from sayonce.listening.audio_input import RawAudio
from sayonce.listening.read_back import word_errors
from sayonce.listening.recogniser import DEFAULT_MODEL, Recogniser
from sayonce.origin import Origin, Purpose
from sayonce.publishing.row_plan import WarmOptions
from sayonce.publishing.warming import RowStatus, Warmer
from sayonce_edge.auth.access import Access
from sayonce_edge.model.formats import format_named
from sayonce_edge.model.outcome import Result
from sayonce_edge.model.rendition import Rendition
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.rules import StoreMode
from sayonce_edge.model.voice_params import VoiceParams

RATE = 16_000
FORMAT = format_named(f"pcm_{RATE}")
# A fixed part is one take however often it is heard, so with few rows one odd take would decide the result.
ROWS = {
    "number": (
        "You have earned {} points this year.",
        "There are {} seats left.",
        "The reading was {}.",
        "We sent {} letters.",
    ),
    "digits": (
        "Your booking code is {}.",
        "Please enter {} to continue.",
        "The card ends in {}.",
        "Quote {} at the desk.",
    ),
    "money": (
        "Your balance is {}.",
        "We received {} from you today.",
        "That comes to {}.",
        "A refund of {} is on its way.",
    ),
    "date": (
        "The payment is due on {}.",
        "Your plan ends on {}.",
        "We wrote on {} about this.",
        "It was opened on {}.",
    ),
    "time": (
        "The train departs at {} from here.",
        "We open at {}.",
        "Your visit is at {} tomorrow.",
        "Call back after {}.",
    ),
}


def values(chance: Random) -> Iterator[tuple[str, str]]:
    yield "number", str(chance.randrange(10, 10 ** chance.randint(2, 5)))
    yield "digits", "".join(chance.choices("0123456789", k=chance.choice((4, 6))))
    yield "money", f"${chance.randrange(2, 10 ** chance.randint(2, 4))}.{chance.randrange(100):02}"
    yield "date", f"{chance.randint(1990, 2035)}-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
    yield "time", f"{chance.randint(1, 12)}:{chance.randrange(60):02} {chance.choice(('am', 'pm'))}"


def request(text: str, voice: str = "v") -> SpeechRequest:
    return SpeechRequest("native", text, VoiceParams(voice), FORMAT, timestamps=True, store=StoreMode.SHARED)


async def warm(origin: Origin) -> None:
    options = WarmOptions(request(""), [FORMAT])
    for text in (row.replace("{}", f"{{x:{kind}}}") for kind, rows in ROWS.items() for row in rows):
        batch = await Warmer(origin).warm(
            [Row(1, text, text, "v")], options, Access(), dry_run=False, afresh=False
        )
        if batch.verdicts[0].standing is not RowStatus.UNLISTED:
            raise SystemExit(batch.stopped or batch.verdicts[0].problem)
    await origin.editions.rebuild(Access().tenant)


async def spoken(origin: Origin, text: str, voice: str) -> tuple[Rendition, Result]:
    reply = await origin.replies.speak(request(text, voice), Access())
    try:
        return Rendition.of([piece async for piece in reply.pieces()], FORMAT), reply.outcome.result
    finally:
        await reply.close()


async def joins_in(origin: Origin, value: ClipSpec) -> list[float]:
    """In milliseconds from the value's start, which is the first."""
    assert value.part.composition
    lengths = {}
    for words, spec in origin.clip_source.composer.sets_of(value).items():
        found = await origin.clip_source.find(spec)
        assert found
        for word, span in words.listing.spans.items():
            lengths[word] = len(word_in(found.clip, span)) * 500 / found.clip.sample_rate
    groups = value.part.composition.groups
    steps = [
        lengths[word] + (BETWEEN_GROUPS_MS if word is group[-1] else BETWEEN_WORDS_MS)
        for group in groups
        for word in group
    ]
    return list(accumulate(steps[:-1], initial=0))


async def measure(options: argparse.Namespace, store: str) -> None:
    await download_voice(options.voice, TOOLS / "piper")
    voice = {"voice": options.voice, "language": "en-US"}
    engine = {"kind": "piper", "voices_dir": str(TOOLS / "piper"), "concurrency": 1}
    # Another speed, too close to hear, keeps the templates from matching the whole sentences.
    voices = {"v": voice, "whole": {**voice, "speed": 1.001}}
    origin = Origin(parse({"store": {"url": store}, "engines": {"piper": engine}, "voices": voices}))
    recogniser, chance = Recogniser(options.model), Random(options.seed)
    errors, words = Counter[tuple[str, str]](), Counter[str]()
    steps, seconds = defaultdict[str, list[float]](list), defaultdict[str, float](float)
    async with origin.running(Purpose.SERVE):
        await warm(origin)
        paid = origin.stats.of(Access().tenant)["characters"].get("synthesised", 0)
        print(f"Warming paid for {paid:,} characters.", flush=True)
        for turn, (kind, value) in ((turn, each) for turn in range(options.count) for each in values(chance)):
            before, _, after = ROWS[kind][turn % len(ROWS[kind])].partition("{}")
            job = await origin.replies.plan(request(before + value + after), Access())
            spec = origin.replies.clip_specs(job, is_sighting=False)[1]
            assert spec.part.composition
            reading = spec.part.composition.reading.text
            text = (before + reading + after).replace("..", ".")
            composed, result = await spoken(origin, job.speech.text, "v")
            whole, _ = await spoken(origin, text, "whole")
            assert result is Result.HIT and composed.timings and whole.timings
            gaps = [gap.start() for gap in re.finditer(" ", before + reading) if gap.end() >= len(before)]
            joins = {
                "composed": [
                    composed.timings.starts[len(before)] + at for at in await joins_in(origin, spec)
                ],
                "whole": [(whole.timings.starts[at] + whole.timings.ends[at]) / 2 for at in gaps],
            }
            for name, audio in (("composed", composed.audio), ("whole", whole.audio)):
                samples = RawAudio(RATE).decode(audio)
                heard = (await asyncio.to_thread(recogniser.transcribe, samples, "en", word_times=False)).text
                wrong, count = word_errors(text, heard, "en")
                errors[name, kind] += wrong
                seconds[name] += len(audio) / 2 / RATE
                track = pitch_track(samples_of(audio).astype(np.float32), RATE)
                steps[name] += [
                    abs(step) for at in joins[name] if (step := pitch_step(track, at)) is not None
                ]
                if wrong and options.show:
                    print(f"  {name}: {text} | {heard}", flush=True)
            words[kind] += count
    print(
        f"{options.count * len(ROWS)} sentences, {words.total()} words. Errors, and pitch steps in semitones:"
    )
    for name, its in steps.items():
        by_kind = ", ".join(f"{kind} {errors[name, kind] / words[kind]:.1%}" for kind in ROWS)
        rate = sum(errors[name, kind] for kind in ROWS) / words.total()
        median, high = np.percentile(its, [50, 90])
        print(f"{name:9} {rate:.1%} ({by_kind}); step {median:.1f}, P90 {high:.1f}; {seconds[name]:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voice", default="en_US-ljspeech-medium")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="the recogniser's")
    parser.add_argument("--count", type=int, default=20, help="sentences of each type")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--store", help="a folder that keeps Piper's takes between runs")
    parser.add_argument("--show", action="store_true", help="print what was misheard")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(measure(options, options.store or scratch))


if __name__ == "__main__":
    main()
