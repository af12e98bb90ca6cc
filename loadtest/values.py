"""Random values for typed slots, and telling which words a composed reply holds."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from random import Random

import numpy as np

from loadtest.simulator import audio_for
from loadtest.simulator.speech import MS_PER_CHARACTER
from sayonce.planning.readings import Kind
from sayonce.planning.values import SLOT_KINDS

LANGUAGES = ("en-in", "hi", "mr")
_OPENINGS = {
    "en-in": ("Your count is", "Your code is", "Your balance is", "Your day is", "Your time is"),
    "hi": ("आपकी संख्या है", "आपका कोड है", "आपका बिल है", "आपकी तारीख है", "आपका समय है"),
    "mr": ("तुमची संख्या आहे", "तुमचा कोड आहे", "तुमची शिल्लक आहे", "तुमची तारीख आहे", "तुमची वेळ आहे"),
}
_IN_DEVANAGARI = str.maketrans("0123456789", "०१२३४५६७८९")
_DAYS = date(1950, 1, 1).toordinal(), date(2040, 1, 1).toordinal()

_BYTES_A_CHARACTER = 48 * MS_PER_CHARACTER
_FADED = 48 * 6
_LONGEST_REST_MS = 2 * MS_PER_CHARACTER + 12
"""Of sound between two words: what was cut out with them, of a space and a mark. No word is so short."""


def rows(language: str) -> dict[Kind, str]:
    """A template for each type. Its slot is `x`, and ends it."""
    return {
        kind: f"{opening} {{x:{kind}}}."
        for kind, opening in zip(SLOT_KINDS, _OPENINGS[language], strict=True)
    }


def random_value(kind: Kind, language: str, chance: Random) -> str:
    whole = chance.randrange(10 ** chance.randint(1, 9))
    day = date.fromordinal(chance.randrange(*_DAYS))
    hour, minute = chance.randrange(24), chance.choice((0, 15, 30, 45, *chance.sample(range(60), 4)))
    spellings = {
        Kind.NUMBER: (f"{whole}", f"{whole:,}", f"{whole}.{chance.randrange(1, 100)}", f"-{whole + 1}"),
        Kind.DIGITS: ("".join(chance.choices("0123456789", k=chance.randint(4, 16))),),
        Kind.MONEY: (f"₹{whole}", f"Rs. {whole:,}", f"{whole}.{chance.randrange(100):02}", f"${whole}"),
        Kind.DATE: (day.isoformat(), f"{day:%d/%m/%Y}", f"{day.day} {day:%B %Y}"),
        Kind.TIME: (f"{hour:02}:{minute:02}", f"{hour % 12 + 1}:{minute:02} {chance.choice(('am', 'pm'))}"),
    }
    value = chance.choice(spellings[kind])
    return value.translate(_IN_DEVANAGARI) if language in ("hi", "mr") and chance.random() < 0.3 else value


class KnownWords:
    """The simulator's sound for each word of the texts that it was given. It asks Sayonce nothing."""

    def __init__(self, texts: Iterable[str], voice: str, **fields: str) -> None:
        self._sounds = defaultdict[tuple[str, bool], list[bytes]](list)
        for text in texts:
            audio = audio_for(text, voice, 24000, **fields)
            for word in re.finditer(r"[^\s,.]+", text.lower()):
                closes = text[word.end() : word.end() + 1] == "."
                sound = audio[word.start() * _BYTES_A_CHARACTER : word.end() * _BYTES_A_CHARACTER]
                self._sounds[word[0].replace("-", ""), closes].append(sound[_FADED:-_FADED])

    def are_all_of(self, pcm: bytes, words: Sequence[str]) -> bool:
        """Whether 24 kHz `pcm` says these in order and nothing else, with only the last in a closing tune."""
        at = 0
        for index, word in enumerate(words, 1):
            sounds = self._sounds[word.lower().replace(".", ""), index == len(words)]
            found = ((pcm.find(each, at), len(each)) for each in sounds)
            start, size = min((each for each in found if each[0] >= 0), default=(-1, 0))
            if start < 0 or _sounding_ms(pcm[at:start]) > _LONGEST_REST_MS:
                return False
            at = start + size
        return _sounding_ms(pcm[at:]) <= _LONGEST_REST_MS


def _sounding_ms(pcm: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(pcm[: len(pcm) // 2 * 2], "<i2"))) // 24
