"""The spoken form: one string for all the spellings of a text that sound the same. Frozen by the key version.

It is made in two stages. Respelling holds every intended merge. Transcription merges nothing, because its
output can be read back in only one way: no run of symbols spells another symbol (ख is kʰ, क्ह is kɦ), and
whatever the tables do not hold stands in braces.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial

from sayonce_edge.text.abbreviations import Shortening, shortening
from sayonce_edge.text.characters import CONSONANTS, DEVANAGARI, DIGITS, HAN, HAN_DIGITS, VOWEL_SIGNS, VOWELS
from sayonce_edge.text.language import primary

Respelling = tuple[re.Pattern[str], Callable[[re.Match[str]], str]]


def spoken_form(repaired: str, language: str | None, *, lenient: bool = False) -> str:
    """IPA before schwa deletion for Marathi and Hindi; otherwise the text with its punctuation folded."""
    language, text = primary(language), repaired
    for pattern, respelt in respellings(repaired, language):
        text = pattern.sub(respelt, text)
    if lenient:
        text = text.translate(_ASCII_DIGITS)
    if language == "mr":
        return _transcribe(text.translate(_MARATHI_LENIENT) if lenient else text, _MARATHI)
    if language == "hi":
        return _transcribe(text, _HINDI)
    # Unicode's two encodings of the eyelash ra, in any language that has one.
    return text.replace("र्\u200d", "\u0931्").replace(" ।", "।")


def respellings(repaired: str, language: str | None, *, to_anusvara: bool = False) -> Iterator[Respelling]:
    """The merges, in order. An engine that would say the spellings differently is given their result.

    With `to_anusvara`, nasals are merged the other way, into the usual spelling.
    """
    if not _has_markup(repaired):
        yield _FOLDABLE, _narrowed
    if language in ("mr", "hi"):
        yield _SPACE_BEFORE_STOP, lambda _: ""
        if "।" in repaired:
            yield _WORD_AND_DANDA, _danda_as_stop
    if language == "mr":
        yield _CANDRABINDU, _opened_candrabindu
        yield _CANDRA_E, lambda _: "ॲ"
    if language == "hi":
        yield _FINAL_CANDRABINDU, lambda _: "\u0902"
    if anusvara := {"mr": _MARATHI_ANUSVARA, "hi": _HINDI_ANUSVARA}.get(language or ""):
        yield (_NASAL_AND_STOP, partial(_as_anusvara, anusvara)) if to_anusvara else (anusvara, _class_nasal)


def with_plain_signs(repaired: str) -> str:
    """For every engine. These share a key with their plain forms, and a word is lost if one is skipped."""
    is_merged = _WORDY_SIGN.search(repaired) and not _has_markup(repaired)
    return _FOLDABLE.sub(_narrowed, repaired) if is_merged else repaired


# Respelling

_ASCII_DIGITS = str.maketrans("०१२३४५६७८९", "0123456789")
_MARATHI_LENIENT = str.maketrans("ईऊ\u0940\u0942ष", "इउ\u093f\u0941श")

_NARROW = dict(zip("‘’“”‐‑％￥！？，；：（）。．｡", "''\"\"--%¥!?,;:()...", strict=True)) | {"…": "..."}
_HAN_NUMERALS = HAN_DIGITS + "十百千"
_FOLDABLE = re.compile(
    "[‘’“”‐‑％￥…]"
    f"|[！？，；：（）](?:(?<![!-~{DIGITS}].)|(?![!-~{DIGITS}]))"  # 1，000 is two numbers and 1,000 is one
    f"|[。．｡](?<=[{HAN}].)(?![!-~])(?!(?<=[{_HAN_NUMERALS}].)[{_HAN_NUMERALS}])"  # 三．五 is a decimal
)


_WORDY_SIGN = re.compile("[‐‑％￥]")


def _narrowed(mark: re.Match[str]) -> str:
    return _NARROW[mark[0]]


def _has_markup(text: str) -> bool:
    """In markup, a straight quote is syntax and a curly one is not."""
    return "<" in text or "[[" in text


_SPACE_BEFORE_STOP = re.compile(rf" (?<=[{DEVANAGARI}0-9०-९] )(?=।|(?<![0-9०-९] )[?!,.](?![^ \n]))")
_WORD_AND_DANDA = re.compile(r"(?<![^ \n])([^ \n।]*)।(?=[\"')]*(?![^ \n]))")
_ENDS_IN_LETTER = re.compile(rf"[{DEVANAGARI}]\Z")


def _danda_as_stop(found: re.Match[str]) -> str:
    """A danda is a full stop, except where a full stop would mark a short form or an ordinal."""
    word = found[1]
    kind = shortening(word.lstrip("\"'("))
    if found.end() == len(found.string):
        same = kind not in (Shortening.LEADING, Shortening.TRAILING) and not word.endswith(".")
    else:
        same = kind in (None, Shortening.AMONG_INITIALS) and bool(_ENDS_IN_LETTER.search(word))
    return f"{word}." if same else found[0]


_CANDRA_E = re.compile("ऍ")
_CANDRA = {"अ": "ॲ", "आ": "ऑ", "\u093e": "\u0949"}
_CANDRABINDU = re.compile(f"([अआ\u093e\u093c{CONSONANTS}])\u0901")


def _opened_candrabindu(found: re.Match[str]) -> str:
    """Marathi's candrabindu is an English vowel and a nasal, and that vowel has two letters."""
    return _CANDRA.get(found[1], found[1] + "\u0945") + "\u0902"


