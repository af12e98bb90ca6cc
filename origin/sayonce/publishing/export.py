"""Writing what is published to a folder: the audio, a manifest, and a page for listening."""

import asyncio
import hashlib
import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sayonce.publishing.export_page import TITLE, page
from sayonce.publishing.page_checksum import own_page, stamped
from sayonce_edge.model.formats import PCM_RATES, SAMPLE_BYTES, AudioFormat, Codec, format_named
from sayonce_edge.routes.urls import ending_of

MANIFEST = "manifest.json"
PAGE = "index.html"
_MADE_BY = "sayonce export"
_PREVIEWS = "_listen.d"
"""It cannot collide with a voice's folder, which never has a dot in its name."""
_HEADERLESS = (*SAMPLE_BYTES, Codec.G722, Codec.GSM)
_AT_ONCE = 4
_PROMPT_FIELDS = {"id", "text", "voice", "language", "folder", "format"}
_MAX_NAME_BYTES = 120
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(?:com|lpt)[0-9¹²³]", re.IGNORECASE)

Listed = dict[str, Any]
"""A row, as /v1/admin/published gives it."""
Fetch = Callable[[dict[str, Any]], Awaitable[bytes | str]]
"""Gives the audio for a body of /v1/admin/published-audio, or the reason why there is none."""


class ForeignFolder(Exception):
    """The folder holds files that an export did not write. The message says what to do."""


