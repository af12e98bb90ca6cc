"""Real Pipecat and LiveKit, set up by the recipes in docs/transcription-api.md."""

import json
import os
from asyncio.subprocess import PIPE
from pathlib import Path

import pytest

from devtools.processes import started
from devtools.programs import ROOT
from tests.support.environments import frameworks_python
from tests.support.gateway import key_for
from tests.support.transcription import WORDS, plain, silence, speech

pytestmark = [pytest.mark.asyncio(loop_scope="session"), pytest.mark.xdist_group("transcription")]


@pytest.mark.timeout(600)
async def test_they_transcribe_with_only_the_url_changed(site):
    command = (frameworks_python(), Path(__file__).with_name("listener.py"))
    arguments = (ROOT / "docs/transcription-api.md", site.url.removeprefix("http://"), key_for())
    variables = {"PATH": os.environ["PATH"], "LOGURU_LEVEL": "WARNING", "ORT_DISABLE_TELEMETRY": "1"}
    async with started(*command, *arguments, stdin=PIPE, env=variables) as process:
        printed, _ = await process.communicate(speech(16_000) + silence(1.5, 16_000))
    heard = json.loads(printed)
    assert len(heard) == 4
    assert {name: text for name, text in heard.items() if WORDS not in plain(text)} == {}
