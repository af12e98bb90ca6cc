"""Measure how often the gate refuses real sentences, and how often it refuses noise.

    python scripts/score_gate.py --marathi marathi.txt --hindi hindi.txt

Each file holds a sentence a line. The noise is seeded.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

from sayonce_edge.gate.judge import judge
from sayonce_edge.text.repair import repair

BLOCK = [chr(point) for point in range(0x0900, 0x0980)]
CONSONANTS = list("कखगघङचछजझञटठडढणतथदधनपफबभमयरलळवशषसह")
VOWEL_SIGNS = list("ािीुूेैोौ")
LETTERS_AND_SIGNS = [*"अआइईउऊऋएऐओऔ", *CONSONANTS, *VOWEL_SIGNS, *"ृंः्"]
COMMON_CONSONANTS = [consonant for consonant in CONSONANTS if consonant not in "ङञळ"]


def syllables(consonants: Sequence[str], signs: Sequence[str]) -> list[str]:
    return [consonant + sign for consonant in consonants for sign in signs]


def noise(units: Sequence[str], words: tuple[int, int], length: tuple[int, int]) -> Callable[[Random], str]:
    def make(random: Random) -> str:
        lengths = [random.randint(*length) for _ in range(random.randint(*words))]
        return " ".join("".join(random.choices(units, k=count)) for count in lengths)

    return make


NOISE = {
    "code points, 3-10 words of 2-8": noise(BLOCK, (3, 10), (2, 8)),
    "code points, one run of 10-60": noise(BLOCK, (1, 1), (10, 60)),
    "code points, one run of 5-9": noise(BLOCK, (1, 1), (5, 9)),
    "letters and signs, 3-10 words of 2-8": noise(LETTERS_AND_SIGNS, (3, 10), (2, 8)),
    "letters and signs, one run of 10-60": noise(LETTERS_AND_SIGNS, (1, 1), (10, 60)),
    "letters and signs, one run of 5-9": noise(LETTERS_AND_SIGNS, (1, 1), (5, 9)),
    "syllables, 3-10 words of 2-4": noise(syllables(CONSONANTS, ["", *VOWEL_SIGNS]), (3, 10), (2, 4)),
    "the same, half with no vowel sign": noise(
        syllables(CONSONANTS, [""] * len(VOWEL_SIGNS) + VOWEL_SIGNS), (3, 10), (2, 4)
    ),
    "the same, without ङ ञ ळ": noise(syllables(COMMON_CONSONANTS, ["", *VOWEL_SIGNS]), (3, 10), (2, 4)),
    "the same, without ङ ञ ळ ू ै ौ": noise(syllables(COMMON_CONSONANTS, ["", *"ािीुेो"]), (3, 10), (2, 4)),
}


def report(name: str, texts: Sequence[str], language: str) -> list[str]:
    refused = [text for text in texts if not judge(repair(text, language), language).plausible]
    print(f"{len(refused) / max(len(texts), 1):8.2%} {len(refused):6} of {len(texts):<6} {name}")
    return refused


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--marathi", type=Path, nargs="+", default=[], metavar="FILE")
    parser.add_argument("--hindi", type=Path, nargs="+", default=[], metavar="FILE")
    parser.add_argument("--samples", type=int, default=5000, help="texts of each kind of noise")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    print(" refused")
    for language, paths in (("mr", args.marathi), ("hi", args.hindi)):
        for path in paths:
            sentences = [line for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
            for sentence in report(path.name, sentences, language):
                print(f"{'':28}{sentence}")
    for name, make in NOISE.items():
        random = Random(args.seed)
        report(name, [make(random) for _ in range(args.samples)], "mr")


if __name__ == "__main__":
    main()
