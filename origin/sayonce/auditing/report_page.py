"""The page that plays the worst of an audit. It holds its own audio, so it is one file to open or send."""

import asyncio
import base64
import heapq
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from html import escape
from pathlib import Path
from tempfile import NamedTemporaryFile

from sayonce.audio.encode import encode
from sayonce.auditing.auditor import Auditor
from sayonce.auditing.findings import ClipFinding, Finding, patiently
from sayonce.library.verdicts import BEST_FIRST, OK, Verdict
from sayonce.publishing.page_checksum import own_page, stamped
from sayonce.publishing.player_page import player_page
from sayonce_edge.model.formats import format_named

TITLE = "Audit"
MAX_ROWS = 200
MAX_AUDIO_BYTES = 12 * 1024 * 1024
_CLIPS_A_ROW = 5
_SHOWN_CHARACTERS = 1000
_FORMAT = format_named("mp3_24000_48")
_AROUND_A_WORD = re.compile(r"^[^\w\u0900-\u0963]+|[^\w\u0900-\u0963]+$")
_STYLE = """
code b { display: block; color: CanvasText; text-transform: capitalize; }
.bad { border-left: .3rem solid #d6336c; padding-left: .6rem; }
.doubtful { border-left: .3rem dotted #e8890c; padding-left: .6rem; }
.ok { padding-left: .9rem; }
main > p { margin: .8rem 0; }
del { text-decoration: underline wavy #d6336c; text-underline-offset: .2em; }
ins { text-decoration: underline; background: var(--mark); color: CanvasText; }
small { display: block; margin: 0 .4rem .3rem; color: var(--soft); }
"""


class Report:
    """Counts every finding, and holds only the worst."""

    def __init__(self) -> None:
        self.counts = Counter[str]()
        self._worst: list[tuple[tuple[int, float], int, Finding]] = []

    def add(self, finding: Finding) -> None:
        self.counts[finding.verdict.verdict] += 1
        push = heapq.heappush if len(self._worst) < MAX_ROWS else heapq.heappushpop
        push(self._worst, (finding.verdict.severity, -self.counts.total(), finding))

    @property
    def summary(self) -> str:
        return ", ".join(f"{self.counts[each]:,} {each}" for each in BEST_FIRST)

    async def page(self, auditor: Auditor) -> bytes:
        total, room = self.counts.total(), MAX_AUDIO_BYTES
        shown = f"The worst {MAX_ROWS} are here." if total > MAX_ROWS else "The worst come first."
        legend = "Marked are words that were <del>not heard</del>, and words <ins>heard instead</ins>."
        rows = [f"<p>{self.summary}. {shown} {legend}</p>\n"]
        for *_, finding in sorted(self._worst, reverse=True):
            clips = []
            for clip in _worst_clips(finding.clips):
                audio = await _audio(auditor, clip) if room > 0 else ""
                room -= len(audio)
                clips.append(_clip(clip, audio if room >= 0 else ""))
            rows.append(_row(finding, clips))
        return stamped("".join(player_page(TITLE, total, rows, _STYLE)).encode(errors="replace"))


def is_foreign(path: Path) -> bool:
    return (path.exists() or path.is_symlink()) and not own_page(path, TITLE)


def save(path: Path, page: bytes) -> None:
    """Whole or not at all, and as private as the store that it quotes."""
    with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as file:
        draft = Path(file.name)
        try:
            file.write(page)
            file.flush()
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _worst_clips(clips: Sequence[ClipFinding]) -> list[ClipFinding]:
    return heapq.nlargest(_CLIPS_A_ROW, clips, key=lambda clip: clip.verdict.severity)


async def _audio(auditor: Auditor, clip: ClipFinding) -> str:
    if (record := await patiently(lambda: auditor.read(clip.address))) is None:
        return ""
    encoded = await asyncio.to_thread(encode, record.body, record.meta["sample_rate"], _FORMAT)
    return f"data:{_FORMAT.content_type};base64,{base64.b64encode(encoded).decode()}"


def _row(finding: Finding, clips: Sequence[str]) -> str:
    verdict, language = finding.verdict, escape(finding.language or "")
    label = f"<b>{verdict.verdict}</b> {_text(finding.id)}<br>{_text(finding.voice)}, {finding.address.pool}"
    said = "".join(clips)
    if [each.text for each in finding.clips] != [finding.text]:
        said = f"<p>{_text(finding.text)}</p>{said}"
    if all(each.verdict.reason != verdict.reason for each in finding.clips):
        said += _details(verdict)
    return (
        f'<div class="row {verdict.verdict}"><code>{label}</code> '
        f'<div lang="{language}" dir="auto">{said}</div></div>\n'
    )


def _clip(clip: ClipFinding, audio: str) -> str:
    text, heard = _text(clip.text), ""
    if clip.verdict.heard is not None:
        words = _text(clip.verdict.heard)
        if clip.verdict.verdict != OK:  # In a good take they are only spellings, such as "2" and "two".
            text, words = _differences(clip.text[:_SHOWN_CHARACTERS], clip.verdict.heard[:_SHOWN_CHARACTERS])
        heard = f"<p>Heard: {words or '(nothing)'}</p>"
    played = f'<a href="{audio}">{text}</a>' if audio else f"<p>{text} (no audio here)</p>"
    return played + heard + _details(clip.verdict)


def _details(verdict: Verdict) -> str:
    mos = "" if verdict.mos is None else f" MOS {verdict.mos:.1f}."
    judged = f"{verdict.verdict.capitalize()}, by {escape(verdict.method)}."
    return f'<small lang="en">{judged}{mos} {_text(verdict.reason)}</small>'


def _differences(text: str, heard: str) -> tuple[str, str]:
    """Both as HTML, with the words marked that the other lacks. Case and punctuation do not count."""
    sides = text.split(), heard.split()
    wanted, got = ([_AROUND_A_WORD.sub("", word).casefold() for word in side] for side in sides)
    changes = SequenceMatcher(None, wanted, got, autojunk=False).get_opcodes()

    def marked(words: list[str], tag: str, spans: Iterator[tuple[str, int, int]]) -> str:
        runs = ((kind, escape(" ".join(words[start:end]))) for kind, start, end in spans if start < end)
        return " ".join(run if kind == "equal" else f"<{tag}>{run}</{tag}>" for kind, run in runs)

    return (
        marked(sides[0], "del", ((kind, start, end) for kind, start, end, _, _ in changes)),
        marked(sides[1], "ins", ((kind, start, end) for kind, _, _, start, end in changes)),
    )


def _text(text: str) -> str:
    return escape(text[:_SHOWN_CHARACTERS]) + "…" * (len(text) > _SHOWN_CHARACTERS)
