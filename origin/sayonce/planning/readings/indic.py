"""Marathi and Hindi. Each has its own word for every number to 99, and they count and tell time alike."""

from abc import abstractmethod
from collections.abc import Mapping

from sayonce.planning.readings import written
from sayonce.planning.readings.wording import (
    CurrencyWords,
    Kind,
    Neighbours,
    Vocabulary,
    Wording,
    currency_sets,
)
from sayonce.planning.readings.written import Currency, Date, Time
from sayonce_edge.text.tokens import table


def _words(*lines: str) -> tuple[str, ...]:
    return tuple(" ".join(lines).split())


class _Indic(Wording):
    currency = Currency.RUPEES
    is_day_first = True
    is_indian = True

    to_99: tuple[str, ...]
    months: tuple[str, ...]
    hundreds: tuple[str, ...]
    nineteen_hundred: tuple[str, ...]
    ordinals: Mapping[tuple[int, str], str]
    """By the number and the ending that is written after it."""
    obliques: Mapping[str, str] = {}
    """The form that a currency or a unit takes before a postposition."""
    parts_of_day: tuple[str, ...]
    """Morning, afternoon, evening and night."""
    any_part_of_day: frozenset[str]
    quarter_past: str
    half_past: str
    quarter_to: str
    own_times: Mapping[tuple[int, int], str]
    """The times that have a word of their own."""
    oclock: str
    past: str
    one_minute: str
    minutes: str

    def __init__(self) -> None:
        self.digits = self.to_99[:10]
        tens = {f"{ten} to {ten + 9}": self.to_99[ten : ten + 10] for ten in range(10, 100, 10)}
        clock = (self.quarter_past, self.half_past, self.quarter_to, *self.own_times.values())
        ordinals = {
            f"ordinals to {last}": tuple(
                word for (at, _), word in self.ordinals.items() if 0 <= last - at < 4
            )
            for last in (4, 8, 12)
        }
        number = ("digits", *tens, "hundreds", "scales", "signs")
        self.vocabulary = Vocabulary(
            {
                "digits": self.digits,
                **tens,
                "hundreds": self.hundreds,
                "scales": tuple(self.scales.values()),
                "signs": (self.minus, self.point),
                "plus": (self.plus,),
                **{name: self._in_each_form(words) for name, words in currency_sets(self.currencies).items()},
                "months": (*self.months, *(word for word in self.nineteen_hundred if word.endswith("शे"))),
                "clock": tuple(
                    dict.fromkeys((*clock, self.oclock, self.past, self.one_minute, self.minutes))
                ),
                "parts of the day": self.parts_of_day,
                "percent": self._in_each_form(self.units["%"]),
                **ordinals,
            },
            {
                Kind.NUMBER: number,
                Kind.DIGITS: ("digits", "plus"),
                Kind.MONEY: (*number, *map(str, Currency)),
                Kind.DATE: ("digits", *tens, "hundreds", "scales", "months"),
                Kind.TIME: ("digits", *list(tens)[:5], "clock", "parts of the day"),
                Kind.ORDINAL: tuple(ordinals),
                Kind.MEASURE: (*number, "percent"),
            },
        )

    def _in_each_form(self, words: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*words, *(self.obliques.get(word, word) for word in words))))

    @abstractmethod
    def _hundreds(self, count: int, *, is_alone: bool) -> list[str]: ...

    @abstractmethod
    def _stands_for_oclock(self, word: str) -> bool:
        """Whether this word, after a time, does the work of वाजता or बजे."""

    def cardinal(self, number: int, *, in_lakhs: bool | None = None) -> list[str]:
        words: list[str] = []
        for scale, name in self.scales.items():
            count, number = divmod(number, scale)
            if count:
                words += [*self.cardinal(count), name]
        count, number = divmod(number, 100)
        if count:
            words += self._hundreds(count, is_alone=not words and not number)
        return [*words, self.to_99[number]] if number or not words else words

    def ordinal(self, number: int, ending: str) -> list[str] | None:
        word = self.ordinals.get((number, ending))
        return [word] if word else None

    def date(self, date: Date) -> list[str] | None:
        words = ([self.to_99[date.day]] if date.day else []) + [self.months[date.month - 1]]
        if date.year is None:
            return words
        century, rest = divmod(date.year, 100)
        if century == 19:
            return [*words, *self.nineteen_hundred, *(self.cardinal(rest) if rest else ())]
        return words + self.cardinal(date.year) if date.year >= 10 else None

    def time(self, time: Time, around: Neighbours) -> list[str] | None:
        if around.next in ("am", "pm", "a", "p"):
            return None
        words = []
        if time.is_pm is not None and self.any_part_of_day.isdisjoint(around.before[-2:] + around.after[:1]):
            hour = time.hour % 12 + 12 * time.is_pm
            morning, afternoon, evening, night = self.parts_of_day
            words = [
                night
                if hour < 4 or hour >= 20
                else morning
                if hour < 12
                else afternoon
                if hour < 16
                else evening
            ]
        has_oclock = self._stands_for_oclock(around.next)
        if quarters := self._in_quarters(time):
            return words + quarters + [self.oclock] * (not has_oclock)
        hours, minutes = self.to_99[time.hour], self.to_99[time.minute]
        if has_oclock:
            return [*words, hours, minutes]
        return [*words, hours, self.past, minutes, self.one_minute if time.minute == 1 else self.minutes]

    def _in_quarters(self, time: Time) -> list[str] | None:
        if own := self.own_times.get((time.hour, time.minute)):
            return [own]
        hour = self.to_99[time.hour]
        return {
            0: [hour],
            15: [self.quarter_past, hour],
            30: [self.half_past, hour],
            45: [self.quarter_to, self.to_99[time.hour % 12 + 1]],
        }.get(time.minute)


