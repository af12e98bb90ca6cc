"""Marathi and Hindi to broad IPA, by rule. It is for people to read: no key depends on it."""

import re
import unicodedata
from dataclasses import replace

from sayonce_edge.text.language import primary
from sayonce_edge.text.letters import SCHWA, VOWELS, WORD, Letter, letters_of


def _table(letters: str, sounds: str) -> dict[str, list[str]]:
    """A `+` joins the phonemes of a letter that has two."""
    return {letter: sound.split("+") for letter, sound in zip(letters.split(), sounds.split(), strict=True)}


_CONSONANTS = (
    _table("क ख ग घ ङ च छ ज झ ञ", "k kʰ ɡ ɡʱ ŋ t͡ʃ t͡ʃʰ d͡ʒ d͡ʒʱ ɲ")
    | _table("ट ठ ड ढ ण त थ द ध न", "ʈ ʈʰ ɖ ɖʱ ɳ t̪ t̪ʰ d̪ d̪ʱ n")
    | _table("प फ ब भ म य र ल ळ व श ष स ह", "p pʰ b bʱ m j ɾ l ɭ ʋ ʃ ʂ s ɦ")
    | _table("क़ ख़ ग़ ज़ झ़ ड़ ढ़ फ़", "q x ɣ z ʒ ɽ ɽʱ f")
)
_VOWELS = {
    "mr": _table(" ".join(VOWELS), "ə a i i u u ɾ+u ɾ+u l+u e əi o əu æ æ ɔ e o"),
    "hi": _table(" ".join(VOWELS), "ə aː ɪ iː ʊ uː ɾ+ɪ ɾ+iː l+ɪ eː ɛː oː ɔː ɛː ɛː ɔː e o"),
}
IPA_LANGUAGES = frozenset(_VOWELS)

_JNYA = {"mr": ("d̪", "ɲ"), "hi": ("ɡ", "j")}
_DENTAL_AFFRICATES = {"च": "t͡s", "ज": "d͡z", "झ": "d͡zʱ"}
# Marathi keeps the palatal affricates in words from Sanskrit. These are their commonest stems.
_SANSKRIT_STEM = re.compile(
    "^(?:चार$|चंद|चक्र|चरण|चरित|चतु|चर्च|चंचल|चालक|चहा|जग(?=$|भर|ा[तच])|जन(?=$|[तक्])|जल|जय|आचार|वचन|भजन)"
    "|^(?:महा|युव)?राज|^(?:वि|प्र|उप|समा|सं)चार|^(?:पूज|प्रजा|रचन|सूचन|लोचन|विजय|समाज|भोजन|योजन|संजय)"
)
_BREATHY = {"ɳ": "ɳʱ", "n": "nʱ", "m": "mʱ", "ɾ": "ɾʱ", "l": "lʱ", "ʋ": "ʋʱ"}
_NASAL_BEFORE = {
    stop: nasal
    for stops, nasal in (("कखगघ", "ŋ"), ("चछजझ", "ɲ"), ("टठडढ", "ɳ"), ("तथदध", "n"), ("पफबभ", "m"))
    for stop in stops
}
_VOICED_STOPS = frozenset("गघजझडढदधबभ")

_RUN = re.compile("[\u0900-\u0963\u0972][\u0900-\u0963\u0972\u200c\u200d]*")
_SPELT_OUT = str.maketrans({"ॐ": "ओम्", "ऽ": None, "\u200c": None, "\u200d": None})
_NOTHING = Letter("", "", "")


def to_ipa(repaired: str, language: str | None) -> str:
    """The text with its Devanagari words in IPA, or unchanged if the language is not in `IPA_LANGUAGES`."""
    if language is None or (spoken_in := primary(language)) not in IPA_LANGUAGES:
        return repaired

    def transcribe(word: re.Match[str]) -> str:
        return "".join(_phonemes(word[0], spoken_in))

    return _RUN.sub(lambda run: WORD.sub(transcribe, _plain(run[0])), repaired)


def _plain(run: str) -> str:
    return unicodedata.normalize("NFD", run.translate(_SPELT_OUT))


