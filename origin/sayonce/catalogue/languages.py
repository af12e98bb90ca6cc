"""Recognising a language in a cell, a heading or a file's name."""

import re
from functools import cache
from pathlib import Path

from babel import Locale

from sayonce_edge.text.language import canonical

_TAG = re.compile(r"([a-z]{2,3})((?:[-_](?:latn|deva|arab|cyrl|hans|hant))?(?:[-_](?:[a-z]{2}|\d{3}))?)")
# Sarvam's spelling of Odia, and the codes that Java and Android keep for Hebrew and Indonesian.
_OTHER_CODES = {"od": "or", "iw": "he", "in": "id"}
# Most three-letter codes are also words, such as "new" and "men".
_LONG_CODES = frozenset({"brx", "doi", "fil", "kok", "mai", "mni", "yue"})
_USUALLY_WORDS = frozenset({"id", "in", "no", "sl", "sn", "sr", "to", "ts"})
_LOCALE_FOLDERS = frozenset({"locale", "locales", "_locales", "i18n", "l10n", "lang", "translations"})
_NAMED = {
    ".xml": r"phrase_(.+)",
    ".txt": r"(?:core|extra)-sounds-(.+)",
    ".properties": r".+?_([a-z]{2,3}(?:_[A-Z]\w+)?)",
    ".arb": r".+?_([a-z]{2,3}(?:_[A-Z]\w+)?)",
    **dict.fromkeys((".json", ".yaml", ".yml", ".po"), r"(?:.+\.)?([^.]+)"),
}


@cache
def _codes() -> dict[str, str]:
    """By the code itself, and by the language's name in English, Hindi and Marathi."""
    listed = [(code, name) for each in ("mr", "hi", "en") for code, name in Locale(each).languages.items()]
    names = {name.casefold(): code for code, name in listed} | {"हिंदी": "hi", "bengali": "bn", "oriya": "or"}
    return names | {code: code for code, _ in listed} | _OTHER_CODES


def language_of(value: str) -> str | None:
    """The tag for a value that is known to be a language, such as `mr_IN` or `Marathi`."""
    value = value.strip().casefold()
    if tag := _TAG.fullmatch(value):
        return canonical(_codes()[tag[1]] + tag[2]) if tag[1] in _codes() else None
    return canonical(_codes().get(value))


def language_named(name: str) -> str | None:
    """Like `language_of`, for a name that may be something else: `id` and `no` are not languages here."""
    name = name.strip().casefold()
    if tag := _TAG.fullmatch(name):
        is_word = tag[1] in _USUALLY_WORDS and tag[2][1:] in ("", "no")
        if is_word or (len(tag[1]) == 3 and tag[1] not in _LONG_CODES):
            return None
    return language_of(name)


def language_in_path(path: Path) -> str | None:
    """By each format's convention: `mr.json`, `locales/mr/`, `menu_mr.properties`, `values-mr/`."""
    suffix, folder = path.suffix.lower(), path.absolute().parent
    if suffix not in _NAMED:
        return None
    if (named := re.fullmatch(_NAMED[suffix], path.stem)) and (language := language_named(named[1])):
        return language
    if android := re.match(r"values-(?:b\+)?([a-z]{2,3})(?:[-+]r?([A-Z]\w+))?(?:-|$)", folder.name):
        return language_of("-".join(filter(None, android.groups())))
    if folder.name == "LC_MESSAGES":
        return language_of(folder.parent.name)
    return language_named(folder.name) if folder.parent.name in _LOCALE_FOLDERS else None
