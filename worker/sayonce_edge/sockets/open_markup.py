"""Markup that still bears on the text when a flush or a wait has cut it short."""

import re

_TAG = re.compile(r"<(?P<closes>/)?(?P<name>[A-Za-z][\w:-]*)(?:\s[^<>]*|/)?>|(?<!\[)\[(?P<cue>[^\[\]]+)\]")
_CLOSING_TAG = re.compile(r"</[^<>]*>")
_UNFINISHED = re.compile(r"(?:<(?:[A-Za-z/][^<>]*)?|\[[^\[\]]*)\Z")
_ACTS_IN_PLACE = ("break", "mark", "bookmark", "audio")
_NEVER_CLOSED = ("br", "hr", "wbr", "img", "input", "link", "meta", "source", "col", "area", "embed", "track")
"""HTML's void elements."""
_KEY_NAME = re.compile(r"<[A-Z][a-z]+>")  # Press <Enter>.
# Saying [laughs] again before each sentence is worse than losing a mood, so only known manners last.
_MANNER = re.compile(
    r"whisper|shout|excited|happy|sad|angry|calm|curious|sarcastic|nervous|serious|cheerful|tired|sing"
    r"|\w+ly\Z|.* (?:accent|tone|voice)\Z",
    re.IGNORECASE,
)
_MAX_IN_FORCE = 8
_LONGEST_TAG = 256


class OpenMarkup:
    def __init__(self) -> None:
        self._elements: list[tuple[str, str]] = []
        self._settings: dict[str, str] = {}

    @property
    def opening(self) -> str:
        """What to put before the next text."""
        return "".join([*self._settings.values(), *(tag for _, tag in self._elements)])

    @property
    def closing(self) -> str:
        """What to put after the text read so far."""
        return "".join(f"</{name}>" for name, _ in reversed(self._elements))

    def read(self, text: str) -> None:
        for found in _TAG.finditer(text):
            tag, name = found[0], found["name"]
            if len(tag) > _LONGEST_TAG:
                continue
            if found["cue"]:
                if _MANNER.match(found["cue"]):
                    self._settings[""] = f"{tag} "
            elif found["closes"]:
                if self._elements and self._elements[-1][0] == name:
                    self._elements.pop()
            elif not (name in _ACTS_IN_PLACE or name.lower() in _NEVER_CLOSED or _KEY_NAME.match(tag)):
                self._open(name, tag)

    def _open(self, name: str, tag: str) -> None:
        if not tag.endswith("/>"):
            self._elements = [*self._elements, (name, tag)][:_MAX_IN_FORCE]
        elif name in self._settings or len(self._settings) < _MAX_IN_FORCE:
            self._settings[name] = tag


def without_closing_tags(text: str) -> str:
    return _CLOSING_TAG.sub("", text)


def ends_inside_tag(text: str) -> bool:
    return bool(_UNFINISHED.search(text[-_LONGEST_TAG:]))
