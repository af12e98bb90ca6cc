"""Turning other tools' placeholders into a template's slots."""

import html
import re
from enum import Enum, auto
from itertools import count


class Syntax(Enum):
    OWN = auto()
    """A Sayonce catalogue: `{{` is a brace, and `${amount}` is a dollar sign before a slot."""
    TRANSLATION = auto()
    """A file that was written for another tool."""


_NAME = r"\w[\w.\-\u0900-\u097f]{0,60}"
_TYPED = rf"\{{{_NAME}: ?(?i:number|digits|money|date|time)\}}"
# "50%off" and "20% discount" hold no placeholder, so a bare one may not follow a digit or have a space flag.
_PRINTF = (
    rf"(?:%(?P<position>\d{{1,2}})\$|%[(<](?P<keyword>{_NAME})[)>]|(?<!\d)%)"
    r"[-+#,]?\d{0,3}(?:\.\d{1,2})?(?:ll?|h)?"
)
_OWN = re.compile(rf"(?P<percent>%%)|{_PRINTF}[sdif@](?![A-Za-z])|%\{{(?P<ruby>{_NAME})\}}")
_TRANSLATION = re.compile(
    "|".join(
        [
            r"(?P<percent>%%)",
            r"(?P<newline>%n\b)",
            r"%(?P<symfony>[a-z_]{3,40})%(?!\w)|\$(?P<chrome>[A-Z_]{2,40})\$",
            rf"{_PRINTF}(?:[sd@]|(?:[ifuxXcgerS]|t[A-Za-z])(?![A-Za-z]))",
            rf"\{{{{2,3}}-? *(?P<mustache>{_NAME}) *(?:[,|][^{{}}]{{0,80}})?\}}{{2,3}}",
            r"(?P<brace>\{\{|\}\})",
            rf"(?P<typed>{_TYPED})",
            rf"(?!.{_TYPED})(?P<sign>[%$])?\{{ *(?P<braced>{_NAME})? *(?:[,:!][^{{}}]{{0,80}})?\}}",
        ]
    )
)
_NAMING_GROUPS = ("position", "keyword", "ruby", "symfony", "chrome", "mustache", "braced")
_CHOICE = re.compile(r"\{\s*[\w.]+\s*,\s*(plural|selectordinal|select|choice)\s*,")
_REFERENCE = re.compile(r"\$t\([^()]{1,80}\)|(?<!\S)@(?:\.\w+)?:[\w.]+|\{%.{0,80}?%\}")
_BRACED = re.compile(r"\{[^{}]*\}")
_COUNT = re.compile(r"\{ *(?:count|n) *\}")
_BAR_AFTER_OTHER_SCRIPT = re.compile(r"[^\s|\u0900-\u0dff] {0,4}\|")
_MONEY = re.compile(r"amount|amt|price|cost|total|balance|fees?\b|due|charge|payment|^\d+$", re.IGNORECASE)
_STYLING = re.compile(
    r"</?(?:b|i|u|a|em|strong|span|font|small|big|\d+)(?:\s+[\w-]+\s*=[^<>]*)?\s*/?>", re.IGNORECASE
)
_ENTITY = re.compile(r"&#?\w{1,10};")
_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)


def with_slots(text: str, syntax: Syntax) -> str:
    """Placeholders with no name are numbered from 1. Raises `ValueError` for what cannot be a slot."""
    if choice := _CHOICE.search(text):
        raise ValueError(f"An ICU {choice[1]} cannot be a slot. Write each of its forms as its own row.")
    if syntax is Syntax.TRANSLATION:
        if reference := _REFERENCE.search(text):
            raise ValueError(f"{reference[0]} is filled in by your app. Write the words out.")
        if _has_plural_forms(text):
            raise ValueError("Bars divide it into plural forms. Write each of its forms as its own row.")
        text = _STYLING.sub("", _LINE_BREAK.sub(" ", text))
        text = _ENTITY.sub(lambda found: html.unescape(found[0]), text)
    elif all(found["percent"] for found in _OWN.finditer(text)):
        return text
    unnamed = count(1)

    def slot(found: re.Match[str]) -> str:
        groups = found.groupdict()
        if groups["percent"]:
            return "%"
        if groups.get("newline"):
            return " "
        if groups.get("brace") or groups.get("typed"):
            return found[0].replace(".", "_")
        name = next(filter(None, map(groups.get, _NAMING_GROUPS)), None) or str(next(unnamed))
        # The $ of `${name}` belongs to the placeholder, but that of `${amount}` is said.
        dollar = "$" if groups.get("sign") == "$" and _MONEY.search(name) else ""
        return f"{dollar}{{{name.replace('.', '_')}}}"

    return (_OWN if syntax is Syntax.OWN else _TRANSLATION).sub(slot, text)


def _has_plural_forms(text: str) -> bool:
    """As in vue-i18n's "one apple | {count} apples". A bar is also a danda, a table's edge or a filter."""
    bare = _BRACED.sub("0", text)
    if "|" not in bare or bare.endswith("|") or "|\n" in bare:
        return False
    return bool(_COUNT.search(text) or _BAR_AFTER_OTHER_SCRIPT.search(bare))
