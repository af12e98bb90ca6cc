"""Read-back errors of sentences made of learnt phrases, beside the same sentences spoken whole by Piper."""

import argparse
import asyncio
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from devtools.programs import TOOLS
from sayonce.config.loading import parse
from sayonce.engines.kinds.piper.download import download_voice
from sayonce.listening.audio_input import RawAudio
from sayonce.listening.read_back import word_errors
from sayonce.listening.recogniser import DEFAULT_MODEL, Recogniser
from sayonce.origin import Origin, Purpose
from sayonce_edge.auth.access import Access
from sayonce_edge.model.formats import format_named
from sayonce_edge.model.outcome import Outcome, Source
from sayonce_edge.model.rendition import Rendition
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.rules import StoreMode
from sayonce_edge.model.voice_params import VoiceParams

RATE = 16_000
FORMAT = format_named(f"pcm_{RATE}")
FRAMES = (
    "Your order of {} is ready at the counter.",
    "Would you like {} with your meal?",
    "I am sorry, we have no {} left today.",
    "We can also offer you {} for the same price.",
    "Please confirm that you want {} before I send it.",
    "Okay, I have added {} to your basket.",
    "Did you say {} or something else?",
    "Most people choose {} in the morning.",
)
KINDS = ("green", "orange", "warm", "apple", "black", "lemon", "iced", "fresh")
FOODS = ("tea", "juice", "milk", "pie", "coffee", "cake")


def sentences() -> Iterator[str]:
    """No two share a filling, since one odd take of it would then count many times."""
    for turn, (at, frame) in product(range(len(FOODS)), enumerate(FRAMES)):
        yield frame.format(f"{KINDS[(at + turn) % len(KINDS)]} {FOODS[turn]}")


async def spoken(origin: Origin, speech: SpeechRequest) -> tuple[bytes, Outcome]:
    reply = await origin.replies.speak(speech, Access())
    try:
        return Rendition.of([piece async for piece in reply.pieces()], FORMAT).audio, reply.outcome
    finally:
        await reply.close()
        await origin.clip_source.drain()
        await origin.phrases.drain()


async def measure(options: argparse.Namespace, store: str) -> None:
    await download_voice(options.voice, TOOLS / "piper")
    voices = {"v": {"voice": options.voice, "language": "en-US", "reuse": "phrase"}}
    engine = {"kind": "piper", "voices_dir": str(TOOLS / "piper"), "concurrency": 1}
    origin = Origin(parse({"store": {"url": store}, "engines": {"piper": engine}, "voices": voices}))
    recogniser, counts = Recogniser(options.model), Counter[str]()
    async with origin.running(Purpose.SERVE):
        for call, text in enumerate(sentences()):
            speech = SpeechRequest("native", text, VoiceParams("v"), FORMAT, session=str(call))
            # This keeps nothing, so it has no phrases.
            whole = replace(speech, store=StoreMode.NONE)
            audio = {"whole": (await spoken(origin, whole))[0]} if call >= 2 * len(FRAMES) else {}
            # A busy machine would make Piper seem too slow for any opening to cover.
            origin.queues["piper"].latency = None
            audio["phrases"], outcome = await spoken(origin, speech)
            counts["sent"] += "whole" in audio
            if len(outcome.clips) < 2:
                continue
            counts["cut"] += 1
            counts["joins"] += len(outcome.clips) - 1
            counts["characters"] += len(text)
            counts["reused"] += sum(size for source, size in outcome.clips if source is not Source.ENGINE)
            for name, pcm in audio.items():
                heard = recogniser.transcribe(RawAudio(RATE).decode(pcm), "en", word_times=False).text
                wrong, words = word_errors(text, heard, "en")
                counts.update({name: wrong, f"{name} words": words, f"{name} bytes": len(pcm)})
                if wrong and options.show:
                    print(f"  {name}: {text} {[size for _, size in outcome.clips]} | {heard}", flush=True)
    print(f"{counts['cut']} of {counts['sent']} sentences had phrases, with {counts['joins']} joins.")
    print(f"Phrases were {counts['reused'] / counts['characters']:.0%} of their characters.")
    for name in ("whole", "phrases"):
        seconds = counts[f"{name} bytes"] / 2 / RATE
        print(f"{name:8} {counts[name]} errors in {counts[f'{name} words']} words, and {seconds:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voice", default="en_US-ljspeech-medium")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="the recogniser's")
    parser.add_argument("--show", action="store_true", help="print what was misheard")
    with tempfile.TemporaryDirectory() as store:
        asyncio.run(measure(parser.parse_args(), store))


if __name__ == "__main__":
    main()
