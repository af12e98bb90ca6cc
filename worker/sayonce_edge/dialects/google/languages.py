"""Between Google's language codes and Sayonce's. Google wants a region, and calls Mandarin `cmn`."""

import re

from sayonce_edge.text.language import canonical

_CODE_IN_NAME = re.compile(r"([A-Za-z]{2,3}-(?:[A-Za-z]{2}|[0-9]{3}))-.+")
_USUAL_REGIONS = {"en": "US", "cmn": "CN"} | dict.fromkeys(
    ("bn", "gu", "hi", "kn", "ml", "mr", "pa", "ta", "te", "ur"), "IN"
)


def code_in_name(voice: str) -> str | None:
    """`mr-IN` for `mr-IN-Wavenet-A`. Gemini's voices, such as `Kore`, have none."""
    found = _CODE_IN_NAME.fullmatch(voice)
    return found[1] if found else None


def language_of_voice(voice: str) -> str | None:
    return standard_language(canonical(code_in_name(voice)))


def standard_language(language: str | None) -> str | None:
    return language and re.sub(r"^cmn\b", "zh", language)


def googles_code(language: str) -> str:
    first, *subtags = re.sub(r"^zh\b", "cmn", language).split("-")
    regions = (each.upper() for each in subtags if len(each) == 2 or each.isdigit())
    region = next(regions, _USUAL_REGIONS.get(first))
    return f"{first}-{region}" if region else first
