"""`sayonce say`."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from sayonce.cli.common import (
    CommandError,
    ConfigOption,
    LanguageOption,
    TenantOption,
    UrlOption,
    VoiceOption,
    input_lines,
)
from sayonce.text_files import encoding_of

_MAX_FILE_BYTES = 1 << 20


def say(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")],
    text: Annotated[str | None, typer.Argument(help="What to say, or - to read standard input.")] = None,
    file: Annotated[Path | None, typer.Option(metavar="PATH", help="Say what this text file holds.")] = None,
    voice: VoiceOption = None,
    language: LanguageOption = None,
    audio_format: Annotated[
        str | None, typer.Option("--format", help="Such as wav_8000.", show_default="by the file's ending")
    ] = None,
    config: ConfigOption = None,
    url: UrlOption = None,
    tenant: TenantOption = None,
) -> None:
    """Speak through the cache. The text counts as shared, so it is stored at once."""
    from sayonce.cli.connection import run_on_gateway
    from sayonce_edge.routes.urls import FORMAT_BY_ENDING

    # A URL's `.wav` is for telephones. A file's is for listening.
    by_suffix = {f".{ending}": name for ending, name in FORMAT_BY_ENDING.items()} | {".wav": "wav_24000"}
    audio_format = audio_format or by_suffix.get(output.suffix.lower())
    if audio_format is None:
        raise CommandError(f"Give --format, or end the file's name in one of {' '.join(by_suffix)}.")
    if not output.parent.is_dir():
        raise CommandError(f"There is no folder {output.parent}.")
    if file and output.exists() and file.exists() and output.samefile(file):
        raise CommandError(f"The audio would overwrite {file}. Name another file with -o.")
    body = {"text": _said(text, file), "voice": voice, "language": language, "format": audio_format}
    request = "POST", "/v1/speech", body, {"sayonce-store": "shared"}
    headers, audio = run_on_gateway(lambda gateway: gateway.request(*request), config, url, tenant)
    try:
        output.write_bytes(audio)
    except OSError as error:
        raise CommandError(f"{output}: {error.strerror}") from None
    print(f"{_summary(headers)}: wrote {output}")


def _said(text: str | None, file: Path | None) -> str:
    if file is not None and text is None:
        return _read(file)
    if file is not None or text is None:
        raise CommandError("Give either the text or --file.")
    if text == "-":
        return "\n".join(input_lines())
    if os.path.isfile(text):  # noqa: PTH113 - Path.is_file raises on a text that is too long for a name.
        raise CommandError(f"{text} is a file. To say what it holds, use --file {text}")
    return text


def _read(file: Path) -> str:
    try:
        with file.open("rb") as source:
            data = source.read(_MAX_FILE_BYTES + 1)
        if len(data) > _MAX_FILE_BYTES:
            raise CommandError(f"{file} is too long to say in one request.")
        text = data.decode(encoding_of(data))
    except OSError as error:
        raise CommandError(f"{file}: {error.strerror}.") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text or text.startswith("%PDF-"):
        raise CommandError(f"{file} is not plain text in UTF-8 or UTF-16.")
    return text


def _summary(headers: Mapping[str, str]) -> str:
    result = re.search(r"; (?:fwd=)?(\w+)", headers.get("cache-status", ""))
    counts = re.fullmatch(r"total=(\d+), cached=(\d+)", headers.get("sayonce-characters", ""))
    if not (result and counts):
        raise CommandError("The server at --url does not answer like Sayonce.")
    return f"{result[1]}, {counts[2]} of {counts[1]} characters cached"
