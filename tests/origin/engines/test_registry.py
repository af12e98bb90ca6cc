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


def test_a_new_setting_is_in_the_key_unless_it_is_left_out(registry_with):
    added = 'kind: str = "echo"\n    hertz: int = 400\n    retries: int = 1\n'
    left_out = '    not_in_key = EngineSettings.not_in_key | {"retries"}'
    settings = registry_with("echo.py", ECHO.replace('kind: str = "echo"', added + left_out))["KINDS"]["echo"]
    assert settings(hertz=800, retries=5, queue=1).identity() == {
        "kind": "echo",
        "revision": "1",
        "hertz": 800,
    }


@pytest.mark.parametrize(
    ("kind", "own"),
    [
        ("elevenlabs", {"base_url": "https://api.elevenlabs.io", "sample_rate": 24000}),
        ("sarvam", {"base_url": "https://api.sarvam.ai", "sample_rate": 24000}),
        ("openai", {"base_url": "https://api.openai.com/v1", "sample_rate": 24000}),
        ("espeak", {}),
        ("piper", {}),
    ],
)
def test_a_released_kind_keeps_its_keys(kind, own):
    """A setting that is added to one of these must leave its default out of the key, or users lose audio."""
    assert registry.KINDS[kind]().identity() == {"kind": kind, "revision": "1", **own}
