"""One text under each reuse setting, for listening side by side."""

import hashlib
import html
import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from sayonce.cache.policy import Keep
from sayonce.config.loading import Config
from sayonce.config.settings import KeepSettings, StoreSettings
from sayonce.origin import Origin, Purpose
from sayonce.planning.planner import Part, Planner
from sayonce.planning.reuse_choices import CHOICES, Choice
from sayonce.publishing.page_checksum import is_stamped, own_page, stamped
from sayonce.replies.job import Job
from sayonce.replies.playlist import Playlist
from sayonce.replies.render import render
from sayonce_edge.auth.access import DEFAULT_TENANT, Access
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.model.formats import format_named
from sayonce_edge.model.outcome import Source
from sayonce_edge.model.rendition import Rendition
from sayonce_edge.model.request import SpeechRequest
from sayonce_edge.model.voice_params import VoiceParams
from sayonce_edge.text.language import canonical
from sayonce_edge.text.screen import screen

MAX_CHARACTERS = 2000
PAGE = "index.html"
_TITLE = "Reuse settings compared"
_FORMAT = format_named("wav_24000")


@dataclass(frozen=True, slots=True)
class Rendering:
    name: str
    file_name: str
    parts: list[Part]
    wav: bytes


def _file_name(choice: Choice) -> str:
    return f"{choice.name.replace('+', '-')}.wav"


def in_the_way(folder: Path) -> list[str]:
    """The files that a comparison would overwrite, and that an earlier one did not leave as they are."""
    earlier = own_page(folder / PAGE, _TITLE)

    def is_own(path: Path) -> bool:
        if earlier is None or path.is_symlink() or not path.is_file():
            return False
        return path.name == PAGE or not is_stamped(earlier) or _digest(path.read_bytes()).encode() in earlier

    paths = [folder / name for name in (PAGE, *map(_file_name, CHOICES))]
    return [path.name for path in paths if os.path.lexists(path) and not is_own(path)]


def _digest(audio: bytes) -> str:
    return hashlib.sha256(audio).hexdigest()


async def renderings(
    config: Config, text: str, voice: str | None, language: str | None
) -> tuple[list[Rendering], int]:
    """Also gives the characters synthesised. The team's own store is neither read nor written.

    A clip that several settings share is one take, so the files differ only where their cuts do.
    """
    screen(text)
    if len(text) > MAX_CHARACTERS:
        raise Refusal(Cause.TEXT_TOO_LONG, f"Compare at most {MAX_CHARACTERS:,} characters at a time.")
    try:
        params = VoiceParams(voice or "", language=canonical(language))
    except ValueError as error:
        raise Refusal(Cause.INVALID_REQUEST, f"{error}.") from None
    with TemporaryDirectory() as scratch:
        origin = Origin(replace(config, store=StoreSettings(url=scratch), keep=KeepSettings()))
        async with origin.running(Purpose.SPEAK):
            job = await origin.replies.plan(
                SpeechRequest("native", text, params, _FORMAT), Access(DEFAULT_TENANT)
            )
            origin.queues[job.resolved.engine].check(job.resolved.params)
            heard = [await _rendering(origin, job, choice) for choice in CHOICES]
    return heard, origin.stats.of(DEFAULT_TENANT)["characters"].get("synthesised", 0)


async def _rendering(origin: Origin, job: Job, choice: Choice) -> Rendering:
    parts = Planner(choice.of(job.resolved), job.planner.keys).plan(job.speech)
    specs = [job.spec(part, Keep.ONCE) for part in parts]
    # Each clip is made alone, as it would be on different calls. In one run there would be no joins to hear.
    for spec in specs:
        if (await origin.clip_source.locate(spec))[0] is Source.ENGINE:
            await origin.clip_source.make(spec)
    with closing(Playlist(specs, origin.clip_source)) as playlist:
        await playlist.open()
        pieces = [piece async for piece in render(playlist.stretches(), _FORMAT, timestamps=False)]
    return Rendering(choice.name, _file_name(choice), parts, Rendition.of(pieces, _FORMAT).audio)


def page(heard: Sequence[Rendering]) -> bytes:
    rows = "\n".join(
        f'<h2>{each.name}</h2>\n<audio controls src="{each.file_name}"'
        f' data-sha256="{_digest(each.wav)}"></audio>\n<p dir="auto">'
        + "".join(f'<span class="{part.role}">{html.escape(part.source)}</span>' for part in each.parts)
        + "</p>"
        for each in heard
    )
    document = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{_TITLE}</title>
<style>
body {{ font: 1.1rem/2.2 system-ui, sans-serif; max-width: 48rem; margin: 2rem auto; padding: 0 1rem }}
h2 {{ font-size: 1rem; margin-bottom: 0 }}
span {{ border: 1px solid #888; border-radius: .3rem; padding: .2rem .4rem; margin-right: .3rem }}
.slot {{ background: #ffe9a8 }}
</style>
<h1>{_TITLE}</h1>
<p>Each box is spoken by itself, and shaded boxes are numbers. Listen at the joins.</p>
{rows}
</html>
"""
    return stamped(document.encode())
