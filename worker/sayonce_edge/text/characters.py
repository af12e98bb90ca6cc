"""Classes of characters that mean the same under every version of Unicode.

The edge and the origin run different Pythons and must reach the same keys, so nothing that shapes a key may
ask `str.isalpha`, `\\w` or the like. The names in capitals are the insides of regular expression classes.
"""

import re
import unicodedata

SPACES = " \t\xa0\u1680\u2000-\u200a\u202f\u205f\u3000"
LINE_BREAKS = "\n\r\v\f\x85\u2028\u2029"
JOINERS = "\u200c\u200d"
ZERO_WIDTH_SPACE = "\u200b"
HIDDEN = "\x1a"
"""Stands in for a character that is not spoken, so that offsets still match the caller's text."""
CELL_END = "\x19"
"""Stands in for the bar between a table's cells. Repair makes it a comma."""
INVISIBLES = (
    "\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f"  # controls
    "\xad\u2060\ufeff"  # soft hyphen, word joiner, byte order mark
    "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # writing direction
)

CONSONANTS = "\u0915-\u0939\u0929\u0931\u0934"
VOWELS = "\u0904-\u0914\u0960\u0961\u0972"
VOWEL_SIGNS = "\u093e-\u094c\u0962\u0963"
DEVANAGARI = "\u0900-\u0963\u0971-\u097f"
"""Letters and signs: what words are made of. Not digits or dandas."""
HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"

_ZEROS = (0x30, 0x660, 0x6F0, *range(0x966, 0xDE7, 0x80), 0xE50, 0xED0, 0xF20, 0x1040, 0x17E0, 0x1810)
DIGITS = "".join(f"{chr(zero)}-{chr(zero + 9)}" for zero in _ZEROS)
"""The decimal digits of the major scripts."""
HAN_DIGITS = "〇零一二三四五六七八九幺壹贰貳叁參肆伍陆陸柒捌玖"
DIGIT_WORDS = (
    "zero|one|two|three|four|five|six|seven|eight|nine|"
    "शून्य|शुन्य|एक|दोन|तीन|चार|पाच|सहा|सात|आठ|नऊ|दो|पाँच|पांच|छह|छः|छे|नौ|"
    "झिरो|झीरो|ज़?ीरो|वन|टू|थ्री|फ़?ोर|फ़?ाइव|फाई?व्ह|फाइव्ह|सिक्स|सेवन|सेव्हन|एट|नाइन|नाईन"
)
"""Alternatives for a regular expression."""


category = unicodedata.ucd_3_2_0.category
"""A character's general category in the one database that every Python carries unchanged."""

# Marks and composites added after Unicode 14, which an older Python passes through NFC untouched.
_RECENT = re.compile(
    "([\u0897\u1acf-\u1aff\U000105c0-\U000105ff\U00010d69-\U00010d6d\U00010efa-\U00010eff"
    "\U00011380-\U000113ff\U00011f41\U00011f42\U00016100-\U0001613f\U00016d40-\U00016d7f\U0001e08f"
    "\U0001e4ec-\U0001e4ef\U0001e5ee\U0001e5ef\U0001e6c0-\U0001e6ff]+)"
)


def nfc(text: str) -> str:
    """NFC as Unicode 14 defines it."""
    if not _RECENT.search(text):
        return unicodedata.normalize("NFC", text)
    parts = _RECENT.split(text)
    parts[::2] = [unicodedata.normalize("NFC", part) for part in parts[::2]]
    return "".join(parts)
