"""The values in any sentence whose reading is certain.

The number reader says where the numbers are. A value must hold each number that it touches whole, stand clear
of the text around it, pass its kind's test in `certainty.py`, and have a reading.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sayonce.planning.readings import certainty, written
from sayonce.planning.readings.certainty import Candidate
from sayonce.planning.readings.reader import REACH, neighbours, read, wording_for
from sayonce.planning.readings.wording import Kind, Reading
from sayonce_edge.text.characters import DEVANAGARI
from sayonce_edge.text.language import primary
from sayonce_edge.text.markup import strip_markup
from sayonce_edge.text.numbers import number_runs
from sayonce_edge.text.reply_language import guess_language
from sayonce_edge.text.tokens import Span, Tokens


class FoundValue(NamedTuple):
    start: int
    end: int
    kind: Kind
    reading: Reading


_LONGEST_SENTENCE = 2000
_FIGURE = re.compile("[0-9०-९]")
_LATIN_LETTER = re.compile("[A-Za-zÀ-ÖØ-öø-ɏ]")
_DEVANAGARI_LETTER = re.compile(f"[{DEVANAGARI}]")
_LETTER = re.compile(r"[^\W\d_]")

_CLEAR_BEFORE = r"""(?:(?<!\S)|(?<=[('"‘“])(?<!\S.))"""
_CLEAR_AFTER = r"""(?=[)'"”]?[.,;:!?।…]*[)'"”]?(?:\s|$))"""
_NUMBER = r"[0-9]+(?:,[0-9]+)*(?:\.[0-9]+)?"
_SCALE = written.any_of(written.SCALES)
_SCALED = rf"{_NUMBER}(?: {_SCALE})?"
_SIGN = written.any_of(written.CURRENCY_SIGNS)
_CURRENCY = written.any_of(written.CURRENCY_SIGNS, written.CURRENCY_NAMES)
_MONTH = written.any_of(written.MONTHS)
_DAY = "[0-9]{1,2}(?:st|nd|rd|th)?"
_CLOCK = "[0-9]{1,2}(?:[:.][0-9]{2})?"
_HALF = r" ?[ap](?:m|\.m\.?)"


def _shape(pattern: str) -> re.Pattern[str]:
    return re.compile(f"{_CLEAR_BEFORE}(?:{pattern}){_CLEAR_AFTER}")


_JOINED = " (?:to|and|or|through|से|ते|या|और|आणि|किंवा) "
_SHARED_WORD = re.compile(
    rf"{_SIGN} ?{_NUMBER}(?:{_JOINED}(?:{_SCALED}|{_SIGN} ?{_NUMBER} {_SCALE})| and a half)|"
    rf"{_DAY}{_JOINED}{_DAY} {_MONTH}(?![a-z])|{_MONTH} {_DAY}{_JOINED}{_DAY}(?![0-9:]|{_HALF})"
)
"""Two numbers with one currency, scale or month between them: "$5 to 10 million". Neither is read alone."""

# The first rule to take a stretch of the sentence keeps it.
_RULES: tuple[tuple[Kind, re.Pattern[str], Callable[[Candidate], bool]], ...] = (
    (
        Kind.DATE,
        _shape(
            rf"{_DAY}(?: of |[ -]){_MONTH}(?:(?:,? |-)[0-9]{{4}})?|{_MONTH}\.? {_DAY}(?:,? [0-9]{{4}})?|"
            rf"{_MONTH} [0-9]{{4}}"
        ),
        certainty.is_date_in_words,
    ),
    (
        Kind.DATE,
        _shape(r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{1,2}[-/][0-9]{1,2}[-/][0-9]{4}|(?:[0-9]{2}\.){2}[0-9]{4}"),
        certainty.is_date_in_figures,
    ),
    (Kind.TIME, _shape(f"(?:{_CLOCK}(?:{_HALF})? ?[-–] ?)?{_CLOCK}{_HALF}"), certainty.is_time_with_half),
    (Kind.TIME, _shape("[0-9]{1,2}[:.][0-9]{2}"), certainty.is_time),
    (
        Kind.MONEY,
        _shape(f"-?(?:{_SIGN} ?{_SCALED}(?:/-)?(?: {_CURRENCY})?|{_SCALED}(?:/-| ?{_CURRENCY}))"),
        certainty.is_money,
    ),
    (Kind.MEASURE, _shape(rf"{_NUMBER} ?(?:%|[a-z]{{2,4}}(?:\.(?= [a-z]))?)"), certainty.is_measure),
    (Kind.ORDINAL, _shape(f"[0-9]{{1,2}}[a-z{DEVANAGARI}]{{2,4}}"), certainty.is_ordinal),
    (Kind.DIGITS, _shape(r"\+?[0-9]+(?:[ -][0-9]+)*"), certainty.is_code),
    (Kind.NUMBER, _shape(f"-?{_SCALED}"), certainty.is_number),
)


def find_values(sentence: str, language: str | None) -> list[FoundValue]:
    """In the sentence's order, and never overlapping. Offsets are in `sentence` as it was given.

    Their words are in the vocabulary of `language_of(sentence, language)`.
    """
    if len(sentence) > _LONGEST_SENTENCE or not _FIGURE.search(sentence):
        return []
    # A tag may say how to read a number.
    if strip_markup(sentence) != sentence or not (language := language_of(sentence, language)):
        return []
    text, offsets = _plain_with_offsets(sentence)
    inside_numbers = {at for start, end in _numbers(text) for at in range(start + 1, end)}
    taken = {at for match in _SHARED_WORD.finditer(text) for at in range(*match.span())}
    found = []
    for kind, shape, is_certain in _RULES:
        for match in shape.finditer(text):
            if not inside_numbers.isdisjoint(match.span()) or not taken.isdisjoint(range(*match.span())):
                continue
            start, end = offsets[match.start()], offsets[match.end()]
            before, value, after = sentence[:start][-REACH:], sentence[start:end], sentence[end:][:REACH]
            reading = read(value, kind, language, before=before, after=after)
            around = neighbours(before, after)
            if reading and is_certain(Candidate(match[0], before, value, after, around, primary(language))):
                taken.update(range(*match.span()))
                found.append(FoundValue(start, end, kind, reading))
    return sorted(found, key=lambda value: value.start)


def language_of(sentence: str, language: str | None) -> str | None:
    """The language that the sentence's numbers are said in, if it is covered and beyond doubt.

    That is the profile's `language`, unless the sentence is in another. With none, it must show its own.
    """
    guessed = guess_language(sentence)
    language = language or guessed
    if wording_for(language) is None or guessed not in (None, primary(language)):
        return None
    latin, devanagari = len(_LATIN_LETTER.findall(sentence)), len(_DEVANAGARI_LETTER.findall(sentence))
    if primary(language) == "en":
        return language if latin == len(_LETTER.findall(sentence)) else None
    return language if devanagari >= latin else None


def _plain_with_offsets(sentence: str) -> tuple[str, list[int]]:
    """Folding drops a nukta or a joiner, so each character that is left comes with its first offset."""
    if sentence.isascii():
        return sentence.lower(), list(range(len(sentence) + 1))
    characters = [written.plain_characters(character) for character in sentence]
    return "".join(characters), [at for at, each in enumerate(characters) for _ in each] + [len(sentence)]


def _numbers(text: str) -> Iterator[Span]:
    """Numbers that stand side by side are one, as in "3 1/2", unless a comma and a space part them."""
    tokens = Tokens(text)
    for first, end in number_runs(tokens):
        for at in range(first + 1, end):
            between = text[tokens.span(at - 1, at)[1] : tokens.span(at, at + 1)[0]]
            if between == ", ":
                yield tokens.span(first, at)
                first = at
        yield tokens.span(first, end)
