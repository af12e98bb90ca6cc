import asyncio
import random
from dataclasses import replace

import numpy as np
import pytest
import pytest_asyncio

from sayonce.audio.encode import Encoder
from sayonce.engines.kinds.espeak.engine import EspeakSettings
from sayonce.engines.kinds.piper.engine import PiperSettings
from sayonce.judging.judge import Judge
from sayonce_edge.model.formats import AudioFormat, Codec
from scripts.damaged_takes import with_noise
from scripts.measure_alignment import record
from tests.support.piper import PIPER_VOICE, piper_voices_dir
from tests.support.sentences import MARATHI
from tests.support.takes import RATE, silence, tone

pytestmark = pytest.mark.asyncio(loop_scope="module")

TEXT = "Your balance is $4.50, and nothing is due."
LONG = " ".join(MARATHI[:4] * 2)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def judge():
    one = Judge()

    async def judged(take, text, language):
        return await one.judge(take.pcm, take.rate, text, language)

    yield judged
    await one.close()


async def espeak(voice, text):
    [take] = await record(EspeakSettings(), voice, [[text]])
    return take


@pytest.fixture(scope="module")
def take():
    settings = PiperSettings(voices_dir=str(piper_voices_dir()))
    return asyncio.run(record(settings, PIPER_VOICE, [[TEXT]]))[0]


async def test_a_good_take_passes_even_at_8_khz_and_under_ssml(judge, take):
    encoder = Encoder(AudioFormat(Codec.PCM, 8000), take.rate)
    narrow = replace(take, pcm=encoder.feed(take.pcm) + encoder.finish(), rate=8000)
    found = await judge(narrow, f"<speak>{TEXT}</speak>", None)
    assert found.verdict == "ok", found
    assert found.method.startswith("wav2vec2") and "balance" in found.heard and 1 < found.mos < 5


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Your remaining balance is $4.50, and nothing is due.", "remaining"),
        ("Your balance is $4.50.", "repeated or added"),
        (f"{TEXT} Thank you for calling.", "ending is missing"),
    ],
)
async def test_a_take_that_says_other_words_is_bad(judge, take, text, reason):
    found = await judge(take, text, "en-US")
    assert (found.verdict, found.badness >= 2, reason in found.reason) == ("bad", True, True), found


@pytest.mark.parametrize(
    ("text", "verdict"),
    [(f"[warmly] {TEXT} Thank you for calling.", "bad"), ("Your balance is $4.50. [laughs]", "doubtful")],
)
async def test_an_audio_tag_excuses_added_sounds_but_not_lost_words(judge, take, text, verdict):
    assert (await judge(take, text, "en")).verdict == verdict


async def test_noise_silence_and_a_tone_are_bad(judge):
    good = await espeak("en-us", TEXT)
    noisy = replace(good, pcm=with_noise(good, random.Random(1)))
    others = (replace(good, pcm=pcm, rate=RATE) for pcm in (b"", silence(900), tone("a", 900)))
    for each in (noisy, *others):
        found = await judge(each, TEXT, "en")
        assert (found.verdict, found.method) == ("bad", "signal")


@pytest.mark.parametrize("text", ["Pound.", "Your balance is", "Ask Dr. Okonkwo for ₹2,500."])
async def test_espeaks_own_english_passes(judge, text):
    assert (await judge(await espeak("en-us", text), text, None)).verdict == "ok"


@pytest.mark.parametrize(
    ("voice", "fixed", "rest"),
    [
        ("en-us", "Your visit is on", " Monday."),
        ("en-us", "Now it is", " seven."),
        ("mr", "आपली भेट", " सोमवारी ठरली आहे."),
    ],
)
async def test_a_fixed_part_cut_from_a_sentence_passes_unless_it_lost_a_word(judge, voice, fixed, rest):
    whole = await espeak(voice, fixed + rest)

    async def verdict_if_cut_before(character):
        samples = whole.timings.starts[character] * whole.rate // 1000
        return (await judge(replace(whole, pcm=whole.pcm[: 2 * samples]), fixed, voice)).verdict

    assert await verdict_if_cut_before(len(fixed) + 1) == "ok"
    assert await verdict_if_cut_before(fixed.rindex(" ") + 1) == "bad"


