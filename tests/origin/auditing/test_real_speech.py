"""Local voices and the real judge, from a bad take to the one that a caller hears."""

import dataclasses
import json

from devtools.processes import write_config
from sayonce.engines.kinds.espeak.engine import Espeak
from sayonce.engines.kinds.piper.engine import Piper
from sayonce.judging.judge import Judge
from tests.support.catalogue import warm
from tests.support.gateway import running
from tests.support.piper import PIPER_VOICE, piper_voices_dir

TEXT = "Your table will be ready in ten minutes."


async def test_a_take_of_other_words_is_caught_retaken_and_played(commands, store, tmp_path, monkeypatch):
    def astray(engine, utterance):
        return speak(engine, dataclasses.replace(utterance, text="The garden is closed on winter mornings."))

    settings = {
        "server": {"listen": "127.0.0.1:0"},
        "store": {"url": str(store), "refresh_seconds": 0.1},
        "engines": {"local": {"kind": "piper", "voices_dir": str(piper_voices_dir())}},
        "voices": {"host": {"engine": "local", "voice": PIPER_VOICE, "language": "en"}},
    }
    write_config(tmp_path / "sayonce.toml", settings)
    speak, judge = Piper.speak, Judge()
    async with running(settings) as gateway:
        monkeypatch.setattr(Piper, "speak", astray)
        assert await warm(gateway, {"table": TEXT}, voice="host")
        before = (await gateway.speak(TEXT, voice="host")).content
        monkeypatch.setattr(Piper, "speak", speak)
        done = await commands.run("audit", "--retake", "--json")
        await gateway.origin.state.refresh()
        after = (await gateway.speak(TEXT, voice="host")).content
    line = json.loads(done.out)
    assert (done.code, "1 bad. To pay for: 40 characters" in done.err) == (0, True)
    assert "minutes" in line["heard"].lower()
    assert 1 <= line["mos"] <= 5
    assert after != before
    assert (await judge.judge(after, 24000, TEXT, "en")).verdict != "bad"
    await judge.close()


async def test_the_words_of_a_typed_slot_pass_unless_one_is_wrong(commands, store, tmp_path, monkeypatch):
    def says_seven_for_three(engine, utterance):
        return speak(engine, dataclasses.replace(utterance, text=utterance.text.replace("three", "seven")))

    voices = {"host": {"engine": "espeak", "voice": "en-us", "language": "en"}}
    write_config(tmp_path / "sayonce.toml", {"store": {"url": str(store)}, "voices": voices})
    (tmp_path / "code.json").write_text(json.dumps({"code": "Your code is {otp:digits}."}))
    speak = Espeak.speak
    with monkeypatch.context() as patch:
        patch.setattr(Espeak, "speak", says_seven_for_three)
        await commands.run("warm", "code.json")
    assert await commands.verdicts() == {"code": "doubtful"}
    await commands.run("warm", "code.json", "--retake", "code")
    assert await commands.verdicts() == {"code": "ok"}
