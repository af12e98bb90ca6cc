"""Google's two kinds of marked input. One with nothing but words in it is plain text, on any engine."""

import re
from dataclasses import replace

from sayonce_edge.dialects.google.languages import language_of_voice, standard_language
from sayonce_edge.http.fields import Fields
from sayonce_edge.model.request import MIN_SPEED, SEMITONES
from sayonce_edge.model.voice_params import MARKUP, VoiceParams
from sayonce_edge.text.ssml import SSML, Element, Node, descendants, read_ssml, without_blanks, written

_TAG = re.compile(r"\[[^\[\]]+\]")
_SPACES = re.compile(r"[ \t\r\n]+")
_GAPS = {"s": "\n", "p": "\n\n"}
"""What stands for a sentence's and a paragraph's bounds in plain text."""
_PERCENT = re.compile(r"([0-9]{1,3}(?:\.[0-9]{1,6})?)%")
_SEMITONES = re.compile(r"([+-][0-9]{1,2}(?:\.[0-9]{1,6})?)st")
_FASTEST = 2
"""Of `speakingRate`. SSML can go faster."""


def marked_as(kind: str, params: VoiceParams) -> VoiceParams:
    return replace(params, options={**params.options, kind: True})


def has_tags(markup: str) -> bool:
    """Such as `[pause long]`."""
    return bool(_TAG.search(markup))


def from_markup(markup: str, params: VoiceParams) -> tuple[str, VoiceParams]:
    return markup, marked_as(MARKUP, params) if has_tags(markup) else params


def from_ssml(ssml: str, params: VoiceParams) -> tuple[str, VoiceParams]:
    """Elements around the whole text become parameters where they can, so that its sentences are shared."""
    nodes = _tidied(read_ssml(ssml).children)
    while True:
        match without_blanks(nodes):
            case [Element() as wrapper] if lifted := _lifted(wrapper, params):
                nodes, params = wrapper.children, lifted
            case _:
                break
    if all(each.name in _GAPS and not each.attributes for each in descendants(nodes)):
        return _plain(nodes).strip(), params
    return written(nodes).strip(), marked_as(SSML, params)


def _tidied(nodes: list[Node]) -> list[Node]:
    """In SSML a line break is only a space. A mark makes no sound, and no time points are given."""
    return [
        _SPACES.sub(" ", node) if isinstance(node, str) else replace(node, children=_tidied(node.children))
        for node in nodes
        if isinstance(node, str) or node.name != "mark" or node.children
    ]


def _plain(nodes: list[Node]) -> str:
    text = ""
    for node in nodes:
        if isinstance(node, str):
            text += node
            continue
        gap, before = _GAPS[node.name], text.rstrip(" ")
        text = (before if before.endswith(gap) else before + gap) + _plain(node.children).strip() + gap
    return text


def _lifted(wrapper: Element, params: VoiceParams) -> VoiceParams | None:
    """`params` with the element's effect, if they can hold all of it."""
    given = wrapper.attributes
    if wrapper.name == "voice" and "name" in given and given.keys() <= {"name", "language", "gender"}:
        return _with_voice(params, Fields(given, "voice."))
    if wrapper.name == "prosody" and given.keys() <= {"rate", "pitch"}:
        return _with_prosody(params, given.get("rate", "100%"), given.get("pitch", "+0st"))
    return None


def _with_voice(params: VoiceParams, given: Fields) -> VoiceParams:
    name, language = given.name("name") or "", standard_language(given.language("language"))
    language = language or language_of_voice(name) or params.language
    return replace(params.without(["options.ssml_gender"]), voice=name, language=language)


def _with_prosody(params: VoiceParams, rate: str, pitch: str) -> VoiceParams | None:
    """Google gives no figures for names such as `slow`, so those stay SSML."""
    percent, semitones = _PERCENT.fullmatch(rate), _SEMITONES.fullmatch(pitch)
    if not (percent and semitones):
        return None
    speed = (params.speed or 1) * float(percent[1]) / 100
    height = (params.pitch or 0) + float(semitones[1]) / SEMITONES
    if not (MIN_SPEED <= speed <= _FASTEST and -1 <= height <= 1):
        return None
    return replace(params, speed=params.speed if rate == "100%" else round(speed, 6), pitch=height or None)
