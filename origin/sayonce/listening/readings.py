"""Every fair way to read a text aloud.

`sayonce_edge.text.numbers` finds where a text has numbers. This says what words they may become.
"""

import re
import unicodedata
from collections.abc import Iterator

from sayonce.listening import english_words as english
from sayonce.listening import number_readings as numbers
from sayonce.listening.word_graph import Reading, WordGraph
from sayonce_edge.text.characters import HAN
from sayonce_edge.text.markup import strip_markup

_UNSPACED = f"{HAN}\u3041-\u30fa\u0e01-\u0e3a\u0e40-\u0e4e"
"""Scripts with no spaces between words. Each character counts as one."""
_LETTER = rf"(?:(?![{_UNSPACED}\u0964-\u0970])[^\W\d_]|[\u0300-\u036f\u0900-\u0963\u0971-\u0dff])"
_SIGN = "|".join(
    rf"(?<![a-z]){sign}(?![a-z])\.?" if sign.isalpha() else re.escape(sign) for sign in numbers.CURRENCY_SIGNS
)
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH_NAME = rf"\b(?:{_MONTH})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b"
_DAY = r"\d\d?(?:st|nd|rd|th)?\b(?![:.,]\d)"
_DECIMAL_COMMA = frozenset(["de", "es", "fr", "it", "nl", "pl", "pt", "ru", "tr", "uk", "sv", "id", "vi"])
_LONGEST_SPELT = 5


def _pieces(group: str, point: str) -> re.Pattern[str]:
    grouped = rf"\d{{1,3}}(?:{group}\d\d){{0,3}}(?:{group}\d{{3}}){{1,4}}(?!\d)"
    amount = rf"(?:{grouped}|\d{{1,15}}(?!\d))(?:{point}\d{{1,15}})?"
    scale = rf"(?: ?(?:{'|'.join(numbers.SCALES)})\b)?"
    kinds = {
        "money": rf"(?:{_SIGN}) ?{amount}{scale}|{amount} ?(?:{_SIGN})(?! ?\d)",
        "date": r"(?:\d{4}-\d\d-\d\d|\d\d?[/.-]\d\d?[/.-](?:\d{4}|\d\d)|\d\d?/\d\d?)(?![/.-]?\d)",
        "day": rf"{_MONTH_NAME}\.? (?:the )?{_DAY}|(?:\bthe )?{_DAY} (?:of )?{_MONTH_NAME}",
        "clock": r"(?:[01]?\d|2[0-4]):[0-5]\d(?!\d)",
        "ordinal": r"\d{1,15}(?:st|nd|rd|th)\b",
        "decade": r"\d{1,3}0'?s\b",
        "decimal": rf"(?:{grouped}|\d{{1,15}}|(?<![\w.])){point}\d{{1,15}}(?!{point}?\d)|{grouped}",
        "figure": r"\d+",
        "word": rf"(?:[a-z]\.)+[a-z]\b|{_LETTER}+(?:'{_LETTER}+)*|[{_UNSPACED}]",
        "symbol": rf"{_SIGN}|\S",
    }
    return re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items()), re.IGNORECASE)


_WITH_POINT, _WITH_COMMA = _pieces(",", r"\."), _pieces("[. ]", ",")


def readings_of(text: str, language: str) -> WordGraph:
    """`language` is a primary tag such as `en`. The words are in lower case."""
    return WordGraph.of(_read(_plain(text), language))


def count_words(text: str) -> int:
    """As written, so "$4.50" is one."""
    spaced = re.sub(f"[{_UNSPACED}]", " x ", strip_markup(text))
    return sum(any(map(str.isalnum, word)) for word in spaced.split())


def _plain(text: str) -> str:
    text = re.sub(r"(?<=\d)(?=[¼-¾])", " ", strip_markup(text)).replace("™", "")
    text = unicodedata.normalize("NFKC", text).translate(
        str.maketrans("’‘⁄−‐‑", "''/---", "\xad\u200c\u200d")
    )
    return re.sub(r"\d", lambda digit: str(int(digit[0])), " ".join(text.split()))


