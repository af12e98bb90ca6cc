"""Measure the phoneme duration table from eSpeak NG's phoneme events.

    python -m scripts.measure_durations > worker/sayonce_edge/text/duration_table.py

The splitter reads the table, so a changed figure needs a new key version. All text here was written for
this script.
"""

import argparse
import re
from collections.abc import Mapping
from statistics import mean

from scripts.espeak_events import VOICES, Espeak

CONSONANTS = "कखगघङचछजझञटठडढणतथदधनपफबभमयरलळवशषसह"
CLUSTERS = ("क्ष", "ज्ञ", "त्र", "श्र")
VOWEL_SIGNS = {
    "आ": "ा", "इ": "ि", "ई": "ी", "उ": "ु", "ऊ": "ू", "ऋ": "ृ",
    "ए": "े", "ऐ": "ै", "ओ": "ो", "औ": "ौ", "ॲ": "ॅ", "ऍ": "ॅ", "ऑ": "ॉ",
}  # fmt: skip
# A probe sits between these, so that it is heard in stressed and in unstressed syllables. They and the
# carrier have one phoneme for each code point.
FRAMES = (("मा", "मा"), ("मामा", "मा"), ("मा", "मामा"), ("मामा", "मामा"))
CARRIER = "मामा"

SCRIPTS = {
    "alphabet": (
        "en-us",
        "Thank you for calling the city library. Your books are due back on Friday. Would you like to "
        "renew them now? I could not find a reservation under that name. Please stay on the line and "
        "someone will help you shortly. The next train to the airport leaves from the second platform.",
    ),
    "abjad": ("ar", "شكرا على اتصالك بنا. طلبك في الطريق وسوف يصل غدا في الصباح."),
    "han": ("cmn", "感谢您的来电。您的订单已经发出，明天上午可以送到。请问还需要别的帮助吗？"),
    "kana": ("ja", "おでんわありがとうございます。しばらくおまちください。"),
    "hangul": ("ko", "전화해 주셔서 감사합니다. 잠시만 기다려 주세요."),
}
NUMBERS = ("3", "7", "12", "30", "45", "98", "250", "500", "716", "1500", "2024", "38000")
SYMBOLS = "%&+=@$"
PAUSES = {"comma": ",", "colon": ":", "stop": "."}


def framed(espeak: Espeak, letters: str, phonemes: slice = slice(None)) -> float:
    """The mean time of the chosen `phonemes` of `letters`, inside a word inside a sentence."""
    times = []
    for before, after in FRAMES:
        speech = espeak.speak(f"{CARRIER} {before}{letters}{after} {CARRIER}", "mr")
        heard = [ms for name, ms in speech.stretches() if name]
        times.append(sum(heard[len(CARRIER + before) : -len(after + CARRIER)][phonemes]))
    return mean(times)


def devanagari(espeak: Espeak) -> dict[str, float]:
    times = {"अ": framed(espeak, "मल्", slice(1, -1))}  # The cluster keeps the schwa from being deleted.
    for letter, sign in VOWEL_SIGNS.items():
        times[letter] = times[sign] = framed(espeak, f"म{sign}", slice(1, None))
    # eSpeak counts a stop's closure as part of the vowel before it. So a consonant is timed together with
    # the vowels on both sides, less those vowels' time around म.
    vowels = framed(espeak, "मामा", slice(1, None, 2))
    for consonant in (*CONSONANTS, *CLUSTERS):
        times[consonant] = framed(espeak, f"मा{consonant}ा", slice(1, None)) - vowels
    times["ं"] = times["ँ"] = framed(espeak, "मांदा") - framed(espeak, "मादा")
    times["ः"] = framed(espeak, "माःला") - framed(espeak, "माला")
    return times


def per_letter(espeak: Espeak, voice: str, text: str) -> float:
    return espeak.speak(text, voice).sounding() / len(re.findall(r"\w", text))


def per_digit(espeak: Espeak, voice: str) -> float:
    return espeak.speak(", ".join(NUMBERS), voice).sounding() / len("".join(NUMBERS))


def per_symbol(espeak: Espeak) -> float:
    def said(text: str) -> float:
        return espeak.speak(text, "en-us").sounding()

    return mean(said(f"one {symbol} two") for symbol in SYMBOLS) - said("one two")


def pause(espeak: Espeak, mark: str) -> float:
    return max(ms for name, ms in espeak.speak(f"Yes{mark} We will", "en-us").stretches() if not name)


def table(name: str, meaning: str, times: Mapping[str, float]) -> str:
    entries = [f'"{key}": {round(ms)},' for key, ms in times.items()]
    rows = "".join(f"    {' '.join(entries[at : at + 6])}\n" for at in range(0, len(entries), 6))
    return f'{name} = {{\n{rows}}}  # fmt: skip\n"""{meaning}"""\n'


def main() -> None:
    espeak = Espeak()
    phonemes = devanagari(espeak)
    clusters = {cluster: phonemes.pop(cluster) for cluster in CLUSTERS}
    letters = {name: per_letter(espeak, *sample) for name, sample in SCRIPTS.items()}
    digits = {language: per_digit(espeak, voice) for language, voice in VOICES.items()}
    pauses = {name: pause(espeak, mark) for name, mark in PAUSES.items()}
    print(
        '"""Milliseconds of speech, measured from eSpeak NG 1.52 by scripts/measure_durations.py.\n\n'
        'Generated, and frozen by key version 1.\n"""\n',
        table(
            "PHONEMES", "By the letter or sign that writes the phoneme. A consonant has no vowel.", phonemes
        ),
        table(
            "CLUSTERS", "Conjuncts with a sound of their own. Any other takes the sum of its parts.", clusters
        ),
        table("LETTERS", "The mean for one character of each kind of script.", letters),
        table("DIGITS", "The mean for one digit of a number read aloud, by language.", digits),
        table("PAUSES", "The silence after punctuation.", pauses),
        f'SYMBOL = {round(per_symbol(espeak))}\n"""The mean for a sign that is read as a word."""',
        sep="\n",
    )


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter).parse_args()
    main()
