import json
import signal
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from sayonce import extras
from sayonce.cli import app
from sayonce.cli.common import CommandError
from tests.support.speech import encoded, pcm_of, prompt, silence, tiny

SAID = "You are currently the only person in this conference."
STREAM = [sys.executable, "-m", "sayonce", "transcribe", "-", "--model", "tiny", "--threads", "1"]


@pytest.fixture
def samples():
    tiny()  # Downloads the model.
    return prompt("conf-onlyperson")[0]


@pytest.fixture
def file(samples, tmp_path):
    path = tmp_path / "a call.mp3"
    path.write_bytes(encoded(samples, "mp3", "libmp3lame", 44_100, "stereo"))
    return path


def transcribe(*arguments):
    words = ["transcribe", "--model", "tiny", "--threads", "1", *map(str, arguments)]
    return CliRunner().invoke(app, words, catch_exceptions=False).stdout


def test_a_file_in_each_format(file):
    assert transcribe(file) == f"{SAID}\n"
    assert transcribe(file, "--format", "srt").startswith("1\n00:00:00,")
    assert transcribe(file, "--format", "vtt").startswith("WEBVTT\n\n00:00:00.")
    heard = json.loads(transcribe(file, "--json"))
    assert (heard["text"], heard["language"]) == (SAID, "en")
    assert [each["word"] for each in heard["words"]] == SAID.split()
    assert 0 <= heard["words"][0]["start"] < heard["words"][-1]["end"] <= heard["duration"]


def test_a_vocabulary_may_be_a_file_as_windows_saves_it(tmp_path):
    (tmp_path / "a.wav").write_bytes(encoded(prompt("tt-weasels")[0]))
    (tmp_path / "terms.txt").write_text("Weezels\r\n\r\n", "utf-16")
    assert "Weezels" in transcribe(tmp_path / "a.wav", "--vocabulary", tmp_path / "terms.txt")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--language", "xx"], "does not know that language"),
        (["--model", "huge"], "no model 'huge'"),
        (["--vocabulary", "terms.txt"], "no file terms.txt"),
        (["--vocabulary", "Sayonce " * 200], "vocabulary is too long"),
        (["--rate", "8000"], "for standard input"),
        (["--json", "--format", "srt"], "either"),
    ],
)
def test_a_wrong_option_is_explained(file, options, message):
    with pytest.raises(CommandError, match=message):
        transcribe(file, *options)


def test_a_wrong_file_is_explained(tmp_path):
    (tmp_path / "notes.wav").write_text("These are notes.")
    for name, message in [("notes.wav", "not audio"), ("none.wav", "No such file"), (".", "Is a directory")]:
        with pytest.raises(CommandError, match=message):
            transcribe(tmp_path / name)


def test_without_the_extra_it_says_how_to_add_it(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(extras.MissingExtra, match=r"pip install '\.\[listen\]'"):
        transcribe("a.wav")


def test_a_stream_prints_before_its_end_and_stops_cleanly_at_ctrl_c(samples):
    with subprocess.Popen(
        STREAM, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        run.stdin.write(pcm_of(np.concatenate([samples, silence(1)])))
        run.stdin.flush()
        assert run.stdout.readline().decode() == f"{SAID}\n"
        run.send_signal(signal.SIGINT)
        assert run.wait() == 130
        assert run.stderr.read() == b""


@pytest.mark.parametrize(
    ("output", "expected"), [("json", '{"word": "You", "start": 0.'), ("srt", "1\n00:00:00,")]
)
def test_a_wav_stream_is_heard_to_its_last_word(samples, output, expected):
    wav = encoded(samples, rate=44_100, layout="stereo")
    printed = subprocess.run([*STREAM, "--format", output], input=wav, capture_output=True, check=True).stdout
    assert printed.decode().startswith(expected)
    assert b"conference." in printed
