"""The personal test: text that is probably about one caller, and so is never kept.

A false alarm costs one synthesis and a miss stores someone's balance, so the test leans towards alarm.
"""

import re
from enum import StrEnum, auto

from sayonce_edge.text.characters import DEVANAGARI
from sayonce_edge.text.markup import strip_markup
from sayonce_edge.text.numerals import DIGIT_WORDS, HAN_DIGITS


class Personal(StrEnum):
    DIGITS = auto()
    AMOUNT = auto()
    EMAIL = auto()
    SECRET = auto()
    NAME = auto()
    ADDRESS = auto()
    BIRTH = auto()


MAY_STAY_IN_MEMORY: frozenset[Personal] = frozenset({Personal.NAME, Personal.ADDRESS, Personal.BIRTH})
"""Such a sentence never reaches the store or the edge cache. With another reason it is never held."""


_WORD_START = f"(?<![a-z{DEVANAGARI}])"
_WORD_END = f"(?![a-z{DEVANAGARI}])"

_DIGIT = rf"(?:[\d{HAN_DIGITS}]|{_WORD_START}(?:{DIGIT_WORDS}){_WORD_END})"
_SPACES_AND_DASHES = r"\s\-‐-―−－"
_RUN = rf"{_DIGIT}(?:[{_SPACES_AND_DASHES},]*+{_DIGIT}){{3}}"
# Lone digits may also be parted by stops, for the pauses. 10.30 and 1.25 are not that.
_DICTATED = rf"{_DIGIT}(?:[{_SPACES_AND_DASHES},.;…।，、。]++{_DIGIT}){{3}}"
_DATE = r"(?<![\d.])\d\d?(?:/\d\d?/|\.\d\d?\.)\d\d(?!\d)"
_INTERLEAVED = r"\d(?:[a-z]{1,2}\d){3}|(?<!\d)\d(?:/\d){3}"
_TENS = "(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
_IN_PAIRS = rf"{_TENS}[ \-]{_DIGIT},? {_TENS}"
_DIGITS = re.compile("|".join([_RUN, _DICTATED, _DATE, _INTERLEAVED, _IN_PAIRS]))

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
    rf"(?:\d++\.\d|(?:\d++|{_NUMBER_WORDS}) (?:thousand|lakh|हज़?ार|लाख))"
)

_EMAIL = re.compile(
    r"(?<=[^\s@])[@＠][^\s@＠.]++\.[^\s@.]"
    r"|(?<=[a-z0-9])@[a-z]{3}"  # a payment address has no dot: asha@okhdfc
    # Read aloud. "Visit us at example dot com" is a web site.
    r"|(?<!\bus)(?<!online)(?<!site)\s[\[(]?at[\])]?\s[a-z0-9-]++\s[\[(]?dot[\])]?\s(?:com?|org|net|in|edu|gov|io)\b"
    r"|\s(?:at|@)\s(?:gmail|yahoo|outlook|hotmail|icloud|rediffmail)\.[a-z]"
)

# In English prose about neither the listener nor an account, 40,000 is a quantity and 50 pound a weight.
# Other languages drop their pronouns, so there such a figure always counts.
_QUANTITY = re.compile(
    r"(?<![\d,.\-])(?<!\d )(?:\d{1,3}(?:,\d{3})++(?: pound\b)?|\d{1,3} pound\b)(?![ ,.\-]*\d)"
)
_ABOUT_SOMEONE = re.compile(
    r"\b(?:you|u|ur|i|my|me|we|our|he|his|him|she|her|they|their|them|mrs?|ms|sir|madam)\b|\byour|"
    r"\b(?:account|amount|balance|bill|card|charge|claim|code|cost|credit|debit|deposit|due|earn|fee|fine|"
    r"income|invoice|limit|loan|number|order|otp|owe|pa[iy]|pin|point|polic|premium|price|refund|rent|salary|"
    r"spen[dt]|statement|tax|total|transfer|withdr)"
)
_PROSE_WORDS = 10


def personal_reason(repaired: str) -> Personal | None:
    """Why the text must not be kept, or `None`."""
    # With markup, since an attribute can be spoken; and without, since a tag can part a code's digits.
    texts = {repaired.lower(), strip_markup(repaired).lower()}
    if any(map(_EMAIL.search, texts)):
        return Personal.EMAIL
    texts = set(map(_without_quantities, texts))
    if any(map(_has_code, texts)):
        return Personal.DIGITS
    if any(map(_has_amount, texts)):
        return Personal.AMOUNT
    return None


def _without_quantities(text: str) -> str:
    """A stand-in digit is left, so that a currency beside the figure still makes it an amount."""
    is_prose = text.isascii() and text.count(" ") >= _PROSE_WORDS and _QUANTITY.search(text)
    return _QUANTITY.sub("0", text) if is_prose and not _ABOUT_SOMEONE.search(text) else text


def _has_code(text: str) -> bool:
    text = _SAID_DIGITS.sub(lambda word: "00" if word["triple"] else "0", text)
    return bool(_DIGITS.search(text) and _DIGITS.search(_NO_CODE.sub("~", text)))


def _has_amount(text: str) -> bool:
    for currency in _CURRENCY.finditer(text):
        start, end = currency.span()
        before = max(start - _LONGEST_NUMBER_BEFORE, 0)
        if currency["leads"] and _NUMBER_AFTER.match(text, end):
            return True
        if _NUMBER_BEFORE.search(text, before, start):
            return True
    return bool(_OTHER_AMOUNT.search(text))
