"""Whether a sentence or a clause ends between two words. Frozen by the key version.

A missed cut costs a little reuse, and a wrong one is heard. So every doubt is settled by not cutting.
"""

import re
from dataclasses import dataclass

from sayonce_edge.text import abbreviations as tables
from sayonce_edge.text.abbreviations import Shortening, doubted, shortening
from sayonce_edge.text.characters import DEVANAGARI, DIGIT_WORDS, DIGITS, HAN, HAN_DIGITS, category
from sayonce_edge.text.numbers import is_number_word
from sayonce_edge.text.words import (
    CLOSERS,
    FINAL_VERB,
    OPENERS,
    OTHER_STOPS,
    UNSPACED_PAUSES,
    UNSPACED_STOPS,
    Spacing,
)

_LEADERS = OPENERS + "\"'*_"
_TRAILERS = CLOSERS + "\"'*_"
_PAUSES = ",;:" + UNSPACED_PAUSES
_MARKS = ".?!…|" + OTHER_STOPS + UNSPACED_STOPS + _PAUSES
PUNCTUATION = _MARKS + _TRAILERS

_KNOWN_LANGUAGES = (None, "mr", "hi", "en", "zh")
_KNOWN_SCRIPTS = re.compile(f"[ -~\xa0-\xbf\u2010-\u2bff०-९{DEVANAGARI}{HAN}]*")
_LONGEST_UNKNOWN_ABBREVIATION = 5

_HAN = re.compile(f"[{HAN}]")
_NUMERAL = f"(?:[{DIGITS}{HAN_DIGITS}]|(?<![A-Za-z{DEVANAGARI}])(?:{DIGIT_WORDS})(?![A-Za-z{DEVANAGARI}]))"
_ENDS_IN_NUMERAL = re.compile(rf"{_NUMERAL}\Z", re.IGNORECASE | re.ASCII)
_STARTS_WITH_NUMERAL = re.compile(_NUMERAL, re.IGNORECASE | re.ASCII)
_STARTS_WITH_NUMBER = re.compile(f"[-+#$₹]?[{DIGITS}]")
_SMALL_NUMBER = re.compile(f"[{DIGITS}]{{1,2}}")
_LIST_NUMBER = re.compile(f"([{DIGITS}]{{1,3}})[.)]")
_LIST_LABEL = re.compile(rf"[{DIGITS}]{{1,3}}(?:\.[{DIGITS}]{{1,2}})*|[ivx]{{1,4}}|[IVX]{{1,4}}")
_OPENING_WORD = re.compile(r"[A-Za-z]+(?![A-Za-z-])(?<![AI](?=\.))")
_PART_SEPARATOR = re.compile("[-–—/(:,]")
_BEFORE_KEY = ("press", "dial")
_QUOTATIVES = ("असे", "असं", "असा", "अशी", "म्हणून", "என்று", "అని", "ಎಂದು", "എന്ന്", "라고", "하고")
_JAPANESE_QUOTATIVE = re.compile("って|と(?!ころ|ても|りあえず|にかく|もかく|き|くに)")
_DAY_AND_MONTH = re.compile(r"[0-3]?[0-9]\.[01]?[0-9]")
_SPELT_LETTER = re.compile(r"[A-Z][.,]")
_LATIN_START = re.compile("[A-Za-zÀ-ÖØ-öø-ž]")
_SHORT_LATIN_WORD = re.compile(f"[A-Za-zÀ-ÖØ-öø-ž]{{2,{_LONGEST_UNKNOWN_ABBREVIATION}}}(?<![eyw])")
_FINAL_VERB = re.compile(FINAL_VERB)


@dataclass(frozen=True, slots=True)
class WordEnding:
    """A word taken apart: `("Dr.")` has the stem `Dr` and the marks `.`, and is closed."""

    stem: str
    marks: str
    closed: bool

    @classmethod
    def of(cls, word: str) -> "WordEnding":
        bare = word.rstrip(PUNCTUATION)
        tail = word[len(bare) :]
        marks = "".join(mark for mark in tail if mark in _MARKS).replace("…", "...")
        return cls(bare.lstrip(_LEADERS), marks, tail.rstrip("*_")[-1:] not in _MARKS)

    @property
    def shortening(self) -> Shortening | None:
        if self.marks != ".":
            return None
        # In "Mon.-Fri." and "किंमत:रु." it is the last part that is shortened.
        last = _PART_SEPARATOR.split(self.stem)[-1]
        return shortening(self.stem) or shortening(last) or doubted(last)


