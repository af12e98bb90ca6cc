"""Words whose full stop may not end a sentence. Frozen by the key version.

The tables go by script, not by language, because Marathi prompts say "Dr." and many clients name no language.
A wrong entry only costs a cut, while a missing one breaks a sentence, so they err on the side of length.
"""

import re
from enum import Enum, auto

from sayonce_edge.text.characters import CONSONANTS, DEVANAGARI, VOWEL_SIGNS, VOWELS


class Shortening(Enum):
    LEADING = auto()
    """More of the sentence follows: Dr., e.g., डॉ."""
    TRAILING = auto()
    """May also end a sentence: etc., p.m."""
    INITIAL = auto()
    BEFORE_NUMBER = auto()
    """An ordinary word, unless a number or lower case follows: No., Sat., min."""
    BEFORE_LOWER_CASE = auto()
    """An ordinary word, unless its sentence seems to go on: 1 tab. twice a day"""
    AMONG_INITIALS = auto()
    """An ordinary word, unless an initial stands beside it: ना. सी. फडके"""


ABBREVIATED = (Shortening.LEADING, Shortening.TRAILING, Shortening.INITIAL)
"""The kinds that are a short form whatever comes next."""


def _words(*lines: str) -> frozenset[str]:
    return frozenset(" ".join(lines).split())


_LEADING = _words(
    "mr mrs ms mx messrs dr drs prof rev fr hon pres gov sen supt capt cmdr col lt maj sgt cpl adm brig insp",
    "smt shri sri kum adv er pt mt rs e.g i.e vs viz cf approx attn dt mohd mohmd amb atty engr spl",
    # Other languages in the Latin script, for text that names none.
    "sra srta dra ud uds av avda mme mlle hr nr bzw ca ggf inkl evtl vgl z.b d.h sig dott ing dhr mevr",
    "डॉ डा श्री श्रीम सौ कु चि कै स्व प्रा प्रो पं मा ॲड ऍड एड ॲडव्ह इंजि मो मु पो ता जि रु रू क्र नं सं दि उदा",
    "इ इत्या वा स दु सा सायं संध्या रा मि से सेकं किमी सेमी मिमी मिली किग्रॅ किग्रा ग्रॅ ग्रा कि लि पृ प्र वि अ",
    "फेब्रु एप्रि ऑग सप्टें ऑक्टो नोव्हें डिसें अक्टू अनु क्रं लेफ्टि कॅप्ट मोबा",
    "ब्रिगे प्राचा अंदा क्रमां मर्या महा सह कृप मोह",
)
_TRAILING = _words(
    "etc al inc ltd pvt co corp bros jr sr esq st ave blvd rd ln hwy apt ste bldg dept univ govt assn misc",
    "oz lb lbs ft yd sq fl pkg qty doz gal tsp tbsp hrs mins secs yr yrs mo amt acct bal avg est incl excl",
    "jan feb apr jun jul aug sep sept oct nov dec mon tue tues thu thur thurs fri tel mob ext ph opp dist",
    "vol fig figs pp ch sec ref eq ed gen rep asst addr appt a/c usw",
    "hosp intl natl inst assoc dir eng exec sect chap dep arr tal distt sta terr expy calif fla acc",
    # Whole words too, but writers give them a stop: titles, days and months.
    "श्रीमती सुश्री कर्नल सोम मंगळ मंगल बुध गुरु गुरू शुक्र शनि शनी रवि जाने जन फर फ़र सित सितं नव नवं दिस दिसं दूर",
)
_BEFORE_NUMBER = _words("no nos mar sat sun wed art para min max re op ver temp")
_LETTER_NAMES = _words("एफ एफ़ एच आय एल एम एन आर एस डब्ल्यू डब्लू एक्स वाय वाई झेड जेड ज़ेड")
_SHORT_WORDS = _words(
    "हो जा ये या घ्या द्या दे घे का ना मी तू ती तो ते हे हा ही हं गा प्या व्हा रे गं ने धू छे आई",
    "है हैं था थी थे थीं हूँ हूं हों दो लो दें लें ले की दी ली हाँ हां माँ मां में",
)
ANSWERS = _words("हो हं हाँ हां")
"""The short words that are often a whole sentence. Any other that opens one is a title or an initial."""
NUMBERED = _words(
    "account card policy order phone mobile ticket booking reference invoice flat house room train flight",
    "seat customer consumer registration serial roll your the",
)
"""After these, "no." is short for "number"."""

