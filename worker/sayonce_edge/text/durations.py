"""How long text takes to say.

The splitter reads `spoken_ms`, so it is frozen by the key version: it uses whole numbers and fixed ranges of
code points, and neither the schwa rules nor the running Python's Unicode tables.
"""

import re
from bisect import bisect_right
from itertools import accumulate
from string import ascii_letters

from sayonce_edge.text.characters import HAN, HIDDEN
from sayonce_edge.text.duration_table import CLUSTERS, DIGITS, LETTERS, PAUSES, PHONEMES, SYMBOL
from sayonce_edge.text.language import primary
from sayonce_edge.text.markup import strip_markup
from sayonce_edge.text.words import OTHER_STOPS
from sayonce_edge.timings import Timings

# Each entry starts a range of code points that runs to the next.
_RANGES = (
    (0x0000, 0),
    (0x00A2, SYMBOL),  # currency signs
    (0x00A6, 0),
    (0x00C0, LETTERS["alphabet"]),
    (0x02B0, 0),  # modifiers and accents
    (0x0370, LETTERS["alphabet"]),
    (0x0590, LETTERS["abjad"]),
    (0x0900, LETTERS["alphabet"]),  # the other scripts of Asia, which write about a phoneme a character
    (0x2000, 0),  # punctuation
    (0x20A0, SYMBOL),
    (0x20D0, 0),
    (0x2100, SYMBOL),
    (0x2500, 0),  # box drawing and dingbats
    (0x2C00, LETTERS["alphabet"]),
    (0x2E00, 0),
    (0x3005, LETTERS["han"]),
    (0x3008, 0),
    (0x3040, LETTERS["kana"]),
    (0x3400, LETTERS["han"]),
    (0xA4D0, LETTERS["alphabet"]),
    (0xAC00, LETTERS["hangul"]),
    (0xD800, 0),
    (0xF900, LETTERS["han"]),
    (0xFB00, LETTERS["abjad"]),
    (0xFE00, 0),  # variation selectors and wide punctuation
    (0xFE70, LETTERS["abjad"]),
    (0xFEFF, 0),
    (0xFF66, LETTERS["kana"]),
    (0xFFE0, 0),
    (0x10000, LETTERS["alphabet"]),
    (0x1F000, 0),  # emoji, which most engines skip
    (0x20000, LETTERS["han"]),
    (0x40000, 0),
)
_RANGE_STARTS = [start for start, _ in _RANGES]

_PAUSE_AFTER = (
    dict.fromkeys(",，、،", PAUSES["comma"])
    | dict.fromkeys(":;：；؛—–", PAUSES["colon"])
    | dict.fromkeys(".?!…।॥|。？！．｡؟۔‼⁇⁈⁉", PAUSES["stop"])
)
_CLOSERS = "\"'’”»›)]}）」』】》〉*_\u200b\u200c\u200d\ufeff" + HIDDEN
# An ASCII mark inside a word, as in 3.5 or 10:30, is no pause.
_INNER_PAUSE = re.compile(f"(?![!-~][^\\s{re.escape(_CLOSERS)}])[{''.join(_PAUSE_AFTER)}]")
_BRACKETED = re.compile(r"\[\[[^\[\]]*\]\]|\[[^\[\]]*\]|<[^<>]*>")

_COMMON = (
    dict.fromkeys([" ", *_PAUSE_AFTER, *"\u093c\u093d\u094d\u0970"], 0)
    | dict.fromkeys(ascii_letters, LETTERS["alphabet"])
    | dict.fromkeys("$%&+=@", SYMBOL)
    | PHONEMES
)
_DIGITS = [
    chr(zero + digit) for zero in (0x30, 0x660, 0x6F0, *range(0x966, 0xD67, 0x80)) for digit in range(10)
]
_TIMES = {language: _COMMON | dict.fromkeys(_DIGITS, ms) for language, ms in DIGITS.items()}

_HAS_DEVANAGARI = re.compile("[\u0900-\u097f]")
_HAS_HAN = re.compile(f"[{HAN}]")
_CLUSTER = re.compile("|".join(CLUSTERS))
# An inherent vowel is counted wherever another letter follows it, and never at the end of a word.
_INHERENT_VOWEL = re.compile("[क-ह](?=\u093c?[\u0901-\u0939])")

