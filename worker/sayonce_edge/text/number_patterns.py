"""Codes, dates and amounts that patterns can find, in figures, English, Marathi, Hindi and Chinese.

Spliced numbers are cut by these patterns, so they are frozen by the key version. A new word belongs in
`number_words.py`. Every function takes lower-case text and yields spans of it.
"""

import re
from collections.abc import Iterator

from sayonce_edge.text.characters import DEVANAGARI, DIGIT_WORDS, HAN_DIGITS
from sayonce_edge.text.tokens import Span

_WORD_START = f"(?<![a-z{DEVANAGARI}])"
_WORD_END = f"(?![a-z{DEVANAGARI}])"

_DIGIT = rf"(?:[\d{HAN_DIGITS}]|{_WORD_START}(?:{DIGIT_WORDS}){_WORD_END})"
_SPACES_AND_DASHES = r"\s\-‐-―−－"
_RUN = rf"{_DIGIT}(?:[{_SPACES_AND_DASHES},]*+{_DIGIT}){{3}}"
# Lone digits may also be parted by stops, for the pauses. 10.30 and 1.25 are not that.
_DICTATED = rf"{_DIGIT}(?:[{_SPACES_AND_DASHES},.;…।，、。]++{_DIGIT}){{3}}"
_DATE = re.compile(r"(?<![\d.])\d\d?(?:/\d\d?/|\.\d\d?\.)\d\d(?:\d\d)?(?!\d)")
_INTERLEAVED = r"\d(?:[a-z]{1,2}\d){3}|(?<!\d)\d(?:/\d){3}"
_TENS = "(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
_IN_PAIRS = rf"{_TENS}[ \-]{_DIGIT},? {_TENS}"
_CODE = re.compile("|".join([_RUN, _DICTATED, _INTERLEAVED, _IN_PAIRS]))

# "Four oh double two" is four digits.
_SAID_DIGITS = re.compile(
    rf"{_WORD_START}(?:oh{_WORD_END}|(?:double|डबल)(?= {_DIGIT})|(?P<triple>triple|ट्रिपल)(?= {_DIGIT}))"
)

# Digits that only stand side by side, as menus are full of: 9:30-18:00, 10-15 minutes, and 1, 2, 3, 4 or 5.
_CLOCK = r"[012०१२]?\d[:.][0-5०-५]\d(?!\d)"
_UNITS = (
    "sec|min|hour|hrs|day|week|month|year|business|working|सेकं|मिनि|मिनट|तास|घंट|दिवस|दिन|आठवड|हफ़?्त|महि|मही"
)
_NO_CODE = re.compile(
    r"(?<![\d:.])(?<!\d[ ,\-–])(?<!\d, )"
    rf"(?:{_CLOCK}(?:(?: ?[\-–] ?|, ){_CLOCK})++(?![ ,\-–]*+\d)"
    rf"|\d\d ?[\-–] ?\d\d(?= (?:{_UNITS}))"
    r"|[1१], ?[2२], ?[3३], ?[4४](?=(?:, ?\d){0,4},? (?:or|किंवा|या) \d))"
)