_CLASS_NASALS = {
    stop: row[-1] + "\u094d" for row in ("कखगघङ", "चछजझञ", "टठडढण", "तथदधन", "पफबभम") for stop in row[:-1]
}
_ANUSVARA = f"\u0902(?<=[{CONSONANTS}{VOWELS}{VOWEL_SIGNS}\u093c].)(?=([{''.join(_CLASS_NASALS)}])(?!\u093c))"
# दांत (tooth) has a nasal vowel, and दान्त (tamed) a full n.
_NOT_TOOTH = f"(?!(?<=(?<![{DEVANAGARI}])दां)त)"
# After a stem, a long vowel and ंत may be the plural locative: वेदांत "in the Vedas" is not वेदान्त.
_NOT_LOCATIVE = (
    f"(?!(?<=[{DEVANAGARI}]{{2}}[ाीूेो]\u0902)"
    f"(?<!(?<![{DEVANAGARI}]).\u094dर..)"  # the क्रा of क्रांती is too short for a stem
    f"त(?:[लचहिीुू]|(?![{DEVANAGARI}])))"
)
# In Hindi's own words, a long first vowel before a voiceless stop is nasal, with no consonant: आंत, फेंक, होंठ.
# Loans have the consonant, and the common ones show in their spelling: शांति, सांप्रदायिक, सेंटर.
_NOT_NASAL_VOWEL = (
    f"(?!(?:(?<=(?<![{DEVANAGARI}])[आईऊएऐओऔ].)|(?<=(?<![{DEVANAGARI}])[क-ह][ाीूेैोौ].))[कखचछटठतथपफ]"
    "(?<![कशस]ांत)(?!(?<=सांप)्र)(?<![^भफझ][ेै]ं[टप]))"
)
_HINDI_ANUSVARA = re.compile(_ANUSVARA + _NOT_NASAL_VOWEL)
# After a final आ or ऊ both signs only make it nasal: हूँ, हूं. But एवं ends in m, and eSpeak NG misreads जाएँ.
_FINAL_CANDRABINDU = re.compile(f"\u0901(?<=[आऊाू].)(?![{DEVANAGARI}])")
_MARATHI_ANUSVARA = re.compile(_ANUSVARA + _NOT_TOOTH + _NOT_LOCATIVE)


def _class_nasal(found: re.Match[str]) -> str:
    """Before a stop, an anusvara is the nasal of that stop's class: संत is सन्त."""
    return _CLASS_NASALS[found[1]]