def _phonemes(word: str, language: str) -> list[str]:
    letters = [_NOTHING, *_pronounced(word, language), _NOTHING]
    sounds: list[str] = []
    stem = _SANSKRIT_STEM.match(word)
    palatal_until = len(letters_of(stem[0])) if stem else 0
    for at, (before, letter, after) in enumerate(zip(letters, letters[1:], letters[2:], strict=False)):
        is_breathy = language == "mr" and letter.consonant == "ह" and not before.vowel
        if is_breathy and sounds and sounds[-1] in _BREATHY:
            sounds[-1] = _BREATHY[sounds[-1]]
        elif letter.consonant:
            sounds.append(_consonant(before, letter, after, language, native=at >= palatal_until))
        if letter.vowel:
            sounds += _rhyme(letter, after, language)
    return sounds


def _consonant(before: Letter, letter: Letter, after: Letter, language: str, *, native: bool) -> str:
    consonant = letter.consonant
    if (consonant, letter.vowel, after.consonant) == ("ज", "", "ञ"):
        return _JNYA[language][0]
    if (before.consonant, before.vowel, consonant) == ("ज", "", "ञ"):
        return _JNYA[language][1]
    if not letter.vowel and after.consonant == consonant and consonant in "खघछझठढथधफभ":
        consonant = chr(ord(consonant) - 1)  # A long aspirate is released only once.
    if language == "mr" and native and consonant in _DENTAL_AFFRICATES and _is_dental(letter, after):
        return _DENTAL_AFFRICATES[consonant]
    return (_CONSONANTS.get(consonant) or _CONSONANTS[consonant[0]])[0]


def _is_dental(affricate: Letter, after: Letter) -> bool:
    """Marathi's own words are palatal before a front vowel or य, and dental elsewhere."""
    if affricate.vowel:
        return affricate.vowel not in "इईएऐऋॲऍऑ"
    return after.consonant not in ("य", "च", "छ", "ज")


def _rhyme(letter: Letter, after: Letter, language: str) -> list[str]:
    """The vowel, and what its anusvara, candrabindu or visarga makes of it."""
    *onset, vowel = _VOWELS[language][letter.vowel]
    if not letter.coda:
        return [*onset, vowel]
    if letter.coda == "ः":
        return [*onset, vowel, "ɦ"]
    nasal = _marathi_nasal if language == "mr" else _hindi_nasal
    return [*onset, *nasal(vowel, letter, after.consonant)]


def _marathi_nasal(vowel: str, letter: Letter, consonant: str) -> list[str]:
    if letter.coda == "ँ" and letter.vowel in (SCHWA, "आ"):
        vowel = "æ" if letter.vowel == SCHWA else "ɔ"  # A candra and an anusvara: बँक, काँग्रेस.
        return [vowel, _NASAL_BEFORE.get(consonant, "m" if consonant == "म" else "n")]
    if not consonant:
        # A final anusvara on अ only says that the schwa is spoken: केलं.
        return [vowel if letter.vowel == SCHWA else _nasalised(vowel)]
    if consonant in _NASAL_BEFORE:
        return [vowel, _NASAL_BEFORE[consonant]]
    if consonant in ("न", "म", "ण"):
        # Before the plural's ना and नी, and postpositions such as मध्ये, it is a nasal vowel at most.
        return [vowel, *_CONSONANTS[consonant]] if letter.vowel == SCHWA else [_nasalised(vowel)]
    return [_nasalised(vowel)] if consonant in ("य", "ल") else [vowel, "ʋ̃"]


def _hindi_nasal(vowel: str, letter: Letter, consonant: str) -> list[str]:
    if letter.coda == "ँ":
        if consonant in _VOICED_STOPS and consonant not in "दध":
            return [vowel, _NASAL_BEFORE[consonant]]
        return [_nasalised(vowel)]
    if consonant in _NASAL_BEFORE:
        return [vowel, _NASAL_BEFORE[consonant]]
    if not consonant:
        return [vowel, "m"] if letter.vowel == SCHWA else [_nasalised(vowel)]
    # Above a tall vowel sign there is no room for a candrabindu, and an anusvara stands in for it.
    if letter.vowel in "ईऐओऔ" or consonant in ("ड़", "ढ़"):
        return [_nasalised(vowel)]
    return [vowel, "m" if consonant in ("म", "व") else "n"]


def _nasalised(vowel: str) -> str:
    """Decomposed: the letter, then U+0303."""
    return f"{vowel[0]}\u0303{vowel[1:]}"


# Which inherent vowels are silent. A final schwa is, and so, working from the right, is one between
# vowel-consonant and consonant-vowel. Most exceptions lie at the seams of a word, so common affixes are split
# off and each part is treated alone.

