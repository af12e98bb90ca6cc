"""Build the gate's lexicon from Tesseract's Marathi and Hindi word lists.

    apt-get install tesseract-ocr tesseract-ocr-mar tesseract-ocr-hin
    python scripts/build_lexicon.py

The same packages give the same bytes.
"""

import argparse
import math
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from sayonce_edge.gate import lexicon
from sayonce_edge.gate.lexicon import STEPS_PER_BIT, SYMBOLS
from sayonce_edge.hashing.bloom import BloomFilter

# The Hindi list is a thirteenth the size of the Marathi one, and would otherwise be drowned.
WEIGHTS = {"mar": 1, "hin": 3}
WORD_ERROR_RATE = 0.002
NOVELTY = 2
"""Witten-Bell smoothing, with twice the usual room for unseen letters: names are full of them."""
MOST_BITS = 24
"""The most that one letter can cost, so that a typo is outweighed by a few known words."""


def read_words(traineddata: Path) -> set[str]:
    with tempfile.TemporaryDirectory() as folder:
        for command in (
            ["combine_tessdata", "-u", str(traineddata.resolve()), "part."],
            ["dawg2wordlist", "part.lstm-unicharset", "part.lstm-word-dawg", "words.txt"],
        ):
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        text = Path(folder, "words.txt").read_text(encoding="utf-8")
    return {lexicon.folded(word) for word in lexicon.WORD.findall(text)}


def word_filter(words: set[str]) -> bytes:
    members = BloomFilter.sized(len(words), WORD_ERROR_RATE)
    for word in words:
        members.add(word.encode())
    return members.to_bytes()


def chances(trigrams: Counter[int], order: int) -> list[float]:
    """For every run of `order` symbols, the chance of its last after the others."""
    if order == 0:
        return [1 / SYMBOLS]
    shorter = chances(trigrams, order - 1)
    counts = [0] * SYMBOLS**order
    for trigram, count in trigrams.items():
        counts[trigram % len(counts)] += count

    result = []
    for context in range(0, len(counts), SYMBOLS):
        followers = counts[context : context + SYMBOLS]
        unseen = NOVELTY * sum(count > 0 for count in followers) or 1
        total = sum(followers) + unseen
        for run, count in enumerate(followers, start=context):
            result.append((count + unseen * shorter[run % len(shorter)]) / total)
    return result


def trigram_costs(lists: dict[str, set[str]]) -> bytes:
    counts: Counter[int] = Counter()
    for name, words in lists.items():
        for word in words:
            for trigram in lexicon.trigrams(word):
                counts[trigram] += WEIGHTS[name]
    return bytes(round(min(-math.log2(chance), MOST_BITS) * STEPS_PER_BIT) for chance in chances(counts, 3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tessdata", type=Path, default=Path("/usr/share/tesseract-ocr/5/tessdata"))
    tessdata = parser.parse_args().tessdata
    sources = {name: tessdata / f"{name}.traineddata" for name in WEIGHTS}
    if not shutil.which("dawg2wordlist") or not all(path.exists() for path in sources.values()):
        parser.error("install tesseract-ocr, tesseract-ocr-mar and tesseract-ocr-hin first")

    lists = {name: read_words(path) for name, path in sources.items()}
    words = set[str]().union(*lists.values())
    size = lexicon.WORDS_FILE.write_bytes(word_filter(words))
    size += lexicon.TRIGRAMS_FILE.write_bytes(trigram_costs(lists))
    print(f"{len(words):,} words, {size:,} bytes")


if __name__ == "__main__":
    main()
