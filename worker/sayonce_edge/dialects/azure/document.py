"""An SSML document as a request.

What stands around the whole text becomes voice parameters, so that plain sentences are shared with other
documents and other dialects. If any markup is left, the text stays SSML.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

from sayonce_edge.dialects.azure import prosody
from sayonce_edge.dialects.azure.voices import chosen_language, locale_of, short_name
from sayonce_edge.dialects.parsing import text_and_turns
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.http.fields import Fields, checked_name
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.ssml import (
    SSML,
    Element,
    Node,
    descendants,
    elements,
    invalid_ssml,
    read_ssml,
    without_blanks,
    written,
)

_WRAPPERS = {
    "lang": {"xml:lang"},
    "mstts:express-as": {"style", "styledegree", "role"},
    "prosody": prosody.ATTRIBUTES,
    "emphasis": {"level"},
}
"""With the attributes that mean the same on each sentence as on the whole. A `contour` does not."""
_PIPECATS_SILENCE = Element("mstts:silence", {"type": "Sentenceboundary", "value": "20ms"})
"""Pipecat adds it to every request, which is one sentence. Between sentences, the pauses are Sayonce's."""
_INDENTED = re.compile(r"[ \t]*\n[ \t]")
_SPACES = re.compile(r"[ \t\n]+")


def speech_from(document: str | bytes, query: Mapping[str, str]) -> SpeechRequest:
    root = read_ssml(document)
    voices = _voices_in(root)
    params = _voice_params(root, voices[0], query)
    if len(voices) == 1:
        params, content = _unwrapped(params, voices[0].children)
        contents = [content]
    elif any(_options_of(voice) for voice in voices):
        raise Refusal(Cause.UNSUPPORTED_OPTION, "With several voices, <voice> may have only a name.")
    else:
        contents = [voice.children for voice in voices]
    markup = {element.name for content in contents for element in descendants(content)}
    texts = [_text_of(content, is_ssml=bool(markup)) for content in contents]
    params = _with_options(params, {SSML: True}) if markup else params
    # The file at a URL may change, or be one person's, so a reply that plays one is never kept.
    speech = SpeechRequest("azure", texts[0], params, zero_retention="audio" in markup)
    if len(voices) == 1:
        return speech
    inputs = [{"text": text, "voice_id": _name(voice)} for text, voice in zip(texts, voices, strict=True)]
    text, turns = text_and_turns(inputs)
    return replace(speech, text=text, turns=turns)


def _voices_in(root: Element) -> list[Element]:
    """A document that names none is spoken by the default voice."""
    voices = [element for element in descendants(root.children) if element.name == "voice"]
    if not voices:
        return [Element("voice", {}, root.children)]
    if any(element.name == "mstts:backgroundaudio" for element in elements(root.children)):
        raise Refusal(Cause.UNSUPPORTED_OPTION, "Sayonce does not take <mstts:backgroundaudio>.")
    if voices != without_blanks(root.children):
        raise invalid_ssml("<speak> must hold only <voice> elements, and they may not be nested")
    if len(voices) > 1 and not all(map(_name, voices)):
        raise invalid_ssml("each <voice> must have a name")
    return [voice for voice in voices if without_blanks(voice.children)] or voices[:1]


def _name(voice: Element) -> str:
    name = short_name(voice.attributes.get("name", "").strip())
    return name and checked_name("voice name", name)


def _options_of(voice: Element) -> dict[str, str]:
    """Beside a name, a gender and a locale only describe the voice."""
    described = ("name", "gender", "xml:gender", "xml:lang")
    return {name: value for name, value in voice.attributes.items() if name not in described}


def _voice_params(root: Element, voice: Element, query: Mapping[str, str]) -> VoiceParams:
    options = _options_of(voice)
    if unknown := sorted(options.keys() - {"effect", "parameters"}):
        raise Refusal(Cause.UNSUPPORTED_OPTION, f"Sayonce does not take `{unknown[0][:40]}` on <voice>.")
    language = Fields(root.attributes | voice.attributes).language("xml:lang")
    name = _name(voice)
    return VoiceParams(name, language=chosen_language(language, name), options=options, query=query)


def _unwrapped(params: VoiceParams, content: list[Node]) -> tuple[VoiceParams, list[Node]]:
    content = [node for node in content if node != _PIPECATS_SILENCE]
    match [element for element in elements(content) if element.name == "lexicon"]:
        case [Element(_, {"uri": uri}, []) as lexicon]:
            params = _with_options(params, {"lexicon": uri})
            content.remove(lexicon)
    unused = dict(_WRAPPERS)  # A second wrapper of one kind builds on the first, so it stays markup.
    while True:
        match without_blanks(content):
            case [Element(name, attributes, inner)] if name in unused and attributes.keys() <= unused[name]:
                params, content = _with_wrapper(params, name, attributes), inner
                del unused[name]
            case _:
                return params, content


def _with_wrapper(params: VoiceParams, name: str, attributes: dict[str, str]) -> VoiceParams:
    given = Fields(attributes)
    match name:
        case "prosody":
            return prosody.with_prosody(params, attributes)
        case "emphasis":
            return _with_options(params, {"emphasis": given.name("level") or "moderate"})
        case "lang":
            if (language := given.language("xml:lang")) is None:
                raise invalid_ssml("<lang> must have xml:lang")
            return _with_options(replace(params, language=language), {"lang": locale_of(language)})
        case _:
            return _with_options(replace(params, style=given.name("style")), given.rest)


def _with_options(params: VoiceParams, options: Mapping[str, object]) -> VoiceParams:
    return replace(params, options={**params.options, **options})


def _text_of(content: list[Node], *, is_ssml: bool) -> str:
    """A line break is a pause, unless the document is indented and so breaks its lines anywhere."""
    text = written(content) if is_ssml else "".join(node for node in content if isinstance(node, str))
    return (_SPACES.sub(" ", text) if _INDENTED.match(text) else text).strip()
