"""Repaired text: what the writer meant, in the encoding that engines pronounce properly.

A fault that an engine would stumble on belongs here and not in the spoken form. Otherwise the faulty spelling
could arrive first, and its audio would be served for the sound one. Frozen by the key version.
"""

import re
from collections.abc import Callable
from functools import partial

from sayonce_edge.text.characters import (
    CELL_END,
    DEVANAGARI,
    HIDDEN,
    INVISIBLES,
    JOINERS,
    LINE_BREAKS,
    SPACES,
    VOWEL_SIGNS,
    ZERO_WIDTH_SPACE,
    nfc,
)
from sayonce_edge.text.language import primary

_Step = Callable[[str], str]


def repair(text: str, language: str | None) -> str:
    """Idempotent. Takes linear time on any text that passes `screen`."""
    return _repaired(text, language)[0]


def repairs(text: str, language: str | None) -> list[str]:
    """The names of the repairs that change `text`."""
    return list(dict.fromkeys(_repaired(text, language)[1]))


def _repaired(text: str, language: str | None) -> tuple[str, list[str]]:
    steps = _ASCII_STEPS if text.isascii() else _STEPS.get(primary(language), _STEPS[None])
    applied: list[str] = []
    # One repair can uncover another (अ + ा + ॅ), but only within a run of marks, which `screen` keeps short.
    while True:
        before = text
        for name, step in steps.items():
            if (changed := step(text)) != text:
                text = changed
                applied.append(name)
        if text == before:
            return text, applied


def _replacing(table: dict[str, str]) -> _Step:
    return partial(re.compile("|".join(table)).sub, lambda found: table[found[0]])


_INVISIBLE = re.compile(f"[{INVISIBLES}]+")
_SPACED_OUT = re.compile(f"[ {HIDDEN}{CELL_END}]+")
_CLOSING_MARK = re.compile("[.,;:?!)।](?![0-9A-Za-z])")


def _drop_invisibles(text: str) -> str:
    def closed_up(gap: re.Match[str]) -> str:
        """Without its emoji, "Thanks 🙂!" is "Thanks!"."""
        if CELL_END in gap[0] and gap.start():
            return " " if text[gap.start() - 1] in ".,;:?!।" else ", "
        return "" if HIDDEN in gap[0] and _CLOSING_MARK.match(text, gap.end()) else gap[0]

    if HIDDEN in text or CELL_END in text:
        text = _SPACED_OUT.sub(closed_up, text)
    return _INVISIBLE.sub("", text)


_UNSPACED_SCRIPTS = "\u0e00-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Myanmar, Khmer
_JOINING_SCRIPTS = (
    "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"  # Hebrew to Arabic
    "\u0980-\u1ccf\ua800-\ua8df\ua900-\uabff"  # Bengali to Sinhala, and the scripts of South-East Asia
    "\u2190-\u2bff\ufe0f\U00010000-\U0001ffff"  # emoji, and rare scripts
)
_ZERO_WIDTH = re.compile(f"[{ZERO_WIDTH_SPACE}{JOINERS}]+")
_UNSPACED = re.compile(f"[{_UNSPACED_SCRIPTS}]{{2}}")
_JOINING = re.compile(f"[{_JOINING_SCRIPTS}]")


def _drop_zero_width(text: str, *, keep_eyelash: bool) -> str:
    """Zero-width characters stay only where they divide words or spell something."""

    def kept(run: re.Match[str]) -> str:
        start, end = run.span()
        neighbours = text[start - 1 : start] + text[end : end + 1]
        if _UNSPACED.match(neighbours):
            return run[0]
        if _JOINING.search(neighbours):
            return run[0].replace(ZERO_WIDTH_SPACE, "")
        if keep_eyelash and "\u200d" in run[0] and text.endswith("र्", 0, start):
            return "\u200d"
        return ""

    return _ZERO_WIDTH.sub(kept, text)


_join_eyelash_ra = partial(re.compile("र्[\u200b\u200c]*\u200d[\u200b-\u200d]*(?=[यह])").sub, "\u0931्")

_WIDE_LETTERS_AND_DIGITS = (*range(0xFF10, 0xFF1A), *range(0xFF21, 0xFF3B), *range(0xFF41, 0xFF5B))
_PLAIN_FORMS = {chr(code): chr(code - 0xFEE0) for code in _WIDE_LETTERS_AND_DIGITS} | dict(
    zip("ﬀﬁﬂﬃﬄﬅﬆ🔟🆎", ("ff", "fi", "fl", "ffi", "ffl", "st", "st", "10", "AB"), strict=True)
)