# Productive suffixes, postpositions, and words that often end a compound.
_SHARED_ENDINGS = (
    "वा[लद][ाीेो]?ं?|[कदग]ार(?:ी|ों?|क)?|करण|जनक|शाला|सभा|शील|हीन|पूर्ण|पूर्वक|प[ुू]री?|नगर|ग्रस्त|प्रद|"
    "स्थान|भाषा|शास्त्र|[पवम]त[िी]"
)
_ENDING = {
    "mr": re.compile(f"(?:{_SHARED_ENDINGS}|पण[ाे]|गाव|मध्ये|मधील|मधून|कडे|कडून|वरून|वरील|प्रमाणे|बद्दल)$"),
    "hi": re.compile(f"(?:{_SHARED_ENDINGS}|बाज\u093c?ी?|ख\u093c?ान[ाे]|नाम[ाे]|नाक|मंदी?|गढ\u093c|कर|पन)$"),
}
_PREFIX = re.compile("प्रति|प्र|परि|अभि|अधि|महा|बहु")
_ECHO = re.compile("([क-ह]\u093c?[िु]?([क-ह]\u093c?))(?=[क-ह]\u093c?[िु]?\\2[^्])")
"""The first half of a rhyming pair: गड-बडणे, जग-मगाना."""
# Marathi's oblique endings begin with a consonant and य, which act as one: दुसऱ्या, आपल्या, करण्यात.
_BEFORE_OBLIQUE_YA = frozenset({"क", "ग", "च", "ट", "ड", "ण", "त", "र\u093c", "ल", "ळ", "व"})


def _pronounced(word: str, language: str) -> list[Letter]:
    """The letters of a word that matches `letters.WORD`, less their silent schwas."""
    spoken: list[Letter] = []
    for part in _parts(word, language):
        spoken += _without_silent_schwas(letters_of(part), language)
    return spoken


def _parts(word: str, language: str) -> list[str]:
    head = tail = ""
    if (ending := _ENDING[language].search(word)) and _could_be_a_word(word[: ending.start()]):
        word, tail = word[: ending.start()], ending[0]
    if (start := _PREFIX.match(word) or _ECHO.match(word)) and _could_be_a_word(word[start.end() :]):
        head, word = start[0], word[start.end() :]
    return [part for part in (head, word, tail) if part]


def _could_be_a_word(part: str) -> bool:
    """Whole letters and two syllables or more: anything shorter matched by chance."""
    if not WORD.fullmatch(part) or part.endswith("्"):
        return False
    return sum(bool(letter.vowel) for letter in letters_of(part)) > 1


def _without_silent_schwas(letters: list[Letter], language: str) -> list[Letter]:
    last = len(letters) - 1
    first = next((at for at, letter in enumerate(letters) if letter.vowel), last)
    for at in range(last, first, -1):
        letter = letters[at]
        if not letter.consonant or letter.vowel != SCHWA or letter.coda:
            continue
        silent = _silent_at_end if at == last else _silent_inside
        if silent(letters, at, language):
            letters[at] = replace(letter, vowel="")
    return letters


def _silent_at_end(letters: list[Letter], at: int, language: str) -> bool:
    before, letter = letters[at - 1], letters[at]
    if letter.consonant == "य" and before.vowel in ("", "इ", "ई"):
        return False
    if language == "mr":  # Marathi releases every final cluster: शब्द, भिंत.
        return bool(before.vowel) and not before.coda
    # Hindi does so only after a consonant and य, र or व: सत्य, मित्र, विश्व.
    return bool(before.vowel) or letter.consonant not in ("र", "व") or before.consonant == "र"


def _silent_inside(letters: list[Letter], at: int, language: str) -> bool:
    before = letters[at - 1]
    if not before.vowel or not _opens_simple_syllable(letters[at + 1 : at + 3], language):
        return False
    if before.coda == "ं":
        # Deleting leaves three consonants. Native stems allow it (थांबणे, जंगली); Sanskrit ones, which
        # mostly have अं, do not (असंगति).
        return before.vowel != SCHWA or letters[at + 1].consonant in ("र", "ल", "ळ", "ड\u093c")
    return before.coda != "ः"


def _opens_simple_syllable(following: list[Letter], language: str) -> bool:
    first, last = following[0], following[-1]
    if first.vowel:
        return bool(first.consonant)
    return (
        language == "mr"
        and first.consonant in _BEFORE_OBLIQUE_YA
        and (last.consonant, last.vowel) == ("य", "आ")
    )
