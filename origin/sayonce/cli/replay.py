"""`sayonce replay`."""

import json
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sayonce.cli.common import CommandError, ConfigOption, JsonOption, LanguageOption, load_config, printable

if TYPE_CHECKING:
    from sayonce.replay.simulation import LogVoices, TemplateRow


def replay(
    path: Annotated[
        Path,
        typer.Argument(metavar="LOG", help="JSON Lines, CSV, a chat log, Pipecat's log, or a reply a line."),
    ],
    price: Annotated[float | None, typer.Option(min=0, help="What 1,000 characters cost.")] = None,
    catalogue: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Replay as if this catalogue had been warmed.")
    ] = None,
    suggest: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a catalogue of what is worth warming.")
    ] = None,
    budget: Annotated[
        float,
        typer.Option(min=0, max=100, help="The most that a suggestion may cost, in percent of the log."),
    ] = 4,
    voice: Annotated[str | None, typer.Option(help="The voice of entries that name none.")] = None,
    language: LanguageOption = None,
    time_format: Annotated[
        str | None, typer.Option(help="A strptime format, `seconds`, `days`, or `none` to ignore times.")
    ] = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Show what a traffic log would have saved under each reuse setting. Nothing is synthesised."""
    from sayonce.replay import suggestion_file
    from sayonce.replay.log import Log, LogError
    from sayonce.replay.report import described, report
    from sayonce.replay.simulation import LogVoices, Simulation
    from sayonce.replay.suggest import suggest as suggest_rows
    from sayonce_edge.errors import Refusal
    from sayonce_edge.text.language import canonical

    if not math.isfinite(budget + (price or 0)):
        raise CommandError("--price and --budget must be numbers.")
    try:
        language = canonical(language)
    except ValueError:
        raise CommandError("--language must be a tag such as mr or hi-IN.") from None
    if suggest and (problem := suggestion_file.why_not_to_write(suggest, [path, catalogue])):
        raise CommandError(problem)
    loaded = load_config(config)
    voices = LogVoices(loaded, voice, language)
    rows = _catalogue(catalogue, voices) if catalogue else []
    try:
        log = Log(path, time_format)
        for warning in log.warnings():
            print(f"sayonce: {printable(warning)}", file=sys.stderr)
        found = report(Simulation(loaded, voices, rows).run(log), log, price)
        suggestion = suggest and suggest_rows(log, voices, budget / 100, loaded.keep.anonymous_seconds)
    except (LogError, Refusal) as error:
        raise CommandError(printable(str(error))) from None
    if suggest and suggestion:
        try:
            suggestion_file.write(suggest, suggestion.rows)
        except OSError as error:
            raise CommandError(f"{suggest}: {error.strerror}") from None
        found["suggested"] = {"file": str(suggest), **suggestion.summary()}
    print(json.dumps(found, ensure_ascii=False) if as_json else described(found, printable))


def _catalogue(path: Path, voices: "LogVoices") -> list["TemplateRow"]:
    from sayonce.catalogue import Unreadable, read
    from sayonce.planning.templates import Template
    from sayonce.replay.simulation import TemplateRow
    from sayonce_edge.errors import Refusal

    try:
        catalogue = read(path)
    except Unreadable as error:
        raise CommandError(printable(f"{path}: {error}")) from None
    rows, problems = [], [(problem.line, problem.message) for problem in catalogue.problems]
    for row in catalogue.rows:
        try:
            voice = voices.for_language(row.voice, row.language) if row.language else row.voice
            rows.append(TemplateRow(Template.parse(row.id, row.text, row.values, row.language), voice))
        except (ValueError, Refusal) as error:
            problems.append((row.line, str(error)))
    if problems:
        line, message = min(problems)
        others = f" `sayonce warm --dry-run` lists all {len(problems):,} bad rows." * (len(problems) > 1)
        raise CommandError(printable(f"{path}, line {line}: {message}{others}"))
    return rows
