"""What is compared, and on which texts."""

import pytest

from sayonce.admin.comparison.arms import arms_of, with_only
from sayonce.admin.comparison.texts import chosen_texts
from sayonce.catalogue import read
from sayonce.config.loading import ConfigError, parse
from sayonce.planning.reuse_choices import CHOICES

CONFIG = parse(
    {
        "engines": {"local": {"kind": "piper"}, "eleven": {"kind": "elevenlabs"}},
        "voices": {
            "amy": {"engine": "local", "voice": "en_US-amy-low"},
            "asha": {"engine": "eleven", "voice": "v1", "speed": 0.9, "settings": {"stability": 0.5}},
        },
    }
)


@pytest.mark.parametrize(
    ("voices", "settings", "names"),
    [
        ([], [], [choice.name for choice in CHOICES]),
        (["amy", "asha"], [], ["amy", "asha"]),
        (["amy"], ["clause"], ["default", "clause"]),
        (["amy", "asha"], ["whole", "speed=1"], ["amy whole", "amy speed=1", "asha whole", "asha speed=1"]),
    ],
)
def test_every_voice_is_tried_under_every_setting(voices, settings, names):
    assert [arm.name for arm in arms_of(CONFIG, voices, settings, None)] == names


def test_a_setting_changes_only_what_it_names():
    setting = 'clause+numbers, settings.similarity_boost=1, options.instructions="calm, slow", model=flash'
    first, changed = (arm.profile for arm in arms_of(CONFIG, ["asha"], [setting], None))
    assert first.params == CONFIG.voices.profiles["asha"].params
    assert (changed.rules.reuse, changed.rules.splice_numbers) == ("clause", True)
    assert (changed.params.voice, changed.params.speed, changed.params.model) == ("v1", 0.9, "flash")
    assert changed.params.settings == {"stability": 0.5, "similarity_boost": 1}
    assert changed.params.options == {"instructions": "calm, slow"}


def test_an_engines_setting_gets_an_engine_of_its_own():
    config = with_only(CONFIG, arms_of(CONFIG, ["amy"], ["precision=int8"], None))
    engines = [config.engines[config.voices.profiles[name].engine] for name in ("default", "precision=int8")]
    assert [engine.precision for engine in engines] == ["float32", "int8"]
    assert len(config.engines) == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["clauses"], "give one of whole, sentence"),
        ([""], "give one of"),
        (["sped=1"], r"--setting sped=1: sped: unknown key \(did you mean speed"),
        (["speed=fast"], "speed: Input should be a valid number"),
        (["speed=nan"], "finite"),
        (["model=\x7f\udcff"], "give one of"),
        (["engine=none"], "the engines are local, eleven"),
        (["precision=int8"], "whose kind is piper"),
        (["whole", "whole"], "given twice"),
        ([f"speed=1.{digit}" for digit in range(11)], "at most 10"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(ConfigError, match=message):
        arms_of(CONFIG, ["asha"], settings, None)


def test_what_is_left_out_of_a_file_is_said(tmp_path):
    rows = [
        "a,Hello {{you}}.,en",
        "b,Hi {name}.,en",
        "c,नमस्कार.,mr",
        "d,Hello {{you}}.,",
        f"e,{'Go. ' * 600},",
    ]
    (path := tmp_path / "texts.csv").write_text("\n".join(["id,text,language", *rows]))
    texts, notes = chosen_texts(read(path).rows, "en-us", 50)
    assert texts == [("Hello {you}.", 2)]
    causes = ["(line 3): a template", "(line 4): the language", "(line 5): the same", "(line 6): over 2,000"]
    assert all(cause in note for cause, note in zip(causes, notes, strict=True))


def test_a_long_file_is_sampled_the_same_way_each_time(tmp_path):
    (path := tmp_path / "texts.txt").write_text("\n".join(f"You are number {n} in line." for n in range(100)))
    texts, notes = chosen_texts(read(path).rows, None, 10)
    assert (texts, notes) == chosen_texts(read(path).rows, None, 10)
    assert (len(texts), texts[-1].line > 50, "10 of 100" in notes[0]) == (10, True, True)
