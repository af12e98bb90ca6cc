"""A template's fixed words, cut from an example whose engine gave no timings."""

from sayonce.engines.kinds.espeak.engine import EspeakSettings
from sayonce.planning.templates import Template
from sayonce.publishing.publisher import fixed_clips
from sayonce_edge.model.voice_params import VoiceParams
from scripts.measure_alignment import record
from tests.support.planning import planner
from tests.support.takes import gapless, gaps_after_words, take_of

(EXAMPLE,) = planner().examples(Template.parse("t", "Your parcel weighs {weight} kilos, packed."))
BEFORE, AFTER = (span.part.key for span in EXAMPLE.fixed)


async def cut(checker, pcm, rate=24000):
    take = take_of(EXAMPLE.text, pcm, rate=rate)
    (whole,) = (await checker.check(take, [(0, len(EXAMPLE.text))], "v")).clips
    return await fixed_clips(checker, whole, EXAMPLE, VoiceParams("v"))


async def test_speech_is_cut_where_the_engine_put_the_slot(checker):
    (heard,) = await record(EspeakSettings(), "en-gb", [[EXAMPLE.text]])
    clips = await cut(checker, heard.pcm, heard.rate)
    cuts = (len(clips[BEFORE].pcm), len(heard.pcm) - len(clips[AFTER].pcm))
    for size, word in zip(cuts, ("25", "kilos"), strict=True):
        at = EXAMPLE.text.index(word)
        assert heard.timings.ends[at - 2] - 50 <= size * 500 / heard.rate <= heard.timings.starts[at] + 50
    assert [clips[key].timings.text for key in (BEFORE, AFTER)] == ["Your parcel weighs", "kilos, packed."]


async def test_audio_that_pauses_between_words_is_cut_there(checker):
    clips = await cut(checker, gaps_after_words(EXAMPLE.text))
    for span in EXAMPLE.fixed:
        assert clips[span.part.key].pcm.strip(b"\0") == gaps_after_words(span.part.text).strip(b"\0")


async def test_nothing_is_cut_by_guesswork(checker):
    assert await cut(checker, gapless(EXAMPLE.text)) == {}
