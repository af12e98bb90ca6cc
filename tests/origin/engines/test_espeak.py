import numpy as np
import pytest

from sayonce.engines.kinds.espeak.engine import EspeakSettings, installed_voices
from sayonce.engines.local.text import espeak_text
from sayonce_edge.errors import Cause, Refusal
from sayonce_edge.model.voice_params import VoiceParams
from tests.support.engines import running, say

MARATHI = "नमस्कार, आपले स्वागत आहे."


@pytest.fixture
async def engine():
    async with running(EspeakSettings(concurrency=1)) as engine:
        yield engine


async def seconds(engine, text, voice="mr", **params):
    return len((await say(engine, text, voice, **params)).audio) / 2 / 22050


@pytest.mark.parametrize(
    ("voice", "text"),
    [
        ("mr", MARATHI),
        ("mr+F3", MARATHI),
        ("hi", "आपका स्वागत है।"),
        ("EN-GB", "Hello 😀!"),
        ("cmn", "你好，世界。"),
    ],
)
async def test_it_speaks_and_times(engine, voice, text):
    heard = await say(engine, text, voice)
    assert heard.timings.text == text
    assert heard.timings.ends[-1] == pytest.approx(len(heard.audio) / 2 / 22.05, abs=20)


async def test_every_listed_voice_loads(engine):
    voices, _ = installed_voices()
    assert len(voices) > 100
    for voice in voices:
        assert (await say(engine, "a 1", voice)).audio


async def test_a_pause_belongs_to_its_punctuation_and_markup(engine):
    text = 'नमस्कार <break time="1s"/> आहे'
    timings = (await say(engine, text, "mr")).timings
    word_end = timings.ends[text.index(" ") - 1]
    assert word_end > 400
    assert timings.starts[text.index("आहे")] - word_end > 100


async def test_speed_applies_to_one_utterance_only(engine):
    usual = await seconds(engine, MARATHI)
    assert await seconds(engine, MARATHI, speed=2) == pytest.approx(usual / 2, rel=0.2)
    assert await seconds(engine, MARATHI) == pytest.approx(usual, rel=0.03)


async def test_pitch_moves_the_fundamental(engine):
    async def hertz(pitch):
        vowel = np.frombuffer((await say(engine, "आ", "mr", pitch=pitch)).audio, "<i2")[1000:3500].astype(
            float
        )
        likeness = np.correlate(vowel, vowel, "full")[len(vowel) - 1 :]
        return 22050 / (110 + likeness[110:300].argmax())  # From 75 to 200 Hz, below the formants.

    assert await hertz(1) > 1.3 * await hertz(0)


@pytest.mark.parametrize(
    ("params", "cause", "named"),
    [
        (VoiceParams("marathi"), Cause.VOICE_NOT_FOUND, "marathi"),
        (VoiceParams("mr+nobody"), Cause.VOICE_NOT_FOUND, "nobody"),
        (VoiceParams("mr+../f3"), Cause.VOICE_NOT_FOUND, "f3"),
        (VoiceParams("mr", speed=0.4), Cause.UNSUPPORTED_OPTION, "speed"),
        (VoiceParams("mr", speed=float("nan")), Cause.UNSUPPORTED_OPTION, "speed"),
        (VoiceParams("mr", pitch=1.5), Cause.UNSUPPORTED_OPTION, "pitch"),
    ],
)
def test_refusals_name_their_cause(engine, params, cause, named):
    with pytest.raises(Refusal, match=named) as raised:
        engine.check(params)
    assert raised.value.cause is cause


async def test_markup_alone_is_unspeakable(engine):
    with pytest.raises(Refusal) as raised:
        await say(engine, '[laughs] <break time="1s"/>', "mr")
    assert raised.value.cause is Cause.UNSPEAKABLE_TEXT


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("ॲप उघडा", "ऍप उघडा"),
        ("-५", "उणे ५"),
        ("₹५००", "५०० रुपये"),
        ("1,250.5", "1250.5"),
        ("एक\0दोन", "एक दोन"),
        ("एक \x0180S दोन", "एक 80S दोन"),
        ("[[h@loU]]", "((h@loU))"),
    ],
)
async def test_nothing_is_dropped_or_obeyed(engine, written, said):
    assert await seconds(engine, written) == pytest.approx(await seconds(engine, said), rel=0.04)


@pytest.mark.parametrize(
    ("voice", "written", "read"),
    [
        ("mr", "\u0972प \u0905\u200d\u0945प \u0905\u0945प", "ऍप ऍप ऍप"),
        ("mr", "द\u0930\u094d\u200dया द\u0930\u093c\u094dया दर्या", "द\u0931्या द\u0931्या दर्या"),
        ("mr", "क्\u200dष ज\u093cरा", "क्ष जरा"),
        ("hi", "ज\u093cरा", "ज\u093cरा"),
        ("mr+f3", "₹1,250.50 भरा", "1250 रुपये 50 पैसे भरा"),
        ("mr", "₹ १.०० ₹५००/- ₹५ रुपये", "१ रुपया ५०० रुपये ५ रुपये"),
        ("mr", "₹2.5 लाख, ₹5 लाखांचे", "2.5 लाख रुपये , 5 रुपये लाखांचे"),
        ("mr", "-₹५ (−3) ५-६ - ७", "उणे ५ रुपये (उणे 3) ५-६ - ७"),
        ("en", "€1, £2.05, $3 million, R$4, $5k", "1 euro , 2 pounds 5 pence , 3 million dollars , R$4, $5k"),
        ("en", "INR 1,00,00,050 or 2,50,000 Mrs. 5", "1 crore 50 rupees or 2 lakh 50000 Mrs. 5"),
        ("en", ">= 18, > $5, a -> 2, 5 –6", "at least 18 , more than 5 dollars , a -> 2, 5 –6"),
        ("hi", "रु. 5, < 200, गुरु 5", "5 रुपये , 200 से कम , गुरु 5"),
        ("de", "–5", "-5"),
        ("mr", '"-राम" ये-जा', '" राम" ये-जा'),
        ("en-US", "Pay ₹5.", "Pay 5 rupees ."),
        ("de", "-5 ₹5 1,250.5", "-5 ₹5 1,250.5"),
        ("en", '<speak>A<break time="1s"/><phoneme ph="x">B</phoneme> &amp; C</speak>', "A, B & C"),
        ("en", "[Whispers] Press [enter] if a <b", "Press (enter) if a <b"),
        ("en", "[[sighs]] [<s>[a]]", "((sighs)) ( (a))"),
    ],
)
def test_reading(voice, written, read):
    reading = espeak_text(written, voice)
    assert " ".join(reading.text.split()) == read
    assert len(reading.sources) == len(reading.text)
    assert list(reading.sources) == sorted(reading.sources)