def _ordinals(*lines: str) -> dict[tuple[int, str], str]:
    """A line for each number from one: the stem, then each ending as it is written after the figure."""
    return {
        (number, written.plain(ending)): stem + ending
        for number, (stem, *endings) in enumerate(map(str.split, lines), start=1)
        for ending in endings
    }


_MARATHI_POSTPOSITIONS = table(
    "ला ने नी त चा ची चे चं च्या पर्यंत पासून साठी मध्ये मधून वर वरून पेक्षा हून नंतर पूर्वी आधी प्रमाणे ऐवजी सह"
)


class Marathi(_Indic):
    to_99 = _words(
        "शून्य एक दोन तीन चार पाच सहा सात आठ नऊ",
        "दहा अकरा बारा तेरा चौदा पंधरा सोळा सतरा अठरा एकोणीस",
        "वीस एकवीस बावीस तेवीस चोवीस पंचवीस सव्वीस सत्तावीस अठ्ठावीस एकोणतीस",
        "तीस एकतीस बत्तीस तेहतीस चौतीस पस्तीस छत्तीस सदतीस अडतीस एकोणचाळीस",
        "चाळीस एक्केचाळीस बेचाळीस त्रेचाळीस चव्वेचाळीस पंचेचाळीस सेहेचाळीस सत्तेचाळीस अठ्ठेचाळीस एकोणपन्नास",
        "पन्नास एक्कावन्न बावन्न त्रेपन्न चोपन्न पंचावन्न छप्पन्न सत्तावन्न अठ्ठावन्न एकोणसाठ",
        "साठ एकसष्ट बासष्ट त्रेसष्ट चौसष्ट पासष्ट सहासष्ट सदुसष्ट अडुसष्ट एकोणसत्तर",
        "सत्तर एकाहत्तर बाहत्तर त्र्याहत्तर चौऱ्याहत्तर पंच्याहत्तर शहात्तर सत्त्याहत्तर अठ्ठ्याहत्तर एकोणऐंशी",
        "ऐंशी एक्क्याऐंशी ब्याऐंशी त्र्याऐंशी चौऱ्याऐंशी पंच्याऐंशी शहाऐंशी सत्त्याऐंशी अठ्ठ्याऐंशी एकोणनव्वद",
        "नव्वद एक्क्याण्णव ब्याण्णव त्र्याण्णव चौऱ्याण्णव पंच्याण्णव शहाण्णव सत्त्याण्णव अठ्ठ्याण्णव नव्व्याण्णव",
    )
    hundreds = _words("शंभर एकशे दोनशे तीनशे चारशे पाचशे सहाशे सातशे आठशे नऊशे")
    nineteen_hundred = ("एकोणीसशे",)
    scales = {written.CRORE: "कोटी", written.LAKH: "लाख", written.THOUSAND: "हजार"}
    minus, plus, point = "उणे", "प्लस", "दशांश"
    currencies = {
        Currency.RUPEES: CurrencyWords("रुपया", "रुपये", "पैसा", "पैसे"),
        Currency.DOLLARS: CurrencyWords("डॉलर", "डॉलर", "सेंट", "सेंट"),
        Currency.POUNDS: CurrencyWords("पौंड", "पौंड", "पेन्स", "पेन्स"),
        Currency.EUROS: CurrencyWords("युरो", "युरो", "सेंट", "सेंट"),
    }
    units = {"%": ("टक्का", "टक्के")}
    obliques = {"रुपये": "रुपयां", "पैसा": "पैशा", "पैसे": "पैशां", "टक्का": "टक्क्या", "टक्के": "टक्क्यां"}
    months = _words("जानेवारी फेब्रुवारी मार्च एप्रिल मे जून जुलै ऑगस्ट सप्टेंबर ऑक्टोबर नोव्हेंबर डिसेंबर")
    ordinals = _ordinals(
        "पहि ली ले ल्या",  # "1ला" is also "on the first".
        "दुस रा री रे ऱ्या",
        "तिस रा री रे ऱ्या",
        "चौ था थी थे थ्या",
        *(f"{stem} वा वी वे व्या" for stem in _words("पाच सहा सात आठ नव दहा अकरा बारा")),
    )
    parts_of_day = _words("सकाळी दुपारी संध्याकाळी रात्री")
    any_part_of_day = table(*parts_of_day, "पहाटे सायंकाळी मध्यरात्री सकाळचे दुपारचे संध्याकाळचे रात्रीचे")
    quarter_past, half_past, quarter_to = "सव्वा", "साडे", "पावणे"
    own_times = {(12, 45): "पाऊण", (1, 15): "सव्वा", (1, 30): "दीड", (2, 30): "अडीच"}
    oclock, past, one_minute, minutes = "वाजता", "वाजून", "मिनिटाने", "मिनिटांनी"

    def inflected(self, words: list[str], around: Neighbours) -> list[str] | None:
        """ "₹500 चा" is पाचशे रुपयांचा. A few postpositions change too: "₹500 ला" is पाचशे रुपयांना."""
        if around.next not in _MARATHI_POSTPOSITIONS or words[-1] not in self.obliques:
            return words
        return None if around.next in ("ला", "ने", "त") else [*words[:-1], self.obliques[words[-1]]]

    def _hundreds(self, count: int, *, is_alone: bool) -> list[str]:
        return [self.hundreds[0 if count == 1 and is_alone else count]]

    def _stands_for_oclock(self, word: str) -> bool:
        return word.startswith("वाज") or word in ("वा", "ते") or word in _MARATHI_POSTPOSITIONS


