"""Rows that publish more than their own text: a typed slot's words, and each arm of a split."""

import pytest

from devtools.processes import write_config
from sayonce.judging import judge
from sayonce.judging.judgement import Judgement
from tests.support.gateway import settings_for

HOLD = "Please hold."


@pytest.fixture
def words(commands, store, tmp_path, monkeypatch):
    """Append the verdict and the method for every take of a set of words. Other takes are ok."""

    async def judged(_judge, pcm, _rate, text, _language):
        is_words = "\n" in text and len(pcm) > 20_000  # The trial tone is shorter.
        verdict, method = script[-1] if is_words and script else ("ok", "fake")
        return Judgement(verdict, method, None, 4, 2 * (verdict == "bad"), "It was scripted.")

    script = []
    voices = {"a": {"engine": "espeak", "voice": "en-us", "language": "en"}}
    write_config(tmp_path / "sayonce.toml", {"store": {"url": str(store)}, "voices": voices})
    (tmp_path / "menu.csv").write_text("id,text,voice\npin,Your code is {code:digits}.,a\n")
    monkeypatch.setattr(judge.Judge, "judge", judged)
    return script


async def test_a_row_is_bad_if_the_words_of_its_slot_are(commands, words):
    assert (await commands.run("warm", "menu.csv")).code == 0
    words.append(("bad", "wav2vec2"))
    assert await commands.verdicts() == {"pin": "bad"}
    assert (await commands.run("warm", "menu.csv", "--audit", "--check")).code == 1


async def test_warming_with_an_audit_publishes_no_words_that_fail(commands, words):
    words.append(("bad", "wav2vec2"))
    done = await commands.run("warm", "menu.csv", "--audit")
    assert (done.code, "No take of 'zero" in done.out + done.err) == (1, True)
    assert await commands.verdicts() == {}


async def test_the_aligner_alone_cannot_call_words_that_were_cut_out_bad(commands, words):
    words.append(("bad", "aligner"))
    assert (await commands.run("warm", "menu.csv", "--audit")).code == 0
    assert await commands.verdicts() == {"pin": "doubtful"}


async def test_a_retake_records_lost_words_again(commands, words, store):
    await commands.run("warm", "menu.csv")
    next(store.rglob("vocabulary/*")).unlink()
    assert await commands.verdicts() == {"pin": "bad"}
    done = await commands.run("audit", "--retake")
    assert (done.code, "in 1 clip." in done.out, "Mended 1." in done.out) == (0, True, True)
    assert (await commands.run("warm", "menu.csv", "--audit", "--check")).code == 0


async def test_a_split_voice_is_audited_and_retaken_in_each_arm(studio, sim, store, tmp_path):
    arms = {name: {"engine": "eleven", "voice": name * 20} for name in "ab"}
    voices = arms | {"both": {"split": {"a": 1, "b": 1}}}
    write_config(tmp_path / "sayonce.toml", settings_for(sim.url, store, voices=voices))
    (tmp_path / "menu.csv").write_text(f"id,text,voice\nhold,{HOLD},both\n")
    studio.script(HOLD, 3, 3, 0)
    assert (await studio.run("warm", "menu.csv")).code == 0
    assert "0 ok, 0 doubtful, 2 bad" in (await studio.run("audit", "--voice", "both")).out
    assert "0 ok, 0 doubtful, 1 bad" in (await studio.run("audit", "--voice", "b")).out
    done = await studio.run("audit", "--voice", "both", "--retake")
    assert (done.code, "Mended 2." in done.out) == (0, True)
