"""Roughly how a word sounds, from its spelling: its consonants, and an `a` for each syllable.

A recogniser that mishears a word keeps most of this. A voice that drops or adds one does not.
"""

import re
import unicodedata

VOWEL = "a"
_VOWELS = "aeiouy"


def _rules(*rules: tuple[str, str]) -> list[tuple[re.Pattern[str], str]]:
    common = [(f"[{_VOWELS}]+", VOWEL), ("[cq]", "k"), ("z", "s"), (r"(.)\1+", r"\1")]
    return [(re.compile(pattern), sound) for pattern, sound in (*rules, *common)]


_RULES = {
    "en": _rules(
        ("^w$", "dubelju"), ("^([fhlmnrsx])$", r"e\1"), ("^([b-df-hj-np-tvz])$", r"\1ee"),  # A letter's name.
        ("^one$", "wun"), ("^y(?=[aeiou])", "j"), ("^[kw](?=[nr])|(?<=[aeiou])(?:gh|w(?![aeiou]))", ""),
        ("ph", "f"), ("th", "θ"), ("t?ch|sh|[cst]i(?=[ao])", "ʃ"), ("wh", "w"), ("x", "ks"),
        ("c(?=[eiy])", "s"), ("(?<=[^aeioul])le(?=[sd]?$)", "el"),
        ("([aeiouy].*[^aeiouy])e$|([aeiouy].*[^aeiouytd])e(?=d$)", r"\1\2"),  # A silent e.
        ("([aeiouy].*[^aeiouysgʃz])e(?=s$)", r"\1"),
    ),
    "fr": _rules(("(?<=[^aeiou])(?:e|es|ent)$(?<=...)|(?<=..)[stdxz]+$", ""), ("(?<=..)er$", "e"), ("h", "")),
    "es": _rules(("h", ""), ("v", "b")),
}  # fmt: skip


def sounds_of(word: str, language: str) -> str:
    """`language` is `en`, `es` or `fr`."""
    word = "".join(filter(str.isalnum, unicodedata.normalize("NFD", word)))
    for pattern, sound in _RULES[language]:
        word = pattern.sub(sound, word)
    return word
