"""`sayonce config`."""

import json

import typer

from sayonce.cli.common import ConfigOption, load_config

app = typer.Typer(no_args_is_help=True, help="Check the config file, or print its schema.")


@app.command()
def schema(config: ConfigOption = None) -> None:
    """Print the JSON Schema of sayonce.toml, for editors."""
    from sayonce.config.loading import json_schema

    print(json.dumps(json_schema(), indent=2))


@app.command()
def check(config: ConfigOption = None) -> None:
    """Exit with an error unless the file is valid. Engines and the store are not tried."""
    loaded = load_config(config)
    name = loaded.path or "With no file, the default config"
    print(f"{name} is valid. Voices: {', '.join(loaded.voices.profiles)}.")
