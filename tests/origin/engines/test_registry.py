"""A file in `kinds/` is an engine, with nothing else to edit."""

import runpy
import sys

import pytest

from sayonce.engines import kinds, registry
from sayonce.engines.interface import EngineFailure
from tests.support.engines import say

ECHO = """
from sayonce.engines.interface import Chunk, Engine, EngineSettings

class EchoSettings(EngineSettings):
    kind: str = "echo"

class Echo(Engine[EchoSettings]):
    name = "Echo"

    async def synthesize(self, utterance):
        yield Chunk(utterance.text.encode())
"""


@pytest.fixture
def registry_with(tmp_path, monkeypatch):
    """Runs a copy of the registry that also sees one more file, so the real one is left as it was."""

    def load(path, source):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(source)
        (tmp_path / path).with_name("__init__.py").touch()
        return runpy.run_path(registry.__file__)

    monkeypatch.setattr(kinds, "__path__", [*kinds.__path__, str(tmp_path)])
    yield load
    for name in ("echo", "echo.engine"):
        sys.modules.pop(f"{kinds.__name__}.{name}", None)


@pytest.mark.parametrize("path", ["echo.py", "echo/engine.py"])
async def test_a_new_file_or_folder_is_a_new_kind(registry_with, path):
    loaded = registry_with(path, ECHO)
    assert set(loaded["KINDS"]) == {*registry.KINDS, "echo"}
    engine = loaded["build_engine"](loaded["KINDS"]["echo"]())
    assert (await say(engine, "Hi", "any")).audio == b"Hi"
    await engine.close()
    with pytest.raises(EngineFailure, match="not running"):
        await say(engine, "Hi", "any")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (ECHO.replace('"echo"', '"espeak"'), "EchoSettings.kind must default to 'echo'"),
        (ECHO.replace("(Engine[EchoSettings])", ""), "echo must define exactly one subclass of Engine\\."),
    ],
)
def test_a_mistake_in_the_file_is_named(registry_with, source, message):
    with pytest.raises(TypeError, match=message):
        registry_with("echo.py", source)
