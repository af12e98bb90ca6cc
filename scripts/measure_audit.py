"""Measure how many damaged takes the judge catches, how many good ones it doubts, and what it costs.

    python -m scripts.measure_audit turns.jsonl piper en_US-ljspeech-medium --language en
    python -m scripts.measure_audit sentences.txt festival marathi_NSK_diphone --language mr
    python -m scripts.measure_audit core-sounds-es.txt.gz asterisk sounds/es_MX_f_Allison --language es

The file holds a text a line, or JSON with a `text` field. Festival and Asterisk's prompts come from Debian.
"""

import argparse
import asyncio
import pickle
import random
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import psutil

from sayonce.engines.kinds.espeak.engine import EspeakSettings
from sayonce.engines.kinds.piper.engine import PiperSettings
from sayonce.judging.judge import Judge
from scripts.damaged_takes import Case, altered_texts, asterisk_takes, edited_takes, festival_take
from scripts.measure_alignment import Recording, record, sentences_in

LONGEST_TEXT = 90
EXTRA_KIND = "word changed, spoken"
"""Reported apart from the total."""


def spoken(args: argparse.Namespace, texts: list[str]) -> list[Recording]:
    if args.engine == "festival":
        return [festival_take(text, args.voice) for text in texts]
    settings = PiperSettings(voices_dir=args.voices_dir) if args.engine == "piper" else EspeakSettings()
    return asyncio.run(record(settings, args.voice, [[text] for text in texts]))


def make_cases(args: argparse.Namespace) -> list[Case]:
    chance, misread = random.Random(args.seed), []
    if args.engine == "asterisk":
        takes = asterisk_takes(args.texts, Path(args.voice), args.good, chance)
    else:
        texts = chance.sample(
            [each for each in sentences_in(args.texts) if len(each) <= LONGEST_TEXT], args.good
        )
        altered = altered_texts(texts, args.faults, chance)
        takes = spoken(args, texts + [case.said for case in altered])
        misread = [
            replace(case, pcm=take.pcm, rate=take.rate)
            for case, take in zip(altered, takes[len(texts) :], strict=True)
        ]
        del takes[len(texts) :]
    good = [Case("good", take.text, take.pcm, take.rate) for take in takes]
    return good + misread + edited_takes(takes, args.faults, chance)


def cpu_seconds() -> float:
    """With eSpeak's process."""
    return time.process_time() + sum(sum(each.cpu_times()[:2]) for each in psutil.Process().children())


async def measure(cases: list[Case], language: str | None, show_errors: bool) -> None:
    judge = Judge()
    verdicts: dict[str, Counter[str]] = defaultdict(Counter)
    methods: Counter[str] = Counter()
    audio = cost = 0.0
    try:
        for case in cases:
            began = cpu_seconds()
            found = await judge.judge(case.pcm, case.rate, case.text, language)
            if case.kind == "good":
                methods[found.method] += 1
                if 2 <= (seconds := len(case.pcm) / 2 / case.rate) <= 4:
                    audio, cost = audio + seconds, cost + cpu_seconds() - began
            elif case.kind != EXTRA_KIND:
                verdicts["all faults"][found.verdict] += 1
            verdicts[case.kind][found.verdict] += 1
            if show_errors and found.verdict != ("ok" if case.kind == "good" else "bad"):
                print(f"{case.kind}: {case.text} | {case.said} | {found}")
    finally:
        await judge.close()
    print(f"{'':28}    ok  doubtful   bad")
    for kind in sorted(verdicts, key=lambda kind: (kind != "good", kind == "all faults", kind)):
        ok, doubtful, bad = (verdicts[kind][each] for each in ("ok", "doubtful", "bad"))
        print(f"{kind:28}{ok:6}{doubtful:10}{bad:6}{bad / verdicts[kind].total():8.1%} bad")
    print(f"Good takes were judged by: {dict(methods)}")
    if cost:
        print(f"Good takes of 2 to 4 s: {audio:.0f} s in {cost:.1f} CPU s, {audio / cost:.1f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("texts", type=Path)
    parser.add_argument("engine", choices=("espeak", "piper", "festival", "asterisk"))
    parser.add_argument("voice")
    parser.add_argument("--language", help="What the judge is told. Without it, the judge is told nothing.")
    parser.add_argument("--voices-dir", help="Where Piper's voices are. Without it, the voice is downloaded.")
    parser.add_argument("--good", type=int, default=200, help="Good takes.")
    parser.add_argument("--faults", type=int, default=30, help="Damaged takes of each kind.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--keep", type=Path, help="A file for the takes. If it exists, they are read from it."
    )
    parser.add_argument("--show-errors", action="store_true", help="Print each take that was misjudged.")
    args = parser.parse_args()
    is_kept = args.keep and args.keep.exists()
    cases = pickle.loads(args.keep.read_bytes()) if is_kept else make_cases(args)
    if args.keep and not is_kept:
        args.keep.write_bytes(pickle.dumps(cases))
    asyncio.run(measure(cases, args.language, args.show_errors))


if __name__ == "__main__":
    main()