@dataclass(frozen=True, slots=True)
class Junction:
    """Two words that have something to say, and their surroundings."""

    earlier: str
    """The word before `before`; empty at the start of the text."""
    before: str
    gap: Spacing
    after: str
    starts_piece: bool
    """Whether `before` is the first word of a piece or a line."""
    item: int
    """The number of the last list item before `before`, or 0."""
    uses_capitals: bool
    """Whether the piece began with a capital, so that its writer would begin the next one so too."""

    @property
    def numbers_item(self) -> bool:
        """Whether `before` numbers a list's item. A 1 in mid-sentence may equally be the key to press."""
        if (number := list_number(self.before)) is None or self.earlier.lower() in _BEFORE_KEY:
            return False
        if number == 1 and not self.starts_piece:
            return self.earlier.endswith((":", "：")) or not _opens_sentence(self.after)
        return self.starts_piece or number == self.item + 1


def list_number(word: str) -> int | None:
    """2 for `2.` and `२)`."""
    found = _LIST_NUMBER.fullmatch(word)
    return int(found[1]) if found else None


def is_boundary(junction: Junction, language: str | None, *, clauses: bool) -> bool:
    """`language` is a primary tag."""
    ending = WordEnding.of(junction.before)
    following = junction.after.lstrip(_LEADERS)
    if _inside_number(junction, ending, following):
        return False
    if junction.gap >= Spacing.LINE:
        return _ends_line(junction, ending, following)
    if not ending.marks:
        return False
    if ending.marks[-1] in _PAUSES:
        return clauses and _ends_clause(ending, junction.gap)
    if ending.closed and not _ends_quotation(ending, junction.after):
        return False
    if ending.marks in ("!", "！") and ending.stem.endswith(tuple(tables.EXCLAIMED_NAMES)):
        return _opens_sentence(following)
    if any(mark in UNSPACED_STOPS for mark in ending.marks):
        return not (ending.marks[-1] in "？！" and _JAPANESE_QUOTATIVE.match(junction.after))
    if junction.gap is Spacing.NONE:
        return ending.marks[-1] in "?!" and bool(_HAN.match(ending.stem[-1:]) and _HAN.match(following))
    if any(mark in OTHER_STOPS for mark in ending.marks):
        # Urdu also puts its stop after initials.
        return ending.marks != "۔" or not _is_urdu_initial(junction, ending, following)
    if ending.marks == "|":
        # Typed for a danda, a bar follows a verb. Elsewhere it separates items.
        return bool(_FINAL_VERB.fullmatch(ending.stem))
    return _ends_sentence(junction, ending, following, language)


def _is_urdu_initial(junction: Junction, ending: WordEnding, following: str) -> bool:
    if len(ending.stem) == 1 or "۔" in ending.stem or _SMALL_NUMBER.fullmatch(ending.stem):
        return True
    neighbours = WordEnding.of(junction.earlier), WordEnding.of(following)
    return ending.stem in tables.URDU_LETTER_NAMES and any(
        each.marks == "۔" and each.stem in tables.URDU_LETTER_NAMES for each in neighbours
    )


def _inside_number(junction: Junction, ending: WordEnding, following: str) -> bool:
    """A code read as "4, 8, 2, 1" must reach the personal test whole."""
    if junction.gap >= Spacing.LINE and junction.item and list_number(following) == junction.item + 1:
        return False
    if (
        junction.gap < Spacing.LINE
        and _SMALL_NUMBER.fullmatch(ending.stem)
        and _SPELT_LETTER.match(following)
    ):
        return True
    if _STARTS_WITH_NUMERAL.match(following) and _ENDS_IN_NUMERAL.search(ending.stem):
        return True
    after = WordEnding.of(following)
    if not (_is_digit_word(ending.stem) and _is_digit_word(after.stem)):
        return False
    # One language's number is another's everyday word, as in "Which one? Do you know?"
    is_listed = bool(after.marks) or (ending.marks == "," and not _is_upper(following))
    return ending.marks != "?" and (is_listed or _is_digit_word(WordEnding.of(junction.earlier).stem))


def _is_digit_word(word: str) -> bool:
    return bool(_SMALL_NUMBER.fullmatch(word)) or is_number_word(word)


def _ends_line(junction: Junction, ending: WordEnding, following: str) -> bool:
    if _is_label(junction, ending):
        return False
    if junction.gap is Spacing.BLANK_LINE:
        return True
    if ending.shortening is Shortening.LEADING:
        return False
    wrapped = _is_lower(following) and ending.marks[-1:] in _PAUSES
    return not wrapped


def _is_label(junction: Junction, ending: WordEnding) -> bool:
    if ending.marks != ".":
        return False
    return junction.numbers_item or (junction.starts_piece and bool(_LIST_LABEL.fullmatch(ending.stem)))