_SYLLABLE = re.compile(
    f"(?:[{VOWELS}]|(?:[{CONSONANTS}]\u093c?\u094d)*[{CONSONANTS}]\u093c?[{VOWEL_SIGNS}]?)[\u0901\u0902]?"
)
_LATIN_LETTER = re.compile("[A-Za-zÀ-ÖØ-öø-ž]")
_DOTTED = re.compile(
    rf"(?:[A-Za-z]{{1,2}}\.)+[A-Za-z]{{1,4}}|(?:[{DEVANAGARI}]{{1,4}}\.)+[{DEVANAGARI}]{{1,4}}"
)
_NO_VOWEL = re.compile("[B-DF-HJ-NP-TV-XZb-df-hj-np-tv-xz][b-df-hj-np-tv-xz]{1,3}")
_NOT_SHORTENED = _words("pm hm hmm hmmm mm mmm shh")


def shortening(stem: str) -> Shortening | None:
    """What kind of short form `stem` is, given that a full stop follows it. `stem` is repaired text.

    Spoken forms and slots depend on this, so a new word belongs in `doubted` below.
    """
    word = stem.lower() if stem.isascii() else stem
    if word in _SHORT_WORDS:
        return Shortening.AMONG_INITIALS
    if word in _BEFORE_NUMBER:
        return Shortening.BEFORE_NUMBER
    if word in _LEADING:
        return Shortening.LEADING
    if word in _LETTER_NAMES or _SYLLABLE.fullmatch(stem) or _LATIN_LETTER.fullmatch(stem):
        return Shortening.INITIAL
    if word in _TRAILING or _DOTTED.fullmatch(stem):
        return Shortening.TRAILING
    if _NO_VOWEL.fullmatch(stem) and word not in _NOT_SHORTENED:
        return Shortening.TRAILING
    return None


_DOUBTED_LEADING = _words(
    "lic licda arq dña dpto depto pág núm aprox apdo excmo ilmo profa exmo exma boul mlles mmes",
    "dipl bspw sog ggü einschl geb dott.ssa sig.ra avv geom egr bijv",
    # Titles in India's other scripts. A shorter word needs no entry, since its stop never cuts.
    "திருமதி செல்வி செல்வன் டாக்டர் முனைவர் பேராசிரியர் திருவாளர் மருத்துவர் டபிள்யூ",
    "శ్రీమతి డాక్టర్ కుమారి ప్రొఫెసర్ డబ్ల్యూ ಶ್ರೀಮತಿ ಡಾಕ್ಟರ್ ಕುಮಾರಿ ಪ್ರೊಫೆಸರ್ ಡಬ್ಲ್ಯೂ",
    "ശ്രീമതി ഡോക്ടർ കുമാരി പ്രൊഫസർ ഡബ്ല്യു શ્રીમતી કુમારી સુશ્રી ડૉક્ટર ડોક્ટર ડબલ્યુ",
    "শ্রীমতী শ্রীমতি কুমারী ডাক্তার মোহাম্মদ ডব্লিউ ਸ਼੍ਰੀਮਤੀ ਸ੍ਰੀਮਤੀ ଶ୍ରୀମତୀ ଡାକ୍ତର",
)
_DOUBTED_TRAILING = _words(
    "extn indl inj susp oint syp subj regd recd encl med ex janv févr avr juil déc okt dez ene abr dic",
    "mwSt uSt mwst ust mio cía ltda tél pag ecc enz vorm nachm",
)
_DOUBTED_BEFORE_LOWER_CASE = _words(
    "tab tabs cap caps meds amp sol soln cal lab diag cert info doc reg req env gem abs soc prev orig",
    "cont equip elec maint admin mgmt emerg pharm",
)
_LATIN_WORD = re.compile("[A-Za-zÀ-ÖØ-öø-ž.]+")
_OTHER_ALPHABETS = "\u0370-\u052f\u0980-\u0dff\u200c\u200d"  # Greek, Cyrillic, and Bengali to Sinhala
_DOUBTED_SHAPE = re.compile(
    rf"(?:[{_OTHER_ALPHABETS}]{{1,7}}\.)+[{_OTHER_ALPHABETS}]{{1,5}}"  # ஓ.டி.பி.
    r"|[A-Za-zÄÖÜäöüß-]{2,}(?:str|nr|[bdfghkmnpstz]l)"  # Hauptstr., Kundennr., zuzügl.
    r"|EE|UU|RR|JJ|OO|FF"  # Spanish doubles a letter for a plural: EE. UU.
)


