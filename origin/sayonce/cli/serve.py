"""`sayonce serve` and `sayonce origin`."""

import gc
from pathlib import Path

from sayonce.cli.common import ConfigOption, load_config, run


def serve(config: ConfigOption = None) -> None:
    """Run the gateway: edge and origin in one process."""
    _run(config, with_edge=True)


def origin(config: ConfigOption = None) -> None:
    """Run the origin alone, for an edge that shares its SAYONCE_SECRET."""
    _run(config, with_edge=False)


def _run(config: Path | None, *, with_edge: bool) -> None:
    gc.disable()  # Until it listens: starting makes many objects and little garbage.
    from sayonce.serving.server import listener

    loaded = load_config(config)
    run(listener.run(loaded, with_edge=with_edge), loaded.server.log_format)
