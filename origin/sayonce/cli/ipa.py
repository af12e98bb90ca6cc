"""`sayonce ipa`."""

from typing import Annotated

import typer

from sayonce.cli.common import CommandError, ConfigOption, input_lines


def ipa(
    language: Annotated[str, typer.Option("--language", help="mr or hi.")],
    config: ConfigOption = None,
) -> None:
    """Turn standard input into IPA, line for line, after schwa deletion."""
    from sayonce_edge.errors import Cause, Refusal
    from sayonce_edge.text.ipa import IPA_LANGUAGES, to_ipa
    from sayonce_edge.text.language import canonical, primary
    from sayonce_edge.text.repair import repair
    from sayonce_edge.text.screen import screen

    try:
        tag = primary(canonical(language))
    except ValueError:
        tag = None
    if tag not in IPA_LANGUAGES:
        raise CommandError(f"There are IPA rules for {' and '.join(sorted(IPA_LANGUAGES))} only.")
    for number, line in enumerate(input_lines(), 1):
        try:
            screen(line)
        except Refusal as refusal:
            if refusal.cause is not Cause.UNSPEAKABLE_TEXT:
                raise CommandError(f"Line {number}: {refusal.message}") from None
        print(to_ipa(repair(line, tag), tag).replace("\n", " "))
