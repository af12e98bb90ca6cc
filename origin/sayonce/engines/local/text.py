"""The text as eSpeak NG should get it. Piper reads through eSpeak NG too, so it shares the mistakes."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sayonce_edge.text.characters import HAN
from sayonce_edge.text.spoken import respellings


@dataclass(frozen=True, slots=True)
class EspeakText:
    text: str
    sources: tuple[int, ...]
    """For each character of `text`, where in the caller's text it came from."""

    def rewritten(
        self, pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str]
    ) -> "EspeakText":
        sources: list[int] = []
        done = 0

        def traced(found: re.Match[str]) -> str:
            nonlocal done
            new = replacement(found)
            sources.extend(self.sources[done : found.start()])
            own = self.sources[found.start() : found.end()]
            sources.extend(own if len(new) == len(own) else own[:1] * len(new))
            done = found.end()
            return new

        text = pattern.sub(traced, self.text)
        return EspeakText(text, (*sources, *self.sources[done:]))


@dataclass(frozen=True, slots=True)
class _Words:
    minus: str
    comparisons: dict[str, str]
    """Each has a place for its number."""
    currencies: dict[str, list[str]]
    """The names of one unit, of several, and of its hundredths."""

    @classmethod
    def of(cls, minus: str, comparisons: str, currencies: str) -> "_Words":
        names = map(str.split, currencies.split(","))
        return cls(
            minus,
            dict(zip("<>≤≥", comparisons.split(","), strict=True)),
            dict(zip("₹$€£", names, strict=True)),
        )


_WORDS = {
    "mr": _Words.of(
        "उणे",
        "{} पेक्षा कमी,{} पेक्षा जास्त,जास्तीत जास्त {},किमान {}",
        "रुपया रुपये पैसे, डॉलर डॉलर सेंट, युरो युरो सेंट, पाउंड पाउंड पेन्स",
    ),
    "hi": _Words.of(
        "माइनस",
        "{} से कम,{} से ज़्यादा,अधिकतम {},कम से कम {}",
        "रुपया रुपये पैसे, डॉलर डॉलर सेंट, यूरो यूरो सेंट, पाउंड पाउंड पेंस",
    ),
    "en": _Words.of(
        "minus",
        "less than {},more than {},at most {},at least {}",
        "rupee rupees paise, dollar dollars cents, euro euros cents, pound pounds pence",
    ),
    "cmn": _Words.of(
        "负", "小于{},大于{},至多{},至少{}", "卢比 卢比 派萨, 美元 美元 美分, 欧元 欧元 欧分, 英镑 英镑 便士"
    ),
}

_SSML_TAGS = "speak|p|s|voice|lang|prosody|emphasis|phoneme|say-as|sub|mark|audio"
# A closed list, because losing a real word in brackets is worse than hearing a stage direction.
_AUDIO_TAGS = (
    "whispers?|whispering|shouts?|shouting|laughs?|laughing|chuckles?|giggles?|sighs?|exhales?|gasps?|"
    "crying|snorts?|clears throat|(?:short |long )?pause|sarcastic|curious|excited|happy|sad|angry|"
    "calm|nervous|surprised|thoughtful|cheerfully|softly|warmly|mischievously"
)
_SCALES = "हजार|हज़ार|लाख|कोटी|करोड़|thousand|lakhs?|crores?|million|billion"
_WORD_END = r"(?![\w\u0900-\u0963])"
# R$ and A$ are other currencies, and $5k is left to the engine.
_CURRENCY = (
    r"(?:₹|(?:(?<![A-Za-z])[$€£]|(?<![\w\u0900-\u0963])(?:Rs\.?|INR|र[ुू]\.?))(?! ?[\d,.]{1,24}[kKmMbB]))"
)
_CURRENCY_NAMES = "रुपये|रुपए|rupees|dollars|euros|pounds"
_IN_LAKHS = re.compile(r"\d{1,2}(?:,\d\d){1,3},\d{3}")
_UNSPACED = f"{HAN}\u3040-\u30ff"