_HINDI_POSTPOSITIONS = table("का की के को से में पर तक ने वाला वाली वाले")


class Hindi(_Indic):
    to_99 = _words(
        "शून्य एक दो तीन चार पाँच छह सात आठ नौ",
        "दस ग्यारह बारह तेरह चौदह पंद्रह सोलह सत्रह अठारह उन्नीस",
        "बीस इक्कीस बाईस तेईस चौबीस पच्चीस छब्बीस सत्ताईस अट्ठाईस उनतीस",
        "तीस इकतीस बत्तीस तैंतीस चौंतीस पैंतीस छत्तीस सैंतीस अड़तीस उनतालीस",
        "चालीस इकतालीस बयालीस तैंतालीस चौवालीस पैंतालीस छियालीस सैंतालीस अड़तालीस उनचास",
        "पचास इक्यावन बावन तिरपन चौवन पचपन छप्पन सत्तावन अट्ठावन उनसठ",
        "साठ इकसठ बासठ तिरसठ चौंसठ पैंसठ छियासठ सड़सठ अड़सठ उनहत्तर",
        "सत्तर इकहत्तर बहत्तर तिहत्तर चौहत्तर पचहत्तर छिहत्तर सतहत्तर अठहत्तर उन्यासी",
        "अस्सी इक्यासी बयासी तिरासी चौरासी पचासी छियासी सत्तासी अट्ठासी नवासी",
        "नब्बे इक्यानवे बानवे तिरानवे चौरानवे पचानवे छियानवे सत्तानवे अट्ठानवे निन्यानवे",
    )
    hundreds = ("सौ",)
    nineteen_hundred = ("उन्नीस", "सौ")
    scales = {written.CRORE: "करोड़", written.LAKH: "लाख", written.THOUSAND: "हज़ार"}
    minus, plus, point = "माइनस", "प्लस", "दशमलव"
    currencies = {
        Currency.RUPEES: CurrencyWords("रुपया", "रुपये", "पैसा", "पैसे"),
        Currency.DOLLARS: CurrencyWords("डॉलर", "डॉलर", "सेंट", "सेंट"),
        Currency.POUNDS: CurrencyWords("पाउंड", "पाउंड", "पेंस", "पेंस"),
        Currency.EUROS: CurrencyWords("यूरो", "यूरो", "सेंट", "सेंट"),
    }
    units = {"%": ("प्रतिशत", "प्रतिशत")}
    months = _words("जनवरी फ़रवरी मार्च अप्रैल मई जून जुलाई अगस्त सितंबर अक्टूबर नवंबर दिसंबर")
    ordinals = _ordinals(
        "पह ला ली ले",
        "दूस रा री रे",
        "तीस रा री रे",
        "चौ था थी थे",
        "पाँच वाँ वीं वें",
        "छ ठा ठी ठे",
        *(f"{stem} वाँ वीं वें" for stem in to_99[7:13]),
    )
    parts_of_day = _words("सुबह दोपहर शाम रात")
    any_part_of_day = table(*parts_of_day, "सवेरे तड़के प्रातः सायं रात्रि")
    quarter_past, half_past, quarter_to = "सवा", "साढ़े", "पौने"
    own_times = {(1, 30): "डेढ़", (2, 30): "ढाई"}
    oclock, past, one_minute, minutes = "बजे", "बजकर", "मिनट", "मिनट"

    def is_singular(self, is_one: bool, around: Neighbours) -> bool:
        return is_one and around.next not in _HINDI_POSTPOSITIONS  # "₹1 का" is एक रुपये का.

    def _hundreds(self, count: int, *, is_alone: bool) -> list[str]:
        return [self.to_99[count], *self.hundreds]

    def _stands_for_oclock(self, word: str) -> bool:
        return word in ("बजे", "बजा", "बज", "बजकर", "बजने")
