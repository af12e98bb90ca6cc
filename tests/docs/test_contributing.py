"""The guide's toy engine and toy dialect work, in a copy of the source with no other change."""

import re
import shutil

import httpx
import pytest

from devtools.processes import sayonce, serving
from devtools.programs import ROOT

GUIDE = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")


@pytest.fixture
def copy(tmp_path):
    for package in ("origin/sayonce", "worker/sayonce_edge"):
        shutil.copytree(ROOT / package, tmp_path / package)
    files = re.findall(r"```(?:python|toml)\n# (\S+)\n(.*?)```", GUIDE, re.DOTALL)
    assert len(files) == 3
    for name, content in files:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    return {"cwd": tmp_path, "env": {"PYTHONPATH": f"{tmp_path}/origin:{tmp_path}/worker"}}


async def test_an_engine_is_one_file(copy):
    command = "say", "Hello from a new engine.", "--voice", "robot", "-o", "hello.wav"
    assert [(await sayonce(*command, **copy)).out.partition(",")[0] for _ in range(2)] == ["miss", "hit"]


async def test_a_dialect_is_one_folder_and_its_name_in_a_list(copy):
    registry, config = copy["cwd"] / "worker/sayonce_edge/dialects/__init__.py", copy["cwd"] / "sayonce.toml"
    registry.write_text(registry.read_text().replace('"native")', '"native", "toy")', 1))
    config.write_text(f'server.listen = "127.0.0.1:0"\n{config.read_text()}')
    async with (
        serving("serve", **copy) as server,
        httpx.AsyncClient(base_url=server.url, timeout=60) as client,
    ):
        replies = [
            await client.post("/toy/speak", json={"say": "Hello.", "who": "english"}) for _ in range(2)
        ]
        refused = await client.post("/toy/speak", json={})
    assert [reply.headers["cache-status"].split("; ")[1] for reply in replies] == ["fwd=miss", "hit"]
    assert (refused.status_code, list(refused.json())) == (422, ["oops"])
