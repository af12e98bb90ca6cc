"""Reading a client's SSML into a small tree, and writing one out with its text escaped."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from sayonce_edge.errors import Cause, Refusal

SSML = "ssml"
"""The option that is true when a request's text is SSML content: elements, and text that is escaped.

It is in the key, so text that only looks like markup never shares audio with markup.
"""
MAX_DEPTH = 16
MAX_ELEMENTS = 2000
MAX_SIZE = 256 * 1024
SYNTHESIS = "http://www.w3.org/2001/10/synthesis"
MSTTS = "http://www.w3.org/2001/mstts"

# XML libraries invent prefixes, such as `ns0`, so these namespaces get their usual ones back.
_PREFIXES = {
    scheme + uri.removeprefix("http"): prefix
    for uri, prefix in ((SYNTHESIS, ""), (MSTTS, "mstts:"))
    for scheme in ("http", "https")
}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class Element:
    name: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: "list[Node]" = field(default_factory=list)
    """No two strings are neighbours in a tree that was read."""


Node = Element | str


def invalid_ssml(problem: str) -> Refusal:
    return Refusal(Cause.INVALID_REQUEST, f"Invalid SSML: {problem}.")


def read_ssml(document: str | bytes) -> Element:
    """Its `speak` element, without comments or namespace declarations. Raises a `Refusal`."""
    if len(document) > MAX_SIZE:
        raise Refusal(Cause.BODY_TOO_LARGE, f"The SSML is over {MAX_SIZE // 1024} KiB.")
    builder, parser = _TreeBuilder(), expat.ParserCreate()
    parser.StartDoctypeDeclHandler = _refuse_doctype  # Entities can be declared nowhere else.
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.text.append
    try:
        parser.Parse(document.lstrip(), True)
    except expat.ExpatError as error:
        raise invalid_ssml(f"{error}. In text, write & as &amp; and < as &lt;") from None
    except (LookupError, ValueError):
        raise invalid_ssml("it must be UTF-8") from None
    [root] = elements(builder.document.children)
    if root.name != "speak":
        raise invalid_ssml("its root must be <speak>")
    return root


def _refuse_doctype(*_: object) -> None:
    raise invalid_ssml("it may have no DOCTYPE and no entities of its own")


class _TreeBuilder:
    def __init__(self) -> None:
        self.document = Element("")
        self.text: list[str] = []
        """The pieces since the last tag."""
        self._open = [self.document]
        self._count = 0
        self._prefixes: dict[str, str] = {}

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._count += 1
        if len(self._open) > MAX_DEPTH or self._count > MAX_ELEMENTS:
            raise invalid_ssml(f"it may hold {MAX_ELEMENTS:,} elements, nested at most {MAX_DEPTH} deep")
        for declaration in [each for each in attributes if each.partition(":")[0] == "xmlns"]:
            if (usual := _PREFIXES.get(attributes.pop(declaration))) is not None and ":" in declaration:
                self._prefixes[declaration.removeprefix("xmlns:")] = usual
        prefix, _, local = name.rpartition(":")
        element = Element(self._prefixes[prefix] + local if prefix in self._prefixes else name, attributes)
        self._end_text()
        self._open[-1].children.append(element)
        self._open.append(element)

    def end(self, _name: str) -> None:
        self._end_text()
        self._open.pop()

    def _end_text(self) -> None:
        if self.text:
            self._open[-1].children.append("".join(self.text))
            self.text.clear()


def elements(nodes: Iterable[Node]) -> list[Element]:
    return [node for node in nodes if isinstance(node, Element)]


def descendants(nodes: Iterable[Node]) -> Iterator[Element]:
    """Every element among or inside `nodes`, in the order of the document."""
    for element in elements(nodes):
        yield element
        yield from descendants(element.children)


def without_blanks(nodes: Iterable[Node]) -> list[Node]:
    return [node for node in nodes if isinstance(node, Element) or node.strip()]


def written(nodes: Iterable[Node]) -> str:
    """As XML, with one spelling for equal trees. A string stays text, whatever it holds."""
    return "".join(escaped(node) if isinstance(node, str) else _element(node) for node in nodes)


def _element(element: Element) -> str:
    values = {name: escaped(value).replace('"', "&quot;") for name, value in element.attributes.items()}
    start = element.name + "".join(f' {name}="{values[name]}"' for name in sorted(values))
    return f"<{start}>{written(element.children)}</{element.name}>" if element.children else f"<{start}/>"


def escaped(text: str) -> str:
    """A character that XML cannot carry becomes a space."""
    return _NOT_IN_XML.sub(" ", text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
