"""Which of a log's words may be somebody's name. Frequency cannot tell, since many callers share one.

The evidence is where a word stands across the whole log. A false alarm only leaves a row out of a suggestion.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from sayonce.planning.cuts import SourceWord
from sayonce_edge.text.abbreviations import SENTENCE_OPENERS
from sayonce_edge.text.characters import DEVANAGARI


def _words(*lines: str) -> frozenset[str]:
    return frozenset(" ".join(lines).split())


CALENDAR = _words(
    "monday tuesday wednesday thursday friday saturday sunday today tomorrow tonight am pm a.m p.m",
    "january february march july september october november december",
    "सोमवार मंगळवार बुधवार गुरुवार शुक्रवार शनिवार रविवार मंगलवार आज उद्या परवा कल वाजता बजे",
    "सोमवारी मंगळवारी बुधवारी गुरुवारी शुक्रवारी शनिवारी रविवारी सकाळी दुपारी संध्याकाळी रात्री",
)
_GREETINGS = _words(
    "hi hello hey dear thanks welcome bye goodbye sorry ok okay alright morning afternoon evening",
    "नमस्कार नमस्ते प्रिय धन्यवाद हॅलो हेलो सुप्रभात",
)
_TITLES = _words("mr mrs ms miss mx dr prof named श्री श्रीमती सौ कु डॉ सुश्री")
_NAME_LABELS = _words("name नाव नाम")
_JOINED_HONORIFICS = "साहेब|ताई|राव|भाऊ|काका|काकू|बाई|दादा|मॅडम"
_HONORIFICS = re.compile(f"family|household|residence|जी|सर|{_JOINED_HONORIFICS}|यां(?:ना|नी|च.+)|先|女")
# Marathi writes a case ending, and often an honorific, as part of the name.
_ENDING = "ला|ना|ने|नी|शी|साठी|कडे|कडून|सोबत|च्या(?:साठी|कडे|कडून|शी)?|च[ाीें]"
_INFLECTED = re.compile(f"(.{{3,}}?)(?:ां|ं)?(?:{_ENDING})")
_HONOURED = re.compile(f"(.{{3,}}?)(?:{_JOINED_HONORIFICS})(?:(?:ां|ं)?(?:{_ENDING}))?")
_SPEAKERS = _words("मी मैं तुम्ही आपण आप")
_SPEAKING = _words("बोल बोलत बोलतो बोलते बोलतोय बोलतेय बोलताय")
_COPULAS = _words("आहे असे है")
_CASELESS = re.compile(f"[{DEVANAGARI}]+")
_COURTESIES = _words(
    "please thank yes yeah yep nope right well oh ah perfect excellent awesome wonderful fine good cool nice",
    "fantastic brilliant lovely super terrific wow congrats congratulations understood oops ma'am etc",
    "correct done again back too though however first next finally sir madam help will",
    "कृपया हो होय नाही ठीक आहे है हाँ नहीं माफ करा क्षमस्व अभिनंदन ग्राहक",
    "तुमचा तुमची तुमचे तुमचं तुमच्या तुम्ही तुम्हाला आपला आपली आपले आपल्या आपण मी आम्ही आपका आपकी आपके आप मैं हम",
    "काय क्या कोण कौन कोणाशी आणि और किंवा या व हे ही हा यह की का के को से ने मला मुझे आपको आपल्याला",
    "सांगा सांगाल सांगू बोला लिहा टाका पुन्हा बताइए बताइये बताएं बताएँ बोलिए",
)
_COMMON = _GREETINGS | _TITLES | _COURTESIES | CALENDAR | {word.lower() for word in SENTENCE_OPENERS}
_ALSO_NAMES = _words("will")
_BEFORE_PLACES = _words("in at on near towards onto via the a an")
# Money and messages go from and to people, so those two words mark places only in a sentence about travel.
_TRAVEL = re.compile(
    "(?:ride|flight|train|bus|trip|journey|route|ticket|cab|taxi)(?:e?s)?|(?:fly|travel|depart).*"
)
_JOINS_PLACES = _words("and &")
_AFTER_PLACES = _words("येथे येथून येथील इथे मध्ये ते स्थानक स्थानकावर शहरात में तक स्टेशन")
_PLACE_ENDINGS = ("हून", "मध्ये", "पर्यंत", "पासून")
_CLITIC = re.compile("['’](?:s|m|d|ll|ve|re|t)$")


def folded(word: SourceWord) -> str:
    return _CLITIC.sub("", word.text.lower())


def is_common(word: SourceWord) -> bool:
    return folded(word) in _COMMON


class NameFinder:
    def __init__(self, sentences: Iterable[Sequence[SourceWord]]) -> None:
        self._total, self._lower, self._proper = Counter[str](), Counter[str](), Counter[str]()
        self._addressed, self._placed = Counter[str](), Counter[str]()
        self._introduced: set[str] = set()
        for words in sentences:
            self._introduced.update(_introduced(words))
            is_place = False
            for at, word in enumerate(words):
                name = folded(word)
                is_place = _is_place(words, at) or (is_place and _goes_on(words, at))
                self._total[name] += 1
                self._lower[name] += word.text.islower()
                self._proper[name] += at > 0 and _is_capitalised(word)
                self._placed[name] += is_place
                self._addressed[name] += _is_addressed(words, at)
        self._has_capitals = self._proper.total() > 0

    def among(self, words: Sequence[SourceWord]) -> list[int]:
        """Where the possible names stand in a sentence."""
        found: list[int] = []
        for at, word in enumerate(words):
            name = folded(word)
            if word.has_digit or (
                name in _COMMON and not (name in _ALSO_NAMES and at and _is_capitalised(word))
            ):
                continue
            is_surname = found[-1:] == [at - 1] and not words[at - 1].after and _is_capitalised(word)
            is_named_here = at > 0 and _is_capitalised(word) and _is_addressed(words, at)
            if is_surname or is_named_here or self._is_name(name, word):
                found.append(at)
        return found

    def is_thing(self, words: Sequence[SourceWord], at: int) -> bool:
        """A number, a day, an address or a proper noun."""
        word = words[at]
        if word.has_digit or "@" in word.text or folded(word) in CALENDAR:
            return True
        if word.text[:1].isupper():
            return not is_common(word) and (at > 0 or not self._lower[folded(word)])
        return not word.text.islower() and self.is_place(word)

    def is_place(self, word: SourceWord) -> bool:
        name = folded(word)
        return (
            3 * self._placed[name] >= self._total[name] > 0 and self._placed[name] > 2 * self._addressed[name]
        )

    def is_ordinary(self, word: SourceWord) -> bool:
        """Whether there is evidence that it is no name. In a script without capitals there is seldom any."""
        name = folded(word)
        is_lower = self._has_capitals and (self._lower[name] > 0 or name.endswith("ing"))
        return word.has_digit or name in _COMMON or is_lower or self.is_place(word)

    def _is_name(self, name: str, word: SourceWord) -> bool:
        stem = _INFLECTED.fullmatch(name)
        if name in self._introduced or (stem and stem[1] in self._introduced):
            return True
        if 3 * self._addressed[name] >= self._total[name] > 0:
            return True
        if self._lower[name] and not self._addressed[name]:
            return False
        return self._proper[name] > self._lower[name] and not (self.is_place(word) or name.endswith("ing"))


def is_inflected(word: SourceWord) -> bool:
    """With a Marathi case ending, as a person has who is paid, called or spoken of."""
    return bool(_INFLECTED.fullmatch(word.text))


def _introduced(words: Sequence[SourceWord]) -> Iterator[str]:
    """Devanagari words that this sentence shows to be names. With no capitals to go by, once is enough."""
    texts = [word.text for word in words]

    def run(at: int, step: int, most: int = 2) -> list[str]:
        """A first name and a surname, read outwards from `at`."""
        found: list[str] = []
        while 0 <= at < len(words) and len(found) < most:
            is_parted = bool(words[at if step < 0 else at - 1].after) and (step < 0 or bool(found))
            if is_parted or texts[at] in _COMMON or words[at].has_digit or not _CASELESS.fullmatch(texts[at]):
                break
            found.append(texts[at])
            at += step
        return found

    for at, text in enumerate(texts):
        if honoured := _HONOURED.fullmatch(text):
            yield from (text, honoured[1])
        elif _HONORIFICS.fullmatch(text):
            yield from (each for each in run(at - 1, -1) if not _INFLECTED.fullmatch(each))
        elif text in _TITLES:
            yield from run(at + 1, 1, most=1)
        elif text in _GREETINGS or text in _NAME_LABELS or text in _SPEAKERS:
            found = run(at + 1, 1, most=3)
            for count in range(1, len(found) + 1):
                following = texts[at + count + 1] if at + count + 1 < len(texts) else ""
                if text in _GREETINGS:
                    is_closed = count < 3 and not words[at].after and bool(words[at + count].after)
                else:
                    is_closed = following in (_COPULAS if text in _NAME_LABELS else _SPEAKING)
                if is_closed:
                    yield from found[:count]
                    break


def _is_capitalised(word: SourceWord) -> bool:
    return word.text[:1].isupper() and not word.text.isupper()


def _is_place(words: Sequence[SourceWord], at: int) -> bool:
    return (
        (at > 0 and folded(words[at - 1]) in _BEFORE_PLACES)
        or (
            at > 0
            and words[at - 1].text in ("from", "to")
            and any(map(_TRAVEL.fullmatch, map(folded, words)))
        )
        or (at + 1 < len(words) and words[at + 1].text in _AFTER_PLACES)
        or words[at].text.endswith(_PLACE_ENDINGS)
    )


def _goes_on(words: Sequence[SourceWord], at: int) -> bool:
    """The York of "New York", and the Main of "5th and Main"."""
    if words[at].text in _JOINS_PLACES:
        return not words[at - 1].text.islower()
    is_joined = not words[at - 1].text.islower() or words[at - 1].text in _JOINS_PLACES
    return is_joined and not words[at - 1].after and _is_capitalised(words[at])


def _is_addressed(words: Sequence[SourceWord], at: int) -> bool:
    """After a title or a greeting, before an honorific, or set off by commas."""
    before = [folded(word) for word in words[max(at - 2, 0) : at]]
    is_last = at + 1 == len(words)
    if before and (before[-1] in _TITLES or before[-1] in _NAME_LABELS or before == ["name", "is"]):
        return before[-1] != "name" or ":" in words[at - 1].after
    if any(_HONORIFICS.fullmatch(word.text) for word in words[at + 1 : at + 2]):
        return True
    ends_phrase = is_last or bool(words[at].after)
    if before and (before[-1] in _GREETINGS or before == ["thank", "you"]):
        # A first name and a surname, in a script without capitals.
        is_pair = not is_last and not words[at].text.islower() and bool(words[at + 1].after)
        return ends_phrase or is_pair or (_is_capitalised(words[at]) and not words[at - 1].after)
    if len(before) == 2 and before[0] in _GREETINGS and not words[at - 1].after:
        return ends_phrase and not words[at].text.islower() and before[1] not in _COMMON
    if at == 0:
        return "," in words[0].after and not words[0].text.endswith("ly")
    return ends_phrase and "," in words[at - 1].after
