"""`sayonce compare`."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sayonce.cli.common import (
    CommandError,
    ConfigOption,
    JsonOption,
    LanguageOption,
    input_lines,
    load_config,
    printable,
    progress,
    run,
)
from sayonce.extras import require_extra
from sayonce_edge.errors import Refusal

if TYPE_CHECKING:
    from sayonce.admin.comparison.arms import Arm
    from sayonce.admin.comparison.texts import Text
    from sayonce.admin.comparison.trial import Trial
    from sayonce.catalogue import Row
    from sayonce.config.loading import Config

_PROBLEMS_SHOWN = 20


def compare(
    text: Annotated[str | None, typer.Argument(help="What to say, or - to read standard input.")] = None,
    file: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The texts: one a line, or any file that warm reads.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FOLDER", help="Where to write a page to listen on."),
    ] = None,
    voices: Annotated[
        list[str] | None,
        typer.Option("--voice", help="A voice profile, or a provider's voice id. Repeat it."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--setting", help="Such as clause+numbers, speed=1.1 or precision=int8. Repeat it."),
    ] = None,
    language: LanguageOption = None,
    limit: Annotated[int, typer.Option(min=1, max=500, help="Of more texts, take a sample this large.")] = 50,
    model: Annotated[
        str | None, typer.Option(help="The Whisper model that reads back.", show_default="base")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what it would cost.")] = False,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Measure voices or settings on the same texts, and write a blind listening test. Nothing is cached.

    Given only a text and -o, it speaks that under each reuse setting, to hear what the joins cost.
    """
    from sayonce.admin.comparison.texts import Text

    if (text is None) == (file is None):
        raise CommandError("Give either the text or --file.")
    voices, settings, loaded = voices or [], settings or [], load_config(config)
    language = _checked_language(language)
    if file is None:
        texts = [Text(_said(text or ""))]
        arms = _arms(loaded, voices, settings, language)
        if len(voices) < 2 and not (settings or as_json):
            return run(_side_by_side(loaded, arms, texts[0].text, output, dry_run=dry_run))
    else:
        rows = _rows_in(file)
        arms = _arms(loaded, voices, settings, language or (None if voices else rows[0].language))
        texts = _texts_in(rows, file, arms[0].profile.params.language, limit)
    if not dry_run:
        require_extra("listen", "Measuring voices and settings")
    return run(_measure(loaded, arms, texts, output, model, dry_run=dry_run, as_json=as_json))


async def _side_by_side(
    config: "Config", arms: Sequence["Arm"], text: str, output: Path | None, *, dry_run: bool
) -> None:
    from sayonce.admin.comparison.side_by_side import PAGE, in_the_way, page, renderings
    from sayonce.admin.comparison.speaking import speaker_for

    if output is None and not dry_run:
        raise CommandError("Give -o FOLDER, for the audio.")
    _check_folder(output, in_the_way)
    async with speaker_for(config, arms) as speaker:
        jobs = [await speaker.plan(arm, text) for arm in arms]
        if dry_run or output is None:
            print(f"To pay for: {speaker.characters_to_pay(jobs):,} characters.")
            return
        heard = await renderings(speaker, jobs)
    _write(output, {**{each.file_name: each.wav for each in heard}, PAGE: page(heard)}, in_the_way)
    for each in heard:
        print(f"{each.file_name:<24}{' | '.join(printable(part.source.strip()) for part in each.parts)}")
    print(f"Synthesised {speaker.characters_paid:,} characters. Open {output / PAGE} to listen.")


async def _measure(
    config: "Config",
    arms: Sequence["Arm"],
    texts: Sequence["Text"],
    output: Path | None,
    model: str | None,
    *,
    dry_run: bool,
    as_json: bool,
) -> None:
    from sayonce.admin.comparison.blind_page import in_the_way
    from sayonce.admin.comparison.speaking import speaker_for
    from sayonce.admin.comparison.trial import Trial

    _check_folder(output, in_the_way)
    async with speaker_for(config, arms) as speaker:
        trial = await Trial.plan(speaker, arms, texts)
        names, characters = [arm.name for arm in arms], trial.characters_to_pay
        cost = f"To pay for: {characters:,} characters. Texts: {len(texts):,}. Arms: {'; '.join(names)}."
        if dry_run:
            plan = {"texts": len(texts), "characters": characters, "arms": [{"name": name} for name in names]}
            print(json.dumps(plan, ensure_ascii=False) if as_json else printable(cost))
            return
        _note(cost)
        model = await _run(trial, model)
    _report(trial, model, output, as_json=as_json)


