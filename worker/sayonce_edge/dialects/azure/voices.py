"""What the name of an Azure voice tells, and the list of voices."""

import re
from dataclasses import replace
from typing import Any

from sayonce_edge.dialects.dialect import VoiceList
from sayonce_edge.http.messages import Request
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.language import canonical, primary

STYLE = "express_as"
"""The option in which the engine finds a named style, beside the other attributes of its SSML."""
SDK_LOCALE = "en-US"
"""What the SDK and both frameworks write as the document's language, whichever voice speaks."""

_LIST = re.compile(r"(?:/tts)?/cognitiveservices/voices/list/?")
_LONG_NAME = re.compile(r"Microsoft Server Speech Text to Speech Voice \(([^,]+), ?([^,]+)\)")
_ONE_LOCALE = re.compile(r"([a-z]{2,3}(?:-[a-z]{4})?-[a-z]{2})-(?!.*(?:multilingual|:))", re.IGNORECASE)


def short_name(voice: str) -> str:
    return f"{found[1]}-{found[2]}" if (found := _LONG_NAME.fullmatch(voice)) else voice


def locale_of(language: str) -> str:
    """A canonical tag as Azure spells it: `mr-IN` for `mr`, and `en-GB` for `en-gb`."""
    first, *rest = (f"{language}-in" if language in ("mr", "hi") else language).split("-")
    return "-".join([first, *(each.upper() if len(each) == 2 else each.title() for each in rest)])


def chosen_language(language: str | None, voice: str) -> str | None:
    """The document's language, unless it is only the SDK's beside a voice. With no voice, it picks one."""
    return None if language and voice and locale_of(language) == SDK_LOCALE else language


def normalise(params: VoiceParams) -> VoiceParams:
    """A voice of one locale speaks it whether or not it is told to. Multilingual and HD voices do not."""
    voice, language, options = short_name(params.voice), params.language, dict(params.options)
    if found := _ONE_LOCALE.match(voice):
        own = canonical(found[1])
        if primary(language) in (None, primary(own)):
            language = own
            options.pop("lang", None)
    if isinstance(params.style, str):
        options[STYLE] = params.style
    return replace(params, voice=voice, language=language, style=None, options=options)


def listing(request: Request, voices: VoiceList) -> Any:
    if not _LIST.fullmatch(request.path):
        return None
    return [_listed(name, normalise(params).language) for name, params in voices.profiles.items()]


def _listed(name: str, language: str | None) -> dict[str, str]:
    names = dict.fromkeys(("Name", "ShortName", "DisplayName", "LocalName"), name)
    locale = locale_of(language) if language else ""
    return names | {"Locale": locale, "Gender": "Unknown", "VoiceType": "Neural", "Status": "GA"}