def doubted(stem: str) -> Shortening | None:
    """Like `shortening`, for more short forms. These only ever prevent a cut."""
    # LIC is an insurer, and Lic. is a title.
    word = stem[:1].lower() + stem[1:] if _LATIN_WORD.fullmatch(stem) else stem
    if word in _DOUBTED_LEADING:
        return Shortening.LEADING
    if word in _DOUBTED_BEFORE_LOWER_CASE:
        return Shortening.BEFORE_LOWER_CASE
    if word in _DOUBTED_TRAILING or _DOUBTED_SHAPE.fullmatch(stem):
        return Shortening.TRAILING
    return None


SENTENCE_OPENERS = _words(
    "A After All Also An And Any Anything Are As At Before But Call Can Could Did Do Does Enjoy For Go Good",
    "Great Has Have He Hello Here Hope How However I If In Is It Its Just Let My No Now OK Ok Okay On Once",
    "Or Otherwise Our Please Press See Shall She Should So Sorry Sure Take Thank Thanks That The Their Then",
    "There These They This Those To Turn Unfortunately Was We Were What When Where Which Who Why Would Yes",
    "You Your",
)
"""English words that, with this capital, show that a new sentence has begun. None is a common name."""

LOWER_CASE_OPENERS = _words(
    "i i'm i'll i've it it's its you you're your we we'll we're he she they that that's this there what",
    "what's when where which who why how can could would will shall should do does did is are was may have",
    "please thank thanks sorry ok okay yes no sure anything any let let's enjoy here just now also so",
)
"""People who type in a hurry open a sentence with these."""

WHOLE_WORDS = _words(
    "you it me us that this them one ok okay yes yeah yep no sure thanks sorry great good fine right done",
    "now here there today too up out hi hello hey please well day help time order sir again soon then",
)
"""Short words that often end a sentence, and are short for nothing."""

DEVANAGARI_OPENERS = _words(
    "आणखी अजून कृपया धन्यवाद मी आम्ही तुम्ही तुमचा तुमची तुमचे तुमच्या तुम्हाला आपण आपला आपली आपले आपल्या आता",
    "काय मैं हम आप आपका आपकी आपके आपको क्या अब बताइए",
)

EXCLAIMED_NAMES = _words("Yahoo Yum Jeopardy Joomla Wham")
"""Names that end in an exclamation mark."""

URDU_LETTER_NAMES = _words("اے بی سی ڈی ای ایف جی ایچ آئی جے ایل ایم این او پی کیو آر ایس ٹی یو وی ایکس")

ORDINAL_LEADERS = _words(
    "der die das dem den des am im vom zum zur beim ihr ihren ihrem sein seinen unser unserem"
)
"""After these German words, a number with a full stop is an ordinal."""
