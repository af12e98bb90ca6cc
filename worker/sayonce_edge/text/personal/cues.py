"""What the detectors of secrets, balances, births and addresses share.

Each finds a value that is personal because of a cue word near it. Every rule looks a fixed number of words
either way, so all of them take linear time.
"""

from functools import cached_property

from sayonce_edge.text.number_words import ALSO_ORDINARY
from sayonce_edge.text.numbers import Run, number_runs, read_numbers
from sayonce_edge.text.personal import cue_words as cues
from sayonce_edge.text.tokens import Tokens, table

STOPS = (".", "?", "!", "।", ";")
_LETTER_NAMES = table(
    "alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo lima mike november oscar papa",
    "quebec romeo sierra tango uniform victor whiskey xray yankee zulu dash hyphen slash double triple oh",
    "ए बी सी डी ई एफ जी एच आई आय जे के एल एम एन ओ पी क्यू आर एस टी यू वी व्ही डब्ल्यू एक्स वाई वाय जेड झेड",
    "एमएच डीएल यूपी केए एबी",
)
_SELDOM_NUMBERS = ALSO_ORDINARY | {"one", "ek", "एक", "दो"}
_ANY_CUE = cues.SECRET_CUES | cues.SECURITY | cues.ABOUT_MONEY | cues.BIRTH | cues.AGE | cues.YEARS
_ANY_CUE |= cues.ADDRESS | cues.RESIDING | cues.HOMES | cues.DELIVERY | cues.AREAS | cues.DISTRICTS


class NumberedTokens(Tokens):
    """A sentence's tokens, and where its numbers are."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.numbers = read_numbers(self)

    def has_number_or_cue(self) -> bool:
        """Most sentences have neither, and skip the four detectors."""
        return bool(self.numbers) or self.has(_ANY_CUE) or self.has_han

    @cached_property
    def runs(self) -> list[Run]:
        """Numbers, without lone words such as "do" and "one" that are seldom meant as one."""
        return [
            (first, end)
            for first, end in number_runs(self, expected=True)
            if end - first > 1 or self.keys[first] not in _SELDOM_NUMBERS
        ]

    @cached_property
    def numeric(self) -> set[int]:
        return {at for run in self.runs for at in range(*run)}

    def is_code_shaped(self, first: int, end: int) -> bool:
        """Three digits or more, or letters with digits. Not a time, a decimal, an ordinal or a percentage."""
        keys = self.keys[first:end]
        is_measure = self.gap(end).startswith(("%", "°")) or self.near(first, end + 1, cues.UNITS - {"a"})
        if is_measure or any(self.gap(at) in (":", ".", "/") for at in range(first + 1, end)):
            return False
        if all(at in self.numeric for at in range(first, end)):
            return sum(len(key) if key.isdecimal() else 1 for key in keys) >= 3
        return len("".join(keys)) >= 3

    def is_letter(self, at: int) -> bool:
        key = self.key(at)
        if key in _LETTER_NAMES:
            return True
        is_short = 0 < len(key) <= 4 and key not in cues.CODES
        return is_short and self.words[at].isupper()

    def is_bare(self, first: int, end: int) -> bool:
        """Not a count of something, and not a key to press."""
        after = self.key(end) if self.gap(end) in ("", "-") else ""
        is_range = after in ("to", "or", "se", "से", "ते", "या", "किंवा") and end + 1 in self.numeric
        is_key = self.key(first - 1) in cues.KEYPAD or after in cues.KEYPAD
        return not (after in cues.UNITS or is_range or is_key or self.gap(end).startswith("%"))
