"""The Piper voice that tests speak with."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.util import find_spec

import pytest

from devtools.programs import TOOLS
from sayonce.engines.interface import EngineSetupError
from sayonce.engines.kinds.piper.download import download_voice
from sayonce.engines.kinds.piper.engine import Piper

PIPER_VOICE = Piper.example_voice
_FOLDER = TOOLS / "piper"


def piper_voices_dir():
    """A folder that holds `PIPER_VOICE`, downloaded once. Skips the calling test if it cannot be had."""
    if obstacle := _fetch():
        pytest.skip(obstacle)
    return _FOLDER


@cache
def _fetch():
    if find_spec("piper") is None:
        return "Piper is not installed. In the Sayonce clone, run: pip install '.[piper]'"
    try:
        with ThreadPoolExecutor(1) as thread:  # The caller may be inside an event loop.
            thread.submit(asyncio.run, download_voice(PIPER_VOICE, _FOLDER)).result()
    except EngineSetupError as error:
        return str(error)
    return None
