"""XML: Android's strings.xml, and FreeSWITCH's phrase lists and macros."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from sayonce.catalogue.languages import language_of
from sayonce.catalogue.rows import Item, LeftOut, Problem, message, script
from sayonce.text_files import Unreadable
from sayonce_edge.http.fields import MAX_DEPTH

_LINE = " line"
"""The attribute that an element's line is kept in. No attribute in a file can have this name."""
_ANDROID_TOKEN = re.compile(r'\\u([0-9a-fA-F]{4})|\\(.)|"', re.DOTALL)
_ANDROID_REFERENCE = re.compile(r"[@?](?:[\w.]+:)?\w+/[\w.]+|@null")
_FREESWITCH_VARIABLE = re.compile(r"\$(\d)|(?<!\$)\$\{([\w.-]+)\}")
_FREESWITCH_EXPANSION = re.compile(r"\$?\$\{[^{}]{0,80}\}?")
_MAX_REFERENCES = 16


def xml_entries(path: Path) -> Iterator[Item]:
    root = _parsed(path)
    if root.tag == "resources":
        return _android(root)
    if root.find(".//prompt[@phrase]") is not None or root.find(".//macro") is not None:
        return _freeswitch(root, None, "")
    raise Unreadable(
        f"It is XML with the root <{root.tag[:40]}>, not Android's strings or FreeSWITCH's phrases."
    )


def _parsed(path: Path) -> Element:
    """Expat fetches no external entity, and limits how far an internal one expands."""
    builder, parser, depth = TreeBuilder(), expat.ParserCreate(), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > MAX_DEPTH:
            raise Unreadable(f"By line {parser.CurrentLineNumber} it is nested too deeply.")
        builder.start(tag, attributes | {_LINE: str(parser.CurrentLineNumber)})

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def unread_entity(*_: object) -> int:
        raise Unreadable(f"Line {parser.CurrentLineNumber} uses an entity from another file. Write it out.")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    parser.ExternalEntityRefHandler = parser.SkippedEntityHandler = unread_entity
    try:
        with path.open("rb") as file:
            parser.ParseFile(file)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise Unreadable(f"It is not valid XML: {error}.") from None
    return builder.close()


def _android(root: Element) -> Iterator[Item]:
    strings = {f"@string/{each.get('name')}": _written(each) for each in root.findall("string")}
    for resource in root:
        name = resource.get("name", "")
        if resource.tag == "string" or (resource.tag, resource.get("type")) == ("item", "string"):
            items = [(name, resource)]
        elif resource.tag in ("plurals", "string-array"):
            items = [(f"{name}.{item.get('quantity', at)}", item) for at, item in enumerate(resource)]
        else:
            continue
        for its_name, item in items:
            line, text = int(item.attrib[_LINE]), _written(item)
            for _ in range(_MAX_REFERENCES):
                text = strings.get(text, text)
            if resource.get("translatable") == "false":
                yield LeftOut(line, 'marked translatable="false"')
            elif _ANDROID_REFERENCE.fullmatch(text):
                yield Problem(line, f"It refers to {text[:80]}, which is not a text in this file.")
            else:
                yield message(line, its_name, _unescaped(text), root.get("tools:locale"))


def _written(element: Element) -> str:
    """Tags such as <b> and <xliff:g> are dropped, and what they hold is kept."""
    return " ".join("".join(element.itertext()).split())


def _unescaped(text: str) -> str:
    def meant(found: re.Match[str]) -> str:
        return chr(int(found[1], 16)) if found[1] else {"n": "\n", "t": " "}.get(found[2], found[2] or "")

    # An emoji is escaped as two surrogates, which this joins.
    return _ANDROID_TOKEN.sub(meant, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _freeswitch(element: Element, language: str | None, folder: str) -> Iterator[Item]:
    """A prompt's id is its path under the voice's folder, such as `ivr/ivr-welcome`."""
    line = int(element.attrib[_LINE])
    if element.tag == "prompt":
        name = element.get("filename", "").removesuffix(".wav")
        if element.get("type") in ("tone", "music"):
            yield LeftOut(line, "a tone or music, not speech")
        else:
            yield script(line, name and folder + name, element.get("phrase", ""), language)
    elif element.tag == "macro":
        yield from _macro(element, language)
    elif element.tag == "language":
        for child in element:
            named = element.get("name") or (child.tag if language_of(child.tag) else None)
            for each in child if named == child.tag else [child]:
                yield from _freeswitch(each, named, "")
    else:
        for child in element:
            yield from _freeswitch(
                child, language, "" if element.tag == "include" else f"{folder}{element.tag}/"
            )


def _macro(macro: Element, language: str | None) -> Iterator[Item]:
    spoken = macro.findall(".//action[@function='speak-text']")
    for action in macro.iter("action"):
        line, name = int(action.attrib[_LINE]), macro.get("name", "")
        if action not in spoken:
            yield LeftOut(line, "an action other than speak-text")
            continue
        text = _FREESWITCH_VARIABLE.sub(r"{\1\2}", action.get("data", ""))
        if expansion := _FREESWITCH_EXPANSION.search(text):
            yield Problem(line, f"{expansion[0]} is filled in by FreeSWITCH. Write the words out.")
            continue
        yield message(line, f"{name}.{spoken.index(action)}" if len(spoken) > 1 else name, text, language)
