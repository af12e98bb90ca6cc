"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import gc
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from sayonce.cli import (
    audit,
    check,
    compare,
    config,
    explain,
    export,
    ipa,
    keys,
    narrate,
    narrations,
    purge,
    replay,
    say,
    serve,
    stats,
    transcribe,
    usage,
    warm,
)
from sayonce.cli.common import CommandError, ConfigOption
from sayonce.extras import MissingExtra

_OBJECTS_BETWEEN_COLLECTIONS = 30_000
"""Imports and requests make many objects and little garbage, and a collection stops every caller."""

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    serve.serve,
    serve.origin,
    say.say,
    explain.explain,
    ipa.ipa,
    warm.warm,
    audit.audit,
    export.export,
    purge.purge,
    purge.forget,
    replay.replay,
    compare.compare,
    transcribe.transcribe,
    usage.usage,
    narrate.narrate,
    narrations.narrations,
    stats.stats,
    check.check,
):
    app.command()(command)
app.add_typer(keys.app, name="keys")
app.add_typer(config.app, name="config")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"sayonce {version('sayonce')}")
        raise typer.Exit


@app.callback()
def _before(
    path: ConfigOption = None,
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A caching gateway for text-to-speech: say it once, then serve it from cache."""
    if path:  # The default for the command's own --config.
        os.environ["SAYONCE_CONFIG"] = str(path)


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="sayonce")
    except (CommandError, MissingExtra) as error:
        print(f"sayonce: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # Or the interpreter would walk every module's objects on its way out.