_TRAPS = re.compile(
    "|".join(
        (
            r"(?P<pause><break(?:\s[^<>]{0,200})?/?>)",
            rf"(?P<tag></?(?:{_SSML_TAGS}|break)(?:\s[^<>]{{0,500}})?/?>|(?<!\[)\[(?i:{_AUDIO_TAGS})\])",
            r"(?P<entity>&(?:amp|lt|gt|quot|apos);)",
            r"(?P<bracket>[\[\]])",  # Doubled, they enclose phonemes.
            r"(?P<control>[\x00-\x08\x0b-\x1f\x7f])",  # U+0001 starts a command, and NUL ends the text.
            r"(?P<candra>\u0972|\u0905\u200d?\u0945)",
            r"(?P<eyelash>\u0930\u093c\u094d|\u0930\u094d\u200d)",
            r"(?P<joiner>(?<=[\u0900-\u097f])[\u200c\u200d]+)",  # Read as the end of the word.
            r"(?P<za>\u091c\u093c)",  # The Marathi voice drops it. Marathi writes that sound without a dot.
            r"(?P<hyphen>(?<=[^\w\s\u0900-\u0dff])-+(?=[\u0904-\u0963\u0972-\u0dff])(?!\d))",  # A crash.
            r"(?P<danda>(?<=\S) (?=।))",
            rf"(?P<unspaced>(?<=[{_UNSPACED}])[,.;:?!](?=\S)|[,.;:?!](?=[{_UNSPACED}]))",  # Read as no pause.
            rf"(?P<lakhs>(?<![\d,]){_IN_LAKHS.pattern}(?![,.]?\d))",
            r"(?P<decimal>(?<![\d,])\d+(?:,\d+)+(?=\.\d))",  # With its commas, it loses its fraction.
            rf"(?P<minus>(?<![^\s(:=])(?<!\d )–(?={_CURRENCY}? ?\d)(?! )"
            rf"|(?<![^\s(:=])[-−](?={_CURRENCY}? ?\d)(?! ))",
            r"(?P<comparison>(?<![-=<>])(?P<sign>[<>]=?|[≤≥]) ?"
            r"(?:(?P<bound>\d+(?:\.\d+)?%?)(?![,.:]?\d)|(?=[-₹$€£]?\d)))",
            rf"(?P<money>(?:₹(?! ?\d)|(?P<currency>{_CURRENCY}) ?"
            r"(?P<whole>\d+(?:,\d+)*)(?:\.(?P<fraction>\d+))?"
            rf"(?: (?P<scale>{_SCALES}){_WORD_END})?(?:/-)?(?: (?:{_CURRENCY_NAMES}){_WORD_END})?))",
        )
    )
)
_FIXED = {
    "pause": ", ",
    "tag": " ",
    "control": " ",
    "candra": "\u090d",
    "eyelash": "\u0931\u094d",
    "joiner": "",
    "hyphen": " ",
    "danda": "",
}


def espeak_text(text: str, espeak_voice: str) -> EspeakText:
    """Spellings that share a key are made one, since eSpeak NG would say some of them differently."""
    language = re.split(r"[-+]", espeak_voice.lower())[0]
    reading = EspeakText(text, tuple(range(len(text))))
    for pattern, respelt in respellings(text, language, to_anusvara=True):
        reading = reading.rewritten(pattern, respelt)
    return reading.rewritten(_TRAPS, partial(_replacement, language=language))


def markup_blanked(text: str) -> str:
    """`text` with a space for each character of the markup that is not spoken."""
    return _TRAPS.sub(lambda trap: " " * len(trap[0]) if trap["tag"] or trap["pause"] else trap[0], text)


def _replacement(trap: re.Match[str], language: str) -> str:
    words = _WORDS.get(language)
    match trap.lastgroup:
        case "za":
            return "\u091c" if language == "mr" else trap[0]
        case "decimal":
            return trap[0].replace(",", "") if words else trap[0]
        case "entity":
            return html.unescape(trap[0])
        case "bracket":
            return "(" if trap[0] == "[" else ")"
        case "unspaced":
            return f"{trap[0]} "
        case "lakhs":
            return _number(trap[0], language) if words else trap[0]
        case "minus":
            return f"{words.minus} " if words else "-"
        case "comparison":
            return f" {_compared(trap, words)} " if words else trap[0]
        case "money":
            return f" {_amount(trap, words, language)} " if words else trap[0]
    return _FIXED[str(trap.lastgroup)]


def _compared(trap: re.Match[str], words: _Words) -> str:
    sign = {"<=": "≤", ">=": "≥"}.get(trap["sign"], trap["sign"])
    phrase = words.comparisons[sign]
    return phrase.format(trap["bound"] or "") if trap["bound"] or phrase.endswith("{}") else trap[0]


def _number(grouped: str, language: str) -> str:
    """The English voices know no lakhs, and take Indian commas for the ends of numbers."""
    digits = grouped.replace(",", "")
    if language != "en" or not _IN_LAKHS.fullmatch(grouped):
        return digits
    crores, rest = divmod(int(digits), 10**7)
    counts = zip((crores, *divmod(rest, 10**5)), (" crore", " lakh", ""), strict=True)
    return " ".join(f"{count}{scale}" for count, scale in counts if count) or digits


def _amount(trap: re.Match[str], words: _Words, language: str) -> str:
    one, several, hundredths = words.currencies.get(trap["currency"], words.currencies["₹"])
    whole, fraction, scale = trap["whole"], trap["fraction"] or "", trap["scale"]
    if not whole:
        return several
    if scale or len(fraction) > 2:
        number = whole.replace(",", "") + (f".{fraction}" if fraction else "")
        return " ".join(filter(None, (number, scale, several)))
    units = f"{_number(whole, language)} {one if whole in ('1', '१') else several}"
    small = int(fraction.ljust(2, "0"))
    return f"{units} {small} {hundredths}" if small else units
