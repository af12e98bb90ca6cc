import hashlib
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devtools.programs import ROOT
from sayonce_edge.text import duration_table
from sayonce_edge.text.durations import estimate_timings, pause_ms, plausible_ms, spoken_ms
from tests.support.sentences import ALL

AWKWARD = [
    "?",
    "a",
    "W W W",
    "https://example.com/a?b=1&c=%20",
    "₹५०,०००",
    "😀🎉",
    "ㅎ",
    "[laughs]",
    "a" * 500,
]


def run_script(name, *arguments):
    """In a process of its own, since eSpeak NG's state is global."""
    command = [sys.executable, "-m", f"scripts.{name}", *arguments]
    return subprocess.check_output(command, cwd=ROOT, encoding="utf-8")


def test_the_script_measures_the_committed_table():
    measured = {}
    exec(run_script("measure_durations"), measured)
    for name in ("PHONEMES", "CLUSTERS", "LETTERS", "DIGITS", "PAUSES", "SYMBOL"):
        assert measured[name] == pytest.approx(getattr(duration_table, name), abs=10)


def test_key_version_1_pins_every_estimate():
    texts = [
        *(text for text, _ in ALL),
        *map(chr, range(0x20, 0x3100)),
        *map(chr, range(0x3100, 0x41000, 64)),
    ]
    estimates = [spoken_ms(text, language) for text in texts for language in (None, "hi")]
    assert hashlib.sha256(repr(estimates).encode()).hexdigest()[:16] == "7734c7fcbf4b4838"


@pytest.mark.parametrize("language", ["mr", "hi", "en", "zh"])
def test_estimates_and_bounds_fit_real_speech(language, tmp_path):
    sentences = tmp_path / "sentences.txt"
    sentences.write_text("\n".join(text for text, spoken in ALL if spoken == language), encoding="utf-8")
    report = dict(
        line.split(": ") for line in run_script("score_durations", language, sentences).splitlines()
    )
    assert float(report["length error, median"].rstrip("%")) < 20
    assert report["outside the plausible bounds"] == "0"


def test_a_cluster_takes_longer_than_its_first_consonant():
    for cluster in ("क्ष", "ज्ञ", "त्र", "श्र", "स्त"):
        assert spoken_ms(cluster + "ा", "mr") > spoken_ms(cluster[0] + "ा", "mr")


@pytest.mark.parametrize(
    "word", ["hello", "привет", "مرحبا", "வணக்கம்", "สวัสดี", "你好", "안녕", "さよなら", "42"]
)
def test_a_word_in_any_script_takes_a_fraction_of_a_second(word):
    assert 200 < spoken_ms(word, None) < 1000


def test_markup_and_punctuation_take_no_time():
    assert spoken_ms('[whispers] <emphasis level="strong">थांबा</emphasis>...', "mr") == spoken_ms(
        "थांबा", "mr"
    )


def test_with_no_language_the_script_decides_how_numbers_are_read():
    assert spoken_ms("250 रुपये", None) == spoken_ms("२५० रुपये", "mr") != spoken_ms("250 रुपये", "en")


def test_pauses_follow_punctuation_and_rate():
    assert 0 == pause_ms("") == pause_ms("आणि ") < pause_ms("आणि, ") < pause_ms("असे: ") < pause_ms("झाले. ")
    assert pause_ms("झाले.", speed=2) == pytest.approx(pause_ms("झाले.") / 2, abs=1)


@pytest.mark.parametrize("piece", ["हो।", "好。", 'He said "go!" ', "(खरंच?)\r\n\n", "<s>Done.</s>", "So…"])
def test_a_sentence_end_is_seen_through_what_closes_it(piece):
    assert pause_ms(piece) == pause_ms(".")


@pytest.mark.parametrize("text", [*(text for text, _ in ALL), *AWKWARD])
@pytest.mark.parametrize("speed", [None, 0.25, 4, 0, float("nan")])
def test_very_fast_and_very_slow_voices_are_plausible(text, speed):
    shortest, longest = plausible_ms(text, None, speed)
    assert shortest <= 10 * len(text)
    assert longest >= 250 * len(text) + 3000


def test_a_blip_and_a_runaway_are_not():
    shortest, longest = plausible_ms("तुमची ऑर्डर उद्या संध्याकाळपर्यंत पोहोचेल.", "mr")
    assert shortest > 200
    assert longest < 20_000


@pytest.mark.parametrize("time", ['"90s"', "'90000ms'", '"90.5s"'])
def test_a_break_is_allowed_its_time(time):
    assert plausible_ms(f"Wait <break time={time}/> now.", "en")[1] > 95_000


@given(st.text() | st.text("<>[]/ab क्षि.,"), st.integers(0, 9999), st.integers(0, 9999))
def test_timings_tile_the_span_in_order(text, start, length):
    timings = estimate_timings(text, None, start, start + length)
    edges = [*timings.starts, *timings.ends[-1:]]
    assert timings.text == text
    assert timings.starts[1:] == timings.ends[:-1]
    assert edges == sorted(edges)
    assert not text or (edges[0], edges[-1]) == (start, start + length)


def test_timings_give_pauses_to_inner_punctuation_and_nothing_to_markup():
    text = "[sighs] so, it is 3.5 ok."
    timings = estimate_timings(text, "en", 0, 2000)
    lengths = [end - start for start, end in zip(timings.starts, timings.ends, strict=True)]
    assert not any(lengths[: text.index("so")])
    assert lengths[text.index(",")] > lengths[text.index("so")] > 0
    assert lengths[text.index(".")] == lengths[-1] == 0
