"""Writing what is published to a folder: the audio, a manifest, and a page for listening."""

import asyncio
import hashlib
import json
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sayonce.publishing.file_names import file_names
from sayonce.publishing.page import page
from sayonce_edge.formats import PCM_RATES, AudioFormat, Codec, format_named
from sayonce_edge.urls import ending_of

MANIFEST = "manifest.json"
PAGE = "index.html"
_MADE_BY = "sayonce export"
_PREVIEWS = "_listen.d"
"""No voice's folder has a dot in its name."""
_HEADERLESS = (Codec.PCM, Codec.ULAW, Codec.ALAW, Codec.G722, Codec.GSM)
_AT_ONCE = 4

Listed = dict[str, Any]
"""A row, as /v1/admin/published gives it."""
Fetch = Callable[[dict[str, Any]], Awaitable[bytes | str]]
"""Gives the audio for a body of /v1/admin/published-audio, or the reason why there is none."""


class ForeignFolder(Exception):
    """The folder holds files that an export did not write."""


@dataclass(slots=True)
class Export:
    folder: Path
    fetch: Fetch
    audio_format: AudioFormat | None = None
    """Otherwise, the first that each row was warmed in."""
    problems: list[str] = field(default_factory=list)

    async def write(self, rows: Sequence[Listed], advance: Callable[[], None] = lambda: None) -> int:
        """Over an earlier export, it removes that one's files that are no longer wanted, and no others."""
        before = self._earlier_files()
        self.folder.mkdir(parents=True, exist_ok=True)
        if not before:
            self._write_manifest([])  # Claims the folder, so that an export that breaks off can be rerun.
        waiting, written = _with_stems(rows), dict[str, Listed]()

        async def worker() -> None:
            for row, stem in waiting:
                if prompt := await self._prompt(row, stem):
                    written[stem] = prompt
                advance()

        await asyncio.gather(*(worker() for _ in range(_AT_ONCE)))
        prompts = [written[stem] for stem in sorted(written, key=lambda stem: stem.split("/"))]
        with (self.folder / PAGE).open("w", encoding="utf-8") as file:
            file.writelines(page(prompts))
        # A row that failed keeps its earlier files. They stay listed, so a later export can remove them.
        unwanted = before - set(_files(prompts))
        if not self.problems:
            self._remove(unwanted)
        self._write_manifest(prompts, unwanted if self.problems else ())
        return len(prompts)

    async def _prompt(self, row: Listed, stem: str) -> Listed | None:
        audio_format = self.audio_format or format_named(row["formats"][0])
        prompt = {name: row[name] for name in ("id", "text", "voice", "language")}
        prompt |= {"folder": stem.partition("/")[0], "format": audio_format.name}
        if row["parts"] is None:
            recording = await self._recording(row, None, stem, audio_format)
            return recording and prompt | recording
        parts = []
        for index, text in enumerate(row["parts"]):
            recording = await self._recording(row, index, f"{stem}/{index + 1}", audio_format)
            if recording is None:
                return None
            parts.append({"text": text} | recording)
        return prompt | {"values": row["values"], "parts": parts}

    async def _recording(self, row: Listed, part: int | None, stem: str, kind: AudioFormat) -> Listed | None:
        files = {"file": (f"{stem}.{ending_of(kind)}", kind)}
        if kind.codec in _HEADERLESS:
            rate = kind.sample_rate if kind.sample_rate in PCM_RATES else PCM_RATES[-1]
            files["preview"] = f"{_PREVIEWS}/{stem}.wav", AudioFormat(Codec.WAV, rate)
        recording: Listed = {}
        for role, (name, audio_format) in files.items():
            audio = await self.fetch({"name": row["name"], "part": part, "format": audio_format.name})
            if isinstance(audio, str):
                self.problems.append(f"{row['id']!r} in {row['voice']!r}: {audio}")
                return None
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(audio)
            recording[role] = name
            if role == "file":
                recording |= {"bytes": len(audio), "sha256": hashlib.sha256(audio).hexdigest()}
        return recording

    def _write_manifest(self, prompts: list[Listed], left_over: Collection[str] = ()) -> None:
        manifest: Listed = {"made_by": _MADE_BY, "prompts": prompts}
        if left_over:
            manifest["left_over"] = sorted(left_over)
        draft = self.folder / f".{MANIFEST}"
        with draft.open("w", encoding="utf-8") as file:
            json.dump(manifest, file, ensure_ascii=False, indent=1)
        draft.replace(self.folder / MANIFEST)

    def _earlier_files(self) -> set[str]:
        if not self.folder.exists() or not any(self.folder.iterdir()):
            return set()
        with suppress(FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
            manifest = json.loads((self.folder / MANIFEST).read_bytes())
            if manifest["made_by"] == _MADE_BY:
                return {*_files(manifest["prompts"]), *map(str, manifest.get("left_over", ()))}
        raise ForeignFolder

    def _remove(self, names: set[str]) -> None:
        root = self.folder.resolve()
        for name in names:
            path = (root / name).resolve()
            if path.is_relative_to(root):
                path.unlink(missing_ok=True)
                with suppress(OSError):  # The first folder that still holds something ends it.
                    for folder in path.relative_to(root).parents[:-1]:
                        (root / folder).rmdir()


def _files(prompts: Sequence[Listed]) -> Iterator[str]:
    for prompt in prompts:
        for recording in prompt.get("parts", [prompt]):
            yield from (str(recording[role]) for role in ("file", "preview") if role in recording)


def _with_stems(rows: Sequence[Listed]) -> Iterator[tuple[Listed, str]]:
    """A folder for each voice. Where a name has had several sounds, the present one keeps the plain name."""
    by_tag, tags = defaultdict[str, list[Listed]](list), defaultdict[str, set[str]](set)
    for row in rows:
        by_tag[row["tag"]].append(row)
        tags[row["voice"]].add(row["tag"])
    voices = file_names(tags)
    for tag, its_rows in by_tag.items():
        voice = its_rows[0]["voice"]
        folder = voices[voice] + ("" if its_rows[0]["current"] or len(tags[voice]) == 1 else f"~{tag[:8]}")
        names = file_names([row["id"] for row in its_rows])
        yield from ((row, f"{folder}/{names[row['id']]}") for row in its_rows)
