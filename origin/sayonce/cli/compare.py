"""`sayonce compare`."""

from pathlib import Path
from typing import Annotated

import typer

from sayonce.cli.common import (
    CommandError,
    ConfigOption,
    LanguageOption,
    VoiceOption,
    input_lines,
    load_config,
    printable,
    run,
)


def compare(
    text: Annotated[str, typer.Argument(help="What to say, or - to read standard input.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to write the audio.")
    ],
    voice: VoiceOption = None,
    language: LanguageOption = None,
    config: ConfigOption = None,
) -> None:
    """Speak one text under each reuse setting, to hear what its joins cost. Nothing is cached."""
    from sayonce.admin.comparison import PAGE, in_the_way, page, renderings

    said, loaded = "\n".join(input_lines()) if text == "-" else text, load_config(config)
    if output.is_file() or not output.absolute().parent.is_dir():
        raise CommandError(f"{output} cannot be made a folder.")
    try:
        if names := in_the_way(output):
            raise CommandError(f"This would overwrite {', '.join(names)} in {output}. Name another folder.")
        heard, characters = run(renderings(loaded, said, voice, language))
        output.mkdir(exist_ok=True)
        for each in heard:
            (output / each.file_name).write_bytes(each.wav)
        (output / PAGE).write_bytes(page(heard))
    except OSError as error:
        raise CommandError(f"{output}: {error.strerror}") from None
    for each in heard:
        print(f"{each.file_name:<24}{' | '.join(printable(part.source.strip()) for part in each.parts)}")
    print(f"Synthesised {characters:,} characters. Open {output / PAGE} to listen.")