async def test_another_espeak_voice_passes_though_recognisers_garble_it(judge):
    text = "There is an available appointment for 7am for Alexis on the same day."
    assert (await judge(await espeak("en-gb+f3", text), text, "en")).verdict == "ok"


@pytest.mark.parametrize(
    ("said", "verdict", "reason"),
    [
        ("तुमची ऑर्डर उद्या संध्याकाळपर्यंत पोहोचेल.", "ok", "follows"),
        ("तुमची ऑर्डर संध्याकाळपर्यंत पोहोचेल.", "bad", "missing"),
        ("तुमची ऑर्डर उद्या ऑर्डर उद्या संध्याकाळपर्यंत पोहोचेल.", "bad", "repeated"),
        ("तुमची ऑर्डर उद्या", "bad", "ending"),
    ],
)
async def test_marathi_is_judged_by_the_aligner(judge, said, verdict, reason):
    found = await judge(await espeak("mr+f3", said), MARATHI[2], "mr")
    assert (found.verdict, found.method, found.heard) == (verdict, "aligner", None)
    assert reason in found.reason


async def test_one_word_dropped_from_a_long_row_is_caught(judge):
    start, _, end = LONG.rpartition("संध्याकाळपर्यंत ")
    assert (await judge(await espeak("mr", LONG), LONG, "mr")).verdict == "ok"
    assert (await judge(await espeak("mr", start + end), LONG, "mr")).verdict == "bad"


@pytest.mark.parametrize(
    ("text", "language", "reason"),
    [
        ("Please hold.", "zu", "language zu"),
        ("<break time='1s'/>", "en", "no words"),
        ("Please hold [[h@'loU]].", "en", "markup"),
        ("Please <sub alias='stay on the line with us'>hold</sub>.", "en", "markup"),
        ("Please hold [Enter Number].", "en", "markup"),
        ("Please hold 请.", "en", "scripts"),
        ("Kripaya line par bane rahiye.", "hi", "script"),
    ],
)
async def test_what_cannot_be_checked_is_doubtful(judge, text, language, reason):
    found = await judge(await espeak("en-us", "Please hold."), text, language)
    assert (found.verdict, reason in found.reason) == ("doubtful", True), found


@pytest.mark.parametrize(
    ("said", "text"),
    [
        ("Call the health office.", 'Call <sub alias="the health office">WHO</sub>.'),
        ("Please hold.", "<sub alias='Please hold'>Wait a long moment for us</sub>"),
        ("Press Enter to go on.", "Press [Enter] to go on."),
        ("Please hold the line.", "[sighs] Please hold the line."),
    ],
)
async def test_a_take_is_held_to_the_words_that_its_markup_asks_for(judge, said, text):
    assert (await judge(await espeak("en-us", said), text, "en")).verdict == "ok"


async def test_a_wrong_take_of_a_text_that_cannot_be_checked_does_no_better_than_a_good_one(judge):
    wrong = await espeak("en-us", "The garden is closed on winter mornings.")
    assert (await judge(wrong, "Please hold [[h@'loU]].", "en")).method == "none"


async def test_espeak_does_not_pass_its_own_reading_of_letters_that_it_cannot_read(judge):
    text = "東京駅です。"
    assert (await judge(await espeak("ja", text), text, "ja")).verdict == "doubtful"


async def test_a_click_is_not_a_word(judge):
    click = np.random.default_rng(1).normal(0, 3000, 40).astype("<i2").tobytes()
    take = replace(await espeak("en-us", "A"), pcm=click)
    assert (await judge(take, "A", "en")).verdict != "ok"
