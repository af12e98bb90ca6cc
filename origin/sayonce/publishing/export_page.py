"""The page for listening through an export."""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from typing import Any
from urllib.parse import quote

from sayonce.publishing.player_page import player_page

TITLE = "Published prompts"


def page(prompts: Sequence[dict[str, Any]]) -> Iterator[str]:
    """`prompts` are the manifest's."""
    return player_page(TITLE, len(prompts), _rows(prompts))


def _rows(prompts: Sequence[dict[str, Any]]) -> Iterator[str]:
    for folder, group in groupby(prompts, key=lambda prompt: prompt["folder"]):
        yield f"<h2>{escape(folder)}</h2>\n"
        yield from map(_row, group)


def _row(prompt: dict[str, Any]) -> str:
    if "parts" in prompt:
        said = f"<p>{escape(prompt['text'])}</p>" + " ".join(map(_link, prompt["parts"]))
    else:
        said = _link(prompt)
    name, language = escape(prompt["id"]), escape(prompt["language"] or "")
    return f'<div class="row"><code>{name}</code> <div lang="{language}" dir="auto">{said}</div></div>\n'


def _link(recording: dict[str, Any]) -> str:
    return f'<a href="{quote(recording.get("preview", recording["file"]))}">{escape(recording["text"])}</a>'
