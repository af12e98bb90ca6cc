"""A profile's `say_as`: whole words that are respelt for the engine, and so in the key."""

import re
from collections.abc import Sequence
from functools import lru_cache

from sayonce_edge.text.characters import DIGITS, HAN, JOINERS
from sayonce_edge.text.markup import MARKUP

SayAs = Sequence[tuple[str, str]]
"""Each word, and what is said in its place. Both are repaired."""

# Spelt out, since `\w` depends on the version of Unicode and leaves out vowel signs. Han has no word ends.
_IN_WORD = (
    f"[A-Za-z{DIGITS}{JOINERS}\xc0-\xd6\xd8-\xf6\xf8-\u05bd\u05d0-\u05ea\u0620-\u065f\u066e-\u06d3"
    "\u0900-\u0963\u0971-\u0dff\u1e00-\u1fff\uac00-\ud7a3]"
)
_NO_WORD_ENDS = re.compile(f"[{HAN}\u0e00-\u0eff\u3040-\u30ff]")
# "Qwikr's" holds the word, and "don't" does not hold "don". Nor does "4.50" hold "50".
_START = rf"(?<!{_IN_WORD})(?<!{_IN_WORD}['’])(?<![{DIGITS}][.,:])"
_END = rf"(?!{_IN_WORD})(?!['’](?![sS](?!{_IN_WORD})){_IN_WORD})(?!(?<=[{DIGITS}])[.,:][{DIGITS}])"
_ESCAPE = "&(?:[a-z]+|#[0-9]+);"


def respelt(repaired: str, say_as: SayAs) -> str:
    """Tags stay as they are, and a replacement is not looked at again."""
    if not say_as:
        return repaired
    pattern, replacements = _compiled(say_as)
    return pattern.sub(lambda found: replacements.get(found[0], found[0]), repaired)


@lru_cache(64)
def _compiled(say_as: SayAs) -> tuple[re.Pattern[str], dict[str, str]]:
    """Case works as in a spelling checker: `nice` covers Nice and NICE, and `Nice` does not cover nice."""
    replacements = {word.upper(): said for word, said in say_as}
    replacements |= {word[:1].upper() + word[1:]: said for word, said in say_as}
    replacements |= dict(say_as)
    replacements |= {word.replace("&", "&amp;"): said for word, said in replacements.items()}  # in SSML
    longest_first = sorted(replacements, key=len, reverse=True)
    spaced = "|".join(re.escape(word) for word in longest_first if not _NO_WORD_ENDS.search(word))
    unspaced = [re.escape(word) for word in longest_first if _NO_WORD_ENDS.search(word)]
    choices = [MARKUP.pattern, *unspaced, *([f"{_START}(?:{spaced}){_END}"] if spaced else []), _ESCAPE]
    return re.compile("|".join(choices)), replacements
