"""The commands, run with an engine whose faults are scripted and a judge that knows them."""

import asyncio
import dataclasses
import json
import zlib
from contextlib import aclosing

import pytest
import typer

from devtools.processes import Finished, write_config
from sayonce.auditing.auditor import _TRIAL_TONE
from sayonce.cli import app
from sayonce.cli.common import CommandError
from sayonce.engines.kinds.elevenlabs.engine import ElevenLabs
from sayonce.judging import judge
from sayonce.judging.judgement import Judgement
from sayonce.monitoring import logs
from tests.support.gateway import VOICE, merged, settings_for

COMMAND = typer.main.get_command(app)


class Studio:
    """A take is scripted by its badness: under 1 is ok, from 1 is doubtful, and from 2 is bad.

    Takes of equal badness are the same bytes. A text's last one is repeated for ever.
    """

    def __init__(self, folder, capsys):
        self.folder, self.capsys = folder, capsys
        self.scripts, self.takes, self.judged = {}, [], []
        self.before_judging = lambda text: None

    def script(self, text, *badnesses):
        self.scripts[text] = list(badnesses)

    def badness_of(self, pcm):
        """Of the take that this audio, or its middle, is from."""
        middle = pcm[len(pcm) // 4 * 2 :][:4800]
        return next((badness for audio, badness in self.takes if middle in audio), 0)

    async def speak(self, real_speak, engine, utterance):
        script = self.scripts.get(utterance.text, [0])
        badness = script.pop(0) if len(script) > 1 else script[0]
        if isinstance(badness, Exception):
            raise badness
        options = {**utterance.params.options, "take": zlib.crc32(str(badness).encode())} if badness else {}
        params = dataclasses.replace(utterance.params, options=options or utterance.params.options)
        self.takes.append((audio := bytearray(), badness))
        async with aclosing(real_speak(engine, dataclasses.replace(utterance, params=params))) as chunks:
            async for chunk in chunks:
                audio += chunk.audio
                yield chunk

    async def judge(self, pcm, sample_rate, text, language):
        self.before_judging(text)
        if pcm == _TRIAL_TONE:
            return Judgement("bad", "fake", "", 1, 9, "It is the trial tone.")
        self.judged.append(text)
        if language == "xh":
            return Judgement("doubtful", "none", None, None, 1, "No method can read this text.")
        badness = self.badness_of(pcm)
        verdict = ("ok", "doubtful", "bad")[min(int(badness), 2)]
        heard = text if verdict == "ok" else f"{text.rpartition(' ')[0]} <i>zebra"
        return Judgement(verdict, "fake", heard, 4 - badness / 4, badness, f"It scores {badness}.")

    async def run(self, *arguments):
        """In a thread, since a command has an event loop of its own."""
        self.capsys.readouterr()
        self.judged.clear()
        try:
            code, error = await asyncio.to_thread(COMMAND, list(arguments), standalone_mode=False) or 0, ""
        except CommandError as problem:
            code, error = 1, str(problem)
        out, err = self.capsys.readouterr()
        return Finished(code, out, err + error)

    async def warm(self, rows, *options):
        (self.folder / "menu.json").write_text(json.dumps(rows))
        return await self.run("warm", "menu.json", "--voice", VOICE, "--format", "pcm_24000", *options)

    async def audit(self, *options):
        """The exit code, and the lines by id."""
        done = await self.run("audit", "--json", *options)
        lines = list(map(json.loads, done.out.splitlines()))
        assert len({line["id"] for line in lines}) == len(lines)
        return done.code, {line["id"]: line for line in lines}

    async def verdicts(self, *options):
        code, lines = await self.audit(*options)
        verdicts = {name: line["verdict"] for name, line in lines.items()}
        assert code == ("bad" in verdicts.values())
        return verdicts


@pytest.fixture
def configure(sim, store, tmp_path):
    def written(url=store):
        settings = merged(settings_for(sim.url, url), {"store": {"refresh_seconds": 0.05}})
        write_config(tmp_path / "sayonce.toml", settings)

    return written


@pytest.fixture
def commands(tmp_path, monkeypatch, capsys):
    """With the real judge and engines."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logs, "configure", lambda style: None)
    monkeypatch.setattr("sayonce.cli.connection._MARGIN_SECONDS", 0)
    return Studio(tmp_path, capsys)


@pytest.fixture
def studio(commands, configure, monkeypatch):
    studio, real_speak = commands, ElevenLabs.speak
    configure()
    monkeypatch.setattr(judge.Judge, "judge", lambda _, *take: studio.judge(*take))
    monkeypatch.setattr(ElevenLabs, "speak", lambda *call: studio.speak(real_speak, *call))
    return studio


@pytest.fixture
def played(gateway, studio):
    """The badness of what a running gateway plays, once it has read the shared state."""

    async def badness(text, **options):
        await gateway.origin.state.refresh()
        response = await gateway.speak(text, **options)
        assert response.status_code == 200, response.text
        return studio.badness_of(response.content)

    return badness