def _ends_clause(ending: WordEnding, gap: Spacing) -> bool:
    if gap is Spacing.NONE and ending.marks[-1] not in UNSPACED_PAUSES:
        return ending.marks[-1] != ":" and bool(_HAN.match(ending.stem[-1:]))
    spelt_out = len(ending.stem) == 1 and _is_upper(ending.stem)
    entity = "&" in ending.stem and ending.marks == ";"
    return not (spelt_out or entity)


def _ends_quotation(ending: WordEnding, after: str) -> bool:
    """In `"Really?" she asked` and `"ये." असे तो म्हणाला`, the sentence goes on."""
    if after[0] in _LEADERS:
        return True
    return ending.marks in (".", "。") and (_is_upper(after) or bool(_HAN.match(after)))


def _ends_sentence(junction: Junction, ending: WordEnding, following: str, language: str | None) -> bool:
    known = language in _KNOWN_LANGUAGES and bool(_KNOWN_SCRIPTS.fullmatch(ending.stem))
    if "?" in ending.marks or "!" in ending.marks:
        # Marathi reports speech without quotes: येणार का? असे त्याने विचारले.
        return following not in _QUOTATIVES and (known or not _is_lower(following))
    if ending.marks == "..":
        return known and shortening(ending.stem) is None
    if ending.marks != ".":
        return ending.marks.endswith("...") and known and _is_upper(following)
    if not known:
        long = len(ending.stem) > _LONGEST_UNKNOWN_ABBREVIATION and ending.shortening is None
        return long and not _is_lower(following) and not _STARTS_WITH_NUMBER.match(following)
    if _is_label(junction, ending):
        return False
    # With no language, "am 3. Mai" may be German.
    if language is None and _may_be_ordinal(junction, ending, following):
        return junction.earlier.lower() in _BEFORE_KEY or _opens_sentence(following)
    return _is_full_stop(junction, ending, following)


def _may_be_ordinal(junction: Junction, ending: WordEnding, following: str) -> bool:
    if _SMALL_NUMBER.fullmatch(ending.stem):
        return following.isascii() or bool(_LATIN_START.match(following))
    is_number = _STARTS_WITH_NUMBER.match(ending.stem) and junction.earlier.lower() in tables.ORDINAL_LEADERS
    return bool(is_number or (_DAY_AND_MONTH.fullmatch(ending.stem) and _is_lower(following)))


def _goes_on(following: str) -> bool:
    return (
        _is_lower(following)
        and WordEnding.of(following).stem.replace("’", "'") not in tables.LOWER_CASE_OPENERS
    )


def _is_full_stop(junction: Junction, ending: WordEnding, following: str) -> bool:
    match ending.shortening:
        case None:
            # A writer who uses capitals, and has none here, has probably shortened a word.
            may_be_short = (
                _SHORT_LATIN_WORD.fullmatch(ending.stem) and ending.stem.lower() not in tables.WHOLE_WORDS
            )
            return not (may_be_short and junction.uses_capitals and _goes_on(junction.after))
        case Shortening.BEFORE_LOWER_CASE:
            return not _goes_on(following)
        case Shortening.LEADING:
            return False
        case Shortening.INITIAL if ending.stem == "जी":
            # It is the letter G, and also the honorific that ends "धन्यवाद, राहुल जी."
            is_initial = WordEnding.of(junction.earlier).shortening is Shortening.INITIAL
            return _opens_sentence(following) or (
                not is_initial and WordEnding.of(following).stem in tables.DEVANAGARI_OPENERS
            )
        case Shortening.TRAILING | Shortening.INITIAL:
            return _opens_sentence(following)
        case Shortening.BEFORE_NUMBER:
            if _is_lower(following):
                return ending.stem.lower() == "no" and not _is_numbered(WordEnding.of(junction.earlier))
            return not _STARTS_WITH_NUMBER.match(following)
        case Shortening.AMONG_INITIALS:
            return not (
                (junction.starts_piece and ending.stem not in tables.ANSWERS)
                or WordEnding.of(junction.earlier).shortening in (Shortening.INITIAL, Shortening.LEADING)
                or WordEnding.of(following).shortening is Shortening.INITIAL
            )


def _is_numbered(word: WordEnding) -> bool:
    return word.shortening is Shortening.TRAILING or (not word.marks and word.stem.lower() in tables.NUMBERED)


def _opens_sentence(word: str) -> bool:
    found = _OPENING_WORD.match(word)
    return found is not None and found[0] in tables.SENTENCE_OPENERS


def _is_lower(word: str) -> bool:
    return bool(word) and category(word[0]) == "Ll"


def _is_upper(word: str) -> bool:
    return bool(word) and category(word[0]) == "Lu"