async def _run(trial: "Trial", model: str | None) -> str:
    """Gives the name of the model that read back. It is loaded before anything is paid for."""
    from sayonce.listening.models import ModelError
    from sayonce.listening.recogniser import DEFAULT_MODEL, Recogniser

    try:
        recogniser = Recogniser(model or DEFAULT_MODEL)
    except ModelError as error:
        raise CommandError(error) from None
    with progress("Comparing", len(trial.plans)) as advance:
        await trial.run(recogniser, advance)
    return recogniser.model


def _report(trial: "Trial", model: str, output: Path | None, *, as_json: bool) -> None:
    from sayonce.admin.comparison.blind_page import in_the_way, page
    from sayonce.admin.comparison.report import summary, tables
    from sayonce.admin.comparison.side_by_side import PAGE

    figures = summary(trial, model)
    lines = tables(figures)
    print(
        json.dumps(figures, ensure_ascii=False) if as_json else "\n".join(map(printable, lines)), flush=True
    )
    if output:
        _write(output, {PAGE: page(trial, lines)}, in_the_way)
    advice = f"Open {output / PAGE}" if output else "Add -o FOLDER"
    _note(f"Synthesised {figures['characters']:,} characters. {advice} for a blind listening test.")
    for text, refusal in trial.failures.items():
        _note(f"Left out line {text.line}: {refusal}")
    if len(trial.results) < len(trial.plans):
        raise CommandError(f"Only {len(trial.results):,} of {len(trial.plans):,} texts were compared.")


def _checked_language(language: str | None) -> str | None:
    from sayonce_edge.text.language import canonical

    try:
        return canonical(language)
    except ValueError as error:
        raise CommandError(f"{error}.") from None


def _arms(config: "Config", voices: list[str], settings: list[str], language: str | None) -> list["Arm"]:
    from sayonce.admin.comparison.arms import arms_of
    from sayonce.config.loading import ConfigError

    try:
        return arms_of(config, voices, settings, language)
    except (ConfigError, Refusal) as error:
        raise CommandError(printable(str(error))) from None


def _said(text: str) -> str:
    from sayonce.admin.comparison.texts import MAX_CHARACTERS
    from sayonce_edge.text.screen import screen

    if text == "-":
        text = "\n".join(input_lines())
    elif "." in text and os.path.isfile(text):  # noqa: PTH113 - Path.is_file raises on a long text.
        raise CommandError(f"{text} is a file. To compare on the texts in it, use --file {text}")
    try:
        screen(text)
    except Refusal as refusal:
        raise CommandError(refusal) from None
    if len(text) > MAX_CHARACTERS:
        raise CommandError(f"Compare at most {MAX_CHARACTERS:,} characters at a time.")
    return text


def _rows_in(file: Path) -> list["Row"]:
    from sayonce.catalogue import Unreadable, read

    try:
        catalogue = read(file)
    except Unreadable as error:
        raise CommandError(printable(f"{file}: {error}")) from None
    for omission in catalogue.omissions():
        _note(omission)
    for problem in catalogue.problems[:_PROBLEMS_SHOWN]:
        _note(f"Left out line {problem.line}: {problem.message}")
    if len(catalogue.problems) > _PROBLEMS_SHOWN:
        _note(f"Left out {len(catalogue.problems) - _PROBLEMS_SHOWN:,} more bad rows.")
    if not catalogue.rows:
        raise CommandError(f"{file} has no text to compare.")
    return catalogue.rows


def _texts_in(rows: Sequence["Row"], file: Path, language: str | None, limit: int) -> list["Text"]:
    from sayonce.admin.comparison.texts import chosen_texts

    texts, notes = chosen_texts(rows, language, limit)
    for note in notes:
        _note(note)
    if not texts:
        raise CommandError(f"{file} has no text to compare.")
    return texts


def _check_folder(output: Path | None, in_the_way: Callable[[Path], list[str]]) -> None:
    if output is None:
        return
    with _naming(output):
        if not (output.is_dir() or (output.absolute().parent.is_dir() and not os.path.lexists(output))):
            raise CommandError(f"{output} cannot be made a folder.")
        if not os.access(output if output.is_dir() else output.absolute().parent, os.W_OK):
            raise CommandError(f"{output} cannot be written to.")
        if names := in_the_way(output):
            raise CommandError(f"This would overwrite {', '.join(names)} in {output}. Name another folder.")


def _write(output: Path, files: dict[str, bytes], in_the_way: Callable[[Path], list[str]]) -> None:
    _check_folder(output, in_the_way)  # Again, since minutes may have passed.
    with _naming(output):
        output.mkdir(exist_ok=True)
        for name, content in files.items():
            (output / name).write_bytes(content)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CommandError(f"{path}: {error.strerror}") from None


def _note(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)
