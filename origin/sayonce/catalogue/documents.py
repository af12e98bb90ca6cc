"""JSON Lines, JSON, ARB and YAML. Every scalar stays as it was written, so `no` and `010` are strings."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from sayonce.catalogue.columns import columns_of
from sayonce.catalogue.languages import language_named, language_of
from sayonce.catalogue.placeholders import Syntax
from sayonce.catalogue.rows import MAX_ROWS, SENTENCE_ENDS, BadRow, Draft, Item, LeftOut, Problem, message
from sayonce.catalogue.tables import heading, json_lines
from sayonce.text_files import Unreadable
from sayonce_edge.http.fields import MAX_DEPTH

_NULLS = ("", "~", "null")
_MAX_NODES = 30 * MAX_ROWS
_ROW_FIELDS = frozenset({"id", "text", "voice", "values"})
_LANGUAGE_KEYS = ("@@locale", "language", "locale", "lang")
_REMARKS = frozenset({"comment", "comments", "notes", "remarks", "todo"})
_NOTES = _REMARKS | {"description", "desc", "note", "context", "placeholders", "meaning"}
"""Beside a row's text, these are for people."""
_METADATA = re.compile(
    r"[@$].*|//.*|_+(?:comment|meta|note|desc).*|_.*\.comment|meta(?:data)?", re.IGNORECASE
)
_NOT_SPEECH = re.compile(
    r"true|false|\w+://\S+|\.{0,2}/\S+|\S+\.(?:wav|mp3|ogg|png|svg|js|json)|[\^~v]?\d+(?:\.\d+){2}"
)
_SETTING = "a setting, a link or a file's name, not speech"
_SURROGATE_PAIR = re.compile(r"(?<!\\)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)


def json_entries(lines: Iterable[str]) -> Iterator[Item]:
    for row in json_lines(lines, parse_int=str, parse_float=str):
        yield from [row] if isinstance(row, Problem) else _row(*row)


def _row(line: int, value: Any, **defaults: str | None) -> Iterator[Item]:
    if isinstance(value, str | None):
        value = {"text": value}
    if not isinstance(value, dict):
        yield Problem(line, "A row must be a text, or have the fields `id` and `text`.")
    elif "role" in value and ("content" in value or value["role"] in ("user", "customer")):
        raise Unreadable("It looks like a log. `sayonce replay LOG --suggest FILE` makes a catalogue of one.")
    elif columns := columns_of(tuple(value)):
        yield from columns.entries(line, list(value.values()), **defaults)
    else:
        yield Problem(line, "The row has no `text`.")


def yaml_entries(lines: Sequence[str], *, is_json: bool) -> list[Item]:
    """JSON is read as YAML too, because the `json` module cannot say which line a row is on."""
    text = "".join(lines)
    if is_json:
        # JSON may escape an emoji as two surrogates, which libyaml refuses.
        text = _SURROGATE_PAIR.sub(lambda pair: str(json.loads(f'"{pair[0]}"')), text)
    document = _Document(lines)
    try:
        entries = [entry for root in yaml.compose_all(text, _Loader) for entry in document.entries(root)]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        advice = "" if is_json else " Quote any text that starts with { or % or has a colon in it."
        line, kind = mark.line + 1 if mark else 1, "JSON" if is_json else "YAML"
        raise Unreadable(f"Line {line} is not valid {kind}: {error.problem}.{advice}") from None
    except yaml.YAMLError:
        raise Unreadable("It is not valid YAML or JSON: it has a control character.") from None
    if 2 * sum(isinstance(each, LeftOut) and each.reason == _SETTING for each in entries) > len(entries):
        raise Unreadable("Most of its values are settings, links or numbers. It is not a file of prompts.")
    return entries


class _Loader(yaml.composer.Composer, yaml.CBaseLoader):
    """libyaml's parser under Python's composer, where depth and size can be limited."""

    def __init__(self, text: str) -> None:
        yaml.CBaseLoader.__init__(self, text)
        yaml.composer.Composer.__init__(self)
        self._depth = self._nodes = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._depth, self._nodes = self._depth + 1, self._nodes + 1
        _check_size(parent, self._depth, self._nodes)
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node


def _check_size(node: Node, depth: int, nodes: int) -> None:
    if depth > MAX_DEPTH + 2 or nodes > _MAX_NODES:
        raise Unreadable(f"By line {_line(node)} it is nested too deeply, or has too many parts.")


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1


def _pairs(node: MappingNode) -> list[tuple[ScalarNode, Node]]:
    """A mapping's keys and values, with those that `<<` merges in."""
    own = [(key, value) for key, value in node.value if key.value != "<<"]
    merged = [value for key, value in node.value if key.value == "<<"]
    if not all(
        isinstance(each, MappingNode) and all(key.value != "<<" for key, _ in each.value) for each in merged
    ):
        raise Unreadable(f"Near line {_line(node)}, << must be given one mapping, with no << of its own.")
    inherited = [pair for each in merged for pair in each.value]
    for key, _ in (*own, *inherited):
        if not isinstance(key, ScalarNode):
            raise Unreadable(
                f"Line {_line(key)} has a list or mapping for a name. Quote a text that starts with {{."
            )
    names = {key.value for key, _ in own}
    return own + [pair for pair in inherited if pair[0].value not in names]


@dataclass(frozen=True, slots=True)
class _Place:
    line: int
    path: tuple[str, ...] = ()
    language: str | None = None
    depth: int = 0

    @property
    def id(self) -> str | None:
        return ".".join(self.path) or None

    def under(self, node: Node, name: str | None = None, language: str | None = None) -> "_Place":
        path = self.path if name is None else (*self.path, name)
        return _Place(_line(node), path, language or self.language, self.depth + 1)


@dataclass(slots=True)
class _Document:
    """Finds the rows in a tree of nodes. A text's id is the path to it, such as `menu.welcome`."""

    lines: Sequence[str]
    visited: int = 0
    """Counted and limited, because a small file of aliases can stand for a vast tree."""
    languages: set[str] = field(default_factory=set)
    """The keys that have stood for a language so far."""
    converted: dict[int, Any] = field(default_factory=dict)

    def entries(self, root: Node | None) -> Iterator[Item]:
        if isinstance(root, MappingNode):
            yield from self._top(root, _Place(_line(root)))
        elif isinstance(root, SequenceNode):
            yield from self._rows(root, _Place(_line(root)))
        elif root and root.value:
            raise Unreadable("It must be a list of rows, or a mapping from id to text.")

    def _top(self, root: MappingNode, place: _Place) -> Iterator[Item]:
        """A setting, such as `voice: asha` above `prompts:`, must not be taken for something to say."""
        pairs = []
        for key, value in _pairs(root):
            is_scalar = isinstance(value, ScalarNode)
            if is_scalar and key.value.lower() in _LANGUAGE_KEYS and language_of(value.value):
                place = replace(place, language=value.value)
            elif key.value == "@@locale":
                raise Unreadable(f"On line {_line(key)}, @@locale must be a tag such as mr or en_IN.")
            elif not _METADATA.fullmatch(key.value) or (is_scalar and key.value.isalpha()):
                pairs.append((key, value))
        has_rows = any(_is_group(key.value, value) for key, value in pairs)
        for key, value in pairs:
            is_setting = has_rows or heading(key.value) in _ROW_FIELDS
            is_version = key.value == "version" and " " not in value.value
            if isinstance(value, ScalarNode) and (is_setting or is_version):
                raise Unreadable(
                    f"Line {_line(key)} has {key.value[:40]!r} outside any row, and it would be spoken. "
                    "Move it into the rows or remove it. If it is a prompt, write it as a row with `text`."
                )
        languages = self._languages(pairs, is_top=True)
        for key, value in pairs:
            if key.value in languages:
                yield from self._walk(value, place.under(key, language=languages[key.value]))
            elif isinstance(value, SequenceNode):
                yield from self._rows(value, place)
            else:
                name = None if _is_group(key.value, value) else key.value
                yield from self._walk(value, place.under(key, name))

    def _languages(self, pairs: Sequence[tuple[ScalarNode, Node]], *, is_top: bool = False) -> dict[str, str]:
        """The keys as tags, if all are languages. A lone `hi` is one only as the root, or if it was above."""
        named = {key.value: language_named(key.value) for key, _ in pairs if heading(key.value) not in _NOTES}
        languages = {name: language for name, language in named.items() if language}
        # `id` and `no` count as languages only beside a key that can be nothing else.
        if not (languages and all(map(language_of, named))):
            return {}
        first = pairs[0][1]
        is_root = is_top and isinstance(first, MappingNode) and all(k.value != "text" for k, _ in first.value)
        if not (len(languages) > 1 or "en" in languages or is_root or self.languages.issuperset(named)):
            return {}
        self.languages.update(named)
        return {name: language_of(name) or name for name in named}

    def _rows(self, node: SequenceNode, place: _Place) -> Iterator[Item]:
        for each in node.value:
            yield from self._row(each, replace(place, line=_line(each)))

    def _walk(self, node: Node, place: _Place) -> Iterator[Item]:
        self.visited += 1
        _check_size(node, place.depth, self.visited * 10)
        if isinstance(node, MappingNode):
            yield from self._mapping(node, place)
        elif isinstance(node, SequenceNode):
            for index, each in enumerate(node.value):
                yield from self._walk(each, place.under(each, str(index)))
        elif _NOT_SPEECH.fullmatch(node.value) or (len(place.path) > 1 and _is_number(node)):
            yield LeftOut(place.line, _SETTING)
        elif place.path and heading(place.path[-1]) in _REMARKS and not node.value.endswith(SENTENCE_ENDS):
            yield LeftOut(place.line, "a remark, not a sentence")
        else:
            try:
                yield message(place.line, place.id, self._value(node, is_text=True) or "", place.language)
            except BadRow as error:
                yield Problem(place.line, str(error))

    def _mapping(self, node: MappingNode, place: _Place) -> Iterator[Item]:
        pairs = [pair for pair in _pairs(node) if not _METADATA.fullmatch(pair[0].value)]
        names = {heading(key.value): value for key, value in pairs}
        if languages := self._languages(pairs):
            for key, value in pairs:
                if key.value in languages:
                    yield from self._walk(value, place.under(key, language=languages[key.value]))
        elif node.flow_style and pairs and all(_is_null(value) for _, value in pairs):
            yield Problem(place.line, "A text that starts with { must be in quotes.")
        elif "text" in names and not _holds_texts(names["text"]):
            yield from self._row_and_siblings(node, pairs, place)
        elif names.keys() - _NOTES in ({"message"}, {"defaultmessage"}, {"id", "defaultmessage"}) and (
            "defaultmessage" in names or len(place.path) == 1
        ):
            # As Chrome's extensions and FormatJS write them.
            yield from self._row(node, place)
        elif names.keys() & {"voice", "values"} and names.keys() <= _ROW_FIELDS | _NOTES:
            yield Problem(place.line, "The row has no `text`.")
        else:
            for key, value in pairs:
                is_wrapper = heading(key.value) == "text" or (key.value == "translation" and not place.path)
                yield from self._walk(value, place.under(key, None if is_wrapper else key.value))

    def _row_and_siblings(
        self, node: MappingNode, pairs: Sequence[tuple[ScalarNode, Node]], place: _Place
    ) -> Iterator[Item]:
        """Beside `text`, `"reprompt": "Still there?"` is a prompt too, and `"owner": "Asha"` is not."""
        others = [
            pair for pair in pairs if heading(pair[0].value) not in {*_ROW_FIELDS, *_NOTES, *_LANGUAGE_KEYS}
        ]
        is_row = any(heading(key.value) in ("id", "voice", "values") for key, _ in pairs)
        spoken = [] if is_row else [pair for pair in others if _may_be_speech(pair[1])]
        for entry in self._row(node, place):
            if isinstance(entry, Draft) and not is_row and (spoken or len(place.path) > 1):
                entry = entry._replace(syntax=Syntax.TRANSLATION)
            yield entry
        for key, value in [] if is_row else others:
            if (key, value) in spoken:
                yield from self._walk(value, place.under(key, key.value))
            else:
                yield LeftOut(_line(key), "beside a `text`, and not a sentence")

    def _row(self, node: Node, place: _Place) -> Iterator[Item]:
        try:
            value = self._value(node, is_text=True)
        except BadRow as error:
            yield Problem(place.line, str(error))
            return
        texts = value.get("text") if isinstance(value, dict) else None
        if isinstance(texts, dict) and all(map(language_named, texts)):
            value = {name: each for name, each in value.items() if name != "text"} | texts
        yield from _row(place.line, value, id=place.id, language=place.language)

    def _value(self, node: Node, depth: int = 0, *, is_text: bool = False) -> Any:
        """As plain strings, lists and dicts. An alias gives the same object again, so it never expands."""
        if isinstance(node, ScalarNode):
            if is_text and not node.style:
                self._check_for_hash(node)
            return None if _is_null(node) else node.value
        if id(node) not in self.converted:
            self.visited += 1
            _check_size(node, depth, self.visited)
            if isinstance(node, MappingNode):
                self.converted[id(node)] = node, self._fields(node, depth)
            else:
                self.converted[id(node)] = node, [self._value(each, depth + 1) for each in node.value]
        return self.converted[id(node)][1]

    def _fields(self, node: MappingNode, depth: int) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for key, value in _pairs(node):
            if key.value in fields:
                raise BadRow(f"{key.value[:40]!r} is given twice in one row.")
            is_text = columns_of((key.value,)) is not None
            fields[key.value] = self._value(value, depth + 1, is_text=is_text)
        return fields

    def _check_for_hash(self, node: ScalarNode) -> None:
        """YAML reads "press # to repeat" as "press", and menus say it often."""
        end = node.end_mark
        rest = self.lines[end.line][end.column : end.column + 80] if end.line < len(self.lines) else ""
        if rest.lstrip().startswith("#") and not node.value.endswith(SENTENCE_ENDS):
            raise BadRow("YAML drops the text from # onwards. Put it in quotes.")


def _is_group(name: str, node: Node) -> bool:
    """Whether this top-level value holds rows, so that its key is no part of their ids."""
    has_rows = isinstance(node, SequenceNode) and any(isinstance(each, MappingNode) for each in node.value)
    return has_rows or (name == "prompts" and not isinstance(node, ScalarNode))


def _holds_texts(node: Node) -> bool:
    return isinstance(node, MappingNode) and not all(_is_null(value) for _, value in node.value)


def _is_null(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.style and node.value in _NULLS


def _is_number(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.style and bool(re.fullmatch(r"-?[\d.]+", node.value))


def _may_be_speech(node: Node) -> bool:
    if isinstance(node, ScalarNode):
        return bool(node.value.rstrip().endswith(SENTENCE_ENDS))
    items = [value for _, value in node.value] if isinstance(node, MappingNode) else node.value
    return any(isinstance(each, ScalarNode) and _may_be_speech(each) for each in items)