def _read(text: str, language: str) -> Iterator[tuple[str, Reading]]:
    for found in (_WITH_COMMA if language in _DECIMAL_COMMA else _WITH_POINT).finditer(text):
        before, after = text[max(found.start() - 3, 0) : found.start()], text[found.end() : found.end() + 2]
        if found.lastgroup == "word":
            yield found[0], _word(found[0], language, after_a_number=any(map(str.isdigit, before)))
        elif found.lastgroup == "symbol":
            yield found[0], _symbol(found[0].lower(), before[-1:], after, language)
        else:
            yield found[0], _number(str(found.lastgroup), found[0].lower(), language)


def _word(written: str, language: str, after_a_number: bool) -> Reading:
    word = written.casefold().replace(".", "")
    if language != "en":
        return word
    word = "".join(each for each in unicodedata.normalize("NFD", word) if not "\u0300" <= each <= "\u036f")
    readings = [word, *english.other_readings(word, after_a_number)]
    letters = word.replace("'", "")
    is_initials = written.removesuffix("s").isupper() or "." in written or not re.search("[aeiouy]", word)
    if letters.isascii() and (len(word) == 1 or is_initials or word in ("am", "pm", "id", "ok")):
        names: list[Reading] = [[letter, *english.LETTERS.get(letter, [])] for letter in letters]
        readings += (
            [tuple(names)] if len(letters) <= _LONGEST_SPELT or not word.isalpha() else [" ".join(letters)]
        )
    return readings


def _symbol(symbol: str, before: str, after: str, language: str) -> Reading:
    if (sign := symbol.rstrip(".")) in numbers.CURRENCY_SIGNS:
        return numbers.currency(sign, language)
    if language != "en":
        return ""
    if symbol == "-" and not before.strip() and re.match(r"[$€£₹]?\d", after):
        return ["minus", "negative"]
    if symbol in english.INSIDE_A_WORD and after[:1].strip() and before.strip():
        return [*english.INSIDE_A_WORD[symbol]]
    return [*english.SYMBOLS.get(symbol, ["", "to"] if symbol in "-–" else [""])]


def _number(kind: str, written: str, language: str) -> Reading:
    groups = re.findall(r"\d+", written)
    match kind:
        case "money":
            sign = re.findall(_SIGN, written)[0].rstrip(".")
            scale = re.sub("[^a-z]", "", written.replace(sign, "", 1))
            return numbers.money(sign, *_units_and_fraction(written, language), scale, language)
        case "date":
            return _date(groups, language)
        case "day":
            month = _MONTH.split("|").index(re.findall(_MONTH, written)[0]) + 1
            literal = tuple(
                _number("figure", each, language) if each.isdigit() else each
                for each in re.findall(r"\d+|[a-z]+", written)
            )
            return [*numbers.date(int(groups[0]), month, "", language), literal]
        case "clock":
            return numbers.clock(groups[0], groups[1], language)
        case "ordinal":
            return numbers.ordinal(int(groups[0]), language)
        case "decade":
            return [numbers.decade(groups[0]), (numbers.figure(groups[0], language), ["s", "seconds"])]
        case "decimal":
            return numbers.decimal(*_units_and_fraction(written, language), language)
    return numbers.figure(written, language)


def _units_and_fraction(written: str, language: str) -> tuple[str, str]:
    figures = re.findall(r"(?:(?<![a-z])[.,])?\d(?:[\d., ]*\d)?", written)[0]
    units, _, fraction = figures.partition("," if language in _DECIMAL_COMMA else ".")
    return re.sub(r"\D", "", units), fraction


def _date(groups: list[str], language: str) -> Reading:
    """It may be a date in either order, a fraction, or a code."""
    joints: list[Reading] = ["", "slash", "dash", "dot", "point", "of", "out of", "over"]
    first, *rest = (numbers.figure(group, language) for group in groups)
    readings: list[Reading] = [(first, *((joints, each) for each in rest))]
    if len(groups[0]) == 4:
        return readings + numbers.date(int(groups[2]), int(groups[1]), groups[0], language)
    one, other, year = int(groups[0]), int(groups[1]), "".join(groups[2:])
    if not year and language == "en" and one < other:
        readings.append(numbers.fraction_of(one, other))
    return readings + numbers.date(one, other, year, language) + numbers.date(other, one, year, language)
