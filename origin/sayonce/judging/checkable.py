"""What a text lets us check, and in which language."""

import html
import re
import unicodedata
from dataclasses import dataclass

from babel.core import get_global

from sayonce.alignment.words import is_letter, without_markup
from sayonce_edge.text.language import canonical, primary
from sayonce_edge.text.markup import is_audio_tag, strip_markup
from sayonce_edge.text.reply_language import guess_language

# Tags that change how the words are said, but not which.
_PLAIN_TAG = re.compile(r"<(?:\?xml|/?(?:speak|break|prosody|emphasis|p|s|mark|bookmark|voice))\b[^<>]*>")
_SUBSTITUTION = re.compile(r"""<sub\s+alias\s*=\s*(["'])([^<>]*?)\1\s*>[^<>]*</sub\s*>""")
_IN_BRACKETS = re.compile(r"(?<!\[)\[([^\[\]]+)\](?!\])")
_ONE_SCRIPT = {"HIRAGANA": "CJK", "KATAKANA": "CJK", "KATAKANA-HIRAGANA": "CJK", "IDEOGRAPHIC": "CJK"}
_LATIN = {"LATIN", "MASCULINE", "FEMININE", "MODIFIER", "MICRO", "FULLWIDTH"}
# These do not write all of their sounds, so eSpeak's reading of them is a guess.
_GUESSED_SCRIPTS = {"CJK", "ARABIC", "HEBREW", "THAI"}
_WORD_LIST = re.compile(r"(?:(.+),\n\1\.(?:\n|$))+")


@dataclass(frozen=True, slots=True)
class Checkable:
    plain: str
    """See `words_to_say`."""
    language: str | None
    """`None` for a text that shows only its script."""
    is_latin: bool
    obstacle: str | None
    """Why a good take may differ from the text as we read it. The rest of a sentence."""
    has_tags: bool
    """Such as `[sighs]`, which may ask for sounds that are not words."""
    hides_words: bool
    """Whether some of what should be said is not in `plain`, so that the take cannot be passed."""
    is_guessed: bool
    """Whether eSpeak's reading of some of it is a guess."""
    may_only_gain: bool
    """Whether its one obstacle is audio tags, which may add sounds to the words but take none away."""

    @property
    def has_words(self) -> bool:
        return any(map(is_letter, self.plain))

    @property
    def is_word_list(self) -> bool:
        """The words that values are composed of, each in two tunes."""
        return bool(_WORD_LIST.fullmatch(self.plain))

    @property
    def may_be_english(self) -> bool:
        return self.is_latin and primary(self.language) in ("en", None)


def words_to_say(text: str) -> str:
    """Spaces for its markup, except what asks for words: a `<sub>`'s alias, and brackets such as [Enter]."""
    text = _SUBSTITUTION.sub(lambda found: html.unescape(found[2]), text)
    return without_markup(_IN_BRACKETS.sub(_unless_a_tag, text))


def _unless_a_tag(found: re.Match[str]) -> str:
    return found[0] if is_audio_tag(found[1]) or strip_markup(found[0]) else f" {found[1]} "


def checkable(text: str, language: str | None) -> Checkable:
    plain = words_to_say(text)
    names = (unicodedata.name(letter, "").partition(" ")[0] for letter in set(plain) if letter.isalpha())
    scripts = {"LATIN" if name in _LATIN else _ONE_SCRIPT.get(name, name) for name in names}
    try:
        language = canonical(language)
    except ValueError:  # Such as "auto".
        language = None
    language = None if language in ("und", "mul") else language
    if not language or (primary(language) == "en" and scripts and "LATIN" not in scripts):
        language = guess_language(text)
    is_latin = scripts <= {"LATIN"}
    tagged = _PLAIN_TAG.sub("", text)
    has_tags, obstacle = strip_markup(tagged) != tagged, None
    if has_tags:
        obstacle = "markup may change what is said"
    elif len(scripts) > 1:
        obstacle = "the text mixes scripts"
    elif scripts == {"LATIN"} and not _is_written_in_latin(primary(language)):
        obstacle = "the text is not in its language's script"
    elif scripts & _GUESSED_SCRIPTS:
        obstacle = "eSpeak reads this script poorly"
    hides_words = "[[" in text or (len(scripts) > 1 and primary(language) == "en")
    hides_words = hides_words and obstacle is not None
    is_guessed = bool(scripts & _GUESSED_SCRIPTS)
    may_only_gain = has_tags and is_latin and "<" not in tagged
    return Checkable(plain, language, is_latin, obstacle, has_tags, hides_words, is_guessed, may_only_gain)


def _is_written_in_latin(language: str | None) -> bool:
    return "_Latn" in get_global("likely_subtags").get(language or "en", "_Latn")
