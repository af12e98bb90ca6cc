"""What the commands share: options, errors, standard input and the progress bar."""

import asyncio
import io
import json
import os
import sys
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from sayonce.text_files import encoding_of
from sayonce_edge.auth.access import TENANT_NAME
from sayonce_edge.errors import Refusal

if TYPE_CHECKING:
    from sayonce.config.loading import Config
    from sayonce.monitoring.logs import Style

Result = TypeVar("Result")

_PROGRESS_SECONDS = 60


class CommandError(Exception):
    """Ends the command with this message and no traceback."""


def _checked_tenant(tenant: str | None) -> str | None:
    if tenant is not None and not TENANT_NAME.fullmatch(tenant):
        raise typer.BadParameter("use up to 63 lower-case letters, digits, - and _")
    return tenant


ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="The config file.", show_default="sayonce.toml"),
]
UrlOption = Annotated[
    str | None, typer.Option("--url", help="Act through a running gateway, with the key in SAYONCE_KEY.")
]
TenantOption = Annotated[
    str | None, typer.Option("--tenant", callback=_checked_tenant, help="The tenant.", show_default="default")
]
VoiceOption = Annotated[
    str | None, typer.Option("--voice", help="A voice profile, or a provider's voice id.")
]
LanguageOption = Annotated[str | None, typer.Option("--language", help="A tag such as mr or hi-IN.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def load_config(path: Path | None) -> "Config":
    from sayonce.config.loading import ConfigError, load

    try:
        return load(path)
    except ConfigError as error:
        raise CommandError(error) from None


def run(command: Coroutine[Any, Any, Result], log_style: "Style" = "plain") -> Result:
    from sayonce.config.loading import ConfigError
    from sayonce.monitoring import logs
    from sayonce.store.blobs import StoreError

    logs.configure(log_style)
    try:
        return asyncio.run(command)
    except (ConfigError, Refusal, StoreError) as error:
        raise CommandError(error) from None


def input_lines() -> Iterator[str]:
    """Standard input in UTF-8, or in the UTF-16 that Windows pipes, whatever the locale says."""
    source = io.BufferedReader(io.FileIO(sys.stdin.fileno(), closefd=False))
    # UTF-16 counts only with a byte order mark. Without one, "一" (4E00) would be read as "N" (004E).
    encoding = "utf-16" if encoding_of(source.peek(4)) == "utf-16" else "utf-8-sig"
    try:
        for line in io.TextIOWrapper(source, encoding):
            yield line.removesuffix("\n")
    except UnicodeError:
        raise CommandError("Standard input is not UTF-8.") from None


def key_headers() -> dict[str, str]:
    key = os.environ.get("SAYONCE_KEY", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise CommandError("SAYONCE_KEY does not hold an access key.")
    return {"authorization": f"Bearer {key}"} if key else {}


def error_message(body: bytes, otherwise: str) -> str:
    try:
        return str(json.loads(body)["error"]["message"])
    except (ValueError, KeyError, TypeError):
        return otherwise


def printable(text: str) -> str:
    """Shows invisible and control characters as escapes, so text can neither hide nor steer a terminal."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


@contextmanager
def progress(doing: str, total: int) -> Iterator[Callable[[], None]]:
    """A bar on standard error, or a line a minute if that is a log. Gives a function that counts a step."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    if not console.is_terminal:
        yield _logged_progress(doing, total)
        return
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    # Left to itself, rich would send to the terminal what is printed to a file or a pipe.
    with Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(doing, total=total)
        yield lambda: bar.advance(task)


def _logged_progress(doing: str, total: int) -> Callable[[], None]:
    done, said_at = 0, time.monotonic()

    def advance() -> None:
        nonlocal done, said_at
        done += 1
        if time.monotonic() - said_at >= _PROGRESS_SECONDS:
            said_at = time.monotonic()
            print(f"{doing}: {done:,} of {total:,}", file=sys.stderr)

    return advance