_SLOWEST, _FASTEST = 0.1, 10.0
_LEAST_MS_PER_LETTER = 8
_PADDING_MS = 4000
_MOST_MS_PER_LETTER = 300
_MOST_MS_PER_NAME = 2500
_MOST_MS_PER_TAG = 10_000
_PLAIN_LETTER = re.compile("[a-z \u0900-\u0963]")
_STUTTER = re.compile(r"(.)\1{3,}")
_LONG_WORD = re.compile(r"([!-~\u0900-\u097f]{40})[!-~\u0900-\u097f]+")
_TAG_START = re.compile(r"[<\[]")
_STATED_TIME = re.compile(
    r"""(?:time|duration)\s{0,9}=\s{0,9}["']?\s{0,9}(\d{0,9}\.?\d{1,9})\s?(ms)?""", re.I
)


def spoken_ms(repaired: str, language: str | None) -> int:
    """The expected time of the speech itself at speed 1, without pauses or markup."""
    return sum(_times(strip_markup(repaired), language))


def pause_ms(before: str, speed: float | None = None) -> int:
    """The silence to put between the piece `before` and the next."""
    for character in reversed(strip_markup(before)):
        if not character.isspace() and character not in _CLOSERS:
            return round(_PAUSE_AFTER.get("." if character in OTHER_STOPS else character, 0) / _rate(speed))
    return 0


def plausible_ms(repaired: str, language: str | None, speed: float | None = None) -> tuple[int, int]:
    """The shortest and longest audio that could be this text: wide enough to fail only a blip or a runaway.

    `speed` only ever widens the bounds, since an engine may ignore it.
    """
    plain = strip_markup(repaired)
    # Engines shorten "sooooo" and give up on very long words.
    surely_said = _LONG_WORD.sub(r"\1", _STUTTER.sub(r"\1", plain))
    shortest = _LEAST_MS_PER_LETTER * sum(ms > 0 for ms in _times(surely_said, language))

    # Capitals may be spelt out, and digits, signs and foreign characters read by name.
    letters = len(_PLAIN_LETTER.findall(repaired))
    longest = letters * _MOST_MS_PER_LETTER + (len(repaired) - letters) * _MOST_MS_PER_NAME
    if plain != repaired:  # Markup can slow the voice, spell words out, laugh or wait.
        longest = 2 * longest + _MOST_MS_PER_TAG * len(_TAG_START.findall(repaired))
    longest += sum(round(float(time) * (1 if ms else 1000)) for time, ms in _STATED_TIME.findall(repaired))

    rate = _rate(speed)
    return int(shortest / max(rate, 1)), int((longest + _PADDING_MS) / min(rate, 1))


def estimate_timings(repaired: str, language: str | None, start_ms: int, end_ms: int) -> Timings:
    """Share the time from `start_ms` to `end_ms` among the characters, by how long each should take."""
    plain = _BRACKETED.sub(_blank_markup, repaired)
    shares = _times(plain, language)
    last_sound = max((at for at, ms in enumerate(shares) if ms), default=0)
    for pause in _INNER_PAUSE.finditer(plain, 0, last_sound + 1):
        shares[pause.start()] = _PAUSE_AFTER[pause[0]]
    if not any(shares):
        shares = [1] * len(repaired)

    total, span = sum(shares) or 1, max(end_ms - start_ms, 0)
    edges = tuple(start_ms + span * elapsed // total for elapsed in accumulate(shares, initial=0))
    return Timings(repaired, edges[:-1], edges[1:])


def _blank_markup(bracketed: re.Match[str]) -> str:
    return bracketed[0] if strip_markup(bracketed[0]) else " " * len(bracketed[0])


def _times(plain: str, language: str | None) -> list[int]:
    """Milliseconds for each code point."""
    known = _TIMES[_number_language(plain, language)]
    times = [
        known[character]
        if character in known
        else _RANGES[bisect_right(_RANGE_STARTS, ord(character)) - 1][1]
        for character in plain
    ]
    for cluster in _CLUSTER.finditer(plain):
        first, last = cluster.start(), cluster.end() - 1
        times[first] = CLUSTERS[cluster[0]] - PHONEMES[plain[last]]
    for consonant in _INHERENT_VOWEL.finditer(plain):
        times[consonant.start()] += PHONEMES["अ"]
    return times


def _number_language(plain: str, language: str | None) -> str:
    if (named := primary(language)) is not None:
        return named if named in DIGITS else "en"
    if _HAS_DEVANAGARI.search(plain):
        return "mr"
    return "zh" if _HAS_HAN.search(plain) else "en"


def _rate(speed: float | None) -> float:
    return min(max(speed, _SLOWEST), _FASTEST) if speed is not None and speed > 0 else 1.0
