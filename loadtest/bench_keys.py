"""Time text to key beside eSpeak NG's phonemiser, and time hostile text against its length.

    python -m loadtest.bench_keys marathi.txt

The file holds a Marathi sentence a line. All times are this thread's CPU time.
"""

import argparse
import ctypes
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from random import Random
from statistics import median, quantiles
from time import thread_time_ns

import espeakng_loader

from sayonce.config.loading import parse
from sayonce_edge.errors import Refusal
from sayonce_edge.gate.judge import judge
from sayonce_edge.keys.cache_keys import Keys
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.personal import personal_reason
from sayonce_edge.text.repair import repair
from sayonce_edge.text.screen import MAX_CHARACTERS, screen
from sayonce_edge.text.split import split

SENTENCE_LENGTH = 60
LENGTHS = (MAX_CHARACTERS // 16, MAX_CHARACTERS // 4, MAX_CHARACTERS)
HOSTILE = {
    "one word": "क",
    "one cluster": "क्",
    "nasals": "वेदांत",
    "piles of marks": "क" + "\u0902\u093e\u0945" * 10,
    "marks to reorder": "a" + "\u0301\u0323" * 15,
    "split vowels": "अ\u200d\u093e\u0945",
    "joiners": "\u200d\u200c",
    "eyelash ra": "र्\u200d",
    "spaces": " \xa0",
    "line breaks": "\r\n",
    "dandas": "क।",
    "full stops": ".",
    "initials": "अ. ",
    "tiny sentences": "हो! ",
    "colons": "दु:",
    "open tags": "<a ",
    "open brackets": "[",
    "quotes": "'क \"",
    "near codes": "1 - 2 - 3 x ",
    "clock times": "10:30, ",
    "currencies": "₹ रु ",
    "at signs": "a@",
    "Han": "好，",
}

# From speak_lib.h.
_SYNCHRONOUS_OUTPUT, _UTF8, _IPA = 2, 1, 2


def keyer() -> Callable[[str], object]:
    """Repair, spoken form and rendition key, for the built-in Marathi voice."""
    params = VoiceParams("marathi")
    resolved = parse({}).voices.resolve(SpeechRequest("native", "", params))
    keys = Keys(bytes(32), "default")

    def key(text: str) -> str:
        spoken = resolved.spoken(repair(text, resolved.params.language))
        return keys.rendition(spoken, resolved, SpeechRequest("native", text, params))

    return key


def phonemiser() -> Callable[[str], object]:
    library = ctypes.CDLL(espeakng_loader.get_library_path())
    library.espeak_Initialize(_SYNCHRONOUS_OUTPUT, 0, espeakng_loader.get_data_path().encode(), 0)
    if library.espeak_SetVoiceByName(b"mr"):
        raise SystemExit("eSpeak NG has no Marathi voice.")
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p

    def phonemise(text: str) -> list[bytes]:
        data = ctypes.create_string_buffer(text.encode())
        rest = ctypes.c_void_p(ctypes.addressof(data))
        clauses = []
        while rest.value:
            clauses.append(library.espeak_TextToPhonemes(ctypes.byref(rest), _UTF8, _IPA))
        return clauses

    return phonemise


def sentences(lines: Sequence[str], count: int) -> list[str]:
    """Up to `count` distinct texts of one length: seeded runs of the lines, cut short and given a stop."""
    random = Random(0)
    texts = []
    for _ in range(count):
        text = ""
        while len(text) < SENTENCE_LENGTH:
            text += random.choice(lines) + " "
        texts.append(text[: SENTENCE_LENGTH - 1] + ".")
    return list(dict.fromkeys(texts))


def microseconds(work: Callable[[str], object], text: str) -> float:
    start = thread_time_ns()
    work(text)
    return (thread_time_ns() - start) / 1000


def compare(texts: Sequence[str]) -> None:
    rivals = {"repair, spoken form and key": keyer(), "eSpeak NG's phonemes": phonemiser()}
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for text, order in zip(texts, cycle([list(rivals), list(reversed(rivals))]), strict=False):
        for name in order:
            times[name].append(microseconds(rivals[name], text))
    print(f"{len(texts):,} distinct texts of {SENTENCE_LENGTH} characters, in µs\n{'':30}  median     P95")
    for name, each in times.items():
        print(f"{name:30}{median(each):8.0f}{quantiles(each, n=20)[-1]:8.0f}")


def scale() -> None:
    key = keyer()

    def to_key(text: str) -> None:
        with suppress(Refusal):
            screen(text)
            key(text)

    def to_plan(text: str) -> None:
        split(text, "mr", clauses=True)
        judge(text, "mr")
        personal_reason(text)

    to_plan("नमस्कार")  # reads the lexicon
    print(f"\nHostile text, in ms. Linear time grows {LENGTHS[-1] // LENGTHS[0]} times.")
    for title, work in (("screen and key", to_key), ("split, gate, personal test", to_plan)):
        print(f"{title:30}{''.join(f'{length:8,}' for length in LENGTHS)}  growth")
        for name, unit in HOSTILE.items():
            texts = [f"क{(unit * length)[: length - 2]}क" for length in LENGTHS]
            times = [min(microseconds(work, text) for _ in range(2)) / 1000 for text in texts]
            print(f"  {name:28}{''.join(f'{time:8.1f}' for time in times)}{times[-1] / times[0]:8.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--samples", type=int, default=3000, help="texts to time")
    args = parser.parse_args()
    try:
        lines = [line.strip() for line in args.file.read_text(encoding="utf-8").splitlines() if line.strip()]
    except (OSError, UnicodeError) as error:
        parser.error(str(error))
    if not lines or len(texts := sentences(lines, args.samples)) < 2:
        parser.error("there are too few distinct sentences to time")
    compare(texts)
    scale()


if __name__ == "__main__":
    main()
