"""Good takes and damaged ones, for measuring the judge."""

import gzip
import random
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from sayonce.alignment.words import gaps
from sayonce.audio.levels import FULL_SCALE, samples_of, speech_bounds
from sayonce.listening.audio_input import read_audio
from sayonce_edge.timings import Timings
from scripts.measure_alignment import Recording

_FEWEST_WORDS = 4
_INTONATION = "(Parameter.set 'Int_Method 'DuffInt) (Parameter.set 'Int_Target_Method Int_Targets_Default)"
"""Debian's Marathi voice sets none of its own, and fails without one."""


@dataclass(frozen=True)
class Case:
    kind: str
    text: str
    pcm: bytes
    rate: int
    said: str = ""
    """What the engine was given, if that was not `text`."""


def without_a_word(words: list[str], chance: random.Random) -> list[str]:
    """Any word, however short."""
    at = chance.randrange(len(words))
    return words[:at] + words[at + 1 :]


def with_a_repeat(words: list[str], chance: random.Random) -> list[str]:
    size = chance.randint(2, 3)
    at = chance.randrange(len(words) - size + 1)
    return words[: at + size] + words[at:]


def spliced(
    take: Recording, alter: Callable[[list[str], random.Random], list[str]], chance: random.Random
) -> bytes:
    """The take with its words rearranged, cut at the engine's own timings."""
    starts = [0, *(take.true_cut(gap.stop) for gap in gaps(take.text)), len(take.pcm) // 2]
    order = map(int, alter([str(number) for number in range(len(starts) - 1)], chance))
    return b"".join(take.pcm[2 * starts[word] : 2 * starts[word + 1]] for word in order)


def cut_short(take: Recording, chance: random.Random) -> bytes:
    """Without the last 15 to 35% of its speech. Half are then faded and padded."""
    start, end = speech_bounds(samples_of(take.pcm), take.rate)
    short = take.until(end - round((end - start) * chance.uniform(0.15, 0.35)))
    return (short.faded() if chance.random() < 0.5 else short).pcm


def with_noise(take: Recording, chance: random.Random) -> bytes:
    """200 to 500 ms of white or pink noise, within 6 dB of the speech: added, inserted or in its place."""
    samples = samples_of(take.pcm).astype(np.float64)
    start, end = speech_bounds(samples_of(take.pcm), take.rate)
    size = min(round(take.rate * chance.uniform(0.2, 0.5)), end - start)
    at = chance.randint(start, end - size)
    spectrum = np.fft.rfft(np.random.default_rng(chance.getrandbits(32)).normal(size=size))
    noise = np.fft.irfft(spectrum / (np.arange(len(spectrum)) + 20) ** chance.choice([0, 0.5]), size)
    noise *= samples[start:end].std() / noise.std() * 2 ** chance.uniform(-1, 1)
    covered = samples[at : at + size]
    middle = chance.choice([[covered + noise], [noise], [noise, covered]])
    return _pcm(np.concatenate([samples[:at], *middle, samples[at + size :]]))


def altered_texts(texts: Sequence[str], each: int, chance: random.Random) -> list[Case]:
    """Cases whose audio is still to be made, by having the engine say the wrong thing."""
    long = [text for text in texts if len(text.split()) >= _FEWEST_WORDS]
    vocabulary = sorted({word for text in texts for word in text.split() if word.isalpha() and len(word) > 3})

    def with_another_word(words: list[str], chance: random.Random) -> list[str]:
        at = chance.randrange(len(words))
        return [
            *words[:at],
            chance.choice([word for word in vocabulary if word != words[at]]),
            *words[at + 1 :],
        ]

    kinds = {
        "word dropped, spoken": without_a_word,
        "phrase repeated, spoken": with_a_repeat,
        "word changed, spoken": with_another_word,
    }
    return [
        Case(kind, text, b"", 0, " ".join(alter(text.split(), chance)))
        for kind, alter in kinds.items()
        for text in chance.sample(long, min(each // 2, len(long)))
    ]


def edited_takes(takes: Sequence[Recording], each: int, chance: random.Random) -> list[Case]:
    long = [take for take in takes if len(take.text.split()) >= _FEWEST_WORDS]
    timed = [take for take in long if take.timings.text == take.text and len(gaps(take.text)) >= 3]

    def another(take: Recording, chance: random.Random) -> bytes:
        """One of the five nearest in length, so that length gives nothing away."""
        others = (other for other in takes if other.text.casefold() != take.text.casefold())
        return chance.choice(sorted(others, key=lambda other: abs(len(other.pcm) - len(take.pcm)))[:5]).pcm

    kinds: list[tuple[str, Sequence[Recording], int, Callable[[Recording, random.Random], bytes]]] = [
        (
            "word dropped, spliced",
            timed,
            each // 2,
            lambda take, chance: spliced(take, without_a_word, chance),
        ),
        (
            "phrase repeated, spliced",
            timed,
            each // 2,
            lambda take, chance: spliced(take, with_a_repeat, chance),
        ),
        ("ending cut", long, each, cut_short),
        ("noise burst", long, each, with_noise),
        ("wrong sentence", long, each, another),
    ]
    return [
        Case(kind, take.text, damage(take, chance), take.rate)
        for kind, pool, count, damage in kinds
        for take in chance.sample(pool, min(count, len(pool)))
    ]


def festival_take(text: str, voice: str) -> Recording:
    with tempfile.NamedTemporaryFile() as wav:
        command = ["text2wave", "-eval", f"(begin (voice_{voice}) {_INTONATION})", "-o", wav.name]
        subprocess.run(command, input=text.encode(), capture_output=True, check=True)
        return _untimed(text, _pcm(read_audio(Path(wav.name)) * FULL_SCALE))


def asterisk_takes(transcripts: Path, folder: Path, count: int, chance: random.Random) -> list[Recording]:
    """Prompts that a person recorded. Lines with notes in brackets are left out."""
    lines = gzip.decompress(transcripts.read_bytes()).decode("utf-8-sig").splitlines()
    rows = [
        (folder / f"{name}.g722", text.strip()) for name, _, text in (line.partition(":") for line in lines)
    ]
    rows = [
        (path, text)
        for path, text in rows
        if 0 < len(text) < 120 and not set(text) & set("[(<") and path.is_file()
    ]
    return [_untimed(text, _from_g722(path)) for path, text in chance.sample(rows, min(count, len(rows)))]


def _from_g722(path: Path) -> bytes:
    with av.open(path, format="g722") as file:
        return b"".join(frame.to_ndarray().tobytes() for frame in file.decode(audio=0))


def _untimed(text: str, pcm: bytes) -> Recording:
    return Recording([text], pcm, 16000, Timings("", (), ()))


def _pcm(samples: np.ndarray) -> bytes:
    return samples.clip(-FULL_SCALE, FULL_SCALE - 1).astype("<i2").tobytes()
