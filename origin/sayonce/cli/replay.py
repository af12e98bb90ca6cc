"""`sayonce replay`."""

import json
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sayonce.cli.common import CommandError, ConfigOption, JsonOption, LanguageOption, load_config, printable

if TYPE_CHECKING:
    from sayonce.replay.log import Log
    from sayonce.replay.simulation import LogVoices, TemplateRow
    from sayonce.replay.suggest import Suggestion
    from sayonce_edge.keys.profiles import Profiles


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
    if suggest:
        _check_target(suggest, [path, catalogue])
    loaded = load_config(config)
    voices = LogVoices(loaded, voice, language)
    rows = _catalogue(catalogue, loaded.voices, voices) if catalogue else []
    try:
        log = Log(path, time_format)
        _warn(log)
        found = report(Simulation(loaded, voices, rows).run(log), log, price)
        if suggest:
            found["suggested"] = _save(
                suggest_rows(log, voices, budget / 100, loaded.keep.anonymous_seconds), suggest
            )
    except (LogError, Refusal) as error:
        raise CommandError(printable(str(error))) from None
    print(json.dumps(found, ensure_ascii=False) if as_json else described(found, printable))


def _check_target(target: Path, inputs: list[Path | None]) -> None:
    from sayonce.replay.suggestion_file import WRITERS, is_suggestion

    if target.suffix.lower() not in WRITERS:
        raise CommandError(f"End the name for --suggest in one of {' '.join(WRITERS)}.")
    if not target.parent.is_dir():
        raise CommandError(f"There is no folder {target.parent}.")
    if any(each and each.resolve() == target.resolve() for each in inputs):
        raise CommandError(f"--suggest would overwrite {target}, which is being read.")
    if target.exists() and not (target.is_file() and is_suggestion(target)):
        raise CommandError(
            f"--suggest would overwrite {target}, which it did not write or which was edited. "
            "Give another name, or remove the file."
        )


def _catalogue(path: Path, profiles: "Profiles", voices: "LogVoices") -> list["TemplateRow"]:
    from sayonce.catalogue import Unreadable, read
    from sayonce.planning.templates import Template
    from sayonce.publishing.row_voices import voice_for
    from sayonce.replay.simulation import TemplateRow
    from sayonce_edge.errors import Refusal

    try:
        catalogue = read(path)
    except Unreadable as error:
        raise CommandError(printable(f"{path}: {error}")) from None
    rows, problems = [], [(problem.line, problem.message) for problem in catalogue.problems]
    for row in catalogue.rows:
        try:
            voice = row.voice
            if row.language:
                resolved = voices.resolve(voice)
                named = resolved.profile or resolved.params.voice
                chosen = voice_for(named, row.language, profiles)
                voice = voice if chosen == named else chosen
            rows.append(TemplateRow(Template.parse(row.id, row.text, row.values), voice))
        except (ValueError, Refusal) as error:
            problems.append((row.line, str(error)))
    if problems:
        line, message = min(problems)
        others = f" `sayonce warm --dry-run` lists all {len(problems):,} bad rows." * (len(problems) > 1)
        raise CommandError(printable(f"{path}, line {line}: {message}{others}"))
    return rows


def _warn(log: "Log") -> None:
    warnings = [f"Skipped {problem}" for problem in log.skipped.first]
    if more := log.skipped.count - len(warnings):
        warnings.append(f"Skipped {more:,} more.")
    warnings += log.skipped.omissions()
    if log.times.disordered:
        warnings.append(f"{log.times.disordered:,} times are out of order. Sort the log for truer figures.")
    for warning in warnings:
        print(f"sayonce: {printable(warning)}", file=sys.stderr)


def _save(suggestion: "Suggestion", target: Path) -> dict[str, Any]:
    from sayonce.replay.suggestion_file import WRITERS

    try:
        target.write_bytes(WRITERS[target.suffix.lower()](suggestion.rows).encode(errors="replace"))
    except OSError as error:
        raise CommandError(f"{target}: {error.strerror}") from None
    templates = sum(bool(row.template.slots) for row in suggestion.rows)
    return {
        "file": str(target),
        "prompts": len(suggestion.rows) - templates,
        "templates": templates,
        "warming_characters": suggestion.cost,
    }