# Sequences that only look like one vowel. The order of two signs does not show, so both are typed.
_SPLIT_VOWELS = {
    "अ\u093e": "आ",
    "अ\u0945": "ॲ",
    "अ\u0949": "ऑ",
    "अ\u094b": "ओ",
    "अ\u094c": "औ",
    "आ\u0945": "ऑ",
    "आ\u0947": "ओ",
    "आ\u0948": "औ",
    "ॲ\u093e": "ऑ",
    "र्इ": "ई",
    "उ\u0941": "ऊ",
    "ए\u0945": "ऍ",
    "ए\u0947": "ऐ",
    "\u093e\u0945": "\u0949",
    "\u0945\u093e": "\u0949",
    "\u093e\u0947": "\u094b",
    "\u0947\u093e": "\u094b",
    "\u093e\u0948": "\u094c",
    "\u0948\u093e": "\u094c",
}
_order_nasal_signs = partial(re.compile(f"([\u0901\u0902])([{VOWEL_SIGNS}])").sub, r"\2\1")
# These print on top of themselves, so a second one does not show. A sign with a stem does: नाहीीी is a drawl.
_drop_doubled_signs = partial(re.compile("([\u0901\u0902\u093c\u0941-\u0948\u094d])\\1+").sub, r"\1")

# In Marathi a candrabindu is a candra and an anusvara (बँक is "bank"). Elsewhere it makes the vowel nasal.
_CANDRA_AND_ANUSVARA = {
    "\u0945\u0902": "\u0901",
    "\u0945\u0901": "\u0901",
    "\u0949\u0902": "\u093e\u0901",
    "\u0949\u0901": "\u093e\u0901",
    "ॲ\u0902": "अँ",
    "ऍ\u0902": "अँ",
    "ऑ\u0902": "आँ",
}

# Stems that are no word without their visarga, and stems that take one before certain endings.
_VISARGA_STEMS = (
    "स्वत|पुन|अत|प्रात|प्राय|इत|अंतत|अन्तत|अंशत|पूर्णत|संपूर्णत|मुख्यत|मूलत|वस्तुत|विशेषत|सामान्यत|साधारणत|"
    "सर्वसाधारणत|संभवत|सम्भवत|स्पष्टत|प्रथमत|तत्त्वत|तत्वत|स्वभावत|जन्मत|फलत|परिणामत|क्रमश|अक्षरश|शब्दश|व्यक्तिश|शतश"
)
_VISARGA_COMPOUNDS = (
    "दु(?=:[खशस])|नि(?=:[कपशषस])|(?:अंत|अन्त)(?=:(?:करण|पुर|स्थ|स्राव|प्रेरण|क्षेप))|"
    "मन(?=:(?:स्थित|स्ताप|पूर्वक|शांत|शान्त|शक्त))|अध(?=:प[ता])|यश(?=:श्री)|(?:सुख|अति)दु(?=:ख)|"
    "चतु(?=:[शषस])|उष(?=:काल)|बहुश"
)


def _restoring_visarga(stems: str) -> _Step:
    colon = re.compile(f"(?<![{DEVANAGARI}])({stems}|{_VISARGA_COMPOUNDS}):")
    return lambda text: colon.sub("\\1\u0903", text) if ":" in text else text


# A bar with a space on each side separates items, unless it ends the line.
_BAR = re.compile(rf"\|(?:(?<=[{DEVANAGARI}]\|)(?![^ \n])|(?<=[{DEVANAGARI}] \|)(?![^\n]))")

_GAP = re.compile(f"(?! [^{SPACES}{LINE_BREAKS}])[{SPACES}{LINE_BREAKS}]+")
_LINE_BREAK = re.compile(f"\r\n|[{LINE_BREAKS}]")


def _fold_spaces(text: str) -> str:
    """Engines pause at a line break, and for longer at a blank line, so both survive."""
    return _GAP.sub(lambda gap: "\n" * min(len(_LINE_BREAK.findall(gap[0])), 2) or " ", text).strip(" \n")


def _steps(language: str | None) -> dict[str, _Step]:
    marathi, hindi = language == "mr", language == "hi"
    steps = {
        "invisible characters": _drop_invisibles,
        "eyelash ra": _join_eyelash_ra if marathi else None,
        # Nepali spells its eyelash ra with the joiner, so an unknown language keeps it.
        "zero-width characters": partial(_drop_zero_width, keep_eyelash=not (marathi or hindi)),
        "ligatures and wide letters": _replacing(_PLAIN_FORMS),
        "NFC": nfc,
        "spaces": _fold_spaces,
        "doubled signs": _drop_doubled_signs,
        "order of signs": _order_nasal_signs,
        "split vowels": _replacing(_SPLIT_VOWELS),
        "candrabindu": _replacing(_CANDRA_AND_ANUSVARA) if marathi else None,
        # छः is "six" in Hindi, but छ is "is" in Nepali.
        "colon for visarga": _restoring_visarga(_VISARGA_STEMS + ("|छ" if hindi else "")),
        "bar for danda": partial(_BAR.sub, "।"),
    }
    return {name: step for name, step in steps.items() if step}


_STEPS = {language: _steps(language) for language in ("mr", "hi", None)}
_ASCII_STEPS = {name: _STEPS[None][name] for name in ("invisible characters", "spaces")}