_NUMBER_WORDS = (
    f"{DIGIT_WORDS}|ten|eleven|twelve|[a-z]{{3,5}}teen|{_TENS}|"
    "hundred|thousand|lakhs?|lacs?|crores?|million|billion|"
    "दहा|अकरा|बारा|तेरा|चौदा|पंधरा|सोळा|सतरा|अठरा|शंभर|हजार|हज़ार|लाख|कोटी|करोड़?|दीड|अडीच|"
    "दस|ग्यारह|बारह|तेरह|चौदह|पंद्रह|पन्द्रह|सोलह|सत्रह|अठारह|पचास|उनचास|सौ|डेढ़|ढाई|"
    # From 19 to 99 each number has a name of its own, and the names share a few endings.
    "(?!जीवन|भवन|पोल[िी]स|पुलिस|[ऑआ]फ़?[िी]स|सर्वि|सर्व्हि|नोट[िी]स|फ़?ीस|उत्तर|स्पष्ट|कष्ट|प्रवासी|निवासी)"
    f"[{DEVANAGARI}]{{0,8}}(?:ीस|ईस|िस|न्नास|वन्न|पन्न|वन|पन|साठ|सठ|ष्[टठ]|त्तर|ऐंशी|्सी|ासी|व्वद|ण्णव|ब्बे|न[बव]े|शे)"
)
_SIGNS = "$¢-¥֏؋৲৳૱௹฿៛\u20a0-\u20cf﷼﹩＄￠￡￥￦"
_CODES = "rs|inr|usd|eur|gbp|cny|rmb|jpy|aud|cad|aed|sgd|hkd|chf|npr|pkr"
# Rupees in Tamil, Telugu, Kannada, Malayalam, Gujarati, Punjabi, Bengali, Odia and Urdu.
_OTHER_RUPEES = "(?:ரூபா|రూపాయ|ರೂಪಾಯ|രൂപ|રૂપિય|ਰੁਪ|টাকা|ଟଙ୍କା|روپ)[\u0600-\u06ff\u0980-\u0d7f]*+|ரூ|రూ|ರೂ|રૂ"
_RUPEES = f"rupees?|रु|रू|र[ुू]प[यएैि][{DEVANAGARI}]*+|{_OTHER_RUPEES}"
# These count only after their number: पैसे ३ दिवसांत is "the money, in 3 days".
_NAMES = (
    "paisa|paise|dollars?|bucks?|cents?|euros?|pounds?|pence|yuan|yen|dirhams?|pesos?|francs?|riyals?|"
    f"ro?ubles?|руб[а-я]*+|(?:पैस|पैश|डॉलर|डालर|युरो|यूरो|पाउंड|पौंड)[{DEVANAGARI}]*+"
)
_HAN_NAMES = "人民[币幣]|港[币幣]|英[镑鎊]|卢比|[美欧歐日港][元圆圓]"
_CURRENCY = re.compile(
    f"(?P<leads>[{_SIGNS}]|{_WORD_START}(?:{_CODES}|{_RUPEES}){_WORD_END}|{_HAN_NAMES})"
    f"|{_WORD_START}(?:{_NAMES}){_WORD_END}|[元圆圓円원](?![素旦宵])"
)
_HAN_NUMBER = f"[{HAN_DIGITS}两兩十百千万萬亿億拾佰仟]"
_NUMBER_AFTER = re.compile(rf"[\s.:：\-−]*+(?:\d|{_HAN_NUMBER}|(?:{_NUMBER_WORDS}){_WORD_END})")
_NUMBER_BEFORE = re.compile(
    rf"(?:\d\s?(?:k|m|bn|cr|l)?|{_HAN_NUMBER}多?|{_WORD_START}(?:{_NUMBER_WORDS}))"
    r"(?:[\s\-](?:us|u\.s\.|[a-z]{3,8}an|british|swiss|singapore|more))?[\s\-]*\Z"
)
_LONGEST_NUMBER_BEFORE = 32
# 500/- is rupees. 块 also counts pieces, so it needs a figure before it, or the word for money after.
_OTHER_AMOUNT = re.compile(
    rf"\d\s?(?:/-|[块塊毛]|角(?![星形度]))|{_HAN_NUMBER}[块塊毛](?:[钱錢]|{_HAN_NUMBER}|(?!\w))"
    # A balance given to the paisa, or in thousands, needs no currency.
    r"|(?:balance|शिल्लक|थकबाकी|शेष|बकाया|बॅलन्स|बैलेंस|余额)(?: is| of|:|：|为|是)? ?-?"
    rf"(?P<balance>\d++\.\d|(?:\d++|{_NUMBER_WORDS}) (?:thousand|lakh|हज़?ार|लाख))"
)


def codes(text: str) -> Iterator[Span]:
    """Four digits in a row. Each stand-in is as long as what it replaces, so that spans stay true."""
    text = _SAID_DIGITS.sub(lambda word: ("00" if word["triple"] else "0").ljust(len(word[0])), text)
    if _CODE.search(text):
        text = _NO_CODE.sub(lambda found: "~" * len(found[0]), text)
        yield from (found.span() for found in _CODE.finditer(text))


def dates(text: str) -> Iterator[Span]:
    return (found.span() for found in _DATE.finditer(text))


def amounts(text: str) -> Iterator[Span]:
    for currency in _CURRENCY.finditer(text):
        start, end = currency.span()
        if currency["leads"] and (number := _NUMBER_AFTER.match(text, end)):
            yield start, number.end()
        elif number := _NUMBER_BEFORE.search(text, max(start - _LONGEST_NUMBER_BEFORE, 0), start):
            yield number.start(), end
    yield from (found.span("balance" if found["balance"] else 0) for found in _OTHER_AMOUNT.finditer(text))