_NASAL_AND_STOP = re.compile("|".join(f"{nasal}(?={stop})" for stop, nasal in _CLASS_NASALS.items()))


def _as_anusvara(anusvara: re.Pattern[str], found: re.Match[str]) -> str:
    before = found.string[max(found.start() - 8, 0) : found.start()]
    respelt = f"{before}\u0902{found.string[found.end() : found.end() + 4]}"
    return "\u0902" if anusvara.match(respelt, len(before)) else found[0]


# Transcription


def _pairs(*lines: str) -> dict[str, str]:
    words = " ".join(lines).split()
    return dict(zip(words[::2], words[1::2], strict=True))


_CONSONANT_SOUNDS = _pairs(
    "क k  ख kʰ  ग ɡ  घ ɡʱ  ङ ŋ     च t͡ʃ  छ t͡ʃʰ  ज d͡ʒ  झ d͡ʒʱ  ञ ɲ     ट ʈ  ठ ʈʰ  ड ɖ  ढ ɖʱ  ण ɳ",
    "त t̪  थ t̪ʰ  द d̪  ध d̪ʱ  न n     प p  फ pʰ  ब b  भ bʱ  म m",
    "य j  र ɾ  ल l  ळ ɭ  व ʋ  श ʃ  ष ʂ  स s  ह ɦ  \u0931 r̆",
    "क़ q  ख़ x  ग़ ɣ  ज़ z  झ़ ʒ  ड़ ɽ  ढ़ ɽʱ  फ़ f",
)
_VOWEL_SOUNDS = _pairs("अ ə  आ aː  इ i  ई iː  उ u  ऊ uː  ऋ r̩  ए eː  ओ oː  ऑ ɔ")
_SIGNS = {"अ": ""} | _pairs("आ ा  इ ि  ई ी  उ ु  ऊ ू  ऋ ृ  ए े  ऐ ै  ओ ो  औ ौ  ऑ ॉ  ॲ ॅ  ऍ ॅ")
_CODAS = {"": "", "\u0901": "\u0303", "\u0902": "ɴ", "\u0903": "h"}
_VERBATIM = " \n!\"#$%&'()*+,-./0123456789:;<=>?@[]^_`|~।॥०१२३४५६७८९₹"


def _syllables(vowels: dict[str, str]) -> dict[str, str]:
    """The sound of each written syllable."""
    table = {character: character for character in _VERBATIM}
    for coda, coda_sound in _CODAS.items():
        for vowel, sound in vowels.items():
            table[vowel + coda] = sound + coda_sound
            for consonant, onset in _CONSONANT_SOUNDS.items():
                table[consonant + _SIGNS[vowel] + coda] = onset + sound + coda_sound
    for consonant, onset in _CONSONANT_SOUNDS.items():
        table[consonant + "\u094d"] = onset
    return table


_MARATHI = _syllables(_VOWEL_SOUNDS | _pairs("ऐ əi̯  औ əu̯  ॲ æ"))
_HINDI = _syllables(_VOWEL_SOUNDS | _pairs("ऐ ɛː  औ ɔː  ऍ æ"))

_UNIT = re.compile(
    # A virama takes in a vowel letter after it. No table has that unit, so क्इ is escaped and is not कि.
    f"[{CONSONANTS}]\u093c?(?:\u094d[{VOWELS}]?|[{VOWEL_SIGNS}]?[\u0901-\u0903]?)"
    f"|[{VOWELS}][\u0901-\u0903]?"
    f"|[{re.escape(_VERBATIM)}]"
    f"|[^{CONSONANTS}{VOWELS}{re.escape(_VERBATIM)}]+"
)
_BRACE = re.compile(r"[\\}]")


def _transcribe(text: str, syllables: dict[str, str]) -> str:
    return "".join([syllables.get(unit) or _escaped(unit) for unit in _UNIT.findall(text)])


def _escaped(unit: str) -> str:
    return "{" + _BRACE.sub(r"\\\g<0>", unit) + "}"