@dataclass(slots=True)
class Export:
    """It overwrites and removes only files that an earlier export wrote, and that nobody has changed."""

    folder: Path
    fetch: Fetch
    audio_format: AudioFormat | None = None
    """Otherwise, the first that each row was warmed in."""
    voice: str | None = None
    """The one voice that was asked for. An earlier export's other voices stay as they are."""
    problems: list[str] = field(default_factory=list)
    _earlier: dict[str, str | None] = field(default_factory=dict)
    """The earlier export's files, each with its SHA-256 if the manifest has it."""

    async def write(self, rows: Sequence[Listed], advance: Callable[[], None] = lambda: None) -> int:
        earlier = self._read_manifest()
        if _is_taken(self.folder / PAGE) and not own_page(self.folder / PAGE, TITLE):
            raise ForeignFolder(f"{self.folder / PAGE} is not an export's. Move it, or name another folder.")
        self.folder.mkdir(parents=True, exist_ok=True)
        if not self._earlier:
            self._write_manifest([])  # Claims the folder, so that an export that breaks off can be rerun.
        others = [each for each in earlier if self.voice not in (None, each["voice"])]
        waiting, written = _with_stems(rows, {each["voice"] for each in others}), list[Listed]()

        async def worker() -> None:
            for row, stem in waiting:
                if prompt := await self._prompt(row, stem):
                    written.append(prompt)
                advance()

        await asyncio.gather(*(worker() for _ in range(_AT_ONCE)))
        prompts = sorted([*others, *_in_other_formats(earlier, written), *written], key=_place)
        shown = {_place(prompt): prompt for prompt in prompts}
        (self.folder / PAGE).write_bytes(stamped("".join(page(list(shown.values()))).encode()))
        # A row that failed keeps its earlier files. They stay listed, so a later export can remove them.
        unwanted = set(filter(self._is_own, self._earlier.keys() - _files(prompts).keys()))
        if self.problems:
            left_over = unwanted
        else:
            folders = {prompt["folder"] for prompt in (*earlier, *written) if prompt["voice"] == self.voice}
            left_over = {name for name in unwanted if self.voice and _folder_of(name) not in folders}
            self._remove(unwanted - left_over)
        self._write_manifest(prompts, left_over)
        return len(written)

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
            path, digest = self.folder / name, hashlib.sha256(audio).hexdigest()
            # An export that broke off has left files that no manifest lists, with these very bytes.
            if _is_taken(path) and not self._is_own(name) and _digest(path) != digest:
                self.problems.append(f"{row['id']!r} in {row['voice']!r}: {path} is your own file. Move it.")
                return None
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(audio)
            recording[role] = name
            if role == "file":
                recording |= {"bytes": len(audio), "sha256": digest}
        return recording

    def _write_manifest(self, prompts: list[Listed], left_over: Collection[str] = ()) -> None:
        manifest: Listed = {"made_by": _MADE_BY, "prompts": prompts}
        if left_over:
            manifest["left_over"] = sorted(left_over)
        draft = self.folder / f".{MANIFEST}"
        with draft.open("w", encoding="utf-8") as file:
            json.dump(manifest, file, ensure_ascii=False, indent=1)
        draft.replace(self.folder / MANIFEST)

    def _read_manifest(self) -> list[Listed]:
        """Notes the earlier export's files, and gives its prompts."""
        if not self.folder.exists() or not any(self.folder.iterdir()):
            return []
        with suppress(FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
            manifest = json.loads((self.folder / MANIFEST).read_bytes())
            prompts: list[Listed] = manifest["prompts"]
            if manifest["made_by"] == _MADE_BY and all(each.keys() >= _PROMPT_FIELDS for each in prompts):
                self._earlier = dict.fromkeys(map(str, manifest.get("left_over", ()))) | _files(prompts)
                return prompts
        raise ForeignFolder(f"{self.folder} holds other files. Name a new or empty folder.")

    def _is_own(self, name: str) -> bool:
        digest = _digest(self.folder / name) if name in self._earlier else None
        return digest is not None and self._earlier[name] in (None, digest)

    def _remove(self, names: set[str]) -> None:
        root = self.folder.resolve()
        for name in names:
            path = (root / name).resolve()
            if path.is_relative_to(root):
                path.unlink(missing_ok=True)
                with suppress(OSError):  # Stops at the first folder that is not empty.
                    for folder in path.relative_to(root).parents[:-1]:
                        (root / folder).rmdir()


def _is_taken(path: Path) -> bool:
    return path.exists() or path.is_symlink()


def _digest(path: Path) -> str | None:
    is_plain = path.is_file() and not path.is_symlink()
    return hashlib.sha256(path.read_bytes()).hexdigest() if is_plain else None


def _files(prompts: Sequence[Listed]) -> dict[str, str | None]:
    recordings = [recording for prompt in prompts for recording in prompt.get("parts", [prompt])]
    previews = dict.fromkeys(str(each["preview"]) for each in recordings if "preview" in each)
    return previews | {str(each["file"]): each["sha256"] for each in recordings}


def _place(prompt: Listed) -> tuple[str, str]:
    return prompt["folder"], prompt["id"]


def _folder_of(name: str) -> str:
    return name.removeprefix(f"{_PREVIEWS}/").partition("/")[0]


def _in_other_formats(earlier: Sequence[Listed], written: Sequence[Listed]) -> Iterator[Listed]:
    """Earlier files with another ending stay beside the new ones, as long as the row says the same."""
    by_place = {_place(prompt): prompt for prompt in written}
    for old in earlier:
        new = by_place.get(_place(old))
        if (
            new
            and all(old.get(name) == new.get(name) for name in ("voice", "text", "values"))
            and ending_of(format_named(old["format"])) != ending_of(format_named(new["format"]))
        ):
            yield old


def _with_stems(rows: Sequence[Listed], other_voices: Collection[str]) -> Iterator[tuple[Listed, str]]:
    """A folder for each voice. Where a name has had several sounds, the present one keeps the plain name."""
    by_tag, tags = defaultdict[str, list[Listed]](list), defaultdict[str, set[str]](set)
    for row in rows:
        by_tag[row["tag"]].append(row)
        tags[row["voice"]].add(row["tag"])
    voices = file_names({*tags, *other_voices})
    for tag, its_rows in by_tag.items():
        voice = its_rows[0]["voice"]
        folder = voices[voice] + ("" if its_rows[0]["current"] or len(tags[voice]) == 1 else f"~{tag[:8]}")
        names = file_names([row["id"] for row in its_rows])
        yield from ((row, f"{folder}/{names[row['id']]}") for row in its_rows)


def file_names(ids: Collection[str]) -> dict[str, str]:
    """A plain id is its own name. No two names collide, even on a disk that ignores case and normal forms."""
    alike = Counter(map(_as_a_disk_sees, ids))
    names = {}
    for each in ids:
        safe = "".join(char if _is_plain(char) else "_" for char in each).lstrip("-")
        safe = safe.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
        is_clear = alike[_as_a_disk_sees(each)] == 1 or each == _as_a_disk_sees(each)
        if safe == each and is_clear and not _WINDOWS_DEVICE.fullmatch(each):
            names[each] = each
        else:
            # No plain id has a tilde.
            names[each] = f"{safe or '_'}~{hashlib.sha256(each.encode()).hexdigest()[:10]}"
    return names


def _is_plain(char: str) -> bool:
    return char in "-_" or unicodedata.category(char)[0] in "LMN"


def _as_a_disk_sees(name: str) -> str:
    return unicodedata.normalize("NFD", name.upper().casefold())
