"""`sayonce export`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from sayonce.cli.common import CommandError, ConfigOption, TenantOption, UrlOption, printable, progress
from sayonce_edge.errors import Refusal
from sayonce_edge.model.formats import format_named


def export(
    folder: Annotated[Path, typer.Argument(help="A new folder, or that of an earlier export.")],
    voice: Annotated[str | None, typer.Option(help="Only this voice.")] = None,
    audio_format: Annotated[
        str | None, typer.Option("--format", help="Such as wav_8000.", show_default="as warmed")
    ] = None,
    config: ConfigOption = None,
    url: UrlOption = None,
    tenant: TenantOption = None,
) -> None:
    """Write the published audio, a manifest and a page for listening. Nothing is synthesised."""
    from sayonce.cli.connection import GatewayClient, run_on_gateway
    from sayonce.publishing.client import PublishingClient
    from sayonce.publishing.export import PAGE, Export, ForeignFolder

    async def write(gateway: GatewayClient) -> tuple[int, list[str]]:
        async def fetch(body: dict[str, Any]) -> bytes | str:
            try:
                return (await gateway.request("POST", "/v1/admin/published-audio", body))[1]
            except CommandError as error:
                return str(error)

        published = PublishingClient(gateway.admin).published()
        rows = [row async for row in published if voice in (None, row["voice"])]
        if not rows:
            where = f" in the voice {voice!r}" if voice else ""
            raise CommandError(f"Nothing is published{where}. Run `sayonce warm` first.")
        bundle = Export(folder, fetch, chosen, voice)
        with progress("Exporting", len(rows)) as advance:
            return await bundle.write(rows, advance), bundle.problems

    try:
        chosen = format_named(audio_format) if audio_format else None
        count, problems = run_on_gateway(write, config, url, tenant)
    except (ForeignFolder, Refusal) as error:
        raise CommandError(error) from None
    except OSError as error:
        raise CommandError(f"{error.filename or folder}: {error.strerror}.") from None
    for problem in problems:
        print(printable(problem), file=sys.stderr)
    print(f"Exported {count:,} of {count + len(problems):,} rows. To listen, open {folder / PAGE}")
    if problems:
        raise typer.Exit(1)
