"""`sayonce explain`."""

import json
import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any

import typer

from sayonce.cli.common import (
    ConfigOption,
    JsonOption,
    LanguageOption,
    TenantOption,
    UrlOption,
    VoiceOption,
    input_lines,
    printable,
)

_BATCH_CHARACTERS = 10_000
_EXCERPT = 12
_CLASSES = {
    "personal": "never kept",
    "implausible": "spoken but never kept",
    "unwanted": "the store mode keeps nothing new",
    "private": "kept for its subject only",
    "named": "kept in memory and never stored, as it names or locates a person",
    "once": "kept in memory for a while, and stored once `keep.min_callers` callers have heard it",
    "again": "kept in memory for a day, and stored once `keep.min_callers` callers have heard it",
    "repeated": "stored",
    "hot": "stored for long",
    "published": "stored until unpublished",
}
_SOURCES = {
    "engine": "miss",
    "collapsed": "being synthesised",
    "memory": "hit in memory",
    "store": "hit in the store",
}

Explanation = Mapping[str, Any]


def explain(
    text: Annotated[str, typer.Argument(help="A text, or - to read one a line from standard input.")],
    other: Annotated[
        str | None, typer.Argument(help="A second text, to see why the two keys differ.")
    ] = None,
    language: LanguageOption = None,
    voice: VoiceOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
    url: UrlOption = None,
    tenant: TenantOption = None,
) -> None:
    """Show why a text hits or misses: its repairs, IPA, clips, class and gate verdict."""
    from sayonce.cli.connection import GatewayClient, run_on_gateway

    texts = [text, other] if other is not None else input_lines() if text == "-" else [text]

    async def show(gateway: GatewayClient) -> None:
        pair: list[Explanation] = []
        for batch in _batches(texts):
            body = {"texts": batch, "voice": voice, "language": language}
            for each in await gateway.admin("explain", body):
                print(_json_line(each) if as_json else _described(each))
                pair = [*pair[-1:], each]
        if other is not None and not as_json:
            print(_compared(*pair))

    run_on_gateway(show, config, url, tenant)


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text) + 1
        if size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _json_line(explanation: Explanation) -> str:
    """Also escapes the characters that JSON allows raw but some readers take for line ends."""
    line = json.dumps(explanation, ensure_ascii=False)
    return line.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)})


def _described(each: Explanation) -> str:
    rows = [("text", each["text"])]
    if "refusal" in each:
        rows.append(("refused", each["refusal"]))
    else:
        if each["repairs"]:
            rows.append(("repaired", f"{each['repaired']}  ({', '.join(each['repairs'])})"))
        parameters = ", ".join(f"{name}={value}" for name, value in each["parameters"].items())
        rows += [
            ("ipa", each["ipa"]),
            ("voice", f"{each['profile'] or 'no profile'}: {parameters}"),
            ("gate", f"{'passes' if each['plausible'] else 'implausible'}. {each['gate']}"),
            ("key", each["key"]),
        ]
    for number, clip in enumerate(each["clips"], 1):
        reason = f" ({clip['personal']})" if clip["class"] == "personal" else ""
        is_composed = "reading" in clip and clip["source"] in ("memory", "store")
        source = "composed from cached words" if is_composed else _SOURCES[clip["source"]]
        state = f"{source}; class {clip['class']}{reason}: {_CLASSES[clip['class']]}"
        rows += [(f"clip {number}", clip["text"]), ("", state)]
        rows += [("", f"read as: {clip['reading']}")] if "reading" in clip else []
    return "".join(f"{label:<9} {printable(value)}\n" for label, value in rows)


def _compared(first: Explanation, second: Explanation) -> str:
    if first["key"] is None or second["key"] is None:
        return "A refused text has no key."
    if first["key"] == second["key"]:
        stage = "repair" if first["repaired"] == second["repaired"] else "their spoken form"
        return f"The keys are the same, so the two share audio: {stage} makes them equal."
    shared = len({clip["key"] for clip in first["clips"]} & {clip["key"] for clip in second["clips"]})
    lines = [f"The keys differ, because the spoken forms do. Clips in common: {shared}."]
    sounds_differ_at = _first_difference(first["spoken"], second["spoken"])
    letters_differ_at = _first_difference(first["repaired"], second["repaired"])
    for label, each in (("first", first), ("second", second)):
        spoken, letter = each["spoken"], each["repaired"][letters_differ_at : letters_differ_at + 1]
        start = max(0, sounds_differ_at - _EXCERPT)
        excerpt = f"{spoken[start:sounds_differ_at]}▸{spoken[sounds_differ_at : sounds_differ_at + _EXCERPT]}"
        name = f"U+{ord(letter):04X} {unicodedata.name(letter, '')}" if letter else "the end of the text"
        lines.append(f"{label:<9} {printable(excerpt)}  (the spellings first differ at {name.strip()})")
    if _lenient(first) == _lenient(second):
        lines.append('With match = "lenient" they would share audio.')
    return "\n".join(lines)


def _first_difference(first: str, second: str) -> int:
    return len(os.path.commonprefix([first, second]))  # noqa: RUF071 - these are texts, not paths.


def _lenient(each: Explanation) -> str:
    from sayonce_edge.text.spoken import spoken_form

    return spoken_form(each["repaired"], each["parameters"].get("language"), lenient=True)
